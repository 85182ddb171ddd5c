//! Simplifies nodes as they are made.

use smallvec::SmallVec;

use super::known::mask;
use super::{Dag, Draft, Value};
use crate::attrs::Flags;
use crate::key::Key;
use crate::meaning::Format;
use crate::op::{Op, Slot};
use crate::ty::{Ty, low_mask, sign_extend};

/// Whether the one result is that of a comparison.
pub(super) fn gives_truth(op: Op) -> bool {
    op.signature().is_some_and(|signature| matches!(signature.results, [Slot::Bool | Slot::Mask]))
}

impl Dag {
    /// Constants go on the right, where patterns look for them.
    #[inline]
    pub(crate) fn belongs_right(&self, left: Value, right: Value) -> bool {
        matches!(self.op(left), Op::Const) && !matches!(self.op(right), Op::Const)
    }

    /// Returns existing values for a node's results, if it folds. A single result is returned twice.
    pub(super) fn fold(
        &mut self,
        key: Key,
        results: &[Ty],
        operands: &[Value],
        flags: Flags,
    ) -> Option<[Value; 2]> {
        let (mut constants, mut poisoned) = (0, false);
        for &operand in operands {
            constants += usize::from(matches!(self.op(operand), Op::Const));
            poisoned |= matches!(self.op(operand), Op::Poison);
        }
        if key.subject == key.second && operands.len() == 1 {
            return Some([operands[0]; 2]);
        }
        if poisoned && let Some(folded) = self.fold_poison(key, results, operands) {
            return Some(folded);
        }
        if constants == operands.len()
            && constants > 0
            && let Some(folded) = self.fold_constants(key, results, operands)
        {
            return Some(folded);
        }
        let ty = results[0];
        let value = match (key.op, operands) {
            _ if results.len() == 2 => return self.fold_pair(key, results[1], operands),
            (Op::Select, &[condition, a, b]) => self.fold_select(condition, a, b),
            (Op::ExtractLane | Op::InsertLane | Op::Shuffle | Op::Join | Op::Concat, _) => {
                self.fold_parts(key, operands)
            }
            (_, &[a]) => self.fold_unary(key, a),
            (_, &[a, b]) if key.subject.is_float() => self.fold_float(key, a, b, flags),
            (op, &[a, b]) if gives_truth(op) => self.fold_comparison(op, ty, a, b),
            (op, &[a, b]) if a == b => self.fold_same(op, ty, a),
            (op, &[a, b]) if constants > 0 => self.fold_with_constant(op, ty, a, b, flags),
            _ => None,
        };
        value.map(|value| [value; 2])
    }

    /// Whether a fold may make an operation that the node didn't have. Those on vectors are all optional.
    fn may_change_operation(&self, ty: Ty) -> bool {
        !self.keeps_operations && !ty.is_vector()
    }

    fn fold_constants(&mut self, key: Key, results: &[Ty], operands: &[Value]) -> Option<[Value; 2]> {
        let operands: SmallVec<[(Ty, u128); 4]> =
            operands.iter().map(|&x| (self.ty(x), self[x].bits())).collect();
        let bits = crate::meaning::fold(key.op, key.subject, results, &operands)?;
        if results[0].is_wide() && bits[0] != bits[1] {
            let blocks = bits.map(|bits| self.constant(results[0].block(), bits));
            let key = Key::pair(Op::Concat, results[0], results[0].block());
            return Some([self.add(Draft::pure(key, results, &blocks)).value(); 2]);
        }
        let first = self.constant(results[0], bits[0]);
        Some([first, results.get(1).map_or(first, |&ty| self.constant(ty, bits[1]))])
    }

