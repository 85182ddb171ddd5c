//! All that decides which instructions an operation becomes.

use dag_core::attrs::SymbolFacts;
use llvm_reader::{self as ir, BinaryOp, CastOp, FloatPredicate, IntPredicate};
use smallvec::SmallVec;

use crate::legalise::Upper;

/// An operation other than a call or a return. It has no flags such as `nsw`, since any may be dropped.
#[derive(Clone, Copy)]
pub(crate) struct Key {
    pub operation: Operation,
    pub inputs: [Input; 3],
    /// That of the first input, and that of the others or else of the result.
    pub types: [ir::Type; 2],
    /// The bits of the one input that may be a constant, unless the operation gives this another meaning.
    pub constant: i64,
}

/// A key as four words, which are quick to hash and to compare.
pub(super) type PackedKey = (u64, ir::Type, ir::Type, i64);

#[derive(Clone, Copy)]
pub(crate) enum Operation {
    Binary(BinaryOp),
    ICmp(IntPredicate),
    FCmp(FloatPredicate),
    Cast(CastOp),
    FNeg,
    Freeze,
    Select,
    /// An address, plus an index times the constant.
    Index,
    /// It gives the input in registers, with these upper bits.
    Extend(Upper),
    /// The address of a symbol, whose facts are the constant.
    Symbol,
    /// The first input of these two is the address.
    Load(Access, Upper),
    Store(Access),
    /// A branch on an `i1`, or on a comparison of two inputs.
    Branch,
    BranchIf(IntPredicate),
}

#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub align_log2: u8,
    pub volatile: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Input {
    Absent,
    Registers(Upper),
    Constant,
}

/// A call or a return, of scalars that are all in registers.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct TransferKey {
    pub destination: Destination,
    pub convention: u8,
    /// If the function is variadic, how many arguments are named.
    pub named: Option<u32>,
    pub result: Passed,
    pub arguments: SmallVec<[Passed; 8]>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Destination {
    Symbol(SymbolFacts),
    /// The address follows the arguments.
    Register,
    /// A return of the result, which takes so many bytes of arguments off the stack.
    Caller(u16),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Passed {
    pub ty: ir::Type,
    /// The bits of those `ParamFlags` that a convention heeds.
    pub flags: u16,
    pub upper: Upper,
}

impl Key {
    #[inline]
    pub fn new(operation: Operation, types: [ir::Type; 2]) -> Key {
        Key { operation, inputs: [Input::Absent; 3], types, constant: 0 }
    }

    #[inline(always)]
    pub(super) fn packed(&self) -> PackedKey {
        let access = |it: Access| it.align_log2 << 1 | u8::from(it.volatile);
        let [kind, first, second] = match self.operation {
            Operation::Binary(op) => [0, op as u8, 0],
            Operation::ICmp(predicate) => [1, predicate as u8, 0],
            Operation::FCmp(predicate) => [2, predicate as u8, 0],
            Operation::Cast(op) => [3, op as u8, 0],
            Operation::FNeg => [4, 0, 0],
            Operation::Freeze => [5, 0, 0],
            Operation::Select => [6, 0, 0],
            Operation::Index => [7, 0, 0],
            Operation::Extend(upper) => [8, upper as u8, 0],
            Operation::Symbol => [9, 0, 0],
            Operation::Load(it, upper) => [10, access(it), upper as u8],
            Operation::Store(it) => [11, access(it), 0],
            Operation::Branch => [12, 0, 0],
            Operation::BranchIf(predicate) => [13, predicate as u8, 0],
        };
        let code = |input: Input| match input {
            Input::Registers(upper) => upper as u8,
            Input::Absent => 3,
            Input::Constant => 4,
        };
        let [a, b, c] = self.inputs;
        let head = u64::from_le_bytes([kind, first, second, code(a), code(b), code(c), 0, 0]);
        (head, self.types[0], self.types[1], self.constant)
    }
}
