use dag_core::Key;
use dag_core::attrs::{Access, Flags, Ordering, SymbolFacts};
use dag_core::graph::{Facts, KnownBits, Memory};
use dag_core::id::{SlotId, SymbolId, VReg};
use dag_core::op::Op;
use dag_core::ty::Ty;

use crate::{V4I32, graph, input, term};

#[test]
fn equal_nodes_are_shared_with_common_flags_and_the_earlier_order() {
    let (mut dag, [a, b, _]) = graph(Ty::I32);
    let first = dag.node(Op::Add, &[a, b], Flags::NSW | Flags::NUW);
    let position = dag[first].position();
    dag.set_location(7);
    assert_eq!(dag.node(Op::Add, &[a, b], Flags::NSW), first);
    assert_eq!((dag[first].flags(), dag[first].position()), (Flags::NSW, position));
    assert_ne!(dag.binary(Op::Sub, a, b), dag.binary(Op::Sub, b, a));
}

#[test]
fn floats_are_keyed_by_their_bits() {
    let (mut dag, _) = graph(Ty::F32);
    let bits = [0, 0x8000_0000, 0x7fc0_0000, 0x7fc0_0001];
    let values = bits.map(|bits| dag.constant(Ty::F32, bits));
    assert!(values.is_sorted_by(|a, b| a < b));
    assert_eq!(bits.map(|bits| dag.constant(Ty::F32, bits)), values);
}

#[test]
fn a_lost_flag_takes_what_was_known_through_it() {
    let (mut dag, [a, b, _]) = graph(Ty::I32);
    let (a, b) = (dag.binary_int(Op::Srl, a, 1), dag.binary_int(Op::Srl, b, 1));
    let sum = dag.node(Op::Add, &[a, b], Flags::NSW);
    assert_eq!(dag.known_bits(sum).zero, 0x8000_0000);
    dag.binary(Op::Add, a, b);
    assert_eq!(dag.known_bits(sum).zero, 0);
}

#[test]
fn resizing_goes_by_width() {
    let (mut dag, [a, ..]) = graph(Ty::I32);
    let resized = [Ty::I16, Ty::I32, Ty::I64].map(|ty| dag.resize(Op::Sext, ty, a));
    assert_eq!(resized.map(|value| term(&dag, value)), ["(trunc a)", "a", "(sext a)"]);
    let others = [dag.zext_inreg(8, a), dag.negate(a), dag.not(a), dag.logical_not(a)];
    assert_eq!(
        others.map(|value| term(&dag, value)),
        ["(and a 255)", "(sub 0 a)", "(xor a -1)", "(xor a 1)"]
    );
    let (double, mask) = (input(&mut dag, Ty::F64, 1), input(&mut dag, V4I32, 2));
    let (rounded, opposite) = (dag.resize(Op::FpExt, Ty::F32, double), dag.logical_not(mask));
    assert_eq!((dag.op(rounded), dag.as_signed(dag.operand(opposite, 1))), (Op::FpTrunc, Some(-1)));
}

#[test]
fn a_vector_constant_is_uniform_through_splats_and_bitcasts() {
    let (mut dag, _) = graph(Ty::I32);
    let wide = dag.int(Ty::I32, 0x1ff);
    let ones = dag.cast(Op::Splat, Ty::I8.with_lanes(16), wide);
    assert_eq!(dag.cast(Op::Bitcast, V4I32, ones), dag.int(V4I32, -1));
    let (mixed, poison) = (dag.constant(V4I32, 1), dag.poison(V4I32));
    assert_eq!((dag.as_uniform(mixed), dag.as_uniform(poison)), (None, None));
}

#[test]
fn outputs_keep_values_alive_without_ending_an_epoch() {
    let (mut dag, [address, ..]) = graph(Ty::I64);
    let loaded = dag.load(Ty::I32, address, Memory::default());
    dag.output(VReg(9), loaded);
    dag.delete_dead();
    assert_eq!(dag.dump(None), "t0: i64 = input %0\nt3: i32 = load t0 in epoch 0\nt4 = output<i32> %9 t3\n");
    assert_eq!(dag.load(Ty::I32, address, Memory::default()), loaded);
}

