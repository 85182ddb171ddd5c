//! Pairs each instruction with those that do the same with one input taken from memory, by comparing meanings.
//! A spilled value can then be read from its slot without a reload.

use serde::{Deserialize, Serialize};

use crate::attrs::Access;
use crate::description::{Control, Description, Inst, Param, ParamKind};
use crate::id::{InstId, VarId};
use crate::op::Op;
use crate::rule::Term;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct MemoryForm {
    /// The input, by its position among all the parameters.
    pub position: usize,
    pub inst: InstId,
    pub bits: u32,
}

/// Each instruction that has one, with a memory form.
pub fn find(description: &Description) -> Vec<(InstId, MemoryForm)> {
    let mut found = Vec::new();
    // In the other byte order, the narrow part of a slot would lie elsewhere.
    if description.big_endian {
        return found;
    }
    let is_flat = |param: &Param| !matches!(param.kind, ParamKind::Operand(_));
    let candidates = || {
        let all = description.insts.iter().enumerate().map(|(id, inst)| (InstId::new(id), inst));
        all.filter(|(_, inst)| {
            !inst.has_effect
                && inst.control == Control::Continues
                && inst.temps.is_empty()
                && inst.ins.len() > 1
        })
    };
    let plain: Vec<(InstId, &Inst)> =
        candidates().filter(|(_, inst)| !inst.reads_memory && inst.ins.iter().all(is_flat)).collect();
    for (id, loading) in candidates().filter(|(_, inst)| inst.reads_memory) {
        let address = description.stack_form(id).map(|form| ParamKind::Operand(description[form].operand));
        let Some(input) = loading.ins.iter().position(|param| Some(param.kind) == address) else { continue };
        let meaning = std::cell::LazyCell::new(|| results(loading, Some(VarId::new(input))));
        for &(other, inst) in plain.iter().filter(|(_, inst)| differs_only_at(inst, loading, input)) {
            if meaning.is_some() && *meaning == results(inst, None) {
                let bits = inst.ins[input].ty.bits();
                found.push((other, MemoryForm { position: inst.outs.len() + input, inst: id, bits }));
            }
        }
    }
    found
}

fn differs_only_at(plain: &Inst, loading: &Inst, input: usize) -> bool {
    let shape = |param: &Param| (param.kind, param.ty, param.fixed, param.tied, param.early);
    let position = plain.outs.len() + input;
    (plain.outs.len(), plain.ins.len(), plain.writes_states)
        == (loading.outs.len(), loading.ins.len(), loading.writes_states)
        && plain
            .params()
            .zip(loading.params())
            .enumerate()
            .all(|(at, (a, b))| at == position || shape(a) == shape(b))
        && matches!(plain.ins[input].kind, ParamKind::Register(_))
        && (&plain.clobbers, &plain.guard, plain.calls) == (&loading.clobbers, &loading.guard, loading.calls)
}

/// The results without names, and with a plain load from `address` standing for that input itself.
fn results(inst: &Inst, address: Option<VarId>) -> Option<Vec<Term>> {
    let mut named: Vec<(VarId, Term)> = Vec::new();
    for step in &inst.sem.body.steps {
        let [Some(name)] = step.names[..] else { return None };
        named.push((name, expanded(&step.term, &named, address)?));
    }
    inst.sem.body.results.iter().map(|term| expanded(term, &named, address)).collect()
}

fn expanded(term: &Term, named: &[(VarId, Term)], address: Option<VarId>) -> Option<Term> {
    match term {
        Term::Var(var) if Some(*var) == address => None,
        Term::Var(var) => {
            Some(named.iter().find(|(name, _)| name == var).map_or(term, |(_, value)| value).clone())
        }
        Term::Node(node)
            if node.op == Op::Load && (Access { unaligned: false, ..node.access }) == Access::default() =>
        {
            address.map(Term::Var).filter(|address| node.operands[0] == *address)
        }
        Term::Node(node) => {
            let mut node = node.clone();
            node.operands =
                node.operands.iter().map(|it| expanded(it, named, address)).collect::<Option<_>>()?;
            Some(Term::Node(node))
        }
        Term::Const(..) | Term::ConstBits(..) => Some(term.clone()),
        _ => None,
    }
}
