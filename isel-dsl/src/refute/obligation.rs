//! The claims of records: an `inverse` is the opposite, an `untied` twin means the same, and the instructions that
//! the code generator emits by itself do what it takes them to do.

use dag_core::attrs::Access;
use dag_core::description::{Description, Inst, Param, ParamKind, RegClass};
use dag_core::id::{ConditionId, FormId, InstId};
use dag_core::meaning::{Atomicity, Domain, Lane, Machine, Place, Unmodelled, Value};
use dag_core::op::Op;
use dag_core::rule::{Origin, Var, VarKind};
use dag_core::ty::Ty;

use super::circuit::{Circuit, Wire};
use super::claim::{Claim, Model};
use super::opaque::has_unknown_result;
use super::refinement::Refinement;
use super::trace::Symbolic;
use crate::Code;

/// A proof obligation: one thing that a description promises outside its rules.
pub struct Obligation<'d> {
    pub code: Code,
    pub origin: &'d Origin,
    /// The name of the record that must have the property. `role` says what it serves as, such as "the inverse of
    /// `BEQ`".
    pub name: &'d str,
    pub role: String,
    pub property: Property,
}

#[derive(Clone, Copy)]
pub enum Property {
    /// The second is the opposite of the first.
    Negates(ConditionId, ConditionId),
    Inverts(InstId, InstId),
    Replaces(InstId, InstId),
    /// One of the frame's forms is a sum.
    Offsets(FormId),
    /// The instruction performs the service, on at least this many bits.
    Performs(InstId, Service, u32),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Service {
    Copy,
    Spill,
    Reload,
    Add,
    Adjust,
    Realign,
    Jump,
    Nothing,
}

pub fn obligations(description: &Description) -> Vec<Obligation<'_>> {
    let mut obligations = Vec::new();
    let mut of_inst = |code, id: InstId, role: String, property| {
        obligations.push(Obligation {
            code,
            origin: &description[id].origin,
            name: &description[id].name,
            role,
            property,
        });
    };
    for (index, inst) in description.insts.iter().enumerate() {
        let (id, name) = (InstId::new(index), &inst.name);
        // When two instructions name each other, one check covers both.
        if let Some(inverse) =
            inst.inverse.filter(|&inverse| inverse >= id || description[inverse].inverse != Some(id))
        {
            of_inst(
                Code::WrongInverse,
                inverse,
                format!("the `inverse` of `{name}`"),
                Property::Inverts(id, inverse),
            );
        }
        for (field, twin) in
            [("untied", inst.untied), ("undelayed", inst.undelayed), ("superseded_by", inst.superseded_by)]
        {
            let Some(twin) = twin else { continue };
            of_inst(
                Code::WrongTwin,
                twin,
                format!("the `{field}` twin of `{name}`"),
                Property::Replaces(id, twin),
            );
        }
    }
    let mut serves = |id, service, bits, role| {
        of_inst(Code::WrongService, id, role, Property::Performs(id, service, bits))
    };
    let (frame, branches, pointer) = (&description.frame, &description.branches, description.pointer.bits());
    serves(branches.jump, Service::Jump, 0, "the `jump`".into());
    branches.far_jump.into_iter().for_each(|id| serves(id, Service::Jump, 0, "the `far_jump`".into()));
    branches.nop.into_iter().for_each(|id| serves(id, Service::Nothing, 0, "the `nop`".into()));

