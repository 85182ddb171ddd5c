//! Bit-vectors of which some bits are unknown, for results that a `sem` leaves open.

use super::{Bits, Domain, FloatPrimitive, Format, Primitive};
use crate::ty::low_mask;

#[derive(Clone, Copy, Debug)]
pub struct Partial;

/// `value` is 0 wherever `unknown` is set.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ternary {
    pub value: u128,
    pub unknown: u128,
}

impl Ternary {
    /// With `?` for a digit that is not wholly known.
    pub fn hexadecimal(self, width: u32) -> String {
        let digit = |index: u32| match self.unknown >> (4 * index) & 15 {
            0 => format!("{:x}", self.value >> (4 * index) & 15),
            _ => "?".into(),
        };
        format!("0x{}", (0..width.div_ceil(4)).rev().map(digit).collect::<String>())
    }
}

impl Partial {
    pub fn unknown(self, width: u32) -> Bits<Partial> {
        Bits { domain: self, width, raw: Ternary { value: 0, unknown: low_mask(width) } }
    }
}

impl Domain for Partial {
    type Raw = Ternary;

    fn constant(self, _: u32, value: u128) -> Ternary {
        Ternary { value, unknown: 0 }
    }

    fn apply(self, primitive: Primitive, width: u32, operands: &[Bits<Self>]) -> Ternary {
        use Primitive::*;
        let [a, b, c] =
            [0, 1, 2].map(|index| operands.get(index).map_or(Ternary::default(), |bits| bits.raw));
        let on = |a, b, c| primitive.evaluate(width, operands[0].width, a, b, c);
        let value = on(a.value, b.value, c.value);
        let unknown = match primitive {
            // Processors differ in the NaN that they make, and even in which NaNs they take to be quiet.
            Float(float) if is_nan(float, value, width) => low_mask(width),
            Choice(_) => low_mask(width),
            And => (a.unknown | b.unknown) & (a.value | a.unknown) & (b.value | b.unknown),
            Or => (a.unknown | b.unknown) & !(a.value | b.value),
            Xor | Not => a.unknown | b.unknown,
            Extract(_) | ZeroExtend | SignExtend | Concat | Reverse => on(a.unknown, b.unknown, 0),
            Shl | Srl | Sra if b.unknown == 0 => on(a.unknown, b.value, 0),
            If if a.unknown == 0 => on(a.value, b.unknown, c.unknown),
            If => b.unknown | c.unknown | b.value ^ c.value,
            _ if a.unknown | b.unknown | c.unknown == 0 => 0,
            _ => low_mask(width),
        };
        Ternary { value: value & !unknown, unknown }
    }

    fn known(self, raw: Ternary) -> Option<u128> {
        (raw.unknown == 0).then_some(raw.value)
    }
}

fn is_nan(primitive: FloatPrimitive, result: u128, width: u32) -> bool {
    let gives_float = !matches!(primitive, FloatPrimitive::ToSigned | FloatPrimitive::ToUnsigned);
    gives_float && result & low_mask(width - 1) > Format(width).infinity()
}
