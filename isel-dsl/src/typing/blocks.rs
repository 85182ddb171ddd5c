//! Reads blocks, and the terms that have no result or several.

use dag_core::rule::VarKind;
use smallvec::SmallVec;

use super::{Draft, DraftKind, DraftStep, Side, TermOrBlock, Typer};
use crate::diagnostic::{Code, Diagnostic, counted};
use crate::evaluate::{Env, Referent};
use crate::failure::Outcome;
use crate::sources::Span;
use crate::syntax::ast::{self, Phase};

impl<'a> Typer<'_, 'a> {
    pub(super) fn block(
        &mut self,
        steps: &'a [ast::Step],
        results: &'a [ast::Term],
        span: Span,
        mut env: Env,
    ) -> Outcome<TermOrBlock<'a>> {
        if self.in_pattern() && self.side != Side::Pattern(Phase::Pat) {
            let error = Diagnostic::error(Code::NotAllowed, "only the pattern of a `pat` can have a block");
            return error.at(span, "").into();
        }
        for step in steps {
            let made = self.read(&step.term, env)?;
            let (available, span) = match &made {
                TermOrBlock::Term(draft) => (draft.results().len(), draft.span),
                TermOrBlock::Block(drafts, span) => (drafts.len(), *span),
            };
            if step.names.len() > available {
                let (names, results) = (counted(step.names.len(), "name"), counted(available, "result"));
                let error = Diagnostic::error(
                    Code::ResultCount,
                    format!("`let` binds {names} to a term with {results}"),
                );
                return error.at(span, format!("this has {results}")).into();
            }
            match made {
                TermOrBlock::Term(draft) => self.step(&step.names, draft, &mut env)?,
                TermOrBlock::Block(drafts, _) => {
                    for (position, draft) in drafts.into_iter().enumerate() {
                        self.step(step.names.get(position..=position).unwrap_or(&[]), draft, &mut env)?;
                    }
                }
            }
        }
        Ok(TermOrBlock::Block(
            results.iter().map(|term| self.operand(term, env)).collect::<Outcome<_>>()?,
            span,
        ))
    }

    fn step(&mut self, names: &[Option<ast::Name>], term: Draft<'a>, env: &mut Env) -> Outcome<()> {
        self.check_is_value(&term)?;
        let mut vars = SmallVec::new();
        for (name, &ty) in names.iter().zip(term.results()) {
            let Some(name) = name else {
                vars.push(None);
                continue;
            };
            let (text, span) =
                (self.evaluator.string_text(name, env.scope)?, self.evaluator.place(name.span, env.scope));
            let var = match term.kind {
                DraftKind::Var(same) => same,
                _ => self.add_var(&text, VarKind::Value, ty, span),
            };
            self.variables.bind(text, Referent::Var(var), env);
            vars.push(Some(var));
        }
        if !matches!(term.kind, DraftKind::Var(_)) {
            self.steps.push(DraftStep { names: vars, term });
        }
        Ok(())
    }

    /// The terms for up to `wanted` results. A lone node with none or several becomes a step.
    pub(super) fn results(&mut self, made: TermOrBlock<'a>, wanted: usize) -> (Vec<Draft<'a>>, Span) {
        let term = match made {
            TermOrBlock::Block(drafts, span) => return (drafts, span),
            TermOrBlock::Term(term) => term,
        };
        let (span, count) = (term.span, term.results().len().min(wanted));
        if count == 1 || term.op().is_none() {
            return (vec![term], span);
        }
        let types = term.results()[..count].iter().enumerate();
        let vars: Vec<_> =
            types.map(|(at, &ty)| self.add_var(&format!("result{at}"), VarKind::Value, ty, span)).collect();
        self.steps.push(DraftStep { names: vars.iter().copied().map(Some).collect(), term });
        (vars.into_iter().map(|var| self.var(var, span)).collect(), span)
    }
}

pub(super) fn first_value(made: TermOrBlock<'_>) -> Outcome<Draft<'_>> {
    let span = match made {
        TermOrBlock::Term(draft) if !draft.results().is_empty() => return Ok(draft),
        TermOrBlock::Block(mut drafts, _) if !drafts.is_empty() => return Ok(drafts.swap_remove(0)),
        TermOrBlock::Term(Draft { span, .. }) | TermOrBlock::Block(_, span) => span,
    };
    Diagnostic::error(Code::ResultCount, "this term has no result, but a value is needed")
        .at(span, "")
        .help("an effect is a step of a block: `{ (store $x, $p); yield $x; }`")
        .into()
}
