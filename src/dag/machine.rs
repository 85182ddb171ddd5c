//! Machine nodes: the target's instructions, and the forms and relocations among their operands.

use dag_core::description::{Description, Param, ParamKind};
use dag_core::graph::Role;
use dag_core::id::{FormId, InstId, RelocationId};
use dag_core::op::Op;
use dag_core::ty::{Ty, low_mask};
use dag_core::{Dag, Key, Value};

use super::operation::{Operation, Plan};
use super::{Error, Graph};
use crate::target::tables;

/// Whether the value is in no register, and so can only be an operand of a machine node.
pub(super) fn is_machine_operand(dag: &Dag, value: Value) -> bool {
    match dag.op(value) {
        Op::Immediate | Op::Form(_) | Op::Relocation(_) => true,
        Op::Symbol => dag.ty(value) == Ty::VOID,
        _ => false,
    }
}

/// What a machine node takes. Any other node gives `None`.
pub(super) fn parameters(description: &Description, op: Op) -> Option<Vec<Param>> {
    match op {
        Op::Machine(id) => Some(description[id].ins.clone()),
        Op::Form(id) => Some(description[id].parts.clone()),
        Op::Relocation(_) => Some(vec![Param::plain("s", ParamKind::Symbol, Ty::VOID)]),
        _ => None,
    }
}

impl Graph {
    pub(super) fn plan_machine_node(
        &mut self,
        operation: &Operation<'_>,
        mut operands: Vec<Value>,
    ) -> Result<Plan, Error> {
        let (target, name) = (self.target.clone(), operation.name);
        let description = &tables(&target).description;
        let plan = |op, results| Plan::pure(Key::new(op, Ty::VOID), results);
        let plan = if let Some(index) = description.insts.iter().position(|it| it.name == name) {
            let inst = &description.insts[index];
            if !tables(&target).holds(&inst.guard, self.mode()) {
                return Err(Error(format!("`{name}` isn't available with the target's default features")));
            }
            let role = match inst.reads_memory {
                _ if inst.has_effect || operation.volatile => Role::Effect,
                true => Role::Reads,
                false => Role::Pure,
            };
            Plan {
                role,
                ..plan(Op::Machine(InstId::new(index)), inst.outs.iter().map(|out| out.ty).collect())
            }
        } else if let Some(index) = description.forms.iter().position(|it| it.name == name) {
            plan(Op::Form(FormId::new(index)), vec![description[description.forms[index].operand].ty])
        } else if let Some(index) = description.relocations.iter().position(|it| it.name == name) {
            plan(Op::Relocation(RelocationId::new(index)), vec![description.relocations[index].ty])
        } else {
            return Err(Error(format!("there is no operation `{name}`")));
        };
        self.fit_operands(plan.key, &mut operands)?;
        Ok(Plan { operands, ..plan })
    }

    /// Turns constants and symbols into what a machine node holds in itself, and then checks all the operands.
    pub(super) fn fit_operands(&mut self, key: Key, operands: &mut [Value]) -> Result<(), Error> {
        for (param, operand) in
            parameters(self.description(), key.op).into_iter().flatten().zip(&mut *operands)
        {
            let fits = |number: &i128| {
                let magnitude = if *number < 0 { !number << 1 } else { *number };
                magnitude as u128 <= low_mask(param.ty.bits())
            };
            match param.kind {
                ParamKind::Imm(_) if let Some(number) = self.dag.as_signed(*operand).filter(fits) => {
                    *operand = self.dag.immediate(param.ty, number);
                }
                ParamKind::Symbol if self.dag.op(*operand) == Op::Symbol => {
                    *operand = self.dag.symbol_operand(self.dag[*operand].symbol(), 0);
                }
                _ => {}
            }
        }
        self.check_operands(key, operands)
    }

    pub(super) fn check_parameters(
        &self,
        name: &str,
        params: &[Param],
        operands: &[Value],
    ) -> Result<(), Error> {
        if params.len() != operands.len() {
            return Err(Error(format!(
                "`{name}` takes {} operands, but was given {}",
                params.len(),
                operands.len()
            )));
        }
        match params.iter().zip(operands).find(|&(param, &operand)| !self.accepts(param, operand)) {
            Some((param, _)) => {
                Err(Error(format!("`${}` of `{name}` must be {}", param.name, self.wanted_by(param))))
            }
            None => Ok(()),
        }
    }

    fn accepts(&self, param: &Param, operand: Value) -> bool {
        let (dag, has_type) = (&self.dag, self.dag.ty(operand) == param.ty);
        match (param.kind, dag.op(operand)) {
            (ParamKind::Register(_), _) => has_type && !is_machine_operand(dag, operand),
            (ParamKind::Imm(imm), Op::Immediate) => {
                has_type && tables(&self.target).imm_accepts(imm, dag[operand].signed(), self.mode())
            }
            (ParamKind::Imm(_), Op::Relocation(_)) => has_type,
            (ParamKind::Operand(wanted), Op::Form(form)) => self.description()[form].operand == wanted,
            (ParamKind::Symbol, Op::Symbol) => is_machine_operand(dag, operand),
            (ParamKind::Label, Op::Label) => true,
            _ => false,
        }
    }

    fn wanted_by(&self, param: &Param) -> String {
        let description = self.description();
        match param.kind {
            ParamKind::Register(_) => format!("a value of type {}", param.ty),
            ParamKind::Imm(imm) => format!("a constant that `{}` accepts", description[imm].name),
            ParamKind::Operand(operand) => format!("a form of `{}`", description[operand].name),
            ParamKind::State(_) | ParamKind::Condition => {
                "given by a rule, as every state and condition is".into()
            }
            ParamKind::Symbol => "a symbol".into(),
            ParamKind::Label => "a label".into(),
        }
    }
}
