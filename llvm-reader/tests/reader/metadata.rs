//! Reading metadata from text.

use crate::bodies::inst;
use crate::{TOUR, body_of, global, parse};
use llvm_reader::*;

/// The kind of a node, and its operands with their names.
fn read<'src>(module: &Module<'src>, node: MetadataRef) -> (&'src str, Vec<(&'src str, Item<'src>)>) {
    let mut items = Vec::new();
    let kind = module.read_node(node, &mut Pool::default(), |name, item| items.push((name, item))).unwrap();
    (kind, items)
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
    let node = body.pc_sections_at(inst("%swap").offset).unwrap();
    let sections = module.pc_sections(node, &mut Pool::default()).unwrap();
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
    let module = parse(TOUR);
    let record = body_of(&module, "compute").debug_records[0];
    let (scope, (kind, variable)) = (global(&module, "compute").dbg[0], read(&module, record.variable));
    assert_eq!(kind, "DILocalVariable");
    assert!(variable.contains(&("name", Item::String("sum".into()))));
    assert!(variable.contains(&("scope", Item::Node(scope))));
    assert!(read(&module, scope).1.contains(&("flags", Item::Word("DIFlagPrototyped | DIFlagArtificial"))));
    let operations = vec![("", Item::Word("DW_OP_plus_uconst")), ("", Item::Unsigned(4))];
    assert_eq!(read(&module, record.expression), ("DIExpression", operations));
}

#[test]
fn files_are_found_wherever_they_are_written() {
    let module = parse(
        "@text = constant [8 x i8] c\"!DIFile(\" ; !DIFile(filename: \"comment
        !0 = !DIFile(filename: \"numbered\")
        !1 = !DISubprogram(file: !DIFile(filename: \"in place\"))",
    );
    let names: Vec<_> = module.file_nodes().map(|node| read(&module, node).1.remove(0).1).collect();
    assert_eq!(names, ["numbered", "in place"].map(|name| Item::String(name.into())));
}

#[test]
fn a_bad_node_is_reported_when_it_is_read() {
    let module = parse("!all = !{!0}\n!0 = !{!9}");
    let [(_, Item::Node(bad))] = read(&module, module.named_metadata("all").unwrap()).1[..] else {
        panic!("`!all` lists one node")
    };
    let error = module.read_node(bad, &mut Pool::default(), |_, _| {}).unwrap_err();
    assert_eq!((&*error.message, error.span.start), ("`!9` is not defined", 20));
}
