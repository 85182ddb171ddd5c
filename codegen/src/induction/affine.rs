//! Finds the values of a loop that are a multiple of a counter plus what doesn't change.
//!
//! All of them are as wide as a pointer, so the arithmetic is exact however it wraps.

use dag_core::ty::sign_extend;
use llvm_reader::{
    BinaryOp, Body, Flags, GepTerm, Inst, InstId, LocalId, Module, Op, Ordering, Type, Value, ValueKind,
};

use super::loops::Loop;

/// A loop with more addresses than this is left alone, which keeps the grouping of them linear.
const MAX_ACCESSES: usize = 128;

/// `counter * scale * factor + base + terms`.
#[derive(Clone, Copy, PartialEq)]
pub struct Shape {
    /// A phi of the header.
    pub counter: LocalId,
    pub scale: i64,
    pub factor: Option<Value>,
    /// A pointer, unless the counter is one.
    pub base: Option<Value>,
    /// Each an integer with its scale.
    pub terms: [Option<(Value, i64)>; 2],
}

#[derive(Clone, Copy)]
pub struct Affine {
    pub shape: Shape,
    pub offset: i64,
    /// It is made by more than additions of constants and one `getelementptr`.
    pub is_indirect: bool,
}

/// A phi that grows by a constant in each trip.
#[derive(Clone, Copy)]
pub struct Counter {
    pub phi: LocalId,
    pub start: Value,
    pub step: i64,
    /// Its value for the next trip.
    pub next: LocalId,
}

/// A load or a store whose address is affine.
pub struct Access {
    pub address: LocalId,
    pub bytes: u64,
    /// It is an ordinary access, and is made in every trip that reaches the latch's branch.
    pub is_certain: bool,
}

#[derive(Default)]
pub struct Analysis {
    /// Each comes after those that it is made from.
    pub values: Vec<(LocalId, Affine)>,
    pub counters: Vec<Counter>,
    pub accesses: Vec<Access>,
    pub calls: bool,
    pub bits: u32,
    /// For each local, where it would be in `values`. It is never cleared.
    places: Vec<u32>,
}

impl Shape {
    pub fn of(counter: LocalId) -> Shape {
        Shape { counter, scale: 1, factor: None, base: None, terms: [None; 2] }
    }
}

impl Affine {
    fn times(mut self, scale: i64) -> Affine {
        let terms = self.shape.terms.iter_mut().flatten().map(|(_, scale)| scale);
        terms.chain([&mut self.shape.scale, &mut self.offset]).for_each(|it| *it = it.wrapping_mul(scale));
        self
    }

    /// `value` doesn't change in the loop.
    fn plus(mut self, value: Value, scale: i64) -> Option<Affine> {
        if let ValueKind::Int(constant) = value.kind {
            self.offset = self.offset.wrapping_add(constant.wrapping_mul(scale));
        } else if scale != 0 {
            *self.shape.terms.iter_mut().find(|term| term.is_none())? = Some((value, scale));
            self.is_indirect = true;
        }
        Some(self)
    }

    fn times_value(self, value: Value) -> Option<Affine> {
        if let ValueKind::Int(constant) = value.kind {
            return Some(self.times(constant));
        }
        (self.shape.factor.is_none() && self.shape.terms[0].is_none()).then_some(())?;
        Affine { shape: Shape { factor: Some(value), ..self.shape }, offset: 0, ..self }
            .plus(value, self.offset)
    }
}

impl Analysis {
    pub fn run(&mut self, module: &Module, body: &Body, found: &Loop, bits: u32) {
        self.values.clear();
        self.accesses.clear();
        self.places.resize(self.places.len().max(body.locals.len()), 0);
        (self.bits, self.calls) = (bits, false);
        self.find_counters(body, found);
        if self.counters.is_empty() {
            return;
        }
        for &block in &found.blocks {
            for inst in &body[body[block].insts] {
                match inst.op {
                    Op::Load { address, access } | Op::Store { address, access, .. } => {
                        let (ValueKind::Local(local), Some(_)) = (address.kind, self.of(address)) else {
                            continue;
                        };
                        let ty = if let Op::Store { value, .. } = inst.op { value.ty } else { inst.ty };
                        let is_ordinary =
                            !inst.flags.contains(Flags::VOLATILE) && access.ordering == Ordering::NotAtomic;
                        let bytes = if ty.is_aggregate() { 0 } else { module.types.layout.bits_of(ty) / 8 };
                        let is_certain =
                            is_ordinary && bytes > 0 && [found.header, found.latch].contains(&block);
                        self.accesses.push(Access { address: local, bytes, is_certain });
                    }
                    Op::Call(call) => {
                        self.calls |= !matches!(body[call].callee.kind, ValueKind::Global(id, 0) if module[id].name.starts_with("llvm."));
                    }
                    Op::Invoke { .. } | Op::CallBr { .. } => self.calls = true,
                    Op::Binary(..) | Op::Gep { .. } if self.is_address_wide(inst.ty) => {
                        if let (Some(result), Some(affine)) = (inst.result, self.derive(body, found, inst)) {
                            self.add(result, affine);
                        }
                    }
                    _ => {}
                }
            }
        }
        if self.accesses.len() > MAX_ACCESSES {
            self.accesses.clear();
        }
    }

