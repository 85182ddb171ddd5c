//! Resolves the names in an expression, and works out the parts that are constant.

use dag_core::SizeGoal;
use dag_core::attrs::TlsModel;
use dag_core::evaluate::evaluate_counting;
use dag_core::expr::{ArgumentFact, Builtin, Expr};
use dag_core::id::FeatureId;
use dag_core::rule::VarKind;
use dag_core::ty::Ty;

use super::{
    Class, EncodingNames, Entity, Env, Evaluator, Referent, ScopeId, Scoped, Space, Value, ValueKind,
    Variables, invalid, unknown,
};
use crate::diagnostic::{Code, Diagnostic};
use crate::failure::{Outcome, duplicate, over_limit};
use crate::fold::{apply, both, choose, truth};
use crate::limits;
use crate::sources::Span;
use crate::syntax::ast::{self, ExprKind, TermKind};

/// Where an expression stands, which decides what it may ask.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Site {
    Constant,
    Function,
    /// A field of an `Imm` of this type.
    Imm(Ty),
    /// A `sem` or a template.
    Operands,
    InstGuard,
    /// The guard or a computed number of an encoding.
    Encoding,
    Rule,
    Place,
    VaField,
}

const ARGUMENT_FACTS: &[(&str, ArgumentFact)] = &[
    ("is_integer", ArgumentFact::IsInteger),
    ("is_float", ArgumentFact::IsFloat),
    ("is_vector", ArgumentFact::IsVector),
    ("size", ArgumentFact::Size),
    ("align", ArgumentFact::Align),
    ("index", ArgumentFact::Index),
    ("stack_taken", ArgumentFact::StackTaken),
    ("byval_taken", ArgumentFact::ByvalTaken),
    ("is_member", ArgumentFact::IsMember),
    ("has_registers", ArgumentFact::HasRegisters),
    ("is_byval", ArgumentFact::IsByval),
    ("is_sret", ArgumentFact::IsSret),
    ("is_nest", ArgumentFact::IsNest),
    ("is_unnamed", ArgumentFact::IsUnnamed),
    ("is_variadic", ArgumentFact::IsVariadic),
];

const TLS_MODELS: &[(&str, TlsModel)] = &[
    ("general_dynamic", TlsModel::GeneralDynamic),
    ("local_dynamic", TlsModel::LocalDynamic),
    ("initial_exec", TlsModel::InitialExec),
    ("local_exec", TlsModel::LocalExec),
];

/// The usual types, and the names that an expression may use.
pub fn built_in_values() -> impl Iterator<Item = &'static str> {
    let facts = ARGUMENT_FACTS.iter().map(|fact| fact.0).chain(TLS_MODELS.iter().map(|model| model.0));
    facts
        .chain(["true", "false", "pic", "optsize", "minsize", "big_endian"])
        .chain(super::value::COMMON_TYPES.iter().copied())
}

pub(super) fn find<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

impl<'a> Evaluator<'a> {
    pub fn expression(
        &mut self,
        expr: &ast::Expr,
        env: Env,
        site: Site,
        variables: &Variables<'a>,
    ) -> Outcome<Expr> {
        let compiled = ExprCompiler::new(self, site, variables).compile(expr, env)?;
        if !self.is_closed(&compiled) {
            return Ok(compiled);
        }
        let span = self.place(expr.span, env.scope);
        self.compute(&compiled, span)?.map(Expr::Int).ok_or_else(|| no_value(span).into())
    }

    pub(super) fn compute(&mut self, expr: &Expr, span: Span) -> Outcome<Option<i128>> {
        let (value, steps) = evaluate_counting(expr, &self.definitions.functions, &[], &());
        self.spend(steps as usize, span).map(|()| value)
    }

    /// Whether it surely depends on nothing but numbers.
    fn is_closed(&self, expr: &Expr) -> bool {
        let all = |exprs: &[Expr]| exprs.iter().all(|expr| self.is_closed(expr));
        match expr {
            Expr::Int(_) | Expr::Local(_) => true,
            Expr::Apply(_, operands) => all(operands),
            Expr::Call(_, arguments) => self.definitions.hooks.is_empty() && all(arguments),
            Expr::If(parts) | Expr::Any(parts) => all(&parts[..]),
            Expr::Let(parts) => all(&parts[..]),
            _ => false,
        }
    }

