//! Arguments and results for a target that inlines every call: each part stays in its virtual register.

use dag_core::op::Op;
use llvm_reader as ir;
use machine::mir::{CallSite, Opcode, Operand};

use crate::legalise::{Parts, Upper, Val};
use crate::translate::Translator;

impl Translator<'_> {
    pub(super) fn receive_parts(&mut self) {
        if let Some(kernels) = self.kernel_of() {
            self.legaliser.host.mir.push(Opcode::Entry, []);
            return self.load_kernel_arguments(kernels);
        }
        let mut entry = Vec::new();
        for (index, param) in self.function.params.iter().enumerate() {
            let mut parts = Parts::new();
            for ty in self.legaliser.part_types(param.ty) {
                let vreg = self.legaliser.host.new_register(ty);
                entry.push(Operand::Def(vreg));
                parts.push(self.legaliser.graph.input(ty, vreg, Default::default()));
            }
            self.set(ir::LocalId::new(index), Val::new(param.ty, parts, Upper::Any));
        }
        self.legaliser.host.mir.push(Opcode::Entry, entry);
    }

    pub(super) fn return_parts(&mut self, value: Option<ir::Value>) {
        let parts = value.map(|value| self.get(value).parts).unwrap_or_default();
        let tag = self.legaliser.host.selection.transfers.add(&[], &[], 0, CallSite::default());
        self.legaliser.graph.variadic(Op::Return, tag, &parts, &[]);
        self.end_block(&[]);
    }
}
