//! The meaning of each generic operation that has no effect, on whole values.

use smallvec::{SmallVec, smallvec};

use super::{Bits, Domain, Lane, Value, float, integer, vector};
use crate::attrs::Flags;
use crate::op::Op;
use crate::ty::Ty;

/// A well-typed use of an operation.
#[derive(Clone, Copy, Debug)]
pub struct Operation<'a> {
    pub op: Op,
    /// The signature's `T`.
    pub subject: Ty,
    pub results: &'a [Ty],
    pub flags: Flags,
}

#[derive(Clone, Debug)]
pub struct Outcome<D: Domain> {
    pub results: SmallVec<[Value<D>; 2]>,
    /// Set where the behaviour is undefined.
    pub undefined: Bits<D>,
}

impl Operation<'_> {
    /// Computes the results. Returns `None` for a leaf, a memory access, an effect or an operation of the target's
    /// own.
    pub fn apply<D: Domain>(&self, operands: &[Value<D>]) -> Option<Outcome<D>> {
        let (first, ty) = (operands.first()?, *self.results.first()?);
        let results = match self.op {
            Op::Select => smallvec![self.select(first.lanes[0], &operands[1], &operands[2])],
            Op::Freeze => smallvec![first.frozen()],
            Op::SextInReg => {
                let extend = |bits: Bits<D>| bits.resize(self.subject.bits()).resize_signed(ty.bits());
                smallvec![Value::scalar(ty, first.lanes[0].map(extend))]
            }
            Op::Split => {
                let halves = first.reinterpret(ty.with_lanes(2));
                halves.lanes.iter().map(|&half| Value::scalar(ty, half)).collect()
            }
            _ if self.results.len() == 2 => self.pair(operands)?,
            op => smallvec![vector::result(op, ty, operands).or_else(|| self.lane_by_lane(ty, operands))?],
        };
        Some(Outcome { results, undefined: self.undefined(operands) })
    }

    fn select<D: Domain>(&self, test: Lane<D>, yes: &Value<D>, no: &Value<D>) -> Value<D> {
        let holds = !test.bits.is(0);
        let lanes = yes.lanes.iter().zip(&no.lanes).map(|(&yes, &no)| {
            let lane = Lane::select(holds, yes, no).poison_if(test.poison);
            if !self.subject.is_float() {
                return lane;
            }
            float::loosen_zero(self.flags, lane.poison_if(float::excluded(self.flags, lane.bits)))
        });
        Value { ty: yes.ty, lanes: lanes.collect() }
    }

    fn lane_by_lane<D: Domain>(&self, ty: Ty, operands: &[Value<D>]) -> Option<Value<D>> {
        let width = ty.lane_bits();
        let mut lanes = SmallVec::new();
        for index in 0..ty.lanes() as usize {
            let (bits, poison) = column(operands, index)?;
            let lane = match integer::result(self.op, &bits, width) {
                Some(result) => {
                    Lane { bits: result, poison: integer::poison(self.op, self.flags, &bits, result) }
                }
                None => float::result(self.op, self.flags, &bits, width)?,
            };
            // Only a test is narrower than its lane.
            let widen = if ty.is_vector() { Bits::resize_signed } else { Bits::resize };
            lanes.push(Lane { bits: widen(lane.bits, width), poison: lane.poison | poison });
        }
        Some(Value { ty, lanes })
    }

    fn pair<D: Domain>(&self, operands: &[Value<D>]) -> Option<SmallVec<[Value<D>; 2]>> {
        let (bits, mut poison) = column(operands, 0)?;
        if matches!(self.op, Op::ShlParts | Op::SrlParts | Op::SraParts) {
            poison = poison | !bits[2].is_below(2 * bits[2].width);
        }
        let results = integer::pair(self.op, &bits)?.into_iter().zip(self.results);
        Some(
            results
                .map(|(bits, &ty)| Value::scalar(ty, Lane { bits: bits.resize(ty.bits()), poison }))
                .collect(),
        )
    }

    fn undefined<D: Domain>(&self, operands: &[Value<D>]) -> Bits<D> {
        let never = operands[0].lanes[0].bits.domain.truth(false);
        let signed = match self.op {
            Op::SDiv | Op::SRem | Op::SDivRem => true,
            Op::UDiv | Op::URem | Op::UDivRem => false,
            _ => return never,
        };
        operands[0].lanes.iter().zip(&operands[1].lanes).fold(never, |undefined, (a, b)| {
            let overflows = || (a.poison | a.bits.equals(a.bits.sign_mask())) & b.bits.is(u128::MAX);
            undefined | b.poison | b.bits.is(0) | if signed { overflows() } else { never }
        })
    }
}

type Column<D> = SmallVec<[Bits<D>; 4]>;

/// One lane of each operand, and whether any of them is poison.
fn column<D: Domain>(operands: &[Value<D>], index: usize) -> Option<(Column<D>, Bits<D>)> {
    let mut poison = operands[0].lanes.get(index)?.poison;
    let mut bits = Column::new();
    for operand in operands {
        let lane = operand.lanes.get(index)?;
        poison = poison | lane.poison;
        bits.push(lane.bits);
    }
    Some((bits, poison))
}
