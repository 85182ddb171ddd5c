//! What each encoded instruction does: what its `does` states, or else what follows from its `sem`.

use assembly::hardware::{Action, Behaviour, Computed, Holder, Input, ResultSlot};
use assembly::set::{self, InstructionId, Kind};
use dag_core::description::{Inst, Param, ParamKind};
use dag_core::id::{ClassId, ConditionId, InstId, OperandId, StateId, VarId};
use dag_core::op::Op;
use dag_core::rule::{Node, Step, Term, Var, VarKind};
use dag_core::ty::Ty;

use super::SetBuilder;
use super::operands::Operands;
use crate::evaluate::{Class, Record, Value, invalid};
use crate::failure::Outcome;
use crate::program::Restated;
use crate::typing;

impl<'b, 'a> SetBuilder<'b, 'a> {
    /// It gives nothing for an instruction that has neither a `does` nor a `sem` that tells all.
    pub(super) fn behaviour(
        &mut self,
        record: &Record<'a>,
        operands: &Operands<'b, 'a>,
    ) -> Outcome<Option<Behaviour>> {
        let id = (record.class == Some(Class::Inst)).then(|| InstId::new(record.index));
        let inst = id.map(|id| &self.description[id]);
        let cycles = record.optional("cycles", cycles)?.unwrap_or([inst.map_or(1, |it| it.cost); 2]);
        let promised = id.map(|id| self.promised(id, operands)).transpose()?.flatten();
        let Some(does) = record.value("does")? else {
            return Ok(promised.map(|behaviour| Behaviour { cycles, ..behaviour }));
        };
        let params = match inst {
            Some(inst) => inst.params().cloned().collect(),
            None => self.declared_params(operands),
        };
        let mut named = Vec::new();
        for param in params {
            named.extend(self.input(&param, &param.name, operands)?.map(|input| (param, input)));
        }
        let mut behaviour = typing::behaviour(self.evaluator, self.catalog, does, named)?;
        self.keep_testable_conditions(&mut behaviour);
        if let Some(promised) = promised {
            let instruction = InstructionId::new(self.set.instructions.len());
            self.restated.push(Restated {
                instruction,
                promised,
                sem: record.span_of("sem"),
                does: does.span,
            });
        }
        Ok(Some(Behaviour { cycles, ..behaviour }))
    }

    pub(super) fn form_value(
        &mut self,
        record: &Record<'a>,
        operands: &Operands<'b, 'a>,
    ) -> Outcome<Option<Computed>> {
        if record.class == Some(Class::Form) {
            return self.form_over(record, "", operands);
        }
        let Some(sem) = record.value("sem")? else { return Ok(None) };
        let params = self.declared_params(operands);
        let inputs = params.iter().map(|param| self.input(param, &param.name, operands));
        let inputs = inputs.collect::<Outcome<Option<Vec<_>>>>()?;
        let mut ins = Vec::from_iter(params.into_iter().map(|param| (param, record.span_of("operands"))));
        let mut value = [(Param::plain("value", ParamKind::Symbol, self.description.pointer), sem.span)];
        let meaning = typing::meaning(self.evaluator, self.catalog, sem, &mut ins, &mut value)?;
        Ok(inputs.map(|inputs| Computed { inputs, meaning }))
    }

    /// The value of a `Form`, whose parts have `prefix` before their names.
    fn form_over(
        &self,
        form: &Record<'a>,
        prefix: &str,
        operands: &Operands<'b, 'a>,
    ) -> Outcome<Option<Computed>> {
        let form = &self.description.forms[form.index];
        let inputs =
            form.parts.iter().map(|part| self.input(part, &format!("{prefix}{}", part.name), operands));
        let inputs = inputs.collect::<Outcome<Option<Vec<_>>>>()?;
        Ok(inputs.map(|inputs| Computed { inputs, meaning: (*form.sem).clone() }))
    }

    /// The operands of an `AsmInst` or an `AsmForm`, as a meaning sees them.
    fn declared_params(&self, operands: &Operands<'b, 'a>) -> Vec<Param> {
        let pointer = self.description.pointer;
        let of_operand = |operand: usize| self.description.operands.get(operand).map_or(pointer, |it| it.ty);
        let describe = |set::Param { name, kind }: &set::Param| {
            let (kind, ty) = match *kind {
                Kind::Register(numbering) => {
                    match self.class_numberings.iter().position(|&it| it == Some(numbering)) {
                        Some(class) => (ParamKind::Register(ClassId::new(class)), Ty::VOID),
                        None => {
                            let bits = Some(self.set[numbering].bits).filter(|bits| (1..=128).contains(bits));
                            (ParamKind::Symbol, bits.map_or(pointer, |bits| Ty::int(bits.into())))
                        }
                    }
                }
                Kind::Immediate(imm) => (ParamKind::Imm(imm), self.description[imm].ty),
                Kind::Symbol | Kind::Label => (ParamKind::Symbol, pointer),
                Kind::Condition => (ParamKind::Condition, Ty::VOID),
                Kind::Operand { operand, .. } => (ParamKind::Symbol, of_operand(operand.index())),
            };
            Param::plain(name, kind, ty)
        };
        let whole = operands.split.iter().map(|(name, form)| {
            let operand: OperandId = self.description.forms[form.index].operand;
            Param::plain(name, ParamKind::Operand(operand), self.description[operand].ty)
        });
        operands.params.iter().filter(|param| !param.name.contains('.')).map(describe).chain(whole).collect()
    }

