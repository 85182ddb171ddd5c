//! Which definition each name stands for.

use super::LinkError;
use super::input::{Home, Inputs, Kind, Standing, SymbolId};
use crate::header::shown;

/// A definition replaces one of a lower rank.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Runtime,
    Weak,
    /// With its size.
    Common(u64),
    Strong,
}

impl Inputs {
    pub(super) fn define(&mut self, id: SymbolId) {
        let symbol = &self[id];
        let is_defined = match symbol.home {
            Home::Section(section) => self[section].kind != Kind::Ignored,
            home => home == Home::Absolute,
        };
        if symbol.is_local() || !is_defined {
            return;
        }
        match self.definitions.get(&symbol.name).map(|&earlier| (self.rank(earlier), &self[earlier])) {
            Some((Rank::Strong, earlier)) if self.rank(id) == Rank::Strong => {
                let files = [earlier, symbol].map(|it| format!("{} defines it", self.files[it.file].0));
                let error = LinkError::from(format!("`{}` is defined twice", shown(&symbol.name)));
                self.clashes
                    .push(LinkError { notes: files.into(), ..error }.help("make one `static`, or rename it"));
            }
            Some((rank, _)) if rank >= self.rank(id) => {}
            _ => drop(self.definitions.insert(symbol.name.clone(), id)),
        }
    }

    fn rank(&self, id: SymbolId) -> Rank {
        match &self[id] {
            symbol if self.files[symbol.file].1 == Standing::Runtime => Rank::Runtime,
            symbol if symbol.is_common => Rank::Common(symbol.size),
            symbol if symbol.is_weak() => Rank::Weak,
            _ => Rank::Strong,
        }
    }

    /// The definition that a symbol of some object stands for.
    pub fn definition(&self, id: SymbolId) -> Option<SymbolId> {
        if self[id].is_local() { Some(id) } else { self.definitions.get(&self[id].name).copied() }
    }
}

/// The symbols that the layout defines, unless an object does.
pub const BOUNDS: [&str; 13] = [
    "__data_start",
    "__data_end",
    "__data_load",
    "__data_image",
    "__bss_start",
    "__bss_end",
    "__init_array_start",
    "__init_array_end",
    "__fini_array_start",
    "__fini_array_end",
    "__heap_start",
    "__heap_end",
    "__stack_top",
];

/// The section whose start or end a symbol such as `__start_NAME` stands for.
pub fn bounded_section(symbol: &str) -> Option<&str> {
    symbol.strip_prefix("__start_").or_else(|| symbol.strip_prefix("__stop_"))
}
