//! IR values as parts of the open graph, and how they pass from one block to another.

use std::ops::Range;

use dag_core::graph::Facts;
use dag_core::id::{SlotId, SymbolId, VReg};
use dag_core::op::Op;
use dag_core::ty::Ty;
use llvm_reader::{self as ir, ValueKind};
use smallvec::{SmallVec, smallvec};

use super::Builder;
use crate::mir::{Run, Slot};

/// One register's worth of a value, in the open graph.
pub(crate) type Part = dag_core::graph::Value;
pub(crate) type Parts = SmallVec<[Part; 4]>;

/// What the bits of a register are beyond the width of the value in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Upper {
    #[default]
    Any,
    Zero,
    Sign,
}

impl Upper {
    /// What holds of a value that is either this or the other.
    pub fn meet(self, other: Upper) -> Upper {
        if self == other { self } else { Upper::Any }
    }
}

#[derive(Debug)]
pub(crate) struct Val {
    pub ty: ir::Type,
    pub parts: Parts,
    /// Of the top part, or of each lane of a vector. In an aggregate it is `Any`.
    pub upper: Upper,
}

impl Val {
    #[inline]
    pub fn new(ty: ir::Type, parts: Parts, upper: Upper) -> Val {
        Val { ty, parts, upper }
    }

    #[inline]
    pub fn single(ty: ir::Type, part: Part, upper: Upper) -> Val {
        Val { ty, parts: Parts::from_buf_and_len([part; 4], 1), upper }
    }

    /// The only part, or the lowest.
    #[inline]
    pub fn part(&self) -> Part {
        self.parts[0]
    }
}

// `SmallVec` clones item by item, even when it could copy.
impl Clone for Val {
    #[inline]
    fn clone(&self) -> Val {
        Val::new(self.ty, Parts::from_slice(&self.parts), self.upper)
    }
}

/// A part that any block dominated by its own can fetch. What is cheap to make again takes no register.
#[derive(Clone, Copy, Debug)]
pub(crate) enum HeldPart {
    Register(VReg, Ty),
    Constant(Ty, [u64; 2]),
    Slot(SlotId, i64),
    Symbol(SymbolId, i64),
}

#[derive(Clone, Debug)]
pub(crate) struct Held {
    pub ty: ir::Type,
    pub parts: SmallVec<[HeldPart; 2]>,
    pub upper: Upper,
}

/// Where a parameter or the result of an instruction is.
#[derive(Clone, Copy, Default)]
pub(super) struct Local {
    /// The graph in which `parts` and `upper` are valid.
    serial: u32,
    parts: Run,
    upper: Upper,
    held: Option<Run>,
    held_upper: Upper,
}

