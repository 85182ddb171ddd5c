//! What each operation means, written once over any [`Domain`] of bit-vectors.
//!
//! The concrete domain folds constants and simulates instructions; `isel-dsl` has a symbolic one for its checks.
//! `docs/operations.md` says the same in words.

mod bits;
mod effect;
mod exact;
mod expression;
mod float;
mod fold;
mod integer;
mod machine;
mod operation;
mod partial;
mod primitive;
mod routine;
mod softfloat;
mod term;
#[cfg(test)]
mod tests;
mod value;
mod vector;

pub use self::bits::{Bits, Concrete, Domain};
pub use self::exact::Exact;
pub use self::float::WHICH_NAN;
pub use self::fold::fold;
pub use self::machine::{Ambient, Atomicity, Machine, NodeUnknown, Place};
pub use self::operation::{Operation, Outcome};
pub use self::partial::{Partial, Ternary};
pub use self::primitive::Primitive;
pub use self::softfloat::{FloatPrimitive, Format, Rounding};
pub use self::term::{Evaluator, Scope, Unmodelled};
pub use self::value::{Lane, Value};
