//! Short ways to make the nodes of the open graph. Every type here has registers.

use dag_core::attrs::Flags;
use dag_core::key::Key;
use dag_core::op::Op;
use dag_core::ty::Ty;

use super::value::{Part, Upper};
use super::{Host, Legaliser};

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    #[inline]
    pub(crate) fn ty(&self, part: Part) -> Ty {
        self.graph.ty(part)
    }

    /// Bits past the type's width are dropped.
    #[inline]
    pub(crate) fn constant(&mut self, ty: Ty, bits: u128) -> Part {
        self.graph.constant(ty, bits)
    }

    #[inline]
    pub(crate) fn constant_of(&self, part: Part) -> Option<u128> {
        self.graph.as_constant(part)
    }

    /// Whether the target can do an optional operation. `second` is void if it has none.
    pub(crate) fn supports(&self, op: Op, subject: Ty, second: Ty) -> bool {
        self.target.supports(Key::pair(op, subject, second), self.mode)
    }

    /// A pure operation whose result is of type `ty`.
    #[inline]
    pub(crate) fn node(&mut self, op: Op, ty: Ty, operands: &[Part]) -> Part {
        self.flagged(op, ty, operands, Flags::empty())
    }

    #[inline]
    pub(super) fn flagged(&mut self, op: Op, ty: Ty, operands: &[Part], flags: Flags) -> Part {
        let mut key = self.graph.key_of(op, operands);
        if key.subject == Ty::VOID {
            key.subject = ty;
        }
        self.graph.make(key, operands, flags)[0]
    }

    /// An operation whose operands have one type. A comparison of scalars gives 0 or 1.
    #[inline]
    pub(crate) fn op(&mut self, op: Op, a: Part, b: Part) -> Part {
        self.graph.make(Key::new(op, self.ty(a)), &[a, b], Flags::empty())[0]
    }

    /// With `b` in every lane.
    #[inline]
    pub(crate) fn op_imm(&mut self, op: Op, a: Part, b: i128) -> Part {
        let b = self.graph.int(self.ty(a), b);
        self.op(op, a, b)
    }

    pub(crate) fn choose(&mut self, condition: Part, if_true: Part, if_false: Part) -> Part {
        self.graph.select(condition, if_true, if_false)
    }

    /// Truncates an integer, or extends it as `upper` says.
    #[inline]
    pub(crate) fn resize(&mut self, part: Part, to: Ty, upper: Upper) -> Part {
        match upper {
            _ if self.ty(part) == to => part,
            Upper::Any => self.graph.resize(Op::AnyExt, to, part),
            Upper::Zero => self.graph.resize(Op::Zext, to, part),
            Upper::Sign => self.graph.resize(Op::Sext, to, part),
        }
    }

    #[inline]
    pub(crate) fn offset_by(&mut self, address: Part, offset: i64) -> Part {
        if offset == 0 { address } else { self.op_imm(Op::Add, address, offset.into()) }
    }
}
