//! The table that tells a personality routine where each call unwinds to, in the Itanium ABI's format.
//!
//! Pointers to the personality and to types are relative and indirect, so the table needs no dynamic relocation.

use llvm_reader::{GlobalId, ValueKind};
use rustc_hash::FxHashMap;

use super::operands::Scope;
use super::sections::Contents;
use super::text::{Text, put};
use super::{Listing, Printer};
use machine::flow::Flow;
use machine::mir::{BlockId, Clause, Inst, LandingPad, Operand};

const OMITTED: u8 = 0xff;
const ABSOLUTE: u8 = 0x00;
const UNSIGNED_4: u8 = 0x03;
const RELATIVE_4: u8 = 0x1b;
const INDIRECT: u8 = 0x80;

/// Only calls unwind, so a range may run from one call up to the next that unwinds elsewhere.
#[derive(Default)]
pub struct CallSites {
    /// For each range: where it lands, and the index of its clauses.
    ranges: Vec<Option<(BlockId, u32)>>,
}

impl CallSites {
    /// Says whether the function needs a table.
    pub fn start(&mut self, listing: &Listing) -> bool {
        self.ranges.clear();
        self.ranges.push(None);
        listing.function.landing_pads.iter().any(|pad| listing.flow[pad.block].predecessors > 0)
    }

    pub fn note(&mut self, scope: &Scope, text: &mut Text, flow: &Flow, inst: &Inst) {
        if scope.printer.machine.info(inst).is_some_and(|info| !info.calls) {
            return;
        }
        let landing = scope.function.operands_of(inst).iter().find_map(|operand| match operand {
            Operand::Call(site) => site.unwind,
            _ => None,
        });
        let range = landing.and_then(|block| Some((flow.destination(block), flow[block].landing_pad?)));
        if self.ranges.last() != Some(&range) {
            put!(text, scope.prefix, "site", self.ranges.len(), ":\n");
            self.ranges.push(range);
        }
    }
}

impl Printer<'_> {
    /// The words through which unwind tables find the personality routines.
    pub(super) fn personality_pointers(&self, text: &mut Text) {
        let functions = self.unit.module.globals.iter().filter_map(|global| global.function());
        let mut routines: Vec<_> = functions.filter(|it| it.body.is_some()).filter_map(personality).collect();
        routines.sort_unstable();
        routines.dedup();
        let (description, symbols) = (self.unit.description, &self.unit.symbols);
        for routine in routines {
            self.enter_shared(text, Contents::Relocated);
            text.align(description.pointer.bytes().ilog2() as u8);
            put!(text, &description.assembler.private_prefix, "personality", routine.index(), ":\n");
            text.start_integer(description.pointer.bytes().into());
            put!(text, symbols.name(symbols.global(routine)), "\n");
        }
    }
}

fn personality(function: &llvm_reader::Function) -> Option<GlobalId> {
    if let ValueKind::Global(routine, 0) = function.personality?.kind { Some(routine) } else { None }
}

