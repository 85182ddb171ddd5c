//! What a body holds once it is read.

use crate::{TOUR, body_of, id_of, parse, read_all};
use llvm_reader::*;

/// The instruction whose text starts with `text`.
pub fn inst(module: &Module<'_>, body: &Body<'_>, text: &str) -> Inst {
    *body.insts.iter().find(|inst| module.source[inst.offset as usize..].starts_with(text)).unwrap()
}

fn indices(body: &Body<'_>, blocks: List<BlockId>) -> Vec<usize> {
    body[blocks].iter().map(|block| block.index()).collect()
}

#[test]
fn results_have_types_and_flags() {
    let module = parse(TOUR);
    let body = body_of(&module, "compute");
    for (text, ty, flags) in [
        ("%sum", "i32", Flags::NUW | Flags::NSW),
        ("%neg", "float", Flags::FAST),
        ("%less", "i1", Flags::NNAN),
        ("%same", "i1", Flags::SAMESIGN),
        ("%wide", "i64", Flags::NNEG),
        ("%mix", "<2 x i32>", Flags::empty()),
        ("%bit", "i1", Flags::empty()),
        ("%old", "i16", Flags::VOLATILE),
        ("%swap", "{ i32, i1 }", Flags::WEAK),
        ("%got", "i8", Flags::TAIL),
        ("fence", "void", Flags::empty()),
    ] {
        let inst = inst(&module, &body, text);
        assert_eq!((&*module.types.display(inst.ty), inst.flags), (ty, flags), "{text}");
    }
    let Op::ShuffleVector { mask, .. } = inst(&module, &body, "%mix").op else { panic!("not a shuffle") };
    assert_eq!(body[mask], [Some(7), None]);
}

#[test]
fn addresses_are_an_offset_and_scaled_terms() {
    let check = |gep: &str, expected_offset: i64, expected_terms: &[(u64, bool)]| {
        let source = format!("define void @f(ptr %p, i32 %i) {{ getelementptr {gep} ret void }}");
        let body = body_of(&parse(&source), "f");
        let Op::Gep { offset, terms, .. } = body.insts[0].op else { panic!("not an address") };
        let terms: Vec<_> = body[terms].iter().map(|term| (term.scale, term.scalable)).collect();
        assert_eq!((offset, &terms[..]), (expected_offset, expected_terms), "{gep}");
    };
    check("{ i8, [5 x i16] }, ptr %p, i32 %i, i32 1, i8 255", 0, &[(12, false)]);
    check("[3 x [5 x i32]], ptr %p, i64 2, i32 %i, i32 %i", 120, &[(20, false), (4, false)]);
    check("<vscale x 4 x i32>, ptr %p, i64 2, i64 1", 4, &[(16, true)]);
    check("{ i8, i32 }, ptr %p, <2 x i8> <i8 1, i8 2>, <2 x i32> splat (i32 1)", 4, &[(8, false)]);
}

#[test]
fn accesses_have_alignment_ordering_and_scope() {
    let module = parse(TOUR);
    let body = body_of(&module, "compute");
    let access = |text| match inst(&module, &body, text).op {
        Op::Load { access, .. }
        | Op::Store { access, .. }
        | Op::CmpXchg { access, .. }
        | Op::AtomicRmw { access, .. } => (access.align.bytes(), access.ordering, access.scope),
        _ => panic!("not an access"),
    };
    assert_eq!(access("%old"), (2, Ordering::NotAtomic, SyncScope::System));
    assert_eq!(access("store"), (4, Ordering::Release, SyncScope::SingleThread));
    assert_eq!(access("%swap"), (4, Ordering::AcqRel, SyncScope::System));
    assert_eq!(access("%was"), (8, Ordering::SeqCst, SyncScope::System));
}

#[test]
fn a_call_gains_the_attributes_of_its_callee() {
    let module = parse(TOUR);
    let body = body_of(&module, "compute");
    let Op::Call(call) = inst(&module, &body, "%got").op else { panic!("not a call") };
    let call = body[call];
    assert_eq!(
        (call.fixed_arguments, call.variadic, call.return_attributes.flags),
        (2, true, ParamFlags::SIGNEXT)
    );
    assert_eq!(call.flags, FunctionFlags::COLD | FunctionFlags::NOUNWIND | FunctionFlags::READONLY);
    let flags: Vec<_> = body[call.arguments].iter().map(|argument| argument.attributes.flags).collect();
    assert_eq!(flags, [ParamFlags::ZEROEXT, ParamFlags::BYVAL, ParamFlags::INREG]);
    assert_eq!(&body[body[call.bundles][0].tag], b"tag");
}

#[test]
fn edges_phis_and_cases_are_in_order() {
    let module = parse(TOUR);
    let body = body_of(&module, "compute");
    assert_eq!(indices(&body, body.blocks[0].successors), [2, 1]);
    assert_eq!(indices(&body, body.blocks[1].predecessors), [0, 1]);
    assert_eq!(body.reverse_postorder, [0, 1, 2].map(BlockId::new));
    let Op::Phi(incoming) = inst(&module, &body, "%i ").op else { panic!("not a phi") };
    assert_eq!(body[incoming].iter().map(|entry| entry.block.index()).collect::<Vec<_>>(), [0, 1]);
    let Op::Switch { cases, .. } = inst(&module, &body, "switch").op else { panic!("not a switch") };
    let cases: Vec<_> = body[cases].iter().map(|case| (case.value.kind, case.weight_index)).collect();
    assert_eq!(cases, [(ValueKind::Int(-2), 2), (ValueKind::Int(5), 1)]);
}