    fn fold_poison(&mut self, key: Key, results: &[Ty], operands: &[Value]) -> Option<[Value; 2]> {
        let is_poison = |index: usize| self.op(operands[index]) == Op::Poison;
        Some(match key.op {
            Op::Freeze => [self.constant(results[0], 0); 2],
            Op::Select if is_poison(1) => [operands[2]; 2],
            Op::Select if is_poison(2) => [operands[1]; 2],
            Op::InsertLane if is_poison(1) => [operands[0]; 2],
            // The other operand still gives some of the lanes.
            Op::InsertLane | Op::Shuffle | Op::Narrow | Op::NarrowSat | Op::FpNarrow | Op::Join => {
                return None;
            }
            Op::Concat | Op::SelectLanes => return None,
            _ => [self.poison(results[0]), self.poison(results[results.len() - 1])],
        })
    }

    fn fold_pair(&mut self, key: Key, second: Ty, operands: &[Value]) -> Option<[Value; 2]> {
        let is_zero = |value: Value| self.as_constant(value) == Some(0);
        match (key.op, operands) {
            (Op::Split, &[whole]) if self.op(whole) == Op::Join && self[whole].key.second == second => {
                Some([self.operand(whole, 0), self.operand(whole, 1)])
            }
            (Op::AddCarry | Op::SubBorrow, &[a, b, carry]) if is_zero(b) && is_zero(carry) => {
                Some([a, carry])
            }
            (Op::AddParts | Op::SubParts, &[low, high, b, c]) if is_zero(b) && is_zero(c) => {
                Some([low, high])
            }
            (Op::AddParts, &[b, c, low, high]) if is_zero(b) && is_zero(c) => Some([low, high]),
            (Op::ShlParts | Op::SrlParts | Op::SraParts, &[low, high, amount]) if is_zero(amount) => {
                Some([low, high])
            }
            (Op::UMulLoHi | Op::SMulLoHi, &[_, b]) if is_zero(b) => Some([b, b]),
            _ => None,
        }
    }

    fn fold_select(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        if let Some(bits) = self.as_constant(condition) {
            return Some(if bits != 0 { a } else { b });
        }
        if a == b {
            return Some(a);
        }
        let ty = self.ty(a);
        if ty != self.boolean || self.keeps_operations {
            return None;
        }
        match (self.as_constant(a)?, self.as_constant(b)?) {
            (1, 0) if self.is_bool(condition) => Some(condition),
            (0, 1) if self.is_bool(condition) => Some(self.logical_not(condition)),
            _ => None,
        }
    }

    fn is_bool(&self, value: Value) -> bool {
        self.ty(value).lane_bits() <= 64 && self.known(value).max() <= 1
    }

    fn fold_parts(&mut self, key: Key, operands: &[Value]) -> Option<Value> {
        let ty = key.subject;
        match (key.op, operands) {
            (Op::Join, &[low, high]) => {
                let split = low.node();
                let whole = (self.op(low) == Op::Split).then(|| self.operand(low, 0))?;
                ([low, high] == [split.result(0), split.result(1)] && self.ty(whole) == ty).then_some(whole)
            }
            (Op::Concat, &[low, high]) => {
                let is_split = self.op(low) == Op::LowBlock && self.op(high) == Op::HighBlock;
                is_split.then(|| self.operand(low, 0)).filter(|&whole| whole == self.operand(high, 0))
            }
            (Op::InsertLane, &[vector, scalar, index]) => match self.as_constant(index)? {
                index if index >= ty.lanes().into() => Some(self.poison(ty)),
                index => self.rebuilt_vector(vector, scalar, index),
            },
            (Op::ExtractLane, &[vector, index]) => self.fold_extract(ty, vector, self.as_constant(index)?),
            (Op::Shuffle, &[a, b, picks]) => {
                let (picks, lanes) = (self.as_constant(picks)?, u128::from(ty.block().lanes()));
                let pick = |lane: u128| picks >> (lane as u32 * ty.lane_bits()) & low_mask(ty.lane_bits());
                // A pick beyond both operands gives any value but poison, so no lane of theirs can stand for it.
                let all = |holds: &dyn Fn(u128) -> bool| (0..lanes).all(holds);
                if all(&|lane| pick(lane) == lane)
                    || (self.op(a) == Op::Splat && all(&|lane| pick(lane) < lanes))
                {
                    Some(a)
                } else {
                    all(&|lane| pick(lane) == lane + lanes).then_some(b)
                }
            }
            _ => None,
        }
    }

