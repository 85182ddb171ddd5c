//! What `-O0` makes of operations that it selects once and then copies.

use crate::{function, instructions_with};

fn unoptimised(target: &str, ir: &str) -> Vec<String> {
    let mut options = isel::Options::default();
    options.level = isel::Level::O0;
    instructions_with(target, ir, &options)
}

#[test]
fn each_access_gets_its_own_offset_unless_that_is_too_far() {
    let load = |offset| {
        format!(
            "%p{offset} = getelementptr i8, ptr %p, i32 {offset}; %v{offset} = load volatile i32, ptr %p{offset}"
        )
    };
    let lines = unoptimised("mips", &function("void", "ptr %p", &[8, 32764, 32768].map(load).join("; ")));
    let offsets: Vec<_> =
        lines.iter().filter_map(|line| line.strip_prefix("lw ")?.split([' ', '(']).nth(1)).collect();
    assert_eq!(offsets, ["8", "32764", "0"], "{lines:#?}");
}

#[test]
fn a_branch_takes_in_its_comparison() {
    let body = "%c = icmp ult i32 %a, 7; br i1 %c, label %yes, label %no; yes:; unreachable; no:";
    let lines = unoptimised("x86", &function("void", "i32 %a", body));
    let at =
        lines.iter().position(|line| line.starts_with("cmpl $7")).unwrap_or_else(|| panic!("{lines:#?}"));
    assert!(lines[at + 1].starts_with('j'), "{lines:#?}");
}

#[test]
fn what_one_function_may_use_is_not_copied_into_another() {
    let sum = |name, features| {
        format!(
            "define float @{name}(float %a) \"target-features\"=\"{features}\" {{\n%r = fadd float %a, %a\nret float %r\n}}\n"
        )
    };
    let lines = unoptimised("x86", &[sum("f", "+avx"), sum("g", "+sse2"), sum("h", "+avx")].concat());
    let sums: Vec<_> =
        lines.iter().filter_map(|line| line.split(' ').next().filter(|it| it.ends_with("addss"))).collect();
    assert_eq!(sums, ["vaddss", "addss", "vaddss"]);
}

#[test]
fn a_long_vector_is_not_copied_after_each_lane() {
    const LANES: usize = 2000;
    let insert = |n: usize| {
        let before = n.checked_sub(1).map_or("poison".into(), |it| format!("%w{it}"));
        format!(
            "%x{n} = xor i32 %a, {n}; %w{n} = insertelement <{LANES} x i32> {before}, i32 %x{n}, i32 {n}; "
        )
    };
    let body =
        format!("{}store <{LANES} x i32> %w{}, ptr %p", String::from_iter((0..LANES).map(insert)), LANES - 1);
    let count = unoptimised("mips", &function("void", "i32 %a, ptr %p", &body)).len();
    assert!(count < 10 * LANES, "{count} instructions");
}
