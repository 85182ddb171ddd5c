//! Walks the syntax of a description, and lists the slips that its author could have made.

use std::collections::HashMap;
use std::ops::Range;

use dag_core::attrs::Ordering;
use dag_core::description::Description;
use dag_core::op::Op;
use isel_dsl::sources::FileId;
use isel_dsl::syntax::ast::{
    Content, Expr, ExprKind, Item, Name, Node, Operand, Record, Step, Term, TermKind, Value, ValueKind,
};
use isel_dsl::{Program, SourceFile, Span};

use super::edit::{Edit, Kind};
use super::rules::{neighbours, peers};

/// The built-in classes whose fields are mutated.
const CLASSES: [(Kind, &[&str]); 3] = [
    (Kind::Instructions, &["Inst", "Imm", "Form", "Condition", "Relocation"]),
    (Kind::Conventions, &["Convention", "Cursor", "Place", "VaField"]),
    (Kind::Frames, &["Frame", "Branches"]),
];
/// A record without one of these is always malformed, so dropping it would only waste time.
const NEEDED_FIELDS: [&str; 8] = ["asm", "sem", "outs", "ins", "temps", "parts", "accepts", "registers"];
/// Words of the language that could be written in place of each other.
const WORDS: [&[&str]; 6] = [
    &["true", "false"],
    &["i8", "i16", "i32", "i64"],
    &["adjacent", "separate"],
    &["none", "table"],
    &["stack_arguments", "save_area"],
    &["is_integer", "is_float", "is_vector"],
];

struct Editor<'a, 'e> {
    description: &'a Description,
    /// The names of the description's records, by class, and the `WORDS`.
    families: Vec<Vec<&'a str>>,
    /// The bases of each class that the description defines.
    bases: HashMap<&'e str, &'e Record>,
    file: &'a SourceFile,
    /// The kind of the record that is being walked. Outside one, only effects and orderings are mutated.
    record: Option<Kind>,
    rule: Option<String>,
    edits: Vec<Edit<'a>>,
}

/// Every edit of the description's own files.
pub fn edits(program: &Program) -> Vec<Edit<'_>> {
    let own: Vec<_> = program.sources.files().iter().filter(|file| file.path.is_some()).collect();
    let parse = |file: &&SourceFile| isel_dsl::syntax::parse(&file.text, FileId::new(0), &mut Vec::new());
    let parsed: Vec<_> = own.iter().map(parse).collect();
    let classes = parsed.iter().flatten().filter_map(|item| match item {
        Item::Class(class) => Some((class.name.text.as_str(), &class.record)),
        _ => None,
    });
    let description = &program.description;
    let (families, bases) = (families(description), classes.collect());
    let mut editor =
        Editor { description, families, bases, file: own[0], record: None, rule: None, edits: Vec::new() };
    for (file, items) in own.into_iter().zip(&parsed) {
        editor.file = file;
        editor.items(items);
    }
    editor.edits
}

fn families(description: &Description) -> Vec<Vec<&str>> {
    macro_rules! names {
        ($($table:ident),*) => { vec![$(description.$table.iter().map(|it| it.name.as_str()).collect()),*] };
    }
    let mut families = names!(registers, conditions, imms, forms, cursors, insts);
    families.extend(WORDS.map(<[&str]>::to_vec));
    families
}

fn bytes(span: Span) -> Range<usize> {
    span.start as usize..span.end as usize
}

fn touches_memory_or_control(node: &Node) -> bool {
    Op::from_name(&node.head.text).is_some_and(Op::sees_effects)
}

