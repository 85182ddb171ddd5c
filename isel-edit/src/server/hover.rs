//! What is shown about the name under the pointer.

use dag_core::op::Op;
use dag_core::rule::Rule;
use isel_dsl::diagnostic::{counted, either};
use isel_dsl::outline::ExpandedRecord;
use isel_dsl::syntax::tree::{Kind, Tree};
use isel_dsl::vocabulary::{self, Class};
use serde_json::{Value, json};

use super::names::{Role, Space};
use super::project::{Mention, Place, Project, Symbol};
use super::{Services, manual, navigate};

/// Of the records or rules that one name with `{x}` stands for, so many are shown.
const MOST_SHOWN: usize = 4;
const MOST_LINES: usize = 30;

pub fn hover(place: &Place, services: &Services) -> Value {
    let (project, Some(mention)) = (&*place.project, place.mention()) else { return Value::Null };
    let symbols = project.symbols(mention);
    let paragraphs = |symbol| {
        let all = describe(project, symbol, mention, services);
        Vec::from_iter(all.into_iter().filter(|paragraph| !paragraph.is_empty())).join("\n\n")
    };
    let mut parts: Vec<String> = symbols.iter().take(MOST_SHOWN).map(paragraphs).collect();
    parts.retain(|part| !part.is_empty());
    parts.dedup();
    if parts.is_empty() {
        return Value::Null;
    }
    parts.extend(
        (symbols.len() > MOST_SHOWN).then(|| format!("It stands for {} more.", symbols.len() - MOST_SHOWN)),
    );
    let contents = json!({ "kind": "markdown", "value": parts.join("\n\n") });
    json!({ "contents": contents, "range": place.file.range(&mention.name.range) })
}

fn describe(project: &Project, symbol: &Symbol, mention: Mention, services: &Services) -> Vec<String> {
    let origin = navigate::origins(project, symbol, mention).first().copied();
    match (symbol, origin) {
        (Symbol::Global(Space::Rules, name), Some(origin)) => {
            let types = variables(project, origin, |typed| typed == name, None);
            vec![documentation(origin), types.join(", "), proof(project, name, services)]
        }
        (Symbol::Global(space, name), Some(origin)) => {
            let mut records = project.outline.records.iter();
            match records
                .find(|it| *space == Space::Heads && it.name == *name && project.is_at(it.span, origin))
            {
                Some(record) => vec![expanded(record), documentation(origin), facts(project, name)],
                None => vec![written(origin), documentation(origin)],
            }
        }
        (Symbol::Local(..), Some(origin)) => vec![written(origin)],
        (Symbol::Variable(_, _, name), _) => variables(project, mention, |_| true, Some(name)),
        (Symbol::Field(name), _) => Vec::from_iter(
            class_around(project, mention).and_then(|class| manual::field(services.manual, class, name)),
        ),
        (Symbol::Other(name), _) => built_in(name, mention.name.role, services.manual),
        _ => Vec::new(),
    }
}

fn code(text: &str) -> String {
    let mut lines: Vec<&str> = text.lines().collect();
    if lines.len() > MOST_LINES {
        lines.splice(MOST_LINES.., ["// ..."]);
    }
    format!("```isel\n{}\n```", lines.join("\n"))
}

fn tidy(text: &str) -> String {
    code(&crate::format(text).unwrap_or_else(|_| text.to_owned()))
}

fn expanded(ExpandedRecord { name, class, entries, .. }: &ExpandedRecord) -> String {
    tidy(&format!("def {name} : {} {{ {} }}", class.name(), entries.join(" ")))
}

/// The definition as it is written. For a parameter or a loop variable, that is what comes before the braces.
fn written(origin: Mention) -> String {
    let (file, offset) = (origin.file, origin.name.range.start);
    let lets = file.trees_at(offset).filter(|tree| matches!(tree.kind, Kind::binding | Kind::local));
    let is_its_own = |tree: &&Tree| tree.children[1].range == origin.name.range;
    if let Some(binding) = lets.filter(is_its_own).last() {
        return tidy(&format!("{};", file.slice(&binding.range).trim_end_matches(';')));
    }
    let Some(item) = origin.item() else { return String::new() };
    let braces = item
        .children
        .iter()
        .find(|it| matches!(it.kind, Kind::items | Kind::body) && offset < it.range.start);
    match braces.filter(|_| origin.name.role == Role::Binds) {
        Some(braces) => code(file.slice(&(item.range.start..braces.range.start)).trim_end()),
        None => tidy(file.slice(&item.range)),
    }
}

