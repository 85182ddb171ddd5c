//! Types one instance of a rule.

use dag_core::expr::Expr;
use dag_core::id::{OperandId, VarId};
use dag_core::op::Op;
use dag_core::rule::{Body, Term, Var, VarKind};

use super::solver::TypeVar;
use super::{Draft, DraftKind, DraftStep, Side, TermOrBlock, Typer, block_pattern};
use crate::catalog::Catalog;
use crate::diagnostic::{Code, Diagnostic, counted};
use crate::evaluate::{Env, Evaluator, ScopeId, Site};
use crate::failure::Outcome;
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

/// A pattern as it is written: one term, or the steps of a block and what that yields.
struct Pattern<'a> {
    steps: Vec<DraftStep<'a>>,
    made: TermOrBlock<'a>,
    span: Span,
}

impl Pattern<'_> {
    fn results(&self) -> Vec<TypeVar> {
        match &self.made {
            TermOrBlock::Term(term) => term.results().to_vec(),
            TermOrBlock::Block(values, _) => values.iter().map(|value| value.ty).collect(),
        }
    }

    /// The names of the nodes that the rule replaces.
    fn replaced(&self) -> Vec<VarId> {
        let roots = match &self.made {
            TermOrBlock::Term(term) => std::slice::from_ref(term),
            TermOrBlock::Block(values, _) => values,
        };
        roots
            .iter()
            .filter_map(|root| if let DraftKind::Node(node) = &root.kind { node.name } else { None })
            .collect()
    }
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
    let result = typer.finish_body(results)?;
    let pattern = typer.finish_pattern(pattern)?;
    Ok(TypedRule { vars: typer.variables.vars, pattern, guard: guard.transpose()?, result, operand })
}

impl<'a> Typer<'_, 'a> {
    fn pattern(&mut self, term: &'a ast::Term, env: Env) -> Outcome<Pattern<'a>> {
        let (made, steps) = (self.read(term, env)?, std::mem::take(&mut self.steps));
        let pattern = match &made {
            TermOrBlock::Term(pattern) => pattern,
            &TermOrBlock::Block(_, span) => return Ok(Pattern { steps, made, span }),
        };
        let is_bare = matches!(self.kind_of(pattern), Some(VarKind::Value | VarKind::Operand(_)));
        if is_bare && self.side != Side::Pattern(Phase::Match) {
            return Diagnostic::error(Code::NotAllowed, "this pattern matches every node")
                .at(pattern.span, "expected an operation or a constant")
                .note("only the pattern of a `match` can be a bare variable")
                .into();
        }
        Ok(Pattern { steps, span: pattern.span, made })
    }

    fn finish_pattern(&mut self, pattern: Pattern<'a>) -> Outcome<Term> {
        let Pattern { steps, made, span } = pattern;
        let refuse =
            |reason| Diagnostic::error(Code::NotAllowed, "this block can't be a pattern").at(span, reason);
        let values = match made {
            TermOrBlock::Term(term) if steps.is_empty() => return self.finish(term),
            TermOrBlock::Term(_) => return refuse("a block must be all of the pattern").into(),
            TermOrBlock::Block(values, _) => values,
        };
        let count = values.len();
        self.steps = steps;
        let body = self.finish_body(values)?;
        match block_pattern(self.catalog, &self.variables.vars, &body.steps, &body.results) {
            Ok(Term::Node(root)) if root.results.len() == count => Ok(Term::Node(root)),
            Ok(_) => refuse("it must yield all the results of an operation").into(),
            Err(reason) => refuse(reason).into(),
        }
    }

    fn replacement(
        &mut self,
        term: &'a ast::Term,
        pattern: &Pattern<'a>,
        env: Env,
    ) -> Outcome<Vec<Draft<'a>>> {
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
        let replaced = pattern.replaced();
        if self.side != Side::Result(Phase::Match)
            && let Some(&(_, span)) = self.uses.iter().find(|(var, _)| replaced.contains(var))
        {
            let error = Diagnostic::error(Code::NotAllowed, "a result can't use the node that it replaces");
            return error.at(span, "").also(pattern.span, "this is replaced").into();
        }
        results.iter_mut().zip(&wanted).try_for_each(|(result, &ty)| self.expect(result, ty))?;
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
