//! The selection DAG and its rule interpreter. Internal to `isel`: no stable interface.

pub mod attrs;
pub mod description;
pub mod expr;
pub mod id;
pub mod meaning;
pub mod op;
pub mod rule;
pub mod ty;
