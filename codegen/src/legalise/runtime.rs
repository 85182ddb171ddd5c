//! Calls of the library routines that do arithmetic on types without registers.

use dag_core::op::Op;
use dag_core::ty::Ty;
use dag_core::{Key, runtime};
use llvm_reader::{self as ir, FloatKind, TypeKind, VERBATIM};

use super::float::is_double_double;
use super::value::{Part, Upper, Val};
use super::{Host, Legaliser};

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    /// C's `int`.
    pub(crate) fn c_int(&self) -> ir::Type {
        ir::Type::int(self.description.int.bits())
    }

    /// The integer type in which the runtime computes or converts `ty`, unless that is too wide. It has `long long`
    /// everywhere, and any integer of two words.
    pub(crate) fn runtime_integer(&self, ty: ir::Type) -> Option<ir::Type> {
        let bits = self.bits(ty).max(self.int_shape(self.bits(ty)).part.bits()).max(32).next_power_of_two();
        (bits <= (2 * self.word.bits()).max(64)).then(|| ir::Type::int(bits))
    }

    /// Multiplies or divides in the type `whole`, which `runtime_integer` gave.
    pub(super) fn call_on_integers(
        &mut self,
        op: Op,
        operands: [&Val; 2],
        whole: ir::Type,
        upper: Upper,
    ) -> Val {
        let widened = operands.map(|operand| self.int_cast(operand, whole, upper));
        let result = self.call_operation(op, &widened, whole);
        Val { upper, ..self.int_cast(&result, operands[0].ty, Upper::Any) }
    }

    /// Shifts in the type `whole`, which `runtime_integer` gave.
    pub(super) fn call_shift(
        &mut self,
        op: Op,
        value: &Val,
        amount: &Val,
        whole: ir::Type,
        upper: Upper,
    ) -> Val {
        let operands = [self.int_cast(value, whole, upper), self.int_cast(amount, self.c_int(), Upper::Zero)];
        let name = runtime::shift(op, self.runtime_type(whole));
        let result = self.call_arithmetic(name, &operands, whole);
        Val { upper, ..self.int_cast(&result, value.ty, Upper::Any) }
    }

    /// The type by which the runtime knows a scalar. Void, after refusing it, if it has no such type.
    pub(super) fn runtime_type(&mut self, ty: ir::Type) -> Ty {
        match ty.kind() {
            TypeKind::Float(kind @ (FloatKind::Float | FloatKind::Double | FloatKind::Fp128)) => {
                Ty::float(kind.bits())
            }
            TypeKind::Float(FloatKind::PpcFp128) => Ty::F128,
            TypeKind::Float(FloatKind::X86Fp80) if let Some(legal) = self.float_type(ty) => legal,
            TypeKind::Int(bits @ (32 | 64 | 128)) => Ty::int(bits),
            _ => {
                let ty = self.types.display(ty);
                self.unsupported(format_args!("arithmetic on `{ty}` for this target"));
                Ty::VOID
            }
        }
    }

    /// Calls a routine without effects, which has a name unless `runtime_type` refused one of the types.
    pub(super) fn call_arithmetic(&mut self, name: Option<&str>, operands: &[Val], result: ir::Type) -> Val {
        let Some(name) = name else {
            self.unsupported("this operation on these types");
            return self.zero(result);
        };
        // The runtime has the same letters for either format of 128 bits, but the C library doesn't.
        match name.strip_suffix("f128").filter(|_| is_double_double(result)) {
            Some(stem) => self.call_runtime(&format!("{stem}l"), operands, result),
            // The target's own names are for the other format.
            None if operands.iter().map(|operand| operand.ty).chain([result]).any(is_double_double) => {
                self.call_runtime(&format!("{VERBATIM}{name}"), operands, result)
            }
            None => self.call_runtime(name, operands, result),
        }
    }

    /// Calls the routine that performs `op`.
    pub(super) fn call_operation(&mut self, op: Op, operands: &[Val], result: ir::Type) -> Val {
        let key = Key::pair(op, self.runtime_type(result), self.runtime_type(operands[0].ty));
        self.call_arithmetic(runtime::routine(key), operands, result)
    }

    /// A comparison of floats, as 0 or 1.
    pub(super) fn soft_compare(&mut self, op: Op, operands: &[Val; 2]) -> Part {
        let tests = runtime::comparison(op, self.runtime_type(operands[0].ty));
        let mut holds = self.constant(self.boolean, 0);
        for (name, test) in tests.into_iter().flat_map(|(first, second)| [first].into_iter().chain(second)) {
            let order =
                self.call_runtime(name, operands, ir::Type::int(self.description.comparison_result.bits()));
            let (order, zero) = (self.extended(&order, Upper::Sign), self.zero(order.ty));
            let passes = self.compare_words(test, &order.parts, &zero.parts);
            holds = self.op(Op::Or, holds, passes);
        }
        holds
    }
}
