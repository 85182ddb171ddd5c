//! Programs for the instructions that do the work of a well-known intrinsic or routine, which their `sem` can't state.

use dag_core::description::{Description, Inst};

use super::clobbers;
use super::harness::{Build, Harness, TestProgram};
use crate::exercise::features;

/// The buffer's address is loaded, since an argument may happen to lie in the register that an instruction needs.
const JUMPS: &str = "declare ptr @llvm.frameaddress.p0(i32)
declare ptr @llvm.stacksave.p0()
declare i32 @llvm.eh.sjlj.setjmp(ptr)
declare void @llvm.eh.sjlj.longjmp(ptr)
declare void @descend()
@buffer = external global ptr
define void @long_jump() nounwind {
  %buffer = load ptr, ptr @buffer
  call void @llvm.eh.sjlj.longjmp(ptr %buffer)
  unreachable
}
";

const SET_JUMP: &str = "define i32 @NAME(i32 %value) nounwind {
  %buffer = load ptr, ptr @buffer
  %fixed = alloca i32
  %noted = alloca ptr
  %array = alloca i8, i32 LENGTH
  store volatile i32 %value, ptr %fixed
  store volatile i8 0, ptr %array
  %frame = call ptr @llvm.frameaddress.p0(i32 0)
  store ptr %frame, ptr %buffer
  %stack = call ptr @llvm.stacksave.p0()
  %third = getelementptr ptr, ptr %buffer, i32 2
  store ptr %stack, ptr %third
  store volatile ptr %stack, ptr %noted
  %result = call i32 @llvm.eh.sjlj.setjmp(ptr %buffer)
  %is_first = icmp eq i32 %result, 0
  br i1 %is_first, label %first, label %again
first:
  call void @descend()
  ret i32 0
again:
  %now = call ptr @llvm.stacksave.p0()
  %before = load volatile ptr, ptr %noted
  %is_restored = icmp eq ptr %now, %before
  %kept = load volatile i32, ptr %fixed
  %product = mul i32 %kept, %result
  %checked = select i1 %is_restored, i32 %product, i32 0
  ret i32 %checked
}
";

const WIDE_SWAP: &str = "define void @compare_and_swap(ptr %numbers) nounwind {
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

/// There are none unless the instruction implements something that is known here.
pub fn programs(description: &Description, inst: &Inst, harness: &Harness) -> Option<Vec<TestProgram>> {
    let among_values = |declaration: &str, step: &str| {
        clobbers::program(description, &inst.clobbers, harness, declaration, step)
    };
    let programs = match inst.implements.as_deref()? {
        name @ ("llvm.get.rounding" | "llvm.flt.rounds") => {
            let (declaration, step) =
                (format!("declare i32 @{name}()"), format!("%mode = call i32 @{name}()"));
            let ir = format!(
                "{declaration}\ndefine i32 @rounding_mode() nounwind {{\n  {step}\n  ret i32 %mode\n}}\n"
            );
            let step = format!("{step}\n  store volatile i32 %mode, ptr %start");
            vec![with_c(ir, "#define ROUNDING"), among_values(&declaration, &step)]
        }
        "llvm.eh.sjlj.setjmp" | "llvm.eh.sjlj.longjmp" => {
            let set_jump = |name, length| SET_JUMP.replace("NAME", name).replace("LENGTH", length);
            let ir =
                [JUMPS.into(), set_jump("with_fixed_frame", "8"), set_jump("with_dynamic_frame", "%value")];
            vec![with_c(ir.concat(), "#define JUMPS")]
        }
        "__sync_val_compare_and_swap_16" => vec![with_c(WIDE_SWAP.into(), "#define WIDE_SWAP")],
        "llvm.clear_cache" => {
            let step = "call void @llvm.clear_cache(ptr %start, ptr %end)";
            vec![among_values("declare void @llvm.clear_cache(ptr, ptr)", step)]
        }
        _ => return None,
    };
    let needed = features::needed(description, &inst.guard)?;
    Some(programs.into_iter().map(|program| program.with_features(description, &needed)).collect())
}

/// The handler takes the `exception_registers` as a landing pad would, after the unwinder has overwritten them.
pub fn eh_saved(description: &Description) -> Option<TestProgram> {
    let [first, second] = description.frame.exception_registers[..] else { return None };
    let (word, first, second) = (description.pointer, &description[first].name, &description[second].name);
    let ir = format!(
        "declare void @llvm.eh.return.{word}({word}, ptr)
declare void @set_registers()
declare void @landed({word}, {word})
define internal void @handler() nounwind \"stackrealign\" {{
  %both = call {{ {word}, {word} }} asm sideeffect \"\", \"={{{first}}},={{{second}}}\"()
  %first = extractvalue {{ {word}, {word} }} %both, 0
  %second = extractvalue {{ {word}, {word} }} %both, 1
  call void @landed({word} %first, {word} %second)
  unreachable
}}
define void @leave() uwtable {{
  call void @set_registers()
  call void @llvm.eh.return.{word}({word} 0, ptr @handler)
  unreachable
}}\n"
    );
    Some(with_c(ir, "#define HANDED_OVER"))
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
