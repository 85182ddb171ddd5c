//! Definitions, references and symbols.

use std::collections::HashSet;
use std::sync::Arc;

use isel_dsl::Span;
use isel_dsl::syntax::tree::{Kind, Tree};
use serde_json::{Value, json};

use super::file::File;
use super::names::{Role, Space};
use super::project::{Mention, Place, Project, Symbol};
use super::uri;

pub fn definitions(place: &Place) -> Value {
    let Some(mention) = place.mention() else { return Value::Null };
    if mention.name.role == Role::Path {
        let start = json!({ "line": 0, "character": 0 });
        let path = place.file.included(&mention.name.range);
        let uri = place.project.file(&path).map_or_else(|| uri::from_path(&path), |file| file.uri.clone());
        return json!([{ "uri": uri, "range": { "start": start, "end": start } }]);
    }
    let symbols = place.project.symbols(mention);
    locations(symbols.iter().flat_map(|symbol| origins(&place.project, symbol, mention)))
}

/// Where a symbol comes from, given one of its mentions. For what a multiclass defines, the `defm`s follow.
pub fn origins<'p>(project: &'p Project, symbol: &Symbol, mention: Mention<'p>) -> Vec<Mention<'p>> {
    let file = mention.file;
    match symbol {
        Symbol::Global(space, name) => {
            Vec::from_iter(project.definitions(*space, name).flat_map(|definition| {
                let spelling = project.spellings(definition).iter().find(|(text, _)| text == name);
                std::iter::once(definition)
                    .chain(spelling.into_iter().flat_map(|(_, span)| defms(project, *span)))
            }))
        }
        Symbol::Local(_, start) => Vec::from_iter(file.names.at(*start).map(|name| Mention { file, name })),
        Symbol::Variable(_, _, name) => Vec::from_iter(binder(project, mention, name)),
        Symbol::Field(_) | Symbol::Other(_) => Vec::new(),
    }
}

/// The `defm`s in whose expansion a span was read.
fn defms(project: &Project, span: Span) -> impl Iterator<Item = Mention<'_>> {
    project.sources().expansions(span).filter_map(|link| {
        let (file, range) = project.locate(link.span)?;
        let name = file.names.all.iter().find(|name| name.range.start == range.start)?;
        (name.role == Role::Defines(Space::Defms)).then_some(Mention { file, name })
    })
}

/// The operand that a variable names, in its record or one of the classes, or else its first use in its item.
fn binder<'p>(project: &'p Project, mention: Mention<'p>, name: &str) -> Option<Mention<'p>> {
    let uses = |owner: Mention<'p>| {
        let (file, range) = (owner.file, owner.item().map_or(0..0, |item| item.range.clone()));
        let names = file
            .names
            .all
            .iter()
            .filter(move |it| it.role == Role::Variable && range.contains(&it.range.start));
        names.map(move |name| Mention { file, name }).filter(move |it| it.text() == name)
    };
    let is_declared = |it: &Mention| {
        let operand = it.file.trees_at(it.name.range.start).find(|tree| tree.kind == Kind::operand);
        operand
            .and_then(|it| it.child(Kind::variable))
            .is_some_and(|first| first.range.contains(&it.name.range.start))
    };
    let classes = project.lineage(project.bases(mention.file, mention.item()?)).0;
    std::iter::once(mention).chain(classes).flat_map(uses).find(is_declared).or_else(|| uses(mention).next())
}

/// The references of a `defm` are those of all that it defines.
pub fn references(place: &Place, with_definitions: bool) -> Value {
    let (project, Some(mention)) = (&*place.project, place.mention()) else { return Value::Null };
    let mut symbols = project.symbols(mention);
    if mention.name.role == Role::Defines(Space::Defms) {
        for other in project.mentions() {
            let Role::Defines(space) = other.name.role else { continue };
            let is_made = |span| defms(project, span).any(|defm| std::ptr::eq(defm.name, mention.name));
            let made = project.spellings(other).iter().filter(|(_, span)| is_made(*span));
            symbols.extend(made.map(|(text, _)| Symbol::Global(space, text.clone())));
        }
    }
    locations(project.mentions_of(&symbols).into_iter().filter(|it| with_definitions || !it.is_definition()))
}

fn locations<'p>(mentions: impl Iterator<Item = Mention<'p>>) -> Value {
    let mut seen = HashSet::new();
    let distinct = mentions.filter(|it| seen.insert(std::ptr::from_ref(it.name)));
    distinct.map(|it| it.file.location(&it.name.range)).collect()
}

/// The protocol's `SymbolKind` for an item that has a name.
fn symbol_kind(kind: Kind) -> Option<u8> {
    let (module, class, function, constant, object, operator) = (2, 5, 12, 14, 19, 25);
    Some(match kind {
        Kind::target => module,
        Kind::class | Kind::multiclass => class,
        Kind::function | Kind::hook | Kind::fragment => function,
        Kind::binding => constant,
        Kind::record | Kind::instance => object,
        Kind::rewrite => operator,
        _ => return None,
    })
}

pub fn symbols(file: &File) -> Value {
    symbols_of(file, &file.items).into()
}

/// The items of a loop or a condition stand beside those around it.
fn symbols_of(file: &File, items: &[Tree]) -> Vec<Value> {
    let symbol = |item: &Tree| {
        let inner =
            item.children_of(Kind::items).flat_map(|items| symbols_of(file, &items.children)).collect();
        let (Some(kind), [keyword, name, ..]) = (symbol_kind(item.kind), &item.children[..]) else {
            return inner;
        };
        vec![json!({
            "name": file.slice(&name.range),
            "detail": file.slice(&keyword.range),
            "kind": kind,
            "range": file.range(&item.range),
            "selectionRange": file.range(&name.range),
            "children": inner,
        })]
    };
    items.iter().flat_map(symbol).collect()
}

/// The definitions whose names contain the query, in either case.
pub fn search(projects: &[Arc<Project>], query: &str) -> Value {
    let (query, mut found) = (query.to_lowercase(), Vec::new());
    for project in projects {
        for mention in project.mentions().filter(|it| matches!(it.name.role, Role::Defines(_))) {
            let Some(kind) = mention.item().and_then(|item| symbol_kind(item.kind)) else { continue };
            for name in project.texts(mention).into_iter().filter(|it| it.to_lowercase().contains(&query)) {
                found.push(json!({ "name": name, "kind": kind, "location": mention.file.location(&mention.name.range) }));
            }
        }
    }
    found.into()
}
