//! Keeps jumps out of the place just after a branch that has a forbidden slot.

use dag_core::description::{Control, Description};

use crate::mir::{Inst, Line, Opcode};

pub fn has_forbidden_slot(description: &Description, line: &Line) -> bool {
    matches!(*line, Line::Inst(Inst { opcode: Opcode::Target(id), .. }) if description[id].forbidden_slot)
}

/// Puts `nop` after each such branch, unless the next instruction is known not to jump. Only the way that falls through
/// pays for it, since it comes before any label.
pub fn pad(description: &Description, nop: Inst, lines: &mut Vec<Line>) {
    let unpadded = std::mem::take(lines);
    for (at, line) in unpadded.iter().enumerate() {
        lines.push(*line);
        if has_forbidden_slot(description, line) && !starts_plainly(description, &unpadded[at + 1..]) {
            lines.push(nop.into());
        }
    }
}

/// Inline assembly, an instruction of several lines and whatever follows the function may all start with a jump.
fn starts_plainly(description: &Description, lines: &[Line]) -> bool {
    let first =
        lines.iter().find_map(|line| if let Line::Inst(inst) = line { Some(inst.opcode) } else { None });
    let Some(Opcode::Target(id)) = first else { return false };
    let inst = &description[id];
    inst.control == Control::Continues && !inst.calls && inst.is_single_instruction()
}
