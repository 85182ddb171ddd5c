//! Prints a module as LLVM IR. It states every alignment and offset, so it needs neither a triple nor a data layout.

mod instruction;
mod lines;

use std::fmt::{self, Display, Formatter, Write};

use llvm_reader::{
    self as ir, Aggregate, BlockId, Body, FloatKind, GlobalId, GlobalKind, ParamAttributes, ParamFlags,
    ValueKind,
};

use super::Module;

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "; For the target `{}`", self.target.name().escape_debug())?;
        let (printer, globals) = (Printer { module: self }, || self.ir.source_order.iter().copied());
        globals().try_for_each(|id| printer.declaration(f, id))?;
        for (id, body) in globals().filter_map(|id| Some((id, self.ir.built_body(id)?))) {
            printer.definition(f, id, body)?;
        }
        printer.debug_information(f)
    }
}

#[derive(Clone, Copy)]
struct Printer<'p> {
    module: &'p Module,
}

impl Printer<'_> {
    /// Everything but a function with a body.
    fn declaration(self, f: &mut Formatter, id: GlobalId) -> fmt::Result {
        let (global, name) = (&self.module.ir[id], self.name(id));
        match global.kind {
            GlobalKind::Variable { initializer, constant, .. } => {
                let kind = if constant { "constant" } else { "global" };
                let (Some(value), Some(align)) = (initializer, global.align) else {
                    return writeln!(f, "{name} = external {kind} i8");
                };
                writeln!(
                    f,
                    "{name} = {}{kind} {}, align {}",
                    linkage(global),
                    self.typed(value),
                    align.bytes()
                )
            }
            _ if global.is_declaration() => writeln!(f, "declare {}", self.header(id)),
            _ => Ok(()),
        }
    }

    fn definition(self, f: &mut Formatter, id: GlobalId, body: &Body) -> fmt::Result {
        writeln!(
            f,
            "\ndefine {}{}{} {{",
            linkage(&self.module.ir[id]),
            self.header(id),
            self.subprogram_of(id)
        )?;
        let edges = instruction::count_edges(body);
        for (index, block) in body.blocks.iter().enumerate() {
            writeln!(f, "b{index}:")?;
            for inst in block.insts.ids() {
                f.write_str("  ")?;
                self.instruction(f, body, &body[inst], &edges)?;
                writeln!(f, "{}", self.location(id, inst))?;
            }
        }
        writeln!(f, "}}")
    }

    fn header(self, id: GlobalId) -> impl Display {
        fmt::from_fn(move |f| {
            let function = self.module.ir[id].function().ok_or(fmt::Error)?;
            let params = list(function.params.iter().enumerate(), |f, (index, param)| {
                write!(f, "{} {}%v{index}", self.ty(param.ty), extension(param.attributes))
            });
            let (result, more) =
                (self.ty(function.return_type), ellipsis(function.variadic, function.params.len()));
            let unwinding = if function.attributes.flags.contains(ir::FunctionFlags::NOUNWIND) {
                " nounwind"
            } else {
                ""
            };
            write!(
                f,
                "{}{result} {}({params}{more}){unwinding}",
                extension(function.return_attributes),
                self.name(id)
            )
        })
    }

    fn name(self, id: GlobalId) -> impl Display {
        fmt::from_fn(move |f| {
            let name = &self.module.ir[id].name;
            let is_plain = !name.starts_with(|first: char| first.is_ascii_digit())
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._$".contains(&byte));
            if is_plain { write!(f, "@{name}") } else { write!(f, "@{}", quoted(name.as_bytes())) }
        })
    }

    fn ty(self, ty: ir::Type) -> impl Display {
        fmt::from_fn(move |f| self.write_type(f, ty))
    }

    fn write_type(self, f: &mut Formatter, ty: ir::Type) -> fmt::Result {
        match self.module.ir.types.aggregate(ty) {
            Some(Aggregate::Array { element, len }) => write!(f, "[{len} x {element:?}]"),
            Some(Aggregate::Struct { fields, packed }) => {
                let fields = list(fields.iter(), |f, &field| self.write_type(f, field));
                if *packed { write!(f, "<{{ {fields} }}>") } else { write!(f, "{{ {fields} }}") }
            }
            _ => write!(f, "{ty:?}"),
        }
    }

    fn typed(self, value: ir::Value) -> impl Display {
        fmt::from_fn(move |f| write!(f, "{} {}", self.ty(value.ty), self.value(value)))
    }

    fn value(self, value: ir::Value) -> impl Display {
        fmt::from_fn(move |f| self.write_value(f, value))
    }

    fn write_value(self, f: &mut Formatter, ir::Value { ty, kind }: ir::Value) -> fmt::Result {
        let pool = &self.module.ir.pool;
        match kind {
            ValueKind::Local(local) => write!(f, "%v{}", local.index()),
            ValueKind::Global(id, 0) => write!(f, "{}", self.name(id)),
            ValueKind::Global(id, offset) => {
                write!(f, "getelementptr (i8, ptr {}, i64 {offset})", self.name(id))
            }
            ValueKind::Int(number) if ty == ir::Type::BOOL => write!(f, "{}", number != 0),
            ValueKind::Int(number) => write!(f, "{number}"),
            // A float of either width is written as the bits of a double.
            ValueKind::Float(bits) if ty == ir::Type::float(FloatKind::Float) => {
                write!(f, "{:#018X}", f64::from(f32::from_bits(bits as u32)).to_bits())
            }
            ValueKind::Float(bits) => write!(f, "{bits:#018X}"),
            ValueKind::Zero => f.write_str(if ty.is_pointer() { "null" } else { "zeroinitializer" }),
            ValueKind::Bytes(bytes) => write!(f, "c{}", quoted(&pool[bytes])),
            ValueKind::Aggregate(members) => {
                let members = list(pool[members].iter(), |f, &member| {
                    write!(f, "{} ", self.ty(member.ty))?;
                    self.write_value(f, member)
                });
                write!(f, "<{{ {members} }}>")
            }
            other => unreachable!("the builder makes no {other:?}"),
        }
    }
}

fn linkage(global: &ir::Global) -> &'static str {
    match global.linkage {
        ir::Linkage::Private => "private ",
        ir::Linkage::Internal => "internal ",
        _ if global.dso_local => "dso_local ",
        _ => "",
    }
}

fn extension(attributes: ParamAttributes) -> &'static str {
    match attributes.flags {
        ParamFlags::SIGNEXT => "signext ",
        ParamFlags::ZEROEXT => "zeroext ",
        _ => "",
    }
}

/// What follows so many parameters.
fn ellipsis(is_variadic: bool, params: usize) -> &'static str {
    match (is_variadic, params) {
        (false, _) => "",
        (true, 0) => "...",
        (true, _) => ", ...",
    }
}

fn label(block: BlockId) -> impl Display {
    fmt::from_fn(move |f| write!(f, "%b{}", block.index()))
}

fn quoted(bytes: &[u8]) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_char('"')?;
        for &byte in bytes {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => f.write_char(byte.into())?,
                _ => write!(f, "\\{byte:02X}")?,
            }
        }
        f.write_char('"')
    })
}

/// With commas between the items.
fn list<I: Iterator + Clone>(
    items: I,
    write: impl Fn(&mut Formatter, I::Item) -> fmt::Result,
) -> impl Display {
    fmt::from_fn(move |f| {
        items.clone().enumerate().try_for_each(|(index, item)| {
            f.write_str(if index == 0 { "" } else { ", " })?;
            write(f, item)
        })
    })
}
