//! Values that outlive the graph which made them.

use dag_core::graph::Facts;
use dag_core::id::VReg;
use dag_core::op::Op;
use dag_core::ty::Ty;
use llvm_reader as ir;
use machine::mir::ValueLocation;
use smallvec::SmallVec;

use super::{Builder, Part, Upper, Val};

#[derive(Clone, Debug)]
pub(crate) struct Held {
    pub ty: ir::Type,
    pub parts: SmallVec<[ValueLocation; 2]>,
    pub upper: Upper,
}

impl Builder<'_> {
    pub(super) fn hold(&mut self, value: &Val) -> Held {
        let parts = value.parts.iter().map(|&part| self.hold_part(part)).collect();
        Held { ty: value.ty, parts, upper: value.upper }
    }

    pub(super) fn hold_part(&mut self, part: Part) -> ValueLocation {
        self.hold_for_free(part)
            .unwrap_or_else(|| ValueLocation::Register(self.register_of(part), self.ty(part)))
    }

    /// A part that needs no register.
    #[inline]
    pub(super) fn hold_for_free(&self, part: Part) -> Option<ValueLocation> {
        if let Some(bits) = self.constant_of(part) {
            return Some(ValueLocation::Constant(self.ty(part), [bits as u64, (bits >> 64) as u64]));
        }
        let offset =
            (self.graph.op(part) == Op::Add).then(|| self.graph.as_signed(self.graph.operand(part, 1)));
        let (base, offset) = match offset.flatten() {
            Some(offset) => (&self.graph[self.graph.operand(part, 0)], offset as i64),
            None => (&self.graph[part], 0),
        };
        match base.op() {
            Op::StackSlot => Some(ValueLocation::Slot(base.slot(), offset)),
            Op::Symbol => Some(ValueLocation::Symbol(base.symbol(), offset)),
            _ => None,
        }
    }

    pub(super) fn fetch(&mut self, held: &Held) -> Val {
        Val::new(held.ty, held.parts.iter().map(|&part| self.fetch_part(part)).collect(), held.upper)
    }

    pub(super) fn fetch_part(&mut self, held: ValueLocation) -> Part {
        let (base, offset) = match held {
            ValueLocation::Register(vreg, ty) => return self.graph.input(ty, vreg, self.facts_of(vreg)),
            ValueLocation::Constant(ty, [low, high]) => {
                return self.constant(ty, u128::from(high) << 64 | u128::from(low));
            }
            ValueLocation::Slot(slot, offset) => (self.slot_node(slot), offset),
            ValueLocation::Symbol(symbol, offset) => (self.symbol_node(symbol), offset),
        };
        self.offset_by(base, offset)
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
}
