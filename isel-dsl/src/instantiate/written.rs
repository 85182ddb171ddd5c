//! Types the rules that were written, once for each instance of a generic one.

use std::rc::Rc;

use dag_core::expr::Expr;
use dag_core::op::Op;
use dag_core::rule::{self, Body, Origin, Rule, Term};
use dag_core::ty::Ty;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Prelude, Rules};
use crate::catalog::Catalog;
use crate::diagnostic::{Code, Diagnostic};
use crate::evaluate::{Evaluator, Owner, ScopeId, Scoped, Value, ValueKind, unknown};
use crate::expand::Items;
use crate::failure::{Failure, Outcome, duplicate, over_limit};
use crate::fold::both;
use crate::limits;
use crate::sources::{ItemSpans, Span};
use crate::syntax::ast::{self, Phase};
use crate::typing::{self, TypedRule};

/// The widths at which a build probes a combine over `int`. They are small enough to try every value, and odd enough to
/// expose a rule that holds only at powers of two.
const BUILD_WIDTHS: [u32; 4] = [1, 5, 8, 12];
/// Where there is time, the prelude's combines and those with several such types are probed up to this width, and all
/// others at every width.
const NARROW_WIDTHS: u32 = 12;

/// Only a target that has pairs of registers gets the rules in this file of the prelude.
const RULES_FOR_PAIRS: &str = "<isel>/prelude/pairs.isel";

type Suits = fn(Ty) -> bool;

const BOUNDS: &[(&str, Suits)] = &[
    ("int", |ty| ty.is_int() && !ty.is_vector()),
    ("float", |ty| ty.is_float() && !ty.is_vector()),
    ("vector", Ty::is_vector),
    ("int_vector", |ty| ty.is_int() && ty.is_vector()),
    ("float_vector", |ty| ty.is_float() && ty.is_vector()),
];

/// What the instances of a rule share.
struct Generic<'a> {
    syntax: &'a ast::Rule,
    scope: ScopeId,
    name: Rc<str>,
    origin: Origin,
    options: Options,
}

#[derive(Default)]
struct Options {
    early: bool,
    late: bool,
    priority: i32,
    trusted: Option<String>,
}

pub fn add_rules<'a>(
    items: &Items<'a>,
    evaluator: &mut Evaluator<'a>,
    catalog: &Catalog,
    prelude: Prelude,
    rules: &mut Rules,
) {
    let mut names: [FxHashMap<Rc<str>, Span>; 2] = Default::default();
    let mut named = Vec::new();
    for &(syntax, scope) in &items.rules {
        let name = evaluator.name_text(&syntax.name, scope);
        let Some(name) = evaluator.keep(name) else { continue };
        let span = evaluator.place(syntax.name.span, scope);
        match names[evaluator.owner(scope) as usize].insert(name.clone(), span) {
            Some(first) => evaluator.errors.push(duplicate("rule", &name, span, first)),
            None => named.push((syntax, scope, name)),
        }
    }
    let has_pairs = catalog.classes.iter().any(|class| class.holds_pairs);
    let disabled = disabled(&items.disabled, evaluator, &names[Owner::Prelude as usize]);
    for (syntax, scope, name) in named {
        let is_disabled = evaluator.owner(scope) == Owner::Prelude && disabled.contains(&name);
        let is_needless = !has_pairs && evaluator.sources.file(syntax.name.span.file).name == RULES_FOR_PAIRS;
        if !is_disabled && !is_needless && !evaluator.errors.is_full() {
            let added = Generic::new(evaluator, syntax, scope, name)
                .and_then(|generic| generic.add(evaluator, catalog, prelude, rules));
            evaluator.keep(added);
        }
    }
}

fn disabled(
    names: &[Scoped<ast::Name>],
    evaluator: &mut Evaluator,
    prelude: &FxHashMap<Rc<str>, Span>,
) -> FxHashSet<Rc<str>> {
    let mut disabled = FxHashSet::default();
    for &(name, scope) in names {
        let found = evaluator.name_text(name, scope).and_then(|text| {
            if prelude.contains_key(&text) {
                return Ok(text);
            }
            let error = unknown("rule of the prelude", &text, evaluator.place(name.span, scope));
            error.did_you_mean(&text, prelude.keys().map(|name| &**name)).into()
        });
        disabled.extend(evaluator.keep(found));
    }
    disabled
}

