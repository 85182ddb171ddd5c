//! A short cut for a plain instruction whose inputs are all in registers. It chooses as `instruction` would.

use super::liveness::{DEAD, LATER};
use super::walk::Walk;
use super::{Mask, Reg, bit};
use crate::regalloc::problem::{Constraint, InstEntry};

/// What is left to do once the inputs are allocated.
pub struct Inputs {
    read: Mask,
    /// The place of the result among the function's operands, if there is one in this bank.
    result: Option<usize>,
    /// The register of the dying input that the result is tied to.
    tied: Option<Reg>,
}

impl Walk<'_> {
    /// Allocates the inputs and frees those that die, unless something has to be moved. It then changes only what
    /// `instruction` sets anew.
    #[inline(always)]
    pub fn plain_inputs(&mut self, entry: &InstEntry) -> Option<Inputs> {
        let (problem, range) = (self.bank.problem, entry.operands.range());
        if !entry.is_plain || !problem.limits.is_empty() {
            return None;
        }
        let (operands, next_readers) =
            (&problem.operands[range.clone()], &self.liveness.next_reader[range.clone()]);
        let (mut inputs, mut dying) = (Inputs { read: 0, result: None, tied: None }, 0);
        for ((at, operand), &next_reader) in range.zip(operands).zip(next_readers) {
            if operand.value.bank() != self.bank.id {
                continue;
            }
            if !operand.is_use() {
                inputs.result = Some(at);
                continue;
            }
            let reg = self.place(operand.value.index())?;
            self.allocate(at, reg);
            self.held[usize::from(reg)].next_reader = next_reader;
            inputs.read |= bit(reg);
            dying |= Mask::from(next_reader == DEAD) << reg;
        }
        inputs.read = self.bank.overlapping(inputs.read);
        if let [result, input, ..] = operands
            && matches!(result.constraint, Constraint::Tied(_))
            && inputs.result.is_some()
        {
            let is_assigned_free =
                || self.free() & !inputs.read & bit(self.assigned(result.value.index())) != 0;
            if next_readers[1] != DEAD || next_readers[0] == LATER && is_assigned_free() {
                return None;
            }
            inputs.tied = self.place(input.value.index());
        }
        self.release(dying);
        Some(inputs)
    }

    #[inline(always)]
    pub fn plain_result(&mut self, inputs: Inputs, inst: usize, is_last: bool) -> Option<()> {
        let Some(at) = inputs.result else { return Some(()) };
        let (value, next) = (self.bank.problem.operands[at].value.index(), self.liveness.next_reader[at]);
        let until = if next == DEAD { inst as u32 } else { next };
        let reg = match inputs.tied {
            Some(reg) => reg,
            None => self.claim(value, !0, !inputs.read, until)?,
        };
        let unused = self.define(at, value, reg, is_last);
        self.release(unused);
        Some(())
    }
}
