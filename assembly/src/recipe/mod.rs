//! The quick way from a compiler's instruction to its bits.
//!
//! A *recipe* is a line of a template whose parsing, and whose choice among layouts, were done when the tables were
//! built. It is read where it lies, so its first use costs no more than a later one. It starts with a bit for each *way*
//! to encode the line, strikes out those that an operand doesn't fit, and takes the first that is left. A *packing* is tried
//! before it, if the first way is nearly always the one.
//!
//! A recipe gives just what the [`Encoder`](crate::Encoder) would. Whatever it can't decide, errors included, is left
//! to the template's [`Plan`](crate::plan::Plan).

mod follow;
mod format;
mod packing;
mod ways;
mod write;

pub use self::follow::{BranchKey, Operands, RecipeEmitter};
pub use self::write::RecipeWriter;
