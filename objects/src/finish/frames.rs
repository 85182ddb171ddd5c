//! Makes `.eh_frame` of the steps of call frame information.

use assembly::SymbolId;
use assembly::syntax::{self, Frame, elf};
use gimli::write::{
    Address, CallFrameInstruction as Rule, CommonInformationEntry, EhFrame, FrameDescriptionEntry, FrameTable,
};
use gimli::{
    DW_EH_PE_absptr, DW_EH_PE_indirect, DW_EH_PE_omit, DW_EH_PE_pcrel, DW_EH_PE_sdata4, DwEhPe, Register,
};
use output::dwarf::Contents;

use super::dwarf;
use super::layout::Layout;
use crate::Error;
use crate::draft::{Draft, FrameStep, SectionId};

/// With this factor any offset can be stated.
const DATA_ALIGNMENT: i8 = -1;

/// What holds at the entry of every function.
struct Entry {
    encoding: gimli::Encoding,
    stack_pointer: Option<Register>,
    return_address: Option<Register>,
    /// The bytes that a call pushes.
    pushed: i32,
    /// How an address is stored. A distance needs no dynamic relocation, so it is used wherever the target has one.
    pointers: DwEhPe,
}

/// What sets the entries apart that functions share.
#[derive(Clone, Copy, PartialEq)]
struct Common {
    return_address: Register,
    /// Without one, nothing is said of the state on entry.
    stack_pointer: Option<Register>,
    personality: Option<(DwEhPe, Address)>,
    table_encoding: Option<DwEhPe>,
    is_signal: bool,
}

pub fn add(draft: &mut Draft, layout: &Layout) -> Result<(), Error> {
    let (isa, frame) = (draft.isa, &draft.isa.description.frame);
    let number =
        |register| isa.description[register as dag_core::id::RegId].dwarf.first().copied().map(Register);
    let entry = Entry {
        encoding: dwarf::encoding(draft, 1),
        stack_pointer: number(frame.stack_pointer),
        return_address: number(frame.return_address),
        pushed: if frame.return_address_pushed { isa.description.pointer.bytes() as i32 } else { 0 },
        pointers: isa
            .set
            .data_fixup(4, None, true)
            .map_or(DW_EH_PE_absptr, |_| DW_EH_PE_pcrel | DW_EH_PE_sdata4),
    };
    let (mut table, mut first_site, mut last) = (FrameTable::default(), None, None);
    for id in (0..draft.sections.len()).map(SectionId::new) {
        let steps = std::mem::take(&mut draft.sections[id.index()].frame_steps);
        let (mut steps, mut function) = (steps.iter().peekable(), Vec::new());
        let Some(first) = steps.peek() else { continue };
        first_site.get_or_insert(first.site);
        let address = dwarf::start_of(draft, id);
        while let Some(step) = steps.next() {
            function.push(step);
            if !matches!(step.step, Frame::End) && steps.peek().is_some() {
                continue;
            }
            let (common, own) = entry.describe(&function, |step| layout.address(id, step.place), &address)?;
            // Looking it up takes a slow hash, and most functions have the same as the one before.
            last.take_if(|(known, _)| *known != common);
            let &mut (_, common) = last.get_or_insert_with(|| (common, table.add_cie(entry.written(common))));
            table.add_fde(common, own);
            function.clear();
        }
    }
    let Some(site) = first_site else { return Ok(()) };
    let mut written = EhFrame(Contents::new(draft.isa.description.big_endian));
    let failed = |error| Error::new(site, format!("the call frame information can't be encoded: {error}"));
    table.write_eh_frame(&mut written).map_err(failed)?;
    let section = syntax::Section { flags: Some(elf::ALLOC), ..syntax::Section::named(b".eh_frame") };
    dwarf::add(draft, written.0, &section, entry.encoding.address_size.ilog2() as u8, site)
}

impl Entry {
    fn written(&self, common: Common) -> CommonInformationEntry {
        let mut entry = CommonInformationEntry::new(self.encoding, 1, DATA_ALIGNMENT, common.return_address);
        (entry.personality, entry.lsda_encoding) = (common.personality, common.table_encoding);
        (entry.fde_address_encoding, entry.signal_trampoline) = (self.pointers, common.is_signal);
        if let Some(stack_pointer) = common.stack_pointer {
            entry.add_instruction(Rule::Cfa(stack_pointer, self.pushed));
            if self.pushed > 0 {
                entry.add_instruction(Rule::Offset(common.return_address, -self.pushed));
            }
        }
        entry
    }

