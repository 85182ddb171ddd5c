//! Which bits of a value are known. For a vector, they are those known in every lane, or in the one that is extracted.
//!
//! Each fact holds unless the value is poison, and the register of a poison value may hold anything. So nothing is known
//! of a `freeze`, and code that packs several values into one register freezes each before it masks it.

use super::{Dag, Value};
use crate::attrs::Flags;
use crate::op::Op;
use crate::ty::{Ty, low_mask};

const MAX_DEPTH: u32 = 6;

/// Bits that are known to be 0, and to be 1. Nothing is known of a float, or of a lane wider than 64 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KnownBits {
    pub zero: u64,
    pub one: u64,
}

/// What is declared of a value that the graph can't see into. The default says nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Facts {
    /// The bits that are 0.
    pub zero: u64,
    /// How many of the top bits are equal.
    pub sign_bits: u8,
}

impl Facts {
    /// The facts about a value of `bits` bits that lies between `low` and `high`, inclusive, when read as signed.
    pub fn of_range(bits: u32, low: i128, high: i128) -> Facts {
        if bits > 64 || low > high {
            return Facts::default();
        }
        let magnitude = |value: i128| 128 - (value ^ value >> 127).leading_zeros();
        let used = magnitude(low).max(magnitude(high)).min(bits - 1);
        Facts { zero: if low >= 0 { mask(bits) & !mask(used) } else { 0 }, sign_bits: (bits - used) as u8 }
    }

    /// What holds of a value that is either this or the other.
    pub fn either(self, other: Facts) -> Facts {
        Facts { zero: self.zero & other.zero, sign_bits: self.sign_bits.min(other.sign_bits) }
    }

