//! The table that tells a personality routine where each call unwinds to, in the Itanium ABI's format.
//!
//! Pointers to the personality and to types are relative and indirect, so the table needs no dynamic relocation.

use gimli::constants::*;
use gimli::leb128::write::{sleb128_size, uleb128_size};
use machine::mir::{BlockId, Clause, Inst, LandingPad, Operand};
use output::{Encoding, FrameEvent, Label, Operands, Sink, Value};
use rustc_hash::FxHashMap;

use super::{FunctionWriter, Listing};
use crate::globals::{Contents, personality_of, personality_pointer};

const RELATIVE_4: u8 = DW_EH_PE_pcrel.0 | DW_EH_PE_sdata4.0;

/// The bytes that a call site's start, length and landing pad take.
const CALL_SITE_BYTES: usize = 12;

/// A range of code whose calls all unwind to the same place. Only calls unwind, so it runs from one call up to the
/// next that unwinds elsewhere.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CallSite {
    /// An exception leaves the function.
    Passes,
    /// `pad` is an index into the function's `landing_pads`.
    Lands { block: BlockId, pad: u32 },
}

impl Listing<'_> {
    pub(super) fn needs_exception_table(&self) -> bool {
        self.function.landing_pads.iter().any(|pad| self.flow[pad.block].predecessors > 0)
    }
}

