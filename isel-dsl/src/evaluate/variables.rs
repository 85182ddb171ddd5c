//! The `$` variables of one rule, meaning or template.

use std::rc::Rc;

use dag_core::id::VarId;
use dag_core::rule::{Var, VarKind};
use dag_core::ty::Ty;

use super::ScopeId;
use crate::diagnostic::{Code, Diagnostic};
use crate::sources::Span;
use crate::syntax::ast;

/// Where a term is read. Names come from where it was written, and variables from where it is used.
#[derive(Clone, Copy)]
pub struct Env {
    pub scope: ScopeId,
    /// The innermost `let` or hole.
    local: Option<usize>,
}

impl Env {
    pub fn new(scope: ScopeId) -> Env {
        Env { scope, local: None }
    }

    pub fn with_scope(self, scope: ScopeId) -> Env {
        Env { scope, ..self }
    }
}

#[derive(Clone, Copy)]
pub enum Referent<'a> {
    Var(VarId),
    /// The term that a use of a fragment passes for one of its parameters.
    Term(&'a ast::Term, Env),
}

#[derive(Default)]
pub struct Variables<'a> {
    pub vars: Vec<Var>,
    /// Where each was first bound.
    pub spans: Vec<Span>,
    /// The variables of the pattern or of the inputs, which are visible everywhere. An alias has an entry of its own.
    shared: Vec<(Rc<str>, VarId)>,
    /// The names that a `let` or a fragment binds, each with the position of the binding that encloses it.
    locals: Vec<(Rc<str>, Referent<'a>, Option<usize>)>,
    pub encoding: Option<Rc<EncodingNames>>,
}

/// What the names of records stand for in an encoding.
#[derive(Default)]
pub struct EncodingNames {
    pub register_numbers: Vec<Option<u8>>,
    /// The bit of the first `AsmOption` in a mode.
    pub first_option: usize,
}

impl<'a> Variables<'a> {
    pub fn for_encoding(names: Rc<EncodingNames>) -> Self {
        Variables { encoding: Some(names), ..Variables::default() }
    }

    /// Adds a variable. `share` or `bind` then makes it visible under a name.
    pub fn add(&mut self, name: &str, ty: Ty, kind: VarKind, span: Span) -> VarId {
        self.vars.push(Var { name: name.to_owned(), ty, kind });
        self.spans.push(span);
        VarId::new(self.vars.len() - 1)
    }

    pub fn share(&mut self, name: Rc<str>, var: VarId) {
        self.shared.push((name, var));
    }

    pub fn is_shared(&self, var: VarId) -> bool {
        self.shared.iter().any(|&(_, shared)| shared == var)
    }

    pub fn bind(&mut self, name: Rc<str>, referent: Referent<'a>, env: &mut Env) {
        self.locals.push((name, referent, env.local));
        env.local = Some(self.locals.len() - 1);
    }

    pub fn find(&self, name: &str, env: Env) -> Option<Referent<'a>> {
        let mut local = env.local;
        while let Some(index) = local {
            let (bound, referent, outer) = &self.locals[index];
            if **bound == *name {
                return Some(*referent);
            }
            local = *outer;
        }
        for (bound, var) in &self.shared {
            if **bound == *name {
                return Some(Referent::Var(*var));
            }
        }
        None
    }

    pub fn unbound(&self, name: &str, span: Span, env: Env) -> Diagnostic {
        let locals = std::iter::successors(env.local, |&index| self.locals[index].2)
            .map(|index| &self.locals[index].0);
        let known: Vec<String> =
            self.shared.iter().map(|(name, _)| name).chain(locals).map(|name| format!("${name}")).collect();
        let error =
            Diagnostic::error(Code::Unbound, format!("nothing binds `${name}`")).at(span, "not bound");
        if known.is_empty() {
            return error.note("no variables are bound here");
        }
        let error = error.help(format!("use {}", crate::diagnostic::either_quoted(&known)));
        if name.len() > 2 {
            error.did_you_mean(&format!("${name}"), known.iter().map(String::as_str))
        } else {
            error
        }
    }
}
