//! Conventions that no program of the test suite runs under. They borrow the registers of the built-in targets.

use std::path::Path;

use isel_dsl::{Input, Prelude};

use super::*;

const AAPCS64: &str = r#"
include "x86.isel";
def X : Cursor { registers = [r8..r11]; }
def V : Cursor { registers = [xmm0..xmm3]; }
def Result : Cursor { registers = [rax]; }
def Aapcs : Convention {
  names = ["tested"];
  arguments = [
    Place { if is_sret; cursor = Result; },
    Place { if is_float || is_vector; cursor = V; together = true; exhausts = true; },
    Place { if is_integer; cursor = X; aligned = true; together = true; exhausts = true; },
  ];
  results = [Place { if is_float; cursor = V; together = true; }];
  saved = [];
  slot = 8;
}"#;

const ILP32D: &str = r#"
include "mips.isel";
def A : Cursor { registers = [t0..t3]; }
def F : Cursor { registers = [fp0]; }
def Ilp32d : Convention {
  names = ["tested"];
  arguments = [
    Place { if is_float && size <= 8 && !is_unnamed; cursor = F; },
    Place { if size > 8; indirect = true; },
    Place { if is_unnamed; cursor = A; aligned = true; straddles = true; },
    Place { cursor = A; straddles = true; },
  ];
  results = [Place { cursor = A; }];
  saved = [];
  slot = 4;
}"#;

const ELFV2: &str = r#"
include "x86.isel";
def R : Cursor { registers = [r8, r9]; }
def F : Cursor { registers = [xmm0..xmm3]; }
def ElfV2 : Convention {
  names = ["tested"];
  arguments = [
    Place { if is_float; cursor = F; shadows = R; together = true; straddles = true; },
    Place { cursor = R; straddles = true; max_align = 8; },
  ];
  slot = 8;
  home_area = 16;
}"#;

const AAPCS_VFP: &str = r#"
include "mips.isel";
def Doubles : Cursor { registers = [fp0, fp2, fp4, fp6]; }
def Vfp : Convention {
  names = ["tested"];
  arguments = [Place { if is_float; cursor = Doubles; together = true; packs = true; exhausts = true; }];
}"#;

/// `values` are types. A `?` marks one as unnamed and a `!` as `sret`; `3*f32` is an array.
#[track_caller]
fn check(text: &str, values: &str, expected: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../targets");
    let input = Input::text("tested.isel", 1, format!("language 1;{text}"), folder);
    let program =
        isel_dsl::program(&input, Prelude::Trust).unwrap_or_else(|bad| panic!("{:?}", bad.diagnostics));
    let description = &program.description;
    let convention = description.conventions.last().unwrap();
    let mut assigner = Assigner::new(description, convention, Mode::default(), values.contains('?'));
    let mut places = Vec::new();
    for word in values.split(' ') {
        let (count, name) = word.split_once('*').map_or((1, word), |(n, name)| (n.parse().unwrap(), name));
        let ty = Ty::from_name(name.trim_matches(['?', '!'])).unwrap();
        let (kind, size) = (if ty.is_float() { Kind::Float } else { Kind::Integer }, ty.bytes().into());
        let native = (ty.is_float() && description.is_legal(ty)).then_some((ty, 1));
        let (unnamed, sret) = (word.ends_with('?'), word.ends_with('!'));
        for run in (1..=count).rev() {
            let location =
                assigner.argument(&Value { native, unnamed, sret, run, ..Value::new(kind, size, size) });
            let mut pieces: Vec<_> =
                location.registers.iter().map(|&r| description[r].name.clone()).collect();
            pieces.extend(location.upper_half.then(|| "high".into()));
            pieces.extend((location.stack_pieces() > 0).then(|| location.stack.to_string()));
            places.push(format!("{}{}", if location.indirect { "&" } else { "" }, pieces.join(":")));
        }
    }
    assert_eq!(places.join(" "), expected);
}

#[test]
fn an_array_that_stays_together_is_all_in_registers_or_all_on_the_stack() {
    check(AAPCS64, "i64! 2*f64 3*f32 f64", "rax xmm0 xmm1 0 4 8 16");
}

#[test]
fn an_aligned_pair_skips_a_register_and_exhausts_the_rest() {
    check(AAPCS64, "i32 i128 i64", "r8 r10:r11 0");
    check(AAPCS64, "i64 i64 i64 i128 i8", "r8 r9 r10 0 16");
}

#[test]
fn floats_overflow_into_integer_registers_and_a_pair_onto_the_stack() {
    check(ILP32D, "f64 f32 f64 i64 i32 f64", "fp0 t0 t1:t2 t3:0 4 8");
}

#[test]
fn only_an_unnamed_pair_is_aligned() {
    check(ILP32D, "i32 f64? i32?", "t0 t2:t3 0");
    check(ILP32D, "i32 i64 i64? i32?", "t0 t1:t2 0 8");
}

#[test]
fn a_large_value_is_passed_by_pointer() {
    check(ILP32D, "i128 i64 f128 i128", "&t0 t1:t2 &t3 &0");
}

#[test]
fn a_shadow_goes_on_over_the_stack() {
    check(ELFV2, "i64 f64 f64 4*f32 i128", "r8 xmm0 xmm1 xmm2 xmm3 32 36 40");
}

#[test]
fn a_lone_single_fills_a_gap_until_a_float_goes_on_the_stack() {
    check(AAPCS_VFP, "f32 f64 3*f32 f32 f64 f32", "fp0 fp2 fp4 fp4:high fp6 fp0:high 0 8");
}
