use dag_core::NodeId;
use dag_core::graph::{Divergence, Listener, Memory, Role};
use dag_core::id::VReg;
use dag_core::op::Op;
use dag_core::ty::Ty;

use crate::{graph, term};

#[test]
fn deleting_cascades_and_forgets() {
    let (mut dag, [a, b, c]) = graph(Ty::I64);
    let product = dag.binary(Op::Mul, a, b);
    let sum = dag.binary(Op::Add, product, c);
    let store = dag.store(Ty::I64, a, b, Memory::default());
    dag.delete(sum.node());
    assert!(dag.nodes().eq([a.node(), b.node(), store]));
    assert_ne!(dag.binary(Op::Mul, a, b), product);
}

#[test]
fn updating_operands_rekeys_or_finds_the_equal_node() {
    let (mut dag, [a, b, c]) = graph(Ty::I32);
    let (first, second) = (dag.binary(Op::Sub, a, b), dag.binary(Op::Sub, a, c));
    assert_eq!(dag.update_operands(second.node(), &[a, b]), first.node());
    assert_eq!(term(&dag, second), "(sub a c)");
    assert_eq!(dag.update_operands(second.node(), &[c, b]), second.node());
    assert_eq!(dag.binary(Op::Sub, c, b), second);
    assert_ne!(dag.binary(Op::Sub, a, c), second);
}

#[test]
fn users_that_become_equal_merge_in_turn() {
    let (mut dag, [a, b, c]) = graph(Ty::I32);
    let [early, late] = [a, b].map(|start| {
        dag.set_location(dag.len() as u32);
        let product = dag.binary(Op::Mul, start, c);
        [product, dag.binary(Op::Sub, product, c)]
    });
    let location = dag[early[1]].location();
    let output = dag.output(VReg(9), early[1]);
    dag.replace_uses(&[(a, b)], &mut ());
    assert_eq!(early.map(|value| dag[value].role()), [Role::Deleted; 2]);
    assert_eq!((dag.operands(output), dag[late[1]].location()), (&[late[1]][..], location));
}

#[test]
fn a_listener_hears_of_each_user_that_changes() {
    struct Updated(Vec<NodeId>);
    impl Listener for Updated {
        fn updated(&mut self, node: NodeId) {
            self.0.push(node);
        }
    }
    let (mut dag, [a, b, c]) = graph(Ty::I32);
    let [merged, survivor] = [a, b].map(|start| dag.binary(Op::Mul, start, c));
    let (outputs, mut updated) = ([merged, survivor].map(|it| dag.output(VReg(9), it)), Updated(Vec::new()));
    dag.replace_uses(&[(a, b)], &mut updated);
    assert_eq!(updated.0, [merged.node(), outputs[0]]);
}

#[test]
fn several_values_and_single_results_are_replaced_at_once() {
    let (mut dag, [a, b, c]) = graph(Ty::I32);
    let [quotient, remainder] = dag.pair(Op::UDivRem, &[a, b]);
    let difference = dag.binary(Op::Sub, quotient, remainder);
    dag.replace_uses(&[(a, b), (b, a), (remainder, c)], &mut ());
    assert_eq!(term(&dag, difference), "(sub (udivrem b a) c)");
    assert!(dag.is_used(quotient) && !dag.is_used(remainder));
}

#[test]
fn effects_that_replace_one_take_its_place() {
    let (mut dag, [a, b, c]) = graph(Ty::I64);
    let [first, old, last] = [a, b, c].map(|address| dag.store(Ty::I64, a, address, Memory::default()));
    dag.move_to(old);
    let halves = [Ty::I32, Ty::I16].map(|ty| dag.store(ty, a, b, Memory::default()));
    dag.replace_node(old, &[], &mut ());
    assert!(dag.effects().eq([first, halves[0], halves[1], last]));
}

#[test]
fn divergence_follows_operands_and_edits() {
    let (mut dag, [id, b, c]) = graph(Ty::I64);
    let sum = dag.binary(Op::Add, id, b);
    dag.store(Ty::I64, sum, b, Memory::default());
    let (loaded, first_lane) = (dag.load(Ty::I64, c, Memory::default()), dag.unary(Op::Freeze, sum));
    let declared = |node| match node {
        _ if node == id.node() => Divergence::Source,
        _ if node == first_lane.node() => Divergence::Uniform,
        _ => Divergence::Inherited,
    };
    let flags = |dag: &dag_core::Dag| {
        [sum, loaded, first_lane].map(|value| dag.divergent(declared)[value.node().index()])
    };
    assert_eq!(flags(&dag), [true, false, false]);
    dag.replace_uses(&[(id, c), (c, id)], &mut ());
    assert_eq!(flags(&dag), [false, true, false]);
}

#[test]
fn a_cycle_is_found_however_deep() {
    let (mut dag, [a, b, _]) = graph(Ty::I32);
    let first = dag.binary(Op::Mul, a, b);
    let last = (0..200_000).fold(first, |value, _| dag.binary(Op::Mul, value, b));
    assert_eq!(dag.dependencies(last.node()).map(|all| all.len()), Ok(200_003));

    dag.replace_uses(&[(a, last)], &mut ());
    assert!(dag.dependencies(last.node()).is_err_and(|node| node >= first.node()));
}
