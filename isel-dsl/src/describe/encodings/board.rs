//! The memory map, the ports, the start-up code and what a debugger expects.

use assembly::hardware::{Content, DebuggedRegister, Debugger, Memory, Port, PortRole, Startup};

use super::SetBuilder;
use crate::diagnostic::{Code, Diagnostic};
use crate::evaluate::{Class, Record, Value, ValueKind, invalid};
use crate::failure::Outcome;
use crate::sources::Span;

const CONTENTS: [(&str, Content); 3] =
    [("code", Content::Code), ("constants", Content::Constants), ("data", Content::Data)];
const ROLES: [(&str, PortRole); 3] =
    [("output", PortRole::Output), ("input", PortRole::Input), ("exit", PortRole::Exit)];
/// The fields of `Startup`, and the routine that each one is the body of.
const ROUTINES: [(&str, &str); 4] = [
    ("start", Startup::ENTRY),
    ("exit", "_exit"),
    ("write_byte", "__write_byte"),
    ("read_byte", "__read_byte"),
];

pub fn is_part(record: &Record) -> bool {
    matches!(record.class, Some(Class::Memory | Class::Port | Class::Startup | Class::Debugger))
}

impl<'a> SetBuilder<'_, 'a> {
    /// It gives the span of each start-up routine.
    pub(super) fn board(&mut self) -> Outcome<Vec<Span>> {
        self.hardware.memories = self.all(&[Class::Memory], |this, record| this.memory(record))?;
        self.check_memory_map()?;
        self.hardware.ports = self.all(&[Class::Port], |this, record| this.port(record))?;
        if let Some(record) = self.evaluator.single(Class::Debugger)? {
            self.hardware.debugger = Some(self.debugger(&record)?);
        }
        let Some(record) = self.evaluator.single(Class::Startup)? else { return Ok(Vec::new()) };
        let (mut routines, mut spans) = (Vec::new(), Vec::new());
        for (field, name) in ROUTINES {
            let Some(lines) = record.value(field)? else { continue };
            let text = lines.elements().iter().map(Value::string).collect::<Outcome<Vec<_>>>()?;
            routines.push((name.to_owned(), text.join("\n")));
            spans.push(lines.span);
        }
        let stack_size = record.optional("stack_size", Value::number)?;
        self.hardware.startup = Some(Startup { routines, stack_size });
        Ok(spans)
    }

    /// Refuses bytes that no pointer can reach.
    fn check_reach(&self, start: u64, size: u64, span: Span) -> Outcome<()> {
        let bits = self.description.pointer.bits();
        let bases = self.description.placed_spaces.iter().map(|space| space.base);
        let base = bases.filter(|&base| base <= start).max().unwrap_or(0);
        match start.checked_add(size).filter(|&end| u128::from(end - base) <= 1 << bits) {
            Some(_) => Ok(()),
            None => invalid(format!("this goes past the end of {bits}-bit addresses"), span).into(),
        }
    }

    fn memory(&self, record: &Record<'a>) -> Outcome<Memory> {
        let (start, size) = (record.required("start")?.number()?, record.required("size")?.number()?);
        if size == 0 {
            return invalid("a memory must have some bytes", record.span_of("size")).into();
        }
        self.check_reach(start, size, record.span_of("size"))?;
        let (mut holds, mut sections) = (Vec::new(), Vec::new());
        for value in record.value("holds")?.map_or(&[][..], Value::elements) {
            match value.kind {
                ValueKind::Text(..) => sections.push(value.string()?),
                _ => holds.push(value.keyword(&CONTENTS)?),
            }
        }
        let has_data = holds.contains(&Content::Data);
        let is_writable = record.optional("writable", Value::bool)?.unwrap_or(has_data);
        if has_data && !is_writable {
            return invalid("the memory that holds `data` must be writable", record.span_of("writable"))
                .into();
        }
        Ok(Memory { name: record.owned_name(), start, size, is_writable, holds, sections })
    }

    fn check_memory_map(&self) -> Outcome<()> {
        let memories = Vec::from_iter(self.hardware.memories.iter().zip(self.of(&[Class::Memory])));
        for (at, &(memory, record)) in memories.iter().enumerate() {
            for &(other, earlier) in &memories[..at] {
                let names = format!("`{}` and `{}`", other.name, memory.name);
                if memory.start < other.range().end && other.start < memory.range().end {
                    let error = invalid(format!("{names} overlap"), record.span_of("start"));
                    return error.also(earlier.span, format!("this ends at {:#x}", other.range().end)).into();
                }
                let is_shared =
                    |(_, it): &&(_, Content)| memory.holds.contains(it) && other.holds.contains(it);
                if let Some((name, _)) = CONTENTS.iter().find(is_shared) {
                    let error = invalid(format!("{names} both hold `{name}`"), record.span_of("holds"));
                    return error.also(earlier.span_of("holds"), "").into();
                }
            }
        }
        let is_lacking =
            |&&(_, it): &&(_, Content)| it != Content::Constants && self.hardware.memory_for(it).is_none();
        match (memories.first(), CONTENTS.iter().find(is_lacking)) {
            (Some((_, record)), Some((name, _))) => {
                Diagnostic::error(Code::MissingRecord, format!("no `Memory` holds `{name}`"))
                    .at(record.span_of("holds"), "")
                    .help(format!("list `{name}` in the `holds` of one"))
                    .into()
            }
            _ => Ok(()),
        }
    }

    fn port(&self, record: &Record<'a>) -> Outcome<Port> {
        let (address, span) = (record.required("address")?.number()?, record.span_of("address"));
        self.check_reach(address, 1, span)?;
        if let Some(memory) = self.hardware.memories.iter().find(|it| it.range().contains(&address)) {
            return invalid(format!("this port lies inside the memory `{}`", memory.name), span).into();
        }
        Ok(Port { address, role: record.required("role")?.keyword(&ROLES)? })
    }

    fn debugger(&self, record: &Record<'a>) -> Outcome<Debugger> {
        let registers = record.list("registers", |value| match value.name() {
            Some("_") => Ok(DebuggedRegister::Unavailable),
            Some("program_counter") => Ok(DebuggedRegister::ProgramCounter),
            _ => self.evaluator.index(value).map(DebuggedRegister::Register),
        })?;
        if !registers.contains(&DebuggedRegister::ProgramCounter) {
            return invalid("this must list `program_counter`", record.span_of("registers")).into();
        }
        match record.count("bits")?.unwrap_or(self.description.pointer.bits()) {
            bits @ (8 | 16 | 32 | 64) => Ok(Debugger { registers, bytes: (bits / 8) as u8 }),
            _ => invalid("a register has 8, 16, 32 or 64 bits for gdb", record.span_of("bits")).into(),
        }
    }
}
