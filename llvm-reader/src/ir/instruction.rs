//! Instructions.

use crate::{
    Align, BlockId, CallingConvention, FunctionFlags, Id, List, LocalId, MetadataRef, ParamAttributes, Type,
    Value,
};
use bitflags::bitflags;

pub type InstId = Id<Inst>;

#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub op: Op,
    /// The type of the result, or void.
    pub ty: Type,
    /// Present unless the type is void.
    pub result: Option<LocalId>,
    pub flags: Flags,
    /// Where the instruction starts in the source: see [`Module::span_at`](crate::Module::span_at).
    pub offset: u32,
    pub dbg: Option<MetadataRef>,
    pub range: Option<MetadataRef>,
    pub prof: Option<MetadataRef>,
}

/// Its tag is a byte of its own, which is quicker to test than one that is hidden in a value. Small fields come first,
/// so that this takes no more room.
#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub enum Op {
    Binary(BinaryOp, Value, Value),
    FNeg(Value),
    Freeze(Value),
    Cast(CastOp, Value),
    ICmp(IntPredicate, Value, Value),
    FCmp(FloatPredicate, Value, Value),
    Select {
        condition: Value,
        if_true: Value,
        if_false: Value,
    },
    /// One entry for each distinct predecessor, sorted by block.
    Phi(List<Incoming>),
    /// `base + offset + sum of terms`, wrapping at the index width. If the result is a vector, the
    /// base and each index may be a vector or a scalar that stands for every lane.
    Gep {
        base: Value,
        offset: i64,
        terms: List<GepTerm>,
    },
    /// `count` is an unsigned integer of any width, 1 when the source gives none.
    Alloca {
        element: Type,
        count: Value,
        align: Align,
    },
    Load {
        address: Value,
        access: Access,
    },
    Store {
        value: Value,
        address: Value,
        access: Access,
    },
    AtomicRmw {
        op: RmwOp,
        address: Value,
        value: Value,
        access: Access,
    },
    /// Gives `{ T, i1 }`. `access` has the ordering on success.
    CmpXchg {
        access: Access,
        failure: Ordering,
        address: Value,
        expected: Value,
        new: Value,
    },
    Fence(Ordering, SyncScope),
    ExtractElement {
        vector: Value,
        index: Value,
    },
    InsertElement {
        vector: Value,
        element: Value,
        index: Value,
    },
    /// `None` is a poison lane. A scalable shuffle has its least number of lanes, all alike.
    ShuffleVector {
        first: Value,
        second: Value,
        mask: List<Option<u32>>,
    },
    ExtractValue {
        aggregate: Value,
        indices: List<u32>,
    },
    InsertValue {
        aggregate: Value,
        element: Value,
        indices: List<u32>,
    },
    Call(Id<Call>),
    VaArg(Value),
    LandingPad {
        cleanup: bool,
        clauses: List<Clause>,
    },

    Ret(Option<Value>),
    Br(BlockId),
    CondBr {
        condition: Value,
        if_true: BlockId,
        if_false: BlockId,
    },
    /// The cases are distinct and sorted by signed value.
    Switch {
        value: Value,
        default: BlockId,
        cases: List<Case>,
    },
    IndirectBr {
        address: Value,
        targets: List<BlockId>,
    },
    Invoke {
        call: Id<Call>,
        normal: BlockId,
        unwind: BlockId,
    },
    CallBr {
        call: Id<Call>,
        fallthrough: BlockId,
        indirect: List<BlockId>,
    },
    Resume(Value),
    Unreachable,
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u32 {
        const NUW = 1;
        const NSW = 1 << 1;
        const EXACT = 1 << 2;
        const DISJOINT = 1 << 3;
        const NNEG = 1 << 4;
        const SAMESIGN = 1 << 5;
        const INBOUNDS = 1 << 6;
        const NUSW = 1 << 7;
        const NNAN = 1 << 8;
        const NINF = 1 << 9;
        const NSZ = 1 << 10;
        const ARCP = 1 << 11;
        const CONTRACT = 1 << 12;
        const AFN = 1 << 13;
        const REASSOC = 1 << 14;
        /// All seven fast-math flags.
        const FAST = 0x7f << 8;
        const VOLATILE = 1 << 15;
        const WEAK = 1 << 16;
        const TAIL = 1 << 17;
        /// Comes without `TAIL`.
        const MUSTTAIL = 1 << 18;
        const NOTAIL = 1 << 19;
    }
}

#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor,
    FAdd, FSub, FMul, FDiv, FRem,
}

#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CastOp {
    Trunc, ZExt, SExt, FpTrunc, FpExt, FpToUi, FpToSi, UiToFp, SiToFp,
    PtrToInt, PtrToAddr, IntToPtr, Bitcast, AddrSpaceCast,
}

#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntPredicate { Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle }

/// As a number, the outcomes for which it holds: equal 1, greater 2, less 4, unordered 8.
#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatPredicate {
    False, Oeq, Ogt, Oge, Olt, Ole, One, Ord, Uno, Ueq, Ugt, Uge, Ult, Ule, Une, True,
}

#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RmwOp {
    Xchg, Add, Sub, And, Nand, Or, Xor, Max, Min, UMax, UMin, UIncWrap, UDecWrap, USubCond, USubSat,
    FAdd, FSub, FMax, FMin, FMaximum, FMinimum,
}

#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ordering { NotAtomic, Unordered, Monotonic, Acquire, Release, AcqRel, SeqCst }

/// A scope that a target names, such as `"workgroup"`, is widened to `System`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SyncScope {
    SingleThread,
    System,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub align: Align,
    pub ordering: Ordering,
    pub scope: SyncScope,
}

/// `index * scale` bytes, times `vscale` if `scalable`. The index has any width, and is
/// sign-extended or truncated to the index width.
#[derive(Clone, Copy, Debug)]
pub struct GepTerm {
    pub index: Value,
    pub scale: u64,
    pub scalable: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Incoming {
    pub value: Value,
    pub block: BlockId,
}

#[derive(Clone, Copy, Debug)]
pub struct Case {
    /// `Int` or `Wide`.
    pub value: Value,
    pub target: BlockId,
    /// Its place among the switch's branch weights, of which the default has the first.
    pub weight_index: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum Clause {
    Catch(Value),
    /// A constant array.
    Filter(Value),
}

/// What `call`, `invoke` and `callbr` share. When the callee is a function of the same signature,
/// its attributes are merged into those of the call.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub callee: Value,
    pub convention: CallingConvention,
    pub arguments: List<Argument>,
    /// How many of the arguments are named parameters.
    pub fixed_arguments: u32,
    pub variadic: bool,
    pub return_attributes: ParamAttributes,
    pub flags: FunctionFlags,
    /// Its own, without those of the callee.
    pub attributes: List<crate::CallAttribute>,
    pub bundles: List<Bundle>,
}

#[derive(Clone, Copy, Debug)]
pub struct Argument {
    pub value: Value,
    pub attributes: ParamAttributes,
}

#[derive(Clone, Copy, Debug)]
pub struct Bundle {
    pub tag: List<u8>,
    pub operands: List<Value>,
}

/// Both strings are unescaped, and valid UTF-8. The constraints are not checked against the call.
#[derive(Clone, Copy, Debug)]
pub struct InlineAsm {
    pub template: List<u8>,
    pub constraints: List<u8>,
    pub align_stack: bool,
    pub intel_dialect: bool,
}