impl Builder<'_> {
    pub(super) fn reset_values(&mut self) {
        let tables = &mut *self.tables;
        tables.locals.clear();
        tables.locals.resize(self.body.locals.len(), Local::default());
        tables.held.clear();
        tables.facts.clear();
    }

    #[inline]
    pub(super) fn get(&mut self, value: ir::Value) -> Val {
        let ValueKind::Local(local) = value.kind else { return self.constant_value(value) };
        let (range, upper) = self.bring_in(local);
        match self.tables.parts[range] {
            [part] => Val::single(value.ty, part, upper),
            ref parts => Val::new(value.ty, Parts::from_slice(parts), upper),
        }
    }

    /// A pointer, or another value of one part.
    #[inline]
    pub(super) fn get_part(&mut self, value: ir::Value) -> Part {
        self.get(value).part()
    }

    /// An `i1` as 0 or 1.
    pub(super) fn condition(&mut self, value: ir::Value) -> Part {
        let value = self.get(value);
        self.extended(&value, Upper::Zero).part()
    }

    /// The `i1` for a part that is 0 or 1.
    #[inline]
    pub(super) fn truth(&self, condition: Part) -> Val {
        Val::single(ir::Type::BOOL, condition, Upper::Zero)
    }

    /// Makes sure that the open graph has a local, and says where its parts are.
    #[inline]
    fn bring_in(&mut self, local: ir::LocalId) -> (Range<usize>, Upper) {
        if self.tables.locals[local.index()].serial != self.serial {
            self.import(local);
        }
        let state = &self.tables.locals[local.index()];
        (state.parts.range(), state.upper)
    }

    fn import(&mut self, local: ir::LocalId) {
        let (state, facts) = (self.tables.locals[local.index()], &self.body[local]);
        if let Some(held) = state.held {
            let start = self.tables.parts.len() as u32;
            for index in held.range() {
                let part = self.fetch_part(self.tables.held[index]);
                self.tables.parts.push(part);
            }
            return self.place(local, Run { start, end: self.tables.parts.len() as u32 }, state.held_upper);
        }
        let value = match facts.inst {
            Some(inst) if self.tables.usage[local.index()].rebuilt => {
                let inst = &self.body[inst];
                self.compute(&inst.op, inst.ty, inst.flags)
            }
            _ => {
                assert!(self.error.is_some(), "a value is used in a block that it wasn't held for");
                self.zero(facts.ty)
            }
        };
        let parts = Run::append(&mut self.tables.parts, value.parts);
        self.place(local, parts, value.upper);
    }

    #[inline]
    fn place(&mut self, local: ir::LocalId, parts: Run, upper: Upper) {
        let state = &mut self.tables.locals[local.index()];
        (state.serial, state.parts, state.upper) = (self.serial, parts, upper);
    }

    #[inline]
    fn define(&mut self, local: ir::LocalId, parts: Run, upper: Upper) {
        self.place(local, parts, upper);
        self.tables.defined.push(local);
    }

    #[inline]
    pub(super) fn set(&mut self, local: ir::LocalId, value: Val) {
        debug_assert!(
            self.error.is_some()
                || value.parts.iter().map(|&part| self.ty(part)).eq(self.part_types(self.body[local].ty))
        );
        let parts = Run::append(&mut self.tables.parts, value.parts.iter().copied());
        self.define(local, parts, value.upper);
    }

    /// Gives the current instruction its value, if it has one.
    #[inline]
    pub(super) fn set_result(&mut self, value: Val) {
        if let Some(result) = self.body[self.inst].result {
            self.set(result, value);
        }
    }

    pub(super) fn set_held(&mut self, local: ir::LocalId, parts: &[HeldPart], upper: Upper) {
        let held = Run::append(&mut self.tables.held, parts.iter().copied());
        let state = &mut self.tables.locals[local.index()];
        (state.held, state.held_upper) = (Some(held), upper);
    }

    /// Where the parts are of a local that the open graph defines.
    pub(super) fn parts_of(&self, local: ir::LocalId) -> Range<usize> {
        self.tables.locals[local.index()].parts.range()
    }

    pub(super) fn held_of(&self, local: ir::LocalId) -> Option<Range<usize>> {
        self.tables.locals[local.index()].held.map(Run::range)
    }

    pub(super) fn is_set(&self, local: ir::LocalId) -> bool {
        let state = &self.tables.locals[local.index()];
        state.serial != 0 || state.held.is_some()
    }

    /// Holds what the open graph defines and later ones need.
    pub(super) fn export(&mut self) {
        for index in 0..self.tables.defined.len() {
            let local = self.tables.defined[index];
            let usage = self.tables.usage[local.index()];
            if !(usage.elsewhere || usage.used && usage.last >= self.upcoming) {
                continue;
            }
            let mut value = self.get(ir::Value { ty: self.body[local].ty, kind: ValueKind::Local(local) });
            if value.upper == Upper::Any && matches!(value.ty.kind(), ir::TypeKind::Int(_)) {
                value = self.extended(&value, usage.wanted());
            }
            let held = self.hold(&value);
            self.set_held(local, &held.parts, held.upper);
        }
    }

    pub(super) fn hold(&mut self, value: &Val) -> Held {
        let parts = value.parts.iter().map(|&part| self.hold_part(part)).collect();
        Held { ty: value.ty, parts, upper: value.upper }
    }

    pub(super) fn hold_part(&mut self, part: Part) -> HeldPart {
        self.hold_for_free(part).unwrap_or_else(|| HeldPart::Register(self.register_of(part), self.ty(part)))
    }

    /// A part that needs no register.
    #[inline]
    pub(super) fn hold_for_free(&self, part: Part) -> Option<HeldPart> {
        if let Some(bits) = self.constant_of(part) {
            return Some(HeldPart::Constant(self.ty(part), [bits as u64, (bits >> 64) as u64]));
        }
        let offset =
            (self.graph.op(part) == Op::Add).then(|| self.graph.as_signed(self.graph.operand(part, 1)));
        let (base, offset) = match offset.flatten() {
            Some(offset) => (&self.graph[self.graph.operand(part, 0)], offset as i64),
            None => (&self.graph[part], 0),
        };
        match base.op() {
            Op::StackSlot => Some(HeldPart::Slot(base.slot(), offset)),
            Op::Symbol => Some(HeldPart::Symbol(base.symbol(), offset)),
            _ => None,
        }
    }

    pub(super) fn fetch(&mut self, held: &Held) -> Val {
        Val::new(held.ty, held.parts.iter().map(|&part| self.fetch_part(part)).collect(), held.upper)
    }

    pub(super) fn fetch_part(&mut self, held: HeldPart) -> Part {
        let (base, offset) = match held {
            HeldPart::Register(vreg, ty) => return self.graph.input(ty, vreg, self.facts_of(vreg)),
            HeldPart::Constant(ty, [low, high]) => {
                return self.constant(ty, u128::from(high) << 64 | u128::from(low));
            }
            HeldPart::Slot(slot, offset) => (self.slot_node(slot), offset),
            HeldPart::Symbol(symbol, offset) => (self.symbol_node(symbol), offset),
        };
        self.offset_by(base, offset)
    }

    pub(super) fn slot_node(&mut self, slot: SlotId) -> Part {
        let align_log2 = match self.mir.slots[slot.index()] {
            Slot::Local { align_log2, .. } => align_log2,
            Slot::Incoming { .. } | Slot::Outgoing { .. } => 0,
        };
        self.graph.stack_slot(slot, align_log2)
    }

    pub(super) fn new_register(&mut self, ty: Ty) -> VReg {
        self.mir.new_vreg(self.description.class_of(ty).expect("every part has a legal type"))
    }

    /// A virtual register that has `part` when the open block ends.
    pub(super) fn register_of(&mut self, part: Part) -> VReg {
        if self.graph.op(part) == Op::Input {
            return self.graph[part].vreg();
        }
        let vreg = self.new_register(self.ty(part));
        self.graph.output(vreg, part);
        if self.optimize {
            self.set_facts(vreg, self.graph.facts(part));
        }
        vreg
    }

    pub(super) fn facts_of(&self, vreg: VReg) -> Facts {
        self.tables.facts.get(vreg.index()).copied().unwrap_or_default()
    }

    pub(super) fn set_facts(&mut self, vreg: VReg, facts: Facts) {
        if self.tables.facts.len() <= vreg.index() {
            self.tables.facts.resize(self.mir.classes.len(), Facts::default());
        }
        self.tables.facts[vreg.index()] = facts;
    }

    /// The aggregate of these members.
    pub(super) fn aggregate(&self, ty: ir::Type, members: &[Val]) -> Val {
        Val::new(ty, members.iter().flat_map(|member| &member.parts).copied().collect(), Upper::Any)
    }

    /// One value for each of `leaves`.
    pub(super) fn split_leaves(&self, value: &Val) -> Vec<Val> {
        let mut rest = &value.parts[..];
        let take = |(ty, _)| {
            let parts;
            (parts, rest) = rest.split_at(self.part_count(ty));
            Val::new(ty, Parts::from_slice(parts), value.upper)
        };
        self.leaves(value.ty).into_iter().map(take).collect()
    }

    /// Where the parts of an aggregate are, without copying those of a local.
    fn locate_parts(&mut self, aggregate: ir::Value) -> Range<usize> {
        if let ValueKind::Local(local) = aggregate.kind {
            return self.bring_in(local).0;
        }
        let parts = self.constant_value(aggregate).parts;
        Run::append(&mut self.tables.parts, parts).range()
    }

    pub(super) fn extract_value(&mut self, aggregate: ir::Value, indices: &[u32], ty: ir::Type) -> Val {
        let first = self.locate_parts(aggregate).start + self.first_part_of(aggregate.ty, indices);
        Val::new(ty, Parts::from_slice(&self.tables.parts[first..][..self.part_count(ty)]), Upper::Any)
    }

    /// Edits an aggregate that has no other use in place, which keeps a long run of insertions linear.
    pub(super) fn insert_value(
        &mut self,
        result: ir::LocalId,
        aggregate: ir::Value,
        member: &Val,
        indices: &[u32],
    ) {
        let mut range = self.locate_parts(aggregate);
        let is_shared =
            |local: ir::LocalId| self.body[local].uses > 1 || self.tables.usage[local.index()].elsewhere;
        if matches!(aggregate.kind, ValueKind::Local(local) if is_shared(local)) {
            let start = self.tables.parts.len();
            self.tables.parts.extend_from_within(range);
            range = start..self.tables.parts.len();
        }
        let first = range.start + self.first_part_of(aggregate.ty, indices);
        self.tables.parts[first..][..member.parts.len()].copy_from_slice(&member.parts);
        self.define(result, Run { start: range.start as u32, end: range.end as u32 }, Upper::Any);
    }

    /// A zero of any type.
    pub(super) fn zero(&mut self, ty: ir::Type) -> Val {
        if ty.is_aggregate() {
            let parts = self.part_types(ty).into_iter().map(|part| self.constant(part, 0));
            return Val::new(ty, parts.collect(), Upper::Any);
        }
        match self.shape(ty) {
            shape if shape.count == 0 => Val::new(ty, Parts::new(), Upper::Any),
            shape => Val::new(ty, smallvec![self.constant(shape.part, 0); shape.count as usize], Upper::Zero),
        }
    }
}
