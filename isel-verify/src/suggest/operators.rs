//! The instructions that the search may use, each as a function of its operands.

use dag_core::attrs::Ordering;
use dag_core::description::{Control, Description, Inst, Param, ParamKind};
use dag_core::expr::Query;
use dag_core::id::{ConditionId, HookId, ImmId, InstId};
use dag_core::meaning::{Ambient, Domain, Evaluator, Exact, Lane, Machine, Place, Value};
use dag_core::op::Op;
use dag_core::rule::Meaning;
use dag_core::ty::Ty;
use dag_core::{Mode, Target};
use isel_dsl::refute::circuit::{Circuit, Shape, Wire};

use super::function::{Function, MOST_BITS};

/// What a conditional branch gives: whether it is taken.
pub const BRANCH: Ty = Ty::VOID;

#[derive(Clone, Copy, PartialEq)]
pub enum Operand {
    /// A register or a state.
    Value(Ty),
    Immediate(ImmId),
    Symbol,
    Label,
    Condition(ConditionId),
}

/// One result of an instruction. One that takes a condition has an operator for each.
pub struct Operator {
    pub inst: InstId,
    pub cost: usize,
    pub operands: Vec<Operand>,
    pub ty: Ty,
    /// The position among the instruction's results.
    pub result: usize,
    pub function: Function,
}

/// Shorter instructions come first, and so win a tie.
pub fn operators(target: &Target, mode: Mode) -> Vec<Operator> {
    let description = &target.description;
    let mut operators = Vec::new();
    for (index, inst) in description.insts.iter().enumerate() {
        let id = InstId::new(index);
        let is_copy = description.classes.iter().any(|class| class.copy == id);
        if is_copy || !is_plain(description, inst) || !target.holds(&inst.guard, mode) {
            continue;
        }
        let takes_condition = inst.ins.iter().any(|input| input.kind == ParamKind::Condition);
        for condition in 0..if takes_condition { description.conditions.len() } else { 1 } {
            let results = if inst.control == Control::Branch { 1 } else { inst.outs.len() };
            operators.extend(
                (0..results).filter_map(|it| operator(description, id, ConditionId::new(condition), it)),
            );
        }
    }
    operators.sort_by_key(|operator| description[operator.inst].size);
    operators
}

/// One that overwrites a reserved register is a macro for the frame's use, and longer than it seems.
fn is_plain(description: &Description, inst: &Inst) -> bool {
    let only_computes = inst.control == Control::Continues && !inst.has_effect;
    (only_computes || inst.control == Control::Branch && inst.outs.is_empty())
        && !inst.reads_memory
        && !inst.calls
        && inst.clobbers.iter().all(|&register| description[register].bank.is_some())
}

fn operator(
    description: &Description,
    id: InstId,
    condition: ConditionId,
    result: usize,
) -> Option<Operator> {
    let (inst, circuit) = (&description[id], &Circuit::default());
    let mut evaluator = Evaluator::new(description, circuit, Surroundings::new(circuit));
    let (mut operands, mut wires, mut values) = (Vec::new(), Vec::new(), Vec::new());
    for &Param { kind, ty, .. } in &inst.ins {
        let operand = match kind {
            ParamKind::Register(_) | ParamKind::State(_) => Operand::Value(ty),
            ParamKind::Imm(imm) => Operand::Immediate(imm),
            ParamKind::Symbol => Operand::Symbol,
            ParamKind::Label => Operand::Label,
            ParamKind::Condition => Operand::Condition(condition),
            ParamKind::Operand(_) => return None,
        };
        let wire = circuit.input(MOST_BITS, Shape::Integer);
        values.push(match operand {
            Operand::Label => Value::scalar(ty, Lane::defined(circuit.bits(description.pointer.bits(), 0))),
            Operand::Condition(_) => evaluator.condition(condition),
            _ => unpack(description, ty, wire)?,
        });
        operands.push(operand);
        wires.push(wire);
    }
    let results = evaluator.instruction(id, &values).ok()?;
    let Surroundings { taken, undefined, is_closed, .. } = evaluator.machine;
    let (ty, wire) = match taken {
        Some(taken) => (BRANCH, taken),
        None => (inst.outs.get(result)?.ty, pack(results.get(result)?)?),
    };
    let function = Function::new(circuit, &wires, wire, undefined);
    is_closed.then_some(Operator {
        inst: id,
        cost: inst.cost.max(1) as usize,
        operands,
        ty,
        result,
        function,
    })
}

