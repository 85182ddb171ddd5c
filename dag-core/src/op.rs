//! The operations of the graph, with their signatures. `docs/operations.md` gives their meanings.

use serde::{Deserialize, Serialize};

use crate::id::{CustomId, EntryValueId, FormId, InstId, RelocationId, StateId};
use crate::ty::{Kind, Ty};

/// The type of one operand or result, in terms of the subject type `T` and a second type `U`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    T,
    U,
    /// A scalar integer, true when it isn't 0 and made as 0 or 1. In a graph it has the target's `bool` type.
    Bool,
    /// `Bool` for a scalar `T`; for a vector, `T`'s shape in integers that are 0 or all ones.
    Mask,
    /// `T`'s shape in integers.
    Shape,
    Ptr,
    Label,
}

/// What `T` may be. `Int` and `Float` include their vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    None,
    Any,
    Int,
    ScalarInt,
    Float,
    Vector,
}

/// What `U` may be, given `T`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Second {
    None,
    Any,
    /// `T`'s kind and lane count, with narrower lanes.
    Narrower,
    Wider,
    /// A scalar integer at least as wide as `T`.
    Holds,
    /// An integer type with `T`'s lane count.
    Int,
    Float,
    /// Another type of as many bits.
    SameSize,
    /// The scalar integer of half `T`'s size, rounded up to a power of two.
    Half,
    /// `T`'s lane; an integer may be wider, and is then truncated or zero-extended.
    Lane,
    /// A vector with `T`'s lane, or `T` is its lane as for `Lane`.
    VectorOf,
    /// A vector of the same size with twice the lanes.
    TwiceTheLanes,
    HalfTheLanes,
    /// One block of the wide vector `T`.
    Block,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Behaviour {
    Pure,
    /// Pure, and the first two operands may be swapped.
    Commutes,
    /// Depends on the last effect. It is an effect itself when volatile.
    Reads,
    /// Starts a new epoch.
    Effect,
    /// Made by the compiler alone: no rule names it and no instruction is needed for it.
    Internal,
}

#[derive(Clone, Copy, Debug)]
pub struct Signature {
    pub name: &'static str,
    pub operands: &'static [Slot],
    pub results: &'static [Slot],
    pub subject: Subject,
    pub second: Second,
    pub behaviour: Behaviour,
}

impl Signature {
    /// Whether these can be its `T` and `U`, each of which is void where it has none.
    pub fn admits(&self, t: Ty, u: Ty) -> bool {
        self.subject.admits(t) && self.second.admits(t, u)
    }
}

impl Subject {
    pub fn admits(self, t: Ty) -> bool {
        match self {
            Subject::None => t == Ty::VOID,
            Subject::Any => t.is_int() || t.is_float(),
            Subject::Int => t.is_int(),
            Subject::ScalarInt => t.is_int() && !t.is_vector(),
            Subject::Float => t.is_float(),
            Subject::Vector => t.is_vector(),
        }
    }
}

impl Second {
    pub fn admits(self, t: Ty, u: Ty) -> bool {
        let is_alike = t.kind() == u.kind() && t.lanes() == u.lanes();
        let is_reshaped = t.kind() == u.kind() && t.bits() == u.bits() && u.is_vector();
        let holds = |wide: Ty, narrow: Ty| Subject::ScalarInt.admits(wide) && wide.bits() >= narrow.bits();
        let holds_lane = |scalar: Ty, vector: Ty| {
            vector.is_vector() && (scalar == vector.lane() || vector.is_int() && holds(scalar, vector.lane()))
        };
        match self {
            Second::None => u.kind() == Kind::Void,
            Second::Any => Subject::Any.admits(u),
            Second::Narrower => is_alike && u.bits() < t.bits(),
            Second::Wider => is_alike && u.bits() > t.bits(),
            Second::Holds => holds(u, t),
            Second::Int => u.is_int() && u.lanes() == t.lanes(),
            Second::Float => u.is_float() && u.lanes() == t.lanes(),
            Second::SameSize => Subject::Any.admits(u) && u != t && u.bits() == t.bits(),
            Second::Half => t.bits() > 1 && !t.is_wide() && u == Ty::int(t.bits().next_power_of_two() / 2),
            Second::Lane => holds_lane(u, t),
            Second::VectorOf => holds_lane(t, u),
            Second::TwiceTheLanes => is_reshaped && u.lanes() == 2 * t.lanes(),
            Second::HalfTheLanes => is_reshaped && 2 * u.lanes() == t.lanes(),
            Second::Block => t.is_wide() && u == t.block(),
        }
    }
}

