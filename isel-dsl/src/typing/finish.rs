//! Turns drafts into typed terms, once no type is open.

use dag_core::expr::Expr;
use dag_core::rule::{Body, Node, Step, Term};
use dag_core::ty::{Kind, Ty};
use rustc_apfloat::ieee::{Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, Round, Status};

use super::solver::TypeVar;
use super::{Constant, Draft, DraftKind, Side, Typer};
use crate::diagnostic::{Code, Diagnostic, either_quoted};
use crate::evaluate::Site;
use crate::failure::Outcome;
use crate::sources::Span;

impl<'a> Typer<'_, 'a> {
    /// With `in_registers`, every value must have a type that has them.
    pub(super) fn solve(&mut self, in_registers: bool) -> Outcome<()> {
        let solved = self.solver.solve(in_registers);
        // A type without registers is the likelier cause of whatever else went wrong.
        for &(var, span) in self.values.iter().filter(|_| in_registers) {
            let is_value = |ty: &Ty| matches!(ty.kind(), Kind::Int | Kind::Float);
            if let Some(ty) = self.solver.get(var).filter(|ty| is_value(ty) && !self.catalog.is_legal(*ty)) {
                let legal = either_quoted(self.catalog.legal.iter().map(|(ty, _)| ty));
                return Diagnostic::error(Code::NoRegisters, format!("no register class holds `{ty}`"))
                    .at(span, format!("this is `{ty}`"))
                    .note(format!(
                        "values of other types are converted before any rule runs, so this can be {legal}"
                    ))
                    .into();
            }
        }
        solved?;
        for index in 0..self.var_types.len() {
            self.variables.vars[index].ty = self.ty(self.var_types[index]);
        }
        Ok(())
    }

    pub(super) fn ty(&self, var: TypeVar) -> Ty {
        self.solver.get(var).unwrap_or(Ty::VOID)
    }

    pub(super) fn finish_body(&mut self, results: Vec<Draft<'a>>) -> Outcome<Body> {
        let mut steps = Vec::new();
        for step in std::mem::take(&mut self.steps) {
            steps.push(Step { names: step.names, term: self.finish(step.term)? });
        }
        Ok(Body { steps, results: self.finish_all(results)? })
    }

    pub(super) fn finish_all(&mut self, drafts: Vec<Draft<'a>>) -> Outcome<Vec<Term>> {
        let mut terms = Vec::with_capacity(drafts.len());
        for draft in drafts {
            terms.push(self.finish(draft)?);
        }
        Ok(terms)
    }

    pub(super) fn finish(&mut self, draft: Draft<'a>) -> Outcome<Term> {
        let ty = self.ty(draft.ty);
        Ok(match draft.kind {
            DraftKind::Var(var) => Term::Var(var),
            DraftKind::Const(constant) => {
                Term::Const(ty, self.finish_constant(constant, ty, ty.lane_bits(), draft.span)?)
            }
            DraftKind::ConstBits(constant) => {
                Term::ConstBits(ty, self.finish_constant(constant, ty, ty.block().bits(), draft.span)?)
            }
            DraftKind::Register(register) => Term::Register(ty, register),
            DraftKind::Condition(condition) => Term::Condition(condition),
            DraftKind::Field(var, field) => Term::Field(ty, var, field),
            DraftKind::Runtime(name, operands) => Term::Runtime(ty, name, self.finish_all(operands)?),
            DraftKind::Holds(operands) => {
                let [condition, state] = *operands;
                Term::Holds(ty, Box::new([self.finish(condition)?, self.finish(state)?]))
            }
            DraftKind::Node(node) => Term::Node(Box::new(Node {
                op: node.op,
                subject: node.subject.map_or(Ty::VOID, |subject| self.ty(subject)),
                results: node.results.iter().map(|&result| self.ty(result)).collect(),
                taken: node.taken,
                flags: node.flags,
                access: node.access,
                one_use: node.one_use,
                name: node.name,
                operands: self.finish_all(node.operands)?,
            })),
        })
    }

    fn finish_constant(&mut self, constant: Constant<'a>, ty: Ty, bits: u32, span: Span) -> Outcome<Expr> {
        let literal = self.evaluator.sources.text(span);
        let out_of_range = || {
            Diagnostic::error(Code::LiteralRange, format!("`{literal}` doesn't fit in `{ty}`")).at(span, "")
        };
        match constant {
            Constant::Int(value) if bits >= 128 || matches!(value >> (bits - 1), -1..=1) => {
                Ok(Expr::Int(value))
            }
            Constant::Int(_) => {
                out_of_range().help(format!("to keep its low {bits} bits, write `#({literal})`")).into()
            }
            Constant::Float(text) => {
                float_bits(text, bits).map(Expr::Int).ok_or_else(|| out_of_range().into())
            }
            Constant::Computed(expr, env) => {
                let site = if self.side == Side::Meaning { Site::Operands } else { Site::Rule };
                self.evaluator.expression(expr, env, site, &self.variables)
            }
        }
    }
}

fn float_bits(text: &str, bits: u32) -> Option<i128> {
    fn parse<F: Float>(text: &str) -> Option<i128> {
        let parsed = F::from_str_r(text, Round::NearestTiesToEven).ok()?;
        (!parsed.status.contains(Status::OVERFLOW)).then(|| parsed.value.to_bits() as i128)
    }
    match bits {
        16 => parse::<Half>(text),
        32 => parse::<Single>(text),
        64 => parse::<Double>(text),
        80 => parse::<X87DoubleExtended>(text),
        _ => parse::<Quad>(text),
    }
}
