//! Variables with the constraints that define them, and the script that asks whether they have a solution.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use isel_dsl::refute::circuit::GateId;
use num_bigint::BigInt;

use super::polynomial::{Number, Polynomial, Variable, power_of_two};
use crate::prove::question::Script;

/// A quotient that has no more than this many values after its first is written as a sum of bits.
const FEW: u8 = 3;

/// What the solver is told about the variables. Either way it is less than the truth, so "no solution" holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Theory {
    /// They are integers, and each product of them is one more, unrelated to its factors.
    Linear,
    /// They are real numbers. Every inequality has been rounded as for integers, which is often all that is needed.
    Real,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Constraint {
    /// The polynomial isn't negative.
    Holds(Polynomial),
    /// The variable is a bit that says whether that is so.
    Tests(Polynomial),
    /// The variable is a bit that says whether both of these are 1.
    Both([Polynomial; 2]),
}

#[derive(Default)]
pub struct System {
    /// The constraints that define each variable.
    definitions: Vec<Vec<Constraint>>,
    bits: BTreeMap<Constraint, Variable>,
    /// By dividend and divisor.
    quotients: BTreeMap<[Polynomial; 2], Number>,
    /// The products, whose bounds the linear theory can't work out.
    products: Vec<Number>,
}

impl System {
    /// Any integer within the bounds.
    pub fn any(&mut self, low: BigInt, high: BigInt) -> Number {
        if low == high {
            return Number::constant(low);
        }
        if &high - &low == 1.into() {
            self.definitions.push(Vec::new());
            return &bit(Variable::Bit(self.definitions.len() - 1)) + &Number::constant(low);
        }
        let number = Number::variable(Variable::Integer(self.definitions.len()), low, high);
        self.definitions.push(bounds(&number).into());
        number
    }

    fn defined_bit(&mut self, definition: Constraint) -> Number {
        bit(*self.bits.entry(definition).or_insert_with_key(|definition| {
            self.definitions.push(vec![definition.clone()]);
            Variable::Bit(self.definitions.len() - 1)
        }))
    }

    /// 1 if `a` is at least `b`, and else 0.
    pub fn at_least(&mut self, a: &Number, b: &Number) -> Number {
        match a - b {
            difference if difference.low >= BigInt::ZERO => Number::constant(1),
            difference if difference.high < BigInt::ZERO => Number::constant(0),
            difference => self.defined_bit(Constraint::Tests(difference.value)),
        }
    }

    /// The product of two numbers that are 0 or 1.
    pub fn both(&mut self, a: &Number, b: &Number) -> Number {
        match a.known().or(b.known()) {
            Some(_) => a * b,
            None => self.defined_bit(Constraint::Both([a.value.clone(), b.value.clone()])),
        }
    }

    pub fn product(&mut self, a: &Number, b: &Number) -> Number {
        let product = a * b;
        self.products.extend(a.known().or(b.known()).is_none().then(|| product.clone()));
        product
    }

    /// The quotient by a power of two, rounded down.
    pub fn shifted_right(&mut self, number: &Number, bits: u32) -> Number {
        let (low, high) = (&number.low >> bits, &number.high >> bits);
        if let Some(exact) = number.shifted_right_exactly(bits) {
            return exact.within(low, high);
        }
        if &high - &low > FEW.into() {
            return self.quotient(number, &Number::constant(power_of_two(bits)), low, high);
        }
        let steps = (1..=FEW).map(|step| &low + step).take_while(|step| *step <= high);
        steps.fold(Number::constant(low.clone()), |sum, step| {
            &sum + &self.at_least(number, &Number::constant(step << bits))
        })
    }

    /// What is left of a number below a power of two.
    pub fn low_bits(&mut self, number: &Number, bits: u32) -> Number {
        (number - &self.shifted_right(number, bits).shifted_left(bits))
            .within(0.into(), power_of_two(bits) - 1)
    }

    /// The quotient by a positive number, rounded down, which is known to be from `low` to `high`.
    pub fn quotient(&mut self, dividend: &Number, divisor: &Number, low: BigInt, high: BigInt) -> Number {
        let key = [dividend.value.clone(), divisor.value.clone()];
        if let Some(known) = self.quotients.get(&key) {
            return known.clone();
        }
        let quotient = Number::variable(Variable::Integer(self.definitions.len()), low, high);
        let remainder = dividend - &(&quotient * divisor);
        let room = &(divisor - &remainder) - &Number::constant(1);
        let definition = [remainder, room].map(|number| Constraint::Holds(number.value));
        self.definitions.push([bounds(&quotient), definition].concat());
        self.quotients.insert(key, quotient.clone());
        quotient
    }

