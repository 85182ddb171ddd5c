//! Finds the blocks to which code can move from a loop.

use std::cell::LazyCell;

use crate::flow::{BlockNumber, Dominators, Flow};
use crate::mir::{BlockId, Function, Inst};
use crate::target::TargetMachine;

/// A loop counts as making calls if it does in this share of its trips.
const CALL_SHARE: f32 = 0.5;
/// How many loops an instruction may leave.
const MAX_LEVELS: usize = 4;

#[derive(Default)]
pub struct Preheaders {
    /// By the position of its header.
    loops: Vec<Loop>,
    /// For each position, how often the blocks before it make calls.
    calls_before: Vec<f64>,
}

#[derive(Clone, Copy, Default)]
struct Loop {
    /// The last block through which every path into the loop goes, if code can be added to it.
    preheader: Option<BlockId>,
    /// Most trips make a call.
    calls: bool,
}

impl Preheaders {
    pub fn find(&mut self, machine: &TargetMachine, function: &Function, flow: &Flow) {
        self.calls_before.clear();
        self.calls_before.push(0.0);
        self.calls_before.extend(flow.order.iter().scan(0.0, |calls, &block| {
            *calls += if flow[block].calls && !flow[block].cold { flow[block].frequency.into() } else { 0.0 };
            Some(*calls)
        }));
        crate::refill(&mut self.loops, flow.order.len(), Loop::default());
        let dominators = LazyCell::new(|| Dominators::of(&flow.cfg));
        for (number, &header) in flow.cfg.blocks().zip(&flow.order) {
            let info = &flow[header];
            if info.loop_size == 0 || info.irreducible || info.cold {
                continue;
            }
            // The side entrance of an irreducible loop around this one may come later in the order.
            let members = number.index()..number.index() + info.loop_size as usize;
            let mut entrances =
                flow.cfg.predecessors(number).iter().filter(|it| !members.contains(&it.index()));
            let before = match (entrances.next(), entrances.next()) {
                (Some(&only), None) => Some(only),
                _ => dominators.parent(number),
            };
            let calls = self.calls_before[number.index() + info.loop_size as usize]
                - self.calls_before[number.index()];
            self.loops[number.index()] = Loop {
                preheader: before.map(|before: BlockNumber| flow.order[before.index()]).filter(|&block| {
                    tail(function, flow, block).iter().all(|inst| only_branches(machine, function, inst))
                }),
                calls: calls > f64::from(CALL_SHARE * info.frequency),
            };
        }
    }

    /// The preheader to go to, and whether its loop makes calls. What has left one loop stays inside another that does.
    pub fn destination(
        &self,
        flow: &Flow,
        mut block: BlockId,
        accepts: impl Fn(BlockId) -> bool,
    ) -> Option<(BlockId, bool)> {
        let mut best: Option<(BlockId, bool)> = None;
        for _ in 0..MAX_LEVELS {
            let Some(header) = flow[block].header else { break };
            let Loop { preheader, calls } = self.loops[flow[header].position as usize];
            let Some(preheader) = preheader.filter(|&it| accepts(it)) else { break };
            if best.is_some_and(|(_, crosses)| {
                calls && !crosses || flow[preheader].frequency >= flow[block].frequency
            }) {
                break;
            }
            (best, block) = (Some((preheader, calls)), preheader);
        }
        best
    }
}

pub fn tail<'f>(function: &'f Function, flow: &Flow, block: BlockId) -> &'f [Inst] {
    let insts = function.insts_of(block);
    &insts[insts.len() - flow[block].tail as usize..]
}

fn only_branches(machine: &TargetMachine, function: &Function, inst: &Inst) -> bool {
    machine.info(inst).is_some_and(|info| !info.calls)
        && function.operands_of(inst).iter().all(|it| it.defined().is_none())
}
