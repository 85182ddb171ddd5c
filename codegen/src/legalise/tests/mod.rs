//! Runs the legaliser alone. Its operands are inputs of the graph, so that they can stand for any value.

mod claim;
mod lanewise;
mod memory;
mod vectors;

use std::path::Path;
use std::sync::LazyLock;

use dag_core::graph::Facts;
use dag_core::id::VReg;
use dag_core::op::Op;
use llvm_reader::{BinaryOp, FloatKind, Type};

use super::*;

static MIPS: LazyLock<Target> = LazyLock::new(|| load("targets/mips.isel"));
static X86: LazyLock<Target> = LazyLock::new(|| load("targets/x86.isel"));
static WREN16: LazyLock<Target> = LazyLock::new(|| load("examples/wren16.isel"));

fn load(file: &str) -> Target {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(file);
    isel_dsl::load(path).target.expect("a shipped target has no errors")
}

/// Notes what the legaliser asks for.
#[derive(Default)]
struct Recorder {
    slot_sizes: Vec<u64>,
    calls: Vec<RecordedCall>,
    inputs: u32,
}

struct RecordedCall {
    name: String,
    arguments: Vec<Val>,
    result: Val,
}

impl<'a> Host<'a> for Recorder {
    fn new_slot(&mut self, size: u64, _: u64) -> SlotId {
        self.slot_sizes.push(size);
        SlotId::new(self.slot_sizes.len() - 1)
    }

    fn call(legaliser: &mut Legaliser<'a, Self>, call: RoutineCall) -> Val {
        let result = input(legaliser, call.result);
        let (name, arguments) = (call.name.to_owned(), call.arguments.to_vec());
        legaliser.host.calls.push(RecordedCall { name, arguments, result: result.clone() });
        result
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
            Vec::from_iter(legaliser.host.calls.iter().map(|call| call.name.as_str())).join(" ")
        })
    };
    assert_eq!(routines(&MIPS, BinaryOp::UDiv, Type::int(64)), "__udivdi3");
    assert_eq!(routines(&X86, BinaryOp::UDiv, Type::int(64)), "");
    assert_eq!(routines(&X86, BinaryOp::SRem, Type::int(100)), "__modti3");
    assert_eq!(routines(&MIPS, BinaryOp::FAdd, Type::float(FloatKind::Fp128)), "__addtf3");
    assert_eq!(routines(&WREN16, BinaryOp::SDiv, Type::int(64)), "__divdi3");
    assert_eq!(routines(&WREN16, BinaryOp::URem, Type::int(40)), "__umoddi3");
    assert_eq!(routines(&WREN16, BinaryOp::Mul, Type::int(32)), "__mulsi3");
    assert_eq!(routines(&WREN16, BinaryOp::AShr, Type::int(64)), "__ashrdi3");
    assert_eq!(routines(&MIPS, BinaryOp::AShr, Type::int(64)), "");
}

#[test]
fn a_comparison_of_soft_floats_reads_only_an_int() {
    let result = |target: &Target| {
        legalise(target, |legaliser| {
            let operands = [(); 2].map(|()| input(legaliser, Type::float(FloatKind::Fp128)));
            legaliser.soft_compare(Op::FOlt, &operands);
            legaliser.host.calls[0].result.ty
        })
    };
    assert_eq!((result(&WREN16), result(&MIPS)), (Type::int(16), Type::int(32)));
}

#[test]
fn a_constant_index_has_all_its_words() {
    legalise(&WREN16, |legaliser| {
        for (bits, value, index) in [(32, 0x12345, 0x12345), (24, -1, 0xffffff), (64, 1 << 48, u32::MAX)] {
            let constant = legaliser.int(Type::int(bits), value);
            assert_eq!(legaliser.constant_index(&constant), Some(index));
        }
    });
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
