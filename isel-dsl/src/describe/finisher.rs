//! The `Finisher` record, and what a target that has one goes without.

use dag_core::description::{Branches, Control, Finisher, Frame, TableBase};
use dag_core::id::{InstId, RegId};

use super::Describer;
use super::roles::{Role, Wanted};
use crate::diagnostic::{Code, Diagnostic};
use crate::evaluate::{Class, Evaluator, Value};
use crate::failure::Outcome;

/// In place of an instruction that only the shared code generator would make.
pub const NO_INST: InstId = InstId(u16::MAX);

pub fn finisher(evaluator: &Evaluator) -> Outcome<Option<Finisher>> {
    let Some(record) = evaluator.single(Class::Finisher)? else { return Ok(None) };
    let unused =
        [Class::Frame, Class::Convention].into_iter().flat_map(|class| evaluator.records_of(class)).next();
    if let Some(unused) = unused {
        return Diagnostic::error(
            Code::NotAllowed,
            format!("a target with a finisher has no use for `{}`", unused.name),
        )
        .at(unused.span, "")
        .also(record.span, "this lays out frames and calls itself")
        .into();
    }
    Ok(Some(Finisher {
        name: record.required("name")?.string()?,
        kernel: record.required("kernel")?.string()?,
        argument_space: record.required("argument_space")?.number()?,
        argument_offset: record.count("argument_offset")?.unwrap_or(0),
        stack_space: record.optional("stack_space", Value::number)?.unwrap_or(0),
        read_only: record.list("read_only", Value::number)?,
        object: None,
    }))
}

impl Describer<'_, '_> {
    /// A frame that names nothing.
    pub(super) fn no_frame(&self) -> Frame {
        Frame { align: self.catalog.pointer.bytes(), return_address: RegId(u16::MAX), ..Frame::default() }
    }

    pub(super) fn only_jump(&self) -> Outcome<Branches> {
        let record = self.required_record(Class::Finisher)?;
        let role = Role { control: Control::Jump, ..Role::new(&[], &[Wanted::Label]) };
        Ok(Branches {
            landing: None,
            table_jump: None,
            table_space: 0,
            jump: self.in_role("jump", record.required("jump")?, role)?,
            far_jump: None,
            nop: None,
            table_entry: Default::default(),
            table_type: self.catalog.pointer,
            table_base: TableBase::None,
        })
    }
}
