//! The dialect of the assembly text.

use serde::{Deserialize, Serialize};

use crate::expr::Expr;
use crate::id::{ClassId, ImmId, OperandId, RegId};
use crate::packed::PackedList;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Template {
    /// No two templates of a description have the same, unless they have no lines.
    pub id: u32,
    pub lines: Vec<Vec<Piece>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Piece {
    Text(String),
    /// A parameter by position, with the width at which to name a register.
    Param(u8, Option<u32>),
    /// A parameter whose `Operand` has one form, a part of that form by position, and the width as for `Param`.
    Part(u8, u8, Option<u32>),
    /// A parameter that is a pair of registers, and which of its halves, the low one being 0.
    Half(u8, u8),
    /// A number; the expression's variables are the parameters by position.
    Computed(Expr),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assembler {
    pub comment: String,
    pub private_prefix: String,
    pub type_prefix: String,
    /// The length of the longest name of a register that the assembler knows, which the description may not list.
    pub longest_register_name: u32,
    pub file_start: Template,
    pub function_start: Template,
    pub function_entry: Template,
    pub function_end: Template,
    pub inline_start: Template,
    pub inline_end: Template,
    pub intel_start: Template,
    pub intel_end: Template,
    pub immediate_prefix: String,
    /// Four bytes that hold the distance from themselves to a stub, within this program or library, that leads to
    /// the function in its parameter.
    pub plt_entry: Template,
    /// A pointer to the code at its parameter, as a datum, if that isn't simply the symbol's value.
    pub code_pointer: Template,
    /// Further lines for each constructor and for each destructor, which is their parameter.
    pub constructor_entry: Template,
    pub destructor_entry: Template,
    pub large_sections: Option<LargeSections>,
    pub directives: Vec<Directives>,
    pub unwind_table: Option<UnwindTable>,
    pub absolute_cfi: bool,
    pub function_align: u32,
    pub loop_align: u32,
    /// A letter may have several meanings; the first that suits the operand applies.
    #[serde(skip)]
    pub constraints: PackedList<(String, Constraint)>,
    pub modifiers: Vec<(String, Modifier)>,
}

/// How the sections for data that may lie far from the code differ from the usual ones.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LargeSections {
    /// It takes the place of the dot in `.data`, `.bss` and `.rodata`.
    pub prefix: String,
    pub flag: String,
}

impl LargeSections {
    /// Whether a section of this name is one of them.
    pub fn names(&self, section: &str) -> bool {
        let stem = section.strip_prefix(&self.prefix).and_then(|rest| rest.split('.').next());
        matches!(stem, Some("data" | "bss" | "rodata"))
    }
}

/// Lines that are added to the assembler's own where a guard holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Directives {
    pub guard: Option<Expr>,
    pub file_start: Template,
    pub function_start: Template,
    /// The first lines of a function that isn't naked.
    pub function_entry: Template,
    /// These two replace the flags in an object's header, and the assembly that it starts with.
    pub object_flags: Option<u32>,
    pub object_start: Option<String>,
    /// Its parameter is the function's name.
    pub function_end: Template,
}

/// Directives that describe a whole frame as a series of pushes, for an unwinder that doesn't read DWARF.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UnwindTable {
    /// For each bank. The parameter is the register.
    pub saves: Vec<Option<Template>>,
    /// Its parameter is a number of bytes.
    pub pad: Template,
    /// Its parameters are the register, and how far it points above the stack pointer.
    pub frame_pointer: Template,
    /// For a function that nothing unwinds through.
    pub none: Template,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Modifier {
    /// A register's name at this width.
    Bits(u32),
    /// The name of one of a register's `parts`.
    Part(usize),
    /// A number that is computed from local 0, a constant.
    Number(Expr),
}

/// An operand of inline assembly that lies outside the allocated registers, and is moved there and back by lines
/// around the statement. The parameter of `before` and `after` is a register of the class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Staging {
    pub class: ClassId,
    /// Where the statement finds it.
    pub register: Option<RegId>,
    pub before: Template,
    pub after: Template,
    /// If there is one, the registers form a stack, and this pops an input that the statement has left there.
    pub discard: Template,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Constraint {
    Staged(Box<Staging>),
    Class(ClassId),
    Register(RegId),
    Imm(ImmId),
    Operand(OperandId),
}
