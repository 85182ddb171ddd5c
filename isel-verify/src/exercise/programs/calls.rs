//! Programs that pass scalars to and from C, under many signatures.
//!
//! A caller takes its arguments from the array `sent`, and a callee puts them in `received`. The result goes through
//! one more cell of each. `aggregates` has the structures.

use std::fmt::Write;

use isel_dsl::refute::sampler::Sampler;

use super::dialect::Dialect;
use super::harness::{Build, Harness, TestProgram, with_list};
use crate::exercise::platform::Platform;

/// More than any convention has registers for. It is also the index of the result's cell.
const MOST_ARGUMENTS: usize = 18;
const CELL_BYTES: usize = 16;
const MIXED_SIGNATURES: usize = 14;
/// The IR type of `struct large` in `calls.c`.
const LARGE: &str = "[32 x i64]";
const DECLARATIONS: &str = "@sent = external global i8, align 16\n@received = external global i8, align 16
declare void @read_unnamed(ptr)\ndeclare void @llvm.va_start.p0(ptr)\ndeclare void @llvm.va_end.p0(ptr)\n";

#[derive(Clone, Copy)]
struct Scalar {
    /// The letter by which `calls.c` knows it.
    letter: char,
    c: &'static str,
    ir: &'static str,
    /// The member of a cell that holds it.
    member: &'static str,
    /// For an integer that a cell holds widened: `sext` or `zext`.
    extension: Option<&'static str>,
}

const fn narrow(letter: char, c: &'static str, ir: &'static str, extension: &'static str) -> Scalar {
    Scalar { letter, c, ir, member: "integer", extension: Some(extension) }
}

const fn whole(letter: char, c: &'static str, ir: &'static str, member: &'static str) -> Scalar {
    Scalar { letter, c, ir, member, extension: None }
}

const INT: Scalar = narrow('i', "int32_t", "i32", "sext");
const LONG: Scalar = whole('l', "int64_t", "i64", "integer");
const DOUBLE: Scalar = whole('d', "double", "double", "real");
/// The types that C doesn't promote when they are unnamed.
const PROMOTED: [Scalar; 4] = [INT, LONG, DOUBLE, whole('p', "void *", "ptr", "pointer")];
const SMALL: [Scalar; 5] = [
    narrow('b', "int8_t", "i8", "sext"),
    narrow('B', "uint8_t", "i8", "zext"),
    narrow('h', "int16_t", "i16", "sext"),
    narrow('H', "uint16_t", "i16", "zext"),
    whole('f', "float", "float", "single"),
];

fn long_double(platform: &Platform) -> Scalar {
    whole('D', "long double", platform.long_double, "extended")
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Fixed,
    /// The result is the first member of a structure that is returned through a hidden pointer.
    HiddenResult,
    /// So many arguments are named. The description's callee hands its `va_list` to C.
    Variadic(usize),
    /// The same, but it reads the list by the `va_arg` instruction.
    VaArg(usize),
}

struct Signature {
    arguments: Vec<Scalar>,
    result: Scalar,
    style: Style,
}

pub fn fixed(harness: &Harness, dialect: Dialect) -> TestProgram {
    let platform = harness.platform;
    let mut types: Vec<_> = PROMOTED.into_iter().chain(SMALL).collect();
    // Under other conventions, a front end may pass the widest scalars as something else.
    if dialect == Dialect::C {
        types.push(long_double(platform));
        types.extend(platform.has_int128.then_some(whole('w', "__int128", "i128", "wide")));
    }
    let uniform =
        |&result: &Scalar| Signature { arguments: vec![result; MOST_ARGUMENTS], result, style: Style::Fixed };
    // After one narrow argument, each of these is misaligned in the registers, and one meets their end.
    let shifted = |result: &Scalar| {
        let mut signature = uniform(result);
        signature.arguments[0] = INT;
        signature
    };
    let mut signatures: Vec<_> = types.iter().map(uniform).collect();
    signatures.extend(types.iter().filter(|scalar| scalar.extension.is_none()).map(shifted));
    let mut sampler = Sampler::new(1);
    for number in 0..MIXED_SIGNATURES {
        let arguments = draw(&mut sampler, &types, MOST_ARGUMENTS - number % 3);
        signatures.push(match number % 4 {
            0 => Signature { arguments, result: LONG, style: Style::HiddenResult },
            _ => Signature { result: arguments[0], arguments, style: Style::Fixed },
        });
    }
    if dialect != Dialect::C {
        signatures.iter_mut().for_each(|signature| signature.keep_supported(dialect, harness));
        signatures.retain(|signature| !signature.arguments.is_empty());
    }
    program(&signatures, dialect)
}

