//! What each keyword means.

use crate::{
    BinaryOp, CallingConvention, CastOp, ComdatSelection, Flags, FloatKind, FloatPredicate, FunctionFlags,
    IntPredicate, Linkage, Ordering, ParamFlags, RmwOp, TlsModel,
};

macro_rules! keywords {
    ($function:ident -> $meaning:ident: $($word:literal => $name:ident,)*) => {
        #[inline]
        pub(crate) fn $function(word: &[u8]) -> Option<$meaning> {
            match word {
                $($word => Some($meaning::$name),)*
                _ => None,
            }
        }
    };
}

/// The instructions that are neither a [`BinaryOp`] nor a [`CastOp`].
#[rustfmt::skip]
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Opcode {
    FNeg, Freeze, ICmp, FCmp, Select, Phi, GetElementPtr, Alloca, Load, Store, AtomicRmw, CmpXchg, Fence,
    ExtractElement, InsertElement, ShuffleVector, ExtractValue, InsertValue, Call, Tail, MustTail, NoTail,
    VaArg, LandingPad, Ret, Br, Switch, IndirectBr, Invoke, CallBr, Resume, Unreachable, Funclet,
}

keywords! { opcode -> Opcode:
    b"fneg" => FNeg, b"freeze" => Freeze, b"icmp" => ICmp, b"fcmp" => FCmp, b"select" => Select,
    b"phi" => Phi, b"getelementptr" => GetElementPtr, b"alloca" => Alloca, b"load" => Load,
    b"store" => Store, b"atomicrmw" => AtomicRmw, b"cmpxchg" => CmpXchg, b"fence" => Fence,
    b"extractelement" => ExtractElement, b"insertelement" => InsertElement,
    b"shufflevector" => ShuffleVector, b"extractvalue" => ExtractValue, b"insertvalue" => InsertValue,
    b"call" => Call, b"tail" => Tail, b"musttail" => MustTail, b"notail" => NoTail,
    b"landingpad" => LandingPad, b"ret" => Ret, b"br" => Br, b"switch" => Switch,
    b"indirectbr" => IndirectBr, b"invoke" => Invoke, b"callbr" => CallBr, b"resume" => Resume,
    b"unreachable" => Unreachable, b"va_arg" => VaArg, b"catchswitch" => Funclet, b"catchpad" => Funclet,
    b"catchret" => Funclet, b"cleanuppad" => Funclet, b"cleanupret" => Funclet,
}

keywords! { binary_op -> BinaryOp:
    b"add" => Add, b"sub" => Sub, b"mul" => Mul, b"udiv" => UDiv, b"sdiv" => SDiv, b"urem" => URem,
    b"srem" => SRem, b"shl" => Shl, b"lshr" => LShr, b"ashr" => AShr, b"and" => And, b"or" => Or,
    b"xor" => Xor, b"fadd" => FAdd, b"fsub" => FSub, b"fmul" => FMul, b"fdiv" => FDiv, b"frem" => FRem,
}

keywords! { cast_op -> CastOp:
    b"trunc" => Trunc, b"zext" => ZExt, b"sext" => SExt, b"fptrunc" => FpTrunc, b"fpext" => FpExt,
    b"fptoui" => FpToUi, b"fptosi" => FpToSi, b"uitofp" => UiToFp, b"sitofp" => SiToFp,
    b"ptrtoint" => PtrToInt, b"ptrtoaddr" => PtrToAddr, b"inttoptr" => IntToPtr, b"bitcast" => Bitcast,
    b"addrspacecast" => AddrSpaceCast,
}

keywords! { int_predicate -> IntPredicate:
    b"eq" => Eq, b"ne" => Ne, b"ugt" => Ugt, b"uge" => Uge, b"ult" => Ult, b"ule" => Ule, b"sgt" => Sgt,
    b"sge" => Sge, b"slt" => Slt, b"sle" => Sle,
}

keywords! { float_predicate -> FloatPredicate:
    b"false" => False, b"oeq" => Oeq, b"ogt" => Ogt, b"oge" => Oge, b"olt" => Olt, b"ole" => Ole,
    b"one" => One, b"ord" => Ord, b"uno" => Uno, b"ueq" => Ueq, b"ugt" => Ugt, b"uge" => Uge, b"ult" => Ult,
    b"ule" => Ule, b"une" => Une, b"true" => True,
}

