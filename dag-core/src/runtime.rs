//! The routines of libgcc and libm that perform operations. The types need not have registers.

use crate::key::Key;
use crate::op::Op;
use crate::ty::Ty;

macro_rules! by_integer {
    ($ty:expr, $($before:literal)+, $($after:literal)*) => {
        match $ty {
            Ty::I32 => Some(concat!($($before,)+ "si" $(, $after)*)),
            Ty::I64 => Some(concat!($($before,)+ "di" $(, $after)*)),
            Ty::I128 => Some(concat!($($before,)+ "ti" $(, $after)*)),
            _ => None,
        }
    };
}

/// Arithmetic has routines for the narrow integers too, but conversions don't.
macro_rules! by_any_integer {
    ($ty:expr, $before:literal) => {
        match $ty {
            Ty::I8 => Some(concat!($before, "qi3")),
            Ty::I16 => Some(concat!($before, "hi3")),
            wider => by_integer!(wider, $before, "3"),
        }
    };
}

macro_rules! by_float {
    ($ty:expr, $before:literal, $after:literal) => {
        match $ty {
            Ty::F32 => Some(concat!($before, "sf", $after)),
            Ty::F64 => Some(concat!($before, "df", $after)),
            Ty::F80 => Some(concat!($before, "xf", $after)),
            Ty::F128 => Some(concat!($before, "tf", $after)),
            _ => None,
        }
    };
}

macro_rules! to_integer {
    ($from:expr, $to:expr, $stem:literal) => {
        match $from {
            Ty::F32 => by_integer!($to, $stem "sf",),
            Ty::F64 => by_integer!($to, $stem "df",),
            Ty::F80 => by_integer!($to, $stem "xf",),
            Ty::F128 => by_integer!($to, $stem "tf",),
            _ => None,
        }
    };
}

macro_rules! to_float {
    ($from:expr, $to:expr, $stem:literal) => {
        match $to {
            Ty::F32 => by_integer!($from, $stem, "sf"),
            Ty::F64 => by_integer!($from, $stem, "df"),
            Ty::F80 => by_integer!($from, $stem, "xf"),
            Ty::F128 => by_integer!($from, $stem, "tf"),
            _ => None,
        }
    };
}

macro_rules! libm {
    ($ty:expr, $stem:literal) => {
        match $ty {
            Ty::F32 => Some(concat!($stem, "f")),
            Ty::F64 => Some($stem),
            Ty::F80 => Some(concat!($stem, "l")),
            Ty::F128 => Some(concat!($stem, "f128")),
            _ => None,
        }
    };
}

/// The routine whose arguments and result are exactly those of the operation.
pub fn routine(key: Key) -> Option<&'static str> {
    let Key { subject: ty, second: from, .. } = key;
    match key.op {
        Op::Mul => by_any_integer!(ty, "__mul"),
        Op::SDiv => by_any_integer!(ty, "__div"),
        Op::UDiv => by_any_integer!(ty, "__udiv"),
        Op::SRem => by_any_integer!(ty, "__mod"),
        Op::URem => by_any_integer!(ty, "__umod"),
        Op::FAdd => by_float!(ty, "__add", "3"),
        Op::FSub => by_float!(ty, "__sub", "3"),
        Op::FMul => by_float!(ty, "__mul", "3"),
        Op::FDiv => by_float!(ty, "__div", "3"),
        Op::FpToSi => to_integer!(from, ty, "__fix"),
        Op::FpToUi => to_integer!(from, ty, "__fixuns"),
        Op::SiToFp => to_float!(from, ty, "__float"),
        Op::UiToFp => to_float!(from, ty, "__floatun"),
        Op::FpExt if from.bits() < ty.bits() => match from {
            Ty::F16 => by_float!(ty, "__extendhf", "2"),
            Ty::F32 => by_float!(ty, "__extendsf", "2"),
            Ty::F64 => by_float!(ty, "__extenddf", "2"),
            Ty::F80 => by_float!(ty, "__extendxf", "2"),
            _ => None,
        },
        Op::FpTrunc if from.bits() > ty.bits() => match ty {
            Ty::F16 => by_float!(from, "__trunc", "hf2"),
            Ty::F32 => by_float!(from, "__trunc", "sf2"),
            Ty::F64 => by_float!(from, "__trunc", "df2"),
            Ty::F80 => by_float!(from, "__trunc", "xf2"),
            _ => None,
        },
        Op::FRem => libm!(ty, "fmod"),
        Op::Fma => libm!(ty, "fma"),
        Op::FAbs => libm!(ty, "fabs"),
        Op::FCopySign => libm!(ty, "copysign"),
        Op::FMinNum => libm!(ty, "fmin"),
        Op::FMaxNum => libm!(ty, "fmax"),
        Op::FMinimum => libm!(ty, "fminimum"),
        Op::FMaximum => libm!(ty, "fmaximum"),
        Op::FSqrt => libm!(ty, "sqrt"),
        Op::FFloor => libm!(ty, "floor"),
        Op::FCeil => libm!(ty, "ceil"),
        Op::FTrunc => libm!(ty, "trunc"),
        Op::FRint => libm!(ty, "rint"),
        Op::FRound => libm!(ty, "round"),
        Op::FSin => libm!(ty, "sin"),
        Op::FCos => libm!(ty, "cos"),
        Op::FExp2 => libm!(ty, "exp2"),
        Op::FLog2 => libm!(ty, "log2"),
        _ => None,
    }
}