fn is_over_integers(generic: &ast::Binding) -> bool {
    let ast::ValueKind::Term(bound) = &generic.value.kind else { return false };
    matches!(&bound.kind, ast::TermKind::Name(name) if name.text == "int")
}

/// Whether the error shows only that a rule doesn't hold for these types.
fn is_ill_typed(error: &Diagnostic) -> bool {
    matches!(error.code, Some(Code::TypeMismatch | Code::NoRegisters | Code::LiteralRange | Code::NoValue))
}

impl<'a> Generic<'a> {
    fn new(
        evaluator: &mut Evaluator<'a>,
        syntax: &'a ast::Rule,
        scope: ScopeId,
        name: Rc<str>,
    ) -> Outcome<Generic<'a>> {
        let place = |span| evaluator.place(span, scope);
        let spans = ItemSpans {
            name: place(syntax.name.span),
            pattern: place(syntax.pattern.span),
            result: place(syntax.result.span),
            guard: place(syntax.guard.as_ref().map_or(syntax.name.span, |guard| guard.span)),
        };
        let options = options(evaluator, syntax, scope)?;
        Ok(Generic { syntax, scope, name, origin: evaluator.sources.add_origin(spans), options })
    }

    fn add(
        &self,
        evaluator: &mut Evaluator<'a>,
        catalog: &Catalog,
        prelude: Prelude,
        rules: &mut Rules,
    ) -> Outcome<()> {
        let in_prelude = evaluator.owner(self.scope) == Owner::Prelude;
        let is_checked = !in_prelude || prelude == Prelude::Check;
        let mut first_error = None;
        let mut never_applying = None;
        let before = rules.rules.len();
        for types in self.instances(evaluator, catalog, None)? {
            match self.instance(evaluator, catalog, types, true) {
                Ok(rule) if rule.guard == Some(Expr::Int(0)) => never_applying = Some(rule),

                Ok(rule) => rules.rules.push(rule),
                Err(Failure::Error(error)) if is_ill_typed(&error) || !is_checked => {
                    first_error.get_or_insert(error);
                }
                Err(failure) => return Err(failure),
            }
        }
        let span = evaluator.sources.span(&self.origin);
        if rules.rules.len() > limits::ITEMS {
            evaluator.abandon();
            return over_limit("instances of rules", limits::ITEMS, span).into();
        }
        if rules.rules.len() == before {
            match never_applying {
                _ if in_prelude => {}
                // The checks say that its guard is never true.
                Some(rule) => rules.rules.push(rule),
                None => return first_error.unwrap_or_else(|| self.has_no_instance(span)).into(),
            }
        }
        let over_integers = self.syntax.generics.iter().filter(|generic| is_over_integers(generic)).count();
        if is_checked && self.syntax.phase == Phase::Combine && over_integers > 0 {
            let widths = match (prelude, over_integers) {
                (Prelude::Check, 1) if !in_prelude => (1..=Ty::MAX_BITS).collect(),
                (Prelude::Check, 1 | 2) => (1..=NARROW_WIDTHS).collect(),
                _ => BUILD_WIDTHS.to_vec(),
            };
            let integers: Vec<Ty> = widths.into_iter().map(Ty::int).collect();
            for types in self.instances(evaluator, catalog, Some(&integers))? {
                let probe =
                    |evaluator: &mut Evaluator<'a>| self.instance(evaluator, catalog, types, false).ok();
                // The further widths must not take a target that builds over the limit.
                let probe =
                    if prelude == Prelude::Check { evaluator.for_free(probe) } else { probe(evaluator) };
                let is_new =
                    |probe: &Rule| !rules.rules[before..].iter().any(|rule| rule.instance == probe.instance);
                rules.probes.extend(probe.filter(|probe| probe.guard != Some(Expr::Int(0)) && is_new(probe)));
            }
        }
        Ok(())
    }

    fn has_no_instance(&self, span: Span) -> Diagnostic {
        Diagnostic::error(Code::NoRegisters, format!("`{}` stands for no type", self.name))
            .at(span, "no type that has registers is within its bounds")
    }

    /// Each choice of types. `integers` replaces those of the bound `int`.
    fn instances(
        &self,
        evaluator: &mut Evaluator<'a>,
        catalog: &Catalog,
        integers: Option<&[Ty]>,
    ) -> Outcome<Vec<Vec<Ty>>> {
        let mut instances = vec![Vec::new()];
        for generic in &self.syntax.generics {
            let bound = evaluator.evaluate(&generic.value, self.scope)?;
            let types: Vec<Ty> = match (&bound.kind, integers) {
                (ValueKind::List(types), _) => {
                    types.iter().map(|ty| evaluator.ty(ty)).collect::<Outcome<_>>()?
                }
                (_, Some(integers)) if bound.name() == Some("int") => integers.to_vec(),
                _ => {
                    let suits = bound.keyword(BOUNDS)?;
                    catalog.legal.iter().map(|&(ty, _)| ty).filter(|&ty| suits(ty)).collect()
                }
            };
            let mut distinct = Vec::new();
            types.into_iter().for_each(|ty| distinct.extend((!distinct.contains(&ty)).then_some(ty)));
            evaluator.spend(instances.len() * distinct.len() * self.syntax.generics.len(), bound.span)?;
            instances = instances
                .iter()
                .flat_map(|start| distinct.iter().map(move |&ty| [start, &[ty][..]].concat()))
                .collect();
        }
        Ok(instances)
    }

    fn instance(
        &self,
        evaluator: &mut Evaluator<'a>,
        catalog: &Catalog,
        types: Vec<Ty>,
        in_registers: bool,
    ) -> Outcome<Rule> {
        let syntax = self.syntax;
        let mut scope = self.scope;
        for (generic, &ty) in syntax.generics.iter().zip(&types) {
            let span = evaluator.place(generic.name.span, scope);
            scope = evaluator.expansion_scope(scope, span, format!("with `{}` = {ty}", generic.name.text));
            evaluator.bind(
                &generic.name.text,
                generic.name.span,
                scope,
                Value { kind: ValueKind::Type(ty), span },
            )?;
        }
        let from_prelude = evaluator.owner(scope) == Owner::Prelude;
        let TypedRule { vars, pattern, guard, result, operand } =
            typing::rule(evaluator, catalog, syntax, scope, in_registers)?;
        let Options { early, late, .. } = self.options;
        let phase = match (operand, syntax.phase) {
            (Some(operand), _) => rule::Phase::Match(operand),
            (None, Phase::Combine) => rule::Phase::Combine { early: early || !late, late: late || !early },
            (None, Phase::Lower) => rule::Phase::Lower,
            (None, Phase::Pat | Phase::Match) => rule::Phase::Select,
        };
        Ok(Rule {
            name: String::from(&*self.name),
            instance: types,
            origin: self.origin.clone(),
            phase,
            from_prelude,
            from_sem: false,
            priority: self.options.priority,
            trusted: self.options.trusted.clone(),
            vars,
            pattern,
            guard: whole_guard(guard, &result, catalog),
            result,
        })
    }
}

