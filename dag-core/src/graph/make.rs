//! Makes nodes. Whatever can be folded is folded, so the value that is returned may come from any operation.

use smallvec::SmallVec;

use super::{Dag, Draft, Facts, NodeId, Role, Value};
use crate::attrs::{Access, Flags, SymbolFacts};
use crate::description::Description;
use crate::id::{BlockId, ConditionId, CustomId, EntryValueId, RegId, SlotId, SymbolId, VReg};
use crate::key::Key;
use crate::op::{Behaviour, Op, Second, Slot};
use crate::ty::{Ty, low_mask};

/// How a load or a store touches memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Memory {
    pub access: Access,
    pub volatile: bool,
    /// Nothing ever writes it, and it can be read at any time.
    pub invariant: bool,
    /// What is known of the value loaded, after extension. Where it is false, the value is poison.
    pub facts: Facts,
}

fn words(bits: u128) -> [u64; 2] {
    [bits as u64, (bits >> 64) as u64]
}

impl Dag {
    #[inline(never)]
    fn leaf(&mut self, op: Op, subject: Ty, ty: Ty, payload: [u64; 2]) -> Value {
        self.add_shared(Draft { payload, ..Draft::pure(Key::new(op, subject), &[ty], &[]) }).value()
    }

    /// A constant from all of its bits, lane 0 lowest. Those past its width are dropped, and a wide vector has them
    /// in both blocks. One whose blocks differ is a `concat` of two constants.
    pub fn constant(&mut self, ty: Ty, bits: u128) -> Value {
        self.leaf(Op::Const, ty, ty, words(bits & low_mask(ty.bits())))
    }

    /// A constant with `value`, wrapped, in every lane.
    pub fn int(&mut self, ty: Ty, value: i128) -> Value {
        self.constant(ty, ty.repeat(value as u128))
    }

    pub fn poison(&mut self, ty: Ty) -> Value {
        self.leaf(Op::Poison, ty, ty, [0; 2])
    }

    /// The address of a symbol: a `TlsSymbol` if the facts give a model.
    pub fn symbol(&mut self, symbol: SymbolId, facts: SymbolFacts) -> Value {
        let op = if facts.tls.is_some() { Op::TlsSymbol } else { Op::Symbol };
        self.leaf(op, Ty::VOID, self.pointer, [u64::from(symbol.0) | u64::from(facts.to_bits()) << 32, 0])
    }

    /// The address of a slot whose first `own_bytes` belong to no other slot.
    pub fn stack_slot(&mut self, slot: SlotId, align_log2: u8, own_bytes: u64) -> Value {
        let payload = [u64::from(slot.0) | u64::from(align_log2) << 32, own_bytes];
        self.leaf(Op::StackSlot, self.pointer, self.pointer, payload)
    }

    /// A virtual register that is defined outside the block.
    pub fn input(&mut self, ty: Ty, vreg: VReg, facts: Facts) -> Value {
        self.leaf(Op::Input, ty, ty, facts.with_tag(vreg.0))
    }

    /// Defines a virtual register for other blocks. It is scheduled before the block's first branch.
    pub fn output(&mut self, vreg: VReg, value: Value) -> NodeId {
        let (key, payload) = (Key::new(Op::Output, self.ty(value)), [vreg.0.into(), 0]);
        self.add_unshared(Draft { role: Role::Kept, payload, ..Draft::pure(key, &[], &[value]) })
    }

    pub fn entry_value(&mut self, id: EntryValueId, ty: Ty) -> Value {
        self.leaf(Op::EntryValue(id), Ty::VOID, ty, [0; 2])
    }

    pub fn thread_pointer(&mut self) -> Value {
        self.leaf(Op::ThreadPointer, Ty::VOID, self.pointer, [0; 2])
    }

    pub fn label(&mut self, block: BlockId) -> Value {
        self.leaf(Op::Label, Ty::VOID, Ty::VOID, [block.0.into(), 0])
    }

    /// A number that selection leaves alone, for a machine node or a `Pseudo`.
    pub fn immediate(&mut self, ty: Ty, value: i128) -> Value {
        self.leaf(Op::Immediate, ty, ty, words(value as u128 & low_mask(ty.bits())))
    }

