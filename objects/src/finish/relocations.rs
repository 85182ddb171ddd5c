//! Puts each value in its place, or leaves a relocation for the linker.

use assembly::set::{Fixup, FixupId};
use assembly::syntax::{SymbolType, elf};
use assembly::{Slot, Span, SymbolId, Value, wrap};

use super::locate::{Base, Location, Locator};
use super::pairs;
use crate::Error;
use crate::draft::{Definition, SectionId, User, too_large};

const NO_RELOCATION: &str = "the target has no relocation for this value here";

#[derive(Clone, Copy)]
pub struct Relocation {
    pub offset: u32,
    pub fixup: FixupId,
    pub target: Target,
    pub addend: i64,
    /// It is reached only through a weak reference.
    pub is_weak: bool,
    pub site: Span,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Target {
    Nothing,
    Section(SectionId),
    Symbol(SymbolId),
}

/// Finishes the bytes of one section.
pub struct Patcher<'l, 'i> {
    locator: Locator<'l, 'i>,
    section: SectionId,
    /// They go on behind the section's end, for longer than any instruction is.
    pub bytes: &'l mut [u8],
    relocations: Vec<Relocation>,
    /// What each fixup makes of a zero, which most addends are, once that has been worked out.
    at_zero: Vec<Option<i64>>,
}

impl<'l, 'i> Patcher<'l, 'i> {
    pub fn new(locator: Locator<'l, 'i>, section: SectionId, bytes: &'l mut [u8]) -> Self {
        let relocations = Vec::with_capacity(locator.draft.sections[section.index()].references.len());
        Patcher { locator, section, bytes, relocations, at_zero: Vec::new() }
    }

    /// `address` is where the instruction or the datum starts.
    #[inline(always)]
    pub fn resolve(&mut self, address: u64, user: User, value: Value, site: Span) -> Result<(), String> {
        // Most are branches and calls within a section.
        if let User::Instruction(Slot { field, length, plain_origin: Some(origin), .. }) = user
            && let Some(label) = self.locator.draft.local_place(self.section, value)
            && let distance = self.locator.layout.address(self.section, label).wrapping_sub(address) as i64
            && let Some(image) = field.store(distance.wrapping_add(value.addend).wrapping_sub(origin.into()))
        {
            self.add_bits(address, image, length);
            return Ok(());
        }
        if self.leave_to_linker(address, user, value, site).is_some() {
            return Ok(());
        }
        self.resolve_any(address, user, value, site)
    }

    /// Does what `resolve_any` would for the commonest relocations, which name a symbol as it is and change no bytes.
    #[inline(always)]
    fn leave_to_linker(&mut self, address: u64, user: User, value: Value, site: Span) -> Option<()> {
        let Value { plus: Some(symbol), minus: None, addend: 0, .. } = value else { return None };
        let (draft, set) = (self.locator.draft, self.locator.draft.isa.set);
        let (id, slot) = match user {
            User::Instruction(slot) => (slot.fixup?, Some(slot)),
            User::Directive(fixup, None) => (fixup, None),
            User::Directive(..) | User::Data(_) => return None,
        };
        let fixup = &set[id];
        let is_named = match draft.symbols[symbol].definition {
            Definition::Absent => true,
            Definition::At(..) => needs_symbol(user, Some(fixup)) || !self.locator.is_bound_here(symbol),
            _ => false,
        };
        (is_named && fixup.elf.is_some() && self.locator.addresses.is_none()).then_some(())?;
        let (offset, origin) = slot.map_or((address, None), |slot| place_of(slot, Some(fixup), address));
        let addend = correction(offset, origin);
        if set.object.addends_in_place {
            let is_blank = slot.is_none_or(|slot| slot.field.stores_zero_as_blank());
            (is_blank && addend == 0 && self.operand(id, 0) == Some(0)).then_some(())?;
        }
        let (offset, target) = (offset as u32, Target::Symbol(symbol));
        self.relocations.push(Relocation { offset, fixup: id, target, addend, is_weak: false, site });
        Some(())
    }

