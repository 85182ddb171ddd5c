//! Uniquing, temporaries and replacement in `isel::metadata`.

use std::collections::HashSet;

use isel::metadata::Operand::Null;
use isel::metadata::Storage::{Distinct, Temporary, Uniqued};
use isel::metadata::{Metadata, Node, Operand};

fn value(text: &str) -> Operand {
    Operand::Value(text.into())
}

fn string(text: &str) -> Operand {
    Operand::String(text.into())
}

fn list(metadata: &mut Metadata, nodes: &[Node]) -> Node {
    metadata.tuple(Uniqued, &Vec::from_iter(nodes.iter().copied().map(Operand::Node)))
}

#[test]
fn only_uniqued_nodes_of_equal_content_are_one() {
    let (mut m, operands) = (Metadata::new(), [Null, string("a"), value("i8 1")]);
    let nodes = [Uniqued, Distinct, Distinct, Temporary, Temporary].map(|it| m.tuple(it, &operands));
    assert_eq!(HashSet::from(nodes).len(), nodes.len());
    assert_eq!(m.tuple(Uniqued, &operands), nodes[0]);
    assert_ne!(m.tuple(Uniqued, &operands[1..]), nodes[0]);
    assert_eq!((m.operands(nodes[1]), m.storage(nodes[1])), (&operands[..], Distinct));
}

#[test]
fn resolution_spreads_to_users_once_the_last_temporary_is_replaced() {
    let mut m = Metadata::new();
    let [a, b] = [(); 2].map(|()| m.tuple(Temporary, &[]));
    let inner = list(&mut m, &[a, b]);
    let (outer, distinct) = (list(&mut m, &[inner]), m.tuple(Distinct, &[Operand::Node(a)]));
    let known = list(&mut m, &[distinct]);
    m.replace(a, known).unwrap();
    assert_eq!([inner, outer, distinct, known].map(|it| m.is_resolved(it)), [false, false, true, true]);
    assert_eq!(m.operands(distinct), [Operand::Node(known)]);
    m.replace(b, known).unwrap();
    assert!(m.is_resolved(outer) && m.current(b) == known);
}

#[test]
fn a_cycle_is_resolved_only_on_request_and_without_temporaries() {
    let mut m = Metadata::new();
    let [back, other] = [(); 2].map(|()| m.tuple(Temporary, &[]));
    let first = list(&mut m, &[back, other]);
    let second = list(&mut m, &[first]);
    let (user, empty) = (list(&mut m, &[second, second]), list(&mut m, &[]));
    m.replace(back, second).unwrap();
    let error = m.resolve_cycles(second).unwrap_err().to_string();
    assert_eq!(error, format!("{other} is a temporary, and has yet to be replaced"));
    m.replace(other, empty).unwrap();
    assert_eq!([first, second, user].map(|it| m.is_resolved(it)), [false; 3]);
    m.resolve_cycles(second).unwrap();
    assert_eq!([first, second, user].map(|it| (m.is_resolved(it), m.storage(it))), [(true, Uniqued); 3]);
}

#[test]
fn on_a_collision_an_unresolved_node_is_merged_and_a_resolved_one_turns_distinct() {
    let mut m = Metadata::new();
    let (temporary, empty) = (m.tuple(Temporary, &[]), list(&mut m, &[]));
    let (unresolved, twin) = (list(&mut m, &[temporary]), list(&mut m, &[empty]));
    let users = [unresolved, twin].map(|it| list(&mut m, &[it, empty]));
    m.replace(temporary, empty).unwrap();
    assert_eq!((m.current(unresolved), m.current(users[0])), (twin, users[1]));

    let resolved = m.tuple(Uniqued, &[Null]);
    assert_eq!(m.set_operand(resolved, 0, Operand::Node(empty)), Ok(resolved));
    assert_eq!((m.storage(resolved), list(&mut m, &[empty])), (Distinct, twin));
}

#[test]
fn a_node_that_refers_to_itself_turns_distinct() {
    let mut m = Metadata::new();
    let temporary = m.tuple(Temporary, &[]);
    let node = list(&mut m, &[temporary, temporary]);
    m.replace(temporary, node).unwrap();
    assert_eq!(m.to_string(), "!1 = distinct !{!1, !1}\n");
    assert!(m.is_resolved(node));
}

#[test]
fn a_replacement_may_come_back_to_the_node_that_it_started_from() {
    let mut m = Metadata::new();
    let temporary = m.tuple(Temporary, &[]);
    let first = list(&mut m, &[temporary]);
    let second = list(&mut m, &[first]);
    // `second` is what `first` becomes, and uses it.
    let third = list(&mut m, &[second]);
    m.replace(temporary, second).unwrap();
    assert_eq!([first, second].map(|it| m.current(it)), [third, second]);
    assert_eq!(m.to_string(), "!2 = !{!3}\n!3 = !{!2}\n");
}

