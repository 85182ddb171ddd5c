//! The operands that can be only some registers of their bank. regalloc2's statement of a problem has no room for this.

use dag_core::description::{Param, ParamKind};
use dag_core::id::ClassId;
use regalloc2::OperandConstraint as Constraint;

use crate::mir::Operand;
use crate::regalloc::solver::mask_of;
use crate::target::TargetMachine;

/// For each operand of the problem, as far as the last that has a limit, a bit for each register that it can be.
#[derive(Default)]
pub struct Limits(Vec<u64>);

impl Limits {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn of(&self, operand: usize) -> u64 {
        self.0.get(operand).copied().unwrap_or(!0)
    }

    /// Leaves an operand no register at all, so that allocation fails.
    pub fn forbid(&mut self, operand: usize) {
        self.0.resize(self.0.len().max(operand + 1), !0);
        self.0[operand] = 0;
    }

    pub fn class_of(param: &Param) -> Option<ClassId> {
        if let ParamKind::Register(class) = param.kind { Some(class) } else { None }
    }

    /// Limits the operands of an instruction, given the class of each parameter. They are the last of `stated`, from
    /// `first` on, and those of its group start at `start`.
    pub fn add(
        &mut self,
        machine: &TargetMachine,
        classes: impl IntoIterator<Item = Option<ClassId>>,
        operands: &[Operand],
        stated: &[regalloc2::Operand],
        (start, first): (usize, usize),
    ) {
        let (mut classes, mut parts, mut at) = (classes.into_iter(), [].iter(), first);
        for operand in operands {
            let class = parts.next().map_or_else(|| classes.next().flatten(), Limits::class_of);
            if let Operand::Form(form) = *operand {
                parts = machine.description[form].parts.iter();
            } else if operand.used().or(operand.defined()).is_some() {
                if let Some(limit) = class.and_then(|class| machine.limit(class)) {
                    self.0.resize(stated.len(), !0);
                    self.0[at] &= limit;
                }
                at += 1;
            }
        }
        if self.0.len() > first {
            self.reconcile(machine, stated, start);
        }
    }

    /// Gives tied operands one limit, and keeps the others out of a subset that has no registers to spare.
    fn reconcile(&mut self, machine: &TargetMachine, stated: &[regalloc2::Operand], start: usize) {
        let (limits, stated) = (&mut self.0[start..], &stated[start..]);
        for (at, operand) in stated.iter().enumerate() {
            if let Constraint::Reuse(input) = operand.constraint() {
                limits[at] &= limits[input];
                limits[input] = limits[at];
            }
        }
        // These two aren't available in every function.
        let frame = &machine.description.frame;
        let available =
            machine.allocatable & machine.set_of([&frame.frame_pointer, &frame.base_pointer]).invert();
        for (at, operand) in stated.iter().enumerate() {
            let rivals = || (0..stated.len()).filter(|&other| stated[other].class() == operand.class());
            let (scarce, available) = (limits[at], mask_of(available, operand.class()));
            if (scarce & available).count_ones() as usize >= rivals().count() {
                continue;
            }
            let outsiders = rivals().filter(|&other| limits[other] & !scarce != 0).count();
            for other in rivals() {
                if (limits[other] & available & !scarce).count_ones() as usize >= outsiders.max(1) {
                    limits[other] &= !scarce;
                }
            }
        }
    }
}
