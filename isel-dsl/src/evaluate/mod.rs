//! Evaluates the names, values and expressions of the language in their scopes.
//!
//! This is no stage of its own. Expansion uses it to make the records, and the stages after it use it again,
//! because a `sem`, a template or a rule mentions names that can only be evaluated once types are known.

mod calls;
mod classes;
mod expression;
mod fields;
mod functions;
mod record;
mod scope;
mod value;
mod variables;

use std::rc::Rc;

use dag_core::expr::{Function, Hook};
use dag_core::packed::PackedList;
use dag_core::ty::Ty;

pub use self::calls::built_in_functions;
pub use self::classes::Class;
pub use self::expression::{Site, built_in_values};
pub use self::fields::{invalid, one_line};
pub use self::record::{Content, Record, RecordId};
pub use self::scope::{Entity, Owner, ScopeId, Space};
pub use self::value::{Value, ValueKind, unknown};
pub use self::variables::{EncodingNames, Env, Referent, Variables};
use crate::diagnostic::{Code, Diagnostic};
use crate::failure::{Errors, Failure, Outcome, StageOutput, over_limit};
use crate::limits;
use crate::sources::{Sources, Span};
use crate::syntax::ast;

/// A piece of syntax with the scope in which its names are read.
pub type Scoped<'a, T> = (&'a T, ScopeId);

/// Everything that a name can refer to. A clone shares the records.
#[derive(Clone, Default)]
pub struct Definitions<'a> {
    pub records: Rc<Vec<Record<'a>>>,
    pub functions: PackedList<Function>,
    pub hooks: Vec<Hook>,
    pub hook_spans: Vec<Span>,
    /// Known once the target record has been expanded, as `pointer` is.
    pub big_endian: Option<bool>,
    pub pointer: Option<Ty>,
    /// Some items couldn't be expanded, so a name may be unknown through no fault of its user.
    pub items_are_missing: bool,
    names: scope::Names<'a>,
    function_sources: Vec<functions::Source<'a>>,
}

/// The state of evaluation during one stage. Nothing that it changes is seen by the next stage, except `sources`.
pub struct Evaluator<'a> {
    pub definitions: Definitions<'a>,
    pub sources: Sources,
    pub errors: Errors,
    /// The type that `bool` stands for. It is known once the register classes have been described.
    pub boolean: Option<Ty>,
    /// How many functions are being compiled. A call can't be evaluated until none is.
    compiling: usize,
    /// The classes, fragments and names that are being expanded, outermost first.
    active: Vec<&'a ast::Name>,
    steps: usize,
}

impl<'a> Evaluator<'a> {
    /// Runs a stage with an evaluator of its own. The places that its messages may need are added to `sources`.
    pub fn run<T>(
        definitions: Definitions<'a>,
        sources: &mut Sources,
        stage: impl FnOnce(&mut Evaluator<'a>) -> Outcome<T>,
    ) -> StageOutput<T> {
        let mut errors = Errors::default();
        errors.items_are_missing = definitions.items_are_missing;
        let mut evaluator = Evaluator {
            definitions,
            sources: std::mem::take(sources),
            errors,
            boolean: None,
            compiling: 0,
            active: Vec::new(),
            steps: 0,
        };
        let outcome = stage(&mut evaluator);
        let value = evaluator.keep(outcome).filter(|_| evaluator.steps <= limits::STEPS);
        *sources = evaluator.sources;
        StageOutput { value, errors: evaluator.errors }
    }

    /// Records the error, if there is one, so that the stage can go on to its next item.
    pub fn keep<T>(&mut self, outcome: Outcome<T>) -> Option<T> {
        let kept = self.errors.keep(outcome);
        if kept.is_none() && self.errors.is_full() {
            self.abandon();
        }
        kept
    }

    /// Counts work against the limit for one stage.
    pub fn spend(&mut self, steps: usize, span: Span) -> Outcome<()> {
        let before = self.steps;
        self.steps += steps;
        if self.steps <= limits::STEPS {
            return Ok(());
        }
        if before <= limits::STEPS {
            self.errors.push(over_limit("steps in the expansion of this target", limits::STEPS, span));
        }
        Err(Failure::Reported)
    }

    /// Does some work within the limit on steps, and then gives back those that it took.
    pub fn for_free<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.steps;
        let result = work(self);
        if self.steps <= limits::STEPS {
            self.steps = before;
        }
        result
    }

    /// Ends the stage after an error that every further step would repeat.
    pub fn abandon(&mut self) {
        self.steps = limits::STEPS + 1;
    }

    /// Starts to expand the definition of `name`, which is used at `span`. `leave` must follow.
    pub fn enter(&mut self, name: &'a ast::Name, span: Span) -> Outcome<()> {
        if self.active.len() == limits::NESTING {
            return self.cycle(name, span).into();
        }
        self.active.push(name);
        Ok(())
    }

    pub fn leave(&mut self) {
        self.active.pop();
    }

    fn cycle(&self, name: &ast::Name, span: Span) -> Diagnostic {
        let Some(start) = self.active.iter().rposition(|&active| std::ptr::eq(active, name)) else {
            return over_limit("definitions that use one another in a row", limits::NESTING, span);
        };
        let cycle: Vec<&str> = self.active[start..].iter().chain([&name]).map(|name| &*name.text).collect();
        Diagnostic::error(Code::Cycle, format!("`{}` is defined in terms of itself", name.text))
            .at(span.within(None), "used again here")
            .also(name.span, "")
            .note(format!("the cycle is {}", cycle.join(" -> ")))
    }

    /// The text of a name, with each `{x}` replaced.
    pub fn name_text(&mut self, name: &ast::Name, scope: ScopeId) -> Outcome<Rc<str>> {
        let span = self.place(name.span, scope);
        let text = match self.definitions.names.binding(&name.text, scope) {
            _ if name.interpolates => self.interpolate(name, scope)?,
            Some(slot) if name.text == "NAME" => {
                let value = self.force(slot, name.span)?;
                self.text_of(&value)?
            }
            _ => return self.copy_text(&name.text, span),
        };
        self.sources.note_spelling(span, &text);
        Ok(text)
    }
}