    if description.capabilities.has_frame {
        for (index, class) in description.classes.iter().enumerate() {
            // A subset has the same ones as its class.
            let moves = |class: &RegClass| (class.copy, class.spill, class.reload, class.types.clone());
            if description.classes[..index].iter().any(|earlier| moves(earlier) == moves(class)) {
                continue;
            }
            let bits = class.types.iter().map(|ty| ty.bits()).max().unwrap_or(0);
            let fields = [(class.copy, Service::Copy, "copy"), (class.spill, Service::Spill, "spill")];
            for (id, service, field) in fields.into_iter().chain([(class.reload, Service::Reload, "reload")])
            {
                serves(id, service, bits, format!("the `{field}` of `{}`", class.name));
            }
        }
        serves(frame.address, Service::Copy, pointer, "the frame's `address`".into());
        frame
            .realign
            .iter()
            .for_each(|&id| serves(id, Service::Realign, pointer, "the frame's `realign`".into()));
        frame.add.iter().for_each(|&id| serves(id, Service::Add, pointer, "the frame's `add`".into()));
        frame
            .adjust
            .iter()
            .for_each(|&id| serves(id, Service::Adjust, pointer, "the frame's `adjust`".into()));
        obligations.extend(frame.forms.iter().map(|&form| Obligation {
            code: Code::WrongService,
            origin: &description[form].origin,
            name: &description[form].name,
            role: "the frame's `form`".into(),
            property: Property::Offsets(form),
        }));
    }
    for (index, condition) in description.conditions.iter().enumerate() {
        let inverse = &description[condition.inverse];
        if inverse.inverse.index() != index || condition.inverse.index() >= index {
            obligations.push(Obligation {
                code: Code::WrongInverse,
                origin: &inverse.origin,
                name: &inverse.name,
                role: format!("the `inverse` of `{}`", condition.name),
                property: Property::Negates(ConditionId::new(index), condition.inverse),
            });
        }
    }
    obligations
}

impl Property {
    /// Whether the record that must have it says why its `sem` has to be taken on trust.
    pub fn is_trusted(self, description: &Description) -> bool {
        match self {
            Property::Inverts(_, id) | Property::Replaces(_, id) | Property::Performs(id, ..) => {
                description[id].trusted.is_some()
            }
            Property::Negates(..) | Property::Offsets(_) => false,
        }
    }

    /// What is wrong with the record, whatever its operands are.
    pub fn flaw(self, description: &Description) -> Option<String> {
        let overwrites = |states: u32| {
            let state = description.states.get(states.trailing_zeros() as usize)?;
            Some(format!("overwrites `{}`, which may be in use there", state.name))
        };
        match self {
            Property::Replaces(tied, twin) => {
                overwrites(description[twin].writes_states & !description[tied].writes_states)
            }
            Property::Performs(id, service, bits) => {
                let inst = &description[id];
                let narrowest = inst.sem.vars.iter().zip(&inst.ins).filter(|(_, param)| is_register(param));
                let narrowest =
                    narrowest.map(|(var, _)| var.ty).chain(registers(&inst.outs).map(|out| out.ty));
                match narrowest.map(|ty| ty.bits()).min() {
                    Some(moved) if moved < bits => Some(format!("handles {moved} bits of the {bits}")),
                    _ if matches!(service, Service::Adjust | Service::Realign | Service::Add) => None,
                    _ if id == description.frame.address => None,
                    _ => overwrites(inst.writes_states),
                }
            }
            _ => None,
        }
    }

    pub fn claim(self, description: &Description, model: Model) -> Result<Claim, Unmodelled> {
        let circuit = Circuit::default();
        let mut refinement = Refinement::new(description, &circuit, model, true);
        let (left, right) = match self {
            Property::Negates(condition, inverse) => {
                let ty = Ty::state(description[condition].state);
                let name = description[description[condition].state].name.clone();
                let state = refinement.input(&Var { name, ty, kind: VarKind::Value })?;
                let opposite = refinement.evaluator.holds(condition, &state)?.map(|bit| !bit);
                refinement.end_left_side();
                let truth = |lane| vec![Value::scalar(Ty::I1, lane)];
                (truth(opposite), truth(refinement.evaluator.holds(inverse, &state)?))
            }
            Property::Inverts(first, second) | Property::Replaces(first, second) => {
                if has_unknown_result(&description[first].sem) {
                    return Err(Unmodelled::Undescribed(description[first].name.clone()));
                }
                let inputs = inputs(&mut refinement, &description[first].ins)?;
                let left = register_results(&mut refinement, first, &inputs)?;
                if let (Property::Inverts(..), Some(exit)) =
                    (self, &mut refinement.evaluator.machine.trace.exit)
                {
                    exit.taken = !exit.taken;
                }
                refinement.end_left_side();
                (left, register_results(&mut refinement, second, &inputs)?)
            }
            Property::Offsets(form) => {
                let form = &description[form];
                let inputs = inputs(&mut refinement, &form.parts)?;
                let sum = arithmetic(&form.parts, &inputs, |base, offset| base + offset)?;
                refinement.end_left_side();
                (vec![sum], refinement.evaluator.meaning(&form.sem, &inputs)?.into_vec())
            }
            Property::Performs(id, service, _) => {
                let inputs = inputs(&mut refinement, &description[id].ins)?;
                let expected = service.perform(&mut refinement, &description[id], &inputs)?;
                refinement.end_left_side();
                (Vec::from_iter(expected), register_results(&mut refinement, id, &inputs)?)
            }
        };
        refinement.finish(&left, &right)
    }
}

