//! `indirectbr`.
//!
//! An edge that is taken through an address can't be split, so only one machine block may jump to each address.
//! Branches with the same destinations share that block. One that needs a destination which another has taken
//! compares the address instead.

use dag_core::id::BlockId;
use dag_core::key::Key;
use dag_core::op::Op;
use dag_core::ty::Ty;
use llvm_reader as ir;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::blocks::Edge;
use crate::legalise::{Part, Upper};
use crate::translate::Translator;

#[derive(Default)]
pub(crate) struct Dispatchers {
    /// By sorted destinations. Its parameters are the address, then the arguments for each destination.
    blocks: FxHashMap<Vec<ir::BlockId>, BlockId>,
    taken: FxHashSet<ir::BlockId>,
}

impl Translator<'_> {
    pub(super) fn jump_indirectly(&mut self, address: Part) {
        self.legaliser.graph.effect(Key::new(Op::BrInd, Ty::VOID), &[address]);
    }

    pub(crate) fn indirect_branch(&mut self, address: ir::Value) {
        let body = self.body;
        let successors = body[body[self.block].successors].iter().copied();
        let mut destinations: Vec<_> = successors.filter(|&block| body[block].address.is_some()).collect();
        destinations.sort();
        let address = self.get_part(address);
        let edges: Vec<Edge> = destinations.iter().map(|&block| self.edge(block)).collect();
        let is_shared = |&block: &ir::BlockId| {
            let mut others = body[body[block].predecessors].iter().filter(|&&other| other != self.block);
            others.any(|&other| {
                matches!(body[body[other].insts].last().map(|inst| inst.op), Some(ir::Op::IndirectBr { .. }))
            })
        };
        if !destinations.first().is_some_and(is_shared) {
            return self.dispatch(address, &destinations, edges);
        }

        let known = self.indirect.blocks.get(&destinations).copied();
        let mut shared = Edge::to(known.unwrap_or_else(|| self.legaliser.host.new_block()));
        shared.args.push(self.register_of(address));
        shared.args.extend(edges.iter().flat_map(|edge| edge.args.iter().copied()));
        let dispatcher = shared.block;
        self.jump(shared);
        if known.is_none() {
            let address = self.add_params(dispatcher, self.legaliser.pointer_type(), Upper::Any);
            let mut edges = edges;
            for argument in edges.iter_mut().flat_map(|edge| &mut edge.args) {
                let ty = self.description[self.legaliser.host.mir.classes[argument.index()]].types[0];
                *argument = self.legaliser.host.add_param(dispatcher, ty);
            }
            self.start_block(dispatcher);
            let address = self.fetch(&address).part();
            self.dispatch(address, &destinations, edges);
            self.indirect.blocks.insert(destinations, dispatcher);
        }
    }

    fn dispatch(&mut self, address: Part, destinations: &[ir::BlockId], edges: Vec<Edge>) {
        // An address that nothing else needs can be loaded by the jump itself.
        let compares = destinations.iter().any(|destination| self.indirect.taken.contains(destination));
        let held = compares.then(|| self.hold_part(address));
        let mut landings = Vec::new();
        for (&destination, edge) in destinations.iter().zip(edges) {
            let (label, next) = (self.body[destination].address, self.legaliser.host.new_block());
            if self.indirect.taken.insert(destination) {
                self.legaliser.host.mir[next].address =
                    label.map(|label| self.unit.symbols.block_address(label));
                landings.push((next, edge));
            } else if let (Some(label), Some(address)) = (label, held) {
                let (address, label) =
                    (self.fetch_part(address), self.symbol_node(self.unit.symbols.block_address(label)));
                let is_it = self.legaliser.op(Op::Eq, address, label);
                self.branch(is_it, edge, Edge::to(next));
                self.start_block(next);
            }
        }
        if landings.is_empty() {
            return self.unreachable();
        }
        let address = held.map_or(address, |held| self.fetch_part(held));
        self.jump_indirectly(address);
        self.end_block(&landings.iter().map(|&(landing, _)| (Edge::to(landing), 1)).collect::<Vec<_>>());
        for (landing, edge) in landings {
            self.start_block(landing);
            self.jump(edge);
        }
    }
}
