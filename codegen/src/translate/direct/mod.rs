//! Translates an instruction at `-O0` by copying [stencils](crate::stencils), with no graph.
//!
//! Operands and results are held, and pass through a stack of virtual registers. Each method gives nothing if the
//! instruction has to go to the graph after all. What it has emitted by then only computes values that nothing uses.

mod control;
mod operands;

use llvm_reader::{self as ir, FunctionFlags, Op, Ordering, ValueKind};
use machine::mir::{Opcode, Run, ValueLocation};

use self::operands::is_scalar;
use super::{Tables, Translator};
use crate::legalise::Upper;
use crate::stencils::{Access, Filling, Input, Key, Operation, StencilId};

/// Longer vectors would make stencils of any size.
const MAX_VECTOR_BITS: u64 = 256;

/// Ending a graph copies the parts of its values. With more than these it goes on, or a long vector could be copied again and again.
const MAX_FLUSHED_PARTS: usize = 64;

impl Translator<'_> {
    /// Whether the function can do without graphs. Some of what it may forbid is looked for only in those.
    pub(super) fn may_go_direct(&self) -> bool {
        !self.subtarget.mode.optimize
            && !self.unit.options.whole_graphs
            && self.machine.is_some()
            && !self.legaliser.restrictions.forbids_any()
            && (self.description.frame.red_zone_types.is_empty()
                || !self.function.attributes.flags.contains(FunctionFlags::NOREDZONE))
    }

    /// Translates the upcoming instruction, unless it needs the graph.
    #[inline]
    pub(super) fn directly(&mut self, id: ir::InstId) -> Option<()> {
        let inst = &self.body[id];
        if self.needs_no_code(inst) {
            return Some(());
        }
        (self.has_stencil(inst) && self.tables.parts.len() <= MAX_FLUSHED_PARTS).then_some(())?;
        self.flush_graph();
        self.locate(id);
        self.tables.registers.clear();
        let before = self.legaliser.host.mir.insts.len();
        let done = self.direct_instruction(inst);
        self.legaliser.room =
            self.legaliser.room.saturating_sub(self.legaliser.host.mir.insts.len() - before);
        done
    }

    /// Whether it is worth ending the open graph for the instruction.
    #[inline]
    fn has_stencil(&self, inst: &ir::Inst) -> bool {
        let is_plain = |address: ir::Value, access: ir::Access, ty: ir::Type| {
            address.ty == ir::Type::ptr(0)
                && access.ordering == Ordering::NotAtomic
                && (is_scalar(ty) || self.is_short_vector(ty))
        };
        match inst.op {
            Op::Load { address, access } => is_plain(address, access, inst.ty),
            Op::Store { value, address, access } => is_plain(address, access, value.ty),
            Op::Binary(op, _, b) => is_scalar(inst.ty) && !self.divides_in_loop(op, inst.ty, b),
            Op::ICmp(_, a, _) | Op::FCmp(_, a, _) | Op::Cast(_, a) => is_scalar(a.ty) && is_scalar(inst.ty),
            Op::FNeg(_) | Op::Freeze(_) | Op::Select { .. } | Op::Gep { .. } => is_scalar(inst.ty),
            Op::Call(call) => self.intrinsic_name(&self.body[call]).is_none(),
            Op::Br(_) | Op::CondBr { .. } | Op::Ret(_) | Op::Unreachable => true,
            _ => false,
        }
    }

    fn is_short_vector(&self, ty: ir::Type) -> bool {
        ty.is_vector()
            && !ty.is_scalable_vector()
            && self.legaliser.bits(ty).is_multiple_of(8)
            && self.legaliser.width_of(ty) <= MAX_VECTOR_BITS
    }

    #[inline]
    fn direct_instruction(&mut self, inst: &ir::Inst) -> Option<()> {
        let access = |access: ir::Access| Access {
            align_log2: access.align.log2(),
            volatile: inst.flags.contains(ir::Flags::VOLATILE),
        };
        let key = match inst.op {
            Op::Load { address, access: stated } => {
                let is_narrow = inst.ty.int_bits().is_some_and(|bits| bits < self.legaliser.word.bits());
                let wanted =
                    if is_narrow { self.tables.usage[inst.result?.index()].wanted() } else { Upper::Any };
                return self.access(
                    inst,
                    Key::new(Operation::Load(access(stated), wanted), [address.ty, inst.ty]),
                    address,
                    None,
                );
            }
            Op::Store { value, address, access: stated } => {
                return self.access(
                    inst,
                    Key::new(Operation::Store(access(stated)), [address.ty, value.ty]),
                    address,
                    Some(value),
                );
            }
            Op::Gep { base, offset, terms } => {
                return self.direct_element_address(inst, base, offset, &self.body[terms]);
            }
            Op::Binary(op, a, b) => self.with_inputs(Key::new(Operation::Binary(op), [a.ty; 2]), &[a, b])?,
            Op::ICmp(predicate, a, b) => {
                self.with_inputs(Key::new(Operation::ICmp(predicate), [a.ty; 2]), &[a, b])?
            }
            Op::FCmp(predicate, a, b) => {
                self.with_inputs(Key::new(Operation::FCmp(predicate), [a.ty; 2]), &[a, b])?
            }
            Op::Cast(op, a) => self.with_inputs(Key::new(Operation::Cast(op), [a.ty, inst.ty]), &[a])?,
            Op::FNeg(a) => self.with_inputs(Key::new(Operation::FNeg, [a.ty; 2]), &[a])?,
            Op::Freeze(a) => self.with_inputs(Key::new(Operation::Freeze, [a.ty; 2]), &[a])?,
            Op::Select { condition, if_true, if_false } => {
                // Constants would make many stencils that each serve once.
                let [condition, if_true, if_false] =
                    [self.push(condition)?, self.push(if_true)?, self.push(if_false)?];
                let inputs = [condition, if_true, if_false].map(Input::Registers);
                Key { inputs, ..Key::new(Operation::Select, [ir::Type::BOOL, inst.ty]) }
            }
            Op::Call(call) => return self.direct_call(inst, &self.body[call]),
            Op::Ret(value) => return self.direct_return(value),
            Op::Unreachable => {
                self.legaliser.host.mir.push(Opcode::Unreachable, []);
                self.legaliser.host.close(&[]);
                return Some(());
            }
            Op::Br(target) => return self.direct_edge(target).map(|edge| self.jump(edge)),
            Op::CondBr { condition, if_true, if_false } => {
                return self.direct_branch(condition, if_true, if_false);
            }
            _ => return None,
        };
        let stencil = self.stencils.of(self.unit, &key)?;
        self.apply_for(inst, stencil, Filling::Nothing)
    }

    /// Copies a stencil whose inputs are the whole stack, and holds its results as those of the instruction.
    #[inline]
    fn apply_for(&mut self, inst: &ir::Inst, stencil: StencilId, filling: Filling) -> Option<()> {
        let upper = self.copy_stencil(stencil, 0, filling)?;
        let Tables { registers, held, .. } = &mut *self.tables;
        let (results, start) =
            (registers.iter().zip(self.stencils[stencil].result_types()), held.len() as u32);
        results.for_each(|(&vreg, ty)| held.push(ValueLocation::Register(vreg, ty)));
        let parts = Run { start, end: held.len() as u32 };
        inst.result.into_iter().for_each(|result| self.hold_as(result, parts, upper));
        Some(())
    }

    /// A load, or a store of `value`. The stencil takes the constant part of the address if it can.
    #[inline]
    fn access(
        &mut self,
        inst: &ir::Inst,
        mut key: Key,
        address: ir::Value,
        value: Option<ir::Value>,
    ) -> Option<()> {
        let (slot, offset) = self.push_base(address)?;
        key.inputs[0] = Input::Registers(Upper::Any);
        if let Some(value) = value {
            key.inputs[1] = self.input(value, &mut key.constant)?;
        }
        let stencil = self.stencils.of(self.unit, &key)?;
        let filling = match (slot, offset) {
            (None, 0) => Filling::Nothing,
            _ if self.stencils[stencil].reaches(self.machine?, offset) => Filling::Offset(slot, offset),
            _ => {
                self.tables.registers.push(self.tables.registers[0]);
                self.finish_base(slot);
                self.add_offset(offset)?;
                self.tables.registers[0] = self.tables.registers.pop()?;
                Filling::Nothing
            }
        };
        self.apply_for(inst, stencil, filling)
    }

    fn direct_element_address(
        &mut self,
        inst: &ir::Inst,
        base: ir::Value,
        offset: i64,
        terms: &[ir::GepTerm],
    ) -> Option<()> {
        let (slot, base_offset) = self.push_base(base)?;
        let offset = self.wrapped(offset.wrapping_add(base_offset));
        if let (Some(slot), []) = (slot, terms) {
            self.set_held(inst.result?, &[ValueLocation::Slot(slot, offset)], Upper::Any);
            return Some(());
        }
        self.finish_base(slot);
        for term in terms {
            let index = is_scalar(term.index.ty).then(|| self.push(term.index))??;
            let inputs = [Input::Registers(Upper::Any), Input::Registers(index), Input::Absent];
            let (types, constant) = ([inst.ty, term.index.ty], self.stride_of(term) as i64);
            self.apply(&Key { operation: Operation::Index, inputs, types, constant }, 0, Filling::Nothing)?;
        }
        self.add_offset(offset)?;
        let sum = ValueLocation::Register(self.tables.registers[0], self.legaliser.pointer);
        self.set_held(inst.result?, &[sum], Upper::Any);
        Some(())
    }

    /// The instruction that a local is computed by anew at each use, if it is such a one.
    #[inline]
    fn rebuilt_by(&self, value: ir::Value) -> Option<&Op> {
        let ValueKind::Local(local) = value.kind else { return None };
        self.tables.usage[local.index()].rebuilt.then(|| Some(&self.definition(value)?.op))?
    }
}
