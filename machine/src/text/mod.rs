//! The text form of machine IR, which `docs/machine-ir.md` describes. It can be printed after any pass, and read back.
//!
//! It has the code, and the tables that the code refers to. It leaves out source locations, the bytes of constants, the
//! clauses of landing pads, the target's features, and what the source asks of the frame.

mod print;
mod read;
mod tokens;

pub use self::print::{Body, Listing};
pub use self::read::{Parsed, read};
use crate::mir::Opcode;

/// The pseudo-instructions that carry no number, with their names.
const PSEUDO_OPCODES: [(Opcode, &str); 9] = [
    (Opcode::Entry, ".entry"),
    (Opcode::Copy, ".copy"),
    (Opcode::Undefined, ".undefined"),
    (Opcode::Keep, ".keep"),
    (Opcode::StackTop, ".stack_top"),
    (Opcode::SetStackTop, ".set_stack_top"),
    (Opcode::FrameAddress, ".frame_address"),
    (Opcode::LandingPad, ".landing_pad"),
    (Opcode::Unreachable, ".unreachable"),
];
