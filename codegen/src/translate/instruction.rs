//! Sends each IR instruction to the code that translates it.

use dag_core::op::Op as NodeOp;
use llvm_reader::{self as ir, Op, Ordering, ValueKind};
use machine::mir::Opcode;

use super::Translator;
use super::constants::is_undefined;
use crate::legalise::{Lanewise, Val};

impl<'a> Translator<'a> {
    pub(crate) fn instruction(&mut self, id: ir::InstId) {
        let body = self.body;
        let inst = &body[id];
        if self.needs_no_code(inst) {
            return;
        }
        self.locate(id);
        let result = || inst.result.expect("the instruction has a value");
        match inst.op {
            Op::Load { access, .. } | Op::Store { access, .. } if access.ordering != Ordering::NotAtomic => {
                self.atomic(inst);
            }
            Op::AtomicRmw { .. } | Op::CmpXchg { .. } | Op::Fence(..) => self.atomic(inst),
            Op::Load { address, access } => {
                let usage = self.tables.usage[result().index()];
                let address = self.address_of(address, access.align, inst.flags);
                let value = self.load_instruction(inst, address, usage.wanted());
                self.set_result(value);
                if let Some(extension) = usage.extension {
                    self.instruction(extension);
                }
            }
            Op::Store { value, address, access } => {
                if is_undefined(value) && inst.flags.is_empty() {
                    return;
                }
                let value = self.get(value);
                let address = self.address_of(address, access.align, inst.flags);
                self.legaliser.store(&value, address);
            }
            Op::Alloca { element, count, align } => self.alloca(result(), element, count, align.bytes()),
            Op::InsertValue { aggregate, element, indices } => {
                let member = self.get(element);
                self.insert_value(result(), aggregate, &member, &body[indices]);
            }
            Op::InsertElement { vector, element, index }
                if let Some(window) = self.window_on(vector.ty, index) =>
            {
                self.insert_through(window, result(), vector, element);
            }
            Op::Binary(op, a, b) if self.divides_in_loop(op, inst.ty, b) => {
                let (a, b) = (self.get(a), self.get(b));
                let value = self.divide_in_loops(op, &a, &b);
                self.set_result(value);
            }
            Op::Call(call) => match self.intrinsic_name(&body[call]) {
                Some(name) => self.intrinsic(inst, &body[call], name),
                None => self.call(inst, &body[call]),
            },
            Op::VaArg(list) => self.va_arg(inst, list),
            Op::LandingPad { .. } => self.landing_pad(inst),
            Op::Ret(value) => self.ret(value),
            Op::Br(target) => {
                let edge = self.edge(target);
                self.jump(edge);
            }
            Op::CondBr { condition, if_true, if_false } => {
                self.conditional_branch(inst, condition, if_true, if_false)
            }
            Op::Switch { value, default, cases } => self.switch(inst, value, default, &body[cases]),
            Op::IndirectBr { address, .. } => self.indirect_branch(address),
            Op::Invoke { call, normal, unwind } => self.invoke(inst, &body[call], normal, unwind),
            Op::CallBr { call, fallthrough, indirect } => {
                self.call_br(inst, &body[call], fallthrough, &body[indirect])
            }
            Op::Resume(exception) => self.resume(exception),
            Op::Unreachable => self.unreachable(),
            _ => {
                let value = self.compute(&inst.op, inst.ty, inst.flags);
                self.set_result(value);
            }
        }
    }

    /// Whether the instruction is computed elsewhere, or nowhere.
    #[inline]
    pub(super) fn needs_no_code(&mut self, inst: &ir::Inst) -> bool {
        inst.result.is_some_and(|result| {
            self.tables.usage[result.index()].rebuilt || self.is_set(result) || self.is_dead(inst)
        })
    }

    #[inline]
    pub(super) fn intrinsic_name(&self, call: &ir::Call) -> Option<&'a str> {
        let ValueKind::Global(callee, 0) = call.callee.kind else { return None };
        Some(&*self.module[callee].name).filter(|name| name.starts_with("llvm."))
    }

    /// Ends a block that control never leaves.
    pub(super) fn unreachable(&mut self) {
        self.pseudo(Opcode::Unreachable, &[], &[]);
        self.end_block(&[]);
    }

    /// An instruction or constant expression that has no effect and doesn't end the block.
    pub(super) fn compute(&mut self, op: &Op, ty: ir::Type, flags: ir::Flags) -> Val {
        match *op {
            Op::Binary(op, a, b)
                if (is_undefined(a) || is_undefined(b))
                    && let Some(result) = self.legaliser.with_undefined(Lanewise::Binary(op), ty) =>
            {
                result
            }
            // The arm that is left might be poison, which is worse than `undef`.
            Op::Select { if_true, if_false, .. } if is_undefined(if_true) || is_undefined(if_false) => {
                self.compute(&Op::Freeze(if is_undefined(if_true) { if_false } else { if_true }), ty, flags)
            }
            Op::Freeze(value) => {
                let value = self.get(value);
                let frozen = self.legaliser.frozen(&value);
                if ty.is_vector() || ty.is_aggregate() {
                    self.legaliser.with_whole_masks(frozen)
                } else {
                    frozen
                }
            }
            Op::ExtractValue { aggregate, indices } => self.extract_value(aggregate, &self.body[indices], ty),
            Op::Select { condition, if_true, if_false } if !condition.ty.is_vector() => {
                let (condition, a, b) = (self.condition(condition), self.get(if_true), self.get(if_false));
                self.legaliser.select(condition, &a, &b)
            }
            Op::Cast(_, value) if value.ty.is_vector() => self.vector_op(op, ty, flags),
            _ if ty.is_vector() => self.vector_op(op, ty, flags),
            Op::Binary(op, a, b) => {
                let (a, b) = (self.get(a), self.get(b));
                self.legaliser.binary(op, flags, &a, &b)
            }
            Op::ICmp(predicate, a, b) => {
                let (a, b) = (self.get(a), self.get(b));
                self.legaliser.icmp(predicate, &a, &b)
            }
            Op::FCmp(predicate, a, b) => {
                let (a, b) = (self.get(a), self.get(b));
                self.legaliser.fcmp(predicate, flags, &a, &b)
            }
            Op::FNeg(value) => {
                let value = self.get(value);
                self.legaliser.float_op(NodeOp::FNeg, flags, &[value])
            }
            Op::Cast(op, value) => {
                let value = self.get(value);
                self.legaliser.cast(op, flags, &value, ty)
            }
            Op::Gep { base, offset, terms } => self.element_address(base, offset, &self.body[terms]),
            Op::ExtractElement { .. } => self.vector_op(op, ty, flags),
            _ => {
                self.legaliser.unsupported("this constant expression");
                self.legaliser.zero(ty)
            }
        }
    }
}
