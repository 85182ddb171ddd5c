//! Inputs at which a pattern has a value, and what that is.

use dag_core::description::Description;
use dag_core::ty::{Ty, low_mask};
use fastrand::Rng;

use super::constants::Family;
use super::pattern::{Pattern, SPECIAL};

pub const SAMPLES: usize = 400;
/// A pattern that has a value at fewer than one input in so many is given up.
const ATTEMPTS: usize = 50;

#[derive(Clone, Copy)]
pub struct Expected {
    bits: u64,
    /// The others may be anything.
    known: u64,
}

impl Expected {
    #[inline]
    pub fn allows(self, value: u64) -> bool {
        (value ^ self.bits) & self.known == 0
    }
}

pub struct Samples {
    pub inputs: Vec<[u64; SPECIAL + 1]>,
    /// For each result, at each of the inputs.
    pub expected: Vec<Vec<Expected>>,
}

impl Samples {
    pub fn new(description: &Description, pattern: &Pattern, family: Option<&Family>) -> Option<Samples> {
        let (mut functions, mut random) = (pattern.functions(description)?, Rng::with_seed(0));
        let mut samples = Samples { inputs: Vec::new(), expected: vec![Vec::new(); functions.len()] };
        let parts = pattern.parts();
        for _ in 0..SAMPLES * ATTEMPTS {
            let mut inputs = [0; SPECIAL + 1];
            let member = family.and_then(|family| random.choice(&family.members));
            inputs[SPECIAL] =
                member.map_or(random.u64(..) & low_mask(description.pointer.bits()) as u64, |&it| it as u64);
            let mut near = Vec::from_iter(
                pattern.literals().iter().map(|it| it.0 as u64).chain(member.map(|&it| it as u64)),
            );
            for part in &parts {
                if let Pattern::Variable(position, ty) = **part {
                    inputs[position] = number(&mut random, ty, &near);
                    near.push(inputs[position]);
                }
            }
            let expected = functions.iter_mut().map(|function| {
                let (bits, other) =
                    (function.run(|at| inputs[at], 0)?, function.run(|at| inputs[at], u64::MAX)?);
                Some(Expected { bits, known: !(bits ^ other) })
            });
            let Some(expected) = expected.collect::<Option<Vec<_>>>() else { continue };
            samples.expected.iter_mut().zip(expected).for_each(|(list, expected)| list.push(expected));
            samples.inputs.push(inputs);
            if samples.inputs.len() == SAMPLES {
                return Some(samples);
            }
        }
        None
    }
}

/// Comparisons change at and next to the other numbers in play, and shifts need small amounts.
fn number(random: &mut Rng, ty: Ty, near: &[u64]) -> u64 {
    let (width, step) = (ty.bits(), random.i64(-1..=1) as u64);
    let value = match (random.u8(..8), random.choice(near)) {
        (0, Some(&other)) => other,
        (1, Some(&other)) => other.wrapping_add(step),
        (0..=2, _) => step,
        (3, _) => (1u64 << if random.bool() { width - 1 } else { random.u32(..width) }).wrapping_add(step),
        (4, _) => random.u64(..u64::from(width)),
        _ => random.u64(..),
    };
    value & low_mask(width) as u64
}
