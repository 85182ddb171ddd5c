//! Chooses the symbols of the file, and puts them in an order that depends only on what they are.

use assembly::SymbolId;
use assembly::syntax::{Binding, SymbolType, Visibility, elf};

use super::contents::Contents;
use super::locate::{Base, Locator};
use super::relocations::Target;
use crate::draft::{Definition, SectionId};
use crate::{Error, MAX_ERRORS};

#[derive(Clone, Copy)]
pub struct Entry<'d> {
    /// A label has none, and is called after its position.
    pub name: Option<&'d str>,
    pub binding: Binding,
    pub visibility: Visibility,
    pub ty: SymbolType,
    pub home: Home,
    pub value: u64,
    pub size: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Home {
    Section(SectionId),
    Absolute,
    Common,
    Undefined,
}

#[derive(Default)]
pub struct SymbolTable<'d> {
    /// The local ones come first.
    pub entries: Vec<Entry<'d>>,
    /// For each symbol of the draft that has an entry, its position.
    pub positions: Vec<Option<u32>>,
}

/// How relocations refer to a symbol.
#[derive(Clone, Copy, Default)]
struct Uses {
    strongly: bool,
    weakly: bool,
    as_thread_local: bool,
}

pub fn build<'d>(
    locator: &Locator<'d, '_>,
    sections: &[Contents],
    errors: &mut Vec<Error>,
) -> SymbolTable<'d> {
    let (draft, symbols) = (locator.draft, &locator.draft.symbols);
    let prefix = &draft.isa.description.assembler.private_prefix;
    let mut uses = vec![Uses::default(); symbols.all.len()];
    for relocation in sections.iter().flat_map(|section| &section.relocations) {
        if let Target::Symbol(symbol) = relocation.target {
            let uses = &mut uses[symbol.index()];
            *(if relocation.is_weak { &mut uses.weakly } else { &mut uses.strongly }) = true;
            uses.as_thread_local |= draft.isa.set[relocation.fixup].thread_local;
        }
    }
    // ELF's usual prefix is private on every target.
    let is_private = |name: &str| name.starts_with(".L") || !prefix.is_empty() && name.starts_with(prefix);
    let is_public = |name: &str, id: SymbolId| !is_private(name) || !symbols[id].is_local();
    let (mut has_name, mut chosen) = (vec![false; symbols.all.len()], Vec::new());
    let mut choose = |id: SymbolId, name| match entry(locator, id, name, uses[id.index()]) {
        Ok(entry) => chosen.extend(entry.map(|entry| (entry, id))),
        Err(message) if errors.len() < MAX_ERRORS => {
            errors.push(Error::new(symbols[id].site, message(&symbols.describe(id))))
        }
        Err(_) => {}
    };
    for (name, id) in symbols.names.iter().filter(|&(name, id)| is_public(name, id)) {
        has_name[id.index()] = true;
        choose(id, Some(name));
    }
    let labels = uses.iter().zip(&has_name).enumerate();
    labels
        .filter(|(_, (uses, has_name))| (uses.strongly || uses.weakly) && !**has_name)
        .for_each(|(at, _)| choose(SymbolId::new(at), None));
    // Sorting small keys is quicker than moving the entries.
    let rank = |entry: &Entry| (entry.binding != Binding::Local, entry.home, entry.value);
    let mut order = Vec::from_iter(chosen.iter().map(|it| (rank(&it.0), it)));
    order.sort_by(|(rank, (one, _)), (other_rank, (other, _))| {
        rank.cmp(other_rank).then_with(|| (one.name, one.ty).cmp(&(other.name, other.ty)))
    });
    let mut table =
        SymbolTable { entries: Vec::with_capacity(chosen.len()), positions: vec![None; uses.len()] };
    let mut last_label = None;
    for (_, &(entry, id)) in order {
        // Labels at one place share an entry.
        let label = entry.name.is_none().then_some((entry.home, entry.value, entry.ty));
        if label.is_none() || label != last_label {
            table.entries.push(entry);
        }
        last_label = label;
        table.positions[id.index()] = Some(table.entries.len() as u32 - 1);
    }
    table
}

/// A message that still needs the words for its symbol.
type Complaint = Box<dyn Fn(&str) -> String>;

fn entry<'d>(
    locator: &Locator,
    id: SymbolId,
    name: Option<&'d str>,
    uses: Uses,
) -> Result<Option<Entry<'d>>, Complaint> {
    let complain =
        |text: &'static str| Err(Box::new(move |symbol: &str| format!("{symbol} {text}")) as Complaint);
    let because =
        |why: String| Box::new(move |symbol: &str| format!("{symbol} can't be defined: {why}")) as Complaint;
    let symbol = &locator.draft.symbols[id];
    let (attributes, location) = (symbol.attributes(), locator.symbol(id).map_err(because)?);
    let is_used = uses.strongly || uses.weakly;
    let (home, value) = match (&symbol.definition, location.base) {
        (Definition::WeakAlias(_), _) if is_used => {
            return complain("is a weak reference to another weak reference");
        }
        (Definition::WeakAlias(_), _) => return Ok(None),
        (&Definition::Common { align }, _) => (Home::Common, align),
        (Definition::Absent, _)
            if is_used && (name.is_none() || attributes.binding == Some(Binding::Local)) =>
        {
            return complain("is used, but never defined");
        }
        (Definition::Absent, _) if is_used || !symbol.is_local() => (Home::Undefined, 0),
        (_, Base::External(_)) if symbol.is_local() => return Ok(None),
        (_, Base::External(_)) => {
            return complain("can't be exported, since it stands for a symbol of another file");
        }
        (_, Base::Absolute) => (Home::Absolute, location.offset as u64),
        (_, Base::Section(section)) => (Home::Section(section), location.offset as u64),
    };
    if name.is_some_and(|name| name.is_empty() || name.contains('\0')) {
        return complain("is no name that an object can hold");
    }
    let size = locator.aliased(id).find_map(|symbol| symbol.attributes().size).filter(|_| name.is_some());
    let size = size.map(|size| locator.number(size)).transpose();
    let size = size.map_err(|why| {
        Box::new(move |symbol: &str| format!("the size of {symbol} is wrong: {why}")) as Complaint
    })?;
    let is_thread_local = match home {
        Home::Section(section) => {
            locator.draft.sections[section.index()].header.flags & elf::THREAD_LOCAL != 0
        }
        _ => uses.as_thread_local,
    };
    let usual_binding = match home {
        Home::Undefined if uses.strongly => Binding::Global,
        Home::Undefined => Binding::Weak,
        _ => Binding::Local,
    };
    let ty = Some(locator.type_of(id)).filter(|&ty| name.is_some() || ty == SymbolType::IndirectFunction);
    Ok(Some(Entry {
        name,
        binding: attributes.binding.unwrap_or(usual_binding),
        visibility: attributes.visibility,
        ty: if is_thread_local { SymbolType::ThreadLocal } else { ty.unwrap_or_default() },
        home,
        value,
        size: size.unwrap_or(0) as u64,
    }))
}
