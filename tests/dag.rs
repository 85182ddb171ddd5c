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
    let mut g = graph("x86");
    let (x, y, to) = (g.input("i32").unwrap(), g.input("i32").unwrap(), g.label(7).unwrap());
    let is_below = g.value("ult", &[x, y]).unwrap();
    g.apply("brcond", &[is_below, to]).unwrap();
    g.select().unwrap();
    let operands: Vec<_> = g.nodes().into_iter().flat_map(|node| g.operands(node)).collect();
    assert_eq!(operands.iter().find_map(|&operand| g.as_label(operand)), Some(7));
    assert_eq!(operands.iter().find_map(|&operand| g.as_condition(operand)), Some("B"));

    let mut g = graph("mips");
    let (x, ones) = (g.input("i32").unwrap(), g.constant("i32", 0xffff_ffff).unwrap());
    let complement = g.value("xor", &[x, ones]).unwrap();
    g.output(complement).unwrap();
    let order = g.select().unwrap();
    assert_eq!(g.as_register(g.operands(order[0])[1]), Some("zero"));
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

#[test]
fn machine_nodes_are_shared_and_selection_leaves_them_alone() {
    let mut g = graph("mips");
    let (table, eight) = (g.symbol("table").unwrap(), g.constant("i32", 8).unwrap());
    let (x, low) = (g.input("i32").unwrap(), g.value("Lo", &[table]).unwrap());
    let square = g.value("mul", &[x, x]).unwrap();
    let load = |g: &mut Graph, name: &str| {
        let address = g.value("Offset", &[square, low]).unwrap();
        g.value(name, &[address]).unwrap()
    };
    let loaded = load(&mut g, "LW");
    assert_eq!(load(&mut g, "LW"), loaded);
    let sum = g.value("ADDiu", &[loaded, eight]).unwrap();
    assert_eq!(g.value("ADDiu", &[loaded, eight]), Ok(sum));
    let address = g.value("Offset", &[x, eight]).unwrap();
    g.apply("SW", &[sum, address]).unwrap();
    assert_ne!(load(&mut g, "LW"), loaded);
    load(&mut g, "LW[volatile]");
    let order = g.select().unwrap();
    assert_eq!(names(&g, &order), ["MUL", "LW", "ADDiu", "SW", "LW"]);
    assert_eq!(g.as_constant(g.operands(sum.node())[1]), Some(8));
}

#[test]
fn an_instruction_that_writes_a_state_is_never_shared() {
    let mut g = graph("x86");
    let (a, b) = (g.input("i32").unwrap(), g.input("i32").unwrap());
    let mut selected = g.clone();
    let comparison = selected.value("ult", &[a, b]).unwrap();
    selected.output(comparison).unwrap();
    selected.select().unwrap();
    let writes_flags =
        |&node: &Node| selected.results(node).iter().any(|&it| selected.type_of(it) == "EFLAGS");
    let name = selected.operation(selected.nodes().into_iter().rfind(writes_flags).unwrap());
    assert_ne!(g.apply(name, &[a, b]).unwrap(), g.apply(name, &[a, b]).unwrap());
}

#[test]
fn looking_a_node_up_adds_nothing_and_keeps_common_flags() {
    let mut g = graph("mips");
    let (a, one, two) =
        (g.input("i32").unwrap(), g.constant("i32", 1).unwrap(), g.constant("i32", 2).unwrap());
    let (sum, machine) = (g.value("add[nsw, nuw]", &[a, one]).unwrap(), g.value("ADDiu", &[a, one]).unwrap());
    let lookups = [("add[nuw]", one), ("add", two), ("ADDiu", one), ("ADDiu", two)];
    let (found, added) = g.trace(|g| lookups.map(|(name, right)| g.find(name, &[a, right]).unwrap()));
    assert_eq!((found, added), ([Some(sum.node()), None, Some(machine.node()), None], vec![]));
    assert!(g.to_string().contains("add[nuw] "));
}

#[test]
fn morphing_keeps_the_users_and_deletes_only_the_operands_that_are_left_unused() {
    let mut g = graph("mips");
    let [a, b] = [(); 2].map(|()| g.input("i32").unwrap());
    let [kept, dropped] = ["mul", "and"].map(|name| g.value(name, &[a, b]).unwrap());
    let old = g.value("sub", &[kept, dropped]).unwrap();
    let output = g.output(old).unwrap();
    assert_eq!(g.morph(old.node(), "XOR", &[b, kept]), Ok(old.node()));
    assert_eq!(names(&g, &g.nodes()), ["input", "input", "mul", "XOR", "output"]);
    assert_eq!((g.find("XOR", &[b, kept]), g.operands(output)), (Ok(Some(old.node())), vec![old]));
    let order = g.select().unwrap();
    assert_eq!(names(&g, &order), ["MUL", "XOR", "output"]);
}