impl Scope<'_> {
    pub fn name_exception_table(
        &self,
        text: &mut Text,
        source: &llvm_reader::Function,
    ) -> Result<(), String> {
        let routine = personality(source).ok_or("the personality must be the name of a function")?;
        let assembler = &self.printer.unit.description.assembler;
        let encoding = if assembler.absolute_cfi { ABSOLUTE } else { RELATIVE_4 };
        put!(text, "\t.cfi_personality ", INDIRECT | encoding, ", ", &assembler.private_prefix);
        put!(text, "personality", routine.index(), "\n");
        put!(text, "\t.cfi_lsda ", encoding, ", ", self.prefix, "exceptions\n", self.prefix, "site0:\n");
        Ok(())
    }

    pub fn exception_table(&mut self, text: &mut Text, listing: &Listing, sites: &CallSites) {
        let (function, prefix) = (self.function, self.prefix);
        let actions = Actions::of(&function.landing_pads);
        let has_types = !function.type_infos.is_empty() || !actions.filters.is_empty();
        self.printer.enter_companion(text, listing.global, Contents::Exceptions);
        text.align(2);
        put!(text, prefix, "exceptions:\n\t.byte ", OMITTED, ", ");
        let action = |range: &Option<(BlockId, u32)>| range.map_or(0, |(_, pad)| actions.first[pad as usize]);
        let length: usize = sites.ranges.iter().map(|range| 12 + leb_length(action(range) as u64)).sum();
        // Some assemblers can't work out a `.uleb128` of the distance to the end of the types, which is aligned.
        let unpadded = 1 + leb_length(length as u64) + length + actions.size + 4 * function.type_infos.len();
        let is_aligned = |&distance: &usize| (2 + leb_length(distance as u64) + distance).is_multiple_of(4);
        let distance = (unpadded..).find(is_aligned).expect("one of the next few is");
        if has_types {
            put!(text, INDIRECT | RELATIVE_4, "\n\t.uleb128 ", distance, "\n");
        } else {
            put!(text, OMITTED, "\n");
        }
        put!(text, "\t.byte ", UNSIGNED_4, "\n\t.uleb128 ", length, "\n");
        for (nth, range) in sites.ranges.iter().enumerate() {
            put!(text, "\t.4byte ", prefix, "site", nth, "-", prefix, "site0, ", prefix);
            if nth + 1 < sites.ranges.len() {
                put!(text, "site", nth + 1)
            } else {
                put!(text, "end")
            }
            put!(text, "-", prefix, "site", nth, ", ");
            match range {
                Some((landing, _)) => put!(text, prefix, landing.0, "-", prefix, "site0"),
                None => put!(text, "0"),
            }
            put!(text, "\n\t.uleb128 ", action(range), "\n");
        }
        for &(filter, next) in &actions.records {
            put!(text, "\t.sleb128 ", filter, "\n\t.sleb128 ", next, "\n");
        }
        if has_types {
            (unpadded..distance).for_each(|_| put!(text, "\t.byte 0\n"));
            self.type_table(text, listing.global, &actions.filters);
        }
    }

    fn type_table(&mut self, text: &mut Text, owner: GlobalId, filters: &[u32]) {
        let (function, prefix) = (self.function, self.prefix);
        for (nth, info) in function.type_infos.iter().enumerate().rev() {
            if info.is_some() {
                put!(text, "\t.4byte ", prefix, "type", nth, "-.\n")
            } else {
                put!(text, "\t.4byte 0\n")
            }
        }
        filters.iter().for_each(|&id| put!(text, "\t.uleb128 ", id, "\n"));
        let word = self.printer.unit.description.pointer.bytes();
        for (nth, info) in
            function.type_infos.iter().enumerate().filter_map(|(nth, info)| Some((nth, (*info)?)))
        {
            self.printer.enter_companion(text, owner, Contents::Relocated);
            text.align(word.ilog2() as u8);
            put!(text, prefix, "type", nth, ":\n");
            text.start_integer(word.into());
            self.symbol(text, info);
            put!(text, "\n");
        }
    }
}

#[derive(Default)]
struct Actions {
    /// A type or filter, and the distance to the next record.
    records: Vec<(i64, i64)>,
    /// Lists of types, each ended by 0.
    filters: Vec<u32>,
    /// For each landing pad, one more than the offset of its first record; 0 if it only cleans up.
    first: Vec<usize>,
    /// The bytes that the records take.
    size: usize,
}

impl Actions {
    fn of(pads: &[LandingPad]) -> Actions {
        let mut actions = Actions::default();
        let mut known = FxHashMap::default();
        let (mut offset, mut filter_offset) = (0, 0);
        for pad in pads {
            if pad.clauses.is_empty() {
                actions.first.push(0);
                continue;
            }
            let first = *known.entry((&pad.clauses, pad.cleanup)).or_insert(offset + 1);
            actions.first.push(first);
            if first <= offset {
                continue;
            }
            let count = pad.clauses.len() + usize::from(pad.cleanup);
            for nth in 0..count {
                let filter = match pad.clauses.get(nth) {
                    None => 0,
                    Some(&Clause::Catch(id)) => i64::from(id),
                    Some(Clause::Filter(ids)) => {
                        let filter = -1 - filter_offset as i64;
                        actions.filters.extend(ids.iter().chain(&[0]));
                        filter_offset += ids.iter().map(|&id| leb_length(id.into())).sum::<usize>() + 1;
                        filter
                    }
                };
                actions.records.push((filter, i64::from(nth + 1 < count)));
                offset += leb_length((filter.max(!filter) as u64) << 1) + 1;
            }
        }
        Actions { size: offset, ..actions }
    }
}

fn leb_length(value: u64) -> usize {
    value.checked_ilog2().unwrap_or(0) as usize / 7 + 1
}