#[test]
fn wide_cases_sort_by_signed_value() {
    let cases = [
        "99999999999999999999",
        "-1",
        "-99999999999999999999",
        "88888888888888888888",
        "-88888888888888888888",
    ];
    let cases = cases.map(|case| format!("i70 {case}, label %a ")).concat();
    let source = format!("define void @f(i70 %x) {{ switch i70 %x, label %a [{cases}] a: ret void }}");
    let body = body_of(&parse(&source), "f");
    let Op::Switch { cases, .. } = body.insts[0].op else { panic!("not a switch") };
    assert_eq!(body[cases].iter().map(|case| case.weight_index).collect::<Vec<_>>(), [3, 5, 2, 4, 1]);
}

#[test]
fn locals_know_their_uses() {
    let module = parse(TOUR);
    let body = body_of(&module, "compute");
    let uses = |text| inst(&module, &body, text).result.map(|id| body[id].uses);
    assert_eq!(["%sum", "%neg", "%mix", "%next"].map(uses), [3, 1, 0, 1].map(Some));
}

#[test]
fn blocks_know_that_their_address_is_taken() {
    let module = parse(TOUR);
    let taken: Vec<_> =
        body_of(&module, "jumps").blocks.iter().map(|block| block.address.map(Id::index)).collect();
    assert_eq!(taken, [None, Some(0), None, None, Some(1)]);
    assert_eq!(module.block_addresses[1].function, id_of(&module, "jumps"));
}

#[test]
fn debug_calls_and_records_read_alike() {
    let records = "#dbg_declare(ptr %p, !0, !DIExpression(), !1) #dbg_label(!0, !1)
        %x = add i8 1, 1
        #dbg_value(!DIArgList(i8 %x, i8 2), !0, !DIExpression(), !1)
        #dbg_assign(!{}, !0, !DIExpression(), !0, ptr %p, !DIExpression(), !1)";
    let calls = "call void @llvm.dbg.declare(metadata ptr %p, metadata !0, metadata !DIExpression()), !dbg !1
        call void @llvm.dbg.label(metadata !0), !dbg !1
        %x = add i8 1, 1
        tail call void @llvm.dbg.value(metadata !DIArgList(i8 %x, i8 2), metadata !0, metadata !DIExpression()), !dbg !1
        call void @llvm.dbg.assign(metadata !{}, metadata !0, metadata !DIExpression(), metadata !0,
            metadata ptr %p, metadata !DIExpression()), !dbg !1";
    for text in [records, calls] {
        let source = format!(
            "define void @f(ptr %p) {{ {text} ret void }} !0 = !{{}} !1 = !DILocation(line: 4, scope: !0)"
        );
        let module = parse(&source);
        let (body, mut seen) = (body_of(&module, "f"), Vec::new());
        for record in &body.debug_records {
            let line = module.location(record.location.unwrap()).unwrap().line;
            seen.push((record.before.index(), record.values.len(), line));
        }
        assert_eq!(seen, [(0, 1, 4), (1, 2, 4), (1, 0, 4)]);
        assert_eq!(body.debug_records[0].kind, DebugRecordKind::Declare);
        assert!(matches!(body.debug_records[2].kind, DebugRecordKind::Assign { address: Some(_), .. }));
        assert_eq!((body.insts.len(), body.locals[0].uses, body.locals[1].uses), (2, 0, 0));
    }
}

#[test]
fn unreachable_code_need_not_be_dominated() {
    let module = parse("define void @f() { ret void dead: %x = add i8 %x, 1 br label %dead }");
    assert!(!body_of(&module, "f").blocks[1].reachable);
}

#[test]
fn labels_may_be_spelt_like_keywords() {
    let source = "define void @f() { add: br label %cleanup cleanup: br label %\"a b\" \"a b\": br label %7 7: ret void }";
    assert_eq!(read_all(source), Ok(4));
}

#[test]
fn threads_agree_on_types_first_seen_in_bodies() {
    let source = ["f", "g"]
        .map(|name| format!("define void @{name}() {{ load {{ i8, [7 x i3] }}, ptr null ret void }}"))
        .concat();
    let module = &parse(&source);
    let [f, g] = std::thread::scope(|scope| {
        ["f", "g"]
            .map(|name| scope.spawn(move || body_of(module, name).insts[0].ty))
            .map(|thread| thread.join().unwrap())
    });
    assert_eq!(f, g);
}

#[test]
fn a_long_chain_of_blocks_needs_no_deep_stack() {
    let count = 50_000;
    let blocks: String =
        (0..count).map(|i| format!("b{i}: br i1 %c, label %b{}, label %b0\n", i + 1)).collect();
    assert_eq!(
        read_all(&format!("define void @f(i1 %c) {{ br label %b0 {blocks} b{count}: ret void }}")),
        Ok(count + 2)
    );
}