impl<S: Sink> FunctionWriter<'_, S> {
    fn table_label(&self) -> Label {
        self.labels.named("exceptions")
    }

    fn site_label(&self, nth: usize) -> Label {
        self.labels.named("site").numbered(nth)
    }

    /// Names the personality routine and the table in the call frame information, and opens the first call site.
    pub(super) fn start_call_sites(&mut self) -> Result<(), String> {
        let routine =
            personality_of(self.listing.source).ok_or("the personality must be the name of a function")?;
        let encoding =
            if self.unit.description.assembler.absolute_cfi { DW_EH_PE_absptr.0 } else { RELATIVE_4 };
        let symbol = personality_pointer(routine).into();
        self.sink.frame(FrameEvent::Personality { encoding: DW_EH_PE_indirect.0 | encoding, symbol });
        self.sink.frame(FrameEvent::ExceptionTable { encoding, symbol: self.table_label().into() });
        self.enter_call_site(CallSite::Passes);
        Ok(())
    }

    /// Opens a new call site before a call that unwinds elsewhere than the last one did.
    pub(super) fn note_call_site(&mut self, inst: &Inst) {
        if self.module.machine.info(inst).is_some_and(|info| !info.calls) {
            return;
        }
        let Listing { function, flow, .. } = self.listing;
        let unwind = function.operands_of(inst).iter().find_map(|operand| match operand {
            Operand::Call(site) => site.unwind,
            _ => None,
        });
        let lands =
            |block| Some(CallSite::Lands { block: flow.destination(block), pad: flow[block].landing_pad? });
        self.enter_call_site(unwind.and_then(lands).unwrap_or(CallSite::Passes));
    }

    fn enter_call_site(&mut self, site: CallSite) {
        if self.buffers.call_sites.last() != Some(&site) {
            self.sink.label(self.site_label(self.buffers.call_sites.len()).into());
            self.buffers.call_sites.push(site);
        }
    }

    pub(super) fn exception_table(&mut self) {
        let (function, sites) = (self.listing.function, &self.buffers.call_sites);
        if sites.is_empty() {
            return;
        }
        let actions = Actions::of(&function.landing_pads);
        let has_types = !function.type_infos.is_empty() || !actions.filters.is_empty();
        let length: usize =
            sites.iter().map(|&site| CALL_SITE_BYTES + uleb128_size(actions.first_of(site))).sum();
        // Some assemblers can't work out a `.uleb128` of the distance to the end of the types, which is aligned.
        let unpadded =
            1 + uleb128_size(length as u64) + length + actions.size + 4 * function.type_infos.len();
        let is_aligned = |&distance: &usize| (2 + uleb128_size(distance as u64) + distance).is_multiple_of(4);
        let distance = (unpadded..).find(is_aligned).expect("one of the next few is");

        self.module.enter_companion(self.sink, self.listing.global, Contents::Exceptions);
        self.sink.align(2);
        self.sink.label(self.table_label().into());
        // Landing pads are relative to the start of the function, so no other base is given for them.
        let type_encoding = if has_types { DW_EH_PE_indirect.0 | RELATIVE_4 } else { DW_EH_PE_omit.0 };
        self.sink
            .data(Encoding::Fixed(1), &[DW_EH_PE_omit.0, type_encoding].map(|it| Value::Unsigned(it.into())));
        if has_types {
            self.number(Encoding::Uleb128, distance as u64);
        }
        self.number(Encoding::Fixed(1), DW_EH_PE_udata4.0.into());
        self.number(Encoding::Uleb128, length as u64);
        self.call_site_table(&actions);
        for record in &actions.records {
            self.sink.data(Encoding::Sleb128, &[Value::Signed(record.filter)]);
            self.sink.data(Encoding::Sleb128, &[Value::Signed(record.next)]);
        }
        if has_types {
            (unpadded..distance).for_each(|_| self.number(Encoding::Fixed(1), 0));
            self.type_table(&actions.filters);
        }
    }

    fn number(&mut self, encoding: Encoding, number: u64) {
        self.sink.data(encoding, &[Value::Unsigned(number)]);
    }

    fn call_site_table(&mut self, actions: &Actions) {
        let (base, count) = (self.site_label(0), self.buffers.call_sites.len());
        for nth in 0..count {
            let (site, start) = (self.buffers.call_sites[nth], self.site_label(nth));
            let end = if nth + 1 < count { self.site_label(nth + 1) } else { self.labels.end() };
            let landing = match site {
                CallSite::Lands { block, .. } => Value::distance(base, self.labels.block(block)),
                CallSite::Passes => Value::Unsigned(0),
            };
            self.sink.data(
                Encoding::Fixed(4),
                &[Value::distance(base, start), Value::distance(start, end), landing],
            );
            self.number(Encoding::Uleb128, actions.first_of(site));
        }
    }

    /// The types are listed backwards, and the filters follow them.
    fn type_table(&mut self, filters: &[u32]) {
        let (module, listing, stem) = (self.module, self.listing, self.labels.named("type"));
        let types = listing.function.type_infos.iter().enumerate();
        for (nth, info) in types.clone().rev() {
            let pointer = info.map_or(Value::Unsigned(0), |_| Value::Relative(stem.numbered(nth).into()));
            self.sink.data(Encoding::Fixed(4), &[pointer]);
        }
        filters.iter().for_each(|&id| self.number(Encoding::Uleb128, id.into()));
        for (nth, info) in types.filter_map(|(nth, info)| Some((nth, (*info)?))) {
            let (sink, mut operands) = self.sink_and_operands(&[]);
            module.enter_companion(sink, listing.global, Contents::Relocated);
            module.pointer(sink, stem.numbered(nth), operands.symbol(info));
        }
    }
}

struct ActionRecord {
    /// A positive number is a type to catch, a negative one is the offset of a filter, and 0 is a clean-up.
    filter: i64,
    /// The distance to the next record of the landing pad, or 0 after its last.
    next: i64,
}

/// The action table, which says what each landing pad catches.
#[derive(Default)]
struct Actions {
    records: Vec<ActionRecord>,
    /// Lists of types, each ended by 0.
    filters: Vec<u32>,
    /// For each landing pad, one more than the offset of its first record; 0 if it only cleans up.
    first: Vec<usize>,
    /// The bytes that the records take.
    size: usize,
}

impl Actions {
    fn first_of(&self, site: CallSite) -> u64 {
        match site {
            CallSite::Lands { pad, .. } => self.first[pad as usize] as u64,
            CallSite::Passes => 0,
        }
    }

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
                        filter_offset += ids.iter().map(|&id| uleb128_size(id.into())).sum::<usize>() + 1;
                        filter
                    }
                };
                actions.records.push(ActionRecord { filter, next: (nth + 1 < count).into() });
                offset += sleb128_size(filter) + 1;
            }
        }
        Actions { size: offset, ..actions }
    }
}
