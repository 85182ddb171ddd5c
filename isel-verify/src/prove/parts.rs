//! Splits a goal into the ways in which it can be met, such as one for each lane of a result.

use std::collections::HashMap;

use dag_core::meaning::Primitive;
use isel_dsl::refute::circuit::{GateId, GateKind, Wire};

/// A bit that would have more alternatives than this stays whole.
const MAX_PARTS: usize = 64;
/// How many operations down from the goal to look. A chain over the lanes and the faults is shorter.
const MAX_DEPTH: u32 = 100;

/// Bits of which one is set exactly where `goal` is.
pub fn alternatives(goal: Wire<'_>) -> Vec<Wire<'_>> {
    split(goal, MAX_DEPTH, &mut HashMap::new())
}

fn split<'c>(bit: Wire<'c>, depth: u32, known: &mut HashMap<GateId, Vec<Wire<'c>>>) -> Vec<Wire<'c>> {
    let gate = bit.domain.gate(bit.raw);
    let (GateKind::Apply(primitive @ (Primitive::And | Primitive::Or)), 1..) = (gate.kind, depth) else {
        return vec![bit];
    };
    if let Some(parts) = known.get(&bit.raw) {
        return parts.clone();
    }
    let [a, b] = [0, 1].map(|index| bit.domain.wire(gate.operands[index]));
    let [of_a, of_b] = [a, b].map(|operand| split(operand, depth - 1, known));
    let parts = match primitive {
        Primitive::Or => [of_a, of_b].concat(),
        // Only one side is split, or the number of parts would multiply.
        _ if of_a.len() > of_b.len() => of_a.into_iter().map(|part| part & b).collect(),
        _ => of_b.into_iter().map(|part| a & part).collect(),
    };
    let parts = if (2..=MAX_PARTS).contains(&parts.len()) { parts } else { vec![bit] };
    known.insert(bit.raw, parts.clone());
    parts
}
