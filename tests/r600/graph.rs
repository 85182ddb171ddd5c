//! Shared constants and divergence in graphs that are built through `isel::dag`.

#[path = "../../examples/descriptor/build.rs"]
mod example;

use std::sync::LazyLock;

use isel::Target;
use isel::dag::{Graph, Value};

static TARGET: LazyLock<Target> =
    LazyLock::new(|| Target::load(testkit::root().join("tests/r600/first_lane.isel")).unwrap());

#[test]
fn descriptors_of_machine_nodes_share_their_constant_half() {
    check_descriptors(|g, [low, high]| example::descriptor(g, low, high).unwrap());
}

#[test]
fn descriptors_that_a_rule_selects_share_their_constant_half() {
    check_descriptors(|g, halves| g.value("Descriptor", &halves).unwrap());
}

fn check_descriptors(make: impl Fn(&mut Graph, [Value; 2]) -> Value) {
    let mut g = Graph::new(&TARGET);
    let pointers = [(); 2].map(|()| [(); 2].map(|()| g.input("i32").unwrap()));
    let outputs = pointers.map(|halves| {
        let descriptor = make(&mut g, halves);
        g.output(descriptor).unwrap()
    });
    g.select().unwrap();
    let parts = |value: Value, name: &str| {
        assert_eq!(g.operation(value.node()), name);
        g.operands(value.node())
    };
    let [first, second] = outputs.map(|output| parts(g.operands(output)[0], "SEQUENCE_128"));
    assert_eq!([parts(first[0], "SEQUENCE_64"), parts(second[0], "SEQUENCE_64")], pointers);
    assert_eq!(first[1], second[1]);
    let literal = |word| g.as_constant(parts(parts(word, "MOV_INT")[0], "Literal")[0]);
    assert_eq!(
        parts(first[1], "SEQUENCE_64").into_iter().map(literal).collect::<Vec<_>>(),
        [Some(0), Some(0xf000)]
    );
}

#[test]
fn divergence_follows_operands_and_edits() {
    let mut g = Graph::new(&TARGET);
    let [item, group] = ["ItemX", "GroupX"].map(|name| g.value(name, &[]).unwrap());
    let input = g.input("i32").unwrap();
    let sum = g.value("add", &[item, input]).unwrap();
    let square = g.value("mul", &[sum, sum]).unwrap();
    let first = g.value("FirstLane", &[square]).unwrap();
    g.apply("store[space(1)]", &[square, sum]).unwrap();
    let loaded_later = g.value("load<i32>[space(1)]", &[group]).unwrap();
    let values = [item, sum, square, group, input, first, loaded_later];
    assert_eq!(values.map(|value| g.is_divergent(value)), [true, true, true, false, false, false, false]);

    g.set_operands(sum.node(), &[group, input]).unwrap();
    assert!(!g.is_divergent(square));
    g.replace_uses(group, item).unwrap();
    assert!(g.is_divergent(square) && g.is_divergent(loaded_later));
}
