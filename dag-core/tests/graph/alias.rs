use dag_core::attrs::{Access, SymbolFacts};
use dag_core::graph::{Facts, Memory};
use dag_core::id::{SlotId, SymbolId};
use dag_core::op::Op;
use dag_core::ty::Ty;
use dag_core::{Dag, Key, Value};

use crate::{V4I32, graph, input};

fn store(dag: &mut Dag, ty: Ty, address: Value, memory: Memory) {
    let value = input(dag, ty, 9);
    dag.store(ty, value, address, memory);
}

/// Whether a load of a word is used again after the effects.
fn is_reused(dag: &mut Dag, address: Value, effects: impl FnOnce(&mut Dag)) -> bool {
    let first = dag.load(Ty::I32, address, Memory::default());
    effects(dag);
    dag.load(Ty::I32, address, Memory::default()) == first
}

#[test]
fn a_load_is_reused_exactly_when_the_store_shares_no_byte_with_it() {
    // The addresses are short, so that every distance can be tried, those that wrap around included.
    for (ty, read, written) in [Ty::I8, Ty::I32, Ty::F80, V4I32]
        .into_iter()
        .flat_map(|ty| [0, 125, 254].into_iter().flat_map(move |read| (0..256).map(move |at| (ty, read, at))))
    {
        let mut dag = Dag::new(Ty::I8, Ty::I8);
        let base = input(&mut dag, Ty::I8, 0);
        let [from, to] = [read, written].map(|offset: u32| dag.binary_int(Op::Add, base, offset.into()));
        let overlap = (read..read + 4).any(|a| (written..written + ty.bytes()).any(|b| a % 256 == b % 256));
        let reused = is_reused(&mut dag, from, |dag| store(dag, ty, to, Memory::default()));
        assert_eq!(reused, !overlap, "{ty} at {written}, read at {read}");
    }
}

#[test]
fn objects_are_apart_only_within_the_bytes_that_they_own() {
    type Place = fn(&mut Dag) -> Value;
    fn symbol(dag: &mut Dag, id: u32, own_bytes: u16) -> Value {
        dag.symbol(SymbolId(id), SymbolFacts { own_bytes, ..SymbolFacts::default() })
    }
    let cases: [(Place, i128, bool); 9] = [
        (|dag| dag.stack_slot(SlotId(1), 2, 8), 4, true),
        (|dag| dag.stack_slot(SlotId(1), 2, 8), 5, false),
        (|dag| dag.stack_slot(SlotId(1), 2, 8), -4, false),
        (|dag| dag.stack_slot(SlotId(1), 0, 0), 0, false),
        // This is the slot that is read, after it has been given more alignment.
        (|dag| dag.stack_slot(SlotId(0), 4, 8), 0, false),
        (|dag| dag.stack_slot(SlotId(0), 4, 8), 4, true),
        (|dag| symbol(dag, 0, 4), 0, true),
        (|dag| symbol(dag, 0, 0), 0, false),
        (|dag| input(dag, Ty::I64, 0), 64, false),
    ];
    for (index, (place, offset, expected)) in cases.into_iter().enumerate() {
        for is_swapped in [false, true] {
            let (mut dag, _) = graph(Ty::I64);
            let (slot, other) = (dag.stack_slot(SlotId(0), 2, 8), place(&mut dag));
            let other = dag.binary_int(Op::Add, other, offset);
            let (from, to) = if is_swapped { (other, slot) } else { (slot, other) };
            let reused = is_reused(&mut dag, from, |dag| store(dag, Ty::I32, to, Memory::default()));
            assert_eq!(reused, expected, "case {index}");
        }
    }
}

#[test]
fn a_load_passes_only_plain_stores_of_its_own_space() {
    type Effects = fn(&mut Dag, Value);
    let cases: [(Effects, bool); 8] = [
        (|dag, to| (0..8).for_each(|_| store(dag, Ty::I32, to, Memory::default())), true),
        (|dag, to| store(dag, Ty::I32, to, Memory { volatile: true, ..Memory::default() }), false),
        (|dag, to| _ = dag.load(Ty::I32, to, Memory { volatile: true, ..Memory::default() }), false),
        (
            |dag, to| {
                let access = Access { space: 1, ..Access::default() };
                store(dag, Ty::I32, to, Memory { access, ..Memory::default() });
            },
            false,
        ),
        (|dag, to| _ = dag.effect(Key::pair(Op::AtomicStore, Ty::I64, Ty::I64), &[to, to]), false),
        (|dag, _| _ = dag.effect(Key::new(Op::Fence, Ty::VOID), &[]), false),
        (|dag, to| _ = dag.variadic(Op::Call, 0, &[to], &[]), false),
        (
            |dag, to| {
                dag.set_moves_loads(false);
                store(dag, Ty::I32, to, Memory::default());
            },
            false,
        ),
    ];
    for (index, (effects, expected)) in cases.into_iter().enumerate() {
        let (mut dag, [base, ..]) = graph(Ty::I64);
        let beside = dag.binary_int(Op::Add, base, 8);
        assert_eq!(is_reused(&mut dag, base, |dag| effects(dag, beside)), expected, "case {index}");
    }
}

#[test]
fn a_load_serves_only_for_one_that_promises_the_same() {
    let (mut dag, [base, ..]) = graph(Ty::I64);
    let (plain, beside) = (Memory::default(), dag.binary_int(Op::Add, base, 8));
    let ranged = dag.load(Ty::I32, base, Memory { facts: Facts::of_range(32, 0, 9), ..plain });
    store(&mut dag, Ty::I32, beside, plain);
    let word = dag.load(Ty::I32, base, plain);
    store(&mut dag, Ty::I32, beside, plain);
    let others =
        [dag.load(Ty::F32, base, plain), dag.load(Ty::I32, base, Memory { volatile: true, ..plain })];
    assert!(word != ranged && !others.contains(&word));
}

#[test]
fn a_shared_load_keeps_the_better_alignment() {
    for order in [[true, false], [false, true]] {
        let (mut dag, [address, ..]) = graph(Ty::I64);
        let [first, second] = order.map(|unaligned| {
            let access = Access { unaligned, ..Access::default() };
            dag.load(Ty::I32, address, Memory { access, ..Memory::default() })
        });
        assert!(first == second && !dag[first].key().access.unaligned);
    }
}
