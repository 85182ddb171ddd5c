//! Programs that reach thread-local variables under each model, from two threads.

use std::fmt::Write;

use dag_core::description::Description;

use super::clobbers;
use super::harness::{Build, Harness, TestProgram, with_list};

/// A variable is two words, with this many bytes between them. So the variables together pass 64 KiB.
const GAP_BYTES: usize = 24_000;

pub fn in_any_module() -> TestProgram {
    let models =
        [("general dynamic", ""), ("local dynamic", "(localdynamic)"), ("initial exec", "(initialexec)")];
    program(&models, Build::ALL)
}

pub fn in_executable() -> TestProgram {
    program(&[("local exec", "(localexec)")], Build::EXECUTABLES)
}

/// In an executable the linker would take out the call that finds the variable.
pub fn among_values(description: &Description, harness: &Harness) -> TestProgram {
    let (variable, step) = ("@own = thread_local global i32 0", "store volatile i32 1, ptr @own");
    let program = clobbers::program(description, &[], harness, variable, step);
    TestProgram { builds: &[Build::SharedLibrary], ..program }
}

fn program(models: &[(&str, &str)], builds: &'static [Build]) -> TestProgram {
    let (mut ir, mut variables) = (String::new(), Vec::new());
    let mut c = format!("struct variable {{ int32_t first; char gap[{GAP_BYTES}]; int32_t last; }};\n");
    let ty = format!("{{ i32, [{GAP_BYTES} x i8], i32 }}");
    for &(model, keyword) in models {
        // Only a variable that no other module can see is sure to be in this one.
        let linkages = if keyword == "(localdynamic)" {
            &["internal"][..]
        } else {
            &["internal", "exported", "external"]
        };
        for &linkage in linkages {
            let first = 2 * variables.len() + 1;
            let (name, last) = (format!("variable_{first}"), first + 1);
            let contents = format!("{{ i32 {first}, [{GAP_BYTES} x i8] zeroinitializer, i32 {last} }}");
            let (stated, contents) = match linkage {
                "exported" => ("", &*contents),
                "external" => (linkage, ""),
                _ => (linkage, &*contents),
            };
            let field = format!("%last = getelementptr {ty}, ptr @{name}, i32 0, i32 2");
            _ = write!(
                ir,
                "@{name} = {stated} thread_local{keyword} global {ty} {contents}
define ptr @address_{name}() nounwind {{\n  ret ptr @{name}\n}}
define i32 @exchange_{name}(i32 %new) nounwind {{
  {field}
  %old = load i32, ptr %last
  store i32 %new, ptr %last
  ret i32 %old
}}\n"
            );
            _ = match linkage {
                "exported" => writeln!(c, "extern __thread struct variable {name};"),
                "external" => writeln!(c, "__thread struct variable {name} = {{{first}, {{0}}, {last}}};"),
                _ => Ok(()),
            };
            let known = if linkage == "internal" { "NULL".into() } else { format!("&{name}") };
            variables
                .push(format!("{name}, \"an {linkage} variable under the {model} model\", {first}, {known}"));
        }
    }
    TestProgram { ir, c: c + &with_list("VARIABLES", &variables, include_str!("thread_locals.c")), builds }
}
