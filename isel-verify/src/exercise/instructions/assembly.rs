//! Writes routines in the description's own instructions. Each is a C function that takes the address of the slots.

use dag_core::description::{Control, Description, ParamKind, Template};
use dag_core::evaluate::evaluate;
use dag_core::id::{ClassId, InstId, RegId};
use dag_core::ty::Ty;

use super::case::{Argument, Case, CaseStep, collide, whole_bytes, whole_class};
use super::text;
use crate::exercise::features::{holds, mode_with, needed};

pub struct AssemblyWriter<'d> {
    description: &'d Description,
    /// Where a function finds its first argument, if that is a pointer.
    argument: RegId,
    pointers: ClassId,
    leave: InstId,
    pub lines: Vec<String>,
    /// For each routine so far, the label that its tested instruction jumps to, if it has one.
    pub landings: Vec<Option<String>>,
}

pub fn routine_name(index: usize) -> String {
    format!("isel_routine_{index}")
}

impl<'d> AssemblyWriter<'d> {
    pub fn new(description: &'d Description) -> Result<Self, String> {
        let untestable = |why| format!("this target can't be tested: {why}");
        let pointers = description
            .class_of(description.pointer)
            .ok_or_else(|| untestable("no register holds a pointer"))?;
        let cursors = description.conventions[0].arguments.iter().filter_map(|place| place.cursor);
        let firsts = cursors.filter_map(|cursor| description[cursor].registers.first().copied());
        // Places with guards come before the general one.
        let argument = firsts.rev().find(|register| description[pointers].order.contains(register));
        let usual = mode_with(description, &[]);
        let leave = description.insts.iter().position(|inst| {
            inst.control == Control::Return
                && inst.params().count() == 0
                && holds(description, &inst.guard, usual)
        });
        let leave =
            leave.ok_or_else(|| untestable("it has no instruction that returns and takes no operands"))?;
        let mut writer = AssemblyWriter {
            description,
            argument: argument.ok_or_else(|| untestable("its convention passes no pointer in a register"))?,
            pointers,
            leave: InstId::new(leave),
            lines: Vec::new(),
            landings: Vec::new(),
        };
        let assembler = &description.assembler;
        writer.directives(&assembler.file_start, "");
        for more in assembler.directives.iter().filter(|more| holds(description, &more.guard, usual)) {
            writer.directives(&more.file_start, "");
        }
        writer.lines.push(format!(".section .note.GNU-stack,\"\",{}progbits", assembler.type_prefix));
        writer.lines.push(".text".into());
        Ok(writer)
    }

    /// All the lines, with the table through which the driver finds the routines.
    pub fn finish(&self, section: &str) -> Vec<String> {
        let (word, mut lines) = (format!(".{}byte", self.description.pointer.bytes()), self.lines.clone());
        lines.extend([section, ".balign 16", ".globl isel_routines", "isel_routines:"].map(String::from));
        for (index, landing) in self.landings.iter().enumerate() {
            let (name, pointer) = (routine_name(index), &self.description.assembler.code_pointer);
            match pointer.lines.is_empty() {
                true => lines.push(format!("{word} {name}")),
                false => {
                    lines.extend(text::fill(self.description, &pointer.lines, &[], &[Argument::Label], &name))
                }
            }
            lines.push(format!("{word} {}", landing.as_deref().unwrap_or("0")));
        }
        lines
    }

    /// Writes a routine in which the assembler takes `inst`, and gives its number. `body` is given its name.
    pub fn routine(&mut self, inst: InstId, body: impl FnOnce(&mut Self, &str)) -> usize {
        let (description, number) = (self.description, self.landings.len());
        let (assembler, name) = (&description.assembler, routine_name(number));
        self.landings.push(None);
        self.lines.push(format!(".balign {}", assembler.function_align.max(1)));
        self.export(&name);
        self.directives(&assembler.function_start, &name);
        if !assembler.directives.is_empty() {
            let mode =
                mode_with(description, &needed(description, &description[inst].guard).unwrap_or_default());
            for more in assembler.directives.iter().filter(|more| holds(description, &more.guard, mode)) {
                self.directives(&more.function_start, &name);
            }
        }
        self.lines.push(format!("{name}:"));
        body(self, &name);
        self.instruction(self.leave, &[], "");
        // If the return has a delay slot that the description misses, only its own test should fail.
        self.nop();
        self.directives(&assembler.function_end, &name);
        number
    }

    pub fn case(&mut self, case: &Case) -> usize {
        self.routine(case.tested().inst, |this, name| {
            this.copy(this.pointers, case.base, this.argument);
            this.spill_all(case, &case.preserved, None);
            for (index, step) in case.steps.iter().enumerate() {
                this.step(case, step, &format!("{name}_{index}"));
            }
            this.reload_all(case, &case.preserved, None);
        })
    }

    fn step(&mut self, case: &Case, step: &CaseStep, name: &str) {
        let description = self.description;
        let (inst, mark) = (&description[step.inst], description[self.pointers].spill);
        let is_far = matches!(inst.control, Control::IndirectJump | Control::TailCall);
        let label = format!("{}{name}", if is_far { "" } else { &description.assembler.private_prefix });
        self.reload_all(case, &step.slots, Some(step));
        match step.next_marker {
            Some(marker) => {
                self.lines.extend(text::lines(description, step.inst, &step.arguments, &label));
                self.access(mark, case.base, case.base, marker);
            }
            None => self.instruction(step.inst, &step.arguments, &label),
        }
        // If its last line is a jump of its own, this one lands in that line's delay slot, which faults.
        let jump = description.branches.jump;
        if step.marker.is_none() && inst.statements.len() > 1 && description[jump].delay_slot {
            self.instruction(jump, &[Argument::Label], &label);
            self.lines.push(format!("{label}:"));
        }
        if let Some(marker) = step.marker {
            self.access(mark, case.base, case.base, marker);
            if is_far {
                self.export(&label);
                *self.landings.last_mut().expect("a routine is open") = Some(label.clone());
            }
            self.lines.push(format!("{label}:"));
        }
        self.spill_all(case, &step.slots, Some(step));
    }