    fn resolve_any(&mut self, address: u64, user: User, value: Value, site: Span) -> Result<(), String> {
        let (locator, set) = (self.locator, self.locator.draft.isa.set);
        let (location, minus) = locator.terms(value)?;
        let here = Base::Section(self.section);
        // A datum may subtract a place of its own section, which makes it a distance from itself.
        let extra = match (minus, user) {
            (None, _) => 0,
            (Some(minus), User::Data(_)) if minus.base == here => (address as i64).wrapping_sub(minus.offset),
            _ => {
                return Err(self.undefined(value).unwrap_or_else(|| {
                    "no relocation can subtract a symbol of another section here".into()
                }));
            }
        };
        // Each has its fixup, the offset that a relocation points at, and the one that a distance is counted from.
        let (id, offset, origin) = match user {
            User::Data(size) => {
                let fixup = set.written_data_fixup(size, value.modifier, minus.is_some());
                let is_distance = minus.is_some() || fixup.is_some_and(|it| set[it].origin.is_some());
                (fixup, address, is_distance.then_some(address as i64))
            }
            User::Instruction(slot) => {
                let (offset, origin) = place_of(slot, slot.fixup.map(|id| &set[id]), address);
                (slot.fixup, offset, origin)
            }
            User::Directive(fixup, None) => (Some(fixup), address, None),
            User::Directive(fixup, Some(place)) => (Some(fixup), self.own_offset(place)?, None),
        };
        let fixup = id.map(|id| &set[id]);
        let needs_symbol = needs_symbol(user, fixup);
        let has_relocation = fixup.is_some_and(|it| it.elf.is_some());
        let is_known = match origin {
            None => location.base == Base::Absolute && (fixup.is_some() || value.modifier.is_none()),
            Some(_) => {
                location.base == here
                    && (!has_relocation || value.plus.is_some_and(|it| locator.is_bound_here(it)))
            }
        };
        if is_known && !needs_symbol {
            return self.store(
                address,
                user,
                id,
                location.offset.wrapping_sub(origin.unwrap_or(0)),
                origin.is_some(),
            );
        }
        if let Some(addresses) = locator.addresses {
            match fixup {
                Some(fixup) if fixup.is_hint => return Ok(()),
                Some(fixup) if needs_symbol && (!fixup.uses_got || matches!(user, User::Directive(..))) => {
                    return Err(format!("`{}` needs a linker, so this can't run in memory", fixup.name));
                }
                None if value.modifier.is_some() => return Err(NO_RELOCATION.into()),
                _ if value.plus.is_some_and(|it| locator.type_of(it) == SymbolType::IndirectFunction) => {
                    return Err("an `ifunc` needs a dynamic linker, so this can't run in memory".into());
                }
                _ => {}
            }
            let from =
                origin.map_or(Ok(0), |offset| locator.address(Location { base: here, offset }, addresses))?;
            let number = locator.address(location, addresses)?.wrapping_add(extra).wrapping_sub(from);
            return self.store(address, user, id, number, origin.is_some());
        }
        let (Some(id), true) = (id, has_relocation) else {
            return Err(self.undefined(value).unwrap_or_else(|| NO_RELOCATION.into()));
        };
        let (target, addend) = self.target(value, location, needs_symbol, user);
        let addend = addend.wrapping_add(extra).wrapping_add(correction(offset, origin));
        if set.object.addends_in_place {
            self.store(address, user, Some(id), addend, origin.is_some())?;
        } else if locator.draft.isa.description.pointer.bits() <= 32 && wrap(addend, 32).is_none() {
            return Err(too_large(addend, 4));
        }
        let is_weak = value.plus.is_some_and(|symbol| locator.referent(symbol) != symbol);
        self.relocations.push(Relocation { offset: offset as u32, fixup: id, target, addend, is_weak, site });
        Ok(())
    }

    /// Says so if a value fails for want of a definition.
    #[cold]
    fn undefined(&self, value: Value) -> Option<String> {
        let symbols = &self.locator.draft.symbols;
        let missing = [value.minus, value.plus]
            .into_iter()
            .flatten()
            .find(|&id| matches!(symbols[id].definition, Definition::Absent))?;
        Some(format!(
            "{} must be defined in this file, since no relocation can stand for it here",
            symbols.describe(missing)
        ))
    }

    fn own_offset(&self, place: SymbolId) -> Result<u64, String> {
        let Location { base, offset } = self.locator.symbol(place)?;
        let size = self.locator.layout.size(self.locator.draft, self.section);
        let offset = u64::try_from(offset).ok().filter(|&it| it <= size);
        offset
            .filter(|_| base == Base::Section(self.section))
            .ok_or_else(|| "the place must lie in the current section".into())
    }

