//! A program that finds which registers an instruction touches, where it can't be run by itself.
//!
//! It runs once while every register holds a value that is needed afterwards, which shows a missing clobber. It also runs
//! with noise in the registers that it may overwrite, which shows one that it reads without setting.

use std::fmt::Write;

use dag_core::description::Description;
use dag_core::id::RegId;

use super::harness::{Build, Harness, TestProgram};

/// More values of each kind than any processor has registers for.
const LIVE_VALUES: usize = 40;

/// `step` is the IR that becomes the instruction. It may use the range of memory from `%start` to `%end`.
pub fn program(
    description: &Description,
    clobbers: &[RegId],
    harness: &Harness,
    declaration: &str,
    step: &str,
) -> TestProgram {
    let word = description.pointer.to_string();
    let (mut loads, mut stores) = (String::new(), String::new());
    for (array, ty) in [("words", &*word), ("floats", "double")] {
        for index in 0..LIVE_VALUES {
            let (value, place) = (format!("%{array}_{index}"), format!("%{array}_at_{index}"));
            let after = format!("%{array}_after_{index}");
            _ = writeln!(loads, "  {place} = getelementptr {ty}, ptr %{array}, i32 {index}");
            _ = writeln!(loads, "  {value} = load volatile {ty}, ptr {place}");
            _ = writeln!(stores, "  {after} = getelementptr {ty}, ptr %{array}, i32 {}", LIVE_VALUES + index);
            _ = writeln!(stores, "  store volatile {ty} {value}, ptr {after}");
        }
    }
    let parameters = format!("ptr %start, ptr %end, {word} %noise, ptr %words, ptr %floats");
    let function = |name: &str, body: &str| {
        format!("define void @{name}({parameters}) nounwind {{\n{body}  ret void\n}}\n")
    };
    let fill = |&register: &RegId| {
        format!("  call void asm sideeffect \"\", \"{{{}}}\"({word} %noise)\n", description[register].name)
    };
    // Inline assembly can't put a word in every register, such as one that holds flags.
    let is_possible = |line: &String| harness.compile(&function("trial", line), Build::Usual).is_ok();
    let noise: String = clobbers.iter().map(fill).filter(is_possible).collect();
    let ir = format!(
        "{declaration}\n{}{}{}",
        function("alone", &format!("  {step}\n")),
        function("after_noise", &format!("{noise}  {step}\n")),
        function("among_values", &format!("{loads}  {step}\n{stores}")),
    );
    let c = format!("#define LIVE_VALUES {LIVE_VALUES}\n{}", include_str!("clobbers.c"));
    TestProgram { ir, c, builds: Build::LEVELS }
}
