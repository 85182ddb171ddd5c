//! Scopes, and the names that are bound in them.

use std::rc::Rc;

use dag_core::id::{FunctionId, HookId};
use rustc_hash::FxHashMap;

use super::{Evaluator, RecordId, Value};
use crate::failure::{Failure, Outcome, duplicate, over_limit};
use crate::limits;
use crate::sources::{ExpansionId, Span};
use crate::syntax::ast;

dag_core::id! {
    ScopeId(u32);
    LazyValueId(u32);
}

/// Who wrote an item. The prelude and the target don't see each other's names, so a release may change the prelude's
/// without breaking a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    Prelude,
    Target,
}

impl Owner {
    pub fn root(self) -> ScopeId {
        ScopeId(self as u32)
    }
}

/// Names in different spaces don't clash.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// Each top-level `let`.
    Values,
    /// Records and fragments.
    Heads,
    /// Classes and multiclasses.
    Templates,
    /// Functions and hooks.
    Functions,
}

#[derive(Clone, Copy)]
pub enum Entity<'a> {
    Value(LazyValueId),
    Record(RecordId),
    Fragment(&'a ast::Fragment, ScopeId),
    Class(&'a ast::Class, ScopeId),
    Multiclass(&'a ast::Multiclass, ScopeId),
    Function(FunctionId),
    Hook(HookId),
}

#[derive(Clone)]
struct Scope<'a> {
    parent: Option<ScopeId>,
    owner: Owner,
    expansion: Option<ExpansionId>,
    bindings: Vec<(&'a str, Span, LazyValueId)>,
}

#[derive(Clone)]
enum LazyValue<'a> {
    Pending(&'a ast::Binding, ScopeId),
    Evaluating(&'a ast::Name),
    Done(Value<'a>),
    Failed,
}

type NameTable<'a> = FxHashMap<Rc<str>, (Entity<'a>, Span)>;

#[derive(Clone)]
pub struct Names<'a> {
    scopes: Vec<Scope<'a>>,
    slots: Vec<LazyValue<'a>>,
    /// By owner and space.
    globals: [[NameTable<'a>; 4]; 2],
}

impl Default for Names<'_> {
    fn default() -> Self {
        let root = |owner| Scope { parent: None, owner, expansion: None, bindings: Vec::new() };
        Names {
            scopes: vec![root(Owner::Prelude), root(Owner::Target)],
            slots: Vec::new(),
            globals: Default::default(),
        }
    }
}

impl<'a> Names<'a> {
    fn global(&self, space: Space, name: &str, owner: Owner) -> Option<Entity<'a>> {
        self.globals[owner as usize][space as usize].get(name).map(|&(entity, _)| entity)
    }

    pub fn top_level_binding(&self, name: &str, owner: Owner) -> Option<LazyValueId> {
        match self.global(Space::Values, name, owner)? {
            Entity::Value(slot) => Some(slot),
            _ => None,
        }
    }

    pub fn binding(&self, name: &str, scope: ScopeId) -> Option<LazyValueId> {
        let mut scope = &self.scopes[scope.index()];
        while let Some(parent) = scope.parent {
            for &(bound, _, slot) in &scope.bindings {
                if bound.len() == name.len() && bound == name {
                    return Some(slot);
                }
            }
            scope = &self.scopes[parent.index()];
        }
        self.top_level_binding(name, scope.owner)
    }
}

impl<'a> Evaluator<'a> {
    pub fn owner(&self, scope: ScopeId) -> Owner {
        self.definitions.names.scopes[scope.index()].owner
    }

    /// A span of syntax that is read in `scope`.
    pub fn place(&self, span: Span, scope: ScopeId) -> Span {
        Span { expansion: self.definitions.names.scopes[scope.index()].expansion, ..span }
    }

    pub fn nested_scope(&mut self, parent: ScopeId) -> ScopeId {
        let Scope { owner, expansion, .. } = self.definitions.names.scopes[parent.index()];
        self.definitions.names.scopes.push(Scope {
            parent: Some(parent),
            owner,
            expansion,
            bindings: Vec::new(),
        });
        ScopeId::new(self.definitions.names.scopes.len() - 1)
    }

    /// A scope whose errors also point at `cause`.
    pub fn expansion_scope(&mut self, parent: ScopeId, cause: Span, label: String) -> ScopeId {
        let scope = self.nested_scope(parent);
        self.definitions.names.scopes[scope.index()].expansion =
            Some(self.sources.add_expansion(cause, label));
        scope
    }

    pub fn global(&self, space: Space, name: &str, owner: Owner) -> Option<Entity<'a>> {
        self.definitions.names.global(space, name, owner)
    }

    pub fn globals(&self, space: Space, owner: Owner) -> impl Iterator<Item = (&str, Entity<'a>)> {
        let table = &self.definitions.names.globals[owner as usize][space as usize];
        table.iter().map(|(name, &(entity, _))| (&**name, entity))
    }

    /// Every `let`, parameter and loop variable that `scope` sees.
    pub fn bound_names(&self, scope: ScopeId) -> impl Iterator<Item = &str> {
        let scopes =
            std::iter::successors(Some(scope), |scope| self.definitions.names.scopes[scope.index()].parent);
        let local = scopes
            .flat_map(|scope| &self.definitions.names.scopes[scope.index()].bindings)
            .map(|binding| binding.0);
        local.chain(self.globals(Space::Values, self.owner(scope)).map(|(name, _)| name))
    }

    pub fn define(
        &mut self,
        space: Space,
        name: &ast::Name,
        scope: ScopeId,
        entity: Entity<'a>,
    ) -> Outcome<Rc<str>> {
        let (text, span) = (self.name_text(name, scope)?, self.place(name.span, scope));
        self.spend(1, span)?;
        let owner = self.owner(scope);
        let table = &mut self.definitions.names.globals[owner as usize][space as usize];
        if let Some(&(_, first)) = table.get(&text) {
            return duplicate("name", &text, span, first).into();
        }
        table.insert(text.clone(), (entity, span));
        Ok(text)
    }

    pub fn bind(&mut self, name: &'a str, span: Span, scope: ScopeId, value: Value<'a>) -> Outcome<()> {
        let slot = self.slot(LazyValue::Done(value));
        self.bind_slot(name, span, scope, slot)
    }

    /// The value is worked out when it is first asked for, so the order of names doesn't matter.
    pub fn bind_lazily(&mut self, binding: &'a ast::Binding, scope: ScopeId) -> Outcome<()> {
        let slot = self.slot(LazyValue::Pending(binding, scope));
        if scope == self.owner(scope).root() {
            return self.define(Space::Values, &binding.name, scope, Entity::Value(slot)).map(drop);
        }
        self.bind_slot(&binding.name.text, binding.name.span, scope, slot)
    }

    fn slot(&mut self, slot: LazyValue<'a>) -> LazyValueId {
        self.definitions.names.slots.push(slot);
        LazyValueId::new(self.definitions.names.slots.len() - 1)
    }

    fn bind_slot(&mut self, name: &'a str, span: Span, scope: ScopeId, slot: LazyValueId) -> Outcome<()> {
        let span = self.place(span, scope);
        self.spend(1, span)?;
        let bindings = &mut self.definitions.names.scopes[scope.index()].bindings;
        if let Some(&(_, first, _)) = bindings.iter().find(|binding| binding.0 == name) {
            return duplicate("name", name, span, first).into();
        }
        if bindings.len() == limits::BINDINGS {
            return over_limit("names in this block", limits::BINDINGS, span).into();
        }
        if name != "_" {
            bindings.push((name, span, slot));
        }
        Ok(())
    }

    /// The value of a `let`, parameter or loop variable.
    pub fn bound(&mut self, name: &str, span: Span, scope: ScopeId) -> Outcome<Option<Value<'a>>> {
        match self.definitions.names.binding(name, scope) {
            Some(slot) => self.force(slot, span).map(Some),
            None => Ok(None),
        }
    }

    pub(super) fn force(&mut self, slot: LazyValueId, used_at: Span) -> Outcome<Value<'a>> {
        let (binding, scope) = match &self.definitions.names.slots[slot.index()] {
            LazyValue::Done(value) => return Ok(value.clone()),
            LazyValue::Failed => return Err(Failure::Reported),
            LazyValue::Evaluating(name) => return self.cycle(name, used_at).into(),
            &LazyValue::Pending(binding, scope) => (binding, scope),
        };
        self.enter(&binding.name, used_at)?;
        self.definitions.names.slots[slot.index()] = LazyValue::Evaluating(&binding.name);
        let value = self.evaluate(&binding.value, scope);
        self.leave();
        let value = self.keep(value);
        self.definitions.names.slots[slot.index()] = value.clone().map_or(LazyValue::Failed, LazyValue::Done);
        value.ok_or(Failure::Reported)
    }

    pub fn evaluate_unused_names(&mut self) {
        for index in 0..self.definitions.names.slots.len() {
            if let LazyValue::Pending(binding, _) = self.definitions.names.slots[index] {
                let value = self.force(LazyValueId::new(index), binding.name.span);
                self.keep(value);
            }
        }
    }
}
