//! Passes a function's result back to its caller.

use dag_core::op::Op;
use llvm_reader::ParamAttributes;
use machine::mir::CallSite;

use super::{CallLowering, Leaves, Load};
use crate::legalise::{Address, Part, Upper, Val};
use crate::select::halves;

pub(crate) struct Returning<'r, 'a> {
    pub convention: u8,
    pub variadic: bool,
    /// The bytes of arguments that the function takes off the stack.
    pub popped: u16,
    pub value: Option<Val>,
    /// Where the value goes, unless that is through the `pointer`.
    pub places: Option<&'r Leaves<'a>>,
    pub pointer: Option<Part>,
}

impl<'a> CallLowering<'_, 'a> {
    pub(crate) fn make_return(&mut self, returning: Returning<'_, 'a>) {
        let Returning { convention, variadic, popped, value, places, pointer } = returning;
        let mut load = Load::default();
        match (value, places, pointer) {
            (Some(value), Some(leaves), _) => {
                for (value, leaf) in self.as_leaves(&value, leaves).iter().zip(leaves) {
                    self.load_leaf(&mut load, value, leaf);
                }
            }
            (Some(value), None, Some(pointer)) => {
                self.legaliser.store(&value, Address::new(pointer, self.legaliser.stack_align_of(value.ty)));
            }
            _ => {}
        }
        if let Some(pointer) = pointer.filter(|_| self.convention(convention).returns_hidden_pointer) {
            let pointer = Val::single(self.legaliser.pointer_type(), pointer, Upper::Any);
            let places = self.place_results(convention, variadic, pointer.ty, &ParamAttributes::default());
            places.iter().flatten().for_each(|leaf| self.load_leaf(&mut load, &pointer, leaf));
        }
        halves::pack(self.legaliser.graph, &mut load.parts, &mut load.sites);
        let site = CallSite { popped, ..CallSite::default() };
        let tag = self.legaliser.host.selection.transfers.add(&load.sites, &[], 0, site);
        self.legaliser.graph.variadic(Op::Return, tag, &load.parts, &[]);
    }
}
