//! Calls and returns in a convention whose callee pops the arguments.
//!
//! The room for outgoing arguments is a fixed part of the caller's frame, so the caller takes it back at once.

use super::{Code, Frame};
use crate::mir::{Cfi, Inst, Line, Operand};
use crate::target::Fill;

/// The bytes that a call or a return with these operands takes off the stack.
pub fn popped_by(operands: &[Operand]) -> i64 {
    operands
        .iter()
        .find_map(|operand| if let Operand::Call(site) = operand { Some(site.popped.into()) } else { None })
        .unwrap_or(0)
}

impl Frame {
    /// Follows a call whose callee has popped this many bytes.
    pub fn restore_popped(&self, code: &mut Code<Line>, popped: i64) -> Result<(), String> {
        if popped == 0 {
            return Ok(());
        }
        if !self.needs.frame_pointer {
            code.note(Cfi::Depth(self.depth - popped));
        }
        code.descend(self.depth - popped, self.depth, self.needs.frame_pointer)
    }
}

impl Code<'_, Line> {
    /// Follows the epilogue, and gives the return that ends it.
    pub fn pop_arguments(&mut self, usual: Inst, popped: i64) -> Result<Inst, String> {
        let (machine, frame) = (self.machine, &self.machine.description.frame);
        match frame.popping_return.filter(|&id| machine.takes_immediate(id, popped)) {
            _ if popped == 0 => Ok(usual),
            Some(id) => {
                let mut inst =
                    machine.synthesize(self.operands, id, Fill { immediate: popped, ..Fill::NONE });
                // It still uses the registers of the results.
                self.operands.extend_from_within(usual.operands.range());
                inst.operands.end = self.operands.len() as u32;
                Ok(Inst { opcode: inst.opcode, operands: inst.operands, ..usual })
            }
            None if frame.return_address_pushed => {
                Err(format!("the target's `popping_return` can't pop {popped} bytes of arguments"))
            }
            None => {
                self.adjust(popped)?;
                self.note(Cfi::Depth(-popped));
                Ok(usual)
            }
        }
    }
}
