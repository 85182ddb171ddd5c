//! A description with all of its files, and what each name in them refers to.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use isel_dsl::outline::Outline;
use isel_dsl::syntax::tree::{Kind, Tree};
use isel_dsl::vocabulary::Class;
use isel_dsl::{Diagnostic, Input, Loaded, Program, Sources, Span};

use super::file::File;
use super::names::{Name, Role, Space};

/// What a request is about.
pub struct Place {
    pub project: Arc<Project>,
    pub file: Arc<File>,
    pub offset: usize,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Symbol {
    Global(Space, String),
    /// Where it is bound.
    Local(PathBuf, usize),
    /// `$x` in the item that starts here.
    Variable(PathBuf, usize, String),
    Field(String),
    /// It is built in, or unknown.
    Other(String),
}

/// A name in a file.
#[derive(Clone, Copy)]
pub struct Mention<'p> {
    pub file: &'p File,
    pub name: &'p Name,
}

impl<'p> Mention<'p> {
    pub fn text(self) -> &'p str {
        self.file.slice(&self.name.range)
    }

    pub fn item(self) -> Option<&'p Tree> {
        self.file.item_at(self.name.range.start)
    }

    pub fn is_definition(self) -> bool {
        matches!(self.name.role, Role::Defines(_) | Role::Binds)
    }
}

pub struct Project {
    /// The main file is the first.
    pub files: Vec<Arc<File>>,
    pub outline: Outline,
    /// Made of the repaired files.
    pub program: Result<Program, Box<Loaded>>,
    checked: OnceLock<Vec<Diagnostic>>,
    /// For each file, what the name with `{x}` that starts at an offset comes to, and in which expansion.
    spellings: HashMap<PathBuf, HashMap<usize, Vec<(String, Span)>>>,
    /// The file and the position among its names of each definition of a global name.
    globals: HashMap<(Space, String), Vec<(usize, usize)>>,
}

impl Project {
    pub fn new(files: Vec<Arc<File>>) -> Project {
        let texts = files.iter().map(|file| (file.path.clone(), file.repaired.clone()));
        let (outline, program) = isel_dsl::outline(&Input::file(&files[0].path).replacing(texts.collect()));
        let (checked, spellings, globals) = Default::default();
        let mut project = Project { files, outline, program, checked, spellings, globals };
        project.spellings = project.index_spellings();
        project.globals = project.index_globals();
        project
    }

    fn index_spellings(&self) -> HashMap<PathBuf, HashMap<usize, Vec<(String, Span)>>> {
        let mut index: HashMap<_, HashMap<_, Vec<_>>> = HashMap::new();
        let mut seen = HashSet::new();
        for (span, text) in self.sources().spellings.iter().flatten() {
            let Some(path) = &self.sources().file(span.file).path else { continue };
            if seen.insert((span.within(None), text)) {
                let names = index.entry(path.clone()).or_default();
                names.entry(span.start as usize).or_default().push((text.clone(), *span));
            }
        }
        index
    }

    fn index_globals(&self) -> HashMap<(Space, String), Vec<(usize, usize)>> {
        let mut index: HashMap<_, Vec<_>> = HashMap::new();
        for (number, file) in self.files.iter().enumerate() {
            for (position, name) in file.names.all.iter().enumerate() {
                let Role::Defines(space) = name.role else { continue };
                for text in self.texts(Mention { file, name }) {
                    index.entry((space, text.to_owned())).or_default().push((number, position));
                }
            }
        }
        index
    }

    pub fn sources(&self) -> &Sources {
        self.program.as_ref().map_or_else(|failed| &failed.sources, |program| &program.sources)
    }

    pub fn has_syntax_errors(&self) -> bool {
        self.files.iter().any(|file| !file.syntax_errors.is_empty())
    }

