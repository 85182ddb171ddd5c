//! Demands that can't be met, and names that nobody knows.

use isel::Options;

use crate::{gives, module_flag, refused, target};

fn function(attributes: &str) -> String {
    format!("define void @f() {attributes} {{ ret void }}")
}

#[test]
fn a_feature_that_makes_a_demand_is_refused_unless_the_description_declares_it() {
    for (name, feature) in [
        ("x86", "+retpoline-indirect-calls"),
        ("x86", "+lvi-cfi"),
        ("mips", "+micromips"),
        ("mips", "+nan2008"),
        ("armv7", "+thumb-mode"),
        ("aarch64", "+harden-sls-blr"),
        ("riscv", "+reserve-x31"),
        ("riscv", "-m"),
    ] {
        refused(
            name,
            &function(&format!(r#""target-features"="{feature}""#)),
            &format!("`{}`", &feature[1..]),
        );
    }
    gives("x86", &function(r#""target-features"="+lvi-cfi,-lvi-cfi""#), &["f:"]);
}

#[test]
fn a_processor_that_is_too_old_is_refused() {
    for (name, cpu) in [("x86", "i686"), ("mips", "mips32"), ("armv7", "arm1176jzf-s"), ("ppc64le", "pwr7")] {
        refused(name, &function(&format!(r#""target-cpu"="{cpu}""#)), "can't compile with the feature");
    }
}

#[test]
fn a_protection_that_a_target_lacks_is_refused() {
    refused("x86", &function("speculative_load_hardening"), "`speculative_load_hardening`");
    refused("mips", &function("fn_ret_thunk_extern"), "`fn_ret_thunk_extern`");
    refused("aarch64", &function(r#""sign-return-address"="all""#), "`sign-return-address`");
    refused("riscv", &module_flag("cf-protection-branch", "i32 1"), "`cf-protection-branch`");
    refused("x86", &module_flag("stack-protector-guard-reg", "!\"gs\""), "`stack-protector-guard-reg`");
    gives("aarch64", &(function("") + &module_flag("branch-target-enforcement", "i32 0")), &["f:"]);
}

#[test]
fn an_abi_or_a_code_model_that_a_target_lacks_is_refused() {
    refused("riscv", &module_flag("target-abi", "!\"lp64\""), "`target-abi=lp64`");
    gives("riscv", &(function("") + &module_flag("target-abi", "!\"lp64d\"")), &["f:"]);
    refused("x86", &module_flag("Code Model", "i32 4"), "`code-model=large`");
    refused("x86", "target datalayout = \"e-m:o\"", "`m:o`");
    refused("x86", "@g = global i8 0, partition \"part\"", "`partition`");
}

#[test]
fn floats_are_refused_where_their_registers_are_forbidden_even_if_they_are_unused() {
    let soft = r#""target-features"="+soft-float""#;
    refused("x86", &format!("define i32 @f(double %unused, i32 %x) {soft} {{ ret i32 %x }}"), "`f64`");
    let negate = "%x = load float, ptr %p  %y = fadd float %x, %x  store float %y, ptr %p  ret void";
    refused("x86", &format!("define void @f(ptr %p) {soft} {{ {negate} }}"), "`f32`");
}

#[test]
fn a_clobber_is_never_guessed() {
    let clobbering =
        |name: &str| format!(r#"define void @f() {{ call void asm "", "~{{{name}}}"()  ret void }}"#);
    refused("x86", &clobbering("q3"), "`q3`");
    refused("ppc64le", &clobbering("cr2"), "`cr2`");
    gives("riscv", &clobbering("x9"), &["sd s1", "!fsd"]);
    gives("armv7", &clobbering("s17"), &["vstr d8", "!d9"]);
    gives("armv7", &clobbering("q4"), &["vstr d8", "vstr d9"]);
    gives("x86", &clobbering("bh"), &["pushq %rbx"]);
    gives("mips", &clobbering("$f21"), &["sdc1 $f20"]);
}

#[test]
fn a_place_that_other_compilers_wouldnt_use_serves_only_within_the_module() {
    let ir = |linkage: &str| {
        format!(
            r#"define {linkage} <16 x i32> @f(<16 x i32> %x) "target-features"="+avx512f" {{ ret <16 x i32> %x }}"#
        )
    };
    refused("x86", &ir(""), "AVX-512");
    refused("x86", &(ir("internal") + "\n@taken = global ptr @f"), "AVX-512");
    gives("x86", &ir("internal"), &["f:"]);
    refused(
        "armv7",
        "declare void @g(ptr nest)\ndefine void @f() { call void @g(ptr nest null)  ret void }",
        "chain",
    );
}

#[test]
fn a_segment_is_never_dropped_from_an_address() {
    let ir = "define void @f(ptr addrspace(256) %p, i64 %n) {
          call void @llvm.memset.p256.i64(ptr addrspace(256) %p, i8 0, i64 %n, i1 false)
          ret void
        }";
    refused("x86", ir, "flat address space");
}

#[test]
fn a_call_that_remains_to_a_function_with_the_error_attribute_is_refused() {
    let ir = |body: &str| {
        format!("declare void @g() \"dontcall-error\"=\"too small\"\ndefine void @f() {{ {body} }}")
    };
    refused("x86", &ir("call void @g()  ret void"), "too small");
    gives("x86", &ir("ret void\ndead: call void @g()  ret void"), &["f:"]);
}

#[test]
fn each_unknown_name_gets_one_warning_on_any_number_of_threads() {
    let functions: String = (0..2000)
        .map(|n| {
            format!("define void @f{n}(ptr %p) novel #0 {{ store i8 0, ptr %p, !fresh !0  ret void }}\n")
        })
        .collect();
    let ir = functions
        + "attributes #0 = { \"target-features\"=\"+warp\" }\n!0 = !{}"
        + &module_flag("Unheard", "i32 1");
    let [alone, together] = [1, 4].map(|threads| {
        let mut options = Options::default();
        options.threads = threads;
        isel::compile_with_warnings(&ir, &target("x86"), &options).unwrap().warnings.unwrap().to_string()
    });
    assert_eq!(alone, together);
    assert_eq!(alone.matches("warning:").count(), 4, "{alone}");
    for name in ["attribute `novel`", "feature `warp`", "metadata `fresh`", "module flag `Unheard`"] {
        assert!(alone.contains(name), "{alone}");
    }
}

#[test]
fn a_scalable_vector_stays_inside_the_module_where_the_processor_has_its_own_length() {
    let function = |linkage| {
        format!(
            "define {linkage} <vscale x 2 x i32> @f(<vscale x 2 x i32> %v) {{ ret <vscale x 2 x i32> %v }}"
        )
    };
    for name in ["aarch64", "riscv"] {
        refused(name, &function(""), "passing a scalable vector to or from another module");
        gives(name, &function("internal"), &["f:"]);
    }
}

/// Each function is longer than the one before, and all are compiled together.
fn growing_functions(attributes: [&str; 4]) -> String {
    let function = |(nth, attributes)| {
        let stores = "store volatile i8 0, ptr %p  ".repeat(nth + 1);
        format!("define void @f{nth}(ptr %p) {attributes} {{ {stores} ret void }}\n")
    };
    attributes.into_iter().enumerate().map(function).collect::<String>()
        + "attributes #0 = { \"target-features\"=\"+warp\" }\nattributes #1 = { \"target-cpu\"=\"i386\" }"
}

#[test]
fn a_warning_points_at_the_first_of_the_functions_that_call_for_it() {
    let ir = growing_functions(["", "#0", "#0", "#0"]);
    let warnings = isel::compile_with_warnings(&ir, &target("x86"), &Options::default()).unwrap().warnings;
    let warnings = warnings.unwrap().to_string();
    assert!(warnings.matches("warning:").count() == 1 && warnings.contains("<input>:2:"), "{warnings}");
}

#[test]
fn each_function_that_fails_is_reported_in_order() {
    let ir = growing_functions(["#1", "", "#1", ""]);
    let errors = isel::compile(&ir, &target("x86"), &Options::default()).unwrap_err().to_string();
    let lines = Vec::from_iter(errors.split("<input>:").skip(1).map(|rest| &rest[..1]));
    assert_eq!(lines, ["1", "3"], "{errors}");
}