/// The value of a relocation, from the address of its symbol.
pub fn relocation(description: &Description, sem: &Meaning) -> Option<Function> {
    let circuit = &Circuit::default();
    let mut evaluator = Evaluator::new(description, circuit, Surroundings::new(circuit));
    let address = circuit.input(description.pointer.bits(), Shape::Integer);
    let results = evaluator.meaning(sem, &[Value::from_bits(description.pointer, address)]).ok()?;
    let function = Function::new(circuit, &[address], pack(results.first()?)?, evaluator.machine.undefined);
    evaluator.machine.is_closed.then_some(function)
}

/// The fields of a state lie side by side, the first lowest.
fn unpack<'c>(description: &Description, ty: Ty, wire: Wire<'c>) -> Option<Value<&'c Circuit>> {
    let Some(state) = ty.as_state() else {
        return (ty.bits() <= MOST_BITS).then(|| Value::from_bits(ty, wire.resize(ty.bits())));
    };
    let mut end = 0;
    let lanes = description[state].fields.iter().map(|(_, field)| {
        end += field.bits();
        (end <= MOST_BITS).then(|| Lane::defined(wire.extract(end - field.bits(), field.bits())))
    });
    Some(Value { ty, lanes: lanes.collect::<Option<_>>()? })
}

fn pack<'c>(value: &Value<&'c Circuit>) -> Option<Wire<'c>> {
    let lanes = value.lanes.iter().map(|lane| lane.bits);
    if lanes.clone().map(|bits| bits.width).sum::<u32>() > MOST_BITS {
        return None;
    }
    lanes.reduce(|low, high| low.below(high))
}

/// Notes what a meaning does besides giving results.
struct Surroundings<'c> {
    circuit: &'c Circuit,
    taken: Option<Wire<'c>>,
    undefined: Wire<'c>,
    /// It has used nothing but its operands.
    is_closed: bool,
}

impl<'c> Surroundings<'c> {
    fn new(circuit: &'c Circuit) -> Surroundings<'c> {
        Surroundings { circuit, taken: None, undefined: circuit.truth(false), is_closed: true }
    }

    fn outside(&mut self, width: u32) -> Wire<'c> {
        self.is_closed = false;
        self.circuit.unknown(width)
    }
}

impl<'c> Machine<&'c Circuit> for Surroundings<'c> {
    fn ambient(&mut self, _: Ambient, width: u32) -> Wire<'c> {
        self.outside(width)
    }

    fn unknown(&mut self, width: u32) -> Wire<'c> {
        self.circuit.unknown(width)
    }

    fn read(&mut self, place: Place<&'c Circuit>) -> Value<&'c Circuit> {
        Value::from_bits(place.ty, self.outside(place.ty.bits()))
    }

    fn write(&mut self, _: Place<&'c Circuit>, _: Value<&'c Circuit>) {
        self.is_closed = false;
    }

    fn fence(&mut self, _: Ordering) {
        self.is_closed = false;
    }

    fn transfer(&mut self, _: Op, taken: Wire<'c>, _: Option<Wire<'c>>) {
        self.taken = Some(self.taken.map_or(taken, |earlier| earlier | taken));
    }

    fn undefined_if(&mut self, condition: Wire<'c>) {
        self.undefined = self.undefined | condition;
    }

    fn immediate(&mut self, _: Op, _: ImmId, _: Wire<'c>, _: Wire<'c>) {}

    fn query(&mut self, _: Query, _: &Value<&'c Circuit>, _: Exact<&'c Circuit>) -> Exact<&'c Circuit> {
        Exact::unsigned(self.outside(1))
    }

    fn hook(&mut self, _: HookId, _: &[Exact<&'c Circuit>]) -> Exact<&'c Circuit> {
        Exact::unsigned(self.outside(1))
    }
}