    /// A void `Symbol` that selection leaves alone, for a machine node or a `Pseudo`.
    pub fn symbol_operand(&mut self, symbol: SymbolId, addend: i64) -> Value {
        self.leaf(Op::Symbol, Ty::VOID, Ty::VOID, [symbol.0.into(), addend as u64])
    }

    /// A void `StackSlot` that selection leaves alone, for the frame's form or a `Pseudo`.
    pub(crate) fn slot_operand(&mut self, slot: SlotId) -> Value {
        self.leaf(Op::StackSlot, Ty::VOID, Ty::VOID, [slot.0.into(), 0])
    }

    /// A reserved register.
    pub fn register(&mut self, ty: Ty, register: RegId) -> Value {
        self.leaf(Op::Register, ty, ty, [register.0.into(), 0])
    }

    pub fn condition(&mut self, condition: ConditionId) -> Value {
        self.leaf(Op::Condition, Ty::VOID, Ty::VOID, [condition.0.into(), 0])
    }

    /// Any pure generic operation. If it has one result, that is given twice.
    pub fn make(&mut self, mut key: Key, operands: &[Value], flags: Flags) -> [Value; 2] {
        let swapped;
        let mut operands = operands;
        if let [left, right, ..] = *operands
            && self.belongs_right(left, right)
            && let Some(mirrored) = key.op.mirrored()
        {
            swapped = [right, left, operands[operands.len() - 1]];
            key.op = mirrored;
            operands = &swapped[..operands.len()];
        }
        let (types, count) = self.result_types_of(key);
        if let Some(folded) = self.fold(key, &types[..count], operands, flags) {
            return folded;
        }
        let id = self.add(Draft { flags, ..Draft::pure(key, &types[..count], operands) });
        [id.value(), id.result(count - 1)]
    }

    #[inline(always)]
    pub fn result_types_of(&self, key: Key) -> ([Ty; 2], usize) {
        let slots = key.op.signature().expect("the operation is generic").results;
        let ty = |index: usize| {
            slots.get(index).map_or(Ty::VOID, |&slot| key.slot_type(slot, self.pointer, self.boolean))
        };
        ([ty(0), ty(1)], slots.len())
    }

    /// The key of an operation whose `T` and `U` are the types of operands.
    #[inline]
    pub fn key_of(&self, op: Op, operands: &[Value]) -> Key {
        let mut key = Key::new(op, Ty::VOID);
        for (slot, &operand) in
            op.signature().map_or(&[][..], |signature| signature.operands).iter().zip(operands)
        {
            match slot {
                Slot::T => key.subject = self.ty(operand),
                Slot::U => key.second = self.ty(operand),
                _ => {}
            }
        }
        key
    }

    /// A pure operation whose `T` and `U` are the types of operands: arithmetic, a comparison, `select`, `shuffle`.
    #[inline]
    pub fn node(&mut self, op: Op, operands: &[Value], flags: Flags) -> Value {
        self.make(self.key_of(op, operands), operands, flags)[0]
    }

    /// Makes a pure operation that has two results, and whose `T` and `U` are the types of its operands.
    pub fn pair(&mut self, op: Op, operands: &[Value]) -> [Value; 2] {
        self.make(self.key_of(op, operands), operands, Flags::empty())
    }

    pub fn unary(&mut self, op: Op, operand: Value) -> Value {
        self.node(op, &[operand], Flags::empty())
    }

    pub fn binary(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.node(op, &[left, right], Flags::empty())
    }

    /// Makes a binary operation whose right operand is the constant `right`, in every lane of the left operand's
    /// type.
    pub fn binary_int(&mut self, op: Op, left: Value, right: i128) -> Value {
        let right = self.int(self.ty(left), right);
        self.binary(op, left, right)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.node(Op::Select, &[condition, if_true, if_false], Flags::empty())
    }

