//! The sink that writes assembly for GNU as, on ELF.

mod instructions;
mod names;
mod put;
mod sections;
mod templates;

use std::ops::Range;

use dag_core::Target;
use dag_core::description::{Description, Template};
use dag_core::id::InstId;

pub use self::names::{ReservedNames, misleads_operands};
use self::put::{Addend, Quoted, put};
use self::templates::Templates;
pub use crate::symbol::is_plain;
use crate::{
    Argument, Attribute, Encoding, Fragment, FrameEvent, Operands, Section, Sink, SourceLine, Symbol,
    SymbolType, Value,
};

/// How a target's assembly is written. All the parts of a file share one, on any thread.
pub struct Syntax<'a> {
    target: &'a Target,
    templates: Templates<'a>,
}

impl<'a> Syntax<'a> {
    pub fn new(target: &'a Target) -> Self {
        Syntax { target, templates: Templates::new(&target.description) }
    }
}

/// One part of a file of assembly.
pub struct Text<'a> {
    syntax: &'a Syntax<'a>,
    description: &'a Description,
    bytes: Vec<u8>,
    /// Where in `bytes` the directive lies that entered the current section.
    section: Range<usize>,
    /// What the labels of `label_function` start with.
    label_prefix: String,
    label_function: Option<u32>,
}

impl<'a> Text<'a> {
    pub fn new(syntax: &'a Syntax<'a>) -> Self {
        let description = &syntax.target.description;
        let label_prefix = description.assembler.private_prefix.clone();
        Text { syntax, description, bytes: Vec::new(), section: 0..0, label_prefix, label_function: None }
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn set_label_prefix(&mut self, function: Option<u32>) {
        self.label_function = function;
        self.label_prefix.truncate(self.description.assembler.private_prefix.len());
        if let Some(function) = function {
            self.label_prefix.extend([itoa::Buffer::new().format(function), "_"]);
        }
    }
}

impl Sink for Text<'_> {
    fn fork(&self) -> Self {
        Text::new(self.syntax)
    }

    fn section(&mut self, section: &Section) {
        self.enter_section(section);
    }

    fn align(&mut self, log2: u8) {
        if log2 > 0 {
            put!(self, "\t.p2align ", log2, "\n");
        }
    }

    #[inline]
    fn label(&mut self, symbol: Symbol) {
        put!(self, symbol, ":\n");
    }

    fn attribute(&mut self, symbol: Symbol, attribute: Attribute) {
        match attribute {
            Attribute::Global => put!(self, "\t.globl ", symbol),
            Attribute::Weak => put!(self, "\t.weak ", symbol),
            Attribute::Hidden => put!(self, "\t.hidden ", symbol),
            Attribute::Protected => put!(self, "\t.protected ", symbol),
            Attribute::Type(ty) => {
                let word = match ty {
                    SymbolType::Function => "function",
                    SymbolType::Object => "object",
                    SymbolType::IndirectFunction => "gnu_indirect_function",
                };
                put!(self, "\t.type ", symbol, ", ", &self.description.assembler.type_prefix, word);
            }
            Attribute::Size(size) => put!(self, "\t.size ", symbol, ", ", size),
            Attribute::EndsHere => put!(self, "\t.size ", symbol, ", .-", symbol),
        }
        put!(self, "\n");
    }

    fn equate(&mut self, symbol: Symbol, target: Symbol, addend: i64) {
        put!(self, "\t.set ", symbol, ", ", target, Addend(addend), "\n");
    }

    fn weak_reference(&mut self, alias: Symbol, target: Symbol) {
        put!(self, "\t.weakref ", alias, ", ", target, "\n");
    }

    fn common(&mut self, symbol: Symbol, size: u64, align: u64) {
        put!(self, "\t.comm ", symbol, ", ", size, ", ", align, "\n");
    }

