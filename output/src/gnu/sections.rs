//! Writes the directive that enters a section.

use super::Text;
use super::put::{Quoted, put};
use crate::symbol::is_plain;
use crate::{Link, Section, SectionFlags, SectionKind};

const FLAG_LETTERS: [(SectionFlags, &str); 7] = [
    (SectionFlags::EXCLUDE, "e"),
    (SectionFlags::ALLOC, "a"),
    (SectionFlags::WRITE, "w"),
    (SectionFlags::EXECUTE, "x"),
    (SectionFlags::MERGE, "M"),
    (SectionFlags::STRINGS, "S"),
    (SectionFlags::THREAD_LOCAL, "T"),
];

impl Text<'_> {
    /// Leaves the text as it was if this is the current section already.
    pub(super) fn enter_section(&mut self, section: &Section) {
        let start = self.bytes.len();
        if *section == Section::text() {
            put!(self, "\t.text\n");
        } else {
            self.section_directive(section);
        }
        if self.bytes[start..] == self.bytes[self.section.clone()] {
            self.bytes.truncate(start);
        } else {
            self.section = start..self.bytes.len();
        }
    }

    fn section_directive(&mut self, section: &Section) {
        let assembler = &self.description.assembler;
        put!(self, "\t.section ");
        self.section_name(&section.name);
        put!(self, ",\"");
        let large_flag = assembler.large_sections.as_ref().map_or("", |large| &large.flag);
        let usual = FLAG_LETTERS.map(|(flag, letter)| (section.flags.contains(flag), letter));
        let others = [
            (section.flags.contains(SectionFlags::LARGE), large_flag),
            (section.flags.contains(SectionFlags::RETAIN), "R"),
            (section.link.is_some(), "o"),
            (section.group.is_some(), "G"),
        ];
        for (_, letter) in usual.into_iter().chain(others).filter(|&(is_set, _)| is_set) {
            put!(self, letter);
        }
        put!(self, "\",", &assembler.type_prefix, kind_word(section.kind));
        if let Some(size) = section.entry_size {
            put!(self, ",", size);
        }
        match section.link {
            Some(Link::To(symbol)) => put!(self, ",", symbol),
            Some(Link::Nowhere) => put!(self, ",0"),
            None => {}
        }
        if let Some(group) = section.group {
            put!(self, ",");
            self.section_name(group.name);
            put!(self, if group.is_comdat { ",comdat" } else { "" });
        }
        if section.unique > 0 {
            put!(self, ",unique,", section.unique);
        }
        put!(self, "\n");
    }

    /// The name of a section or of a group is a string, with all the escapes of one.
    fn section_name(&mut self, name: &str) {
        let is_gnu_note =
            || name.strip_prefix(".note.GNU-").is_some_and(|rest| rest.split('-').all(is_plain));
        if is_plain(name) || is_gnu_note() { put!(self, name) } else { put!(self, Quoted(name.as_bytes())) }
    }
}

fn kind_word(kind: SectionKind) -> &'static str {
    match kind {
        SectionKind::Progbits => "progbits",
        SectionKind::Nobits => "nobits",
        SectionKind::Note => "note",
        SectionKind::InitArray => "init_array",
        SectionKind::FiniArray => "fini_array",
        SectionKind::PreinitArray => "preinit_array",
        // GNU as has no word for `SHT_LLVM_DEPENDENT_LIBRARIES`.
        SectionKind::DependentLibraries => "0x6fff4c04",
    }
}
