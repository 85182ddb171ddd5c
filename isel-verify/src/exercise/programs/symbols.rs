//! Programs that reach variables and functions of each linkage and visibility.

use std::fmt::Write;

use super::harness::{Build, TestProgram, with_list};

/// Who defines a symbol.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    Ours,
    /// Both halves do, and the C half's definition is to win.
    Both,
    Theirs,
    Nobody,
}

/// What to call a kind of symbol, its keywords in the IR, and its owner.
const KINDS: [(&str, &str, Owner); 9] = [
    ("a private", "private", Owner::Ours),
    ("an internal", "internal", Owner::Ours),
    ("a hidden", "hidden", Owner::Ours),
    ("a `dso_local`", "dso_local", Owner::Ours),
    ("an exported", "", Owner::Ours),
    ("a replaced weak", "weak", Owner::Both),
    ("an external", "", Owner::Theirs),
    ("a present weak", "extern_weak", Owner::Theirs),
    ("a missing weak", "extern_weak", Owner::Nobody),
];

/// They lie on either side of the limits of the usual immediates, and of the carries between an address's parts.
const OFFSETS: [i32; 8] = [0, 8, 2044, 2048, 32764, 32768, 70000, -8];
const VARIABLE_BYTES: usize = 70008;

pub fn variables() -> TestProgram {
    let (mut ir, mut definitions, mut accesses) = (String::new(), String::new(), Vec::new());
    for (number, (kind, keywords, owner)) in KINDS.into_iter().enumerate() {
        let (variable, ty) = (format!("variable_{number}"), format!("[{VARIABLE_BYTES} x i8]"));
        _ = match owner {
            Owner::Ours | Owner::Both => {
                writeln!(ir, "@{variable} = {keywords} global {ty} zeroinitializer, align 8")
            }
            _ if keywords.is_empty() => writeln!(ir, "@{variable} = external global {ty}, align 8"),
            _ => writeln!(ir, "@{variable} = {keywords} global {ty}, align 8"),
        };
        // The linker fills in this address with no help from the description's rules.
        _ = writeln!(ir, "@{variable}_address = constant ptr @{variable}");
        _ = writeln!(definitions, "extern char *const {variable}_address;");
        if matches!(owner, Owner::Both | Owner::Theirs) {
            _ = writeln!(definitions, "_Alignas(8) char {variable}[{VARIABLE_BYTES}] = {{0}};");
        }
        for (index, offset) in OFFSETS.into_iter().enumerate() {
            let name = format!("{variable}_{index}");
            let field = format!("%field = getelementptr i8, ptr @{variable}, i32 {offset}");
            _ = write!(
                ir,
                "define ptr @address_{name}() nounwind {{\n  {field}\n  ret ptr %field\n}}
define i32 @load_{name}() nounwind {{\n  {field}\n  %x = load i32, ptr %field\n  ret i32 %x\n}}
define void @store_{name}(i32 %x) nounwind {{\n  {field}\n  store i32 %x, ptr %field\n  ret void\n}}
define i32 @index_{name}(i32 %i) nounwind {{
  {field}
  %element = getelementptr i32, ptr %field, i32 %i
  %x = load i32, ptr %element
  ret i32 %x
}}\n"
            );
            accesses.push(format!("{name}, \"{kind}\", {variable}_address, {offset}"));
        }
    }
    let c = definitions + &with_list("ACCESSES", &accesses, include_str!("variables.c"));
    TestProgram { ir, c, builds: Build::ALL }
}

/// LLVM's number for the model goes in a flag of the module. The variables are large enough to be put far away.
pub fn variables_under(code_model: u32) -> TestProgram {
    let mut program = variables();
    _ = writeln!(
        program.ir,
        "!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"Code Model\", i32 {code_model}}}"
    );
    TestProgram { builds: &[Build::Usual, Build::FixedAddress], ..program }
}

pub fn functions() -> TestProgram {
    let (mut ir, mut definitions, mut functions) = (String::new(), String::new(), Vec::new());
    let mut add = |ir: &mut String, kind: &str, function: &str, addend: usize| {
        _ = write!(
            ir,
            "@{function}_address = constant ptr @{function}
define ptr @address_{function}() nounwind {{\n  ret ptr @{function}\n}}
define i32 @call_{function}(i32 %x) nounwind {{
  %once = call i32 @{function}(i32 signext %x, ptr @zero)
  %twice = call i32 @{function}(i32 signext %once, ptr @other_zero)
  %sum = add i32 %twice, %x
  ret i32 %sum
}}
define i32 @jump_{function}(i32 %x) nounwind {{\n  %y = tail call i32 @{function}(i32 signext %x, ptr @zero)\n  ret i32 %y\n}}\n"
        );
        functions.push(format!("{function}, \"{kind}\", {addend}"));
    };
    // Each function adds a number of its own to its first argument. The second puts a relocation next to the call's.
    // It also reads `one`, for which it may need its own address in the register that the convention names.
    ir += "@zero = external global i32\n@other_zero = external global i32\n@one = external global i32\n";
    definitions += "int32_t zero = 0, other_zero = 0, one = 1;\n";
    for (addend, (kind, keywords, owner)) in (1..).zip(KINDS) {
        let function = format!("function_{addend}");
        _ = match owner {
            Owner::Ours | Owner::Both => {
                let own = if owner == Owner::Ours { addend } else { 0 };
                let body = format!(
                    "%z = load i32, ptr %p
  %factor = load i32, ptr @one
  %product = mul i32 %x, %factor
  %w = add i32 %product, %z
  %y = add i32 %w, {own}
  ret i32 %y"
                );
                writeln!(ir, "define {keywords} i32 @{function}(i32 %x, ptr %p) nounwind {{\n  {body}\n}}")
            }
            _ => writeln!(ir, "declare {keywords} i32 @{function}(i32, ptr)"),
        };
        if matches!(owner, Owner::Both | Owner::Theirs) {
            _ = writeln!(
                definitions,
                "int32_t {function}(int32_t x, int32_t *p) {{ return x * one + *p + OPAQUE({addend}); }}"
            );
        }
        add(&mut ir, kind, &function, addend);
    }
    // Both leave a small positive number as it is, and never look at a second argument.
    ir += "declare i32 @abs(i32, ptr)\ndeclare i32 @toascii(i32, ptr) nonlazybind\n";
    add(&mut ir, "a library's", "abs", 0);
    add(&mut ir, "a library's `nonlazybind`", "toascii", 0);
    let c = definitions + &with_list("FUNCTIONS", &functions, include_str!("functions.c"));
    TestProgram { ir, c, builds: Build::ALL }
}
