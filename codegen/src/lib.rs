//! Turns a module of LLVM IR into assembly. Internal to `isel`: no stable interface.

mod abi;
mod build;
mod compatibility;
mod debug;
mod driver;
mod emit;
mod flow;
mod frame;
mod machine;
pub mod mir;
mod observe;
mod options;
mod passes;
mod pipeline;
mod print;
mod regalloc;
mod requests;
mod select;
mod switch;
pub mod symbols;
mod unit;

pub use compatibility::matches_triple;
pub use driver::compile;
pub use observe::{Event, Graph, Observer};
pub use options::{Level, Options};
pub use requests::{NameKind, Treatment, check_options};
pub use select::Selector;
pub use unit::Unit;

/// Makes a reused table hold `length` copies of `value`.
#[inline]
fn refill<T: Clone>(table: &mut Vec<T>, length: usize, value: T) {
    table.clear();
    table.resize(length, value);
}
