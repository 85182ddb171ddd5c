//! Starts and ends machine blocks, and carries values from one to the next.

use dag_core::NodeId;
use dag_core::id::{BlockId, SlotId, SymbolId, VReg};
use dag_core::ty::Ty;
use machine::mir::{Opcode, ValueLocation};

use super::Translator;
use crate::blocks::{Edge, Held};
use crate::failure::Failure;
use crate::legalise::{Part, Val};

impl Translator<'_> {
    pub(super) fn start_block(&mut self, block: BlockId) {
        debug_assert!(!self.legaliser.host.is_open() || self.legaliser.error.is_some());
        self.legaliser.host.open(block);
        self.start_graph();
    }

    fn start_graph(&mut self) {
        self.legaliser.start_graph();
        self.legaliser.host.selection.start_graph();
        self.tables.parts.clear();
        self.tables.defined.clear();
        self.serial += 1;
        self.opened_at = self.upcoming;
    }

    /// Compiles the open block, whose last effect leaves it for one of `successors`, each with its weight.
    pub(super) fn end_block(&mut self, successors: &[(Edge, u32)]) {
        if self.has_graph() {
            self.finish_graph();
        }
        self.legaliser.host.close(successors);
    }

    /// Compiles what the graph has so far, and goes on in the same block with an empty one.
    #[inline]
    pub(super) fn flush_graph(&mut self) {
        if self.has_graph() {
            self.finish_graph();
            self.start_graph();
        }
    }

    /// Whether the open graph has nodes, or values that are yet to be held.
    #[inline]
    fn has_graph(&self) -> bool {
        !self.legaliser.graph.is_empty() || !self.tables.defined.is_empty()
    }

    fn finish_graph(&mut self) {
        self.export();
        self.check_red_zone();
        if self.fits_so_far() {
            if self.maps_source() {
                self.compile_noting()
            } else {
                self.compile_graph()
            }
            self.legaliser.room =
                self.legaliser.room.saturating_sub(self.legaliser.graph.len() + self.copied_size());
        }
    }

    pub(super) fn compile_graph(&mut self) {
        let legaliser = &mut self.legaliser;
        match legaliser.host.compile(legaliser.graph) {
            Err(failure) if legaliser.graph.is_overfull() => legaliser.fail_as_too_large(failure.location),
            Err(Failure { message, location }) => legaliser.fail_at(location, message),
            Ok(()) if legaliser.restrictions.forbids_any() => legaliser.check_forbidden_types(),
            Ok(()) => {}
        }
    }

    pub(super) fn hold(&mut self, value: &Val) -> Held {
        let parts = value.parts.iter().map(|&part| self.hold_part(part)).collect();
        Held { ty: value.ty, parts, upper: value.upper }
    }

    pub(super) fn fetch(&mut self, held: &Held) -> Val {
        Val::new(held.ty, held.parts.iter().map(|&part| self.fetch_part(part)).collect(), held.upper)
    }

    // These give the block builder the open graph, which the legaliser has.

    pub(super) fn hold_part(&mut self, part: Part) -> ValueLocation {
        self.legaliser.host.hold(self.legaliser.graph, part)
    }

    pub(super) fn fetch_part(&mut self, held: ValueLocation) -> Part {
        self.legaliser.host.fetch(self.legaliser.graph, held)
    }

    pub(super) fn register_of(&mut self, part: Part) -> VReg {
        self.legaliser.host.register_of(self.legaliser.graph, part)
    }

    pub(super) fn pseudo(&mut self, opcode: Opcode, operands: &[Part], results: &[Ty]) -> NodeId {
        self.legaliser.host.pseudo(self.legaliser.graph, opcode, operands, results)
    }

    pub(super) fn slot_node(&mut self, slot: SlotId) -> Part {
        self.legaliser.host.slot_node(self.legaliser.graph, slot)
    }

    pub(super) fn symbol_node(&mut self, symbol: SymbolId) -> Part {
        self.legaliser.host.symbol_node(self.legaliser.graph, symbol)
    }
}
