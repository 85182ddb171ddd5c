//! The `ret` instruction.

use dag_core::op::Op;
use llvm_reader::{self as ir, ParamAttributes};
use machine::mir::CallSite;

use crate::calls::Load;
use crate::legalise::{Address, Upper, Val};
use crate::select::halves;
use crate::translate::Translator;

impl Translator<'_> {
    pub(crate) fn ret(&mut self, value: Option<ir::Value>) {
        if !self.description.capabilities.has_conventions {
            return self.return_parts(value);
        }
        let (convention, variadic) = (self.legaliser.host.mir.convention, self.function.variadic);
        let value = value.map(|value| self.get(value));
        let pointer = self.received.result_pointer.map(|pointer| self.fetch_part(pointer));
        let mut load = Load::default();
        match (value, self.received.results.clone(), pointer) {
            (Some(value), Some(leaves), _) => {
                for (value, leaf) in self.calls().as_leaves(&value, &leaves).iter().zip(&leaves) {
                    self.calls().load_leaf(&mut load, value, leaf);
                }
            }
            (Some(value), None, Some(pointer)) => {
                self.legaliser.store(&value, Address::new(pointer, self.legaliser.stack_align_of(value.ty)));
            }
            _ => {}
        }
        if let Some(pointer) = pointer.filter(|_| self.calls().convention(convention).returns_hidden_pointer)
        {
            let pointer = Val::single(self.legaliser.pointer_type(), pointer, Upper::Any);
            for leaf in self
                .calls()
                .place_results(convention, variadic, pointer.ty, &ParamAttributes::default())
                .iter()
                .flatten()
            {
                self.calls().load_leaf(&mut load, &pointer, leaf);
            }
        }
        halves::pack(self.legaliser.graph, &mut load.parts, &mut load.sites);
        let incoming = self.legaliser.host.mir.incoming_size;
        let site =
            CallSite { popped: self.calls().popped(convention, variadic, incoming), ..CallSite::default() };
        let tag = self.legaliser.host.selection.transfers.add(&load.sites, &[], 0, site);
        self.legaliser.graph.variadic(Op::Return, tag, &load.parts, &[]);
        self.end_block(&[]);
    }
}