    /// `steps` are those of one function, and are not empty.
    fn describe(
        &self,
        steps: &[&FrameStep],
        offset_of: impl Fn(&FrameStep) -> u64,
        address: impl Fn(u64) -> Address,
    ) -> Result<(Common, FrameDescriptionEntry), Error> {
        let (first, last) = (&steps[0], &steps[steps.len() - 1]);
        let Frame::Start { is_simple } = first.step else {
            return Err(Error::new(first.site, "no `.cfi_startproc` comes before this in its section"));
        };
        if last.step != Frame::End {
            return Err(Error::new(first.site, "no `.cfi_endproc` follows this in its section"));
        }
        let stated_column = steps.iter().find_map(|it| {
            if let Frame::ReturnColumn(column) = it.step { Some(Register(column)) } else { None }
        });
        let (Some(stack_pointer), Some(return_address)) =
            (self.stack_pointer, stated_column.or(self.return_address))
        else {
            return Err(Error::new(
                first.site,
                "call frame information needs `dwarf` numbers for the stack pointer and the return address",
            ));
        };
        let stack_pointer = (!is_simple).then_some(stack_pointer);
        let mut common = Common {
            return_address,
            stack_pointer,
            personality: None,
            table_encoding: None,
            is_signal: false,
        };
        let start = offset_of(first);
        let mut own = FrameDescriptionEntry::new(address(start), (offset_of(last) - start) as u32);
        let (mut depth, mut remembered) = (if is_simple { 0 } else { self.pushed }, Vec::new());
        for step in &steps[1..steps.len() - 1] {
            let fail = |message: &str| Error::new(step.site, message);
            let rule = match step.step {
                Frame::Start { .. } | Frame::End => {
                    return Err(fail("the `.cfi_startproc` before this has no `.cfi_endproc`"));
                }
                Frame::Personality(encoding) => {
                    common.personality = self.pointer(encoding, step.symbol).map_err(fail)?;
                    continue;
                }
                Frame::ExceptionTable(encoding) => {
                    (common.table_encoding, own.lsda) =
                        self.pointer(encoding, step.symbol).map_err(fail)?.unzip();
                    continue;
                }
                Frame::Signal | Frame::ReturnColumn(_) => {
                    common.is_signal |= step.step == Frame::Signal;
                    continue;
                }
                Frame::Cfa(register, offset) => Rule::Cfa(Register(register), offset),
                Frame::CfaRegister(register) => Rule::CfaRegister(Register(register)),
                Frame::CfaOffset(offset) => Rule::CfaOffset(offset),
                Frame::AdjustCfa(change) => {
                    Rule::CfaOffset(depth.checked_add(change).ok_or_else(|| fail(TOO_FAR))?)
                }
                Frame::Saved(register, offset) => Rule::Offset(Register(register), offset),
                Frame::SavedRelative(register, offset) => {
                    Rule::Offset(Register(register), offset.checked_sub(depth).ok_or_else(|| fail(TOO_FAR))?)
                }
                Frame::Moved(register, holder) => Rule::Register(Register(register), Register(holder)),
                Frame::RestoreRegister(register) => Rule::Restore(Register(register)),
                Frame::Undefined(register) => Rule::Undefined(Register(register)),
                Frame::SameValue(register) => Rule::SameValue(Register(register)),
                Frame::Remember => Rule::RememberState,
                Frame::Restore => Rule::RestoreState,
            };
            match rule {
                Rule::Cfa(_, offset) | Rule::CfaOffset(offset) => depth = offset,
                Rule::RememberState => remembered.push(depth),
                Rule::RestoreState => {
                    depth =
                        remembered.pop().ok_or_else(|| fail("no `.cfi_remember_state` comes before this"))?
                }
                _ => {}
            }
            own.add_instruction((offset_of(step) - start) as u32, rule);
        }
        Ok((common, own))
    }

    fn pointer(
        &self,
        encoding: u8,
        symbol: Option<SymbolId>,
    ) -> Result<Option<(DwEhPe, Address)>, &'static str> {
        let encoding = match DwEhPe(encoding) {
            stated if stated == DW_EH_PE_omit => return Ok(None),
            stated if stated.0 & !DW_EH_PE_indirect.0 == DW_EH_PE_absptr.0 => stated | self.pointers,
            stated if [DW_EH_PE_absptr, DW_EH_PE_pcrel].contains(&stated.application()) => stated,
            _ => return Err("a pointer must be absolute, or relative to itself"),
        };
        Ok(Some((
            encoding,
            Address::Symbol {
                symbol: symbol.ok_or("expected a symbol after the encoding")?.index(),
                addend: 0,
            },
        )))
    }
}

const TOO_FAR: &str = "the offset doesn't fit in 32 bits";