    /// Asks whether `goal` can be 1. A solution in integers is given as the values of `inputs`, each with its width.
    pub fn script(&self, goal: &Number, theory: Theory, inputs: &[(GateId, u32, Number)]) -> Script {
        let mut needed = BTreeSet::new();
        let mut pending = Vec::from_iter(goal.value.variables());
        while let Some(variable) = pending.pop() {
            if needed.insert(variable) {
                let polynomials = self.definition(variable).iter().flat_map(|constraint| match constraint {
                    Constraint::Holds(one) | Constraint::Tests(one) => std::slice::from_ref(one),
                    Constraint::Both(two) => two,
                });
                pending.extend(polynomials.flat_map(Polynomial::variables));
            }
        }
        let is_needed = |number: &Number| number.value.variables().all(|variable| needed.contains(&variable));

        let mut writer = Writer { theory, declarations: BTreeSet::new() };
        let mut assertions = vec![writer.is_set(&goal.value)];
        for &variable in &needed {
            assertions.extend(self.definition(variable).iter().map(|each| writer.constraint(variable, each)));
        }
        for product in self.products.iter().filter(|product| theory == Theory::Linear && is_needed(product)) {
            assertions.extend(bounds(product).map(|each| writer.constraint(Variable::Integer(0), &each)));
        }
        let inputs = inputs.iter().filter(|(.., value)| theory == Theory::Linear && is_needed(value));
        let (unknowns, model): (Vec<_>, String) = inputs
            .map(|(id, width, value)| {
                (*id, format!("(eval ((_ int2bv {width}) {}) :completion true)\n", writer.sum(&value.value)))
            })
            .unzip();

        let mut text = String::from_iter(writer.declarations);
        text.extend(assertions.iter().map(|assertion| format!("(assert {assertion})\n")));
        let tactic = if theory == Theory::Linear { "(then simplify smt)" } else { "qfnra-nlsat" };
        let _ = write!(text, "(check-sat-using {tactic})\n{model}");
        Script { text, checks: 1, unknowns, is_exact: false }
    }

    fn definition(&self, (Variable::Bit(index) | Variable::Integer(index)): Variable) -> &[Constraint] {
        &self.definitions[index]
    }
}

fn bit(variable: Variable) -> Number {
    Number::variable(variable, 0.into(), 1.into())
}

fn bounds(number: &Number) -> [Constraint; 2] {
    let (low, high) = (Number::constant(number.low.clone()), Number::constant(number.high.clone()));
    [number - &low, &high - number].map(|room| Constraint::Holds(room.value))
}

struct Writer {
    theory: Theory,
    declarations: BTreeSet<String>,
}

impl Writer {
    fn constraint(&mut self, of: Variable, constraint: &Constraint) -> String {
        match constraint {
            Constraint::Holds(value) => format!("(>= {} 0)", self.sum(value)),
            Constraint::Tests(value) => {
                format!("(let ((p {})) (ite {} (>= p 0) (<= p (- 1))))", self.sum(value), self.name(&[of]))
            }
            Constraint::Both([a, b]) => {
                format!("(= {} (and {} {}))", self.name(&[of]), self.is_set(a), self.is_set(b))
            }
        }
    }

    /// Whether a polynomial that is 0 or 1 is 1.
    fn is_set(&mut self, value: &Polynomial) -> String {
        match value.variables().next() {
            Some(first @ Variable::Bit(_)) if *value == bit(first).value => self.name(&[first]),
            Some(first @ Variable::Bit(_)) if *value == (&Number::constant(1) - &bit(first)).value => {
                format!("(not {})", self.name(&[first]))
            }
            _ => format!("(>= {} 1)", self.sum(value)),
        }
    }

    fn sum(&mut self, polynomial: &Polynomial) -> String {
        let terms = polynomial.0.iter().map(|(product, coefficient)| {
            let (bits, integers) =
                product.split_at(product.partition_point(|each| matches!(each, Variable::Bit(_))));
            let factors = match self.theory {
                _ if integers.is_empty() => "1".into(),
                Theory::Linear => self.name(integers),
                Theory::Real => Vec::from_iter(integers.iter().map(|&each| self.name(&[each]))).join(" "),
            };
            let sign = if *coefficient < BigInt::ZERO { '-' } else { '+' };
            let term = format!("(* ({sign} {}) {factors})", coefficient.magnitude());
            bits.iter().fold(term, |term, &bit| format!("(ite {} {term} 0)", self.name(&[bit])))
        });
        format!("(+ 0 {})", Vec::from_iter(terms).join(" "))
    }

    /// Declares one bit, or a product of integers.
    fn name(&mut self, product: &[Variable]) -> String {
        let name: String = product
            .iter()
            .map(|(Variable::Bit(index) | Variable::Integer(index))| format!("v{index}"))
            .collect();
        let sort = match (product[0], self.theory) {
            (Variable::Bit(_), _) => "Bool",
            (_, Theory::Linear) => "Int",
            (_, Theory::Real) => "Real",
        };
        self.declarations.insert(format!("(declare-const {name} {sort})\n"));
        name
    }
}
