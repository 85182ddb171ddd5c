//! The `ret` instruction.

use llvm_reader as ir;

use crate::calls::{CallLowering, Returning};
use crate::translate::Translator;

impl Translator<'_> {
    pub(crate) fn ret(&mut self, value: Option<ir::Value>) {
        if !self.description.capabilities.has_conventions {
            return self.return_parts(value);
        }
        let (convention, variadic) = (self.legaliser.host.mir.convention, self.function.variadic);
        let value = value.map(|value| self.get(value));
        let pointer = self.received.result_pointer.map(|pointer| self.fetch_part(pointer));
        let (incoming, places) = (self.legaliser.host.mir.incoming_size, self.received.results.as_ref());
        let mut calls = CallLowering::new(&mut self.legaliser);
        let popped = calls.popped(convention, variadic, incoming);
        calls.make_return(Returning { convention, variadic, popped, value, places, pointer });
        self.end_block(&[]);
    }

    pub(crate) fn returns_through_pointer(&self) -> bool {
        self.received.result_pointer.is_some() || self.received.results.is_none()
    }
}