    /// The vector that `scalar` comes from, if inserting it into `vector` leaves only that one's lanes, each in its place.
    fn rebuilt_vector(&self, mut vector: Value, scalar: Value, index: u128) -> Option<Value> {
        let (source, ty) = (self.as_extracted(scalar)?.0, self.ty(vector));
        if self.ty(source) != ty {
            return None;
        }
        let (mut missing, mut inserted) = (low_mask(ty.lanes()), (scalar, index));
        for _ in 0..ty.lanes() {
            if self.as_extracted(inserted.0)? != (source, inserted.1) {
                return None;
            }
            missing &= !1u128.checked_shl(u32::try_from(inserted.1).ok()?)?;
            if missing == 0 || vector == source {
                return Some(source);
            }
            (vector, inserted) = match (self.op(vector), self.operands(vector.node())) {
                (Op::InsertLane, &[below, scalar, index]) => (below, (scalar, self.as_constant(index)?)),
                (Op::Splat, &[scalar]) => (vector, (scalar, missing.trailing_zeros().into())),
                _ => return None,
            };
        }
        None
    }

    /// The vector and the index of an `extract_lane`.
    pub fn as_extracted(&self, scalar: Value) -> Option<(Value, u128)> {
        let (Op::ExtractLane, &[vector, index]) = (self.op(scalar), self.operands(scalar.node())) else {
            return None;
        };
        Some((vector, self.as_constant(index)?))
    }

    fn fold_extract(&mut self, ty: Ty, mut vector: Value, index: u128) -> Option<Value> {
        let whole = self.ty(vector);
        if index >= whole.lanes().into() {
            return Some(self.poison(ty));
        }
        for _ in 0..=whole.lanes() {
            let lane = match self.op(vector) {
                Op::Splat => self.operand(vector, 0),
                Op::InsertLane if self.as_constant(self.operand(vector, 2))? == index => {
                    self.operand(vector, 1)
                }
                Op::InsertLane => {
                    vector = self.operand(vector, 0);
                    continue;
                }
                Op::Poison => return Some(self.poison(ty)),
                Op::Const => {
                    let bits = self[vector].bits() >> (index as u32 * whole.lane_bits() % Ty::MAX_BITS);
                    return Some(self.constant(ty, bits & low_mask(whole.lane_bits())));
                }
                _ => return None,
            };
            // A scalar that is wider than the lane lost its high bits on the way in.
            return match (self.ty(lane) == ty, ty == whole.lane()) {
                (true, true) => Some(lane),
                (true, false) if !self.keeps_operations => Some(self.zext_inreg(whole.lane_bits(), lane)),
                _ => None,
            };
        }
        None
    }

    fn fold_unary(&mut self, key: Key, a: Value) -> Option<Value> {
        use Op::*;
        let (ty, inner) = (key.subject, self.op(a));
        let source = self.operands(a.node()).first().copied();
        match (key.op, inner, source) {
            (Freeze, Const | Freeze | Symbol | StackSlot, _) | (FAbs, FAbs, _) => Some(a),
            (FNeg, FNeg, _) | (Bswap, Bswap, _) | (BitReverse, BitReverse, _) => source,
            (LowBlock, Concat, _) => source,
            (HighBlock, Concat, _) => Some(self.operand(a, 1)),
            (FAbs, FNeg, Some(x)) => Some(self.unary(FAbs, x)),
            (Bitcast, Bitcast, Some(x)) if self.ty(x) == ty => source,
            (Trunc, Zext | Sext | AnyExt, Some(x)) | (AnyExt, Trunc, Some(x)) if self.ty(x) == ty => source,
            (Zext | Sext, Trunc, Some(x)) if self.ty(x) == ty && ty.lane_bits() <= 64 => {
                let (known, kept) = (self.known(x), key.second.lane_bits());
                let fits = if key.op == Zext {
                    known.max() <= mask(kept)
                } else {
                    known.sign_bits > ty.lane_bits() - kept
                };
                fits.then_some(x)
            }
            (SextInReg, ..) => {
                let (wide, narrow) = (key.second.lane_bits(), ty.lane_bits());
                if self.known(a).sign_bits > wide - narrow {
                    return Some(a);
                }
                source.filter(|_| inner == SextInReg).map(|x| self.sext_inreg(ty, x))
            }
            (Abs, ..) => self.known(a).is_non_negative().then_some(a),
            _ if !self.may_change_operation(ty) => None,
            (Zext, Zext, Some(x))
            | (Sext, Sext | Zext, Some(x))
            | (AnyExt, Zext | Sext | AnyExt, Some(x)) => Some(self.convert(inner, ty, &[x], self[a].flags)),
            (Trunc, Trunc, Some(x)) => Some(self.cast(Trunc, ty, x)),
            (Trunc, Zext | Sext | AnyExt, Some(x)) => Some(self.resize(inner, ty, x)),
            _ => None,
        }
    }

