//! Intrinsics that only vectors have: reductions, masked and predicated forms, and rearrangements.

use dag_core::op::Op;
use llvm_reader::{self as ir, BinaryOp, IntPredicate};

use super::{Lanewise, Use};
use crate::build::vector::Places;
use crate::build::{Builder, Upper, Val};

const NO_FLAGS: ir::Flags = ir::Flags::empty();

/// How the lanes of a masked access lie in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Layout {
    Adjacent,
    Strided,
    Compressed,
    Scattered,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Rearrange {
    Vscale,
    VectorLength,
    Steps,
    ActiveLanes,
    LeadingZeroLanes,
    LastActive,
    Splat,
    Reverse,
    Splice { from_end: bool },
    Extract,
    Insert,
    Compress,
    Interleave,
    Deinterleave,
}

impl Builder<'_> {
    fn choose_lanes(&mut self, mask: &Val, if_true: &Val, if_false: &Val) -> Val {
        self.lanewise(
            Lanewise::Select,
            NO_FLAGS,
            &[mask.clone(), if_true.clone(), if_false.clone()],
            if_true.ty,
        )
    }

    /// A mask of the shape of `like` that has the first `count` lanes.
    fn first_lanes(&mut self, like: ir::Type, count: &Val) -> Val {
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
    pub(super) fn predicated(&mut self, operation: Lanewise, call: Use) -> Option<Val> {
        let operation = self.with_predicate(operation, call)?;
        let mut operands = self.operands(call);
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

    pub(super) fn merge_lanes(&mut self, call: Use) -> Val {
        let operands = self.operands(call);
        let active = self.active_lanes(&operands[0], &operands[3]);
        self.choose_lanes(&active, &operands[1], &operands[2])
    }

    pub(super) fn reduction(&mut self, operation: Lanewise, call: Use) -> Val {
        match &self.operands(call)[..] {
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
        call: Use,
        first: usize,
        ty: ir::Type,
    ) -> (Places, u64, Val, Option<Val>) {
        let operands = self.operands(call);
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

    pub(super) fn load_some_lanes(&mut self, layout: Layout, call: Use) -> Val {
        let (places, align, mask, otherwise) = self.masked_access(layout, call, 0, call.ty);
        let otherwise = otherwise.unwrap_or_else(|| self.zero(call.ty));
        self.masked_load(&places, align, &mask, &otherwise)
    }

    pub(super) fn store_some_lanes(&mut self, layout: Layout, call: Use) {
        let vector = self.get(call.value(0));
        let (places, align, mask, _) = self.masked_access(layout, call, 1, vector.ty);
        self.masked_store(&places, align, &mask, &vector);
    }

    pub(super) fn rearrange(&mut self, how: Rearrange, call: Use) -> Option<Val> {
        let (operands, ty) = (self.operands(call), call.ty);
        let count = operands.first().map_or(0, |first| self.lane_count(first.ty));
        Some(match how {
            Rearrange::Vscale => self.int(ty, self.vscale().into()),
            Rearrange::VectorLength => {
                let most = i128::from(call.constant(1))
                    * i128::from(if call.constant(2) == 0 { 1 } else { self.vscale() });
                let operands = [self.clamp_to(&operands[0], ty, false), self.int(ty, most)];
                self.integer_function(Op::UMin, &operands)
            }
            Rearrange::Steps => self.lane_numbers(ty),
            Rearrange::ActiveLanes if ty.scalar() == ir::Type::BOOL && operands[0].ty == operands[1].ty => {
                let remaining =
                    self.integer_function(Op::USubSat, &[operands[1].clone(), operands[0].clone()]);
                self.first_lanes(ty, &remaining)
            }
            Rearrange::LeadingZeroLanes => self.leading_zero_lanes(&operands, ty),
            Rearrange::LastActive => (0..count).fold(operands[2].clone(), |earlier, index| {
                let (active, lane) = (self.lane(&operands[1], index), self.lane(&operands[0], index));
                let active = self.as_condition(&active);
                self.select(active, &lane, &earlier)
            }),
            Rearrange::Splat => self.splat(ty, &operands[0]),
            Rearrange::Reverse => match operands.get(2) {
                None => self.shuffle(&operands, ty, |lane| Some(count - 1 - lane)),
                Some(length) => self.vector_by(ty, |builder, lane| {
                    let index = builder.apply_imm(Op::Sub, length, (lane + 1).into());
                    builder.extract_element(&operands[0], &index)
                }),
            },
            Rearrange::Splice { from_end } if call.constant(2).unsigned_abs() <= count.into() => {
                let distance = call.constant(2).unsigned_abs() as u32;
                let first = if from_end || call.constant(2) < 0 { count - distance } else { distance };
                self.shuffle(&operands[..2], ty, |lane| Some(first + lane))
            }
            Rearrange::Extract => {
                let first = self.scaled_index(&operands[1], ty);
                self.shuffle(&operands[..1], ty, |lane| {
                    first.checked_add(lane).filter(|&index| index < count)
                })
            }
            Rearrange::Insert => {
                let (first, inner) =
                    (self.scaled_index(&operands[2], operands[1].ty), self.lane_count(operands[1].ty));
                let within = |lane: u32| lane.checked_sub(first).filter(|&index| index < inner);
                let moved = self.shuffle(&operands[1..2], ty, within);
                self.shuffle(&[operands[0].clone(), moved], ty, |lane| {
                    Some(within(lane).map_or(lane, |_| count + lane))
                })
            }
            Rearrange::Compress => self.compress(&operands[0], &operands[1], &operands[2]),
            Rearrange::Interleave if self.lane_count(ty) == count * operands.len() as u32 => {
                let ways = operands.len() as u32;
                self.shuffle(&operands, ty, |lane| Some(lane % ways * count + lane / ways))
            }
            Rearrange::Deinterleave => {
                let results = self.leaves(ty);
                let ways = results.len() as u32;
                let results = (0..ways).zip(results).map(|(first, (ty, _))| {
                    self.shuffle(&operands, ty, |lane| {
                        Some(first + lane * ways).filter(|&index| index < count)
                    })
                });
                let results: Vec<Val> = results.collect();
                self.aggregate(ty, &results)
            }
            Rearrange::ActiveLanes | Rearrange::Splice { .. } | Rearrange::Interleave => {
                self.fail("the arguments of this vector intrinsic don't fit its types");
                return None;
            }
        })
    }

    /// The position of a scalable subvector counts in units of `vscale`.
    fn scaled_index(&self, index: &Val, subvector: ir::Type) -> u32 {
        let scale = if subvector.is_scalable_vector() { self.vscale() } else { 1 };
        self.constant_index(index).unwrap_or(0).saturating_mul(scale)
    }

    /// The operands are a vector, a flag, and perhaps a mask and a length.
    fn leading_zero_lanes(&mut self, operands: &[Val], ty: ir::Type) -> Val {
        let (vector, zero) = (operands[0].clone(), self.zero(operands[0].ty));
        let mut stops = match vector.ty.scalar() {
            ir::Type::BOOL => vector,
            _ => self.lanewise(
                Lanewise::ICmp(IntPredicate::Ne),
                NO_FLAGS,
                &[vector, zero.clone()],
                zero.ty.with_scalar(ir::Type::BOOL),
            ),
        };
        if let [_, _, mask, length] = operands {
            let (within, all) = (self.first_lanes(mask.ty, length), self.uniform(mask.ty, 1));
            stops = self.lanewise_binary(BinaryOp::And, &stops, mask);
            stops = self.choose_lanes(&within, &stops, &all);
        }
        let count = self.lane_count(stops.ty);
        if self.description.big_endian {
            stops = self.shuffle(std::slice::from_ref(&stops), stops.ty, |lane| Some(count - 1 - lane));
        }
        let bits = self.vector_bitcast(&stops, ir::Type::int(count));
        let zeros = self.integer_function(Op::Cttz, &[bits, operands[1].clone()]);
        self.int_cast(&zeros, ty, Upper::Zero)
    }
}