    pub fn function_body(
        &mut self,
        parameters: &[ast::Name],
        (body, scope): Scoped<ast::Expr>,
        site: Site,
    ) -> Outcome<Expr> {
        if parameters.len() > limits::PARAMETERS {
            return over_limit("parameters", limits::PARAMETERS, parameters[limits::PARAMETERS].span).into();
        }
        let variables = Variables::default();
        let mut compiler = ExprCompiler::new(self, site, &variables);
        for (position, name) in parameters.iter().enumerate() {
            if let Some(first) = parameters[..position].iter().find(|first| first.text == name.text) {
                return duplicate("parameter", &name.text, name.span, first.span).into();
            }
            compiler.locals.push(name.text.clone());
        }
        compiler.compile(body, Env::new(scope))
    }

    pub fn constant(&mut self, expr: &ast::Expr, scope: ScopeId) -> Outcome<i128> {
        let compiled = self.expression(expr, Env::new(scope), Site::Constant, &Variables::default())?;
        let span = self.place(expr.span, scope);
        self.compute(&compiled, span)?.ok_or_else(|| no_value(span).into())
    }
}

fn no_value(span: Span) -> Diagnostic {
    Diagnostic::error(Code::NoValue, "this expression has no value")
        .at(span, "")
        .note("it leaves 128 signed bits or the domain of a function, divides by zero, or recurses too deep")
}

/// Compiles the syntax of one expression to an `Expr`.
pub(super) struct ExprCompiler<'l, 'a> {
    pub evaluator: &'l mut Evaluator<'a>,
    pub site: Site,
    pub variables: &'l Variables<'a>,
    locals: Vec<String>,
    /// A term that stands in an expression doesn't see that expression's locals.
    first_visible: usize,
    depth: usize,
    size: usize,
}

impl<'l, 'a> ExprCompiler<'l, 'a> {
    fn new(evaluator: &'l mut Evaluator<'a>, site: Site, variables: &'l Variables<'a>) -> Self {
        ExprCompiler { evaluator, site, variables, locals: Vec::new(), first_visible: 0, depth: 0, size: 0 }
    }

    pub(super) fn compile(&mut self, expr: &ast::Expr, env: Env) -> Outcome<Expr> {
        let span = self.evaluator.place(expr.span, env.scope);
        self.deeper(span, |this| this.compile_kind(&expr.kind, span, env))
    }

    fn deeper(&mut self, span: Span, compile: impl FnOnce(&mut Self) -> Outcome<Expr>) -> Outcome<Expr> {
        self.evaluator.spend(1, span)?;
        if self.depth > limits::EXPRESSION_DEPTH {
            return over_limit("levels in this expression", limits::EXPRESSION_DEPTH, span).into();
        }
        self.size += 1;
        if self.size > limits::TERMS {
            return over_limit("operators and operands in this expression", limits::TERMS, span).into();
        }
        self.depth += 1;
        let compiled = compile(self);
        self.depth -= 1;
        compiled
    }

    fn compile_kind(&mut self, kind: &ExprKind, span: Span, env: Env) -> Outcome<Expr> {
        Ok(match kind {
            ExprKind::Int(value) => Expr::Int(*value),
            ExprKind::String(_) => {
                return Diagnostic::error(Code::WrongKind, "a string can only be compared with `==` or `!=`")
                    .at(span, "")
                    .into();
            }
            ExprKind::Name(name) => return self.name(name, span, env),
            ExprKind::Variable(name) => return self.constant_variable(name, span, env),
            ExprKind::Operator(test @ (Builtin::Eq | Builtin::Ne), sides)
                if let Some(same) = self.compare_names(sides, env)? =>
            {
                Expr::Int(i128::from(same == (*test == Builtin::Eq)))
            }
            ExprKind::Operator(builtin, operands) => apply(*builtin, self.all(operands, env)?),
            ExprKind::And(sides) => both(self.compile(&sides[0], env)?, truth(self.compile(&sides[1], env)?)),
            ExprKind::Or(sides) => {
                choose(self.compile(&sides[0], env)?, Expr::Int(1), truth(self.compile(&sides[1], env)?))
            }
            ExprKind::If(parts) => choose(
                self.compile(&parts[0], env)?,
                self.compile(&parts[1], env)?,
                self.compile(&parts[2], env)?,
            ),
            ExprKind::Let(name, parts) => {
                Expr::Let(Box::new([self.compile(&parts[0], env)?, self.with_local(name, &parts[1], env)?]))
            }
            ExprKind::Quantified(quantifier, name, parts) => {
                let negate =
                    |expr| if quantifier.text == "all" { apply(Builtin::Not, vec![expr]) } else { expr };
                let (from, to) = (self.compile(&parts[0], env)?, self.compile(&parts[1], env)?);
                negate(Expr::Any(Box::new([from, to, negate(self.with_local(name, &parts[2], env)?)])))
            }
            ExprKind::Call(name, arguments) => return self.call(name, arguments, span, env),
        })
    }

