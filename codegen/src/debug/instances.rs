//! The entries that have addresses: the compile unit, globals, and each copy of a function with its scopes.

use std::collections::BTreeMap;

use gimli::constants::*;
use llvm_reader::{Error, GlobalId, MetadataRef, NodeId, Type, Value, ValueKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::bytes::{Bytes, Hole, Position};
use super::describer::{Described, Location};
use super::entries::Entries;
use super::expression::{Compiler, Expression};
use super::fields::{self, Fields};
use super::recipe::{Piece, Recipe, compose};
use super::tree::{EntryId, ROOT};
use crate::print::Text;

#[derive(Default)]
struct Lists {
    ranges: Bytes,
    locations: Bytes,
}

impl Entries<'_> {
    pub fn write(
        mut self,
        units: &[MetadataRef],
        functions: Vec<Described>,
        text: &mut Text,
    ) -> Result<(), Error> {
        let (unit, mut lists) = (self.unit, Lists::default());
        self.add_units(units, &functions, &mut lists.ranges)?;
        self.add_globals(units)?;
        let shared = self.find_shared(&functions)?;
        for function in functions {
            self.add_instance(function, &shared, &mut lists)?;
        }
        self.complete();
        let encoded = self.tree.encode(self.word());
        let encoded =
            encoded.ok_or_else(|| self.error(units[0], "a scope of this compile unit lies inside itself"))?;
        text.bytes.extend(&self.files.directives.bytes);
        let sections = [
            ("info", &encoded.info),
            ("abbrev", &encoded.abbreviations),
            ("ranges", &lists.ranges),
            ("loc", &lists.locations),
            ("line", &Bytes::default()),
        ];
        sections.into_iter().for_each(|(name, bytes)| bytes.print(unit, text, name, &encoded.offsets));
        Ok(())
    }

    fn word(&self) -> u32 {
        self.unit.description.pointer.bytes()
    }

    fn add_units(
        &mut self,
        units: &[MetadataRef],
        functions: &[Described],
        ranges: &mut Bytes,
    ) -> Result<(), Error> {
        let (first, word) = (self.load(units[0])?, self.word());
        let name =
            self.nodes.node(first, "file").map(|file| self.nodes.text(file, "filename")).unwrap_or_default();
        let (producer, language) = (self.nodes.text(first, "producer"), self.nodes.code(first, "language"));
        // A line table has at least one file.
        self.files.number("", &name);
        let root = &mut self.tree[ROOT];
        root.string(DW_AT_producer, &producer);
        root.unsigned(DW_AT_language, language.unwrap_or(DW_LANG_C99.0).into());
        root.string(DW_AT_name, &name);
        root.string(DW_AT_comp_dir, &self.files.directory);
        root.offset(DW_AT_stmt_list, "line", 0);
        if !functions.is_empty() {
            root.hole(DW_AT_low_pc, DW_FORM_addr, word, Hole::Number(0));
            root.offset(DW_AT_ranges, "ranges", 0);
            for function in functions {
                ranges.hole(word, Hole::Code(function.global, 0));
                ranges.hole(word, Hole::Code(function.global, function.scopes[0].ranges[0].1));
            }
            self.end_list(ranges);
        }
        for &unit in units {
            let unit = self.load(unit)?;
            let lists = ["enums", "retainedTypes", "imports"].map(|field| self.nodes.list(unit, field));
            for node in lists.into_iter().flatten().flatten() {
                self.entry(node);
            }
        }
        Ok(())
    }

    /// A thread-local variable gets no location. A debugger finds an external one through its symbol.
    fn add_globals(&mut self, units: &[MetadataRef]) -> Result<(), Error> {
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
            let (id, ty) = (self.load(variable)?, Fields::read(module, variable).node("type"));
            let whole = Piece::whole(ty.and_then(|ty| fields::size_of(module, ty)));
            let (_, pieces) = found.entry(self.entry(id)).or_insert((whole, Vec::new()));
            let Some(expression) = Expression::read(unit, fields.node("expr"), whole) else { continue };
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
                    terms.into_iter().for_each(|term| term.write_static(unit, out));
                }
                bits
            });
            self.tree[entry].expression(DW_AT_location, &location);
        }
        Ok(())
    }

    /// The functions that are inlined or have several copies. Their own entries stay abstract.
    fn find_shared(&mut self, functions: &[Described]) -> Result<FxHashSet<NodeId>, Error> {
        let (mut seen, mut shared) = (FxHashSet::default(), FxHashSet::default());
        for (index, scope) in functions.iter().flat_map(|function| function.scopes.iter().enumerate()) {
            if scope.frame == index && !scope.ranges.is_empty() {
                let node = self.load(scope.node)?;
                if (!seen.insert(node) || index > 0) && shared.insert(node) {
                    let entry = self.entry(node);
                    self.tree[entry].unsigned(DW_AT_inline, DW_INL_inlined.0.into());
                }
            }
        }
        Ok(shared)
    }

    fn add_instance(
        &mut self,
        function: Described,
        shared: &FxHashSet<NodeId>,
        lists: &mut Lists,
    ) -> Result<(), Error> {
        let Described { global, scopes, variables } = function;
        let is_copy = shared.contains(&self.load(scopes[0].node)?);
        // By frame and node: an entry, and whether it is a copy of the node's own.
        let mut by_node = FxHashMap::default();
        let (mut entries, mut frames) = (vec![None; scopes.len()], Vec::new());
        for (index, scope) in scopes.iter().enumerate().filter(|(_, scope)| !scope.ranges.is_empty()) {
            let (node, is_copy) = (self.load(scope.node)?, is_copy || scope.frame > 0);
            let entry = self
                .instance(node, is_copy.then(|| entries[scope.parent].map_or(ROOT, |(parent, _)| parent)));
            entries[index] = Some((entry, is_copy));
            by_node.insert((scope.frame, node), (entry, is_copy));
            frames.extend((scope.frame == index).then_some((index, node)));
            self.add_ranges(entry, global, &scope.ranges, &mut lists.ranges);
            if let Some(call) = scope.call {
                let (file, entry) =
                    (self.files.number_of(self.unit.module, call.file), &mut self.tree[entry]);
                entry.tag = DW_TAG_inlined_subroutine;
                entry.unsigned(DW_AT_call_file, file.into());
                entry.unsigned(DW_AT_call_line, call.line.into());
                entry.unsigned(DW_AT_call_column, call.column.into());
            } else if index == 0 {
                let mut base = Bytes::default();
                base.op(DW_OP_call_frame_cfa);
                self.tree[entry].expression(DW_AT_frame_base, &base);
            }
        }
        let mut present = FxHashSet::default();
        for (node, scope, location) in variables {
            let (node, Some((parent, is_copy))) = (self.load(node)?, entries[scope]) else { continue };
            if present.insert((scopes[scope].frame, node)) {
                let entry = self.instance(node, is_copy.then_some(parent));
                self.add_location(entry, global, location, &mut lists.locations);
            }
        }
        for (frame, function) in frames {
            for node in self.nodes.list(function, "retainedNodes").into_iter().flatten() {
                if self.nodes.store[node].name() == "DILocalVariable"
                    && let Some(&(parent, is_copy)) =
                        self.nodes.scope(node).and_then(|scope| by_node.get(&(frame, scope)))
                    && present.insert((frame, node))
                {
                    self.instance(node, is_copy.then_some(parent));
                }
            }
        }
        Ok(())
    }

    /// The node's own entry, or a copy of it under `parent`.
    fn instance(&mut self, node: NodeId, parent: Option<EntryId>) -> EntryId {
        let origin = self.entry(node);
        let Some(parent) = parent else { return origin };
        let copy = self.tree.add_child(parent, self.tree[origin].tag);
        self.tree[copy].rank = self.tree[origin].rank;
        self.tree[copy].reference(DW_AT_abstract_origin, origin);
        copy
    }

    fn add_ranges(
        &mut self,
        entry: EntryId,
        function: GlobalId,
        ranges: &[(Position, Position)],
        out: &mut Bytes,
    ) {
        let word = self.word();
        if let [(start, end)] = *ranges {
            self.tree[entry].hole(DW_AT_low_pc, DW_FORM_addr, word, Hole::Code(function, start));
            return self.tree[entry].hole(
                DW_AT_high_pc,
                DW_FORM_data4,
                4,
                Hole::Distance(function, start, end),
            );
        }
        self.tree[entry].offset(DW_AT_ranges, "ranges", out.len());
        self.start_list(function, out);
        ranges.iter().for_each(|&range| self.add_range(function, range, out));
        self.end_list(out);
    }

    fn add_location(&mut self, entry: EntryId, function: GlobalId, location: Location, out: &mut Bytes) {
        match location {
            Location::Lost => {}
            Location::Fixed(location) => self.tree[entry].expression(DW_AT_location, &location),
            Location::Listed(list) => {
                self.tree[entry].offset(DW_AT_location, "loc", out.len());
                self.start_list(function, out);
                for (start, end, location) in list {
                    self.add_range(function, (start, end), out);
                    out.hole(2, Hole::Number(location.len() as i64));
                    out.append(&location);
                }
                self.end_list(out);
            }
        }
    }

    /// Makes the function's start the base of the ranges that follow.
    fn start_list(&self, function: GlobalId, out: &mut Bytes) {
        (0..self.word()).for_each(|_| out.push(0xff));
        out.hole(self.word(), Hole::Code(function, 0));
    }

    fn add_range(&self, function: GlobalId, (start, end): (Position, Position), out: &mut Bytes) {
        out.hole(self.word(), Hole::Distance(function, 0, start));
        out.hole(self.word(), Hole::Distance(function, 0, end));
    }

    fn end_list(&self, out: &mut Bytes) {
        (0..2 * self.word()).for_each(|_| out.push(0));
    }
}