    /// A local symbol gives way to its section, unless the linker needs to see it.
    fn target(&self, value: Value, location: Location, needs_symbol: bool, user: User) -> (Target, i64) {
        let (locator, section) = match location.base {
            Base::Absolute => return (Target::Nothing, location.offset),
            Base::External(symbol) => return (Target::Symbol(symbol), location.offset),
            Base::Section(section) => (self.locator, section),
        };
        let flags = locator.draft.sections[section.index()].header.flags;
        // The linker finds a merged entry by the offset, so that must be the entry's own.
        let is_entry = flags & elf::MERGE != 0
            && (value.addend != 0 || value.minus.is_some() || !matches!(user, User::Data(_)));
        let is_needed = |&symbol: &SymbolId| {
            needs_symbol || is_entry || flags & elf::THREAD_LOCAL != 0 || !locator.is_bound_here(symbol)
        };
        match value.plus.filter(is_needed).and_then(|symbol| Some((symbol, locator.symbol(symbol).ok()?))) {
            Some((symbol, own)) => {
                (Target::Symbol(locator.referent(symbol)), location.offset.wrapping_sub(own.offset))
            }
            None => (Target::Section(section), location.offset),
        }
    }

    fn store(
        &mut self,
        address: u64,
        user: User,
        fixup: Option<FixupId>,
        value: i64,
        is_distance: bool,
    ) -> Result<(), String> {
        let isa = self.locator.draft.isa;
        let number = fixup.map_or(Some(value), |fixup| self.operand(fixup, value));
        let (image, length) = match user {
            User::Data(size) => {
                let number = number
                    .and_then(|it| wrap(it, 8 * u32::from(size)))
                    .ok_or_else(|| too_large(value, size))?;
                (number as u128 & ((1 << (8 * size)) - 1), size)
            }
            User::Instruction(slot) => {
                match number.and_then(|it| slot.field.store_resolved(isa, it, is_distance)) {
                    Some(image) => (image, slot.length),
                    None => return Err(slot.field.misfit(value, is_distance)),
                }
            }
            User::Directive(..) if value == 0 => return Ok(()),
            User::Directive(..) => {
                return Err("this target keeps addends in the code, so a `.reloc` can't have one".into());
            }
        };
        self.add_bits(address, image, length);
        Ok(())
    }

    /// What a fixup makes of an address or a distance.
    #[inline]
    fn operand(&mut self, fixup: FixupId, value: i64) -> Option<i64> {
        let isa = self.locator.draft.isa;
        let function = &isa.set[fixup].value;
        if function.is_none() || value != 0 {
            return isa.call(function, value);
        }
        if self.at_zero.is_empty() {
            self.at_zero.resize(isa.set.fixups.len(), None);
        }
        let known = &mut self.at_zero[fixup.index()];
        *known = known.or_else(|| isa.call(function, 0));
        *known
    }

    #[inline]
    fn add_bits(&mut self, address: u64, image: u128, length: u8) {
        let window =
            self.bytes[address as usize..].first_chunk_mut().expect("there is room behind the section");
        *window =
            (u128::from_le_bytes(*window) | self.locator.draft.isa.in_memory(image, length)).to_le_bytes();
    }

    /// The relocations, in the order of the table.
    pub fn finish(mut self) -> Result<Vec<Relocation>, Error> {
        self.relocations.sort_by_key(|relocation| relocation.offset);
        pairs::in_order(self.locator.draft.isa, &mut self.relocations)?;
        Ok(self.relocations)
    }
}

/// For an instruction at `address`, the offset that a relocation points at, and the one that a distance is counted from.
#[inline]
fn place_of(slot: Slot, fixup: Option<&Fixup>, address: u64) -> (u64, Option<i64>) {
    let origin = fixup.and_then(|fixup| slot.origin(fixup));
    (address + u64::from(slot.field.unit), origin.map(|origin| origin + address as i64))
}

/// What an addend gets, since a linker counts a distance from the relocation's own offset.
#[inline]
fn correction(offset: u64, origin: Option<i64>) -> i64 {
    origin.map_or(0, |origin| offset as i64 - origin)
}

/// Whether a linker must see the symbol, even if its place is known.
#[inline]
fn needs_symbol(user: User, fixup: Option<&Fixup>) -> bool {
    fixup.is_some_and(|it| it.by_linker) || matches!(user, User::Directive(..))
}
