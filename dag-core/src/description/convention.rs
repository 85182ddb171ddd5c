//! Calling conventions.

use serde::{Deserialize, Serialize};

use crate::expr::Expr;
use crate::id::{ClassId, CursorId, InstId, RegId};
use crate::ty::Ty;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cursor {
    pub name: String,
    pub registers: Vec<RegId>,
    /// The same from the last to the first, if the pieces of one value take them in that order. Otherwise empty.
    pub descending: Vec<RegId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Convention {
    pub names: Vec<String>,
    /// The library routines that use this convention instead of the C one.
    pub routines: Vec<String>,
    pub arguments: Vec<Place>,
    pub results: Vec<Place>,
    pub saved: Vec<RegId>,
    /// At most one class for each bank: all that a callee preserves of the bank's `saved` registers.
    pub saved_as: Vec<ClassId>,
    pub slot: u32,
    pub home_area: u32,
    /// A function that isn't variadic takes its arguments off the stack as it returns.
    pub callee_pops: bool,
    pub returns_hidden_pointer: bool,
    /// An aggregate goes in registers as one integer with its bytes, or else element by element.
    pub whole_aggregates: bool,
    pub extend_to: Option<u32>,
    pub extend_results_to: Option<u32>,
    pub count: Option<(CursorId, RegId)>,
    pub variadic_save: Vec<CursorId>,
    pub save_area: SaveArea,
    pub va_list: Vec<VaField>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub guard: Option<Expr>,
    pub cursor: Option<CursorId>,
    pub aligned: bool,
    pub max_align: Option<u32>,
    pub straddles: bool,
    pub exhausts: bool,
    pub together: bool,
    /// Two `f32`s share a register.
    pub packs: bool,
    pub shadows: Option<CursorId>,
    pub indirect: bool,
    /// `put` and `take`. The last result is put first, and the first is taken first.
    pub moves: Option<(InstId, InstId)>,
    /// Why a value that other compilers' code may see can't take this place.
    pub unsupported: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SaveArea {
    Adjacent,
    Separate,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VaField {
    pub ty: Ty,
    pub base: VaBase,
    pub offset: Expr,
    /// Without a base, the field counts this cursor's registers; with the save area as its base, it leads to them.
    pub cursor: Option<CursorId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum VaBase {
    None,
    /// The first unnamed argument on the stack; with an adjacent save area, the first unnamed one at all.
    StackArguments,
    SaveArea,
}
