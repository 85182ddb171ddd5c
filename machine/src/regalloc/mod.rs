//! Register allocation: stating the problem, solving it, and writing the answer into the function.

mod constants;
mod problem;
mod rewrite;
mod solver;

use regalloc2::{MachineEnv, PRegSet, RegAllocError};

pub use self::constants::Constants;
pub use self::problem::{Problem, SPILL_UNIT};
pub use self::rewrite::Rewriter;
pub use self::solver::Answer;
use self::solver::Solver;
use crate::mir::Function;
use crate::target::{BANKS, TargetMachine};

/// The checker takes time and space for each register in each block.
const MAX_CHECKED: usize = 2000;

#[derive(Default)]
pub struct Allocator {
    solver: Solver,
}

impl Allocator {
    /// Gives each operand a register outside `reserved`, those that need no saving first.
    pub fn allocate(
        &mut self,
        machine: &TargetMachine,
        problem: &Problem,
        function: &Function,
        reserved: PRegSet,
    ) -> Result<&Answer, RegAllocError> {
        let available = machine.allocatable & reserved.invert();
        let mut volatile = machine.call_clobbers[usize::from(function.convention)];
        if let Some(return_address) = machine.preg(machine.description.frame.return_address) {
            volatile.remove(return_address);
        }
        let answer = self.solver.solve(problem, available, volatile, function.mode.optimize)?;
        if cfg!(debug_assertions) && regalloc2::Function::num_insts(problem) <= MAX_CHECKED {
            check(problem, available, answer);
        }
        Ok(answer)
    }
}

fn check(problem: &Problem, available: PRegSet, answer: &Answer) {
    let in_bank = |bank| available.into_iter().filter(|preg| preg.class() == bank).collect();
    let environment = MachineEnv {
        preferred_regs_by_class: BANKS.map(in_bank),
        non_preferred_regs_by_class: [PRegSet::empty(); 3],
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    };
    let mut checker = regalloc2::checker::Checker::new(problem, &environment);
    checker.prepare(&answer.output);
    checker.run().expect("the allocation keeps every value");
}
