//! From C to a running program: `isel cc`, the linker, the simulator, and `isel test` on a bare core.

mod bare_test;
mod cc;
mod gdb;
mod handlers;
mod joint;
mod linker;
mod popping;
mod simulator;

use crate::Scratch;

const CC: &str = "isel cc -t tiny.isel";
const RUN: &str = "isel run -t tiny.isel";
const ONE_MEMORY: &str = "def Ram : Memory";

impl Scratch {
    /// Replaces the one place in the template that has `old`.
    #[track_caller]
    fn edit(&self, old: &str, new: &str) {
        let text = String::from_utf8(self.read("tiny.isel")).unwrap();
        assert_eq!(text.matches(old).count(), 1, "{old}");
        self.write("tiny.isel", text.replace(old, new));
    }

    fn extend(&self, items: &str) {
        self.write("tiny.isel", [self.read("tiny.isel"), items.into()].concat());
    }

    /// The template, with other memories in place of its own.
    fn with_memories(memories: &str) -> Scratch {
        let scratch = Scratch::with_template();
        let text = String::from_utf8(scratch.read("tiny.isel")).unwrap();
        let own = &text[text.find(ONE_MEMORY).unwrap()..];
        scratch.edit(&own[..=own.find('}').unwrap()], memories);
        scratch
    }

    /// The template, with code in a memory that can't be written.
    fn with_flash() -> Scratch {
        Scratch::with_memories(
            "def Flash : Memory { start = 0x1fff0; size = 0x8000; holds = [code, constants]; }
             def Ram : Memory { start = 0x40000; size = 0x2000; holds = [data]; }",
        )
    }

    /// Links `prog.elf` of some assembly that is all there is of a program.
    fn link_assembly(&self, text: &str) {
        self.write("prog.s", format!(".globl _start\n_start:\n{text}\n"));
        self.prints(&format!("{CC} prog.s -o prog.elf"));
    }

    fn status(&self, line: &str) -> i32 {
        self.shell(line).finish().unwrap().status
    }
}
