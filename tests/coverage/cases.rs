//! Turns a `.cases` file into functions of LLVM IR, one for each case.
//!
//! | Line | Meaning |
//! |---|---|
//! | `TYPE = INSTRUCTION` | A case whose result is stored. `void` has none, and `br` branches on it. |
//! | `for NAME in A B` | The lines indented below, with `{NAME}` as each value. `\|` parts values that have spaces, and `/` the members of a tuple. |
//! | `with ATTRIBUTES` | The lines indented below, in functions that have these attributes. |
//!
//! In an instruction, `[INSTRUCTION]` is the result of another. Types are spelt as in `.isel` files, `p3` points into
//! address space 3, and `lanes:0:2` is a shuffle's mask. Each operand has the last type named before it: `%a` to `%e`
//! are any values in registers, `%m` is one in memory, and `%n` is from 1 to 7. `%p` points to memory that is compared.

use std::fmt::Write;

/// The order of the table in `driver.c`.
const LANE_TYPES: [&str; 9] = ["i8", "i16", "i32", "i64", "i128", "f32", "f64", "f80", "f128"];
const OPERANDS: [&str; 7] = ["%a", "%b", "%c", "%d", "%e", "%m", "%n"];
const OPERAND_BYTES: usize = 32;
const ALIGN: usize = 16;
/// From `%p`.
const RESULT_OFFSET: usize = 96;

pub struct Case {
    pub text: String,
    attributes: String,
}

pub fn read(text: &str) -> Vec<Case> {
    let lines = text.lines().filter(|line| !line.trim().is_empty() && !line.trim().starts_with('#'));
    expand(&lines.map(String::from).collect::<Vec<_>>(), "")
}

fn expand(mut lines: &[String], attributes: &str) -> Vec<Case> {
    let indentation = |line: &str| line.len() - line.trim_start().len();
    let mut cases = Vec::new();
    while let [line, rest @ ..] = lines {
        let body;
        (body, lines) =
            rest.split_at(rest.iter().take_while(|next| indentation(next) > indentation(line)).count());
        match line.trim().split_once(' ') {
            Some(("with", attributes)) => cases.extend(expand(body, attributes)),
            Some(("for", header)) => {
                let (names, values) = header.split_once(" in ").expect("`for` needs `in`");
                for tuple in values.split(if values.contains('|') { '|' } else { ' ' }) {
                    let fill = |line: &String| {
                        let pairs = names.split('/').zip(tuple.trim().split('/'));
                        pairs.fold(line.clone(), |line, (name, value)| {
                            line.replace(&format!("{{{name}}}"), value)
                        })
                    };
                    cases.extend(expand(&body.iter().map(fill).collect::<Vec<_>>(), attributes));
                }
            }
            _ => cases.push(Case { text: line.trim().into(), attributes: attributes.into() }),
        }
    }
    cases
}

impl Case {
    /// It takes the table of operands, and `%p`. A kernel has them in address space 1.
    pub fn function(&self, name: &str, is_kernel: bool) -> String {
        let (convention, pointer) =
            if is_kernel { ("amdgpu_kernel ", "ptr addrspace(1)") } else { ("", "ptr") };
        let mut body = Body { pointer, loads: String::new(), code: String::new(), values: 0 };
        let (result, instruction) = self.text.split_once(" = ").expect("a case is `TYPE = INSTRUCTION`");
        let instruction = body.instruction(&mut instruction.split_inclusive([' ', ',', '(', ')', '[', ']']));
        body.finish(result, &instruction);
        let (Case { text, attributes }, Body { loads, code, .. }) = (self, body);
        let header =
            format!("define {convention}void @{name}({pointer} %operands, {pointer} %p) {attributes}");
        format!("; {text}\n{header} {{\n{loads}{code}  ret void\n}}\n")
    }
}

struct Body {
    pointer: &'static str,
    loads: String,
    code: String,
    values: usize,
}

