//! The instructions that work on vectors.

mod sums;
mod widened;

use llvm_reader::{self as ir, BinaryOp, CastOp, ValueKind};

use super::Translator;
use super::constants::is_undefined;
use crate::legalise::{Lanewise, Upper, Val};

impl Translator<'_> {
    /// An instruction or constant expression that takes or gives a vector.
    pub(super) fn vector_op(&mut self, op: &ir::Op, ty: ir::Type, flags: ir::Flags) -> Val {
        let optimize = self.subtarget.mode.optimize;
        let (operation, operands): (_, &[ir::Value]) = match *op {
            ir::Op::Binary(BinaryOp::Add, a, b) if optimize && let Some(sum) = self.regrouped_sum(a, b) => {
                return sum;
            }
            ir::Op::Cast(CastOp::Trunc, wide)
                if optimize && let Some(narrow) = self.narrow_idiom(wide, ty) =>
            {
                return narrow;
            }
            ir::Op::Cast(op @ (CastOp::ZExt | CastOp::SExt | CastOp::FpExt), narrow) if optimize => {
                let narrow = self.get_in_blocks(narrow);
                return self.legaliser.lanewise(Lanewise::Cast(op), flags, &[narrow], ty);
            }
            ir::Op::Binary(shift @ (BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr), value, amount) => {
                let operands = [self.get(value), self.get_as_splat(amount)];
                return self.legaliser.lanewise(Lanewise::Binary(shift), flags, &operands, ty);
            }
            ir::Op::Cast(CastOp::Bitcast, value) => {
                let value = self.get(value);
                return self.legaliser.vector_bitcast(&value, ty);
            }
            ir::Op::Gep { base, offset, terms } => return self.vector_gep(base, offset, terms, ty),
            ir::Op::ExtractElement { vector, index } => {
                if let Some(window) = self.window_on(vector.ty, index) {
                    return self.extract_through(window, vector);
                }
                let (vector, index) = (self.get(vector), self.get(index));
                return self.legaliser.extract_element(&vector, &index);
            }
            ir::Op::InsertElement { vector, element, index } => {
                return self.insert_element(vector, element, index);
            }
            ir::Op::ShuffleVector { first, second, mask } => {
                return self.shuffle_vector(first, second, mask, ty);
            }
            ir::Op::Binary(op, a, b) => (Lanewise::Binary(op), &[a, b]),
            ir::Op::FNeg(a) => (Lanewise::Float(dag_core::op::Op::FNeg), &[a]),
            ir::Op::Cast(op, a) => (Lanewise::Cast(op), &[a]),
            ir::Op::ICmp(predicate, a, b) => (Lanewise::ICmp(predicate), &[a, b]),
            ir::Op::FCmp(predicate, a, b) => (Lanewise::FCmp(predicate), &[a, b]),
            ir::Op::Select { condition, if_true, if_false } => {
                (Lanewise::Select, &[condition, if_true, if_false])
            }
            _ => unreachable!("other operations treat a vector as its parts"),
        };
        let operands = self.get_all(operands.iter().copied());
        self.legaliser.lanewise(operation, flags, &operands, ty)
    }

    /// The undefined lanes of a constant stay like its others.
    fn insert_element(&mut self, vector: ir::Value, element: ir::Value, index: ir::Value) -> Val {
        let (whole, scalar, index) = (self.get(vector), self.get(element), self.get(index));
        if is_undefined(element) && self.legaliser.is_constant(&whole) {
            whole
        } else if is_undefined(vector) && self.legaliser.is_constant(&scalar) {
            self.legaliser.splat(vector.ty, &scalar)
        } else {
            self.legaliser.insert_element(&whole, &scalar, &index)
        }
    }

    pub(super) fn get_all(
        &mut self,
        values: impl Iterator<Item = ir::Value>,
    ) -> smallvec::SmallVec<[Val; 3]> {
        values.map(|value| self.get(value)).collect()
    }

    /// `get`, but a splat from another block, such as one hoisted out of a loop, is seen to be one.
    fn get_as_splat(&mut self, value: ir::Value) -> Val {
        let (body, vector) = (self.body, self.get(value));
        if let ir::ValueKind::Local(local) = value.kind
            && body[local].block != self.block
            && let Some(ir::Op::ShuffleVector { mask, .. }) = body[local].inst.map(|inst| body[inst].op)
            && body[mask].iter().all(|&index| index == Some(0))
        {
            let scalar = self.legaliser.lane(&vector, 0);
            return self.legaliser.splat(value.ty, &scalar);
        }
        vector
    }

    fn vector_gep(
        &mut self,
        base: ir::Value,
        offset: i64,
        terms: ir::List<ir::GepTerm>,
        ty: ir::Type,
    ) -> Val {
        let body = self.body;
        let integers = ty.with_scalar(ir::Type::int(self.legaliser.bits(ty)));
        let mut sum = self.spread(base, integers);
        let offset = self.legaliser.uniform(integers, offset.into());
        sum = self.legaliser.lanewise_binary(BinaryOp::Add, &sum, &offset);
        for term in &body[terms] {
            let index = self.spread(term.index, integers);
            let scale = self.stride_of(term);
            let (op, factor) = match scale.is_power_of_two() {
                true => (BinaryOp::Shl, scale.trailing_zeros().into()),
                false => (BinaryOp::Mul, scale.into()),
            };
            let factor = self.legaliser.uniform(integers, factor);
            let scaled = self.legaliser.lanewise_binary(op, &index, &factor);
            sum = self.legaliser.lanewise_binary(BinaryOp::Add, &sum, &scaled);
        }
        Val { ty, ..sum }
    }

    /// A pointer or a signed index, or a vector of them, as a vector of `integers`.
    fn spread(&mut self, value: ir::Value, integers: ir::Type) -> Val {
        let value =
            Val { ty: value.ty.with_scalar(ir::Type::int(self.legaliser.bits(value.ty))), ..self.get(value) };
        if value.ty.is_vector() {
            let cast = if self.legaliser.bits(value.ty) < self.legaliser.bits(integers) {
                CastOp::SExt
            } else {
                CastOp::Trunc
            };
            return match value.ty == integers {
                true => value,
                false => {
                    self.legaliser.lanewise(Lanewise::Cast(cast), ir::Flags::empty(), &[value], integers)
                }
            };
        }
        let scalar = self.legaliser.int_cast(&value, integers.scalar(), Upper::Sign);
        self.legaliser.splat(integers, &scalar)
    }

    fn shuffle_vector(
        &mut self,
        first: ir::Value,
        second: ir::Value,
        mask: ir::List<Option<u32>>,
        ty: ir::Type,
    ) -> Val {
        let (body, count) = (self.body, self.legaliser.lane_count(first.ty));
        let mask = &body[mask];
        let defined = [first, second].map(|value| value.kind != ValueKind::Poison);
        let sources = [self.get(first), self.get(second)];
        self.legaliser.shuffle(&sources, ty, |lane| {
            mask[lane as usize % mask.len()].filter(|index| defined[(index / count) as usize])
        })
    }
}
