//! Stack slots, and stack that is allocated as the function runs.

use dag_core::id::SlotId;
use dag_core::op::Op;
use llvm_reader as ir;

use super::{Address, Builder, Edge, HeldPart, Part, Upper, Val};
use crate::mir::{Opcode, Slot};

/// The distance between probes, unless the function states its own.
const PAGE: u64 = 4096;

impl Builder<'_> {
    fn new_slot(&mut self, size: u64, align: u64) -> SlotId {
        self.mir.new_slot(Slot::Local { size, align_log2: align.ilog2() as u8 })
    }

    pub(super) fn temporary(&mut self, size: u64, align: u64) -> Address {
        let slot = self.new_slot(size, align);
        Address::new(self.slot_node(slot), align)
    }

    pub(super) fn alloca(&mut self, result: ir::LocalId, element: ir::Type, count: ir::Value, align: u64) {
        let (types, ty) = (&self.module.types, self.body[result].ty);
        let scale = if types.is_scalable(element) { self.vscale().into() } else { 1 };
        let size = types.size_of(element).saturating_mul(scale);
        if self.bits(ty) != self.pointer.bits() {
            return self.unsupported("`alloca` in an address space with pointers of another width");
        }
        if let (ir::ValueKind::Int(count @ 0..), 0) = (count.kind, self.block.index()) {
            // Distinct objects have distinct addresses, even empty ones.
            let slot = self.new_slot(size.saturating_mul(count as u64).max(1), align);
            return self.set_held(result, &[HeldPart::Slot(slot, 0)], Upper::Any);
        }
        let count = self.get(count);
        let count = self.int_cast(&count, self.pointer_type(), Upper::Zero).part();
        let bytes = self.op_imm(Op::Mul, count, size.into());
        let top = self.stack_save().part();
        let lowered = self.op(Op::Sub, top, bytes);
        let mut start =
            self.op_imm(Op::And, lowered, -i128::from(align.max(self.description.frame.align.into())));
        if self.function.attributes.string("probe-stack").is_some() {
            start = self.probe_down_to(start);
        }
        self.stack_restore(start);
        self.set(result, Val::single(ty, start, Upper::Any));
    }

    /// Touches each page on the way, so that the guard page isn't jumped. Gives `goal` in the block after the loop.
    fn probe_down_to(&mut self, goal: Part) -> Part {
        let align = u64::from(self.description.frame.align);
        let stated = self.function.attributes.string("stack-probe-size").and_then(|text| text.parse().ok());
        let step = i128::from((stated.unwrap_or(PAGE).min(1 << 30) / align).max(1) * align);
        let goal = self.hold_part(goal);
        let (head, exit) = (self.new_block(), self.new_block());
        self.jump(Edge::to(head));

        self.start_block(head);
        let (top, end) = (self.stack_save().part(), self.fetch_part(goal));
        let left = self.op(Op::Sub, top, end);
        let more = self.test_imm(Op::Ugt, left, step);
        let page_down = self.op_imm(Op::Sub, top, step);
        let next = self.choose(more, page_down, end);
        self.stack_restore(next);
        self.load(self.pointer_type(), Address { volatile: true, ..Address::new(next, align) });
        self.branch(more, Edge::to(head), Edge::to(exit));

        self.start_block(exit);
        self.fetch_part(goal)
    }

    pub(super) fn stack_save(&mut self) -> Val {
        let node = self.pseudo(Opcode::StackTop, &[], &[self.pointer]);
        Val::single(ir::Type::ptr(0), node.value(), Upper::Any)
    }

    pub(super) fn stack_restore(&mut self, top: Part) {
        self.pseudo(Opcode::SetStackTop, &[top], &[]);
    }
}
