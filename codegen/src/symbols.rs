//! The names that the output refers to, and what is known of each.
//!
//! Globals come first, numbered as in the module, then block addresses. A function adds its own on top.

use std::collections::BTreeMap;

use dag_core::attrs::{SymbolFacts, TlsModel};
use dag_core::description::Description;
use dag_core::id::SymbolId;
use llvm_reader::{
    BlockAddressId, Error, FunctionFlags, Global, GlobalId, GlobalKind, Linkage, Module, VERBATIM, Visibility,
};
use output::gnu::{ReservedNames, is_plain, misleads_operands};
use output::{Name, Symbol};
use rustc_hash::FxHashMap;

use crate::requests::ModuleFlags;
use machine::mir::{Function, LocalSymbol};

pub struct Symbols<'a> {
    module: &'a Module<'a>,
    description: &'a Description,
    pic: bool,
    flags: ModuleFlags,
    /// The names by which instructions and data refer to the symbols.
    names: Vec<Name<'a>>,
    /// The real names of the globals that are reached through a label, because those names would mislead the assembler.
    behind_labels: BTreeMap<GlobalId, Name<'a>>,
    /// The names of the exported globals that operands reach through a private alias.
    behind_aliases: BTreeMap<GlobalId, Name<'a>>,
    facts: Vec<SymbolFacts>,
    /// The globals that the linker sees.
    by_name: FxHashMap<&'a str, SymbolId>,
    first_block_address: usize,
}

impl<'a> Symbols<'a> {
    pub(crate) fn new(
        module: &'a Module<'a>,
        description: &'a Description,
        pic: bool,
        flags: ModuleFlags,
    ) -> Result<Self, Vec<Error>> {
        let prefix = &description.assembler.private_prefix;
        let first_block_address = module.globals.len();
        let (names, behind_labels, behind_aliases, facts, by_name) = Default::default();
        let mut symbols = Symbols {
            module,
            description,
            pic,
            flags,
            names,
            behind_labels,
            behind_aliases,
            facts,
            by_name,
            first_block_address,
        };
        let defined = module.globals.iter().filter(|global| !global.is_declaration());
        let reserved =
            ReservedNames::new(description, defined.filter_map(|global| global.section.as_deref()));
        let mut errors = Vec::new();
        for (index, global) in module.globals.iter().enumerate() {
            let name = global.name.strip_prefix(VERBATIM).unwrap_or(&global.name);
            let private = is_private(global);
            // The number keeps these apart from each other and from other labels.
            let label = |hint: &str| Name::private(format!("{prefix}g{index}{hint}"));
            let chosen = match reserved.check(name) {
                _ if global.linkage == Linkage::Private || global.unnamed && private => {
                    Ok(label(&hint(name)))
                }
                _ if global.unnamed => Ok(Name::new(format!("__unnamed_{name}"))),
                Err(_) if private => Ok(label("")),
                Err(why) => Err(why),
                Ok(()) if symbols.by_name.insert(name, SymbolId::new(index)).is_some() => {
                    Err("another global has the same name in assembly")
                }
                Ok(())
                    if is_plain(name)
                        || !misleads_operands(name)
                        || !description.capabilities.uses_assembler =>
                {
                    Ok(Name::new(name))
                }
                Ok(()) => {
                    symbols.behind_labels.insert(GlobalId::new(index), Name::new(name));
                    Ok(label(""))
                }
            };
            symbols.names.push(chosen.unwrap_or_else(|why| {
                let message = format!("the name {name:?} can't be used: {why}");
                errors.push(Error { span: global.span, message, help: Some("rename the global".into()) });
                Name::default()
            }));
            let mut facts = symbols.facts_of(module, global);
            if symbols.needs_private_alias(global) {
                let exported = std::mem::replace(&mut symbols.names[index], label(&hint(name)));
                let id = GlobalId::new(index);
                symbols.behind_aliases.insert(id, symbols.behind_labels.remove(&id).unwrap_or(exported));
                facts.private = true;
            }
            symbols.facts.push(facts);
        }
        for index in 0..module.block_addresses.len() {
            symbols.names.push(Name::private(format!("{prefix}address{index}")));
            // Where pointers to code are of a kind of their own, the rules must know that this is one.
            let function = !description.assembler.code_pointer.lines.is_empty();
            symbols.facts.push(SymbolFacts {
                local: true,
                private: true,
                function,
                ..SymbolFacts::default()
            });
        }
        if errors.is_empty() { Ok(symbols) } else { Err(errors) }
    }

    #[inline]
    pub fn global(&self, global: GlobalId) -> SymbolId {
        SymbolId::new(global.index())
    }

