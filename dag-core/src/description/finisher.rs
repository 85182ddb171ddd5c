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
    /// Absent if the description gives no bits.
    pub object: Option<FinisherObject>,
}

/// What a finisher needs in order to write an ELF file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FinisherObject {
    pub machine: u16,
    pub flags: u32,
    pub layouts: Vec<Layout>,
}

/// Constant bits, and named fields that the finisher fills in. Bits are counted in the number that gives the right
/// bytes when it is stored in the target's byte order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    /// That of the `Layout`, the `Inst` or the `Form`.
    pub name: String,
    pub bytes: u8,
    pub constant: u128,
    /// The bits that belong to no field.
    pub fixed: u128,
    pub runs: Vec<FieldRun>,
}

/// Some neighbouring bits of a field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FieldRun {
    pub field: String,
    /// The lowest of them in the field's value, and its place in the layout.
    pub from: u8,
    pub to: u8,
    pub width: u8,
    pub inverted: bool,
}
