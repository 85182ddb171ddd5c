//! A program that jumps through a table, and through the address of a block.

use std::fmt::Write;

use super::harness::{Build, TestProgram};

/// Enough for a table to beat a search.
const CASES: usize = 24;

pub fn jumps() -> TestProgram {
    let block = |case| format!("case{case}:\n  store volatile i32 {case}, ptr %reached\n  br label %end\n");
    // The first blocks come before the jump, so that some entries are negative if they count from there.
    let (early, late): (String, String) =
        ((0..CASES / 2).map(block).collect(), (CASES / 2..CASES).map(block).collect());
    let (mut arms, mut labels, mut addresses) = (String::new(), Vec::new(), Vec::new());
    for case in 0..CASES {
        _ = write!(arms, " i32 {case}, label %case{case}");
        labels.push(format!("label %case{case}"));
        addresses.push(format!("ptr blockaddress(@by_address, %case{case})"));
    }
    let function = |name: &str, jump: &str| {
        let start = format!("define void @{name}(i32 %case, ptr %reached) nounwind {{\n  br label %jump");
        format!("{start}\n{early}jump:\n  {jump}\n{late}end:\n  ret void\n}}\n")
    };
    let indirect = format!(
        "%entry = getelementptr ptr, ptr @blocks, i32 %case
  %listed = load ptr, ptr %entry
  %is_first = icmp eq i32 %case, 0
  %block = select i1 %is_first, ptr blockaddress(@by_address, %case0), ptr %listed
  indirectbr ptr %block, [{}]",
        labels.join(", ")
    );
    let ir = format!(
        "@blocks = private constant [{CASES} x ptr] [{}]\n{}{}",
        addresses.join(", "),
        function("by_switch", &format!("switch i32 %case, label %end [{arms} ]")),
        function("by_address", &indirect)
    );
    TestProgram { ir, c: format!("#define CASES {CASES}\n{}", include_str!("tables.c")), builds: Build::ALL }
}
