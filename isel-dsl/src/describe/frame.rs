//! The `Frame` record.

use dag_core::description::{Control, Frame, ParamKind};
use dag_core::evaluate::evaluate;
use dag_core::id::{FormId, InstId, RegId};

use super::Describer;
use super::convention::C_CONVENTION;
use super::roles::SequenceInput::{Fixed, Imm, Symbol};
use super::roles::{Role, Wanted};
use crate::diagnostic::{Code, Diagnostic};
use crate::evaluate::invalid;
use crate::evaluate::{Class, Record, Value};
use crate::failure::Outcome;

/// The registers that may point into a frame, apart from the stack pointer, each with its field.
fn pointers(frame: &Frame) -> impl Iterator<Item = (&'static str, RegId)> + use<> {
    [("frame_pointer", frame.frame_pointer)]
        .into_iter()
        .chain(frame.base_pointer.map(|it| ("base_pointer", it)))
}

impl<'a> Describer<'_, 'a> {
    pub(super) fn frame(&mut self) -> Outcome<Frame> {
        let record = &self.required_record(Class::Frame)?;
        let listed = record.required("form")?.elements().iter();
        let forms: Vec<FormId> = listed.map(|form| self.stack_form(form)).collect::<Outcome<_>>()?;
        if forms.is_empty() {
            return invalid("`form` can't be empty", record.span_of("form")).into();
        }
        let pointer = self.pointer_register();
        let (result, inputs) = ([pointer], [pointer, Wanted::Imm]);
        let adjust = Role { may_tie: true, may_write_states: true, ..Role::new(&result, &inputs) };
        // An offset is built in the scratch register for a spill, which may lie where a state is in use.
        let scratch = self.reserved(record, "scratch")?;
        record.both_or_neither("put_stack_pointer", "take_stack_pointer")?;
        // So is an offset that the frame pointer moves by.
        let moves_frame_pointer = record.field("put_stack_pointer").is_some();
        let add = Role { may_write_states: scratch.is_none() && !moves_frame_pointer, ..adjust };
        let mover = |field, role| record.optional(field, |inst| self.in_role(field, inst, role));
        let pushed = [self.pushed_register(record)?];
        let frame = Frame {
            stack_pointer: self
                .reserved(record, "stack_pointer")?
                .ok_or_else(|| record.lacks("stack_pointer"))?,
            frame_pointer: self.evaluator.required_index(record, "frame_pointer")?,
            base_pointer: self.evaluator.optional_index(record, "base_pointer")?,
            stack_pointer_moves: mover("put_stack_pointer", Role::new(&[], &result))?
                .zip(mover("take_stack_pointer", Role::new(&result, &[]))?),
            stack_bias: record.count("stack_bias")?.unwrap_or(0),
            align: record.power_of_two("align")?.ok_or_else(|| record.lacks("align"))?,
            return_address: self.evaluator.required_index(record, "return_address")?,
            return_address_pushed: record.flag("return_address_pushed")?,
            return_address_offset: record.count("return_address_offset")?,
            return_address_moves: mover("put_return_address", Role::new(&[], &result))?
                .zip(mover("take_return_address", Role::new(&result, &[]))?),
            frame_record: record.flag("frame_record")?,
            frame_record_offset: record.count("frame_record_offset")?.unwrap_or(0),
            back_chain: record.flag("back_chain")?,
            forms: forms.clone(),
            address: self.in_role(
                "address",
                record.required("address")?,
                Role { may_write_states: true, ..Role::new(&result, &[Wanted::Stack(&forms)]) },
            )?,
            add: record.list("add", |inst| self.in_role("add", inst, add))?,
            scratch,
            adjust: record.list("adjust", |inst| self.in_role("adjust", inst, adjust))?,
            realign: mover("realign", adjust)?,
            push: mover("push", Role::new(&[], &pushed))?,
            pop: mover("pop", Role::new(&pushed, &[]))?,
            exception_registers: self.evaluator.indices(record, "exception_registers")?,
            eh_return: record.optional("eh_return", |inst| {
                self.in_sequence_role("eh_return", inst, Control::Return, &[[Fixed, Fixed]])
            })?,
            eh_saved: self.evaluator.indices(record, "eh_saved")?,
            probe: record.optional("probe", |inst| {
                self.in_sequence_role("probe", inst, Control::Continues, &[[Fixed, Imm]])
            })?,
            probe_call: record.list("probe_call", |inst| {
                self.in_sequence_role(
                    "probe_call",
                    inst,
                    Control::Continues,
                    &[[Fixed, Symbol], [Imm, Symbol]],
                )
            })?,
            popping_return: record.optional("popping_return", |inst| {
                let role = Role {
                    control: Control::Return,
                    may_write_states: true,
                    ..Role::new(&[], &[Wanted::Imm])
                };
                self.in_role("popping_return", inst, role)
            })?,
            split_entry: record.optional("split_entry", |inst| {
                self.in_sequence_role("split_entry", inst, Control::Continues, &[[Imm, Imm]])
            })?,
            limit_offset: record.optional("limit_offset", Value::number)?,
            guard_offset: record.optional("guard_offset", Value::number)?,
            red_zone_types: record.list("red_zone_types", |ty| self.evaluator.ty(ty))?,
        };
        if frame.add.is_empty() {
            return invalid("`add` can't be empty", record.required("add")?.span).into();
        }
        record.both_or_neither("push", "pop")?;
        self.check_linkage(record, &frame)?;
        record.both_or_neither("split_entry", "limit_offset")?;
        let holds_pointer = |id: &RegId| {
            self.catalog.registers[id.index()].bank == self.catalog.bank_of(self.catalog.pointer)
        };
        if !matches!(frame.exception_registers.len(), 0 | 2)
            || !frame.exception_registers.iter().all(holds_pointer)
        {
            let message = "`exception_registers` must be two allocated registers that hold pointers";
            return invalid(message, record.span_of("exception_registers")).into();
        }
        let mut taken = vec![frame.stack_pointer];
        taken.extend(frame.scratch);
        for (field, register) in pointers(&frame) {
            if taken.contains(&register)
                || !holds_pointer(&register) && self.catalog.registers[register.index()].bank.is_some()
            {
                return invalid(
                    format!("`{field}` needs a register of its own that holds pointers"),
                    record.span_of(field),
                )
                .into();
            }
            taken.push(register);
        }
        Ok(frame)
    }

    /// Where pointers lie in pairs, `push` and `pop` may move one half at a time.
    fn pushed_register(&self, record: &Record<'a>) -> Outcome<Wanted<'static>> {
        let push: Option<InstId> = self.evaluator.optional_index(record, "push")?;
        let inputs =
            push.map(|id| self.catalog.insts.get(id.index())).transpose()?.map_or(&[][..], |it| &it.ins);
        Ok(match self.pointer_register() {
            Wanted::Register(bank, bits)
                if self.catalog.is_paired(self.catalog.pointer)
                    && self.fits(inputs, &[Wanted::Register(bank, bits / 2)]) =>
            {
                Wanted::Register(bank, bits / 2)
            }
            pointer => pointer,
        })
    }

    fn stack_form(&self, value: &Value<'a>) -> Outcome<FormId> {
        let id: FormId = self.evaluator.index(value)?;
        let form = self.catalog.forms.get(id.index())?;
        let fault = match form.parts.get(1).map(|part| part.kind) {
            Some(ParamKind::Imm(imm)) if self.fits(&form.parts, &[self.pointer_register(), Wanted::Imm]) => {
                let accepts = &self.catalog.imms.get(imm.index())?.accepts;
                if evaluate(accepts, &self.evaluator.definitions.functions, &[0], &()) != Some(0) {
                    return Ok(id);
                }
                "its immediate must accept 0, for an address that is already in a register"
            }
            _ => "its parts must be a pointer's register, then an immediate",
        };
        Diagnostic::error(Code::Role, format!("`{}` can't address the stack", form.name))
            .at(value.span, fault)
            .into()
    }

    /// The fields that say where the return address goes, and how a frame leads to its caller's.
    fn check_linkage(&self, record: &Record<'a>, frame: &Frame) -> Outcome<()> {
        record.both_or_neither("put_return_address", "take_return_address")?;
        let (is_moved, has_offset) =
            (frame.return_address_moves.is_some(), frame.return_address_offset.is_some());
        let (pushed, lacks_scratch) = (frame.return_address_pushed, frame.scratch.is_none());
        let is_allocated = self.catalog.registers[frame.return_address.index()].bank.is_some();
        let is_indirect = frame.stack_pointer_moves.is_some();
        let faults = [
            ("put_return_address", is_moved && pushed, "can't go with `return_address_pushed`"),
            (
                "put_return_address",
                is_moved && is_allocated,
                "is for a return address that no class allocates",
            ),
            ("put_return_address", is_moved && lacks_scratch, "needs a `scratch` register to go through"),
            ("return_address_offset", has_offset && pushed, "can't go with `return_address_pushed`"),
            ("frame_record", frame.frame_record && has_offset, "can't go with `return_address_offset`"),
            (
                "frame_record_offset",
                frame.frame_record_offset > 0 && !frame.frame_record,
                "needs `frame_record`",
            ),
            ("back_chain", frame.back_chain && lacks_scratch, "needs a `scratch` register"),
            ("stack_bias", frame.stack_bias > 0 && !is_indirect, "needs `put_stack_pointer`"),
            (
                "put_stack_pointer",
                is_indirect && !(pushed && frame.push.is_some()),
                "needs `return_address_pushed` and `push`",
            ),
            ("realign", is_indirect && frame.realign.is_some(), "can't go with `put_stack_pointer`"),
            ("scratch", is_indirect && !lacks_scratch, "can't go with `put_stack_pointer`"),
            ("frame_record", is_indirect && frame.frame_record, "can't go with `put_stack_pointer`"),
        ];
        match faults.into_iter().find(|&(_, is_there, _)| is_there) {
            Some((field, _, fault)) => invalid(format!("`{field}` {fault}"), record.span_of(field)).into(),
            None => Ok(()),
        }
    }

    pub(super) fn check_convention_suits(&self, frame: &Frame, convention: &Record<'a>) -> Outcome<()> {
        self.check_home_area(frame, convention)?;
        let fault = match () {
            () if frame.back_chain => Some("can't go with the frame's `back_chain`"),
            () if frame.return_address_pushed && frame.popping_return.is_none() => {
                Some("needs the frame's `popping_return`, since the return address lies on the arguments")
            }
            () => None,
        };
        if let (true, Some(fault)) = (convention.flag("callee_pops")?, fault) {
            return invalid(format!("`callee_pops` {fault}"), convention.span_of("callee_pops")).into();
        }
        if !convention.list("names", Value::string)?.iter().any(|name| name == C_CONVENTION) {
            return Ok(());
        }
        let saved: Vec<RegId> = self.evaluator.indices(convention, "saved")?;
        let register = |id: RegId| &self.catalog.registers[id.index()];
        for (field, id) in pointers(frame) {
            let has_saved_halves = register(id).parts.len() == 2
                && register(id)
                    .parts
                    .iter()
                    .all(|&half| register(half).pair.is_some() && saved.contains(&half));
            if register(id).bank.is_some() && !saved.contains(&id) && !has_saved_halves {
                let message = format!("`saved` lacks `{}`, the frame's `{field}`", register(id).name);
                return invalid(message, convention.span_of("saved"))
                    .note("a call would overwrite it")
                    .into();
            }
        }
        for (_, inst) in self.catalog.insts.iter().filter(|(_, inst)| inst.control == Control::TailCall) {
            let is_restored =
                |id: &RegId| saved.contains(id) || register(*id).parts.iter().any(|it| saved.contains(it));
            if let Some(id) = inst.ins.iter().filter_map(|input| input.fixed).find(is_restored) {
                let message =
                    format!("the tail call `{}` can't take an operand in `{}`", inst.name, register(id).name);
                return invalid(message, self.evaluator.sources.span(&inst.origin))
                    .also(convention.span_of("saved"), "the epilogue restores it first")
                    .into();
            }
        }
        Ok(())
    }

    /// What the frame keeps at the bottom of a caller's has to lie below the stack arguments.
    fn check_home_area(&self, frame: &Frame, convention: &Record<'a>) -> Outcome<()> {
        let word = self.catalog.pointer.bytes();
        let ends = [
            ("back_chain", frame.back_chain.then_some(word)),
            ("return_address_offset", frame.return_address_offset.map(|offset| offset + word)),
        ];
        let home_area = convention.count("home_area")?.unwrap_or(0);
        match ends.into_iter().find_map(|(field, end)| Some((field, end.filter(|&end| end > home_area)?))) {
            Some((field, end)) => {
                let message = format!("the frame's `{field}` needs a `home_area` of at least {end} bytes");
                invalid(message, convention.span_of("home_area"))
                    .note("a stack argument would overwrite it")
                    .into()
            }
            None => Ok(()),
        }
    }

    fn reserved(&self, record: &Record<'a>, field: &str) -> Outcome<Option<RegId>> {
        let id: Option<RegId> = self.evaluator.optional_index(record, field)?;
        match id.map(|id| &self.catalog.registers[id.index()]) {
            Some(register) if register.bank.is_some() => {
                let error = invalid(format!("`{field}` must be a reserved register"), record.span_of(field));
                error.help(format!("remove `{}` from the `order` of its class", register.name)).into()
            }
            _ => Ok(id),
        }
    }
}
