//! The functions and the data of a module, by name.

use std::fmt;
use std::panic::Location;

use llvm_reader::{self as ir, GlobalId, GlobalKind};
use rustc_hash::FxHashMap;

use super::draft::Draft;
use super::misuse::{Caller, Checks, Owner, report, require};
use super::{FunctionBuilder, Mutability, Signature};
use crate::target::tables;
use crate::{Diagnostics, Target};

/// A function of a [`Module`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionId(pub(super) GlobalId, Owner);

/// A variable or a constant of a [`Module`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DataId(pub(super) GlobalId, pub(super) Owner);

/// Where a function or some data is defined, and who may use it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Linkage {
    /// Somewhere else: in another module, in a library, or in the process that runs the JIT.
    Import,
    /// Here, for this module alone.
    Local,
    /// Here, for all to use.
    Export,
}

/// Functions and data for one target. It displays as LLVM IR, which `isel compile` and llc take.
///
/// A call that fails leaves the module as it was.
pub struct Module {
    pub(super) target: Target,
    pub(super) owner: Owner,
    /// What the reader would make of the module's text.
    pub(super) ir: ir::Module<'static>,
    /// For each global.
    pub(super) symbols: Vec<Symbol>,
    pub(super) by_name: FxHashMap<Box<str>, GlobalId>,
    pub(super) files: Vec<Box<str>>,
    file_numbers: FxHashMap<Box<str>, u32>,
    /// The buffers of the last builder, for the next.
    pub(super) spare: Draft,
}

pub(super) struct Symbol {
    pub kind: SymbolKind,
    pub linkage: Linkage,
    pub declared_at: Caller,
    /// For each instruction of a function, unless none has a line.
    pub lines: Vec<Option<SourceLine>>,
}

#[derive(Clone, PartialEq)]
pub(crate) enum SymbolKind {
    Function(Signature),
    Data(Mutability),
    Intrinsic,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct SourceLine {
    pub file: u32,
    pub line: u32,
    pub column: u16,
}

impl Module {
    /// An empty module for a target that is built in, included or loaded.
    pub fn new(target: &Target) -> Module {
        Module {
            target: target.clone(),
            owner: Owner::new(),
            ir: ir::Module::empty(target.natural_layout().clone()),
            symbols: Vec::new(),
            by_name: FxHashMap::default(),
            files: Vec::new(),
            file_numbers: FxHashMap::default(),
            spare: Draft::default(),
        }
    }

    /// The size of a [`Type::Ptr`](super::Type::Ptr).
    pub fn pointer_bytes(&self) -> u32 {
        self.ir.types.layout.pointer_bits(0) / 8
    }

    /// Declares a function, which may be called before it is defined. Declaring it again alike gives the same id.
    #[track_caller]
    pub fn declare_function(
        &mut self,
        name: &str,
        signature: &Signature,
        linkage: Linkage,
    ) -> Result<FunctionId, Diagnostics> {
        let caller = Location::caller();
        let declared = signature.check().and_then(|()| {
            require!(
                !signature.is_variadic || linkage == Linkage::Import,
                "a variadic function can only be imported"
            );
            self.declare(name, SymbolKind::Function(signature.clone()), linkage, caller)
        });
        declared.map(|id| FunctionId(id, self.owner)).map_err(|why| cannot("declare", name, why, caller))
    }

    /// Starts on the body of a function. It is defined once [`FunctionBuilder::finish`] succeeds.
    #[track_caller]
    pub fn define_function(&mut self, function: FunctionId) -> Result<FunctionBuilder<'_>, Diagnostics> {
        let caller = Location::caller();
        let signature = self.signature(function).map_err(|why| report(why, caller))?.clone();
        self.check_undefined(function.0, caller)?;
        Ok(FunctionBuilder::new(self, function, &signature, caller))
    }

    pub(super) fn signature(&self, FunctionId(id, owner): FunctionId) -> Checks<&Signature> {
        match self.symbols.get(id.index()).map(|symbol| &symbol.kind) {
            Some(SymbolKind::Function(signature)) if owner == self.owner => Ok(signature),
            _ => Err("the function belongs to another module".into()),
        }
    }

