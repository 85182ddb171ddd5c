use dag_core::attrs::{Flags, SymbolFacts};
use dag_core::graph::{Facts, Memory};
use dag_core::id::{BlockId, FeatureId, RuleId, SlotId, SymbolId, VReg};
use dag_core::op::Op::{self, *};
use dag_core::ty::Ty;
use dag_core::{Dag, Host, Key, Mode, Phases, Scratch, Target, Value};

use crate::toy;

const PLAIN: Memory = Memory { volatile: false, ..VOLATILE };
const VOLATILE: Memory = Memory {
    access: dag_core::attrs::Access {
        unaligned: false,
        ordering: dag_core::attrs::Ordering::Relaxed,
        space: 0,
    },
    volatile: true,
    invariant: false,
    facts: Facts { zero: 0, sign_bits: 0 },
};

/// Notes the routines called, and the rule that ran out of fuel.
#[derive(Default)]
struct Notes {
    routines: Vec<String>,
    exhausted: Option<RuleId>,
}

impl Host for Notes {
    fn constant_pool(&mut self, dag: &mut Dag, _: Ty, bits: u128) -> Value {
        dag.symbol(SymbolId(bits as u32), SymbolFacts::default())
    }

    fn runtime_call(&mut self, dag: &mut Dag, name: &str, arguments: &[Value], result: Ty) -> Option<Value> {
        self.routines.push(name.into());
        let callee = dag.symbol(SymbolId::new(self.routines.len()), SymbolFacts::default());
        Some(dag.pure_call(0, &[&[callee], arguments].concat(), &[result]).value())
    }

    fn out_of_fuel(&mut self, last: RuleId) {
        self.exhausted = Some(last);
    }
}

/// The names of the instructions for a block, or the error. The block gets three inputs and gives its outputs.
fn compile(
    target: &Target,
    mode: Mode,
    build: impl FnOnce(&mut Dag, [Value; 3]) -> Vec<Value>,
) -> (String, Notes) {
    let (mut dag, mut host, mut scratch) = (Dag::new(Ty::I32, Ty::I32), Notes::default(), Scratch::default());
    let inputs = [0, 1, 2].map(|index| dag.input(Ty::I32, VReg(index), Facts::default()));
    for (value, index) in build(&mut dag, inputs).into_iter().zip(3..) {
        dag.output(VReg(index), value);
    }
    if let Err(error) =
        (Phases { dag: &mut dag, target, mode, host: &mut host, scratch: &mut scratch }).compile_block()
    {
        return (error.message, host);
    }
    let instructions = scratch.order().iter().map(|&id| dag[id].op()).filter(|op| matches!(op, Machine(_)));
    (instructions.map(|op| target.description.op_name(op)).collect::<Vec<_>>().join(" "), host)
}

/// A target that has been through its bytes.
fn target(added: &str) -> Target {
    Target::from_bytes(toy(&[], added).0.to_bytes().leak(), &[]).expect("they were just written")
}

const OPTIMIZED: Mode = Mode { features: 0, pic: true, optimize: true, size: dag_core::SizeGoal::None };

#[track_caller]
fn check(target: &Target, expected: &str, build: impl FnOnce(&mut Dag, [Value; 3]) -> Vec<Value>) {
    assert_eq!(compile(target, OPTIMIZED, build).0, expected);
}

fn float(dag: &mut Dag, bits: Value) -> Value {
    dag.cast(Bitcast, Ty::F32, bits)
}

#[test]
fn priority_then_size_then_cost_decide() {
    let add = |constant| move |dag: &mut Dag, [a, ..]: [Value; 3]| vec![dag.binary_int(Add, a, constant)];
    let plain = target("");
    check(&plain, "ADDI", add(5));
    check(&plain, "LW ADD", add(0x12345));
    let preferred = target("pat via_sub [priority(1)]: (add<i32> $a, $b) => (SUB $a, (SUB 0, $b));");
    check(&preferred, "LI SUB SUB", add(5));
    let costs = target(
        "pat a: (add<i32> $x, 7) => (MOV (ADDI $x, 7)) if pic; pat b: (add<i32> $x, 7) => (SUB $x, -7) if pic;",
    );
    check(&costs, "LI SUB", add(7));
}

#[test]
fn comparisons_match_their_mirror_image_and_zero_has_a_register() {
    check(&target(""), "SLT", |dag, [a, ..]| vec![dag.binary_int(Sgt, a, 0)]);
}

