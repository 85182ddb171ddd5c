//! Programs whose functions check the stack as they grow it: by probes, by a routine, or against a segment's limit.

use std::fmt::Write;

use dag_core::description::{Description, ParamKind};
use dag_core::id::{ClassId, RegId};

use super::harness::{Build, Harness, TestProgram, with_list};
use crate::exercise::report::Outcome;

/// They pass the range of 16 bits, the number of pages that are touched without a loop, and two pages. The largest
/// comes first, since a split stack keeps its segments and makes each larger than the last.
const SIZES: [usize; 3] = [140_000, 30000, 9000];
/// More than any convention passes in registers. `growth.c` passes as many.
const ARGUMENTS: usize = 14;

pub fn inline_probes() -> TestProgram {
    program("INLINE", String::new(), "\"probe-stack\"=\"inline-asm\"", "")
}

/// The routine notes the register in which a dynamic allocation passes its size, since a fixed frame must use the same.
pub fn probe_routine(description: &Description) -> Option<TestProgram> {
    let mut sizes = description.frame.probe_call.iter().map(|&call| &description[call].ins[0]);
    let (size, class) = sizes.find_map(|size| match size.kind {
        ParamKind::Register(class) => Some((size.fixed?, class)),
        _ => None,
    })?;
    // A prologue counts on the routine to keep every register, so all those that C doesn't save stay in use.
    let kept: Vec<_> =
        [size].into_iter().chain(unsaved(description, class).filter(|&it| it != size)).collect();
    let list = |item: &dyn Fn(usize, &str) -> String, separator: &str| {
        let items = kept.iter().enumerate().map(|(index, &it)| item(index, &description[it].name));
        items.collect::<Vec<_>>().join(separator)
    };
    let word = description.pointer;
    let all = format!("{{ {} }}", list(&|_, _| word.to_string(), ", "));
    let routine = format!(
        "@probed = dso_local global {word} 0
define void @probe() nounwind {{
  %all = call {all} asm sideeffect \"\", \"{}\"()
  {}
  store volatile {word} %r0, ptr @probed
  call void asm sideeffect \"\", \"{}\"({})
  ret void
}}\n",
        list(&|_, name| format!("={{{name}}}"), ","),
        list(&|index, _| format!("%r{index} = extractvalue {all} %all, {index}"), "\n  "),
        list(&|_, name| format!("{{{name}}}"), ","),
        list(&|index, _| format!("{word} %r{index}"), ", "),
    );
    Some(program("ROUTINE", routine, "\"probe-stack\"=\"probe\"", ""))
}

pub fn split_stacks(description: &Description, harness: &Harness) -> Result<Outcome, String> {
    if !harness.library_has("__morestack")? {
        return Ok(Outcome::skipped("the C compiler's library has no `__morestack`"));
    }
    // As an address or a size, -1 is too large, so it shows a register that the check reads without setting.
    let word = description.pointer;
    let registers = description.class_of(word).into_iter().flat_map(|class| unsaved(description, class));
    let constraints: Vec<_> = registers.map(|it| format!("{{{}}}", description[it].name)).collect();
    let values = vec![format!("{word} -1"); constraints.len()].join(", ");
    let noise = format!("call void asm sideeffect \"\", \"{}\"({values})", constraints.join(","));
    harness.run(&program("SPLIT", String::new(), "\"split-stack\"", &noise))
}

fn unsaved(description: &Description, class: ClassId) -> impl Iterator<Item = RegId> {
    let registers = description[class].order.iter().copied();
    registers.filter(|register| !description.conventions[0].saved.contains(register))
}

/// Adds a function with a fixed array and one with a dynamic array for each size. `choice` is a macro of `growth.c`.
fn program(choice: &str, mut ir: String, attribute: &str, before_call: &str) -> TestProgram {
    let mut frames = Vec::new();
    for bytes in SIZES {
        for (kind, length) in [("fixed", bytes.to_string()), ("dynamic", "%a1".into())] {
            let name = format!("{kind}_{bytes}");
            ir += &recursive_function(&name, &length, attribute, before_call);
            frames.push(format!("{name}, \"{kind}\", {bytes}"));
        }
    }
    let c = format!("#define {choice}\n{}", with_list("FRAMES", &frames, include_str!("growth.c")));
    TestProgram { ir, c, builds: Build::LEVELS }
}

/// It calls itself as deep as its first argument says, and its second is the length of its array. It touches only the
/// array's lowest word. It gives the depth plus a weighted sum of its other arguments.
fn recursive_function(name: &str, length: &str, attribute: &str, before_call: &str) -> String {
    let others: String = (1..ARGUMENTS).map(|index| format!(", i32 %a{index}")).collect();
    let mut sum = String::from("%sum1 = add i32 0, 0\n");
    for index in 2..ARGUMENTS {
        _ = writeln!(sum, "  %part{index} = mul i32 %a{index}, {index}");
        _ = writeln!(sum, "  %sum{index} = add i32 %sum{}, %part{index}", index - 1);
    }
    format!(
        "define i32 @{name}(i32 %a0{others}) nounwind {attribute} {{
  %array = alloca i8, i32 {length}, align 4
  store volatile i32 %a0, ptr %array
  %is_last = icmp eq i32 %a0, 0
  br i1 %is_last, label %last, label %deeper
last:
  {sum}  ret i32 %sum{}
deeper:
  %next = sub i32 %a0, 1
  {before_call}
  %below = call i32 @{name}(i32 %next{others})
  %kept = load volatile i32, ptr %array
  %step = sub i32 %kept, %next
  %result = add i32 %below, %step
  ret i32 %result
}}\n",
        ARGUMENTS - 1
    )
}
