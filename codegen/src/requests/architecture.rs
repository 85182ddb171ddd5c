//! LLVM's processors and features for one architecture, as `vocabulary/architectures.txt` lists them.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use dag_core::description::Description;
use rustc_hash::FxHashMap;

use super::table::{Entry, Patterns, entries, fits};

/// What a feature asks of the code, where that means the same for every description.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    NoFloats,
    NoF80,
    NoVectors,
    AlignedAccesses,
    GlobalStackGuard,
    /// The widest float that a call passes in a float register has this many bits; none does, if it is 0.
    FloatArguments(u32),
    /// Some float is passed in a float register.
    HardFloatArguments,
}

pub struct Architecture {
    name: String,
    /// Reading them takes longer than compiling a small module, which may ask for none.
    tables: OnceLock<Arc<Tables>>,
}

#[derive(Default)]
struct Tables {
    /// Whether each feature makes a demand when it is on.
    demands: Patterns<bool>,
    /// By the name of the feature, with the state in which it has the need.
    needs: FxHashMap<&'static str, (bool, Need)>,
    /// Each lists some changes in its key, and the features, processors or parts of a triple that make them.
    implications: Vec<Entry>,
    processors: Vec<Entry>,
    triples: Vec<Entry>,
    /// Each has a feature as its key, and lists the demands that code with that feature meets.
    inclusions: Vec<Entry>,
    status_registers: Patterns<()>,
    lacking_routines: Vec<&'static str>,
    has_scalable_vectors: bool,
}

impl Tables {
    /// The last ones are kept, since a process seldom compiles for two architectures.
    fn of(name: &str) -> Arc<Tables> {
        static LAST: Mutex<Option<(String, Arc<Tables>)>> = Mutex::new(None);
        let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
        last.take_if(|(other, _)| other != name);
        last.get_or_insert_with(|| (name.into(), Tables::read(name).into())).1.clone()
    }

    fn read(name: &str) -> Tables {
        let mut tables = Tables::default();
        for entry in entries(include_str!("../../vocabulary/architectures.txt")) {
            if entry.section.split(' ').any(|pattern| fits(pattern, name)) {
                tables.add(entry);
            }
        }
        tables
    }

    fn add(&mut self, entry: Entry) {
        match entry.key.split_once(' ').unwrap_or((entry.key, "")) {
            ("ignored", _) => entry.words().for_each(|name| self.demands.insert(name, false)),
            ("refused", _) => entry.words().for_each(|name| self.demands.insert(name, true)),
            ("needs", condition) => {
                for (is_on, name) in entry.words().map(signed) {
                    self.demands.insert(name, false);
                    self.needs.insert(name, (is_on, need(condition)));
                }
            }
            ("implies", key) => self.implications.push(entry.with_key(key)),
            ("processors", key) => self.processors.push(entry.with_key(key)),
            ("triples", key) => self.triples.push(entry.with_key(key)),
            ("with", key) => self.inclusions.push(entry.with_key(key)),
            ("status", _) => entry.words().for_each(|name| self.status_registers.insert(name, ())),
            ("scalable", _) => self.has_scalable_vectors = true,
            ("libgcc", _) => self.lacking_routines.extend(entry.words()),
            (key, _) => unreachable!("`{key}` is no kind of entry"),
        }
    }
}

impl Architecture {
    /// That of `triple`, or else of the first triple that the description takes.
    pub fn of(description: &Description, triple: Option<&str>) -> Architecture {
        let triple = triple.or(description.triples.first().map(String::as_str)).unwrap_or_default();
        Architecture {
            name: triple.split(['-', '*']).next().unwrap_or_default().into(),
            tables: OnceLock::new(),
        }
    }

    fn tables(&self) -> &Tables {
        self.tables.get_or_init(|| Tables::of(&self.name))
    }

    /// Other compilers give a scalable vector the length of the processor's registers, which we don't know.
    pub fn has_scalable_vectors(&self) -> bool {
        self.tables().has_scalable_vectors
    }

    /// Whether the feature makes a demand when it is on. Gives nothing if LLVM has no such feature.
    pub fn is_demand(&self, feature: &str) -> Option<bool> {
        self.tables().demands.get(feature)
    }

    pub fn need(&self, feature: &str, is_on: bool) -> Option<Need> {
        self.tables().needs.get(feature).filter(|(state, _)| *state == is_on).map(|&(_, need)| need)
    }

    /// The changes that come with turning on a feature.
    pub fn implied_by(&self, feature: &str) -> impl Iterator<Item = &'static str> {
        listing(&self.tables().implications, feature).flat_map(str::split_whitespace)
    }

    /// The features with which a demand is met anyway.
    pub fn including(&self, demand: &str) -> impl Iterator<Item = &'static str> {
        listing(&self.tables().inclusions, demand)
    }

    /// The changes that come with a processor, if LLVM has one of that name.
    pub fn features_of_processor(&self, name: &str) -> Option<impl Iterator<Item = &'static str> + use<>> {
        listing(&self.tables().processors, name).next().map(str::split_whitespace)
    }

    pub fn features_of_triple(&self, triple: &str) -> Vec<&'static str> {
        triple
            .split_terminator('-')
            .flat_map(|part| listing(&self.tables().triples, part))
            .flat_map(str::split_whitespace)
            .collect()
    }

    /// Whether inline assembly may clobber this name without harm to any value.
    pub fn is_status_register(&self, name: &str) -> bool {
        self.tables().status_registers.get(name).is_some()
    }

    /// Whether the usual library routine for an intrinsic fails to do its job.
    pub fn lacks_routine(&self, intrinsic: &str) -> bool {
        self.tables().lacking_routines.contains(&intrinsic)
    }
}

/// The keys of the entries that list `name`.
fn listing(entries: &[Entry], name: &str) -> impl Iterator<Item = &'static str> {
    entries.iter().filter(move |entry| entry.words().any(|word| fits(word, name))).map(|entry| entry.key)
}

fn need(condition: &str) -> Need {
    match condition {
        "no floats" => Need::NoFloats,
        "no f80" => Need::NoF80,
        "no vectors" => Need::NoVectors,
        "aligned accesses" => Need::AlignedAccesses,
        "a global stack guard" => Need::GlobalStackGuard,
        "floats in integer registers" => Need::FloatArguments(0),
        "only f32 in float registers" => Need::FloatArguments(32),
        "f64 in float registers" => Need::FloatArguments(64),
        "floats in float registers" => Need::HardFloatArguments,
        _ => unreachable!("`{condition}` is no need"),
    }
}

/// Whether `+name` or `-name` turns the feature on, and its name.
pub fn signed(change: &str) -> (bool, &str) {
    (!change.starts_with('-'), change.trim_start_matches(['+', '-']))
}
