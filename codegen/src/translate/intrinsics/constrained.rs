//! The constrained intrinsics, which read the rounding mode and may raise exceptions.

use dag_core::op::Op;
use llvm_reader::{self as ir, CastOp, FloatPredicate, IntPredicate, ValueKind};
use smallvec::SmallVec;

use super::Call;
use crate::legalise::{Lanewise, NO_FLAGS, Val};
use crate::translate::Translator;

impl Translator<'_> {
    /// Fills in the predicate of a comparison that has it as its third argument.
    pub(super) fn with_predicate(&mut self, operation: Lanewise, call: Call) -> Option<Lanewise> {
        if !matches!(operation, Lanewise::ICmp(_) | Lanewise::FCmp(_)) {
            return Some(operation);
        }
        let name = match call.value(2).kind {
            ValueKind::Metadata(text) => self.module.metadata_string(text).unwrap_or_default(),
            _ => "".into(),
        };
        let found = match operation {
            Lanewise::ICmp(_) => IntPredicate::named(&name).map(Lanewise::ICmp),
            _ => FloatPredicate::named(&name).map(Lanewise::FCmp),
        };
        if found.is_none() {
            self.legaliser
                .fail(format_args!("`{}` is not a predicate of this comparison", name.escape_debug()));
        }
        found
    }

    /// Pinning the operands and the result keeps the operation in its place, unfolded, even if nothing uses it.
    pub(super) fn constrained(&mut self, operation: Lanewise, signals: bool, call: Call) -> Option<Val> {
        let operation = self.with_predicate(operation, call)?;
        let values = call.arguments.iter().map(|argument| argument.value);
        let operands = self.get_all(values.take_while(|value| value.ty != ir::Type::METADATA));
        let operands: SmallVec<[Val; 3]> =
            operands.iter().map(|operand| self.legaliser.pinned(operand)).collect();
        if signals {
            self.legaliser.signal_if_unordered(&operands);
        }
        let operation = match operation {
            Lanewise::FCmp(predicate) if !signals => Lanewise::QuietCompare(predicate),
            Lanewise::Float(op @ (Op::FMinNum | Op::FMaxNum | Op::FMinimum | Op::FMaximum)) => {
                Lanewise::QuietChoice(op)
            }
            Lanewise::Cast(CastOp::FpToUi) => Lanewise::ExactToUnsigned,
            other => other,
        };
        // Padding lanes could raise exceptions of their own.
        let result = match operands[0].ty.is_vector() {
            true => self.legaliser.unroll(operation, NO_FLAGS, &operands, call.ty),
            false => self.legaliser.scalar_operation(operation, NO_FLAGS, &operands, call.ty),
        };
        Some(self.legaliser.pinned(&result))
    }
}
