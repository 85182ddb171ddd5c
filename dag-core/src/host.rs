//! What the phases need from whoever owns the function.

use crate::graph::{Dag, NodeId, Value};
use crate::id::RuleId;
use crate::ty::Ty;

pub trait Host {
    /// The address, made with [`Dag::symbol`], of read-only memory that holds this constant, naturally aligned.
    fn constant_pool(&mut self, dag: &mut Dag, ty: Ty, bits: u128) -> Value;

    /// Calls a library routine that has no side effects, with [`Dag::pure_call`]. `name` is not yet renamed by
    /// `runtime_names`. Gives nothing if the target can't make the call.
    fn runtime_call(&mut self, dag: &mut Dag, name: &str, arguments: &[Value], result: Ty) -> Option<Value>;

    /// A rule is about to rewrite a node.
    #[inline]
    fn rule_fired(&mut self, _dag: &Dag, _rule: RuleId, _node: NodeId) {}

    /// Combining was cut short, which leaves correct code but means that some rules undo each other.
    fn out_of_fuel(&mut self, _last: RuleId) {}
}
