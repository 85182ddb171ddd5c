//! The `ret` instruction.

use dag_core::op::Op;
use llvm_reader::{self as ir, ParamAttributes};

use super::halves;
use super::outgoing::Load;
use super::signature::Leaves;
use crate::build::{Address, Builder, Upper, Val};
use machine::mir::CallSite;

impl<'a> Builder<'a> {
    /// The places of this function's results, unless they go through memory.
    pub(super) fn own_results(&self) -> Option<Leaves<'a>> {
        let function = self.function;
        self.place_results(
            (self.mir.convention, function.variadic),
            function.return_type,
            &function.return_attributes,
        )
    }

    pub(crate) fn ret(&mut self, value: Option<ir::Value>) {
        if !self.description.capabilities.has_conventions {
            return self.return_parts(value);
        }
        let convention = self.mir.convention;
        let value = value.map(|value| self.get(value));
        let pointer = self.received.result_pointer.map(|pointer| self.fetch_part(pointer));
        let mut load = Load::default();
        match (value, self.own_results(), pointer) {
            (Some(value), Some(leaves), _) => {
                for (value, leaf) in self.flatten(&value).iter().zip(&leaves) {
                    self.load_leaf(&mut load, value, leaf);
                }
            }
            (Some(value), None, Some(pointer)) => {
                self.store(&value, Address::new(pointer, self.stack_align_of(value.ty)));
            }
            _ => {}
        }
        if let Some(pointer) = pointer.filter(|_| self.convention(convention).returns_hidden_pointer) {
            let pointer = Val::single(self.pointer_type(), pointer, Upper::Any);
            for leaf in self
                .place_results((convention, self.function.variadic), pointer.ty, &ParamAttributes::default())
                .iter()
                .flatten()
            {
                self.load_leaf(&mut load, &pointer, leaf);
            }
        }
        halves::pack(self.graph, &mut load.parts, &mut load.sites);
        let tag = self.tables.transfers.add(&load.sites, &[], 0, CallSite::default());
        self.graph.variadic(Op::Return, tag, &load.parts, &[]);
        self.end_block(&[]);
    }
}