pub fn variadic(platform: &Platform) -> TestProgram {
    let types: Vec<_> = PROMOTED.into_iter().chain([long_double(platform)]).collect();
    program(&variadic_signatures(&types, Style::Variadic), Dialect::C)
}

pub fn va_arg(dialect: Dialect) -> TestProgram {
    program(&variadic_signatures(&PROMOTED, Style::VaArg), dialect)
}

/// The call of `ignore_chain` is refused if the convention has no place for a static chain.
pub fn static_chain() -> TestProgram {
    let ir = "declare void @ignore_chain(ptr nest)
define ptr @add_to_chain(ptr nest %chain, i32 %offset) nounwind {
  call void @ignore_chain(ptr nest %chain)
  %sum = getelementptr i8, ptr %chain, i32 %offset
  ret ptr %sum
}\n";
    TestProgram { ir: ir.into(), c: include_str!("static_chain.c").into(), builds: &[Build::Usual] }
}

fn variadic_signatures(types: &[Scalar], style: fn(usize) -> Style) -> Vec<Signature> {
    let uniform = types.iter().map(|&result| {
        let arguments = [INT].into_iter().chain([result; MOST_ARGUMENTS - 1]).collect();
        Signature { arguments, result, style: style(1) }
    });
    let mut sampler = Sampler::new(2);
    let mixed = (1..MIXED_SIGNATURES).map(|named| {
        let arguments = draw(&mut sampler, types, MOST_ARGUMENTS);
        Signature { result: arguments[0], arguments, style: style(named) }
    });
    uniform.chain(mixed).collect()
}

fn draw(sampler: &mut Sampler, types: &[Scalar], count: usize) -> Vec<Scalar> {
    // Floats are drawn more often, so that their registers run out too.
    let one = |_| if sampler.one_in(4) { DOUBLE } else { types[sampler.below(types.len() as u32) as usize] };
    (0..count).map(one).collect()
}

fn program(signatures: &[Signature], dialect: Dialect) -> TestProgram {
    let mut ir = String::from(DECLARATIONS);
    let (mut definitions, mut list) = (String::new(), Vec::new());
    for (number, signature) in signatures.iter().enumerate() {
        ir += &(signature.our_callee(number, dialect) + &signature.our_caller(number, dialect));
        if signature.has_callee_in_c(dialect) {
            definitions += &signature.their_callee(number);
        }
        definitions += &signature.their_caller(number);
        let letters: String = signature.arguments.iter().map(|scalar| scalar.letter).collect();
        let (named, result) = (signature.named().len(), signature.result.letter);
        list.push(format!("{number}, \"{}\", \"{letters}\", {named}, '{result}'", signature.summary()));
    }
    let c = with_list("SIGNATURES", &list, include_str!("calls.c"));
    TestProgram {
        ir,
        c: format!("{}#define RESULT {MOST_ARGUMENTS}\n{c}\n{definitions}", dialect.definition()),
        builds: Build::LEVELS,
    }
}

impl Scalar {
    /// The type of a value that the description's code hands over. It extends a narrow integer, in case C counts on
    /// that, but never counts on C to do so, since only a front end knows where the ABI promises it.
    fn extended(self) -> String {
        format!("{} {}", self.ir, self.attribute())
    }

