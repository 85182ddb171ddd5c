//! Instructions, with what their meanings show about them.

use dag_core::description::{Control, Effect, Inst, Param, ParamKind};
use dag_core::id::{RegId, StateId};
use dag_core::op::Op;

use super::Describer;
use super::operands::operations;
use super::params::without_spans;
use super::statements::{statements, whole_register_writes};
use super::template::check_all_printed;
use crate::evaluate::invalid;
use crate::evaluate::{Class, Record, Site, Value};
use crate::failure::Outcome;

pub fn control_of(op: Op) -> Option<Control> {
    Some(match op {
        Op::Br => Control::Jump,
        Op::BrCond => Control::Branch,
        Op::BrInd => Control::IndirectJump,
        Op::Call => Control::Call,
        Op::TailCall => Control::TailCall,
        Op::Return => Control::Return,
        Op::Trap => Control::Trap,
        _ => return None,
    })
}

impl<'a> Describer<'_, 'a> {
    pub(super) fn inst(&mut self, record: &Record<'a>) -> Outcome<Inst> {
        let [mut ins, mut outs, temps] = self.inst_params(record)?;
        let sem = self.meaning(record, &mut ins, &mut outs, |_, _| true);
        let params: Vec<_> = outs.iter().chain(&ins).chain(&temps).collect();
        let asm = record.required("asm").and_then(|asm| {
            let template = self.template(asm, &params.iter().map(|(param, _)| param).collect::<Vec<_>>())?;
            // A finisher prints instructions itself.
            if self.finisher.is_none() {
                check_all_printed(&template, &params, outs.len(), asm.span)?;
            }
            Ok(template)
        });
        // A mistake in one doesn't hide a mistake in the other.
        let (sem, asm) = (self.evaluator.errors.pass(sem), self.evaluator.errors.pass(asm));
        let (sem, asm) = (sem?, asm?);

        let ops = operations(&sem);
        let mut controls = ops.iter().filter_map(|&op| control_of(op));
        let control = controls.next().unwrap_or(Control::Continues);
        if controls.next().is_some() {
            return invalid("an instruction transfers control at most once", record.span_of("sem")).into();
        }
        let is_effect = |&op: &Op| self.catalog.effect_of(op) != Effect::No;
        let implements = record.optional("implements", Value::string)?;
        let has_effect = outs.is_empty() || implements.is_some() || ops.iter().any(is_effect);
        let (clobbers, clobbered_states) = self.clobbers(record)?;
        let written = outs
            .iter()
            .filter_map(|(out, _)| if let ParamKind::State(state) = out.kind { Some(state) } else { None });
        let writes_states = written.chain(clobbered_states).fold(0, |states, state| states | 1 << state.0);
        let statements = statements(&asm);
        let lines = statements.len() as u32;
        let mut inst = Inst {
            name: record.owned_name(),
            origin: self.evaluator.origin(record),
            outs: without_spans(outs),
            ins: without_spans(ins),
            temps: without_spans(temps),
            asm: asm.into(),
            statements,
            whole_register_writes: 0,
            sem: sem.into(),
            clobbers,
            calls: record.flag("calls")?,
            writes_states,
            reads_memory: ops.iter().any(|&op| self.catalog.reads_memory(op)),
            has_effect,
            control,
            cost: record.count("cost")?.unwrap_or(lines),
            size: record.count("size")?.unwrap_or(lines.saturating_mul(self.instruction_size()?)),
            delay_slot: record.flag("delay_slot")?,
            forbidden_slot: record.flag("forbidden_slot")?,
            undelayed: self.evaluator.optional_index(record, "undelayed")?,
            superseded_by: self.evaluator.optional_index(record, "superseded_by")?,
            inverse: self.evaluator.optional_index(record, "inverse")?,
            range: record.optional("range", Value::number)?,
            untied: self.evaluator.optional_index(record, "untied")?,
            trusted: record.optional("trusted", Value::string)?,
            implements,
            unit: record.text_or("unit", "")?,
            guard: self.evaluator.guard(record, Site::InstGuard)?,
        };
        inst.whole_register_writes = whole_register_writes(&inst, &self.catalog.classes);
        for (field, is_set) in [
            ("delay_slot", inst.delay_slot),
            ("forbidden_slot", inst.forbidden_slot),
            ("range", inst.range.is_some()),
        ] {
            if is_set && control == Control::Continues {
                let message = format!("`{}` has a `{field}`, but its `sem` doesn't jump", inst.name);
                return invalid(message, record.span_of(field)).into();
            }
        }
        let is_plain = |param: &Param| matches!(param.kind, ParamKind::Register(_));
        if inst.implements.is_some() && (control != Control::Continues || !inst.params().all(is_plain)) {
            let message = "an instruction that `implements` a function has only registers as operands";
            return invalid(message, record.span_of("implements"))
                .note("its `sem` doesn't jump either")
                .into();
        }
        Ok(inst)
    }

    fn clobbers(&self, record: &Record<'a>) -> Outcome<(Vec<RegId>, Vec<StateId>)> {
        let (mut registers, mut states) = (Vec::new(), Vec::new());
        record.list("clobbers", |value| {
            if let Some((_, Class::State)) = self.evaluator.as_record(value)? {
                let state: StateId = self.evaluator.index(value)?;
                self.catalog.states.get(state.index())?;
                states.push(state);
            } else {
                registers.push(self.evaluator.index(value)?);
            }
            Ok(())
        })?;
        Ok((registers, states))
    }
}