    pub(super) fn with_tag(self, tag: u32) -> [u64; 2] {
        [u64::from(tag) | u64::from(self.sign_bits) << 32, self.zero]
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cached {
    bits: KnownBits,
    generation: u32,
    sign_bits: u8,
    /// How far down the search began.
    depth: u8,
}

#[inline]
pub(super) fn mask(bits: u32) -> u64 {
    low_mask(bits.min(64)) as u64
}

/// All that is known of a value of `width` bits.
#[derive(Clone, Copy)]
pub(super) struct Known {
    pub zero: u64,
    pub one: u64,
    pub sign_bits: u32,
    width: u32,
}

impl Known {
    #[inline]
    fn new(width: u32, zero: u64, one: u64) -> Known {
        let (zero, one) = (zero & mask(width), one & mask(width));
        let leading = |bits: u64| (bits << (64 - width.min(64))).leading_ones();
        Known { zero, one, sign_bits: leading(zero).max(leading(one)).max(1), width }
    }

    fn nothing(width: u32) -> Known {
        Known { zero: 0, one: 0, sign_bits: 1, width }
    }

    fn at_most(width: u32, limit: u64) -> Known {
        Known::new(width, !mask(64 - limit.leading_zeros()), 0)
    }

    fn with_sign_bits(self, sign_bits: u32) -> Known {
        Known { sign_bits: self.sign_bits.max(sign_bits.min(self.width)), ..self }
    }

    pub fn max(self) -> u64 {
        !self.zero & mask(self.width)
    }

    pub fn constant(self) -> Option<u64> {
        (self.max() == self.one && self.width <= 64).then_some(self.one)
    }

    pub fn is_non_negative(self) -> bool {
        self.width <= 64 && self.zero >> (self.width - 1) != 0
    }

    fn either(self, other: Known) -> Known {
        let sign_bits = self.sign_bits.min(other.sign_bits);
        Known { zero: self.zero & other.zero, one: self.one & other.one, sign_bits, ..self }
    }

    /// The same bits at another width, with these zeros too.
    fn map_width(self, width: u32, zero: u64) -> Known {
        Known::new(width, self.zero | zero, self.one)
    }

    fn inverted(self) -> Known {
        Known { zero: self.one, one: self.zero, ..self }
    }

    /// The low `from` bits, sign-extended to `width`.
    fn sign_extended(self, from: u32, width: u32) -> Known {
        let extend = |bits: u64| ((bits << (64 - from)) as i64 >> (64 - from)) as u64;
        Known::new(width, extend(self.zero), extend(self.one)).with_sign_bits(width - from + 1)
    }

    /// A carry into a bit is known where the least sum and the greatest agree on it.
    fn sum(self, other: Known, carry: u64) -> Known {
        let least = self.one.wrapping_add(other.one).wrapping_add(carry);
        let greatest = self.max().wrapping_add(other.max()).wrapping_add(carry);
        let known = (self.zero | self.one) & (other.zero | other.one) & !(least ^ greatest);
        Known::new(self.width, known & !least, known & least)
            .with_sign_bits(self.sign_bits.min(other.sign_bits) - 1)
    }

    fn with_zeros(self, zero: u64) -> Known {
        Known::new(self.width, self.zero | zero & !self.one, self.one).with_sign_bits(self.sign_bits)
    }

    fn product(self, other: Known) -> Known {
        let low_zeros = mask(self.zero.trailing_ones() + other.zero.trailing_ones());
        let magnitude = 2 * (self.width + 1) - self.sign_bits - other.sign_bits;
        Known::at_most(self.width, self.max().saturating_mul(other.max()))
            .with_zeros(low_zeros)
            .with_sign_bits((self.width + 1).saturating_sub(magnitude))
    }

    fn shifted(self, op: Op, amount: Known) -> Known {
        let width = self.width;
        let least = amount.one.min(u64::from(width - 1)) as u32;
        match (op, amount.constant().is_some()) {
            (Op::Shl, true) => Known::new(width, self.zero << least | mask(least), self.one << least)
                .with_sign_bits(self.sign_bits.saturating_sub(least)),
            (Op::Shl, false) => {
                let greatest = u128::from(self.max()) << amount.max().min(63);
                Known::at_most(width, u64::try_from(greatest).unwrap_or(u64::MAX))
                    .with_zeros(mask(self.zero.trailing_ones() + least))
            }
            (Op::Srl, true) => Known::new(width, !(self.max() >> least), self.one >> least),
            (Op::Srl, false) => Known::at_most(width, self.max() >> least),
            (_, true) => Known { zero: self.zero >> least, one: self.one >> least, ..self }
                .sign_extended(width - least, width)
                .with_sign_bits(self.sign_bits + least),
            (_, false) => Known::nothing(width).with_sign_bits(self.sign_bits + least),
        }
    }
}

impl Dag {
    pub fn known_bits(&self, value: Value) -> KnownBits {
        let Known { zero, one, .. } = self.known(value);
        KnownBits { zero, one }
    }

    /// How many of the top bits are known to be equal: at least one.
    pub fn sign_bits(&self, value: Value) -> u32 {
        self.known(value).sign_bits
    }

    /// What an `Input` for this value can declare.
    pub fn facts(&self, value: Value) -> Facts {
        let known = self.known(value);
        Facts { zero: known.zero, sign_bits: known.sign_bits as u8 }
    }

    /// Whether no bit can be set in both.
    pub(crate) fn are_disjoint(&self, a: Value, b: Value) -> bool {
        self.ty(a).lane_bits() <= 64 && self.known(a).max() & self.known(b).max() == 0
    }

    #[inline]
    pub(super) fn known(&self, value: Value) -> Known {
        self.known_at(value, 0)
    }

    fn known_at(&self, value: Value, depth: u32) -> Known {
        let (node, ty) = (&self[value], self.ty(value));
        let width = ty.lane_bits();
        if !ty.is_int() || width > 64 {
            return Known::nothing(width);
        }
        if matches!(node.op(), Op::Const) {
            let lane = |index: u32| (node.bits() >> (index * width)) as u64;
            let first = Known::new(width, !node.payload[0], node.payload[0]);
            return (1..ty.block().lanes())
                .fold(first, |all, i| all.either(Known::new(width, !lane(i), lane(i))));
        }
        if value.result() != 0 {
            let is_bool = matches!(node.op(), Op::AddCarry | Op::SubBorrow);
            return if is_bool { Known::at_most(width, 1) } else { Known::nothing(width) };
        }
        let cached = node.known.get();
        if cached.generation == self.generation && u32::from(cached.depth) <= depth {
            let KnownBits { zero, one } = cached.bits;
            return Known { zero, one, sign_bits: cached.sign_bits.into(), width };
        }
        if depth == MAX_DEPTH {
            return Known::nothing(width);
        }
        let known = self.compute_known(value, ty, depth, |operand| self.known_at(operand, depth + 1));
        node.known.set(Cached {
            bits: KnownBits { zero: known.zero, one: known.one },
            generation: self.generation,
            sign_bits: known.sign_bits as u8,
            depth: depth as u8,
        });
        known
    }

    /// What is known of one lane of a vector. This isn't cached.
    fn known_in_lane(&self, value: Value, lane: u32, depth: u32) -> Known {
        let (ty, width) = (self.ty(value), self.ty(value).lane_bits());
        let below = |operand: Value| self.known_in_lane(operand, lane, depth + 1);
        match self.op(value) {
            _ if !ty.is_int() || width > 64 || lane >= ty.lanes() || !ty.is_vector() => {
                self.known_at(value, depth)
            }
            Op::Const => {
                let bits = (self[value].bits() >> (lane * width % Ty::MAX_BITS)) as u64;
                Known::new(width, !bits, bits)
            }
            _ if depth == MAX_DEPTH => Known::nothing(width),
            _ => self.compute_known(value, ty, depth, below),
        }
    }

    /// `known` may be about one lane, so it serves only the operations that work lane by lane.
    fn compute_known(&self, value: Value, ty: Ty, depth: u32, known: impl Fn(Value) -> Known) -> Known {
        let (node, width) = (&self[value], ty.lane_bits());
        let operand = |index: usize| known(self.operand(value, index));
        let any_lane = |index: usize| self.known_at(self.operand(value, index), depth + 1);
        let declared =
            || Known::new(width, node.payload[1], 0).with_sign_bits((node.payload[0] >> 32) as u32);
        let (narrow, source) = (node.key.subject.lane_bits(), node.key.second.lane_bits());
        let sign = 1 << (width - 1);
        match node.op() {
            Op::Input | Op::Load => declared(),
            Op::ZextLoad => declared().with_zeros(!mask(narrow)),
            Op::SextLoad => declared().with_sign_bits(width - narrow + 1),
            Op::Symbol => Known::new(
                width,
                mask(self.symbol_facts(value).map_or(0, |facts| facts.align_log2.into())),
                0,
            ),
            Op::StackSlot => Known::new(width, mask((node.payload[0] >> 32) as u32), 0),
            op @ (Op::And | Op::Or | Op::Xor) => {
                let (a, b) = (operand(0), operand(1));
                let (zero, one) = match op {
                    Op::And => (a.zero | b.zero, a.one & b.one),
                    Op::Or => (a.zero & b.zero, a.one | b.one),
                    _ => (a.zero & b.zero | a.one & b.one, a.zero & b.one | a.one & b.zero),
                };
                Known::new(width, zero, one).with_sign_bits(a.sign_bits.min(b.sign_bits))
            }
            Op::Add => {
                let (a, b) = (operand(0), operand(1));
                a.sum(b, 0).with_zeros(if node.flags.contains(Flags::NSW) {
                    a.zero & b.zero & sign
                } else {
                    0
                })
            }
            Op::Sub => {
                let (a, b) = (operand(0), operand(1));
                let bounded =
                    if node.flags.contains(Flags::NUW) { Known::at_most(width, a.max()).zero } else { 0 };
                let positive = if node.flags.contains(Flags::NSW) { a.zero & b.one & sign } else { 0 };
                a.sum(b.inverted(), 1).with_zeros(bounded | positive)
            }
            Op::Mul => operand(0).product(operand(1)),
            op @ (Op::Shl | Op::Srl | Op::Sra) => operand(0).shifted(op, operand(1)),
            Op::ShlAll => operand(0).shifted(Op::Shl, operand(1)),
            Op::SrlAll => operand(0).shifted(Op::Srl, operand(1)),
            Op::SraAll => operand(0).shifted(Op::Sra, operand(1)),
            Op::LowBlock | Op::HighBlock => any_lane(0),
            Op::ZextLow | Op::ZextHigh => any_lane(0).map_width(width, !mask(source)),
            Op::SextLow | Op::SextHigh => {
                let a = any_lane(0);
                a.sign_extended(source, width).with_sign_bits(a.sign_bits + width - source)
            }
            Op::UDiv => Known::at_most(width, operand(0).max() / operand(1).one.max(1)),
            Op::URem => Known::at_most(width, operand(0).max().min(operand(1).max().saturating_sub(1))),
            Op::SRem => Known::nothing(width).with_sign_bits(operand(0).sign_bits.max(operand(1).sign_bits)),
            Op::UMin => {
                let (a, b) = (operand(0), operand(1));
                a.either(b).with_zeros(Known::at_most(width, a.max().min(b.max())).zero)
            }
            Op::SMax => {
                let (a, b) = (operand(0), operand(1));
                a.either(b).with_zeros((a.zero | b.zero) & sign)
            }
            Op::UMax | Op::SMin => operand(0).either(operand(1)),
            Op::Select => operand(1).either(operand(2)),
            Op::Pin => operand(0),
            Op::Ctpop | Op::Ctlz | Op::Cttz => Known::at_most(width, width.into()),
            Op::Zext => operand(0).map_width(width, !mask(source)),
            Op::AnyExt => operand(0).map_width(width, 0),
            Op::Sext => {
                let a = operand(0);
                a.sign_extended(source, width).with_sign_bits(a.sign_bits + width - source)
            }
            Op::Trunc => {
                let a = operand(0);
                a.map_width(width, 0).with_sign_bits(a.sign_bits.saturating_sub(source - width))
            }
            Op::SextInReg => {
                let a = operand(0);
                a.sign_extended(narrow, width).with_sign_bits(a.sign_bits)
            }
            Op::Splat if source == width => operand(0),
            Op::ExtractLane => {
                let lane = self.as_extracted(value).and_then(|(_, lane)| u32::try_from(lane).ok());
                let vector = self.operand(value, 0);
                self.known_in_lane(vector, lane.unwrap_or(u32::MAX), depth + 1)
                    .map_width(width, !mask(source))
            }
            Op::LaneSigns => Known::new(width, !mask(node.key.second.lanes()), 0),
            op if super::fold::gives_truth(op) => {
                if ty.is_vector() {
                    Known::nothing(width).with_sign_bits(width)
                } else {
                    Known::at_most(width, 1)
                }
            }
            _ => Known::nothing(width),
        }
    }
}