macro_rules! operations {
    ($($behaviour:ident <$subject:ident, $second:ident> $operands:tt -> $results:tt {
        $($(#[$doc:meta])* $op:ident $name:literal)*
    })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Op {
            $($($(#[$doc])* $op,)*)*
            Custom(CustomId),
            EntryValue(EntryValueId),
            /// Builds a state from its fields, in a meaning.
            State(StateId),
            Machine(InstId),
            /// An operand of a machine node, made of its own operands.
            Form(FormId),
            /// An immediate computed from its operand, a symbol.
            Relocation(RelocationId),
        }

        #[derive(Clone, Copy)]
        enum Position { $($($op,)*)* }

        static SIGNATURES: &[Signature] = {
            use Slot::*;
            &[$($(Signature {
                name: $name,
                operands: &$operands,
                results: &$results,
                subject: Subject::$subject,
                second: Second::$second,
                behaviour: Behaviour::$behaviour,
            },)*)*]
        };

        impl Op {
            /// The operations that don't depend on the target.
            pub const GENERIC: &[Op] = &[$($(Op::$op,)*)*];

            /// The position in `GENERIC`. The match looks too large to inline, but it compiles to one comparison.
            #[inline(always)]
            pub fn generic_index(self) -> Option<usize> {
                match self {
                    $($(Op::$op => Some(Position::$op as usize),)*)*
                    _ => None,
                }
            }
        }
    };
}

operations! {
    Pure <Any, None> [] -> [T] {
        /// The bits are the payload, lane 0 lowest.
        Const "const"
        /// In a meaning: any value, but not poison.
        Unknown "unknown"
    }
    Pure <None, None> [] -> [Ptr] { Symbol "symbol" TlsSymbol "tls_symbol" ThreadPointer "thread_pointer" }
    Commutes <Int, None> [T, T] -> [T] {
        Add "add" Mul "mul" And "and" Or "or" Xor "xor" MulHiS "mulhs" MulHiU "mulhu"
        SMin "smin" SMax "smax" UMin "umin" UMax "umax" SAddSat "sadd_sat" UAddSat "uadd_sat"
    }
    Pure <Int, None> [T, T] -> [T] {
        Sub "sub" SDiv "sdiv" UDiv "udiv" SRem "srem" URem "urem" SSubSat "ssub_sat" USubSat "usub_sat"
        Shl "shl" Srl "srl" Sra "sra" Rotl "rotl" Rotr "rotr"
    }
    Pure <Int, None> [T] -> [T] {
        Abs "abs" Ctpop "ctpop" Ctlz "ctlz" Cttz "cttz" Bswap "bswap" BitReverse "bitreverse"
    }
    Pure <Int, None> [T, T, T] -> [T] { Fshl "fshl" Fshr "fshr" }
    Pure <ScalarInt, None> [T, T] -> [T, T] { SDivRem "sdivrem" UDivRem "udivrem" }
    Commutes <ScalarInt, None> [T, T] -> [T, T] { SMulLoHi "smul_lohi" UMulLoHi "umul_lohi" }
    Commutes <ScalarInt, None> [T, T, Bool] -> [T, Bool] { AddCarry "addcarry" }
    Pure <ScalarInt, None> [T, T, Bool] -> [T, Bool] { SubBorrow "subborrow" }
    Pure <ScalarInt, None> [T, T, T, T] -> [T, T] {
        /// Two-word values are given low word first.
        AddParts "add_parts" SubParts "sub_parts"
    }
    Pure <ScalarInt, None> [T, T, T] -> [T, T] {
        /// Low, high and an amount below twice the width.
        ShlParts "shl_parts" SrlParts "srl_parts" SraParts "sra_parts"
    }
    Commutes <ScalarInt, None> [T, T] -> [Bool] {
        SAddOverflows "sadd_overflows" UAddOverflows "uadd_overflows"
        SMulOverflows "smul_overflows" UMulOverflows "umul_overflows"
    }
    Pure <ScalarInt, None> [T, T] -> [Bool] { SSubOverflows "ssub_overflows" }
    Commutes <Int, None> [T, T] -> [Mask] { Eq "eq" Ne "ne" }
    Pure <Int, None> [T, T] -> [Mask] {
        Slt "slt" Sle "sle" Sgt "sgt" Sge "sge" Ult "ult" Ule "ule" Ugt "ugt" Uge "uge"
    }
    Commutes <Float, None> [T, T] -> [Mask] {
        FOeq "foeq" FOne "fone" FOrd "ford" FUno "funo" FUeq "fueq" FUne "fune"
    }
    Pure <Float, None> [T, T] -> [Mask] {
        FOlt "folt" FOle "fole" FOgt "fogt" FOge "foge" FUlt "fult" FUle "fule" FUgt "fugt" FUge "fuge"
    }
    Pure <Any, None> [Bool, T, T] -> [T] { Select "select" }
    Pure <Any, None> [T] -> [T] {
        /// Needs no instruction.
        Freeze "freeze"
    }

    Pure <Int, Narrower> [U] -> [T] { Zext "zext" Sext "sext" AnyExt "anyext" }
    Pure <Int, Wider> [U] -> [T] { Trunc "trunc" }
    Pure <ScalarInt, Wider> [U] -> [U] { SextInReg "sext_inreg" }
    Pure <Any, SameSize> [U] -> [T] { Bitcast "bitcast" }
    Pure <Any, Half> [U, U] -> [T] {
        /// The value whose bits are a low and a high half.
        Join "join"
    }
    Pure <Any, Half> [T] -> [U, U] {
        /// The subject is the operand's type. Bits past its width are unknown.
        Split "split"
    }
    Pure <Any, Any> [U] -> [T] { View "view" }
    Pure <Float, Narrower> [U] -> [T] { FpExt "fpext" }
    Pure <Float, Wider> [U] -> [T] { FpTrunc "fptrunc" }
    Pure <Float, Int> [U] -> [T] { SiToFp "sitofp" UiToFp "uitofp" }
    Pure <Int, Float> [U] -> [T] { FpToSi "fptosi" FpToUi "fptoui" }

    Commutes <Float, None> [T, T] -> [T] {
        FAdd "fadd" FMul "fmul" FMinNum "fminnum" FMaxNum "fmaxnum" FMinimum "fminimum" FMaximum "fmaximum"
    }
    Pure <Float, None> [T, T] -> [T] { FSub "fsub" FDiv "fdiv" FRem "frem" FCopySign "fcopysign" }
    Commutes <Float, None> [T, T, T] -> [T] { Fma "fma" }
    Pure <Float, None> [T] -> [T] {
        FNeg "fneg" FAbs "fabs" FSqrt "fsqrt" FFloor "ffloor" FCeil "fceil" FTrunc "ftrunc"
        FRint "frint" FRound "fround" FSin "fsin" FCos "fcos" FExp2 "fexp2" FLog2 "flog2"
    }

    Pure <Vector, Lane> [U] -> [T] { Splat "splat" }
    Pure <Vector, None> [T, Ptr] -> [T] {
        /// Shifts every integer lane by one amount, which is less than a lane's width.
        ShlAll "shl_all" SrlAll "srl_all" SraAll "sra_all"
    }
    Pure <Vector, Lane> [T, U, Ptr] -> [T] {
        /// In a graph the index is a constant.
        InsertLane "insert_lane"
    }
    Pure <Any, VectorOf> [U, Ptr] -> [T] { ExtractLane "extract_lane" }
    Pure <Vector, None> [T, T, Shape] -> [T] {
        /// Each lane of the constant third operand picks from the first two; one past them gives any value.
        Shuffle "shuffle"
    }
    Pure <Vector, None> [T, Shape] -> [T] {
        /// Each lane of the second operand picks any lane of the first, by its low bits.
        Permute "permute"
    }
    Pure <Vector, None> [Shape, T, T] -> [T] {
        /// Lanes of the second operand where the first is negative, and of the third elsewhere.
        SelectLanes "select_lanes"
    }
    Pure <Vector, Block> [U, U] -> [T] { Concat "concat" }
    Pure <Vector, Block> [T] -> [U] { LowBlock "low_block" HighBlock "high_block" }
    Pure <Vector, TwiceTheLanes> [U] -> [T] {
        ZextLow "zext_low" ZextHigh "zext_high" SextLow "sext_low" SextHigh "sext_high"
        FpExtLow "fpext_low"
    }
    Pure <Vector, HalfTheLanes> [U, U] -> [T] {
        /// The truncated lanes of both operands.
        Narrow "narrow"
        /// Like `narrow`, after clamping each lane to the signed range of the narrow lane.
        NarrowSat "narrow_sat"
        /// Like `narrow`, for floats, which are rounded.
        FpNarrow "fpnarrow"
    }
    Pure <ScalarInt, Any> [U] -> [T] {
        /// Bit `i` is the top bit of lane `i`.
        LaneSigns "lane_signs"
    }

    Reads <Any, None> [Ptr] -> [T] { Load "load" }
    Reads <ScalarInt, Wider> [Ptr] -> [U] { ZextLoad "zextload" SextLoad "sextload" }
    Effect <Any, None> [T, Ptr] -> [] { Store "store" }
    Effect <ScalarInt, Wider> [U, Ptr] -> [] { TruncStore "truncstore" }
    Effect <ScalarInt, Holds> [Ptr] -> [U] {
        /// In every atomic operation, the bits of `U` beyond `T` are ignored going in and unknown coming out.
        AtomicLoad "atomic_load"
    }
    Effect <ScalarInt, Holds> [U, Ptr] -> [] { AtomicStore "atomic_store" }
    Effect <ScalarInt, Holds> [Ptr, U] -> [U] {
        AtomicSwap "atomic_swap" AtomicAdd "atomic_add" AtomicSub "atomic_sub" AtomicAnd "atomic_and"
        AtomicOr "atomic_or" AtomicXor "atomic_xor" AtomicNand "atomic_nand" AtomicSMin "atomic_smin"
        AtomicSMax "atomic_smax" AtomicUMin "atomic_umin" AtomicUMax "atomic_umax"
    }
    Effect <ScalarInt, Holds> [Ptr, U, U] -> [U] {
        /// Address, expected and new value; gives the old one.
        AtomicCas "atomic_cas"
    }
    Effect <None, None> [] -> [] { Fence "fence" Trap "trap" DebugTrap "debug_trap" }
    Effect <None, None> [Ptr] -> [] { Prefetch "prefetch" BrInd "brind" }
    Effect <None, None> [Label] -> [] { Br "br" }
    Effect <None, None> [Bool, Label] -> [] { BrCond "brcond" }
    Effect <None, None> [Ptr] -> [] {
        /// In a graph, the arguments follow the callee, the results are the callee's, and the payload says
        /// where the convention puts them. Rules see none of that: it passes to the instruction that calls.
        Call "call" TailCall "tail_call"
    }
    Effect <None, None> [] -> [] { Return "return" }

    Internal <Any, None> [] -> [T] {
        Poison "poison"
        /// A virtual register that is defined outside the block.
        Input "input"
        /// The address of a stack slot.
        StackSlot "stack_slot"
        /// An immediate operand of a machine node.
        Immediate "immediate"
        /// A reserved register as an operand of a machine node.
        Register "register"
    }
    Internal <None, None> [] -> [] { Label "label" Condition "condition" }
    Internal <Any, None> [T] -> [] {
        /// Defines a virtual register for other blocks.
        Output "output"
    }
    Internal <Any, None> [T] -> [T] {
        /// Its operand, as an effect: what computes it stays before, and what uses it stays after.
        Pin "pin"
    }
    Internal <None, None> [] -> [] {
        /// Its operands as its results.
        Merge "merge"
        /// An effect with any operands and results, which the code generator expands from its payload.
        Pseudo "pseudo"
    }
}

impl Op {
    /// This is above the index of every operation.
    pub(crate) const FIRST_ENTRY_VALUE: u32 = 1 << 20;

    /// Numbers whatever a pattern can name: the generic operations, the target's own, and the entry values. Any other
    /// gets `u32::MAX`.
    #[inline(always)]
    pub(crate) fn index(self) -> u32 {
        // One `match` over all three kinds would compile to a jump that is hard to predict.
        let custom =
            if let Op::Custom(id) = self { (Op::GENERIC.len() + id.index()) as u32 } else { u32::MAX };
        let entry =
            if let Op::EntryValue(id) = self { Op::FIRST_ENTRY_VALUE + id.index() as u32 } else { u32::MAX };
        self.generic_index().map_or(u32::MAX, |index| index as u32).min(custom).min(entry)
    }

    /// The reverse of [`Op::index`].
    #[inline(always)]
    pub(crate) fn from_index(index: u32) -> Op {
        match (Op::GENERIC.get(index as usize), index.checked_sub(Op::FIRST_ENTRY_VALUE)) {
            (Some(&generic), _) => generic,
            (None, Some(entry)) => Op::EntryValue(EntryValueId(entry as u16)),
            (None, None) => Op::Custom(CustomId((index as usize - Op::GENERIC.len()) as u16)),
        }
    }

    #[inline]
    pub fn signature(self) -> Option<&'static Signature> {
        self.generic_index().map(|index| &SIGNATURES[index])
    }

    #[inline]
    pub fn behaviour(self) -> Option<Behaviour> {
        self.signature().map(|signature| signature.behaviour)
    }

    /// Whether it is generic, and depends on its operands alone.
    #[inline]
    pub fn is_pure(self) -> bool {
        matches!(self.behaviour(), Some(Behaviour::Pure | Behaviour::Commutes))
    }

    pub fn is_effect(self) -> bool {
        self.behaviour() == Some(Behaviour::Effect)
    }

    /// Whether it is an effect, or reads what effects write.
    pub fn sees_effects(self) -> bool {
        matches!(self.behaviour(), Some(Behaviour::Reads | Behaviour::Effect))
    }

    /// The operation that rules call `name`.
    pub fn from_name(name: &str) -> Option<Op> {
        let position =
            SIGNATURES.iter().position(|s| s.name == name && s.behaviour != Behaviour::Internal)?;
        Some(Op::GENERIC[position])
    }

    /// The operation that gives the same result with its first two operands swapped.
    pub fn mirrored(self) -> Option<Op> {
        use Op::*;
        const PAIRS: [(Op, Op); 8] = [
            (Slt, Sgt),
            (Sle, Sge),
            (Ult, Ugt),
            (Ule, Uge),
            (FOlt, FOgt),
            (FOle, FOge),
            (FUlt, FUgt),
            (FUle, FUge),
        ];
        match self.signature()?.behaviour {
            Behaviour::Commutes => Some(self),
            _ => self.partner(&PAIRS),
        }
    }

    /// The comparison that holds exactly when this one doesn't.
    pub fn negated(self) -> Option<Op> {
        use Op::*;
        self.partner(&[
            (Eq, Ne),
            (Slt, Sge),
            (Sle, Sgt),
            (Ult, Uge),
            (Ule, Ugt),
            (FOeq, FUne),
            (FOne, FUeq),
            (FOrd, FUno),
            (FOlt, FUge),
            (FOle, FUgt),
            (FOgt, FUle),
            (FOge, FUlt),
        ])
    }

    fn partner(self, pairs: &[(Op, Op)]) -> Option<Op> {
        pairs.iter().find_map(|&(a, b)| (self == a).then_some(b).or((self == b).then_some(a)))
    }
}
