//! An entry for each metadata node that is needed: types, declarations, and what all copies of a function share.

use gimli::constants::*;
use gimli::leb128::write::Leb128;
use gimli::write::{AttributeValue, Expression};
use llvm_reader::{Item, MetadataRef, Pool, Value, ValueKind};
use rustc_hash::FxHashMap;

use super::nodes::Nodes;
use super::tree::{EntryId, LAST, ROOT, Tree};
use crate::Unit;
use crate::debug::fields::{Fields, MAX_TYPE_DEPTH};
use crate::debug::files::SourceFiles;

const TEXTS: [(&str, DwAt); 2] = [("name", DW_AT_name), ("linkageName", DW_AT_linkage_name)];

const REFERENCES: [(&str, DwAt); 4] = [
    ("baseType", DW_AT_type),
    ("entity", DW_AT_import),
    ("vtableHolder", DW_AT_containing_type),
    ("containingType", DW_AT_containing_type),
];

/// Each sets a flag, or an attribute to a number.
const FLAGS: [(&str, DwAt, Option<u8>); 15] = [
    ("DIFlagPrototyped", DW_AT_prototyped, None),
    ("DIFlagFwdDecl", DW_AT_declaration, None),
    ("DIFlagArtificial", DW_AT_artificial, None),
    ("DIFlagExplicit", DW_AT_explicit, None),
    ("DIFlagNoReturn", DW_AT_noreturn, None),
    ("DIFlagVector", DW_AT_GNU_vector, None),
    ("DIFlagEnumClass", DW_AT_enum_class, None),
    ("DISPFlagMainSubprogram", DW_AT_main_subprogram, None),
    ("DIFlagPublic", DW_AT_accessibility, Some(DW_ACCESS_public.0)),
    ("DIFlagProtected", DW_AT_accessibility, Some(DW_ACCESS_protected.0)),
    ("DIFlagPrivate", DW_AT_accessibility, Some(DW_ACCESS_private.0)),
    ("DIFlagVirtual", DW_AT_virtuality, Some(DW_VIRTUALITY_virtual.0)),
    ("DISPFlagVirtual", DW_AT_virtuality, Some(DW_VIRTUALITY_virtual.0)),
    ("DISPFlagPureVirtual", DW_AT_virtuality, Some(DW_VIRTUALITY_pure_virtual.0)),
    ("DIFlagTypePassByReference", DW_AT_calling_convention, Some(DW_CC_pass_by_reference.0)),
];

pub struct Entries<'a> {
    pub unit: &'a Unit<'a>,
    pub files: &'a SourceFiles<'a>,
    pub nodes: Nodes<'a>,
    pub tree: Tree,
    known: FxHashMap<MetadataRef, EntryId>,
    /// Entries that are still empty.
    pending: std::collections::VecDeque<(EntryId, MetadataRef)>,
}

impl<'a> Entries<'a> {
    pub fn new(unit: &'a Unit<'a>, files: &'a SourceFiles<'a>) -> Self {
        let (known, pending) = Default::default();
        let tree = Tree::new(unit.description.pointer.bytes() as u8);
        Entries { unit, files, nodes: Nodes::new(unit.module), tree, known, pending }
    }

    /// The one entry of a node. It gets its attributes in `complete`.
    pub fn entry(&mut self, node: MetadataRef) -> EntryId {
        if let Some(&entry) = self.known.get(&node) {
            return entry;
        }
        let entry = self.add(node);
        self.known.insert(node, entry);
        entry
    }

    fn add(&mut self, node: MetadataRef) -> EntryId {
        let entry = self.tree.add(self.nodes.tag(node));
        self.tree[entry].rank =
            self.nodes.number(node, "arg").and_then(|arg| arg.try_into().ok()).unwrap_or(LAST);
        self.pending.push_back((entry, node));
        entry
    }

    /// Equal members and parameters of different types are one node, but each needs an entry of its own.
    fn add_member(&mut self, parent: EntryId, node: MetadataRef) -> EntryId {
        let is_shared = matches!(self.nodes.kind(node), "DICompositeType" | "DISubprogram")
            || self.nodes.has(node, "DIFlagStaticMember");
        let is_leaf = !is_shared
            && self.nodes.node(node, "elements").or(self.nodes.node(node, "templateParams")).is_none();
        let entry = if is_leaf { self.add(node) } else { self.entry(node) };
        self.tree.adopt(parent, entry);
        entry
    }

