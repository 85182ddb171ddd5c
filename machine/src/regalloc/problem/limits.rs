//! The operands that can be only some registers of their bank.

use dag_core::description::{Param, ParamKind};
use dag_core::id::ClassId;

use super::operand::{Constraint, Operand, Width};
use crate::register::Mask;
use crate::target::TargetMachine;
use crate::{mir, pairs};

/// For each operand of the problem, as far as the last that has a limit, a bit for each register that it can be.
#[derive(Default)]
pub struct Limits(Vec<Mask>);

/// Places among the operands of the problem.
#[derive(Clone, Copy)]
pub struct Starts {
    /// Where those of a group of machine instructions start, which the allocator takes as one.
    pub group: usize,
    /// Where those of the latest instruction in the group start.
    pub inst: usize,
}

impl Limits {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn of(&self, operand: usize) -> Mask {
        self.0.get(operand).copied().unwrap_or(!0)
    }

    /// Keeps an operand among these registers. If that leaves it none, allocation fails.
    pub fn restrict(&mut self, operand: usize, registers: Mask) {
        self.0.resize(self.0.len().max(operand + 1), !0);
        self.0[operand] &= registers;
    }

    pub fn class_of(param: &Param) -> Option<ClassId> {
        if let ParamKind::Register(class) = param.kind { Some(class) } else { None }
    }

    /// Limits the operands of an instruction, given the class of each parameter. They are the last of `stated`.
    pub fn add(
        &mut self,
        machine: &TargetMachine,
        classes: impl IntoIterator<Item = Option<ClassId>>,
        operands: &[mir::Operand],
        stated: &[Operand],
        widths: &[Width],
        Starts { group: start, inst: first }: Starts,
    ) {
        let (mut classes, mut parts, mut at) = (classes.into_iter(), [].iter(), first);
        for operand in operands {
            let class = parts.next().map_or_else(|| classes.next().flatten(), Limits::class_of);
            if let mir::Operand::Form(form) = *operand {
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
            self.reconcile(machine, stated, widths, start);
        }
    }

    /// Gives tied operands one limit, and keeps the others out of a subset that has no registers to spare.
    fn reconcile(&mut self, machine: &TargetMachine, stated: &[Operand], widths: &[Width], start: usize) {
        let (limits, stated) = (&mut self.0[start..], &stated[start..]);
        for (at, operand) in stated.iter().enumerate() {
            if let Constraint::Tied(input) = operand.constraint {
                let input = usize::from(input);
                limits[at] &= limits[input];
                limits[input] = limits[at];
            }
        }
        // These two aren't available in every function.
        let frame = &machine.description.frame;
        let pointers = machine.set_of([&frame.frame_pointer].into_iter().chain(&frame.base_pointer));
        let available = machine.allocatable - machine.with_overlaps(pointers);
        for (at, operand) in stated.iter().enumerate() {
            let (bank, is_pair) =
                (operand.value.bank(), |at: usize| widths[stated[at].value.index()].is_pair);
            let has_pairs = machine.has_pairs(bank);
            let kind = |at: usize| if has_pairs { pairs::of_kind(is_pair(at)) } else { !0 };
            let rivals = || (0..stated.len()).filter(|&other| stated[other].value.bank() == bank);
            // A pair may take two of the registers that a single one could have had.
            let wanted: usize = rivals().map(|other| 1 + usize::from(is_pair(other) && !is_pair(at))).sum();
            let (scarce, available) = (limits[at] & kind(at), available.mask(bank));
            if (scarce & available).count_ones() as usize >= wanted {
                continue;
            }
            let scarce = if has_pairs { pairs::overlapping(scarce) } else { scarce };
            let outsiders = rivals().filter(|&other| limits[other] & kind(other) & !scarce != 0).count();
            for other in rivals() {
                if (limits[other] & kind(other) & available & !scarce).count_ones() as usize
                    >= outsiders.max(1)
                {
                    limits[other] &= !scarce;
                }
            }
        }
    }
}
