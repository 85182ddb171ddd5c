//! What the builder's documentation says that a function gives. A value is its bits, and every NaN counts as zero
//! where its bits would show.

use isel::build::{Binary, Checked, Comparison, Type, Unary};

use super::program::*;

pub fn call(functions: &[Function], index: usize, input: u64) -> u64 {
    let (mut variables, mut slot) = ([0; VARIABLES], [0; SLOT_BYTES as usize]);
    let mut block = &functions[index].blocks[0];
    for _ in 0..FUEL {
        for (to, expression) in &block.statements {
            let ty = type_of(*to);
            let value = match *expression {
                Expression::Input => convert(input, Type::I64, ty, true),
                Expression::Number(number) => convert(number as u64, Type::I64, ty, true),
                Expression::Binary(operation, a, b) => binary(operation, ty, variables[a], variables[b]),
                Expression::Unary(operation, a) => unary(operation, ty, variables[a]),
                Expression::Checked(operation, a, b) => {
                    let (result, overflowed) = checked(operation, type_of(a), variables[a], variables[b]);
                    variables[a] = result;
                    overflowed.into()
                }
                Expression::Compare(how, a, b) => compare(how, type_of(a), variables[a], variables[b]).into(),
                Expression::Truths(operation, a, b, how, number) => compare(
                    how,
                    Type::I32,
                    binary(operation, Type::I32, variables[a], variables[b]),
                    number as u64,
                )
                .into(),
                Expression::Select(condition, a, b) => {
                    variables[if variables[condition] == 1 { a } else { b }]
                }
                Expression::Convert { from, is_signed } => {
                    convert(variables[from], type_of(from), ty, is_signed)
                }
                Expression::Memory { stored, offset, index, stride } => {
                    let bytes = visible(variables[stored], type_of(stored)).to_le_bytes();
                    let length = bits(type_of(stored)) as usize / 8;
                    slot[offset as usize..][..length].copy_from_slice(&bytes[..length]);
                    let start = (variables[index] & 7) as usize * stride as usize;
                    u64::from_le_bytes(slot[start..][..8].try_into().unwrap())
                }
                Expression::Call { callee, argument, .. } => call(functions, callee, variables[argument]),
            };
            variables[*to] = truncate(value, ty);
        }
        let (target, arguments) = match &block.exit {
            Exit::Jump(edge) => edge.clone(),
            Exit::Branch(condition, yes, no) => if variables[*condition] == 1 { yes } else { no }.clone(),
            Exit::Switch(tested, cases, default) => {
                let case = cases.iter().find(|case| case.0 == (variables[*tested] & 7) as i64 - 4);
                (case.map_or(*default, |case| case.1), Vec::new())
            }
        };
        let before = variables;
        block = &functions[index].blocks[target];
        block.params.iter().zip(arguments).for_each(|(&param, argument)| variables[param] = before[argument]);
    }
    let mix = |hash: u64, variable| {
        hash.wrapping_mul(HASH_FACTOR) ^ visible(variables[variable], type_of(variable))
    };
    (0..VARIABLES).fold(0, mix)
}

fn truncate(value: u64, ty: Type) -> u64 {
    value & u64::MAX >> (64 - bits(ty))
}

fn signed(value: u64, ty: Type) -> i64 {
    (value as i64) << (64 - bits(ty)) >> (64 - bits(ty))
}

fn float(value: u64, ty: Type) -> f64 {
    if ty == Type::F32 { f32::from_bits(value as u32).into() } else { f64::from_bits(value) }
}

/// A double is wide enough that rounding twice gives the right sum, product, quotient and root of two floats.
fn rounded(number: f64, ty: Type) -> u64 {
    if ty == Type::F32 { (number as f32).to_bits().into() } else { number.to_bits() }
}

fn visible(value: u64, ty: Type) -> u64 {
    if is_float(ty) && float(value, ty).is_nan() { 0 } else { value }
}

fn number(value: u64, ty: Type, is_signed: bool) -> i128 {
    if is_signed && ty != Type::Bool { signed(value, ty).into() } else { value.into() }
}