    fn export(&mut self, function: &str) {
        let prefix = &self.description.assembler.type_prefix;
        self.lines.extend([format!(".globl {function}"), format!(".type {function}, {prefix}function")]);
    }

    fn spill_all(&mut self, case: &Case, slots: &[(RegId, usize)], step: Option<&CaseStep>) {
        for &(register, offset) in slots {
            let (class, skipped) = self.mover(register, step, 0);
            self.access(self.description[class].spill, case.base, register, offset + skipped);
        }
    }

    fn reload_all(&mut self, case: &Case, slots: &[(RegId, usize)], step: Option<&CaseStep>) {
        let description = self.description;
        let outs = step.map_or(0, |step| description[step.inst].outs.len());
        for &(register, offset) in slots.iter().filter(|slot| description[slot.0].constant.is_none()) {
            let (class, skipped) = self.mover(register, step, outs);
            self.access(description[class].reload, case.base, register, offset + skipped);
        }
    }

    /// The class that moves a register, going by its first parameter from `first` on, and where its bytes lie in the
    /// slot. An `f32` is moved as itself, since a register may hold it in another format.
    fn mover(&self, register: RegId, step: Option<&CaseStep>, first: usize) -> (ClassId, usize) {
        let description = self.description;
        if let Some(class) = step.and_then(|step| step.wide_class(description, register)) {
            return (class, 0);
        }
        let params = step.into_iter().flat_map(|step| description[step.inst].params().zip(&step.arguments));
        let param =
            params.skip(first).find(|(_, it)| matches!(it, Argument::Register(other) if *other == register));
        match param.map(|(param, _)| (param.kind, param.ty)) {
            Some((ParamKind::Register(class), Ty::F32))
                if description[class].bits == 32 && !description[class].zeroes_upper =>
            {
                (class, if description.big_endian { whole_bytes(description, register) - 4 } else { 0 })
            }
            _ => (whole_class(description, register), 0),
        }
    }

    /// A register that can hold the address of the slots, and needn't be saved. If possible, it is the argument's.
    pub fn base(&self) -> RegId {
        let description = self.description;
        let kind = description.frame.forms.first().map(|&form| description[form].parts[0].kind);
        let Some(ParamKind::Register(class)) = kind else { return self.argument };
        let (bases, saved) = (&description[class].order, &description.conventions[0].saved);
        let is_free = |&it: &RegId| !saved.iter().any(|&other| collide(description, it, other));
        bases
            .iter()
            .copied()
            .find(is_free)
            .filter(|_| !bases.contains(&self.argument))
            .unwrap_or(self.argument)
    }

    pub fn take_argument(&mut self, to: RegId) {
        if to != self.argument {
            self.copy(self.pointers, to, self.argument);
        }
    }

    pub fn copy(&mut self, class: ClassId, to: RegId, from: RegId) {
        self.instruction(
            self.description[class].copy,
            &[Argument::Register(to), Argument::Register(from)],
            "",
        );
    }

    /// A spill or a reload of `register`, at an offset from `base`.
    pub fn access(&mut self, inst: InstId, base: RegId, register: RegId, offset: usize) {
        let description = self.description;
        let form = description.stack_form(inst).expect("it takes an address on the stack");
        let accepts = &description[description.stack_offsets(form)].accepts;
        if offset > 0 && evaluate(accepts, &description.functions, &[offset as i128], &()) == Some(0) {
            self.advance(base, offset as i128);
            self.access(inst, base, register, 0);
            return self.advance(base, -(offset as i128));
        }
        let parts = || vec![Argument::Register(base), Argument::Immediate(offset as i128)];
        let arguments = self.description[inst].params().map(|param| match param.kind {
            ParamKind::Register(_) => Argument::Register(register),
            _ => Argument::Form(form, parts()),
        });
        self.instruction(inst, &arguments.collect::<Vec<_>>(), "");
    }

    /// Moves a base, as the frame pointer is moved to reach far. The last of the frame's `add`s reaches furthest.
    fn advance(&mut self, base: RegId, amount: i128) {
        let add = *self.description.frame.add.last().expect("a frame has one");
        let arguments = self.description[add].params().map(|param| match param.kind {
            ParamKind::Imm(_) => Argument::Immediate(amount),
            _ => Argument::Register(base),
        });
        self.instruction(add, &arguments.collect::<Vec<_>>(), "");
    }

    fn instruction(&mut self, inst: InstId, arguments: &[Argument], label: &str) {
        self.lines.extend(text::lines(self.description, inst, arguments, label));
        if self.description[inst].delay_slot {
            self.nop();
        }
    }

    fn nop(&mut self) {
        let description = self.description;
        self.lines
            .extend(description.branches.nop.iter().flat_map(|&nop| text::lines(description, nop, &[], "")));
    }

    fn directives(&mut self, template: &Template, name: &str) {
        self.lines.extend(text::fill(self.description, &template.lines, &[], &[Argument::Label], name));
    }
}
