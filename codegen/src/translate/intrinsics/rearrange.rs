//! Intrinsics that number, count or move the lanes of vectors.

use dag_core::op::Op;
use llvm_reader::{self as ir, BinaryOp, IntPredicate};

use super::Call;
use crate::legalise::{Lanewise, NO_FLAGS, Upper, Val};
use crate::translate::Translator;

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

impl Translator<'_> {
    pub(super) fn rearrange(&mut self, how: Rearrange, call: Call) -> Option<Val> {
        let (operands, ty) = (self.arguments_of(call), call.ty);
        let count = operands.first().map_or(0, |first| self.legaliser.lane_count(first.ty));
        Some(match how {
            Rearrange::Vscale => self.legaliser.int(ty, self.legaliser.vscale.into()),
            Rearrange::VectorLength => {
                let most = i128::from(call.constant(1))
                    * i128::from(if call.constant(2) == 0 { 1 } else { self.legaliser.vscale });
                let operands =
                    [self.legaliser.clamp_to(&operands[0], ty, false), self.legaliser.int(ty, most)];
                self.legaliser.integer_function(Op::UMin, &operands)
            }
            Rearrange::Steps => self.legaliser.lane_numbers(ty),
            Rearrange::ActiveLanes if ty.scalar() == ir::Type::BOOL && operands[0].ty == operands[1].ty => {
                let remaining =
                    self.legaliser.integer_function(Op::USubSat, &[operands[1].clone(), operands[0].clone()]);
                self.legaliser.first_lanes(ty, &remaining)
            }
            Rearrange::LeadingZeroLanes => self.leading_zero_lanes(&operands, ty),
            Rearrange::LastActive => (0..count).fold(operands[2].clone(), |earlier, index| {
                let (active, lane) =
                    (self.legaliser.lane(&operands[1], index), self.legaliser.lane(&operands[0], index));
                let active = self.legaliser.as_condition(&active);
                self.legaliser.select(active, &lane, &earlier)
            }),
            Rearrange::Splat => self.legaliser.splat(ty, &operands[0]),
            Rearrange::Reverse => match operands.get(2) {
                None => self.legaliser.shuffle(&operands, ty, |lane| Some(count - 1 - lane)),
                Some(length) => self.legaliser.vector_by(ty, |builder, lane| {
                    let index = builder.apply_imm(Op::Sub, length, (lane + 1).into());
                    builder.extract_element(&operands[0], &index)
                }),
            },
            Rearrange::Splice { from_end } if call.constant(2).unsigned_abs() <= count.into() => {
                let distance = call.constant(2).unsigned_abs() as u32;
                let first = if from_end || call.constant(2) < 0 { count - distance } else { distance };
                self.legaliser.shuffle(&operands[..2], ty, |lane| Some(first + lane))
            }
            Rearrange::Extract => {
                let first = self.scaled_index(&operands[1], ty);
                self.legaliser.shuffle(&operands[..1], ty, |lane| {
                    first.checked_add(lane).filter(|&index| index < count)
                })
            }
            Rearrange::Insert => {
                let (first, inner) = (
                    self.scaled_index(&operands[2], operands[1].ty),
                    self.legaliser.lane_count(operands[1].ty),
                );
                let within = |lane: u32| lane.checked_sub(first).filter(|&index| index < inner);
                let moved = self.legaliser.shuffle(&operands[1..2], ty, within);
                self.legaliser.shuffle(&[operands[0].clone(), moved], ty, |lane| {
                    Some(within(lane).map_or(lane, |_| count + lane))
                })
            }
            Rearrange::Compress => self.legaliser.compress(&operands[0], &operands[1], &operands[2]),
            Rearrange::Interleave if self.legaliser.lane_count(ty) == count * operands.len() as u32 => {
                let ways = operands.len() as u32;
                self.legaliser.shuffle(&operands, ty, |lane| Some(lane % ways * count + lane / ways))
            }
            Rearrange::Deinterleave => {
                let results = self.legaliser.leaves(ty);
                let ways = results.len() as u32;
                let results = (0..ways).zip(results).map(|(first, (ty, _))| {
                    self.legaliser.shuffle(&operands, ty, |lane| {
                        Some(first + lane * ways).filter(|&index| index < count)
                    })
                });
                let results: Vec<Val> = results.collect();
                self.legaliser.aggregate(ty, &results)
            }
            Rearrange::ActiveLanes | Rearrange::Splice { .. } | Rearrange::Interleave => {
                self.legaliser.fail("the arguments of this vector intrinsic don't fit its types");
                return None;
            }
        })
    }

    /// The position of a scalable subvector counts in units of `vscale`.
    fn scaled_index(&self, index: &Val, subvector: ir::Type) -> u32 {
        let scale = if subvector.is_scalable_vector() { self.legaliser.vscale } else { 1 };
        self.legaliser.constant_index(index).unwrap_or(0).saturating_mul(scale)
    }

    /// The operands are a vector, a flag, and perhaps a mask and a length.
    fn leading_zero_lanes(&mut self, operands: &[Val], ty: ir::Type) -> Val {
        let (vector, zero) = (operands[0].clone(), self.legaliser.zero(operands[0].ty));
        let mut stops = match vector.ty.scalar() {
            ir::Type::BOOL => vector,
            _ => self.legaliser.lanewise(
                Lanewise::ICmp(IntPredicate::Ne),
                NO_FLAGS,
                &[vector, zero.clone()],
                zero.ty.with_scalar(ir::Type::BOOL),
            ),
        };
        if let [_, _, mask, length] = operands {
            let (within, all) =
                (self.legaliser.first_lanes(mask.ty, length), self.legaliser.uniform(mask.ty, 1));
            stops = self.legaliser.lanewise_binary(BinaryOp::And, &stops, mask);
            stops = self.legaliser.choose_lanes(&within, &stops, &all);
        }
        let count = self.legaliser.lane_count(stops.ty);
        if self.description.big_endian {
            stops =
                self.legaliser.shuffle(std::slice::from_ref(&stops), stops.ty, |lane| Some(count - 1 - lane));
        }
        let bits = self.legaliser.vector_bitcast(&stops, ir::Type::int(count));
        let zeros = self.legaliser.integer_function(Op::Cttz, &[bits, operands[1].clone()]);
        self.legaliser.int_cast(&zeros, ty, Upper::Zero)
    }
}
