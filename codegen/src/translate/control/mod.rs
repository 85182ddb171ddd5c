//! Machine blocks, the edges between them, and phis as their parameters. Each kind of terminator has a file here.

mod branch;
mod exceptions;
mod indirect_branch;
mod switch;

use dag_core::graph::Facts;
use dag_core::id::BlockId;
use llvm_reader::{self as ir, TypeKind, ValueKind};
use machine::mir::{Opcode, Operand, Run, ValueLocation};

pub(super) use self::indirect_branch::Dispatchers;
use super::Translator;
use crate::blocks::{BlockBuilder, Edge, Held};
use crate::legalise::{Legaliser, Part, Upper, Val};

/// The graph of so many instructions still fits in the processor's cache. A larger one takes longer for each node.
const LONG_BLOCK: usize = 4096;
/// An instruction on scalars has at most about so many parts in its result and in what it brings into the graph.
const PARTS_PER_INSTRUCTION: usize = 8;

/// How an IR block is entered.
#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    block: Option<BlockId>,
    /// Its place in reverse postorder.
    rank: u32,
    /// An edge to it has been made.
    is_reached: bool,
    /// Every edge to it is made before it is compiled, so what is known of all arguments holds of a parameter. At `-O0`
    /// nobody asks.
    follows_predecessors: bool,
}

impl<'a> Translator<'a> {
    pub(super) fn reset_entries(&mut self) {
        let entries = &mut self.tables.entries;
        entries.clear();
        entries.resize(self.body.blocks.len(), Entry::default());
        for (rank, block) in self.body.reverse_postorder.iter().enumerate() {
            entries[block.index()].rank = rank as u32;
        }
    }

