//! The concrete meanings against Rust's own arithmetic.

use super::{Concrete, Operation, Value, fold};
use crate::attrs::Flags;
use crate::op::Op;
use crate::ty::Ty;

/// The first result, or nothing if it is poison or undefined.
fn apply(op: Op, flags: Flags, result: Ty, operands: &[(Ty, u128)]) -> Option<u128> {
    let values: Vec<_> = operands.iter().map(|&(ty, bits)| Value::constant(Concrete, ty, bits)).collect();
    let outcome = Operation { op, subject: operands[0].0, results: &[result], flags }.apply(&values).unwrap();
    let lane = outcome.results[0].whole();
    (outcome.undefined.raw | lane.poison.raw == 0).then_some(lane.bits.raw)
}

#[test]
fn byte_operations_match_rust() {
    type Reference = fn(i8, i8) -> Option<i8>;
    let none = Flags::empty();
    let table: &[(Op, Flags, Reference)] = &[
        (Op::Add, Flags::NSW, i8::checked_add),
        (Op::Sub, Flags::NSW, i8::checked_sub),
        (Op::Mul, Flags::NSW, i8::checked_mul),
        (Op::Add, Flags::NUW, |a, b| (a as u8).checked_add(b as u8).map(|x| x as i8)),
        (Op::Mul, Flags::NUW, |a, b| (a as u8).checked_mul(b as u8).map(|x| x as i8)),
        (Op::SDiv, none, i8::checked_div),
        (Op::SRem, none, i8::checked_rem),
        (Op::UDiv, none, |a, b| (a as u8).checked_div(b as u8).map(|x| x as i8)),
        (Op::Shl, none, |a, b| a.checked_shl(b as u32)),
        (Op::Sra, none, |a, b| a.checked_shr(b as u32)),
        (Op::Rotl, none, |a, b| Some(a.rotate_left(b as u32))),
        (Op::Rotr, none, |a, b| Some(a.rotate_right(b as u32))),
        (Op::SAddSat, none, |a, b| Some(a.saturating_add(b))),
        (Op::SSubSat, none, |a, b| Some(a.saturating_sub(b))),
        (Op::UAddSat, none, |a, b| Some((a as u8).saturating_add(b as u8) as i8)),
        (Op::USubSat, none, |a, b| Some((a as u8).saturating_sub(b as u8) as i8)),
        (Op::MulHiS, none, |a, b| Some(((i16::from(a) * i16::from(b)) >> 8) as i8)),
        (Op::MulHiU, none, |a, b| Some(((u16::from(a as u8) * u16::from(b as u8)) >> 8) as i8)),
        (Op::Sle, none, |a, b| Some((a <= b).into())),
    ];
    for &(op, flags, reference) in table {
        for (a, b) in (0..=255u8).step_by(3).chain([127, 128]).flat_map(|a| (0..=255u8).map(move |b| (a, b)))
        {
            let given = apply(op, flags, Ty::I8, &[(Ty::I8, a.into()), (Ty::I8, b.into())]);
            assert_eq!(given.map(|bits| bits as i8), reference(a as i8, b as i8), "{op:?} of {a} and {b}");
        }
    }
}

#[test]
fn two_word_operations_match_rust() {
    let words = [0u16, 1, 0xff, 0x100, 0x7fff, 0x8000, 0xa5c3, 0xffff];
    let halves = |word: u16| [(Ty::I8, u128::from(word & 0xff)), (Ty::I8, u128::from(word >> 8))];
    let check = |op, operands: &[(Ty, u128)], expected| {
        assert_eq!(
            fold(op, Ty::I8, &[Ty::I8; 2], operands),
            Some(halves(expected).map(|half| half.1)),
            "{op:?}"
        );
    };
    for a in words {
        for b in words {
            check(Op::AddParts, &[halves(a), halves(b)].concat(), a.wrapping_add(b));
            check(Op::SubParts, &[halves(a), halves(b)].concat(), a.wrapping_sub(b));
        }
        for amount in 0..16 {
            let operands = [halves(a)[0], halves(a)[1], (Ty::I8, amount)];
            check(Op::ShlParts, &operands, a << amount);
            check(Op::SrlParts, &operands, a >> amount);
            check(Op::SraParts, &operands, (a as i16 >> amount) as u16);
        }
    }
}

#[test]
fn double_operations_match_rust() {
    let magnitudes =
        [0.0, 5e-324, 0.3, 0.5, 1.0, 2.0, 2.5, 2147483648.0, 2147483648.9, 4294967295.5, f64::MAX];
    let values: Vec<f64> =
        magnitudes.into_iter().chain([f64::INFINITY, f64::NAN]).flat_map(|x| [x, -x]).collect();
    let run = |op, result, floats: &[f64]| {
        let operands: Vec<_> = floats.iter().map(|x| (Ty::F64, x.to_bits().into())).collect();
        apply(op, Flags::empty(), result, &operands)
    };
    let check = |op, floats: &[f64], expected: f64| {
        let given = f64::from_bits(run(op, Ty::F64, floats).unwrap() as u64);
        assert!(
            given.to_bits() == expected.to_bits() || given.is_nan() && expected.is_nan(),
            "{op:?} of {floats:?}"
        );
    };
    for &a in &values {
        check(Op::FSqrt, &[a], a.sqrt());
        check(Op::FRound, &[a], a.round());
        check(Op::FRint, &[a], a.round_ties_even());
        check(Op::FFloor, &[a], a.floor());
        let signed = (a > -2147483649.0 && a < 2147483648.0).then_some(a as i32 as u32 as u128);
        assert_eq!(run(Op::FpToSi, Ty::I32, &[a]), signed, "{a}");
        assert_eq!(
            run(Op::FpToUi, Ty::I32, &[a]),
            (a > -1.0 && a < 4294967296.0).then_some(a as u128),
            "{a}"
        );
        for &b in &values {
            check(Op::FDiv, &[a, b], a / b);
            check(Op::FRem, &[a, b], a % b);
            check(Op::Fma, &[a, b, 0.3], a.mul_add(b, 0.3));
            for (op, holds) in [(Op::FOlt, a < b), (Op::FOge, a >= b), (Op::FOeq, a == b), (Op::FUne, a != b)]
            {
                assert_eq!(run(op, Ty::I32, &[a, b]), Some(holds.into()), "{op:?} of {a} and {b}");
            }
        }
    }
}

#[test]
fn the_manual_lists_every_operation() {
    let manual =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/operations.md")).unwrap();
    for name in
        Op::GENERIC.iter().map(|op| op.signature().unwrap().name).filter(|name| Op::from_name(name).is_some())
    {
        assert!(manual.contains(&format!("`{name}`")), "docs/operations.md lacks `{name}`");
    }
}
