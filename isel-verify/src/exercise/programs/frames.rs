//! Programs whose functions have stack frames of many shapes.

use std::fmt::Write;

use dag_core::description::Description;

use super::harness::{Build, TestProgram, with_list};

/// The small ones leave each remainder of the usual alignments. The large ones pass the usual limits of an offset.
const SIZES: [usize; 8] = [0, 4, 12, 20, 28, 300, 5000, 70000];
/// More than any convention passes in registers. `frames.c` passes as many.
const ARGUMENTS: usize = 14;

#[derive(Clone, Copy)]
struct Shape {
    bytes: usize,
    align: u32,
    is_dynamic: bool,
    has_frame_pointer: bool,
    /// It makes a call with arguments on the stack. Otherwise only the home area lies below its variables.
    passes_many: bool,
    /// Its stack is probed, and has a protector.
    is_guarded: bool,
}

pub fn layouts(description: &Description) -> TestProgram {
    let usual = description.frame.align;
    let mut shapes = Vec::new();
    for bytes in SIZES {
        let plain = Shape::plain(bytes);
        shapes.extend([plain, Shape { align: usual, passes_many: true, ..plain }]);
        if [12, 70000].contains(&bytes) {
            let realigned = Shape { align: usual.saturating_mul(4), passes_many: true, ..plain };
            shapes.extend([
                Shape { has_frame_pointer: true, ..plain },
                Shape { is_dynamic: true, ..plain },
                Shape { is_dynamic: true, align: usual, passes_many: true, ..plain },
                realigned,
                Shape { is_dynamic: true, ..realigned },
            ]);
        }
    }
    program(shapes)
}

pub fn guarded(description: &Description) -> TestProgram {
    let shapes = [12, 5000, 70000].into_iter().flat_map(|bytes| {
        let plain = Shape { is_guarded: true, passes_many: true, ..Shape::plain(bytes) };
        let align = description.frame.align.saturating_mul(4);
        [plain, Shape { is_dynamic: true, ..plain }, Shape { align, ..plain }]
    });
    program(shapes.collect())
}

fn program(shapes: Vec<Shape>) -> TestProgram {
    let mut ir = String::from(
        "declare void @fill(ptr, i32, i32)\ndeclare void @inspect(ptr, i32)\ndeclare void @disturb(i32, ...)\n",
    );
    let mut frames = Vec::new();
    for (number, shape) in shapes.into_iter().enumerate() {
        ir += &shape.function(number);
        frames.push(format!("frame_{number}, \"{}\"", shape.summary()));
    }
    TestProgram { ir, c: with_list("FRAMES", &frames, include_str!("frames.c")), builds: Build::LEVELS }
}

impl Shape {
    fn plain(bytes: usize) -> Shape {
        Shape {
            bytes,
            align: 1,
            is_dynamic: false,
            has_frame_pointer: false,
            passes_many: false,
            is_guarded: false,
        }
    }

    fn summary(self) -> String {
        let Shape { bytes, align, .. } = self;
        let dynamic = if self.is_dynamic { ", and an array of variable length" } else { "" };
        let pointer = if self.has_frame_pointer { ", and a frame pointer" } else { "" };
        format!("a function with {bytes} bytes of variables that are aligned to {align}{dynamic}{pointer}")
    }

    /// Its first argument is the length of the dynamic array, and it returns its last.
    fn function(self, number: usize) -> String {
        let Shape { bytes, align, .. } = self;
        let list = |attribute: &str| -> String {
            (0..ARGUMENTS).map(|index| format!("i32 {attribute}%a{index}")).collect::<Vec<_>>().join(", ")
        };
        let attribute = if self.has_frame_pointer { "\"frame-pointer\"=\"all\" " } else { "" };
        let guards = if self.is_guarded { "sspreq \"probe-stack\"=\"inline-asm\" " } else { "" };
        let mut text = format!("define i32 @frame_{number}({}) nounwind {attribute}{guards}{{\n", list(""));
        let fixed = (bytes > 0).then(|| ("%fixed", bytes.to_string()));
        let arrays: Vec<_> =
            fixed.into_iter().chain(self.is_dynamic.then(|| ("%dynamic", "%a0".into()))).collect();
        for (array, length) in &arrays {
            _ = writeln!(text, "  {array} = alloca i8, i32 {length}, align {align}");
        }
        for (array, length) in &arrays {
            _ = writeln!(text, "  call void @fill(ptr {array}, i32 signext {length}, i32 signext {align})");
        }
        _ = match self.passes_many {
            true => writeln!(
                text,
                "  call void (i32, ...) @disturb(i32 signext {ARGUMENTS}, {})",
                list("signext ")
            ),
            false => writeln!(text, "  call void (i32, ...) @disturb(i32 signext 0)"),
        };
        for (array, length) in &arrays {
            _ = writeln!(text, "  call void @inspect(ptr {array}, i32 signext {length})");
        }
        text + &format!("  ret i32 %a{}\n}}\n", ARGUMENTS - 1)
    }
}

pub fn return_address() -> TestProgram {
    let function = |name: &str, call: &str| {
        let body = format!("{call}%address = call ptr @llvm.returnaddress(i32 0)\n  ret ptr %address");
        format!("define ptr @{name}() nounwind {{\n  {body}\n}}\n")
    };
    let declarations = "declare ptr @llvm.returnaddress(i32)\ndeclare ptr @in_c()\n";
    let ir = format!(
        "{declarations}{}{}",
        function("in_leaf", ""),
        function("after_call", "call ptr @in_c()\n  ")
    );
    TestProgram { ir, c: include_str!("return_address.c").into(), builds: Build::LEVELS }
}

pub fn chain() -> TestProgram {
    let function = |name: &str, intrinsic: &str| {
        let body = format!("%address = call ptr @{intrinsic}(i32 1)\n  ret ptr %address");
        format!("declare ptr @{intrinsic}(i32)\ndefine ptr @{name}() nounwind {{\n  {body}\n}}\n")
    };
    let ir = function("callers_return_address", "llvm.returnaddress")
        + &function("callers_frame", "llvm.frameaddress.p0");
    TestProgram { ir, c: include_str!("frame_chain.c").into(), builds: Build::LEVELS }
}

pub fn protector() -> TestProgram {
    let ir = "define void @guarded(ptr %visit) nounwind sspreq {
  %array = alloca [16 x i8], align 8
  call void %visit(ptr %array)
  ret void
}\n";
    TestProgram { ir: ir.into(), c: include_str!("protector.c").into(), builds: Build::LEVELS }
}