    #[inline]
    fn instruction(&mut self, id: InstId, operands: &mut impl Operands) -> Result<(), String> {
        self.fill(self.syntax.templates.of_inst(id), operands, 0)
    }

    fn template(&mut self, template: &Template, arguments: &[Argument]) {
        for line in &template.lines {
            self.template_line(line, arguments);
        }
    }

    fn inline_assembly(
        &mut self,
        fragments: &[Fragment],
        operands: &mut impl Operands,
    ) -> Result<(), String> {
        put!(self, "\t");
        for fragment in fragments {
            match *fragment {
                Fragment::Text(ref text) => put!(self, &**text),
                Fragment::Number(number) => put!(self, number),
                Fragment::Register { register, bits } => put!(self, self.description[register].asm_at(bits)),
                Fragment::Operand(position) => self.operand(operands, position)?,
            }
        }
        put!(self, "\n");
        Ok(())
    }

    fn module_assembly(&mut self, lines: &str) {
        put!(self, lines);
    }

    #[inline]
    fn data(&mut self, encoding: Encoding, values: &[Value]) {
        match encoding {
            Encoding::Fixed(1) => put!(self, "\t.byte "),
            Encoding::Fixed(bytes) => put!(self, "\t.", bytes, "byte "),
            Encoding::Uleb128 => put!(self, "\t.uleb128 "),
            Encoding::Sleb128 => put!(self, "\t.sleb128 "),
        }
        for (nth, value) in values.iter().enumerate() {
            if nth > 0 {
                put!(self, ", ");
            }
            match *value {
                Value::Unsigned(number) => put!(self, number),
                Value::Signed(number) => put!(self, number),
                Value::Address(symbol, addend) => put!(self, symbol, Addend(addend)),
                Value::Difference { to, from, addend } => put!(self, to, "-", from, Addend(addend)),
                Value::Relative(symbol) => put!(self, symbol, "-."),
            }
        }
        put!(self, "\n");
    }

    fn bytes(&mut self, bytes: &[u8]) {
        put!(self, "\t.ascii ", Quoted(bytes), "\n");
    }

    fn string(&mut self, text: &str) {
        put!(self, "\t.asciz ", Quoted(text.as_bytes()), "\n");
    }

    fn zeros(&mut self, count: u64) {
        put!(self, "\t.zero ", count, "\n");
    }

    fn source_name(&mut self, name: &str) {
        put!(self, "\t.file ", Quoted(name.as_bytes()), "\n");
    }

    fn source_file(&mut self, number: u32, path: &str) {
        put!(self, "\t.file ", number, " ", Quoted(path.as_bytes()), "\n");
    }

    fn source_line(&mut self, SourceLine { file, line, column, ends_prologue }: SourceLine) {
        let end = if ends_prologue { " prologue_end\n" } else { "\n" };
        put!(self, "\t.loc ", file, " ", line, " ", column, end);
    }

    fn frame(&mut self, event: FrameEvent) {
        match event {
            FrameEvent::Start => put!(self, "\t.cfi_startproc"),
            FrameEvent::End => put!(self, "\t.cfi_endproc"),
            FrameEvent::Personality { encoding, symbol } => {
                put!(self, "\t.cfi_personality ", encoding, ", ", symbol)
            }
            FrameEvent::ExceptionTable { encoding, symbol } => {
                put!(self, "\t.cfi_lsda ", encoding, ", ", symbol)
            }
            FrameEvent::Cfa { register, offset } => put!(self, "\t.cfi_def_cfa ", register, ", ", offset),
            FrameEvent::CfaOffset(offset) => put!(self, "\t.cfi_def_cfa_offset ", offset),
            FrameEvent::Saved { register, offset } => put!(self, "\t.cfi_offset ", register, ", ", offset),
            FrameEvent::Remember => put!(self, "\t.cfi_remember_state"),
            FrameEvent::Restore => put!(self, "\t.cfi_restore_state"),
        }
        put!(self, "\n");
    }
}