    /// An operation whose result is `to` and whose first operand is its `U`: a cast, `join`, `splat`, `extract_lane`.
    pub fn convert(&mut self, op: Op, to: Ty, operands: &[Value], flags: Flags) -> Value {
        self.make(Key::pair(op, to, self.ty(operands[0])), operands, flags)[0]
    }

    pub fn cast(&mut self, op: Op, to: Ty, operand: Value) -> Value {
        self.convert(op, to, &[operand], Flags::empty())
    }

    /// Extends with `extension` (`Zext`, `Sext`, `AnyExt` or `FpExt`), truncates or does nothing, as the widths ask.
    pub fn resize(&mut self, extension: Op, to: Ty, operand: Value) -> Value {
        let truncation = if extension == Op::FpExt { Op::FpTrunc } else { Op::Trunc };
        self.cast(if to.bits() < self.ty(operand).bits() { truncation } else { extension }, to, operand)
    }

    /// The wide vector of two blocks.
    pub fn concat(&mut self, low: Value, high: Value) -> Value {
        self.convert(Op::Concat, self.ty(low).doubled(), &[low, high], Flags::empty())
    }

    /// The low or the high block of a wide vector.
    pub fn block_of(&mut self, wide: Value, is_high: bool) -> Value {
        let (op, ty) = (if is_high { Op::HighBlock } else { Op::LowBlock }, self.ty(wide));
        self.make(Key::pair(op, ty, ty.block()), &[wide], Flags::empty())[0]
    }

    /// The low half and the high half.
    pub fn split(&mut self, half: Ty, operand: Value) -> [Value; 2] {
        self.make(Key::pair(Op::Split, self.ty(operand), half), &[operand], Flags::empty())
    }

    pub fn sext_inreg(&mut self, narrow: Ty, operand: Value) -> Value {
        self.cast(Op::SextInReg, narrow, operand)
    }

    /// Keeps the low `bits` of each lane.
    pub fn zext_inreg(&mut self, bits: u32, operand: Value) -> Value {
        self.binary_int(Op::And, operand, low_mask(bits) as i128)
    }

    pub fn not(&mut self, operand: Value) -> Value {
        self.binary_int(Op::Xor, operand, -1)
    }

    /// The opposite of what a comparison gives: 0 or 1, or in a vector 0 or all ones.
    pub fn logical_not(&mut self, operand: Value) -> Value {
        self.binary_int(Op::Xor, operand, if self.ty(operand).is_vector() { -1 } else { 1 })
    }

    pub fn negate(&mut self, operand: Value) -> Value {
        let zero = self.constant(self.ty(operand), 0);
        self.binary(Op::Sub, zero, operand)
    }

    pub fn load(&mut self, ty: Ty, address: Value, memory: Memory) -> Value {
        self.read(Key::new(Op::Load, ty), address, memory)
    }

    /// `op` is `ZextLoad` or `SextLoad`; if the types are the same, this is a plain load.
    pub fn extending_load(&mut self, op: Op, stored: Ty, ty: Ty, address: Value, memory: Memory) -> Value {
        if stored == ty {
            self.load(ty, address, memory)
        } else {
            self.read(Key::pair(op, stored, ty), address, memory)
        }
    }

    pub(crate) fn read(&mut self, key: Key, address: Value, memory: Memory) -> Value {
        let role = match memory {
            Memory { volatile: true, .. } => Role::Effect,
            Memory { invariant: true, .. } => Role::Pure,
            _ => Role::Reads,
        };
        let ty = if key.op == Op::Load { key.subject } else { key.second };
        let (key, payload) = (key.with_access(memory.access), memory.facts.with_tag(0));
        let may_reuse =
            self[address].use_count > 0 && role == Role::Reads && self.moves_loads && !self.rewriting;
        if may_reuse && let Some(earlier) = self.reuse_load(key, address, payload) {
            return earlier;
        }
        self.add(Draft { role, payload, ..Draft::pure(key, &[ty], &[address]) }).value()
    }

