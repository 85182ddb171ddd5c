//! Reading metadata from text, directly and into the store.

use crate::bodies::inst;
use crate::{TOUR, body_of, global, parse};
use llvm_reader::*;

fn node(operand: Operand<'_>) -> NodeId {
    let Operand::Node(id) = operand else { panic!("{operand:?} is not a node") };
    id
}

/// The store with `!all` loaded, and the nodes that it lists.
fn load_all(source: &str) -> (MetadataStore<'_>, Vec<NodeId>) {
    let (module, mut store) = (parse(source), MetadataStore::default());
    let all = node(store.load(&module, module.named_metadata("all").unwrap()).unwrap());
    let nodes = store[all].operands().iter().copied().map(node).collect();
    (store, nodes)
}

#[test]
fn attachments_are_read_directly() {
    let module = parse(TOUR);
    let body = body_of(&module, "compute");
    let inst = |text| inst(&module, &body, text);
    assert_eq!(module.ranges(inst("%old").range.unwrap()).unwrap()[..], [IntRange { start: 0xfffe, end: 5 }]);
    let weights = inst("switch").prof.unwrap();
    assert_eq!(module.branch_weights(weights).unwrap()[..], [1, 0xffff_ffff, 3]);
    assert_eq!((module.ranges(weights), module.location(weights)), (None, None));
    let sections = module.pc_sections(inst("%swap").pcsections.unwrap(), &mut Pool::default()).unwrap();
    let sections: Vec<_> = sections.iter().map(|section| (&*section.name, section.data.len())).collect();
    assert_eq!(sections, [("first", 1), ("second", 0)]);
    let scope = global(&module, "compute").dbg[0];
    assert_eq!(
        module.location(inst("%sum").dbg.unwrap()),
        Some(Location { line: 3, column: 9, scope, inlined_at: None })
    );
    assert_eq!(
        (module.module_flag("PIC Level"), module.module_flag("PIE Level")),
        (Some(Item::Unsigned(2)), None)
    );
}

#[test]
fn an_intrinsic_can_be_given_a_string() {
    let module = parse(
        "define void @f() { call void @llvm.x(metadata !\"fpexcept.strict\", metadata !0) ret void } !0 = !{!\"sp\"}",
    );
    let (body, mut strings) = (body_of(&module, "f"), Vec::new());
    body.insts[0].op.for_each_operand(&body.pool, |value| {
        if let ValueKind::Metadata(node) = value.kind {
            strings.extend(module.metadata_string(node));
        }
    });
    assert_eq!(strings, ["fpexcept.strict", "sp"]);
}

#[test]
fn specialised_nodes_have_named_fields() {
    let (module, mut store) = (parse(TOUR), MetadataStore::default());
    let record = body_of(&module, "compute").debug_records[0];
    let variable = node(store.load(&module, record.variable).unwrap());
    let function = &store[node(store[variable].field("scope"))];
    assert_eq!((function.name(), function.storage()), ("DISubprogram", Storage::Distinct));
    assert_eq!(function.field("flags"), Operand::Word("DIFlagPrototyped | DIFlagArtificial"));
    assert_eq!(function.field("linkageName"), Operand::Null);
    assert_eq!(store[node(function.field("retainedNodes"))].operands(), [Operand::Node(variable)]);
    assert_eq!(store[variable].field("name"), store.string("sum"));
    let expression = node(store.load(&module, record.expression).unwrap());
    assert_eq!(store[expression].operands(), [Operand::Word("DW_OP_plus_uconst"), Operand::Unsigned(4)]);
}

#[test]
fn equal_text_loads_as_one_node() {
    let (_, nodes) = load_all(
        "!all = !{!0, !1, !2, !DIFile(directory: \"d\", filename: \"f\"), !4}
        !0 = !{!3} !1 = !{!4} !2 = distinct !{!3}
        !3 = !DIFile(filename: \"f\", directory: \"d\") !4 = !DIFile(filename: \"\\66\", directory: \"d\")",
    );
    assert!(nodes[0] == nodes[1] && nodes[0] != nodes[2] && nodes[3] == nodes[4]);
}

#[test]
fn cycles_load_resolved() {
    let (store, nodes) = load_all("!all = !{!0, !1, !2} !0 = !{!1} !1 = !{!0, null} !2 = !{!2}");
    assert!(nodes.iter().all(|&id| store[id].is_resolved()));
    assert_eq!(store[nodes[1]].operands(), [Operand::Node(nodes[0]), Operand::Null]);
    assert_eq!((store[nodes[0]].storage(), store[nodes[2]].storage()), (Storage::Uniqued, Storage::Distinct));
}

#[test]
fn generic_nodes_load_by_tag_header_and_operands() {
    let (store, nodes) = load_all(
        "!all = !{!0, !1, !2} !0 = !GenericDINode(tag: 3, header: \"\", operands: {!2, null})
        !1 = !GenericDINode(operands: {!2, null}, tag: 3) !2 = !GenericDINode(tag: 3, header: \"h\")",
    );
    assert_eq!(nodes[0], nodes[1]);
    assert_eq!(store[nodes[0]].operands(), [Operand::Null, Operand::Node(nodes[2]), Operand::Null]);
}

#[test]
fn long_chains_merge_without_a_deep_stack() {
    let length = 40_000;
    let links: String = (0..length).map(|i| format!("!{i} = !{{!{}}}\n", i + 2)).collect();
    let source = format!("!all = !{{!0, !1}}\n{links}!{length} = !{{}}\n!{} = !{{}}", length + 1);
    let (store, nodes) = load_all(&source);
    assert!(nodes[0] == nodes[1] && store[nodes[0]].is_resolved());
}

#[test]
fn a_bad_node_is_reported_when_it_is_loaded() {
    let module = parse("!all = !{!0}\n!0 = !{!9}");
    let error = MetadataStore::default().load(&module, module.named_metadata("all").unwrap()).unwrap_err();
    assert_eq!((&*error.message, error.span.start), ("`!9` is not defined", 20));
}