    fn refer(&mut self, entry: EntryId, name: DwAt, node: Option<MetadataRef>) {
        if let Some(other) = node.map(|node| self.entry(node)) {
            self.tree.refer(entry, name, other);
        }
    }

    /// Gives every entry its parent and its attributes, and adds the entries that those refer to.
    pub fn complete(&mut self) {
        while let Some((entry, node)) = self.pending.pop_front() {
            let declaration = self.nodes.node(node, "declaration");
            let parent = self
                .nodes
                .scope(node)
                .filter(|_| declaration.is_none())
                .map_or(ROOT, |scope| self.entry(scope));
            self.tree.adopt(parent, entry);
            self.refer(entry, DW_AT_specification, declaration);
            self.add_common(entry, node);
            match self.tree[entry].tag {
                gimli::DW_TAG_subprogram => self.add_function(entry, node),
                gimli::DW_TAG_subroutine_type => self.add_signature(entry, node, true),
                gimli::DW_TAG_member | gimli::DW_TAG_inheritance => self.add_field(entry, node),
                gimli::DW_TAG_subrange_type => self.add_bounds(entry, node),
                gimli::DW_TAG_variant_part => self.add_variants(entry, node),
                gimli::DW_TAG_ptr_to_member_type => {
                    self.refer(entry, DW_AT_containing_type, self.nodes.node(node, "extraData"))
                }
                gimli::DW_TAG_enumerator | gimli::DW_TAG_template_value_parameter => {
                    let value = self.constant(node, "value", self.nodes.node(node, "type"));
                    value.into_iter().for_each(|value| self.tree[entry].set(DW_AT_const_value, value));
                }
                _ => {
                    for element in self.nodes.list(node, "elements").into_iter().flatten() {
                        self.add_member(entry, element);
                    }
                }
            }
            for parameter in self.nodes.list(node, "templateParams").into_iter().flatten() {
                if matches!(
                    self.nodes.tag(parameter),
                    gimli::DW_TAG_template_type_parameter | gimli::DW_TAG_template_value_parameter
                ) {
                    self.add_member(entry, parameter);
                }
            }
        }
    }

    fn add_common(&mut self, entry: EntryId, node: MetadataRef) {
        let tag = self.tree[entry].tag;
        if tag == DW_TAG_lexical_block {
            return;
        }
        for (field, name) in TEXTS {
            self.tree[entry].string(name, self.nodes.fields(node).string(field));
        }
        for (field, name) in REFERENCES {
            self.refer(entry, name, self.nodes.node(node, field));
        }
        if tag != DW_TAG_subprogram {
            self.refer(entry, DW_AT_type, self.nodes.node(node, "type"));
        }
        if let (Some(file), Some(line @ 1..)) =
            (self.nodes.node(node, "file"), self.nodes.number(node, "line"))
        {
            let file = self.files.number(Some(file));
            self.tree[entry].unsigned(DW_AT_decl_file, file.into());
            self.tree[entry].unsigned(DW_AT_decl_line, line);
        }
        let is_record = matches!(
            tag,
            gimli::DW_TAG_structure_type
                | gimli::DW_TAG_class_type
                | gimli::DW_TAG_union_type
                | gimli::DW_TAG_base_type
        );
        let size = self
            .nodes
            .number(node, "size")
            .or((is_record && !self.nodes.has(node, "DIFlagFwdDecl")).then_some(0));
        let is_sized = is_record || tag == DW_TAG_enumeration_type || self.nodes.has(node, "DIFlagVector");
        let numbers = [
            (DW_AT_byte_size, size.filter(|_| is_sized).map(|bits| bits.div_ceil(8))),
            (
                DW_AT_alignment,
                self.nodes.number(node, "align").map(|bits| bits / 8).filter(|&bytes| bytes > 0),
            ),
            (DW_AT_encoding, self.nodes.code(node, "encoding").map(u64::from)),
        ];
        for (name, number) in numbers {
            number.into_iter().for_each(|number| self.tree[entry].unsigned(name, number));
        }
        for flag in self.nodes.flags(node) {
            match FLAGS.iter().find(|(word, ..)| *word == flag) {
                Some(&(_, name, Some(number))) => self.tree[entry].unsigned(name, number.into()),
                Some(&(_, name, None)) => self.tree[entry].flag(name),
                None => {}
            }
        }
        let is_global = self.nodes.kind(node) == "DIGlobalVariable";
        let flags = [
            (DW_AT_external, is_global && !self.nodes.is_true(node, "isLocal")),
            (DW_AT_declaration, self.nodes.word(node, "isDefinition") == "false" && is_global),
            (DW_AT_export_symbols, self.nodes.is_true(node, "exportSymbols")),
        ];
        flags.into_iter().filter(|&(_, is_set)| is_set).for_each(|(name, _)| self.tree[entry].flag(name));
    }

