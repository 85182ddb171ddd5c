//! Finds the section of a draft for each that the compiler enters.

use assembly::SymbolId;
use assembly::syntax::{self, elf};
use output::{Section, SectionFlags, SectionKind};

use crate::draft::{Draft, SectionId};

const SECTION_FLAGS: [(SectionFlags, u64); 8] = [
    (SectionFlags::EXCLUDE, elf::EXCLUDE),
    (SectionFlags::ALLOC, elf::ALLOC),
    (SectionFlags::WRITE, elf::WRITE),
    (SectionFlags::EXECUTE, elf::EXECUTE),
    (SectionFlags::MERGE, elf::MERGE),
    (SectionFlags::STRINGS, elf::STRINGS),
    (SectionFlags::THREAD_LOCAL, elf::THREAD_LOCAL),
    (SectionFlags::RETAIN, elf::RETAIN),
];

/// How many sections are remembered. Nearly all globals go to one of a few.
const FEW_SECTIONS: usize = 8;

/// The first sections that belong to no one global. Finding one here spares hashing it.
#[derive(Default)]
pub struct Sections(Vec<(Section<'static>, SectionId)>);

impl Sections {
    #[inline]
    pub fn id(
        &mut self,
        draft: &mut Draft,
        section: &Section,
        link: Option<SymbolId>,
    ) -> Result<SectionId, String> {
        if let Some(&(_, id)) =
            self.0.iter().find(|(known, _)| known.flags == section.flags && known == section)
        {
            return Ok(id);
        }
        let id = draft.section_id(&stated(section, draft.isa.set.object.large_section_flag), link)?;
        if let Section { ref name, flags, kind, entry_size, link: None, group: None, unique: 0 } = *section
            && self.0.len() < FEW_SECTIONS
        {
            self.0.push((Section { entry_size, ..Section::new(name.to_string(), flags, kind) }, id));
        }
        Ok(id)
    }
}

/// What a directive would say of the section.
fn stated(section: &Section, large_flag: u64) -> syntax::Section {
    let usual = SECTION_FLAGS.map(|(flag, bit)| (section.flags.contains(flag), bit));
    let others = [
        (section.flags.contains(SectionFlags::LARGE), large_flag),
        (section.link.is_some(), elf::LINK_ORDER),
        (section.group.is_some(), elf::GROUP),
    ];
    syntax::Section {
        name: syntax::SectionName::from_slice(section.name.as_bytes()),
        flags: Some(usual.into_iter().chain(others).filter(|it| it.0).fold(0, |flags, (_, bit)| flags | bit)),
        kind: Some(match section.kind {
            SectionKind::Progbits => elf::PROGBITS,
            SectionKind::Nobits => elf::NOBITS,
            SectionKind::Note => elf::NOTE,
            SectionKind::InitArray => elf::INIT_ARRAY,
            SectionKind::FiniArray => elf::FINI_ARRAY,
            SectionKind::PreinitArray => elf::PREINIT_ARRAY,
            SectionKind::DependentLibraries => object::elf::SHT_LLVM_DEPENDENT_LIBRARIES.0,
        }),
        entry_size: section.entry_size.unwrap_or(0),
        group: section.group.map(|group| (group.name.into(), group.is_comdat)),
        unique: (section.unique > 0).then_some(section.unique as u64),
    }
}