    fn fold_float(&mut self, key: Key, a: Value, b: Value, flags: Flags) -> Option<Value> {
        let width = key.subject.lane_bits();
        let (right, sign) = (self.as_uniform(b)?, 1 << (width - 1));
        let one = Format(width).power_of_two(0);
        let any_zero = right & !sign == 0 && flags.contains(Flags::NSZ);
        match key.op {
            Op::FAdd if right == sign || any_zero => Some(a),
            Op::FSub if right == 0 || any_zero => Some(a),
            Op::FMul | Op::FDiv if right == one => Some(a),
            Op::FMul if any_zero && flags.contains(Flags::NNAN) => Some(b),
            _ => None,
        }
    }

    fn truth(&mut self, ty: Ty, holds: bool) -> Value {
        self.int(ty, if ty.is_vector() { -i128::from(holds) } else { holds.into() })
    }

    fn fold_comparison(&mut self, op: Op, result: Ty, a: Value, b: Value) -> Option<Value> {
        use Op::*;
        if a == b && op.negated().is_some() {
            return Some(self.truth(result, matches!(op, Eq | Sle | Sge | Ule | Uge)));
        }
        let (right, ty) = (self.as_uniform(b)?, self.ty(a));
        if op.negated().is_none() {
            return (right == 0).then(|| self.truth(result, false));
        }
        let right = u64::try_from(right).ok().filter(|_| ty.lane_bits() <= 64)?;
        let known = self.known(a);
        let (signed, limit) =
            (sign_extend(right.into(), ty.lane_bits()), 1i128 << (ty.lane_bits() - known.sign_bits));
        let (least, greatest, right) = match op {
            Slt | Sle | Sgt | Sge if !known.is_non_negative() => (-limit, limit - 1, signed),
            Slt | Sle | Sgt | Sge => (known.one.into(), known.max().into(), signed),
            _ => (known.one.into(), known.max().into(), right.into()),
        };
        let decided =
            match op {
                Eq | Ne => {
                    (right as u64 & known.zero != 0 || !(right as u64) & known.one != 0).then_some(op == Ne)
                }
                Slt | Ult | Sge | Uge => ((least < right) == (greatest < right))
                    .then_some((least < right) == matches!(op, Slt | Ult)),
                _ => ((least > right) == (greatest > right))
                    .then_some((least > right) == matches!(op, Sgt | Ugt)),
            };
        if let Some(holds) = decided {
            return Some(self.truth(result, holds));
        }
        if !matches!(op, Eq | Ne) || ty != result || ty.is_vector() || known.max() > 1 {
            return None;
        }
        if (op == Ne) == (right == 0) { Some(a) } else { self.negated_comparison(a) }
    }

    fn negated_comparison(&mut self, value: Value) -> Option<Value> {
        let node = &self[value];
        let op = node.op().negated().filter(|_| self.may_change_operation(node.key.subject))?;
        Some(self.node(op, &[self.operand(value, 0), self.operand(value, 1)], node.flags))
    }

