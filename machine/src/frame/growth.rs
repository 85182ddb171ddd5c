//! Makes sure that the stack can grow by a whole frame: by touching its pages, or by getting a new segment.

use dag_core::description::ParamKind;
use dag_core::id::InstId;

use super::Code;
use crate::mir::{Cfi, Line};
use crate::mir::{Inst, Opcode, Operand, Probes, Run};
use crate::target::Fill;

/// More pages than this are touched in a loop.
const MAX_UNROLLED: i64 = 4;

impl Code<'_, Line> {
    /// Moves the stack pointer from one depth to another. The frame address follows unless it is `anchored`.
    pub(super) fn descend(&mut self, from: i64, to: i64, anchored: bool) -> Result<(), String> {
        if from != to {
            self.adjust(from - to)?;
            if !anchored {
                self.note(Cfi::Depth(to));
            }
        }
        Ok(())
    }

    /// Touches the pages between two depths, and gives the depth at which that leaves the stack pointer.
    pub(super) fn probe(
        &mut self,
        probes: Probes,
        from: i64,
        to: i64,
        anchored: bool,
    ) -> Result<i64, String> {
        let (description, frame) = (self.machine.description, &self.machine.description.frame);
        let (sp, step) = (frame.stack_pointer, probes.step as i64);
        let pages = (to - from) / step;
        if pages == 0 {
            return Ok(from);
        }
        if let Some(symbol) = probes.routine {
            let takes_constant = |&&id: &&InstId| matches!(description[id].ins[0].kind, ParamKind::Imm(_));
            let call =
                frame.probe_call.iter().find(takes_constant).ok_or("the target has no `probe_call`")?;
            self.emit_with(
                *call,
                [Operand::Imm(to - from), Operand::Symbol { symbol, addend: 0, relocation: None }],
            );
            return Ok(from);
        }
        let end = from + pages * step;
        let looping =
            frame.probe.filter(|&id| pages > MAX_UNROLLED && self.machine.takes_immediate(id, step));
        if let Some((id, goal)) = looping.and_then(|id| Some((id, description[id].ins[0].fixed?))) {
            self.add(goal, sp, from - end)?;
            let note = |code: &mut Self, base| {
                code.out.extend((!anchored).then_some(Line::Cfi(Cfi::Base(base, end))))
            };
            note(self, goal);
            self.emit(id, Fill::registers(goal, goal, step));
            note(self, sp);
            return Ok(end);
        }
        for depth in (from..end).step_by(step as usize) {
            self.descend(depth, depth + step, anchored)?;
            self.access(description[self.machine.pointer_class].spill, frame.scratch.unwrap_or(sp), (sp, 0))?;
        }
        Ok(end)
    }

    pub(super) fn check_segment(&mut self, frame_size: i64, arguments: u64) -> Result<(), String> {
        let check = self.machine.description.frame.split_entry.ok_or("the target has no split stacks")?;
        self.emit_with(check, [Operand::Imm(frame_size), Operand::Imm(arguments as i64)]);
        Ok(())
    }

    fn emit_with(&mut self, id: InstId, operands: [Operand; 2]) {
        let operands = Run::append(self.operands, operands);
        self.out.push(Inst::new(Opcode::Target(id), operands).into());
    }
}