/// The `///` lines above an item.
fn documentation(origin: Mention) -> String {
    let before =
        origin.item().map_or("", |item| origin.file.text[..item.range.start].trim_end_matches([' ', '\t']));
    let mut lines: Vec<&str> =
        before.lines().rev().map_while(|line| line.trim().strip_prefix("///")).collect();
    lines.reverse();
    lines.concat().trim().to_owned()
}

/// What the build works out about an instruction.
fn facts(project: &Project, name: &str) -> String {
    let mut insts = project.program.iter().flat_map(|program| &program.description.insts);
    let Some(inst) = insts.find(|inst| inst.name == name) else { return String::new() };
    format!("It costs {}, and takes at most {}.", inst.cost, counted(inst.size as usize, "byte"))
}

/// The types that inference gave the variables of the item around a mention, over all of its uses and instances.
fn variables(
    project: &Project,
    mention: Mention,
    is_wanted: impl Fn(&str) -> bool,
    only: Option<&str>,
) -> Vec<String> {
    let Some(item) = mention.item() else { return Vec::new() };
    let derives = |span| {
        let Some((file, range)) = project.locate(span) else { return false };
        let bases = file.item_at(range.start).map_or(Vec::new(), |record| project.bases(file, record));
        let mut classes = project.lineage(bases).0.into_iter();
        classes.any(|class| class.item().is_some_and(|it| std::ptr::eq(it, item)))
    };
    let is_inside = |span| {
        project
            .locate(span)
            .is_some_and(|(file, at)| file.path == mention.file.path && item.range.contains(&at.start))
    };
    let typings = project.outline.typings.iter().filter(|typing| is_wanted(&typing.name));
    let typings = typings.filter(|it| is_inside(it.span) || item.kind == Kind::class && derives(it.span));
    let mut found: Vec<(&str, Vec<&str>)> = Vec::new();
    for (name, ty) in
        typings.flat_map(|it| &it.variables).filter(|(name, _)| only.is_none_or(|only| only == name))
    {
        match found.iter_mut().find(|(known, _)| known == name) {
            Some((_, types)) if types.contains(&&**ty) => {}
            Some((_, types)) => types.push(ty),
            None => found.push((name, vec![ty])),
        }
    }
    found.iter().map(|(name, types)| format!("`${name}` is {}", either(types))).collect()
}

fn proof(project: &Project, name: &str, services: &Services) -> String {
    let Ok(program) = &project.program else { return String::new() };
    let is_wanted = |rule: &&Rule| rule.name == name && !rule.from_prelude && !rule.from_sem;
    let mut instances: Vec<&Rule> = program.rules.iter().filter(is_wanted).collect();
    instances.sort_by_key(|rule| rule.instance.iter().map(|ty| ty.bits()).sum::<u32>());
    match instances.is_empty() {
        true => String::new(),
        false => format!("`{name}` is {}.", (services.prove)(&program.description, &instances)),
    }
}

fn class_around(project: &Project, field: Mention) -> Option<Class> {
    let is_record = |kind| matches!(kind, Kind::target | Kind::record | Kind::class | Kind::in_place);
    let record = field.file.trees_at(field.name.range.start).filter(|tree| is_record(tree.kind)).last()?;
    if record.kind == Kind::target {
        Some(Class::Target)
    } else {
        project.lineage(project.bases(field.file, record)).1
    }
}

fn built_in(name: &str, role: Role, pages: &[&str]) -> Vec<String> {
    let quoted =
        |names: &mut dyn Iterator<Item = &str>| Vec::from_iter(names.map(|it| format!("`{it}`"))).join(", ");
    let is_value = || {
        vocabulary::heads().chain(vocabulary::attributes()).chain(vocabulary::values()).any(|it| it == name)
    };
    match role {
        Role::Uses(Space::Functions) => Vec::from_iter(manual::built_in(pages, name, true)),
        Role::Uses(Space::Templates) => {
            Vec::from_iter(Class::from_name(name).map(|class| match class.fields().next() {
                Some(_) => format!("A built-in class, with the fields {}.", quoted(&mut class.fields())),
                None => "A built-in class without fields.".to_owned(),
            }))
        }
        Role::Value if is_value() => {
            signature(name).into_iter().chain(manual::built_in(pages, name, false)).collect()
        }
        _ => Vec::new(),
    }
}

/// Such as `(add T, T) -> T`.
pub fn signature(name: &str) -> Option<String> {
    let signature = Op::from_name(name)?.signature()?;
    let list = |slots: &[_]| Vec::from_iter(slots.iter().map(|slot| format!(" {slot:?}"))).join(",");
    let arrow = if signature.results.is_empty() { "" } else { " ->" };
    Some(format!("`({name}{}){arrow}{}`", list(signature.operands), list(signature.results)))
}