    fn add_function(&mut self, entry: EntryId, node: MetadataRef) {
        let is_definition =
            self.nodes.has(node, "DISPFlagDefinition") || self.nodes.is_true(node, "isDefinition");
        if !is_definition {
            self.tree[entry].flag(DW_AT_declaration);
        }
        if !self.nodes.has(node, "DISPFlagLocalToUnit") && !self.nodes.is_true(node, "isLocal") {
            self.tree[entry].flag(DW_AT_external);
        }
        if self.nodes.has(node, "DISPFlagVirtual") || self.nodes.has(node, "DISPFlagPureVirtual") {
            // gdb takes this for an index only if it is a `DW_OP_constu`, which gimli would shorten.
            let number = Leb128::unsigned(self.nodes.number(node, "virtualIndex").unwrap_or(0));
            let index = Expression::raw([&[DW_OP_constu.0], number.bytes()].concat());
            self.tree[entry].expression(DW_AT_vtable_elem_location, index);
        }
        if let Some(signature) = self.nodes.node(node, "type") {
            self.add_signature(entry, signature, !is_definition);
        }
        for retained in self.nodes.list(node, "retainedNodes").into_iter().flatten() {
            if matches!(
                self.nodes.tag(retained),
                gimli::DW_TAG_formal_parameter | gimli::DW_TAG_imported_module
            ) {
                self.entry(retained);
            }
        }
    }

    /// A definition's parameters are among its variables.
    fn add_signature(&mut self, entry: EntryId, signature: MetadataRef, with_parameters: bool) {
        let types = self.nodes.list(signature, "types");
        self.refer(entry, DW_AT_type, types.first().copied().flatten());
        if self.tree[entry].tag == DW_TAG_subroutine_type
            && !matches!(types[..], [_, None])
            && !self.nodes.has(signature, "DIFlagPrototyped")
        {
            self.tree[entry].flag(DW_AT_prototyped);
        }
        for &ty in types.iter().skip(1) {
            match ty {
                None => {
                    let rest = self.tree.add_child(entry, DW_TAG_unspecified_parameters);
                    self.tree[rest].rank = if with_parameters { LAST } else { LAST - 1 };
                }
                Some(ty) if with_parameters => {
                    let parameter = self.tree.add_child(entry, DW_TAG_formal_parameter);
                    self.refer(parameter, DW_AT_type, Some(ty));
                    if self.nodes.has(ty, "DIFlagArtificial") {
                        self.tree[parameter].flag(DW_AT_artificial);
                    }
                }
                Some(_) => {}
            }
        }
    }

    fn add_field(&mut self, entry: EntryId, node: MetadataRef) {
        let offset = self.nodes.number(node, "offset").unwrap_or(0);
        if self.nodes.has(node, "DIFlagStaticMember") {
            self.tree[entry].flag(DW_AT_external);
            self.tree[entry].flag(DW_AT_declaration);
            let value = self.constant(node, "extraData", self.nodes.node(node, "baseType"));
            value.into_iter().for_each(|value| self.tree[entry].set(DW_AT_const_value, value));
        } else if self.nodes.has(node, "DIFlagBitField") {
            let bits = self.nodes.number(node, "size").unwrap_or(0);
            self.tree[entry].unsigned(DW_AT_bit_size, bits);
            self.tree[entry].unsigned(DW_AT_data_bit_offset, offset);
        } else if self.nodes.has(node, "DIFlagVirtual") {
            // The offset of a virtual base is kept this many bytes before the virtual table.
            let mut steps = Expression::new();
            [DW_OP_dup, DW_OP_deref].into_iter().for_each(|op| steps.op(op));
            steps.op_constu(offset);
            [DW_OP_minus, DW_OP_deref, DW_OP_plus].into_iter().for_each(|op| steps.op(op));
            self.tree[entry].expression(DW_AT_data_member_location, steps);
        } else {
            self.tree[entry].unsigned(DW_AT_data_member_location, offset / 8);
        }
    }