impl Body {
    /// Reads as far as the closing bracket. Each token is a word and the character that ends it.
    fn instruction<'t>(&mut self, tokens: &mut impl Iterator<Item = &'t str>) -> String {
        let (mut text, mut last_type) = (String::new(), "");
        while let Some(token) = tokens.next() {
            let (word, end) =
                token.split_at(token.find([' ', ',', '(', ')', '[', ']']).unwrap_or(token.len()));
            if let Some(ty) = self.spelt(word) {
                last_type = word;
                text += &ty;
            } else if let Some(lanes) = word.strip_prefix("lanes:") {
                let lanes: Vec<_> = lanes.split(':').map(|lane| format!("i32 {lane}")).collect();
                _ = write!(text, "<{} x i32> <{}>", lanes.len(), lanes.join(", "));
            } else if let Some(operand) = OPERANDS.iter().position(|&name| name == word) {
                text += &self.operand(operand, last_type);
            } else {
                text += word;
            }
            match end {
                "]" => break,
                "[" => {
                    let inner = self.instruction(tokens);
                    text += &self.value(&inner);
                }
                _ => text += end,
            }
        }
        text
    }

    /// As LLVM spells it, if the word is a type.
    fn spelt(&self, word: &str) -> Option<String> {
        let is_number = |digits: &str| digits.parse::<u8>().is_ok();
        Some(match (word, word.split_at_checked(1)?) {
            ("ptr", _) => self.pointer.into(),
            ("f32", _) => "float".into(),
            ("f64", _) => "double".into(),
            ("f80", _) => "x86_fp80".into(),
            ("f128", _) => "fp128".into(),
            (_, ("i", bits)) if is_number(bits) => word.into(),
            (_, ("p", space)) if is_number(space) => format!("ptr addrspace({space})"),
            (_, ("v", rest)) => {
                let (count, lane) = rest.split_at(rest.find(['i', 'f'])?);
                format!("<{} x {}>", count.parse::<u8>().ok()?, self.spelt(lane)?)
            }
            _ => return None,
        })
    }

    fn value(&mut self, instruction: &str) -> String {
        self.values += 1;
        _ = writeln!(self.code, "  %v{} = {instruction}", self.values);
        format!("%v{}", self.values)
    }

    /// A volatile load can't be folded into its user.
    fn operand(&mut self, operand: usize, ty: &str) -> String {
        let name = format!("{}.{ty}", OPERANDS[operand]);
        let lane = ty.find(['i', 'f']).map_or("i32", |start| &ty[start..]);
        let row =
            LANE_TYPES.iter().position(|&known| known == lane).expect("there are operands of this type");
        let (offset, pointer) = ((row * OPERANDS.len() + operand) * OPERAND_BYTES, self.pointer);
        let ty = self.spelt(ty).expect("it was read as a type");
        let (text, volatile) =
            if OPERANDS[operand] == "%m" { (&mut self.code, "") } else { (&mut self.loads, "volatile ") };
        if !text.contains(&format!("{name} =")) {
            _ = writeln!(text, "  {name}.at = getelementptr i8, {pointer} %operands, i32 {offset}");
            _ = writeln!(text, "  {name} = load {volatile}{ty}, {pointer} {name}.at, align {ALIGN}");
        }
        name
    }

    fn finish(&mut self, result: &str, instruction: &str) {
        if result == "void" {
            _ = writeln!(self.code, "  {instruction}");
            return;
        }
        let pointer = self.pointer;
        let at = self.value(&format!("getelementptr i8, {pointer} %p, i32 {RESULT_OFFSET}"));
        let mut value = self.value(instruction);
        if result == "br" {
            let taken = format!("taken:\n  store volatile i32 1, {pointer} {at}\n  br label %end");
            _ = writeln!(self.code, "  br i1 {value}, label %taken, label %end\n{taken}\nend:");
            return;
        }
        let ty = self.spelt(result).expect("a case starts with a type");
        // One NaN is as good as another.
        if let Some((lanes, _)) = result.split_once('f') {
            let truth = self.spelt(&format!("{lanes}i1")).expect("it is a type");
            let is_nan = self.value(&format!("fcmp uno {ty} {value}, {value}"));
            value = self.value(&format!("select {truth} {is_nan}, {ty} zeroinitializer, {ty} {value}"));
        }
        _ = writeln!(self.code, "  store {ty} {value}, {pointer} {at}, align {ALIGN}");
    }
}
