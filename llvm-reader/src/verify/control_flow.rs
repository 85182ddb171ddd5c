//! The edges between blocks.

use super::{Notes, Verifier};
use crate::error::Fallible;
use crate::{BlockId, InstId, List, Op};
use smallvec::SmallVec;

impl Notes {
    /// The block that the parser's id stands for. Every label is defined by now.
    pub(super) fn block_of(&self, label: BlockId) -> BlockId {
        self.labels[label.index()].block().unwrap_or(label)
    }
}

impl Verifier<'_, '_> {
    /// Turns the labels in terminators into blocks, and lists and checks each block's successors.
    pub(super) fn link_successors(&mut self) -> Fallible<()> {
        let count = self.body.blocks.len();
        self.scratch.per_block.clear();
        self.scratch.per_block.resize(count, u32::MAX);
        let mut has_pads = false;
        for index in 0..count {
            let terminator = InstId::new(self.body.blocks[index].insts.range().end - 1);
            let targets = self.renumber_targets(terminator);
            let first = self.body.pool.blocks.len();
            for target in targets {
                if target.index() == 0 {
                    return Err(self
                        .error_at(terminator, "nothing may branch to the entry block")
                        .help("put a new block before it"));
                }
                if std::mem::replace(&mut self.scratch.per_block[target.index()], index as u32)
                    != index as u32
                {
                    self.body.pool.blocks.push(target);
                }
            }
            self.body.blocks[index].successors = List::new(first..self.body.pool.blocks.len());
            has_pads |= matches!(self.body[terminator].op, Op::Invoke { .. })
                || self.landing_pad(BlockId::new(index)).is_some();
        }
        if has_pads { self.check_landing_pads() } else { Ok(()) }
    }

    fn renumber_targets(&mut self, terminator: InstId) -> SmallVec<[BlockId; 8]> {
        let (mut targets, pool) = (SmallVec::new(), &mut self.body.pool);
        let mut renumber = |target: &mut BlockId| {
            *target = self.notes.block_of(*target);
            targets.push(*target);
        };
        match &mut self.body.insts[terminator.index()].op {
            Op::Br(target) => renumber(target),
            Op::CondBr { if_true: a, if_false: b, .. } | Op::Invoke { normal: a, unwind: b, .. } => {
                [a, b].into_iter().for_each(renumber)
            }
            Op::Switch { default, cases, .. } => {
                renumber(default);
                pool.cases[cases.range()].iter_mut().for_each(|case| renumber(&mut case.target));
            }
            Op::IndirectBr { targets, .. } => pool.blocks[targets.range()].iter_mut().for_each(renumber),
            Op::CallBr { fallthrough, indirect, .. } => {
                renumber(fallthrough);
                pool.blocks[indirect.range()].iter_mut().for_each(renumber);
            }
            _ => {}
        }
        targets
    }

    fn landing_pad(&self, block: BlockId) -> Option<InstId> {
        let first = self.body[block].insts.ids().find(|&inst| !matches!(self.body[inst].op, Op::Phi(_)));
        first.filter(|&inst| matches!(self.body[inst].op, Op::LandingPad { .. }))
    }

    /// Unwinding goes to landing pads, and nothing else does.
    fn check_landing_pads(&mut self) -> Fallible<()> {
        if let Some(pad) = self.landing_pad(BlockId::new(0)) {
            return Err(self.error_at(pad, "the entry block can't be a landing pad"));
        }
        for index in 0..self.body.blocks.len() {
            self.scratch.per_block[index] = self.landing_pad(BlockId::new(index)).is_some().into();
        }
        let is_pad = |block: BlockId| self.scratch.per_block[block.index()] != 0;
        for block in &self.body.blocks {
            let terminator = InstId::new(block.insts.range().end - 1);
            let ordinary = match &self.body[terminator].op {
                &Op::Invoke { unwind, .. } if !is_pad(unwind) => {
                    return Err(self.error_at(
                        terminator,
                        format!("this unwinds to {}, which has no `landingpad`", self.describe(unwind)),
                    ));
                }
                Op::Invoke { normal, .. } => std::slice::from_ref(normal),
                _ => &self.body[block.successors],
            };
            if let Some(&pad) = ordinary.iter().find(|&&target| is_pad(target)) {
                return Err(self.error_at(
                    terminator,
                    format!("{} is a landing pad, which only unwinding may reach", self.describe(pad)),
                ));
            }
        }
        Ok(())
    }
}