    pub(super) fn data(&self, DataId(id, owner): DataId) -> Checks<GlobalId> {
        require!(owner == self.owner, "the data belongs to another module");
        Ok(id)
    }

    pub(super) fn check_undefined(&self, id: GlobalId, caller: Caller) -> Result<(), Diagnostics> {
        let why = match &self.ir[id] {
            _ if self.symbols[id.index()].linkage == Linkage::Import => "it is imported",
            global if !global.is_declaration() => "it is defined already",
            _ => return Ok(()),
        };
        Err(cannot("define", &self.ir[id].name, why.into(), caller))
    }

    pub(super) fn declare(
        &mut self,
        name: &str,
        kind: SymbolKind,
        linkage: Linkage,
        caller: Caller,
    ) -> Checks<GlobalId> {
        require!(!name.is_empty(), "a name can't be empty");
        require!(!name.contains(char::is_control), "a name can't hold a control character");
        require!(!name.starts_with("llvm."), "LLVM IR reserves the names that start with `llvm.`");
        if let Some(&id) = self.by_name.get(name) {
            let Symbol { kind: earlier, linkage: earlier_linkage, declared_at, .. } =
                &self.symbols[id.index()];
            require!(
                (earlier, *earlier_linkage) == (&kind, linkage),
                "it is {earlier} with `Linkage::{earlier_linkage:?}` since {declared_at}, \
                 and can't become {kind} with `Linkage::{linkage:?}`"
            );
            return Ok(id);
        }
        let global = match &kind {
            SymbolKind::Function(signature) => {
                let mut function = signature.to_function();
                function.attributes.flags.set(ir::FunctionFlags::NOUNWIND, !self.can_describe_frames());
                GlobalKind::Function(Box::new(function))
            }
            _ => {
                let constant = kind == SymbolKind::Data(Mutability::Constant);
                GlobalKind::Variable { ty: ir::Type::int(8), initializer: None, constant }
            }
        };
        Ok(self.add(name, global, Symbol { kind, linkage, declared_at: caller, lines: Vec::new() }))
    }

    pub(super) fn add(&mut self, name: &str, kind: GlobalKind<'static>, symbol: Symbol) -> GlobalId {
        // An executable may make its own copy of a shared library's variable, but never of a function.
        let dso_local = match symbol.linkage {
            Linkage::Import => false,
            Linkage::Local => true,
            Linkage::Export => matches!(kind, GlobalKind::Function(_)),
        };
        let linkage =
            if symbol.linkage == Linkage::Local { ir::Linkage::Internal } else { ir::Linkage::External };
        let global =
            ir::Global { name: name.to_owned().into(), kind, linkage, dso_local, ..Default::default() };
        let id = self.ir.add_global(global);
        self.symbols.push(symbol);
        self.by_name.insert(name.into(), id);
        id
    }

    /// Without these numbers there is no call frame information, so nothing can unwind.
    fn can_describe_frames(&self) -> bool {
        let description = &tables(&self.target).description;
        let registers = [description.frame.stack_pointer, description.frame.return_address];
        registers.iter().all(|&register| !description[register].dwarf.is_empty())
    }

    pub(super) fn file_number(&mut self, path: &str) -> u32 {
        self.file_numbers.get(path).copied().unwrap_or_else(|| {
            let number = self.files.len() as u32;
            self.files.push(path.into());
            self.file_numbers.insert(path.into(), number);
            number
        })
    }
}

#[cold]
pub(super) fn cannot(verb: &str, name: &str, why: String, caller: Caller) -> Diagnostics {
    report(format!("can't {verb} `{}`: {why}", name.escape_debug()), caller)
}

impl fmt::Display for SymbolKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            SymbolKind::Function(signature) => write!(f, "a function `{signature}`"),
            SymbolKind::Data(Mutability::Constant) => f.write_str("constant data"),
            SymbolKind::Data(Mutability::Mutable) => f.write_str("mutable data"),
            SymbolKind::Intrinsic => f.write_str("an intrinsic"),
        }
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
