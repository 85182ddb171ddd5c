//! Programs for the instructions that do the work of a well-known intrinsic or routine, which their `sem` can't state.

use dag_core::description::{Description, Inst};

use super::harness::{Build, TestProgram};
use crate::exercise::features;

/// The buffer's address is loaded, since an argument may happen to lie in the register that an instruction needs.
const JUMPS: &str = "declare ptr @llvm.frameaddress.p0(i32)
declare ptr @llvm.stacksave.p0()
declare i32 @llvm.eh.sjlj.setjmp(ptr)
declare void @llvm.eh.sjlj.longjmp(ptr)
declare void @descend()
@buffer = external global ptr
define i32 @set_jump(i32 %value) #0 {
  %buffer = load ptr, ptr @buffer
  %fixed = alloca i32
  %dynamic = alloca i8, i32 %value
  store volatile i32 %value, ptr %fixed
  store volatile i8 0, ptr %dynamic
  %frame = call ptr @llvm.frameaddress.p0(i32 0)
  store ptr %frame, ptr %buffer
  %stack = call ptr @llvm.stacksave.p0()
  %third = getelementptr ptr, ptr %buffer, i32 2
  store ptr %stack, ptr %third
  %result = call i32 @llvm.eh.sjlj.setjmp(ptr %buffer)
  %is_first = icmp eq i32 %result, 0
  br i1 %is_first, label %first, label %again
first:
  call void @descend()
  ret i32 0
again:
  %kept = load volatile i32, ptr %fixed
  %product = mul i32 %kept, %result
  ret i32 %product
}
define void @long_jump() #0 {
  %buffer = load ptr, ptr @buffer
  call void @llvm.eh.sjlj.longjmp(ptr %buffer)
  unreachable
}";

const WIDE_SWAP: &str = "define void @compare_and_swap(ptr %numbers) #0 {
  %second = getelementptr i128, ptr %numbers, i32 1
  %third = getelementptr i128, ptr %numbers, i32 2
  %last = getelementptr i128, ptr %numbers, i32 3
  %expected = load i128, ptr %second
  %new = load i128, ptr %third
  %pair = cmpxchg ptr %numbers, i128 %expected, i128 %new seq_cst seq_cst, align 16
  %old = extractvalue { i128, i1 } %pair, 0
  store i128 %old, ptr %last
  ret void
}";

/// There is none unless the instruction implements something that is known here.
pub fn program(description: &Description, inst: &Inst) -> Option<TestProgram> {
    let (choice, ir) = match inst.implements.as_deref()? {
        name @ ("llvm.get.rounding" | "llvm.flt.rounds") => {
            let body = format!("%mode = call i32 @{name}()\n  ret i32 %mode");
            ("ROUNDING", format!("declare i32 @{name}()\ndefine i32 @rounding_mode() #0 {{\n  {body}\n}}"))
        }
        "llvm.eh.sjlj.setjmp" | "llvm.eh.sjlj.longjmp" => ("JUMPS", JUMPS.into()),
        "__sync_val_compare_and_swap_16" => ("WIDE_SWAP", WIDE_SWAP.into()),
        _ => return None,
    };
    let needed = features::needed(description, &inst.guard)?;
    let names: Vec<_> = needed.iter().map(|&feature| format!("+{}", description[feature].name)).collect();
    let ir = format!("{ir}\nattributes #0 = {{ nounwind \"target-features\"=\"{}\" }}\n", names.join(","));
    Some(with_c(ir, &format!("#define {choice}")))
}

pub fn eh_return(description: &Description) -> TestProgram {
    let word = description.pointer;
    let ir = format!(
        "declare ptr @llvm.eh.dwarf.cfa(i32)
declare void @llvm.eh.return.{word}({word}, ptr)
define void @leave({word} %offset, ptr %handler, ptr %frame) {{
  %address = call ptr @llvm.eh.dwarf.cfa(i32 0)
  store ptr %address, ptr %frame
  call void @llvm.eh.return.{word}({word} %offset, ptr %handler)
  unreachable
}}\n"
    );
    let pushed = if description.frame.return_address_pushed { word.bytes() } else { 0 };
    with_c(ir, &format!("#define HANDLER\n#define PUSHED_BYTES {pushed}"))
}

fn with_c(ir: String, definitions: &str) -> TestProgram {
    TestProgram { ir, c: format!("{definitions}\n{}", include_str!("builtins.c")), builds: Build::LEVELS }
}
