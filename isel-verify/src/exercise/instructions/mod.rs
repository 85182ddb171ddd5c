//! Runs each instruction's `asm`, and compares registers, memory, states and branches with what its `sem` says.
//!
//! The routines that do so are made of the description's own instructions. States are set by instructions that yield
//! them, and read through those that take them.

mod assembly;
mod case;
mod contention;
mod immediates;
mod measure;
mod model;
mod operands;
mod partial;
mod plan;
mod process;
mod registers;
mod run;
mod sample;
mod text;
mod variant;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use dag_core::description::Description;
use dag_core::id::InstId;
use isel_dsl::Program;
use isel_dsl::parallel::map_in_parallel;

use self::assembly::AssemblyWriter;
use self::case::Case;
use self::plan::Planner;
use self::process::{Driver, Process};
use self::run::{Fault, run_cases};
use self::variant::{Variant, skip_reason};
use super::report::{Exercised, Outcome, Settings};
use super::toolchain::Toolchain;

/// Tests the selected instructions, register classes and constant registers.
pub fn test(program: &Program, toolchain: &Toolchain, settings: &Settings) -> Result<Vec<Exercised>, String> {
    let description = &program.description;
    let insts = (0..description.insts.len()).map(InstId::new);
    let selected: Vec<_> = insts.filter(|&id| settings.selects(&description[id].name)).collect();
    let driver = Driver::new(toolchain)?;
    let mut results = registers::test(program, &driver)?;
    results.retain(|result| {
        settings.selects(&result.name) || result.outcome.is_failure() && !selected.is_empty()
    });
    if selected.is_empty() {
        return Ok(results);
    }
    if let Some(failed) = results.iter().find(|result| result.outcome.is_failure()) {
        let outcome = Outcome::skipped(format!("their tests rely on `{}`", failed.name));
        results.push(Exercised::new(&description.name, &program.origin, Some("instructions"), outcome));
        return Ok(results);
    }
    results.extend(test_instructions(description, &driver, &selected, settings.samples)?);
    Ok(results)
}

fn test_instructions(
    description: &Description,
    driver: &Driver,
    selected: &[InstId],
    samples: usize,
) -> Result<Vec<Exercised>, String> {
    let mut planner = Planner::new(description);
    let (mut outcomes, mut cases, mut races, mut unrun) =
        (BTreeMap::new(), Vec::new(), Vec::new(), Vec::new());
    for &id in selected {
        let reason = skip_reason(&description[id]);
        let planned = if reason.is_none() { planner.cases(id) } else { Vec::new() };
        if planned.is_empty() {
            unrun.extend(planner.lone_steps(id));
        } else if contention::is_update(&description[id]) {
            races.extend(planner.case(id, Variant::SIMPLEST));
        }
        cases.extend(planned);
        let reason = reason.unwrap_or("no operands were found for which its `sem` says anything".into());
        outcomes.insert(id, Outcome::Skipped { reason });
    }

    let steps = cases.iter().chain(&races).flat_map(|case| &case.steps);
    let faults = measure::measure(description, driver.toolchain, steps.chain(&unrun))?;
    let is_assembled = |case: &&Case| case.steps.iter().all(|step| !faults.refused.contains_key(&step.inst));
    let mut writer = AssemblyWriter::new(description)?;
    let [cases, races] = [&cases, &races].map(|cases| -> Vec<_> {
        cases.iter().filter(is_assembled).map(|case| (writer.case(case), case)).collect()
    });
    let executable = driver.link("cases", &writer.finish())?;

    let mut failures: Vec<_> = faults.refused.into_iter().chain(faults.oversized).collect();
    for (id, result) in run_all(description, driver.toolchain, &executable, &cases, samples)? {
        match result {
            Ok(0) => {}
            Ok(runs) => drop(outcomes.insert(id, Outcome::Passed { runs })),
            Err(Fault { culprit, reason }) => {
                outcomes.insert(
                    id,
                    Outcome::skipped(format!("its test relies on `{}`", description[culprit].name)),
                );
                failures.push((culprit, reason));
            }
        }
    }
    outcomes.extend(failures.into_iter().rev().map(|(id, reason)| (id, Outcome::Failed { reason })));

    let result = |id: InstId, aspect, outcome| {
        Exercised::new(&description[id].name, &description[id].origin, aspect, outcome)
    };
    let mut results: Vec<_> =
        outcomes.iter().map(|(&id, outcome)| result(id, None, outcome.clone())).collect();
    // Each test waits long for two processors, so once one has waited in vain the others don't try.
    let mut has_two_processors = true;
    for (routine, case) in races.into_iter().filter(|(_, case)| !outcomes[&case.tested().inst].is_failure()) {
        let mut outcome = None;
        if has_two_processors {
            let mut process = Process::start(driver.toolchain, &executable)?;
            outcome = contention::contend(description, &mut process, routine, case);
            has_two_processors = outcome.is_some();
        }
        let outcome = outcome.unwrap_or(Outcome::skipped("the machine didn't run two threads at once"));
        results.push(result(case.tested().inst, Some("atomicity"), outcome));
    }
    Ok(results)
}

/// For each instruction, how often it ran, or what went wrong.
type Runs = Vec<(InstId, Result<usize, Fault>)>;

fn run_all(
    description: &Description,
    toolchain: &Toolchain,
    executable: &Path,
    cases: &[(usize, &Case)],
    samples: usize,
) -> Result<Runs, String> {
    let groups: Vec<_> = cases.chunk_by(|a, b| a.1.tested().inst == b.1.tested().inst).collect();
    let idle = Mutex::new(Vec::new());
    let idle = || idle.lock().unwrap_or_else(PoisonError::into_inner);
    let results = map_in_parallel(&groups, None, |group| {
        let waiting = idle().pop();
        let mut process = waiting.map_or_else(|| Process::start(toolchain, executable), Ok)?;
        let result = run_cases(description, &mut process, group, samples);
        if result.is_ok() {
            idle().push(process);
        }
        Ok((group[0].1.tested().inst, result))
    });
    results.into_iter().collect()
}
