//! The `Frame` and `Branches` records.

use dag_core::description::{Branches, Control, Frame, TableBase};
use dag_core::id::{FormId, RegId};

use super::Describer;
use super::fields::invalid;
use super::roles::Input::{Fixed, Imm, Symbol};
use super::roles::{Role, Wanted};
use crate::diagnostic::{Code, Diagnostic};
use crate::expand::{Class, Record, Value};
use crate::failure::Outcome;

impl<'a> Describer<'_, 'a> {
    pub(super) fn frame(&mut self) -> Outcome<Frame> {
        let record = &self.required_record(Class::Frame)?;
        let (pointer, form) =
            (self.pointer_register(), self.expander.required_index::<FormId>(record, "form")?);
        let described = self.catalog.forms.get(form.index())?;
        if !self.fits(&described.parts, &[pointer, Wanted::Imm]) {
            return Diagnostic::error(Code::Role, format!("`{}` can't address the stack", described.name))
                .at(record.span_of("form"), "its parts must be a pointer's register, then an immediate")
                .into();
        }
        let (result, inputs) = ([pointer], [pointer, Wanted::Imm]);
        let add = Role { may_tie: true, ..Role::new(&result, &inputs) };
        let adjust = Role { may_write_states: true, ..add };
        let frame = Frame {
            stack_pointer: self
                .reserved(record, "stack_pointer")?
                .ok_or_else(|| record.lacks("stack_pointer"))?,
            frame_pointer: self.expander.required_index(record, "frame_pointer")?,
            base_pointer: self.expander.required_index(record, "base_pointer")?,
            align: record.power_of_two("align")?.ok_or_else(|| record.lacks("align"))?,
            return_address: self.expander.required_index(record, "return_address")?,
            return_address_pushed: record.flag("return_address_pushed")?,
            form,
            address: self.in_role(
                "address",
                record.required("address")?,
                Role::new(&result, &[Wanted::Operand(described.operand)]),
            )?,
            add: record.list("add", |inst| self.in_role("add", inst, add))?,
            scratch: self.reserved(record, "scratch")?,
            adjust: record.list("adjust", |inst| self.in_role("adjust", inst, adjust))?,
            realign: self.in_role("realign", record.required("realign")?, adjust)?,
            push: record.optional("push", |inst| self.in_role("push", inst, Role::new(&[], &result)))?,
            pop: record.optional("pop", |inst| self.in_role("pop", inst, Role::new(&result, &[])))?,
            exception_registers: self.expander.indices(record, "exception_registers")?,
            eh_return: record.optional("eh_return", |inst| {
                self.in_sequence_role("eh_return", inst, Control::Return, &[[Fixed, Fixed]])
            })?,
            eh_saved: self.expander.indices(record, "eh_saved")?,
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
            split_entry: record.optional("split_entry", |inst| {
                self.in_sequence_role("split_entry", inst, Control::Continues, &[[Imm, Imm]])
            })?,
            limit_offset: record.optional("limit_offset", Value::number)?,
            guard_offset: record.optional("guard_offset", Value::number)?,
            red_zone_types: record.list("red_zone_types", |ty| self.expander.ty(ty))?,
        };
        if frame.add.is_empty() {
            return invalid("`add` can't be empty", record.required("add")?.span).into();
        }
        record.both_or_neither("push", "pop")?;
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
        for (field, register) in
            [("frame_pointer", frame.frame_pointer), ("base_pointer", frame.base_pointer)]
        {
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

    fn reserved(&self, record: &Record<'a>, field: &str) -> Outcome<Option<RegId>> {
        let id: Option<RegId> = self.expander.optional_index(record, field)?;
        match id.map(|id| &self.catalog.registers[id.index()]) {
            Some(register) if register.bank.is_some() => {
                let error = invalid(format!("`{field}` must be a reserved register"), record.span_of(field));
                error.help(format!("remove `{}` from the `order` of its class", register.name)).into()
            }
            _ => Ok(id),
        }
    }

    pub(super) fn branches(&mut self) -> Outcome<Branches> {
        let record = &self.required_record(Class::Branches)?;
        let jump = Role { control: Control::Jump, ..Role::new(&[], &[Wanted::Label]) };
        record.required("table_entry")?;
        let base = record.required("table_base")?;
        let branches = Branches {
            jump: self.in_role("jump", record.required("jump")?, jump)?,
            far_jump: record.optional("far_jump", |inst| self.in_role("far_jump", inst, jump))?,
            nop: record.optional("nop", |inst| self.in_role("nop", inst, Role::new(&[], &[])))?,
            table_entry: self.optional_template(record, "table_entry", &["target", "table"])?,
            table_type: self.expander.integer_type(record.required("table_type")?)?,
            table_base: match self.expander.as_record(base)? {
                Some((_, Class::EntryValue)) => TableBase::EntryValue(self.expander.index(base)?),
                _ => base.keyword(&[("table", TableBase::Table), ("none", TableBase::None)])?,
            },
        };
        if let Some((_, inst)) =
            self.catalog.insts.iter().find(|(_, inst)| inst.delay_slot && branches.nop.is_none())
        {
            return Diagnostic::error(Code::MissingField, format!("`{}` doesn't set `nop`", record.name))
                .at(record.span, "delay slots need a filler")
                .also(self.expander.sources.span(&inst.origin), "this has one")
                .into();
        }
        Ok(branches)
    }
}
