//! Writes a case as a function, in the description's own instructions.

use dag_core::description::{Control, Description, Param, ParamKind, Piece, Template};
use dag_core::evaluate::{Environment, evaluate};
use dag_core::id::{ClassId, InstId, RegId, VarId};
use dag_core::ty::Ty;

use super::case::{Argument, Case, CaseStep, whole_bytes, whole_class};

pub struct AssemblyWriter<'d> {
    description: &'d Description,
    /// Where a function finds its first argument, if that is a pointer.
    argument: RegId,
    pointers: ClassId,
    leave: InstId,
    pub lines: Vec<String>,
}

struct Immediates<'a>(&'a [&'a Param], &'a [Argument]);

impl Environment for Immediates<'_> {
    fn constant(&self, var: VarId) -> Option<(u128, u32)> {
        let Argument::Immediate(value) = self.1.get(var.index())? else { return None };
        Some((*value as u128, self.0[var.index()].ty.lane_bits()))
    }
}

impl<'d> AssemblyWriter<'d> {
    pub fn new(description: &'d Description) -> Result<Self, String> {
        let pointers = description.class_of(description.pointer).ok_or("no register holds a pointer")?;
        let cursors = description.conventions[0].arguments.iter().filter_map(|place| place.cursor);
        let firsts = cursors.filter_map(|cursor| description[cursor].registers.first().copied());
        // Places with guards come before the general one.
        let argument = firsts.rev().find(|register| description[pointers].order.contains(register));
        let leave = description
            .insts
            .iter()
            .position(|inst| inst.control == Control::Return && inst.params().count() == 0);
        let mut writer = AssemblyWriter {
            description,
            argument: argument.ok_or("its convention passes no pointer in a register")?,
            pointers,
            leave: InstId::new(leave.ok_or("it has no instruction that returns and takes no operands")?),
            lines: Vec::new(),
        };
        writer.directives(&description.assembler.file_start, "");
        writer
            .lines
            .push(format!(".section .note.GNU-stack,\"\",{}progbits", description.assembler.type_prefix));
        writer.lines.push(".text".into());
        Ok(writer)
    }

    pub fn function(&mut self, name: &str, case: &Case) {
        let description = self.description;
        let assembler = &description.assembler;
        self.lines.push(format!(".balign {}", assembler.function_align.max(1)));
        self.lines
            .extend([format!(".globl {name}"), format!(".type {name}, {}function", assembler.type_prefix)]);
        self.directives(&assembler.function_start, name);
        self.lines.push(format!("{name}:"));
        let copy = [Argument::Register(case.base), Argument::Register(self.argument)];
        self.instruction(description[self.pointers].copy, &copy, "");
        self.spill_all(case, &case.preserved, None);
        for (index, step) in case.steps.iter().enumerate() {
            let label = format!("{}{name}_{index}", assembler.private_prefix);
            self.reload_all(case, &step.slots, Some(step));
            self.instruction(step.inst, &step.arguments, &label);
            if let Some(marker) = step.marker {
                self.access(description[self.pointers].spill, case, case.base, marker);
                self.lines.push(format!("{label}:"));
            }
            self.spill_all(case, &step.slots, Some(step));
        }
        self.reload_all(case, &case.preserved, None);
        self.instruction(self.leave, &[], "");
        self.directives(&assembler.function_end, name);
    }

    /// The instruction of `step`, on one line.
    pub fn text(&self, step: &CaseStep) -> String {
        let inst = &self.description[step.inst];
        self.fill(&inst.asm, &inst.params().collect::<Vec<_>>(), &step.arguments, "label").join("; ")
    }

    fn spill_all(&mut self, case: &Case, slots: &[(RegId, usize)], step: Option<&CaseStep>) {
        for &(register, offset) in slots {
            let (class, skipped) = self.mover(register, step, 0);
            self.access(self.description[class].spill, case, register, offset + skipped);
        }
    }

    fn reload_all(&mut self, case: &Case, slots: &[(RegId, usize)], step: Option<&CaseStep>) {
        let outs = step.map_or(0, |step| self.description[step.inst].outs.len());
        for &(register, offset) in slots {
            let (class, skipped) = self.mover(register, step, outs);
            self.access(self.description[class].reload, case, register, offset + skipped);
        }
    }

    /// The class that moves a register, going by its first parameter from `first` on, and where its bytes lie in the
    /// slot. An `f32` is moved as itself, since a register may hold it in another format.
    fn mover(&self, register: RegId, step: Option<&CaseStep>, first: usize) -> (ClassId, usize) {
        let description = self.description;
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

    fn access(&mut self, inst: InstId, case: &Case, register: RegId, offset: usize) {
        let parts = || vec![Argument::Register(case.base), Argument::Immediate(offset as i128)];
        let form = self.description.stack_form(inst).expect("it takes an address on the stack");
        let arguments = self.description[inst].params().map(|param| match param.kind {
            ParamKind::Register(_) => Argument::Register(register),
            _ => Argument::Form(form, parts()),
        });
        self.instruction(inst, &arguments.collect::<Vec<_>>(), "");
    }

    fn instruction(&mut self, id: InstId, arguments: &[Argument], label: &str) {
        let description = self.description;
        let inst = &description[id];
        self.lines.extend(self.fill(&inst.asm, &inst.params().collect::<Vec<_>>(), arguments, label));
        if let (true, Some(nop)) = (inst.delay_slot, description.branches.nop) {
            self.lines.extend(self.fill(&description[nop].asm, &[], &[], ""));
        }
    }

    fn directives(&mut self, template: &Template, name: &str) {
        self.lines.extend(self.fill(template, &[], &[Argument::Label], name));
    }

    fn fill(
        &self,
        template: &Template,
        params: &[&Param],
        arguments: &[Argument],
        label: &str,
    ) -> Vec<String> {
        let description = self.description;
        let number = |value: Option<i128>| value.map_or("?".into(), |value| value.to_string());
        let piece = |piece: &Piece| match *piece {
            Piece::Text(ref text) => text.clone(),
            Piece::Computed(ref expr) => {
                number(evaluate(expr, &description.functions, &[], &Immediates(params, arguments)))
            }
            Piece::Part(position, part, width) => match arguments.get(usize::from(position)) {
                Some(Argument::Form(form, parts)) => {
                    let alone = Template { lines: vec![vec![Piece::Param(part, width)]] };
                    self.fill(&alone, &Vec::from_iter(&description[*form].parts), parts, label).concat()
                }
                _ => String::new(),
            },
            Piece::Param(position, width) => {
                let position = usize::from(position);
                match (arguments.get(position), params.get(position).map(|param| param.kind)) {
                    (Some(&Argument::Register(register)), Some(ParamKind::Register(class))) => {
                        description[register].asm_at(width.unwrap_or(description[class].bits)).into()
                    }
                    (Some(&Argument::Immediate(value)), Some(ParamKind::Imm(imm))) => {
                        match &description[imm].print {
                            Some(print) => number(evaluate(print, &description.functions, &[value], &())),
                            None => value.to_string(),
                        }
                    }
                    (Some(Argument::Form(form, parts)), _) => {
                        let form = &description[*form];
                        self.fill(&form.asm, &form.parts.iter().collect::<Vec<_>>(), parts, label).concat()
                    }
                    (Some(&Argument::Condition(condition)), _) => description[condition].asm.clone(),
                    (Some(Argument::Label), _) => label.into(),
                    _ => String::new(),
                }
            }
        };
        template.lines.iter().map(|line| line.iter().map(piece).collect()).collect()
    }
}