    pub(super) fn all(&mut self, exprs: &[ast::Expr], env: Env) -> Outcome<Vec<Expr>> {
        exprs.iter().map(|expr| self.compile(expr, env)).collect()
    }

    fn with_local(&mut self, name: &ast::Name, body: &ast::Expr, env: Env) -> Outcome<Expr> {
        self.locals.push(name.text.clone());
        let body = self.compile(body, env);
        self.locals.pop();
        body
    }

    fn local(&self, name: &ast::Name) -> Option<Expr> {
        let position = self.locals[self.first_visible..].iter().rposition(|local| *local == name.text)?;
        Some(Expr::Local((self.first_visible + position) as u16))
    }

    /// Whether the sides are the same, if they are strings, types or names that a parameter holds.
    fn compare_names(&mut self, sides: &[ast::Expr], env: Env) -> Outcome<Option<bool>> {
        let (mut texts, mut is_given) = (Vec::new(), false);
        for side in sides {
            match &side.kind {
                ExprKind::String(text) => {
                    texts.push(self.evaluator.string_text(text, env.scope)?);
                    is_given = true;
                }
                ExprKind::Name(name) if self.local(name).is_none() => {
                    let value = self.evaluator.evaluate_name(name, env.scope)?;
                    texts.push(match (self.evaluator.as_type(&value), &value.kind) {
                        (Some(ty), _) => ty.to_string().into(),
                        (None, ValueKind::Text(text, _) | ValueKind::Name(text, _)) => text.clone(),
                        _ => return Ok(None),
                    });
                    is_given |= texts.last().is_some_and(|text| **text != *name.text);
                }
                _ => return Ok(None),
            }
        }
        Ok(is_given.then(|| texts[0] == texts[1]))
    }

    fn name(&mut self, name: &ast::Name, span: Span, env: Env) -> Outcome<Expr> {
        if let Some(local) = self.local(name) {
            return Ok(local);
        }
        let value = self.evaluator.evaluate_name(name, env.scope)?;
        match &value.kind {
            ValueKind::Int(value) => Ok(Expr::Int(*value)),
            ValueKind::Bool(value) => Ok(Expr::Int(i128::from(*value))),
            ValueKind::Term(term, scope) => self.term(term, env.with_scope(*scope)),
            ValueKind::Name(word, _) => self.word(word, &value, span, env),
            _ => value.is_not("an integer").also(span, "used here").into(),
        }
    }

    fn word(&mut self, word: &str, value: &Value<'a>, span: Span, env: Env) -> Outcome<Expr> {
        let at_compile_time = [Site::Rule, Site::InstGuard, Site::Place];
        if let Some(model) = find(TLS_MODELS, word) {
            return Ok(Expr::Int(model as i128));
        }
        if let Some(fact) = find(ARGUMENT_FACTS, word).filter(|_| self.site == Site::Place) {
            return Ok(Expr::Argument(fact));
        }
        match (word, self.evaluator.definitions.big_endian) {
            ("big_endian", Some(big_endian)) => return Ok(Expr::Int(big_endian.into())),
            ("pic", _) => return self.only_in(&at_compile_time, word, "a guard", span).map(|()| Expr::Pic),
            _ => {}
        }
        if let Some(Entity::Record(_)) =
            self.evaluator.global(Space::Heads, word, self.evaluator.owner(env.scope))
        {
            match &self.variables.encoding {
                Some(names) => return self.name_in_encoding(names, value),
                None => self.only_in(&at_compile_time, word, "a guard", span)?,
            }
            return Ok(Expr::Feature(FeatureId::new(self.evaluator.record(value, Class::Feature)?)));
        }
        if let Some(goal) = find(&[("optsize", SizeGoal::Small), ("minsize", SizeGoal::Smallest)], word) {
            return self.only_in(&[Site::Rule], word, "a rule", span).map(|()| Expr::SizeGoal(goal));
        }
        let error = unknown("value", word, span);
        if self.variables.find(word, env).is_some() {
            return error.replace("a variable is written with `$`", span, format!("${word}")).into();
        }
        let facts = ARGUMENT_FACTS.iter().map(|fact| fact.0).filter(|_| self.site == Site::Place);
        let known = (self.locals.iter().map(String::as_str))
            .chain(self.evaluator.bound_names(env.scope))
            .chain(self.evaluator.record_names(|class| class == Class::Feature))
            .chain(facts.chain(TLS_MODELS.iter().map(|model| model.0)).chain(["big_endian", "pic"]));
        error.did_you_mean(word, known).into()
    }

