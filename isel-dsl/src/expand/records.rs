//! Gathers the fields of each record from its classes and its body.

use super::Expander;
use crate::diagnostic::{Code, Diagnostic, either_quoted};
use crate::evaluate::{
    Class, Content, Entity, Owner, Record, RecordId, ScopeId, Scoped, Space, Value, ValueKind, unknown,
};
use crate::failure::{Failure, Outcome, duplicate, over_limit, wrong_arity};
use crate::limits;
use crate::sources::Span;
use crate::syntax::ast::{self, Item};

const PARAMETER_KINDS: &[&str] = &["int", "bool", "string", "type", "op", "term", "list"];

/// A record whose fields are still syntax.
#[derive(Default)]
struct RecordDraft<'a> {
    class: Option<(Class, Span)>,
    argument: Option<Value<'a>>,
    fields: Vec<Scoped<'a, ast::Field>>,
    guards: Vec<Scoped<'a, ast::Expr>>,
    ancestors: Vec<&'a ast::Class>,
}

impl<'a> Expander<'_, 'a> {
    /// Resolves the target record ahead of the rest, since conditions may ask about it.
    pub(super) fn target(&mut self, items: &'a [Item], start: Span) -> Outcome<RecordId> {
        let chain = target_chain(items, start)?;
        let name = &chain[0].name;
        let mut draft = RecordDraft { class: Some((Class::Target, name.span)), ..RecordDraft::default() };
        for target in chain.iter().rev() {
            self.add_body(&target.body, Owner::Target.root(), &mut draft)?;
        }
        let id = RecordId::new(self.evaluator.records().len());
        self.evaluator.records_mut().push(Record::new(name.text.as_str().into(), name.span, None));
        self.complete(id, draft)?;
        let record = &self.evaluator.records()[id.index()];
        let value = |field: &str| match record.field(field) {
            Some(Content::Value(value)) => Ok(value),
            _ => Err(record.lacks(field)),
        };
        let big_endian = value("endian")?.keyword(&[("little", false), ("big", true)])?;
        let pointer = self.evaluator.ty(value("pointer")?)?;
        if !pointer.is_int() || pointer.is_vector() || !matches!(pointer.bits(), 16 | 32 | 64) {
            return value("pointer")?.is_not("`i16`, `i32` or `i64`").into();
        }
        self.evaluator.definitions.big_endian = Some(big_endian);
        self.evaluator.definitions.pointer = Some(pointer);
        Ok(id)
    }

    pub(super) fn resolve_records(&mut self) {
        let mut counts = [0; Class::ALL.len()];
        // Resolving one record may add others that are written in place.
        let mut next = 0;
        while let Some(record) = self.evaluator.records().get(next) {
            if let Some((syntax, scope)) = record.syntax {
                let mut draft = RecordDraft::default();
                let gathered = self.gather(syntax, scope, &mut draft);
                let resolved = gathered.and_then(|()| self.complete(RecordId::new(next), draft));
                self.evaluator.keep(resolved);
            }
            let record = &mut self.evaluator.records_mut()[next];
            if let Some(class) = record.class {
                record.index = counts[class as usize];
                counts[class as usize] += 1;
            }
            next += 1;
        }
        for (value, (kind, scope)) in std::mem::take(&mut self.record_arguments) {
            let checked = self.check_record_argument(&value, kind, scope);
            self.evaluator.keep(checked);
        }
    }

    fn gather(
        &mut self,
        syntax: &'a ast::Record,
        scope: ScopeId,
        draft: &mut RecordDraft<'a>,
    ) -> Outcome<()> {
        for base in &syntax.bases {
            let (name, span) =
                (self.evaluator.name_text(&base.name, scope)?, self.evaluator.place(base.name.span, scope));
            self.evaluator.spend(1, span)?;
            match (
                self.evaluator.global(Space::Templates, &name, self.evaluator.owner(scope)),
                Class::from_name(&name),
            ) {
                (Some(Entity::Class(class, home)), _) => {
                    let inner =
                        self.evaluator.expansion_scope(home, span, "in this use of the class".to_owned());
                    self.bind_arguments(&class.parameters, base, scope, inner)?;
                    draft.ancestors.push(class);
                    self.evaluator.enter(&class.name, span)?;
                    let gathered = self.gather(&class.record, inner, draft);
                    self.evaluator.leave();
                    gathered?;
                }
                (Some(_), _) => {
                    let error =
                        Diagnostic::error(Code::WrongKind, format!("`{name}` is a multiclass, not a class"));
                    return error.at(span, "").help("a multiclass is expanded with `defm`").into();
                }
                (None, Some(class)) => self.derive(class, base, scope, draft)?,
                (None, None) => return self.unknown_class(&name, span, scope, &[]).into(),
            }
        }
        self.add_body(&syntax.body, scope, draft)
    }

    fn unknown_class(&self, name: &str, span: Span, scope: ScopeId, others: &[&str]) -> Diagnostic {
        let defined =
            self.evaluator.globals(Space::Templates, self.evaluator.owner(scope)).map(|(name, _)| name);
        let built_in = Class::ALL.iter().map(|class| class.name());
        unknown("class", name, span).did_you_mean(name, defined.chain(built_in).chain(others.iter().copied()))
    }

    fn derive(
        &mut self,
        class: Class,
        base: &'a ast::Base,
        scope: ScopeId,
        draft: &mut RecordDraft<'a>,
    ) -> Outcome<()> {
        let span = self.evaluator.place(base.span, scope);
        if let Some((other, first)) = draft.class.filter(|&(other, _)| other != class) {
            let message =
                format!("a record can't be both {} and {}", other.with_article(), class.with_article());
            return Diagnostic::error(Code::BaseClass, message).at(span, "").also(first, "").into();
        }
        let wanted = usize::from(class.argument().is_some());
        if base.arguments.len() != wanted {
            let error = wrong_arity(class.name(), wanted, base.arguments.len(), "argument", span);
            let example = class.argument().map_or(String::new(), |argument| format!("<{argument}>"));
            return error.help(format!("for example, `{}{example}`", class.name())).into();
        }
        draft.class = Some((class, span));
        draft.argument =
            base.arguments.first().map(|argument| self.evaluator.evaluate(argument, scope)).transpose()?;
        Ok(())
    }

    fn add_body(&mut self, body: &'a ast::Body, outer: ScopeId, draft: &mut RecordDraft<'a>) -> Outcome<()> {
        let scope = if body.bindings.is_empty() { outer } else { self.evaluator.nested_scope(outer) };
        body.bindings.iter().try_for_each(|binding| self.evaluator.bind_lazily(binding, scope))?;
        if let [first, second, ..] = &body.guards[..] {
            return Diagnostic::error(Code::Duplicate, "a body has at most one guard")
                .at(self.evaluator.place(second.span, scope), "")
                .also(first.span, "the first is here")
                .help("join the two with `&&`")
                .into();
        }
        draft.guards.extend(body.guards.iter().map(|guard| (guard, scope)));
        for (position, field) in body.fields.iter().enumerate() {
            let span = self.evaluator.place(field.name.span, scope);
            self.evaluator.spend(1 + position, span)?;
            if let Some(first) = body.fields[..position].iter().find(|old| old.name.text == field.name.text) {
                return duplicate("field", &field.name.text, span, first.name.span).into();
            }
            match draft.fields.iter_mut().find(|(old, _)| old.name.text == field.name.text) {
                Some(old) => *old = (field, scope),
                None => draft.fields.push((field, scope)),
            }
        }
        Ok(())
    }

    fn complete(&mut self, id: RecordId, draft: RecordDraft<'a>) -> Outcome<()> {
        let Some((class, _)) = draft.class else {
            let record = &self.evaluator.records()[id.index()];
            return Diagnostic::error(
                Code::BaseClass,
                format!("`{}` derives from no built-in class", record.name),
            )
            .at(record.span, "")
            .help("add one, such as `Inst` or `Register`, to its classes")
            .into();
        };
        if let Some(&(guard, scope)) = draft.guards.first().filter(|_| !class.takes_guard()) {
            let error =
                Diagnostic::error(Code::Misplaced, format!("{} can't have a guard", class.with_article()));
            return error
                .at(self.evaluator.place(guard.span, scope), "")
                .note("only an `Inst`, an `AsmInst`, an `Encoding`, a `Place`, a `Register` or `Directives` can")
                .into();
        }
        let mut fields = Vec::new();
        for &(field, scope) in &draft.fields {
            let content = self.content(field, class, scope);
            fields.extend(self.evaluator.keep(content).map(|content| (&*field.name.text, content)));
        }
        if fields.len() < draft.fields.len() {
            return Err(Failure::Reported);
        }
        let record = &mut self.evaluator.records_mut()[id.index()];
        (record.class, record.argument, record.fields) = (Some(class), draft.argument, fields);
        (record.guards, record.ancestors) = (draft.guards, draft.ancestors);
        Ok(())
    }

    fn content(&mut self, field: &'a ast::Field, class: Class, scope: ScopeId) -> Outcome<Content<'a>> {
        let name = &*field.name.text;
        if class.fields().all(|field| field != name) {
            let message = format!("{} has no field `{name}`", class.with_article());
            let error = Diagnostic::error(Code::UnknownField, message)
                .at(self.evaluator.place(field.name.span, scope), "");
            return match &class.fields().collect::<Vec<_>>()[..] {
                [] => error.note("it has no fields"),
                known => error
                    .help(format!("set {}", either_quoted(known)))
                    .did_you_mean(name, known.iter().copied()),
            }
            .into();
        }
        Ok(match &field.content {
            ast::Content::Value(value) => Content::Value(self.evaluator.evaluate(value, scope)?),
            ast::Content::Function(parameters, body) => Content::Function(parameters, (body, scope)),
        })
    }

    /// Binds, in `inner`, the parameters of a template to the arguments that `base` gives in `outer`.
    pub(super) fn bind_arguments(
        &mut self,
        parameters: &'a [ast::Parameter],
        base: &'a ast::Base,
        outer: ScopeId,
        inner: ScopeId,
    ) -> Outcome<()> {
        let miscounted = |this: &Self, wanted: usize| {
            let span = this.evaluator.place(base.span, outer);
            let error = wrong_arity(&base.name.text, wanted, base.arguments.len(), "argument", span);
            match parameters {
                [] => error,
                [only @ last] | [only, .., last] => {
                    error.also(only.kind.span.to(last.name.span), "its parameters")
                }
            }
        };
        if base.arguments.len() > parameters.len() {
            return miscounted(self, parameters.len()).into();
        }
        for (position, parameter) in parameters.iter().enumerate() {
            let value = match (base.arguments.get(position), &parameter.default) {
                (Some(argument), _) => self.evaluator.evaluate(argument, outer)?,
                (None, Some(default)) => self.evaluator.evaluate(default, inner)?,
                (None, None) => {
                    let required = parameters.iter().rposition(|parameter| parameter.default.is_none());
                    return miscounted(self, required.map_or(0, |last| last + 1)).into();
                }
            };
            self.check_argument(&value, parameter, inner).map_err(|failure| match failure {
                Failure::Error(error) => {
                    error.also(parameter.kind.span.to(parameter.name.span), "for this parameter").into()
                }
                reported => reported,
            })?;
            self.evaluator.bind(&parameter.name.text, parameter.name.span, inner, value)?;
        }
        Ok(())
    }

    fn check_argument(
        &mut self,
        value: &Value<'a>,
        parameter: &'a ast::Parameter,
        scope: ScopeId,
    ) -> Outcome<()> {
        match (&*parameter.kind.text, &value.kind) {
            ("int", _) => value.int().map(drop),
            ("bool", _) => value.bool().map(drop),
            ("string", ValueKind::Text(..)) | ("op", ValueKind::Name(..)) => Ok(()),
            ("string", _) => value.string().map(drop),
            ("op", _) => value.is_not("an operation").into(),
            ("list", _) => value.list().map(drop),
            ("type", _) if value.name() == Some("bool") => Ok(()),
            ("type", _) => self.evaluator.ty(value).map(drop),
            ("term", ValueKind::Text(..) | ValueKind::List(_) | ValueKind::Record(_)) => {
                value.is_not("a term").into()
            }
            ("term", _) => Ok(()),
            _ => {
                self.record_arguments.push((value.clone(), (&parameter.kind, scope)));
                Ok(())
            }
        }
    }

    fn check_record_argument(&self, value: &Value<'a>, kind: &ast::Name, scope: ScopeId) -> Outcome<()> {
        match (
            self.evaluator.global(Space::Templates, &kind.text, self.evaluator.owner(scope)),
            Class::from_name(&kind.text),
        ) {
            (Some(Entity::Class(class, _)), _) => {
                let record = &self.evaluator.records()
                    [self.evaluator.any_record(value, &kind.text, |_| true)?.index()];
                if record.ancestors.iter().any(|&ancestor| std::ptr::eq(ancestor, class)) {
                    return Ok(());
                }
                value.is_not(&format!("a record of class `{}`", kind.text)).into()
            }
            (None, Some(class)) => self.evaluator.record(value, class).map(drop),
            _ => self.unknown_class(&kind.text, kind.span, scope, PARAMETER_KINDS).into(),
        }
    }
}

