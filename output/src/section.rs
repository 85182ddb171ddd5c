//! Sections, in the terms of ELF.

use std::borrow::Cow;

use crate::Symbol;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Section<'a> {
    pub name: Cow<'a, str>,
    pub flags: SectionFlags,
    pub kind: SectionKind,
    /// The size of the entries that the linker may merge.
    pub entry_size: Option<u64>,
    pub link: Option<Link<'a>>,
    pub group: Option<Group<'a>>,
    /// A number other than 0 keeps it apart from sections of the same name, whose flags may differ.
    pub unique: usize,
}

impl<'a> Section<'a> {
    pub fn new(name: impl Into<Cow<'a, str>>, flags: SectionFlags, kind: SectionKind) -> Self {
        Section { name: name.into(), flags, kind, entry_size: None, link: None, group: None, unique: 0 }
    }

    /// The usual section for code.
    pub fn text() -> Self {
        Section::new(".text", SectionFlags::ALLOC | SectionFlags::EXECUTE, SectionKind::Progbits)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct SectionFlags: u16 {
        /// The linker leaves it out of the program.
        const EXCLUDE = 1 << 0;
        /// It is in memory when the program runs.
        const ALLOC = 1 << 1;
        const WRITE = 1 << 2;
        const EXECUTE = 1 << 3;
        /// The linker may merge equal entries.
        const MERGE = 1 << 4;
        const STRINGS = 1 << 5;
        const THREAD_LOCAL = 1 << 6;
        /// It may lie far from the code. Only a description with a `large_flag` has such sections.
        const LARGE = 1 << 7;
        /// The linker keeps it even if nothing refers to it.
        const RETAIN = 1 << 8;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SectionKind {
    /// Code or data that the file holds.
    Progbits,
    /// Zeros, which take no room in the file.
    Nobits,
    Note,
    InitArray,
    FiniArray,
    PreinitArray,
    /// The names of libraries that the linker is to add.
    DependentLibraries,
}

/// The linker keeps a section with a link exactly when it keeps what the link leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Link<'a> {
    To(Symbol<'a>),
    /// The symbol is gone, or is defined in another file.
    Nowhere,
}

/// Sections that the linker keeps or drops together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Group<'a> {
    pub name: &'a str,
    /// The linker keeps only one of the groups that have this name.
    pub is_comdat: bool,
}
