//! The symbols of a draft. Most are labels without a name, so the names are kept apart.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use assembly::syntax::{Binding, Operation, SymbolType, Visibility};
use assembly::{Span, SymbolId, Value, excerpt};
use output::Label;
use rustc_hash::FxHashMap;

use super::names::Names;
use super::{Place, SectionId};

#[derive(Default)]
pub struct Symbols {
    pub all: Vec<Symbol>,
    pub names: Names,
    pub by_label: FxHashMap<Label, SymbolId>,
    /// The names that are known to stand for numbers, which later parts of the file share.
    pub constants: Arc<FxHashMap<Box<str>, i64>>,
}

#[derive(Default)]
pub struct Symbol {
    pub definition: Definition,
    pub(super) attributes: Option<Box<Attributes>>,
    /// Where it is defined, or else where it is first mentioned.
    pub site: Span,
}

#[derive(Default)]
pub enum Definition {
    #[default]
    Absent,
    At(SectionId, Place),
    Equal(Box<Value>),
    Computed(Box<Operation<Value>>),
    /// The linker makes room for it. Its size is among its attributes.
    Common {
        align: u64,
    },
    /// Each reference to it is a weak reference to the other.
    WeakAlias(SymbolId),
}

#[derive(Clone, Copy, Default)]
pub struct Attributes {
    pub binding: Option<Binding>,
    pub visibility: Visibility,
    pub ty: SymbolType,
    pub size: Option<Value>,
}

impl Attributes {
    /// Adds those that are stated later. A weak symbol stays weak.
    pub fn add(&mut self, later: Attributes) {
        if self.binding != Some(Binding::Weak) {
            self.binding = later.binding.or(self.binding);
        }
        self.visibility = self.visibility.max(later.visibility);
        self.ty = self.ty.max(later.ty);
        self.size = later.size.or(self.size);
    }
}

impl Symbol {
    #[inline]
    pub fn new(site: Span) -> Symbol {
        Symbol { site, ..Symbol::default() }
    }

    #[inline]
    pub fn attributes(&self) -> Attributes {
        self.attributes.as_deref().copied().unwrap_or_default()
    }

    /// Whether it is local, and no linker chooses what it stands for.
    #[inline]
    pub fn is_plainly_local(&self) -> bool {
        self.is_local() && self.attributes.as_ref().is_none_or(|it| it.ty != SymbolType::IndirectFunction)
    }

    pub fn attributes_mut(&mut self) -> &mut Attributes {
        self.attributes.get_or_insert_default()
    }

    pub fn add_attributes(&mut self, later: Box<Attributes>) {
        match &mut self.attributes {
            Some(earlier) => earlier.add(*later),
            None => self.attributes = Some(later),
        }
    }

    /// Whether nothing outside the file can take its place.
    #[inline]
    pub fn is_local(&self) -> bool {
        self.attributes.as_ref().is_none_or(|it| matches!(it.binding, None | Some(Binding::Local)))
    }
}

impl Symbols {
    #[inline]
    pub fn add(&mut self, site: Span) -> SymbolId {
        Symbols::add_to(&mut self.all, site)
    }

    #[inline]
    pub fn add_to(all: &mut Vec<Symbol>, site: Span) -> SymbolId {
        all.push(Symbol::new(site));
        SymbolId::new(all.len() - 1)
    }

    #[inline]
    pub fn named(&mut self, name: &str, site: Span) -> SymbolId {
        *self.names.entry(name).get_or_insert_with(|| Symbols::add_to(&mut self.all, site))
    }

    /// The symbol for one of the compiler's ids, if that has a listed name.
    #[inline]
    pub fn listed(&mut self, id: usize, site: Span) -> Option<SymbolId> {
        Some(*self.names.listed_entry(id)?.get_or_insert_with(|| Symbols::add_to(&mut self.all, site)))
    }

    pub fn labelled(&mut self, label: Label, site: Span) -> SymbolId {
        *self.by_label.entry(label).or_insert_with(|| Symbols::add_to(&mut self.all, site))
    }

    /// How a message refers to a symbol.
    #[cold]
    pub fn describe(&self, id: SymbolId) -> String {
        let name = self.names.iter().find(|&(_, known)| known == id);
        name.map_or("a numeric label".to_owned(), |(name, _)| format!("`{}`", excerpt(name)))
    }

    #[inline]
    pub fn define(&mut self, id: SymbolId, definition: Definition, site: Span) -> Result<(), String> {
        if !matches!(self[id].definition, Definition::Absent) {
            return Err(format!("{} is defined twice", self.describe(id)));
        }
        (self[id].definition, self[id].site) = (definition, site);
        Ok(())
    }

    /// The symbol that takes the next value of the name that stands for `id`. If that has a value already, it is a new
    /// one, to which the attributes move.
    pub fn to_equate(all: &mut Vec<Symbol>, id: SymbolId, site: Span) -> SymbolId {
        if !matches!(all[id.index()].definition, Definition::Equal(_)) {
            return id;
        }
        let attributes = all[id.index()].attributes.take();
        all.push(Symbol { attributes, ..Symbol::new(site) });
        SymbolId::new(all.len() - 1)
    }

    /// A name may be given a new value. Whatever has referred to it so far keeps the old one.
    pub fn equate(&mut self, name: &str, value: Value, site: Span) -> Result<(), String> {
        let named = self.named(name, site);
        let id = Symbols::to_equate(&mut self.all, named, site);
        *self.names.entry(name) = Some(id);
        self.define(id, Definition::Equal(Box::new(value)), site)?;
        match value.constant() {
            Some(number) => _ = Arc::make_mut(&mut self.constants).insert(name.into(), number),
            None if self.constants.contains_key(name) => _ = Arc::make_mut(&mut self.constants).remove(name),
            None => {}
        }
        Ok(())
    }
}

impl Index<SymbolId> for Symbols {
    type Output = Symbol;

    #[inline]
    fn index(&self, id: SymbolId) -> &Symbol {
        &self.all[id.index()]
    }
}

impl IndexMut<SymbolId> for Symbols {
    #[inline]
    fn index_mut(&mut self, id: SymbolId) -> &mut Symbol {
        &mut self.all[id.index()]
    }
}
