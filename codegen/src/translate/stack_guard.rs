//! The stack protector: a secret word above the locals, which must be intact when the function leaves.

use dag_core::op::Op;
use llvm_reader::{self as ir, Aggregate, FunctionFlags, ValueKind};
use machine::mir::Slot;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Translator;
use crate::blocks::Edge;
use crate::legalise::Val;

/// With plain `ssp`, smaller arrays are not protected, unless the function states its own size.
const BUFFER_SIZE: u64 = 8;

impl Translator<'_> {
    /// In the entry block.
    pub(super) fn place_guard(&mut self) {
        if !self.wants_guard() {
            return;
        }
        let bytes = self.legaliser.pointer.bytes();
        let slot = self
            .legaliser
            .host
            .mir
            .new_slot(Slot::Local { size: bytes.into(), align_log2: bytes.ilog2() as u8 });
        self.legaliser.host.mir.guard_slot = Some(slot);
        let (secret, place) = (self.secret(), self.slot_node(slot));
        self.legaliser.store(&secret, self.legaliser.volatile_word(place));
    }

    /// Before `inst`, if that leaves the function.
    pub(super) fn check_guard(&mut self, inst: &ir::Inst) {
        let leaves = matches!(inst.op, ir::Op::Ret(_)) || inst.flags.contains(ir::Flags::MUSTTAIL);
        let Some(slot) = self.legaliser.host.mir.guard_slot.filter(|_| leaves) else { return };
        let (secret, place) = (self.secret().part(), self.slot_node(slot));
        let found =
            self.legaliser.load(self.legaliser.pointer_type(), self.legaliser.volatile_word(place)).part();
        let broken = self.legaliser.op(Op::Ne, found, secret);
        let (smashed, intact) = (self.legaliser.host.new_block(), self.legaliser.host.new_block());
        self.branch(broken, Edge::to(smashed), Edge::to(intact));
        self.start_block(smashed);
        self.legaliser.call_routine("__stack_chk_fail", &[], ir::Type::VOID);
        self.unreachable();
        self.start_block(intact);
    }

    /// Read afresh each time, so that it is never spilled where an overflow could reach it.
    fn secret(&mut self) -> Val {
        let place = match self.description.frame.guard_offset.filter(|_| !self.subtarget.global_stack_guard) {
            Some(offset) => self.legaliser.thread_word(offset),
            None => {
                let symbol = self.unit.symbols.variable(self.legaliser.host.mir, "__stack_chk_guard");
                self.symbol_node(symbol)
            }
        };
        self.legaliser.load(self.legaliser.pointer_type(), self.legaliser.volatile_word(place))
    }

    fn wants_guard(&self) -> bool {
        let (attributes, flags) = (&self.function.attributes, self.function.attributes.flags);
        let asked = flags.intersects(FunctionFlags::SSP | FunctionFlags::SSPSTRONG | FunctionFlags::SSPREQ);
        if !asked || flags.contains(FunctionFlags::NAKED) {
            return false;
        }
        let is_strong = flags.contains(FunctionFlags::SSPSTRONG);
        let stated = attributes.string("stack-protector-buffer-size").and_then(|text| text.parse().ok());
        let least = if is_strong { 0 } else { stated.unwrap_or(BUFFER_SIZE) };
        let is_buffer = |inst: &ir::Inst| match inst.op {
            ir::Op::Alloca { element, count, .. } => {
                count.kind != ValueKind::Int(1) || self.holds_buffer(element, least)
            }
            _ => false,
        };
        flags.contains(FunctionFlags::SSPREQ)
            || self.body.insts.iter().any(is_buffer)
            || is_strong && self.exposes_local()
    }

    /// Whether an address in the frame is used for anything but an access that plainly stays inside its object.
    fn exposes_local(&self) -> bool {
        let (body, types) = (self.body, &self.module.types);
        let insts = || body.reverse_postorder.iter().flat_map(|&block| &body[body[block].insts]);
        // For each such address, how many bytes of its object follow.
        let mut room = FxHashMap::<ValueKind, u64>::default();
        for inst in insts() {
            let left = match inst.op {
                ir::Op::Alloca { element, .. } => Some(types.size_of(element)),
                ir::Op::Gep { base, offset, terms } if terms.is_empty() => {
                    room.get(&base.kind).and_then(|left| left.checked_sub(offset.try_into().ok()?))
                }
                _ => None,
            };
            room.extend(inst.result.map(ValueKind::Local).zip(left));
        }
        let overruns = |address: ir::Value, ty| {
            room.get(&address.kind)
                .is_some_and(|&left| types.is_scalable(ty) || left < types.store_size_of(ty))
        };
        insts().any(|inst| match inst.op {
            ir::Op::Load { address, .. } => overruns(address, inst.ty),
            ir::Op::Store { value, address, .. } => {
                overruns(address, value.ty) || room.contains_key(&value.kind)
            }
            ir::Op::Gep { .. }
                if inst.result.is_some_and(|result| room.contains_key(&ValueKind::Local(result))) =>
            {
                false
            }
            ir::Op::Call(call)
                if self
                    .intrinsic_name(&body[call])
                    .is_some_and(|name| name.starts_with("llvm.lifetime.")) =>
            {
                false
            }
            op => {
                let mut exposes = false;
                op.for_each_operand(&body.pool, |operand| exposes |= room.contains_key(&operand.kind));
                exposes
            }
        })
    }

    pub(super) fn holds_buffer(&self, ty: ir::Type, least: u64) -> bool {
        let types = &self.module.types;
        let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
        while let Some(ty) = pending.pop() {
            match types.aggregate(ty) {
                Some(Aggregate::Array { .. }) if types.size_of(ty) >= least => return true,
                Some(Aggregate::Struct { fields, .. }) if seen.insert(ty) => pending.extend(fields),
                _ => {}
            }
        }
        false
    }
}