    fn fold_same(&mut self, op: Op, ty: Ty, a: Value) -> Option<Value> {
        match op {
            Op::And | Op::Or | Op::SMin | Op::SMax | Op::UMin | Op::UMax => Some(a),
            Op::Xor | Op::Sub | Op::SSubSat | Op::USubSat => Some(self.constant(ty, 0)),
            _ => None,
        }
    }

    fn fold_with_constant(&mut self, op: Op, ty: Ty, a: Value, b: Value, flags: Flags) -> Option<Value> {
        use Op::*;
        let Some(right) = self.as_signed(b) else {
            return (matches!(op, Shl | Srl | Sra | Rotl | Rotr) && self.as_constant(a) == Some(0))
                .then_some(a);
        };
        let width = i128::from(ty.lane_bits());
        match (op, right) {
            (Add | Sub | Or | Xor | Shl | Srl | Sra | Rotl | Rotr | UMax | ShlAll | SrlAll | SraAll, 0)
            | (SAddSat | UAddSat | SSubSat | USubSat, 0)
            | (Mul | SDiv | UDiv, 1)
            | (And | UMin, -1) => Some(a),
            (And | Mul | MulHiS | MulHiU | UMin, 0) | (Or | UMax | UAddSat, -1) => Some(b),
            (SRem | URem | MulHiU, 1) => Some(self.constant(ty, 0)),
            (SDiv | UDiv | SRem | URem, 0) => Some(self.poison(ty)),
            (Shl | Srl | Sra, _) if !(0..width).contains(&right) => Some(self.poison(ty)),
            (Sub, _) if self.may_change_operation(ty) => {
                let negated = self.int(ty, right.wrapping_neg());
                let keeps_nsw = negated != b;
                Some(self.node(
                    Add,
                    &[a, negated],
                    if keeps_nsw { flags & Flags::NSW } else { Flags::empty() },
                ))
            }
            (Xor, 1) if self.op(a).negated().is_some() => self.negated_comparison(a),
            (Add | Xor, _) => self.reassociate(op, a, right),
            (And | Or | Shl | Srl | Sra, _) if width <= 64 => {
                self.fold_known(op, ty, a, right).or_else(|| self.reassociate(op, a, right))
            }
            _ => None,
        }
    }

    /// Joins the constants of two like operations, one of which is inside the other. It looks one level down:
    /// the inner one was folded when it was made.
    fn reassociate(&mut self, op: Op, inner: Value, right: i128) -> Option<Value> {
        let first = (self.op(inner) == op).then(|| self.as_signed(self.operand(inner, 1)))??;
        let (x, ty) = (self.operand(inner, 0), self.ty(inner));
        if self.op(x) == op && self.as_signed(self.operand(x, 1)).is_some() {
            return None;
        }
        let width = i128::from(ty.lane_bits());
        let joined = match op {
            Op::Add => first.wrapping_add(right),
            Op::And => first & right,
            Op::Or => first | right,
            Op::Xor => first ^ right,
            _ if !(0..width).contains(&first) => return None,
            Op::Sra => (first + right).min(width - 1),
            _ if first + right >= width => return Some(self.constant(ty, 0)),
            _ => first + right,
        };
        Some(self.binary_int(op, x, joined))
    }

    /// A mask or a shift that changes nothing, or leaves nothing unknown.
    fn fold_known(&mut self, op: Op, ty: Ty, a: Value, right: i128) -> Option<Value> {
        let (known, all) = (self.known(a), mask(ty.lane_bits()));
        let bits = right as u64 & all;
        let (least, greatest) = match op {
            Op::And if known.max() & !bits == 0 => return Some(a),
            Op::Or if bits & !known.one == 0 => return Some(a),
            Op::Sra => return (known.sign_bits == ty.lane_bits()).then_some(a),
            Op::And => (known.one & bits, known.max() & bits),
            Op::Or => (known.one | bits, known.max() | bits),
            Op::Shl => (known.one << bits & all, known.max() << bits & all),
            _ => (known.one >> bits, known.max() >> bits),
        };
        (least == greatest).then(|| self.int(ty, least.into()))
    }
}
