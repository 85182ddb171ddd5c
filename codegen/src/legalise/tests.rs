//! Runs the legaliser alone. Its operands are inputs of the graph, so nothing folds until a test gives them values.

use std::path::Path;
use std::sync::LazyLock;

use dag_core::graph::Facts;
use dag_core::id::VReg;
use dag_core::op::Op;
use llvm_reader::{BinaryOp, CastOp, FloatKind, IntPredicate, Type};

use super::*;

static MIPS: LazyLock<Target> = LazyLock::new(|| load("mips.isel"));
static X86: LazyLock<Target> = LazyLock::new(|| load("x86.isel"));

/// Widths that are promoted, that fit a register, that are split, and that are both split and promoted.
const WIDTHS: [u32; 9] = [1, 7, 8, 24, 32, 33, 64, 100, 128];

fn load(file: &str) -> Target {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../targets").join(file);
    isel_dsl::load(path).target.expect("a built-in target has no errors")
}

/// Notes what the legaliser asks for.
#[derive(Default)]
struct Recorder {
    slot_sizes: Vec<u64>,
    routines: Vec<String>,
    inputs: u32,
}

impl<'a> Host<'a> for Recorder {
    fn new_slot(&mut self, size: u64, _: u64) -> SlotId {
        self.slot_sizes.push(size);
        SlotId::new(self.slot_sizes.len() - 1)
    }

    fn call(legaliser: &mut Legaliser<'a, Self>, call: RoutineCall) -> Val {
        legaliser.host.routines.push(call.name.to_owned());
        input(legaliser, call.result)
    }
}

type Tested<'a> = Legaliser<'a, Recorder>;

/// Runs `work`, and then checks that every value in the graph has a type with registers.
fn legalise<T>(target: &Target, work: impl FnOnce(&mut Tested) -> T) -> T {
    let description = &target.description;
    let module = ir::Module::parse("", "").expect("an empty module is valid");
    let (mut graph, mode) =
        (Dag::new(description.pointer, description.boolean), Mode::new(description, false, true));
    let mut legaliser = Legaliser::new(target, mode, &module.types, &mut graph, Recorder::default());
    let outcome = work(&mut legaliser);
    for node in graph.nodes() {
        let is_legal = |ty: Ty| ty == Ty::VOID || description.is_legal(ty);
        assert!(graph.result_types(node).all(is_legal), "`{}`", graph.head(node, Some(description)));
    }
    outcome
}

/// A value of which nothing is known, not even the bits above its width.
fn input(legaliser: &mut Tested, ty: Type) -> Val {
    let part_types = legaliser.part_types(ty);
    let part = |part_type| {
        legaliser.host.inputs += 1;
        legaliser.graph.input(part_type, VReg(legaliser.host.inputs), Facts::default())
    };
    Val::new(ty, part_types.into_iter().map(part).collect(), Upper::Any)
}

fn low_bits(number: u128, bits: u32) -> u128 {
    number & u128::MAX >> (128 - bits)
}

fn signed(number: u128, bits: u32) -> i128 {
    (number << (128 - bits)).cast_signed() >> (128 - bits)
}

/// The value of an integer when the inputs hold these numbers. The unused bits of each input are filled with ones.
fn evaluate(legaliser: &Tested, result: &Val, inputs: &[(&Val, u128)]) -> u128 {
    let graph = &*legaliser.graph;
    let mut folded = Dag::new(graph.pointer(), graph.boolean());
    let mut values: FxHashMap<Part, Part> = FxHashMap::default();
    for &(value, number) in inputs {
        let padded = number | !low_bits(u128::MAX, legaliser.bits(value.ty));
        for (&part, index) in value.parts.iter().zip(0..) {
            let ty = graph.ty(part);
            values.insert(part, folded.constant(ty, padded >> (index * ty.bits())));
        }
    }
    let mut number = 0;
    for (&part, index) in result.parts.iter().zip(0..) {
        for id in graph.dependencies(part.node()).expect("the graph has no cycle") {
            let node = &graph[id];
            let results = match node.op() {
                Op::Input => continue,
                Op::Const => [folded.constant(graph.ty(id.value()), node.bits()); 2],
                _ => {
                    let operands = Vec::from_iter(graph.operands(id).iter().map(|operand| values[operand]));
                    folded.make(node.key(), &operands, node.flags())
                }
            };
            values.extend((0..node.result_count()).map(|nth| (id.result(nth), results[nth])));
        }
        let bits = folded.as_constant(values[&part]).expect("an operation on constants is a constant");
        number |= bits << (index * graph.ty(part).bits());
    }
    low_bits(number, legaliser.bits(result.ty))
}

