//! The tree of debugging entries while it grows.
//!
//! gimli needs the parent of an entry before it takes any attribute, and keeps children in the order of their coming.
//! Metadata is met in any order, so entries wait here until all of them have their parents.

use gimli::write::{Address, AttributeValue, DwarfUnit, Expression, LineProgram, LineString, UnitEntryId};
use gimli::{DwAt, DwTag, Encoding, Format, LineEncoding};

pub type EntryId = u32;
pub const ROOT: EntryId = 0;

/// The rank of whatever isn't a parameter.
pub const LAST: u32 = u32::MAX;

const VERSION: u16 = 4;

/// gimli recurses over the tree, so the children of an entry at this depth become its siblings.
const MAX_DEPTH: usize = 1024;

pub struct Entry {
    pub tag: DwTag,
    /// Children are written in the order of their ranks, and then of their adoption.
    pub rank: u32,
    id: UnitEntryId,
    attributes: Vec<(DwAt, AttributeValue)>,
    children: Vec<EntryId>,
    has_parent: bool,
}

pub struct Tree {
    /// It takes range lists and location lists at once, and the entries in `finish`.
    pub dwarf: DwarfUnit,
    entries: Vec<Entry>,
}

impl Entry {
    fn new(id: UnitEntryId, tag: DwTag) -> Entry {
        Entry { tag, rank: LAST, id, attributes: Vec::new(), children: Vec::new(), has_parent: false }
    }

    pub fn set(&mut self, name: DwAt, value: AttributeValue) {
        self.attributes.push((name, value));
    }

    pub fn flag(&mut self, name: DwAt) {
        self.set(name, AttributeValue::FlagPresent);
    }

    pub fn unsigned(&mut self, name: DwAt, number: u64) {
        self.set(name, AttributeValue::Udata(number));
    }

    pub fn string(&mut self, name: DwAt, text: &str) {
        if !text.is_empty() {
            self.set(name, AttributeValue::String(text.replace('\0', "").into_bytes()));
        }
    }

    pub fn expression(&mut self, name: DwAt, expression: Expression) {
        self.set(name, AttributeValue::Exprloc(expression));
    }
}

impl std::ops::Index<EntryId> for Tree {
    type Output = Entry;

    fn index(&self, id: EntryId) -> &Entry {
        &self.entries[id as usize]
    }
}

impl std::ops::IndexMut<EntryId> for Tree {
    fn index_mut(&mut self, id: EntryId) -> &mut Entry {
        &mut self.entries[id as usize]
    }
}

impl Tree {
    /// A tree that has only its root, the compile unit.
    pub fn new(address_size: u8) -> Tree {
        let encoding = Encoding { format: Format::Dwarf32, version: VERSION, address_size };
        let mut dwarf = DwarfUnit::new(encoding);
        // gimli gives a unit its `DW_AT_stmt_list` only if it has a line program with some contents. This one holds
        // the place of the sink's, and never reaches the output.
        let no_name = || LineString::String(Vec::new());
        let mut lines = LineProgram::new(encoding, LineEncoding::default(), no_name(), None, no_name(), None);
        lines.begin_sequence(Some(Address::Constant(0)));
        lines.end_sequence(0);
        dwarf.unit.line_program = lines;
        let root = Entry { has_parent: true, ..Entry::new(dwarf.unit.root(), gimli::DW_TAG_compile_unit) };
        Tree { dwarf, entries: vec![root] }
    }

    /// Adds an entry that has no parent yet.
    pub fn add(&mut self, tag: DwTag) -> EntryId {
        self.entries.push(Entry::new(self.dwarf.unit.reserve(), tag));
        self.entries.len() as EntryId - 1
    }

    pub fn add_child(&mut self, parent: EntryId, tag: DwTag) -> EntryId {
        let child = self.add(tag);
        self.adopt(parent, child);
        child
    }

    /// The first parent keeps the child.
    pub fn adopt(&mut self, parent: EntryId, child: EntryId) {
        if !std::mem::replace(&mut self[child].has_parent, true) {
            self[parent].children.push(child);
        }
    }

    /// Gives `entry` an attribute that refers to `other`.
    pub fn refer(&mut self, entry: EntryId, name: DwAt, other: EntryId) {
        let value = AttributeValue::UnitRef(self[other].id);
        self[entry].set(name, value);
    }

    /// Moves the entries into the unit. Gives nothing if some are their own ancestors, and so the root can't reach them.
    pub fn finish(mut self) -> Option<DwarfUnit> {
        let (mut pending, mut reached) = (vec![(ROOT, ROOT, 0)], 0);
        while let Some((entry, parent, depth)) = pending.pop() {
            let (id, tag, parent_id) = (self[entry].id, self[entry].tag, self[parent].id);
            if entry != ROOT {
                self.dwarf.unit.add_reserved(id, parent_id, tag);
            }
            let attributes = std::mem::take(&mut self[entry].attributes);
            let written = self.dwarf.unit.get_mut(id);
            written.reserve(attributes.len());
            attributes.into_iter().for_each(|(name, value)| written.set(name, value));
            let mut children = std::mem::take(&mut self[entry].children);
            children.sort_by_key(|&child| self[child].rank);
            let (parent, depth) = if depth < MAX_DEPTH { (entry, depth + 1) } else { (parent, depth) };
            pending.extend(children.into_iter().rev().map(|child| (child, parent, depth)));
            reached += 1;
        }
        (reached == self.entries.len()).then_some(self.dwarf)
    }
}
