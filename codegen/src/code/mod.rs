//! Gives the sink a finished function: its instructions and call frame information, and then the constants, jump tables
//! and exception table that it brings with it.

mod exceptions;
mod inline_asm;
mod operands;
mod pc_sections;
mod unwind_table;

use dag_core::description::TableBase;
use llvm_reader::{FunctionFlags, GlobalId, Item, MetadataRef, Pool, Value, ValueKind};
use machine::flow::Flow;
use machine::frame::Frame;
use machine::mir::{Cfi, Function, Inst, Line, LocalSymbol, Opcode, SymbolId};
use output::{Argument, Attribute, FrameEvent, Sink, SymbolType};
use rustc_hash::FxHashSet;

use self::exceptions::CallSite;
use self::operands::Labels;
use crate::Unit;
use crate::debug::Marks;
use crate::failure::Failure;
use crate::globals::{Contents, Data, ModuleWriter};

/// A function whose code is final.
pub struct Listing<'a> {
    pub global: GlobalId,
    pub source: &'a llvm_reader::Function<'a>,
    pub body: &'a llvm_reader::Body<'a>,
    pub function: &'a Function,
    pub flow: &'a Flow,
    pub frame: &'a Frame,
    pub lines: &'a [Line],
    pub marks: Option<&'a Marks<'a>>,
}

/// What one thread reuses from function to function.
#[derive(Default)]
pub struct Buffers {
    /// For each of the function's local symbols, whether the output refers to it.
    referenced: Vec<bool>,
    /// Empty unless the function has an exception table.
    call_sites: Vec<CallSite>,
    /// The `!pcsections` of each instruction that has been given a label for that.
    pc_marks: Vec<MetadataRef>,
}

struct FunctionWriter<'a, S> {
    module: &'a ModuleWriter<'a>,
    unit: &'a Unit<'a>,
    listing: &'a Listing<'a>,
    labels: Labels,
    buffers: &'a mut Buffers,
    sink: &'a mut S,
}

impl Listing<'_> {
    pub fn write(
        &self,
        module: &ModuleWriter,
        buffers: &mut Buffers,
        sink: &mut impl Sink,
    ) -> Result<(), Failure> {
        machine::refill(&mut buffers.referenced, self.function.local_symbols.len(), false);
        buffers.call_sites.clear();
        buffers.pc_marks.clear();
        let labels = Labels(self.global);
        let mut writer = FunctionWriter { module, unit: module.unit, listing: self, labels, buffers, sink };
        writer.header()?;
        writer.code()?;
        writer.local_data();
        writer.exception_table();
        Ok(writer.pc_sections()?)
    }

    /// Whether an unwinder may have to pass through the function.
    fn may_be_unwound(&self) -> bool {
        let flags = self.source.attributes.flags;
        !flags.contains(FunctionFlags::NOUNWIND) || flags.contains(FunctionFlags::UWTABLE)
    }
}

