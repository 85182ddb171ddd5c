//! Each stated limit is refused within the caps on time and memory, and what is vast but simple stays cheap.

use crate::{Scratch, refused};

/// With a hole, which takes no room on the disk.
fn lengthen(scratch: &Scratch, name: &str, bytes: u64) {
    std::fs::File::create(scratch.path(name)).unwrap().set_len(bytes).unwrap();
}

/// Stores the outcome of an instruction on two values of type `T`.
fn computing(ty: &str, instruction: &str) -> String {
    let body = format!("%a = load T, ptr %p\n%b = load T, ptr %q\n%c = {instruction}\nstore T %c, ptr %p");
    format!("define void @f(ptr %p, ptr %q) {{\n{body}\nret void\n}}").replace('T', ty)
}

/// `%t28` holds 2^28 of `%t0`.
fn doubling_types(first: &str) -> String {
    let links: String = (0..28).map(|n| format!("%t{} = type {{ %t{n}, %t{n} }}\n", n + 1)).collect();
    format!("%t0 = type {first}\n{links}")
}

#[test]
fn a_module_over_a_limit_is_refused() {
    let calling = |call: &str| format!("define void @f(ptr %p) {{\n{call}\nret void\n}}");
    let copy = |n| {
        format!(
            "%c{n} = insertvalue T %a, i8 1, 0\n%e{n} = extractvalue T %c{n}, 0\nstore i8 %e{n}, ptr %p\n"
        )
    };
    let copies = format!("%a = freeze T undef\n{}", (0..600).map(copy).collect::<String>())
        .replace('T', "[65536 x i8]");
    // Every spill is saved at each call that returns twice.
    let calls = "call void @twice()\n".repeat(1000);
    let saved_spills =
        format!("%a = load volatile T, ptr %p\n{calls}store T %a, ptr %p").replace('T', "[1500 x i64]");
    for (ir, limit) in [
        (format!("@g = global {}", "[1 x ".repeat(100_000)), "limit of 200"),
        (format!("!0 = {}", "!{".repeat(100_000)), "limit of 200"),
        (computing("i65537", "add T %a, %b"), "1 to 65536 bits"),
        (computing("<65537 x i8>", "add T %a, %b"), "limit of 65536"),
        (computing("[65537 x i8]", "freeze T %a"), "65536 scalars"),
        (computing("[65 x i65536]", "freeze T %a"), "65536 scalars"),
        (computing("<65536 x i65536>", "add T %a, %b"), "65536 scalars"),
        (doubling_types("{}") + &computing("%t28", "freeze T %a"), "65536 scalars"),
        (computing("i65536", "mul T %a, %b"), "131072 products"),
        (calling("call void @llvm.memset.inline.p0.i64(ptr %p, i8 1, i64 1000000000, i1 0)"), "huge length"),
        (
            computing("<vscale x 2048 x i8>", "add T %a, %b").replace(") {", ") vscale_range(64) {"),
            "65536 scalars",
        ),
        (calling(&"call void %p([65536 x i8] undef)\n".repeat(65)), "4194304 operations"),
        (
            calling(&format!("br label %b\nb:\n{}", "phi [65536 x i8] [undef, %0]\n".repeat(65))),
            "4194304 operations",
        ),
        (calling(&copies), "4194304 operations"),
        (calling(&saved_spills) + "declare void @twice() returns_twice", "4194304 instructions"),
        (calling("%a = alloca [3000000000 x i8]\ncall void @f(ptr %a)"), "2 GiB"),
        ("@g = global i8 0, align 8589934592".into(), "at most 4294967296"),
    ] {
        refused("x86", &ir, &["in.ll:", limit]);
    }
    let scratch = Scratch::with("in.ll", "");
    lengthen(&scratch, "in.ll", 4 << 30);
    scratch.refuses("isel compile in.ll", &["over the limit"]);
}

#[test]
fn a_vector_at_the_limit_compiles() {
    let assembly =
        Scratch::with("in.ll", computing("<65536 x i8>", "add T %a, %b")).prints("isel compile -t x86 in.ll");
    assert_eq!(assembly.matches("paddb").count(), 4096);
}

