//! Types one instance of a rule.

use dag_core::expr::Expr;
use dag_core::id::OperandId;
use dag_core::op::Op;
use dag_core::rule::{Body, Term, Var, VarKind};

use super::{Draft, DraftKind, Side, TermOrBlock, Typer};
use crate::catalog::Catalog;
use crate::diagnostic::{Code, Diagnostic, counted};
use crate::evaluate::{Env, Evaluator, ScopeId, Site};
use crate::failure::{Failure, Outcome};
use crate::sources::Span;
use crate::syntax::ast::{self, Phase};

pub struct TypedRule {
    pub vars: Vec<Var>,
    pub pattern: Term,
    pub guard: Option<Expr>,
    pub result: Body,
    /// For a `match` rule, the `Operand` that it makes a form of.
    pub operand: Option<OperandId>,
}

/// `scope` binds the rule's type parameters. With `in_registers`, every value must have a type that has registers.
pub fn rule<'a>(
    evaluator: &mut Evaluator<'a>,
    catalog: &Catalog,
    syntax: &'a ast::Rule,
    scope: ScopeId,
    in_registers: bool,
) -> Outcome<TypedRule> {
    let env = Env::new(scope);
    let mut typer = Typer::new(evaluator, catalog, Side::Pattern(syntax.phase));
    let pattern = typer.pattern(&syntax.pattern, env)?;
    typer.side = Side::Result(syntax.phase);
    let results = typer.replacement(&syntax.result, &pattern, env)?;
    let operand = if syntax.phase == Phase::Match {
        Some(typer.matched_operand(&results, typer.evaluator.place(syntax.result.span, scope))?)
    } else {
        results.iter().try_for_each(|result| typer.check_is_value(result))?;
        None
    };
    typer.solve(in_registers)?;

    let guard = syntax
        .guard
        .as_ref()
        .map(|guard| typer.evaluator.expression(guard, env, Site::Rule, &typer.variables));
    let (pattern, result) = (typer.finish(pattern)?, typer.finish_body(results)?);
    Ok(TypedRule { vars: typer.variables.vars, pattern, guard: guard.transpose()?, result, operand })
}

impl<'a> Typer<'_, 'a> {
    fn pattern(&mut self, term: &'a ast::Term, env: Env) -> Outcome<Draft<'a>> {
        let TermOrBlock::Term(pattern) = self.read(term, env)? else { return Err(Failure::Reported) };
        let is_bare = matches!(self.kind_of(&pattern), Some(VarKind::Value | VarKind::Operand(_)));
        if is_bare && self.side != Side::Pattern(Phase::Match) {
            return Diagnostic::error(Code::NotAllowed, "this pattern matches every node")
                .at(pattern.span, "expected an operation or a constant")
                .note("only the pattern of a `match` can be a bare variable")
                .into();
        }
        Ok(pattern)
    }

    fn replacement(&mut self, term: &'a ast::Term, pattern: &Draft<'a>, env: Env) -> Outcome<Vec<Draft<'a>>> {
        let wanted = pattern.results();
        let made = self.read(term, env)?;
        let (mut results, span) = self.results(made, wanted.len());
        if results.len() != wanted.len() {
            let (wanted, given) = (counted(wanted.len(), "result"), counted(results.len(), "result"));
            return Diagnostic::error(
                Code::ResultCount,
                format!("the pattern has {wanted}, but this rule gives {}", results.len()),
            )
            .at(span, format!("this has {given}"))
            .also(pattern.span, format!("this has {wanted}"))
            .help("a block gives one value for each: `{ yield FIRST, SECOND; }`")
            .into();
        }
        if let DraftKind::Node(root) = &pattern.kind
            && self.side != Side::Result(Phase::Match)
            && let Some(span) =
                root.name.and_then(|name| self.uses.iter().find(|&&(var, _)| var == name)).map(|used| used.1)
        {
            let error = Diagnostic::error(Code::NotAllowed, "a result can't use the node that it replaces");
            return error.at(span, "").also(pattern.span, "this is replaced").into();
        }
        results.iter_mut().zip(wanted).try_for_each(|(result, &ty)| self.expect(result, ty))?;
        Ok(results)
    }

    fn matched_operand(&self, results: &[Draft], span: Span) -> Outcome<OperandId> {
        if let [only] = results
            && let Some(Op::Form(form)) = only.op()
        {
            return Ok(self.catalog.forms.get(form.index())?.operand);
        }
        let error = Diagnostic::error(Code::NotAllowed, "the result of a `match` must be a `Form`");
        error.at(span, "").help("to select an instruction, use `pat`").into()
    }
}
