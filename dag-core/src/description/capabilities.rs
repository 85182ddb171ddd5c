//! What the shared code generator can count on a target for. A CPU has all that is usual.

use serde::{Deserialize, Serialize};

use super::Finisher;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Capabilities {
    /// Conventions say where arguments and results go. Otherwise every call is inlined after selection.
    pub has_conventions: bool,
    /// It has a `Frame` in memory, which is cheap and roomy. Otherwise a stack slot stays an operand of its own.
    pub has_frame: bool,
    /// The library's routines take pointers into one memory. Otherwise each address space has its own routines.
    pub has_flat_memory: bool,
    /// An assembler and a linker read its text.
    pub uses_assembler: bool,
    /// The address space of stack slots.
    pub stack_space: u8,
    /// The address spaces that nothing writes.
    pub read_only_spaces: Vec<u8>,
    pub kernels: Option<Kernels>,
}

/// The functions where a program starts, on a target where their arguments lie in memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kernels {
    /// The calling convention that marks them.
    pub convention: String,
    /// Where the arguments lie, one after another.
    pub argument_space: u8,
    pub argument_offset: u32,
}

impl Capabilities {
    pub fn of(finisher: Option<&Finisher>) -> Capabilities {
        let is_usual = finisher.is_none();
        Capabilities {
            has_conventions: is_usual,
            has_frame: is_usual,
            has_flat_memory: is_usual,
            uses_assembler: is_usual,
            stack_space: finisher.map_or(0, |finisher| finisher.stack_space),
            read_only_spaces: finisher.map(|finisher| finisher.read_only.clone()).unwrap_or_default(),
            kernels: finisher.map(|finisher| Kernels {
                convention: finisher.kernel.clone(),
                argument_space: finisher.argument_space,
                argument_offset: finisher.argument_offset,
            }),
        }
    }
}
