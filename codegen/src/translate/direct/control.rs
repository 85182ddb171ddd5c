//! Branches, calls and returns by stencils.

use llvm_reader::{self as ir, FunctionFlags, Op, ValueKind};
use machine::mir::{Opcode, Operand};
use smallvec::SmallVec;

use super::operands::is_scalar;
use crate::blocks::Edge;
use crate::calls::heeded_flags;
use crate::legalise::Upper;
use crate::stencils::{Destination, Filling, Key, Operation, Passed, TransferKey};
use crate::translate::Translator;

impl Translator<'_> {
    /// It leaves the stack as it was.
    pub(super) fn direct_edge(&mut self, successor: ir::BlockId) -> Option<Edge> {
        let (mut edge, first) = (Edge::to(self.entry_of(successor)), self.tables.registers.len());
        for (phi, incoming) in self.phis(successor) {
            if self.is_used(phi) {
                let value = incoming[incoming.partition_point(|entry| entry.block < self.block)].value;
                (is_scalar(value.ty) || self.is_short_vector(value.ty)).then_some(())?;
                self.push_extended(value, self.upper_of_phi(phi))?;
            }
        }
        self.tables.registers.drain(first..).for_each(|vreg| edge.args.push(vreg));
        Some(edge)
    }

    pub(super) fn direct_branch(
        &mut self,
        condition: ir::Value,
        if_true: ir::BlockId,
        if_false: ir::BlockId,
    ) -> Option<()> {
        (if_true != if_false).then_some(())?;
        let (taken, untaken) = (self.direct_edge(if_true)?, self.direct_edge(if_false)?);
        let key = match self.rebuilt_by(condition) {
            Some(&Op::ICmp(predicate, a, b)) if is_scalar(a.ty) => {
                self.with_inputs(Key::new(Operation::BranchIf(predicate), [a.ty; 2]), &[a, b])?
            }
            _ => self.with_inputs(Key::new(Operation::Branch, [condition.ty; 2]), &[condition])?,
        };
        self.apply(&key, 0, Filling::Label(taken.block))?;
        let host = &mut self.legaliser.host;
        host.mir.push(Opcode::Target(self.description.branches.jump), [Operand::Label(untaken.block)]);
        host.close(&[(taken, 1), (untaken, 1)]);
        Some(())
    }

    pub(super) fn direct_call(&mut self, inst: &ir::Inst, call: &ir::Call) -> Option<()> {
        let is_usual = call.bundles.is_empty()
            && !call.flags.intersects(FunctionFlags::RETURNS_TWICE | FunctionFlags::NOCF_CHECK)
            && !inst.flags.contains(ir::Flags::MUSTTAIL)
            && call.callee.ty == ir::Type::ptr(0)
            && !matches!(call.callee.kind, ValueKind::InlineAsm(_));
        let result = passed(inst.ty, &call.return_attributes).filter(|_| is_usual)?;
        let mut arguments = SmallVec::new();
        for argument in &self.body[call.arguments] {
            let passed = passed(argument.value.ty, &argument.attributes)?;
            arguments.push(Passed { upper: self.push(argument.value)?, ..passed });
        }
        let (direct, destination, filling) = match call.callee.kind {
            ValueKind::Global(callee, 0) => {
                let symbol = self.unit.symbols.global(callee);
                (Some(callee), Destination::Symbol(self.facts_for_stencil(symbol)), Filling::Symbol(symbol))
            }
            _ => self.push(call.callee).map(|_| (None, Destination::Register, Filling::Nothing))?,
        };
        let (convention, named) = (
            self.calls().convention_index(call.convention, direct),
            call.variadic.then_some(call.fixed_arguments),
        );
        let key = TransferKey { destination, convention, named, result, arguments };
        let stencil = self.stencils.of_transfer(self.unit, &key)?;
        self.apply_for(inst, stencil, filling)
    }

    pub(super) fn direct_return(&mut self, value: Option<ir::Value>) -> Option<()> {
        let (function, mir) = (self.function, &self.legaliser.host.mir);
        let (convention, incoming) = (mir.convention, mir.incoming_size);
        let mut result = passed(function.return_type, &function.return_attributes)
            .filter(|_| !self.returns_through_pointer())?;
        result.upper = value.map_or(Some(Upper::Any), |value| self.push(value))?;
        let destination = Destination::Caller(self.calls().popped(convention, function.variadic, incoming));
        let named = function.variadic.then_some(0);
        let key = TransferKey { destination, convention, named, result, arguments: SmallVec::new() };
        let stencil = self.stencils.of_transfer(self.unit, &key)?;
        self.copy_stencil(stencil, 0, Filling::Nothing)?;
        self.legaliser.host.close(&[]);
        Some(())
    }
}

#[inline]
fn passed(ty: ir::Type, attributes: &ir::ParamAttributes) -> Option<Passed> {
    let flags = heeded_flags(attributes).filter(|_| is_scalar(ty) || ty == ir::Type::VOID)?;
    Some(Passed { ty, flags: flags.bits(), upper: Upper::Any })
}
