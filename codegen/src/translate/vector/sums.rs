//! A vectorised loop adds up each lane by itself, and only afterwards all the lanes. Where nothing else looks at them, a
//! term may go to any lane, and so an instruction that adds neighbouring terms can serve.

use llvm_reader::{self as ir, BinaryOp, CastOp, LocalId, Op, ValueKind};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::legalise::{Lanewise, Terms, Val};
use crate::translate::Translator;

/// The most additions and phis that are followed from one reduction.
const MAX_PARTIAL_SUMS: usize = 64;

/// A value before it was widened, and whether that was by its sign.
type Narrow = (ir::Value, bool);

impl Translator<'_> {
    /// The current instruction, `a + b`, with the terms of one side in any lanes.
    pub(super) fn regrouped_sum(&mut self, a: ir::Value, b: ir::Value) -> Option<Val> {
        let (sum, (terms, operands)) =
            [(a, b), (b, a)].into_iter().find_map(|it| Some((it.0, self.terms_in(it.1)?)))?;
        if self.partial_sums.is_none() {
            self.partial_sums = Some(self.find_partial_sums());
        }
        self.partial_sums.as_ref()?.contains(&self.body[self.inst].result?).then_some(())?;
        let operands = operands.map(|operand| match operand {
            None => self.legaliser.zero(sum.ty.with_scalar(ir::Type::int(terms.lane_bits()))),
            Some((value, _)) if self.legaliser.bits(value.ty) == terms.lane_bits() => self.get(value),
            Some((value, is_signed)) => {
                let cast = Lanewise::Cast(if is_signed { CastOp::SExt } else { CastOp::ZExt });
                let (value, ty) = (self.get(value), value.ty.with_scalar(ir::Type::int(terms.lane_bits())));
                self.legaliser.lanewise(cast, ir::Flags::empty(), &[value], ty)
            }
        });
        let sum = self.get(sum);
        self.legaliser.add_terms(&sum, terms, &operands)
    }

    /// What the lanes are, and of which narrow values. A byte is its distance from zero.
    fn terms_in(&self, value: ir::Value) -> Option<(Terms, [Option<Narrow>; 2])> {
        let narrow = |value, allowed: &[(u32, bool)]| {
            let fits = |&(it, is_signed): &Narrow| allowed.contains(&(self.legaliser.bits(it.ty), is_signed));
            self.before_widening(value).filter(fits).map(Some)
        };
        let (byte, word) = (&[(8, false)], &[(8, false), (8, true), (16, true)]);
        Some(match self.origin(value)? {
            Op::Cast(..) => (Terms::Distances, [narrow(value, byte)?, None]),
            Op::Binary(BinaryOp::Mul, a, b) => (Terms::Products, [narrow(a, word)?, narrow(b, word)?]),
            op => {
                let [a, b] =
                    self.operands_of(self.arguments_to(op, "llvm.abs.")?.first()?.value, BinaryOp::Sub)?;
                (Terms::Distances, [narrow(a, byte)?, narrow(b, byte)?])
            }
        })
    }

    /// The vectors of which nothing matters but the sum of their lanes.
    fn find_partial_sums(&self) -> FxHashSet<LocalId> {
        let reductions =
            self.body.insts.iter().filter_map(|it| self.arguments_to(it.op, "llvm.vector.reduce.add."));
        reductions.filter_map(|arguments| self.sums_behind(arguments.first()?.value)).flatten().collect()
    }

    /// The additions and phis that lead to a vector, if they are used only by each other, and that vector once more.
    fn sums_behind(&self, total: ir::Value) -> Option<Vec<LocalId>> {
        let (body, mut uses, mut pending) = (self.body, FxHashMap::<LocalId, u32>::default(), vec![total]);
        while let Some(value) = pending.pop() {
            let (ValueKind::Local(local), Some(inst)) = (value.kind, self.definition(value)) else {
                continue;
            };
            if matches!(inst.op, Op::Binary(BinaryOp::Add, ..) | Op::Phi(_)) {
                let count = uses.entry(local).or_default();
                *count += 1;
                if *count == 1 {
                    inst.op.for_each_operand(&body.pool, |operand| pending.push(operand));
                }
            }
            (uses.len().max(pending.len()) <= MAX_PARTIAL_SUMS).then_some(())?;
        }
        uses.iter().all(|(&local, &count)| body[local].uses == count).then(|| uses.into_keys().collect())
    }
}
