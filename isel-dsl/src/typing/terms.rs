//! Reads variables, constants, names and blocks.

use assembly::hardware::Holder;
use dag_core::id::{ClassId, ConditionId, EntryValueId, ImmId, OperandId, RegId, StateId};
use dag_core::op::{Op, Subject};
use dag_core::rule::VarKind;
use dag_core::ty::Ty;
use smallvec::smallvec;

use super::blocks::first_value;
use super::relation::Relation;
use super::solver::TypeVar;
use super::{
    Constant, Draft, DraftKind, DraftNode, INTEGER_LITERAL, Side, TermOrBlock, Typer, wrong_operand,
};
use crate::diagnostic::{Code, Diagnostic, either_quoted};
use crate::evaluate::{Class, Env, Referent, Value, ValueKind, unknown};
use crate::failure::{Outcome, duplicate, over_limit};
use crate::limits;
use crate::sources::Span;
use crate::syntax::ast::{self, Phase, TermKind};

impl<'a> Typer<'_, 'a> {
    /// A term that stands for one value.
    pub(super) fn operand(&mut self, term: &'a ast::Term, env: Env) -> Outcome<Draft<'a>> {
        let made = self.read(term, env)?;
        first_value(made)
    }

    pub(super) fn read(&mut self, term: &'a ast::Term, env: Env) -> Outcome<TermOrBlock<'a>> {
        let span = self.evaluator.place(term.span, env.scope);
        self.evaluator.spend(1, span)?;
        self.size += 1;
        if self.size > limits::TERMS {
            return over_limit("terms here, with fragments expanded", limits::TERMS, span).into();
        }
        if self.depth == limits::EXPRESSION_DEPTH {
            return over_limit(
                "levels in this term, with fragments expanded",
                limits::EXPRESSION_DEPTH,
                span,
            )
            .into();
        }
        self.depth += 1;
        let made = self.read_kind(&term.kind, span, env);
        self.depth -= 1;
        made
    }

    fn read_kind(&mut self, kind: &'a TermKind, span: Span, env: Env) -> Outcome<TermOrBlock<'a>> {
        Ok(TermOrBlock::Term(match kind {
            TermKind::Variable(name) => return self.variable(name, span, env),
            TermKind::Node(node) => return self.headed(node, span, env),
            TermKind::Block(steps, results) => return self.block(steps, results, span, env),
            TermKind::Name(name) => {
                let value = self.evaluator.evaluate_name(name, env.scope)?;
                self.evaluator.enter(name, span)?;
                let made = self.value(&value, span, env);
                self.evaluator.leave();
                return made;
            }
            TermKind::Int(value) => self.constant(Constant::Int(*value), span),
            TermKind::Float(text) => self.constant(Constant::Float(text), span),
            TermKind::Computed(expr) => self.constant(Constant::Computed(expr, env), span),
            TermKind::Stated(kind, term) => self.stated(kind, term, span, env)?,
            TermKind::Named(name, term) => self.named(name, term, env)?,
            TermKind::Field(state, field) => self.field(state, field, span, env)?,
            TermKind::String(_) => return wrong_operand("expected a term, found a string", span, "").into(),
            TermKind::Assigned(..) => return wrong_operand("only a state has named fields", span, "").into(),
        }))
    }

    /// What a name, or a field such as `sem`, holds.
    pub(super) fn value(&mut self, value: &Value<'a>, span: Span, env: Env) -> Outcome<TermOrBlock<'a>> {
        Ok(TermOrBlock::Term(match &value.kind {
            ValueKind::Term(term, scope) => return self.read(term, env.with_scope(*scope)),
            ValueKind::Int(value) => self.constant(Constant::Int(*value), span),
            ValueKind::Bool(value) => self.constant(Constant::Int(i128::from(*value)), span),
            ValueKind::Name(name, _) => self.record_term(name, value, span, env)?,
            _ => return value.is_not("a term").into(),
        }))
    }

    fn constant(&mut self, constant: Constant<'a>, span: Span) -> Draft<'a> {
        let ty = self.solver.open(span);
        let (subject, literal) = match constant {
            Constant::Int(0) | Constant::Computed(..) => (Subject::Any, "a constant"),
            Constant::Int(_) => (Subject::Int, INTEGER_LITERAL),
            Constant::Float(_) => (Subject::Float, "a float literal"),
        };
        self.solver.need(Relation::Is(subject), ty, ty, literal, span);
        self.values.push((ty, span));
        Draft { kind: DraftKind::Const(constant), ty, span }
    }

    fn variable(&mut self, name: &ast::Name, span: Span, env: Env) -> Outcome<TermOrBlock<'a>> {
        let text = self.evaluator.string_text(name, env.scope)?;
        let var = match self.variables.find(&text, env) {
            Some(Referent::Term(term, env)) => return self.read(term, env),
            Some(Referent::Var(var)) => var,
            None if self.in_pattern() => {
                let ty = self.solver.open(span);
                let var = self.add_var(&text, VarKind::Value, ty, span);
                self.variables.share(text, var);
                self.values.push((ty, span));
                var
            }
            None => return self.variables.unbound(&text, span, env).into(),
        };
        if !self.in_pattern() {
            self.uses.push((var, span));
        }
        Ok(TermOrBlock::Term(self.var(var, span)))
    }

    /// Makes a variable of a pattern match less than any value.
    pub(super) fn restrict(&mut self, draft: &Draft<'a>, kind: VarKind) -> Outcome<()> {
        let DraftKind::Var(var) = draft.kind else {
            return wrong_operand(
                "expected a variable",
                draft.span,
                "only a variable can be matched this way",
            )
            .into();
        };
        let in_pattern = self.in_pattern();
        let known = &mut self.variables.vars[var.index()].kind;
        match (*known, kind) {
            (old, new) if old == new => {}
            (VarKind::Const(Some(_)), VarKind::Const(None)) => {}
            (VarKind::Value, _) | (VarKind::Const(None), VarKind::Const(_)) if in_pattern => *known = kind,
            (VarKind::Const(_), VarKind::Const(_)) if !in_pattern => {}
            (VarKind::Symbol, VarKind::TlsSymbol) if self.side == Side::Meaning => *known = kind,
            (old, new) => {
                let (name, old, new) = (&self.variables.vars[var.index()].name, describe(old), describe(new));
                return wrong_operand(format!("`${name}` is {old}, but is used as {new}"), draft.span, "")
                    .also(self.variables.spans[var.index()], "bound here")
                    .into();
            }
        }
        Ok(())
    }

    fn stated(&mut self, kind: &ast::Name, term: &'a ast::Term, span: Span, env: Env) -> Outcome<Draft<'a>> {
        let value = self.evaluator.evaluate_name(kind, env.scope)?;
        let reason = self.evaluator.place(kind.span, env.scope);
        let mut draft = self.operand(term, env)?;
        let (catalog, as_type) = (self.catalog, self.evaluator.as_type(&value));
        let record = self
            .evaluator
            .as_record(&value)?
            .map(|(id, class)| (&self.evaluator.records()[id.index()], class));
        let ty = match (record.map(|(record, class)| (record.index, class)), as_type) {
            (Some((index, Class::RegClass)), _) => {
                let ty = self.class_type(ClassId::new(index), reason);
                self.expect(&mut draft, ty)?;
                return Ok(draft);
            }
            (Some((index, Class::Imm)), _) => {
                if self.in_pattern() {
                    self.restrict(&draft, VarKind::Const(Some(ImmId::new(index))))?;
                }
                catalog.imms.get(index)?.ty
            }
            (Some((index, Class::Operand)), _) => {
                let allowed = !matches!(self.side, Side::Pattern(Phase::Combine | Phase::Lower));
                self.allow(allowed, || "outside `pat` and `match`, an `Operand`".to_owned(), span)?;
                self.restrict(&draft, VarKind::Operand(OperandId::new(index)))?;
                catalog.operands.get(index)?.ty
            }
            (Some((index, Class::State)), _) => Ty::state(StateId::new(index)),
            (_, Some(ty)) => ty,
            (_, None) => {
                let expected = "a type, a `RegClass`, an `Imm` or an `Operand`";
                return match (record, value.name()) {
                    (Some((record, _)), _) => record.is_not(expected, value.span),
                    (None, Some(name)) => self.evaluator.unknown_kind(name, value.span),
                    (None, None) => value.is_not(expected),
                }
                .into();
            }
        };
        self.expect_type(&mut draft, ty, reason)?;
        Ok(draft)
    }

    pub(super) fn class_type(&mut self, class: ClassId, span: Span) -> TypeVar {
        let description = &self.catalog.classes[class.index()];
        if let [only] = description.types[..] {
            return self.solver.known(only, span);
        }
        let ty = self.solver.open(span);
        self.solver.need(Relation::InClass(class), ty, ty, &description.name, span);
        ty
    }

    fn named(&mut self, name: &ast::Name, term: &'a ast::Term, env: Env) -> Outcome<Draft<'a>> {
        let span = self.evaluator.place(name.span, env.scope);
        self.allow(self.in_pattern(), || "`@`".to_owned(), span)?;
        let text = self.evaluator.string_text(name, env.scope)?;
        let mut draft = self.operand(term, env)?;
        if let Some(first) = self.variables.find(&text, env) {
            let first = match first {
                Referent::Var(var) => self.variables.spans[var.index()],
                Referent::Term(term, _) => term.span,
            };
            return duplicate("variable", &format!("${text}"), span, first).into();
        }
        let var = match &mut draft.kind {
            DraftKind::Var(var) => *var,
            DraftKind::Node(node) => match node.name {
                Some(var) => var,
                None => *node.name.insert(self.add_var(&text, VarKind::Value, draft.ty, span)),
            },
            _ => return wrong_operand("a literal can't be named", draft.span, "").into(),
        };
        self.variables.share(text, var);
        Ok(draft)
    }

    fn field(&mut self, state: &ast::Name, field: &ast::Name, span: Span, env: Env) -> Outcome<Draft<'a>> {
        self.allow(self.side == Side::Meaning, || "a field of a state".to_owned(), span)?;
        let holder = first_value(self.variable(state, span, env)?)?;
        let (DraftKind::Var(var), Some(id)) =
            (&holder.kind, self.solver.get(holder.ty).and_then(Ty::as_state))
        else {
            return wrong_operand(
                format!("`${}` isn't a state", state.text),
                span,
                "only a state has fields",
            )
            .into();
        };
        let (position, ty) = self.state_field(id, field, span, env)?;
        Ok(self.typed(DraftKind::Field(*var, position as u8), ty, span))
    }

    pub(super) fn state_field(
        &mut self,
        state: StateId,
        field: &ast::Name,
        span: Span,
        env: Env,
    ) -> Outcome<(usize, Ty)> {
        let (state, name) =
            (self.catalog.states.get(state.index())?, self.evaluator.string_text(field, env.scope)?);
        match state.fields.iter().position(|(known, _)| **known == *name) {
            Some(position) => Ok((position, state.fields[position].1)),
            None => Diagnostic::error(Code::UnknownField, format!("`{}` has no field `{name}`", state.name))
                .at(span, "")
                .help(format!("use {}", either_quoted(state.fields.iter().map(|(name, _)| name))))
                .into(),
        }
    }

    /// A record's name as a term.
    fn record_term(&mut self, name: &str, value: &Value<'a>, span: Span, env: Env) -> Outcome<Draft<'a>> {
        let is_term = |class| matches!(class, Class::Register | Class::EntryValue | Class::Condition);
        let Some((id, class)) = self.evaluator.as_record(value)? else {
            let error = unknown("value", name, value.span);
            if self.variables.find(name, env).is_some() || self.in_pattern() && name.len() < 3 {
                return error
                    .replace("a variable is written with `$`", value.span, format!("${name}"))
                    .into();
            }
            let known = self.evaluator.bound_names(env.scope).chain(self.evaluator.record_names(is_term));
            return error.did_you_mean(name, known).into();
        };
        let record = &self.evaluator.records()[id.index()];
        if class == Class::State && self.doing.is_some() {
            let state = StateId::new(record.index);
            return Ok(self.held(Holder::State(state), Ty::state(state), span));
        }
        if !is_term(class) {
            let error = record.is_not("a term", span);
            let is_head = matches!(class, Class::Inst | Class::Node | Class::Form | Class::Relocation);
            return if is_head {
                error.help(format!("put it in parentheses: `({name} ...)`"))
            } else {
                error
            }
            .into();
        }
        let index = record.index;
        self.allow(self.makes_instructions() || self.side == Side::Meaning, || format!("`{name}`"), span)?;
        Ok(match class {
            Class::Condition => self.typed(DraftKind::Condition(ConditionId::new(index)), Ty::VOID, span),
            Class::EntryValue => {
                let ty = self.solver.known(self.catalog.entry_values.get(index)?.ty, span);
                self.node(
                    DraftNode::new(Op::EntryValue(EntryValueId::new(index)), smallvec![ty], Vec::new()),
                    span,
                )
            }
            _ if self.catalog.registers[index].bank.is_some() && self.doing.is_none() => {
                return wrong_operand(
                    format!("`{name}` is allocated, so a term can't name it"),
                    span,
                    "not reserved",
                )
                .help(format!("to fix an operand's register, write `$x in {name}` in the instruction"))
                .into();
            }
            _ => {
                let ty = self.solver.open(span);
                self.solver.default_to(ty, self.catalog.pointer);
                Draft { kind: DraftKind::Register(RegId::new(index)), ty, span }
            }
        })
    }
}

pub fn describe(kind: VarKind) -> &'static str {
    match kind {
        VarKind::Value => "any value",
        VarKind::Const(None) => "a constant",
        VarKind::Const(Some(_)) => "a constant of one `Imm`",
        VarKind::ConstBits => "the bits of a constant",
        VarKind::Symbol => "a symbol",
        VarKind::TlsSymbol => "a thread-local symbol",
        VarKind::Operand(_) => "one `Operand`",
        VarKind::Label => "a label",
        VarKind::Condition => "a condition",
    }
}
