//! Renames a symbol. Names can be put together, made by ranges and captured by terms, so the edits are tried on a copy,
//! and refused unless the description means what it did.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::file::File;
use super::names::{Role, Space, is_letter};
use super::project::{Mention, Place, Project, Symbol};

pub fn rename(place: &Place, new_name: &str) -> Result<Value, String> {
    let project = &*place.project;
    let mention = place.mention().ok_or("there is no name here")?;
    let new_name =
        new_name.strip_prefix('$').filter(|_| mention.name.role == Role::Variable).unwrap_or(new_name);
    if !new_name.chars().all(is_letter) || new_name.chars().next().is_none_or(char::is_numeric) {
        return Err(format!("`{new_name}` isn't a name"));
    }
    let (old_name, symbols) = (mention.text(), project.symbols(mention));
    if matches!(symbols[..], [] | [Symbol::Field(_) | Symbol::Other(_), ..]) {
        return Err(format!("this description doesn't define `{old_name}`"));
    }
    let mentions = project.mentions_of(&symbols);
    if let Some(other) =
        mentions.iter().find(|it| it.text().contains('{') || !project.spellings(**it).is_empty())
    {
        return Err(format!(
            "this name is put together as `{}`, so it must be changed by hand",
            other.text()
        ));
    }

    let in_file =
        |file: &File| Vec::from_iter(mentions.iter().copied().filter(|it| it.file.path == file.path));
    let renamed =
        Project::new(project.files.iter().map(|file| edited(file, &in_file(file), new_name)).collect());
    let refusal = |harm: String| format!("`{old_name}` can't become `{new_name}`: {harm}");
    compare(project, &renamed).map_err(refusal)?;
    if mention.name.role != Role::Variable
        && let Some((old, new)) = strings(project).zip(strings(&renamed)).find(|(old, new)| old != new)
    {
        return Err(refusal(format!("the text \"{old}\" would become \"{new}\"")));
    }

    let mut changes = Map::new();
    for file in project.files.iter().filter(|file| !in_file(file).is_empty()) {
        changes.insert(
            file.uri.clone(),
            in_file(file).iter().map(|it| file.edit(&it.name.range, new_name)).collect(),
        );
    }
    Ok(json!({ "changes": changes }))
}

fn edited(file: &Arc<File>, mentions: &[Mention], new_name: &str) -> Arc<File> {
    if mentions.is_empty() {
        return file.clone();
    }
    let mut text = file.text.clone();
    mentions.iter().rev().for_each(|it| text.replace_range(it.name.range.clone(), new_name));
    Arc::new(File::new(file.path.clone(), file.uri.clone(), text))
}

fn compare(before: &Project, after: &Project) -> Result<(), String> {
    if before.has_syntax_errors() {
        return Err("a syntax error may hide some of its uses".to_owned());
    }
    let errors = |project: &Project| {
        let syntax = project.files.iter().flat_map(|file| &file.syntax_errors);
        Vec::from_iter(
            syntax.chain(project.diagnostics()).filter(|it| it.is_error()).map(|it| it.message.clone()),
        )
    };
    let (old, new) = (errors(before), errors(after));
    if new.len() > old.len() {
        return Err(new.iter().find(|error| !old.contains(error)).unwrap_or(&new[0]).clone());
    }
    if groups(before) == groups(after) {
        Ok(())
    } else {
        Err("another name would then mean something else".to_owned())
    }
}

/// The strings in the fields of all records, into which `{x}` may have put a name.
fn strings(project: &Project) -> impl Iterator<Item = &str> {
    let entries = project.outline.records.iter().flat_map(|record| &record.entries);
    entries.flat_map(|entry| entry.split('"').skip(1).step_by(2))
}

/// For each mention, the position of the first that refers to the same symbol. Renaming must keep this.
fn groups(project: &Project) -> Vec<usize> {
    let mut first = HashMap::new();
    let group = |(position, mention)| {
        // The names that a `defm` makes change along with its own, and so do these.
        let symbols = match project.spellings(mention) {
            [] if mention.name.role != Role::Defines(Space::Defms) => project.symbols(mention),
            _ => Vec::new(),
        };
        *first.entry(symbols).or_insert(position)
    };
    project.mentions().enumerate().map(group).collect()
}
