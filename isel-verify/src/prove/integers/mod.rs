//! Reads a circuit as arithmetic on integers, where a wide product or quotient costs no more than a narrow one.
//!
//! Each gate becomes a polynomial that is congruent to it, modulo 2 to the power of its width. A gate that has no such
//! reading becomes any value, so a goal that can't be met in the arithmetic can't be met in the circuit either.

mod polynomial;
mod system;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;

use dag_core::meaning::Primitive;
use dag_core::ty::low_mask;
use isel_dsl::refute::circuit::{Gate, GateId, GateKind, cone};
use num_bigint::BigInt;

use self::polynomial::{Number, power_of_two};
use self::system::System;
pub use self::system::Theory;
use super::question::Script;

/// A polynomial with more terms becomes any value, or repeated products would grow without end.
const MAX_TERMS: usize = 64;

/// One input, and the values that a question is about.
pub type Case = (GateId, RangeInclusive<u128>);

pub struct Arithmetic {
    system: System,
    inputs: Vec<(GateId, u32, Number)>,
    goal: Number,
}

impl Arithmetic {
    pub fn new(gates: &[Gate], goal: GateId, case: Option<&Case>) -> Arithmetic {
        let mut arithmetic =
            Arithmetic { system: System::default(), inputs: Vec::new(), goal: Number::constant(0) };
        let mut numbers = vec![Number::constant(0); gates.len()];
        let needed = cone(gates, &[goal]);
        for (id, gate) in (0..).zip(gates).filter(|&(id, _)| needed[id as usize]) {
            let number = match gate.kind {
                GateKind::Constant(value) => Number::constant(value),
                GateKind::Apply(primitive) if !gate.is_choice() => {
                    let operands = gate.operands.map(|operand| &numbers[operand as usize]);
                    let from = gates[gate.operands[0] as usize].width;
                    let number = match constants(gates, gate, operands) {
                        Some([a, b, c]) => {
                            Some(Number::constant(primitive.evaluate(gate.width, from, a, b, c)))
                        }
                        None => arithmetic.apply(primitive, gate.width, from, operands),
                    };
                    let number = number.filter(|number| number.value.0.len() <= MAX_TERMS);
                    number.unwrap_or_else(|| arithmetic.system.any(0.into(), low_mask(gate.width).into()))
                }
                _ => {
                    let case = case.filter(|(input, _)| *input == id);
                    let (low, high) =
                        case.map_or((0, low_mask(gate.width)), |(_, values)| values.clone().into_inner());
                    let number = arithmetic.system.any(low.into(), high.into());
                    arithmetic.inputs.push((id, gate.width, number.clone()));
                    number
                }
            };
            numbers[id as usize] = nearest_to_zero(number, gate.width);
        }
        arithmetic.goal = arithmetic.unsigned(&numbers[goal as usize], 1);
        arithmetic
    }

    /// Whether the bounds alone show that the goal can't be met.
    pub fn is_impossible(&self) -> bool {
        self.goal.high == BigInt::ZERO
    }

    pub fn script(&self, theory: Theory) -> Script {
        self.system.script(&self.goal, theory, &self.inputs)
    }

    fn unsigned(&mut self, number: &Number, width: u32) -> Number {
        self.system.low_bits(number, width)
    }

    fn signed(&mut self, number: &Number, width: u32) -> Number {
        let half = Number::constant(power_of_two(width - 1));
        &self.unsigned(&(number + &half), width) - &half
    }

