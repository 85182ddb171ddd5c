//! Every rule that a shipped description has is fired by some case. On a CPU the cases also run, and must compute
//! what they do when llc compiles them. The modules are left in `target/tmp/coverage`.

mod cases;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::Value;
use testkit::{Isel, MACHINES, Machine};

use self::cases::Case;

const ISEL: Isel = testkit::isel!();

#[test]
fn every_rule_of_x86_fires() -> Result<()> {
    check_cpu("x86", &["arithmetic", "cpu", "prelude", "x86", "sse"])
}

#[test]
fn every_rule_of_mips_fires() -> Result<()> {
    check_cpu("mips", &["arithmetic", "cpu", "prelude", "mips"])
}

#[test]
fn every_rule_of_riscv_fires() -> Result<()> {
    check_cpu("riscv", &["arithmetic", "cpu", "prelude", "riscv"])
}

#[test]
fn every_rule_of_r600_fires() -> Result<()> {
    let (_, module) = write_module("r600", &["arithmetic", "r600"], true)?;
    check_all_fire(Path::new("r600"), &[&module, &source("kernel.ll")])
}

fn source(name: &str) -> PathBuf {
    testkit::root().join("tests/coverage").join(name)
}

fn write_module(target: &str, files: &[&str], is_kernel: bool) -> Result<(Vec<Case>, PathBuf)> {
    let mut cases = Vec::new();
    for file in files {
        cases.extend(cases::read(&fs::read_to_string(source(&format!("{file}.cases")))?));
    }
    let names = || (0..cases.len()).map(|index| format!("case{index}"));
    let mut text: String =
        cases.iter().zip(names()).map(|(case, name)| case.function(&name, is_kernel)).collect();
    if !is_kernel {
        let list: String = names().map(|name| format!("ptr @{name}, ")).collect();
        text += &format!("@cases = constant [{} x ptr] [{list}ptr null]\n", cases.len() + 1);
    }
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("coverage");
    let module = folder.join(format!("{target}.ll"));
    fs::create_dir_all(&folder)?;
    fs::write(&module, text)?;
    Ok((cases, module))
}

fn check_all_fire(target: &Path, modules: &[&Path]) -> Result<()> {
    let coverage = ISEL.command("coverage --message-format=json --target").arg(target);
    let report = coverage.args(modules).run()?.text();
    let rules: Vec<Value> = report.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    let own: Vec<_> = rules
        .iter()
        .filter(|rule| rule["file"].as_str().is_some_and(|file| !file.starts_with("<isel>")))
        .collect();
    ensure!(!own.is_empty(), "no rules are listed");
    let idle: String = own.iter().filter(|rule| rule["fired"] == 0).map(|rule| format!("\n{rule}")).collect();
    ensure!(idle.is_empty(), "these rules never fire; give each a case, or remove it:{idle}");
    Ok(())
}

fn check_cpu(name: &str, files: &[&str]) -> Result<()> {
    let machine = MACHINES.iter().find(|machine| machine.name == name).expect("testkit knows the machine");
    let (cases, module) = write_module(name, files, false)?;
    let compiled_only = [source("control.ll"), source(&format!("{name}.ll"))];
    let modules: Vec<&Path> =
        [&module].into_iter().chain(&compiled_only).map(PathBuf::as_path).filter(|it| it.exists()).collect();
    check_all_fire(Path::new(&machine.target()), &modules)?;

    let [ours, theirs] = ["isel.s", "llc.s"].map(|end| module.with_extension(end));
    machine.isel(ISEL, &module, &ours).run()?;
    machine.llc(&module, &theirs).arg("-O0").run()?;
    machine.drop_extension_lists(&theirs)?;
    let (found, wanted) = (digests(machine, &ours)?, digests(machine, &theirs)?);
    ensure!(found.len() == cases.len() && wanted.len() == cases.len(), "not every case ran");
    let wrong = (0..cases.len()).filter(|&index| found[index] != wanted[index]);
    let wrong: String = wrong.map(|index| format!("\n@case{index}: {}", cases[index].text)).collect();
    ensure!(wrong.is_empty(), "these cases of {} don't compute what llc's do:{wrong}", module.display());
    Ok(())
}

fn digests(machine: &Machine, assembly: &Path) -> Result<Vec<String>> {
    let executable = assembly.with_extension("out");
    machine.link(&[&source("driver.c"), assembly], &executable).arg("-O1").run()?;
    Ok(machine.execute(&executable).run()?.text().lines().map(String::from).collect())
}
