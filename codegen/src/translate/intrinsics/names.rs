//! What each intrinsic is, by its name, and the [signature](super::signature) that it must have.

use dag_core::digest::Digest;
use dag_core::id::CustomId;
use dag_core::op::Op;
use dag_core::runtime::UNARY_MATH;
use llvm_reader::{BinaryOp, CastOp, FloatPredicate, IntPredicate};

use super::frame::FrameQuery;
use super::masked::Layout;
use super::memory::Transfer;
use super::rearrange::Rearrange;
use crate::legalise::Lanewise;

#[derive(Clone, Copy, Debug)]
pub(super) enum Intrinsic {
    /// A hint or a marker. Any result is zero.
    Nothing,
    /// Gives its first argument.
    Identity,
    True,
    IsConstant,
    ObjectSize,
    Lanewise(Lanewise),
    /// It reads the rounding mode and may raise exceptions.
    Constrained {
        operation: Lanewise,
        signals: bool,
    },
    /// It has a mask and a length.
    Predicated(Lanewise),
    Reduce(Lanewise),
    Merge,
    MaskedLoad(Layout),
    MaskedStore(Layout),
    Rearrange(Rearrange),
    Transfer {
        what: Transfer,
        always_inline: bool,
    },
    FillWithPattern,
    ReadRegister,
    WriteRegister,
    Frame(FrameQuery),
    Effect(Op),
    Prefetch,
    LoadRelative,
    ThreadPointer,
    Routine(&'static str),
    VaStart,
    VaCopy,
    TypeId,
    Target(CustomId),
    /// One that the node names in its `also`.
    TargetInPieces(CustomId),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub intrinsic: Intrinsic,
    pub signature: &'static str,
    /// Arguments that follow those of the signature.
    pub more: &'static str,
}

pub(super) fn look_up(name: &str, digest: &Digest) -> Option<Entry> {
    let entry = |(intrinsic, signature), more| Entry { intrinsic, signature, more };
    let callee = digest.callee(name);
    if let Some(node) = callee.and_then(|callee| callee.node_of_pieces) {
        return Some(entry((Intrinsic::TargetInPieces(node), "*:*"), ""));
    }
    if let Some(node) = callee.and_then(|callee| callee.node) {
        return Some(entry((Intrinsic::Target(node), "*:*"), ""));
    }
    let stem = without_types(name.strip_prefix("llvm.")?);
    let stem = stem.strip_prefix("experimental.").unwrap_or(stem);
    if let Some(name) = stem.strip_prefix("constrained.") {
        let (operation, signature) = function(name).or_else(|| instruction(name))?;
        // Pinned operands are no longer constants.
        if signature.contains('c') {
            return None;
        }
        return Some(entry(
            (Intrinsic::Constrained { operation, signals: name == "fcmps" }, signature),
            "M*",
        ));
    }
    if let Some(name) = stem.strip_prefix("vp.") {
        return Some(entry(predicated(name)?, if matches!(name, "select" | "merge") { "i" } else { "mi" }));
    }
    let lanewise = function(stem).map(|(operation, signature)| (Intrinsic::Lanewise(operation), signature));
    Some(entry(lanewise.or_else(|| vector(stem)).or_else(|| other(stem))?, ""))
}

/// Drops the types that end an overloaded name, as in `memcpy.p0.p0.i64`.
fn without_types(mut name: &str) -> &str {
    let is_type = |word: &str| {
        let rest = word.trim_start_matches(|c: char| c.is_ascii_lowercase());
        let head = &word[..word.len() - rest.len()];
        word.starts_with("sl_")
            || matches!(head, "i" | "f" | "bf" | "ppcf" | "p" | "v" | "nxv" | "a")
                && rest.starts_with(|c: char| c.is_ascii_digit())
    };
    while let Some((rest, _)) = name.rsplit_once('.').filter(|(_, last)| is_type(last)) {
        name = rest;
    }
    name
}

/// Instructions, which have constrained and predicated twins. A comparison's predicate is an argument.
fn instruction(name: &str) -> Option<(Lanewise, &'static str)> {
    use BinaryOp::*;
    let (int, float) = (|op| (Lanewise::Binary(op), "I:II"), |op| (Lanewise::Binary(op), "F:FF"));
    Some(match name {
        "add" => int(Add),
        "sub" => int(Sub),
        "mul" => int(Mul),
        "sdiv" => int(SDiv),
        "udiv" => int(UDiv),
        "srem" => int(SRem),
        "urem" => int(URem),
        "shl" => int(Shl),
        "lshr" => int(LShr),
        "ashr" => int(AShr),
        "and" => int(And),
        "or" => int(Or),
        "xor" => int(Xor),
        "fadd" => float(FAdd),
        "fsub" => float(FSub),
        "fmul" => float(FMul),
        "fdiv" => float(FDiv),
        "frem" => float(FRem),
        "fneg" => (Lanewise::Float(Op::FNeg), "F:F"),
        "icmp" => (Lanewise::ICmp(IntPredicate::Eq), "m:IIM"),
        "fcmp" | "fcmps" => (Lanewise::FCmp(FloatPredicate::False), "m:FFM"),
        "trunc" => (Lanewise::Cast(CastOp::Trunc), "J:I"),
        "zext" => (Lanewise::Cast(CastOp::ZExt), "J:I"),
        "sext" => (Lanewise::Cast(CastOp::SExt), "J:I"),
        "fptrunc" => (Lanewise::Cast(CastOp::FpTrunc), "<:F"),
        "fpext" => (Lanewise::Cast(CastOp::FpExt), ">:F"),
        "fptosi" => (Lanewise::Cast(CastOp::FpToSi), "J:F"),
        "fptoui" => (Lanewise::Cast(CastOp::FpToUi), "J:F"),
        "sitofp" => (Lanewise::Cast(CastOp::SiToFp), "G:I"),
        "uitofp" => (Lanewise::Cast(CastOp::UiToFp), "G:I"),
        "ptrtoint" => (Lanewise::Cast(CastOp::PtrToInt), "J:Q"),
        "inttoptr" => (Lanewise::Cast(CastOp::IntToPtr), "P:I"),
        _ => return None,
    })
}

/// Functions of scalars, which apply to each lane of vectors.
fn function(name: &str) -> Option<(Lanewise, &'static str)> {
    use Lanewise::*;
    Some(match name {
        "smin" => (Integer(Op::SMin), "I:II"),
        "smax" => (Integer(Op::SMax), "I:II"),
        "umin" => (Integer(Op::UMin), "I:II"),
        "umax" => (Integer(Op::UMax), "I:II"),
        "abs" => (Integer(Op::Abs), "I:Ic"),
        "ctpop" => (Integer(Op::Ctpop), "I:I"),
        "ctlz" => (Integer(Op::Ctlz), "I:Ic"),
        "cttz" => (Integer(Op::Cttz), "I:Ic"),
        "bswap" => (Integer(Op::Bswap), "I:H"),
        "bitreverse" => (Integer(Op::BitReverse), "I:I"),
        "fshl" => (Integer(Op::Fshl), "I:III"),
        "fshr" => (Integer(Op::Fshr), "I:III"),
        "sadd.sat" => (Integer(Op::SAddSat), "I:II"),
        "uadd.sat" => (Integer(Op::UAddSat), "I:II"),
        "ssub.sat" => (Integer(Op::SSubSat), "I:II"),
        "usub.sat" => (Integer(Op::USubSat), "I:II"),
        "sshl.sat" => (ShlSat { signed: true }, "I:II"),
        "ushl.sat" => (ShlSat { signed: false }, "I:II"),
        "sadd.with.overflow" => (WithOverflow { op: Op::Add, signed: true }, "Im:II"),
        "uadd.with.overflow" => (WithOverflow { op: Op::Add, signed: false }, "Im:II"),
        "ssub.with.overflow" => (WithOverflow { op: Op::Sub, signed: true }, "Im:II"),
        "usub.with.overflow" => (WithOverflow { op: Op::Sub, signed: false }, "Im:II"),
        "smul.with.overflow" => (WithOverflow { op: Op::Mul, signed: true }, "Im:II"),
        "umul.with.overflow" => (WithOverflow { op: Op::Mul, signed: false }, "Im:II"),
        "smul.fix" | "umul.fix" | "smul.fix.sat" | "umul.fix.sat" | "sdiv.fix" | "udiv.fix"
        | "sdiv.fix.sat" | "udiv.fix.sat" => {
            let (signed, divide, saturate) =
                (name.starts_with('s'), name.contains("div"), name.ends_with("sat"));
            (FixedPoint { signed, divide, saturate }, "I:IIc")
        }
        "clmul" => (CarrylessMul, "I:II"),
        "scmp" => (Order { signed: true }, "J:II"),
        "ucmp" => (Order { signed: false }, "J:II"),
        "ptrmask" => (PointerMask, "Q:QJ"),

        "fabs" => (Float(Op::FAbs), "F:F"),
        "sqrt" => (Float(Op::FSqrt), "F:F"),
        "floor" => (Float(Op::FFloor), "F:F"),
        "ceil" => (Float(Op::FCeil), "F:F"),
        "trunc" | "roundtozero" => (Float(Op::FTrunc), "F:F"),
        "rint" => (Float(Op::FRint), "F:F"),
        "round" => (Float(Op::FRound), "F:F"),
        "sin" => (Float(Op::FSin), "F:F"),
        "cos" => (Float(Op::FCos), "F:F"),
        "exp2" => (Float(Op::FExp2), "F:F"),
        "log2" => (Float(Op::FLog2), "F:F"),
        "copysign" => (Float(Op::FCopySign), "F:FF"),
        "minnum" => (Float(Op::FMinNum), "F:FF"),
        "maxnum" => (Float(Op::FMaxNum), "F:FF"),
        "minimum" => (Float(Op::FMinimum), "F:FF"),
        "maximum" => (Float(Op::FMaximum), "F:FF"),
        "minimumnum" => (IgnoringNan(Op::FMinimum), "F:FF"),
        "maximumnum" => (IgnoringNan(Op::FMaximum), "F:FF"),
        "fma" => (Float(Op::Fma), "F:FFF"),
        "fmuladd" => (MulAdd, "F:FFF"),
        "pow" => (Routine("pow"), "F:FF"),
        "atan2" => (Routine("atan2"), "F:FF"),
        "powi" => (IntegerPower, "F:Fj"),
        "ldexp" => (Ldexp, "F:Fj"),
        "frexp" => (Frexp, "FJ:F"),
        "modf" => (Modf, "FF:F"),
        "sincos" => (SinCos, "FF:F"),
        "canonicalize" => (Canonicalize, "F:F"),
        "is.fpclass" => (IsClass, "m:Fc"),
        "lrint" | "llrint" => (RoundToInt(Op::FRint), "J:F"),
        "lround" | "llround" => (RoundToInt(Op::FRound), "J:F"),
        "fptosi.sat" => (ToIntSat { signed: true }, "J:F"),
        "fptoui.sat" => (ToIntSat { signed: false }, "J:F"),
        _ => (Routine(UNARY_MATH.into_iter().find(|&routine| routine == name)?), "F:F"),
    })
}

/// The operation of `reduce.NAME`.
fn reduction(name: &str) -> Option<Lanewise> {
    let (operation, _) = match name {
        "add" | "mul" | "and" | "or" | "xor" | "fadd" | "fmul" => instruction(name)?,
        "smin" | "smax" | "umin" | "umax" => function(name)?,
        "fmin" => function("minnum")?,
        "fmax" => function("maxnum")?,
        "fminimum" | "fmaximum" => function(&name[1..])?,
        _ => return None,
    };
    Some(operation)
}

fn predicated(name: &str) -> Option<(Intrinsic, &'static str)> {
    if let Some(name) = name.strip_prefix("reduce.") {
        return Some((
            Intrinsic::Reduce(reduction(name)?),
            if name.starts_with('f') { "e:eY" } else { "e:eX" },
        ));
    }
    Some(match name {
        "select" | "merge" => (Intrinsic::Merge, "V:mVV"),
        "load" => (Intrinsic::MaskedLoad(Layout::Adjacent), "V:p"),
        "gather" => (Intrinsic::MaskedLoad(Layout::Scattered), "V:P"),
        "strided.load" => (Intrinsic::MaskedLoad(Layout::Strided), "V:pi"),
        "store" => (Intrinsic::MaskedStore(Layout::Adjacent), ":Vp"),
        "scatter" => (Intrinsic::MaskedStore(Layout::Scattered), ":VP"),
        "strided.store" => (Intrinsic::MaskedStore(Layout::Strided), ":Vpi"),
        "splat" => (Intrinsic::Rearrange(Rearrange::Splat), "V:e"),
        "reverse" => (Intrinsic::Rearrange(Rearrange::Reverse), "V:V"),
        "cttz.elts" => (Intrinsic::Rearrange(Rearrange::LeadingZeroLanes), "i:Xc"),
        _ => {
            let (operation, signature) = instruction(name).or_else(|| function(name))?;
            (Intrinsic::Predicated(operation), signature)
        }
    })
}

fn vector(name: &str) -> Option<(Intrinsic, &'static str)> {
    use Rearrange::*;
    if let Some(name) = name.strip_prefix("vector.reduce.") {
        let signature = match name {
            "fadd" | "fmul" => "e:eY",
            _ if name.starts_with('f') => "e:Y",
            _ => "e:X",
        };
        return Some((Intrinsic::Reduce(reduction(name)?), signature));
    }
    let (rearrange, signature) = match name {
        // The alignment is an argument in older IR, and an attribute now.
        "masked.load" => return Some((Intrinsic::MaskedLoad(Layout::Adjacent), "V:pmV|V:pcmV")),
        "masked.gather" => return Some((Intrinsic::MaskedLoad(Layout::Scattered), "V:PmV|V:PcmV")),
        "masked.expandload" => return Some((Intrinsic::MaskedLoad(Layout::Compressed), "V:pmV")),
        "masked.store" => return Some((Intrinsic::MaskedStore(Layout::Adjacent), ":Vpm|:Vpcm")),
        "masked.scatter" => return Some((Intrinsic::MaskedStore(Layout::Scattered), ":VPm|:VPcm")),
        "masked.compressstore" => return Some((Intrinsic::MaskedStore(Layout::Compressed), ":Vpm")),
        "vscale" => (Vscale, "i:"),
        "get.vector.length" => (VectorLength, "i:icc"),
        "stepvector" => (Steps, "X:"),
        "get.active.lane.mask" => (ActiveLanes, "X:ii"),
        "cttz.elts" => (LeadingZeroLanes, "i:Xc"),
        "vector.reverse" => (Reverse, "V:V"),
        "vector.splice" | "vector.splice.left" => (Splice { from_end: false }, "V:VVc"),
        "vector.splice.right" => (Splice { from_end: true }, "V:VVc"),
        "vector.extract" => (Extract, "W:Vc"),
        "vector.insert" => (Insert, "V:VWc"),
        "vector.compress" => (Compress, "V:VmV"),
        "vector.extract.last.active" => (LastActive, "e:Vme"),
        "vector.interleave2" => (Interleave, "W:VV"),
        "vector.interleave3" => (Interleave, "W:VVV"),
        "vector.interleave4" => (Interleave, "W:VVVV"),
        "vector.deinterleave2" => (Deinterleave, "VV:W"),
        "vector.deinterleave3" => (Deinterleave, "VVV:W"),
        "vector.deinterleave4" => (Deinterleave, "VVVV:W"),
        _ => return None,
    };
    Some((Intrinsic::Rearrange(rearrange), signature))
}

fn other(name: &str) -> Option<(Intrinsic, &'static str)> {
    use Intrinsic::*;
    let transfer = |what| Transfer { what, always_inline: name.ends_with("inline") };
    Some(match name {
        "memcpy" | "memcpy.inline" => (transfer(self::Transfer::Copy), ":ppic"),
        "memmove" => (transfer(self::Transfer::Move), ":ppic"),
        "memset" | "memset.inline" => (transfer(self::Transfer::Set), ":piic"),
        "memset.pattern" => (FillWithPattern, ":pTic"),
        "lifetime.start"
        | "lifetime.end"
        | "invariant.start"
        | "invariant.end"
        | "assume"
        | "donothing"
        | "sideeffect"
        | "noalias.scope.decl"
        | "var.annotation"
        | "codeview.annotation"
        | "fake.use"
        | "pseudoprobe"
        | "pcmarker"
        | "va_end"
        | "dbg.value"
        | "dbg.declare"
        | "dbg.assign"
        | "dbg.label"
        | "get.dynamic.area.offset" => (Nothing, "*:*"),
        "expect"
        | "expect.with.probability"
        | "annotation"
        | "ptr.annotation"
        | "launder.invariant.group"
        | "strip.invariant.group"
        | "ssa.copy"
        | "threadlocal.address"
        | "arithmetic.fence" => (Identity, "T:T*"),
        "allow.runtime.check" | "allow.ubsan.check" | "widenable.condition" => (True, "b:*"),
        "is.constant" => (IsConstant, "b:T"),
        "objectsize" => (ObjectSize, "i:pc*"),
        "trap" | "ubsantrap" => (Effect(Op::Trap), ":*"),
        "debugtrap" => (Effect(Op::DebugTrap), ":"),
        "prefetch" => (Prefetch, ":pccc"),
        "load.relative" => (LoadRelative, "p:pi"),
        "thread.pointer" => (ThreadPointer, "p:"),
        "clear_cache" => (Routine("__clear_cache"), ":pp"),
        "va_start" => (VaStart, ":p"),
        "va_copy" => (VaCopy, ":pp"),
        "eh.typeid.for" => (TypeId, "i:p"),
        "stacksave" => (Frame(FrameQuery::SaveStack), "p:"),
        "stackrestore" => (Frame(FrameQuery::RestoreStack), ":p"),
        "frameaddress" => (Frame(FrameQuery::FrameAddress), "p:c"),
        "returnaddress" => (Frame(FrameQuery::ReturnAddress), "p:c"),
        "addressofreturnaddress" => (Frame(FrameQuery::ReturnAddressSlot), "p:"),
        "eh.dwarf.cfa" => (Frame(FrameQuery::CanonicalAddress), "p:i"),
        "read_register" | "read_volatile_register" => (ReadRegister, "i:M"),
        "write_register" => (WriteRegister, ":Mi"),
        "eh.unwind.init" => (Frame(FrameQuery::SaveAllRegisters), ":"),
        "eh.return" => (Frame(FrameQuery::ReturnToHandler), ":ip"),
        "sponentry" => (Frame(FrameQuery::CanonicalAddress), "p:"),
        _ => return None,
    })
}
