//! File tests for the passes over machine IR, and tests of its text form. `docs/machine-ir.md` describes the files.

use std::path::{Path, PathBuf};

use dag_core::Mode;
use libtest_mimic::{Arguments, Failed, Trial};
use machine::pipeline::{Findings, Pass, Pipeline};
use machine::target::TargetMachine;
use machine::text::{self, Body, Listing, Parsed};

/// Parts the input of a case from what is expected.
const DIVIDER: &str = "---\n";

fn main() {
    let entries = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/machine_ir/cases"));
    let cases: Vec<PathBuf> = entries.unwrap().map(|entry| entry.unwrap().path()).collect();
    let name = |path: &PathBuf| path.file_stem().unwrap().to_string_lossy().into_owned();
    let names: Vec<String> = cases.iter().map(name).collect();
    let mut trials: Vec<Trial> =
        cases.into_iter().map(|path| Trial::test(name(&path), move || check(&path))).collect();
    trials.push(Trial::test("every_pass_has_a_case", move || every_pass_has_a_case(&names)));
    for target in ["mips", "x86"] {
        trials.push(Trial::test(format!("what_is_printed_is_read_back_on_{target}"), || round_trip(target)));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn with_machine<T>(name: &str, work: impl FnOnce(&TargetMachine) -> T) -> T {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/machine_ir").join(name);
    let load = || isel::Target::load(file).unwrap_or_else(|errors| panic!("{errors}"));
    let target = isel::Target::named(name).unwrap_or_else(load);
    let tables = isel::__private::tables(&target);
    work(&TargetMachine::new(tables, Mode::new(&tables.description, false, true)))
}

fn print(machine: &TargetMachine, function: &machine::mir::Function, body: Body) -> String {
    Listing { machine, function, body, global_name: &|_| unreachable!("the reader makes only local symbols") }
        .to_string()
}

/// Reads a case, runs its passes, and compares the result. With `BLESS` set, it writes the result into the file.
fn check(path: &Path) -> Result<(), Failed> {
    let case = std::fs::read_to_string(path)?.replace("\r\n", "\n");
    let (input, expected) = case.split_once(DIVIDER).unwrap_or((&case, ""));
    let setting =
        |name: &str| input.lines().find_map(|line| line.strip_prefix(name)).ok_or(format!("no `{name}`"));
    let passes =
        setting("; passes: ")?.split(", ").map(|name| Pass::named(name).ok_or(format!("no pass `{name}`")));
    let passes = passes.collect::<Result<Vec<Pass>, String>>()?;
    let actual = with_machine(setting("; target: ")?, |machine| run(machine, input, &passes));
    let actual = actual.unwrap_or_else(|message| format!("error: {message}\n"));
    if std::env::var_os("BLESS").is_some() {
        std::fs::write(path, format!("{input}{DIVIDER}{actual}"))?;
    } else if actual != expected {
        return Err(format!("expected:\n{expected}\nbut got:\n{actual}").into());
    }
    Ok(())
}

fn run(machine: &TargetMachine, input: &str, passes: &[Pass]) -> Result<String, String> {
    let Parsed { mut function, lines, .. } = text::read(machine, input)?;
    let (mut pipeline, mut findings) = (Pipeline::default(), Findings::default());
    pipeline.set_lines(lines.unwrap_or_default());
    for &pass in passes {
        pipeline.run(pass, machine, &mut function, &mut findings)?;
        pipeline.verify(pass, machine, &function, &findings.flow)?;
    }
    Ok(print(machine, &function, pipeline.body(passes[passes.len() - 1], &findings.flow)))
}

fn every_pass_has_a_case(names: &[String]) -> Result<(), Failed> {
    for (_, pass) in Pass::ALL {
        assert!(names.iter().any(|name| name.starts_with(&format!("{pass}."))), "`{pass}` has no case");
    }
    Ok(())
}

/// Prints `sample.ll` after every pass, and checks that reading and printing each listing changes only comments.
fn round_trip(target: &str) -> Result<(), Failed> {
    let passes = Pass::ALL.map(|(_, name)| name).join(",");
    let job = testkit::isel!().command(&format!("compile - --target {target} --print-after {passes}"));
    let printed = job.stdin(include_str!("sample.ll")).run()?.stderr;
    let listings: Vec<&str> = printed.split_terminator("\n\n").collect();
    assert_eq!(listings.len(), Pass::ALL.len());
    with_machine(target, |machine| {
        for (listing, (_, pass)) in listings.into_iter().zip(Pass::ALL) {
            let code = listing.strip_prefix(&format!("; sample, after {pass}\n")).expect("it has a title");
            let Parsed { function, order, lines } = text::read(machine, code)?;
            let again = print(machine, &function, lines.as_deref().map_or(Body::Blocks(&order), Body::Lines));
            let uncommented: Vec<&str> = code.lines().filter_map(|line| line.split(" ;").next()).collect();
            assert_eq!(again.lines().collect::<Vec<_>>(), uncommented, "after {pass}");
        }
        Ok(())
    })
}
