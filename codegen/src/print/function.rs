//! Prints a finished function, with its constants, jump tables and call frame information.

use dag_core::description::TableBase;
use llvm_reader::{FunctionFlags, GlobalId, Item, Pool, Value, ValueKind};

use super::exceptions::CallSites;
use super::operands::Scope;
use super::pc_sections::PcMarks;
use super::sections::Contents;
use super::templates::{fill_line, fill_lines};
use super::text::{Quoted, Text, put};
use super::{Printer, constants};
use crate::debug::Marks;
use crate::failure::Failure;
use machine::flow::Flow;
use machine::frame::Frame;
use machine::mir::{Cfi, Line};
use machine::mir::{Function, Inst, LocalSymbol, Opcode, SymbolId};

#[derive(Default)]
pub struct FunctionPrinter {
    prefix: String,
    named: Vec<bool>,
    call_sites: CallSites,
    pc_marks: PcMarks,
}

pub struct Listing<'a> {
    pub global: GlobalId,
    pub source: &'a llvm_reader::Function<'a>,
    pub body: &'a llvm_reader::Body<'a>,
    pub function: &'a Function,
    pub flow: &'a Flow,
    pub frame: &'a Frame,
    pub lines: &'a [Line],
    pub marks: Option<&'a Marks>,
}

impl FunctionPrinter {
    pub fn print(&mut self, printer: &Printer, listing: &Listing, text: &mut Text) -> Result<(), Failure> {
        let Listing { global, source, function, .. } = *listing;
        let (unit, assembler) = (printer.unit, &printer.unit.description.assembler);
        self.prefix.clear();
        self.prefix.extend([
            assembler.private_prefix.as_str(),
            itoa::Buffer::new().format(global.index()),
            "_",
        ]);
        machine::refill(&mut self.named, function.local_symbols.len(), false);
        let mut scope = Scope { printer, function, prefix: &self.prefix, named: &mut self.named };
        let name = unit.symbols.defining_name(global);
        let flags = source.attributes.flags;
        let has_table = self.call_sites.start(listing);
        let unwinds = has_table
            || listing.marks.is_some()
            || !flags.contains(FunctionFlags::NOUNWIND)
            || flags.contains(FunctionFlags::UWTABLE);

        printer.enter_section(text, global, Contents::Code)?;
        let stated = unit.module[global].align.or(source.attributes.align).map_or(0, |align| align.log2());
        let least = unit.module.types.layout.function_align.log2();
        text.align(stated.max(least).max(assembler.function_align.max(1).ilog2() as u8));
        printer.declare(text, global, "function");
        let data = |text: &mut Text, value: Option<Value>| {
            value.map(|it| constants::print(unit, text, it)).transpose()
        };
        data(text, source.prefix)?;
        printer.type_signature(text, global)?;
        fill_lines(text, &assembler.function_start, name);
        for directives in printer.directives(function.mode) {
            fill_lines(text, &directives.function_start, "");
        }
        put!(text, name, ":\n");
        if let Some(marks) = listing.marks {
            marks.print_start(text, scope.prefix);
        }
        if unwinds {
            put!(text, "\t.cfi_startproc\n");
        }
        let bounded = has_table || unit.module[global].attachment("pcsections").is_some();
        if bounded {
            put!(text, scope.prefix, "start:\n");
        }
        if has_table {
            scope.name_exception_table(text, source)?;
        }
        fill_lines(text, &assembler.function_entry, name);
        data(text, source.prologue)?;
        for &(value, _) in &function.entry_values {
            fill_lines(text, &unit.description[value].asm, "");
        }
        self.pc_marks.start(listing.body);
        scope.lines(text, listing, unwinds, has_table.then_some(&mut self.call_sites), &mut self.pc_marks)?;
        scope.stray_addresses(text, listing);
        if bounded {
            put!(text, scope.prefix, "end:\n");
        }
        if unwinds {
            put!(text, "\t.cfi_endproc\n");
        }
        let is_passed = !flags.contains(FunctionFlags::NOUNWIND) || flags.contains(FunctionFlags::UWTABLE);
        printer.unwind_table(text, listing, is_passed)?;
        fill_lines(text, &assembler.function_end, name);
        put!(text, "\t.size ", name, ", .-", name, "\n");

        scope.local_data(text, global);
        if has_table {
            scope.exception_table(text, listing, &self.call_sites);
        }
        Ok(self.pc_marks.print(&scope, text, listing)?)
    }
}

impl Printer<'_> {
    /// `!func_sanitize`: the words just before a function, by which a caller checks its type.
    fn type_signature(&self, text: &mut Text, id: GlobalId) -> Result<(), String> {
        let Some(node) = self.unit.module[id].attachment("func_sanitize") else { return Ok(()) };
        let is_number = |value: Value| matches!(value.kind, ValueKind::Int(_));
        match self.unit.module.tuple(node, &mut Pool::default()).as_deref() {
            Some(&[Item::Value(signature), Item::Value(hash)]) if is_number(signature) && is_number(hash) => {
                [signature, hash]
                    .into_iter()
                    .try_for_each(|word| constants::print(self.unit, text, word).map(drop))
            }
            _ => Err("this form of `!func_sanitize` is not supported".into()),
        }
    }
}