impl Service {
    fn perform<'c>(
        self,
        refinement: &mut Refinement<'c>,
        inst: &Inst,
        inputs: &[Symbolic<'c>],
    ) -> Result<Option<Symbolic<'c>>, Unmodelled> {
        let (description, circuit) = (refinement.evaluator.description, refinement.evaluator.domain);
        let machine = &mut refinement.evaluator.machine;
        let slot = |ty| {
            let address = find(&inst.ins, inputs, |param| !is_register(param))?.lanes[0].bits;
            let access = Access { unaligned: description.misaligned.contains(&ty), ..Access::default() };
            Ok(Place { address, ty, access, atomicity: Atomicity::Plain })
        };
        Ok(match self {
            Service::Copy => Some(find(&inst.ins, inputs, |_| true)?.clone()),
            Service::Add | Service::Adjust => {
                Some(arithmetic(&inst.ins, inputs, |x, constant| x + constant)?)
            }
            Service::Realign => Some(arithmetic(&inst.ins, inputs, |x, mask| x & mask)?),
            Service::Reload => {
                let ty = inst.outs.first().ok_or(Unmodelled::Malformed)?.ty;
                Some(machine.read(slot(ty)?).in_memory_order(description.big_endian))
            }
            Service::Spill => {
                let value = find(&inst.ins, inputs, is_register)?;
                machine.write(slot(value.ty)?, value.in_memory_order(description.big_endian));
                None
            }
            Service::Jump => {
                let label = find(&inst.ins, inputs, |param| param.kind == ParamKind::Label)?;
                machine.transfer(Op::Br, circuit.truth(true), Some(label.lanes[0].bits));
                None
            }
            Service::Nothing => None,
        })
    }
}

fn is_register(param: &Param) -> bool {
    matches!(param.kind, ParamKind::Register(_))
}

fn registers(params: &[Param]) -> impl Iterator<Item = &Param> {
    params.iter().filter(|param| is_register(param))
}

fn find<'v, 'c>(
    params: &[Param],
    values: &'v [Symbolic<'c>],
    wanted: impl Fn(&Param) -> bool,
) -> Result<&'v Symbolic<'c>, Unmodelled> {
    Ok(&values[params.iter().position(wanted).ok_or(Unmodelled::Malformed)?])
}

/// Combines the register among `params` with the immediate.
fn arithmetic<'c>(
    params: &[Param],
    values: &[Symbolic<'c>],
    combine: fn(Wire<'c>, Wire<'c>) -> Wire<'c>,
) -> Result<Symbolic<'c>, Unmodelled> {
    let register = find(params, values, is_register)?;
    let (bits, constant) =
        (register.whole().bits, find(params, values, |param| !is_register(param))?.lanes[0].bits);
    Ok(Value::from_whole(register.ty, Lane::defined(combine(bits, constant.resize_signed(bits.width)))))
}

fn inputs<'c>(refinement: &mut Refinement<'c>, params: &[Param]) -> Result<Vec<Symbolic<'c>>, Unmodelled> {
    let input = |param: &Param| {
        let kind = match param.kind {
            ParamKind::Imm(imm) => VarKind::Const(Some(imm)),
            ParamKind::Label => VarKind::Label,
            ParamKind::Condition => return Ok(refinement.evaluator.condition(ConditionId(0))),
            _ => VarKind::Value,
        };
        refinement.input(&Var { name: param.name.clone(), ty: param.ty, kind })
    };
    params.iter().map(input).collect()
}

fn register_results<'c>(
    refinement: &mut Refinement<'c>,
    id: InstId,
    inputs: &[Symbolic<'c>],
) -> Result<Vec<Symbolic<'c>>, Unmodelled> {
    let ins = &refinement.evaluator.description[id].ins;
    if !ins.iter().map(|param| param.ty).eq(inputs.iter().map(|value| value.ty)) {
        return Err(Unmodelled::Malformed);
    }
    Ok(refinement
        .evaluator
        .instruction(id, inputs)?
        .into_iter()
        .filter(|value| value.ty.as_state().is_none())
        .collect())
}
