//! IR with the instructions that it must give.

mod calls;
mod common_ends;
mod constant_stores;
mod folds;
mod generic;
mod joint;
mod loops;
mod memory;
mod mips;
mod mips_family;
mod own_rules;
mod size;
mod stack_slots;
mod unoptimised;
mod x86;
mod x86_vectors;

#[test]
fn the_example_compiles_to_its_snapshot() {
    for name in ["mips", "x86"] {
        let (target, ir) = (isel::Target::named(name).unwrap(), include_str!("../../examples/gcd.ll"));
        insta::assert_snapshot!(name, isel::compile(ir, &target, &isel::Options::default()).unwrap());
    }
}

/// The instructions of a module, one a line.
fn instructions(target: &str, ir: &str) -> Vec<String> {
    instructions_with(target, ir, &isel::Options::default())
}

fn instructions_with(target: &str, ir: &str, options: &isel::Options) -> Vec<String> {
    let assembly = isel::compile(ir, &isel::Target::named(target).unwrap(), options).unwrap();
    let lines = assembly.lines().filter(|line| line.starts_with('\t') && !line.starts_with("\t."));
    lines.map(|line| line.trim().to_owned()).collect()
}

/// `wanted` must be found in that order and `unwanted` not at all. Each is a mnemonic, then perhaps part of the
/// operands; `*` is any mnemonic.
#[track_caller]
fn check(target: &str, ir: &str, wanted: &[&str], unwanted: &[&str]) {
    let lines = instructions(target, ir);
    let fits = |line: &str, pattern: &str| {
        let [(mnemonic, operands), (name, part)] =
            [line, pattern].map(|text| text.split_once(' ').unwrap_or((text, "")));
        (name == mnemonic || name == "*") && operands.contains(part)
    };
    let mut rest = lines.iter();
    for pattern in wanted {
        assert!(rest.any(|line| fits(line, pattern)), "no `{pattern}` in its place:\n{}", lines.join("\n"));
    }
    for pattern in unwanted {
        assert!(!lines.iter().any(|line| fits(line, pattern)), "`{pattern}` is there:\n{}", lines.join("\n"));
    }
}

/// A function `@f` that returns `%r`. Semicolons part the instructions of its body.
fn function(result: &str, parameters: &str, body: &str) -> String {
    let returned = if result == "void" { "void".to_owned() } else { format!("{result} %r") };
    format!("define {result} @f({parameters}) {{\n{}\nret {returned}\n}}\n", body.replace("; ", "\n"))
}