    /// A gate of `width` bits, whose first operand has `from`.
    fn apply(
        &mut self,
        primitive: Primitive,
        width: u32,
        from: u32,
        [a, b, c]: [&Number; 3],
    ) -> Option<Number> {
        use Primitive::*;
        let one = &Number::constant(1);
        let read = match primitive {
            MulHighSigned | SDiv | SRem | Sra | Slt | SignExtend => Arithmetic::signed,
            _ => Arithmetic::unsigned,
        };
        let amount = || known_bits(b, from).map(|amount| amount.min(width.into()) as u32);
        Some(match primitive {
            Add => a + b,
            Sub => a - b,
            Mul => self.system.product(a, b),
            Not if width == 1 => one - a,
            Not => &-a - one,
            Shl => a.shifted_left(amount()?),
            Srl | Sra => {
                let (amount, a) = (amount()?, read(self, a, from));
                self.system.shifted_right(&a, amount)
            }
            Extract(low) => self.system.shifted_right(a, low.into()),
            ZeroExtend | SignExtend => read(self, a, from),
            Concat => &self.unsigned(a, from) + &b.shifted_left(from),
            If => match self.unsigned(a, 1) {
                test if test.known().is_some() => if test.low == BigInt::ZERO { c } else { b }.clone(),
                test => select(&test, b, c),
            },
            And | Or | Xor if width == 1 => {
                let (a, b) = (self.unsigned(a, 1), self.unsigned(b, 1));
                match primitive {
                    And => self.system.both(&a, &b),
                    Or => one - &self.system.both(&(one - &a), &(one - &b)),
                    _ => &a + &b,
                }
            }
            And => self.masked(a, b, width).or_else(|| self.masked(b, a, width))?,
            Or => self.disjoint_sum(a, b, width).or_else(|| self.disjoint_sum(b, a, width))?,
            Eq => {
                let difference = self.unsigned(&(a - b), from);
                self.system.at_least(&Number::constant(0), &difference)
            }
            Ult | Slt => {
                let (a, b) = (read(self, a, from), read(self, b, from));
                one - &self.system.at_least(&a, &b)
            }
            MulHighUnsigned | MulHighSigned => {
                let (a, b) = (read(self, a, from), read(self, b, from));
                let product = self.system.product(&a, &b);
                self.system.shifted_right(&product, width)
            }
            UDiv | SDiv | URem | SRem => {
                let (a, b) = (read(self, a, from), read(self, b, from));
                let (quotient, remainder) = self.divide(&a, &b)?;
                if matches!(primitive, UDiv | SDiv) { quotient } else { remainder }
            }
            LeadingZeros => {
                let Number { low, high, .. } = self.unsigned(a, from);
                (low.bits() == high.bits()).then(|| Number::constant(u64::from(width) - low.bits()))?
            }
            _ => return None,
        })
    }

    /// `value & mask`, where the mask is one run of ones, or is either 0 or all ones.
    fn masked(&mut self, value: &Number, mask: &Number, width: u32) -> Option<Number> {
        if mask.low >= (-1).into() && mask.high <= BigInt::ZERO {
            return Some(&-mask * value);
        }
        let mask = known_bits(mask, width)?;
        let (start, length) = (mask.trailing_zeros(), mask.count_ones());
        (mask.checked_shr(start)? == low_mask(length)).then(|| {
            let field = self.system.shifted_right(value, start);
            self.system.low_bits(&field, length).shifted_left(start)
        })
    }

    /// `low | high`, where all the bits of one are below those of the other.
    fn disjoint_sum(&mut self, low: &Number, high: &Number, width: u32) -> Option<Number> {
        let low = self.unsigned(low, width);
        high.value.has_low_zeros(low.high.bits() as u32).then(|| &low + high)
    }

    /// The quotient, rounded towards zero, and the remainder, if the divisor is positive.
    fn divide(&mut self, dividend: &Number, divisor: &Number) -> Option<(Number, Number)> {
        (divisor.low > BigInt::ZERO).then_some(())?;
        let (zero, one) = (&Number::constant(0), &Number::constant(1));
        // A negative quotient is rounded up, which is to round down after adding all but 1 of the divisor.
        let is_negative = one - &self.system.at_least(dividend, zero);
        let biased = dividend + &(&is_negative * &(divisor - one));
        let low = (&dividend.low / &divisor.low).min(&dividend.low / &divisor.high);
        let high = (&dividend.high / &divisor.low).max(&dividend.high / &divisor.high);
        let quotient = self.system.quotient(&biased, divisor, low, high);
        let most: BigInt = &divisor.high - 1;
        let least = if dividend.low < BigInt::ZERO { -&most } else { BigInt::ZERO };
        let remainder = (dividend - &(&quotient * divisor)).within(least, most);
        Some((quotient, remainder))
    }
}

/// The number less the multiple of 2 to the power of `width` that makes it start nearest to 0, so that products stay
/// small. A bit stays 0 or 1.
fn nearest_to_zero(number: Number, width: u32) -> Number {
    match (&number.low + power_of_two(width - 1)) >> width {
        excess if width == 1 || excess == BigInt::ZERO => number,
        excess => &number - &Number::constant(excess << width),
    }
}

fn select(test: &Number, yes: &Number, no: &Number) -> Number {
    (no + &(test * &(yes - no))).within((&yes.low).min(&no.low).clone(), (&yes.high).max(&no.high).clone())
}

fn known_bits(number: &Number, width: u32) -> Option<u128> {
    u128::try_from(number.known()? & BigInt::from(low_mask(width))).ok()
}

/// The bits of a gate's operands, if they are all known and so is its function.
fn constants(gates: &[Gate], gate: &Gate, operands: [&Number; 3]) -> Option<[u128; 3]> {
    let bits = |index: usize| known_bits(operands[index], gates[gate.operands[index] as usize].width);
    if matches!(gate.kind, GateKind::Apply(Primitive::Float(_))) {
        return None;
    }
    Some([bits(0)?, bits(1)?, bits(2)?])
}
