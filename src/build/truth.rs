//! Many languages give a comparison as an integer, and branch on whether that is zero. An optimiser would see through
//! this, and the code generator expects that one has. So the builder goes back to the `Bool`.

use llvm_reader::{self as ir, BinaryOp, CastOp, LocalId, Op, ValueKind};

use super::function::Operand;
use super::misuse::Checks;
use super::{Binary, Comparison, FunctionBuilder, Type, Value};

impl FunctionBuilder<'_> {
    /// Converts a `Bool` to an integer, which is dropped if nothing needs more than the `Bool`.
    pub(super) fn widen(&mut self, truth: ir::Value, to: Type) -> Checks<LocalId> {
        let widened = self.compute(to, Op::Cast(CastOp::ZExt, truth))?;
        self.draft.values[widened.index()].truth = Some(truth.kind);
        Ok(widened)
    }

    /// Gives the result if this is logic on two widened `Bool`s.
    pub(super) fn combine_truths(
        &mut self,
        operation: Binary,
        left: Value,
        right: Value,
    ) -> Checks<Option<LocalId>> {
        let op = match operation {
            Binary::And => BinaryOp::And,
            Binary::Or => BinaryOp::Or,
            Binary::Xor => BinaryOp::Xor,
            _ => return Ok(None),
        };
        let (left, right) = (self.inspect(left)?, self.inspect(right)?);
        let Some((a, b)) = self.truth_of(left).zip(self.truth_of(right)).filter(|_| left.ty == right.ty)
        else {
            return Ok(None);
        };
        let both = self.compute(Type::Bool, Op::Binary(op, a, b))?;
        self.widen(self.own(both).ir, left.ty).map(Some)
    }

    /// Gives the result if this asks whether a widened `Bool` is zero.
    pub(super) fn test_truth(
        &mut self,
        comparison: Comparison,
        left: Value,
        right: Value,
    ) -> Checks<Option<LocalId>> {
        if !matches!(comparison, Comparison::Equal | Comparison::NotEqual) {
            return Ok(None);
        }
        let (left, right) = (self.inspect(left)?, self.inspect(right)?);
        let Some(truth) = self.truth_of(left).filter(|_| right.ir == left.ty.zero()) else { return Ok(None) };
        if comparison == Comparison::Equal {
            return self.compute(Type::Bool, Op::Binary(BinaryOp::Xor, truth, Type::Bool.int(1)?)).map(Some);
        }
        self.check_open().map(|()| Some(self.id_of(Operand { ty: Type::Bool, ir: truth })))
    }

    fn truth_of(&self, operand: Operand) -> Option<ir::Value> {
        let ValueKind::Local(id) = operand.ir.kind else { return None };
        self.draft.values[id.index()].truth.map(|kind| ir::Value { ty: ir::Type::BOOL, kind })
    }
}
