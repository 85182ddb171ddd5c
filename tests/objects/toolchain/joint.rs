//! Patterns with several results or effects, in random loops. `-O0` selects none of them, and says what is right.

use std::fmt::Write;

use crate::Scratch;

use super::{CC, RUN};

const FUNCTIONS: u64 = 150;

/// Writes the body of a loop over a few pointers into one array, so that any two accesses may overlap.
struct Body {
    state: u64,
    text: String,
    pointers: Vec<String>,
    numbers: Vec<String>,
}

impl Body {
    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % bound
    }

    /// One of the latest, so that parts of a pattern often meet.
    fn pointer(&mut self) -> String {
        let back = self.below(self.pointers.len().min(3));
        self.pointers[self.pointers.len() - 1 - back].clone()
    }

    fn number(&mut self) -> String {
        let back = self.below(self.numbers.len().min(4));
        self.numbers[self.numbers.len() - 1 - back].clone()
    }

    fn define(&mut self, instruction: &str) -> String {
        let name = format!("%v{}", self.text.len());
        writeln!(self.text, "{name} = {instruction}").unwrap();
        name
    }

    fn define_number(&mut self, instruction: &str) -> String {
        let name = self.define(instruction);
        self.numbers.push(name.clone());
        name
    }

    fn advance(&mut self, pointer: &str, step: &str) -> String {
        let name = self.define(&format!("getelementptr i8, ptr {pointer}, i32 {step}"));
        self.pointers.push(name.clone());
        name
    }

    fn store(&mut self, number: &str, pointer: &str) {
        writeln!(self.text, "store i32 {number}, ptr {pointer}").unwrap();
    }

    fn step(&mut self) {
        let (p, q, x, y) = (self.pointer(), self.pointer(), self.number(), self.number());
        match self.below(16) {
            0..=2 => _ = self.advance(&p, "4"),
            3 => _ = self.advance(&p, "-8"),
            4 => {
                let step = self.define(&format!("and i32 {x}, 4"));
                self.advance(&p, &step);
            }
            5..=7 => _ = self.define_number(&format!("load i32, ptr {p}")),
            8 | 9 => self.store(&x, &p),
            10 => {
                let word = self.define(&format!("load i32, ptr {p}"));
                let y = if self.below(2) == 0 { word } else { y };
                self.define_number(&format!("add i32 {x}, {y}"));
                self.advance(&p, "4");
            }
            11 => {
                let address = self.define(&format!("ptrtoint ptr {p} to i32"));
                self.define_number(&format!("sub i32 {address}, %start"));
            }
            12 => {
                let old = self.define(&format!("load i32, ptr {p}"));
                let new = self.define(&format!("or i32 {old}, {x}"));
                self.store(&new, &p);
                self.define_number(&format!("and i32 {old}, {x}"));
            }
            13 => {
                let word = self.define(&format!("load i32, ptr {p}"));
                self.store(&word, &q);
                self.advance(&p, "4");
                self.advance(&q, "4");
            }
            14 => _ = self.define_number(&format!("load volatile i32, ptr {p}")),
            _ => _ = self.define_number(&format!("call i32 @change(ptr {p})")),
        }
    }
}

fn function(seed: u64) -> String {
    let names = |names: [&str; 2]| names.map(String::from).to_vec();
    let mut body = Body {
        state: seed,
        text: String::new(),
        pointers: names(["%p", "%q"]),
        numbers: names(["%n", "%x"]),
    };
    (0..3 + body.below(10)).for_each(|_| body.step());
    let (p, q, x, y) = (body.pointer(), body.pointer(), body.number(), body.number());
    let branch = match seed % 2 {
        0 => "%test = icmp ne i32 %left, 0\nbr i1 %test, label %loop, label %done",
        _ => "%test = icmp eq i32 %left, 0\nbr i1 %test, label %done, label %loop",
    };
    format!(
        "define i32 @f{seed}(ptr %a, ptr %b) {{
        entry:
          %start = ptrtoint ptr %a to i32
          br label %loop
        loop:
          %p = phi ptr [%a, %entry], [{p}, %loop]
          %q = phi ptr [%b, %entry], [{q}, %loop]
          %x = phi i32 [5, %entry], [%mixed, %loop]
          %n = phi i32 [3, %entry], [%left, %loop]
          %left = add i32 %n, -1
          {}
          %doubled = shl i32 {x}, 1
          %mixed = xor i32 %doubled, {y}
          {branch}
        done:
          %end = ptrtoint ptr {p} to i32
          %moved = sub i32 %end, %start
          %sum = add i32 %mixed, %moved
          %result = add i32 %sum, %left
          ret i32 %result
        }}\n",
        body.text
    )
}

#[test]
fn random_loops_compute_the_same_with_joint_patterns_as_without() {
    let scratch = Scratch::with_template();
    scratch.extend(include_str!("joint.isel"));
    let functions: String = (0..FUNCTIONS).map(function).collect();
    let table = Vec::from_iter((0..FUNCTIONS).map(|seed| format!("ptr @f{seed}"))).join(", ");
    let table = format!("@functions = constant [{FUNCTIONS} x ptr] [{table}]");
    scratch.write("loops.ll", format!("{functions}{table}\ndeclare i32 @change(ptr)"));
    scratch.write(
        "main.c",
        "int putchar(int);
        extern unsigned (*const functions[])(unsigned *, unsigned *);
        unsigned change(unsigned *word) { return ++*word; }
        int main(void) {
            static unsigned words[256];
            for (int f = 0; f < FUNCTIONS; f++) {
                for (int i = 0; i < 256; i++) words[i] = i << 9 ^ i << 2 ^ i;
                unsigned hash = functions[f](words + 128, words + 129);
                for (int i = 0; i < 256; i++) hash = (hash << 5) + hash + words[i];
                for (int i = 0; i < 32; i += 4) putchar('a' + (hash >> i & 15));
                putchar('\\n');
            }
        }",
    );
    scratch.prints(&format!("{CC} -O1 -DFUNCTIONS={FUNCTIONS} -c main.c -o main.o"));
    let [plain, joint] = ["-O0", "-O2"].map(|level| {
        scratch.prints(&format!(
            "isel compile -t tiny.isel {level} -filetype=obj loops.ll -o loops.o && {CC} main.o loops.o -o prog.elf && {RUN} prog.elf"
        ))
    });
    assert_eq!(plain.lines().count() as u64, FUNCTIONS);
    assert_eq!(plain.lines().zip(joint.lines()).position(|(a, b)| a != b), None, "this function differs");
    assert_eq!(plain, joint);

    let counts = scratch.prints("isel coverage -t tiny.isel loops.ll --message-format json");
    let rules = include_str!("joint.isel")
        .lines()
        .filter_map(|line| line.strip_prefix("def ").or(line.strip_prefix("pat ")));
    for rule in rules.filter_map(|line| line.split([' ', ':']).next()) {
        let line = counts.lines().find(|line| line.contains(&format!("\"{rule}\""))).unwrap();
        assert!(!line.contains("\"fired\":0"), "{line}");
    }
}
