//! Finishes a draft in the memory where it is to run, with no file in between.
//!
//! The image is one run of pages: the code, then the constants, then the variables. Whatever lies outside it is reached
//! through a global offset table, so the image may be anywhere.

use std::ops::Range;

use assembly::syntax::{self, Binding, SymbolType, elf};
use assembly::{Emitter, SymbolId, Value};
use rustc_hash::FxHashMap;

use super::layout::Layout;
use super::locate::{Addresses, Base, Locator};
use super::{contents, frames};
use crate::Error;
use crate::draft::{Definition, Draft, Header, SectionId, User};

const TABLE: &[u8] = b".got";
const FRAMES: &[u8] = b".eh_frame";
/// An unwinder reads call frame information up to a word of zeros.
const END_OF_FRAMES: u64 = 4;
/// The reach of a 32-bit distance.
const MAX_IMAGE_BYTES: u64 = 1 << 31;

/// In the order of the image.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Segment {
    /// It includes the tables that only the code and the unwinder read, which saves a small module a page.
    Code,
    Constants,
    /// The first values of thread-local variables, for each thread to copy.
    ThreadTemplate,
    Variables,
}

/// A draft whose sections have their offsets in the image.
pub struct MemoryImage<'i> {
    draft: Draft<'i>,
    layout: Layout,
    /// A section that isn't loaded has none.
    offsets: Vec<Option<u64>>,
    segments: [Range<usize>; 4],
    /// What the address of the image must be a multiple of.
    pub align: usize,
}

/// A named place in the image.
pub struct Defined<'d> {
    pub name: &'d str,
    pub offset: usize,
    pub size: usize,
    pub is_exported: bool,
    pub is_function: bool,
}

impl<'i> Draft<'i> {
    /// Each segment starts on a new page of this size.
    pub fn into_memory_image(mut self, page_bytes: usize) -> Result<MemoryImage<'i>, Vec<Error>> {
        self.place_common_symbols();
        self.add_offset_table();
        if !self.errors.is_empty() {
            return Err(self.errors);
        }
        let mut layout = Layout::default();
        let settled = layout.settle(&self).and_then(|()| frames::add(&mut self, &layout));
        settled.and_then(|()| layout.settle(&self)).map_err(|error| vec![error])?;
        let (offsets, segments) = (vec![None; self.sections.len()], Default::default());
        let mut image = MemoryImage { draft: self, layout, offsets, segments, align: page_bytes };
        image.place_sections(page_bytes as u64).map_err(|error| vec![error])?;
        Ok(image)
    }

    fn place_common_symbols(&mut self) {
        for id in (0..self.symbols.all.len()).map(SymbolId::new) {
            let Definition::Common { align } = self.symbols[id].definition else { continue };
            let size = self.symbols[id].attributes().size.and_then(|size| size.constant()).unwrap_or(0);
            (self.symbols[id].definition, self.site) = (Definition::Absent, self.symbols[id].site);
            let outcome = self.common(id, size as u64, Some(align), true);
            self.check(outcome);
        }
    }

    /// Leads each reference that asks for a symbol's entry in the table to that entry.
    fn add_offset_table(&mut self) {
        let (mut entries, mut in_order) = (FxHashMap::default(), Vec::new());
        let (set, symbols) = (self.isa.set, &mut self.symbols);
        for reference in self.sections.iter_mut().flat_map(|section| section.references.iter_mut()) {
            let (user, value) = self.reference_forms.user_and_value(reference);
            let fixup = match user {
                User::Instruction(slot) => slot.fixup,
                User::Data(size) => set.written_data_fixup(size, value.modifier, value.minus.is_some()),
                User::Directive(..) => None,
            };
            if let Some(symbol) = reference.symbol.filter(|_| fixup.is_some_and(|it| set[it].uses_got)) {
                reference.symbol = Some(*entries.entry(symbol).or_insert_with(|| {
                    let entry = symbols.add(reference.site);
                    in_order.push((entry, symbol, reference.site));
                    entry
                }));
            }
        }
        let word = self.isa.description.pointer.bytes() as u8;
        let table = syntax::Section { flags: Some(elf::ALLOC), ..syntax::Section::named(TABLE) };
        for (entry, symbol, site) in in_order {
            self.site = site;
            let outcome = self.section_id(&table, None).and_then(|id| {
                self.enter(id);
                self.align(word.ilog2() as u8, Some(0), None);
                self.define(entry)?;
                self.datum(word, Value::address(symbol, 0))
            });
            self.check(outcome);
        }
    }
}

