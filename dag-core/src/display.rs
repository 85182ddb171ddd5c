//! Writes a key as messages show it, with the names that a description gives its own operations.

use std::fmt;

use crate::description::Description;
use crate::key::Key;
use crate::ty::Ty;

impl Key {
    /// Such as `zextload<i8, i32>[unaligned]`.
    pub fn display(self, description: &Description) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            f.write_str(description.op_name(self.op))?;
            match (self.subject, self.second) {
                (Ty::VOID, _) => {}
                (subject, Ty::VOID) => write!(f, "<{subject}>")?,
                (subject, second) => write!(f, "<{subject}, {second}>")?,
            }
            f.write_str(&self.attributes())
        })
    }
}