impl<S: Sink> FunctionWriter<'_, S> {
    /// Everything up to the function's own label.
    fn header(&mut self) -> Result<(), String> {
        let (module, unit) = (self.module, self.unit);
        let Listing { global, source, function, .. } = *self.listing;
        let (assembler, name) = (&unit.description.assembler, unit.symbols.definition(global));
        module.enter_section(self.sink, global, Contents::Code)?;
        let stated = unit.module[global].align.or(source.attributes.align).map_or(0, |align| align.log2());
        let least = unit.module.types.layout.function_align.log2();
        self.sink.align(stated.max(least).max(assembler.function_align.max(1).ilog2() as u8));
        module.declare(self.sink, global, SymbolType::Function);
        self.constants(source.prefix)?;
        self.type_signature()?;
        self.sink.features(function.mode.features);
        self.sink.template(&assembler.function_start, &[Argument::Symbol(name)]);
        for directives in module.directives(function.mode) {
            self.sink.template(&directives.function_start, &[]);
        }
        self.sink.label(name);
        Ok(())
    }

    /// Everything that counts towards the function's size.
    fn code(&mut self) -> Result<(), Failure> {
        let (unit, listing) = (self.unit, self.listing);
        let (assembler, name) = (&unit.description.assembler, unit.symbols.definition(listing.global));
        let has_table = listing.needs_exception_table();
        let has_cfi = has_table || listing.marks.is_some() || listing.may_be_unwound();
        let has_bounds = has_table || unit.module[listing.global].attachment("pcsections").is_some();
        if let Some(marks) = listing.marks {
            marks.write_start(self.sink);
        }
        if has_cfi {
            self.sink.frame(FrameEvent::Start);
        }
        if has_bounds {
            self.sink.label(self.labels.start().into());
        }
        if has_table {
            self.start_call_sites()?;
        }
        self.sink.template(&assembler.function_entry, &[Argument::Symbol(name)]);
        if !listing.function.frame_request.naked {
            for directives in self.module.directives(listing.function.mode) {
                self.sink.template(&directives.function_entry, &[]);
            }
        }
        self.constants(listing.source.prologue)?;
        for &(value, _) in &listing.function.entry_values {
            self.sink.template(&unit.description[value].asm, &[]);
        }
        self.lines(has_cfi)?;
        self.unreached_addresses();
        if has_bounds {
            self.sink.label(self.labels.end().into());
        }
        if has_cfi {
            self.sink.frame(FrameEvent::End);
        }
        self.unwind_table()?;
        self.sink.template(&assembler.function_end, &[Argument::Symbol(name)]);
        for directives in self.module.directives(listing.function.mode) {
            self.sink.template(&directives.function_end, &[Argument::Symbol(name)]);
        }
        self.sink.attribute(name, Attribute::EndsHere);
        Ok(())
    }

    fn constants(&mut self, values: impl IntoIterator<Item = Value>) -> Result<(), String> {
        for value in values {
            Data::of(self.unit, value)?.write(self.unit, self.sink);
        }
        Ok(())
    }

    /// `!func_sanitize`: the words just before a function, by which a caller checks its type.
    fn type_signature(&mut self) -> Result<(), String> {
        let module = self.unit.module;
        let Some(node) = module[self.listing.global].attachment("func_sanitize") else { return Ok(()) };
        let is_number = |value: Value| matches!(value.kind, ValueKind::Int(_));
        match module.tuple(node, &mut Pool::default()).as_deref() {
            Some(&[Item::Value(signature), Item::Value(hash)]) if is_number(signature) && is_number(hash) => {
                self.constants([signature, hash])
            }
            _ => Err("this form of `!func_sanitize` is not supported".into()),
        }
    }

    fn lines(&mut self, has_cfi: bool) -> Result<(), Failure> {
        let (unit, listing) = (self.unit, self.listing);
        let has_table = !self.buffers.call_sites.is_empty();
        let mut written = 0;
        for (at, line) in listing.lines.iter().enumerate() {
            match *line {
                Line::Inst(ref inst) => {
                    if has_table {
                        self.note_call_site(inst);
                    }
                    self.note_pc(inst.location);
                    if let Some(marks) = listing.marks {
                        marks.write_before(self.sink, written);
                    }
                    self.instruction(inst, at)
                        .map_err(|message| Failure { message, location: inst.location })?;
                    if let Some(marks) = listing.marks {
                        marks.write_after(self.sink, written);
                        written += 1;
                    }
                }
                Line::Label(block) => {
                    if let Some(address) = listing.function[block].address {
                        self.sink.label(unit.symbols.reference(address));
                    }
                    self.sink.label(self.labels.block(block).into());
                }
                Line::Align => self.sink.align(unit.description.assembler.loop_align.ilog2() as u8),
                Line::Cfi(cfi) if has_cfi => self.cfi(cfi),
                Line::Cfi(_) => {}
            }
        }
        Ok(())
    }

    #[inline]
    fn instruction(&mut self, inst: &Inst, line: usize) -> Result<(), String> {
        let function = self.listing.function;
        let operands = function.operands_of(inst);
        match inst.opcode {
            Opcode::Target(id) => {
                let (sink, mut operands) = self.sink_and_operands(operands);
                sink.instruction(id, &mut operands)
            }
            Opcode::InlineAsm(index) => {
                let (statement, whole) =
                    (self.unit.module.span_at(inst.location), self.unit.module[self.listing.global].span);
                self.sink.origin(statement.start..statement.end);
                self.inline_asm(&function.inline_asm[index as usize], operands, line)?;
                self.sink.origin(whole.start..whole.end);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn cfi(&mut self, cfi: Cfi) {
        let machine = self.module.machine;
        match cfi {
            Cfi::Depth(depth) => self.sink.frame(FrameEvent::CfaOffset(depth)),
            Cfi::Base(register, depth) => {
                if let Some(&register) = machine.description[register].dwarf.first() {
                    self.sink.frame(FrameEvent::Cfa { register, offset: depth });
                }
            }
            Cfi::Saved(register, depth) => {
                let pieces = &machine.description[register].dwarf;
                let bytes =
                    machine.class_bytes(machine.saved_class(self.listing.function.convention, register));
                for (nth, &register) in pieces.iter().enumerate() {
                    let offset = (nth * bytes as usize / pieces.len()) as i64 - depth;
                    self.sink.frame(FrameEvent::Saved { register, offset });
                }
            }
            Cfi::Remember => self.sink.frame(FrameEvent::Remember),
            Cfi::Restore => self.sink.frame(FrameEvent::Restore),
        }
    }

    /// A block whose address is taken needs a label even if nothing reaches it, and so it has no code.
    fn unreached_addresses(&mut self) {
        let (listing, symbols) = (self.listing, &self.unit.symbols);
        let mut taken =
            self.module.block_addresses(listing.global).map(|it| symbols.block_address(it)).peekable();
        if taken.peek().is_none() {
            return;
        }
        let placed: FxHashSet<_> =
            listing.flow.order.iter().filter_map(|&block| listing.function[block].address).collect();
        for address in taken.filter(|address| !placed.contains(address)) {
            self.sink.label(symbols.reference(address));
        }
    }

    /// The constants and jump tables that the code refers to.
    fn local_data(&mut self) {
        let (unit, function) = (self.unit, self.listing.function);
        let branches = &unit.description.branches;
        for (index, local) in function.local_symbols.iter().enumerate() {
            if !self.buffers.referenced[index] {
                continue;
            }
            let contents = match local {
                LocalSymbol::Constant { bytes, .. } => Contents::Constants(bytes.next_power_of_two().into()),
                LocalSymbol::Table(_) if branches.table_base == TableBase::None => Contents::Relocated,
                _ => Contents::ReadOnly,
            };
            let (id, label) =
                (SymbolId(Function::FIRST_LOCAL_SYMBOL + index as u32), self.labels.data(index).into());
            let (module, owner) = (self.module, self.listing.global);
            match unit
                .description
                .section_of(branches.table_space)
                .filter(|_| matches!(local, LocalSymbol::Table(_)))
            {
                Some(stem) => {
                    module.enter_with(self.sink, module.in_space(stem, owner, Contents::ReadOnly), owner)
                }
                None => module.enter_companion(self.sink, owner, contents),
            }
            self.sink.align(unit.symbols.facts(function, id).align_log2);
            self.sink.label(label);
            match *local {
                LocalSymbol::Constant { bits, bytes } => {
                    Data::of_bits(unit, bits, bytes).write(unit, self.sink)
                }
                LocalSymbol::Bytes { ref bytes, .. } => self.sink.bytes(bytes),
                LocalSymbol::Table(table) => {
                    for &target in &function.tables[table as usize].targets {
                        let arguments = [self.labels.block(target).into(), label].map(Argument::Symbol);
                        self.sink.template(&branches.table_entry, &arguments);
                    }
                }
                LocalSymbol::External { .. } => {}
            }
        }
    }
}
