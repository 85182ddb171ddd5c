//! The meaning of floating-point operations, on one lane of bit patterns.

use super::{Bits, Domain, FloatPrimitive, Format, Lane, Primitive, Rounding};
use crate::attrs::Flags;
use crate::op::Op;

/// The numbers of the choices that one operation may make about the same bits. Lower ones are those of lanes.
pub const WHICH_NAN: u8 = 128;
const WHICH_ZERO: u8 = 129;

impl<D: Domain> Bits<D> {
    fn magnitude(self) -> Self {
        self & self.like(u128::MAX >> (129 - self.width))
    }

    pub fn is_nan(self) -> Self {
        self.like(Format(self.width).infinity()).ult(self.magnitude())
    }

    fn is_infinite(self) -> Self {
        self.magnitude().is(Format(self.width).infinity())
    }

    /// An integer that orders as the float does, with -0 just below 0.
    fn rank(self) -> Self {
        self.is_negative().select(!self.magnitude(), self)
    }

    /// A NaN's sign and the leading bits of its payload, in the format of `width` bits.
    pub fn nan_of_width(self, width: u32) -> Self {
        if width == self.width {
            return self;
        }
        let payload_bits = |format: Format| format.fraction_bits() - format.integer_bit().count_ones();
        let (from, to) = (payload_bits(Format(self.width)), payload_bits(Format(width)));
        let kept = from.min(to);
        let payload = self.extract(from - kept, kept).resize(width);
        let sign = self.is_negative().select(payload.sign_mask(), payload.like(0));
        sign | payload.like(Format(width).infinity()) | payload << payload.like((to - kept).into())
    }

    /// These bits, or in place of a NaN one that LLVM allows. That has either sign, and is quiet with no payload, or
    /// has the payload of a NaN among `operands`, which may have been quieted.
    fn or_another_nan(self, operands: &[Self]) -> Self {
        let is_nan = self.is_nan();
        if is_nan.known() == Some(0) {
            return self;
        }
        let (choice, quiet) = (self.choice(WHICH_NAN, self.width), self.like(Format(self.width).quiet_nan()));
        let chosen = choice.magnitude();
        let is_inherited = operands.iter().fold(self.domain.truth(false), |found, operand| {
            let own = operand.magnitude().nan_of_width(self.width);
            found | operand.is_nan() & (chosen.equals(own) | chosen.equals(own | quiet))
        });
        let magnitude = (is_inherited & choice.is_nan()).select(chosen, quiet);
        is_nan.select(magnitude | choice & self.sign_mask(), self)
    }

    fn or_any_zero(self) -> Self {
        let sign = self.choice(WHICH_ZERO, self.width) & self.sign_mask();
        self.magnitude().is(0).select(self ^ (self & self.sign_mask()) | sign, self)
    }
}

fn both_zero<D: Domain>(a: Bits<D>, b: Bits<D>) -> Bits<D> {
    (a | b).magnitude().is(0)
}

fn unordered<D: Domain>(a: Bits<D>, b: Bits<D>) -> Bits<D> {
    a.is_nan() | b.is_nan()
}

fn less<D: Domain>(a: Bits<D>, b: Bits<D>) -> Bits<D> {
    !unordered(a, b) & !both_zero(a, b) & a.rank().slt(b.rank())
}

fn equal<D: Domain>(a: Bits<D>, b: Bits<D>) -> Bits<D> {
    !unordered(a, b) & (a.equals(b) | both_zero(a, b))
}

/// The result of `op`, or nothing if it isn't a floating-point operation. A comparison gives one bit.
pub(super) fn result<D: Domain>(op: Op, flags: Flags, operands: &[Bits<D>], width: u32) -> Option<Lane<D>> {
    let a = operands[0];
    let mut lane = match op {
        Op::FpToSi | Op::FpToUi => to_integer(op == Op::FpToSi, a, width),
        _ => Lane::defined(compare(op, operands).or_else(|| compute(op, operands, width))?),
    };
    if flags.is_empty() {
        return Some(lane);
    }
    let takes_floats = !matches!(op, Op::SiToFp | Op::UiToFp);
    let gives_float = lane.bits.width > 1 && !matches!(op, Op::FpToSi | Op::FpToUi);
    let inputs = operands.iter().copied().filter(|_| takes_floats);
    for float in inputs.chain(gives_float.then_some(lane.bits)) {
        lane = lane.poison_if(excluded(flags, float));
    }
    if flags.contains(Flags::NNEG) && op == Op::UiToFp {
        lane = lane.poison_if(a.is_negative());
    }
    Some(if gives_float { loosen_zero(flags, lane) } else { lane })
}