#[test]
fn calls_stay_in_order_unless_they_are_pure() {
    let (mut dag, [callee, argument, _]) = graph(Ty::I64);
    let calls = [0, 0].map(|tag| dag.variadic(Op::Call, tag, &[callee, argument], &[Ty::I64]));
    let pure = [1, 1].map(|tag| dag.pure_call(tag, &[callee, argument], &[Ty::I64]));
    assert_eq!(pure[0], pure[1]);
    dag.delete_dead();
    assert!(dag.effects().eq(calls) && !dag.nodes().any(|id| id == pure[0]));
}

#[test]
fn only_like_plain_loads_of_one_epoch_are_shared() {
    let (mut dag, [address, ..]) = graph(Ty::I64);
    let plain = Memory::default();
    let (far, invariant) = (
        Memory { access: Access { space: 1, ..plain.access }, ..plain },
        Memory { invariant: true, ..plain },
    );
    let before = [plain, far, invariant].map(|memory| dag.load(Ty::I32, address, memory));
    assert!(before.is_sorted_by(|a, b| a < b));
    assert_eq!(dag.load(Ty::I32, address, plain), before[0]);
    let volatile = Memory { volatile: true, ..plain };
    assert_ne!(dag.load(Ty::I32, address, volatile), dag.load(Ty::I32, address, volatile));
    assert_ne!(dag.load(Ty::I32, address, plain), before[0]);
    assert_eq!(dag.load(Ty::I32, address, invariant), before[2]);
    let atomic = Key::pair(Op::AtomicLoad, Ty::I32, Ty::I32)
        .with_access(Access { ordering: Ordering::Acquire, ..plain.access });
    assert_ne!(dag.effect(atomic, &[address]), dag.effect(atomic, &[address]));
}

#[test]
fn a_merge_gives_its_operands_as_results() {
    let (mut dag, [a, ..]) = graph(Ty::I32);
    let b = input(&mut dag, Ty::F64, 1);
    assert_eq!(dag.merge(&[a]), a);
    let merge = dag.merge(&[a, b]).node();
    assert_eq!((dag.ty(merge.result(1)), dag.resolve(merge.result(1))), (Ty::F64, b));
}

#[test]
fn loads_and_addresses_have_known_bits() {
    let (mut dag, [address, ..]) = graph(Ty::I64);
    let ranged = dag.load(Ty::I32, address, Memory { facts: Facts::of_range(32, 0, 9), ..Memory::default() });
    let [unsigned, signed] = [Op::ZextLoad, Op::SextLoad]
        .map(|op| dag.extending_load(op, Ty::I8, Ty::I32, address, Memory::default()));
    assert_eq!(
        [ranged, unsigned, signed].map(|value| dag.known_bits(value).zero),
        [0xffff_fff0, 0xffff_ff00, 0]
    );
    assert_eq!([ranged, unsigned, signed].map(|value| dag.sign_bits(value)), [28, 24, 25]);
    let symbol = dag.symbol(SymbolId(0), SymbolFacts { align_log2: 3, ..SymbolFacts::default() });
    let slot = dag.stack_slot(SlotId(0), 4, 32);
    let field = dag.binary_int(Op::Add, slot, 20);
    assert_eq!(
        [symbol, field].map(|value| dag.known_bits(value)),
        [KnownBits { zero: 7, one: 0 }, KnownBits { zero: 11, one: 4 }]
    );
    let frozen = dag.unary(Op::Freeze, ranged);
    assert_eq!(dag.known_bits(frozen), KnownBits::default());
}

#[test]
fn an_extracted_lane_has_known_bits_of_its_own() {
    let (mut dag, [a, ..]) = graph(V4I32);
    let mask = dag.constant(V4I32, u128::MAX << 32 | 0xf);
    let masked = dag.binary(Op::And, a, mask);
    let doubled = dag.binary_int(Op::Shl, masked, 1);
    let lanes = [0, 1].map(|lane| {
        let index = dag.int(Ty::I64, lane);
        dag.convert(Op::ExtractLane, Ty::I32, &[doubled, index], Flags::empty())
    });
    assert_eq!([lanes[0], lanes[1], doubled].map(|value| dag.known_bits(value).zero), [0xffff_ffe1, 1, 1]);
}
