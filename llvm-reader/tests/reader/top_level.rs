//! Globals, function headers, types and layout.

use crate::{TOUR, global, id_of, parse, read_all};
use llvm_reader::*;

fn variable_type(module: &Module<'_>, name: &str) -> Type {
    let GlobalKind::Variable { ty, .. } = global(module, name).kind else { panic!("not a variable") };
    ty
}

#[test]
fn header_can_be_read_alone() {
    let header = Header::parse("target triple = \"a-b\"\nnonsense").unwrap();
    assert_eq!(header.triple, Some(("a-b".into(), Span { start: 16, end: 21 })));
    assert_eq!(header.data_layout, None);
}

#[test]
fn globals_keep_their_properties() {
    let module = parse(TOUR);
    assert_eq!(module.asm, "first\nsecond \"line\"\n");
    let order: Vec<_> = module.source_order.iter().map(|&id| &*module[id].name).collect();
    assert_eq!(order[..4], ["table", "text", "later", "alone"]);
    let (table, later) = (global(&module, "table"), global(&module, "later"));
    assert_eq!(
        (table.linkage, table.unnamed_addr, table.dso_local),
        (Linkage::Internal, UnnamedAddr::Global, true)
    );
    assert_eq!((table.section.as_deref(), table.align), (Some(".rodata.x"), Align::from_bytes(16)));
    assert_eq!(
        (later.visibility, later.thread_local, later.dbg.len()),
        (Visibility::Hidden, Some(TlsModel::InitialExec), 1)
    );
    assert_eq!(module.comdats[later.comdat.unwrap().index()].name, "group");
    let alone = global(&module, "alone").comdat.unwrap();
    assert_eq!(module.comdats[alone.index()].selection, ComdatSelection::NoDeduplicate);
    assert!(global(&module, "far").is_declaration() && global(&module, "far").address_space == 1);
    assert!(global(&module, "0").unnamed);
    let GlobalKind::Alias { target, .. } = global(&module, "other").kind else { panic!("not an alias") };
    assert_eq!(target.kind, ValueKind::Global(id_of(&module, "text"), 2));
    assert!(global(&module, "llvm.smax.i32").is_declaration());
}

#[test]
fn functions_gain_the_attributes_of_their_groups() {
    let module = parse(TOUR);
    let compute = global(&module, "compute").function().unwrap();
    assert_eq!(compute.convention, CallingConvention::Named("fastcc"));
    assert_eq!(global(&module, "compute").align, Align::from_bytes(32));
    let attributes = &compute.attributes;
    assert_eq!((attributes.flags, attributes.vscale_range), (FunctionFlags::UWTABLE, Some((1, 16))));
    assert_eq!(
        ["frame-pointer", "split-stack", "x"].map(|key| attributes.string(key)),
        [Some("all"), Some(""), None]
    );
    let callee = global(&module, "callee").function().unwrap();
    assert_eq!(callee.attributes.flags, FunctionFlags::NOUNWIND | FunctionFlags::READONLY);
    assert_eq!(callee.params[1].attributes.pointee, variable_type(&module, "later"));
}

#[test]
fn memory_effects_are_summed_up_over_all_locations() {
    for (effects, flags) in [
        ("none", FunctionFlags::READNONE),
        ("none, argmem: read", FunctionFlags::READONLY),
        ("read, errnomem: write", FunctionFlags::empty()),
        ("argmem: readwrite", FunctionFlags::empty()),
    ] {
        let text = format!("declare void @f() memory({effects}) cold");
        let found = global(&parse(&text), "f").function().unwrap().attributes.flags;
        assert_eq!(found, flags | FunctionFlags::COLD, "{effects}");
    }
}

#[test]
fn unknown_attributes_are_skipped() {
    let source = "define novel(3) i8 @f(i8 fresh(a, (b)) \"k\"=\"v\" %x) shiny(1)\n newer {
        %y = call novel i8 @f(i8 fresh 1) shiny #9 ret i8 %y }\n@g = global i8 0, odd \"thing\"";
    assert_eq!(read_all(source), Ok(2));
}

