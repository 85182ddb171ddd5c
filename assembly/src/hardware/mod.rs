//! What a description says about a whole machine: its memory, its start-up code, and what each instruction does to it.
//! `docs/toolchain.md` explains each field.

mod behaviour;

use std::ops::Range;

use dag_core::description::Description;
use dag_core::id::RegId;
use serde::{Deserialize, Serialize};

pub use self::behaviour::*;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Hardware {
    pub memories: Vec<Memory>,
    pub ports: Vec<Port>,
    pub startup: Option<Startup>,
    pub debugger: Option<Debugger>,
    /// One for each instruction of the set.
    pub behaviours: Vec<Option<Behaviour>>,
    /// One for each form of the set.
    pub form_values: Vec<Option<Computed>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Memory {
    pub name: String,
    pub start: u64,
    pub size: u64,
    pub is_writable: bool,
    pub holds: Vec<Content>,
    /// Patterns for the names of sections that go first in it, and that are always kept.
    pub sections: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Content {
    Code,
    /// These include the first values of variables.
    Constants,
    /// Variables, the heap and the stack.
    Data,
}

/// An address at which the simulator stands in for a device.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Port {
    pub address: u64,
    pub role: PortRole,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PortRole {
    Output,
    Input,
    Exit,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Startup {
    /// The name of each routine that the description writes, and its assembly.
    pub routines: Vec<(String, String)>,
    pub stack_size: Option<u64>,
}

/// The registers in the order in which gdb expects them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Debugger {
    pub registers: Vec<DebuggedRegister>,
    pub bytes: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DebuggedRegister {
    Register(RegId),
    ProgramCounter,
    Unavailable,
}

impl Startup {
    /// The symbol at which a program starts.
    pub const ENTRY: &str = "_start";

    /// A file of assembly that defines the routines, each in a section of its own.
    pub fn assembly(&self, description: &Description) -> String {
        let (align, type_prefix) =
            (description.assembler.function_align.max(1), &description.assembler.type_prefix);
        let routine = |(name, lines): &(String, String)| {
            format!(
                ".section .text.{name},\"ax\"\n.balign {align}\n.globl {name}\n.type {name}, {type_prefix}function\n\
                 {name}:\n{lines}\n.size {name}, . - {name}\n"
            )
        };
        self.routines.iter().map(routine).collect()
    }
}

impl Memory {
    /// A description is refused unless this fits its addresses.
    pub fn range(&self) -> Range<u64> {
        self.start..self.start + self.size
    }
}

impl Hardware {
    /// The position of the memory that holds something.
    pub fn memory_for(&self, content: Content) -> Option<usize> {
        self.memories.iter().position(|memory| memory.holds.contains(&content))
    }
}
