//! A program that unwinds the stack with the C compiler's library. It finds wrong `exception_registers`, and a wrong
//! DWARF number for the stack pointer, the return address or a saved register.

use dag_core::description::Description;

use super::harness::{Build, Harness, TestProgram, with_list};
use super::saved::Subject;

const DECLARATIONS: &str = "@kept = global [16 x i8] zeroinitializer, align 16
declare void @start_unwinding()\ndeclare void @landed(ptr, i32, ptr)\ndeclare i32 @personality(...)\n";

pub fn exceptions(description: &Description, harness: &Harness) -> TestProgram {
    let (mut ir, mut catchers) = (String::from(DECLARATIONS), Vec::new());
    let subjects = Subject::all(description, &description.conventions[0], harness);
    for Subject { name, number, preserved, .. } in subjects {
        let Some((ty, bytes)) = preserved else { continue };
        // Every other function has a frame pointer, from which the unwinder then finds its frame.
        let attribute = if catchers.len() % 2 == 1 { "\"frame-pointer\"=\"all\"" } else { "" };
        let functions = |attribute: &str| {
            format!(
                "define void @throw_{number}(ptr %from) uwtable {attribute} {{
  %value = load {ty}, ptr %from, align 16
  call void asm sideeffect \"\", \"{{{name}}}\"({ty} %value) nounwind
  call void @start_unwinding()
  ret void
}}
define void @catch_{number}(ptr %from, ptr %other) uwtable personality ptr @personality {{
  %value = load {ty}, ptr %from, align 16
  %before = call {ty} asm sideeffect \"\", \"={{{name}}},0\"({ty} %value) nounwind
  invoke void @throw_{number}(ptr %other) to label %returned unwind label %pad
returned:
  ret void
pad:
  %caught = landingpad {{ ptr, i32 }} cleanup
  %after = call {ty} asm sideeffect \"\", \"={{{name}}},0\"({ty} %before) nounwind
  store {ty} %after, ptr @kept, align 16
  %thrown = extractvalue {{ ptr, i32 }} %caught, 0
  %selector = extractvalue {{ ptr, i32 }} %caught, 1
  call void @landed(ptr %thrown, i32 signext %selector, ptr @kept)
  ret void
}}\n"
            )
        };
        ir += &functions(if number == description.frame.frame_pointer.index() { "" } else { attribute });
        catchers.push(format!("catch_{number}, \"{name}\", {bytes}"));
    }
    let c = with_list("CATCHERS", &catchers, include_str!("unwinding.c"));
    TestProgram { ir, c, builds: &[Build::Usual] }
}
