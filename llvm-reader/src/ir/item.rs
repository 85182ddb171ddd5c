//! The operands of metadata nodes.

use crate::{MetadataRef, Value};
use std::borrow::Cow;

/// One operand or field of a node, as it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item<'src> {
    Null,
    Node(MetadataRef),
    String(Cow<'src, str>),
    /// A constant with its type, as in `i32 7`.
    Value(Value),
    Unsigned(u64),
    Negative(i64),
    /// `DW_TAG_member`, `true`, `DIFlagA | DIFlagB`, or a number too large for the above.
    Word(&'src str),
}
