//! The stack frame: what it needs, where everything lies in it, and the code that makes and unmakes it.
//!
//! From the top: a pushed return address, saved registers, locals, spills, and the arguments of calls.
//! A *depth* is a distance down from the canonical frame address.

mod arithmetic;
mod growth;
mod layout;
mod needs;
mod popping;
mod prologue;

pub use self::arithmetic::{Code, displacement};
pub use self::layout::Frame;
pub use self::needs::Needs;
pub use self::popping::popped_by;
