//! Walks items: declares what they define, and repeats or chooses those in blocks.

use super::{Defm, Expander, UnsupportedItem};
use crate::diagnostic::{Code, Diagnostic, counted};
use crate::evaluate::{Entity, Owner, RecordId, ScopeId, Space, Value, ValueKind, unknown};
use crate::failure::{Failure, Outcome, over_limit};
use crate::limits;
use crate::sources::Span;
use crate::syntax::ast::{self, Item};

impl<'a> Expander<'_, 'a> {
    /// Makes known what other items may use, wherever they stand.
    pub(super) fn declare(&mut self, items: &'a [Item], scope: ScopeId) {
        for item in items {
            if let Item::Let(binding) = item {
                let bound = self.evaluator.bind_lazily(binding, scope);
                self.evaluator.keep(bound);
            }
        }
        for item in items {
            let (space, name, entity) = match item {
                Item::Class(class) => (Space::Templates, &class.name, Entity::Class(class, scope)),
                Item::Multiclass(multi) => (Space::Templates, &multi.name, Entity::Multiclass(multi, scope)),
                Item::Fragment(fragment) => (Space::Heads, &fragment.name, Entity::Fragment(fragment, scope)),
                Item::Function(function) => {
                    (Space::Functions, &function.name, self.evaluator.add_function(function, scope))
                }
                Item::Hook(hook) => (Space::Functions, &hook.name, self.evaluator.add_hook(hook)),
                _ => continue,
            };
            let defined = self.evaluator.define(space, name, scope, entity);
            self.evaluator.keep(defined);
        }
    }

    pub(super) fn expand_items(&mut self, items: &'a [Item], scope: ScopeId) {
        for item in items {
            let expanded = self.expand_item(item, scope);
            self.skipped_items |= expanded.is_err() && !matches!(item, Item::Record(..));
            self.evaluator.keep(expanded);
        }
    }

    fn expand_block(&mut self, items: &'a [Item], scope: ScopeId, cause: Span) -> Outcome<()> {
        self.evaluator.spend(1 + items.len(), cause)?;
        self.declare(items, scope);
        self.expand_items(items, scope);
        Ok(())
    }

    fn expand_item(&mut self, item: &'a Item, scope: ScopeId) -> Outcome<()> {
        let misplaced = |message: &str, name: &ast::Name| {
            Diagnostic::error(Code::Misplaced, message).at(name.span, "").into()
        };
        match item {
            Item::Record(name, record) => {
                let entity = Entity::Record(RecordId::new(self.evaluator.records().len()));
                let text = self.evaluator.define(Space::Heads, name, scope, entity)?;
                self.evaluator.add_record(text, self.evaluator.place(name.span, scope), record, scope)?;
            }
            Item::Rule(rule) if self.items.rules.len() == limits::ITEMS => {
                self.evaluator.abandon();
                return over_limit("rules", limits::ITEMS, self.evaluator.place(rule.name.span, scope))
                    .into();
            }
            Item::Rule(rule) => self.items.rules.push((rule, scope)),
            Item::Instance(name, bases) => {
                bases.iter().try_for_each(|base| self.expand_defm(Defm { name, base, scope }))?;
            }
            Item::Foreach(foreach) => self.repeat(foreach, scope)?,
            Item::Choice(arms) => self.choose(arms, scope)?,
            Item::Disable(name) => self.items.disabled.push((name, scope)),
            Item::Unsupported(operations, reason) => {
                let each = operations.iter().map(|operation| UnsupportedItem { operation, reason, scope });
                self.items.unsupported.extend(each);
            }
            Item::Language(version) => {
                return misplaced("`language` must be the first item of a file", version);
            }
            Item::Include(path) => return misplaced("an `include` can't be inside a block", path),
            Item::Target(target) if scope != Owner::Target.root() => {
                return misplaced("the `target` can't be inside a block", &target.name);
            }
            Item::Target(_)
            | Item::Let(_)
            | Item::Class(_)
            | Item::Multiclass(_)
            | Item::Fragment(_)
            | Item::Function(_)
            | Item::Hook(_) => {}
        }
        Ok(())
    }

    fn choose(&mut self, arms: &'a [(Option<ast::Expr>, Vec<Item>)], scope: ScopeId) -> Outcome<()> {
        let mut cause = None;
        for (condition, items) in arms {
            if let Some(condition) = condition {
                cause = Some(self.evaluator.place(condition.span, scope));
                if self.evaluator.constant(condition, scope)? == 0 {
                    continue;
                }
            }
            let inner = self.evaluator.nested_scope(scope);
            return cause.map_or(Ok(()), |cause| self.expand_block(items, inner, cause));
        }
        Ok(())
    }

    fn repeat(&mut self, foreach: &'a ast::Foreach, scope: ScopeId) -> Outcome<()> {
        let list = self.evaluator.evaluate(&foreach.list, scope)?;
        let names = &foreach.names;
        let cause = self.evaluator.place(names[0].span.to(names[names.len() - 1].span), scope);
        for element in self.evaluator.list_of(&list, scope)? {
            let values = if foreach.unpacks { element.list()? } else { std::slice::from_ref(element) };
            if values.len() != names.len() {
                let (wanted, found) = (counted(names.len(), "value"), values.len());
                return Diagnostic::error(
                    Code::Arity,
                    format!("the loop unpacks {wanted}, but this list has {found}"),
                )
                .at(element.span, format!("expected {wanted}"))
                .also(cause, "")
                .into();
            }
            let first = self.evaluator.text_of(&values[0]).unwrap_or_else(|_| values[0].describe().into());
            let inner = self.evaluator.expansion_scope(
                scope,
                cause,
                format!("with `{:.80}` = {first:.80}", names[0].text),
            );
            for (name, value) in names.iter().zip(values) {
                self.evaluator.bind(&name.text, name.span, inner, value.clone())?;
            }
            self.expand_block(&foreach.items, inner, cause)?;
        }
        Ok(())
    }

    fn expand_defm(&mut self, defm: Defm<'a>) -> Outcome<()> {
        let Defm { name, base, scope } = defm;
        let template = self.evaluator.name_text(&base.name, scope)?;
        let span = self.evaluator.place(name.span.to(base.name.span), scope);
        let (multiclass, home) =
            match self.evaluator.global(Space::Templates, &template, self.evaluator.owner(scope)) {
                Some(Entity::Multiclass(multiclass, home)) => (multiclass, home),
                Some(_) => {
                    return Diagnostic::error(
                        Code::WrongKind,
                        format!("`{template}` is a class, not a multiclass"),
                    )
                    .at(self.evaluator.place(base.name.span, scope), "")
                    .help("a record is made from a class with `def`")
                    .into();
                }
                None => {
                    self.waiting.push(defm);
                    return Ok(());
                }
            };
        let given = ValueKind::Name(self.evaluator.name_text(name, scope)?, self.evaluator.owner(scope));
        let named = self.evaluator.expansion_scope(home, span, "in this `defm`".to_owned());
        self.evaluator.bind(
            "NAME",
            name.span,
            named,
            Value { kind: given, span: self.evaluator.place(name.span, scope) },
        )?;
        self.bind_arguments(&multiclass.parameters, base, scope, named)?;
        let inner = self.evaluator.nested_scope(named);
        self.evaluator.enter(&multiclass.name, span).inspect_err(|_| self.evaluator.abandon())?;
        let expanded = self.expand_block(&multiclass.items, inner, span);
        self.evaluator.leave();
        expanded
    }

    /// Retries each `defm` that came before the block that defines its multiclass.
    pub(super) fn expand_waiting(&mut self) {
        let mut progress = true;
        while progress {
            let waiting = std::mem::take(&mut self.waiting);
            for &defm in &waiting {
                let expanded = self.evaluator.spend(1, defm.name.span).and_then(|()| self.expand_defm(defm));
                self.skipped_items |= self.evaluator.keep(expanded).is_none();
            }
            progress = !self.waiting.iter().map(|defm| defm.scope).eq(waiting.iter().map(|defm| defm.scope));
        }
        for Defm { base, scope, .. } in std::mem::take(&mut self.waiting) {
            self.skipped_items = true;
            if self.evaluator.errors.is_full() {
                break;
            }
            let failure = self.evaluator.name_text(&base.name, scope).and_then(|name| {
                let known = self
                    .evaluator
                    .globals(Space::Templates, self.evaluator.owner(scope))
                    .map(|(name, _)| name);
                let error = unknown("multiclass", &name, self.evaluator.place(base.name.span, scope));
                Err::<(), Failure>(error.did_you_mean(&name, known).into())
            });
            self.evaluator.keep(failure);
        }
    }
}
