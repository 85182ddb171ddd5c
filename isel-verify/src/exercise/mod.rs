//! Tests a description against a processor or an emulator: runs each instruction's `asm`, and compares registers,
//! memory, states and branches with what its `sem` says.
//!
//! The test program is made of the description's own instructions, so it needs nothing but a C compiler for the
//! target. States are set by instructions that yield them, and read through those that take them.

mod assembly;
mod case;
mod model;
mod partial;
mod plan;
mod process;
mod sample;

use dag_core::description::Description;
use dag_core::id::InstId;
use isel_dsl::refute::sampler::Sampler;

use self::assembly::AssemblyWriter;
use self::case::{Case, CaseStep};
use self::plan::{Planner, skip_reason};
pub use self::process::Toolchain;
use self::process::case_name;
use self::sample::Sample;

/// Choices of registers, immediates and forms for each instruction, beyond one for each condition.
const VARIANTS: usize = 8;
/// How often to choose again when a variant can't be run or would show nothing.
const ATTEMPTS: usize = 24;
/// Where the buffer is taken to be while planning.
const LIKELY_ADDRESS: u128 = 0x4000;

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(tag = "outcome", rename_all = "lowercase")]
pub enum Outcome {
    Passed { runs: usize },
    Skipped { reason: String },
    Failed { reason: String },
}

#[derive(Clone, Debug, serde::Serialize)]
pub struct Exercised {
    pub name: String,
    pub file: String,
    pub line: u32,
    #[serde(flatten)]
    pub outcome: Outcome,
}

/// Runs each variant of each instruction on `samples` sets of operands. An error means that nothing could be run.
pub fn exercise(
    description: &Description,
    toolchain: &Toolchain,
    samples: usize,
) -> Result<Vec<Exercised>, String> {
    let mut planner = Planner::new(description);
    let (mut outcomes, mut cases) = (Vec::new(), Vec::new());
    for (index, inst) in description.insts.iter().enumerate() {
        let reason = skip_reason(inst).unwrap_or_else(|| {
            cases.extend(variants(description, &mut planner, InstId::new(index)));
            "no operands were found for which its `sem` says anything".into()
        });
        outcomes.push(Outcome::Skipped { reason });
    }
    let writer = assemble(description, toolchain, &mut cases, &mut outcomes)?;

    let (mut process, mut sampler) = (toolchain.start()?, Sampler::new(2));
    for (number, case) in cases.iter().enumerate() {
        let tested = &case.steps[case.tested];
        for _ in 0..samples {
            let runs = match outcomes[tested.inst.index()] {
                Outcome::Failed { .. } => break,
                Outcome::Passed { runs } => runs,
                Outcome::Skipped { .. } => 0,
            };
            let Some(sample) = Sample::draw(description, case, process.address, &mut sampler) else {
                continue;
            };
            let failure = match process.run(number, &sample.before.bytes) {
                Ok(after) => sample.mismatch(description, &writer, case, after),
                Err(end) => {
                    process = toolchain.start()?;
                    Some((tested.inst, format!("`{}` ends the program ({end})", writer.text(tested))))
                }
            };
            match failure {
                Some((culprit, reason)) => outcomes[culprit.index()] = Outcome::Failed { reason },
                None => outcomes[tested.inst.index()] = Outcome::Passed { runs: runs + 1 },
            }
        }
    }
    let results = description.insts.iter().zip(outcomes).map(|(inst, outcome)| Exercised {
        name: inst.name.clone(),
        file: inst.origin.file.clone(),
        line: inst.origin.line,
        outcome,
    });
    Ok(results.collect())
}

fn variants(description: &Description, planner: &mut Planner, inst: InstId) -> Vec<Case> {
    let count = VARIANTS + planner.conditions(inst);
    let attempt = |planner: &mut Planner, variant| {
        let case = planner.plan(inst, variant)?;
        let mut samples =
            (0..4).filter_map(|_| Sample::draw(description, &case, LIKELY_ADDRESS, &mut planner.sampler));
        samples.any(|sample| sample.is_informative).then_some(case)
    };
    (0..count).filter_map(|variant| (0..ATTEMPTS).find_map(|_| attempt(planner, variant))).collect()
}

/// Builds the program, without the cases that the assembler refuses; their instructions have failed.
fn assemble<'d>(
    description: &'d Description,
    toolchain: &Toolchain,
    cases: &mut Vec<Case>,
    outcomes: &mut [Outcome],
) -> Result<AssemblyWriter<'d>, String> {
    loop {
        let mut writer =
            AssemblyWriter::new(description).map_err(|why| format!("this target can't be tested: {why}"))?;
        let mut starts = Vec::new();
        for (number, case) in cases.iter().enumerate() {
            starts.push(writer.lines.len());
            writer.function(&case_name(number), case);
        }
        let refused = toolchain.build(&writer.lines, cases.len())?;
        if refused.is_empty() {
            return Ok(writer);
        }
        let mut is_kept = vec![true; cases.len()];
        for (line, message) in refused {
            let reason = format!(
                "the assembler refuses `{}`: {message}",
                writer.lines.get(line).map_or("", |line| line)
            );
            let Some(number) = starts.partition_point(|&start| start <= line).checked_sub(1) else {
                return Err(reason);
            };
            let case = &cases[number];
            let is_at_fault = |step: &&CaseStep| {
                writer.lines.get(line).is_some_and(|line| writer.text(step).contains(line))
            };
            let Some(step) = case.steps.iter().find(is_at_fault) else { return Err(reason) };
            outcomes[step.inst.index()] = Outcome::Failed { reason };
            is_kept[number] = false;
        }
        let mut is_kept = is_kept.into_iter();
        cases.retain(|_| is_kept.next().unwrap_or(true));
    }
}
