//! Finds the constants that an `Imm` accepts, and above all those at the ends of its range.

use dag_core::description::Description;
use dag_core::evaluate::evaluate;
use dag_core::expr::Expr;
use dag_core::id::ImmId;
use dag_core::ty::sign_extend;
use isel_dsl::refute::circuit::Shape;
use isel_dsl::refute::sampler::Sampler;

const DRAWS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    Least,
    Greatest,
    NearestZero,
}

pub struct Immediates<'d> {
    description: &'d Description,
    /// For each `Imm` that has been asked about, the likely boundaries that it accepts, in order.
    landmarks: Vec<Option<Vec<i128>>>,
}

impl<'d> Immediates<'d> {
    pub fn new(description: &'d Description) -> Self {
        Immediates { description, landmarks: vec![None; description.imms.len()] }
    }

    pub fn accepts(&self, imm: ImmId, value: i128) -> bool {
        evaluate(&self.description[imm].accepts, &self.description.functions, &[value], &())
            .is_some_and(|truth| truth != 0)
    }

    pub fn any(&mut self, imm: ImmId, sampler: &mut Sampler) -> Option<i128> {
        let width = self.description[imm].ty.lane_bits();
        let mut drawn = (0..DRAWS).map(|_| sign_extend(sampler.value(Shape::Integer, width, 0), width));
        drawn.find(|&value| self.accepts(imm, value)).or_else(|| {
            let landmarks = self.landmarks(imm);
            landmarks.get(sampler.below(landmarks.len() as u32) as usize).copied()
        })
    }

    pub fn at(&mut self, imm: ImmId, edge: Edge) -> Option<i128> {
        let mut landmarks = self.landmarks(imm).iter().copied();
        match edge {
            Edge::Least => landmarks.next(),
            Edge::Greatest => landmarks.next_back(),
            Edge::NearestZero => landmarks.min_by_key(|value| value.unsigned_abs()),
        }
    }

    /// A range ends next to a number that its expression names, or next to a run of ones.
    fn landmarks(&mut self, imm: ImmId) -> &[i128] {
        if self.landmarks[imm.index()].is_none() {
            let (description, mut named) = (self.description, Vec::new());
            let width = description[imm].ty.lane_bits();
            let bodies = description.functions.iter().map(|function| &function.body);
            bodies.chain([&description[imm].accepts]).for_each(|expr| numbers(expr, &mut named));
            named.extend((0..width).map(|bit| 1 << bit));
            let near =
                named.into_iter().flat_map(|value| [value.wrapping_sub(1), value, value.wrapping_add(1)]);
            let runs = (0..width).flat_map(|high| (0..high).map(move |low| (1u128 << high) - (1 << low)));
            let signed = near.chain(runs).flat_map(|value| [value, value.wrapping_neg()]);
            let mut values: Vec<_> = signed.map(|value| sign_extend(value, width)).collect();
            values.sort_unstable();
            values.dedup();
            values.retain(|&value| self.accepts(imm, value));
            self.landmarks[imm.index()] = Some(values);
        }
        self.landmarks[imm.index()].as_deref().unwrap_or_default()
    }
}

fn numbers(expr: &Expr, found: &mut Vec<u128>) {
    let parts: &[Expr] = match expr {
        Expr::Int(value) => return found.push(*value as u128),
        Expr::Apply(_, parts) | Expr::Call(_, parts) => parts,
        Expr::If(parts) | Expr::Any(parts) => &parts[..],
        Expr::Let(parts) => &parts[..],
        _ => &[],
    };
    parts.iter().for_each(|part| numbers(part, found));
}
