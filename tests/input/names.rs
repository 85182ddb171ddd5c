//! Names stay names: the object file has them byte for byte, and the program runs.

use testkit::{MIPS, X86};

use crate::{Scratch, refused};

const ODD: [&str; 23] = [
    "a b",
    "a\"b",
    "a\\b",
    "a\\",
    "a#b",
    "a;b",
    "a,b",
    "a:b",
    "a=b",
    "a+1",
    "a-1",
    "(",
    "'",
    "/*",
    "*a",
    "a@b",
    "%hi(longer)",
    "$dollar_first",
    "rax",
    "1f",
    "0x10",
    "größe",
    "\" ; .error \"",
];

/// As a string of IR.
fn quoted(name: &str) -> String {
    format!("\"{}\"", name.bytes().map(|byte| format!("\\{byte:02X}")).collect::<String>())
}

/// `text` once for each name, from which the words in capitals are made.
fn for_each_name(text: &str) -> String {
    let with = |(nth, name): (usize, &&str)| {
        let spelled = |suffix: &str| quoted(&format!("{name}{suffix}"));
        let text = text.replace("FUNCTION", &spelled("")).replace("VARIABLE", &spelled("v"));
        text.replace("INTERNAL", &spelled("i"))
            .replace("SECTION", &spelled("\ns"))
            .replace("NTH", &nth.to_string())
    };
    ODD.iter().enumerate().map(with).collect()
}

#[test]
fn odd_names_link_across_modules() {
    let definitions = for_each_name(
        "$SECTION = comdat any
         @INTERNAL = internal global [2 x i32] [i32 0, i32 1], section SECTION
         @VARIABLE = global ptr getelementptr (i8, ptr @INTERNAL, i32 4)
         define weak i32 @FUNCTION() comdat($SECTION) {
           %one = load i32, ptr getelementptr (i8, ptr @INTERNAL, i32 4)
           ret i32 %one
         }\n",
    );
    let declarations = for_each_name("@VARIABLE = external global ptr\ndeclare i32 @FUNCTION()\n");
    let uses = for_each_name(
        "%aNTH = call i32 @FUNCTION()
         %pNTH = load ptr, ptr @VARIABLE
         %bNTH = load i32, ptr %pNTH
         call i32 (ptr, ...) @printf(ptr @format, i32 %aNTH, i32 %bNTH)\n",
    );
    let source = quoted("a\"\n.error\\.c");
    let scratch = Scratch::with("defines.ll", format!("source_filename = {source}\n{definitions}"));
    let library = "@format = constant [5 x i8] c\"%d%d\\00\"\ndeclare i32 @printf(ptr, ...)";
    scratch.write("uses.ll", format!("{declarations}{library}\ndefine i32 @main() {{\n{uses}ret i32 0\n}}"));
    for machine in [X86, MIPS] {
        let (name, gcc) = (machine.name, machine.gcc());
        scratch.prints(&format!(
            "set -e; for part in defines uses; do isel compile -t {name} $part.ll -o $part.s; done
             {gcc} -c -Wa,--fatal-warnings defines.s uses.s; {gcc} defines.o uses.o -o program"
        ));
        assert_eq!(machine.execute(&scratch.path("program")).run().unwrap().text(), "11".repeat(ODD.len()));
        let (defined, used) = (scratch.prints("nm defines.o"), scratch.prints("nm uses.o"));
        let object = String::from_utf8_lossy(&std::fs::read(scratch.path("defines.o")).unwrap()).into_owned();
        for odd in ODD {
            assert!(defined.contains(&format!(" W {odd}\n")), "{odd}\n{defined}");
            assert!(used.contains(&format!(" U {odd}\n")), "{odd}\n{used}");
            assert!(object.contains(&format!("{odd}\ns\0")), "no section for {odd}");
        }
        assert!(object.contains("a\"\n.error\\.c\0"));
    }
}

#[test]
fn a_name_that_the_assembler_would_misread_is_refused_unless_it_is_internal() {
    for (machine, name, why) in [
        (X86, "a\nb", "no way to write"),
        (X86, "%rax", "register"),
        (MIPS, "$4", "register"),
        (X86, ".L1", "labels"),
        (X86, ".text", "section"),
        (MIPS, "own", "section"),
    ] {
        let module = |linkage| {
            format!("@{0} = {linkage} global i32 1\n@user = global ptr @{0}, section \"own\"", quoted(name))
        };
        refused(machine.name, &module(""), &["in.ll:1:1", why, "rename"]);
        let assemble = format!("{} -c -Wa,--fatal-warnings out.s", machine.gcc());
        Scratch::with("in.ll", module("internal"))
            .prints(&format!("isel compile -t {} in.ll -o out.s && {assemble}", machine.name));
    }
    refused("x86", "@g = global i8 1, section \".bss.g\"", &["in.ll:1:1", "only zeros"]);
}

#[test]
fn odd_names_stay_text_in_debug_information() {
    let scratch =
        Scratch::with("a\"b\\;#é.c", "#line 1 \"x\\n.error\\\"\"\nint größe(int $é) { return $é; }");
    for machine in [X86, MIPS] {
        let dump = scratch.prints(&format!(
            "set -e; clang-22 --target={} -g -S -emit-llvm *.c -o in.ll; isel compile in.ll -o out.s
             {} -c -Wa,--fatal-warnings out.s; cat out.o",
            machine.triple,
            machine.gcc()
        ));
        for name in ["a\"b\\;#é.c\0", "x\n.error\"\0", "größe\0", "$é\0"] {
            assert!(dump.contains(name), "no {name:?} for {}", machine.name);
        }
    }
}

#[test]
fn odd_names_stay_text_in_a_picture() {
    let name = quoted("a\"]; b [label=\"<&\\");
    let ir = format!("define void @{name}() {{\n{name}:\ncall void @{name}()\nret void\n}}");
    let picture = Scratch::with("in.ll", ir)
        .prints("set -o pipefail; isel graph -t x86 --format dot in.ll | dot -Tsvg");
    assert!(picture.contains("]; b [label=") && !picture.contains("<title>b</title>"), "{picture}");
}
