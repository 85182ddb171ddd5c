//! Calls in expressions: of the built-in functions, the target's own, and hooks.

use dag_core::expr::{ArgumentFact, Builtin, Claim, Expr, Query};
use dag_core::id::{CursorId, VarId};
use dag_core::rule::VarKind;
use dag_core::ty::Ty;

use super::expression::{ExprCompiler, find};
use super::{Class, Entity, Env, Referent, Site, Space, unknown};
use crate::diagnostic::{Code, Diagnostic};
use crate::failure::{Outcome, wrong_arity};
use crate::fold::apply;
use crate::sources::Span;
use crate::syntax::ast::{self, ExprKind, TermKind};

#[derive(Clone, Copy)]
enum Callee {
    Builtin(Builtin, usize),
    Query(Query, usize),
    Unsigned,
    Width,
    Lanes,
    Taken,
}

const CALLEES: &[(&str, Callee)] = &[
    ("width", Callee::Width),
    ("unsigned", Callee::Unsigned),
    ("lanes", Callee::Lanes),
    ("taken", Callee::Taken),
    ("bits", Callee::Builtin(Builtin::Bits, 3)),
    ("sext", Callee::Builtin(Builtin::Sext, 2)),
    ("zext", Callee::Builtin(Builtin::Zext, 2)),
    ("mask", Callee::Builtin(Builtin::Mask, 1)),
    ("fits_signed", Callee::Builtin(Builtin::FitsSigned, 2)),
    ("fits_unsigned", Callee::Builtin(Builtin::FitsUnsigned, 2)),
    ("is_power_of_two", Callee::Builtin(Builtin::IsPowerOfTwo, 1)),
    ("is_low_mask", Callee::Builtin(Builtin::IsLowMask, 1)),
    ("popcount", Callee::Builtin(Builtin::Popcount, 1)),
    ("trailing_zeros", Callee::Builtin(Builtin::TrailingZeros, 1)),
    ("log2", Callee::Builtin(Builtin::Log2, 1)),
    ("abs", Callee::Builtin(Builtin::Abs, 1)),
    ("min", Callee::Builtin(Builtin::Min, 2)),
    ("max", Callee::Builtin(Builtin::Max, 2)),
    ("known_zero", Callee::Query(Query::KnownZero, 2)),
    ("known_one", Callee::Query(Query::KnownOne, 2)),
    ("sign_bits", Callee::Query(Query::SignBits, 2)),
    ("one_use", Callee::Query(Query::OneUse, 1)),
    ("is_const", Callee::Query(Query::IsConst, 1)),
    ("is_stack", Callee::Query(Query::IsStack, 1)),
    ("room_for", Callee::Query(Query::RoomFor, 3)),
    ("is_local", Callee::Query(Query::IsLocal, 1)),
    ("is_private", Callee::Query(Query::IsPrivate, 1)),
    ("is_weak", Callee::Query(Query::IsWeak, 1)),
    ("is_function", Callee::Query(Query::IsFunction, 1)),
    ("is_nonlazy", Callee::Query(Query::IsNonLazy, 1)),
    ("is_large", Callee::Query(Query::IsLarge, 1)),
    ("tls_model", Callee::Query(Query::TlsModel, 1)),
];

pub fn built_in_functions() -> impl Iterator<Item = &'static str> {
    CALLEES.iter().map(|callee| callee.0)
}

impl ExprCompiler<'_, '_> {
    /// The variable that an argument of `function` is, through any holes.
    fn variable(&mut self, argument: &ast::Expr, function: &str, mut env: Env) -> Outcome<VarId> {
        let span = self.evaluator.place(argument.span, env.scope);
        let mut name = if let ExprKind::Variable(name) = &argument.kind { Some(name) } else { None };
        while let Some(current) = name {
            let (mut term, outer) = match self.referent(current, span, env)? {
                Referent::Var(var) => return Ok(var),
                Referent::Term(term, outer) => (term, outer),
            };
            while let TermKind::Stated(_, inner) = &term.kind {
                term = inner;
            }
            env = outer;
            name = if let TermKind::Variable(name) | TermKind::Named(name, _) = &term.kind {
                Some(name)
            } else {
                None
            };
        }
        Diagnostic::error(Code::OperandKind, format!("`{function}` takes a variable"))
            .at(span, "expected a variable such as `$x`")
            .into()
    }

