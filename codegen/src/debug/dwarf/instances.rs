//! The entries that have addresses: the compile unit, globals, and each copy of a function with its scopes.

use std::collections::BTreeMap;

use gimli::constants::*;
use gimli::write::{self, Address, AttributeValue, Expression, LocationList, Range, RangeList};
use llvm_reader::{GlobalId, MetadataRef, Type, Value, ValueKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::entries::Entries;
use super::tree::{EntryId, ROOT};
use crate::debug::address::{Position, code_address};
use crate::debug::describer::{Described, LocatedVariable, Location};
use crate::debug::expression::{Compiler, DiExpression};
use crate::debug::fields::{self, Fields};
use crate::debug::recipe::{Piece, Recipe, compose};

impl Entries<'_> {
    pub fn add_module(&mut self, functions: Vec<Described>) {
        let units = &self.files.compile_units;
        self.add_units(units, &functions);
        self.add_globals(units);
        let shared = self.find_shared(&functions);
        for function in functions {
            self.add_instance(function, &shared);
        }
        self.complete();
    }

    fn add_units(&mut self, units: &[MetadataRef], functions: &[Described]) {
        let first = self.nodes.fields(units[0]);
        let root = &mut self.tree[ROOT];
        root.string(DW_AT_producer, first.string("producer"));
        root.unsigned(DW_AT_language, self.nodes.code(units[0], "language").unwrap_or(DW_LANG_C99.0).into());
        root.string(DW_AT_name, Fields::of(self.unit.module, first.node("file")).string("filename"));
        root.string(DW_AT_comp_dir, &self.files.directory);
        if !functions.is_empty() {
            // With this base, the addresses in range lists and location lists are absolute.
            root.set(DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));
            self.add_range_list(ROOT, functions.iter().map(|it| (it.global, it.scopes[0].ranges[0])));
        }
        for &unit in units {
            let lists = ["enums", "retainedTypes", "imports"].map(|field| self.nodes.list(unit, field));
            for node in lists.into_iter().flatten().flatten() {
                self.entry(node);
            }
        }
    }

    /// A thread-local variable gets no location. A debugger finds an external one through its symbol.
    fn add_globals(&mut self, units: &[MetadataRef]) {
        let (unit, module) = (self.unit, self.unit.module);
        let variables = module.source_order.iter().filter(|&&id| module[id].function().is_none());
        let attached = variables.flat_map(|&id| module[id].dbg.iter().map(move |&node| (node, Some(id))));
        let listed = units.iter().map(|&unit| Fields::of(module, Fields::read(module, unit).node("globals")));
        let listed: Vec<_> =
            listed.flat_map(|list| list.nodes().map(|node| (node, None)).collect::<Vec<_>>()).collect();
        let mut found = BTreeMap::<EntryId, (Piece, Vec<(Piece, Recipe)>)>::new();
        let mut compiler = Compiler::new(unit, None);
        for (node, global) in attached.chain(listed) {
            let fields = Fields::read(module, node);
            let Some(variable) = fields.node("var") else { continue };
            let ty = self.nodes.node(variable, "type");
            let whole = Piece::whole(ty.and_then(|ty| fields::size_of(module, ty)));
            let (_, pieces) = found.entry(self.entry(variable)).or_insert((whole, Vec::new()));
            let Some(expression) = DiExpression::read(unit, fields.node("expr"), whole) else { continue };
            let address = global.map(|global| Value { ty: Type::ptr(0), kind: ValueKind::Global(global, 0) });
            let recipes = match expression.is_value {
                true => compiler.value(address.as_slice(), &expression).into_vec(),
                false => Vec::from_iter(
                    compiler.memory(address.as_slice(), &expression).map(|it| (expression.piece, it)),
                ),
            };
            if !pieces.iter().any(|(piece, _)| piece.overlaps(expression.piece)) {
                pieces.extend(recipes);
            }
        }
        for (entry, (whole, mut pieces)) in found.into_iter().filter(|(_, (_, pieces))| !pieces.is_empty()) {
            pieces.sort_by_key(|&(piece, _)| piece);
            let location = compose(whole, pieces, |recipe, bits, out| {
                if let Recipe::Terms(terms) = recipe {
                    terms.into_iter().for_each(|term| term.write_static(out));
                }
                bits
            });
            self.tree[entry].expression(DW_AT_location, location);
        }
    }

    /// The functions that are inlined or have several copies. Their own entries stay abstract.
    fn find_shared(&mut self, functions: &[Described]) -> FxHashSet<MetadataRef> {
        let (mut seen, mut shared) = (FxHashSet::default(), FxHashSet::default());
        for (index, scope) in functions.iter().flat_map(|function| function.scopes.iter().enumerate()) {
            if scope.frame == index && !scope.ranges.is_empty() {
                let node = scope.node;
                if (!seen.insert(node) || index > 0) && shared.insert(node) {
                    let entry = self.entry(node);
                    self.tree[entry].unsigned(DW_AT_inline, DW_INL_inlined.0.into());
                }
            }
        }
        shared
    }

    fn add_instance(&mut self, function: Described, shared: &FxHashSet<MetadataRef>) {
        let Described { global, scopes, variables } = function;
        let is_copy = shared.contains(&scopes[0].node);
        // By frame and node: an entry, and whether it is a copy of the node's own.
        let mut by_node = FxHashMap::default();
        let (mut entries, mut frames) = (vec![None; scopes.len()], Vec::new());
        for (index, scope) in scopes.iter().enumerate().filter(|(_, scope)| !scope.ranges.is_empty()) {
            let (node, is_copy) = (scope.node, is_copy || scope.frame > 0);
            let entry = self
                .instance(node, is_copy.then(|| entries[scope.parent].map_or(ROOT, |(parent, _)| parent)));
            entries[index] = Some((entry, is_copy));
            by_node.insert((scope.frame, node), (entry, is_copy));
            frames.extend((scope.frame == index).then_some((index, node)));
            self.add_ranges(entry, global, &scope.ranges);
            if let Some(call) = scope.call {
                let (file, entry) = (self.files.number(call.file), &mut self.tree[entry]);
                entry.tag = DW_TAG_inlined_subroutine;
                entry.unsigned(DW_AT_call_file, file.into());
                entry.unsigned(DW_AT_call_line, call.line.into());
                entry.unsigned(DW_AT_call_column, call.column.into());
            } else if index == 0 {
                let mut base = Expression::new();
                base.op(DW_OP_call_frame_cfa);
                self.tree[entry].expression(DW_AT_frame_base, base);
            }
        }
        let mut present = FxHashSet::default();
        for LocatedVariable { node, scope, location } in variables {
            let Some((parent, is_copy)) = entries[scope] else { continue };
            if present.insert((scopes[scope].frame, node)) {
                let entry = self.instance(node, is_copy.then_some(parent));
                self.add_location(entry, global, location);
            }
        }
        for (frame, function) in frames {
            for node in self.nodes.list(function, "retainedNodes").into_iter().flatten() {
                if self.nodes.kind(node) == "DILocalVariable"
                    && let Some(&(parent, is_copy)) =
                        self.nodes.scope(node).and_then(|scope| by_node.get(&(frame, scope)))
                    && present.insert((frame, node))
                {
                    self.instance(node, is_copy.then_some(parent));
                }
            }
        }
    }

    /// The node's own entry, or a copy of it under `parent`.
    fn instance(&mut self, node: MetadataRef, parent: Option<EntryId>) -> EntryId {
        let origin = self.entry(node);
        let Some(parent) = parent else { return origin };
        let copy = self.tree.add_child(parent, self.tree[origin].tag);
        self.tree[copy].rank = self.tree[origin].rank;
        self.tree.refer(copy, DW_AT_abstract_origin, origin);
        copy
    }

    fn add_ranges(&mut self, entry: EntryId, function: GlobalId, ranges: &[(Position, Position)]) {
        if let [(start, end)] = *ranges {
            self.tree[entry].set(DW_AT_low_pc, AttributeValue::Address(code_address(function, start)));
            self.tree[entry].set(DW_AT_high_pc, AttributeValue::Address(code_address(function, end)));
        } else {
            self.add_range_list(entry, ranges.iter().map(|&range| (function, range)));
        }
    }

    fn add_range_list(
        &mut self,
        entry: EntryId,
        ranges: impl Iterator<Item = (GlobalId, (Position, Position))>,
    ) {
        let ranges = ranges.filter(|(_, (start, end))| start != end).map(|(function, (start, end))| {
            Range::StartEnd { begin: code_address(function, start), end: code_address(function, end) }
        });
        let list = self.tree.dwarf.unit.ranges.add(RangeList(ranges.collect()));
        self.tree[entry].set(DW_AT_ranges, AttributeValue::RangeListRef(list));
    }

    fn add_location(&mut self, entry: EntryId, function: GlobalId, location: Location) {
        match location {
            Location::Lost => {}
            Location::Fixed(location) => self.tree[entry].expression(DW_AT_location, location),
            Location::Listed(mut list) => {
                list.retain(|(start, end, _)| start != end);
                let locations = list.into_iter().map(|(start, end, data)| write::Location::StartEnd {
                    begin: code_address(function, start),
                    end: code_address(function, end),
                    data,
                });
                let list = self.tree.dwarf.unit.locations.add(LocationList(locations.collect()));
                self.tree[entry].set(DW_AT_location, AttributeValue::LocationListRef(list));
            }
        }
    }
}
