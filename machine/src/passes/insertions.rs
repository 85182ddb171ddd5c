//! Adds instructions to blocks. A block's instructions are one run, so each block that grows is copied once.

use crate::flow::Flow;
use crate::mir::{BlockId, Function, Inst, Opcode, Run};
use crate::target::TargetMachine;

#[derive(Clone, Copy)]
pub enum Place {
    Start,
    BeforeTail,
}

#[derive(Default)]
pub struct Insertions {
    waiting: Vec<(BlockId, Inst)>,
}

impl Insertions {
    pub fn add(&mut self, block: BlockId, inst: Inst) {
        self.waiting.push((block, inst));
    }

    pub fn reverse(&mut self) {
        self.waiting.reverse();
    }

    /// Those of one block keep the order in which they were added.
    pub fn apply(&mut self, function: &mut Function, flow: &Flow, place: Place) {
        self.waiting.sort_by_key(|&(block, _)| block);
        for added in self.waiting.chunk_by(|a, b| a.0 == b.0) {
            let block = added[0].0;
            let (old, start) = (function[block].insts.range(), function.insts.len() as u32);
            let split = match place {
                Place::Start => old.start,
                Place::BeforeTail => old.end - flow[block].tail as usize,
            };
            function.insts.extend_from_within(old.start..split);
            function.insts.extend(added.iter().map(|&(_, inst)| inst));
            function.insts.extend_from_within(split..old.end);
            function.insts[old].iter_mut().for_each(|inst| inst.opcode = Opcode::Removed);
            function[block].insts = Run { start, end: function.insts.len() as u32 };
        }
        self.waiting.clear();
    }
}

/// Removes an instruction from its place.
pub fn take(inst: &mut Inst) -> Inst {
    std::mem::replace(inst, Inst { opcode: Opcode::Removed, ..*inst })
}

/// Whether one of the `following` instructions reads one of these states before it is written again.
pub fn is_state_read(machine: &TargetMachine, mut states: u32, following: &[Inst]) -> bool {
    /// A state that lasts for longer is taken to be read.
    const REACH: usize = 64;
    for info in following.iter().take(REACH).filter_map(|inst| machine.info(inst)) {
        if states == 0 || info.reads_states & states != 0 {
            return states != 0;
        }
        states &= !info.writes_states;
    }
    states != 0 && following.len() > REACH
}
