//! Programs that call through pointers, trap, and leave a function under the features that change how that is done.

use std::fmt::Write;

use dag_core::description::{Control, Description, Inst, ParamKind, Piece};
use dag_core::id::FeatureId;

use super::harness::{Build, TestProgram, with_list};
use super::{symbols, tables};

/// From few arguments to more than any convention passes in registers. `transfers.c` has a callee for each.
const COUNTS: [usize; 6] = [1, 3, 4, 6, 8, 12];

/// The pointer and the arguments live across another call, and so start out in saved registers. A tail call has to
/// move the pointer to a register that neither an argument nor the epilogue overwrites.
pub fn through_pointers() -> TestProgram {
    let (mut ir, mut callers) = (String::from("declare void @interrupt()\n"), Vec::new());
    for count in COUNTS {
        let arguments: Vec<_> = (0..count).map(|index| format!("i32 signext %a{index}")).collect();
        let loads: String = (0..count)
            .map(|index| {
                format!(
                    "  %a{index} = load volatile i32, ptr %next\n  store volatile i32 {}, ptr %next\n",
                    index + 2
                )
            })
            .collect();
        let arguments = arguments.join(", ");
        for (kind, marker) in [("call", "notail"), ("tail call", "tail")] {
            let load = "%callee = load ptr, ptr %place";
            let pause = "call void @interrupt()";
            for (source, first, second) in [("a register", load, pause), ("memory", pause, load)] {
                let name = format!("caller_{}", callers.len());
                _ = write!(
                    ir,
                    "define i32 @{name}(ptr %place, ptr %next) nounwind {{
{loads}  {first}
  {second}
  %result = {marker} call i32 %callee({arguments})
  ret i32 %result
}}\n"
                );
                callers.push(format!("{name}, \"a {kind} through {source}\", {count}"));
            }
        }
    }
    let c = with_list("CALLERS", &callers, include_str!("transfers.c"));
    TestProgram { ir, c, builds: Build::EXECUTABLES }
}

pub fn trap(intrinsic: &str) -> TestProgram {
    let ir = format!(
        "declare void @{intrinsic}()\ndefine void @stop() nounwind {{\n  call void @{intrinsic}()\n  ret void\n}}\n"
    );
    let c = format!(
        "void stop(void);
static void test(void) {{ if (!raises_signal(stop)) fail(\"`{intrinsic}` raises no signal\"); }}"
    );
    TestProgram { ir, c, builds: &[Build::Usual] }
}

/// The programs that are likely to use an instruction which has a guard and can't be run by itself.
pub fn users(description: &Description, inst: &Inst, features: &[FeatureId]) -> Vec<TestProgram> {
    let is_landing = description.branches.landing.is_some_and(|it| description[it].name == inst.name);
    let programs = match inst.control {
        Control::IndirectJump => vec![tables::jumps()],
        Control::Return | Control::Call | Control::TailCall => vec![symbols::functions(), through_pointers()],
        _ if is_landing => vec![tables::jumps()],
        _ if inst.ins.iter().any(|input| input.kind == ParamKind::Symbol) => vec![symbols::functions()],
        _ => Vec::new(),
    };
    let adapt = |program: TestProgram| {
        let program = program.with_features(description, features);
        TestProgram {
            ir: program.ir + &thunks(inst),
            builds: &[Build::Usual, Build::SharedLibrary],
            ..program
        }
    };
    programs.into_iter().map(adapt).collect()
}

/// A return may jump to a routine that only some programs have. One that only returns, under the default features, stands in for it.
fn thunks(inst: &Inst) -> String {
    let texts = inst.asm.lines.iter().flatten().filter_map(|piece| match piece {
        Piece::Text(text) if inst.control == Control::Return => Some(text),
        _ => None,
    });
    let words = texts.flat_map(|text| text.split(|it: char| !it.is_alphanumeric() && it != '_'));
    let names = words.filter(|word| word.starts_with("__"));
    names.map(|name| format!("define hidden void @{name}() {{\n  ret void\n}}\n")).collect()
}