    /// Where a decoded instruction has an operand, if its bits tell.
    fn input(&self, param: &Param, name: &str, operands: &Operands<'b, 'a>) -> Outcome<Option<Input>> {
        if let Some((_, form)) = operands.split.iter().find(|(split, _)| split == name) {
            return Ok(self.form_over(form, &format!("{name}."), operands)?.map(Box::new).map(Input::Parts));
        }
        let Some(&(_, slot)) = operands.names.iter().find(|(known, _)| known == name) else {
            return Ok(match param.kind {
                ParamKind::State(state) => Some(Input::Held(Holder::State(state))),
                _ => param.fixed.map(|register| Input::Held(Holder::Register(register))),
            });
        };
        Ok(Some(match operands.params[usize::from(slot)].kind {
            Kind::Register(_) => Input::Held(Holder::Slot(slot)),
            Kind::Operand { .. } => Input::Operand(slot),
            Kind::Condition => {
                let conditions = self.conditions(operands)?.into_iter();
                Input::Condition(
                    slot,
                    conditions.map(|(it, number)| (number, ConditionId::new(it.index))).collect(),
                )
            }
            Kind::Immediate(_) | Kind::Symbol | Kind::Label => Input::Number(slot),
        }))
    }

    /// The conditions of different states may have the same numbers.
    fn keep_testable_conditions(&self, behaviour: &mut Behaviour) {
        let states = Vec::from_iter(behaviour.vars.iter().filter_map(|var| var.ty.as_state()));
        for (_, input) in &mut behaviour.inputs {
            if let Input::Condition(_, conditions) = input {
                conditions.retain(|&(_, condition)| states.contains(&self.description[condition].state));
            }
        }
    }

    /// What follows from the `sem` and the `clobbers` of an `Inst`.
    fn promised(&self, id: InstId, operands: &Operands<'b, 'a>) -> Outcome<Option<Behaviour>> {
        let inst = &self.description[id];
        // Its bits may also serve a wider class, of which its `sem` says nothing.
        let is_narrow = |it: &Param| matches!(it.kind, ParamKind::Register(class) if self.description[class].sign_extended);
        // The simulator has no registers for wide vectors.
        if inst.params().any(|it| is_narrow(it) || it.ty.is_wide())
            || inst.calls
            || inst.implements.is_some() && inst.outs.is_empty()
        {
            return Ok(None);
        }
        let mut inputs = Vec::new();
        for param in inst.params() {
            // The text may show only one of two operands that are tied.
            let tied = inst.outs.iter().filter_map(|out| Some((out, &inst.ins[usize::from(out.tied?)])));
            let partner =
                tied.flat_map(|(out, input)| [(out, input), (input, out)]).find(|it| it.0.name == param.name);
            let names = [Some(param), partner.map(|it| it.1)].into_iter().flatten();
            let found = names.map(|it| self.input(it, &it.name, operands)).collect::<Outcome<Vec<_>>>()?;
            let Some(input) = found.into_iter().flatten().next() else { return Ok(None) };
            inputs.push(input);
        }
        Ok(Some(self.running(id, inst, inputs)))
    }

    /// `inputs` has one for each parameter of `inst`.
    fn running(&self, id: InstId, inst: &Inst, mut inputs: Vec<Input>) -> Behaviour {
        let holder = |input: Input| if let Input::Held(holder) = input { Some(holder) } else { None };
        let temps = inputs.split_off(inst.outs.len() + inst.ins.len());
        let ins = inputs.split_off(inst.outs.len());
        let slot =
            |input: &Input| if let Input::Held(Holder::Slot(slot)) = *input { Some(slot) } else { None };
        let result_slot = |(out, input): (&Param, &Input)| {
            let tied = out.tied.and_then(|tied| slot(&ins[usize::from(tied)]));
            Some(ResultSlot { slot: slot(input)?, tied, early: out.early })
        };
        let results = inst.outs.iter().zip(&inputs).filter_map(result_slot).collect();
        let result = |out: usize| VarId::new(ins.len() + out);
        let node = Node {
            op: Op::Machine(id),
            subject: Ty::VOID,
            results: inst.outs.iter().map(|out| out.ty).collect(),
            taken: 0,
            operands: (0..ins.len()).map(|input| Term::Var(VarId::new(input))).collect(),
            flags: Default::default(),
            access: Default::default(),
            one_use: false,
            name: None,
        };
        let names = (0..inst.outs.len()).map(|out| Some(result(out))).collect();
        let states = (0..self.description.states.len()).filter(|state| inst.writes_states >> state & 1 != 0);
        let clobbered = states.map(|state| Holder::State(StateId::new(state)));
        let clobbered = clobbered.chain(inst.clobbers.iter().copied().map(Holder::Register));
        let mut actions =
            Vec::from_iter(clobbered.chain(temps.into_iter().filter_map(holder)).map(Action::Clobber));
        actions.push(Action::Evaluate(Step { names, term: Term::Node(Box::new(node)) }));
        actions.extend(inputs.into_iter().enumerate().filter_map(|(out, input)| {
            let zeroes_upper = inst.zeroes_upper(self.description, out);
            Some(Action::Set { holder: holder(input)?, value: Term::Var(result(out)), zeroes_upper })
        }));
        let var = |param: &Param| Var { name: String::new(), ty: param.ty, kind: VarKind::Value };
        Behaviour {
            vars: inst.ins.iter().chain(&inst.outs).map(var).collect(),
            inputs: (0..).map(VarId::new).zip(ins).collect(),
            actions,
            results,
            ..Behaviour::default()
        }
    }
}

fn cycles(value: &Value) -> Outcome<[u32; 2]> {
    let count = |value: &Value| value.number::<u16>().map(u32::from);
    match value.elements() {
        [always] => Ok([count(always)?; 2]),
        [onward, taken] => Ok([count(onward)?, count(taken)?]),
        _ => invalid("this is one number, or one for going on and one for jumping", value.span).into(),
    }
}
