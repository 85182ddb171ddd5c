//! What a meaning needs of its surroundings.

use super::{Bits, Domain, Exact, Value};
use crate::attrs::{Access, Ordering};
use crate::expr::Query;
use crate::expr::SizeGoal;
use crate::id::{CustomId, EntryValueId, FeatureId, HookId, ImmId, RegId};
use crate::op::Op;
use crate::ty::Ty;

/// A value that a meaning reads without being given it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ambient {
    Register(RegId),
    EntryValue(EntryValueId),
    ThreadPointer,
    Feature(FeatureId),
    Pic,
    SizeGoal(SizeGoal),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Atomicity {
    Plain,
    Atomic,
    /// One half of an indivisible read and write.
    Update,
}

/// Where, and how, memory is accessed.
#[derive(Clone, Copy, Debug)]
pub struct Place<D: Domain> {
    pub address: Bits<D>,
    /// The type in memory.
    pub ty: Ty,
    pub access: Access,
    pub atomicity: Atomicity,
}

/// One `(unknown)` in the `sem` of a `Node`.
#[derive(Clone, Debug)]
pub struct NodeUnknown<D: Domain> {
    pub node: CustomId,
    /// How many the `sem` has had before it.
    pub number: u32,
    pub inputs: Vec<Value<D>>,
    pub ty: Ty,
}

/// Memory, control and the other surroundings of a meaning. Calls come in the order of evaluation.
pub trait Machine<D: Domain> {
    fn ambient(&mut self, what: Ambient, width: u32) -> Bits<D>;

    /// Any value, unrelated to earlier ones.
    fn unknown(&mut self, width: u32) -> Bits<D>;

    /// The value of an `(unknown)` that stands for a function of its node's inputs. Otherwise it is any value.
    fn opaque_value(&mut self, _unknown: NodeUnknown<D>) -> Option<Value<D>> {
        None
    }

    /// A `Node` or an instruction is about to be evaluated. It may have an effect that its `sem` doesn't describe.
    fn enter(&mut self, _op: Op, _inputs: &[Value<D>]) {}

    /// Values are in memory order; see `Value::in_memory_order`.
    fn read(&mut self, place: Place<D>) -> Value<D>;

    fn write(&mut self, place: Place<D>, value: Value<D>);

    fn fence(&mut self, ordering: Ordering);

    /// A branch, call, return or trap, which happens where `taken` is set. A label is given by its number.
    fn transfer(&mut self, op: Op, taken: Bits<D>, target: Option<Bits<D>>);

    fn undefined_if(&mut self, condition: Bits<D>);

    /// An operand of `user` must be one that `imm` accepts.
    fn immediate(&mut self, user: Op, imm: ImmId, value: Bits<D>, accepted: Bits<D>);

    /// What a guard's query gives.
    fn query(&mut self, query: Query, value: &Value<D>, argument: Exact<D>) -> Exact<D>;

    fn hook(&mut self, hook: HookId, arguments: &[Exact<D>]) -> Exact<D>;
}
