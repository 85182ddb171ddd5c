//! Calls that become the target's own nodes.

use dag_core::NodeId;
use dag_core::description::Effect;
use dag_core::graph::Role;
use dag_core::id::CustomId;
use dag_core::ty::sign_extend;

use super::Call;
use crate::legalise::{Part, Parts, Upper, Val};
use crate::translate::Translator;

impl Translator<'_> {
    /// The parts of the arguments and of the result must be the node's inputs and outputs.
    pub(super) fn target_intrinsic(&mut self, id: CustomId, call: Call) -> Option<Val> {
        let node = &self.description[id];
        let parts: Parts = self.whole_arguments_of(call).iter().flat_map(|it| it.parts.clone()).collect();
        let results_fit = self.legaliser.part_types(call.ty)[..] == node.results;
        let Some(made) = results_fit.then(|| self.make_node(id, call, &parts)).flatten() else {
            return self.refuse_types(node.intrinsic.as_deref().unwrap_or_default());
        };
        Some(Val::new(call.ty, (0..node.results.len()).map(|index| made.result(index)).collect(), Upper::Any))
    }

    /// Each piece of the result comes from one node, which gets its own piece of every vector that is as many times too
    /// long, and the whole of every other argument.
    pub(super) fn target_intrinsic_in_pieces(&mut self, id: CustomId, call: Call) -> Option<Val> {
        let name = self.description[id].intrinsic.as_deref().unwrap_or_default();
        self.make_pieces(id, call).or_else(|| self.refuse_types(name))
    }

    fn make_pieces(&mut self, id: CustomId, call: Call) -> Option<Val> {
        let (node, arguments) = (&self.description[id], self.whole_arguments_of(call));
        let count = match node.results[..] {
            [ty] if ty.is_vector() => self.legaliser.width_of(call.ty) as usize / ty.bits() as usize,
            _ => (self.legaliser.part_types(call.ty)[..] == node.results).then_some(1)?,
        };
        let pieces = arguments.iter().zip(&node.ins).map(|(argument, &(ty, _))| {
            let pieces = if ty.is_vector() {
                self.legaliser.registers_of(argument, ty)?
            } else {
                argument.parts.clone()
            };
            (pieces.len() == 1 || pieces.len() == count && ty.is_vector()).then_some(pieces)
        });
        let pieces = pieces.collect::<Option<Vec<Parts>>>().filter(|it| it.len() == arguments.len())?;
        let mut results = Parts::new();
        for index in 0..count {
            let operands: Parts = pieces.iter().map(|pieces| pieces[index % pieces.len()]).collect();
            let made = self.make_node(id, call, &operands)?;
            results.extend((0..node.results.len()).map(|index| made.result(index)));
        }
        match node.results[..] {
            [ty] if ty.is_vector() => self.legaliser.vector_in(call.ty, &results),
            _ => Some(Val::new(call.ty, results, Upper::Any)),
        }
    }

    /// Gives nothing unless the node takes these operands.
    fn make_node(&mut self, id: CustomId, call: Call, operands: &[Part]) -> Option<NodeId> {
        let (description, legaliser) = (self.description, &mut self.legaliser);
        let node = &description[id];
        let inputs_fit = operands.len() == node.ins.len()
            && operands.iter().zip(&node.ins).all(|(&part, &(ty, imm))| {
                let value = legaliser.constant_of(part).map(|bits| sign_extend(bits, ty.lane_bits()));
                let is_accepted =
                    |imm| value.is_some_and(|it| legaliser.target.imm_accepts(imm, it, legaliser.mode));
                legaliser.ty(part) == ty && imm.is_none_or(is_accepted)
            });
        let role = match (node.effect, call.role()) {
            (Effect::Presumed, Role::Pure) if node.reads_memory => Role::Reads,
            (Effect::Presumed, promised) => promised,
            _ => Role::of(node),
        };
        inputs_fit.then(|| legaliser.graph.custom_as(role, description, id, operands))
    }
}
