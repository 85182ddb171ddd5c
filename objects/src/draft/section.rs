//! The contents of a section: fixed bytes, with gaps between them whose sizes depend on addresses.

use assembly::syntax::{self, Frame, SectionName, SourceLine, elf};
use assembly::{Span, SymbolId, excerpt};

use super::{Chunks, Gap, Reference};

dag_core::id! {
    SectionId(u32);
}

/// What a section has unless a directive says otherwise, by how its name starts.
const USUAL: [(&str, u64, u32); 13] = [
    (".text", elf::ALLOC | elf::EXECUTE, elf::PROGBITS),
    (".init", elf::ALLOC | elf::EXECUTE, elf::PROGBITS),
    (".fini", elf::ALLOC | elf::EXECUTE, elf::PROGBITS),
    (".data", elf::ALLOC | elf::WRITE, elf::PROGBITS),
    (".rodata", elf::ALLOC, elf::PROGBITS),
    (".bss", elf::ALLOC | elf::WRITE, elf::NOBITS),
    (".tdata", elf::ALLOC | elf::WRITE | elf::THREAD_LOCAL, elf::PROGBITS),
    (".tbss", elf::ALLOC | elf::WRITE | elf::THREAD_LOCAL, elf::NOBITS),
    (".init_array", elf::ALLOC | elf::WRITE, elf::INIT_ARRAY),
    (".fini_array", elf::ALLOC | elf::WRITE, elf::FINI_ARRAY),
    (".preinit_array", elf::ALLOC | elf::WRITE, elf::PREINIT_ARRAY),
    (".note.GNU-stack", 0, elf::PROGBITS),
    (".note", 0, elf::NOTE),
];

/// What sets a section apart from others.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct SectionKey {
    pub name: SectionName,
    /// The name of its group, and whether that is a comdat.
    pub group: Option<(String, bool)>,
    pub unique: Option<u64>,
    /// The symbol whose section it is kept or dropped with.
    pub link: Option<SymbolId>,
}

#[derive(Clone)]
pub struct Header {
    pub key: SectionKey,
    pub flags: u64,
    pub kind: u32,
    pub entry_size: u64,
    is_stated: bool,
}

/// A place in a section, as the numbers of fixed bytes and of gaps before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub bytes: u32,
    pub gaps: u32,
}

pub struct Section {
    pub header: Header,
    /// Where it is first mentioned.
    pub site: Span,
    pub align_log2: u8,
    pub bytes: Vec<u8>,
    pub gaps: Vec<Gap>,
    pub references: Chunks<Reference>,
    pub rows: Chunks<(Place, SourceLine, Span)>,
    pub frame_steps: Chunks<FrameStep>,
}

pub struct FrameStep {
    pub place: Place,
    pub site: Span,
    pub step: Frame,
    /// The personality routine or the exception table.
    pub symbol: Option<SymbolId>,
}

impl Header {
    pub fn new(stated: &syntax::Section, link: Option<SymbolId>) -> Header {
        let is_named =
            |stem: &str| matches!(stated.name.strip_prefix(stem.as_bytes()), Some([] | [b'.', ..]));
        let usual = || USUAL.iter().find(|usual| is_named(usual.0)).map(|&(_, flags, kind)| (flags, kind));
        let (flags, kind) = stated.flags.zip(stated.kind).or_else(usual).unwrap_or((0, elf::PROGBITS));
        Header {
            key: SectionKey {
                name: stated.name.clone(),
                group: stated.group.clone(),
                unique: stated.unique,
                link,
            },
            flags: stated.flags.unwrap_or(flags),
            kind: stated.kind.unwrap_or(kind),
            entry_size: stated.entry_size,
            is_stated: stated.flags.is_some(),
        }
    }

    pub fn name(&self) -> String {
        excerpt(&String::from_utf8_lossy(&self.key.name))
    }

    pub fn check_agrees(&self, later: &Header) -> Result<(), String> {
        match !later.is_stated
            || (self.flags, self.kind, self.entry_size) == (later.flags, later.kind, later.entry_size)
        {
            true => Ok(()),
            false => Err(format!(
                "the section `{}` had other flags, another type or other entries before",
                self.name()
            )),
        }
    }
}

impl Section {
    pub fn new(header: Header, site: Span) -> Self {
        let (bytes, gaps, references, rows, frame_steps) = Default::default();
        Section { header, site, align_log2: 0, bytes, gaps, references, rows, frame_steps }
    }

    #[inline]
    pub fn end(&self) -> Place {
        Place { bytes: self.bytes.len() as u32, gaps: self.gaps.len() as u32 }
    }

    pub fn is_stored(&self) -> bool {
        self.header.kind != elf::NOBITS
    }
}

/// Adds the first `length` bytes of `memory`. Copying all and then cutting back is quicker than a copy of unknown length.
#[inline]
pub fn extend<const N: usize>(bytes: &mut Vec<u8>, memory: &[u8; N], length: usize) {
    let end = bytes.len() + length;
    bytes.extend_from_slice(memory);
    bytes.truncate(end);
}
