//! Turns a module of LLVM IR into assembly. Internal to `isel`: no stable interface.

mod abi;
mod build;
mod compatibility;
mod debug;
mod driver;
mod failure;
mod function;
mod observe;
mod options;
mod print;
mod requests;
mod select;
mod switch;
pub mod symbols;
mod unit;

pub use compatibility::matches_triple;
pub use driver::compile;
pub use machine::mir;
pub use observe::{Event, Graph, Observer};
pub use options::{Level, Options};
pub use requests::{NameKind, Treatment, check_options};
pub use select::Selector;
pub use unit::Unit;
