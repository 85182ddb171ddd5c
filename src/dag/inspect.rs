//! Questions about a graph.

use dag_core::graph::Divergence;
use dag_core::op::Op;

use super::{Graph, Node, Value};

impl Graph {
    /// The nodes that are in the graph, in no particular order.
    pub fn nodes(&self) -> Vec<Node> {
        self.dag.nodes().map(Node).collect()
    }

    /// The name of a node's operation, or of the instruction or form that selection made of it.
    pub fn operation(&self, node: Node) -> &str {
        self.description().op_name(self.dag[node.0].op())
    }

    /// A node's operands. Those of an instruction are in the order of its `ins`.
    pub fn operands(&self, node: Node) -> Vec<Value> {
        self.dag.operands(node.0).iter().map(|&operand| Value(self.dag.resolve(operand))).collect()
    }

    /// A node's results. Those of an instruction are in the order of its `outs`.
    pub fn results(&self, node: Node) -> Vec<Value> {
        (0..self.dag[node.0].result_count()).map(|index| Value(node.0.result(index))).collect()
    }

    /// The nodes that have the value as an operand, once for each use.
    pub fn users(&self, value: Value) -> Vec<Node> {
        let uses = self.dag.uses(value.0.node());
        uses.filter(|&(_, used)| used == value.0).map(|(user, _)| Node(user)).collect()
    }

    /// Whether a result of `node` is an operand of `user`.
    pub fn is_operand_of(&self, node: Node, user: Node) -> bool {
        self.operands(user).iter().any(|operand| operand.node() == node)
    }

    /// The name of a value's type.
    pub fn type_of(&self, value: Value) -> String {
        let ty = self.dag.ty(value.0);
        ty.as_state().map_or_else(|| ty.to_string(), |state| self.description()[state].name.clone())
    }

    /// The bits of a constant, an immediate or an entry of the constant pool.
    pub fn as_constant(&self, value: Value) -> Option<u128> {
        let node = &self.dag[value.0];
        match node.op() {
            Op::Const | Op::Immediate => Some(node.bits()),
            Op::Symbol => self.symbols.pooled(node.symbol()),
            _ => None,
        }
    }

    /// The name of a symbol or a library routine, and what is added to its address.
    pub fn as_symbol(&self, value: Value) -> Option<(&str, i64)> {
        let node = self.node_with(Op::Symbol, value)?;
        Some((self.symbols.name(node.symbol())?, node.addend()))
    }

    /// The number that a label was given.
    pub fn as_label(&self, value: Value) -> Option<u32> {
        Some(self.node_with(Op::Label, value)?.block().0)
    }

    /// The name of the `Register` record, where selection has chosen a reserved register.
    pub fn as_register(&self, value: Value) -> Option<&str> {
        Some(&self.description()[self.node_with(Op::Register, value)?.register()].name)
    }

    /// The name of a `Condition` record.
    pub fn as_condition(&self, value: Value) -> Option<&str> {
        Some(&self.description()[self.node_with(Op::Condition, value)?.condition()].name)
    }

    /// Whether a value may differ between threads that run in step: its node is declared `divergent`, or is not declared
    /// otherwise and has such an operand. The order of effects and inputs from other blocks don't carry divergence.
    pub fn is_divergent(&self, value: Value) -> bool {
        let description = self.description();
        let declared = |node: dag_core::NodeId| {
            let is_source = match self.dag[node].op() {
                Op::Custom(id) => description[id].divergent,
                Op::EntryValue(id) => Some(description[id].divergent),
                _ => None,
            };
            match is_source {
                Some(true) => Divergence::Source,
                Some(false) => Divergence::Uniform,
                None => Divergence::Inherited,
            }
        };
        self.dag.divergent(declared)[value.node().0.index()]
    }

    /// The bits of an integer that are known to be 0 in every lane.
    pub fn known_zeros(&self, value: Value) -> u128 {
        self.dag.known_bits(value.0).zero.into()
    }

    /// The bits of an integer that are known to be 1 in every lane.
    pub fn known_ones(&self, value: Value) -> u128 {
        self.dag.known_bits(value.0).one.into()
    }

    fn node_with(&self, op: Op, value: Value) -> Option<&dag_core::graph::Node> {
        Some(&self.dag[value.0]).filter(|node| node.op() == op)
    }
}