/// The extremes of a width, and numbers whose carries cross from one word to the next.
fn samples(bits: u32) -> impl Iterator<Item = u128> + Clone {
    let top = 1 << (bits - 1);
    let numbers =
        [0, 1, 5, top - 1, top, u128::MAX, u32::MAX.into(), 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835];
    numbers.into_iter().map(move |number| low_bits(number, bits))
}

/// Checks an operation on two integers of each width. `expected` gives nothing where the result is poison.
fn check_binary(
    make: impl Fn(&mut Tested, &Val, &Val) -> Val,
    expected: impl Fn(u128, u128, u32) -> Option<u128>,
) {
    for (target, bits) in [&*MIPS, &*X86].into_iter().flat_map(|target| WIDTHS.map(|bits| (target, bits))) {
        legalise(target, |legaliser| {
            let [a, b] = [(); 2].map(|()| input(legaliser, Type::int(bits)));
            let result = make(legaliser, &a, &b);
            let amounts = [bits - 1, bits / 2].map(u128::from);
            for (x, y) in samples(bits).flat_map(|x| samples(bits).chain(amounts).map(move |y| (x, y))) {
                let Some(wanted) = expected(x, y, bits) else { continue };
                assert_eq!(
                    evaluate(legaliser, &result, &[(&a, x), (&b, y)]),
                    low_bits(wanted, legaliser.bits(result.ty)),
                    "{x:#x} and {y:#x} in {bits} bits on {}",
                    target.description.name
                );
            }
        });
    }
}

fn binary(op: BinaryOp) -> impl Fn(&mut Tested, &Val, &Val) -> Val {
    move |legaliser, a, b| legaliser.binary(op, NO_FLAGS, a, b)
}

#[test]
fn each_type_has_the_parts_that_the_registers_allow() {
    let parts = |target: &Target, ty| {
        let types = legalise(target, |legaliser| legaliser.part_types(ty));
        Vec::from_iter(types.iter().map(Ty::to_string)).join(" ")
    };
    let vector = |bits, lanes| Type::vector(Type::int(bits), lanes, false);
    assert_eq!(parts(&MIPS, Type::int(8)), "i32");
    assert_eq!(parts(&MIPS, Type::int(65)), "i32 i32 i32");
    assert_eq!(parts(&MIPS, Type::float(FloatKind::Fp128)), "i32 i32 i32 i32");
    assert_eq!(parts(&MIPS, vector(64, 2)), "i32 i32 i32 i32");
    assert_eq!(parts(&X86, Type::int(33)), "i64");
    assert_eq!(parts(&X86, Type::int(128)), "i64 i64");
    assert_eq!(parts(&X86, vector(32, 3)), "v4i32");
    assert_eq!(parts(&X86, vector(32, 8)), "v4i32 v4i32");
}

#[test]
fn arithmetic_carries_from_word_to_word() {
    check_binary(binary(BinaryOp::Add), |x, y, _| Some(x.wrapping_add(y)));
    check_binary(binary(BinaryOp::Sub), |x, y, _| Some(x.wrapping_sub(y)));
    check_binary(binary(BinaryOp::Mul), |x, y, _| Some(x.wrapping_mul(y)));
}

#[test]
fn shifts_bring_in_no_bits_from_above_the_width() {
    check_binary(binary(BinaryOp::Shl), |x, y, bits| (y < bits.into()).then(|| x << y));
    check_binary(binary(BinaryOp::LShr), |x, y, bits| (y < bits.into()).then(|| x >> y));
    check_binary(binary(BinaryOp::AShr), |x, y, bits| {
        (y < bits.into()).then(|| (signed(x, bits) >> y).cast_unsigned())
    });
}

