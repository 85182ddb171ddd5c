//! The steps of all the match trees. Each has the same size, so the matcher reads them where they lie in the program.

use bytes::{Bytes, BytesMut};

use crate::attrs::{Access, Flags, Ordering};
use crate::id::{ImmId, OperandId};
use crate::op::Op;
use crate::ty::Ty;

/// In place of a tree or a step: nothing matches.
pub const FAIL: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    pub test: Test,
    /// The slot that is tested.
    pub slot: u16,
    /// A later step of the same tree, or [`FAIL`].
    pub otherwise: u32,
}

/// Each `u32` is a position in the tables' `exprs`, unless stated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    /// Also puts the first `arity` operands in the slots from `operands`.
    Node {
        op: Op,
        subject: Ty,
        second: Ty,
        result: u8,
        operands: u16,
        arity: u8,
    },
    Type(Ty),
    Flags(Flags),
    Access(Access),
    /// A load that the root can perform.
    Foldable,
    OneUse,
    /// Neither it nor any node between it and the root has another use, so the rule replaces it for everyone.
    Exclusive,
    /// Any access but a volatile one.
    NotVolatile,
    /// An `or` that is also an `add`.
    Disjoint,
    Same(u16),
    /// A constant with equal lanes, each of which is within this range when read as signed.
    Between(i64, i64),
    /// A constant with equal lanes.
    Uniform,
    Imm(ImmId),
    /// A constant, or each of its lanes, is the expression.
    Equals {
        expr: u32,
        whole: bool,
    },
    Guard(u32),
    Operand(OperandId),
    /// The same, but it folds no load of memory that can change: the rule makes this operand after an effect.
    LateOperand(OperandId),
    /// Keeps the expression's value as the number that `slot` names.
    Compute(u32),
    /// A position in `outcomes`.
    Accept(u32),
}

const WORD_BYTES: usize = size_of::<u64>();
const STEP_BYTES: usize = 3 * WORD_BYTES;

/// A tree is named by the position of its first step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trees(pub(crate) Bytes);

/// The steps from the start of one tree on.
#[derive(Clone, Copy)]
pub struct Tree<'a>(&'a [[u8; STEP_BYTES]]);

/// Its first word has the kind of test, the slot and `otherwise`. The other two have the fields of the test.
#[derive(Clone, Copy)]
pub struct StoredStep<'a>(&'a [u8; STEP_BYTES]);

/// The kind of a [`Test::Node`].
const NODE: u16 = 0;

impl Trees {
    /// Gives the new tree's name.
    pub fn add(&mut self, steps: &[Step]) -> u32 {
        let (start, mut bytes) = (self.0.len() / STEP_BYTES, BytesMut::from(std::mem::take(&mut self.0)));
        for &Step { test, slot, otherwise } in steps {
            let (kind, first, second) = encode(test);
            let head = halves(u32::from(kind) | u32::from(slot) << 16, otherwise);
            bytes.extend_from_slice([head, first, second].map(u64::to_le_bytes).as_flattened());
        }
        self.0 = bytes.freeze();
        start as u32
    }

    #[inline]
    pub fn get(&self, start: u32) -> Tree<'_> {
        Tree(&self.0.as_chunks().0[start as usize..])
    }
}

impl<'a> Tree<'a> {
    /// Gives nothing for [`FAIL`].
    #[inline(always)]
    pub fn step(self, position: u32) -> Option<StoredStep<'a>> {
        self.0.get(position as usize).map(StoredStep)
    }
}