impl<'a> Editor<'a, '_> {
    fn text(&self, bytes: Range<usize>) -> &'a str {
        &self.file.text[bytes]
    }

    fn add(&mut self, kind: Option<Kind>, bytes: Range<usize>, text: impl Into<String>) {
        let text = text.into();
        if let Some(kind) = kind.filter(|_| self.text(bytes.clone()) != text) {
            self.edits.push(Edit { kind, file: self.file, bytes, text, rule: self.rule.clone() });
        }
    }

    /// Removes some text, with the `separator` after it.
    fn remove(&mut self, kind: Option<Kind>, bytes: Range<usize>, separator: char) {
        let rest = self.file.text[bytes.end..].trim_start();
        let end = rest.strip_prefix(separator).map_or(bytes.end, |rest| self.file.text.len() - rest.len());
        self.add(kind, bytes.start..end, "");
    }

    /// Swaps each part with the next.
    fn swap(&mut self, kind: Option<Kind>, parts: &[Range<usize>]) {
        for pair in parts.windows(2) {
            let (first, second) = (pair[0].clone(), pair[1].clone());
            let swapped =
                [second.clone(), first.end..second.start, first.clone()].map(|part| self.text(part));
            self.add(kind, first.start..second.end, swapped.concat());
        }
    }

    fn items(&mut self, items: &[Item]) {
        for item in items {
            match item {
                Item::Record(_, record) => self.record(record),
                Item::Class(class) => self.record(&class.record),
                Item::Let(binding) => self.value(&binding.value),
                Item::Fragment(fragment) => self.term(&fragment.term),
                Item::Multiclass(multiclass) => self.items(&multiclass.items),
                Item::Foreach(foreach) => self.items(&foreach.items),
                Item::Choice(branches) => branches.iter().for_each(|(_, items)| self.items(items)),
                Item::Rule(rule) => {
                    self.rule = Some(rule.name.text.clone());
                    self.term(&rule.pattern);
                    self.term(&rule.result);
                    self.whole_result(&rule.pattern, &rule.result);
                    self.rule = None;
                }
                _ => {}
            }
        }
    }

    fn kind_of(&self, record: &Record) -> Option<Kind> {
        record.bases.iter().find_map(|base| match self.bases.get(base.name.text.as_str()) {
            Some(class) => self.kind_of(class),
            None => CLASSES.iter().find(|(_, names)| names.contains(&base.name.text.as_str())).map(|it| it.0),
        })
    }

    fn record(&mut self, record: &Record) {
        let kind = self.kind_of(record);
        let outer = std::mem::replace(&mut self.record, kind);
        record.bases.iter().flat_map(|base| &base.arguments).for_each(|argument| self.value(argument));
        for guard in &record.body.guards {
            self.add(kind, bytes(guard.span), "true");
            self.expression(guard);
        }
        for field in &record.body.fields {
            let end = match &field.content {
                Content::Value(value) => {
                    self.value(value);
                    value.span.end
                }
                Content::Function(_, body) => {
                    self.expression(body);
                    body.span.end
                }
            };
            if !NEEDED_FIELDS.contains(&field.name.text.as_str()) {
                self.remove(kind, field.name.span.start as usize..end as usize, ';');
            }
        }
        self.record = outer;
    }

    fn value(&mut self, value: &Value) {
        match &value.kind {
            ValueKind::Term(term) => self.term(term),
            ValueKind::Range(ends) => ends.iter().for_each(|end| self.term(end)),
            ValueKind::Splice(_) => {}
            ValueKind::Operands(operands) => operands.iter().for_each(|operand| self.operand(operand)),
            ValueKind::Record(record) => self.record(record),
            ValueKind::List(values) => {
                let parts: Vec<_> = values.iter().map(|value| bytes(value.span)).collect();
                parts.iter().for_each(|part| self.remove(self.record, part.clone(), ','));
                self.swap(self.record, &parts);
                values.iter().for_each(|value| self.value(value));
            }
        }
    }

    fn operand(&mut self, operand: &Operand) {
        let whole = bytes(operand.span);
        if operand.early {
            self.add(self.record, whole.clone(), self.text(operand.kind.span.start as usize..whole.end));
        }
        if operand.tied.is_some() || operand.fixed.is_some() {
            self.add(self.record, whole.clone(), self.text(whole.start..operand.name.span.end as usize));
        }
        [&operand.kind].into_iter().chain(&operand.fixed).for_each(|name| self.name(self.record, name));
    }

    fn name(&mut self, kind: Option<Kind>, name: &Name) {
        let own = name.text.as_str();
        let family = self.families.iter().find(|family| family.contains(&own));
        let others: Vec<_> = neighbours(family.cloned().unwrap_or_default(), own).map(String::from).collect();
        others.into_iter().for_each(|other| self.add(kind, bytes(name.span), other));
    }

    fn number(&mut self, bytes: Range<usize>, number: i128) {
        let wrong =
            if number > 2 && number % 2 == 0 { [number * 2, number / 2] } else { [number + 1, number - 1] };
        wrong.into_iter().for_each(|wrong| self.add(self.record, bytes.clone(), wrong.to_string()));
    }

    fn expression(&mut self, expression: &Expr) {
        match &expression.kind {
            ExprKind::Int(number) => self.number(bytes(expression.span), *number),
            ExprKind::Name(name) => self.name(self.record, name),
            ExprKind::And(halves) => {
                halves.iter().for_each(|half| self.add(self.record, bytes(half.span), "true"))
            }
            ExprKind::Or(halves) => {
                halves.iter().for_each(|half| self.add(self.record, bytes(half.span), "false"))
            }
            _ => {}
        }
        expression.kind.operands().iter().for_each(|operand| self.expression(operand));
    }

    fn term(&mut self, term: &Term) {
        match &term.kind {
            TermKind::Int(number) => self.number(bytes(term.span), *number),
            TermKind::String(_) => self.template(bytes(term.span)),
            TermKind::Name(name) => self.name(self.record, name),
            TermKind::Computed(expression) => self.expression(expression),
            TermKind::Stated(_, term) | TermKind::Named(_, term) | TermKind::Assigned(_, term) => {
                self.term(term)
            }
            TermKind::Node(node) => self.node(node),
            TermKind::Block(steps, results) => {
                self.steps(steps);
                results.iter().for_each(|result| self.term(result));
            }
            TermKind::Variable(_) | TermKind::Field(..) | TermKind::Float(_) => {}
        }
    }

    /// A line of assembly loses a prefix, or two of its operands change places.
    fn template(&mut self, quoted: Range<usize>) {
        let (start, line) = (quoted.start + 1, self.text(quoted.start + 1..quoted.end - 1));
        let Some((first, rest)) = line.split_once(' ') else { return };
        if rest.starts_with(char::is_alphabetic) && rest.contains('$') && !first.ends_with(':') {
            self.add(self.record, start..quoted.end - 1, rest);
        }
        let mut operands = Vec::new();
        let mut at = start + first.len() + 1;
        for operand in rest.split(", ") {
            operands.push(at..at + operand.len());
            at += operand.len() + ", ".len();
        }
        self.swap(self.record, &operands);
    }

    fn node(&mut self, node: &Node) {
        let kind = if touches_memory_or_control(node) { Some(Kind::Effects) } else { self.record };
        if let Some(op) = Op::from_name(&node.head.text) {
            for other in neighbours(peers(self.description, op), op) {
                self.add(kind, bytes(node.head.span), self.description.op_name(other));
            }
        }
        node.subject.iter().for_each(|subject| self.name(kind, subject));
        self.swap(kind, &node.operands.iter().map(|operand| bytes(operand.span)).collect::<Vec<_>>());
        self.access(node);
        node.operands.iter().for_each(|operand| self.term(operand));
    }

    /// Changes the ordering that a node states, or its need for alignment.
    fn access(&mut self, node: &Node) {
        let orderings = || Ordering::ALL.into_iter().map(|ordering| ordering.name().unwrap_or_default());
        for attribute in node.attributes.iter().map(|attribute| &attribute.name) {
            if Ordering::named(&attribute.text).is_some() {
                orderings().for_each(|other| self.add(Some(Kind::Orderings), bytes(attribute.span), other));
            } else if attribute.text == "unaligned" {
                self.remove(Some(Kind::Effects), bytes(attribute.span), ',');
            }
        }
        if node.attributes.is_empty() {
            let end = node.subject.as_ref().map_or(node.head.span.end, |subject| subject.span.end + 1);
            let head = node.head.span.start as usize..end as usize;
            let with = |attribute: &str| format!("{}[{attribute}]", &self.file.text[head.clone()]);
            let (kind, texts): (_, Vec<_>) = match node.head.text.as_str() {
                name if name.starts_with("atomic_") => {
                    (Kind::Orderings, orderings().skip(1).map(with).collect())
                }
                name if name.ends_with("load") || name.ends_with("store") => {
                    (Kind::Effects, vec![with("unaligned")])
                }
                _ => return,
            };
            texts.into_iter().for_each(|text| self.add(Some(kind), head.clone(), text));
        }
    }

    /// A step that is there for its effect is dropped, repeated, or moved past the next.
    fn steps(&mut self, steps: &[Step]) {
        let kind = Some(Kind::Effects);
        let start = |step: &Step| {
            let term = step.term.span.start as usize;
            if step.names.is_empty() { term } else { self.file.text[..term].rfind("let ").unwrap_or(term) }
        };
        let parts: Vec<_> = steps.iter().map(|step| start(step)..step.term.span.end as usize).collect();
        for (index, step) in steps.iter().enumerate() {
            if step.names.is_empty() {
                self.remove(kind, parts[index].clone(), ';');
                self.add(kind, parts[index].clone(), format!("{0}; {0}", self.text(parts[index].clone())));
            }
            if steps[index..].iter().take(2).any(|step| step.names.is_empty()) {
                self.swap(kind, &parts[index..parts.len().min(index + 2)]);
            }
            self.term(&step.term);
        }
    }

    /// The result of a rule for an effect happens twice, or not at all.
    fn whole_result(&mut self, pattern: &Term, result: &Term) {
        let (TermKind::Node(root), TermKind::Node(_)) = (&pattern.kind, &result.kind) else { return };
        let Some(op) = Op::from_name(&root.head.text).filter(|op| op.is_effect()) else { return };
        let (kind, text) = (Some(Kind::Effects), self.text(bytes(result.span)));
        if op.signature().is_some_and(|signature| signature.results.is_empty()) {
            self.add(kind, bytes(result.span), format!("{{ {text}; {text}; }}"));
            self.add(kind, bytes(result.span), "{}");
        } else {
            self.add(kind, bytes(result.span), format!("{{ let _ = {text}; yield {text}; }}"));
        }
    }
}
