//! The names that assembly text refers to, and what is known of each.
//!
//! Globals come first, numbered as in the module, then block addresses. A function adds its own on top.

use std::borrow::Cow;

use dag_core::attrs::{SymbolFacts, TlsModel};
use dag_core::description::Description;
use dag_core::id::SymbolId;
use llvm_reader::{BlockAddressId, Error, Global, GlobalId, GlobalKind, Linkage, Module};
use rustc_hash::FxHashMap;

use crate::mir::{Function, LocalSymbol};

pub struct Symbols<'a> {
    description: &'a Description,
    pic: bool,
    /// As the assembler spells them.
    names: Vec<Cow<'a, str>>,
    facts: Vec<SymbolFacts>,
    /// The globals that the linker sees.
    by_name: FxHashMap<&'a str, SymbolId>,
    first_block_address: usize,
}

impl<'a> Symbols<'a> {
    pub fn new(module: &'a Module<'a>, description: &'a Description, pic: bool) -> Result<Self, Vec<Error>> {
        let prefix = &description.assembler.private_prefix;
        let first_block_address = module.globals.len();
        let (names, facts, by_name) = Default::default();
        let mut symbols = Symbols { description, pic, names, facts, by_name, first_block_address };
        let mut errors = Vec::new();
        for (index, global) in module.globals.iter().enumerate() {
            let name = global.name.strip_prefix('\x01').unwrap_or(&global.name);
            let private = is_private(global);
            let spelled = match spell(name, prefix) {
                // The number keeps these apart from each other and from labels.
                _ if global.linkage == Linkage::Private || global.unnamed && private => {
                    Ok(format!("{prefix}g{index}{}", if is_plain(name) { hint(name) } else { String::new() })
                        .into())
                }
                _ if global.unnamed => Ok(format!("__unnamed_{name}").into()),
                Err(_) if private => Ok(format!("{prefix}g{index}").into()),
                Ok(_) if symbols.by_name.insert(name, SymbolId::new(index)).is_some() => {
                    Err("another global has the same name in assembly")
                }
                spelled => spelled,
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
            let name = if is_plain(name) { name.into() } else { quote(name).into() };
            function.intern(LocalSymbol::External { name, function: is_function })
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
}

fn is_private(global: &Global) -> bool {
    matches!(global.linkage, Linkage::Private | Linkage::Internal)
}

/// Enough of a private name for a reader to recognise it.
fn hint(name: &str) -> String {
    format!(".{}", &name.trim_start_matches('.')[..name.trim_start_matches('.').len().min(24)])
}

fn is_plain(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_' || first == '.')
        && name != "."
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$'))
}

/// Assemblers disagree about escapes in names, so whatever would need one is left out.
fn quote(name: &str) -> String {
    format!("\"{}\"", name.replace(needs_escape, "_"))
}

fn needs_escape(character: char) -> bool {
    character.is_control() || matches!(character, '"' | '\\')
}

/// How a symbol or section that keeps its name is written, or why it can't be.
pub fn spell<'n>(name: &'n str, private_prefix: &str) -> Result<Cow<'n, str>, &'static str> {
    if !private_prefix.is_empty() && name.starts_with(private_prefix) {
        Err("the assembler keeps names that start like this for labels")
    } else if is_plain(name) {
        Ok(name.into())
    } else if name.is_empty() || name == "." || name.contains(needs_escape) {
        Err("the assembler has no way to write it")
    } else {
        Ok(quote(name).into())
    }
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
