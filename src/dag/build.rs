//! Adds nodes to a graph, and looks for them.

use dag_core::attrs::SymbolFacts;
use dag_core::graph::{Facts, Memory, Role};
use dag_core::id::{BlockId, VReg};
use dag_core::op::{Behaviour, Op};
use dag_core::ty::Ty;
use dag_core::{Key, NodeId};

use super::operation::{Plan, type_named};
use super::{Error, Graph, Node, Value};

impl Graph {
    /// A new value that comes from outside the block.
    pub fn input(&mut self, ty: &str) -> Result<Value, Error> {
        let (ty, register) = (self.register_type(type_named(ty)?)?, self.next_register());
        Ok(Value(self.dag.input(ty, register, Facts::default())))
    }

    /// Keeps a value for use outside the block.
    pub fn output(&mut self, value: Value) -> Result<Node, Error> {
        self.check_node(value.node())?;
        let ty = self.register_type(self.dag.ty(value.0))?;
        self.check_operands(Key::new(Op::Output, ty), &[value.0])?;
        let register = self.next_register();
        Ok(Node(self.dag.output(register, value.0)))
    }

    /// A constant from its bits, with lane 0 lowest. Those past the type's width are dropped.
    pub fn constant(&mut self, ty: &str, bits: u128) -> Result<Value, Error> {
        let ty = self.register_type(type_named(ty)?)?;
        Ok(Value(self.dag.constant(ty, bits)))
    }

    /// The address of a symbol that may be defined anywhere.
    pub fn symbol(&mut self, name: &str) -> Result<Value, Error> {
        self.check_open()?;
        Ok(Value(self.dag.symbol(self.symbols.named(name), SymbolFacts::default())))
    }

    /// The target of a branch: a block that the caller numbers.
    pub fn label(&mut self, block: u32) -> Result<Value, Error> {
        self.check_open()?;
        Ok(Value(self.dag.label(BlockId(block))))
    }

    /// The first result of [`Graph::apply`].
    pub fn value(&mut self, operation: &str, operands: &[Value]) -> Result<Value, Error> {
        let results = self.apply(operation, operands)?;
        results.first().copied().ok_or_else(|| Error(format!("`{operation}` has no result")))
    }

    /// Adds a node, or finds an equal one, and gives its results. After folding, they may be those of other nodes.
    ///
    /// The operation is a generic one, or a `Node` or `EntryValue` of the target. Types that the operands don't show
    /// follow the name: the subject type, then the other one. Attributes are those of rules, and `volatile`. So:
    /// `add[nsw]`, `zext<i64>`, `load<f32>`, `zextload<i8, i32>[unaligned]`.
    ///
    /// An `Inst` of the target makes a *machine node*, which selection leaves as it is. Its operands are its `ins`. Give
    /// a constant for an immediate, and apply a `Form` or a `Relocation` to make an operand of that kind. An instruction
    /// that writes a `State` is never shared, and only a rule can make one that reads a `State`.
    pub fn apply(&mut self, operation: &str, operands: &[Value]) -> Result<Vec<Value>, Error> {
        let plan = self.plan(operation, operands)?;
        let Plan { key, role, flags, ref results, ref operands, .. } = plan;
        let node = if key.op.is_pure() && !operands.is_empty() {
            return Ok(self.dag.make(key, operands, flags).map(Value)[..results.len()].to_vec());
        } else if key.op.behaviour() == Some(Behaviour::Reads) {
            let memory = Memory { access: key.access, volatile: role == Role::Effect, ..Memory::default() };
            self.dag.extending_load(key.op, key.subject, results[0], operands[0], memory).node()
        } else {
            self.equal_to(&plan).unwrap_or_else(|| self.dag.add(plan.draft()))
        };
        Ok(self.results(Node(node)))
    }

    /// The node that has this operation and these operands, in this order, if the graph has one that may be shared.
    /// Nothing is added or folded, and a load is found only if no effect has followed it. The node keeps only those of
    /// its flags that are asked for, so that it can serve as what was asked for.
    pub fn find(&mut self, operation: &str, operands: &[Value]) -> Result<Option<Node>, Error> {
        let len = self.dag.len();
        let found = self.plan(operation, operands).map(|plan| self.equal_to(&plan).map(Node));
        // Planning may have made immediates.
        self.dag.delete_dead_since(len);
        found
    }

    /// Runs `work`, and also gives the nodes that it added and that are still in the graph, oldest first.
    pub fn trace<T>(&mut self, work: impl FnOnce(&mut Graph) -> T) -> (T, Vec<Node>) {
        let len = self.dag.len();
        let outcome = work(self);
        let added = (len..self.dag.len()).map(NodeId::new).filter(|&id| self.dag[id].role() != Role::Deleted);
        (outcome, added.map(Node).collect())
    }

    /// Selection doesn't share forms, but two instructions can be equal only if their forms are shared.
    fn equal_to(&mut self, plan: &Plan) -> Option<NodeId> {
        let (Op::Form(_), Some(first)) = (plan.key.op, plan.operands.first()) else {
            return self.dag.find(plan.draft());
        };
        let mut users = self.dag.uses(first.node()).map(|(user, _)| user);
        users.find(|&user| self.dag[user].key() == plan.key && self.dag.operands(user) == plan.operands)
    }

    pub(super) fn register_type(&self, ty: Ty) -> Result<Ty, Error> {
        self.check_open()?;
        let description = self.description();
        description
            .is_legal(ty)
            .then_some(ty)
            .ok_or_else(|| Error(format!("{} has no registers for {ty}", description.name)))
    }

    fn next_register(&mut self) -> VReg {
        self.registers += 1;
        VReg(self.registers - 1)
    }
}
