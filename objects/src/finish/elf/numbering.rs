//! The index of each section in the file.
//!
//! The groups come first. Then comes each section of the draft with its relocations, and then the symbol table.

use std::collections::BTreeMap;
use std::ops::Index;

use crate::draft::{Draft, SectionId};
use crate::finish::contents::Contents;

/// The index that follows the null section's.
const FIRST: u32 = 1;

pub struct Numbering<'d> {
    pub groups: Vec<Group<'d>>,
    /// For each section of the draft.
    pub sections: Vec<u32>,
    pub symbol_table: u32,
}

/// The sections that the linker keeps or drops together.
pub struct Group<'d> {
    pub name: &'d str,
    pub is_comdat: bool,
    pub index: u32,
    /// Their indices, with those of their relocations.
    pub members: Vec<u32>,
}

impl<'d> Numbering<'d> {
    pub fn new(draft: &'d Draft, contents: &[Contents]) -> Self {
        let keys = draft.sections.iter().map(|section| section.header.key.group.as_ref());
        let mut members = BTreeMap::from_iter(keys.clone().flatten().map(|key| (key, Vec::new())));
        let (mut next, mut sections) = (FIRST + members.len() as u32, Vec::new());
        for (key, contents) in keys.zip(contents) {
            let own = next..next + if contents.relocations.is_empty() { 1 } else { 2 };
            sections.push(own.start);
            next = own.end;
            if let Some(members) = key.and_then(|key| members.get_mut(key)) {
                members.extend(own);
            }
        }
        let group = |(index, (key, members)): (u32, (&'d (String, bool), _))| Group {
            name: &key.0,
            is_comdat: key.1,
            index,
            members,
        };
        Numbering { groups: (FIRST..).zip(members).map(group).collect(), sections, symbol_table: next }
    }
}

impl Index<SectionId> for Numbering<'_> {
    type Output = u32;

    fn index(&self, id: SectionId) -> &u32 {
        &self.sections[id.index()]
    }
}
