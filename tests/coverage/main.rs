//! Every rule that a shipped description has is fired by some case. On a CPU the cases also run, and must compute
//! what they do when llc compiles them. The modules are left in `target/tmp/coverage`.

mod cases;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::Value;
use testkit::{Isel, Machine};

use self::cases::Case;

const ISEL: Isel = testkit::isel!();

#[test]
fn every_rule_of_x86_fires() -> Result<()> {
    check_cpus(&["x86"], &["arithmetic", "cpu", "prelude", "x86", "sse", "avx", "intrinsics"])
}

#[test]
fn every_rule_of_mips_fires() -> Result<()> {
    check_cpus(&["mips", "mipsr6"], &["arithmetic", "cpu", "prelude", "mips"])
}

#[test]
fn every_rule_of_mips64_fires() -> Result<()> {
    check_cpus(&["mips64", "mips64r6"], &["arithmetic", "cpu", "prelude", "mips", "mips64"])
}

#[test]
fn every_rule_of_riscv_fires() -> Result<()> {
    check_cpus(&["riscv"], &["arithmetic", "cpu", "prelude", "riscv"])
}

#[test]
fn every_rule_of_r600_fires() -> Result<()> {
    let (_, module) = write_module("r600", &["arithmetic", "r600"], true)?;
    check_all_fire(&[coverage(Path::new("r600"), None, &[&module, &source("kernel.ll")])?])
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

/// A row for each of the description's own rules.
fn coverage(target: &Path, cpu: Option<&str>, modules: &[&Path]) -> Result<Vec<Value>> {
    let job = ISEL.command("coverage --message-format=json --target").arg(target);
    let report = job.args(cpu.map(|cpu| format!("--mcpu={cpu}"))).args(modules).run()?.text();
    let mut rules: Vec<Value> = report.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    rules.retain(|rule| rule["file"].as_str().is_some_and(|file| !file.starts_with("<isel>")));
    ensure!(!rules.is_empty(), "no rules are listed");
    Ok(rules)
}

/// Each rule must fire in one of the reports, which are of one description.
fn check_all_fire(reports: &[Vec<Value>]) -> Result<()> {
    let is_idle = |rule: &&Value| rule["fired"] == 0 && reports[1..].iter().all(|other| other.contains(rule));
    let idle: String = reports[0].iter().filter(is_idle).map(|rule| format!("\n{rule}")).collect();
    ensure!(idle.is_empty(), "these rules never fire; give each a case, or remove it:{idle}");
    Ok(())
}

/// The machines share a description.
fn check_cpus(names: &[&str], files: &[&str]) -> Result<()> {
    let (mut reports, mut modules) = (Vec::new(), Vec::new());
    for machine in names.iter().map(|name| Machine::named(name)) {
        let (cases, module) = write_module(machine.name, files, false)?;
        let own = files.iter().map(|file| source(&format!("{file}.ll")));
        let all = Vec::from_iter([module.clone(), source("control.ll")].into_iter().chain(own));
        let present = Vec::from_iter(all.iter().map(PathBuf::as_path).filter(|it| it.exists()));
        reports.push(coverage(Path::new(&machine.target()), machine.cpu(), &present)?);
        modules.push((machine, cases, module));
    }
    check_all_fire(&reports)?;
    modules.iter().try_for_each(|(machine, cases, module)| compare_with_llc(machine, cases, module))
}

fn compare_with_llc(machine: &Machine, cases: &[Case], module: &Path) -> Result<()> {
    let [ours, theirs] = ["isel.s", "llc.s"].map(|end| module.with_extension(end));
    machine.isel(ISEL, module, &ours).run()?;
    machine.llc(module, &theirs).arg("-O0").run()?;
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
