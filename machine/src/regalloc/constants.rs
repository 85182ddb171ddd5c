//! Remembers which constants the registers hold, along paths without joins, so that none is made twice.

use crate::mir::{Function, Inst, Operand, Run};
use crate::register::{Mask, PReg, RegSet};
use crate::target::TargetMachine;

#[derive(Default)]
pub struct Constants {
    /// A register, and the instruction that filled it.
    held: Vec<(PReg, Inst)>,
    /// A bit for the number of each register that has been among those in this block, in whatever bank.
    numbers: Mask,
    /// What was held at the end of each block so far.
    exits: Vec<Run>,
    pool: Vec<(PReg, Inst)>,
    paired_banks: u8,
}

impl Constants {
    pub fn start_function(&mut self, machine: &TargetMachine) {
        self.paired_banks = machine.paired_banks;
        self.exits.clear();
        self.pool.clear();
    }

    pub fn start_block(&mut self, only_predecessor: Option<usize>) {
        self.held.clear();
        if let Some(exit) = only_predecessor.and_then(|block| self.exits.get(block)) {
            self.pool[exit.range()].iter().for_each(|&held| self.held.push(held));
        }
        self.numbers = self.held.iter().fold(0, |numbers, (preg, _)| numbers | preg.bit());
    }

    pub fn end_block(&mut self) {
        self.exits.push(Run::append(&mut self.pool, self.held.drain(..)));
    }

    #[inline]
    pub fn forget(&mut self, written: PReg) {
        if self.numbers & written.bit() != 0 || self.paired_banks != 0 {
            self.forget_overlapping(written);
        }
    }

    fn forget_overlapping(&mut self, written: PReg) {
        if self.paired_banks != 0 {
            return self.forget_all(
                &RegSet::from_iter([written]).map_banks(self.paired_banks, crate::pairs::overlapping),
            );
        }
        self.held.retain(|&(preg, _)| preg != written);
    }

    pub fn forget_all(&mut self, registers: &RegSet) {
        self.held.retain(|&(preg, _)| !registers.contains(preg));
    }

    /// Whether the instruction, not yet allocated, makes a constant. A slot's address may take several to make.
    #[inline]
    pub fn is_made_by(machine: &TargetMachine, function: &Function, inst: &Inst) -> bool {
        let operands = function.operands_of(inst);
        machine.constant_made_by(inst, operands, |_| false).is_some()
            && !operands.iter().any(|operand| matches!(operand, Operand::Slot(_)))
    }

    /// Notes that such an instruction fills a register, and says whether that changes it.
    pub fn fill(&mut self, function: &Function, preg: PReg, inst: Inst) -> bool {
        let inputs = |inst: &Inst| &function.operands_of(inst)[1..];
        let is_there = self
            .held
            .iter()
            .any(|(held, by)| *held == preg && by.opcode == inst.opcode && inputs(by) == inputs(&inst));
        self.forget(preg);
        self.held.push((preg, inst));
        self.numbers |= preg.bit();
        !is_there
    }
}
