//! IR types and values, and the evaluator.

use std::fmt;

use dag_core::attrs::Flags;
use dag_core::meaning::{self, Concrete, Operation};
use dag_core::op::Op;
use dag_core::ty::{Ty, low_mask, sign_extend};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Type {
    pub lane: Ty,
    /// `None` for a scalar.
    pub lanes: Option<usize>,
}

impl Type {
    pub fn scalar(lane: Ty) -> Type {
        Type { lane, lanes: None }
    }

    pub fn with_lane(self, lane: Ty) -> Type {
        Type { lane, ..self }
    }

    pub fn count(self) -> usize {
        self.lanes.unwrap_or(1)
    }

    pub fn bits(self) -> usize {
        self.count() * self.lane.bits() as usize
    }

    /// As it ends the name of an intrinsic.
    pub fn suffix(self) -> String {
        self.lanes.map_or(format!("{}", self.lane), |lanes| format!("v{lanes}{}", self.lane))
    }

    pub fn literal(self, lanes: &[u128]) -> String {
        let lane = |&bits: &u128| match self.lane {
            Ty::F16 => format!("0xH{bits:04X}"),
            Ty::F32 => format!("0x{:016X}", widen_single(bits as u32)),
            Ty::F64 => format!("0x{bits:016X}"),
            Ty::F80 => format!("0xK{bits:020X}"),
            Ty::F128 => format!("0xL{:032X}", bits.rotate_left(64)),
            int => sign_extend(bits, int.bits()).to_string(),
        };
        if self.lanes.is_none() {
            return lane(&lanes[0]);
        }
        let lanes: Vec<String> =
            lanes.iter().map(|bits| format!("{} {}", Type::scalar(self.lane), lane(bits))).collect();
        format!("<{}>", lanes.join(", "))
    }

    /// The lanes side by side as one integer, lowest bit first. Lane 0 is highest on a big-endian machine.
    pub fn to_bits(self, lanes: &[u128], big_endian: bool) -> Vec<bool> {
        let lanes = reversed_if(big_endian, lanes.to_vec()).into_iter();
        lanes.flat_map(|lane| (0..self.lane.bits()).map(move |bit| lane >> bit & 1 != 0)).collect()
    }

    pub fn lanes_of(self, bits: &[bool], big_endian: bool) -> Vec<u128> {
        reversed_if(
            big_endian,
            bits.chunks(self.lane.bits() as usize).take(self.count()).map(number).collect(),
        )
    }

    pub fn to_memory(self, lanes: &[u128], big_endian: bool) -> Vec<u8> {
        let bits = self.to_bits(lanes, big_endian);
        reversed_if(big_endian, bits.chunks(8).map(|byte| number(byte) as u8).collect())
    }

    pub fn lanes_in_memory(self, bytes: &[u8], big_endian: bool) -> Vec<u128> {
        let bytes = reversed_if(big_endian, bytes.to_vec()).into_iter();
        let bits: Vec<bool> = bytes.flat_map(|byte| (0..8).map(move |bit| byte >> bit & 1 != 0)).collect();
        self.lanes_of(&bits, big_endian)
    }
}

fn reversed_if<T>(condition: bool, mut items: Vec<T>) -> Vec<T> {
    if condition {
        items.reverse();
    }
    items
}

fn number(bits: &[bool]) -> u128 {
    bits.iter().rfold(0, |all, &bit| all << 1 | u128::from(bit))
}

/// A `float` is written as the `double` of the same value, or with the same payload.
fn widen_single(bits: u32) -> u64 {
    match f32::from_bits(bits) {
        value if value.is_nan() => {
            u64::from(bits >> 31) << 63 | 0x7ff << 52 | u64::from(bits & 0x7f_ffff) << 29
        }
        value => f64::from(value).to_bits(),
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.lanes, self.lane) {
            (Some(lanes), lane) => write!(f, "<{lanes} x {}>", Type::scalar(lane)),
            (_, Ty::F16) => f.write_str("half"),
            (_, Ty::F32) => f.write_str("float"),
            (_, Ty::F64) => f.write_str("double"),
            (_, Ty::F80) => f.write_str("x86_fp80"),
            (_, Ty::F128) => f.write_str("fp128"),
            (_, int) => write!(f, "{int}"),
        }
    }
}

/// It prints with its type, as an operand does.
#[derive(Clone, Debug)]
pub struct Value {
    pub ty: Type,
    pub name: String,
    pub lanes: Vec<u128>,
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}

pub fn is_nan(ty: Ty, bits: u128) -> bool {
    ty.is_float() && holds(Op::FUno, ty, bits, bits)
}

pub fn holds(test: Op, ty: Ty, a: u128, b: u128) -> bool {
    evaluate(test, Ty::I1, ty, &[a, b]) == Some(1)
}

/// The result of `op` on scalars of type `from`, unless it is undefined, poison or not the only one allowed.
pub fn evaluate(op: Op, to: Ty, from: Ty, operands: &[u128]) -> Option<u128> {
    evaluate_with(op, Flags::empty(), to, from, operands)
}

pub fn evaluate_with(op: Op, flags: Flags, to: Ty, from: Ty, operands: &[u128]) -> Option<u128> {
    let values: Vec<_> =
        operands.iter().map(|&bits| meaning::Value::constant(Concrete, from, bits)).collect();
    let subject = if operands.len() == 1 { to } else { from };
    let outcome = Operation { op, subject, results: &[to], flags }.apply(&values)?;
    let result = outcome.results[0].whole();
    let bits = result.bits.raw & low_mask(to.bits());
    let any_nan = !matches!(op, Op::FNeg | Op::FAbs | Op::FCopySign) && is_nan(to, bits);
    // Zeros may come in either order, and a signalling NaN may win.
    let either = matches!(op, Op::FMinNum | Op::FMaxNum) && holds(Op::FUeq, from, operands[0], operands[1]);
    (outcome.undefined.raw == 0 && result.poison.raw == 0 && !any_nan && !either).then_some(bits)
}
