//! Intrinsics that work on some lanes of a vector: masked accesses, predicated operations and reductions.

use dag_core::op::Op;
use llvm_reader::{self as ir, BinaryOp, IntPredicate};

use super::{Call, Lanewise, NO_FLAGS};
use crate::build::vector::Places;
use crate::build::{Builder, Upper, Val};

/// How the lanes of a masked access lie in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Layout {
    Adjacent,
    Strided,
    Compressed,
    Scattered,
}

impl Builder<'_> {
    pub(super) fn choose_lanes(&mut self, mask: &Val, if_true: &Val, if_false: &Val) -> Val {
        self.lanewise(
            Lanewise::Select,
            NO_FLAGS,
            &[mask.clone(), if_true.clone(), if_false.clone()],
            if_true.ty,
        )
    }

    /// A mask of the shape of `like` that has the first `count` lanes.
    pub(super) fn first_lanes(&mut self, like: ir::Type, count: &Val) -> Val {
        let numbers = like.with_scalar(ir::Type::int(32));
        let count = self.clamp_to(count, numbers.scalar(), false);
        let operands = [self.lane_numbers(numbers), self.splat(numbers, &count)];
        self.lanewise(
            Lanewise::ICmp(IntPredicate::Ult),
            NO_FLAGS,
            &operands,
            like.with_scalar(ir::Type::BOOL),
        )
    }

    /// The lanes of `mask` that lie below `length`.
    fn active_lanes(&mut self, mask: &Val, length: &Val) -> Val {
        let within = self.first_lanes(mask.ty, length);
        self.lanewise_binary(BinaryOp::And, mask, &within)
    }

    /// What an inactive lane gives is poison, so only a division has to know which they are.
    pub(super) fn predicated(&mut self, operation: Lanewise, call: Call) -> Option<Val> {
        let operation = self.with_predicate(operation, call)?;
        let mut operands = self.arguments_of(call);
        let (length, mask) = (operands.pop()?, operands.pop()?);
        if let Lanewise::Binary(op @ (BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::SRem | BinaryOp::URem)) =
            operation
            && mask.ty.is_vector()
        {
            let (active, one, zero) =
                (self.active_lanes(&mask, &length), self.uniform(call.ty, 1), self.zero(call.ty));
            // In `i1`, 1 is also -1, by which the other value can't be divided.
            if call.ty.scalar() == ir::Type::BOOL {
                operands[0] = self.choose_lanes(&active, &operands[0], &zero);
            }
            operands[1] = self.choose_lanes(&active, &operands[1], &one);
            if self.divides_in_loop(op, call.ty, call.value(1)) {
                return Some(self.divide_in_loops(op, &operands[0], &operands[1]));
            }
        }
        Some(self.lanewise(operation, call.flags, &operands, call.ty))
    }

    pub(super) fn merge_lanes(&mut self, call: Call) -> Val {
        let operands = self.arguments_of(call);
        let active = self.active_lanes(&operands[0], &operands[3]);
        self.choose_lanes(&active, &operands[1], &operands[2])
    }

    pub(super) fn reduction(&mut self, operation: Lanewise, call: Call) -> Val {
        match &self.arguments_of(call)[..] {
            [start, vector, mask, length] => {
                let neutral = match operation {
                    Lanewise::Binary(BinaryOp::Add | BinaryOp::Xor) => self.zero(call.ty),
                    Lanewise::Binary(BinaryOp::Mul) => self.int(call.ty, 1),
                    Lanewise::Binary(BinaryOp::FMul) => self.power_of_two(call.ty, 0),
                    Lanewise::Binary(BinaryOp::FAdd) => {
                        let zero = self.zero(call.ty);
                        self.float_op(Op::FNeg, NO_FLAGS, &[zero])
                    }
                    _ => start.clone(),
                };
                let (active, neutral) = (self.active_lanes(mask, length), self.splat(vector.ty, &neutral));
                let vector = self.choose_lanes(&active, vector, &neutral);
                self.reduce(operation, call.flags, Some(start.clone()), &vector)
            }
            [start, vector] => self.reduce(operation, call.flags, Some(start.clone()), vector),
            operands => self.reduce(operation, call.flags, None, &operands[0]),
        }
    }

    /// Reads the arguments from the address, which is number `first`: where the lanes are, how they are aligned,
    /// which are active, and what a load gives for the others.
    fn masked_access(
        &mut self,
        layout: Layout,
        call: Call,
        first: usize,
        ty: ir::Type,
    ) -> (Places, u64, Val, Option<Val>) {
        let operands = self.arguments_of(call);
        let (address, mut rest, mut align) =
            (&operands[first], &operands[first + 1..], call.align(first).bytes());
        if address.ty.scalar() != ir::Type::ptr(0) {
            self.unsupported("a masked access to another address space");
        }
        let mut stride = self.constant(self.pointer, (self.bits(ty) / 8).into());
        if !rest[0].ty.is_vector() {
            match layout {
                Layout::Strided => stride = self.int_cast(&rest[0], self.pointer_type(), Upper::Sign).part(),
                _ => align = 1 << (call.constant(first + 1) as u32).max(1).trailing_zeros(),
            }
            rest = &rest[1..];
        }
        let places = match layout {
            Layout::Adjacent | Layout::Strided => Places::Strided(address.part(), stride),
            Layout::Compressed => Places::Compressed(address.part()),
            Layout::Scattered => Places::Scattered(address.clone()),
        };
        match rest {
            [mask, length] if !length.ty.is_vector() => {
                (places, align, self.active_lanes(mask, length), None)
            }
            _ => (places, align, rest[0].clone(), rest.get(1).cloned()),
        }
    }

    pub(super) fn load_some_lanes(&mut self, layout: Layout, call: Call) -> Val {
        let (places, align, mask, otherwise) = self.masked_access(layout, call, 0, call.ty);
        let otherwise = otherwise.unwrap_or_else(|| self.zero(call.ty));
        self.masked_load(&places, align, &mask, &otherwise)
    }

    pub(super) fn store_some_lanes(&mut self, layout: Layout, call: Call) {
        let vector = self.get(call.value(0));
        let (places, align, mask, _) = self.masked_access(layout, call, 1, vector.ty);
        self.masked_store(&places, align, &mask, &vector);
    }
}
