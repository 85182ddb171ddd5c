//! Puts the `release` of a register class before each call and return that may follow a use of the class, unless that
//! passes one of its values. Leaving one out only costs time.

use dag_core::description::{Control, ParamKind};
use dag_core::id::ClassId;

use crate::mir::{Function, Inst, Line, Opcode, Operand};
use crate::target::{Fill, TargetMachine};

/// Each sweep over the lines follows one more jump backwards. After so many, every label counts as following a use.
const MAX_SWEEPS: usize = 4;

pub fn run(machine: &TargetMachine, function: &mut Function, lines: &mut Vec<Line>) {
    for (index, class) in machine.description.classes.iter().enumerate() {
        let (id, Some(release)) = (ClassId::new(index), class.release) else { continue };
        if !machine.target.holds(&machine.description[release].guard, function.mode)
            || !function.classes.contains(&id)
        {
            continue;
        }
        let mut usage = Usage { machine, function, class: id, at_label: vec![false; function.blocks.len()] };
        let mut places = usage.places(lines).into_iter().peekable();
        for (position, line) in std::mem::take(lines).into_iter().enumerate() {
            if let (Some(_), Line::Inst(exit)) = (places.next_if_eq(&position), line) {
                let inst = machine.synthesize(&mut function.operands, release, Fill::NONE);
                lines.push(Inst { location: exit.location, ..inst }.into());
            }
            lines.push(line);
        }
    }
}

struct Usage<'a> {
    machine: &'a TargetMachine<'a>,
    function: &'a Function,
    class: ClassId,
    /// For each block, whether a jump to it may follow a use.
    at_label: Vec<bool>,
}

impl Usage<'_> {
    /// The positions of the lines that need a release.
    fn places(&mut self, lines: &[Line]) -> Vec<usize> {
        for _ in 0..MAX_SWEEPS {
            let before = self.at_label.clone();
            let places = self.sweep(lines);
            if self.at_label == before {
                return places;
            }
        }
        self.at_label.fill(true);
        self.sweep(lines)
    }

    fn sweep(&mut self, lines: &[Line]) -> Vec<usize> {
        let (mut places, mut is_used, mut jumps_anywhere) = (Vec::new(), false, false);
        let (function, class) = (self.function, self.class);
        let has_class = |vreg: crate::mir::VReg| function.classes[vreg.index()] == class;
        for (position, line) in lines.iter().enumerate() {
            let inst = match line {
                Line::Inst(inst) => inst,
                Line::Label(block) => {
                    is_used |= self.at_label[block.index()];
                    continue;
                }
                _ => continue,
            };
            let (operands, control) =
                (function.operands_of(inst), self.machine.info(inst).map(|info| info.control));
            if let Some(Control::Call | Control::TailCall | Control::Return) = control {
                let passes = operands.iter().filter_map(|operand| operand.used()).any(has_class);
                places.extend((is_used && !passes).then_some(position));
                is_used = operands.iter().filter_map(|operand| operand.defined()).any(has_class);
                continue;
            }
            is_used |= match inst.opcode {
                Opcode::Target(id) => {
                    self.machine.description[id].params().any(|it| it.kind == ParamKind::Register(class))
                }
                _ => true,
            };
            for operand in operands {
                if let Operand::Label(block) = operand {
                    self.at_label[block.index()] |= is_used;
                }
            }
            jumps_anywhere |= is_used && control == Some(Control::IndirectJump);
            is_used &= !matches!(control, Some(Control::Jump | Control::IndirectJump));
        }
        if jumps_anywhere {
            self.at_label.fill(true);
        }
        places
    }
}
