//! Works out each relocation, through the same fixups as the assembler's.

use assembly::set::FixupId;
use dag_core::ty::{low_mask, sign_extend};
use rustc_hash::FxHashMap;

use super::fields::Fields;
use super::input::{Home, Kind, Relocation, Section, SectionId};
use super::layout::Layout;
use super::{LinkError, Linker};
use crate::MAX_ERRORS;
use crate::header::shown;

struct Relocator<'r> {
    linker: &'r Linker<'r>,
    layout: &'r Layout,
    fields: Fields<'r>,
    by_number: FxHashMap<u32, FixupId>,
    /// The relocations whose distance another one may take, each by its place and with its position.
    anchors: FxHashMap<(SectionId, u64, FixupId), usize>,
}

/// The final bytes of each section, which are none for one that is dropped.
pub fn contents(linker: &Linker, layout: &Layout) -> Result<Vec<Vec<u8>>, Vec<LinkError>> {
    let (inputs, fixups) = (&linker.inputs, &linker.isa.set.fixups);
    let numbered = fixups.iter().enumerate().rev().filter_map(|(at, it)| Some((it.elf?, FixupId::new(at))));
    let (fields, by_number) = (Fields::new(linker.isa), numbered.collect());
    let mut relocator = Relocator { linker, layout, fields, by_number, anchors: FxHashMap::default() };
    let anchored = Vec::from_iter(fixups.iter().filter_map(|fixup| fixup.distance_of));
    let placed = || {
        (0..).map(SectionId::new).zip(&inputs.sections).filter(|(id, _)| layout.places[id.index()].is_some())
    };
    for (id, section) in placed() {
        for (position, relocation) in section.relocations.iter().enumerate() {
            let fixup = relocator.by_number.get(&relocation.number).filter(|it| anchored.contains(it));
            relocator.anchors.extend(fixup.map(|&fixup| ((id, relocation.offset, fixup), position)));
        }
    }
    let (mut contents, mut errors) = (vec![Vec::new(); inputs.sections.len()], Vec::new());
    for (id, section) in placed() {
        contents[id.index()] = section.bytes.clone();
        for position in 0..section.relocations.len() {
            if let Err(why) = relocator.apply(id, position, &mut contents[id.index()]) {
                errors.push(relocator.located(id, section.relocations[position], why));
            }
            if errors.len() == MAX_ERRORS {
                return Err(errors);
            }
        }
    }
    if errors.is_empty() { Ok(contents) } else { Err(errors) }
}