    fn attribute(self) -> &'static str {
        match self.extension {
            Some("sext") => "signext",
            Some(_) => "zeroext",
            None => "",
        }
    }

    /// Instructions that define `%v{cell}`. Its register is left with noise above a narrow integer.
    fn load(self, cell: usize) -> String {
        let (ty, address) = (self.ir, format!("getelementptr (i8, ptr @sent, i32 {})", cell * CELL_BYTES));
        match self.extension {
            Some(_) => format!(
                "  %w{cell} = load volatile i64, ptr {address}\n  %v{cell} = trunc i64 %w{cell} to {ty}\n"
            ),
            None => format!("  %v{cell} = load {ty}, ptr {address}\n"),
        }
    }

    /// Instructions that put `%v{cell}` in its cell.
    fn store(self, cell: usize) -> String {
        let (ty, address) =
            (self.ir, format!("getelementptr (i8, ptr @received, i32 {})", cell * CELL_BYTES));
        match self.extension {
            Some(extend) => {
                format!("  %w{cell} = {extend} {ty} %v{cell} to i64\n  store i64 %w{cell}, ptr {address}\n")
            }
            None => format!("  store {ty} %v{cell}, ptr {address}\n"),
        }
    }
}

impl Signature {
    fn named(&self) -> &[Scalar] {
        match self.style {
            Style::Variadic(named) | Style::VaArg(named) => &self.arguments[..named],
            Style::Fixed | Style::HiddenResult => &self.arguments,
        }
    }

    /// Drops the arguments that the convention declares `unsupported`.
    fn keep_supported(&mut self, dialect: Dialect, harness: &Harness) {
        let compiles = |this: &Signature| {
            let ir = DECLARATIONS.to_owned() + &this.our_callee(0, dialect);
            harness.compile(&ir, Build::Unoptimised).is_ok()
        };
        if compiles(self) {
            return;
        }
        for argument in std::mem::take(&mut self.arguments) {
            self.arguments.push(argument);
            if !compiles(self) {
                self.arguments.pop();
            }
        }
    }

    /// C's `va_start` serves only its own convention. Under another, both callers call the description's callee.
    fn has_callee_in_c(&self, dialect: Dialect) -> bool {
        dialect == Dialect::C || self.named().len() == self.arguments.len()
    }

    /// The named parameters, each as `spell` writes it from its position, and the dots if there are more.
    fn parameters(&self, spell: impl Fn(usize, Scalar) -> String) -> String {
        let named = self.named().iter().enumerate().map(|(index, &scalar)| spell(index, scalar));
        let dots = (self.named().len() < self.arguments.len()).then(|| "...".into());
        named.chain(dots).collect::<Vec<_>>().join(", ")
    }

    fn summary(&self) -> String {
        let unnamed: String =
            self.arguments[self.named().len()..].iter().map(|it| format!(" {}", it.ir)).collect();
        let result = if self.style == Style::HiddenResult { "sret" } else { self.result.ir };
        format!("{result} ({}{unnamed})", self.parameters(|_, scalar| scalar.ir.into()))
    }

    /// What comes before the other parameters and arguments in the IR.
    fn hidden_pointer(&self) -> String {
        if self.style == Style::HiddenResult { format!("ptr sret({LARGE}) %large, ") } else { String::new() }
    }

    fn our_callee(&self, number: usize, dialect: Dialect) -> String {
        let (result, named) = (self.result, self.named().len());
        let parameters = self.hidden_pointer() + &self.parameters(|index, it| format!("{} %v{index}", it.ir));
        let (returned, end) = match self.style {
            Style::HiddenResult => {
                ("void".into(), format!("store i64 %v{MOST_ARGUMENTS}, ptr %large\n  ret void"))
            }
            _ => (
                format!("{} {}", result.attribute(), result.ir),
                format!("ret {} %v{MOST_ARGUMENTS}", result.ir),
            ),
        };
        let mut text =
            format!("define {} {returned} @our_callee_{number}({parameters}) nounwind {{\n", dialect.ir);
        if named < self.arguments.len() {
            text += "  %list = alloca [64 x i8], align 16\n  call void @llvm.va_start.p0(ptr %list)\n";
        }
        for (index, scalar) in self.arguments.iter().enumerate() {
            if index >= named && matches!(self.style, Style::Variadic(_)) {
                text += "  call void @read_unnamed(ptr %list)\n";
                break;
            } else if index >= named {
                _ = writeln!(text, "  %v{index} = va_arg ptr %list, {}", scalar.ir);
            }
            text += &scalar.store(index);
        }
        if named < self.arguments.len() {
            text += "  call void @llvm.va_end.p0(ptr %list)\n";
        }
        format!("{text}{}  {end}\n}}\n", result.load(MOST_ARGUMENTS))
    }

