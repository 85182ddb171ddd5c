//! Lends registers to the homeless values of a loop, taking them from values that only pass through it.

use super::walk::Walk;
use super::{NO_REG, bit, first};
use crate::flow::BlockNumber;

/// A loop is scanned once for itself and once for each loop around it, so only those this small are.
const MAX_INSTRUCTIONS: usize = 1500;

#[derive(Default)]
pub struct Loans {
    /// A web, and the last block for which it has its home. Those of inner loops come last.
    current: Vec<(usize, BlockNumber)>,
    /// A web, and the weight of one of its operands.
    needs: Vec<(usize, f32)>,
}

impl Loans {
    pub fn reset(&mut self) {
        self.current.clear();
    }
}

impl Walk<'_> {
    /// `entering` are the values live at the start of the header.
    pub fn make_loans(&mut self, header: BlockNumber, entering: &[usize]) {
        let (bank, last) = (self.bank, self.bank.problem.loop_end(header));
        let size = bank.insts(last).end - bank.insts(header).start;
        if !self.homes.were_chosen()
            || size > MAX_INSTRUCTIONS
            || entering.iter().all(|&value| self.home(value) != NO_REG)
        {
            return;
        }
        let mut needs = std::mem::take(&mut self.buffers.loans.needs);
        needs.clear();
        let mut busy = 0;
        for block in (header.index()..=last.index()).map(BlockNumber::new) {
            let weight = bank.weight(block);
            let is_warm = weight > 0.2 * bank.weight(header);
            busy |= bank.params(block).fold(0, |mask, param| mask | bit(self.home(param)));
            for inst in bank.insts(block) {
                busy |= if is_warm { bank.clobbers(inst) } else { 0 };
                for (_, operand) in bank.operands(inst) {
                    let value = operand.value.index();
                    busy |= bit(self.home(value)) | operand.fixed().filter(|_| is_warm).map_or(0, bit);
                    needs.extend((self.home(value) == NO_REG).then(|| (self.webs.leader(value), weight)));
                }
            }
        }
        needs.sort_by_key(|need| need.0);
        needs.dedup_by(|next, total| {
            total.1 += if next.0 == total.0 { next.1 } else { 0.0 };
            next.0 == total.0
        });
        needs.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut spare = self.paid & bank.available & !busy;
        for (index, &(web, weight)) in needs.iter().enumerate() {
            // The rest need one register to pass through.
            let is_enough = spare.count_ones() > u32::from(index + 1 < needs.len());
            let Some(reg) = first(spare).filter(|_| is_enough && weight > 0.4 * bank.weight(header)) else {
                break;
            };
            spare &= !bit(reg);
            self.webs.list[web].home = reg;
            self.buffers.loans.current.push((web, last));
        }
        self.buffers.loans.needs = needs;
    }

    pub fn end_loans(&mut self, block: BlockNumber) {
        while let Some((web, _)) = self.buffers.loans.current.pop_if(|loan| loan.1 < block) {
            self.webs.list[web].home = NO_REG;
        }
    }
}