fn segment_of(header: &Header) -> Option<Segment> {
    let (has, name) = (|flag| header.flags & flag != 0, &header.key.name[..]);
    Some(match () {
        () if !has(elf::ALLOC) => return None,
        () if has(elf::EXECUTE) || name == TABLE || name == FRAMES => Segment::Code,
        () if has(elf::THREAD_LOCAL) => Segment::ThreadTemplate,
        () if has(elf::WRITE) && !name.starts_with(b".data.rel.ro") => Segment::Variables,
        () => Segment::Constants,
    })
}

impl MemoryImage<'_> {
    fn place_sections(&mut self, page_bytes: u64) -> Result<(), Error> {
        let mut end = 0_u64;
        for segment in [Segment::Code, Segment::Constants, Segment::ThreadTemplate, Segment::Variables] {
            let all = self.draft.sections.iter().enumerate();
            let members = all.filter(|(_, section)| segment_of(&section.header) == Some(segment));
            let align = members.clone().map(|(_, it)| 1 << it.align_log2).fold(page_bytes, u64::max);
            let start = end.next_multiple_of(align);
            end = start;
            for (index, section) in members {
                let offset = end.next_multiple_of(1 << section.align_log2);
                let size = self.layout.size(&self.draft, SectionId::new(index));
                end = offset + size + if section.header.key.name[..] == *FRAMES { END_OF_FRAMES } else { 0 };
                if end > MAX_IMAGE_BYTES {
                    let message = format!("a module in memory may take {MAX_IMAGE_BYTES} bytes at most");
                    return Err(Error::new(section.site, message));
                }
                self.offsets[index] = Some(offset);
            }
            end = end.next_multiple_of(page_bytes);
            self.segments[segment as usize] = start as usize..end as usize;
            self.align = self.align.max(align as usize);
        }
        Ok(())
    }

    pub fn size(&self) -> usize {
        self.segment(Segment::Variables).end
    }

    /// Whole pages, as offsets in the image.
    pub fn segment(&self, segment: Segment) -> Range<usize> {
        self.segments[segment as usize].clone()
    }

    /// The name and the place of each section that is loaded.
    pub fn sections(&self) -> impl Iterator<Item = (&[u8], Range<usize>)> {
        self.draft.sections.iter().enumerate().filter_map(|(index, section)| {
            let (start, size) = (self.offsets[index]?, self.layout.size(&self.draft, SectionId::new(index)));
            Some((&section.header.key.name[..], start as usize..(start + size) as usize))
        })
    }

    /// The offset of the call frame information, if there is any.
    pub fn frames(&self) -> Option<usize> {
        self.sections().find(|(name, _)| *name == FRAMES).map(|(_, place)| place.start)
    }

    pub fn definitions(&self) -> impl Iterator<Item = Defined<'_>> {
        let locator = Locator::new(&self.draft, &self.layout);
        self.draft.symbols.names.iter().filter_map(move |(name, id)| {
            let (symbol, location) = (&self.draft.symbols[id], locator.symbol(id).ok()?);
            let Base::Section(section) = location.base else { return None };
            Some(Defined {
                name,
                offset: self.offsets[section.index()]?.wrapping_add_signed(location.offset) as usize,
                size: symbol.attributes().size.and_then(|size| locator.number(size).ok()).unwrap_or(0)
                    as usize,
                is_exported: !symbol.is_local(),
                is_function: locator.type_of(id) == SymbolType::Function,
            })
        })
    }

    /// Fills `memory`, which holds zeros and is where the image runs. `find` gives the address of an outside symbol.
    pub fn write(
        &self,
        memory: &mut [u8],
        mut find: impl FnMut(&str) -> Option<usize>,
    ) -> Result<(), Vec<Error>> {
        let (start, symbols) = (memory.as_ptr().addr() as u64, &self.draft.symbols);
        let sections = self.offsets.iter().map(|offset| Some(start + (*offset)?)).collect();
        let mut addresses = Addresses { sections, externals: FxHashMap::default() };
        for (name, id) in symbols.names.iter() {
            if let Definition::Absent = symbols[id].definition {
                let is_weak = symbols[id].attributes().binding == Some(Binding::Weak);
                addresses.externals.extend(find(name).or(is_weak.then_some(0)).map(|it| (id, it as u64)));
            }
        }
        let locator = Locator { addresses: Some(&addresses), ..Locator::new(&self.draft, &self.layout) };
        let (mut errors, mut bytes) = (Vec::new(), Vec::new());
        for (index, offset) in self.offsets.iter().enumerate() {
            let Some(offset) = *offset else { continue };
            bytes.clear();
            contents::render(&locator, SectionId::new(index), &mut bytes, &mut errors)
                .map_err(|it| vec![it])?;
            memory[offset as usize..][..bytes.len()].copy_from_slice(&bytes);
        }
        if errors.is_empty() { Ok(()) } else { Err(errors) }
    }
}
