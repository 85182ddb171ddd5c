//! Which symbol each name stands for.

use std::sync::Arc;

use assembly::SymbolId;
use compact_str::CompactString;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

#[derive(Default)]
pub struct Names {
    /// The names that a compiler knows in advance, by its ids. All parts of a file share them, and so are joined without
    /// a look at their text.
    list: Arc<IndexSet<CompactString, FxBuildHasher>>,
    /// For each of those.
    listed: Vec<Option<SymbolId>>,
    others: FxHashMap<CompactString, Option<SymbolId>>,
}

impl Names {
    /// It may be called once, before any fork. The list ends where a name comes again.
    pub fn set_list<'n>(&mut self, mut names: impl ExactSizeIterator<Item = &'n str>) {
        let mut list = IndexSet::with_capacity_and_hasher(names.len(), FxBuildHasher);
        while names.next().is_some_and(|name| list.insert(name.into())) {}
        (self.listed, self.list) = (vec![None; list.len()], Arc::new(list));
        for (name, symbol) in std::mem::take(&mut self.others) {
            *self.entry(&name) = symbol;
        }
    }

    /// Those of another part, in which no name stands for anything yet.
    pub fn fork(&self) -> Names {
        Names { list: self.list.clone(), listed: vec![None; self.listed.len()], others: FxHashMap::default() }
    }

    #[inline]
    pub fn get(&self, name: &str) -> Option<SymbolId> {
        match self.list.get_index_of(name) {
            Some(position) => self.listed[position],
            None => *self.others.get(name)?,
        }
    }

    #[inline]
    pub fn entry(&mut self, name: &str) -> &mut Option<SymbolId> {
        match self.list.get_index_of(name) {
            Some(position) => &mut self.listed[position],
            None => self.others.entry(name.into()).or_default(),
        }
    }

    /// The entry for one of the compiler's ids, if the list goes so far.
    #[inline]
    pub fn listed_entry(&mut self, id: usize) -> Option<&mut Option<SymbolId>> {
        self.listed.get_mut(id)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, SymbolId)> + Clone {
        let all = self.list.iter().zip(&self.listed).chain(&self.others);
        all.filter_map(|(name, &symbol)| Some((name.as_str(), symbol?)))
    }

    /// Visits each symbol that has a name in a fork, with the entry that the name has here.
    pub fn pair_with(&mut self, fork: Names, mut visit: impl FnMut(&mut Option<SymbolId>, SymbolId)) {
        for (entry, symbol) in self.listed.iter_mut().zip(fork.listed) {
            symbol.into_iter().for_each(|symbol| visit(entry, symbol));
        }
        for (name, symbol) in fork.others {
            let entry = self.others.entry(name).or_default();
            symbol.into_iter().for_each(|symbol| visit(entry, symbol));
        }
    }
}