    /// A `truncstore` if `stored` is not the value's type.
    pub fn store(&mut self, stored: Ty, value: Value, address: Value, memory: Memory) -> NodeId {
        let key = match self.ty(value) {
            ty if ty == stored => Key::new(Op::Store, ty),
            ty => Key::pair(Op::TruncStore, stored, ty),
        };
        self.tagged_effect(key.with_access(memory.access), &[value, address], memory.volatile.into())
    }

    /// Whether this is a load or a store that must happen exactly as written.
    pub(crate) fn is_volatile(&self, id: NodeId) -> bool {
        let node = &self[id];
        match node.op() {
            Op::Store | Op::TruncStore => node.tag() != 0,
            op => node.role == Role::Effect && op.behaviour() == Some(Behaviour::Reads),
        }
    }

    /// Whether this is volatile, atomic or an effect of the target's own, so that each access that replaces it must
    /// be an effect.
    pub(crate) fn is_ordered(&self, id: NodeId) -> bool {
        let node = &self[id];
        let is_atomic = || node.op().signature().is_some_and(|signature| signature.second == Second::Holds);
        node.role == Role::Effect
            && (self.is_volatile(id) || is_atomic() || matches!(node.op(), Op::Custom(_)))
    }

    /// An atomic operation, a fence, a trap, a prefetch or a branch.
    pub fn effect(&mut self, key: Key, operands: &[Value]) -> NodeId {
        self.tagged_effect(key, operands, 0)
    }

    pub(crate) fn tagged_effect(&mut self, key: Key, operands: &[Value], tag: u32) -> NodeId {
        let (types, count) = self.result_types_of(key);
        let payload = [tag.into(), 0];
        self.add_unshared(Draft {
            role: Role::Effect,
            payload,
            ..Draft::pure(key, &types[..count], operands)
        })
    }

    pub fn br(&mut self, to: BlockId) -> NodeId {
        let label = self.label(to);
        self.effect(Key::new(Op::Br, Ty::VOID), &[label])
    }

    pub fn brcond(&mut self, condition: Value, to: BlockId) -> NodeId {
        let label = self.label(to);
        self.effect(Key::new(Op::BrCond, Ty::VOID), &[condition, label])
    }

    /// A `Call` or a `TailCall` (the callee, then the arguments), a `Return` or a `Pseudo`. The selected
    /// instruction keeps the tag; the arguments follow its `ins`, and the results its `outs`.
    pub fn variadic(&mut self, op: Op, tag: u32, operands: &[Value], results: &[Ty]) -> NodeId {
        let (key, payload) = (Key::new(op, Ty::VOID), [tag.into(), 0]);
        self.add_unshared(Draft { role: Role::Effect, payload, ..Draft::pure(key, results, operands) })
    }

    /// A `Call` that is no effect: it dies if unused, and is shared with an equal one.
    pub fn pure_call(&mut self, tag: u32, operands: &[Value], results: &[Ty]) -> NodeId {
        let (key, payload) = (Key::new(Op::Call, Ty::VOID), [tag.into(), 0]);
        self.add(Draft { payload, ..Draft::pure(key, results, operands) })
    }

    pub fn pin(&mut self, value: Value) -> Value {
        self.effect(Key::new(Op::Pin, self.ty(value)), &[value]).value()
    }

    /// The values as the results of one node.
    pub fn merge(&mut self, values: &[Value]) -> Value {
        if let [value] = values {
            return *value;
        }
        let types: SmallVec<[Ty; 4]> = values.iter().map(|&value| self.ty(value)).collect();
        self.add(Draft::pure(Key::new(Op::Merge, Ty::VOID), &types, values)).value()
    }

    /// An operation of the target's own, in the role that its description gives it.
    pub fn custom(&mut self, description: &Description, id: CustomId, operands: &[Value]) -> NodeId {
        self.custom_as(Role::of(&description[id]), description, id, operands)
    }

    /// The same in another role, for whoever knows more than the description does.
    pub fn custom_as(
        &mut self,
        role: Role,
        description: &Description,
        id: CustomId,
        operands: &[Value],
    ) -> NodeId {
        let key = Key::new(Op::Custom(id), Ty::VOID);
        self.add(Draft { role, ..Draft::pure(key, &description[id].results, operands) })
    }
}
