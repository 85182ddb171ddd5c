//! Atomic operations on part of a word, through operations on all of it.

use dag_core::op::Op;
use dag_core::ty::{Ty, low_mask};
use llvm_reader::{self as ir, IntPredicate, RmwOp};
use machine::mir::ValueLocation;

use super::{Cell, SUCCESSES_PER_RETRY, Way};
use crate::blocks::Edge;
use crate::legalise::{Part, Upper, Val};
use crate::translate::Translator;

/// Where a cell lies in its word.
#[derive(Clone, Copy)]
struct Lane {
    ty: ir::Type,
    word: Cell,
    shift: ValueLocation,
    /// The bits of the word that belong to its neighbours.
    others: ValueLocation,
}

impl Translator<'_> {
    fn lane_of(&mut self, cell: Cell, word: Ty) -> Lane {
        let (ty, bits) = (ir::Type::int(word.bits()), self.legaliser.bits(cell.ty));
        let (register, bytes) = (self.legaliser.scalar_shape(ty).part, i128::from(word.bytes()));
        let pointer = self.fetch_part(cell.pointer);
        let within = if cell.align >= word.bytes().into() { 0 } else { bytes - 1 };
        let start = self.legaliser.op_imm(Op::And, pointer, !within);
        let offset = self.legaliser.resize(pointer, register, Upper::Any);
        let mut offset = self.legaliser.op_imm(Op::And, offset, within);
        if self.description.big_endian {
            offset = self.legaliser.op_imm(Op::Xor, offset, bytes - i128::from(bits / 8));
        }
        let shift = self.legaliser.op_imm(Op::Shl, offset, 3);
        let ones = self.legaliser.constant(register, low_mask(bits));
        let own = self.legaliser.op(Op::Shl, ones, shift);
        let others = self.legaliser.op_imm(Op::Xor, own, -1);
        let word = Cell { pointer: self.hold_part(start), ty, align: bytes as u64, way: Way::Whole, ..cell };
        Lane { ty: cell.ty, word, shift: self.hold_part(shift), others: self.hold_part(others) }
    }

    /// A word with `bits` in the lane and zeros elsewhere.
    fn put_in_lane(&mut self, lane: Lane, bits: &Val) -> Part {
        // Poison may have stray upper bits whatever is known of it, and they would change the neighbours.
        let bits = self.legaliser.frozen(bits);
        let (wide, shift) =
            (self.legaliser.int_cast(&bits, lane.word.ty, Upper::Zero), self.fetch_part(lane.shift));
        self.legaliser.op(Op::Shl, wide.part(), shift)
    }

    fn take_from_lane(&mut self, lane: Lane, word: &Val) -> Val {
        let shift = self.fetch_part(lane.shift);
        let shifted = self.legaliser.op(Op::Srl, word.part(), shift);
        self.legaliser.int_cast(&Val::single(word.ty, shifted, Upper::Any), lane.ty, Upper::Any)
    }

    /// `word`, with the lane taken from `own`, whose other bits are zero.
    fn replace_lane(&mut self, lane: Lane, word: &Val, own: Part) -> Val {
        let others = self.fetch_part(lane.others);
        let kept = self.legaliser.op(Op::And, word.part(), others);
        Val::single(word.ty, self.legaliser.op(Op::Or, kept, own), Upper::Any)
    }

    pub(super) fn modify_lane(
        &mut self,
        cell: Cell,
        word: Ty,
        op: RmwOp,
        operand: &Val,
        update: impl FnOnce(&mut Self, &Val) -> Val,
    ) -> Val {
        let lane = self.lane_of(cell, word);
        let old = if matches!(op, RmwOp::And | RmwOp::Or | RmwOp::Xor) {
            let mut own = self.put_in_lane(lane, operand);
            if op == RmwOp::And {
                let others = self.fetch_part(lane.others);
                own = self.legaliser.op(Op::Or, own, others);
            }
            self.read_modify_write(lane.word, op, &Val::single(lane.word.ty, own, Upper::Any))
        } else {
            self.fenced_exchange(lane.word, |this, word| {
                this.exchange_loop(word, |this, old| {
                    let part = this.take_from_lane(lane, old);
                    let part = update(this, &part);
                    let own = this.put_in_lane(lane, &part);
                    this.replace_lane(lane, old, own)
                })
            })
        };
        self.take_from_lane(lane, &old)
    }

    /// Tries again for as long as the swap fails only because a neighbour has changed.
    pub(super) fn compare_exchange_lane(
        &mut self,
        cell: Cell,
        word: Ty,
        expected: &Val,
        new: &Val,
    ) -> (Val, Val) {
        let lane = self.lane_of(cell, word);
        let [in_place, replacement] = [expected, new].map(|bits| {
            let own = self.put_in_lane(lane, bits);
            self.hold_part(own)
        });
        let expected = self.hold(expected);
        let (again, failed, done) = (
            self.legaliser.host.new_block(),
            self.legaliser.host.new_block(),
            self.legaliser.host.new_block(),
        );
        let guess = self.add_params(again, lane.word.ty, Upper::Any);
        let address = self.plain_access(lane.word);
        let first = self.legaliser.load(lane.word.ty, address);
        let edge = self.edge_with(again, &[&first]);
        self.jump(edge);

        self.start_block(again);
        let guess = self.fetch(&guess);
        let [before, after] = [in_place, replacement].map(|own| {
            let own = self.fetch_part(own);
            self.replace_lane(lane, &guess, own)
        });
        let (seen, swapped) = self.compare_exchange(lane.word, &before, &after);
        let (seen, swapped) = (self.hold(&seen), self.legaliser.as_condition(&swapped));
        self.branch_weighted(swapped, Edge::to(done), Edge::to(failed), [SUCCESSES_PER_RETRY, 1]);

        let lane_as_expected = |this: &mut Self| {
            let (seen, expected) = (this.fetch(&seen), this.fetch(&expected));
            let old = this.take_from_lane(lane, &seen);
            let same = this.legaliser.icmp(IntPredicate::Eq, &old, &expected);
            (old, same)
        };
        self.start_block(failed);
        let (same, seen) = (lane_as_expected(self).1, self.fetch(&seen));
        let (same, retry) = (self.legaliser.as_condition(&same), self.edge_with(again, &[&seen]));
        self.branch(same, retry, Edge::to(done));
        self.start_block(done);
        lane_as_expected(self)
    }
}