#[test]
fn a_generic_node_is_keyed_by_tag_header_and_operands() {
    let (mut m, operands) = (Metadata::new(), [string("a")]);
    let node = m.generic(Uniqued, 15, "head", &operands);
    let others = [
        m.generic(Uniqued, 16, "head", &operands),
        m.generic(Uniqued, 15, "", &operands),
        m.generic(Uniqued, 15, "head", &[]),
    ];
    assert!(!others.contains(&node) && m.tuple(Uniqued, &[string("head"), string("a")]) != node);
    assert_eq!((m.tag(others[1]), m.operands(others[1])), (Some(15), &[Null, string("a")][..]));
    m.set_operand(node, 1, Null).unwrap();
    assert_eq!(m.generic(Uniqued, 15, "head", &[Null]), node);
    m.set_operand(node, 1, string("a")).unwrap();
    assert_eq!(m.generic(Uniqued, 15, "head", &operands), node);
    m.set_operand(others[2], 0, string("")).unwrap();
    assert_eq!(m.generic(Uniqued, 15, "", &[]), others[2]);
}

#[test]
fn deleting_a_value_skips_a_node_that_its_first_change_merged() {
    let (mut m, gone) = (Metadata::new(), value("ptr @gone"));
    let temporary = Operand::Node(m.tuple(Temporary, &[]));
    let first = m.tuple(Uniqued, &[gone.clone(), gone.clone(), temporary.clone()]);
    let second = m.tuple(Uniqued, &[Null, gone, temporary.clone()]);
    m.delete_value("ptr @gone");
    assert_eq!((m.current(first), m.operands(second)), (second, &[Null, Null, temporary][..]));
}

#[test]
fn long_chains_merge_without_a_deep_stack() {
    let mut m = Metadata::new();
    let starts = [Temporary, Uniqued].map(|storage| m.tuple(storage, &[]));
    let ends = starts.map(|start| (0..20_000).fold(start, |node, _| list(&mut m, &[node])));
    m.replace(starts[0], starts[1]).unwrap();
    assert_eq!(m.current(ends[0]), ends[1]);
}

#[test]
fn random_edits_leave_no_equal_nodes_and_no_stale_operands() {
    for seed in 0..300 {
        let (mut m, mut random) = (Metadata::new(), fastrand::Rng::with_seed(seed));
        let mut nodes = vec![m.tuple(Temporary, &[])];
        for _ in 0..40 {
            let [a, b] = [(); 2].map(|()| nodes[random.usize(..nodes.len())]);
            let operands =
                [Operand::Node(b), random.choice([Null, value("i8 0"), Operand::Node(a)]).unwrap()];
            match random.u8(..12) {
                0..2 => nodes.push(m.tuple(Temporary, &[])),
                2..7 => nodes.push(m.tuple(Uniqued, &operands[random.usize(..2)..])),
                7..9 => _ = m.replace(a, b),
                9 => _ = m.set_operand(a, 0, operands[1].clone()),
                10 => _ = m.resolve_cycles(a),
                _ => m.delete_value("i8 0"),
            }
        }
        for node in HashSet::<Node>::from_iter(nodes.iter().map(|&it| m.current(it))) {
            let operands = m.operands(node).to_vec();
            let used = operands
                .iter()
                .filter_map(|it| if let Operand::Node(used) = *it { Some(used) } else { None });
            assert!(used.clone().all(|it| m.current(it) == it), "seed {seed}\n{m}");
            if m.storage(node) == Uniqued {
                assert!(m.is_resolved(node) || used.clone().any(|it| !m.is_resolved(it)), "seed {seed}\n{m}");
                assert_eq!(m.tuple(Uniqued, &operands), node, "seed {seed}");
            }
        }
    }
}

#[test]
fn mistakes_are_errors() {
    let mut m = Metadata::new();
    let (temporary, generic) = (m.tuple(Temporary, &[]), m.generic(Uniqued, 1, "", &[]));
    let errors = [
        m.replace(generic, temporary).unwrap_err(),
        m.replace(temporary, temporary).unwrap_err(),
        m.set_operand(generic, 1, Null).unwrap_err(),
        m.set_operand(generic, 0, value("i8 0")).unwrap_err(),
    ];
    let expected = [
        "!1 is not a temporary",
        "!0 can't replace itself",
        "!1 has no operand 1",
        "the header of !1 must be a string",
    ];
    assert_eq!(errors.map(|error| error.to_string()), expected);
}

#[test]
fn the_text_is_read_by_the_compiler_and_by_llvm() {
    let mut m = Metadata::new();
    let (later, odd) = (m.tuple(Temporary, &[]), "\"é\\\n");
    let generic = m.generic(Distinct, 15, odd, &[Null, Operand::Node(later), string(odd)]);
    let digits = m.tuple(Uniqued, &[value("i32 0"), value("i32 10")]);
    m.replace(later, digits).unwrap();
    let body = format!("%v = load i32, ptr %p, !range {digits}\n%r = and i32 %v, 15\nret i32 %r");
    let ir = format!("define i32 @f(ptr %p) {{\n{body}\n}}\n!kept = !{{{generic}}}\n{m}");
    let assembly =
        isel::compile(&ir, &isel::Target::named("x86").unwrap(), &isel::Options::default()).unwrap();
    assert!(!assembly.contains("$15"), "{assembly}");
    let printed = testkit::Job::new("opt-22").arg("-S").stdin(ir).run().unwrap().text();
    assert!(
        printed.contains(r#"header: "\22\C3\A9\\\0A", operands: {null, !1, !"\22\C3\A9\\\0A"}"#),
        "{printed}"
    );
}
