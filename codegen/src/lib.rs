//! Turns a module of LLVM IR into what a sink takes. Internal to `isel`: no stable interface.

mod abi;
mod blocks;
mod call_plans;
mod calls;
mod code;
mod compatibility;
mod constant_stores;
mod debug;
mod driver;
mod failure;
mod function;
mod globals;
mod induction;
mod legalise;
mod observe;
mod options;
mod requests;
mod select;
mod selector;
mod stencils;
mod switch;
pub mod symbols;
mod translate;
mod unit;

pub use compatibility::matches_triple;
pub use driver::{Session, compile, compile_to_text};
pub use machine::mir;
pub use machine::pipeline::Pass;
pub use observe::{Event, Graph, Observer};
pub use options::{Level, Options};
pub use requests::{NameKind, Treatment, check_options, features, module_features};
pub use selector::Selector;
pub use unit::Unit;