    /// What `isel check` says of the repaired files.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        match &self.program {
            Ok(program) => self.checked.get_or_init(|| isel_dsl::diagnose(program)),
            Err(failed) => &failed.diagnostics,
        }
    }

    pub fn file(&self, path: &Path) -> Option<&Arc<File>> {
        self.files.iter().find(|file| file.path == path)
    }

    /// A span of the prelude has no place.
    pub fn locate(&self, span: Span) -> Option<(&File, Range<usize>)> {
        let file = self.file(self.sources().files().get(span.file.index())?.path.as_ref()?)?;
        Some((file, span.start as usize..span.end as usize))
    }

    /// Whether a span starts where a name does.
    pub fn is_at(&self, span: Span, mention: Mention) -> bool {
        span.start as usize == mention.name.range.start
            && self.sources().file(span.file).path.as_ref() == Some(&mention.file.path)
    }

    pub fn mentions(&self) -> impl Iterator<Item = Mention<'_>> {
        self.files.iter().flat_map(|file| file.names.all.iter().map(|name| Mention { file, name }))
    }

    pub fn spellings(&self, mention: Mention) -> &[(String, Span)] {
        let names = self.spellings.get(&mention.file.path);
        let found = names.and_then(|names| names.get(&mention.name.range.start));
        found.filter(|all| all[0].1.end as usize == mention.name.range.end).map_or(&[], |all| all)
    }

    /// The names that a mention stands for.
    pub fn texts<'p>(&'p self, mention: Mention<'p>) -> Vec<&'p str> {
        match self.spellings(mention) {
            [] => vec![mention.text()],
            spellings => spellings.iter().map(|(text, _)| &**text).collect(),
        }
    }

    pub fn symbols(&self, mention: Mention) -> Vec<Symbol> {
        let (Mention { file, name }, written) = (mention, mention.text());
        let global = |spaces: &[Space]| {
            let symbol = |text: &str| {
                let space =
                    spaces.iter().find(|&&space| self.globals.contains_key(&(space, text.to_owned())));
                space.map_or(Symbol::Other(text.to_owned()), |&space| Symbol::Global(space, text.to_owned()))
            };
            self.texts(mention).into_iter().map(symbol).collect()
        };
        match name.role {
            Role::Defines(space) | Role::Uses(space) => global(&[space]),
            Role::Binds => vec![Symbol::Local(file.path.clone(), name.range.start)],
            Role::Value => {
                let locals =
                    file.names.locals_at(name.range.start).filter(|it| file.slice(&it.name) == written);
                match locals.max_by_key(|local| local.scope.start) {
                    Some(local) => vec![Symbol::Local(file.path.clone(), local.name.start)],
                    None => global(&[Space::Values, Space::Heads]),
                }
            }
            Role::Variable => {
                let item = mention.item().map_or(0, |item| item.range.start);
                vec![Symbol::Variable(file.path.clone(), item, written.to_owned())]
            }
            Role::Field => vec![Symbol::Field(written.to_owned())],
            Role::Path => Vec::new(),
        }
    }

    pub fn mentions_of(&self, symbols: &[Symbol]) -> Vec<Mention<'_>> {
        let wanted: HashSet<&Symbol> = symbols.iter().collect();
        self.mentions()
            .filter(|&mention| self.symbols(mention).iter().any(|it| wanted.contains(it)))
            .collect()
    }

    pub fn definitions(&self, space: Space, name: &str) -> impl Iterator<Item = Mention<'_>> + use<'_> {
        self.globals.get(&(space, name.to_owned())).into_iter().flatten().map(|&at| self.mention(at))
    }

    /// Each global name of a space, with its first definition.
    pub fn globals(&self, space: Space) -> impl Iterator<Item = (&str, Mention<'_>)> {
        let names = self.globals.iter().filter(move |((other, _), _)| *other == space);
        names.map(|((_, name), places)| (&**name, self.mention(places[0])))
    }

    fn mention(&self, (file, name): (usize, usize)) -> Mention<'_> {
        Mention { file: &self.files[file], name: &self.files[file].names.all[name] }
    }

    /// The classes that these names stand for, and then those that they derive from, with any built-in ones apart.
    pub fn lineage<'p>(&'p self, mut names: Vec<&'p str>) -> (Vec<Mention<'p>>, Option<Class>) {
        let (mut classes, mut built_in, mut next) = (Vec::new(), None, 0);
        while let Some(&name) = names.get(next) {
            next += 1;
            let Some(class) = self.definitions(Space::Templates, name).next() else {
                built_in = built_in.or(Class::from_name(name));
                continue;
            };
            classes.push(class);
            for base in class.item().map_or(Vec::new(), |item| self.bases(class.file, item)) {
                if !names.contains(&base) {
                    names.push(base);
                }
            }
        }
        (classes, built_in)
    }

    /// The names of the classes that a record, a class or a record in place is written with.
    pub fn bases<'p>(&'p self, file: &'p File, record: &Tree) -> Vec<&'p str> {
        let bases = record.children_of(Kind::bases).flat_map(|bases| &bases.children);
        let bases = bases.chain(Some(record).filter(|it| it.kind == Kind::in_place));
        let names = bases.filter_map(|base| base.child(Kind::name));
        let names = names.filter_map(|name| file.names.all.iter().find(|it| it.range == name.range));
        names.flat_map(|name| self.texts(Mention { file, name })).collect()
    }
}

impl Place {
    pub fn mention(&self) -> Option<Mention<'_>> {
        Some(Mention { file: &self.file, name: self.file.names.at(self.offset)? })
    }
}
