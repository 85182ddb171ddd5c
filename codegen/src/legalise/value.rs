//! A value of any type, as parts that all have registers.

use dag_core::op::Op;
use llvm_reader as ir;
use smallvec::SmallVec;

use super::{Host, Legaliser};

/// One register's worth of a value, in the open graph.
pub(crate) type Part = dag_core::graph::Value;
pub(crate) type Parts = SmallVec<[Part; 4]>;

/// What the bits of a register are beyond the width of the value in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Upper {
    #[default]
    Any,
    Zero,
    Sign,
}

impl Upper {
    /// What holds of a value that is either this or the other.
    pub fn meet(self, other: Upper) -> Upper {
        if self == other { self } else { Upper::Any }
    }

    pub fn of(signed: bool) -> Upper {
        if signed { Upper::Sign } else { Upper::Zero }
    }
}

#[derive(Debug)]
pub(crate) struct Val {
    pub ty: ir::Type,
    pub parts: Parts,
    /// Of the top part, or of each lane of a vector. In an aggregate it is `Any`.
    pub upper: Upper,
}

impl Val {
    #[inline]
    pub fn new(ty: ir::Type, parts: Parts, upper: Upper) -> Val {
        Val { ty, parts, upper }
    }

    #[inline]
    pub fn single(ty: ir::Type, part: Part, upper: Upper) -> Val {
        Val { ty, parts: Parts::from_buf_and_len([part; 4], 1), upper }
    }

    /// The only part, or the lowest.
    #[inline]
    pub fn part(&self) -> Part {
        self.parts[0]
    }
}

// `SmallVec` clones item by item, even when it could copy.
impl Clone for Val {
    #[inline]
    fn clone(&self) -> Val {
        match self.parts[..] {
            [part] => Val::single(self.ty, part, self.upper),
            ref parts => Val::new(self.ty, Parts::from_slice(parts), self.upper),
        }
    }
}

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    /// A frozen `<N x i1>` may have any bits in a lane, but each has to be 0 or all ones.
    pub(crate) fn with_whole_masks(&mut self, value: Val) -> Val {
        let mut leaves = self.split_leaves(&value);
        for leaf in leaves.iter_mut().filter(|leaf| leaf.ty.is_vector() && leaf.ty.scalar() == ir::Type::BOOL)
        {
            for part in &mut leaf.parts {
                let bit = self.op_imm(Op::And, *part, 1);
                *part = self.graph.negate(bit);
            }
        }
        self.aggregate(value.ty, &leaves)
    }

    pub(crate) fn as_condition(&mut self, truth: &Val) -> Part {
        self.extended(truth, Upper::Zero).part()
    }

    /// The `i1` for a part that is 0 or 1.
    #[inline]
    pub(super) fn truth(&self, condition: Part) -> Val {
        Val::single(ir::Type::BOOL, condition, Upper::Zero)
    }

    /// Whatever was said about the upper bits of poison needn't be true.
    pub(crate) fn frozen(&mut self, value: &Val) -> Val {
        Val::new(value.ty, value.parts.iter().map(|&part| self.frozen_part(part)).collect(), Upper::Any)
    }

    /// The register of poison may lack the copies of the sign that its class promises, so all of it is frozen.
    fn frozen_part(&mut self, part: Part) -> Part {
        let ty = self.ty(part);
        if !self.description.is_sign_extended(ty) {
            return self.graph.unary(Op::Freeze, part);
        }
        let whole = self.resize(part, self.word, Upper::Any);
        let frozen = self.graph.unary(Op::Freeze, whole);
        self.resize(frozen, ty, Upper::Any)
    }
}
