//! Runs each instruction's `asm`, and compares registers, memory, states and branches with what its `sem` says.
//!
//! The routines that do so are made of the description's own instructions. States are set by instructions that yield
//! them, and read through those that take them.

mod assembly;
mod bare;
mod case;
mod contention;
mod immediates;
mod measure;
mod model;
mod operands;
mod plan;
mod process;
mod registers;
mod run;
mod sample;
mod session;
mod text;
mod variant;

use std::collections::BTreeMap;
use std::mem::take;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use dag_core::description::Description;
use dag_core::id::InstId;
use isel_dsl::Program;
use isel_dsl::parallel::map_in_parallel;

use self::assembly::AssemblyWriter;
use self::bare::BareDriver;
use self::case::{Case, CaseStep};
use self::plan::Planner;
use self::process::{Driver, Process};
use self::run::{Fault, run_cases};
use self::session::Open;
use self::variant::{Variant, skip_reason};
use super::core::Core;
use super::features::is_for_another_processor;
use super::report::{Exercised, Outcome, Settings};
use super::toolchain::Toolchain;

/// Tests the selected instructions, register classes and constant registers, in programs that a C compiler links.
pub fn test(program: &Program, toolchain: &Toolchain, settings: &Settings) -> Result<Vec<Exercised>, String> {
    let driver = &Driver::new(toolchain)?;
    let open: Open = &|writer| {
        Ok(Box::new(Process::start(toolchain, &driver.link("registers", &writer.finish(".data"))?)?))
    };
    after_registers(program, settings, open, |plan| test_hosted(driver, plan, settings.samples))
}

/// The same, with an image for each instruction.
pub fn test_bare(program: &Program, core: &Core, settings: &Settings) -> Result<Vec<Exercised>, String> {
    let (description, driver) = (&program.description, &BareDriver::new(core)?);
    if let Some(reason) = driver.fault_at_start()? {
        return Ok(vec![Exercised::new(
            &description.name,
            &program.origin,
            Some("start"),
            Outcome::Failed { reason },
        )]);
    }
    let open: Open = &|writer| Ok(Box::new(driver.open(writer)?));
    after_registers(program, settings, open, |mut plan| {
        let groups = Vec::from_iter(plan.cases.chunk_by(|a, b| a.tested().inst == b.tested().inst));
        let run = |group: &&[Case]| {
            let (mut writer, culprit) = (AssemblyWriter::new(description)?, group[0].tested().inst);
            let cases = Vec::from_iter(group.iter().map(|case| (writer.case(case), case)));
            let session = driver.open(&writer).map_err(|reason| Fault { culprit, reason });
            Ok((
                culprit,
                session.and_then(|mut it| run_cases(description, &mut it, &cases, settings.samples)),
            ))
        };
        // An emulator may stand for a board, of which there is one.
        let runs = map_in_parallel(&groups, Some(1), run).into_iter().collect::<Result<_, String>>()?;
        plan.record(runs, Vec::new());
        Ok(plan.results())
    })
}

/// The tests of instructions rely on the moves of registers, so they run only if those work.
fn after_registers(
    program: &Program,
    settings: &Settings,
    open: Open,
    test_instructions: impl FnOnce(Plan) -> Result<Vec<Exercised>, String>,
) -> Result<Vec<Exercised>, String> {
    let description = &program.description;
    let insts = (0..description.insts.len()).map(InstId::new);
    let (foreign, selected): (Vec<_>, Vec<_>) = insts
        .filter(|&id| settings.selects(&description[id].name))
        .partition(|&id| is_for_another_processor(description, &description[id].guard));
    let mut results = registers::test(program, open)?;
    results.retain(|result| {
        settings.selects(&result.name) || result.outcome.is_failure() && !selected.is_empty()
    });
    if !foreign.is_empty() {
        let outcome = Outcome::skipped(format!("{} of them need another `--mcpu`", foreign.len()));
        results.push(Exercised::new(&description.name, &program.origin, Some("instructions"), outcome));
    }
    if selected.is_empty() {
        return Ok(results);
    }
    if let Some(failed) = results.iter().find(|result| result.outcome.is_failure()) {
        let outcome = Outcome::skipped(format!("their tests rely on `{}`", failed.name));
        results.push(Exercised::new(&description.name, &program.origin, Some("instructions"), outcome));
        return Ok(results);
    }
    results.extend(test_instructions(Plan::new(description, &selected))?);
    Ok(results)
}

