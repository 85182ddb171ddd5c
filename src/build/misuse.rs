//! How a wrong use of the builder is noticed and reported.

use std::panic::Location;
use std::sync::atomic::{AtomicU32, Ordering};

use isel_dsl::{Diagnostic, Sources};

use crate::Diagnostics;
use crate::diagnostics::diagnostics;

/// The error says what is wrong. Whoever knows where adds that.
pub type Checks<T = ()> = Result<T, String>;

/// A call of the builder, in the front end's own source.
pub type Caller = &'static Location<'static>;

/// Returns the message as an error unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(format!($($message)+));
        }
    };
}
pub(super) use require;

/// Marks the handles of one module or function, so that no other takes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Owner(u32);

impl Owner {
    pub fn new() -> Owner {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        Owner(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

#[cold]
pub fn report(message: String, caller: Caller) -> Diagnostics {
    let error = Diagnostic::new(None, message).note(format!("the builder was called at {caller}"));
    diagnostics(Sources::default(), vec![error])
}
