//! The metadata nodes that entries are made of, as DWARF needs them. Each is parsed once, when it is first asked for.
//! What is missing reads as empty.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use gimli::constants::*;
use llvm_reader::{Error, Item, MetadataRef, Module, Pool, Value, ValueKind};
use rustc_hash::FxHashMap;

use crate::debug::fields::{Fields, MAX_TYPE_DEPTH};

pub struct Nodes<'a> {
    module: &'a Module<'a>,
    parsed: RefCell<FxHashMap<MetadataRef, Rc<Fields<'a>>>>,
    /// Why the first malformed node couldn't be parsed.
    error: OnceCell<Error>,
    /// The tags, encodings and languages, by name.
    codes: FxHashMap<&'static str, u16>,
}

impl<'a> Nodes<'a> {
    pub fn new(module: &'a Module<'a>) -> Self {
        let vendors = (0x4100..0x4110).chain(0x8000..0x8010);
        let codes = (0..0x80).chain(vendors).flat_map(|code: u16| {
            let encoding = u8::try_from(code).ok().and_then(|code| DwAte(code).static_string());
            let names = [DwTag(code).static_string(), DwLang(code).static_string(), encoding];
            names.into_iter().flatten().map(move |name| (name, code))
        });
        Nodes { module, parsed: RefCell::default(), error: OnceCell::new(), codes: codes.collect() }
    }

    /// Reports the first malformed node that was asked for.
    pub fn finish(self) -> Result<(), Error> {
        self.error.into_inner().map_or(Ok(()), Err)
    }

    pub fn fields(&self, node: MetadataRef) -> Rc<Fields<'a>> {
        let parse = || {
            let mut fields =
                Fields::try_read(self.module, node, &mut Pool::default()).unwrap_or_else(|error| {
                    self.error.get_or_init(|| error);
                    Fields::default()
                });
            fields.items.shrink_to_fit();
            Rc::new(fields)
        };
        self.parsed.borrow_mut().entry(node).or_insert_with(parse).clone()
    }

    /// Such as `DISubprogram`.
    pub fn kind(&self, node: MetadataRef) -> &'a str {
        self.fields(node).kind
    }

    pub fn node(&self, node: MetadataRef, field: &str) -> Option<MetadataRef> {
        self.fields(node).node(field)
    }

    /// The members of the tuple in a field. A null among them is `None`.
    pub fn list(&self, node: MetadataRef, field: &str) -> Vec<Option<MetadataRef>> {
        let Some(list) = self.node(node, field).map(|list| self.fields(list)) else { return Vec::new() };
        list.items
            .iter()
            .map(|(_, item)| if let Item::Node(member) = *item { Some(member) } else { None })
            .collect()
    }

    pub fn number(&self, node: MetadataRef, field: &str) -> Option<u64> {
        match *self.fields(node).get(field)? {
            Item::Unsigned(number) => Some(number),
            Item::Value(Value { kind: ValueKind::Int(number), .. }) => Some(number as u64),
            _ => None,
        }
    }

    /// A field such as `true` or `DW_TAG_member`.
    pub fn word(&self, node: MetadataRef, field: &str) -> &'a str {
        if let Some(&Item::Word(word)) = self.fields(node).get(field) { word } else { "" }
    }

    /// A tag, an encoding or a language, whether it is given by its name or by its number.
    pub fn code(&self, node: MetadataRef, field: &str) -> Option<u16> {
        match self.word(node, field) {
            "" => self.number(node, field)?.try_into().ok(),
            word => self.codes.get(word).copied(),
        }
    }

    pub fn flags(&self, node: MetadataRef) -> impl Iterator<Item = &'a str> + use<'a> {
        let words = ["flags", "spFlags"].map(|field| self.word(node, field));
        words.into_iter().flat_map(|words| words.split('|')).map(str::trim)
    }

    pub fn has(&self, node: MetadataRef, flag: &str) -> bool {
        self.flags(node).any(|own| own == flag)
    }

    pub fn is_true(&self, node: MetadataRef, field: &str) -> bool {
        self.word(node, field) == "true"
    }

    pub fn tag(&self, node: MetadataRef) -> DwTag {
        let usual = match self.kind(node) {
            "DIBasicType" => DW_TAG_base_type,
            "DISubroutineType" => DW_TAG_subroutine_type,
            "DIEnumerator" => DW_TAG_enumerator,
            "DISubrange" => DW_TAG_subrange_type,
            "DISubprogram" => DW_TAG_subprogram,
            "DILexicalBlock" => DW_TAG_lexical_block,
            "DINamespace" => DW_TAG_namespace,
            "DIModule" => DW_TAG_module,
            "DILocalVariable" if self.number(node, "arg").is_some_and(|arg| arg > 0) => {
                DW_TAG_formal_parameter
            }
            "DILocalVariable" | "DIGlobalVariable" => DW_TAG_variable,
            "DITemplateTypeParameter" => DW_TAG_template_type_parameter,
            "DITemplateValueParameter" => DW_TAG_template_value_parameter,
            _ => DW_TAG_unspecified_type,
        };
        match self.code(node, "tag").filter(|&code| code != 0).map_or(usual, DwTag) {
            gimli::DW_TAG_variable if self.kind(node) == "DIDerivedType" => DW_TAG_member,
            tag => tag,
        }
    }

    /// A scope, seen through the nodes that only change the file.
    pub fn scope(&self, node: MetadataRef) -> Option<MetadataRef> {
        let outwards = std::iter::successors(self.node(node, "scope"), |&scope| self.node(scope, "scope"));
        let scope = outwards.take(MAX_TYPE_DEPTH).find(|&it| self.kind(it) != "DILexicalBlockFile");
        scope.filter(|&scope| !matches!(self.kind(scope), "DIFile" | "DICompileUnit"))
    }
}
