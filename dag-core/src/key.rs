//! What decides which instructions can perform an operation.

use serde::{Deserialize, Serialize};

use crate::attrs::Access;
use crate::op::{Op, Slot};
use crate::ty::Ty;

/// An operation with the `T` and `U` of its signature, which are void where it has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key {
    pub op: Op,
    pub subject: Ty,
    pub second: Ty,
    pub access: Access,
}

impl Key {
    #[inline]
    pub fn new(op: Op, subject: Ty) -> Key {
        Key::pair(op, subject, Ty::VOID)
    }

    #[inline]
    pub fn pair(op: Op, subject: Ty, second: Ty) -> Key {
        Key { op, subject, second, access: Access::default() }
    }

    #[inline]
    pub fn with_access(self, access: Access) -> Key {
        Key { access, ..self }
    }

    /// Whether what can perform `self` can perform `other`.
    #[inline]
    pub fn includes(self, other: Key) -> bool {
        self.op == other.op
            && self.subject == other.subject
            && self.second == other.second
            && self.access.includes(other.access)
    }

    /// The type of an operand or a result.
    #[inline]
    pub fn slot_type(self, slot: Slot, pointer: Ty, boolean: Ty) -> Ty {
        match slot {
            Slot::T => self.subject,
            Slot::U => self.second,
            Slot::Mask if self.subject.is_vector() => self.subject.as_int(),
            Slot::Bool | Slot::Mask => boolean,
            Slot::Shape => self.subject.as_int(),
            Slot::Ptr => pointer,
            Slot::Label => Ty::VOID,
        }
    }

    /// The attributes as a rule writes them, with their brackets.
    pub fn attributes(self) -> String {
        let Access { unaligned, ordering, space } = self.access;
        let space = (space != 0).then(|| format!("space({space})"));
        let words: Vec<&str> = [unaligned.then_some("unaligned"), ordering.name(), space.as_deref()]
            .into_iter()
            .flatten()
            .collect();
        if words.is_empty() { String::new() } else { format!("[{}]", words.join(", ")) }
    }
}
