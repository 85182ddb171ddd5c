//! Where the left side may choose (a NaN, the new bits of `anyext`, `unknown`), the right side is right if some
//! choice matches it. Trying a few likely choices avoids a quantifier, and never accepts a wrong rule.

use dag_core::meaning::{Primitive, WHICH_NAN};

use super::circuit::{Circuit, FALSE, Gate, GateId, GateKind, Wire, cone};
use super::trace::Symbolic;

pub struct WitnessSearch<'t, 'c> {
    pub circuit: &'c Circuit,
    /// Earlier gates belong to the left side.
    pub left_end: GateId,
    /// Gates whose choices the left side isn't free to make. The right side's lanes are added to these.
    pub fixed: Vec<GateId>,
    pub compared: &'t [[GateId; 2]],
    pub inputs: Vec<&'t Symbolic<'c>>,
}

/// A choice of the left side, and the lane of its results that depends on it.
struct OpenChoice<'c> {
    choice: Wire<'c>,
    lane: usize,
    /// The right side's value for that lane.
    wanted: Wire<'c>,
}

impl<'c> WitnessSearch<'_, 'c> {
    /// When the right side fails for every witness, and when it does for the likeliest.
    pub fn failures(mut self, fails: Wire<'c>) -> [Wire<'c>; 2] {
        if fails.raw == FALSE {
            return [fails; 2];
        }
        let gates = self.circuit.gates();
        if !gates[..self.left_end as usize].iter().any(Gate::is_choice) {
            return [fails; 2];
        }
        self.fixed.extend(self.compared.iter().map(|&[_, right]| right));
        let fixed = cone(&gates, &self.fixed);
        let open = self.open_choices(&gates, &fixed, fails.raw);
        let theirs: Vec<Wire<'c>> = (self.left_end..gates.len() as GateId)
            .filter(|&id| fixed[id as usize] && gates[id as usize].is_choice())
            .map(|id| self.circuit.wire(id))
            .collect();

        let (mut all, mut likeliest) = (fails, None);
        let mut attempt = |witness: &dyn Fn(usize, &OpenChoice<'c>) -> Option<Wire<'c>>| {
            let chosen = open.iter().enumerate().filter_map(|(index, open)| {
                Some((open.choice.raw, fitted(witness(index, open)?, open.choice).raw))
            });
            let chosen: Vec<_> = chosen.collect();
            if all.raw != FALSE && !chosen.is_empty() {
                let fails = self.circuit.substitute(fails.raw, &chosen);
                likeliest.get_or_insert(fails);
                all = all & fails;
            }
        };
        attempt(&|_, open| Some(open.wanted));
        attempt(&|index, _| theirs.get(index).copied());
        attempt(&|_, open| Some(open.choice.like(0)));
        attempt(&|_, open| Some(open.choice.like(u128::MAX)));
        attempt(&|_, open| Some(open.wanted ^ open.wanted.sign_mask()));
        attempt(&|_, open| {
            let (choice, sign) = (open.choice, open.wanted.is_negative());
            Some(sign.select(choice.like(u128::MAX), !choice.sign_mask()))
        });
        attempt(&|_, open| {
            let source = self.circuit.wire(gates[open.choice.raw as usize].operands[0]);
            Some(source.resize_signed(open.choice.width))
        });
        for input in &self.inputs {
            attempt(&|_, open| {
                let lane = input.lanes[open.lane % input.lanes.len()];
                (lane.bits.width == open.choice.width).then_some(lane.bits)
            });
        }
        [all, likeliest.unwrap_or(all)]
    }

    fn open_choices(&self, gates: &[Gate], fixed: &[bool], fails: GateId) -> Vec<OpenChoice<'c>> {
        let mut feeds = vec![usize::MAX; gates.len()];
        for (lane, &[left, _]) in self.compared.iter().enumerate().rev() {
            feeds[left as usize] = lane;
        }
        for (id, gate) in gates.iter().enumerate().rev() {
            for &source in gate.sources() {
                feeds[source as usize] = feeds[source as usize].min(feeds[id]);
            }
        }
        let matters = cone(gates, &[fails]);
        let open =
            (0..self.left_end as usize).filter(|&id| gates[id].is_choice() && matters[id] && !fixed[id]);
        open.map(|id| {
            let wanted = self.compared.get(feeds[id]).map_or(FALSE, |&[_, right]| right);
            OpenChoice {
                choice: self.circuit.wire(id as GateId),
                lane: feeds[id],
                wanted: self.circuit.wire(wanted),
            }
        })
        .collect()
    }
}

/// A value at the width of a choice. A NaN keeps its payload, as it would through a conversion.
fn fitted<'c>(value: Wire<'c>, choice: Wire<'c>) -> Wire<'c> {
    let is_nan = choice.domain.gate(choice.raw).kind == GateKind::Apply(Primitive::Choice(WHICH_NAN));
    match value.width {
        16 | 32 | 64 | 80 | 128 if is_nan => value.nan_of_width(choice.width),
        _ => value.resize(choice.width),
    }
}