/// The guards of the instructions that the result makes, and then the rule's own.
fn whole_guard(written: Option<Expr>, result: &Body, catalog: &Catalog) -> Option<Expr> {
    let mut guards: Vec<Expr> = Vec::new();
    result.walk(&mut |term| {
        if let Term::Node(node) = term
            && let Op::Machine(inst) = node.op
            && let Ok(Some(guard)) = catalog.insts.get(inst.index()).map(|inst| &inst.guard)
            && !guards.contains(guard)
        {
            guards.push(guard.clone());
        }
    });
    guards.extend(written);
    guards.retain(|guard| !matches!(guard, Expr::Int(value) if *value != 0));
    guards.into_iter().reduce(both)
}

fn options<'a>(evaluator: &mut Evaluator<'a>, syntax: &'a ast::Rule, scope: ScopeId) -> Outcome<Options> {
    let mut options = Options::default();
    for option in &syntax.options {
        let argument =
            option.argument.as_ref().map(|argument| evaluator.evaluate(argument, scope)).transpose()?;
        let is_combine = syntax.phase == Phase::Combine;
        match (&*option.name.text, argument) {
            ("early", None) if is_combine => options.early = true,
            ("late", None) if is_combine => options.late = true,
            ("priority", Some(priority)) => options.priority = priority.number()?,
            ("trusted", Some(reason)) => options.trusted = Some(reason.string()?),
            (name, _) => {
                return Diagnostic::error(Code::Attribute, format!("`{name}` isn't an option of this rule, as written"))
                    .at(evaluator.place(option.name.span, scope), "")
                    .note("the options are `priority(N)`, `trusted(\"reason\")`, and for a `combine`, `early` or `late`")
                    .into();
            }
        }
    }
    Ok(options)
}