impl IntPredicate {
    pub fn named(name: &str) -> Option<Self> {
        int_predicate(name.as_bytes())
    }
}

impl FloatPredicate {
    pub fn named(name: &str) -> Option<Self> {
        float_predicate(name.as_bytes())
    }
}

keywords! { rmw_op -> RmwOp:
    b"xchg" => Xchg, b"add" => Add, b"sub" => Sub, b"and" => And, b"nand" => Nand, b"or" => Or,
    b"xor" => Xor, b"max" => Max, b"min" => Min, b"umax" => UMax, b"umin" => UMin, b"fadd" => FAdd,
    b"fsub" => FSub, b"fmax" => FMax, b"fmin" => FMin, b"fmaximum" => FMaximum, b"fminimum" => FMinimum,
    b"uinc_wrap" => UIncWrap, b"udec_wrap" => UDecWrap, b"usub_cond" => USubCond, b"usub_sat" => USubSat,
}

keywords! { ordering -> Ordering:
    b"unordered" => Unordered, b"monotonic" => Monotonic, b"acquire" => Acquire, b"release" => Release,
    b"acq_rel" => AcqRel, b"seq_cst" => SeqCst,
}

keywords! { flag -> Flags:
    b"nuw" => NUW, b"nsw" => NSW, b"exact" => EXACT, b"disjoint" => DISJOINT, b"nneg" => NNEG,
    b"samesign" => SAMESIGN, b"inbounds" => INBOUNDS, b"nusw" => NUSW, b"nnan" => NNAN, b"ninf" => NINF,
    b"nsz" => NSZ, b"arcp" => ARCP, b"contract" => CONTRACT, b"afn" => AFN, b"reassoc" => REASSOC,
    b"fast" => FAST, b"volatile" => VOLATILE, b"weak" => WEAK,
}

keywords! { float_kind -> FloatKind:
    b"half" => Half, b"bfloat" => BFloat, b"float" => Float, b"double" => Double, b"fp128" => Fp128,
    b"x86_fp80" => X86Fp80, b"ppc_fp128" => PpcFp128,
}

keywords! { linkage -> Linkage:
    b"external" => External, b"private" => Private, b"internal" => Internal, b"linkonce" => LinkOnce,
    b"weak" => Weak, b"common" => Common, b"appending" => Appending,
    b"available_externally" => AvailableExternally, b"linkonce_odr" => LinkOnceOdr, b"weak_odr" => WeakOdr,
    b"extern_weak" => ExternWeak,
}

keywords! { tls_model -> TlsModel:
    b"localdynamic" => LocalDynamic, b"initialexec" => InitialExec, b"localexec" => LocalExec,
}

keywords! { comdat_selection -> ComdatSelection:
    b"any" => Any, b"exactmatch" => ExactMatch, b"largest" => Largest, b"nodeduplicate" => NoDeduplicate,
    b"samesize" => SameSize,
}

keywords! { param_flag -> ParamFlags:
    b"zeroext" => ZEROEXT, b"signext" => SIGNEXT, b"inreg" => INREG, b"byval" => BYVAL, b"byref" => BYREF,
    b"sret" => SRET, b"nest" => NEST, b"returned" => RETURNED, b"noalias" => NOALIAS, b"nonnull" => NONNULL,
    b"noundef" => NOUNDEF, b"immarg" => IMMARG, b"inalloca" => IN_CALLER_FRAME,
    b"preallocated" => IN_CALLER_FRAME, b"swiftself" => SWIFT, b"swiftasync" => SWIFT,
    b"swifterror" => SWIFT,
}

keywords! { function_flag -> FunctionFlags:
    b"nounwind" => NOUNWIND, b"cold" => COLD, b"returns_twice" => RETURNS_TWICE, b"naked" => NAKED,
    b"uwtable" => UWTABLE, b"ssp" => SSP, b"sspstrong" => SSPSTRONG, b"sspreq" => SSPREQ,
    b"optnone" => OPTNONE, b"noredzone" => NOREDZONE, b"noimplicitfloat" => NOIMPLICITFLOAT,
    b"nonlazybind" => NONLAZYBIND, b"nocf_check" => NOCF_CHECK, b"willreturn" => WILLRETURN,
    b"readnone" => READNONE, b"readonly" => READONLY, b"optsize" => OPTSIZE, b"minsize" => MINSIZE,
    b"nobuiltin" => NOBUILTIN, b"strictfp" => STRICTFP, b"nomerge" => NOMERGE,
}

