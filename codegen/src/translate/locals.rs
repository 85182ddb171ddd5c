//! Where each parameter, and the result of each instruction, is to be found.

use std::ops::Range;

use llvm_reader::{self as ir, ValueKind};
use machine::mir::{Run, ValueLocation};

use super::Translator;
use crate::legalise::{Part, Parts, Upper, Val};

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

impl Translator<'_> {
    pub(super) fn reset_values(&mut self) {
        let tables = &mut *self.tables;
        machine::refill(&mut tables.locals, self.body.locals.len(), Local::default());
        tables.held.clear();
        tables.held.reserve(self.body.locals.len());
    }

    #[inline]
    pub(crate) fn get(&mut self, value: ir::Value) -> Val {
        let ValueKind::Local(local) = value.kind else { return self.constant_value(value) };
        let (range, upper) = self.bring_in(local);
        match self.tables.parts[range] {
            [part] => Val::single(value.ty, part, upper),
            ref parts => Val::new(value.ty, Parts::from_slice(parts), upper),
        }
    }

    /// Some of the parts of an aggregate or a vector, as a value of type `ty`. Those of a local that aren't asked for
    /// are neither copied nor fetched.
    pub(super) fn some_parts(&mut self, value: ir::Value, wanted: Range<usize>, ty: ir::Type) -> Val {
        let upper_if_vector = |upper| if value.ty.is_vector() { upper } else { Upper::Any };
        let ValueKind::Local(local) = value.kind else {
            let whole = self.constant_value(value);
            return Val::new(ty, Parts::from_slice(&whole.parts[wanted]), upper_if_vector(whole.upper));
        };
        let state = self.tables.locals[local.index()];
        if let Some(held) = state.held.filter(|_| state.serial != self.serial) {
            let parts = wanted.map(|at| self.fetch_part(self.tables.held[held.range()][at]));
            return Val::new(ty, parts.collect(), upper_if_vector(state.held_upper));
        }
        let (all, upper) = self.bring_in(local);
        Val::new(ty, Parts::from_slice(&self.tables.parts[all][wanted]), upper_if_vector(upper))
    }

    /// The parts of an operand, where the current instruction may change them. They are copied only if something else
    /// still needs the operand, which keeps a long run of insertions linear.
    pub(super) fn parts_to_edit(&mut self, value: ir::Value) -> (Run, Upper) {
        let ValueKind::Local(local) = value.kind else {
            let whole = self.constant_value(value);
            return (Run::append(&mut self.tables.parts, whole.parts), whole.upper);
        };
        let ((mut all, upper), usage) = (self.bring_in(local), self.tables.usage[local.index()]);
        if usage.elsewhere || usage.last as usize > self.inst.index() {
            let start = self.tables.parts.len();
            self.tables.parts.extend_from_within(all);
            all = start..self.tables.parts.len();
        }
        (Run { start: all.start as u32, end: all.end as u32 }, upper)
    }

    /// A pointer, or another value of one part.
    #[inline]
    pub(super) fn get_part(&mut self, value: ir::Value) -> Part {
        self.get(value).part()
    }

    /// An `i1` as 0 or 1.
    pub(crate) fn condition(&mut self, value: ir::Value) -> Part {
        let value = self.get(value);
        self.legaliser.as_condition(&value)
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
                assert!(self.legaliser.error.is_some(), "a value is used in a block that it wasn't held for");
                self.legaliser.zero(facts.ty)
            }
        };
        let parts = Run::append(&mut self.tables.parts, value.parts);
        self.place(local, parts, value.upper);
    }

    #[inline]
    pub(super) fn place(&mut self, local: ir::LocalId, parts: Run, upper: Upper) {
        let state = &mut self.tables.locals[local.index()];
        (state.serial, state.parts, state.upper) = (self.serial, parts, upper);
    }

    #[inline]
    pub(super) fn define(&mut self, local: ir::LocalId, parts: Run, upper: Upper) {
        self.place(local, parts, upper);
        self.tables.defined.push(local);
    }

    #[inline]
    pub(super) fn set(&mut self, local: ir::LocalId, value: Val) {
        debug_assert!(
            self.legaliser.error.is_some()
                || value
                    .parts
                    .iter()
                    .map(|&part| self.legaliser.ty(part))
                    .eq(self.legaliser.part_types(self.body[local].ty))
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

    pub(super) fn set_held(&mut self, local: ir::LocalId, parts: &[ValueLocation], upper: Upper) {
        let held = Run::append(&mut self.tables.held, parts.iter().copied());
        self.hold_as(local, held, upper);
    }

    #[inline]
    pub(super) fn hold_as(&mut self, local: ir::LocalId, held: Run, upper: Upper) {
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

    #[inline]
    pub(super) fn held_with_upper(&self, local: ir::LocalId) -> Option<(Range<usize>, Upper)> {
        let state = &self.tables.locals[local.index()];
        Some((state.held?.range(), state.held_upper))
    }

    /// A constant can be made in any graph.
    pub(super) fn is_in_open_graph(&self, value: ir::Value) -> bool {
        let ValueKind::Local(local) = value.kind else { return true };
        self.tables.locals[local.index()].serial == self.serial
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
                value = self.legaliser.extended(&value, usage.wanted());
            }
            let held = self.hold(&value);
            self.set_held(local, &held.parts, held.upper);
        }
    }
}
