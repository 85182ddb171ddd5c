//! The passes, in their order.

use crate::flow::edges::{EdgeSplitter, skip_empty_blocks};
use crate::flow::layout::Layout;
use crate::flow::loops::LoopFinder;
use crate::flow::{Flow, frequency};
use crate::frame::Frame;
use crate::linear::delay_slots::DelaySlots;
use crate::linear::long_branches::LongBranches;
use crate::linear::sequence::{Plan, Sequence};
use crate::mir::{Function, Line};
use crate::passes::aliases;
use crate::passes::commute::Commuter;
use crate::passes::dead_code::DeadCode;
use crate::passes::normalise::Normaliser;
use crate::passes::repeated_state::RepeatedState;
use crate::passes::sink::Sinker;
use crate::passes::zero_extensions::ZeroExtensions;
use crate::regalloc::Allocator;
use crate::target::TargetMachine;

/// Is told how often something happened, by its name.
pub type Counter<'a> = &'a dyn Fn(&'static str, usize);

/// Every pass, with the buffers that it keeps from one function to the next.
#[derive(Default)]
pub struct Pipeline {
    flow: Flow,
    normaliser: Normaliser,
    dead_code: DeadCode,
    zero_extensions: ZeroExtensions,
    edges: EdgeSplitter,
    loops: LoopFinder,
    sinker: Sinker,
    commuter: Commuter,
    repeated_state: RepeatedState,
    allocator: Allocator,
    frame: Frame,
    layout: Layout,
    sequence: Sequence,
    delay_slots: DelaySlots,
    long_branches: LongBranches,
}

pub struct Finished<'a> {
    pub flow: &'a Flow,
    pub frame: &'a Frame,
    pub lines: &'a mut [Line],
}

impl Pipeline {
    pub fn flow(&self) -> &Flow {
        &self.flow
    }

    /// What the last pass has left.
    pub fn finished(&mut self) -> Finished<'_> {
        Finished { flow: &self.flow, frame: &self.frame, lines: &mut self.sequence.lines }
    }

    /// Cleans up a function that has just been selected, and finds its loops.
    pub fn prepare(&mut self, machine: &TargetMachine, function: &mut Function) {
        let (flow, optimize) = (&mut self.flow, function.mode.optimize);
        function.reserved = machine.reserved_in(function.mode);
        self.normaliser.run(machine, function, flow);
        aliases::drop_lone_params(function, flow);
        aliases::resolve(function);
        if optimize && self.zero_extensions.run(machine, function, flow) {
            aliases::resolve(function);
        }
        self.dead_code.run(machine, function, flow);
        self.edges.run(machine, function, flow);
        self.loops.run(function, flow);
        frequency::estimate(function, flow);
        if optimize {
            self.sinker.run(machine, function, flow);
            self.commuter.run(machine, function, flow);
            self.repeated_state.run(machine, function, flow);
        }
    }

    /// Gives each value a register or a slot, and each slot its place in the frame.
    pub fn allocate(
        &mut self,
        machine: &TargetMachine,
        function: &mut Function,
        count: Option<Counter>,
    ) -> Result<(), String> {
        self.allocator.run(machine, function, &self.flow, &mut self.frame)?;
        if let Some(count) = count {
            self.allocator.counts().into_iter().for_each(|(name, number)| count(name, number));
        }
        Ok(())
    }

    /// Puts the blocks in one line, with the prologue and the epilogues.
    pub fn lay_out(&mut self, machine: &TargetMachine, function: &mut Function) -> Result<(), String> {
        skip_empty_blocks(machine, function, &mut self.flow);
        self.layout.run(function, &self.flow);
        let landing = machine.landing_in(function.mode);
        self.sequence.run(
            &Plan { machine, flow: &self.flow, frame: &self.frame, layout: &self.layout, landing },
            function,
        )
    }

    /// Fills delay slots, and lengthens the branches that don't reach.
    pub fn finish(
        &mut self,
        machine: &TargetMachine,
        function: &mut Function,
        count: Option<Counter>,
    ) -> Result<(), String> {
        let lines = &mut self.sequence.lines;
        self.delay_slots.run(machine, function, lines, function.mode.optimize);
        self.long_branches.run(machine, function, lines)?;
        if let Some(count) = count {
            count("instructions", lines.iter().filter(|line| matches!(line, Line::Inst(_))).count());
            self.delay_slots.counts().into_iter().for_each(|(name, number)| count(name, number));
        }
        Ok(())
    }
}
