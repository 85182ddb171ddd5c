//! Register allocation: stating the problem, solving it, and writing the answer into the function.

mod problem;
mod rewrite;
mod solver;

use regalloc2::{Ctx, MachineEnv, Output, PRegSet, RegAllocError, RegallocOptions};

pub use self::problem::{Problem, SPILL_UNIT};
pub use self::rewrite::Rewriter;
use crate::machine::{BANKS, Machine};

/// The checker takes time and space for each register in each block.
const MAX_CHECKED: usize = 2000;

#[derive(Default)]
pub struct Allocator {
    context: Ctx,
    solver: solver::Solver,
}

impl Allocator {
    /// Gives each operand a register outside `reserved`, those that need no saving first.
    pub fn allocate(
        &mut self,
        machine: &Machine,
        problem: &Problem,
        convention: u8,
        reserved: PRegSet,
    ) -> Result<&Output, RegAllocError> {
        let available = machine.allocatable & reserved.invert();
        let mut free = machine.call_clobbers[usize::from(convention)];
        if let Some(return_address) = machine.preg(machine.description.frame.return_address) {
            free.remove(return_address);
        }
        let by_bank = |set: PRegSet| {
            BANKS.map(|bank| {
                set.into_iter().filter(|preg| preg.class() == bank).fold(PRegSet::empty(), PRegSet::with)
            })
        };
        let environment = MachineEnv {
            preferred_regs_by_class: by_bank(available & free),
            non_preferred_regs_by_class: by_bank(available & free.invert()),
            scratch_by_class: [None; 3],
            fixed_stack_slots: Vec::new(),
        };
        let checked = (cfg!(debug_assertions) || std::env::var_os("ISEL_CHECK").is_some())
            && regalloc2::Function::num_insts(problem) <= MAX_CHECKED;
        let options = RegallocOptions { validate_ssa: checked, ..RegallocOptions::default() };
        let output = if std::env::var_os("ISEL_OWN").is_none() {
            regalloc2::run_with_ctx(problem, &environment, &options, &mut self.context)?
        } else {
            self.solver.solve(problem, available, free, machine.mode.optimize)?
        };
        if checked {
            let mut checker = regalloc2::checker::Checker::new(problem, &environment);
            checker.prepare(output);
            checker.run().expect("the allocation keeps every value");
        }
        Ok(output)
    }
}