#[test]
fn vast_zeros_take_no_room() {
    let ir =
        doubling_types("{ i8 }") + "@a = global %t28 undef\n@b = constant [1000000000 x i8] zeroinitializer";
    let assembly = Scratch::with("in.ll", ir).prints("isel compile -t mips in.ll");
    assert!(assembly.contains(".zero 268435456\n") && assembly.contains(".zero 1000000000\n"), "{assembly}");
}

#[test]
fn errors_are_few_and_short() {
    let function = |n| format!("define void @f{n}() {{ ret i8 0 }} ");
    let scratch = Scratch::with("in.ll", (0..200).map(function).collect::<String>());
    let message = scratch.shell("isel compile -t x86 in.ll").finish().unwrap().stderr;
    assert!(message.ends_with("and 100 more\n") && message.len() < 100_000, "{message:.2000}");
}

#[test]
fn a_description_over_a_limit_is_refused() {
    let scratch = Scratch::with("toy.isel", include_str!("../ui/toy.isel"));
    let times = |count: usize, text: &str| -> String {
        (0..count).map(|n| text.replace('N', &n.to_string()).replace('M', &(n + 1).to_string())).collect()
    };
    let long = format!("let long = \"{}\";", "x".repeat(60_000));
    for (items, limit) in [
        (format!("let x = {};", "[".repeat(65)), "64"),
        (times(65, "let xN = xM;") + "let x65 = 0;", "64"),
        (format!("fn f() = {}1;", "-".repeat(201)), "200"),
        ("let x = 0..65536;".into(), "65536"),
        (format!("{long} let longer = \"{{long}}{{long}}\";"), "65536"),
        ("foreach n in 0..50000 { pat p: (abs $x) => $x; }".into(), "50000"),
        (format!("foreach n in 0..0 {{ {} }}", times(257, "let xN = 0;")), "256"),
        (times(257, "hook hN() -> bool;"), "256"),
        (
            format!("fn f(x) = {};", (0..12).fold("x".to_owned(), |half, _| format!("({half} + {half})"))),
            "4000",
        ),
        (times(129, "def fN : Feature { name = \"fN\"; }"), "128"),
        (times(33, "def sN : State;"), "32"),
        (format!("def X : Inst {{ ins = ({}); asm = \"x\"; }}", times(33, "GPR:$aN,")), "32"),
        ("foreach n in 0..60000 { let x = 0..60000; }".into(), "2000000"),
        (format!("{long} let x = {{long}}0..{{long}}60000;"), "2000000"),
        (format!("foreach n in 0..60000 {{ let x = {}; }}", "x".repeat(60_000)), "2000000"),
    ] {
        scratch.write("main.isel", format!("language 1; include \"toy.isel\";\n{items}"));
        scratch.refuses("isel check main.isel", &["E0002", "main.isel:2:", limit]);
    }
    let idle = format!("{long} foreach n in 0..30000 {{ foreach text in [long] {{}} }}");
    scratch.write("main.isel", format!("language 1; include \"toy.isel\";\n{idle}"));
    scratch.prints("isel check main.isel");
}

#[test]
fn includes_over_a_limit_are_refused() {
    let scratch = Scratch::with("main.isel", "language 1; include \"0.isel\";");
    (0..70).for_each(|n| scratch.write(&format!("{n}.isel"), format!("include \"{}.isel\";", n + 1)));
    scratch.refuses("isel check main.isel", &["E0002", "nested 64 deep"]);

    (1..=1000).for_each(|n| scratch.write(&format!("{n}.isel"), ""));
    scratch.write("0.isel", (1..=1000).map(|n| format!("include \"{n}.isel\";\n")).collect::<String>());
    scratch.refuses("isel check main.isel", &["E0002", "at most 1000 files"]);

    lengthen(&scratch, "0.isel", 17 << 20);
    scratch.refuses("isel check main.isel", &["main.isel:1:", "larger than 16 MiB"]);
}
