//! Local identities that keep circuits small, and make equal computations the same gate.

use dag_core::meaning::{Domain, FloatPrimitive, Primitive};
use dag_core::ty::low_mask;

use super::circuit::{GateKind, Wire};

/// A simpler wire with the same value. If there is none, the operands are left in their normal order.
/// Where there are fewer than three, the last is repeated.
pub fn simplify<'c>(primitive: Primitive, width: u32, operands: &mut [Wire<'c>; 3]) -> Option<Wire<'c>> {
    use Primitive::*;
    let [mut a, mut b, c] = *operands;
    let (mut known_a, mut known_b) = (a.known(), b.known());
    if let (Some(x), Some(y)) = (known_a, known_b)
        && !matches!(primitive, Choice(_))
        && let Some(z) = c.known()
    {
        return Some(a.domain.bits(width, primitive.evaluate(width, a.width, x, y, z)));
    }
    let commutes = matches!(
        primitive,
        Add | Mul
            | MulHighUnsigned
            | MulHighSigned
            | And
            | Or
            | Xor
            | Eq
            | Float(FloatPrimitive::Add | FloatPrimitive::Mul | FloatPrimitive::MulAdd)
    );
    if commutes && known_b.is_none() && (known_a.is_some() || a.raw > b.raw) {
        (a, b, known_a, known_b) = (b, a, known_b, known_a);
        (operands[0], operands[1]) = (a, b);
    }
    match (primitive, known_b) {
        (If, _) => choose(a, known_a, b, c),
        (Extract(low), _) => extract(a, low.into(), width),
        (Concat, _) => concat(a, b, known_b),
        (Not, _) => parts(a, Not).map(|[inner, ..]| inner),
        (ZeroExtend | SignExtend, _) => match parts(a, ZeroExtend) {
            Some([inner, ..]) => Some(inner.resize(width)),
            None => parts(a, primitive).map(|[inner, ..]| inner.resize_signed(width)),
        },
        // IEEE 754 defines a difference so, and a solver can't see that.
        (Float(FloatPrimitive::Sub), _) => Some(a.binary(Float(FloatPrimitive::Add), b ^ b.sign_mask())),
        (Float(_) | Choice(_), _) => None,
        (_, Some(constant)) => with_constant(primitive, a, b, constant),
        (And | Or, _) if a.raw == b.raw => Some(a),
        (Xor | Sub, _) if a.raw == b.raw => Some(a.like(0)),
        (Eq | Ult | Slt, _) if a.raw == b.raw => Some(a.domain.truth(primitive == Eq)),
        (And | Or | Eq, _) if parts(b, Not).is_some_and(|[inner, ..]| inner.raw == a.raw) => {
            Some(a.domain.bits(width, if primitive == Or { u128::MAX } else { 0 }))
        }
        (Sub, _) => {
            let ((base_a, offset_a), (base_b, offset_b)) = (base_and_offset(a), base_and_offset(b));
            (base_a.raw == base_b.raw)
                .then(|| a.like(offset_a.wrapping_sub(offset_b)))
                .or_else(|| remainder(a, b))
        }
        _ => None,
    }
}

/// The operands of `wire`, if it is made by `primitive`.
fn parts(wire: Wire<'_>, primitive: Primitive) -> Option<[Wire<'_>; 2]> {
    let gate = wire.domain.gate(wire.raw);
    if gate.kind != GateKind::Apply(primitive) {
        return None;
    }
    Some([wire.domain.wire(gate.operands[0]), wire.domain.wire(gate.operands[1])])
}

fn base_and_offset(wire: Wire<'_>) -> (Wire<'_>, u128) {
    parts(wire, Primitive::Add).and_then(|[base, offset]| Some((base, offset.known()?))).unwrap_or((wire, 0))
}

/// `a - a / b * b` is the remainder, for a divisor of 0 too. A solver can't see that past a dozen bits.
fn remainder<'c>(dividend: Wire<'c>, product: Wire<'c>) -> Option<Wire<'c>> {
    use Primitive::*;
    let [x, y] = parts(product, Mul)?;
    [(x, y, UDiv, URem), (y, x, UDiv, URem), (x, y, SDiv, SRem), (y, x, SDiv, SRem)].into_iter().find_map(
        |(quotient, factor, divide, rest)| {
            let [a, b] = parts(quotient, divide)?;
            (a.raw == dividend.raw && b.raw == factor.raw).then(|| a.binary(rest, b))
        },
    )
}

