//! Programs that do the operations which become calls of library routines, and compare with what C computes. They
//! find a routine that is renamed to the wrong symbol, or called under the wrong convention.

use dag_core::description::Description;
use dag_core::op::Op;
use dag_core::ty::Ty;
use dag_core::{Key, runtime};
use isel_dsl::Program;

use super::harness::{Build, Harness, TestProgram, ir_type, with_list};
use crate::exercise::platform::Platform;
use crate::exercise::report::{Exercised, Outcome, Settings};

/// Operations of two operands: the IR's instruction, and C's operator.
const ARITHMETIC: [(Op, &str, &str); 9] = [
    (Op::Mul, "mul", "*"),
    (Op::SDiv, "sdiv", "/"),
    (Op::UDiv, "udiv", "/"),
    (Op::SRem, "srem", "%"),
    (Op::URem, "urem", "%"),
    (Op::FAdd, "fadd", "+"),
    (Op::FSub, "fsub", "-"),
    (Op::FMul, "fmul", "*"),
    (Op::FDiv, "fdiv", "/"),
];
const CONVERSIONS: [(Op, &str); 6] = [
    (Op::FpToSi, "fptosi"),
    (Op::FpToUi, "fptoui"),
    (Op::SiToFp, "sitofp"),
    (Op::UiToFp, "uitofp"),
    (Op::FpExt, "fpext"),
    (Op::FpTrunc, "fptrunc"),
];
const COMPARISONS: [(Op, &str, &str); 6] = [
    (Op::FOeq, "oeq", "a == b"),
    (Op::FOlt, "olt", "a < b"),
    (Op::FOle, "ole", "a <= b"),
    (Op::FOgt, "ogt", "a > b"),
    (Op::FOge, "oge", "a >= b"),
    (Op::FUno, "uno", "a != a || b != b"),
];
/// The C library's functions for a `double`, each with its intrinsic and its number of operands.
const MATH: [(&str, &str, usize); 22] = [
    ("fmod", "", 2),
    ("fma", "fma", 3),
    ("fabs", "fabs", 1),
    ("copysign", "copysign", 2),
    ("fmin", "minnum", 2),
    ("fmax", "maxnum", 2),
    ("sqrt", "sqrt", 1),
    ("floor", "floor", 1),
    ("ceil", "ceil", 1),
    ("trunc", "trunc", 1),
    ("rint", "rint", 1),
    ("nearbyint", "nearbyint", 1),
    ("round", "round", 1),
    ("sin", "sin", 1),
    ("cos", "cos", 1),
    ("tan", "tan", 1),
    ("exp", "exp", 1),
    ("exp2", "exp2", 1),
    ("log", "log", 1),
    ("log2", "log2", 1),
    ("log10", "log10", 1),
    ("pow", "pow", 2),
];

/// An operation that may become a call of the routine `name`.
struct Operation {
    name: String,
    /// It defines `@test_NAME`.
    ir: String,
    /// The macro of `routines.c` that checks it, and that macro's arguments.
    check: String,
}

/// Tests the routines that keep their names. Those of the C library are left out, since it may lack some.
pub fn under_usual_names(description: &Description, harness: &Harness) -> TestProgram {
    let is_usual = |name: &str| description.runtime_names.iter().all(|(usual, _)| usual != name);
    // Older compilers lack the routines for `half` too.
    let is_common = |name: &str| name.starts_with("__") && !name.contains("hf");
    let has_convention = |name| description.conventions.iter().any(|it| it.routines.contains(name));
    let all = operations(harness.platform);
    let wanted =
        all.iter().filter(|it| is_usual(&it.name) && (is_common(&it.name) || has_convention(&it.name)));
    program(&wanted.filter(|operation| operation.calls(harness, &operation.name)).collect::<Vec<_>>())
}

/// Gives a result for each selected `Runtime` record.
pub fn test_renamed(
    source: &Program,
    harness: &Harness,
    settings: &Settings,
) -> Result<Vec<Exercised>, String> {
    let all = operations(harness.platform);
    let records = source.sites.runtime_names.iter().zip(&source.description.runtime_names);
    let records: Vec<_> = records
        .filter(|(site, _)| settings.selects(&site.name))
        .map(|(site, (name, symbol))| {
            (site, all.iter().find(|it| it.name == *name && it.calls(harness, symbol)))
        })
        .collect();
    let called: Vec<_> = records.iter().filter_map(|&(_, operation)| operation).collect();
    // One program usually settles them all. Only if it doesn't is each one built alone, to see which is to blame.
    let together = if called.len() > 1 { Some(harness.run(&program(&called))?) } else { None };
    let mut results = Vec::new();
    for (site, operation) in records {
        let outcome = match (operation, &together) {
            (None, _) => Outcome::skipped("none of the operations that are tested calls it"),
            (Some(_), Some(passed @ Outcome::Passed { .. })) => passed.clone(),
            (Some(operation), _) => harness.run(&program(&[operation]))?,
        };
        results.push(Exercised::new(&site.name, &site.origin, Some("renamed routine"), outcome));
    }
    Ok(results)
}

fn program(operations: &[&Operation]) -> TestProgram {
    let checks: Vec<_> = operations.iter().map(|operation| operation.check.clone()).collect();
    TestProgram {
        ir: operations.iter().map(|operation| operation.ir.as_str()).collect(),
        c: with_list("OPERATIONS", &checks, include_str!("routines.c")),
        builds: &[Build::Usual],
    }
}

