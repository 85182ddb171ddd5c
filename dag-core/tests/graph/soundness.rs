//! Random programs: what folding makes, and what is said to be known of it, agree with the operations' meaning.

use dag_core::attrs::Flags;
use dag_core::op::Op::{self, *};
use dag_core::ty::{Ty, low_mask, sign_extend};
use dag_core::{Dag, Key, Value, meaning};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::graph;

const OPERATIONS: &[Op] = &[
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Shl,
    Srl,
    Sra,
    UDiv,
    URem,
    SRem,
    SDiv,
    SMin,
    SMax,
    UMin,
    UMax,
    MulHiU,
    Rotl,
    USubSat,
    Eq,
    Ne,
    Slt,
    Sle,
    Sgt,
    Sge,
    Ult,
    Ule,
    Ugt,
    Uge,
    UAddOverflows,
    Select,
    Abs,
    Ctpop,
    Ctlz,
    Zext,
    Sext,
    SextInReg,
];

fn number() -> impl Strategy<Value = i128> {
    prop_oneof![
        -2i128..34,
        (0..64u32, -1i128..2).prop_map(|(bit, near)| (1i128 << bit) + near),
        any::<i64>().prop_map_into()
    ]
}

/// A value, and the bits that the program as written gives it.
type Pair = (Value, u128);

/// Makes one node, unless the operation is undefined or poison for these operands.
fn apply(dag: &mut Dag, key: Key, operands: &[Pair]) -> Option<Pair> {
    if matches!(key.op, Shl | Srl | Sra) && operands[1].1 >= key.subject.bits().into() {
        return None;
    }
    let (values, bits): (Vec<_>, Vec<_>) =
        operands.iter().map(|&(value, bits)| (value, (dag.ty(value), bits))).unzip();
    let result = key.slot_type(key.op.signature()?.results[0], dag.pointer(), dag.boolean());
    let [expected, _] = meaning::fold(key.op, key.subject, &[result], &bits)?;
    Some((dag.make(key, &values, Flags::empty())[0], expected))
}

fn step(dag: &mut Dag, op: Op, ty: Ty, [a, b, c]: [Pair; 3]) -> Option<Pair> {
    let resize = |dag: &mut Dag, op, to, pair: Pair| match dag.ty(pair.0) {
        from if from == to => Some(pair),
        from => apply(dag, Key::pair(op, to, from), &[pair]),
    };
    let made = match op {
        Zext | Sext => resize(dag, Trunc, Ty::I16, a)?,
        SextInReg => apply(dag, Key::pair(op, Ty::I8, ty), &[a])?,
        Select => {
            let condition = resize(dag, Trunc, Ty::I32, a)?;
            apply(dag, Key::new(op, ty), &[condition, b, c])?
        }
        _ => apply(dag, Key::new(op, ty), &[a, b][..op.signature()?.operands.len()])?,
    };
    resize(dag, if op == Sext { Sext } else { Zext }, ty, made)
}

/// The bits of every node, which come after their operands.
fn run(dag: &Dag, inputs: [u128; 3]) -> Vec<u128> {
    let mut all = Vec::new();
    for id in dag.nodes() {
        let operands: Vec<_> = dag.operands(id).iter().map(|&x| (dag.ty(x), all[x.node().index()])).collect();
        all.push(match dag[id].op() {
            Input => inputs[dag[id].vreg().index()],
            Const => dag[id].bits(),
            op => meaning::fold(op, dag[id].key().subject, &[dag.ty(id.value())], &operands)
                .expect("it is defined")[0],
        });
    }
    all
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn folds_and_known_bits_agree_with_the_meaning(
        ty in select(&[Ty::I32, Ty::I64][..]),
        inputs in [number(), number(), number()],
        steps in prop::collection::vec((select(OPERATIONS), 0..3usize, any::<[Index; 2]>(), prop::option::weighted(0.7, number())), 1..24),
    ) {
        let wrap = |number: i128| number as u128 & low_mask(ty.bits());
        let ((mut dag, values), inputs) = (graph(ty), inputs.map(wrap));
        let mut pairs: Vec<Pair> = values.into_iter().zip(inputs).collect();
        for (op, age, [second, third], constant) in steps {
            let second = constant.map_or(*second.get(&pairs), |number| (dag.int(ty, number), wrap(number)));
            let operands = [pairs[pairs.len() - 1 - age], second, *third.get(&pairs)];
            pairs.extend(step(&mut dag, op, ty, operands));
        }
        let actual = run(&dag, inputs);
        for (value, expected) in pairs {
            prop_assert_eq!(actual[value.node().index()], expected, "{:?} of\n{}", value, dag.dump(None));
            let (known, signed) = (dag.known_bits(value), sign_extend(expected, ty.bits()));
            prop_assert_eq!((expected as u64 & known.zero, !expected as u64 & known.one), (0, 0));
            prop_assert!(matches!(signed >> (ty.bits() - dag.sign_bits(value)), 0 | -1));
        }
    }
}
