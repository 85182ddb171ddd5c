//! The passes, in their order.

use crate::flow::common_ends::EndMerger;
use crate::flow::edges::{EdgeSplitter, skip_empty_blocks};
use crate::flow::layout::Layout;
use crate::flow::loops::LoopFinder;
use crate::flow::{Flow, frequency};
use crate::frame::Frame;
use crate::linear::delay_slots::DelaySlots;
use crate::linear::long_branches::LongBranches;
use crate::linear::sequence::{Plan, Sequence};
use crate::linear::{release, supersede};
use crate::mir::{Function, Line};
use crate::passes::carries::Carries;
use crate::passes::commute::Commuter;
use crate::passes::dead_code::DeadCode;
use crate::passes::hoist::Hoister;
use crate::passes::normalise::Normaliser;
use crate::passes::repeated_state::RepeatedState;
use crate::passes::shrink_wrap::{self, ShrinkWrapper};
use crate::passes::sink::Sinker;
use crate::passes::zero_extensions::ZeroExtensions;
use crate::passes::{aliases, compact};
use crate::regalloc::Allocator;
use crate::target::TargetMachine;
use crate::text::Body;
use crate::verify;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pass {
    /// It does nothing, but stands for instruction selection, whose result can so be printed and verified.
    Select,
    Normalise,
    Aliases,
    ZeroExtensions,
    DeadCode,
    Carries,
    SplitEdges,
    Loops,
    Sink,
    Hoist,
    ShrinkWrap,
    Commute,
    RepeatedState,
    Allocate,
    Layout,
    DelaySlots,
    LongBranches,
}

impl Pass {
    /// Every pass with its name, in the order in which they run.
    pub const ALL: [(Pass, &str); 17] = [
        (Pass::Select, "select"),
        (Pass::Normalise, "normalise"),
        (Pass::Aliases, "aliases"),
        (Pass::ZeroExtensions, "zero-extensions"),
        (Pass::DeadCode, "dead-code"),
        (Pass::Carries, "carries"),
        (Pass::SplitEdges, "split-edges"),
        (Pass::Loops, "loops"),
        (Pass::Sink, "sink"),
        (Pass::Hoist, "hoist"),
        (Pass::ShrinkWrap, "shrink-wrap"),
        (Pass::Commute, "commute"),
        (Pass::RepeatedState, "repeated-state"),
        (Pass::Allocate, "allocate"),
        (Pass::Layout, "layout"),
        (Pass::DelaySlots, "delay-slots"),
        (Pass::LongBranches, "long-branches"),
    ];

    pub fn name(self) -> &'static str {
        Pass::ALL[self as usize].1
    }

    pub fn named(name: &str) -> Option<Pass> {
        Pass::ALL.into_iter().find_map(|(pass, known)| (known == name).then_some(pass))
    }

    /// This pass, `last`, and those between them.
    pub fn through(self, last: Pass) -> impl Iterator<Item = Pass> {
        Pass::ALL[self as usize..=last as usize].iter().map(|&(pass, _)| pass)
    }
}

/// Every pass, with the buffers that it keeps from one function to the next.
#[derive(Default)]
pub struct Pipeline {
    normaliser: Normaliser,
    dead_code: DeadCode,
    zero_extensions: ZeroExtensions,
    carries: Carries,
    edges: EdgeSplitter,
    loops: LoopFinder,
    sinker: Sinker,
    hoister: Hoister,
    shrink_wrapper: ShrinkWrapper,
    commuter: Commuter,
    repeated_state: RepeatedState,
    allocator: Allocator,
    layout: Layout,
    end_merger: EndMerger,
    sequence: Sequence,
    delay_slots: DelaySlots,
    long_branches: LongBranches,
}

/// What earlier passes have found out about one function, for later ones.
#[derive(Default)]
pub struct Findings {
    pub flow: Flow,
    pub frame: Frame,
}

impl Pipeline {
    /// What the passes from `Layout` on have made of the last function. No other function may come between those.
    pub fn lines(&self) -> &[Line] {
        &self.sequence.lines
    }

    /// Takes the lines of a function that is laid out already, in place of running the passes up to `Layout`.
    pub fn set_lines(&mut self, lines: Vec<Line>) {
        self.sequence.lines = lines;
    }

