//! Prints variables, aliases and declarations, and the lists of constructors.

use llvm_reader::{
    Align, Global, GlobalId, GlobalKind, Linkage, Type, UnnamedAddr, Value, ValueKind, Visibility,
};

use super::sections::{Contents, Section, holds_only_zeros};
use super::text::{Addend, Text, put};
use super::{Printer, constants};

/// Constructors without a priority have this one.
const LAST_PRIORITY: i64 = 65535;

/// LLVM's optimiser takes a variable that is larger than this, and states no alignment, to be so aligned.
const ASSUMED_ALIGN: Align = Align::from_log2(4);

impl Printer<'_> {
    /// Prints a global that is no function with a body of its own.
    pub fn global(&self, text: &mut Text, id: GlobalId) -> Result<(), String> {
        let (unit, global) = (self.unit, &self.unit.module[id]);
        let name = unit.symbols.defining_name(id);
        match global.kind {
            _ if global.section.as_deref() == Some("llvm.metadata") => {}
            GlobalKind::Variable { initializer: Some(list), .. } if global.linkage == Linkage::Appending => {
                match &*global.name {
                    "llvm.global_ctors" => self.structors(text, list, "init_array")?,
                    "llvm.global_dtors" => self.structors(text, list, "fini_array")?,
                    "llvm.used" | "llvm.compiler.used" => {}
                    _ => return Err("only LLVM's own lists can have `appending` linkage".into()),
                }
            }
            _ if global.is_declaration() || global.linkage == Linkage::AvailableExternally => {
                if global.linkage == Linkage::ExternWeak {
                    put!(text, "\t.weak ", name, "\n");
                }
                visibility(text, global, name);
            }
            GlobalKind::Variable { ty, initializer: Some(value), constant } => {
                self.variable(text, id, ty, value, constant)?
            }
            GlobalKind::Alias { ty, target } => {
                self.declare(text, id, if ty == Type::VOID { "function" } else { "object" });
                self.equate(text, name, target)?;
                if ty != Type::VOID && unit.module.types.is_sized(ty) {
                    put!(text, "\t.size ", name, ", ", unit.module.types.size_of(ty), "\n");
                }
            }
            GlobalKind::IFunc { resolver } => {
                self.declare(text, id, "gnu_indirect_function");
                self.equate(text, name, resolver)?;
            }
            GlobalKind::Variable { .. } | GlobalKind::Function(_) => {}
        }
        Ok(())
    }

    /// The linkage, visibility and type of a definition.
    pub(super) fn declare(&self, text: &mut Text, id: GlobalId, kind: &str) {
        let (unit, global) = (self.unit, &self.unit.module[id]);
        let name = unit.symbols.defining_name(id);
        match global.linkage {
            Linkage::External => put!(text, "\t.globl ", name, "\n"),
            Linkage::Private | Linkage::Internal => {}
            Linkage::Common if self.is_common(global) => {}
            _ => put!(text, "\t.weak ", name, "\n"),
        }
        visibility(text, global, name);
        put!(text, "\t.type ", name, ", ", &unit.description.assembler.type_prefix, kind, "\n");
    }

    fn equate(&self, text: &mut Text, name: &str, value: Value) -> Result<(), String> {
        let (symbol, addend) =
            constants::address(self.unit, value).ok_or("the target must be a global's address")?;
        put!(text, "\t.set ", name, ", ", self.unit.symbols.name(symbol), Addend(addend), "\n");
        Ok(())
    }

    fn variable(
        &self,
        text: &mut Text,
        id: GlobalId,
        ty: Type,
        value: Value,
        constant: bool,
    ) -> Result<(), String> {
        let (unit, global) = (self.unit, &self.unit.module[id]);
        let (name, types) = (unit.symbols.defining_name(id), &unit.module.types);
        let size = types.size_of(ty);
        if u128::from(size) >> (unit.description.pointer.bits() - 1) != 0 {
            return Err(format!("{size} bytes don't fit in the address space"));
        }
        let least = if size > ASSUMED_ALIGN.bytes() { ASSUMED_ALIGN } else { Align::ONE };
        let align = global.align.unwrap_or(types.preferred_align_of(ty).max(least));
        if self.is_common(global) {
            self.declare(text, id, "object");
            put!(text, "\t.comm ", name, ", ", size.max(1), ", ", align.bytes(), "\n");
            return Ok(());
        }
        let mut body = Text::default();
        let printed = constants::print_initializer(unit, &mut body, id, value)?;
        if !printed.all_zero && global.section.as_deref().is_some_and(holds_only_zeros) {
            return Err("its section can hold only zeros".into());
        }
        let mergeable = global.unnamed_addr == UnnamedAddr::Global
            && global.linkage == Linkage::Private
            && global.property("externally_initialized").is_none();
        let is_string = matches!(value.kind, ValueKind::Bytes(bytes)
            if unit.module.pool[bytes].iter().position(|&byte| byte == 0).is_some_and(|at| at + 1 == bytes.len()));
        let contents = match () {
            () if global.thread_local.is_some() && printed.all_zero => Contents::ThreadZeros,
            () if global.thread_local.is_some() => Contents::ThreadData,
            () if !constant && printed.all_zero => Contents::Zeros,
            () if !constant => Contents::Data,
            () if printed.relocated => Contents::Relocated,
            () if mergeable && is_string => Contents::Strings(align.bytes()),
            () if mergeable && matches!(size, 4 | 8 | 16 | 32) && align.bytes() <= size => {
                Contents::Constants(size)
            }
            () => Contents::ReadOnly,
        };
        self.enter_section(text, id, contents)?;
        text.align(align.log2());
        let named = global.linkage != Linkage::Private;
        if named {
            self.declare(text, id, "object");
        }
        put!(text, name, ":\n");
        text.bytes.extend(body.bytes);
        if named {
            put!(text, "\t.size ", name, ", ", size, "\n");
        }
        Ok(())
    }

    /// Each entry has a priority, a function, and a global whose comdat it belongs to.
    fn structors(&self, text: &mut Text, list: Value, kind: &'static str) -> Result<(), String> {
        let module = self.unit.module;
        let members = |value: Value| match value.kind {
            ValueKind::Aggregate(members) => &module.pool[members],
            _ => &[],
        };
        for entry in members(list).iter().map(|&entry| members(entry)).filter(|entry| !entry.is_empty()) {
            let &[Value { kind: ValueKind::Int(priority), .. }, function, ref key @ ..] = entry else {
                return Err("an entry must have a priority and a function".into());
            };
            let owner = match key.first().map(|key| key.kind) {
                Some(ValueKind::Global(owner, _)) => Some(owner),
                _ => None,
            };
            if function.kind == ValueKind::Zero || owner.is_some_and(|owner| module[owner].is_declaration()) {
                continue;
            }
            let name = match priority {
                0..LAST_PRIORITY => format!(".{kind}.{priority:05}"),
                _ => format!(".{kind}"),
            };
            self.enter(text, &Section::new(name, "aw", kind), owner);
            text.align(self.unit.description.pointer.bytes().ilog2() as u8);
            constants::print(self.unit, text, function)?;
        }
        Ok(())
    }

    /// Whether the linker can make room for it. Otherwise `common` is as good as `weak`.
    fn is_common(&self, global: &Global) -> bool {
        global.linkage == Linkage::Common
            && global.thread_local.is_none()
            && global.section.is_none()
            && !self.unit.symbols.is_large(self.unit.module, global)
    }
}

fn visibility(text: &mut Text, global: &Global, name: &str) {
    match global.visibility {
        Visibility::Default => {}
        Visibility::Hidden => put!(text, "\t.hidden ", name, "\n"),
        Visibility::Protected => put!(text, "\t.protected ", name, "\n"),
    }
}
