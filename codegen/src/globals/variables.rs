//! Variables, aliases and declarations, and the lists of constructors.

use llvm_reader::{
    Align, Global, GlobalId, GlobalKind, Linkage, Type, UnnamedAddr, Value, ValueKind, Visibility,
};
use output::{Argument, Attribute, Section, SectionFlags, SectionKind, Sink, Symbol, SymbolType};

use super::sections::{Contents, holds_only_zeros};
use super::{Data, ModuleWriter, constants};

/// Constructors without a priority have this one.
const LAST_PRIORITY: i64 = 65535;

/// LLVM's optimiser takes a variable that is larger than this, and states no alignment, to be so aligned.
const ASSUMED_ALIGN: Align = Align::from_log2(4);

impl ModuleWriter<'_> {
    /// Writes a global that is no function with a body of its own.
    pub fn global(&self, sink: &mut impl Sink, id: GlobalId) -> Result<(), String> {
        let (unit, global) = (self.unit, &self.unit.module[id]);
        let name = unit.symbols.definition(id);
        match global.kind {
            _ if global.section.as_deref() == Some("llvm.metadata") => {}
            GlobalKind::Variable { initializer: Some(list), .. } if global.linkage == Linkage::Appending => {
                match &*global.name {
                    "llvm.global_ctors" => {
                        self.structors(sink, list, ".init_array", SectionKind::InitArray)?
                    }
                    "llvm.global_dtors" => {
                        self.structors(sink, list, ".fini_array", SectionKind::FiniArray)?
                    }
                    "llvm.used" | "llvm.compiler.used" => {}
                    _ => return Err("only LLVM's own lists can have `appending` linkage".into()),
                }
            }
            _ if global.is_declaration() || global.linkage == Linkage::AvailableExternally => {
                if global.linkage == Linkage::ExternWeak {
                    sink.attribute(name, Attribute::Weak);
                }
                visibility(sink, global, name);
            }
            GlobalKind::Variable { ty, initializer: Some(value), constant } => {
                self.variable(sink, id, ty, value, constant)?
            }
            GlobalKind::Alias { ty, target } => {
                self.declare(
                    sink,
                    id,
                    if ty == Type::VOID { SymbolType::Function } else { SymbolType::Object },
                );
                self.equate(sink, name, target)?;
                if ty != Type::VOID && unit.module.types.is_sized(ty) {
                    sink.attribute(name, Attribute::Size(unit.module.types.size_of(ty)));
                }
            }
            GlobalKind::IFunc { resolver } => {
                self.declare(sink, id, SymbolType::IndirectFunction);
                self.equate(sink, name, resolver)?;
            }
            GlobalKind::Variable { .. } | GlobalKind::Function(_) => {}
        }
        Ok(())
    }

    /// The linkage, visibility and type of a definition.
    pub fn declare(&self, sink: &mut impl Sink, id: GlobalId, ty: SymbolType) {
        let (unit, global) = (self.unit, &self.unit.module[id]);
        let name = unit.symbols.definition(id);
        match global.linkage {
            Linkage::External => sink.attribute(name, Attribute::Global),
            Linkage::Private | Linkage::Internal => {}
            Linkage::Common if self.is_common(global) => {}
            _ => sink.attribute(name, Attribute::Weak),
        }
        visibility(sink, global, name);
        sink.attribute(name, Attribute::Type(ty));
    }

    fn equate(&self, sink: &mut impl Sink, name: Symbol, value: Value) -> Result<(), String> {
        let (symbol, addend) =
            constants::address(self.unit, value).ok_or("the target must be a global's address")?;
        sink.equate(name, self.unit.symbols.reference(symbol), addend);
        Ok(())
    }

    fn variable(
        &self,
        sink: &mut impl Sink,
        id: GlobalId,
        ty: Type,
        value: Value,
        constant: bool,
    ) -> Result<(), String> {
        let (unit, global) = (self.unit, &self.unit.module[id]);
        let (name, types) = (unit.symbols.definition(id), &unit.module.types);
        let size = types.size_of(ty);
        if u128::from(size) >> (unit.description.pointer.bits() - 1) != 0 {
            return Err(format!("{size} bytes don't fit in the address space"));
        }
        let least = if size > ASSUMED_ALIGN.bytes() { ASSUMED_ALIGN } else { Align::ONE };
        let align = global.align.unwrap_or(types.preferred_align_of(ty).max(least));
        if self.is_common(global) {
            self.declare(sink, id, SymbolType::Object);
            sink.common(name, size.max(1), align.bytes());
            return Ok(());
        }
        let data = Data::of_initializer(unit, id, value)?;
        if !data.is_all_zero() && global.section.as_deref().is_some_and(holds_only_zeros) {
            return Err("its section can hold only zeros".into());
        }
        let mergeable = global.unnamed_addr == UnnamedAddr::Global
            && global.linkage == Linkage::Private
            && global.property("externally_initialized").is_none();
        let is_string = matches!(value.kind, ValueKind::Bytes(bytes)
            if unit.module.pool[bytes].iter().position(|&byte| byte == 0).is_some_and(|at| at + 1 == bytes.len()));
        let contents = match () {
            () if global.thread_local.is_some() && data.is_all_zero() => Contents::ThreadZeros,
            () if global.thread_local.is_some() => Contents::ThreadData,
            () if !constant && data.is_all_zero() => Contents::Zeros,
            () if !constant => Contents::Data,
            () if data.holds_address() => Contents::Relocated,
            () if mergeable && is_string => Contents::Strings(align.bytes()),
            () if mergeable && matches!(size, 4 | 8 | 16 | 32) && align.bytes() <= size => {
                Contents::Constants(size)
            }
            () => Contents::ReadOnly,
        };
        self.enter_section(sink, id, contents)?;
        sink.align(align.log2());
        let named = global.linkage != Linkage::Private;
        if named {
            self.declare(sink, id, SymbolType::Object);
        }
        sink.label(name);
        data.write(unit, sink);
        if named {
            sink.attribute(name, Attribute::Size(size));
        }
        Ok(())
    }

    /// A list of constructors or destructors. Each entry has a priority, a function, and a global whose comdat it belongs to.
    fn structors(
        &self,
        sink: &mut impl Sink,
        list: Value,
        stem: &str,
        kind: SectionKind,
    ) -> Result<(), String> {
        let module = self.unit.module;
        let members = |value: Value| match value.kind {
            ValueKind::Aggregate(members) => &module.pool[members],
            _ => &[],
        };
        let mut listed = Vec::new();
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
                0..LAST_PRIORITY => format!("{stem}.{priority:05}"),
                _ => stem.into(),
            };
            let group = owner.and_then(|owner| self.group_of(owner));
            sink.section(&Section {
                group,
                ..Section::new(name, SectionFlags::ALLOC | SectionFlags::WRITE, kind)
            });
            sink.align(self.unit.description.pointer.bytes().ilog2() as u8);
            Data::of(self.unit, function)?.write(self.unit, sink);
            listed.extend(constants::address(self.unit, function).map(|(symbol, _)| (priority, symbol)));
        }
        let assembler = &self.unit.description.assembler;
        let entry = if kind == SectionKind::InitArray {
            &assembler.constructor_entry
        } else {
            &assembler.destructor_entry
        };
        listed.sort_by_key(|&(priority, _)| priority);
        for &(_, symbol) in listed.iter().rev() {
            sink.template(entry, &[Argument::Symbol(self.unit.symbols.reference(symbol))]);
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

fn visibility(sink: &mut impl Sink, global: &Global, name: Symbol) {
    match global.visibility {
        Visibility::Default => {}
        Visibility::Hidden => sink.attribute(name, Attribute::Hidden),
        Visibility::Protected => sink.attribute(name, Attribute::Protected),
    }
}
