//! Arguments and results for a target that inlines every call: each part stays in its virtual register.

use dag_core::op::Op;
use llvm_reader::{self as ir, ParamFlags};

use super::outgoing::Outgoing;
use crate::build::{Address, Builder, Parts, Upper, Val};
use machine::mir::{CallSite, Opcode, Operand};

impl Builder<'_> {
    pub(super) fn receive_parts(&mut self) {
        if let Some(kernels) = self.kernel_of() {
            self.mir.push(Opcode::Entry, []);
            return self.load_kernel_arguments(kernels);
        }
        let mut entry = Vec::new();
        for (index, param) in self.function.params.iter().enumerate() {
            let mut parts = Parts::new();
            for ty in self.part_types(param.ty) {
                let vreg = self.new_register(ty);
                entry.push(Operand::Def(vreg));
                parts.push(self.graph.input(ty, vreg, Default::default()));
            }
            self.set(ir::LocalId::new(index), Val::new(param.ty, parts, Upper::Any));
        }
        self.mir.push(Opcode::Entry, entry);
    }

    pub(super) fn pass_parts(&mut self, call: &Outgoing) -> Val {
        let mut parts = Parts::from_slice(&[call.callee]);
        for argument in call.arguments {
            if !argument.attributes.flags.contains(ParamFlags::BYVAL) {
                parts.extend_from_slice(&argument.value.parts);
                continue;
            }
            let (size, align) = self.byval_layout(&argument.attributes);
            let copy = self.temporary(size, align);
            self.copy_bytes(copy, Address { base: argument.value.part(), ..copy }, size);
            parts.push(self.pointer_to(copy));
        }
        let (types, tag) =
            (self.part_types(call.result), self.tables.transfers.add(&[], &[], 0, CallSite::default()));
        let node = self.graph.variadic(Op::Call, tag, &parts, &types);
        Val::new(call.result, (0..types.len()).map(|index| node.result(index)).collect(), Upper::Any)
    }

    pub(super) fn return_parts(&mut self, value: Option<ir::Value>) {
        let parts = value.map(|value| self.get(value).parts).unwrap_or_default();
        let tag = self.tables.transfers.add(&[], &[], 0, CallSite::default());
        self.graph.variadic(Op::Return, tag, &parts, &[]);
        self.end_block(&[]);
    }

    /// The name of `memcpy` or its kin. Without a flat memory, there is one for each pair of address spaces.
    pub(crate) fn transfer_routine(&mut self, name: &str, spaces: &[u8]) -> String {
        spaces.iter().for_each(|&space| self.require_flat(space));
        let spaces = spaces.iter().filter(|_| !self.description.capabilities.has_flat_memory);
        spaces.fold(name.into(), |name, space| format!("{name}.{space}"))
    }
}
