//! Intrinsics that work on some lanes of a vector: masked accesses, predicated operations and reductions.

use dag_core::op::Op;
use llvm_reader::{self as ir, BinaryOp};

use super::Call;
use crate::legalise::{Lanewise, NO_FLAGS, Places, Upper, Val};
use crate::translate::Translator;

/// How the lanes of a masked access lie in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Layout {
    Adjacent,
    Strided,
    Compressed,
    Scattered,
}

impl Translator<'_> {
    /// What an inactive lane gives is poison, so only a division has to know which they are.
    pub(super) fn predicated(&mut self, operation: Lanewise, call: Call) -> Option<Val> {
        let operation = self.with_predicate(operation, call)?;
        let mut operands = self.arguments_of(call);
        let (length, mask) = (operands.pop()?, operands.pop()?);
        if let Lanewise::Binary(op @ (BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::SRem | BinaryOp::URem)) =
            operation
            && mask.ty.is_vector()
        {
            let (active, one, zero) = (
                self.legaliser.active_lanes(&mask, &length),
                self.legaliser.uniform(call.ty, 1),
                self.legaliser.zero(call.ty),
            );
            // In `i1`, 1 is also -1, by which the other value can't be divided.
            if call.ty.scalar() == ir::Type::BOOL {
                operands[0] = self.legaliser.choose_lanes(&active, &operands[0], &zero);
            }
            operands[1] = self.legaliser.choose_lanes(&active, &operands[1], &one);
            if self.divides_in_loop(op, call.ty, call.value(1)) {
                return Some(self.divide_in_loops(op, &operands[0], &operands[1]));
            }
        }
        Some(self.legaliser.lanewise(operation, call.flags, &operands, call.ty))
    }

    pub(super) fn merge_lanes(&mut self, call: Call) -> Val {
        let operands = self.arguments_of(call);
        let active = self.legaliser.active_lanes(&operands[0], &operands[3]);
        self.legaliser.choose_lanes(&active, &operands[1], &operands[2])
    }

    pub(super) fn reduction(&mut self, operation: Lanewise, call: Call) -> Val {
        match &self.arguments_of(call)[..] {
            [start, vector, mask, length] => {
                let neutral = match operation {
                    Lanewise::Binary(BinaryOp::Add | BinaryOp::Xor) => self.legaliser.zero(call.ty),
                    Lanewise::Binary(BinaryOp::Mul) => self.legaliser.int(call.ty, 1),
                    Lanewise::Binary(BinaryOp::FMul) => self.legaliser.power_of_two(call.ty, 0),
                    Lanewise::Binary(BinaryOp::FAdd) => {
                        let zero = self.legaliser.zero(call.ty);
                        self.legaliser.float_op(Op::FNeg, NO_FLAGS, &[zero])
                    }
                    _ => start.clone(),
                };
                let (active, neutral) =
                    (self.legaliser.active_lanes(mask, length), self.legaliser.splat(vector.ty, &neutral));
                let vector = self.legaliser.choose_lanes(&active, vector, &neutral);
                self.legaliser.reduce(operation, call.flags, Some(start.clone()), &vector)
            }
            [start, vector] => self.legaliser.reduce(operation, call.flags, Some(start.clone()), vector),
            operands => self.legaliser.reduce(operation, call.flags, None, &operands[0]),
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
            self.legaliser.unsupported("a masked access to another address space");
        }
        let mut stride =
            self.legaliser.constant(self.legaliser.pointer, (self.legaliser.bits(ty) / 8).into());
        if !rest[0].ty.is_vector() {
            match layout {
                Layout::Strided => {
                    stride =
                        self.legaliser.int_cast(&rest[0], self.legaliser.pointer_type(), Upper::Sign).part()
                }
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
                (places, align, self.legaliser.active_lanes(mask, length), None)
            }
            _ => (places, align, rest[0].clone(), rest.get(1).cloned()),
        }
    }

    pub(super) fn load_some_lanes(&mut self, layout: Layout, call: Call) -> Val {
        let (places, align, mask, otherwise) = self.masked_access(layout, call, 0, call.ty);
        let otherwise = otherwise.unwrap_or_else(|| self.legaliser.zero(call.ty));
        self.legaliser.masked_load(&places, align, &mask, &otherwise)
    }

    pub(super) fn store_some_lanes(&mut self, layout: Layout, call: Call) {
        let vector = self.get(call.value(0));
        let (places, align, mask, _) = self.masked_access(layout, call, 1, vector.ty);
        self.legaliser.masked_store(&places, align, &mask, &vector);
    }
}