#[test]
fn numbered_conventions_get_their_names() {
    let module = parse("declare cc 8 void @a() declare cc77 void @b() declare cc 500 void @c()");
    let conventions = ["a", "b", "c"].map(|name| global(&module, name).function().unwrap().convention);
    use CallingConvention::*;
    assert_eq!(conventions, [Named("fastcc"), Named("intel_ocl_bicc"), Numbered(500)]);
}

#[test]
fn types_are_laid_out_by_the_data_layout() {
    let check = |layout: &str, ty: &str, expected: (u64, u64, u64)| {
        let source = format!("@g = external global {ty}");
        let module = Module::parse(&source, layout).unwrap();
        let (types, id) = (&module.types, variable_type(&module, "g"));
        assert_eq!(
            (types.store_size_of(id), types.size_of(id), types.align_of(id).bytes()),
            expected,
            "{ty}"
        );
        assert_eq!(types.display(id), ty);
    };
    check("", "i1", (1, 1, 1));
    check("", "i24", (3, 4, 4));
    check("", "i64", (8, 8, 4));
    check("i64:64", "i129", (17, 24, 8));
    check("f80:128", "x86_fp80", (10, 16, 16));
    check("f80:32", "x86_fp80", (10, 12, 4));
    check("p:32:32", "{ i8, ptr, i8 }", (12, 12, 4));
    check("p3:16:16", "[3 x ptr addrspace(3)]", (6, 6, 2));
    check("", "<{ i8, i32 }>", (5, 5, 1));
    check("", "<3 x i32>", (12, 16, 16));
    check("v96:32", "<3 x i32>", (12, 12, 4));
    check("", "<9 x i1>", (2, 2, 2));
    check("", "[0 x double]", (0, 0, 8));
}

#[test]
fn the_modules_own_layout_wins() {
    let module = Module::parse("target datalayout = \"E-p:32:32:32:16\"", "e").unwrap();
    let layout = &module.types.layout;
    assert_eq!((layout.big_endian, layout.pointer_bits(5), layout.index_bits(0)), (true, 32, 16));
}

#[test]
fn a_type_may_be_used_before_its_definition() {
    let module = parse(
        "@a = external global %t\n@b = external global { i8, [2 x i8] }\n%t = type { i8, %u }\n%u = type [2 x i8]",
    );
    assert_eq!(variable_type(&module, "a"), variable_type(&module, "b"));
}

#[test]
fn names_are_unescaped() {
    let module = parse(
        "@\"a \\22b\\22\\0A\" = global ptr @\"\\C3\\A9\"\n@\"é\" = global i8 0\n@\"0\" = global i8 0\n@0 = global i8 0",
    );
    let names: Vec<_> = module.globals.iter().map(|global| (&*global.name, global.unnamed)).collect();
    assert_eq!(names, [("a \"b\"\n", false), ("é", false), ("0", false), ("0", true)]);
}

#[test]
fn line_ends_and_spacing_change_nothing() {
    let uncommented: Vec<_> = TOUR.lines().map(|line| line.split(';').next().unwrap()).collect();
    let expected = read_all(TOUR).unwrap();
    for variant in [
        format!("\u{feff}{}", TOUR.replace('\n', "\r\n")),
        TOUR.replace("  ", "\t").trim_end().to_owned(),
        uncommented.join(" "),
        uncommented.join(" /* é } \" */ ; ü { \"\n"),
        uncommented.join("\n").replace(", ", "\n,\n"),
    ] {
        assert_eq!(read_all(&variant), Ok(expected), "{variant}");
    }
}

#[test]
fn files_that_are_not_text_say_what_to_do() {
    let refusal = |bytes| llvm_reader::not_text(bytes, str::from_utf8(bytes).unwrap_err().valid_up_to());
    assert!(refusal(b"BC\xc0\xde\x35").help.unwrap().contains("llvm-dis"));
    assert!(refusal(b"\xff\xfe;\0").message.contains("UTF-16"));
    assert_eq!(refusal(b"; caf\xe9\n").span, Span { start: 5, end: 5 });
    assert!(read_all("#include <stdio.h>\nint main() {}").unwrap_err().help.unwrap().contains("-emit-llvm"));
}