fn convert(value: u64, from: Type, to: Type, is_signed: bool) -> u64 {
    match (is_float(from), to) {
        (true, Type::F32 | Type::F64) => rounded(float(value, from), to),
        (true, _) => {
            let least = if is_signed { -1 << (bits(to) - 1) } else { 0 };
            (float(value, from) as i128).clamp(least, least + (1 << bits(to)) - 1) as u64
        }
        (false, Type::F32) => (number(value, from, is_signed) as f32).to_bits().into(),
        (false, Type::F64) => (number(value, from, is_signed) as f64).to_bits(),
        (false, _) => number(value, from, is_signed) as u64,
    }
}

fn binary(operation: Binary, ty: Type, a: u64, b: u64) -> u64 {
    let (count, divisor) = (b % u64::from(bits(ty)), (b & 63) + 1);
    let (x, y) = (float(a, ty), float(b, ty));
    match (operation, is_float(ty)) {
        (Binary::Add, true) => rounded(x + y, ty),
        (Binary::Sub, true) => rounded(x - y, ty),
        (Binary::Mul, true) => rounded(x * y, ty),
        (Binary::Div, true) => rounded(x / y, ty),
        (Binary::Add, _) => a.wrapping_add(b),
        (Binary::Sub, _) => a.wrapping_sub(b),
        (Binary::Mul, _) => a.wrapping_mul(b),
        (Binary::Div, _) => (signed(a, ty) / divisor as i64) as u64,
        (Binary::Rem, _) => (signed(a, ty) % divisor as i64) as u64,
        (Binary::UnsignedDiv, _) => a / divisor,
        (Binary::UnsignedRem, _) => a % divisor,
        (Binary::And, _) => a & b,
        (Binary::Or, _) => a | b,
        (Binary::Xor, _) => a ^ b,
        (Binary::ShiftLeft, _) => a << count,
        (Binary::ShiftRight, _) => (signed(a, ty) >> count) as u64,
        (Binary::UnsignedShiftRight, _) => a >> count,
        _ => unreachable!(),
    }
}

fn unary(operation: Unary, ty: Type, a: u64) -> u64 {
    match operation {
        Unary::Neg if is_float(ty) => rounded(-float(a, ty), ty),
        Unary::Neg => a.wrapping_neg(),
        Unary::Not => !a,
        Unary::CountOnes => a.count_ones().into(),
        Unary::LeadingZeros => (a.leading_zeros() + bits(ty) - 64).into(),
        Unary::TrailingZeros => a.trailing_zeros().min(bits(ty)).into(),
        Unary::Abs => rounded(float(a, ty).abs(), ty),
        Unary::Sqrt => rounded(float(a, ty).sqrt(), ty),
        Unary::Floor => rounded(float(a, ty).floor(), ty),
        Unary::Ceil => rounded(float(a, ty).ceil(), ty),
        _ => unreachable!(),
    }
}

fn checked(operation: Checked, ty: Type, a: u64, b: u64) -> (u64, bool) {
    let is_signed = matches!(operation, Checked::Add | Checked::Sub | Checked::Mul);
    let (a, b) = (number(a, ty, is_signed), number(b, ty, is_signed));
    let exact = match operation {
        Checked::Add | Checked::UnsignedAdd => a + b,
        Checked::Sub | Checked::UnsignedSub => a - b,
        _ => a.wrapping_mul(b),
    };
    let result = truncate(exact as u64, ty);
    (result, number(result, ty, is_signed) != exact)
}

fn compare(comparison: Comparison, ty: Type, a: u64, b: u64) -> bool {
    let order = if is_float(ty) {
        float(a, ty).partial_cmp(&float(b, ty))
    } else {
        Some(signed(a, ty).cmp(&signed(b, ty)))
    };
    let Some(order) = order else { return comparison == Comparison::NotEqual };
    match comparison {
        Comparison::Equal => order.is_eq(),
        Comparison::NotEqual => order.is_ne(),
        Comparison::Less => order.is_lt(),
        Comparison::LessOrEqual => order.is_le(),
        Comparison::Greater => order.is_gt(),
        Comparison::GreaterOrEqual => order.is_ge(),
        Comparison::UnsignedLess => a < b,
        Comparison::UnsignedLessOrEqual => a <= b,
        Comparison::UnsignedGreater => a > b,
        Comparison::UnsignedGreaterOrEqual => a >= b,
        _ => unreachable!(),
    }
}
