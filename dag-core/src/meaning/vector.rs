//! The meaning of operations that move bits between lanes.

use super::{Bits, Domain, Lane, Value, float, integer};
use crate::attrs::Flags;
use crate::op::Op;
use crate::ty::{Ty, low_mask};

/// The result of `op`, of type `ty`, or nothing if it is another kind of operation.
pub(super) fn result<D: Domain>(op: Op, ty: Ty, operands: &[Value<D>]) -> Option<Value<D>> {
    let source = &operands[0];
    let fitted = |lane: Lane<D>| lane.map(|bits| bits.resize(ty.lane_bits()));
    let both = || [&source.lanes[..], &operands[1].lanes[..]].concat();
    Some(match op {
        _ if ty.is_wide() && stays_within_blocks(op) => by_blocks(op, ty, operands)?,
        Op::Bitcast | Op::View => source.reinterpret(ty),
        Op::LowBlock => source.blocks().next()?,
        Op::HighBlock => source.blocks().last()?,
        Op::Permute => Value::from_fn(ty, |index| {
            let position =
                operands[1].lanes[index as usize].map(|bits| bits & bits.like((ty.lanes() - 1).into()));
            pick(&source.lanes, position, source.lanes[0])
        }),
        Op::SelectLanes => Value::from_fn(ty, |index| {
            let [test, yes, no] = [0, 1, 2].map(|operand| operands[operand].lanes[index as usize]);
            Lane::select(test.bits.is_negative(), yes, no).poison_if(test.poison)
        }),
        Op::Join | Op::Concat => Value { ty, lanes: both().into() }.reinterpret(ty),
        Op::Splat => Value::from_fn(ty, |_| fitted(source.lanes[0])),
        Op::InsertLane => {
            let (new, position) = (fitted(operands[1].lanes[0]), operands[2].lanes[0]);
            let outside = position.poison | !position.bits.is_below(ty.lanes());
            Value::from_fn(ty, |index| {
                let here = is_index(position.bits, index as usize);
                Lane::select(here, new, source.lanes[index as usize]).poison_if(outside)
            })
        }
        Op::ExtractLane => {
            let poison = source.lanes[0].poison_if(source.lanes[0].bits.domain.truth(true));
            Value::scalar(ty, fitted(pick(&source.lanes, operands[1].lanes[0], poison)))
        }
        Op::Shuffle => {
            let lanes = both();
            Value::from_fn(ty, |index| {
                // Shuffles of one vector by different masks choose independently.
                let position = operands[2].lanes[index as usize];
                let any = (lanes[index as usize].bits ^ position.bits).choice(index as u8, ty.lane_bits());
                pick(&lanes, position, Lane::defined(any))
            })
        }
        Op::ShlAll | Op::SrlAll | Op::SraAll => {
            let Lane { bits: amount, poison } = operands[1].lanes[0];
            let poison = poison | !amount.is_below(ty.lane_bits());
            let shift = match op {
                Op::ShlAll => Op::Shl,
                Op::SrlAll => Op::Srl,
                _ => Op::Sra,
            };
            let amount = amount.resize(ty.lane_bits());
            let lanes = source.lanes.iter().map(|lane| {
                let bits = integer::result(shift, &[lane.bits, amount], ty.lane_bits())?;
                Some(Lane { bits, poison: lane.poison | poison })
            });
            Value { ty, lanes: lanes.collect::<Option<_>>()? }
        }
        Op::FpExtLow if ty.is_float() => resize_floats(ty, &source.lanes[..ty.lanes() as usize])?,
        Op::FpNarrow if ty.is_float() => resize_floats(ty, &both())?,
        Op::NarrowSat => {
            let clamp = |bits: Bits<D>| {
                let narrow = bits.resize(ty.lane_bits());
                let limit = bits.is_negative().select(narrow.sign_mask(), !narrow.sign_mask());
                narrow.resize_signed(bits.width).equals(bits).select(narrow, limit)
            };
            Value { ty, lanes: both().into_iter().map(|lane| lane.map(clamp)).collect() }
        }
        Op::ZextLow | Op::ZextHigh | Op::SextLow | Op::SextHigh => {
            let first = if matches!(op, Op::ZextHigh | Op::SextHigh) { ty.lanes() } else { 0 };
            Value::from_fn(ty, |index| match (op, source.lanes[(first + index) as usize]) {
                (Op::ZextLow | Op::ZextHigh, lane) => fitted(lane),
                (_, lane) => lane.map(|bits| bits.resize_signed(ty.lane_bits())),
            })
        }
        Op::Narrow => Value { ty, lanes: both().into_iter().map(fitted).collect() },
        Op::LaneSigns => {
            let lanes = source.lanes.iter().map(|lane| lane.map(Bits::is_negative)).collect();
            Value::scalar(ty, fitted(Value { ty, lanes }.whole()))
        }
        _ => return None,
    })
}

fn stays_within_blocks(op: Op) -> bool {
    use Op::*;
    matches!(op, Shuffle | ZextLow | ZextHigh | SextLow | SextHigh | FpExtLow | Narrow | NarrowSat | FpNarrow)
}

fn by_blocks<D: Domain>(op: Op, ty: Ty, operands: &[Value<D>]) -> Option<Value<D>> {
    let block = |index| {
        let blocks: Option<Vec<_>> = operands.iter().map(|operand| operand.blocks().nth(index)).collect();
        result(op, ty.block(), &blocks?)
    };
    Some(Value { ty, lanes: block(0)?.lanes.into_iter().chain(block(1)?.lanes).collect() })
}

fn is_index<D: Domain>(position: Bits<D>, index: usize) -> Bits<D> {
    let index = index as u128;
    if index > low_mask(position.width) { position.domain.truth(false) } else { position.is(index) }
}

/// The lane at `position`, or `beyond` past the end.
fn pick<D: Domain>(lanes: &[Lane<D>], position: Lane<D>, beyond: Lane<D>) -> Lane<D> {
    let choose = |other, (index, &lane)| Lane::select(is_index(position.bits, index), lane, other);
    lanes.iter().enumerate().fold(beyond, choose).poison_if(position.poison)
}

fn resize_floats<D: Domain>(ty: Ty, lanes: &[Lane<D>]) -> Option<Value<D>> {
    let resize = |lane: &Lane<D>| {
        Some(float::result(Op::FpExt, Flags::empty(), &[lane.bits], ty.lane_bits())?.poison_if(lane.poison))
    };
    Some(Value { ty, lanes: lanes.iter().map(resize).collect::<Option<_>>()? })
}
