//! The meaning of the library routines that a lowering may call.

use super::{Bits, Domain, Evaluator, Lane, Machine, Operation, Unmodelled, Value};
use crate::attrs::Flags;
use crate::key::Key;
use crate::op::Op;
use crate::runtime;
use crate::ty::Ty;

/// The integer types, as libgcc spells them in the names of its routines.
const INTEGER_MODES: [(&str, Ty); 5] =
    [("qi", Ty::I8), ("hi", Ty::I16), ("si", Ty::I32), ("di", Ty::I64), ("ti", Ty::I128)];

/// Between them, these have every routine that compares floats. `__nesf2` is another name for `__eqsf2`.
const COMPARISONS: [Op; 6] = [Op::FOeq, Op::FOlt, Op::FOle, Op::FOgt, Op::FOge, Op::FUno];

impl<D: Domain, M: Machine<D>> Evaluator<'_, D, M> {
    /// Calls a routine by its usual name or by the target's. It must be given the types that it is declared with,
    /// since what it makes of others depends on the calling convention.
    pub(super) fn call_routine(
        &mut self,
        name: &str,
        ty: Ty,
        arguments: &[Value<D>],
    ) -> Result<Value<D>, Unmodelled> {
        let renamed = self.description.runtime_names.iter().filter(|(_, symbol)| symbol == name);
        // A name that the library has means what it does there, whatever is renamed to it.
        let names = [name].into_iter().chain(renamed.map(|(usual, _)| &usual[..]));
        let result = names.filter(|_| !ty.is_vector() && !arguments.is_empty()).find_map(|usual| {
            (self.operation_routine(usual, ty, arguments))
                .or_else(|| self.comparison_routine(usual, ty, arguments))
                .or_else(|| self.integer_routine(usual, ty, arguments))
        });
        let Lane { bits, poison } = result.ok_or_else(|| Unmodelled::Runtime(name.to_owned()))?;
        // The result is in a register, so it is never poison.
        Ok(Value::scalar(ty, Lane::defined(poison.select(self.machine.unknown(bits.width), bits))))
    }

    /// A routine whose arguments and result are exactly those of an operation.
    fn operation_routine(&mut self, name: &str, ty: Ty, arguments: &[Value<D>]) -> Option<Lane<D>> {
        let Self { description, .. } = *self;
        let mut keys = Op::GENERIC.iter().map(|&op| Key::pair(op, ty, arguments[0].ty));
        let key = keys.find(|&key| runtime::routine(key) == Some(name))?;
        let slots = key.op.signature()?.operands.iter();
        let declared = slots.map(|&slot| key.slot_type(slot, description.pointer, description.boolean));
        declared.eq(arguments.iter().map(|value| value.ty)).then_some(())?;
        self.perform(key.op, Flags::empty(), ty, arguments)
    }

    /// Of the result, only how it compares with 0 is promised.
    fn comparison_routine(&mut self, name: &str, ty: Ty, arguments: &[Value<D>]) -> Option<Lane<D>> {
        let [a, b] = arguments else { return None };
        (a.ty == b.ty && holds_an_int(ty)).then_some(())?;
        let name = name.strip_prefix("__ne").map_or(name.to_owned(), |rest| format!("__eq{rest}"));
        let (op, test) = COMPARISONS.into_iter().find_map(|op| {
            let ((routine, test), _) = runtime::comparison(op, a.ty)?;
            (routine == name).then_some((op, test))
        })?;
        let holds = self.perform(op, Flags::empty(), Ty::I1, arguments)?;
        let passes = |bits: Bits<D>| super::integer::result(test, &[bits, bits.like(0)], 1);
        let mut result = self.machine.unknown(ty.bits());
        for usual in [u128::MAX, 0, 1] {
            result = passes(result)?.equals(holds.bits).select(result, result.like(usual));
        }
        Some(Lane { bits: result, poison: holds.poison })
    }

    /// The routines of libgcc that count or move bits, and its arithmetic at every width.
    fn integer_routine(&mut self, name: &str, ty: Ty, arguments: &[Value<D>]) -> Option<Lane<D>> {
        let subject = arguments[0].ty;
        let (mode, _) = INTEGER_MODES.into_iter().find(|&(_, of_mode)| of_mode == subject)?;
        let name = name.strip_prefix("__")?;
        match arguments {
            [value] => {
                let (op, flags) = match name.strip_suffix('2')?.strip_suffix(mode)? {
                    "bswap" if ty == subject => {
                        return self.perform(Op::Bswap, Flags::empty(), ty, arguments);
                    }
                    "neg" if ty == subject => return Some(value.lanes[0].map(|bits| -bits)),
                    "popcount" => (Op::Ctpop, Flags::empty()),
                    "parity" if holds_an_int(ty) => {
                        let count = self.perform(Op::Ctpop, Flags::empty(), subject, arguments)?;
                        return Some(count.map(|bits| bits.resize(1).resize(ty.bits())));
                    }
                    "clz" => (Op::Ctlz, Flags::NONZERO),
                    "ctz" => (Op::Cttz, Flags::NONZERO),
                    _ => return None,
                };
                holds_an_int(ty).then_some(())?;
                Some(self.perform(op, flags, subject, arguments)?.map(|bits| bits.resize(ty.bits())))
            }
            [first, second] if ty == subject => {
                let (op, is_shift) = match name.strip_suffix('3')?.strip_suffix(mode)? {
                    "mul" => (Op::Mul, false),
                    "div" => (Op::SDiv, false),
                    "udiv" => (Op::UDiv, false),
                    "mod" => (Op::SRem, false),
                    "umod" => (Op::URem, false),
                    "ashl" => (Op::Shl, true),
                    "lshr" => (Op::Srl, true),
                    "ashr" => (Op::Sra, true),
                    _ => return None,
                };
                (if is_shift { holds_an_int(second.ty) } else { second.ty == ty }).then_some(())?;
                let operand = second.lanes[0];
                let is_too_far = self.domain.truth(is_shift) & !operand.bits.is_below(ty.bits());
                let operand = operand.map(|bits| bits.resize(ty.bits())).poison_if(is_too_far);
                self.perform(op, Flags::empty(), ty, &[first.clone(), Value::scalar(ty, operand)])
            }
            _ => None,
        }
    }

    fn perform(&mut self, op: Op, flags: Flags, result: Ty, operands: &[Value<D>]) -> Option<Lane<D>> {
        let outcome = Operation { op, subject: result, results: &[result], flags }.apply(operands)?;
        self.machine.undefined_if(outcome.undefined);
        Some(outcome.results[0].lanes[0])
    }
}

/// Whether this can be C's `int`.
fn holds_an_int(ty: Ty) -> bool {
    ty == Ty::I16 || ty == Ty::I32
}