    /// A register stands for its number, and an option counts as a feature.
    fn name_in_encoding(&self, names: &EncodingNames, value: &Value<'a>) -> Outcome<Expr> {
        let index = |class| self.evaluator.record(value, class);
        match self.evaluator.as_record(value)? {
            Some((_, Class::Register)) => match names.register_numbers[index(Class::Register)?] {
                Some(number) => Ok(Expr::Int(number.into())),
                None => invalid(format!("{} has no number", value.describe()), value.span).into(),
            },
            Some((_, Class::AsmOption)) => {
                Ok(Expr::Feature(FeatureId::new(names.first_option + index(Class::AsmOption)?)))
            }
            _ => Ok(Expr::Feature(FeatureId::new(index(Class::Feature)?))),
        }
    }

    pub(super) fn only_in(&self, sites: &[Site], name: &str, place: &str, span: Span) -> Outcome<()> {
        if sites.contains(&self.site) {
            return Ok(());
        }
        Diagnostic::error(Code::NotAllowed, format!("`{name}` can only be used in {place}"))
            .at(span, "this isn't known here")
            .into()
    }

    /// A term that a name or a hole stands for.
    fn term(&mut self, term: &'a ast::Term, env: Env) -> Outcome<Expr> {
        let span = self.evaluator.place(term.span, env.scope);
        let visible = std::mem::replace(&mut self.first_visible, self.locals.len());
        let compiled = self.deeper(span, |this| match &term.kind {
            TermKind::Int(value) => Ok(Expr::Int(*value)),
            TermKind::Name(name) => this.name(name, span, env),
            TermKind::Variable(name) | TermKind::Named(name, _) => this.constant_variable(name, span, env),
            TermKind::Computed(expr) => this.compile(expr, env),
            TermKind::Stated(_, inner) => this.term(inner, env),
            TermKind::Node(node) if node.head.text == "const" && node.operands.len() == 1 => {
                this.term(&node.operands[0], env)
            }
            _ => Diagnostic::error(Code::OperandKind, "an expression uses this term, which isn't a constant")
                .at(span, "")
                .into(),
        });
        self.first_visible = visible;
        compiled
    }

    pub(super) fn referent(&mut self, name: &ast::Name, span: Span, env: Env) -> Outcome<Referent<'a>> {
        let text = self.evaluator.string_text(name, env.scope)?;
        self.variables.find(&text, env).ok_or_else(|| self.variables.unbound(&text, span, env).into())
    }

    fn constant_variable(&mut self, name: &ast::Name, span: Span, env: Env) -> Outcome<Expr> {
        let var = match self.referent(name, span, env)? {
            Referent::Term(term, env) => return self.term(term, env),
            Referent::Var(var) => var,
        };
        let dag_core::rule::Var { name, kind, .. } = &self.variables.vars[var.index()];
        if matches!(kind, VarKind::Const(_) | VarKind::ConstBits) {
            return Ok(Expr::Signed(var));
        }
        let error = Diagnostic::error(Code::OperandKind, format!("`${name}` isn't a constant"))
            .at(span, "an expression can read only constants")
            .also(self.variables.spans[var.index()], "bound here");
        let can_match = self.site == Site::Rule && *kind == VarKind::Value && self.variables.is_shared(var);
        if can_match { error.help(format!("match it with `(const ${name})`")) } else { error }.into()
    }
}
