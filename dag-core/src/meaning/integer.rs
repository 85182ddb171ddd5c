//! The meaning of integer operations, on one lane.

use super::{Bits, Domain, Primitive};
use crate::attrs::Flags;
use crate::op::Op;

/// The result of an operation that works lane by lane, or nothing if `op` is another. A comparison gives one bit.
#[inline]
pub(super) fn result<D: Domain>(op: Op, operands: &[Bits<D>], width: u32) -> Option<Bits<D>> {
    let a = operands[0];
    let b = operands.get(1).copied().unwrap_or(a);
    let saturated = || a.is_negative().select(a.sign_mask(), !a.sign_mask());
    Some(match op {
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a * b,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl => a << b,
        Op::Srl => a >> b,
        Op::Sra => a.sra(b),
        Op::MulHiS => a.binary(Primitive::MulHighSigned, b),
        Op::MulHiU => a.binary(Primitive::MulHighUnsigned, b),
        Op::SDiv => a.binary(Primitive::SDiv, b),
        Op::UDiv => a.binary(Primitive::UDiv, b),
        Op::SRem => a.binary(Primitive::SRem, b),
        Op::URem => a.binary(Primitive::URem, b),
        Op::SMin => a.slt(b).select(a, b),
        Op::SMax => a.slt(b).select(b, a),
        Op::UMin => a.ult(b).select(a, b),
        Op::UMax => a.ult(b).select(b, a),
        Op::SAddSat => signed_overflow(Op::Add, a, b).select(saturated(), a + b),
        Op::SSubSat => signed_overflow(Op::Sub, a, b).select(saturated(), a - b),
        Op::UAddSat => unsigned_overflow(Op::Add, a, b).select(a.like(u128::MAX), a + b),
        Op::USubSat => a.ult(b).select(a.like(0), a - b),
        Op::Rotl => funnel_left(a, a, b),
        Op::Rotr => funnel_right(a, a, b),
        Op::Fshl => funnel_left(a, b, operands[2]),
        Op::Fshr => funnel_right(a, b, operands[2]),
        Op::Abs => a.is_negative().select(-a, a),
        Op::Ctpop => a.unary(Primitive::Popcount),
        Op::Ctlz => a.unary(Primitive::LeadingZeros),
        Op::Cttz => a.unary(Primitive::TrailingZeros),
        Op::Bswap if a.width.is_multiple_of(8) => a.swap_bytes(),
        Op::BitReverse => a.unary(Primitive::Reverse),
        Op::SAddOverflows => signed_overflow(Op::Add, a, b),
        Op::SSubOverflows => signed_overflow(Op::Sub, a, b),
        Op::SMulOverflows => signed_overflow(Op::Mul, a, b),
        Op::UAddOverflows => unsigned_overflow(Op::Add, a, b),
        Op::UMulOverflows => unsigned_overflow(Op::Mul, a, b),
        Op::Eq => a.equals(b),
        Op::Ne => !a.equals(b),
        Op::Slt => a.slt(b),
        Op::Sle => !b.slt(a),
        Op::Sgt => b.slt(a),
        Op::Sge => !a.slt(b),
        Op::Ult => a.ult(b),
        Op::Ule => !b.ult(a),
        Op::Ugt => b.ult(a),
        Op::Uge => !a.ult(b),
        Op::Zext | Op::Trunc => a.resize(width),
        Op::Sext => a.resize_signed(width),
        Op::AnyExt => a.resize_any(width),
        _ => return None,
    })
}

/// When `result` is poison although no operand is.
pub(super) fn poison<D: Domain>(op: Op, flags: Flags, operands: &[Bits<D>], result: Bits<D>) -> Bits<D> {
    let a = operands[0];
    let b = operands.get(1).copied().unwrap_or(a);
    let mut poison = match op {
        Op::Shl | Op::Srl | Op::Sra => !b.is_below(a.width),
        _ => a.domain.truth(false),
    };
    if flags.is_empty() {
        return poison;
    }
    for flag in flags {
        let broken = match (flag, op) {
            (Flags::NSW, Op::Add | Op::Sub | Op::Mul) => signed_overflow(op, a, b),
            (Flags::NUW, Op::Add | Op::Sub | Op::Mul) => unsigned_overflow(op, a, b),
            (Flags::NSW, Op::Shl) => !result.sra(b).equals(a),
            (Flags::NUW, Op::Shl) => !(result >> b).equals(a),
            (Flags::NSW, Op::Trunc) => !result.resize_signed(a.width).equals(a),
            (Flags::NUW, Op::Trunc) => !result.resize(a.width).equals(a),
            (Flags::NSW, Op::Abs) => a.equals(a.sign_mask()),
            (Flags::EXACT, Op::Srl | Op::Sra) => !(result << b).equals(a),
            (Flags::EXACT, Op::SDiv) => !a.binary(Primitive::SRem, b).is(0),
            (Flags::EXACT, Op::UDiv) => !a.binary(Primitive::URem, b).is(0),
            (Flags::DISJOINT, Op::Or) => !(a & b).is(0),
            (Flags::NNEG, Op::Zext) => a.is_negative(),
            (Flags::NONZERO, Op::Ctlz | Op::Cttz) => a.is(0),
            _ => continue,
        };
        poison = poison | broken;
    }
    poison
}

