//! Guards and computed constants: expressions over exact integers.
//!
//! Type widths, `big_endian` and named values are already constants here. An expression has no value, and its
//! rule doesn't apply, where it overflows `i128` or leaves a function's domain.

use serde::{Deserialize, Serialize};

use crate::id::{CursorId, FeatureId, FunctionId, HookId, VarId};

pub const MAX_CALL_DEPTH: usize = 64;
pub const MAX_QUANTIFIED: i128 = 256;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[repr(u8)]
pub enum Expr {
    Int(i128),
    /// A matched constant, read as signed.
    Signed(VarId),
    Unsigned(VarId),
    /// A parameter, `let` or quantified variable, numbered from the outermost of its function or rule.
    Local(u16),
    Apply(Builtin, Vec<Expr>),
    /// Evaluates only the chosen arm; `&&` and `||` are written with it.
    If(Box<[Expr; 3]>),
    /// The second expression, with the first as one more local.
    Let(Box<[Expr; 2]>),
    /// From, to (inclusive) and the body, which has one more local. `all` is a negated `Any`.
    Any(Box<[Expr; 3]>),
    Call(FunctionId, Vec<Expr>),
    Hook(HookId, Vec<Expr>),
    /// What the graph knows of a matched value; the argument is 0 for a query that takes none.
    Query(Query, VarId, Box<Expr>),
    Feature(FeatureId),
    Pic,
    /// Whether the function has at least this goal.
    SizeGoal(SizeGoal),
    /// In a calling convention.
    Argument(ArgumentFact),
}

/// How far a function prefers few bytes to speed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum SizeGoal {
    #[default]
    None,
    /// `optsize`
    Small,
    /// `minsize`
    Smallest,
}

impl Expr {
    pub fn parts(&self) -> &[Expr] {
        match self {
            Expr::Apply(_, parts) | Expr::Call(_, parts) | Expr::Hook(_, parts) => parts,
            Expr::If(parts) | Expr::Any(parts) => &parts[..],
            Expr::Let(parts) => &parts[..],
            Expr::Query(_, _, argument) => std::slice::from_ref(argument),
            _ => &[],
        }
    }

    /// Visits the expression, then its parts. It doesn't look into the functions that are called.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.parts().iter().for_each(|part| part.walk(visit));
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Builtin {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Neg,
    Complement,
    Not,
    Bits,
    Sext,
    Zext,
    Mask,
    FitsSigned,
    FitsUnsigned,
    IsPowerOfTwo,
    IsLowMask,
    Popcount,
    TrailingZeros,
    Log2,
    Abs,
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Query {
    KnownZero,
    KnownOne,
    SignBits,
    OneUse,
    IsConst,
    IsStack,
    IsLocal,
    IsPrivate,
    IsWeak,
    IsFunction,
    IsNonLazy,
    IsLarge,
    /// The `TlsModel`, as an integer.
    TlsModel,
    /// Asks nothing of the value. The argument is a [`Claim`].
    RoomFor,
}

/// An operand's claim on a resource of which its instruction has a limited number, such as slots for constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Claim {
    pub pool: u16,
    /// Claims with equal keys use the same unit of the resource.
    pub key: u64,
    pub most: u16,
}

impl Claim {
    /// The widths of `key`, `pool` and `most` in a query's argument, lowest first.
    pub const BITS: [u32; 3] = [64, 16, 16];

    pub(crate) fn from_argument(argument: i128) -> Claim {
        Claim { key: argument as u64, pool: (argument >> 64) as u16, most: (argument >> 80) as u16 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ArgumentFact {
    IsInteger,
    IsFloat,
    IsVector,
    Size,
    Align,
    Index,
    StackTaken,
    ByvalTaken,
    IsMember,
    HasRegisters,
    IsByval,
    IsSret,
    IsNest,
    IsUnnamed,
    IsVariadic,
    Taken(CursorId),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub parameters: u16,
    pub body: Expr,
}

/// A Rust function that a macro binds. It gives nothing for arguments outside their declared types.
pub type HookFn = fn(&[i128]) -> Option<i128>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hook {
    pub name: String,
    /// Rust type names.
    pub parameters: Vec<String>,
    pub result: String,
}
