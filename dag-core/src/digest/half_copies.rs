//! Finds the instructions that only copy to or from the halves of a pair. The allocator tries to make those needless.

use serde::{Deserialize, Serialize};

use super::inst_facts::{first_result, input_of};
use crate::description::{Description, Inst, ParamKind};
use crate::expr::Expr;
use crate::op::Op;
use crate::rule::Term;

/// Two parameters by their positions. One is a result, and the other an input.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct HalfCopy {
    pub single: usize,
    pub pair: usize,
    pub half: u8,
}

/// All that the instruction does, or else nothing.
pub fn find(description: &Description, inst: &Inst) -> Vec<HalfCopy> {
    let class = |kind| if let ParamKind::Register(class) = kind { Some(&description[class]) } else { None };
    let has_pair = inst.params().filter_map(|it| class(it.kind)).any(|class| class.holds_pairs);
    if !has_pair || inst.has_effect || !inst.temps.is_empty() {
        return Vec::new();
    }
    let classes: Option<Vec<_>> = inst.params().map(|it| class(it.kind)).collect();
    let Some((classes, node)) = classes.zip(first_result(&inst.sem)) else { return Vec::new() };
    let input = |term: &Term| Some(inst.outs.len() + input_of(term)?);
    let copy = |single: Option<usize>, pair: Option<usize>, half| {
        Some(HalfCopy { single: single?, pair: pair?, half })
    };
    let copies = match (node.op, &node.operands[..], inst.outs.len()) {
        (Op::Join, [low, high], 1) => vec![copy(input(low), Some(0), 0), copy(input(high), Some(0), 1)],
        (Op::AnyExt, [low], 1) => vec![copy(input(low), Some(0), 0)],
        (Op::Split, [whole], 2) if inst.sem.body.steps.len() <= 1 => {
            vec![copy(Some(0), input(whole), 0), copy(Some(1), input(whole), 1)]
        }
        (Op::Trunc, [Term::Node(shift)], 1) => match (shift.op, &shift.operands[..]) {
            (Op::Srl, [whole, Term::Const(_, Expr::Int(amount))])
                if *amount == node.subject.bits().into() =>
            {
                vec![copy(Some(0), input(whole), 1)]
            }
            _ => Vec::new(),
        },
        (Op::Trunc, [whole], 1) => vec![copy(Some(0), input(whole), 0)],
        _ => Vec::new(),
    };
    let is_real = |it: &HalfCopy| {
        let (single, pair) = (classes[it.single], classes[it.pair]);
        pair.holds_pairs && !single.holds_pairs && single.bank == pair.bank && 2 * single.bits == pair.bits
    };
    copies.into_iter().map(|it| it.filter(is_real)).collect::<Option<_>>().unwrap_or_default()
}
