//! Runs the cases of one instruction.

use dag_core::description::Description;
use dag_core::id::InstId;
use isel_dsl::diagnostic::counted;
use isel_dsl::refute::sampler::Sampler;

use super::case::{Case, Placement};
use super::process::Process;
use super::sample::Sample;
use super::text::one_line;

/// The samples of an instruction take these in turn.
const PLACEMENTS: [Placement; 5] =
    [Placement::Middle, Placement::End, Placement::Middle, Placement::Start, Placement::Middle];

/// An instruction that is to blame, which may be one that set a state for the tested one.
pub struct Fault {
    pub culprit: InstId,
    pub reason: String,
}

/// Each case comes with the number of its routine. Gives the number of runs. After a fault the process may be dead.
pub fn run_cases(
    description: &Description,
    process: &mut Process,
    cases: &[(usize, &Case)],
    samples: usize,
) -> Result<usize, Fault> {
    let mut runs = 0;
    for (index, &(routine, case)) in cases.iter().enumerate() {
        let culprit = case.tested().inst;
        let crash = |end: String, circumstance: &str| Fault {
            culprit,
            reason: format!(
                "`{}` ends the program ({end}){circumstance}",
                one_line(description, case.tested())
            ),
        };
        let mut sampler = Sampler::new((culprit.index() << 8 | index) as u64);
        let mut memory = process.memory;
        if case.landing_in.is_some() {
            memory.landing = process.landing(routine).map_err(|end| crash(end, ""))?;
        }
        for turn in index * samples..(index + 1) * samples {
            let placement = PLACEMENTS[turn % PLACEMENTS.len()];
            let Some(sample) = Sample::draw(description, case, &memory, placement, &mut sampler) else {
                continue;
            };
            let after = process.run(routine, &sample.before.bytes, placement);
            let after = after.map_err(|end| crash(end, &at_edge(&sample, placement)))?;
            if let Some((culprit, reason)) = sample.mismatch(description, case, after) {
                return Err(Fault { culprit, reason });
            }
            runs += 1;
        }
    }
    Ok(runs)
}

fn at_edge(sample: &Sample, placement: Placement) -> String {
    let (Some(accessed), Placement::Start | Placement::End) = (&sample.accessed, placement) else {
        return String::new();
    };
    format!(
        " when unmapped memory comes just {} the {} that its `sem` accesses, so it may access more",
        if placement == Placement::Start { "before" } else { "after" },
        counted(accessed.len(), "byte")
    )
}
