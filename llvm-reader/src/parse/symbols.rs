//! The names of a module, and how a parser looks them up.

use super::cursor::Name;
use super::{Cursor, Parser};
use crate::error::Fallible;
use crate::{BlockAddressId, FunctionAttributes, GlobalId, MetadataRef, Module, Pool, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;
use std::sync::OnceLock;

#[derive(Debug, Default)]
pub(crate) struct Symbols<'src> {
    pub(super) globals: FxHashMap<Name<'src>, GlobalId>,
    pub(super) types: FxHashMap<Name<'src>, Type>,
    pub(super) attribute_groups: FxHashMap<u64, FunctionAttributes<'src>>,
    pub(super) block_addresses: FxHashMap<GlobalId, FxHashMap<Name<'src>, BlockAddressId>>,
    pub(super) metadata: NameTable<'src, MetadataRef>,
    pub named_metadata: FxHashMap<Cow<'src, str>, MetadataRef>,
    pub(super) taken_addresses: OnceLock<FxHashSet<GlobalId>>,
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

/// Where names lead. Each method is given a name that was just read from `start`.
pub(crate) trait Scope<'src>: Sized {
    /// A global, used as a value of type `ty`.
    fn global(
        parser: &mut Parser<'_, 'src, Self>,
        name: Name<'src>,
        ty: Type,
        start: usize,
    ) -> Fallible<GlobalId>;

    fn named_type(parser: &mut Parser<'_, 'src, Self>, name: Name<'src>, start: usize) -> Fallible<Type>;

    fn block_address(
        &mut self,
        function: GlobalId,
        block: Name<'src>,
        start: usize,
    ) -> Option<BlockAddressId>;
}

/// The scope of a module whose top level has been read, in which nothing new can be named.
pub(crate) struct Sealed<'m, 'src>(pub &'m Module<'src>);

impl<'m, 'src> Parser<'m, 'src, Sealed<'m, 'src>> {
    pub fn within(module: &'m Module<'src>, offset: usize, pool: &'m mut Pool) -> Self {
        Self::new(Cursor::new(module.source, offset), &module.types, pool, Sealed(module))
    }
}

impl<'src> Scope<'src> for Sealed<'_, 'src> {
    fn global(
        parser: &mut Parser<'_, 'src, Self>,
        name: Name<'src>,
        ty: Type,
        start: usize,
    ) -> Fallible<GlobalId> {
        let module = parser.scope.0;
        let id = *module.symbols.globals.get(&name).ok_or_else(|| parser.undefined(start))?;
        let actual = Type::ptr(module[id].address_space);
        if actual == ty { Ok(id) } else { Err(parser.wrong_type(start, actual, ty)) }
    }

    fn named_type(parser: &mut Parser<'_, 'src, Self>, name: Name<'src>, start: usize) -> Fallible<Type> {
        parser.scope.0.symbols.types.get(&name).copied().ok_or_else(|| parser.undefined_type(start))
    }

    fn block_address(&mut self, function: GlobalId, block: Name<'src>, _: usize) -> Option<BlockAddressId> {
        self.0.symbols.block_addresses.get(&function)?.get(&block).copied()
    }
}

impl Cursor<'_> {
    #[cold]
    pub fn undefined(&self, at: usize) -> Box<crate::Error> {
        self.token_error(at, "is not defined")
    }

    #[cold]
    pub fn undefined_type(&self, at: usize) -> Box<crate::Error> {
        self.token_error(at, "is not defined as a type")
    }

    #[cold]
    pub fn defined_twice(&self, at: usize) -> Box<crate::Error> {
        self.token_error(at, "is defined twice")
    }
}

impl<S> Parser<'_, '_, S> {
    #[cold]
    pub fn wrong_type(&self, at: usize, actual: Type, wanted: Type) -> Box<crate::Error> {
        let (actual, wanted) = (self.types.display(actual), self.types.display(wanted));
        self.token_error(at, &format!("has type `{actual}`, but is used as `{wanted}`"))
    }
}
