//! The selection DAG and its rule interpreter. Internal to `isel`: no stable interface.

pub mod attrs;
pub mod description;
pub mod digest;
mod display;
pub mod evaluate;
pub mod expr;
pub mod graph;
pub mod host;
pub mod id;
pub mod joint;
pub mod key;
pub mod lazy;
pub mod meaning;
pub mod op;
pub mod packed;
mod rewrite;
pub mod rule;
pub mod runtime;
mod schedule;
pub mod tables;
mod target;
pub mod trees;
pub mod ty;

pub use self::expr::SizeGoal;
pub use self::graph::{Dag, NodeId, Value};
pub use self::host::{Host, Progress, Stage};
pub use self::key::Key;
pub use self::rewrite::{Error, Phases, Scratch};
pub use self::target::{Mode, Target};