impl Scope<'_> {
    fn lines(
        &mut self,
        text: &mut Text,
        listing: &Listing,
        unwinds: bool,
        mut call_sites: Option<&mut CallSites>,
        pc_marks: &mut PcMarks,
    ) -> Result<(), Failure> {
        let (function, unit) = (self.function, self.printer.unit);
        let mut printed = 0;
        for (at, line) in listing.lines.iter().enumerate() {
            match *line {
                Line::Inst(inst) => {
                    if let Some(call_sites) = &mut call_sites {
                        call_sites.note(self, text, listing.flow, &inst);
                    }
                    pc_marks.note(self, text, inst.location);
                    if let Some(marks) = listing.marks {
                        marks.print_before(text, self.prefix, printed);
                    }
                    self.inst(text, &inst, at)
                        .map_err(|message| Failure { message, location: inst.location })?;
                    if let Some(marks) = listing.marks {
                        marks.print_after(text, self.prefix, printed);
                        printed += 1;
                    }
                }
                Line::Label(block) => {
                    if let Some(address) = function[block].address {
                        put!(text, unit.symbols.name(address), ":\n");
                    }
                    self.label(text, block);
                    put!(text, ":\n");
                }
                Line::Align => text.align(unit.description.assembler.loop_align.ilog2() as u8),
                Line::Cfi(cfi) if unwinds => self.cfi(text, cfi),
                Line::Cfi(_) => {}
            }
        }
        Ok(())
    }

    #[inline]
    fn inst(&mut self, text: &mut Text, inst: &Inst, line: usize) -> Result<(), String> {
        let operands = self.function.operands_of(inst);
        match inst.opcode {
            Opcode::Target(id) => self.fill(text, &self.printer.templates.insts[id.index()], operands),
            Opcode::InlineAsm(index) => {
                self.inline_asm(text, &self.function.inline_asm[index as usize], operands, line)
            }
            _ => Ok(()),
        }
    }

    fn cfi(&self, text: &mut Text, cfi: Cfi) {
        let machine = self.printer.machine;
        match cfi {
            Cfi::Depth(depth) => put!(text, "\t.cfi_def_cfa_offset ", depth, "\n"),
            Cfi::Base(register, depth) => {
                if let Some(&number) = machine.description[register].dwarf.first() {
                    put!(text, "\t.cfi_def_cfa ", number, ", ", depth, "\n");
                }
            }
            Cfi::Saved(register, depth) => {
                let pieces = &machine.description[register].dwarf;
                let bytes = machine.class_bytes(machine.saved_class(self.function.convention, register));
                for (nth, &number) in pieces.iter().enumerate() {
                    let offset = (nth * bytes as usize / pieces.len()) as i64 - depth;
                    put!(text, "\t.cfi_offset ", number, ", ", offset, "\n");
                }
            }
            Cfi::Remember => put!(text, "\t.cfi_remember_state\n"),
            Cfi::Restore => put!(text, "\t.cfi_restore_state\n"),
        }
    }

    /// A block that nothing reaches still has to have an address.
    fn stray_addresses(&self, text: &mut Text, listing: &Listing) {
        let (addresses, symbols) = (&self.printer.addresses, &self.printer.unit.symbols);
        let first = addresses.partition_point(|&(function, _)| function < listing.global);
        let mut own =
            addresses[first..].iter().take_while(|&&(function, _)| function == listing.global).peekable();
        if own.peek().is_none() {
            return;
        }
        let blocks = listing.flow.order.iter().filter_map(|&block| self.function[block].address);
        let placed: rustc_hash::FxHashSet<_> = blocks.collect();
        for &(_, address) in own.filter(|(_, address)| !placed.contains(&symbols.block_address(*address))) {
            put!(text, symbols.name(symbols.block_address(address)), ":\n");
        }
    }

    fn local_data(&mut self, text: &mut Text, owner: GlobalId) {
        let (printer, function) = (self.printer, self.function);
        let branches = &printer.unit.description.branches;
        for (index, local) in function.local_symbols.iter().enumerate() {
            if !self.named[index] {
                continue;
            }
            let symbol = SymbolId(Function::FIRST_LOCAL_SYMBOL + index as u32);
            let contents = match local {
                LocalSymbol::Constant { bytes, .. } => Contents::Constants(bytes.next_power_of_two().into()),
                LocalSymbol::Table(_) if branches.table_base == TableBase::None => Contents::Relocated,
                _ => Contents::ReadOnly,
            };
            printer.enter_companion(text, owner, contents);
            text.align(printer.unit.symbols.facts(function, symbol).align_log2);
            self.symbol(text, symbol);
            put!(text, ":\n");
            match *local {
                LocalSymbol::Constant { bits, bytes } => {
                    constants::print_pooled(printer.unit, text, bits, bytes)
                }
                LocalSymbol::Bytes { ref bytes, .. } => put!(text, "\t.ascii ", Quoted(bytes), "\n"),
                LocalSymbol::Table(table) => {
                    for &target in &function.tables[table as usize].targets {
                        for line in &branches.table_entry.lines {
                            put!(text, "\t");
                            fill_line(text, line, |text, param| match param {
                                0 => self.label(text, target),
                                _ => self.symbol(text, symbol),
                            });
                            put!(text, "\n");
                        }
                    }
                }
                LocalSymbol::External { .. } => {}
            }
        }
    }
}
