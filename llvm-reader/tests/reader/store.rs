//! The rules by which metadata nodes are uniqued, replaced and resolved.

use llvm_reader::Operand::{Node, Null, Unsigned};
use llvm_reader::Storage::{Distinct, Temporary, Uniqued};
use llvm_reader::{MetadataStore, NodeId, NodeKind, Operand, Type, Value, ValueKind};

fn tuple<'src>(store: &mut MetadataStore<'src>, operands: &[Operand<'src>]) -> NodeId {
    store.node(Uniqued, NodeKind::Tuple, operands, &[])
}

#[test]
fn meta_1_operands_are_joined_and_only_uniqued_nodes_are_shared() {
    let store = &mut MetadataStore::default();
    let whole = tuple(store, &[Unsigned(1), Null, Unsigned(2)]);
    let mut joined = |storage| store.node(storage, NodeKind::Tuple, &[Unsigned(1)], &[Null, Unsigned(2)]);
    let nodes = [Uniqued, Distinct, Distinct, Temporary, Temporary].map(&mut joined);
    assert_eq!(nodes[0], whole);
    assert!(nodes.windows(2).all(|pair| pair[0] < pair[1]));
    assert_eq!(store[nodes[1]].operands(), store[whole].operands());
    assert_ne!(tuple(store, &[Unsigned(2), Null, Unsigned(1)]), whole);
}

#[test]
fn meta_2_resolution_spreads_to_users() {
    let store = &mut MetadataStore::default();
    let (first, second, leaf) = (store.temporary(), store.temporary(), tuple(store, &[]));
    let inner = tuple(store, &[Node(first), Node(second), Node(first)]);
    let outer = tuple(store, &[Node(inner)]);
    let distinct = store.node(Distinct, NodeKind::Tuple, &[Node(first)], &[]);
    assert!(store[distinct].is_resolved() && !store[first].is_resolved());
    store.replace_temporary(first, leaf);
    assert!(!store[inner].is_resolved() && !store[outer].is_resolved());
    assert_eq!(store[distinct].operands(), [Node(leaf)]);
    store.replace_temporary(second, distinct);
    assert!(store[inner].is_resolved() && store[outer].is_resolved());
}

#[test]
fn meta_2_cycles_need_a_final_resolve() {
    let store = &mut MetadataStore::default();
    let placeholder = store.temporary();
    let a = tuple(store, &[Node(placeholder)]);
    let b = tuple(store, &[Node(a), Null]);
    store.replace_temporary(placeholder, b);
    assert!(!store[a].is_resolved() && !store[b].is_resolved());
    store.resolve_cycles(b);
    assert!(store[a].is_resolved() && store[b].is_resolved());
}

#[test]
fn meta_3_an_unresolved_node_gives_way_to_its_twin() {
    let store = &mut MetadataStore::default();
    let (placeholder, leaf) = (store.temporary(), tuple(store, &[]));
    let (twin, waiting) = (tuple(store, &[Node(leaf)]), tuple(store, &[Node(placeholder)]));
    let user = tuple(store, &[Node(waiting), Null]);
    store.replace_temporary(placeholder, leaf);
    assert!(store[waiting].is_freed() && store.current(waiting) == twin);
    assert!(store[user].is_resolved() && store[user].operands() == [Node(twin), Null]);
}

#[test]
fn meta_3_a_resolved_or_self_referring_node_turns_distinct() {
    let store = &mut MetadataStore::default();
    let [one, two, three] = [1, 2, 3].map(|number| tuple(store, &[Unsigned(number)]));
    store.set_operand(two, 0, Unsigned(1));
    store.set_operand(three, 0, Node(three));
    assert_eq!([one, two, three].map(|id| store[id].storage()), [Uniqued, Distinct, Distinct]);
    assert_eq!(tuple(store, &[Unsigned(1)]), one);
    assert_ne!(tuple(store, &[Unsigned(2)]), two);
}

#[test]
fn meta_3_replacement_can_come_back_to_the_node_being_changed() {
    let store = &mut MetadataStore::default();
    let (placeholder, back, leaf) = (store.temporary(), store.temporary(), tuple(store, &[]));
    let changed = tuple(store, &[Node(placeholder), Node(back)]);
    let twin = tuple(store, &[Node(leaf), Node(back)]);
    let user = tuple(store, &[Node(changed)]);
    let twins_user = tuple(store, &[Node(twin)]);
    store.replace_temporary(back, user);
    store.replace_temporary(placeholder, leaf);
    assert_eq!((store.current(changed), store.current(user)), (twin, twins_user));
    assert_eq!(store[twin].operands(), [Node(leaf), Node(twins_user)]);
}

#[test]
fn meta_4_a_generic_node_is_keyed_by_tag_header_and_operands() {
    let store = &mut MetadataStore::default();
    let empty = Node(tuple(store, &[]));
    let node = store.generic(Uniqued, Unsigned(15), "header", &[empty]);
    assert_ne!(store.generic(Uniqued, Unsigned(16), "header", &[empty]), node);
    let headless = store.generic(Uniqued, Unsigned(15), "", &[empty]);
    assert_eq!(store[headless].operands(), [Null, empty]);
    for operand in [Null, empty] {
        store.set_operand(node, 1, operand);
        assert_eq!(store.generic(Uniqued, Unsigned(15), "header", &[operand]), node);
    }
}

#[test]
fn meta_5_deleting_a_value_skips_a_node_that_its_first_use_freed() {
    let store = &mut MetadataStore::default();
    let value = Value { ty: Type::BOOL, kind: ValueKind::Int(0) };
    let (c, t) = (Operand::Value(value), Node(store.temporary()));
    let (first, second) = (tuple(store, &[c, c, t]), tuple(store, &[Null, c, t]));
    store.delete_value(value);
    assert!(store[first].is_freed() && store.current(first) == second);
    assert_eq!(store[second].operands(), [Null, Null, t]);
}