    /// Every other one calls through a pointer.
    fn our_caller(&self, number: usize, dialect: Dialect) -> String {
        let is_hidden = self.style == Style::HiddenResult;
        let types =
            format!("{}{}", if is_hidden { "ptr, " } else { "" }, self.parameters(|_, it| it.ir.into()));
        let returned = format!("{} {}", dialect.ir, if is_hidden { "void" } else { self.result.ir });
        let (mut text, mut theirs) = (String::new(), format!("@our_callee_{number}"));
        if self.has_callee_in_c(dialect) {
            theirs = format!("@their_callee_{number}");
            text = format!("declare {returned} {theirs}({types})\n");
        }
        text += &format!(
            "@pointer_{number} = global ptr {theirs}
define void @our_caller_{number}() nounwind {{
  %large = alloca {LARGE}
  %callee = load ptr, ptr @pointer_{number}\n"
        );
        let mut arguments = Vec::new();
        for (index, scalar) in self.arguments.iter().enumerate() {
            text += &scalar.load(index);
            arguments.push(format!("{} %v{index}", scalar.extended()));
        }
        let callee = if number % 2 == 1 { "%callee" } else { &theirs };
        let call =
            format!("call {returned} ({types}) {callee}({}{})", self.hidden_pointer(), arguments.join(", "));
        _ = match is_hidden {
            true => writeln!(text, "  {call}\n  %v{MOST_ARGUMENTS} = load i64, ptr %large"),
            false => writeln!(text, "  %v{MOST_ARGUMENTS} = {call}"),
        };
        format!("{text}{}  ret void\n}}\n", self.result.store(MOST_ARGUMENTS))
    }

    fn c_declarator(&self, name: &str) -> String {
        let result = if self.style == Style::HiddenResult { "struct large" } else { self.result.c };
        format!(
            "CONVENTION {result} {name}({})",
            self.parameters(|index, scalar| format!("{} v{index}", scalar.c))
        )
    }

    fn their_callee(&self, number: usize) -> String {
        let mut text = self.c_declarator(&format!("their_callee_{number}")) + " {\n";
        for (index, scalar) in self.named().iter().enumerate() {
            _ = writeln!(text, "  received[{index}].{} = v{index};", scalar.member);
        }
        if self.named().len() < self.arguments.len() {
            _ = writeln!(text, "  READ_UNNAMED(v{});", self.named().len() - 1);
        }
        let result = format!("sent[RESULT].{}", self.result.member);
        match self.style {
            Style::HiddenResult => format!("{text}  return (struct large){{{result}}};\n}}\n"),
            _ => format!("{text}  return {result};\n}}\n"),
        }
    }

    fn their_caller(&self, number: usize) -> String {
        let argument =
            |(index, scalar): (usize, &Scalar)| format!("({})sent[{index}].{}", scalar.c, scalar.member);
        let arguments = self.arguments.iter().enumerate().map(argument).collect::<Vec<_>>().join(", ");
        let (ours, member) = (format!("our_callee_{number}"), self.result.member);
        let part = if self.style == Style::HiddenResult { ".first" } else { "" };
        let call = format!("received[RESULT].{member} = {ours}({arguments}){part};");
        format!("{};\nvoid their_caller_{number}(void) {{ {call} }}\n", self.c_declarator(&ours))
    }
}
