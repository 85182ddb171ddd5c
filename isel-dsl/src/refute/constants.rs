//! Finds constants that a rule's guard lets through, by running the guard as the matcher does.
//!
//! A function that calls itself may be too large to unfold for an unknown constant, but it folds for a known one.

use dag_core::SizeGoal;
use dag_core::description::Description;
use dag_core::evaluate::{Environment, evaluate_counting};
use dag_core::expr::{Expr, Query};
use dag_core::id::{FeatureId, HookId, VarId};
use dag_core::rule::{Rule, Var, VarKind};
use dag_core::ty::sign_extend;

use super::circuit::Shape;
use super::sampler::Sampler;

/// How many calls and quantified values one search may spend, and what each sample counts for besides.
const STEPS: usize = 100_000;
const STEPS_FOR_A_SAMPLE: usize = 10;

/// The bits of each variable that is a constant. For a `const`, they are those of one lane.
pub type Constants = Vec<Option<u128>>;

/// Up to `most` different choices, from `effort` times as many samples as a build tries.
pub fn accepted(description: &Description, rule: &Rule, most: usize, effort: usize) -> Vec<Constants> {
    let mut sampler = Sampler::new(1);
    let bodies = description.functions.iter().map(|function| &function.body);
    for expr in rule.guard.iter().chain(bodies) {
        expr.walk(&mut |part| {
            sampler.constants.extend(if let Expr::Int(n) = part { Some(*n as u128) } else { None })
        });
    }
    let (mut found, mut steps) = (Vec::new(), 0);
    while found.len() < most && steps < STEPS * effort {
        let mut other = 0;
        let constants = rule.vars.iter().map(|var| {
            other = sampler.value(shape(var), width(var)?, other);
            Some(other)
        });
        let sample = Sample { vars: &rule.vars, constants: constants.collect(), answers: sampler.uniform() };
        let mut holds = |expr, locals: &[i128]| {
            let (value, taken) = evaluate_counting(expr, &description.functions, locals, &sample);
            steps += taken as usize;
            value.is_some_and(|value| value != 0)
        };
        let fit = rule.vars.iter().zip(&sample.constants).all(|(var, bits)| match (var.kind, bits) {
            (VarKind::Const(Some(imm)), &Some(bits)) => {
                holds(&description[imm].accepts, &[sign_extend(bits, var.ty.lane_bits())])
            }
            _ => true,
        });
        if fit && rule.guard.iter().all(|guard| holds(guard, &[])) && !found.contains(&sample.constants) {
            found.push(sample.constants);
        }
        steps += STEPS_FOR_A_SAMPLE;
    }
    found
}

fn width(var: &Var) -> Option<u32> {
    match var.kind {
        VarKind::Const(_) => Some(var.ty.lane_bits()),
        VarKind::ConstBits => Some(var.ty.block().bits()),
        _ => None,
    }
}

fn shape(var: &Var) -> Shape {
    match var.kind {
        VarKind::ConstBits if var.ty.is_vector() => Shape::Lanes(var.ty.lane_bits() as u8),
        _ => Shape::of(var.ty),
    }
}

struct Sample<'r> {
    vars: &'r [Var],
    constants: Constants,
    /// Random bits, from which every other question is answered. The claim leaves those answers open again.
    answers: u128,
}

impl Sample<'_> {
    fn answer(&self, question: usize) -> bool {
        self.answers.rotate_right(question as u32) & 1 == 1
    }
}

impl Environment for Sample<'_> {
    fn constant(&self, var: VarId) -> Option<(u128, u32)> {
        self.constants[var.index()].zip(width(&self.vars[var.index()]))
    }

    fn query(&self, query: Query, var: VarId, _: i128) -> Option<i128> {
        Some(self.answer(query as usize + 16 * var.index()).into())
    }

    fn feature(&self, feature: FeatureId) -> Option<bool> {
        Some(self.answer(127 - feature.index() % 128))
    }

    fn pic(&self) -> Option<bool> {
        Some(self.answer(63))
    }

    fn size_goal(&self) -> Option<SizeGoal> {
        Some(if self.answer(62) { SizeGoal::Smallest } else { SizeGoal::None })
    }

    fn hook(&self, hook: HookId, _: &[i128]) -> Option<i128> {
        Some(self.answer(64 + hook.index()).into())
    }
}