    fn add_bounds(&mut self, entry: EntryId, node: MetadataRef) {
        for (field, name) in
            [("lowerBound", DW_AT_lower_bound), ("upperBound", DW_AT_upper_bound), ("count", DW_AT_count)]
        {
            if let Some(number) = self.nodes.number(node, field) {
                self.tree[entry].unsigned(name, number);
            }
            let variable =
                self.nodes.node(node, field).filter(|&bound| self.nodes.kind(bound).ends_with("Variable"));
            self.refer(entry, name, variable);
        }
    }

    fn add_variants(&mut self, entry: EntryId, node: MetadataRef) {
        let discriminator = self.nodes.node(node, "discriminator");
        if let Some(member) = discriminator.map(|member| self.add_member(entry, member)) {
            self.tree.refer(entry, DW_AT_discr, member);
        }
        for element in self.nodes.list(node, "elements").into_iter().flatten() {
            let variant = self.tree.add_child(entry, DW_TAG_variant);
            if discriminator.is_some() {
                let value = self.constant(element, "extraData", discriminator);
                value.into_iter().for_each(|value| self.tree[variant].set(DW_AT_discr_value, value));
            }
            self.add_member(variant, element);
        }
    }

    /// The integer or the float in a field. `ty` tells whether a constant of the IR is signed.
    fn constant(&self, node: MetadataRef, field: &str, ty: Option<MetadataRef>) -> Option<AttributeValue> {
        let bases = std::iter::successors(ty, |&ty| self.nodes.node(ty, "baseType")).take(MAX_TYPE_DEPTH);
        let encoding = bases.filter_map(|ty| self.nodes.code(ty, "encoding")).next();
        let is_signed = [DW_ATE_signed, DW_ATE_signed_char].iter().any(|it| encoding == Some(it.0.into()));
        let in_memory = |ty: llvm_reader::Type, words: &[u64]| {
            let mut bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
            bytes.resize(self.unit.module.types.size_of(ty) as usize, 0);
            if self.unit.description.big_endian {
                // The two doubles of a `ppc_fp128` keep their order.
                let is_pair = ty.kind() == llvm_reader::TypeKind::Float(llvm_reader::FloatKind::PpcFp128);
                let unit = if is_pair { 8 } else { bytes.len() };
                bytes.chunks_mut(unit).for_each(<[u8]>::reverse);
            }
            AttributeValue::Block(bytes)
        };
        // The words of a wide constant lie in a pool, which the cache of nodes doesn't keep.
        let mut pool = Pool::default();
        Some(match *Fields::try_read(self.unit.module, node, &mut pool).ok()?.get(field)? {
            Item::Unsigned(number) => AttributeValue::Udata(number),
            Item::Negative(number) => AttributeValue::Sdata(number),
            Item::Value(Value { ty, kind }) => match (ty.kind(), kind) {
                (_, ValueKind::Int(number)) if is_signed => AttributeValue::Sdata(number),
                (llvm_reader::TypeKind::Int(bits), ValueKind::Int(number)) => {
                    AttributeValue::Udata(number as u64 & u64::MAX >> 64u32.saturating_sub(bits))
                }
                (kind, ValueKind::Wide(words)) => match (kind, &pool[words]) {
                    (llvm_reader::TypeKind::Int(_), &[low, 0]) => AttributeValue::Udata(low),
                    (_, words) => in_memory(ty, words),
                },
                (_, ValueKind::Float(bits)) => in_memory(ty, &[bits]),
                _ => return None,
            },
            _ => return None,
        })
    }
}
