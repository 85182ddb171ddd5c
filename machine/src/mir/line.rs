//! A function after layout: one list of instructions, labels and changes to the frame.

use dag_core::id::{BlockId, RegId};

use super::Inst;

#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub enum Line {
    Inst(Inst),
    Label(BlockId),
    /// A hot loop starts here.
    Align,
    Cfi(Cfi),
}

/// Call frame information. A depth is a distance down from the canonical frame address.
#[derive(Clone, Copy, Debug)]
pub enum Cfi {
    /// The register from which the frame address is found is now at this depth.
    Depth(i64),
    Base(RegId, i64),
    Saved(RegId, i64),
    Remember,
    Restore,
}

impl Line {
    pub fn inst_mut(&mut self) -> Option<&mut Inst> {
        if let Line::Inst(inst) = self { Some(inst) } else { None }
    }
}

impl From<Inst> for Line {
    fn from(inst: Inst) -> Line {
        Line::Inst(inst)
    }
}
