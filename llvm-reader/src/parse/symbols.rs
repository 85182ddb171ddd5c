//! How a parser looks up the names of a module.

use super::{Cursor, Parser};
use crate::error::Fallible;
use crate::ir::names::Name;
use crate::{BlockAddressId, GlobalId, Module, Pool, Type};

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
