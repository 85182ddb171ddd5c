//! The names to offer at a cursor. The editor narrows them down by what has been typed.

use std::collections::{BTreeMap, HashMap};

use isel_dsl::syntax::tree::Kind;
use isel_dsl::vocabulary::{self, Class};
use serde_json::{Value, json};

use super::cursor::{self, Expected};
use super::names::{Space, is_letter};
use super::project::{Mention, Place};
use super::{hover, manual};

// The protocol's `CompletionItemKind`s.
const FUNCTION: u8 = 3;
const FIELD: u8 = 5;
const VARIABLE: u8 = 6;
const CLASS: u8 = 7;
const KEYWORD: u8 = 14;
const CONSTANT: u8 = 21;
const OPERATOR: u8 = 24;

struct Offers<'p> {
    place: &'p Place,
    /// The first offer of a name hides the later ones, as its definition would.
    items: BTreeMap<&'p str, Value>,
}

pub fn complete(place: &Place, pages: &[&str]) -> Value {
    let mut offers = Offers { place, items: BTreeMap::new() };
    match cursor::expected(&place.file.text, place.offset) {
        Expected::Nothing => {}
        Expected::Item => {
            offers.add_all(vocabulary::ITEM_WORDS.iter().copied().chain(["let", "if"]), KEYWORD)
        }
        Expected::Field(classes) => offers.fields(classes, pages),
        Expected::Class => offers.classes(),
        Expected::Multiclass => offers.globals(Space::Templates, CLASS, |kind| kind == Kind::multiclass),
        Expected::Head { makes_instructions } => offers.heads(makes_instructions),
        Expected::Attribute => offers.add_all(vocabulary::attributes(), KEYWORD),
        Expected::Variable(start, classes) => offers.variables(start, classes),
        Expected::Value => {
            offers.locals();
            offers.globals(Space::Values, CONSTANT, |_| true);
            offers.records(|_| true);
            offers.globals(Space::Functions, FUNCTION, |_| true);
            offers.classes();
            offers.add_all(vocabulary::functions(), FUNCTION);
            offers.add_all(vocabulary::values(), CONSTANT);
            offers.add_all(vocabulary::heads(), OPERATOR);
        }
    }
    offers.items.into_values().collect()
}

impl<'p> Offers<'p> {
    fn add(&mut self, name: &'p str, kind: u8, detail: &str) -> &mut Value {
        self.items.entry(name).or_insert_with(|| json!({ "label": name, "kind": kind, "detail": detail }))
    }

    fn add_all(&mut self, names: impl Iterator<Item = &'static str>, kind: u8) {
        for name in names {
            let signature = hover::signature(name).filter(|_| kind == OPERATOR).unwrap_or_default();
            self.add(name, kind, signature.trim_matches('`'));
        }
    }

    fn locals(&mut self) {
        let file = &self.place.file;
        for name in file.names.locals_at(self.place.offset).map(|local| file.slice(&local.name)) {
            if name != "_" {
                self.add(name, VARIABLE, "");
            }
        }
    }

    fn globals(&mut self, space: Space, kind: u8, suits: impl Fn(Kind) -> bool) {
        for (name, definition) in self.place.project.globals(space) {
            if definition.item().is_some_and(|item| suits(item.kind)) {
                self.add(name, kind, "");
            }
        }
    }

    fn classes(&mut self) {
        self.globals(Space::Templates, CLASS, |kind| kind == Kind::class);
        self.add_all(
            Class::ALL.iter().map(|class| class.name()).filter(|it| Class::from_name(it).is_some()),
            CLASS,
        );
    }

    /// Fragments, and the records of a suitable class or of one that an error hides.
    fn records(&mut self, suits: impl Fn(Class) -> bool) {
        let project = &self.place.project;
        let records: HashMap<&str, _> = project.outline.records.iter().map(|it| (&*it.name, it)).collect();
        for (name, _) in project.globals(Space::Heads) {
            match records.get(name) {
                Some(record) if suits(record.class) => {
                    let sem = record
                        .entries
                        .iter()
                        .find_map(|entry| entry.strip_prefix("sem = ")?.strip_suffix(';'));
                    self.add(name, CONSTANT, sem.unwrap_or(record.class.name()));
                }
                Some(_) => {}
                None => drop(self.add(name, CONSTANT, "")),
            }
        }
    }

    fn heads(&mut self, makes_instructions: bool) {
        self.locals();
        if makes_instructions {
            self.records(|class| matches!(class, Class::Inst | Class::Form | Class::Relocation));
            self.add_all(["view"].into_iter(), OPERATOR);
        } else {
            // A list of operands starts as a term does.
            self.records(|class| {
                matches!(
                    class,
                    Class::Node
                        | Class::State
                        | Class::RegClass
                        | Class::Imm
                        | Class::Operand
                        | Class::AsmOperand
                )
            });
            self.add_all(vocabulary::heads(), OPERATOR);
        }
    }

    fn fields(&mut self, classes: Vec<&'p str>, pages: &[&str]) {
        let class = match classes.is_empty() {
            true => Some(Class::Target),
            false => self.place.project.lineage(self.spelled(classes)).1,
        };
        let Some(class) = class else { return };
        for field in class.fields() {
            let is_required = class.required_fields().any(|required| required == field);
            let item = self.add(field, FIELD, if is_required { "required" } else { "" });
            if let Some(text) = manual::field(pages, class, field) {
                item["documentation"] = json!({ "kind": "markdown", "value": text });
            }
        }
    }

    /// The names that these come to anywhere in the file, if they have `{x}` in them.
    fn spelled(&self, mut names: Vec<&'p str>) -> Vec<&'p str> {
        let (project, file) = (&self.place.project, &self.place.file);
        let mentions = file.names.all.iter().map(|name| Mention { file, name });
        let spellings = mentions.filter(|it| names.contains(&it.text())).flat_map(|it| project.spellings(it));
        names.extend(Vec::from_iter(spellings.map(|(text, _)| &**text)));
        names
    }

    /// Those that the item has before the cursor, and those of its classes.
    fn variables(&mut self, start: usize, classes: Vec<&'p str>) {
        let Place { project, file, offset } = self.place;
        let classes = project.lineage(self.spelled(classes)).0.into_iter();
        let texts = classes.filter_map(|class| Some(class.file.slice(&class.item()?.range)));
        for text in texts.chain([file.slice(&(start..cursor::word_start(&file.text, *offset)))]) {
            let names =
                text.split('$').skip(1).filter_map(|rest| rest.split(|letter| !is_letter(letter)).next());
            for name in names.filter(|name| !name.is_empty()) {
                self.add(name, VARIABLE, "");
            }
        }
    }
}
