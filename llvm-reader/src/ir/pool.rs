//! Dense ids, and the pool that holds whatever is too long to lie inside a value or instruction.

use crate::{
    Argument, BlockId, Bundle, Call, CallAttribute, Case, Clause, GepTerm, Incoming, InlineAsm, Mention, Op,
    Value,
};
use std::{fmt, hash, marker::PhantomData, num::NonZeroU32, ops};

/// An index into a table of `T`.
pub struct Id<T>(NonZeroU32, PhantomData<fn() -> T>);

impl<T> Id<T> {
    #[inline]
    pub fn new(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32), PhantomData)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// A run of `T` in a table.
pub struct List<T>(u32, u32, PhantomData<fn() -> T>);

impl<T> List<T> {
    #[inline]
    pub fn new(range: ops::Range<usize>) -> Self {
        Self(range.start as u32, range.end as u32, PhantomData)
    }

    #[inline]
    pub fn range(self) -> ops::Range<usize> {
        self.0 as usize..self.1 as usize
    }

    pub fn ids(self) -> impl DoubleEndedIterator<Item = Id<T>> + ExactSizeIterator {
        self.range().map(Id::new)
    }

    #[inline]
    pub fn len(self) -> usize {
        (self.1 - self.0) as usize
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == self.1
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self::new(0..0)
    }
}

/// Adds one item to a table.
#[inline]
pub(crate) fn push<T>(table: &mut Vec<T>, item: T) -> Id<T> {
    table.push(item);
    Id::new(table.len() - 1)
}

/// Adds a run of items to a table.
#[inline]
pub(crate) fn append<T>(table: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> List<T> {
    let start = table.len();
    table.extend(items);
    List::new(start..table.len())
}

/// Lets `Id<T>` and `List<T>` index the owner of a `Vec<T>`.
macro_rules! index_by_id {
    ($owner:ty, $($field:ident).+, $item:ty) => {
        impl std::ops::Index<$crate::Id<$item>> for $owner {
            type Output = $item;
            #[inline]
            fn index(&self, id: $crate::Id<$item>) -> &$item {
                &self.$($field).+[id.index()]
            }
        }
        impl std::ops::Index<$crate::List<$item>> for $owner {
            type Output = [$item];
            #[inline]
            fn index(&self, list: $crate::List<$item>) -> &[$item] {
                &self.$($field).+[list.range()]
            }
        }
    };
}
pub(crate) use index_by_id;

macro_rules! pool {
    ($($field:ident: $item:ty,)*) => {
        /// Indexed by [`Id`] and [`List`]: `pool[list]` is a slice. What an instruction refers to
        /// is in its body's pool, and what a global refers to is in the module's. `body[list]` is
        /// short for `body.pool[list]`.
        #[derive(Debug, Default)]
        pub struct Pool {
            $(pub(crate) $field: Vec<$item>,)*
        }

        impl Pool {
            pub(crate) fn clear(&mut self) {
                $(self.$field.clear();)*
            }

            pub(crate) fn copy_from(&mut self, other: &Pool) {
                $(self.$field.clone_from(&other.$field);)*
            }
        }

        $(
            index_by_id!(Pool, $field, $item);
            index_by_id!(crate::Body<'_>, pool.$field, $item);

            impl Pooled for $item {
                fn table(pool: &mut Pool) -> &mut Vec<Self> {
                    &mut pool.$field
                }
            }
        )*
    };
}

pool! {
    values: Value,
    bytes: u8,
    words: u64,
    indices: u32,
    lanes: Option<u32>,
    expressions: Op,
    terms: GepTerm,
    incoming: Incoming,
    cases: Case,
    blocks: BlockId,
    calls: Call,
    arguments: Argument,
    bundles: Bundle,
    asm: InlineAsm,
    clauses: Clause,
    call_attributes: CallAttribute,
    mentions: Mention,
}

/// What a [`Pool`] has a table of.
pub trait Pooled: Sized {
    fn table(pool: &mut Pool) -> &mut Vec<Self>;
}

impl Pool {
    pub fn add<T: Pooled>(&mut self, item: T) -> Id<T> {
        push(T::table(self), item)
    }

    pub fn add_list<T: Pooled>(&mut self, items: impl IntoIterator<Item = T>) -> List<T> {
        append(T::table(self), items)
    }

    pub fn list_mut<T: Pooled>(&mut self, list: List<T>) -> &mut [T] {
        &mut T::table(self)[list.range()]
    }

    pub fn calls(&self) -> &[Call] {
        &self.calls
    }

    pub fn mentions(&self) -> &[Mention] {
        &self.mentions
    }
}

/// The traits that `derive` would only give for some `T`.
macro_rules! handle_traits {
    ($handle:ident, $key:ident) => {
        impl<T> Clone for $handle<T> {
            fn clone(&self) -> Self {
                *self
            }
        }
        impl<T> Copy for $handle<T> {}
        impl<T> PartialEq for $handle<T> {
            fn eq(&self, other: &Self) -> bool {
                self.$key() == other.$key()
            }
        }
        impl<T> Eq for $handle<T> {}
        impl<T> hash::Hash for $handle<T> {
            fn hash<H: hash::Hasher>(&self, state: &mut H) {
                self.$key().hash(state);
            }
        }
        impl<T> fmt::Debug for $handle<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "#{:?}", self.$key())
            }
        }
    };
}
handle_traits!(Id, index);
handle_traits!(List, range);

impl<T> PartialOrd for Id<T> {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Ord for Id<T> {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.0.cmp(&other.0)
    }
}