/// What is to be run for some instructions, and what is known of each so far.
struct Plan<'d> {
    description: &'d Description,
    outcomes: BTreeMap<InstId, Outcome>,
    cases: Vec<Case>,
    /// These run against another thread.
    races: Vec<Case>,
    /// These can only be assembled.
    unrun: Vec<CaseStep>,
}

impl<'d> Plan<'d> {
    fn new(description: &'d Description, selected: &[InstId]) -> Self {
        let (mut planner, (outcomes, cases, races, unrun)) = (Planner::new(description), Default::default());
        let mut plan = Plan { description, outcomes, cases, races, unrun };
        for &id in selected {
            let reason = skip_reason(&description[id]);
            let planned = if reason.is_none() { planner.cases(id) } else { Vec::new() };
            if planned.is_empty() {
                plan.unrun.extend(planner.lone_steps(id));
            } else if contention::is_update(&description[id]) {
                plan.races.extend(planner.case(id, Variant::SIMPLEST));
            }
            plan.cases.extend(planned);
            let reason = reason.unwrap_or("no operands were found for which its `sem` says anything".into());
            plan.outcomes.insert(id, Outcome::Skipped { reason });
        }
        plan
    }

    /// Of several failures of one instruction, the first counts.
    fn record(&mut self, runs: Runs, mut failures: Vec<(InstId, String)>) {
        for (id, result) in runs {
            match result {
                Ok(0) => {}
                Ok(runs) => drop(self.outcomes.insert(id, Outcome::Passed { runs })),
                Err(Fault { culprit, reason }) => {
                    let name = &self.description[culprit].name;
                    self.outcomes.insert(id, Outcome::skipped(format!("its test relies on `{name}`")));
                    failures.push((culprit, reason));
                }
            }
        }
        self.outcomes.extend(failures.into_iter().rev().map(|(id, reason)| (id, Outcome::Failed { reason })));
    }

    fn result(&self, id: InstId, aspect: Option<&'static str>, outcome: Outcome) -> Exercised {
        Exercised::new(&self.description[id].name, &self.description[id].origin, aspect, outcome)
    }

    fn results(&self) -> Vec<Exercised> {
        self.outcomes.iter().map(|(&id, outcome)| self.result(id, None, outcome.clone())).collect()
    }
}

fn test_hosted(driver: &Driver, mut plan: Plan, samples: usize) -> Result<Vec<Exercised>, String> {
    let (description, cases, races) = (plan.description, take(&mut plan.cases), take(&mut plan.races));
    let steps = cases.iter().chain(&races).flat_map(|case| &case.steps);
    let faults = measure::measure(description, driver.toolchain, steps.chain(&plan.unrun))?;
    let is_assembled = |case: &&Case| case.steps.iter().all(|step| !faults.refused.contains_key(&step.inst));
    let mut writer = AssemblyWriter::new(description)?;
    let [cases, races] = [&cases, &races].map(|cases| -> Vec<_> {
        cases.iter().filter(is_assembled).map(|case| (writer.case(case), case)).collect()
    });
    let executable = driver.link("cases", &writer.finish(".data"))?;
    let runs = run_all(description, driver.toolchain, &executable, &cases, samples)?;
    plan.record(runs, faults.refused.into_iter().chain(faults.oversized).collect());

    let mut results = plan.results();
    // Each test waits long for two processors, so once one has waited in vain the others don't try.
    let mut has_two_processors = true;
    for (routine, case) in
        races.into_iter().filter(|(_, case)| !plan.outcomes[&case.tested().inst].is_failure())
    {
        let mut outcome = None;
        if has_two_processors {
            let mut process = Process::start(driver.toolchain, &executable)?;
            outcome = contention::contend(description, &mut process, routine, case);
            has_two_processors = outcome.is_some();
        }
        let outcome = outcome.unwrap_or(Outcome::skipped("the machine didn't run two threads at once"));
        results.push(plan.result(case.tested().inst, Some("atomicity"), outcome));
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
