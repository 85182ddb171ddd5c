//! The attributes of functions, calls and parameters that matter to a back end.

use crate::{Align, List, Span, Type};
use bitflags::bitflags;
use std::{borrow::Cow, sync::Arc};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ParamAttributes {
    pub flags: ParamFlags,
    pub align: Option<Align>,
    pub stack_align: Option<Align>,
    /// The `T` of `byval(T)`, `sret(T)`, `byref(T)`, `elementtype(T)` and the like, or else void.
    pub pointee: Type,
    pub range: Option<IntRange>,
}

/// From `start` up to but not including `end`, wrapping round. The bounds differ, and are
/// zero-extended. Ranges of integers wider than 64 bits are dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntRange {
    pub start: u64,
    pub end: u64,
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct ParamFlags: u16 {
        const ZEROEXT = 1;
        const SIGNEXT = 1 << 1;
        const INREG = 1 << 2;
        const BYVAL = 1 << 3;
        const BYREF = 1 << 4;
        const SRET = 1 << 5;
        const NEST = 1 << 6;
        const RETURNED = 1 << 7;
        const NOALIAS = 1 << 8;
        const NONNULL = 1 << 9;
        const NOUNDEF = 1 << 10;
        const IMMARG = 1 << 11;
        /// `inalloca` or `preallocated`.
        const IN_CALLER_FRAME = 1 << 12;
        /// `swiftself`, `swiftasync` or `swifterror`.
        const SWIFT = 1 << 13;
    }

    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct FunctionFlags: u32 {
        const NOUNWIND = 1;
        const COLD = 1 << 1;
        const RETURNS_TWICE = 1 << 2;
        const NAKED = 1 << 3;
        const UWTABLE = 1 << 4;
        const SSP = 1 << 5;
        const SSPSTRONG = 1 << 6;
        const SSPREQ = 1 << 7;
        const OPTNONE = 1 << 8;
        const NOREDZONE = 1 << 9;
        const NOIMPLICITFLOAT = 1 << 10;
        const NONLAZYBIND = 1 << 11;
        const NOCF_CHECK = 1 << 12;
        const WILLRETURN = 1 << 13;
        /// Also `memory(none)`.
        const READNONE = 1 << 14;
        /// Also a `memory(...)` that reads and never writes.
        const READONLY = 1 << 15;
        const OPTSIZE = 1 << 16;
        const MINSIZE = 1 << 17;
        const NOBUILTIN = 1 << 18;
        const STRICTFP = 1 << 19;
        const NOMERGE = 1 << 20;
    }
}

#[derive(Clone, Debug, Default)]
pub struct FunctionAttributes<'src> {
    pub flags: FunctionFlags,
    pub align: Option<Align>,
    pub stack_align: Option<Align>,
    /// The least and greatest `vscale`; a greatest of 0 means no bound.
    pub vscale_range: Option<(u32, u32)>,
    /// The attributes that are written without quotes, less their arguments.
    pub(crate) keywords: Vec<&'src str>,
    /// One sorted list for each attribute group, shared with the group's other users.
    pub(crate) strings: Vec<Arc<[StringAttribute<'src>]>>,
}

pub(crate) type StringAttribute<'src> = (Cow<'src, str>, Cow<'src, str>);

impl FunctionAttributes<'_> {
    /// The value of `"key"="value"`; empty for a bare `"key"`.
    pub fn string(&self, key: &str) -> Option<&str> {
        self.strings.iter().find_map(|list| {
            let index = list.binary_search_by(|(other, _)| (**other).cmp(key)).ok()?;
            Some(&*list[index].1)
        })
    }

    /// Whether both have the same keywords and flags, and their strings from the same groups.
    #[inline]
    pub fn is_copy_of(&self, other: &FunctionAttributes) -> bool {
        let group = |list: &Arc<[StringAttribute]>| Arc::as_ptr(list).addr();
        self.flags == other.flags
            && self.strings.iter().map(group).eq(other.strings.iter().map(group))
            && self.keywords == other.keywords
    }

    /// The key and the value of each attribute that is written in quotes.
    pub fn strings(&self) -> impl Iterator<Item = (&str, &str)> {
        self.strings.iter().flat_map(|list| &**list).map(|(key, value)| (&**key, &**value))
    }

    /// The name and the value of every attribute. That of a keyword is empty.
    pub fn all(&self) -> impl Iterator<Item = (&str, &str)> {
        self.keywords.iter().map(|&keyword| (keyword, "")).chain(self.strings())
    }
}

/// An attribute in quotes that stands on a call.
#[derive(Clone, Copy, Debug)]
pub struct CallAttribute {
    pub key: List<u8>,
    pub value: List<u8>,
}

/// A place where the source names an attribute or a kind of metadata. The reader takes any name, so whoever
/// gives them meanings can find those that it doesn't know. Most repeats are left out.
#[derive(Clone, Copy, Debug)]
pub struct Mention {
    pub kind: MentionKind,
    /// The name, without quotes or a `!`.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MentionKind {
    Attribute,
    Metadata,
    NamedMetadata,
}

/// A calling convention as the IR spells it: `ccc` (the default), `fastcc`, `amdgpu_kernel`.
/// `cc N` is `Numbered` only if it has no such name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CallingConvention {
    Named(&'static str),
    Numbered(u32),
}

impl CallingConvention {
    pub const C: Self = Self::Named("ccc");
}

impl Default for CallingConvention {
    fn default() -> Self {
        Self::C
    }
}
