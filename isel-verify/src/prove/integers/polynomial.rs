//! Polynomials with integer coefficients, and bounds on their values.

use std::collections::BTreeMap;
use std::ops::{Add, Mul, Neg, Sub};

use num_bigint::BigInt;

/// An integer, or a bit, which is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Variable {
    Bit(usize),
    Integer(usize),
}

/// The coefficient of each product of variables. Products are sorted, and no coefficient is 0, so equal polynomials
/// are written alike.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Polynomial(pub BTreeMap<Vec<Variable>, BigInt>);

impl Polynomial {
    fn add_term(&mut self, product: Vec<Variable>, coefficient: BigInt) {
        let sum = self.0.remove(&product).unwrap_or_default() + coefficient;
        if sum != BigInt::ZERO {
            self.0.insert(product, sum);
        }
    }

    pub fn variables(&self) -> impl Iterator<Item = Variable> {
        self.0.keys().flatten().copied()
    }

    /// Whether 2 to the power of `bits` divides every coefficient.
    pub fn has_low_zeros(&self, bits: u32) -> bool {
        self.0.values().all(|coefficient| coefficient.trailing_zeros() >= Some(bits.into()))
    }
}

/// A polynomial whose value is always from `low` to `high`.
#[derive(Clone, Debug)]
pub struct Number {
    pub value: Polynomial,
    pub low: BigInt,
    pub high: BigInt,
}

pub fn power_of_two(bits: u32) -> BigInt {
    BigInt::from(1) << bits
}

impl Number {
    pub fn constant(value: impl Into<BigInt>) -> Number {
        let (value, mut polynomial) = (value.into(), Polynomial::default());
        polynomial.add_term(Vec::new(), value.clone());
        Number { value: polynomial, low: value.clone(), high: value }
    }

    pub fn variable(variable: Variable, low: BigInt, high: BigInt) -> Number {
        Number { value: Polynomial([(vec![variable], 1.into())].into()), low, high }
    }

    pub fn known(&self) -> Option<&BigInt> {
        (self.low == self.high).then_some(&self.low)
    }

    /// The same number, which is also known to be within these bounds.
    pub fn within(self, low: BigInt, high: BigInt) -> Number {
        let (low, high) = (self.low.max(low), self.high.min(high));
        if low == high { Number::constant(low) } else { Number { value: self.value, low, high } }
    }

    pub fn shifted_left(&self, bits: u32) -> Number {
        self * &Number::constant(power_of_two(bits))
    }

    /// The quotient by a power of two, if that divides every coefficient.
    pub fn shifted_right_exactly(&self, bits: u32) -> Option<Number> {
        self.value.has_low_zeros(bits).then(|| {
            let terms =
                self.value.0.iter().map(|(product, coefficient)| (product.clone(), coefficient >> bits));
            Number { value: Polynomial(terms.collect()), low: &self.low >> bits, high: &self.high >> bits }
        })
    }
}

impl Add for &Number {
    type Output = Number;

    fn add(self, other: &Number) -> Number {
        let mut value = self.value.clone();
        other
            .value
            .0
            .iter()
            .for_each(|(product, coefficient)| value.add_term(product.clone(), coefficient.clone()));
        if value.variables().next().is_none() {
            return Number::constant(value.0.into_values().next().unwrap_or_default());
        }
        Number { value, low: &self.low + &other.low, high: &self.high + &other.high }
    }
}

impl Neg for &Number {
    type Output = Number;

    fn neg(self) -> Number {
        self * &Number::constant(-1)
    }
}

impl Sub for &Number {
    type Output = Number;

    fn sub(self, other: &Number) -> Number {
        self + &-other
    }
}

impl Mul for &Number {
    type Output = Number;

    fn mul(self, other: &Number) -> Number {
        let mut value = Polynomial::default();
        for (ours, our_coefficient) in &self.value.0 {
            for (theirs, their_coefficient) in &other.value.0 {
                let mut product = [&ours[..], theirs].concat();
                product.sort();
                // A bit is its own square.
                product.dedup_by(|a, b| a == b && matches!(a, Variable::Bit(_)));
                value.add_term(product, our_coefficient * their_coefficient);
            }
        }
        let mut corners = [
            &self.low * &other.low,
            &self.low * &other.high,
            &self.high * &other.low,
            &self.high * &other.high,
        ];
        corners.sort();
        let [low, _, _, high] = corners;
        Number { value, low, high }
    }
}
