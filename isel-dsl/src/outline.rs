//! What an editor shows of a description, as far as the stages got.

use dag_core::rule::{Rule, Var};

use crate::catalog::Catalog;
use crate::evaluate::{Class, Content, Evaluator, Record, ScopeId, Value, ValueKind};
use crate::expand::Expanded;
use crate::limits;
use crate::sources::{Sources, Span};
use crate::syntax::ast::{self, TermKind};

/// Values that name other values are written out to this depth.
const DEPTH: usize = 8;

#[derive(Debug, Default)]
pub struct Outline {
    pub records: Vec<ExpandedRecord>,
    /// One for each instance of a rule, and for each `sem` of an instruction or a form.
    pub typings: Vec<Typing>,
}

#[derive(Debug)]
pub struct ExpandedRecord {
    pub name: String,
    pub span: Span,
    pub class: Class,
    /// Its guards and fields, with those of its classes, as they would be written without any parameter.
    pub entries: Vec<String>,
}

#[derive(Debug)]
pub struct Typing {
    /// The name of the rule or the record, and where that stands.
    pub name: String,
    pub span: Span,
    /// Each variable, with its type as a message gives it.
    pub variables: Vec<(String, String)>,
}

impl Outline {
    pub(crate) fn add_records(&mut self, expanded: &Expanded, sources: &mut Sources) {
        Evaluator::run(expanded.definitions.clone(), sources, |evaluator| {
            for record in expanded.definitions.records.iter() {
                let Some(class) = record.class else { continue };
                let entries = entries(evaluator, record, DEPTH);
                self.records.push(ExpandedRecord {
                    name: record.name.to_string(),
                    span: record.span,
                    class,
                    entries,
                });
            }
            Ok(())
        });
    }

    pub(crate) fn add_typings(&mut self, catalog: &Catalog, rules: &[Rule], sources: &Sources) {
        let insts = catalog.insts.iter().map(|(_, inst)| (&inst.name, &inst.origin, &inst.sem.vars));
        let forms = catalog.forms.iter().map(|(_, form)| (&form.name, &form.origin, &form.sem.vars));
        let written = rules.iter().filter(|rule| !rule.from_prelude && !rule.from_sem);
        let written = written.map(|rule| (&rule.name, &rule.origin, &rule.vars));
        for (name, origin, vars) in insts.chain(forms).chain(written) {
            let typed = |var: &Var| (var.name.clone(), catalog.type_name(var.ty));
            let variables = vars.iter().map(typed).collect();
            self.typings.push(Typing { name: name.clone(), span: sources.span(origin), variables });
        }
    }
}

fn entries<'a>(evaluator: &mut Evaluator<'a>, record: &Record<'a>, depth: usize) -> Vec<String> {
    let guards = record.guards.iter().map(|(guard, _)| format!("if {};", evaluator.sources.text(guard.span)));
    let mut entries: Vec<String> = guards.collect();
    for (name, content) in &record.fields {
        entries.push(match content {
            Content::Value(value) => format!("{name} = {};", spell(evaluator, value, depth)),
            Content::Function(parameters, (body, _)) => {
                let parameters: Vec<&str> = parameters.iter().map(|it| &*it.text).collect();
                format!("{name}({}) = {};", parameters.join(", "), evaluator.sources.text(body.span))
            }
        });
    }
    entries
}

fn spell<'a>(evaluator: &mut Evaluator<'a>, value: &Value<'a>, depth: usize) -> String {
    let cost = 1 + (value.span.end - value.span.start) as usize / limits::BYTES_PER_STEP;
    if depth == 0 || evaluator.spend(cost, value.span).is_err() {
        return "_".to_owned();
    }
    let mut names = Vec::new();
    let (span, scope) = match &value.kind {
        ValueKind::Text(text, _) => return format!("{text:?}"),
        ValueKind::List(elements) => {
            let elements: Vec<String> = elements.iter().map(|it| spell(evaluator, it, depth - 1)).collect();
            return format!("[{}]", elements.join(", "));
        }
        ValueKind::Record(id) => {
            let record = evaluator.records()[id.index()].clone();
            let class = record.class.map_or(&*record.name, |class| class.name());
            return format!("{class} {{ {} }}", entries(evaluator, &record, depth - 1).join(" "));
        }
        ValueKind::Term(term, scope) => {
            gather_names(term, &mut names);
            (term.span, *scope)
        }
        ValueKind::Operands(operands, scope) => {
            let mut one = |operand: &ast::Operand| {
                let names = Vec::from_iter([&operand.kind].into_iter().chain(&operand.fixed));
                with_values(evaluator, operand.span, &names, *scope, depth)
            };
            return format!("({})", Vec::from_iter(operands.iter().map(&mut one)).join(", "));
        }
        _ => return evaluator.text_of(value).map_or(String::new(), |text| text.to_string()),
    };
    with_values(evaluator, span, &names, scope, depth)
}

/// The text of `span`, with the value of each of the names in its place.
fn with_values(
    evaluator: &mut Evaluator,
    span: Span,
    names: &[&ast::Name],
    scope: ScopeId,
    depth: usize,
) -> String {
    let (mut text, mut start) = (String::new(), span.start);
    for name in names {
        let Ok(value) = evaluator.evaluate_name(name, scope) else { continue };
        text += evaluator.sources.text(Span { start, end: name.span.start, ..span });
        text += &spell(evaluator, &value, depth - 1);
        start = name.span.end;
    }
    text + evaluator.sources.text(Span { start, ..span })
}

/// In the order of the text.
fn gather_names<'a>(term: &'a ast::Term, names: &mut Vec<&'a ast::Name>) {
    match &term.kind {
        TermKind::Name(name) => names.push(name),
        TermKind::Stated(name, inner) => {
            names.push(name);
            gather_names(inner, names);
        }
        TermKind::Named(_, inner) | TermKind::Assigned(_, inner) => gather_names(inner, names),
        TermKind::Node(node) => {
            names.extend([&node.head].into_iter().chain(&node.subject));
            node.operands.iter().for_each(|operand| gather_names(operand, names));
        }
        TermKind::Block(steps, results) => {
            steps.iter().map(|step| &step.term).chain(results).for_each(|term| gather_names(term, names));
        }
        _ => {}
    }
}
