use dag_core::attrs::Flags;
use dag_core::op::Op::{self, *};
use dag_core::ty::Ty;
use dag_core::{Dag, Value};

use crate::{V4I32, graph, input, term};

#[track_caller]
fn check(ty: Ty, expected: &str, make: impl FnOnce(&mut Dag, [Value; 3]) -> Value) {
    let (mut dag, inputs) = graph(ty);
    let value = make(&mut dag, inputs);
    assert_eq!(term(&dag, value), expected);
}

/// Applies each operation in turn to an input, with a constant on the right.
#[track_caller]
fn chain(steps: &[(Op, i128)], expected: &str) {
    check(Ty::I32, expected, |dag, [a, ..]| {
        steps.iter().fold(a, |value, &(op, right)| dag.binary_int(op, value, right))
    });
}

#[track_caller]
fn casts(from: Ty, steps: &[(Op, Ty)], expected: &str) {
    check(from, expected, |dag, [a, ..]| steps.iter().fold(a, |value, &(op, to)| dag.cast(op, to, value)));
}

#[test]
fn constants_fold_and_go_to_the_right() {
    let both = |op, left, right| {
        move |dag: &mut Dag, [a, ..]: [Value; 3]| {
            let left = dag.int(dag.ty(a), left);
            dag.binary_int(op, left, right)
        }
    };
    check(Ty::I32, "-42", both(Mul, 6, -7));
    check(V4I32, "0x3000000030000000300000003", both(Add, 1, 2));
    check(Ty::I32, "poison", both(UDiv, 1, 0));
    check(Ty::I32, "(sdiv -2147483648 -1)", both(SDiv, i32::MIN.into(), -1));
    for (op, expected) in [(Mul, "(mul a 3)"), (Slt, "(sgt a 3)"), (Sub, "(sub 3 a)")] {
        check(Ty::I32, expected, |dag, [a, ..]| {
            let three = dag.int(Ty::I32, 3);
            dag.binary(op, three, a)
        });
    }
}

#[test]
fn casts_collapse() {
    casts(Ty::I8, &[(Sext, Ty::I16), (Sext, Ty::I64)], "(sext a)");
    casts(Ty::I8, &[(Zext, Ty::I16), (Sext, Ty::I64)], "(zext a)");
    casts(Ty::I8, &[(Sext, Ty::I16), (AnyExt, Ty::I64)], "(sext a)");
    casts(Ty::I8, &[(Sext, Ty::I16), (Zext, Ty::I64)], "(zext (sext a))");
    casts(Ty::I16, &[(Zext, Ty::I64), (Trunc, Ty::I32)], "(zext a)");
    casts(Ty::I16, &[(Zext, Ty::I64), (Trunc, Ty::I16)], "a");
    casts(Ty::I16, &[(Zext, Ty::I64), (Trunc, Ty::I8)], "(trunc a)");
    casts(Ty::I64, &[(Trunc, Ty::I32), (AnyExt, Ty::I64)], "a");
    casts(Ty::I64, &[(Trunc, Ty::I32), (Zext, Ty::I64)], "(zext (trunc a))");
    check(Ty::I64, "(srl a 32)", |dag, [a, ..]| {
        let high = dag.binary_int(Srl, a, 32);
        let narrow = dag.cast(Trunc, Ty::I32, high);
        dag.cast(Zext, Ty::I64, narrow)
    });
}

#[test]
fn involutions_cancel_and_freeze_stays() {
    casts(Ty::F32, &[(Bitcast, Ty::I32), (Bitcast, Ty::F32)], "a");
    let unary = |ops: [Op; 2]| {
        move |dag: &mut Dag, [a, ..]: [Value; 3]| ops.iter().fold(a, |value, &op| dag.unary(op, value))
    };
    check(Ty::F64, "a", unary([FNeg, FNeg]));
    check(Ty::F64, "(fabs a)", unary([FNeg, FAbs]));
    check(Ty::I32, "a", unary([Bswap, Bswap]));
    check(Ty::I32, "(freeze a)", unary([Freeze, Freeze]));
    check(Ty::F64, "(fneg (fsub a b))", |dag, [a, b, _]| {
        let difference = dag.binary(FSub, a, b);
        dag.unary(FNeg, difference)
    });
}

#[test]
fn identities_and_needless_masks_vanish() {
    chain(&[(And, -1), (Or, 0), (Xor, 0), (Add, 0), (Sub, 0), (Shl, 0), (Mul, 1)], "a");
    chain(&[(And, 0)], "0");
    chain(&[(Shl, 32)], "poison");
    chain(&[(Add, 5), (Sub, 2)], "(add a 3)");
    chain(&[(Srl, 24), (And, 255)], "(srl a 24)");
    chain(&[(Shl, 8), (And, 255)], "0");
    chain(&[(Sra, 20), (Sra, 20)], "(sra a 31)");
    check(Ty::I32, "(sra a 24)", |dag, [a, ..]| {
        let byte = dag.binary_int(Sra, a, 24);
        dag.sext_inreg(Ty::I8, byte)
    });
}