fn with_constant<'c>(primitive: Primitive, a: Wire<'c>, b: Wire<'c>, constant: u128) -> Option<Wire<'c>> {
    use Primitive::*;
    let ones = constant == low_mask(b.width);
    match (primitive, constant) {
        (Add | Sub | Or | Xor | Shl | Srl | Sra, 0) | (Mul, 1) => Some(a),
        (And | Mul, 0) => Some(b),
        (Ult, 0) => Some(a.domain.truth(false)),
        (And, _) if ones => Some(a),
        (And, _) => {
            let [inner, flipped] = parts(a, Xor)?;
            (flipped.known()? & constant == 0).then(|| inner & b)
        }
        (Or, _) if ones => Some(b),
        (Xor, _) if ones => Some(!a),
        (Shl | Srl, _) if constant >= a.width.into() => Some(a.like(0)),
        (Sub, _) => Some(a + -b),
        (Add, _) => match base_and_offset(a) {
            (_, 0) => None,
            (base, offset) => Some(base + a.like(offset.wrapping_add(constant))),
        },
        (Eq, _) if a.width == 1 => Some(if ones { a } else { !a }),
        (Eq, _) => {
            let [narrow, _] = parts(a, ZeroExtend)?;
            Some(if constant > low_mask(narrow.width) { a.domain.truth(false) } else { narrow.is(constant) })
        }
        _ => None,
    }
}

fn choose<'c>(test: Wire<'c>, known: Option<u128>, yes: Wire<'c>, no: Wire<'c>) -> Option<Wire<'c>> {
    if known == Some(1) || yes.raw == no.raw {
        return Some(yes);
    }
    if known == Some(0) {
        return Some(no);
    }
    if let Some([inner, _]) = parts(test, Primitive::Not) {
        return Some(inner.select(no, yes));
    }
    match (yes.width, yes.known(), no.known()) {
        (_, Some(1), Some(0)) => Some(test.resize(yes.width)),
        (1, Some(0), _) => Some(!test & no),
        (1, Some(_), _) => Some(test | no),
        (1, _, Some(0)) => Some(test & yes),
        (1, _, Some(_)) => Some(!test | yes),
        _ => None,
    }
}

fn extract(whole: Wire<'_>, low: u32, width: u32) -> Option<Wire<'_>> {
    let gate = whole.domain.gate(whole.raw);
    let GateKind::Apply(primitive) = gate.kind else { return None };
    let (first, second) = (whole.domain.wire(gate.operands[0]), whole.domain.wire(gate.operands[1]));
    match primitive {
        Primitive::Extract(from) => Some(first.extract(low + u32::from(from), width)),
        Primitive::Concat | Primitive::ZeroExtend | Primitive::SignExtend if low + width <= first.width => {
            Some(first.extract(low, width))
        }
        Primitive::Concat if low >= first.width => Some(second.extract(low - first.width, width)),
        Primitive::Concat => {
            let lower = first.extract(low, first.width - low);
            Some(lower.below(second.extract(0, width - lower.width)))
        }
        Primitive::ZeroExtend if low >= first.width => Some(whole.domain.bits(width, 0)),
        Primitive::ZeroExtend if low == 0 => Some(first.resize(width)),
        Primitive::SignExtend if low == 0 => Some(first.resize_signed(width)),
        _ => None,
    }
}

fn concat<'c>(low: Wire<'c>, high: Wire<'c>, known_high: Option<u128>) -> Option<Wire<'c>> {
    let width = low.width + high.width;
    if known_high == Some(0) {
        return Some(low.resize(width));
    }
    let (first, second) = (low.domain.gate(low.raw), low.domain.gate(high.raw));
    match (first.kind, second.kind) {
        (GateKind::Apply(Primitive::Extract(from)), GateKind::Apply(Primitive::Extract(next)))
            if first.operands == second.operands && u32::from(from) + low.width == u32::from(next) =>
        {
            Some(low.domain.wire(first.operands[0]).extract(from.into(), width))
        }
        _ => None,
    }
}
