//! The names that the language itself defines, from the tables by which the stages read them.

pub use crate::evaluate::{Class, built_in_functions as functions, built_in_values as values};
pub use crate::syntax::ITEM_WORDS;
pub use crate::typing::{attribute_names as attributes, built_in_heads as heads};