pub(crate) fn starts_type(word: &[u8]) -> bool {
    matches!(word, [b'i', b'0'..=b'9', ..] | b"ptr" | b"void" | b"token" | b"label" | b"metadata")
        || float_kind(word).is_some()
        || is_unsupported_type(word)
}

pub(crate) fn is_unsupported_type(word: &[u8]) -> bool {
    matches!(word, b"target" | b"x86_amx" | b"x86_mmx")
}

pub(crate) fn starts_instruction(word: &[u8]) -> bool {
    opcode(word).is_some() || binary_op(word).is_some() || cast_op(word).is_some()
}

pub(crate) fn starts_constant(word: &[u8]) -> bool {
    matches!(word, [] | [b'0'..=b'9' | b'-', ..] | [b'u' | b's', b'0', b'x', ..])
        || matches!(word, b"true" | b"false" | b"null" | b"none" | b"undef" | b"poison" | b"zeroinitializer")
        || matches!(
            word,
            b"c" | b"splat" | b"blockaddress" | b"dso_local_equivalent" | b"no_cfi" | b"ptrauth"
        )
        || starts_instruction(word)
}

/// Whether a word after a parameter list belongs to what follows the function's attributes.
pub(crate) fn ends_function_attributes(word: &[u8]) -> bool {
    matches!(word, b"section" | b"partition" | b"comdat" | b"gc" | b"prefix" | b"prologue" | b"personality")
        || matches!(word, b"define" | b"declare" | b"attributes" | b"module" | b"target" | b"source_filename")
        || matches!(word, b"to" | b"uselistorder" | b"uselistorder_bb" | [b'$' | b'0'..=b'9', ..])
        || starts_instruction(word)
}

#[rustfmt::skip]
const CONVENTIONS: [(&str, u32); 44] = [
    ("ccc", 0), ("fastcc", 8), ("coldcc", 9), ("ghccc", 10), ("anyregcc", 13), ("preserve_mostcc", 14),
    ("preserve_allcc", 15), ("swiftcc", 16), ("cxx_fast_tlscc", 17), ("tailcc", 18),
    ("cfguard_checkcc", 19), ("swifttailcc", 20), ("preserve_nonecc", 21), ("x86_stdcallcc", 64),
    ("x86_fastcallcc", 65), ("arm_apcscc", 66), ("arm_aapcscc", 67), ("arm_aapcs_vfpcc", 68),
    ("msp430_intrcc", 69), ("x86_thiscallcc", 70), ("ptx_kernel", 71), ("ptx_device", 72),
    ("spir_func", 75), ("spir_kernel", 76), ("intel_ocl_bicc", 77), ("x86_64_sysvcc", 78), ("win64cc", 79),
    ("x86_vectorcallcc", 80), ("x86_intrcc", 83), ("avr_intrcc", 84), ("avr_signalcc", 85),
    ("amdgpu_vs", 87), ("amdgpu_gs", 88), ("amdgpu_ps", 89), ("amdgpu_cs", 90), ("amdgpu_kernel", 91),
    ("x86_regcallcc", 92), ("amdgpu_hs", 93), ("amdgpu_ls", 95), ("amdgpu_es", 96),
    ("aarch64_vector_pcs", 97), ("aarch64_sve_vector_pcs", 98), ("amdgpu_gfx", 100),
    ("riscv_vector_cc", 110),
];

pub(crate) fn named_convention(word: &[u8]) -> Option<CallingConvention> {
    CONVENTIONS
        .iter()
        .find(|(name, _)| name.as_bytes() == word)
        .map(|(name, _)| CallingConvention::Named(name))
}

pub(crate) fn numbered_convention(number: u32) -> CallingConvention {
    let known = CONVENTIONS.iter().find(|&&(_, other)| other == number);
    known.map_or(CallingConvention::Numbered(number), |(name, _)| CallingConvention::Named(name))
}

/// Whether a word is spelt like a calling convention, which must never be skipped as unknown.
pub(crate) fn resembles_convention(word: &[u8]) -> bool {
    let prefixes = ["amdgpu_", "spir_", "ptx_", "aarch64_", "riscv_"];
    word.ends_with(b"cc") || prefixes.iter().any(|prefix| word.starts_with(prefix.as_bytes()))
}