#[test]
fn comparisons_look_only_at_the_bits_of_the_value() {
    let compare = |predicate| move |legaliser: &mut Tested, a: &Val, b: &Val| legaliser.icmp(predicate, a, b);
    check_binary(compare(IntPredicate::Eq), |x, y, _| Some((x == y).into()));
    check_binary(compare(IntPredicate::Ult), |x, y, _| Some((x < y).into()));
    check_binary(compare(IntPredicate::Sge), |x, y, bits| Some((signed(x, bits) >= signed(y, bits)).into()));
}

#[test]
fn extensions_fill_every_upper_word() {
    let extend = |op| {
        move |legaliser: &mut Tested, a: &Val, _: &Val| match legaliser.bits(a.ty) {
            128 => a.clone(),
            _ => legaliser.cast(op, NO_FLAGS, a, Type::int(128)),
        }
    };
    check_binary(extend(CastOp::ZExt), |x, _, _| Some(x));
    check_binary(extend(CastOp::SExt), |x, _, bits| Some(signed(x, bits).cast_unsigned()));
}

#[test]
fn overflow_is_judged_at_the_width_of_the_value() {
    let overflows = |op, is_signed| {
        move |legaliser: &mut Tested, a: &Val, b: &Val| {
            let (_, overflowed) = legaliser.with_overflow(op, is_signed, a, b);
            legaliser.truth(overflowed)
        }
    };
    check_binary(overflows(Op::Add, false), |x, y, bits| {
        Some(x.checked_add(y).is_none_or(|sum| sum != low_bits(sum, bits)).into())
    });
    check_binary(overflows(Op::Sub, true), |x, y, bits| {
        let difference = signed(x, bits).checked_sub(signed(y, bits));
        Some(difference.is_none_or(|it| it != signed(it.cast_unsigned(), bits)).into())
    });
}

#[test]
fn a_vector_is_unrolled_only_where_it_has_no_registers() {
    let additions = |target: &Target| {
        legalise(target, |legaliser| {
            let [a, b] = [(); 2].map(|()| input(legaliser, Type::vector(Type::int(32), 8, false)));
            legaliser.lanewise_binary(BinaryOp::Add, &a, &b);
            legaliser.graph.nodes().filter(|&node| legaliser.graph[node].op() == Op::Add).count()
        })
    };
    assert_eq!((additions(&X86), additions(&MIPS)), (2, 8));
}

#[test]
fn a_lane_that_is_chosen_at_run_time_is_read_from_a_stack_slot() {
    let sizes = legalise(&X86, |legaliser| {
        let vector = input(legaliser, Type::vector(Type::int(32), 16, false));
        let index = input(legaliser, Type::int(32));
        legaliser.extract_element(&vector, &index);
        legaliser.host.slot_sizes.clone()
    });
    assert_eq!(sizes, [64]);
}

#[test]
fn what_no_register_can_do_becomes_a_library_routine() {
    let routines = |target: &Target, op, ty| {
        legalise(target, |legaliser| {
            let [a, b] = [(); 2].map(|()| input(legaliser, ty));
            legaliser.lanewise_binary(op, &a, &b);
            legaliser.host.routines.join(" ")
        })
    };
    assert_eq!(routines(&MIPS, BinaryOp::UDiv, Type::int(64)), "__udivdi3");
    assert_eq!(routines(&X86, BinaryOp::UDiv, Type::int(64)), "");
    assert_eq!(routines(&X86, BinaryOp::SRem, Type::int(100)), "__modti3");
    assert_eq!(routines(&MIPS, BinaryOp::FAdd, Type::float(FloatKind::Fp128)), "__addtf3");
}

#[test]
fn the_first_refusal_is_kept_with_its_place() {
    let failure = legalise(&MIPS, |legaliser| {
        let value = input(legaliser, Type::float(FloatKind::X86Fp80));
        for location in [7, 9] {
            legaliser.start_operation(location);
            legaliser.lanewise_binary(BinaryOp::FMul, &value, &value);
        }
        legaliser.error.take().expect("MIPS has no such arithmetic")
    });
    assert_eq!(failure.message, "arithmetic on `x86_fp80` for this target is not supported");
    assert_eq!(failure.location, 7);
}