impl StoredStep<'_> {
    #[inline(always)]
    fn word(self, index: usize) -> u64 {
        u64::from_le_bytes(self.0.as_chunks::<WORD_BYTES>().0[index])
    }

    #[inline(always)]
    pub fn slot(self) -> u16 {
        (self.word(0) >> 16) as u16
    }

    #[inline(always)]
    pub fn otherwise(self) -> u32 {
        (self.word(0) >> 32) as u32
    }

    /// Whether both are a [`Test::Node`] of the same slot, given that the other is one.
    #[inline(always)]
    pub(crate) fn tests_same_node(self, other: StoredStep) -> bool {
        self.word(0) as u32 == other.word(0) as u32
    }

    /// Whether a [`Test::Node`] wants these types, and the operation with this [`Op::index`].
    #[inline(always)]
    pub(crate) fn wants(self, op_index: u32, subject: Ty, second: Ty) -> bool {
        (self.word(1) == halves(subject.0, second.0)) & (self.word(2) as u32 == op_index)
    }

    pub fn unpack(self) -> Step {
        Step { test: self.test(), slot: self.slot(), otherwise: self.otherwise() }
    }

    /// The reverse of `encode`.
    #[inline(always)]
    pub fn test(self) -> Test {
        let (first, second) = (self.word(1), self.word(2));
        let number = first as u32;
        match self.word(0) as u16 {
            NODE => Test::Node {
                op: Op::from_index(second as u32),
                subject: Ty(number),
                second: Ty((first >> 32) as u32),
                operands: (second >> 32) as u16,
                result: (second >> 48) as u8,
                arity: (second >> 56) as u8,
            },
            1 => Test::Type(Ty(number)),
            2 => Test::Flags(Flags::from_bits_retain(first as u16)),
            3 => {
                let [unaligned, ordering, space, _] = number.to_le_bytes();
                let ordering = Ordering::ALL[usize::from(ordering)];
                Test::Access(Access { unaligned: unaligned != 0, ordering, space })
            }
            4 => Test::Foldable,
            5 => Test::OneUse,
            6 => Test::Exclusive,
            7 => Test::NotVolatile,
            8 => Test::Disjoint,
            9 => Test::Same(first as u16),
            10 => Test::Between(first as i64, second as i64),
            11 => Test::Uniform,
            12 => Test::Imm(ImmId::new(number as usize)),
            13 => Test::Equals { expr: number, whole: second != 0 },
            14 => Test::Guard(number),
            15 => Test::Operand(OperandId::new(number as usize)),
            16 => Test::LateOperand(OperandId::new(number as usize)),
            17 => Test::Compute(number),
            _ => Test::Accept(number),
        }
    }
}

/// The kind of a test, and the two words of its fields.
fn encode(test: Test) -> (u16, u64, u64) {
    match test {
        Test::Node { op, subject, second, result, operands, arity } => {
            assert_eq!(Op::from_index(op.index()), op, "no pattern can name this operation");
            let places = u32::from(operands) | u32::from(result) << 16 | u32::from(arity) << 24;
            (NODE, halves(subject.0, second.0), halves(op.index(), places))
        }
        Test::Type(ty) => (1, ty.0.into(), 0),
        Test::Flags(flags) => (2, flags.bits().into(), 0),
        Test::Access(Access { unaligned, ordering, space }) => {
            (3, u32::from_le_bytes([unaligned.into(), ordering as u8, space, 0]).into(), 0)
        }
        Test::Foldable => (4, 0, 0),
        Test::OneUse => (5, 0, 0),
        Test::Exclusive => (6, 0, 0),
        Test::NotVolatile => (7, 0, 0),
        Test::Disjoint => (8, 0, 0),
        Test::Same(slot) => (9, slot.into(), 0),
        Test::Between(low, high) => (10, low as u64, high as u64),
        Test::Uniform => (11, 0, 0),
        Test::Imm(imm) => (12, imm.index() as u64, 0),
        Test::Equals { expr, whole } => (13, expr.into(), whole.into()),
        Test::Guard(expr) => (14, expr.into(), 0),
        Test::Operand(operand) => (15, operand.index() as u64, 0),
        Test::LateOperand(operand) => (16, operand.index() as u64, 0),
        Test::Compute(expr) => (17, expr.into(), 0),
        Test::Accept(outcome) => (18, outcome.into(), 0),
    }
}

#[inline(always)]
fn halves(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::id::{CustomId, EntryValueId};

    #[test]
    fn every_kind_of_step_is_read_as_it_was_added() {
        let node = |op| Test::Node {
            op,
            subject: Ty::I8.with_lanes(32),
            second: Ty::F80,
            result: 63,
            operands: 60_000,
            arity: 200,
        };
        let tests = [
            node(Op::Const),
            node(Op::Pseudo),
            node(Op::Custom(CustomId(0))),
            node(Op::Custom(CustomId(u16::MAX))),
            node(Op::EntryValue(EntryValueId(3))),
            Test::Type(Ty::I128),
            Test::Flags(Flags::all()),
            Test::Access(Access { unaligned: true, ordering: Ordering::SeqCst, space: 255 }),
            Test::Foldable,
            Test::OneUse,
            Test::Exclusive,
            Test::NotVolatile,
            Test::Disjoint,
            Test::Same(u16::MAX),
            Test::Between(i64::MIN, -1),
            Test::Uniform,
            Test::Imm(ImmId(7)),
            Test::Equals { expr: u32::MAX, whole: true },
            Test::Guard(8),
            Test::Operand(OperandId(9)),
            Test::LateOperand(OperandId(10)),
            Test::Compute(11),
            Test::Accept(12),
        ];
        let (steps, mut trees) =
            (tests.map(|test| Step { test, slot: u16::MAX, otherwise: FAIL }), Trees::default());
        trees.add(&steps[3..]);
        let start = trees.add(&steps);
        let read = (0..).map_while(|position| trees.get(start).step(position)).map(StoredStep::unpack);
        assert_eq!(Vec::from_iter(read), steps);
    }
}
