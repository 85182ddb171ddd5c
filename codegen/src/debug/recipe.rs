//! A DWARF location in terms of virtual registers, and the pieces that a variable is made of.

use dag_core::id::{SlotId, VReg};
use gimli::DwOp;
use gimli::write::Expression;
use llvm_reader::GlobalId;

use super::address::global_address;

/// One operation of a DWARF expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    /// An operation without operands.
    Op(DwOp),
    /// Replaces an address by this many bytes of memory.
    Load(u8),
    /// The variable has no place, but is the first `size` of these bytes.
    Implicit {
        bytes: [u8; 16],
        size: u8,
    },
    /// This and each of the terms below pushes a word.
    Number(i64),
    Register(VReg),
    Slot(SlotId, i64),
    Symbol(GlobalId, i64),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Recipe {
    /// The variable is wherever the register is.
    Register(VReg),
    Terms(Vec<Term>),
}

/// Some bits of a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Piece {
    pub start: u32,
    pub end: u32,
}

impl Piece {
    /// A variable of unknown size can only be in memory.
    pub fn whole(size: Option<u32>) -> Piece {
        Piece { start: 0, end: size.unwrap_or(u32::MAX) }
    }

    pub fn bits(self) -> u32 {
        self.end - self.start
    }

    pub fn overlaps(self, other: Piece) -> bool {
        self.start < other.end && other.start < self.end
    }

    pub fn contains(self, other: Piece) -> bool {
        self.start <= other.start && other.end <= self.end
    }
}

impl Recipe {
    pub fn registers(&self) -> impl Iterator<Item = VReg> {
        let (whole, terms) = match self {
            Recipe::Register(vreg) => (Some(*vreg), &[][..]),
            Recipe::Terms(terms) => (None, &terms[..]),
        };
        let pushed =
            terms.iter().filter_map(|term| if let Term::Register(vreg) = term { Some(*vreg) } else { None });
        whole.into_iter().chain(pushed)
    }

    pub fn rename(&mut self, mut name: impl FnMut(VReg) -> VReg) {
        match self {
            Recipe::Register(vreg) => *vreg = name(*vreg),
            Recipe::Terms(terms) => {
                for term in terms {
                    if let Term::Register(vreg) = term {
                        *vreg = name(*vreg);
                    }
                }
            }
        }
    }
}

impl Term {
    /// Writes a term that means the same outside a function.
    pub fn write_static(self, out: &mut Expression) {
        match self {
            Term::Op(op) => out.op(op),
            Term::Load(size) => out.op_deref_size(size),
            Term::Implicit { bytes, size } => out.op_implicit_value(bytes[..size.into()].into()),
            Term::Number(number @ 0..) => out.op_constu(number as u64),
            Term::Number(number) => out.op_consts(number),
            Term::Symbol(global, offset) => out.op_addr(global_address(global, offset)),
            Term::Register(_) | Term::Slot(..) => unreachable!("only a function has registers and slots"),
        }
    }
}

/// Joins the locations of pieces that are in order and don't overlap. `write` gives the bits that still need a
/// piece operator, which are fewer if it wrote one itself.
pub fn compose<T>(
    whole: Piece,
    pieces: impl IntoIterator<Item = (Piece, T)>,
    mut write: impl FnMut(T, u32, &mut Expression) -> u32,
) -> Expression {
    let (mut out, mut done) = (Expression::default(), 0);
    for (piece, location) in pieces {
        end_piece(&mut out, piece.start - done);
        let left = write(location, piece.bits(), &mut out);
        if left != whole.bits() {
            end_piece(&mut out, left);
        }
        done = piece.end;
    }
    if done > 0 && whole.end != u32::MAX {
        end_piece(&mut out, whole.end - done);
    }
    out
}

pub fn end_piece(out: &mut Expression, bits: u32) {
    if !bits.is_multiple_of(8) {
        out.op_bit_piece(bits.into(), 0);
    } else if bits > 0 {
        out.op_piece((bits / 8).into());
    }
}
