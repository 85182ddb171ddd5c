//! What the phases need from whoever owns the function.

use crate::graph::{Dag, NodeId, Value};
use crate::id::{BlockId, RuleId};
use crate::joint::Refusal;
use crate::ty::Ty;

/// What the phases are doing to a graph.
#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    /// The rules that begin at this step of the tables are about to be tried on a node.
    Searching { start: u32, node: NodeId },
    /// A joint pattern has matched these nodes, and is about to be fired on one of them.
    Joining { root: NodeId, parts: &'a [NodeId] },
    /// A joint pattern was tried from this node, in vain.
    Refused { rule: RuleId, node: NodeId, refusal: Refusal },
    /// A rule is about to rewrite a node.
    Fired { rule: RuleId, node: NodeId },
    /// A `match` rule makes an operand of the last rule fired.
    OperandMatched { rule: RuleId, value: Value },
    /// The result of the last rule fired couldn't be made, so the graph is as it was.
    Abandoned,
    /// A stage is over, or isn't run in this mode. After the last, the nodes are listed in order.
    Ended(Stage, &'a [NodeId]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Build,
    Combine,
    Lower,
    CombineLate,
    Select,
    Schedule,
}

pub trait Host {
    /// The address, made with [`Dag::symbol`], of read-only memory that holds this constant, naturally aligned.
    fn constant_pool(&mut self, dag: &mut Dag, ty: Ty, bits: u128) -> Value;

    /// The same for a wide vector whose blocks differ. Without an answer, rules put it together from its blocks.
    fn pool_blocks(&mut self, _dag: &mut Dag, _blocks: [u128; 2]) -> Option<Value> {
        None
    }

    /// Calls a library routine that has no side effects, with [`Dag::pure_call`]. `name` is not yet renamed by
    /// `runtime_names`. Gives nothing if the target can't make the call.
    fn runtime_call(&mut self, dag: &mut Dag, name: &str, arguments: &[Value], result: Ty) -> Option<Value>;

    /// Where the block goes if the `brcond` that ends it isn't taken. Changing this lets that branch be inverted.
    fn untaken_target(&mut self) -> Option<&mut BlockId> {
        None
    }

    #[inline]
    fn observe(&mut self, _dag: &Dag, _progress: Progress) {}

    /// Combining was cut short, which leaves correct code but means that some rules undo each other.
    fn out_of_fuel(&mut self, _last: RuleId) {}
}
