//! Conditional branches, and how likely each side is.

use dag_core::id::BlockId;
use llvm_reader::{self as ir, FloatPredicate, FunctionFlags, IntPredicate, Op, ValueKind};

use crate::blocks::Edge;
use crate::translate::Translator;
use crate::translate::plan::logic;

#[derive(Clone, Copy)]
enum Destination {
    Successor(ir::BlockId),
    /// The rest of a chain of branches.
    Link(BlockId),
}

const EVEN: [u32; 2] = [16, 16];
const LIKELY: [u32; 2] = [20, 12];
const UNLIKELY: [u32; 2] = [12, 20];

impl Translator<'_> {
    pub(crate) fn conditional_branch(
        &mut self,
        inst: &ir::Inst,
        condition: ir::Value,
        if_true: ir::BlockId,
        if_false: ir::BlockId,
    ) {
        let stated = self.branch_weights(inst).and_then(|weights| weights.try_into().ok());
        self.decide(condition, [if_true, if_false].map(Destination::Successor), stated);
    }

    /// Recurses no deeper than the plan lets a chain grow.
    fn decide(&mut self, condition: ir::Value, [yes, no]: [Destination; 2], stated: Option<[u32; 2]>) {
        let is_chained =
            matches!(condition.kind, ValueKind::Local(local) if self.tables.usage[local.index()].chained);
        if let Some((first, second, is_and)) =
            self.definition(condition).filter(|_| is_chained).and_then(logic)
        {
            let rest = self.legaliser.host.new_block();
            let link = Destination::Link(rest);
            // Half of the weight of the side that either test can decide goes to each.
            let (sides, before, after) = if is_and {
                ([link, no], stated.map(|[t, f]| [2 * t + f, f]), stated.map(|[t, f]| [2 * t, f]))
            } else {
                ([yes, link], stated.map(|[t, f]| [t, t + 2 * f]), stated.map(|[t, f]| [t, 2 * f]))
            };
            self.decide(first, sides, before);
            self.start_block(rest);
            return self.decide(second, [yes, no], after);
        }
        let weights = stated.unwrap_or_else(|| self.guess(condition));
        let condition = self.condition(condition);
        let [yes, no] = [yes, no].map(|destination| match destination {
            Destination::Successor(block) => self.edge(block),
            Destination::Link(block) => Edge::to(block),
        });
        self.branch_weighted(condition, yes, no, weights);
    }

    /// Those of `!prof`, none of them 0, and scaled so that many can be added up.
    pub(super) fn branch_weights(&self, inst: &ir::Inst) -> Option<Vec<u32>> {
        let weights = self.module.branch_weights(inst.prof?)?;
        let excess = weights.iter().max()?.checked_ilog2()?.saturating_sub(19);
        Some(weights.iter().map(|weight| (weight >> excess).max(1) as u32).collect())
    }

    /// Pointers are seldom equal, and numbers seldom zero, negative or NaN.
    fn guess(&self, condition: ir::Value) -> [u32; 2] {
        use IntPredicate::*;
        match self.definition(condition).map(|inst| inst.op) {
            Some(Op::ICmp(predicate, a, b)) => match (predicate, b.kind) {
                (Eq, _) if a.ty.has_pointers() => UNLIKELY,
                (Ne, _) if a.ty.has_pointers() => LIKELY,
                _ if self.tests_one_bit(a) => EVEN,
                (Eq, ValueKind::Int(0 | -1)) | (Slt, ValueKind::Int(0 | 1)) => UNLIKELY,
                (Ne | Sgt, ValueKind::Int(0 | -1)) => LIKELY,
                _ => EVEN,
            },
            Some(Op::FCmp(FloatPredicate::Oeq | FloatPredicate::Ueq | FloatPredicate::Uno, ..)) => UNLIKELY,
            Some(Op::FCmp(FloatPredicate::One | FloatPredicate::Une | FloatPredicate::Ord, ..)) => LIKELY,
            _ => EVEN,
        }
    }

    fn tests_one_bit(&self, value: ir::Value) -> bool {
        self.definition(value).is_some_and(|inst| {
            matches!(inst.op, Op::Binary(ir::BinaryOp::And, _, ir::Value { kind: ValueKind::Int(mask), .. })
                if mask.count_ones() == 1)
        })
    }

    pub(super) fn is_cold(&self, block: ir::BlockId) -> bool {
        block.index() != 0
            && self.body[self.body[block].insts].iter().any(|inst| match inst.op {
                Op::Call(call) | Op::Invoke { call, .. } => {
                    self.body[call].flags.contains(FunctionFlags::COLD)
                }
                Op::LandingPad { .. } => true,
                _ => false,
            })
    }
}
