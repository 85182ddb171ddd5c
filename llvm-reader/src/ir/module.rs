//! The top level of a module.

use crate::{
    Align, CallingConvention, FunctionAttributes, Id, MetadataRef, ParamAttributes, Pool, Span, Type, Types,
    Value,
};
use std::borrow::Cow;

pub type GlobalId = Id<Global<'static>>;
pub type ComdatId = Id<Comdat<'static>>;
pub type BlockAddressId = Id<BlockAddress>;

/// Before the name of a global, this means that the name is to be used as it stands.
pub const VERBATIM: char = '\x01';

/// Made by [`Module::parse`]. `module[global]` is a [`Global`].
#[derive(Debug)]
pub struct Module<'src> {
    pub source: &'src str,
    pub header: Header<'src>,
    pub types: Types,
    /// Indexed by [`GlobalId`]: in order of first mention.
    pub globals: Vec<Global<'src>>,
    /// Every global, in the order of the definitions and declarations.
    pub source_order: Vec<GlobalId>,
    pub comdats: Vec<Comdat<'src>>,
    pub block_addresses: Vec<BlockAddress>,
    /// The `module asm` lines, each ended by a newline.
    pub asm: String,
    /// Where the first of them starts.
    pub asm_span: Span,
    /// Holds the parts of initialisers and other constants outside bodies.
    pub pool: Pool,
    pub(crate) symbols: super::names::Symbols<'src>,
    /// By global. It is empty in a module that was read.
    pub(crate) built_bodies: Vec<Option<Box<crate::Body<'src>>>>,
}

impl<'src> std::ops::Index<GlobalId> for Module<'src> {
    type Output = Global<'src>;

    #[inline]
    fn index(&self, id: GlobalId) -> &Global<'src> {
        &self.globals[id.index()]
    }
}

/// The lines that open a module. [`Header::parse`] reads them alone, to choose a target by.
#[derive(Clone, Debug, Default)]
pub struct Header<'src> {
    pub source_filename: Option<Cow<'src, str>>,
    pub triple: Option<(Cow<'src, str>, Span)>,
    pub data_layout: Option<(Cow<'src, str>, Span)>,
}

#[derive(Clone, Debug, Default)]
pub struct Global<'src> {
    /// Unescaped and without the `@`. A leading `\x01` ("don't mangle") is kept.
    pub name: Cow<'src, str>,
    /// Whether the name is a number, as in `@0`, which is not the same global as `@"0"`.
    pub unnamed: bool,
    /// The name where it is defined or declared.
    pub span: Span,
    pub kind: GlobalKind<'src>,
    pub linkage: Linkage,
    pub visibility: Visibility,
    /// Stated, or implied by local linkage or by visibility.
    pub dso_local: bool,
    pub unnamed_addr: UnnamedAddr,
    pub thread_local: Option<TlsModel>,
    pub address_space: u32,
    pub section: Option<Cow<'src, str>>,
    pub comdat: Option<ComdatId>,
    /// As stated: see [`Types::preferred_align_of`] for a variable that states none.
    pub align: Option<Align>,
    /// A function's `DISubprogram`, or a variable's `DIGlobalVariableExpression`s.
    pub dbg: Vec<MetadataRef>,
    /// Its other metadata, each with its kind.
    pub attachments: Vec<(&'src str, MetadataRef)>,
    /// Whatever else it states, such as `code_model "large"`, `gc "name"` or the attributes of a variable. Each has a
    /// name, and a value that may be empty.
    pub properties: Vec<(Cow<'src, str>, Cow<'src, str>)>,
}

#[derive(Clone, Debug)]
pub enum GlobalKind<'src> {
    /// A declaration has no initialiser.
    Variable {
        ty: Type,
        initializer: Option<Value>,
        constant: bool,
    },
    Function(Box<Function<'src>>),
    /// `ty` is void for an alias of a function. Aliases form no cycle.
    Alias {
        ty: Type,
        target: Value,
    },
    IFunc {
        resolver: Value,
    },
}

impl Default for GlobalKind<'_> {
    fn default() -> Self {
        Self::Variable { ty: Type::VOID, initializer: None, constant: false }
    }
}

impl<'src> Global<'src> {
    pub fn attachment(&self, kind: &str) -> Option<MetadataRef> {
        self.attachments.iter().find(|(other, _)| *other == kind).map(|&(_, node)| node)
    }

    pub fn property(&self, name: &str) -> Option<&str> {
        self.properties.iter().find(|(other, _)| other == name).map(|(_, value)| &**value)
    }

    pub fn function(&self) -> Option<&Function<'src>> {
        match &self.kind {
            GlobalKind::Function(function) => Some(function),
            _ => None,
        }
    }

    /// Whether this is a function without a body or a variable without an initialiser.
    pub fn is_declaration(&self) -> bool {
        match &self.kind {
            GlobalKind::Variable { initializer, .. } => initializer.is_none(),
            GlobalKind::Function(function) => function.body.is_none(),
            GlobalKind::Alias { .. } | GlobalKind::IFunc { .. } => false,
        }
    }
}

/// An intrinsic that is called without a declaration appears as `void (...)`.
#[derive(Clone, Debug, Default)]
pub struct Function<'src> {
    pub convention: CallingConvention,
    pub return_type: Type,
    pub return_attributes: ParamAttributes,
    pub params: Vec<Param>,
    pub variadic: bool,
    pub attributes: FunctionAttributes<'src>,
    pub personality: Option<Value>,
    pub prefix: Option<Value>,
    pub prologue: Option<Value>,
    /// The text between the braces, whose length is a fair measure of the work in it.
    pub body: Option<Span>,
}

#[derive(Clone, Copy, Debug)]
pub struct Param {
    pub ty: Type,
    pub attributes: ParamAttributes,
    /// Where the `%name` starts in the source, if there is one.
    pub name_offset: Option<u32>,
}

#[rustfmt::skip]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    #[default]
    External,
    Private, Internal, AvailableExternally, LinkOnce, LinkOnceOdr, Weak, WeakOdr, Common, Appending,
    ExternWeak,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    #[default]
    Default,
    Hidden,
    Protected,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum UnnamedAddr {
    #[default]
    No,
    Local,
    Global,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TlsModel {
    GeneralDynamic,
    LocalDynamic,
    InitialExec,
    LocalExec,
}

#[derive(Clone, Debug)]
pub struct Comdat<'src> {
    pub name: Cow<'src, str>,
    pub selection: ComdatSelection,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ComdatSelection {
    Any,
    ExactMatch,
    Largest,
    NoDeduplicate,
    SameSize,
}

/// A block whose address is taken. In its function's body, [`Block::address`](crate::Block) has
/// the same id.
#[derive(Clone, Copy, Debug)]
pub struct BlockAddress {
    pub function: GlobalId,
    /// Where the block's name starts in the first `blockaddress` that has it.
    pub offset: u32,
}
