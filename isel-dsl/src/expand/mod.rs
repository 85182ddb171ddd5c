//! Expands classes, multiclasses, loops and conditions into records and rules, and resolves names.

mod calls;
mod classes;
mod expression;
mod fold;
mod functions;
mod items;
mod records;
mod scope;
mod value;
mod variables;

use std::rc::Rc;

use dag_core::expr::{Function, Hook};
use dag_core::ty::Ty;

pub use self::classes::Class;
pub use self::expression::Site;
pub use self::fold::both;
pub use self::records::{Content, Record, RecordId};
pub use self::scope::{Entity, Owner, ScopeId, Space};
pub use self::value::{Value, ValueKind, unknown};
pub use self::variables::{Env, Referent, Variables};
use crate::diagnostic::{Code, Diagnostic};
use crate::failure::{Errors, Failure, Outcome, over_limit};
use crate::files::Syntax;
use crate::limits;
use crate::sources::{Sources, Span};
use crate::syntax::ast;

/// A piece of syntax with the scope in which its names are read.
pub type Scoped<'a, T> = (&'a T, ScopeId);

pub struct Expander<'a> {
    pub sources: &'a mut Sources,
    pub errors: Errors,
    pub records: Vec<Record<'a>>,
    pub rules: Vec<Scoped<'a, ast::Rule>>,
    pub disabled: Vec<Scoped<'a, ast::Name>>,
    pub unsupported: Vec<(&'a [ast::Base], &'a ast::Name, ScopeId)>,
    pub functions: Vec<Function>,
    pub hooks: Vec<Hook>,
    pub hook_spans: Vec<Span>,
    /// Each of these three is set as soon as it is known.
    pub big_endian: Option<bool>,
    pub pointer: Option<Ty>,
    pub boolean: Option<Ty>,

    names: scope::Names<'a>,
    function_sources: Vec<functions::Source<'a>>,
    /// How many functions are being compiled. A call can't be evaluated until none is.
    compiling: usize,
    /// Each `defm` whose multiclass hasn't been seen yet.
    waiting: Vec<(&'a ast::Name, &'a ast::Base, ScopeId)>,
    /// Arguments that must be records of a class, to be checked once all are known.
    record_arguments: Vec<(Value<'a>, Scoped<'a, ast::Name>)>,
    /// The templates and names that are being expanded, outermost first.
    active: Vec<&'a ast::Name>,
    steps: usize,
    skipped_items: bool,
}

impl<'a> Expander<'a> {
    pub fn new(sources: &'a mut Sources) -> Expander<'a> {
        Expander {
            sources,
            errors: Errors::default(),
            records: Vec::new(),
            rules: Vec::new(),
            disabled: Vec::new(),
            unsupported: Vec::new(),
            functions: Vec::new(),
            hooks: Vec::new(),
            hook_spans: Vec::new(),
            big_endian: None,
            pointer: None,
            boolean: None,
            names: scope::Names::new(),
            function_sources: Vec::new(),
            compiling: 0,
            waiting: Vec::new(),
            record_arguments: Vec::new(),
            active: Vec::new(),
            steps: 0,
            skipped_items: false,
        }
    }

    /// Gives the target record.
    pub fn expand(&mut self, syntax: &'a Syntax) -> Outcome<RecordId> {
        let roots = [(syntax.prelude, Owner::Prelude.root()), (&syntax.items[..], Owner::Target.root())];
        for (items, scope) in roots {
            self.declare(items, scope);
        }
        let target = self.target(&syntax.items, syntax.start)?;
        for (items, scope) in roots {
            self.expand_items(items, scope);
        }
        self.expand_waiting();
        self.errors.items_are_missing = self.skipped_items;
        self.evaluate_unused_names();
        self.resolve_records();
        self.compile_unused_functions();
        Ok(target)
    }

    pub fn keep<T>(&mut self, outcome: Outcome<T>) -> Option<T> {
        let kept = self.errors.keep(outcome);
        if kept.is_none() && self.errors.is_full() {
            self.abandon();
        }
        kept
    }

    /// Counts work against the limit for the whole target.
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

    /// Ends the expansion after an error that every further step would repeat.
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
        if name.interpolates {
            return self.interpolate(name, scope);
        }
        match self.names.binding(&name.text, scope) {
            Some(slot) if name.text == "NAME" => {
                let value = self.force(slot, name.span)?;
                self.text_of(&value)
            }
            _ => self.copy_text(&name.text, self.place(name.span, scope)),
        }
    }
}
