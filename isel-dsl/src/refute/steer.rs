//! Changes inputs so that a gate is likely to take a wanted value, by running primitives backwards.

use dag_core::meaning::Primitive;
use dag_core::ty::low_mask;

use super::circuit::{Gate, GateId, GateKind, Shape};
use super::search::Search;

/// The most gates that one move visits.
const MAX_VISITS: u32 = 96;

impl Search<'_> {
    /// Changes some inputs so that `goal` is more likely to be set.
    pub(super) fn steer(&mut self, goal: GateId) {
        self.push_towards(goal, 1, &mut { MAX_VISITS });
    }

    fn push_towards(&mut self, id: GateId, wanted: u128, visits_left: &mut u32) {
        let gate = &self.gates[id as usize];
        let wanted = wanted & low_mask(gate.width);
        if *visits_left == 0 || self.values[id as usize] == wanted {
            return;
        }
        *visits_left -= 1;
        match gate.kind {
            GateKind::Constant(_) => {}
            GateKind::Input(_) | GateKind::Apply(Primitive::Choice(_)) => self.set(id as usize, wanted),
            GateKind::Apply(primitive) => self.push_operands(primitive, gate, wanted, visits_left),
        }
    }

    fn is_constant(&self, id: GateId) -> bool {
        matches!(self.gates[id as usize].kind, GateKind::Constant(_))
    }

    fn push_operands(&mut self, primitive: Primitive, gate: &Gate, wanted: u128, visits_left: &mut u32) {
        let [first, second, third] = gate.operands;
        let on_second = gate.arity > 1
            && !self.is_constant(second)
            && (self.is_constant(first) || self.sampler.one_in(2));
        let (moved, kept) = if on_second { (second, first) } else { (first, second) };
        let (own, other) = (self.values[moved as usize], self.values[kept as usize]);
        let from = self.gates[first as usize].width;
        let value = match primitive {
            Primitive::And => {
                self.push_towards(kept, other | wanted, visits_left);
                own & !other | wanted
            }
            Primitive::Or => {
                self.push_towards(kept, other & wanted, visits_left);
                (own | !other) & wanted
            }
            Primitive::Concat => {
                self.push_towards(first, wanted, visits_left);
                return self.push_towards(second, wanted >> from, visits_left);
            }
            Primitive::If => {
                let test = self.values[first as usize];
                let (active, idle) = if test == 1 { (second, third) } else { (third, second) };
                if self.values[idle as usize] == wanted || self.is_constant(active) || self.sampler.one_in(4)
                {
                    return self.push_towards(first, test ^ 1, visits_left);
                }
                return self.push_towards(active, wanted, visits_left);
            }
            Primitive::Ult => self.ordered(wanted == 1, on_second, other, from),
            Primitive::Slt => {
                let sign = 1 << (from - 1);
                self.ordered(wanted == 1, on_second, other ^ sign, from) ^ sign
            }
            _ => match self.inverse(primitive, gate.width, on_second, wanted, own, other) {
                Some(value) => value,
                None => {
                    let shape = match (primitive, from) {
                        (Primitive::Float(_), 16 | 32 | 64 | 80 | 128) => Shape::Float,
                        _ => Shape::Integer,
                    };
                    self.sampler.value(shape, from, other)
                }
            },
        };
        self.push_towards(moved, value, visits_left);
    }

    /// A value on the wanted side of `other`, as unsigned numbers; most often the nearest.
    fn ordered(&mut self, less: bool, on_second: bool, other: u128, width: u32) -> u128 {
        let upwards = less == on_second;
        let room = if upwards { low_mask(width) - other } else { other };
        let distance = match self.sampler.below(4) {
            0 | 1 => 0,
            2 => self.sampler.below(8) as u128,
            _ => self.sampler.uniform() & low_mask(self.sampler.below(width)),
        };
        let distance = (distance + less as u128).min(room);
        if upwards { other + distance } else { other - distance }
    }

    /// A new value for one operand, which is now `own`, such that the primitive gives `wanted` when its other operand
    /// is `other`.
    fn inverse(
        &mut self,
        primitive: Primitive,
        width: u32,
        on_second: bool,
        wanted: u128,
        own: u128,
        other: u128,
    ) -> Option<u128> {
        let count = |value: u128| (value < width as u128).then_some(value as u32);
        Some(match (primitive, on_second) {
            (Primitive::Not, _) => !wanted,
            (Primitive::Xor, _) => wanted ^ other,
            (Primitive::Add, _) => wanted.wrapping_sub(other),
            (Primitive::Sub, false) => wanted.wrapping_add(other),
            (Primitive::Sub, true) => other.wrapping_sub(wanted),
            (Primitive::Eq, _) if wanted == 1 => other,
            (Primitive::ZeroExtend | Primitive::SignExtend, _) => wanted,
            (Primitive::Extract(low), _) => own & !(low_mask(width) << low) | wanted << low,
            (Primitive::Reverse, _) => wanted.reverse_bits() >> (128 - width),
            (Primitive::Shl, false) => wanted >> count(other)? | own & !(low_mask(width) >> other),
            (Primitive::Srl | Primitive::Sra, false) => {
                wanted << count(other)? | own & low_mask(other as u32)
            }
            (Primitive::Shl, true) => {
                wanted.trailing_zeros().checked_sub(other.trailing_zeros())?.min(width).into()
            }
            (Primitive::Srl, true) => wanted.leading_zeros().checked_sub(other.leading_zeros())?.into(),
            (Primitive::Sra, true) => self.sampler.below(width).into(),
            (Primitive::Mul, _) if other != 0 => {
                let (zeros, odd) = (other.trailing_zeros(), other >> other.trailing_zeros());
                // Each of Newton's steps doubles the bits that are right.
                let reciprocal =
                    (0..6).fold(odd, |x, _| x.wrapping_mul(2u128.wrapping_sub(odd.wrapping_mul(x))));
                (wanted >> zeros).wrapping_mul(reciprocal)
            }
            (Primitive::UDiv | Primitive::SDiv, false) => wanted.wrapping_mul(other),
            (Primitive::URem | Primitive::SRem, false) => {
                (own - own.checked_rem(other)?).wrapping_add(wanted)
            }
            (Primitive::Popcount, _) => {
                low_mask(count(wanted)?) << own.trailing_zeros().min(width - wanted as u32)
            }
            (Primitive::TrailingZeros, _) => (own >> own.trailing_zeros().min(127) | 1) << count(wanted)?,
            (Primitive::LeadingZeros, _) => {
                let top = width - 1 - count(wanted)?;
                1 << top | own & low_mask(top)
            }
            _ => return None,
        })
    }
}