/// The routine that shifts an integer by an `int`. It is called only for integers of several words.
pub fn shift(op: Op, ty: Ty) -> Option<&'static str> {
    match op {
        Op::Shl => by_integer!(ty, "__ashl", "3"),
        Op::Srl => by_integer!(ty, "__lshr", "3"),
        Op::Sra => by_integer!(ty, "__ashr", "3"),
        _ => None,
    }
}

/// The C library's functions of one `double` that an intrinsic of the same name calls, and that no operation performs.
pub const UNARY_MATH: [&str; 13] = [
    "tan",
    "asin",
    "acos",
    "atan",
    "sinh",
    "cosh",
    "tanh",
    "exp",
    "exp10",
    "log",
    "log10",
    "nearbyint",
    "roundeven",
];

/// The usual name of each routine and variable that the compiler may refer to by itself. `__nesf2` and its kin are
/// here too: libgcc gives them the code of `__eqsf2`, so whoever renames one renames the other.
pub fn usual_names() -> Vec<String> {
    const TYPES: [Ty; 10] =
        [Ty::I8, Ty::I16, Ty::I32, Ty::I64, Ty::I128, Ty::F16, Ty::F32, Ty::F64, Ty::F80, Ty::F128];
    const OTHERS: &str = "memcpy memmove memset __clear_cache __sync_synchronize _Unwind_Resume __stack_chk_fail \
        __stack_chk_guard __morestack_allocate_stack_space __gcc_qadd __gcc_qsub __gcc_qmul __gcc_qdiv";
    const ATOMICS: &str =
        "load store exchange compare_exchange fetch_add fetch_sub fetch_and fetch_nand fetch_or fetch_xor";

    let mut names: Vec<String> = OTHERS.split(' ').map(String::from).collect();
    for stem in ATOMICS.split(' ') {
        names.extend(["", "_1", "_2", "_4", "_8", "_16"].map(|size| format!("__atomic_{stem}{size}")));
    }
    for ty in TYPES {
        let stems = UNARY_MATH.into_iter().chain(["pow", "atan2", "ldexp"]);
        names.extend(stems.filter_map(|stem| math_routine(stem, ty)));
        names.extend(integer_power(ty).into_iter().chain(by_float!(ty, "__ne", "2")).map(String::from));
        for &op in Op::GENERIC {
            names.extend(TYPES.iter().filter_map(|&from| routine(Key::pair(op, ty, from))).map(String::from));
            names.extend(shift(op, ty).map(String::from));
            names.extend(comparison(op, ty).map(|((name, _), _)| name.into()));
        }
    }
    names.sort();
    names.dedup();
    names
}

/// The C library's function on `ty` that is called `stem` for a `double`.
pub fn math_routine(stem: &str, ty: Ty) -> Option<String> {
    libm!(ty, "").map(|suffix| format!("{stem}{suffix}"))
}

/// The routine that raises a float to the power of an `int`.
pub fn integer_power(ty: Ty) -> Option<&'static str> {
    by_float!(ty, "__powi", "2")
}

/// A routine that compares two floats, and the comparison of its `int` result with 0 that gives the answer.
pub type SoftTest = (&'static str, Op);

/// The tests that perform a float comparison. It holds if either does.
pub fn comparison(op: Op, ty: Ty) -> Option<(SoftTest, Option<SoftTest>)> {
    let one = |routine: Option<&'static str>, test: Op| Some(((routine?, test), None));
    let either = |a: Op, b: Op| Some((comparison(a, ty)?.0, Some(comparison(b, ty)?.0)));
    match op {
        Op::FOeq => one(by_float!(ty, "__eq", "2"), Op::Eq),
        Op::FOlt => one(by_float!(ty, "__lt", "2"), Op::Slt),
        Op::FOle => one(by_float!(ty, "__le", "2"), Op::Sle),
        Op::FOgt => one(by_float!(ty, "__gt", "2"), Op::Sgt),
        Op::FOge => one(by_float!(ty, "__ge", "2"), Op::Sge),
        Op::FUno => one(by_float!(ty, "__unord", "2"), Op::Ne),
        Op::FOne => either(Op::FOlt, Op::FOgt),
        Op::FUeq => either(Op::FUno, Op::FOeq),
        Op::FUne | Op::FOrd | Op::FUlt | Op::FUle | Op::FUgt | Op::FUge => {
            let ((routine, test), _) = comparison(op.negated()?, ty)?;
            one(Some(routine), test.negated()?)
        }
        _ => None,
    }
}
