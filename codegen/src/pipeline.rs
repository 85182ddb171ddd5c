//! From the machine IR of one function to its text.

use llvm_reader::{FunctionFlags, GlobalId};
use regalloc2::{Edit, RegAllocError};

use crate::debug::{Describer, has_debug_info};
use crate::driver::Failure;
use crate::emit::Line;
use crate::emit::delay_slots::DelaySlots;
use crate::emit::long_branches::LongBranches;
use crate::emit::sequence::{Plan, Sequence};
use crate::flow::edges::{EdgeSplitter, skip_empty_blocks};
use crate::flow::layout::Layout;
use crate::flow::loops::LoopFinder;
use crate::flow::{Flow, frequency};
use crate::frame::{Frame, Needs};
use crate::machine::Machine;
use crate::mir::Function;
use crate::passes::aliases;
use crate::passes::commute::Commuter;
use crate::passes::dead_code::DeadCode;
use crate::passes::normalise::Normaliser;
use crate::passes::repeated_state::RepeatedState;
use crate::passes::sink::Sinker;
use crate::passes::zero_extensions::ZeroExtensions;
use crate::print::{FunctionPrinter, Listing, Printer, Text};
use crate::regalloc::{Allocator, Problem, Rewriter, SPILL_UNIT};
use crate::{Event, Unit};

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
    problem: Problem,
    allocator: Allocator,
    frame: Frame,
    rewriter: Rewriter,
    layout: Layout,
    sequence: Sequence,
    delay_slots: DelaySlots,
    long_branches: LongBranches,
    printer: FunctionPrinter,
}

impl Pipeline {
    pub fn run(
        &mut self,
        printer: &Printer,
        (global, source, body): (GlobalId, &llvm_reader::Function, &llvm_reader::Body),
        function: &mut Function,
        text: &mut Text,
    ) -> Result<(), Failure> {
        let machine = printer.machine;
        let optimize = machine.mode.optimize && !source.attributes.flags.contains(FunctionFlags::OPTNONE);
        let unit = printer.unit;
        unit.pass_ended("build");
        function.reserved = machine.reserved_in(function.mode);
        self.prepare(machine, function, optimize);
        unit.pass_ended("improve machine code");
        let mut describer = has_debug_info(unit.module, global)
            .then(|| Describer::start((unit, machine), (global, body), function, &self.flow));
        self.allocate(unit, machine, function, source)?;
        if let Some(describer) = &mut describer {
            describer.allocated(function, &self.flow);
        }
        unit.pass_ended("allocate registers");

        skip_empty_blocks(machine, function, &mut self.flow);
        self.layout.run(function, &self.flow);
        let landing = machine.landing_in(function.mode);
        let marks_entry = landing.is_some()
            && !source.attributes.flags.contains(FunctionFlags::NOCF_CHECK)
            && unit.is_exposed(global);
        let (flow, frame) = (&self.flow, &self.frame);
        let plan = Plan { machine, flow, frame, layout: &self.layout, optimize, landing, marks_entry };
        self.sequence.run(&plan, function)?;
        let lines = &mut self.sequence.lines;
        unit.pass_ended("lay out");
        self.delay_slots.run(machine, function, lines, optimize);
        self.long_branches.run(machine, function, lines)?;
        unit.pass_ended("delay slots and long branches");
        if unit.observer.is_some() {
            let instructions = lines.iter().filter(|line| matches!(line, Line::Inst(_))).count();
            for (name, count) in [("instructions", instructions)].into_iter().chain(self.delay_slots.counts())
            {
                unit.tell(Event::Counted(name, count));
            }
        }
        let marks = describer.map(|it| it.finish((machine, &self.frame, &self.flow), function, lines, text));
        self.printer.print(
            printer,
            &Listing { global, source, body, function, flow, frame, lines, marks: marks.as_ref() },
            text,
        )
    }

    fn prepare(&mut self, machine: &Machine, function: &mut Function, optimize: bool) {
        let flow = &mut self.flow;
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

    fn allocate(
        &mut self,
        unit: &Unit,
        machine: &Machine,
        function: &mut Function,
        source: &llvm_reader::Function,
    ) -> Result<(), String> {
        let needs = Needs::of(unit, machine, function, &source.attributes)?;
        self.problem.state(machine, function, &self.flow);
        let answer = self.allocator.allocate(machine, &self.problem, function.convention, needs.reserved);
        let answer = answer.map_err(|error| match error {
            RegAllocError::TooManyLiveRegs | RegAllocError::TooManyOperands => {
                "an instruction needs more registers than there are".into()
            }
            error => format!("internal error: registers can't be allocated ({error})"),
        })?;
        if unit.observer.is_some() {
            for (_, Edit::Move { from, to }) in &answer.output.edits {
                let name = if to.is_stack() {
                    "spills"
                } else if from.is_stack() {
                    "reloads"
                } else {
                    "moves"
                };
                unit.tell(Event::Counted(name, 1));
            }
        }
        let spill_size = answer.output.num_spillslots as u64 * u64::from(SPILL_UNIT);
        self.frame.lay_out(machine, function, needs, self.problem.written(&answer.output), spill_size)?;
        self.rewriter.run(machine, function, &self.flow, &self.frame, (&self.problem, answer))
    }
}
