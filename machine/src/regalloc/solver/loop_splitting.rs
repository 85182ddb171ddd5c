//! Splits live ranges around a loop. A value that only passes through the loop gives up its register there, and a web
//! that the loop uses, but that has no register, is assigned that one until the loop ends.

use super::walk::Walk;
use super::{NO_REG, bit, first};
use crate::flow::BlockNumber;

/// A loop is scanned once for itself and once for each loop around it, so only those this small are.
const MAX_INSTRUCTIONS: usize = 1500;

/// A block that runs in a smaller share of the trips than this may spill and reload, so what it clobbers can still be used.
const WARM_SHARE: f32 = 0.2;
/// A web must be used in more than this share of the trips to repay the spill and the reload around the loop.
const MIN_USE_SHARE: f32 = 0.4;

#[derive(Default)]
pub struct LoopSplits {
    /// A web, and the last block in which it is assigned a register. Those of inner loops come last.
    current: Vec<(usize, BlockNumber)>,
    /// A web, and the weight of one of its operands.
    needs: Vec<(usize, f32)>,
}

impl LoopSplits {
    pub fn reset(&mut self) {
        self.current.clear();
    }
}

impl Walk<'_> {
    /// `entering` are the values live at the start of the header.
    pub fn split_around_loop(&mut self, header: BlockNumber, entering: &[usize]) {
        let (bank, last) = (self.bank, self.bank.problem.loop_end(header));
        let size = bank.insts(last).end - bank.insts(header).start;
        if !self.assignment.was_made()
            || size > MAX_INSTRUCTIONS
            || entering.iter().all(|&value| self.assigned(value) != NO_REG)
        {
            return;
        }
        let mut needs = std::mem::take(&mut self.buffers.splits.needs);
        needs.clear();
        let mut busy = 0;
        for block in (header.index()..=last.index()).map(BlockNumber::new) {
            let weight = bank.weight(block);
            let is_warm = weight > WARM_SHARE * bank.weight(header);
            busy |= bank.params(block).fold(0, |mask, param| mask | bit(self.assigned(param)));
            for inst in bank.insts(block) {
                busy |= if is_warm { bank.clobbers(inst) } else { 0 };
                for (_, operand) in bank.operands(inst) {
                    let value = operand.value.index();
                    busy |= bit(self.assigned(value)) | operand.fixed().filter(|_| is_warm).map_or(0, bit);
                    needs.extend((self.assigned(value) == NO_REG).then(|| (self.webs.leader(value), weight)));
                }
            }
        }
        needs.sort_by_key(|need| need.0);
        needs.dedup_by(|next, total| {
            total.1 += if next.0 == total.0 { next.1 } else { 0.0 };
            next.0 == total.0
        });
        needs.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut spare = self.cost_free & bank.available & !bank.overlapping(busy);
        for (index, &(web, weight)) in needs.iter().enumerate() {
            // One register is kept back for the webs that get none, to be reloaded into.
            let fitting = spare & bank.fitting(web);
            let is_enough = fitting.count_ones() > u32::from(index + 1 < needs.len());
            let Some(reg) =
                first(fitting).filter(|_| is_enough && weight > MIN_USE_SHARE * bank.weight(header))
            else {
                break;
            };
            spare &= !bank.span(reg);
            self.webs.list[web].assigned = reg;
            self.buffers.splits.current.push((web, last));
        }
        self.buffers.splits.needs = needs;
    }

    pub fn end_splits(&mut self, block: BlockNumber) {
        while let Some((web, _)) = self.buffers.splits.current.pop_if(|split| split.1 < block) {
            self.webs.list[web].assigned = NO_REG;
        }
    }
}
