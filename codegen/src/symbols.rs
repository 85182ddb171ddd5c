//! The names that assembly text refers to, and what is known of each.
//!
//! Globals come first, numbered as in the module, then block addresses. A function adds its own on top.

use std::borrow::Cow;
use std::collections::BTreeMap;

use dag_core::attrs::{SymbolFacts, TlsModel};
use dag_core::description::Description;
use dag_core::id::SymbolId;
use llvm_reader::{BlockAddressId, Error, Global, GlobalId, GlobalKind, Linkage, Module};
use rustc_hash::FxHashMap;

use crate::mir::{Function, LocalSymbol};
use crate::print::names::{Reserved, is_plain, misleads_operands, spell_symbol};

pub struct Symbols<'a> {
    description: &'a Description,
    pic: bool,
    /// As an operand spells them.
    names: Vec<Cow<'a, str>>,
    /// The quoted names of the globals that operands reach through a label.
    behind_labels: BTreeMap<GlobalId, String>,
    facts: Vec<SymbolFacts>,
    /// The globals that the linker sees.
    by_name: FxHashMap<&'a str, SymbolId>,
    first_block_address: usize,
}

impl<'a> Symbols<'a> {
    pub fn new(module: &'a Module<'a>, description: &'a Description, pic: bool) -> Result<Self, Vec<Error>> {
        let prefix = &description.assembler.private_prefix;
        let first_block_address = module.globals.len();
        let (names, behind_labels, facts, by_name) = Default::default();
        let mut symbols =
            Symbols { description, pic, names, behind_labels, facts, by_name, first_block_address };
        let reserved = Reserved::new(module, description);
        let mut errors = Vec::new();
        for (index, global) in module.globals.iter().enumerate() {
            let name = global.name.strip_prefix('\x01').unwrap_or(&global.name);
            let private = is_private(global);
            // The number keeps these apart from each other and from other labels.
            let label = |hint: &str| Cow::from(format!("{prefix}g{index}{hint}"));
            let spelled = match reserved.check(name) {
                _ if global.linkage == Linkage::Private || global.unnamed && private => {
                    Ok(label(&hint(name)))
                }
                _ if global.unnamed => Ok(format!("__unnamed_{name}").into()),
                Err(_) if private => Ok(label("")),
                Err(why) => Err(why),
                Ok(()) if symbols.by_name.insert(name, SymbolId::new(index)).is_some() => {
                    Err("another global has the same name in assembly")
                }
                // A finisher writes its own text, which no assembler reads.
                Ok(()) if is_plain(name) || !misleads_operands(name) || description.finisher.is_some() => {
                    Ok(spell_symbol(name))
                }
                Ok(()) => {
                    symbols.behind_labels.insert(GlobalId::new(index), spell_symbol(name).into());
                    Ok(label(""))
                }
            };
            symbols.names.push(spelled.unwrap_or_else(|why| {
                let message = format!("the name {name:?} can't be used: {why}");
                errors.push(Error { span: global.span, message, help: Some("rename the global".into()) });
                Cow::default()
            }));
            symbols.facts.push(facts_of(module, global, pic));
        }
        for index in 0..module.block_addresses.len() {
            symbols.names.push(format!("{prefix}address{index}").into());
            symbols.facts.push(SymbolFacts { local: true, private: true, ..SymbolFacts::default() });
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
        let name = renamed.map_or(name, |(_, symbol)| symbol);
        self.by_name.get(name).copied().unwrap_or_else(|| {
            function.intern(LocalSymbol::External { name: spell_symbol(name).into(), function: is_function })
        })
    }

    #[inline]
    pub fn facts(&self, function: &Function, symbol: SymbolId) -> SymbolFacts {
        let align_log2 = match function.local_symbol(symbol) {
            None => return self.facts[symbol.index()],
            Some(&LocalSymbol::External { function, .. }) => {
                return SymbolFacts { function, local: function && !self.pic, ..SymbolFacts::default() };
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
        &self.names[symbol.index()]
    }

    /// The name that defines a global, which may not be the one that refers to it.
    pub fn defining_name(&self, global: GlobalId) -> &str {
        self.behind_labels.get(&global).map_or(self.name(self.global(global)), |name| name)
    }

    /// The globals whose two names differ.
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

fn facts_of(module: &Module, global: &Global, pic: bool) -> SymbolFacts {
    let weak = global.linkage == Linkage::ExternWeak;
    let defined = !global.is_declaration() && global.linkage != Linkage::AvailableExternally;
    let (function, natural) = match global.kind {
        GlobalKind::Variable { ty, .. } if module.types.is_sized(ty) => {
            (false, Some(module.types.align_of(ty)))
        }
        GlobalKind::Variable { .. } => (false, None),
        GlobalKind::Alias { ty, .. } => (ty == llvm_reader::Type::VOID, None),
        GlobalKind::Function(_) | GlobalKind::IFunc { .. } => (true, None),
    };
    let indirect = matches!(global.kind, GlobalKind::IFunc { .. });
    let local = !weak && !indirect && (global.dso_local || !pic && defined);
    let tls = global.thread_local.map(|stated| {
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
    });
    let align_log2 = global.align.or(natural).map_or(0, |align| align.log2());
    SymbolFacts { local, private: is_private(global) && !indirect, weak, function, align_log2, tls }
}
