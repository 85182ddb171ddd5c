//! Replaces each branch that may not reach its target by one that skips a far jump.
//!
//! Every branch starts out long. Those that reach even so become short, which only brings the others closer,
//! so any number of rounds gives right code and a few give nearly the best.

use dag_core::description::Control;

use super::forbidden_slots::has_forbidden_slot;
use super::{Line, inverted, label_of, retargeted};
use crate::mir::{BlockId, Function, Inst, Opcode};
use crate::target::{Fill, TargetMachine};

const ROUNDS: usize = 4;

#[derive(Default)]
pub struct LongBranches {
    long: Vec<Branch>,
    /// The offset of each block, at most.
    offsets: Vec<u64>,
    lines: Vec<Line>,
}

struct Branch {
    line: usize,
    target: BlockId,
    range: u64,
    offset: u64,
}

impl LongBranches {
    pub fn run(
        &mut self,
        machine: &TargetMachine,
        function: &mut Function,
        lines: &mut Vec<Line>,
    ) -> Result<(), String> {
        let Some(shortest) = machine.target.digest.shortest_range else { return Ok(()) };
        let longest_line =
            machine.target.digest.longest_inst.max(machine.description.assembler.loop_align.into());
        let is_short = function.inline_asm.is_empty() && lines.len() as u64 * longest_line <= shortest;
        if is_short || lines.iter().map(|line| size(machine, function, line)).sum::<u64>() <= shortest {
            return Ok(());
        }
        self.long.clear();
        self.long.extend(lines.iter().enumerate().filter_map(|(line, text)| {
            let Line::Inst(inst @ Inst { opcode: Opcode::Target(id), .. }) = text else { return None };
            let range = machine.description[*id].range?;
            Some(Branch { line, target: label_of(&function.operands, inst)?, range, offset: 0 })
        }));
        for _ in 0..ROUNDS {
            self.measure(machine, function, lines);
            self.long
                .retain(|branch| branch.offset.abs_diff(self.offsets[branch.target.index()]) > branch.range);
        }
        std::mem::swap(&mut self.lines, lines);
        lines.clear();
        let mut done = 0;
        for branch in &self.long {
            lines.extend(&self.lines[done..branch.line]);
            done =
                branch.line + lengthen(machine, function, &self.lines[branch.line..], branch.target, lines)?;
        }
        lines.extend(&self.lines[done..]);
        Ok(())
    }

    fn measure(&mut self, machine: &TargetMachine, function: &Function, lines: &[Line]) {
        let branches = &machine.description.branches;
        let has_forbidden_slots =
            self.long.iter().any(|it| has_forbidden_slot(machine.description, &lines[it.line]));
        let forbidden_filler = branches.nop.filter(|_| has_forbidden_slots);
        let added = [branches.far_jump, branches.nop, Some(branches.jump), branches.nop, forbidden_filler]
            .into_iter()
            .flatten();
        let growth: u64 = added.map(|id| u64::from(machine.description[id].size)).sum();
        crate::refill(&mut self.offsets, function.blocks.len(), 0);
        let (mut offset, mut long) = (0, self.long.iter_mut().peekable());
        for (at, line) in lines.iter().enumerate() {
            if let Line::Label(block) = line {
                self.offsets[block.index()] = offset;
            } else if let Some(branch) = long.next_if(|branch| branch.line == at) {
                branch.offset = offset;
                offset += growth;
            }
            offset += size(machine, function, line);
        }
    }
}

/// Writes the long form of the branch that `from` starts with, and says how many lines that replaces.
fn lengthen(
    machine: &TargetMachine,
    function: &mut Function,
    from: &[Line],
    target: BlockId,
    out: &mut Vec<Line>,
) -> Result<usize, String> {
    let (description, branches) = (machine.description, &machine.description.branches);
    let Line::Inst(branch @ Inst { opcode: Opcode::Target(id), .. }) = from[0] else { return Ok(0) };
    let far = branches.far_jump.ok_or("a branch can't reach its target, and the target has no `far_jump`")?;
    let slot = &from[1..=usize::from(description[id].delay_slot)];
    let jump = |function: &mut Function, out: &mut Vec<Line>, id, target| {
        out.push(machine.synthesize(&mut function.operands, id, Fill::label(target)).into());
        let nop = branches.nop.filter(|_| description[id].delay_slot);
        out.extend(nop.map(|nop| Line::from(machine.synthesize(&mut function.operands, nop, Fill::NONE))));
    };
    // A jump follows this branch.
    let test = |function: &mut Function, out: &mut Vec<Line>, branch: Inst| {
        out.push(branch.into());
        out.extend(slot);
        let nop = branches.nop.filter(|_| has_forbidden_slot(description, &branch.into()));
        out.extend(nop.map(|nop| Line::from(machine.synthesize(&mut function.operands, nop, Fill::NONE))));
    };
    let skip = function.new_block();
    if description[id].control == Control::Jump {
        out.extend(slot);
    } else if let Some(opposite) = inverted(machine, &mut function.operands, branch, skip) {
        test(function, out, opposite);
    } else {
        let taken = function.new_block();
        let branch = retargeted(&mut function.operands, branch, taken);
        test(function, out, branch);
        jump(function, out, branches.jump, skip);
        out.push(Line::Label(taken));
    }
    jump(function, out, far, target);
    out.push(Line::Label(skip));
    Ok(1 + slot.len())
}

#[inline]
fn size(machine: &TargetMachine, function: &Function, line: &Line) -> u64 {
    match *line {
        Line::Inst(Inst { opcode: Opcode::Target(id), .. }) => machine.description[id].size.into(),
        _ => other_size(machine, function, line),
    }
}

fn other_size(machine: &TargetMachine, function: &Function, line: &Line) -> u64 {
    let description = machine.description;
    match *line {
        Line::Inst(Inst { opcode: Opcode::InlineAsm(index), .. }) => {
            let unit = description[description.branches.jump].size.into();
            let asm = &function.inline_asm[index as usize];
            let staging: usize =
                asm.before.iter().chain(&asm.after).map(|(moves, _)| moves.lines.len()).sum();
            let statements = asm.template.split(['\n', ';']);
            statements.map(|statement| statement_size(statement, unit)).sum::<u64>() + staging as u64 * unit
        }
        Line::Align => description.assembler.loop_align.into(),
        _ => 0,
    }
}

/// A guess from above. The assembler may expand an instruction to a few, and a directive to anything.
fn statement_size(statement: &str, unit: u64) -> u64 {
    const MACRO_LENGTH: u64 = 4;
    const UNKNOWN: u64 = 1 << 32;
    let mut words = statement.split([' ', '\t', ',']).filter(|word| !word.is_empty() && !word.ends_with(':'));
    match words.next() {
        None => 0,
        Some(".space" | ".skip" | ".zero") => {
            words.next().and_then(|count| count.parse::<u32>().ok()).map_or(UNKNOWN, u64::from)
        }
        Some(".rept" | ".irp" | ".irpc" | ".fill" | ".org" | ".incbin") => UNKNOWN,
        Some(word) if word.starts_with('.') => statement.len() as u64 * unit,
        Some(_) => MACRO_LENGTH * unit,
    }
}
