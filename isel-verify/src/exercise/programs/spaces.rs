//! A program that loads and stores in another address space, where clang's half shows what an address means.

use std::fmt::Write;

use dag_core::description::Description;

use super::harness::{Build, TestProgram, with_list};

/// The type in memory, the type in a register, and the casts between them.
const ACCESSES: [(&str, &str, &str, &str); 10] = [
    ("i8", "i32", "zext", "trunc"),
    ("i8", "i32", "sext", "trunc"),
    ("i16", "i32", "zext", "trunc"),
    ("i16", "i32", "sext", "trunc"),
    ("i8", "i64", "sext", "trunc"),
    ("i32", "i64", "zext", "trunc"),
    ("i32", "i32", "bitcast", "bitcast"),
    ("i64", "i64", "bitcast", "bitcast"),
    ("float", "float", "bitcast", "bitcast"),
    ("double", "double", "bitcast", "bitcast"),
];

/// Each access is made in the space and in ordinary memory, and the two must agree.
pub fn accesses(description: &Description, number: u32) -> TestProgram {
    let (mut ir, mut list, word) = (String::new(), Vec::new(), description.pointer);
    for (index, (narrow, wide, extend, truncate)) in ACCESSES.into_iter().enumerate() {
        for (name, space) in [("far", number), ("near", 0)] {
            _ = write!(
                ir,
                "define void @{name}_{index}({word} %address, ptr %value) nounwind {{
  %place = inttoptr {word} %address to ptr addrspace({space})
  %new = load volatile {wide}, ptr %value
  %old = load volatile {narrow}, ptr addrspace({space}) %place
  %extended = {extend} {narrow} %old to {wide}
  store volatile {wide} %extended, ptr %value
  %truncated = {truncate} {wide} %new to {narrow}
  store volatile {narrow} %truncated, ptr addrspace({space}) %place
  ret void
}}\n"
            );
        }
        list.push(format!("{index}, \"{narrow}\""));
    }
    let c = format!("#define SPACE {number}\n{}", with_list("ACCESSES", &list, include_str!("spaces.c")));
    TestProgram { ir, c, builds: &[Build::Usual] }
}