#[test]
fn poison_spreads_until_it_is_frozen() {
    for (freezes, expected) in [(false, "poison"), (true, "0")] {
        check(Ty::I32, expected, |dag, [a, ..]| {
            let poison = dag.poison(Ty::I32);
            let sum = dag.binary(Add, a, poison);
            if freezes { dag.unary(Freeze, sum) } else { sum }
        });
    }
}

#[test]
fn float_identities_respect_signed_zeros() {
    let (none, fast) = (Flags::empty(), Flags::NSZ | Flags::NNAN);
    let cases = [
        (FAdd, -0.0, none, "a"),
        (FAdd, 0.0, none, "(fadd a 0x0)"),
        (FAdd, 0.0, Flags::NSZ, "a"),
        (FSub, 0.0, none, "a"),
        (FDiv, 1.0, none, "a"),
        (FMul, 0.0, Flags::NSZ, "(fmul[nsz] a 0x0)"),
        (FMul, 0.0, fast, "0x0"),
    ];
    for (op, right, flags, expected) in cases {
        check(Ty::F64, expected, |dag, [a, ..]| {
            let right = dag.constant(Ty::F64, f64::to_bits(right).into());
            dag.node(op, &[a, right], flags)
        });
    }
}

#[test]
fn truth_values_need_no_second_test() {
    chain(&[(Slt, 5), (Ne, 0), (And, 1)], "(slt a 5)");
    chain(&[(Slt, 5), (Eq, 0)], "(sge a 5)");
    chain(&[(Slt, 5), (Xor, 1), (Xor, 1)], "(slt a 5)");
    chain(&[(And, 2), (Ne, 0)], "(ne (and a 2) 0)");
}

#[test]
fn extraction_sees_through_insertion() {
    for (index, expected) in [(0, "a"), (1, "b"), (4, "poison")] {
        check(Ty::I32, expected, |dag, [a, b, _]| {
            let (all, one, index) = (dag.cast(Splat, V4I32, a), dag.int(Ty::I64, 1), dag.int(Ty::I64, index));
            let vector = dag.node(InsertLane, &[all, b, one], Flags::empty());
            dag.convert(ExtractLane, Ty::I32, &[vector, index], Flags::empty())
        });
    }
    check(Ty::I32, "b", |dag, [a, b, _]| {
        let whole = dag.convert(Join, Ty::F64, &[a, b], Flags::empty());
        dag.split(Ty::I32, whole)[1]
    });
}

#[test]
fn selects_and_comparisons_fold() {
    check(Ty::I32, "b", |dag, [a, b, _]| dag.select(a, b, b));
    check(Ty::I32, "c", |dag, [_, b, c]| {
        let no = dag.binary(Ult, b, b);
        dag.select(no, b, c)
    });
    check(Ty::F32, "(foeq<f32> a a)", |dag, [a, ..]| dag.binary(FOeq, a, a));
    chain(&[(And, 15), (Ult, 16)], "1");
    // Two roundings would lose the low bits of the product.
    check(Ty::F32, "0x33800000", |dag, _| {
        let operands = [0x3f80_0800, 0x3f80_0800, 0xbf80_1000].map(|bits| dag.constant(Ty::F32, bits));
        dag.node(Fma, &operands, Flags::empty())
    });
}

#[test]
fn a_shuffle_that_moves_nothing_vanishes() {
    // The pick 8 gives any value but poison, which the lane of `b` might be.
    let free = ([4, 8, 6, 7], "(shuffle a b 0x7000000060000000800000004)");
    for (picks, expected) in [([0, 1, 2, 3], "a"), ([4, 5, 6, 7], "b"), free] {
        check(V4I32, expected, |dag, [a, b, _]| {
            let picks = dag.constant(V4I32, picks.iter().rev().fold(0, |bits, pick| bits << 32 | pick));
            dag.node(Shuffle, &[a, b, picks], Flags::empty())
        });
    }
}

#[test]
fn operations_with_two_results_fold() {
    let (mut dag, [a, ..]) = graph(Ty::I32);
    let [zero, most] = [0, -1].map(|value| dag.int(Ty::I32, value));
    assert_eq!(dag.pair(AddCarry, &[a, zero, zero]), [a, zero]);
    assert_eq!(dag.binary(SAddOverflows, a, zero), zero);
    assert_eq!(dag.pair(UMulLoHi, &[most, most]).map(|half| dag.as_signed(half)), [Some(1), Some(-2)]);
}

#[test]
fn the_amount_of_a_two_word_shift_keeps_its_mask() {
    check(Ty::I32, "(shl_parts a b (and d 63))", |dag, [a, b, _]| {
        let amount = input(dag, Ty::I32, 3);
        let amount = dag.binary_int(And, amount, 63);
        dag.pair(ShlParts, &[a, b, amount])[0]
    });
}
