//! Processors whose registers and control flow are beyond the shared code generator.

use serde::{Deserialize, Serialize};

/// Rust code that takes over once instructions are selected, and inlines every call. Such a target has no
/// convention, and neither its frame nor the moves of its register classes name anything.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finisher {
    pub name: String,
    /// The calling convention of the functions where a program starts.
    pub kernel: String,
    /// Where their arguments lie, one after another.
    pub argument_space: u8,
    pub argument_offset: u32,
    /// The address space of stack slots.
    pub stack_space: u8,
    /// The address spaces that nothing writes.
    pub read_only: Vec<u8>,
}
