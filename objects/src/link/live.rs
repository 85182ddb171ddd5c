//! Finds the sections that a program uses, and who wants each.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};
use wildmatch::WildMatch;

use super::input::{Home, Inputs, Kind, Section, SectionId, SymbolId, is_within};
use super::symbols::{BOUNDS, bounded_section};
use super::{LinkError, Linker};
use crate::MAX_ERRORS;
use crate::header::shown;

/// Nothing refers to these, and the start-up code runs them.
pub const ARRAYS: [&str; 2] = [".init_array", ".fini_array"];
/// Other ways to run code at the start or the end, which the start-up code doesn't know.
const UNRUN: [&str; 3] = [".ctors", ".dtors", ".preinit_array"];
/// How many steps of a chain of users a message gives.
const MOST_STEPS: usize = 4;

/// Why something is linked.
#[derive(Clone, Copy)]
pub enum Reason {
    /// The program starts there, or asks for it to be kept.
    Root,
    /// This place refers to it.
    UsedAt(SectionId, u64),
}

pub struct Liveness<'l> {
    /// For each section that is in use, the first reason that was found.
    pub reasons: Vec<Option<Reason>>,
    pub missing: Vec<(&'l str, Reason)>,
}

struct Tracer<'l> {
    inputs: &'l Inputs,
    live: Liveness<'l>,
    pending: VecDeque<SectionId>,
    undefined: FxHashSet<&'l str>,
    by_name: FxHashMap<&'l str, Vec<SectionId>>,
}

impl<'l> Liveness<'l> {
    pub fn trace(linker: &'l Linker) -> Liveness<'l> {
        let inputs = &linker.inputs;
        let live = Liveness { reasons: vec![None; inputs.sections.len()], missing: Vec::new() };
        let (pending, undefined, by_name) = Default::default();
        let mut tracer = Tracer { inputs, live, pending, undefined, by_name };
        let listed = linker.hardware.memories.iter().flat_map(|memory| &memory.sections);
        let patterns = Vec::from_iter(listed.map(|pattern| WildMatch::new(pattern)));
        for (id, section) in (0..).map(SectionId::new).zip(&inputs.sections) {
            tracer.by_name.entry(&section.name).or_default().push(id);
            let is_run = ARRAYS.iter().chain(&UNRUN).any(|family| is_within(&section.name, family));
            if section.is_retained || is_run || patterns.iter().any(|it| it.matches(&section.name)) {
                tracer.keep(id, Reason::Root);
            }
        }
        for name in &linker.roots {
            tracer.want(name, inputs.definitions.get(name).copied(), false, Reason::Root);
        }
        while let Some(id) = tracer.pending.pop_front() {
            for relocation in &inputs[id].relocations {
                let Some(symbol) = relocation.symbol else { continue };
                let reason = Reason::UsedAt(id, relocation.offset);
                tracer.want(
                    &inputs[symbol].name,
                    inputs.definition(symbol),
                    inputs[symbol].is_weak(),
                    reason,
                );
            }
        }
        tracer.live
    }

    pub fn sections(&self) -> impl Iterator<Item = SectionId> {
        (0..).map(SectionId::new).zip(&self.reasons).filter_map(|(id, reason)| reason.map(|_| id))
    }

    /// Who wants something, and who wants them.
    pub fn chain(&self, inputs: &Inputs, reason: Reason) -> Option<String> {
        let place = |reason| {
            if let Reason::UsedAt(section, offset) = reason { Some((section, offset)) } else { None }
        };
        let users = std::iter::successors(place(reason), |&(user, _)| place(self.reasons[user.index()]?));
        let users = Vec::from_iter(users.take(MOST_STEPS).map(|(user, offset)| inputs.place(user, offset)));
        (!users.is_empty()).then(|| format!("wanted by {}", users.join(", for ")))
    }

    pub fn errors(&self, inputs: &Inputs) -> Vec<LinkError> {
        let missing =
            self.missing.iter().map(|&(name, reason)| (format!("nothing defines `{}`", shown(name)), reason));
        // A description's `constructor_entry` may list the functions of an array again, for other start-up code.
        let is_repeated = |list: &Section| {
            let Some(kind) = UNRUN[..ARRAYS.len()].iter().position(|&it| it == list.name) else {
                return false;
            };
            self.sections()
                .any(|id| inputs[id].file == list.file && is_within(&inputs[id].name, ARRAYS[kind]))
        };
        let unsupported = self.sections().filter_map(|id| {
            let what = match &inputs[id] {
                section if section.is_thread_local => "is thread-local, and an image has no threads",
                section if UNRUN.iter().any(|it| is_within(&section.name, it)) && !is_repeated(section) => {
                    "would never be run, since only `.init_array` and `.fini_array` are"
                }
                _ => return None,
            };
            Some((format!("{} {what}", inputs.place(id, 0)), self.reasons[id.index()]?))
        });
        let error = |(message, reason)| {
            let why = self.chain(inputs, reason).unwrap_or("the image starts there, or must keep it".into());
            LinkError { message, notes: vec![why], help: None }
        };
        missing.chain(unsupported).take(MAX_ERRORS).map(error).collect()
    }
}

impl<'l> Tracer<'l> {
    fn keep(&mut self, id: SectionId, reason: Reason) {
        let is_placed = !matches!(self.inputs[id].kind, Kind::Debug | Kind::Ignored);
        if is_placed && self.live.reasons[id.index()].is_none() {
            self.live.reasons[id.index()] = Some(reason);
            self.pending.push_back(id);
        }
    }

    fn want(&mut self, name: &'l str, definition: Option<SymbolId>, is_weak: bool, reason: Reason) {
        match definition.map(|symbol| self.inputs[symbol].home) {
            Some(Home::Section(section)) => self.keep(section, reason),
            Some(_) => {}
            None if let Some(bounded) = bounded_section(name).and_then(|it| self.by_name.get_mut(it)) => {
                std::mem::take(bounded).into_iter().for_each(|section| self.keep(section, reason));
            }
            None if is_weak || BOUNDS.contains(&name) || !self.undefined.insert(name) => {}
            None => self.live.missing.push((name, reason)),
        }
    }
}
