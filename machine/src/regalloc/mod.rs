//! Register allocation. `problem` states what a function needs, `solver` finds a `solution`, `checker` judges it in a
//! debug build, and `rewrite` writes it into the function. At `-O0`, the `local` solver serves where it can.

mod checker;
mod constants;
mod local;
mod problem;
mod recipes;
mod rewrite;
mod solution;
mod solver;

pub use self::constants::Constants;
use self::local::LocalSolver;
use self::problem::Problem;
use self::rewrite::{Allocated, Rewriter};
use self::solution::Solution;
use self::solver::Solver;
use crate::flow::Flow;
use crate::frame::{Frame, Needs};
use crate::mir::Function;
use crate::target::TargetMachine;

#[derive(Default)]
pub struct Allocator {
    problem: Problem,
    solver: Solver,
    local: LocalSolver,
    solution: Solution,
    rewriter: Rewriter,
}

impl Allocator {
    /// Gives each value a register or a spill slot, lays out the frame, and rewrites the function to match.
    pub fn run(
        &mut self,
        machine: &TargetMachine,
        function: &mut Function,
        flow: &Flow,
        frame: &mut Frame,
    ) -> Result<(), String> {
        let Allocator { problem, solver, local, solution, rewriter } = self;
        let mut needs = Needs::of(machine, function)?;
        // The moves that untangle pairs know nothing of recipes.
        if machine.allocates_pairs() {
            function.remade.clear();
        }
        recipes::collect(function, &mut problem.recipes);
        loop {
            problem.state(machine, function, flow, needs.reserved);
            let solved = match machine.allocates_locally(function.mode) {
                true => local.solve(problem, &flow.cfg, solution),
                false => solver.solve(problem, &flow.cfg, function.mode.optimize, solution),
            };
            solved.ok_or("an instruction needs more registers than there are")?;
            // If spills call for a frame pointer after all, its register must be taken back.
            if solution.spill_units == 0 || !needs.add_spills(machine, function)? {
                break;
            }
        }
        if cfg!(debug_assertions)
            && let Err(error) = checker::check(problem, &flow.cfg, &machine.units, solution)
        {
            panic!("the register allocation is wrong: {error:?}");
        }
        let allocated = Allocated { problem, solution };
        let spill_size = solution.spill_units as u64 * u64::from(problem.spill_unit);
        frame.lay_out(machine, function, needs, machine.with_overlaps(allocated.written()), spill_size)?;
        rewriter.run(machine, function, flow, frame, allocated)?;
        if function.is_large() {
            (*problem, *solver, *local, *rewriter, solution.allocations) = Default::default();
        }
        Ok(())
    }

    /// How many moves of each kind the last function got.
    pub fn counts(&self) -> [(&'static str, usize); 3] {
        let moves = &self.solution.moves;
        let spills = moves.iter().filter(|it| it.to.as_slot().is_some()).count();
        let reloads = moves.iter().filter(|it| it.from.as_slot().is_some()).count();
        [("spills", spills), ("reloads", reloads), ("moves", moves.len() - spills - reloads)]
    }
}
