//! Building, editing and selecting graphs through `isel::dag`.

use isel::Target;
use isel::dag::{Graph, Node};

fn graph(target: &str) -> Graph {
    Graph::new(&Target::named(target).unwrap())
}

fn names<'a>(graph: &'a Graph, nodes: &[Node]) -> Vec<&'a str> {
    nodes.iter().map(|&node| graph.operation(node)).collect()
}

#[test]
fn equal_nodes_are_shared_and_floats_are_told_apart_by_bits() {
    let mut g = graph("x86");
    let (a, b) = (g.input("i32").unwrap(), g.input("i32").unwrap());
    assert_eq!(g.value("mul[nsw]", &[a, b]), g.value("mul", &[a, b]));
    assert!(!g.to_string().contains("nsw"));
    assert_ne!(g.constant("f32", 0), g.constant("f32", (-0.0f32).to_bits().into()));
}

#[test]
fn deleting_cascades_and_spares_effects() {
    let mut g = graph("mips");
    let (x, p) = (g.input("i32").unwrap(), g.input("i32").unwrap());
    let square = g.value("mul", &[x, x]).unwrap();
    g.value("ctlz", &[square]).unwrap();
    g.apply("store", &[x, p]).unwrap();
    g.delete_unused();
    assert_eq!(names(&g, &g.nodes()), ["input", "input", "store"]);
}

#[test]
fn setting_operands_gives_an_equal_node_and_leaves_the_original() {
    let mut g = graph("mips");
    let [a, b, c] = [(); 3].map(|()| g.input("i32").unwrap());
    let (first, second) = (g.value("sub", &[a, b]).unwrap(), g.value("sub", &[a, c]).unwrap());
    assert_eq!(g.set_operands(second.node(), &[a, b]), Ok(first.node()));
    assert_eq!(g.operands(second.node()), [a, c]);
    assert_eq!(g.set_operands(second.node(), &[c, b]), Ok(second.node()));
    assert_eq!(g.value("sub", &[c, b]), Ok(second));
}

#[test]
fn selection_turns_a_node_into_its_instruction() {
    let mut g = graph("mips");
    let (p, four) = (g.input("i32").unwrap(), g.constant("i32", 4).unwrap());
    let address = g.value("add", &[p, four]).unwrap();
    let loaded = g.value("sextload<i8, i32>", &[address]).unwrap();
    g.output(loaded).unwrap();
    let order = g.select().unwrap();
    assert_eq!(names(&g, &order), ["LB", "output"]);
    let form = g.operands(order[0])[0].node();
    assert_eq!(
        (g.operation(form), g.operands(form)[0], g.as_constant(g.operands(form)[1])),
        ("Offset", p, Some(4))
    );
    assert!(g.input("i32").is_err());
}

#[test]
fn replacing_uses_merges_users_recursively() {
    let mut g = graph("x86");
    let [a, b, c] = [(); 3].map(|()| g.input("i64").unwrap());
    let outputs = [b, c].map(|other| {
        let difference = g.value("sub", &[a, other]).unwrap();
        let swapped = g.value("bswap", &[difference]).unwrap();
        g.output(swapped).unwrap()
    });
    g.replace_uses(c, b).unwrap();
    assert_eq!(g.operands(outputs[0]), g.operands(outputs[1]));
    assert_eq!((g.users(c).len(), g.users(b).len()), (0, 1));
}

#[test]
fn a_cycle_is_refused_even_in_a_deep_graph() {
    let mut g = graph("mips");
    let (x, y) = (g.input("i32").unwrap(), g.input("i32").unwrap());
    let first = g.value("mul", &[x, y]).unwrap();
    let last = (0..100_000).fold(first, |value, _| g.value("mul", &[value, y]).unwrap());
    let error = g.replace_uses(x, last).unwrap_err().to_string();
    assert_eq!(error, format!("{last} depends on {first}, so that would make a cycle"));
}

#[test]
fn a_value_cannot_move_before_the_effect_that_it_needs() {
    let mut g = graph("mips");
    let (x, p) = (g.input("i32").unwrap(), g.input("i32").unwrap());
    g.apply("store", &[x, p]).unwrap();
    let loaded = g.value("load<i32>", &[p]).unwrap();
    assert!(g.replace_uses(x, loaded).unwrap_err().to_string().contains("comes before an effect"));
}

#[test]
fn known_bits_follow_extensions_and_shifts() {
    let mut g = graph("mips");
    let (p, four) = (g.input("i32").unwrap(), g.constant("i32", 4).unwrap());
    let byte = g.value("zextload<i8, i32>", &[p]).unwrap();
    let shifted = g.value("shl", &[byte, four]).unwrap();
    let odd = g.value("or", &[shifted, four]).unwrap();
    assert_eq!((g.known_zeros(odd), g.known_ones(odd)), (0xffff_f00b, 4));
}

#[test]
fn what_has_no_instruction_becomes_a_call() {
    let mut g = graph("x86");
    let (x, y) = (g.input("f64").unwrap(), g.input("f64").unwrap());
    let remainder = g.value("frem", &[x, y]).unwrap();
    g.output(remainder).unwrap();
    let order = g.select().unwrap();
    assert_eq!(g.as_symbol(g.operands(order[0])[0]), Some(("fmod", 0)));
}

#[test]
fn labels_conditions_and_reserved_registers_can_be_read() {
    let select_branch = |target: &str| {
        let mut g = graph(target);
        let (x, y, to) = (g.input("i32").unwrap(), g.input("i32").unwrap(), g.label(7).unwrap());
        let is_below = g.value("ult", &[x, y]).unwrap();
        g.apply("brcond", &[is_below, to]).unwrap();
        g.select().unwrap();
        let operands: Vec<_> = g.nodes().into_iter().flat_map(|node| g.operands(node)).collect();
        assert_eq!(operands.iter().find_map(|&operand| g.as_label(operand)), Some(7));
        (g, operands)
    };
    let (g, operands) = select_branch("x86");
    assert_eq!(operands.iter().find_map(|&operand| g.as_condition(operand)), Some("B"));
    let (g, operands) = select_branch("mips");
    assert_eq!(operands.iter().find_map(|&operand| g.as_register(operand)), Some("zero"));
}

#[test]
fn mistakes_are_errors() {
    let mut g = graph("mips");
    let (x, f) = (g.input("i32").unwrap(), g.input("f32").unwrap());
    let mut message = |operation: &str, operands: &[_]| g.apply(operation, operands).unwrap_err().to_string();
    assert_eq!(message("plus", &[x, x]), "there is no operation `plus`");
    assert_eq!(message("add", &[f, x]), "`add` takes [i32, i32], but was given [f32, i32]");
    assert_eq!(message("add[fast]", &[x, x]), "`fast` is not an attribute");
    assert_eq!(message("load", &[x]), "`load` has types missing or wrong");
    assert_eq!(message("zext<i64>", &[x]), "mips has no registers for i64");
    assert_eq!(message("Ext", &[x, x, x]), "an operand of `Ext` must be a constant in its range");
}
