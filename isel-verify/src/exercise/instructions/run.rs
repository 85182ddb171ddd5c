//! Runs the cases of one instruction.

use dag_core::description::Description;
use dag_core::id::InstId;
use isel_dsl::diagnostic::counted;
use isel_dsl::refute::sampler::Sampler;

use super::case::{Case, Placement};
use super::sample::Sample;
use super::session::{Job, Session};
use super::text::one_line;

/// The samples of an instruction take these in turn.
const PLACEMENTS: [Placement; 5] =
    [Placement::Middle, Placement::End, Placement::Middle, Placement::Start, Placement::Middle];

/// An instruction that is to blame, which may be one that set a state for the tested one.
pub struct Fault {
    pub culprit: InstId,
    pub reason: String,
}

/// Each case comes with the number of its routine. Gives the number of runs. After a fault the program may be dead.
pub fn run_cases(
    description: &Description,
    session: &mut dyn Session,
    cases: &[(usize, &Case)],
    samples: usize,
) -> Result<usize, Fault> {
    let crash = |case: &Case, end: String, circumstance: &str| Fault {
        culprit: case.tested().inst,
        reason: format!("`{}` ends the program ({end}){circumstance}", one_line(description, case.tested())),
    };
    let mut drawn = Vec::new();
    for (index, &(routine, case)) in cases.iter().enumerate() {
        let mut sampler = Sampler::new((case.tested().inst.index() << 8 | index) as u64);
        let memory = session.memory(routine, case.data).map_err(|end| crash(case, end, ""))?;
        for turn in index * samples..(index + 1) * samples {
            let placement =
                if memory.has_edges() { PLACEMENTS[turn % PLACEMENTS.len()] } else { Placement::Middle };
            let sample = Sample::draw(description, case, &memory, placement, &mut sampler);
            drawn.extend(sample.map(|sample| (routine, case, placement, sample)));
        }
    }
    let jobs = drawn.iter().map(|&(routine, _, placement, ref sample)| Job {
        routine,
        image: &sample.before.bytes,
        placement,
    });
    let replies = session.run_all(&Vec::from_iter(jobs));
    let (runs, mut answered) = (replies.images.len(), drawn.iter().zip(replies.images));
    if let Some((culprit, reason)) =
        answered.find_map(|((_, case, _, sample), after)| sample.mismatch(description, case, after))
    {
        return Err(Fault { culprit, reason });
    }
    match drawn.get(runs).zip(replies.end) {
        Some(((_, case, placement, sample), end)) => Err(crash(case, end, &at_edge(sample, *placement))),
        None => Ok(runs),
    }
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