impl Relocator<'_> {
    fn fixup(&self, relocation: Relocation) -> Result<FixupId, LinkError> {
        self.by_number.get(&relocation.number).copied().ok_or_else(|| {
            LinkError::from(format!("no `Fixup` has `elf = {}`", relocation.number))
                .help("add one to the description, or make the object with `isel cc -c`")
        })
    }

    fn apply(&self, id: SectionId, position: usize, bytes: &mut [u8]) -> Result<(), LinkError> {
        let (isa, section) = (self.linker.isa, &self.linker.inputs[id]);
        let relocation = section.relocations[position];
        let fixup_id = self.fixup(relocation)?;
        let fixup = &isa.set[fixup_id];
        if fixup.is_hint {
            return Ok(());
        }
        if fixup.thread_local || fixup.by_linker && fixup.value.is_none() {
            return Err(LinkError::from(format!(
                "`{}` doesn't say what the linker is to compute",
                fixup.name
            ))
            .help("give it a `value(x)`, unless it needs a table, which only a system's linker makes"));
        }
        let site = self.fields.find(fixup_id, section, relocation.offset)?;
        let value = match fixup.distance_of {
            Some(anchor) => self.anchored(relocation, anchor)?,
            None => self.value(id, position)?,
        };
        let is_distance = fixup.origin.is_some() && fixup.value.is_none();
        match value {
            Some(value) => Ok(site.store(isa, bytes, value, isa.call(&fixup.value, value), is_distance)?),
            None if section.kind == Kind::Debug => {
                Ok(site.store(isa, bytes, 0, Some(tombstone(section)), false)?)
            }
            None => Err("it lies in a section that is no part of the image".to_owned().into()),
        }
    }

    /// The address or the distance, unless its symbol was dropped. Addresses wrap around, as the processor's do.
    fn value(&self, id: SectionId, position: usize) -> Result<Option<i64>, LinkError> {
        let (isa, inputs) = (self.linker.isa, &self.linker.inputs);
        let (section, bits) = (&inputs[id], isa.description.pointer.bits());
        let relocation = section.relocations[position];
        let Some(address) = relocation.symbol.map_or(Some(0), |it| self.layout.address(inputs, it)) else {
            return Ok(None);
        };
        let sum = address.wrapping_add_signed(self.addend(section, position)?);
        let is_offset = relocation.symbol.is_some_and(
            |symbol| matches!(inputs[symbol].home, Home::Section(home) if inputs[home].kind == Kind::Debug),
        );
        Ok(Some(match isa.set[self.fixup(relocation)?].origin {
            Some(_) => {
                let here = self.layout.places[id.index()]
                    .map_or(0, |(start, _)| start.wrapping_add(relocation.offset));
                sign_extend(sum.wrapping_sub(here).into(), bits) as i64
            }
            None if is_offset => sum.cast_signed(),
            None => (u128::from(sum) & low_mask(bits)) as i64,
        }))
    }

    fn addend(&self, section: &Section, position: usize) -> Result<i64, LinkError> {
        let (isa, relocation) = (self.linker.isa, section.relocations[position]);
        if let Some(addend) = relocation.addend {
            return Ok(addend);
        }
        let in_place = |relocation: Relocation| {
            let fixup = self.fixup(relocation)?;
            let site = self.fields.find(fixup, section, relocation.offset)?;
            Ok::<_, LinkError>(site.addend(isa, &isa.set[fixup], &section.bytes))
        };
        let partner = isa.set[self.fixup(relocation)?].paired_with.and_then(|low| {
            let is_low =
                |it: &&Relocation| Some(it.number) == isa.set[low].elf && it.symbol == relocation.symbol;
            section.relocations[position + 1..].iter().find(is_low)
        });
        Ok(in_place(relocation)?.wrapping_add(partner.map_or(Ok(0), |&low| in_place(low))?))
    }

    /// The distance of the relocation at the place that this one's symbol labels.
    fn anchored(&self, relocation: Relocation, anchor: FixupId) -> Result<Option<i64>, LinkError> {
        let inputs = &self.linker.inputs;
        let label = relocation.symbol.and_then(|symbol| inputs.definition(symbol)).map(|it| &inputs[it]);
        let found = label.and_then(|label| {
            let Home::Section(home) = label.home else { return None };
            let offset = label.value.wrapping_add_signed(relocation.addend.unwrap_or(0));
            Some((home, *self.anchors.get(&(home, offset, anchor))?))
        });
        let lacking = || format!("no instruction with `{}` has that label", self.linker.isa.set[anchor].name);
        let (home, position) = found.ok_or_else(lacking)?;
        self.value(home, position)
    }

    fn located(&self, id: SectionId, relocation: Relocation, error: LinkError) -> LinkError {
        let inputs = &self.linker.inputs;
        let target = relocation.symbol.map_or("an address".to_owned(), |symbol| match inputs[symbol].home {
            Home::Section(home) if !inputs[symbol].is_listed() => format!("`{}`", shown(&inputs[home].name)),
            _ => format!("`{}`", shown(&inputs[symbol].name)),
        });
        let message =
            format!("{} can't refer to {target}: {}", inputs.place(id, relocation.offset), error.message);
        LinkError { message, ..error }
    }
}

/// The address by which a debugger knows code that was dropped. In the old lists, -1 and 0 have other meanings.
fn tombstone(section: &Section) -> i64 {
    if [".debug_ranges", ".debug_loc"].contains(&&*section.name) { -2 } else { -1 }
}
