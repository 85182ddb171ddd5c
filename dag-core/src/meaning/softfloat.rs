//! IEEE arithmetic on bit patterns, rounding to nearest.

use rustc_apfloat::ieee::{Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round};

use crate::ty::{low_mask, sign_extend};

/// Every NaN that one of these gives is `Format::quiet_nan`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatPrimitive {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    MulAdd,
    Sqrt,
    ToIntegral(Rounding),
    Convert,
    FromSigned,
    FromUnsigned,
    /// Towards zero. What it gives out of range depends on the domain.
    ToSigned,
    ToUnsigned,
    Sin,
    Cos,
    Exp2,
    Log2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    Down,
    Up,
    TowardZero,
    NearestEven,
    NearestAway,
}

/// The layout of the floating-point type that has this many bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format(pub u32);

impl Format {
    pub fn exponent_bits(self) -> u32 {
        match self.0 {
            16 => 5,
            32 => 8,
            64 => 11,
            _ => 15,
        }
    }

    /// The bits below the exponent.
    pub fn fraction_bits(self) -> u32 {
        self.0 - 1 - self.exponent_bits()
    }

    /// The leading bit of the significand, in the one format that stores it.
    pub fn integer_bit(self) -> u128 {
        if self.0 == 80 { 1 << 63 } else { 0 }
    }

    pub fn infinity(self) -> u128 {
        low_mask(self.exponent_bits()) << self.fraction_bits() | self.integer_bit()
    }

    pub fn quiet_nan(self) -> u128 {
        self.infinity() | self.infinity() >> 1 & low_mask(self.fraction_bits())
    }

    /// Two to the power of `exponent`, which is not below that of the least normal number.
    pub fn power_of_two(self, exponent: i32) -> u128 {
        let biased = low_mask(self.exponent_bits() - 1).saturating_add_signed(exponent.into());
        (biased << self.fraction_bits() | self.integer_bit()).min(self.infinity())
    }
}

macro_rules! in_format {
    ($width:expr, $function:ident $(::<$other:ty>)? ($($argument:expr),*)) => {
        match $width {
            16 => $function::<Half $(, $other)?>($($argument),*),
            32 => $function::<Single $(, $other)?>($($argument),*),
            64 => $function::<Double $(, $other)?>($($argument),*),
            80 => $function::<X87DoubleExtended $(, $other)?>($($argument),*),
            _ => $function::<Quad $(, $other)?>($($argument),*),
        }
    };
}

impl FloatPrimitive {
    pub(super) fn evaluate(self, width: u32, from: u32, operands: [u128; 3]) -> u128 {
        use FloatPrimitive::*;
        let through_host = |function: fn(f64) -> f64| {
            let argument = f64::from_bits(convert(from, 64, operands[0]) as u64);
            convert(64, width, function(argument).to_bits().into())
        };
        match self {
            Convert => convert(from, width, operands[0]),
            ToSigned | ToUnsigned => in_format!(from, to_integer(self == ToSigned, operands[0])),
            Sin => through_host(f64::sin),
            Cos => through_host(f64::cos),
            Exp2 => through_host(f64::exp2),
            Log2 => through_host(f64::log2),
            _ => in_format!(width, arithmetic(self, from, operands)),
        }
    }
}

fn to_bits<F: Float>(value: F) -> u128 {
    if value.is_nan() { Format(F::BITS as u32).quiet_nan() } else { value.to_bits() }
}

/// Every format fits the widest exactly, so going through it rounds once.
fn convert(from: u32, to: u32, bits: u128) -> u128 {
    fn widen<F: FloatConvert<Quad>>(bits: u128) -> Quad {
        F::from_bits(bits).convert(&mut false).value
    }
    fn narrow<F: Float, Wide: FloatConvert<F>>(value: Wide) -> u128 {
        to_bits(value.convert(&mut false).value)
    }
    let wide = in_format!(from, widen(bits));
    in_format!(to, narrow::<Quad>(wide))
}

fn to_integer<F: Float>(signed: bool, bits: u128) -> u128 {
    let value = F::from_bits(bits);
    if signed { value.to_i128(128).value as u128 } else { value.to_u128(128).value }
}

fn arithmetic<F: Float>(primitive: FloatPrimitive, from: u32, operands: [u128; 3]) -> u128 {
    use FloatPrimitive::*;
    let operand = |index: usize| F::from_bits(operands[index]);
    to_bits(match primitive {
        Add => (operand(0) + operand(1)).value,
        Sub => (operand(0) - operand(1)).value,
        Mul => (operand(0) * operand(1)).value,
        Div => (operand(0) / operand(1)).value,
        Rem => operand(0).c_fmod(operand(1)).value,
        MulAdd => operand(0).mul_add(operand(1), operand(2)).value,
        Sqrt => square_root(operand(0)),
        ToIntegral(rounding) => {
            let round = match rounding {
                Rounding::Down => Round::TowardNegative,
                Rounding::Up => Round::TowardPositive,
                Rounding::TowardZero => Round::TowardZero,
                Rounding::NearestEven => Round::NearestTiesToEven,
                Rounding::NearestAway => Round::NearestTiesToAway,
            };
            operand(0).round_to_integral(round).value
        }
        FromSigned => F::from_i128(sign_extend(operands[0], from)).value,
        _ => F::from_u128(operands[0]).value,
    })
}

/// Digit by digit, to two bits more than the format keeps and a sticky one.
fn square_root<F: Float>(value: F) -> F {
    if value.is_negative() && !value.is_zero() {
        return F::NAN;
    }
    if !value.is_finite_non_zero() {
        return value;
    }
    let digits = F::PRECISION as i32 + 2;
    let exponent = value.ilogb().div_euclid(2);
    // In [1, 4), with the binary point below the top two bits.
    let fraction_bits = F::PRECISION as i32 - 1;
    let significand = value.scalbn(fraction_bits - 2 * exponent).to_u128(128).value;
    let (mut pending, mut remainder, mut root) = (significand << (126 - fraction_bits), 0u128, 0u128);
    for _ in 0..digits {
        remainder = remainder << 2 | pending >> 126;
        pending <<= 2;
        let trial = root << 2 | 1;
        root <<= 1;
        if remainder >= trial {
            remainder -= trial;
            root |= 1;
        }
    }
    F::from_u128(root << 1 | u128::from(remainder != 0)).value.scalbn(exponent - digits)
}
