//! Adds nodes to a graph, checking their types.

use dag_core::Key;
use dag_core::attrs::SymbolFacts;
use dag_core::graph::{Facts, Memory};
use dag_core::id::{BlockId, CustomId, EntryValueId, VReg};
use dag_core::op::{Behaviour, Op, Signature};
use dag_core::ty::Ty;

use super::operation::{Operation, type_named};
use super::{Error, Graph, Node, Value};
use crate::target::tables;

impl Graph {
    /// A new value that comes from outside the block.
    pub fn input(&mut self, ty: &str) -> Result<Value, Error> {
        let (ty, register) = (self.register_type(type_named(ty)?)?, self.next_register());
        Ok(Value(self.dag.input(ty, register, Facts::default())))
    }

    /// Keeps a value for use outside the block.
    pub fn output(&mut self, value: Value) -> Result<Node, Error> {
        self.check_node(value.node())?;
        self.register_type(self.dag.ty(value.0))?;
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

    /// Adds a generic operation, or a `Node` or `EntryValue` of the target, and gives its results. After folding,
    /// they may be those of other nodes.
    ///
    /// Types that the operands don't show follow the name: the subject type, then the other one. Attributes are
    /// those of rules, and `volatile`. So: `add[nsw]`, `zext<i64>`, `load<f32>`, `zextload<i8, i32>[unaligned]`.
    pub fn apply(&mut self, operation: &str, operands: &[Value]) -> Result<Vec<Value>, Error> {
        let (operands, parsed) = (self.check_values(operands)?, Operation::parse(operation)?);
        let target = self.target.clone();
        let description = &tables(&target).description;
        let node =
            if let Some(index) = description.customs.iter().position(|custom| custom.name == parsed.name) {
                let id = CustomId::new(index);
                self.check_operands(Key::new(Op::Custom(id), Ty::VOID), &operands)?;
                self.dag.custom(description, id, &operands)
            } else if let Some(index) =
                description.entry_values.iter().position(|entry| entry.name == parsed.name)
            {
                self.check_operands(Key::new(Op::EntryValue(EntryValueId::new(index)), Ty::VOID), &operands)?;
                self.dag.entry_value(EntryValueId::new(index), description.entry_values[index].ty).node()
            } else {
                let (key, signature) = self.key_of(&parsed, &operands)?;
                let memory = Memory { access: key.access, volatile: parsed.volatile, ..Memory::default() };
                let held = if key.second == Ty::VOID { key.subject } else { key.second };
                match (key.op, signature.behaviour) {
                    (Op::ThreadPointer, _) => self.dag.thread_pointer().node(),
                    (Op::Store | Op::TruncStore, _) => {
                        self.dag.store(key.subject, operands[0], operands[1], memory)
                    }
                    (op, Behaviour::Reads) => {
                        self.dag.extending_load(op, key.subject, held, operands[0], memory).node()
                    }
                    (_, Behaviour::Effect) => self.dag.effect(key, &operands),
                    _ => {
                        let results = self.dag.make(key, &operands, parsed.flags);
                        return Ok(results[..signature.results.len()].iter().copied().map(Value).collect());
                    }
                }
            };
        Ok(self.results(Node(node)))
    }

    fn key_of(
        &self,
        operation: &Operation<'_>,
        operands: &[dag_core::Value],
    ) -> Result<(Key, &'static Signature), Error> {
        let name = operation.name;
        let can_apply =
            |op: &Op| !matches!(op, Op::Const | Op::Unknown | Op::Symbol | Op::TlsSymbol | Op::View);
        let op = Op::from_name(name).filter(can_apply);
        let (op, signature) = op
            .zip(op.and_then(Op::signature))
            .ok_or_else(|| Error(format!("there is no operation `{name}`")))?;
        let mut key = self.dag.key_of(op, operands).with_access(operation.access);
        for (slot, &ty) in [&mut key.subject, &mut key.second].into_iter().zip(&operation.types) {
            *slot = ty;
        }
        key.access.unaligned &= !self.description().misaligned.contains(&key.subject);
        if operation.types.len() > 2 || !signature.admits(key.subject, key.second) {
            return Err(Error(format!("`{}` has types missing or wrong", key.display(self.description()))));
        }
        self.check_operands(key, operands)?;
        for &slot in signature.results {
            self.register_type(key.slot_type(slot, self.dag.pointer(), self.dag.boolean()))?;
        }
        Ok((key, signature))
    }

    pub(super) fn check_operands(&self, key: Key, operands: &[dag_core::Value]) -> Result<(), Error> {
        let (dag, target) = (&self.dag, tables(&self.target));
        let name = target.description.op_name(key.op);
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

    fn register_type(&self, ty: Ty) -> Result<Ty, Error> {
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