/// Whether `nnan` or `ninf` rules these bits out.
pub(super) fn excluded<D: Domain>(flags: Flags, float: Bits<D>) -> Bits<D> {
    let no = float.domain.truth(false);
    let nan = if flags.contains(Flags::NNAN) { float.is_nan() } else { no };
    nan | if flags.contains(Flags::NINF) { float.is_infinite() } else { no }
}

pub(super) fn loosen_zero<D: Domain>(flags: Flags, lane: Lane<D>) -> Lane<D> {
    if flags.contains(Flags::NSZ) { lane.map(Bits::or_any_zero) } else { lane }
}

fn compare<D: Domain>(op: Op, operands: &[Bits<D>]) -> Option<Bits<D>> {
    let [a, b] = *operands else { return None };
    Some(match op {
        Op::FOeq => equal(a, b),
        Op::FUne => !equal(a, b),
        Op::FUno => unordered(a, b),
        Op::FOrd => !unordered(a, b),
        Op::FUeq => unordered(a, b) | equal(a, b),
        Op::FOne => !(unordered(a, b) | equal(a, b)),
        Op::FOlt => less(a, b),
        Op::FOgt => less(b, a),
        Op::FUge => !less(a, b),
        Op::FUle => !less(b, a),
        Op::FUlt => unordered(a, b) | less(a, b),
        Op::FUgt => unordered(a, b) | less(b, a),
        Op::FOge => !(unordered(a, b) | less(a, b)),
        Op::FOle => !(unordered(a, b) | less(b, a)),
        _ => return None,
    })
}

fn compute<D: Domain>(op: Op, operands: &[Bits<D>], width: u32) -> Option<Bits<D>> {
    use FloatPrimitive::*;
    let a = operands[0];
    let primitive = match op {
        Op::FNeg => return Some(a ^ a.sign_mask()),
        Op::FAbs => return Some(a.magnitude()),
        Op::FCopySign => return Some(a.magnitude() | operands[1] & a.sign_mask()),
        Op::FMinNum | Op::FMaxNum | Op::FMinimum | Op::FMaximum => return Some(extreme(op, a, operands[1])),
        Op::SiToFp => return Some(Bits::apply(Primitive::Float(FromSigned), width, operands)),
        Op::UiToFp => return Some(Bits::apply(Primitive::Float(FromUnsigned), width, operands)),
        Op::FAdd => Add,
        Op::FSub => Sub,
        Op::FMul => Mul,
        Op::FDiv => Div,
        Op::FRem => Rem,
        Op::Fma => MulAdd,
        Op::FSqrt => Sqrt,
        Op::FFloor => ToIntegral(Rounding::Down),
        Op::FCeil => ToIntegral(Rounding::Up),
        Op::FTrunc => ToIntegral(Rounding::TowardZero),
        Op::FRint => ToIntegral(Rounding::NearestEven),
        Op::FRound => ToIntegral(Rounding::NearestAway),
        Op::FpExt | Op::FpTrunc => Convert,
        Op::FSin => Sin,
        Op::FCos => Cos,
        Op::FExp2 => Exp2,
        Op::FLog2 => Log2,
        _ => return None,
    };
    Some(Bits::apply(Primitive::Float(primitive), width, operands).or_another_nan(operands))
}

fn extreme<D: Domain>(op: Op, a: Bits<D>, b: Bits<D>) -> Bits<D> {
    let a_is_less = a.rank().slt(b.rank());
    let (least, greatest) = (a_is_less.select(a, b), a_is_less.select(b, a));
    let ordered = if matches!(op, Op::FMinNum | Op::FMinimum) { least } else { greatest };
    let bits = if matches!(op, Op::FMinimum | Op::FMaximum) {
        unordered(a, b).select(a.like(Format(a.width).quiet_nan()), ordered)
    } else {
        let either = (both_zero(a, b) & !a.equals(b)).select(ordered.or_any_zero(), ordered);
        a.is_nan().select(b, b.is_nan().select(a, either))
    };
    bits.or_another_nan(&[a, b])
}

fn to_integer<D: Domain>(signed: bool, a: Bits<D>, width: u32) -> Lane<D> {
    let format = Format(a.width);
    let (primitive, fits) = if signed {
        let limit = a.like(format.power_of_two(width as i32 - 1));
        let whole = a.unary(Primitive::Float(FloatPrimitive::ToIntegral(Rounding::TowardZero)));
        let is_least = whole.equals(limit | a.sign_mask()) & !a.is_infinite();
        (FloatPrimitive::ToSigned, a.magnitude().ult(limit) | is_least)
    } else {
        let limit = a.like(format.power_of_two(width as i32));
        (FloatPrimitive::ToUnsigned, a.ult(limit) | a.magnitude().ult(a.like(format.power_of_two(0))))
    };
    let bits = Bits::apply(Primitive::Float(primitive), width, &[a]);
    Lane { bits: fits.select(bits, bits.like(0)), poison: !fits }
}
