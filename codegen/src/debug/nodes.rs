//! The metadata nodes that have been loaded whole, read as DWARF needs them. What is missing reads as empty.

use gimli::constants::*;
use llvm_reader::{MetadataStore, NodeId, Operand, Value, ValueKind};
use rustc_hash::FxHashMap;

use super::fields::MAX_TYPE_DEPTH;

pub struct Nodes<'a> {
    pub store: MetadataStore<'a>,
    /// The tags, encodings and languages, by name.
    codes: FxHashMap<&'static str, u16>,
}

impl<'a> Nodes<'a> {
    pub fn new() -> Self {
        let vendors = (0x4100..0x4110).chain(0x8000..0x8010);
        let codes = (0..0x80).chain(vendors).flat_map(|code: u16| {
            let encoding = u8::try_from(code).ok().and_then(|code| DwAte(code).static_string());
            let names = [DwTag(code).static_string(), DwLang(code).static_string(), encoding];
            names.into_iter().flatten().map(move |name| (name, code))
        });
        Nodes { store: MetadataStore::default(), codes: codes.collect() }
    }

    pub fn node(&self, node: NodeId, field: &str) -> Option<NodeId> {
        if let Operand::Node(id) = self.store[node].field(field) {
            Some(self.store.current(id))
        } else {
            None
        }
    }

    /// The members of the tuple in a field. A null among them is `None`.
    pub fn list(&self, node: NodeId, field: &str) -> Vec<Option<NodeId>> {
        let members = self.node(node, field).map_or(&[][..], |list| self.store[list].operands());
        members
            .iter()
            .map(|it| if let Operand::Node(id) = *it { Some(self.store.current(id)) } else { None })
            .collect()
    }

    pub fn text(&self, node: NodeId, field: &str) -> String {
        if let Operand::String(id) = self.store[node].field(field) {
            self.store[id].into()
        } else {
            String::new()
        }
    }

    pub fn number(&self, node: NodeId, field: &str) -> Option<u64> {
        match self.store[node].field(field) {
            Operand::Unsigned(number) => Some(number),
            Operand::Value(Value { kind: ValueKind::Int(number), .. }) => Some(number as u64),
            _ => None,
        }
    }

    pub fn code(&self, node: NodeId, field: &str) -> Option<u16> {
        match self.store[node].field(field) {
            Operand::Word(word) => self.codes.get(word).copied(),
            _ => self.number(node, field)?.try_into().ok(),
        }
    }

    pub fn flags(&self, node: NodeId) -> impl Iterator<Item = &'a str> + use<'a> {
        let word = |field| if let Operand::Word(word) = self.store[node].field(field) { word } else { "" };
        [word("flags"), word("spFlags")].into_iter().flat_map(|words| words.split('|')).map(str::trim)
    }

    pub fn has(&self, node: NodeId, flag: &str) -> bool {
        self.flags(node).any(|own| own == flag)
    }

    pub fn is_true(&self, node: NodeId, field: &str) -> bool {
        self.store[node].field(field) == Operand::Word("true")
    }

    pub fn tag(&self, node: NodeId) -> DwTag {
        let usual = match self.store[node].name() {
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
            gimli::DW_TAG_variable if self.store[node].name() == "DIDerivedType" => DW_TAG_member,
            tag => tag,
        }
    }

    /// A scope, seen through the nodes that only change the file.
    pub fn scope(&self, node: NodeId) -> Option<NodeId> {
        let outwards = std::iter::successors(self.node(node, "scope"), |&scope| self.node(scope, "scope"));
        let scope = outwards.take(MAX_TYPE_DEPTH).find(|&it| self.store[it].name() != "DILexicalBlockFile");
        scope.filter(|&scope| !matches!(self.store[scope].name(), "DIFile" | "DICompileUnit"))
    }
}
