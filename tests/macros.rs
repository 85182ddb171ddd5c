//! Targets that the macros compile into a program.

use isel::{Options, Target};

fn multiply_by(factor: i32, target: &Target) -> String {
    let ir = format!("define i32 @f(i32 %x) {{\n  %y = mul i32 %x, {factor}\n  ret i32 %y\n}}");
    isel::compile(&ir, target, &Options::default()).unwrap()
}

#[test]
fn an_included_target_compiles_as_the_file_does_at_run_time() {
    let included = isel::include_target!("tests/ui/toy.isel");
    let loaded = Target::load(testkit::root().join("tests/ui/toy.isel")).unwrap();
    assert!(multiply_by(7, &included).contains("mul r0, "));
    assert_eq!(multiply_by(7, &included), multiply_by(7, &loaded));
}

mod costs {
    pub fn is_cheap(factor: u8, is_odd: bool) -> bool {
        factor.count_ones() == 2 && is_odd
    }
}

#[test]
fn a_hook_decides_whether_a_rule_applies() {
    let target = isel::target! {
        hooks { is_cheap = costs::is_cheap }

        language 1;
        include "ui/toy.isel";

        hook is_cheap(factor: u8, is_odd: bool) -> bool;

        // Spacing survives: `MUL{suffix}` is one name.
        let suffix = "I";
        def MUL{suffix} : Immediate<"muli", mul, simm16> { pattern = false; }
        pat cheap: (mul $x, simm16:$c) => (MULI $x, $c) if is_cheap($c, $c & 1);
    };
    // 265 is outside the hook's `u8`, though its low byte would pass.
    let is_selected = [9, 7, 6, 265].map(|factor| multiply_by(factor, &target).contains("muli"));
    assert_eq!(is_selected, [true, false, false, false]);
}