/// Every operation whose types the C compiler has.
fn operations(platform: &Platform) -> Vec<Operation> {
    let optional = [
        (Ty::I128, platform.has_int128),
        (Ty::F16, platform.has_float16),
        (Ty::F80, platform.long_double == "x86_fp80"),
        (Ty::F128, platform.long_double == "fp128" || platform.has_float128),
    ];
    let present = optional.into_iter().filter_map(|(ty, is_present)| is_present.then_some(ty));
    let types: Vec<_> = [Ty::I32, Ty::I64, Ty::F32, Ty::F64].into_iter().chain(present).collect();
    let mut all = Vec::new();
    for &ty in &types {
        all.extend(ARITHMETIC.into_iter().filter_map(|operation| arithmetic(operation, ty)));
        all.extend(COMPARISONS.into_iter().filter_map(|operation| comparison(operation, ty)));
        all.extend(MATH.into_iter().filter_map(|function| math(function, ty)));
        for &to in &types {
            all.extend(CONVERSIONS.into_iter().filter_map(|operation| conversion(operation, ty, to)));
        }
    }
    all.extend(["memcpy", "memmove", "memset"].map(memory));
    all
}

/// The name that `routines.c` has for a type.
fn c_type(ty: Ty, is_unsigned: bool) -> String {
    if ty.is_int() && is_unsigned { format!("u{}", ty.bits()) } else { ty.to_string() }
}

fn arithmetic((op, instruction, operator): (Op, &str, &str), ty: Ty) -> Option<Operation> {
    let c = c_type(ty, !matches!(op, Op::SDiv | Op::SRem));
    let condition = if ty.is_int() && op != Op::Mul { "b != 0" } else { "1" };
    let body = format!("%r = {instruction} {} %a, %b", ir_type(ty));
    let check = format!("2, {c}, {c}, {condition}, a {operator} b");
    Some(Operation::on_values(runtime::routine(Key::new(op, ty))?, ty, ty, &body, &check))
}

fn comparison((op, predicate, expression): (Op, &str, &str), ty: Ty) -> Option<Operation> {
    let ((name, _), _) = runtime::comparison(op, ty)?;
    let body = format!("%holds = fcmp {predicate} {} %a, %b\n  %r = zext i1 %holds to i32", ir_type(ty));
    Some(Operation::on_values(name, ty, Ty::I32, &body, &format!("2, {ty}, i32, 1, {expression}")))
}

fn conversion((op, instruction): (Op, &str), from: Ty, to: Ty) -> Option<Operation> {
    let condition = match op {
        Op::FpToSi => format!("a > -0x1p{0} && a < 0x1p{0}", to.bits() - 1),
        Op::FpToUi => format!("a >= 0 && a < 0x1p{}", to.bits()),
        _ => "1".into(),
    };
    let [c_from, c_to] = [from, to].map(|ty| c_type(ty, matches!(op, Op::FpToUi | Op::UiToFp)));
    let body = format!("%r = {instruction} {} %a to {}", ir_type(from), ir_type(to));
    let check = format!("1, {c_from}, {c_to}, {condition}, ({c_to})a");
    Some(Operation::on_values(runtime::routine(Key::pair(op, to, from))?, from, to, &body, &check))
}

fn math((stem, intrinsic, count): (&str, &str, usize), ty: Ty) -> Option<Operation> {
    let (name, ir, operands) = (runtime::math_routine(stem, ty)?, ir_type(ty), &["a", "b", "c"][..count]);
    let typed = operands.iter().map(|operand| format!("{ir} %{operand}")).collect::<Vec<_>>().join(", ");
    let check = format!("{count}, {ty}, {ty}, 1, MATH_{ty}({stem})({})", operands.join(", "));
    if intrinsic.is_empty() {
        return Some(Operation::on_values(&name, ty, ty, &format!("%r = frem {ir} %a, %b"), &check));
    }
    let callee = format!("{ir} @llvm.{intrinsic}.{ty}({typed})");
    let mut operation = Operation::on_values(&name, ty, ty, &format!("%r = call {callee}"), &check);
    operation.ir += &format!("declare {callee}\n");
    Some(operation)
}

fn memory(name: &str) -> Operation {
    let (suffix, source) = if name == "memset" { ("p0.i32", "i8 %byte") } else { ("p0.p0.i32", "ptr %from") };
    let callee = format!("void @llvm.{name}.{suffix}(ptr %to, {source}, i32 %count, i1");
    let ir = format!(
        "declare {callee})
define void @test_{name}(ptr %to, ptr %from, i32 %count) nounwind {{
  %byte = load i8, ptr %from
  call {callee} false)
  ret void
}}\n"
    );
    Operation { name: name.into(), ir, check: format!("CHECK_MEMORY, {name}, EXPECT_{name}") }
}

impl Operation {
    /// `body` computes `%r` from some of `%a`, `%b` and `%c`. They go through memory, so no convention is involved but
    /// the routine's.
    fn on_values(name: &str, from: Ty, to: Ty, body: &str, check: &str) -> Operation {
        let (from, to) = (ir_type(from), ir_type(to));
        let loads = ["a", "b", "c"]
            .map(|operand| format!("  %{operand} = load {from}, ptr %at_{operand}\n"))
            .concat();
        let ir = format!(
            "define void @test_{name}(ptr %at_a, ptr %at_b, ptr %at_c, ptr %result) nounwind {{
{loads}  {body}
  store {to} %r, ptr %result
  ret void
}}\n"
        );
        Operation { name: name.into(), ir, check: format!("CHECK_VALUES, {name}, {check}") }
    }

    /// Whether the code for it names `symbol`, rather than doing the work itself.
    fn calls(&self, harness: &Harness, symbol: &str) -> bool {
        let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
        harness.compile(&self.ir, Build::Usual).is_ok_and(|text| {
            let is_whole = |at: usize| {
                !text[..at].ends_with(is_in_name) && !text[at + symbol.len()..].starts_with(is_in_name)
            };
            text.match_indices(symbol).any(|(at, _)| is_whole(at))
        })
    }
}
