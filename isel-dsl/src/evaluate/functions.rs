//! Functions and hooks.

use dag_core::expr::{Expr, Function, Hook};
use dag_core::id::{FunctionId, HookId};

use super::{Entity, Evaluator, ScopeId, Site};
use crate::diagnostic::{Code, Diagnostic, either_quoted};
use crate::failure::{Failure, Outcome, over_limit};
use crate::limits;
use crate::syntax::ast;

const HOOK_TYPES: &[&str] = &["bool", "i8", "i16", "i32", "i64", "i128", "u8", "u16", "u32", "u64"];

#[derive(Clone, Copy)]
pub struct Source<'a> {
    syntax: &'a ast::Function,
    scope: ScopeId,
    /// Whether it compiled; true while it is being compiled, so that it can call itself.
    valid: Option<bool>,
}

impl<'a> Evaluator<'a> {
    pub fn add_function(&mut self, syntax: &'a ast::Function, scope: ScopeId) -> Entity<'a> {
        if self.definitions.functions.len() == limits::ITEMS {
            self.errors.push(over_limit("functions", limits::ITEMS, syntax.name.span));
            return Entity::Function(FunctionId(0));
        }
        let name = self.name_text(&syntax.name, scope).map_or(String::new(), |name| String::from(&*name));
        self.definitions.functions.push(Function {
            name,
            parameters: syntax.parameters.len() as u16,
            body: Expr::Int(0),
        });
        self.definitions.function_sources.push(Source { syntax, scope, valid: None });
        Entity::Function(FunctionId::new(self.definitions.functions.len() - 1))
    }

    pub fn add_hook(&mut self, syntax: &'a ast::Hook) -> Entity<'a> {
        if self.definitions.hooks.len() == limits::BINDINGS {
            self.errors.push(over_limit("hooks", limits::BINDINGS, syntax.name.span));
            return Entity::Hook(HookId(0));
        }
        for ty in
            syntax.parameters.iter().chain([&syntax.result]).filter(|ty| !HOOK_TYPES.contains(&&*ty.text))
        {
            let error =
                Diagnostic::error(Code::WrongKind, format!("a hook can't take or give `{}`", ty.text));
            self.errors.push(error.at(ty.span, "").help(format!("use {}", either_quoted(HOOK_TYPES))));
        }
        self.definitions.hooks.push(Hook {
            name: syntax.name.text.clone(),
            parameters: syntax.parameters.iter().map(|ty| ty.text.clone()).collect(),
            result: syntax.result.text.clone(),
        });
        self.definitions.hook_spans.push(syntax.name.span);
        Entity::Hook(HookId::new(self.definitions.hooks.len() - 1))
    }

    pub(super) fn compile_function(&mut self, id: FunctionId) -> Outcome<()> {
        let Source { syntax, scope, valid } = self.definitions.function_sources[id.index()];
        if valid.is_none() {
            self.enter(&syntax.name, syntax.name.span)?;
            self.definitions.function_sources[id.index()].valid = Some(true);
            self.compiling += 1;
            let body = self.function_body(&syntax.parameters, (&syntax.body, scope), Site::Function);
            self.compiling -= 1;
            self.leave();
            match self.keep(body) {
                Some(body) => self.definitions.functions[id.index()].body = body,
                None => self.definitions.function_sources[id.index()].valid = Some(false),
            }
        }
        if self.definitions.function_sources[id.index()].valid == Some(true) {
            Ok(())
        } else {
            Err(Failure::Reported)
        }
    }

    pub fn compile_unused_functions(&mut self) {
        for index in 0..self.definitions.functions.len() {
            let compiled = self.compile_function(FunctionId::new(index));
            self.keep(compiled);
        }
    }
}
