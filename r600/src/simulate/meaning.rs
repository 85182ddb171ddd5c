//! Runs one instruction for one work item, by evaluating its `sem`.

use dag_core::attrs::Ordering;
use dag_core::description::Description;
use dag_core::expr::Query;
use dag_core::id::{HookId, ImmId, InstId};
use dag_core::meaning::{Ambient, Bits, Concrete, Domain, Evaluator, Exact, Machine, Place, Value};
use dag_core::op::Op;
use dag_core::ty::Ty;
use smallvec::SmallVec;

use super::memory::{Memory, Space, UNSET};

/// The result, or for a predicate whether it holds. Any memory that the instruction touches is in `space`.
pub fn evaluate(
    description: &Description,
    opcode: InstId,
    sources: &[u32],
    memory: &mut Memory,
    space: Space,
) -> Result<u32, String> {
    let input = |(index, param): (usize, &dag_core::description::Param)| match sources.get(index) {
        Some(&bits) => Value::constant(Concrete, param.ty, bits.into()),
        None => Value::constant(Concrete, Ty::I16, 0),
    };
    let inputs: SmallVec<[_; 3]> = description[opcode].ins.iter().enumerate().map(input).collect();
    let mut evaluator =
        Evaluator::new(description, Concrete, Surroundings { memory, space, taken: false, fault: None });
    let results =
        evaluator.instruction(opcode, &inputs).map_err(|why| format!("this has no meaning: {why}"))?;
    let Surroundings { taken, fault, .. } = evaluator.machine;
    fault.map_or(Ok(results.first().map_or(taken.into(), |result| result.whole().bits.raw as u32)), Err)
}

struct Surroundings<'a> {
    memory: &'a mut Memory,
    space: Space,
    taken: bool,
    fault: Option<String>,
}

impl Surroundings<'_> {
    fn note<T: Default>(&mut self, outcome: Result<T, String>) -> T {
        outcome.unwrap_or_else(|fault| {
            self.fault.get_or_insert(fault);
            T::default()
        })
    }

    fn refuse(&mut self, what: &str) -> Exact<Concrete> {
        self.note::<()>(Err(format!("the meaning of this instruction depends on {what}")));
        Exact::signed(Concrete.bits(32, 0))
    }
}

impl Machine<Concrete> for Surroundings<'_> {
    fn ambient(&mut self, _: Ambient, width: u32) -> Bits<Concrete> {
        self.refuse("more than its sources").wrapped(width)
    }

    fn unknown(&mut self, width: u32) -> Bits<Concrete> {
        Concrete.bits(32, UNSET.into()).resize(width)
    }

    fn read(&mut self, place: Place<Concrete>) -> Value<Concrete> {
        let outcome = self.memory.read(self.space, place.address.raw as u32, place.ty.bytes().min(4));
        Value::constant(Concrete, place.ty, self.note(outcome).into())
    }

    fn write(&mut self, place: Place<Concrete>, value: Value<Concrete>) {
        let bits = value.whole().bits.raw as u32;
        let outcome = self.memory.write(self.space, place.address.raw as u32, place.ty.bytes().min(4), bits);
        self.note(outcome);
    }

    fn fence(&mut self, _: Ordering) {}

    fn transfer(&mut self, _: Op, taken: Bits<Concrete>, _: Option<Bits<Concrete>>) {
        self.taken = taken.raw != 0;
    }

    fn undefined_if(&mut self, condition: Bits<Concrete>) {
        if condition.raw != 0 {
            self.note::<()>(Err("this instruction is undefined for its sources".into()));
        }
    }

    fn immediate(&mut self, _: Op, _: ImmId, _: Bits<Concrete>, accepted: Bits<Concrete>) {
        self.undefined_if(!accepted);
    }

    fn query(&mut self, _: Query, _: &Value<Concrete>, _: Exact<Concrete>) -> Exact<Concrete> {
        self.refuse("what the compiler knows")
    }

    fn hook(&mut self, _: HookId, _: &[Exact<Concrete>]) -> Exact<Concrete> {
        self.refuse("a Rust function")
    }
}
