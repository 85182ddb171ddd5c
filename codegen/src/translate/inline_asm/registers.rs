//! Registers that the IR names: in constraints, in clobbers, and as register variables.

use dag_core::description::Description;
use dag_core::id::RegId;
use llvm_reader::{self as ir, ValueKind};
use machine::mir::Opcode;

use super::Statement;
use crate::legalise::{Upper, Val};
use crate::select::Source;
use crate::translate::Translator;

fn is_spelled(name: &str, other: &str) -> bool {
    let is_sigil = |first: char| !first.is_ascii_alphanumeric();
    name.trim_start_matches(is_sigil).eq_ignore_ascii_case(other.trim_start_matches(is_sigil))
}

/// The register that has this name at some width, as an alias or as its record's, or that has this DWARF number.
pub(super) fn register_named(description: &Description, name: &str) -> Option<RegId> {
    let registers = || description.registers.iter();
    let spelled = registers().position(|register| {
        register
            .asm
            .iter()
            .map(|(_, other)| other)
            .chain(&register.aliases)
            .any(|other| is_spelled(name, other))
    });
    let called = || registers().position(|register| register.name == name);
    let numbered = || {
        let number = name.trim_start_matches('$').parse().ok()?;
        registers().position(|register| register.dwarf.first() == Some(&number))
    };
    spelled.or_else(called).or_else(numbered).map(RegId::new)
}

impl Translator<'_> {
    /// The registers that a clobber overwrites, in whole or in part.
    pub(super) fn clobbered_by(&self, name: &str) -> Result<Vec<RegId>, String> {
        let (description, spelled) = (self.description, name.escape_debug());
        let Some(register) = register_named(description, name) else {
            // No state outlives the rule that sets it, so assembly may overwrite any.
            let is_state = description.states.iter().any(|state| is_spelled(name, &state.name));
            if is_state || self.unit.requests.architecture.is_status_register(name) {
                return Ok(Vec::new());
            }
            return Err(format!(
                "this inline assembly overwrites `{spelled}`, and the target has no `Register` with that name or alias"
            ));
        };
        let overlapping: Vec<RegId> = description.overlapping(register).collect();
        let saved = &description.conventions[usize::from(self.legaliser.host.mir.convention)].saved;
        let cannot_be_saved = |other: &RegId| {
            description[*other].bank.is_none()
                && *other != description.frame.return_address
                && saved.contains(other)
        };
        if overlapping.iter().any(cannot_be_saved) {
            return Err(format!("this inline assembly overwrites `{spelled}`, which the target can't save"));
        }
        // A register that only groups allocated ones is left out, since listing it would clobber all of them.
        let adds_nothing = |&other: &RegId| {
            description
                .overlapping(other)
                .all(|it| description[it].bank.is_none() || overlapping.contains(&it))
        };
        Ok(overlapping.iter().copied().filter(adds_nothing).collect())
    }

    /// Whether the register is never allocated here, and a word can be copied to and from it.
    pub(super) fn is_reserved_word(&self, register: RegId) -> bool {
        let (description, frame) = (self.description, &self.description.frame);
        let words = description.class_of(self.legaliser.pointer).map(|class| description[class].bank);
        match description[register].bank {
            Some(bank) => {
                Some(bank) == words
                    && !self.legaliser.target.holds(&description[register].guard, self.legaliser.mode)
            }
            None => {
                Some(register) != frame.scratch
                    && register != frame.return_address
                    && description[register].constant.is_none()
                    && description.overlapping(register).count() == 1
            }
        }
    }

    pub(crate) fn read_register(&mut self, name: ir::Value, ty: ir::Type) -> Option<Val> {
        let register = self.register_of_variable(name)?;
        let node = if register == self.description.frame.frame_pointer {
            self.pseudo(Opcode::FrameAddress, &[], &[self.legaliser.pointer])
        } else {
            let (sources, results) = (vec![Source::FixedResult(register)], vec![self.legaliser.pointer]);
            self.finish_statement(Statement { sources, results, ..Statement::default() })
        };
        Some(self.legaliser.int_cast(
            &Val::single(self.legaliser.pointer_type(), node.value(), Upper::Any),
            ty,
            Upper::Zero,
        ))
    }

    pub(crate) fn write_register(&mut self, name: ir::Value, value: ir::Value) {
        let Some(register) = self.register_of_variable(name) else { return };
        if register == self.description.frame.frame_pointer {
            return self.legaliser.unsupported("writing the frame pointer");
        }
        let value = self.get(value);
        let (sources, inputs) = (
            vec![Source::FixedInput(register)],
            self.legaliser.int_cast(&value, self.legaliser.pointer_type(), Upper::Zero).parts,
        );
        self.finish_statement(Statement { sources, inputs, ..Statement::default() });
    }

    fn register_of_variable(&mut self, name: ir::Value) -> Option<RegId> {
        let name = match name.kind {
            ValueKind::Metadata(text) => self.module.metadata_string(text).unwrap_or_default(),
            _ => "".into(),
        };
        let is_steady = |&it: &RegId| it == self.description.frame.frame_pointer || self.is_reserved_word(it);
        let register = register_named(self.description, &name).filter(is_steady);
        if register.is_none() {
            self.legaliser.fail(format_args!(
                "a global register variable needs a reserved register, which `{}` is not",
                name.escape_debug()
            ));
        }
        register
    }
}