    pub fn block_address(&self, address: BlockAddressId) -> SymbolId {
        SymbolId::new(self.first_block_address + address.index())
    }

    /// A library routine, under the name that the target gives it.
    pub fn routine(&self, function: &mut Function, name: &str) -> SymbolId {
        self.external(function, name, true)
    }

    /// A variable of the library.
    pub fn variable(&self, function: &mut Function, name: &str) -> SymbolId {
        self.external(function, name, false)
    }

    fn external(&self, function: &mut Function, name: &str, is_function: bool) -> SymbolId {
        let renamed = self.description.runtime_names.iter().find(|(usual, _)| usual == name);
        let name = renamed.map_or(name.trim_start_matches(VERBATIM), |(_, symbol)| symbol);
        self.by_name.get(name).copied().unwrap_or_else(|| {
            function.intern(LocalSymbol::External { name: name.into(), function: is_function })
        })
    }

    #[inline]
    pub fn facts(&self, function: &Function, symbol: SymbolId) -> SymbolFacts {
        let align_log2 = match function.local_symbol(symbol) {
            None => return self.facts[symbol.index()],
            Some(&LocalSymbol::External { function, .. }) => {
                let nonlazy = function && self.flags.nonlazy_routines;
                let local = function && !self.pic && !nonlazy;
                return SymbolFacts { function, local, nonlazy, ..SymbolFacts::default() };
            }
            Some(LocalSymbol::Constant { bytes, .. }) => bytes.next_power_of_two().ilog2() as u8,
            Some(&LocalSymbol::Bytes { align_log2, .. }) => align_log2,
            Some(LocalSymbol::Table(_)) => self.description.branches.table_type.bytes().ilog2() as u8,
        };
        SymbolFacts { local: true, private: true, align_log2, ..SymbolFacts::default() }
    }

    /// The assembler's name for a global or a block address.
    #[inline]
    pub fn name(&self, symbol: SymbolId) -> &str {
        self.names[symbol.index()].spelling()
    }

    /// What the IR calls a symbol of the module, or else what the assembler does.
    pub(crate) fn source_name(&self, symbol: SymbolId) -> &str {
        self.module.globals.get(symbol.index()).map_or(self.name(symbol), |global| &global.name)
    }

    /// What instructions and data use to refer to a global or a block address.
    #[inline]
    pub(crate) fn reference(&self, symbol: SymbolId) -> Symbol<'_> {
        self.names[symbol.index()].symbol(Some(symbol))
    }

    /// The names that [`Self::reference`] gives, in the order of their ids.
    pub(crate) fn references(&self) -> impl ExactSizeIterator<Item = &str> {
        self.names.iter().map(Name::text)
    }

    /// The name that defines a global, which may not be the one that refers to it.
    pub(crate) fn defining_name(&self, global: GlobalId) -> &Name<'a> {
        self.hidden_name(global).unwrap_or(&self.names[global.index()])
    }

    fn hidden_name(&self, global: GlobalId) -> Option<&Name<'a>> {
        self.behind_labels.get(&global).or_else(|| self.behind_aliases.get(&global))
    }

    pub(crate) fn definition(&self, global: GlobalId) -> Symbol<'_> {
        self.hidden_name(global).map_or_else(|| self.reference(self.global(global)), |name| name.symbol(None))
    }

    /// Whether a symbol of the module is code.
    pub fn is_code(&self, symbol: SymbolId) -> bool {
        self.facts[symbol.index()].function
    }

    pub fn facts_of_global(&self, global: GlobalId) -> SymbolFacts {
        self.facts[global.index()]
    }

    /// The globals that need a private alias beside their own name.
    pub fn behind_aliases(&self) -> impl Iterator<Item = GlobalId> {
        self.behind_aliases.keys().copied()
    }

    /// The globals that need a label to stand for their own name.
    pub fn behind_labels(&self) -> impl Iterator<Item = GlobalId> {
        self.behind_labels.keys().copied()
    }
}

fn is_private(global: &Global) -> bool {
    matches!(global.linkage, Linkage::Private | Linkage::Internal)
}

/// Enough of a private name for a reader to recognise it.
fn hint(name: &str) -> String {
    let stem = name.trim_start_matches('.');
    if is_plain(name) { format!(".{}", &stem[..stem.len().min(24)]) } else { String::new() }
}

