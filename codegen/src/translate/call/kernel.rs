//! A kernel's arguments, which lie one after another in an address space of their own.

use dag_core::description::Kernels;
use llvm_reader::{self as ir, CallingConvention, ValueKind};

use crate::legalise::{Address, Val};
use crate::translate::Translator;

/// How many `getelementptr`s may lie between a structure among the arguments and a read of it.
const MAX_STEPS: usize = 64;

impl<'a> Translator<'a> {
    /// What the target says of its kernels, if this function is one.
    pub(super) fn kernel_of(&self) -> Option<&'a Kernels> {
        let CallingConvention::Named(name) = self.function.convention else { return None };
        self.description.capabilities.kernels.as_ref().filter(|kernels| kernels.convention == name)
    }

    /// Each is aligned relative to the first. A structure stays where it is, and its parameter points at it.
    pub(super) fn load_kernel_arguments(&mut self, kernels: &Kernels) {
        let (types, zero) = (&self.module.types, self.legaliser.constant(self.legaliser.pointer, 0));
        let origin = Address { space: kernels.argument_space, ..Address::new(zero, 1 << 16) };
        let mut next = 0;
        for (index, param) in self.function.params.iter().enumerate() {
            let structure = Some(param.attributes.pointee).filter(|&ty| ty != ir::Type::VOID);
            let ty = structure.unwrap_or(param.ty);
            if !types.is_sized(ty) {
                return self.legaliser.unsupported("an argument that has no size");
            }
            let offset = structure.and(param.attributes.align).unwrap_or(types.align_of(ty)).round_up(next);
            next = offset.saturating_add(self.legaliser.size_of(ty));
            if next > 1 << 16 {
                return self.legaliser.unsupported("more than 64 KiB of arguments");
            }
            let (local, address) =
                (ir::LocalId::new(index), origin.at(u64::from(kernels.argument_offset) + offset));
            if self.is_used(local) {
                let value = match structure {
                    Some(_) => Val { ty: param.ty, ..self.legaliser.pointer_value(address) },
                    None => self.legaliser.load(ty, address),
                };
                self.set(local, value);
            }
        }
        if let Some(inst) = self.body.insts.iter().find(|inst| !self.only_reads_arguments(inst)) {
            self.legaliser
                .fail_at(inst.offset, "a structure among a kernel's arguments can only be read or copied");
        }
    }

    /// The address space of the arguments, if `pointer` points into them, whatever its type says.
    pub(crate) fn argument_space(&self, mut pointer: ir::Value) -> Option<u8> {
        let (kernels, body) = (self.kernel_of()?, self.body);
        for _ in 0..MAX_STEPS {
            let ValueKind::Local(local) = pointer.kind else { break };
            match body[local].inst.map(|inst| body[inst].op) {
                Some(ir::Op::Gep { base, .. }) => pointer = base,
                None if self.function.params[local.index()].attributes.pointee != ir::Type::VOID => {
                    return Some(kernels.argument_space);
                }
                _ => break,
            }
        }
        None
    }

    /// Any other use would lose track of the address space.
    fn only_reads_arguments(&self, inst: &ir::Inst) -> bool {
        let (body, mut uses) = (self.body, 0);
        inst.op
            .for_each_operand(&body.pool, |value| uses += usize::from(self.argument_space(value).is_some()));
        let copies = |call: &ir::Call| {
            matches!(call.callee.kind, ValueKind::Global(callee, _)
                if ["llvm.memcpy.", "llvm.memmove."].iter().any(|name| self.module[callee].name.starts_with(name)))
        };
        let allowed = match inst.op {
            ir::Op::Load { address, .. } => Some(address),
            ir::Op::Gep { .. } if !inst.ty.is_vector() => {
                inst.result.map(|result| ir::Value { ty: inst.ty, kind: ValueKind::Local(result) })
            }
            ir::Op::Call(call) if copies(&body[call]) => {
                body[body[call].arguments].get(1).map(|source| source.value)
            }
            _ => None,
        };
        uses <= usize::from(allowed.and_then(|pointer| self.argument_space(pointer)).is_some())
    }
}