#[test]
fn a_load_is_folded_only_if_nothing_could_tell() {
    let target = target("");
    let sum = |memory, between: fn(&mut Dag, Value, Value)| {
        move |dag: &mut Dag, [a, b, _]: [Value; 3]| {
            let loaded = dag.load(Ty::I32, a, memory);
            between(dag, loaded, b);
            vec![dag.binary(Add, loaded, b)]
        }
    };
    check(&target, "ADDM", sum(PLAIN, |_, _, _| {}));
    check(&target, "LD ADD", sum(VOLATILE, |_, _, _| {}));
    check(&target, "LD ST ADD", sum(PLAIN, |dag, _, b| _ = dag.store(Ty::I32, b, b, PLAIN)));
    check(&target, "LD ADD", sum(PLAIN, |dag, loaded, _| _ = dag.output(VReg(9), loaded)));
}

#[test]
fn a_store_folds_its_own_load_unless_the_sum_is_wanted() {
    for (keeps_sum, expected) in [(false, "MADD"), (true, "ADDM ST")] {
        check(&target(""), expected, |dag, [a, b, _]| {
            let loaded = dag.load(Ty::I32, a, PLAIN);
            let sum = dag.binary(Add, b, loaded);
            dag.store(Ty::I32, sum, a, PLAIN);
            keeps_sum.then_some(sum).into_iter().collect()
        });
    }
}

#[test]
fn addresses_take_stack_slots_and_disjoint_ors() {
    let target = target("");
    check(&target, "LD LEA", |dag, _| {
        let slot = dag.stack_slot(SlotId(0), 4, 0);
        let field = dag.binary_int(Or, slot, 8);
        vec![dag.load(Ty::I32, field, PLAIN), dag.binary_int(Add, slot, 4)]
    });
    for (flags, expected) in [(Flags::DISJOINT, "LD"), (Flags::empty(), "LI OR LD")] {
        check(&target, expected, |dag, [a, ..]| {
            let offset = dag.int(Ty::I32, 8);
            let address = dag.node(Or, &[a, offset], flags);
            vec![dag.load(Ty::I32, address, PLAIN)]
        });
    }
}

#[test]
fn a_pooled_constant_is_folded_like_any_load() {
    check(&target(""), "LA FADDM LA FLD", |dag, [a, ..]| {
        let (a, two) = (float(dag, a), dag.constant(Ty::F32, 0x4000_0000));
        vec![dag.binary(FAdd, a, two), dag.constant(Ty::F32, 0x4040_0000)]
    });
}

#[test]
fn nothing_comes_between_a_state_and_its_reader() {
    let rule = "pat wide: (add_parts<i32> $a, $b, $c, $d) => { let $low, $f = (ADDC $a, $c); yield $low, (ADDX (AND $b, $d), 5, $f); };";
    check(&target(rule), "AND LI ADDC ADDX", |dag, [a, b, c]| dag.pair(AddParts, &[a, b, c, c]).to_vec());
}

#[test]
fn effects_keep_their_order_around_a_state() {
    let rules = r#"
        def STC : Store<R, (store $s, $at)> { outs = (CARRY:$carry); pattern = false; }
        def STX : Store<R, (store $s, $at)> { ins = (R:$s, Addr:$at, CARRY:$carry); pattern = false; }
        pat thrice: (store<i32> 7, $p) => { let $f = (STC 7, (At $p, 0)); (STi8 7, (At $p, 0)); (STX 7, (At $p, 0), $f); };"#;
    check(&target(rules), "LI STC STi8 STX", |dag, [a, ..]| {
        let seven = dag.int(Ty::I32, 7);
        dag.store(Ty::I32, seven, a, PLAIN);
        Vec::new()
    });
}

#[test]
fn a_volatile_access_is_neither_split_nor_repeated() {
    let target = target(
        "pat halves [priority(1)]: (store<i32> 0, $p) => { (STi16 0, (At $p, 0)); (STi16 0, (At $p, 2)); };
        pat twice [priority(1)]: (load<i32> $p) => (OR (LD (At $p, 0)), (MOV (ADDM 0, (At $p, 0)))) if pic;",
    );
    for (memory, stored, loaded) in [(PLAIN, "STi16 STi16", "LD ADDM MOV OR"), (VOLATILE, "ST", "LD")] {
        check(&target, stored, |dag, [a, ..]| {
            let zero = dag.int(Ty::I32, 0);
            dag.store(Ty::I32, zero, a, memory);
            Vec::new()
        });
        check(&target, loaded, |dag, [a, ..]| vec![dag.load(Ty::I32, a, memory)]);
    }
}

#[test]
fn a_volatile_access_is_split_where_there_is_no_other_way() {
    let halves = "pat halves: (truncstore<i16> i32:$x, $p) => { (STi8 $x, (At $p, 0)); (STi8 (SRL $x, 8), (At $p, 1)); };
        foreach N in [i8, i16] { def LD{N} : Load<R, (zextload<N> $at)>; }
        def STi8 : Store<R, (truncstore<i8> $s, $at)>;";
    check(&toy(&["foreach N"], halves).0, "STi8 LI SRL STi8", |dag, [a, b, _]| {
        dag.store(Ty::I16, a, b, VOLATILE);
        Vec::new()
    });
}