    /// The phis of a block, each with its incoming values.
    pub(super) fn phis(
        &self,
        block: ir::BlockId,
    ) -> impl Iterator<Item = (ir::LocalId, &'a [ir::Incoming])> + use<'a> {
        let body = self.body;
        body[body[block].insts].iter().map_while(|inst| match inst.op {
            ir::Op::Phi(incoming) => Some((inst.result?, &body[incoming])),
            _ => None,
        })
    }

    #[inline]
    pub(super) fn upper_of_phi(&self, phi: ir::LocalId) -> Upper {
        match self.body[phi].ty {
            ir::Type::BOOL => Upper::Zero,
            ty if ty.is_int() => self.tables.usage[phi.index()].wanted(),
            _ => Upper::Any,
        }
    }

    /// The machine block in which an IR block starts.
    #[inline]
    pub(super) fn entry_of(&mut self, block: ir::BlockId) -> BlockId {
        self.tables.entries[block.index()].block.unwrap_or_else(|| self.add_entry(block))
    }

    fn add_entry(&mut self, block: ir::BlockId) -> BlockId {
        let entry = self.legaliser.host.new_block();
        for (phi, _) in self.phis(block) {
            if !self.is_used(phi) {
                continue;
            }
            let (ty, upper) = (self.body[phi].ty, self.upper_of_phi(phi));
            let held = Run::append(&mut self.tables.held, new_params(&mut self.legaliser, entry, ty));
            // Every edge extends its argument, so this much is known even round a loop.
            if self.subtarget.mode.optimize
                && let (&[ValueLocation::Register(param, part)], Upper::Zero, TypeKind::Int(bits @ 8..=32)) =
                    (&self.tables.held[held.range()], upper, ty.kind())
                && bits < part.bits()
            {
                self.legaliser.host.set_facts(param, Facts::of_range(part.bits(), 0, (1 << bits) - 1));
            }
            self.hold_as(phi, held, upper);
        }
        let entries = &mut self.tables.entries;
        let is_earlier = |other: &ir::BlockId| entries[other.index()].rank < entries[block.index()].rank;
        entries[block.index()].follows_predecessors =
            self.subtarget.mode.optimize && self.body[self.body[block].predecessors].iter().all(is_earlier);
        entries[block.index()].block = Some(entry);
        self.legaliser.host.mir[entry].cold = self.subtarget.mode.optimize && self.is_cold(block);
        entry
    }

    /// Gives `block` more parameters, for one value.
    pub(super) fn add_params(&mut self, block: BlockId, ty: ir::Type, upper: Upper) -> Held {
        Held { ty, parts: new_params(&mut self.legaliser, block, ty).collect(), upper }
    }

    /// The values are extended as the block's parameters expect.
    pub(super) fn edge_with(&mut self, block: BlockId, values: &[&Val]) -> Edge {
        let parts = values.iter().flat_map(|value| &value.parts);
        Edge { block, args: parts.map(|&part| self.register_of(part)).collect() }
    }

    /// The edge from the current IR block to a successor. It may be used in any block that the open one dominates.
    pub(super) fn edge(&mut self, successor: ir::BlockId) -> Edge {
        let edge = self.edge_without_facts(successor);
        let entry = &mut self.tables.entries[successor.index()];
        let is_first = !std::mem::replace(&mut entry.is_reached, true);
        if entry.follows_predecessors {
            for (index, &argument) in edge.args.iter().enumerate() {
                let (param, facts) = (
                    self.legaliser.host.mir.params_of(edge.block)[index],
                    self.legaliser.host.facts_of(argument),
                );
                let facts: Facts =
                    if is_first { facts } else { facts.either(self.legaliser.host.facts_of(param)) };
                self.legaliser.host.set_facts(param, facts);
            }
        }
        edge
    }

    fn edge_without_facts(&mut self, successor: ir::BlockId) -> Edge {
        let mut edge = Edge::to(self.entry_of(successor));
        for (phi, incoming) in self.phis(successor) {
            if !self.is_used(phi) {
                continue;
            }
            let value = incoming[incoming.partition_point(|entry| entry.block < self.block)].value;
            let upper = self.upper_of_phi(phi);
            // A mask, or a value whose upper bits are relied on, can't be left to chance.
            let is_free =
                upper == Upper::Any && !value.ty.is_aggregate() && value.ty.scalar() != ir::Type::BOOL;
            if is_free && matches!(value.kind, ValueKind::Undef | ValueKind::Poison) {
                for ty in self.legaliser.part_types(value.ty) {
                    let vreg = self.legaliser.host.new_register(ty);
                    self.legaliser.host.mir.push(Opcode::Undefined, [Operand::Def(vreg)]);
                    edge.args.push(vreg);
                }
                continue;
            }
            let value = self.get(value);
            for part in self.legaliser.extended(&value, upper).parts {
                edge.args.push(self.register_of(part));
            }
        }
        edge
    }

    /// Between two instructions: goes on in a new block if the open one has grown long. That copies what is still
    /// needed, so it waits for as long as the values at hand are large in proportion.
    #[inline]
    pub(super) fn split_long_block(&mut self) {
        let length = (self.upcoming - self.opened_at) as usize;
        if length >= LONG_BLOCK
            && self.legaliser.graph.len() >= LONG_BLOCK
            && self.tables.parts.len() <= PARTS_PER_INSTRUCTION * length
        {
            let next = self.legaliser.host.new_block();
            self.legaliser.host.mir[next].cold =
                self.legaliser.host.mir[self.legaliser.host.mir.current_block()].cold;
            self.jump(Edge::to(next));
            self.start_block(next);
        }
    }

    pub(super) fn end_with_jump(&mut self, successors: &[(Edge, u32)], target: BlockId) {
        self.legaliser.host.selection.untaken_target = Some(target);
        self.end_block(successors);
        let target = self.legaliser.host.selection.untaken_target.take().unwrap_or(target);
        self.legaliser
            .host
            .mir
            .push(Opcode::Target(self.description.branches.jump), [Operand::Label(target)]);
    }

    pub(super) fn jump(&mut self, edge: Edge) {
        let target = edge.block;
        self.end_with_jump(&[(edge, 1)], target);
    }

    pub(super) fn branch(&mut self, condition: Part, if_true: Edge, if_false: Edge) {
        self.branch_weighted(condition, if_true, if_false, [1, 1]);
    }

    /// Two edges to one block must have the same arguments.
    pub(super) fn branch_weighted(
        &mut self,
        condition: Part,
        if_true: Edge,
        if_false: Edge,
        weights: [u32; 2],
    ) {
        match self.legaliser.constant_of(condition) {
            Some(0) => self.jump(if_false),
            None if if_true.block != if_false.block => {
                let otherwise = if_false.block;
                self.legaliser.graph.brcond(condition, if_true.block);
                self.end_with_jump(&[(if_true, weights[0]), (if_false, weights[1])], otherwise);
            }
            _ => self.jump(if_true),
        }
    }
}

/// Gives the block a parameter for each part of a value.
#[inline]
fn new_params<'a>(
    legaliser: &mut Legaliser<'a, BlockBuilder<'a>>,
    block: BlockId,
    ty: ir::Type,
) -> impl Iterator<Item = ValueLocation> {
    let parts = legaliser.part_types(ty).into_iter();
    parts.map(move |part| ValueLocation::Register(legaliser.host.add_param(block, part), part))
}
