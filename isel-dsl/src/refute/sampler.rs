//! Generates sample values that tend to expose wrong rules. The sequence is the same on every run.

use dag_core::meaning::Format;
use dag_core::ty::{Ty, low_mask, sign_extend};

use super::circuit::Shape;

pub struct Sampler {
    state: u64,
    /// Constants that the claim mentions.
    pub constants: Vec<u128>,
}

impl Sampler {
    pub fn new(seed: u64) -> Sampler {
        Sampler { state: seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1, constants: Vec::new() }
    }

    fn word(&mut self) -> u64 {
        self.state ^= self.state << 13;
        self.state ^= self.state >> 7;
        self.state ^= self.state << 17;
        self.state
    }

    pub fn below(&mut self, limit: u32) -> u32 {
        (((self.word() >> 32) * limit as u64) >> 32) as u32
    }

    pub fn one_in(&mut self, odds: u32) -> bool {
        self.below(odds) == 0
    }

    pub fn uniform(&mut self) -> u128 {
        (self.word() as u128) << 64 | self.word() as u128
    }

    /// A value of `width` bits, which may be related to `other`.
    pub fn value(&mut self, shape: Shape, width: u32, other: u128) -> u128 {
        let value = match shape {
            Shape::Poison => self.one_in(8) as u128,
            Shape::Integer if width <= 2 => self.word() as u128 >> 8,
            Shape::Float if !self.one_in(8) => self.float(width, other),
            Shape::Lanes(lane) => self.lanes(lane.into(), width),
            Shape::Integer | Shape::Float => self.integer(width, other),
        };
        value & low_mask(width)
    }

    /// One lane of a value of `ty`.
    pub fn lane(&mut self, ty: Ty, other: u128) -> u128 {
        let bits = self.value(Shape::of(ty), ty.lane_bits(), other);
        // The stored integer bit must agree with the exponent.
        if ty == Ty::F80 { bits & !(1 << 63) | u128::from(bits >> 64 & 0x7fff != 0) << 63 } else { bits }
    }

    /// Mostly one of the type's limits. Some faults need several inputs at their limits at once, which `value` gives
    /// too rarely.
    pub fn extreme(&mut self, shape: Shape, width: u32, other: u128) -> u128 {
        let least = 1 << (width - 1);
        let value = match shape {
            Shape::Integer => {
                [0, 1, u128::MAX, least, least, least - 1, other, other][self.below(8) as usize]
            }
            Shape::Float => self.near_a_tie(width),
            _ => self.value(shape, width, other),
        };
        value & low_mask(width)
    }

    /// A float whose sum or product with others like it is often halfway between two floats, or only just beside
    /// that. It is there that a rule shows which rounds twice, or the wrong way.
    fn near_a_tie(&mut self, width: u32) -> u128 {
        let format = Format(width);
        let fraction_bits = format.fraction_bits() - format.integer_bit().count_ones();
        let (one, sign) = (format.power_of_two(0), (self.one_in(2) as u128) << (width - 1));
        sign | match self.below(8) {
            0 | 1 => one | 1 << (fraction_bits - 1),
            2 | 3 => one | self.uniform() & low_mask(fraction_bits - 2) | 1,
            4 | 5 => 1,
            // Half of the last place of 1, or the next float.
            6 => format.power_of_two(-(fraction_bits as i32) - 1) | self.below(2) as u128,
            _ => format.power_of_two(-1 - self.below(2) as i32) | low_mask(fraction_bits),
        }
    }

    fn integer(&mut self, width: u32, other: u128) -> u128 {
        let bit = self.below(width);
        let nudge = [0, 0, 1, u128::MAX][self.below(4) as usize];
        match self.below(16) {
            0 => nudge,
            1 => (1u128 << (width - 1)).wrapping_add(nudge),
            2 => self.below(5) as u128,
            3 => self.below(2 * width + 1) as u128,
            4 => (1u128 << bit).wrapping_add(nudge),
            5 => (u128::MAX << bit).wrapping_add(nudge),
            6 => low_mask(self.below(width - bit) + 1) << bit,
            7 => !(low_mask(self.below(width - bit) + 1) << bit),
            8 => sign_extend(self.uniform(), bit + 1) as u128,
            9 => other.wrapping_add(nudge),
            10 => [!other, other.wrapping_neg(), other << bit, other ^ 1 << bit][self.below(4) as usize],
            11 | 12 if !self.constants.is_empty() => {
                let index = self.below(self.constants.len() as u32) as usize;
                self.constants[index].wrapping_add(nudge)
            }
            _ => self.uniform(),
        }
    }

    fn float(&mut self, width: u32, other: u128) -> u128 {
        let format = Format(width);
        let sign = (self.one_in(2) as u128) << (width - 1);
        let fraction = self.integer(format.fraction_bits(), other) & low_mask(format.fraction_bits());
        let (ordinary, edge) =
            (self.below(68) as i32 - 3, [7, 8, 15, 16, 31, 32, 63, 64][self.below(8) as usize]);
        sign ^ match self.below(12) {
            0 | 1 => 0,
            2 => format.infinity(),
            3 => format.quiet_nan() | fraction,
            4 => other,
            5 => [fraction, format.infinity() - 1, format.infinity() | 1][self.below(3) as usize],
            6 => format.power_of_two(edge) - self.below(2) as u128,
            7 | 8 => {
                format.power_of_two(ordinary % 4) | (self.below(8) as u128) << (format.fraction_bits() - 4)
            }
            _ => format.power_of_two(ordinary) | fraction,
        }
    }

    /// Lanes that would make a likely mask for `shuffle`.
    fn lanes(&mut self, lane: u32, width: u32) -> u128 {
        let count = width / lane;
        let (style, start) = (self.below(6), self.below(2 * count));
        let mut value = 0;
        for index in 0..count {
            let pick = match style {
                0 => (start + index) as u128,
                1 => start as u128,
                2 => self.below(count) as u128,
                3 => self.integer(lane, 0),
                _ => self.below(2 * count + 1) as u128,
            };
            value |= (pick & low_mask(lane)) << (index * lane);
        }
        value
    }
}