/// Both results of an operation that has two, or nothing if `op` is another. A carry is one bit.
pub(super) fn pair<D: Domain>(op: Op, operands: &[Bits<D>]) -> Option<[Bits<D>; 2]> {
    let [a, b, ..] = *operands else { return None };
    Some(match op {
        Op::SDivRem => [a.binary(Primitive::SDiv, b), a.binary(Primitive::SRem, b)],
        Op::UDivRem => [a.binary(Primitive::UDiv, b), a.binary(Primitive::URem, b)],
        Op::SMulLoHi => [a * b, a.binary(Primitive::MulHighSigned, b)],
        Op::UMulLoHi => [a * b, a.binary(Primitive::MulHighUnsigned, b)],
        Op::AddCarry => {
            let carry = (!operands[2].is(0)).resize(a.width);
            [a + b + carry, unsigned_overflow(Op::Add, a, b) | unsigned_overflow(Op::Add, a + b, carry)]
        }
        Op::SubBorrow => {
            let borrow = (!operands[2].is(0)).resize(a.width);
            [a - b - borrow, a.ult(b) | (a - b).ult(borrow)]
        }
        Op::AddParts => {
            let carry = unsigned_overflow(Op::Add, a, operands[2]).resize(a.width);
            [a + operands[2], b + operands[3] + carry]
        }
        Op::SubParts => [a - operands[2], b - operands[3] - a.ult(operands[2]).resize(a.width)],
        Op::ShlParts | Op::SrlParts | Op::SraParts => shift_parts(op, a, b, operands[2]),
        _ => return None,
    })
}

fn shift_parts<D: Domain>(op: Op, low: Bits<D>, high: Bits<D>, amount: Bits<D>) -> [Bits<D>; 2] {
    let width = low.like(low.width.into());
    let (short, rest, excess) = (amount.ult(width), width - amount, amount - width);
    match op {
        Op::ShlParts => [low << amount, short.select(high << amount | low >> rest, low << excess)],
        Op::SrlParts => [short.select(low >> amount | high << rest, high >> excess), high >> amount],
        _ => [short.select(low >> amount | high << rest, high.sra(excess)), high.sra(amount)],
    }
}

fn signed_overflow<D: Domain>(op: Op, a: Bits<D>, b: Bits<D>) -> Bits<D> {
    match op {
        Op::Add => ((a ^ (a + b)) & (b ^ (a + b))).is_negative(),
        Op::Sub => ((a ^ b) & (a ^ (a - b))).is_negative(),
        _ => !a.binary(Primitive::MulHighSigned, b).equals((a * b).is_negative().resize_signed(a.width)),
    }
}

fn unsigned_overflow<D: Domain>(op: Op, a: Bits<D>, b: Bits<D>) -> Bits<D> {
    match op {
        Op::Add => (a + b).ult(a),
        Op::Sub => a.ult(b),
        _ => !a.binary(Primitive::MulHighUnsigned, b).is(0),
    }
}

/// An amount modulo its width, and what that leaves of the width.
fn funnel_amounts<D: Domain>(amount: Bits<D>) -> (Bits<D>, Bits<D>) {
    let width = u128::from(amount.width);
    let reduced = match width.is_power_of_two() {
        true => amount & amount.like(width - 1),
        false => amount.binary(Primitive::URem, amount.like(width)),
    };
    (reduced, amount.like(width) - reduced)
}

fn funnel_left<D: Domain>(high: Bits<D>, low: Bits<D>, amount: Bits<D>) -> Bits<D> {
    let (amount, rest) = funnel_amounts(amount);
    high << amount | low >> rest
}

fn funnel_right<D: Domain>(high: Bits<D>, low: Bits<D>, amount: Bits<D>) -> Bits<D> {
    let (amount, rest) = funnel_amounts(amount);
    low >> amount | high << rest
}
