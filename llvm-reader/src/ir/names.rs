//! The names in the source, and the tables that say what each stands for.

use crate::{BlockAddressId, FunctionAttributes, GlobalId, MetadataRef, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;
use std::sync::OnceLock;

/// What follows a sigil. `%1` and `%"1"` are different names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Name<'src> {
    Number(u32),
    Text(Cow<'src, str>),
}

impl<'src> Name<'src> {
    pub fn into_text(self) -> Cow<'src, str> {
        match self {
            Name::Number(number) => number.to_string().into(),
            Name::Text(text) => text,
        }
    }
}

/// The names at the top level of a module.
#[derive(Debug, Default)]
pub(crate) struct Symbols<'src> {
    pub globals: FxHashMap<Name<'src>, GlobalId>,
    pub types: FxHashMap<Name<'src>, Type>,
    pub attribute_groups: FxHashMap<u64, FunctionAttributes<'src>>,
    pub block_addresses: FxHashMap<GlobalId, FxHashMap<Name<'src>, BlockAddressId>>,
    pub metadata: NameTable<'src, MetadataRef>,
    pub named_metadata: FxHashMap<Cow<'src, str>, MetadataRef>,
    pub taken_addresses: OnceLock<FxHashSet<GlobalId>>,
}

/// A map from names in which numbers, the usual case, are not hashed.
#[derive(Debug)]
pub(crate) struct NameTable<'src, T> {
    numbered: Vec<Option<T>>,
    /// Numbers from here on are hashed after all, so that one huge number costs no memory.
    dense_limit: usize,
    hashed: FxHashMap<Name<'src>, Option<T>>,
}

impl<T> Default for NameTable<'_, T> {
    fn default() -> Self {
        Self { numbered: Vec::new(), dense_limit: 0, hashed: FxHashMap::default() }
    }
}

impl<'src, T: Copy> NameTable<'src, T> {
    /// Empties the table, to hold the names in `text_bytes` of source.
    pub fn reset(&mut self, text_bytes: usize) {
        self.numbered.clear();
        self.dense_limit = text_bytes / 4 + 64;
        // Clearing takes time by capacity, which one huge function must not charge to all the rest.
        if self.hashed.capacity() > self.dense_limit * 4 {
            self.hashed = FxHashMap::default();
        }
        self.hashed.clear();
    }

    #[inline]
    pub fn get(&self, name: &Name<'src>) -> Option<T> {
        match *name {
            Name::Number(number) if (number as usize) < self.dense_limit => {
                *self.numbered.get(number as usize)?
            }
            _ => *self.hashed.get(name)?,
        }
    }

    /// Gives nothing for a number so large that it is hashed.
    #[inline(always)]
    pub fn numbered(&self, number: u32) -> Option<T> {
        *self.numbered.get(number as usize)?
    }

    #[inline(always)]
    pub fn slot(&mut self, name: Name<'src>) -> &mut Option<T> {
        match name {
            Name::Number(number) if (number as usize) < self.dense_limit => {
                if number as usize >= self.numbered.len() {
                    self.numbered.resize(number as usize + 64, None);
                }
                &mut self.numbered[number as usize]
            }
            _ => self.hashed_slot(name),
        }
    }

    #[inline(never)]
    fn hashed_slot(&mut self, name: Name<'src>) -> &mut Option<T> {
        self.hashed.entry(name).or_default()
    }
}
