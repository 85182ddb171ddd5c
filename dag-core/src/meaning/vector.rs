//! The meaning of operations that move bits between lanes.

use super::{Bits, Domain, Lane, Value};
use crate::op::Op;
use crate::ty::{Ty, low_mask};

/// The result of `op`, of type `ty`, or nothing if it is another kind of operation.
pub(super) fn result<D: Domain>(op: Op, ty: Ty, operands: &[Value<D>]) -> Option<Value<D>> {
    let source = &operands[0];
    let fitted = |lane: Lane<D>| lane.map(|bits| bits.resize(ty.lane_bits()));
    let both = || [&source.lanes[..], &operands[1].lanes[..]].concat();
    Some(match op {
        Op::Bitcast | Op::View => source.reinterpret(ty),
        Op::Join => Value { ty, lanes: both().into() }.reinterpret(ty),
        Op::Splat => Value::from_fn(ty, |_| fitted(source.lanes[0])),
        Op::InsertLane => {
            let (new, position) = (fitted(operands[1].lanes[0]), operands[2].lanes[0]);
            let outside = position.poison | !position.bits.is_below(ty.lanes());
            Value::from_fn(ty, |index| {
                let here = is_index(position.bits, index as usize);
                Lane::select(here, new, source.lanes[index as usize]).poison_if(outside)
            })
        }
        Op::ExtractLane => Value::scalar(ty, fitted(pick(&source.lanes, operands[1].lanes[0]))),
        Op::Shuffle => {
            let lanes = both();
            Value::from_fn(ty, |index| pick(&lanes, operands[2].lanes[index as usize]))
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

fn is_index<D: Domain>(position: Bits<D>, index: usize) -> Bits<D> {
    let index = index as u128;
    if index > low_mask(position.width) { position.domain.truth(false) } else { position.is(index) }
}

/// The lane at `position`; poison past the end.
fn pick<D: Domain>(lanes: &[Lane<D>], position: Lane<D>) -> Lane<D> {
    let picked = (1..lanes.len())
        .fold(lanes[0], |other, index| Lane::select(is_index(position.bits, index), lanes[index], other));
    picked.poison_if(position.poison | !position.bits.is_below(lanes.len() as u32))
}
