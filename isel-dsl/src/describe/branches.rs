//! The `Branches` record.

use dag_core::description::{Branches, Control, TableBase};

use super::Describer;
use super::roles::{Role, Wanted};
use crate::diagnostic::{Code, Diagnostic};
use crate::evaluate::Class;
use crate::failure::Outcome;

impl Describer<'_, '_> {
    pub(super) fn branches(&mut self) -> Outcome<Branches> {
        let record = &self.required_record(Class::Branches)?;
        let jump = Role { control: Control::Jump, ..Role::new(&[], &[Wanted::Label]) };
        let landing = Role { may_have_guard: true, ..Role::new(&[], &[]) };
        let pointer = [self.pointer_register()];
        let table_jump = Role { control: Control::IndirectJump, ins: &pointer, ..landing };
        record.required("table_entry")?;
        let base = record.required("table_base")?;
        let branches = Branches {
            jump: self.in_role("jump", record.required("jump")?, jump)?,
            far_jump: record.optional("far_jump", |inst| self.in_role("far_jump", inst, jump))?,
            nop: record.optional("nop", |inst| self.in_role("nop", inst, Role::new(&[], &[])))?,
            landing: record.optional("landing", |inst| self.in_role("landing", inst, landing))?,
            table_jump: record.optional("table_jump", |inst| self.in_role("table_jump", inst, table_jump))?,
            table_entry: self.optional_template(record, "table_entry", &["target", "table"])?,
            table_type: self.evaluator.integer_type(record.required("table_type")?)?,
            table_space: record.optional("table_space", crate::evaluate::Value::number)?.unwrap_or(0),
            table_base: match self.evaluator.as_record(base)? {
                Some((_, Class::EntryValue)) => TableBase::EntryValue(self.evaluator.index(base)?),
                _ => base.keyword(&[("table", TableBase::Table), ("none", TableBase::None)])?,
            },
        };
        if let Some((_, inst)) = self
            .catalog
            .insts
            .iter()
            .find(|(_, inst)| (inst.delay_slot || inst.forbidden_slot) && branches.nop.is_none())
        {
            return Diagnostic::error(Code::MissingField, format!("`{}` doesn't set `nop`", record.name))
                .at(record.span, "delay slots need a filler")
                .also(self.evaluator.sources.span(&inst.origin), "this has one")
                .into();
        }
        Ok(branches)
    }
}