impl Symbols<'_> {
    /// In a shared library, a linker lets another module replace an exported symbol, even one that is `dso_local`.
    fn needs_private_alias(&self, global: &Global) -> bool {
        let is_plain_definition = match &global.kind {
            GlobalKind::Variable { .. } | GlobalKind::Function(_) => !global.is_declaration(),
            GlobalKind::Alias { .. } => true,
            GlobalKind::IFunc { .. } => false,
        };
        self.pic
            && !self.flags.executable
            && self.description.capabilities.uses_assembler
            && is_plain_definition
            && global.dso_local
            && (global.linkage, global.visibility) == (Linkage::External, Visibility::Default)
            && global.comdat.is_none()
            && global.thread_local.is_none()
            && global.section.as_deref() != Some("llvm.metadata")
    }

    fn facts_of(&self, module: &Module, global: &Global) -> SymbolFacts {
        let weak = global.linkage == Linkage::ExternWeak;
        let defined = !global.is_declaration() && global.linkage != Linkage::AvailableExternally;
        let (function, align) = match global.kind {
            GlobalKind::Variable { ty, .. } => {
                (false, global.align.or(module.types.is_sized(ty).then(|| module.types.align_of(ty))))
            }
            GlobalKind::Alias { ty, .. } => (ty == llvm_reader::Type::VOID, None),
            // A function's `align` is that of any data before it, and a pointer to it may have a mode in its low bits.
            GlobalKind::Function(_) | GlobalKind::IFunc { .. } => (true, None),
        };
        let indirect = matches!(global.kind, GlobalKind::IFunc { .. });
        // No distance from the code reaches an absolute symbol.
        let absolute = global.attachment("absolute_symbol").is_some();
        let in_memory = self.flags.in_memory;
        let near = if in_memory { defined } else { global.dso_local || !self.pic && defined };
        let local = !weak && !indirect && !absolute && near;
        let eager = in_memory && function
            || global.function().is_some_and(|it| it.attributes.flags.contains(FunctionFlags::NONLAZYBIND));
        SymbolFacts {
            local,
            private: is_private(global) && !indirect && !absolute,
            weak,
            function,
            nonlazy: eager && !local,
            large: local && self.is_large(module, global),
            align_log2: align.map_or(0, |align| align.log2()),
            tls: global.thread_local.map(|stated| {
                if in_memory { TlsModel::GeneralDynamic } else { tls_model(stated, self.pic, local) }
            }),
            own_bytes: if local { own_bytes(module, global) } else { 0 },
        }
    }

    /// Whether the variable may lie far from the code.
    pub fn is_large(&self, module: &Module, global: &Global) -> bool {
        let (GlobalKind::Variable { ty, .. } | GlobalKind::Alias { ty, .. }) = global.kind else {
            return false;
        };
        if global.thread_local.is_some() || ty == llvm_reader::Type::VOID {
            return false;
        }
        if let Some(model) = global.property("code_model") {
            return model == "large";
        }
        let Some(threshold) = self.flags.large_data_threshold else { return false };
        // The linker puts a section that has another name among the small ones.
        let large_sections = self.description.assembler.large_sections.as_ref();
        if let Some((section, large)) = global.section.as_deref().zip(large_sections) {
            return large.names(section);
        }
        // Nothing is known of the size of an alias's target, or of an array that is declared without one.
        let size = if module.types.is_sized(ty) { module.types.size_of(ty) } else { 0 };
        size == 0 || size > threshold || matches!(global.kind, GlobalKind::Alias { .. })
    }
}

/// The size of a variable that is sure to be defined here, at an address of its own. Any other definition may be an alias
/// of something else, and a linker script may lay named sections over each other.
fn own_bytes(module: &Module, global: &Global) -> u16 {
    let GlobalKind::Variable { ty, initializer: Some(_), constant: false, .. } = global.kind else {
        return 0;
    };
    let is_final = (is_private(global) || global.linkage == Linkage::External) && global.comdat.is_none();
    let is_plain = global.section.is_none() && global.properties.is_empty() && global.thread_local.is_none();
    if is_final && is_plain && module.types.is_sized(ty) {
        u16::try_from(module.types.size_of(ty)).unwrap_or(u16::MAX)
    } else {
        0
    }
}

/// The stated model, unless a quicker one is possible.
fn tls_model(stated: llvm_reader::TlsModel, pic: bool, local: bool) -> TlsModel {
    let possible = match (pic, local) {
        (true, false) => TlsModel::GeneralDynamic,
        (true, true) => TlsModel::LocalDynamic,
        (false, false) => TlsModel::InitialExec,
        (false, true) => TlsModel::LocalExec,
    };
    let stated = match stated {
        llvm_reader::TlsModel::GeneralDynamic => TlsModel::GeneralDynamic,
        llvm_reader::TlsModel::LocalDynamic => TlsModel::LocalDynamic,
        llvm_reader::TlsModel::InitialExec => TlsModel::InitialExec,
        llvm_reader::TlsModel::LocalExec => TlsModel::LocalExec,
    };
    if stated as u8 > possible as u8 { stated } else { possible }
}