/// The target that no other replaces, then the one that it derives from, and so on.
fn target_chain(items: &[Item], start: Span) -> Outcome<Vec<&ast::Target>> {
    let mut targets: Vec<&ast::Target> = items
        .iter()
        .filter_map(|item| if let Item::Target(target) = item { Some(target) } else { None })
        .collect();
    if let Some(extra) = targets.get(limits::NESTING) {
        return over_limit("targets", limits::NESTING, extra.name.span).into();
    }
    let is_base = |target: &&ast::Target| {
        targets.iter().any(|other| other.base.as_ref().is_some_and(|base| base.text == target.name.text))
    };
    let Some(leaf) =
        targets.iter().position(|target| !is_base(target)).or((!targets.is_empty()).then_some(0))
    else {
        return Diagnostic::error(Code::MissingRecord, "there is no `target` record")
            .at(start, "")
            .help("add `target NAME { triples = [...]; endian = little; pointer = i32; }`")
            .into();
    };
    let mut chain = vec![targets.remove(leaf)];
    while let Some(base) = &chain[chain.len() - 1].base {
        let Some(found) = targets.iter().position(|target| target.name.text == base.text) else {
            let known = targets.iter().map(|target| &*target.name.text);
            return unknown("other target", &base.text, base.span).did_you_mean(&base.text, known).into();
        };
        chain.push(targets.remove(found));
    }
    match targets.first() {
        None => Ok(chain),
        Some(second) => Diagnostic::error(Code::Duplicate, "there are two targets")
            .at(second.name.span, "")
            .also(chain[0].name.span, "the first is here")
            .help(format!(
                "to replace the first, write `target {} : {}`",
                second.name.text, chain[0].name.text
            ))
            .into(),
    }
}
