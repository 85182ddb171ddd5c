//! Arguments and results for a target whose finisher inlines every call: each part stays in its virtual register.

use dag_core::description::Finisher;
use dag_core::op::Op;
use llvm_reader::{self as ir, CallingConvention, ParamFlags};

use super::outgoing::Outgoing;
use crate::build::{Address, Builder, Parts, Upper, Val};
use crate::mir::{CallSite, Opcode, Operand};

impl Builder<'_> {
    pub(super) fn receive_parts(&mut self, finisher: &Finisher) {
        if matches!(self.function.convention, CallingConvention::Named(name) if name == finisher.kernel) {
            self.mir.push(Opcode::Entry, []);
            return self.load_kernel_arguments(finisher);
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

    /// Each is aligned relative to the first.
    fn load_kernel_arguments(&mut self, finisher: &Finisher) {
        let (types, zero) = (&self.module.types, self.constant(self.pointer, 0));
        let origin = Address { space: finisher.argument_space, ..Address::new(zero, 1 << 16) };
        let mut next = 0;
        for (index, param) in self.function.params.iter().enumerate() {
            if param.attributes.pointee != ir::Type::VOID || !types.is_sized(param.ty) {
                return self.unsupported("a structure as a kernel's argument");
            }
            let (local, offset) = (ir::LocalId::new(index), types.align_of(param.ty).round_up(next));
            next = offset + types.size_of(param.ty);
            if self.is_used(local) {
                let value = self.load(param.ty, origin.at(u64::from(finisher.argument_offset) + offset));
                self.set(local, value);
            }
        }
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

    /// The name of `memcpy` or its kin. A finisher has one for each pair of address spaces.
    pub(crate) fn transfer_routine(&self, name: &str, spaces: &[u8]) -> String {
        let spaces = spaces.iter().filter(|_| self.description.finisher.is_some());
        spaces.fold(name.into(), |name, space| format!("{name}.{space}"))
    }
}
