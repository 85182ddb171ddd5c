//! Why a simulation ends.

use std::io;

#[derive(Debug)]
pub enum Stop {
    Exited(u8),
    /// The instruction at the program counter can't run, and has changed no register.
    Fault(Fault, String),
    /// The console can't be read or written.
    Console(io::Error),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    IllegalInstruction,
    BadAccess,
    Misaligned,
    /// The description ends the program, or doesn't say how it goes on.
    Trap,
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Stop {
        Stop::Console(error)
    }
}