    fn is_address_wide(&self, ty: Type) -> bool {
        ty == Type::ptr(0) || ty == Type::int(self.bits)
    }

    fn find_counters(&mut self, body: &Body, found: &Loop) {
        /// More than any target has registers for.
        const MAX_COUNTERS: usize = 32;
        self.counters.clear();
        for inst in &body[body[found.header].insts] {
            let Op::Phi(_) = inst.op else { break };
            if self.is_address_wide(inst.ty)
                && self.counters.len() < MAX_COUNTERS
                && let Some(counter) = counter(body, found, inst)
            {
                self.counters.push(counter);
                self.add(
                    counter.phi,
                    Affine { shape: Shape::of(counter.phi), offset: 0, is_indirect: false },
                );
            }
        }
    }

    fn add(&mut self, local: LocalId, affine: Affine) {
        self.places[local.index()] = self.values.len() as u32;
        self.values.push((local, affine));
    }

    /// Where a local is in `values`.
    pub fn place(&self, local: LocalId) -> Option<usize> {
        let place = *self.places.get(local.index())? as usize;
        (self.values.get(place)?.0 == local).then_some(place)
    }

    pub fn of(&self, value: Value) -> Option<Affine> {
        let ValueKind::Local(local) = value.kind else { return None };
        Some(self.values[self.place(local)?].1)
    }

    pub fn counter(&self, phi: LocalId) -> Counter {
        *self.counters.iter().find(|it| it.phi == phi).expect("every shape has one of the loop's counters")
    }

    /// The number that stands for the same bits of a pointer.
    pub fn wrap(&self, number: i64) -> i64 {
        sign_extend(number as u128, self.bits) as i64
    }

    fn derive(&self, body: &Body, found: &Loop, inst: &Inst) -> Option<Affine> {
        use BinaryOp::*;
        let (op, a, b) = match inst.op {
            Op::Binary(op, a, b) => (op, a, b),
            Op::Gep { base, offset, terms } => {
                return self.derive_address(body, found, base, offset, &body[terms]);
            }
            _ => return None,
        };
        let (moving, other, is_first) = match self.of(a) {
            Some(moving) => (moving, b, true),
            None => (self.of(b)?, a, false),
        };
        let moving = Affine { is_indirect: moving.is_indirect || op != Add, ..moving };
        match (op, other.kind) {
            _ if !is_invariant(body, found, other) => None,
            (Add, _) => moving.plus(other, 1),
            (Or, _) if inst.flags.contains(Flags::DISJOINT) => moving.plus(other, 1),
            (Sub, _) if is_first => moving.plus(other, -1),
            (Sub, _) => moving.times(-1).plus(other, 1),
            (Mul, _) => moving.times_value(other),
            (Shl, ValueKind::Int(amount)) if is_first && (0..self.bits.into()).contains(&amount) => {
                Some(moving.times(1 << amount))
            }
            _ => None,
        }
    }

    fn derive_address(
        &self,
        body: &Body,
        found: &Loop,
        base: Value,
        offset: i64,
        terms: &[GepTerm],
    ) -> Option<Affine> {
        let mut moving_term = None;
        let mut sum = match self.of(base) {
            Some(sum) => sum,
            None if is_invariant(body, found, base) => {
                let (at, index) =
                    terms.iter().enumerate().find_map(|(at, term)| Some((at, self.of(term.index)?)))?;
                moving_term = Some(at);
                let sum = index.times(terms[at].scale as i64);
                Affine { shape: Shape { base: Some(base), ..sum.shape }, ..sum }
            }
            None => return None,
        };
        for (at, term) in terms.iter().enumerate() {
            if term.scalable {
                return None;
            } else if Some(at) != moving_term {
                sum = is_invariant(body, found, term.index)
                    .then(|| sum.plus(term.index, term.scale as i64))??;
            }
        }
        Some(Affine { offset: sum.offset.wrapping_add(offset), ..sum })
    }
}

/// `undef` and the like may differ from one use to the next.
pub fn is_invariant(body: &Body, found: &Loop, value: Value) -> bool {
    match value.kind {
        ValueKind::Local(local) => !found.contains(body[local].block),
        ValueKind::Global(..) | ValueKind::Int(_) | ValueKind::Zero => true,
        _ => false,
    }
}

fn counter(body: &Body, found: &Loop, inst: &Inst) -> Option<Counter> {
    let (Op::Phi(incoming), phi) = (inst.op, inst.result?) else { return None };
    let from = |block| body[incoming].iter().find(|entry| entry.block == block).map(|entry| entry.value);
    let (start, ValueKind::Local(next)) = (from(found.entry)?, from(found.latch)?.kind) else { return None };
    let increment: InstId = body[next].inst?;
    let (previous, step) = match body[increment].op {
        Op::Binary(BinaryOp::Add, previous, Value { kind: ValueKind::Int(step), .. }) => (previous, step),
        Op::Gep { base, offset, terms } if terms.is_empty() => (base, offset),
        _ => return None,
    };
    (previous.kind == ValueKind::Local(phi) && step != 0 && is_invariant(body, found, start))
        .then_some(Counter { phi, start, step, next })
}
