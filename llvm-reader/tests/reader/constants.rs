//! Literals and constant expressions.

use crate::{global, parse};
use llvm_reader::*;

fn show(module: &Module<'_>, value: Value) -> String {
    let pool = &module.pool;
    match value.kind {
        ValueKind::Int(number) => number.to_string(),
        ValueKind::Float(bits) => format!("{bits:#x}"),
        ValueKind::Wide(words) => format!("{:x?}", &pool[words]),
        ValueKind::Bytes(bytes) => pool[bytes].escape_ascii().to_string(),
        ValueKind::Global(id, offset) => format!("{}{offset:+}", module[id].name),
        ValueKind::Splat(element) => format!("splat {}", show(module, pool[element])),
        ValueKind::Aggregate(members) => {
            pool[members].iter().map(|&member| show(module, member) + ";").collect()
        }
        ValueKind::Expression(op) => {
            let mut operands = Vec::new();
            pool[op].for_each_operand(pool, |operand| operands.push(show(module, operand)));
            format!("({})", operands.join(" "))
        }
        other => format!("{other:?}"),
    }
}

#[track_caller]
pub fn check(constant: &str, expected: &str) {
    let source = format!("target datalayout = \"p:32:32\" @c = global {constant} @g = global i8 0");
    let module = parse(&source);
    let GlobalKind::Variable { initializer: Some(value), .. } = global(&module, "c").kind else {
        panic!("no initialiser")
    };
    assert_eq!(show(&module, value), expected, "{constant}");
}

#[test]
fn integers_are_signed_and_wrap() {
    check("i1 true", "-1");
    check("i8 255", "-1");
    check("i8 257", "1");
    check("i64 18446744073709551615", "-1");
    check("i64 -9223372036854775808", "-9223372036854775808");
    check("i128 9223372036854775808", "[8000000000000000, 0]");
    check("i65 -18446744073709551616", "[0, 1]");
    check("i128 340282366920938463463374607431768211455", "-1");
    check("i32 u0xFF", "255");
    check("i32 s0x0FF", "-1");
    check("i32 s0x0", "0");
    check("i200 zeroinitializer", "0");
}

#[test]
fn floats_are_bits_in_their_own_format() {
    check("double -2.5e+00", "0xc004000000000000");
    check("float 0x36A0000000000000", "0x1");
    check("float 0xFFF4000000000000", "0xffa00000");
    check("float -0.0", "0x80000000");
    check("half 1.0", "0x3c00");
    check("half 0xH7E00", "0x7e00");
    check("bfloat 1.0", "0x3f80");
    check("x86_fp80 0xK3FFFC000000000000000", "[c000000000000000, 3fff]");
    check("fp128 0xL00000000000000014000000000000000", "[1, 4000000000000000]");
    check("fp128 zeroinitializer", "[0, 0]");
}

#[test]
fn aggregates_keep_their_members() {
    check(r#"[4 x i8] c"\41\\\z""#, r"A\\\\z");
    check("{ [2 x i8], <{ ptr }> } { [2 x i8] [i8 1, i8 2], <{ ptr }> <{ ptr null }> }", "1;2;;Zero;;");
    check("<2 x i8> undef", "Undef");
    check("<2 x i8> splat (i8 3)", "splat 3");
    check("{} {}", "");
}

#[test]
fn offsets_fold_into_globals() {
    check("ptr getelementptr inbounds ({ i8, [4 x i16] }, ptr @g, i32 1, i32 1, i64 -1)", "g+10");
    check("ptr getelementptr inrange(-8, 8) (i8, ptr getelementptr (i8, ptr @g, i8 3), i32 4)", "g+7");
    check("ptr getelementptr ([2 x i8], ptr @g, i32 0, inrange i64 4294967295)", "g-1");
    check("ptr no_cfi @g", "g+0");
}

#[test]
fn other_expressions_stay_operations() {
    check("i32 add nsw (i32 ptrtoint (ptr @g to i32), i32 1)", "((g+0) 1)");
    check("i8 select (i1 icmp eq (ptr @g, ptr null), i8 1, i8 2)", "((g+0 Zero) 1 2)");
    check("ptr getelementptr (i8, ptr null, i32 ptrtoint (ptr @g to i32))", "(Zero (g+0))");
}
