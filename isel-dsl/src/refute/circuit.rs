//! The symbolic domain: a shared graph of primitives, which the search runs and the solver reads.

use std::cell::RefCell;

use dag_core::meaning::{Bits, Domain, Primitive};
use dag_core::ty::Ty;

use super::simplify::simplify;

pub type GateId = u32;
pub type Wire<'c> = Bits<&'c Circuit>;

pub const FALSE: GateId = 0;
pub const TRUE: GateId = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GateKind {
    Constant(u128),
    /// A free variable.
    Input(Shape),
    Apply(Primitive),
}

/// Which values of an input are worth trying.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Integer,
    Float,
    Poison,
    /// A constant of a vector type, with lanes of this many bits.
    Lanes(u8),
}

impl Shape {
    pub fn of(ty: Ty) -> Shape {
        if ty.is_float() { Shape::Float } else { Shape::Integer }
    }
}

/// One node of a circuit. Its operands have lower ids, and those past its arity are `FALSE`.
#[derive(Clone, Copy, Debug)]
pub struct Gate {
    pub kind: GateKind,
    pub width: u32,
    pub arity: u8,
    pub operands: [GateId; 3],
}

impl Gate {
    pub fn is_choice(&self) -> bool {
        matches!(self.kind, GateKind::Apply(Primitive::Choice(_)))
    }

    /// An input or a choice.
    pub fn is_free(&self) -> bool {
        matches!(self.kind, GateKind::Input(_) | GateKind::Apply(Primitive::Choice(_)))
    }

    /// The gates that its value is computed from.
    pub fn sources(&self) -> &[GateId] {
        &self.operands[..if self.is_choice() { 0 } else { self.arity as usize }]
    }
}

/// Which gates the values of `roots` depend on.
pub fn cone(gates: &[Gate], roots: &[GateId]) -> Vec<bool> {
    let mut reached = vec![false; gates.len()];
    let mut pending = roots.to_vec();
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut reached[id as usize], true) {
            pending.extend_from_slice(gates[id as usize].sources());
        }
    }
    reached
}

const BUCKETS: usize = 4096;
/// Past this many gates, nothing more is computed, and the circuit means nothing.
const MAX_GATES: GateId = 200_000;

#[derive(Debug)]
struct Store {
    gates: Vec<Gate>,
    /// Gates with the same hash are chained; `FALSE` ends a chain. Macros run unoptimised, where this is several
    /// times quicker than a `HashMap`.
    newest: [GateId; BUCKETS],
    older: Vec<GateId>,
}

/// Equal gates are one, so two sides that compute the same thing in the same way compare equal for free.
#[derive(Debug)]
pub struct Circuit(RefCell<Store>);

impl Default for Circuit {
    fn default() -> Self {
        let truth =
            |value| Gate { kind: GateKind::Constant(value), width: 1, arity: 0, operands: [FALSE; 3] };
        Circuit::from(vec![truth(0), truth(1)])
    }
}

/// Goes on from the gates of another circuit, which keep their ids. New gates aren't merged with them.
impl From<Vec<Gate>> for Circuit {
    fn from(gates: Vec<Gate>) -> Self {
        Circuit(RefCell::new(Store { newest: [FALSE; BUCKETS], older: vec![FALSE; gates.len()], gates }))
    }
}

impl Circuit {
    pub fn input(&self, width: u32, shape: Shape) -> Wire<'_> {
        let store = &mut *self.0.borrow_mut();
        store.gates.push(Gate { kind: GateKind::Input(shape), width, arity: 0, operands: [FALSE; 3] });
        store.older.push(FALSE);
        Bits { domain: self, width, raw: store.gates.len() as GateId - 1 }
    }

    /// A choice that is unrelated to every other.
    pub fn unknown(&self, width: u32) -> Wire<'_> {
        self.input(1, Shape::Integer).choice(0, width)
    }

    pub fn gate(&self, id: GateId) -> Gate {
        self.0.borrow().gates[id as usize]
    }

    pub fn wire(&self, id: GateId) -> Wire<'_> {
        Bits { domain: self, width: self.gate(id).width, raw: id }
    }

    pub fn gates(&self) -> Vec<Gate> {
        self.0.borrow().gates.clone()
    }

    /// The id of the next new gate.
    pub fn end(&self) -> GateId {
        self.0.borrow().gates.len() as GateId
    }

    pub fn is_full(&self) -> bool {
        self.end() >= MAX_GATES
    }

    /// `root`, with each of some gates replaced by another.
    pub fn substitute(&self, root: GateId, replacements: &[(GateId, GateId)]) -> Wire<'_> {
        let gates = self.gates();
        let needed = cone(&gates, &[root]);
        let mut new: Vec<GateId> = (0..=root).collect();
        replacements.iter().filter(|(old, _)| *old <= root).for_each(|&(old, by)| new[old as usize] = by);
        for (id, gate) in gates[..=root as usize].iter().enumerate() {
            if let (true, GateKind::Apply(primitive)) = (needed[id], gate.kind)
                && gate.sources().iter().any(|&source| new[source as usize] != source)
            {
                let operands = gate.operands.map(|source| self.wire(new[source as usize]));
                new[id] = self.apply(primitive, gate.width, &operands[..gate.arity as usize]);
            }
        }
        self.wire(new[root as usize])
    }

    fn intern(&self, gate: Gate, digest: u64) -> GateId {
        let store = &mut *self.0.borrow_mut();
        let bucket =
            ((digest ^ (gate.width as u64) << 48).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 52) as usize;
        let mut id = store.newest[bucket];
        while id != FALSE {
            let other = &store.gates[id as usize];
            if other.width == gate.width && other.operands == gate.operands && other.kind == gate.kind {
                return id;
            }
            id = store.older[id as usize];
        }
        store.gates.push(gate);
        store.older.push(store.newest[bucket]);
        store.newest[bucket] = store.gates.len() as GateId - 1;
        store.newest[bucket]
    }
}

impl Domain for &Circuit {
    type Raw = GateId;

    fn constant(self, width: u32, value: u128) -> GateId {
        if width == 1 {
            return value as GateId;
        }
        let gate = Gate { kind: GateKind::Constant(value), width, arity: 0, operands: [FALSE; 3] };
        self.intern(gate, value as u64 ^ (value >> 64) as u64)
    }

    fn apply(self, primitive: Primitive, width: u32, operands: &[Bits<Self>]) -> GateId {
        if self.is_full() {
            return self.constant(width, 0);
        }
        let arity = operands.len();
        let mut wires = [operands[0], operands[(arity > 1) as usize], operands[arity - 1]];
        if let Some(simpler) = simplify(primitive, width, &mut wires) {
            return simpler.raw;
        }
        let [a, b, c] = [
            wires[0].raw,
            if arity > 1 { wires[1].raw } else { FALSE },
            if arity > 2 { wires[2].raw } else { FALSE },
        ];
        let gate = Gate { kind: GateKind::Apply(primitive), width, arity: arity as u8, operands: [a, b, c] };
        self.intern(gate, (a as u64) << 32 ^ (b as u64) << 16 ^ c as u64)
    }

    fn known(self, raw: GateId) -> Option<u128> {
        if raw <= TRUE {
            return Some(raw as u128);
        }
        match self.0.borrow().gates[raw as usize].kind {
            GateKind::Constant(value) => Some(value),
            _ => None,
        }
    }
}
