//! The tree of debugging entries, and its encoding with abbreviations.

use gimli::{DwAt, DwForm, DwTag};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::bytes::{Bytes, Hole};

pub type EntryId = u32;
pub const ROOT: EntryId = 0;

/// The rank of whatever isn't a parameter.
pub const LAST: u32 = u32::MAX;

const VERSION: i64 = 4;
const HEADER_SIZE: usize = 11;

type Shape = SmallVec<[(DwAt, DwForm); 8]>;

pub struct Entry {
    pub tag: DwTag,
    /// Children are written in the order of their ranks, and then of their adoption.
    pub rank: u32,
    shape: Shape,
    values: Bytes,
    children: Vec<EntryId>,
    has_parent: bool,
}

#[derive(Default)]
pub struct Tree {
    entries: Vec<Entry>,
}

impl Entry {
    fn start(&mut self, name: DwAt, form: DwForm) -> &mut Bytes {
        self.shape.push((name, form));
        &mut self.values
    }

    pub fn flag(&mut self, name: DwAt) {
        self.start(name, gimli::DW_FORM_flag_present);
    }

    pub fn unsigned(&mut self, name: DwAt, number: u64) {
        self.start(name, gimli::DW_FORM_udata).unsigned(number);
    }

    pub fn signed(&mut self, name: DwAt, number: i64) {
        self.start(name, gimli::DW_FORM_sdata).signed(number);
    }

    pub fn string(&mut self, name: DwAt, text: &str) {
        if !text.is_empty() {
            self.start(name, gimli::DW_FORM_string).string(text);
        }
    }

    pub fn block(&mut self, name: DwAt, bytes: &[u8]) {
        let values = self.start(name, gimli::DW_FORM_block);
        values.unsigned(bytes.len() as u64);
        bytes.iter().for_each(|&byte| values.push(byte));
    }

    pub fn reference(&mut self, name: DwAt, entry: EntryId) {
        self.hole(name, gimli::DW_FORM_ref4, 4, Hole::Entry(entry));
    }

    pub fn offset(&mut self, name: DwAt, section: &'static str, offset: usize) {
        self.hole(name, gimli::DW_FORM_sec_offset, 4, Hole::Section(section, offset));
    }

    pub fn hole(&mut self, name: DwAt, form: DwForm, size: u32, hole: Hole) {
        self.start(name, form).hole(size, hole);
    }

    pub fn expression(&mut self, name: DwAt, expression: &Bytes) {
        let values = self.start(name, gimli::DW_FORM_exprloc);
        values.unsigned(expression.len() as u64);
        values.append(expression);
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

pub struct Encoded {
    pub info: Bytes,
    pub abbreviations: Bytes,
    pub offsets: Vec<u32>,
}

impl Tree {
    /// An entry without a parent. The first is the root.
    pub fn add(&mut self, tag: DwTag) -> EntryId {
        let (shape, values, children) = Default::default();
        self.entries.push(Entry {
            tag,
            rank: LAST,
            shape,
            values,
            children,
            has_parent: self.entries.is_empty(),
        });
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

    /// Nothing if some entries are their own ancestors.
    pub fn encode(&self, address_size: u32) -> Option<Encoded> {
        let (mut body, mut abbreviations) = (Bytes::default(), Bytes::default());
        let mut offsets = vec![0; self.entries.len()];
        let mut codes = FxHashMap::default();
        // `None` ends a list of children.
        let mut pending = vec![Some(ROOT)];
        while let Some(next) = pending.pop() {
            let Some(id) = next else {
                body.push(0);
                continue;
            };
            let (entry, fresh) = (&self[id], codes.len() as u64 + 1);
            let has_children = !entry.children.is_empty();
            let code = *codes.entry((entry.tag, has_children, &entry.shape)).or_insert(fresh);
            if code == fresh {
                abbreviations.unsigned(code);
                abbreviations.unsigned(entry.tag.0.into());
                abbreviations.push(has_children.into());
                for (name, form) in entry.shape.iter().map(|(name, form)| (name.0, form.0)).chain([(0, 0)]) {
                    abbreviations.unsigned(name.into());
                    abbreviations.unsigned(form.into());
                }
            }
            offsets[id as usize] = (HEADER_SIZE + body.len()) as u32;
            body.unsigned(code);
            body.append(&entry.values);
            if has_children {
                pending.push(None);
                let first = pending.len();
                pending.extend(entry.children.iter().copied().map(Some));
                pending[first..].sort_by_key(|child| child.map(|child| self[child].rank));
                pending[first..].reverse();
            }
        }
        abbreviations.push(0);
        let mut info = Bytes::default();
        info.hole(4, Hole::Number((HEADER_SIZE - 4 + body.len()) as i64));
        info.hole(2, Hole::Number(VERSION));
        info.hole(4, Hole::Section("abbrev", 0));
        info.push(address_size as u8);
        info.append(&body);
        (!offsets.contains(&0)).then_some(Encoded { info, abbreviations, offsets })
    }
}