#[test]
fn morphing_into_an_equal_node_moves_the_users_to_it() {
    let mut g = graph("mips");
    let [a, b] = [(); 2].map(|()| g.input("i32").unwrap());
    let [old, equal] = ["add", "ADDu"].map(|name| g.value(name, &[a, b]).unwrap());
    let output = g.output(old).unwrap();
    assert_eq!(g.morph(old.node(), "ADDu", &[a, b]), Ok(equal.node()));
    assert!(g.is_operand_of(equal.node(), output) && !g.nodes().contains(&old.node()));
}

#[test]
fn a_morphed_effect_keeps_its_place_and_nothing_stays_known_of_a_morphed_value() {
    let mut g = graph("mips");
    let (x, p, one) = (g.input("i32").unwrap(), g.input("i32").unwrap(), g.constant("i32", 1).unwrap());
    let bit = g.value("and", &[x, one]).unwrap();
    let square = g.value("mul", &[bit, bit]).unwrap();
    let (_, first) = g.trace(|g| g.apply("store", &[square, p]).unwrap());
    g.apply("truncstore<i8>", &[x, p]).unwrap();
    assert_ne!(g.known_zeros(square), 0);
    g.morph(bit.node(), "xor", &[x, one]).unwrap();
    assert_eq!(g.known_zeros(square), 0);
    let address = g.value("Offset", &[p, one]).unwrap();
    g.morph(first[0], "SH", &[x, address]).unwrap();
    let order = g.select().unwrap();
    assert_eq!(names(&g, &order), ["SH", "SB"]);
}

#[test]
fn a_use_is_checked_for_cycles_and_for_the_order_of_effects() {
    let mut g = graph("mips");
    let (x, p) = (g.input("i32").unwrap(), g.input("i32").unwrap());
    let (_, store) = g.trace(|g| g.apply("store", &[x, p]).unwrap());
    let (loaded, square) = (g.value("load<i32>", &[p]).unwrap(), g.value("mul", &[x, x]).unwrap());
    let cube = g.value("mul", &[square, x]).unwrap();
    let message = |g: &Graph, value| g.check_use(value, square.node()).unwrap_err().to_string();
    assert_eq!(message(&g, cube), format!("{cube} depends on {square}, so that would make a cycle"));
    assert_eq!(g.check_use(loaded, square.node()), Ok(()));
    g.set_operands(store[0], &[cube, p]).unwrap();
    assert_eq!(message(&g, loaded), format!("{} comes before an effect that {loaded} needs", store[0]));
    assert!(g.morph(square.node(), "load<i32>", &[p]).is_err());
}

#[test]
fn a_trace_lists_the_new_nodes_that_remain() {
    let mut g = graph("x86");
    let (x, y) = (g.input("f64").unwrap(), g.input("f64").unwrap());
    let (sum, added) = g.trace(|g| [(); 2].map(|()| g.value("fadd", &[x, y]).unwrap())[1]);
    assert_eq!(added, [sum.node()]);
    let (_, added) = g.trace(|g| (g.value("fmul", &[x, y]), g.delete_unused()));
    assert_eq!(added, []);
}

#[test]
fn mistakes_with_machine_nodes_are_errors() {
    let mut g = graph("mips");
    let (x, f, large) =
        (g.input("i32").unwrap(), g.input("f32").unwrap(), g.constant("i32", 1 << 15).unwrap());
    let (zero, square) = (g.constant("i32", 0).unwrap(), g.value("mul", &[x, x]).unwrap());
    let address = g.value("Offset", &[x, zero]).unwrap();
    g.output(square).unwrap();
    let messages = [
        (g.apply("ADDu", &[x]).err(), "`ADDu` takes 2 operands, but was given 1"),
        (g.apply("ADDu", &[x, f]).err(), "must be a value of type i32"),
        (g.apply("ADDiu", &[x, large]).err(), "must be a constant that `simm16` accepts"),
        (g.apply("LW", &[x]).err(), "must be a form of `Addr`"),
        (g.apply("add", &[x, address]).err(), "is a part of an instruction"),
        (g.output(address).err(), "is a part of an instruction"),
        (g.replace_uses(square, address).err(), "is a part of an instruction"),
        (g.morph(square.node(), "fneg", &[f]).err(), "must stay of type i32"),
        (g.morph(square.node(), "store", &[x, x]).err(), "has no place among the effects"),
        (g.morph(square.node(), "add", &[square, x]).err(), "would make a cycle"),
        (g.morph(zero.node(), "add", &[x, x]).err(), "only an operation or an instruction"),
    ];
    for (error, expected) in messages {
        assert!(error.as_ref().is_some_and(|it| it.to_string().contains(expected)), "{error:?}: {expected}");
    }
}
