//! Works out the node that an operation and its operands ask for, and checks their types.

use dag_core::graph::Role;
use dag_core::id::{CustomId, EntryValueId};
use dag_core::op::{Behaviour, Op};
use dag_core::ty::Ty;
use dag_core::{Key, Value};

use super::machine::{is_machine_operand, parameters};
use super::operation::{Operation, Plan};
use super::{Error, Graph};
use crate::target::tables;

impl Graph {
    pub(super) fn plan(&mut self, operation: &str, operands: &[super::Value]) -> Result<Plan, Error> {
        let (operands, operation) = (self.check_values(operands)?, Operation::parse(operation)?);
        let (description, name) = (self.description(), operation.name);
        let can_apply =
            |op: &Op| !matches!(op, Op::Const | Op::Unknown | Op::Symbol | Op::TlsSymbol | Op::View);
        let plan = if let Some(index) = description.customs.iter().position(|custom| custom.name == name) {
            let (key, custom) =
                (Key::new(Op::Custom(CustomId::new(index)), Ty::VOID), &description.customs[index]);
            Plan { role: Role::of(custom), ..Plan::pure(key, custom.results.clone()) }
        } else if let Some(index) = description.entry_values.iter().position(|entry| entry.name == name) {
            let key = Key::new(Op::EntryValue(EntryValueId::new(index)), Ty::VOID);
            Plan::pure(key, vec![description.entry_values[index].ty])
        } else if let Some(op) = Op::from_name(name).filter(can_apply) {
            self.plan_generic(op, &operation, &operands)?
        } else {
            return self.plan_machine_node(&operation, operands);
        };
        self.check_operands(plan.key, &operands)?;
        if plan.key.op.signature().is_some() {
            plan.results.iter().try_for_each(|&ty| self.register_type(ty).map(drop))?;
        }
        Ok(Plan { operands, ..plan })
    }

    fn plan_generic(&self, op: Op, operation: &Operation<'_>, operands: &[Value]) -> Result<Plan, Error> {
        let signature = op.signature().expect("the operation is generic");
        let mut key = self.dag.key_of(op, operands).with_access(operation.access);
        for (slot, &ty) in [&mut key.subject, &mut key.second].into_iter().zip(&operation.types) {
            *slot = ty;
        }
        key.access.unaligned &= !self.description().misaligned.contains(&key.subject);
        if operation.types.len() > 2 || !signature.admits(key.subject, key.second) {
            return Err(Error(format!("`{}` has types missing or wrong", key.display(self.description()))));
        }
        let (types, count) = self.dag.result_types_of(key);
        let plan = Plan::pure(key, types[..count].to_vec());
        Ok(match signature.behaviour {
            Behaviour::Reads if !operation.volatile => Plan { role: Role::Reads, ..plan },
            Behaviour::Reads | Behaviour::Effect => {
                let is_volatile_store = operation.volatile && matches!(op, Op::Store | Op::TruncStore);
                Plan { role: Role::Effect, is_volatile_store, ..plan }
            }
            _ => Plan { flags: operation.flags, ..plan },
        })
    }

    pub(super) fn check_operands(&self, key: Key, operands: &[Value]) -> Result<(), Error> {
        let (dag, target) = (&self.dag, tables(&self.target));
        let name = target.description.op_name(key.op);
        if let Some(params) = parameters(&target.description, key.op) {
            return self.check_parameters(name, &params, operands);
        }
        if let Some(operand) = operands.iter().find(|&&operand| is_machine_operand(dag, operand)) {
            return Err(Error(format!("`{name}` can't take {operand:?}, which is a part of an instruction")));
        }
        let wanted: Vec<Ty> = match (key.op, key.op.signature()) {
            (Op::Custom(id), _) => target.description[id].ins.iter().map(|&(ty, _)| ty).collect(),
            (_, signature) => {
                let slots = signature.map_or(&[][..], |signature| signature.operands);
                slots.iter().map(|&slot| key.slot_type(slot, dag.pointer(), dag.boolean())).collect()
            }
        };
        let given: Vec<Ty> = operands.iter().map(|&operand| dag.ty(operand)).collect();
        if given != wanted {
            return Err(Error(format!("`{name}` takes {wanted:?}, but was given {given:?}")));
        }
        let is_lane = |index: usize| {
            dag.as_constant(operands[index]).is_some_and(|lane| lane < given[0].lanes().into())
        };
        let has_constants = match key.op {
            Op::InsertLane => is_lane(2),
            Op::ExtractLane => is_lane(1),
            Op::Shuffle => dag.as_constant(operands[2]).is_some(),
            Op::Custom(id) => target.description[id].ins.iter().zip(operands).all(|(&(_, imm), &operand)| {
                imm.is_none_or(|imm| {
                    dag.as_signed(operand).is_some_and(|value| target.imm_accepts(imm, value, self.mode()))
                })
            }),
            _ => true,
        };
        has_constants
            .then_some(())
            .ok_or_else(|| Error(format!("an operand of `{name}` must be a constant in its range")))
    }
}
