//! Types the `sem` of a record.

use dag_core::description::{Param, ParamKind};
use dag_core::op::Op;
use dag_core::rule::{Meaning, VarKind};
use dag_core::ty::Ty;

use super::solver::TypeVar;
use super::{Side, TermOrBlock, Typer};
use crate::catalog::Catalog;
use crate::diagnostic::{Code, Diagnostic, counted};
use crate::evaluate::{Env, Evaluator, Owner, Value};
use crate::failure::Outcome;
use crate::sources::Span;

/// Types a `sem`. A register operand whose class has several types comes in as void, and leaves with the type that
/// was inferred.
pub fn meaning<'a>(
    evaluator: &mut Evaluator<'a>,
    catalog: &Catalog,
    sem: &Value<'a>,
    ins: &mut [(Param, Span)],
    outs: &mut [(Param, Span)],
) -> Outcome<Meaning> {
    let mut typer = Typer::new(evaluator, catalog, Side::Meaning);
    for (param, span) in ins.iter() {
        let ty = typer.param_type(param, *span);
        let var = typer.add_var(&param.name, var_kind(param.kind), ty, *span);
        typer.variables.share(param.name.as_str().into(), var);
    }
    let out_types: Vec<TypeVar> = outs.iter().map(|(param, span)| typer.param_type(param, *span)).collect();

    let made = typer.value(sem, sem.span, Env::new(Owner::Target.root()))?;
    // Only an effect is worth stating where there is no result to take its value.
    let is_pointless = match &made {
        TermOrBlock::Term(term) => !term.results().is_empty() && !term.op().is_some_and(Op::is_effect),
        TermOrBlock::Block(..) => false,
    };
    let (mut results, span) = typer.results(made, outs.len().max(usize::from(is_pointless)));
    let given = results.len();
    for (param, _) in outs.iter().skip(given) {
        let ParamKind::State(state) = param.kind else { break };
        let unknown = typer.unknown_state(state, span)?;
        results.push(typer.node(unknown, span));
    }
    if results.len() != outs.len() {
        let (given, wanted) = (counted(given, "value"), counted(outs.len(), "result"));
        let error = Diagnostic::error(Code::ResultCount, format!("`sem` gives {given} for {wanted}"))
            .at(span, format!("this gives {given}"));
        return match outs {
            [] => error.help("declare the result in `outs`"),
            [(_, first), ..] => error
                .also(first.to(outs[outs.len() - 1].1), "")
                .help("give one for each result, in order: `{ yield FIRST, SECOND; }`"),
        }
        .into();
    }
    for (result, &ty) in results.iter_mut().zip(&out_types) {
        typer.expect(result, ty)?;
    }
    typer.solve(false)?;
    let in_types = typer.var_types[..ins.len()].iter();
    for ((param, _), &ty) in ins.iter_mut().zip(in_types).chain(outs.iter_mut().zip(&out_types)) {
        param.ty = typer.ty(ty);
    }
    let body = typer.finish_body(results)?;
    Ok(Meaning { vars: typer.variables.vars, body })
}

pub fn var_kind(kind: ParamKind) -> VarKind {
    match kind {
        ParamKind::Register(_) | ParamKind::State(_) => VarKind::Value,
        ParamKind::Imm(imm) => VarKind::Const(Some(imm)),
        ParamKind::Operand(operand) => VarKind::Operand(operand),
        ParamKind::Symbol => VarKind::Symbol,
        ParamKind::Label => VarKind::Label,
        ParamKind::Condition => VarKind::Condition,
    }
}

impl Typer<'_, '_> {
    pub(super) fn param_type(&mut self, param: &Param, span: Span) -> TypeVar {
        match param.kind {
            ParamKind::Register(class) if param.ty == Ty::VOID => self.class_type(class, span),
            _ => self.solver.known(param.ty, span),
        }
    }
}
