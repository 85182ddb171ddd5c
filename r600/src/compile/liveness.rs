//! Which variables are live at once. Each work item has registers of its own and follows one path, so this looks at
//! the edges between blocks, and not at how they are nested.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::code::{Code, Refusal};
use crate::listing::REGISTERS;

/// Reads all of `uses`, and then writes all of `defs`.
#[derive(Default)]
pub struct Step {
    pub defs: SmallVec<[usize; 2]>,
    pub uses: SmallVec<[usize; 4]>,
    /// It makes its result equal to its input, so the two may share a place.
    pub is_copy: bool,
    pub location: u32,
}

pub fn too_many_registers(location: u32) -> Refusal {
    Refusal::new(
        location,
        format!(
            "the values that are live here, with private memory, need more than the {REGISTERS} registers"
        ),
    )
}

/// Calls `conflict` for each variable that is written while another is live. `steps` has a list for each block.
pub fn conflicts(
    code: &Code,
    steps: &[Vec<Step>],
    mut conflict: impl FnMut(usize, usize),
) -> Result<(), Refusal> {
    for (steps, mut live) in steps.iter().zip(live_out(code, steps)?) {
        let mut location = 0;
        for step in steps.iter().rev() {
            // A copy has no place in the source, so it takes that of what follows.
            location = if step.location == 0 { location } else { step.location };
            live.extend(step.defs.iter().copied());
            if live.len() > CHANNELS {
                return Err(too_many_registers(location));
            }
            for &def in &step.defs {
                let is_other = |var: &&usize| **var != def && !(step.is_copy && step.uses.contains(var));
                live.iter().filter(is_other).for_each(|&other| conflict(def, other));
            }
            step.defs.iter().for_each(|def| _ = live.remove(def));
            live.extend(step.uses.iter().copied());
        }
    }
    Ok(())
}

const CHANNELS: usize = 4 * REGISTERS as usize;

fn live_out(code: &Code, steps: &[Vec<Step>]) -> Result<Vec<FxHashSet<usize>>, Refusal> {
    let (mut written, mut work) = (vec![FxHashSet::default(); steps.len()], Vec::new());
    for (block, steps) in steps.iter().enumerate() {
        for step in steps {
            work.extend(
                step.uses.iter().filter(|var| !written[block].contains(*var)).map(|&var| (block, var)),
            );
            written[block].extend(step.defs.iter().copied());
        }
    }
    let (predecessors, mut live_out) = (code.predecessors(), vec![FxHashSet::default(); steps.len()]);
    while let Some((block, var)) = work.pop() {
        for &before in &predecessors[block] {
            if live_out[before].insert(var) && !written[before].contains(&var) {
                work.push((before, var));
            }
            if live_out[before].len() > CHANNELS {
                return Err(too_many_registers(code.blocks[before].location()));
            }
        }
    }
    Ok(live_out)
}
