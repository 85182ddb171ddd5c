//! From text to the data model.
//!
//! There is no token stream: a [`Cursor`] reads whatever the grammar expects next. A [`Parser`]
//! adds types, constants and attributes, which read alike at the top level and in a body.

mod addresses;
mod attributes;
mod body;
mod call;
mod constant;
mod debug_record;
mod global;
mod input;
mod instruction;
mod keywords;
mod locals;
mod memory;
mod metadata;
mod number;
mod operation;
mod skim;
mod symbols;
mod terminator;
mod top_level;
mod types;
mod usual;

pub use input::not_text;
pub(crate) use symbols::Sealed;

use crate::cursor::Cursor;
use crate::error::Fallible;
use crate::ir::names::Symbols;
use crate::limits::MAX_NESTING;
use crate::{Mention, MentionKind, Pool, Span, Type, Types, Value};
use std::ops::{Deref, DerefMut};

pub(crate) struct Parser<'m, 'src, S> {
    cursor: Cursor<'src>,
    types: &'m Types,
    pool: &'m mut Pool,
    scope: S,
    depth: u32,
    /// The members of the aggregate constants that are still open.
    members: Vec<Value>,
    /// Spares most look-ups the lock on the type table.
    recent_types: [Type; 16],
}

impl<'m, 'src, S> Parser<'m, 'src, S> {
    fn new(cursor: Cursor<'src>, types: &'m Types, pool: &'m mut Pool, scope: S) -> Self {
        Self { cursor, types, pool, scope, depth: 0, members: Vec::new(), recent_types: [Type::VOID; 16] }
    }

    /// Notes the name that starts at `start`, unless it is among the last few that were noted.
    #[inline]
    fn mention(&mut self, kind: MentionKind, start: usize, name: &[u8]) {
        const RECENT: usize = 16;
        let source = self.cursor.source.as_bytes();
        let is_same = |other: &Mention| {
            other.kind == kind && source[other.span.start as usize..other.span.end as usize] == *name
        };
        if !self.pool.mentions.iter().rev().take(RECENT).any(is_same) {
            self.pool.mentions.push(Mention { kind, span: Span::new(start, start + name.len()) });
        }
    }

    /// Every recursion of the parser passes through here.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Fallible<T>) -> Fallible<T> {
        if self.depth >= MAX_NESTING {
            return Err(self.too_deep());
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }
}

impl<'src, S> Deref for Parser<'_, 'src, S> {
    type Target = Cursor<'src>;

    fn deref(&self) -> &Cursor<'src> {
        &self.cursor
    }
}

impl<S> DerefMut for Parser<'_, '_, S> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.cursor
    }
}