    pub(super) fn call(
        &mut self,
        name: &ast::Name,
        arguments: &[ast::Expr],
        span: Span,
        env: Env,
    ) -> Outcome<Expr> {
        let (text, owner) = (self.evaluator.name_text(name, env.scope)?, self.evaluator.owner(env.scope));
        let takes = |count: usize| match arguments.len() {
            found if found == count => Ok(()),
            found => Err(wrong_arity(&text, count, found, "argument", span)),
        };
        match self.evaluator.global(Space::Functions, &text, owner) {
            Some(Entity::Function(id)) => {
                takes(self.evaluator.definitions.functions[id.index()].parameters.into())?;
                self.evaluator.compile_function(id)?;
                let arguments = self.all(arguments, env)?;
                let is_known = self.evaluator.compiling == 0
                    && arguments.iter().all(|argument| matches!(argument, Expr::Int(_)));
                let call = Expr::Call(id, arguments);
                let value = if is_known { self.evaluator.compute(&call, span)? } else { None };
                return Ok(value.map_or(call, Expr::Int));
            }
            Some(Entity::Hook(id)) => {
                takes(self.evaluator.definitions.hooks[id.index()].parameters.len())?;
                if !matches!(self.site, Site::Imm(_)) {
                    self.only_in(&[Site::Rule, Site::Function], &text, "a rule or an `Imm`", span)?;
                }
                return Ok(Expr::Hook(id, self.all(arguments, env)?));
            }
            _ => {}
        }
        let Some(callee) = find(CALLEES, &text) else {
            let defined = self.evaluator.globals(Space::Functions, owner).map(|(name, _)| name);
            let error = unknown("function", &text, self.evaluator.place(name.span, env.scope));
            return error.did_you_mean(&text, defined.chain(CALLEES.iter().map(|callee| callee.0))).into();
        };
        takes(if let Callee::Builtin(_, count) | Callee::Query(_, count) = callee { count } else { 1 })?;
        match callee {
            Callee::Builtin(builtin, _) => Ok(apply(builtin, self.all(arguments, env)?)),
            Callee::Query(query, _) => self.query(query, &text, arguments, span, env),
            Callee::Unsigned => self.unsigned(&arguments[0], span, env),
            Callee::Width => Ok(Expr::Int(self.type_of(&arguments[0], &text, env)?.lane_bits().into())),
            Callee::Lanes => Ok(Expr::Int(self.type_of(&arguments[0], &text, env)?.lanes().into())),
            Callee::Taken => {
                self.only_in(&[Site::Place, Site::VaField], &text, "a `Place` or a `VaField`", span)?;
                let ExprKind::Name(cursor) = &arguments[0].kind else {
                    return Diagnostic::error(Code::WrongKind, "`taken` takes the name of a `Cursor`")
                        .at(span, "")
                        .into();
                };
                let cursor = self.evaluator.evaluate_name(cursor, env.scope)?;
                Ok(Expr::Argument(ArgumentFact::Taken(CursorId::new(
                    self.evaluator.record(&cursor, Class::Cursor)?,
                ))))
            }
        }
    }

    fn type_of(&mut self, argument: &ast::Expr, function: &str, env: Env) -> Outcome<Ty> {
        match &argument.kind {
            ExprKind::Name(name) => self.evaluator.named_type(name, env.scope),
            _ => Ok(self.variables.vars[self.variable(argument, function, env)?.index()].ty),
        }
    }

    fn unsigned(&mut self, argument: &ast::Expr, span: Span, env: Env) -> Outcome<Expr> {
        match (self.compile(argument, env)?, self.site) {
            (Expr::Signed(var), _) => Ok(Expr::Unsigned(var)),
            (value @ Expr::Int(0..), _) => Ok(value),
            (local @ Expr::Local(0), Site::Imm(ty)) => {
                Ok(apply(Builtin::Zext, vec![local, Expr::Int(ty.lane_bits().into())]))
            }
            _ => Diagnostic::error(Code::OperandKind, "`unsigned` takes a matched constant")
                .at(span, "the width of this isn't known")
                .help("for any other number, use `zext(x, bits)`")
                .into(),
        }
    }

    fn query(
        &mut self,
        query: Query,
        name: &str,
        arguments: &[ast::Expr],
        span: Span,
        env: Env,
    ) -> Outcome<Expr> {
        self.only_in(&[Site::Rule], name, "a rule", span)?;
        if query == Query::RoomFor {
            return self.room_for(arguments, span, env);
        }
        let var = self.variable(&arguments[0], name, env)?;
        let kind = self.variables.vars[var.index()].kind;
        let (suits, wanted) = match query {
            Query::TlsModel => (kind == VarKind::TlsSymbol, "`(tls_symbol $s)`"),
            Query::IsLocal
            | Query::IsPrivate
            | Query::IsWeak
            | Query::IsFunction
            | Query::IsNonLazy
            | Query::IsLarge => (matches!(kind, VarKind::Symbol | VarKind::TlsSymbol), "`(symbol $s)`"),
            _ => (self.variables.is_shared(var) && kind != VarKind::Label, "the pattern"),
        };
        if !suits {
            return Diagnostic::error(
                Code::OperandKind,
                format!("`{name}` takes a variable that {wanted} binds"),
            )
            .at(span, "")
            .also(self.variables.spans[var.index()], "bound here")
            .into();
        }
        let argument = arguments.get(1).map_or(Ok(Expr::Int(0)), |argument| self.compile(argument, env))?;
        Ok(Expr::Query(query, var, Box::new(argument)))
    }

    /// A query is about a variable, so this one takes the pattern's first.
    fn room_for(&mut self, arguments: &[ast::Expr], span: Span, env: Env) -> Outcome<Expr> {
        if self.variables.vars.is_empty() || !self.variables.is_shared(VarId(0)) {
            return Diagnostic::error(Code::OperandKind, "`room_for` needs a pattern that binds a variable")
                .at(span, "")
                .into();
        }
        let (mut claim, mut shift) = (Expr::Int(0), 0);
        for (position, bits) in [1, 0, 2].into_iter().zip(Claim::BITS) {
            let field =
                apply(Builtin::Zext, vec![self.compile(&arguments[position], env)?, Expr::Int(bits.into())]);
            claim =
                apply(Builtin::Or, vec![claim, apply(Builtin::Shl, vec![field, Expr::Int(shift.into())])]);
            shift += bits;
        }
        Ok(Expr::Query(Query::RoomFor, VarId(0), Box::new(claim)))
    }
}