#[test]
fn a_load_is_not_folded_past_the_store_of_the_rule_that_takes_it() {
    let rules = |first: &str| {
        format!(
            r#"def Source : Operand<i32>;
            def Plain : Form<Source> {{ parts = (R:$r); asm = "$r"; sem = $r; }}
            match loaded: (load<i32> Addr:$at) => (Plain (ADDM 0, $at)) if pic;
            match any_source: $x => (Plain $x);
            def STS : Inst {{ ins = (Source:$s, Addr:$at); asm = "st $s, $at"; sem = (store $s, $at); pattern = false; }}
            pat store [priority(1)]: (store<i32> (xor Source:$s, 1), Addr:$at) => {{ {first} (STS $s, $at); }};"#
        )
    };
    let build = |dag: &mut Dag, [a, ..]: [Value; 3]| {
        let loaded = dag.load(Ty::I32, a, PLAIN);
        let flipped = dag.binary_int(Xor, loaded, 1);
        dag.store(Ty::I32, flipped, a, PLAIN);
        Vec::new()
    };
    check(&target(&rules("")), "ADDM STS", build);
    check(&target(&rules("(ST 0, $at);")), "LD ST STS", build);
}

#[test]
fn a_rule_chooses_the_value_of_a_freeze_only_for_all_of_its_users() {
    let target = target("combine small: (ult<i32> (freeze $x), 256) => 1 if known_zero($x, ~255);");
    for (is_shared, expected) in [(false, "LI"), (true, "ANDI LI ULT")] {
        check(&target, expected, |dag, [a, ..]| {
            let byte = dag.binary_int(And, a, 255);
            let frozen = dag.unary(Freeze, byte);
            [dag.binary_int(Ult, frozen, 256)].into_iter().chain(is_shared.then_some(frozen)).collect()
        });
    }
}

#[test]
fn a_constant_is_made_again_after_a_call_and_outputs_precede_branches() {
    check(&target(""), "LI XOR CALL LI XOR SUB JNZ", |dag, [a, b, _]| {
        let before = dag.binary_int(Xor, a, 9);
        let result = dag.variadic(Call, 0, &[b, before], &[Ty::I32]).value();
        let after = dag.binary_int(Xor, result, 9);
        dag.brcond(after, BlockId(1));
        vec![dag.binary(Sub, a, b)]
    });
}

#[test]
fn what_has_no_rule_goes_to_the_library_or_gets_its_reason() {
    let target = target("");
    let routines = |op: Op| {
        let build = |dag: &mut Dag, [a, b, _]: [Value; 3]| {
            let operands = [float(dag, a), float(dag, b)];
            vec![dag.node(op, &operands, Flags::empty())]
        };
        compile(&target, OPTIMIZED, build).1.routines
    };
    assert_eq!([routines(FDiv), routines(FOle)], [["__divsf3"], ["__lesf2"]]);
    check(&target, "`fsin<f32>` is not supported on toy: it has no library for that", |dag, [a, ..]| {
        let a = float(dag, a);
        vec![dag.unary(FSin, a)]
    });
}

#[test]
fn features_decide_what_is_covered() {
    let (target, key, mut fast) = (target(""), Key::new(Ctpop, Ty::I32), OPTIMIZED);
    fast.enable(&target.description, FeatureId(0));
    assert!(target.covers(key, fast) && !target.covers(key, OPTIMIZED) && target.supports(key, OPTIMIZED));
    assert!(!target.supports(Key::new(Prefetch, Ty::VOID), fast));
    let count = |mode| compile(&target, mode, |dag, [a, ..]| vec![dag.unary(Ctpop, a)]).0;
    assert!(count(fast) == "POP" && !count(OPTIMIZED).contains("POP"));
}

#[test]
fn combines_run_only_when_optimizing_and_stop_when_they_undo_each_other() {
    let product = |dag: &mut Dag, [a, ..]: [Value; 3]| vec![dag.binary_int(Mul, a, 8)];
    let plain = target("");
    check(&plain, "LI SHL", product);
    assert_eq!(compile(&plain, Mode { optimize: false, ..OPTIMIZED }, product).1.routines, ["__mulsi3"]);
    let restless = target("combine turn: (xor<i32> $a, $b) => (xor $b, $a);");
    let (code, notes) = compile(&restless, OPTIMIZED, |dag, [a, b, _]| vec![dag.binary(Xor, a, b)]);
    assert_eq!(
        (&code[..], &restless.tables.rules[notes.exhausted.unwrap().index()].name[..]),
        ("XOR", "turn")
    );
}

#[test]
fn a_long_block_needs_no_stack() {
    let (code, _) = compile(&target(""), OPTIMIZED, |dag, [a, b, _]| {
        vec![(0..30_000).fold(a, |x, _| dag.binary(Rotl, x, b))]
    });
    assert_eq!(code.matches("SHL").count(), 30_000);
}