    /// Runs one pass. Those that only improve the code may be left out, and do nothing at `-O0`.
    pub fn run(
        &mut self,
        pass: Pass,
        machine: &TargetMachine,
        function: &mut Function,
        findings: &mut Findings,
    ) -> Result<(), String> {
        let (Findings { flow, frame }, optimize) = (findings, function.mode.optimize);
        let is_quick = machine.allocates_locally(function.mode);
        match pass {
            Pass::Select => {}
            Pass::DeadCode if is_quick => {}
            Pass::Loops if is_quick => flow.number_in_order(function),
            Pass::ZeroExtensions
            | Pass::Sink
            | Pass::Hoist
            | Pass::ShrinkWrap
            | Pass::Commute
            | Pass::RepeatedState
                if !optimize => {}
            Pass::Hoist | Pass::ShrinkWrap if function.mode.is_small() => {}
            Pass::Normalise => {
                function.reserved = machine.reserved_in(function.mode);
                supersede::run(machine, function.mode, function.insts.iter_mut());
                self.normaliser.run(machine, function, flow);
            }
            Pass::Aliases => {
                aliases::drop_lone_params(function, flow);
                aliases::resolve(function);
            }
            Pass::ZeroExtensions => {
                if self.zero_extensions.run(machine, function, flow) {
                    aliases::resolve(function);
                }
            }
            Pass::DeadCode => self.dead_code.run(machine, function, flow),
            Pass::Carries => self.carries.run(machine, function, flow),
            Pass::SplitEdges => self.edges.run(machine, function, flow),
            Pass::Loops => {
                self.loops.run(function, flow);
                if function.is_large() {
                    (self.normaliser, self.dead_code, self.zero_extensions, self.edges, self.loops) =
                        Default::default();
                }
                if function.is_huge() {
                    compact::run(function, flow);
                }
                frequency::estimate(function, flow);
            }
            Pass::Sink => self.sinker.run(machine, function, flow),
            Pass::Hoist => self.hoister.run(machine, function, flow),
            Pass::ShrinkWrap => self.shrink_wrapper.run(machine, function, flow),
            Pass::Commute => self.commuter.run(machine, function, flow),
            Pass::RepeatedState => self.repeated_state.run(machine, function, flow),
            Pass::Allocate => self.allocator.run(machine, function, flow, frame)?,
            Pass::Layout => {
                shrink_wrap::confirm(machine, function, flow, frame);
                skip_empty_blocks(machine, function, flow);
                if is_quick {
                    self.layout.keep_order(flow)
                } else {
                    self.layout.run(function, flow)
                }
                if optimize && !function.forbids_merging {
                    self.end_merger.run(machine, function, flow, &mut self.layout, frame.epilogue_length());
                }
                let landing = machine.landing_in(function.mode);
                let plan = Plan { machine, flow, frame, layout: &self.layout, landing };
                let strung = self.sequence.run(&plan, function);
                self.end_merger.undo(function);
                strung?;
                supersede::run(
                    machine,
                    function.mode,
                    self.sequence.lines.iter_mut().filter_map(Line::inst_mut),
                );
                release::run(machine, function, &mut self.sequence.lines);
            }
            Pass::DelaySlots => self.delay_slots.run(machine, function, &mut self.sequence.lines, optimize),
            Pass::LongBranches => self.long_branches.run(machine, function, &mut self.sequence.lines)?,
        }
        Ok(())
    }

    /// Checks that the function is as it should be after a pass.
    pub fn verify(
        &self,
        after: Pass,
        machine: &TargetMachine,
        function: &Function,
        flow: &Flow,
    ) -> Result<(), String> {
        let lines = &self.sequence.lines;
        match after {
            Pass::Select => verify::selected(machine, function),
            Pass::Allocate => verify::allocated(machine, function, flow),
            Pass::Layout => verify::laid_out(machine, function, lines),
            Pass::DelaySlots | Pass::LongBranches => {
                verify::laid_out(machine, function, lines).and_then(|()| verify::delay_slots(machine, lines))
            }
            _ => verify::normalised(machine, function, flow),
        }
    }

    /// The code to print after a pass.
    pub fn body<'b>(&'b self, after: Pass, flow: &'b Flow) -> Body<'b> {
        match after {
            Pass::Select => Body::AllBlocks,
            _ if after < Pass::Loops => Body::Blocks(&flow.order),
            _ if after < Pass::Layout => Body::Analysed(flow),
            _ => Body::Lines(&self.sequence.lines),
        }
    }

    /// How often various things happened to the last function, by their names.
    pub fn counts(&self) -> impl Iterator<Item = (&'static str, usize)> {
        let insts = self.sequence.lines.iter().filter(|line| matches!(line, Line::Inst(_))).count();
        self.allocator.counts().into_iter().chain([("instructions", insts)]).chain(self.delay_slots.counts())
    }
}
