//! Expands classes, multiclasses, loops and conditions into records and rules.

mod items;
mod records;

use crate::evaluate::{Definitions, Evaluator, Owner, RecordId, ScopeId, Scoped, Value};
use crate::failure::{Outcome, StageOutput};
use crate::files::Syntax;
use crate::sources::Sources;
use crate::syntax::ast;

/// What a target's files define. Later stages only read it.
pub struct Expanded<'a> {
    pub definitions: Definitions<'a>,
    pub target: RecordId,
    pub items: Items<'a>,
    /// Some of what the files define may be absent because of an error.
    pub has_errors: bool,
}

/// The items that are still syntax after expansion, since they can't be read without the description.
#[derive(Default)]
pub struct Items<'a> {
    pub rules: Vec<Scoped<'a, ast::Rule>>,
    /// The names of the prelude's rules that the target disables.
    pub disabled: Vec<Scoped<'a, ast::Name>>,
    pub unsupported: Vec<UnsupportedItem<'a>>,
}

/// One operation of an `unsupported` item.
pub struct UnsupportedItem<'a> {
    pub operation: &'a ast::Base,
    pub reason: &'a ast::Name,
    pub scope: ScopeId,
}

/// One multiclass of a `defm`.
#[derive(Clone, Copy)]
struct Defm<'a> {
    name: &'a ast::Name,
    base: &'a ast::Base,
    scope: ScopeId,
}

struct Expander<'e, 'a> {
    evaluator: &'e mut Evaluator<'a>,
    items: Items<'a>,
    /// Each `defm` whose multiclass hasn't been seen yet.
    waiting: Vec<Defm<'a>>,
    /// Arguments that must be records, each with the name of its class. They are checked once all records are known.
    record_arguments: Vec<(Value<'a>, Scoped<'a, ast::Name>)>,
    skipped_items: bool,
}

pub fn expand<'a>(syntax: &'a Syntax, sources: &mut Sources) -> StageOutput<Expanded<'a>> {
    Evaluator::run(Definitions::default(), sources, |evaluator| {
        let (items, waiting, record_arguments) = Default::default();
        Expander { evaluator, items, waiting, record_arguments, skipped_items: false }.expand(syntax)
    })
}

impl<'a> Expander<'_, 'a> {
    fn expand(mut self, syntax: &'a Syntax) -> Outcome<Expanded<'a>> {
        let roots = [(syntax.prelude, Owner::Prelude.root()), (&syntax.items[..], Owner::Target.root())];
        for (items, scope) in roots {
            self.declare(items, scope);
        }
        let target = self.target(&syntax.items, syntax.start)?;
        for (items, scope) in roots {
            self.expand_items(items, scope);
        }
        self.expand_waiting();
        self.evaluator.errors.items_are_missing = self.skipped_items;
        self.evaluator.evaluate_unused_names();
        self.resolve_records();
        self.evaluator.compile_unused_functions();

        let mut definitions = std::mem::take(&mut self.evaluator.definitions);
        definitions.items_are_missing = self.skipped_items;
        Ok(Expanded { definitions, target, items: self.items, has_errors: !self.evaluator.errors.is_empty() })
    }
}
