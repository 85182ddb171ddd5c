//! The data model.

pub mod attributes;
pub mod body;
mod built;
pub mod dominators;
pub mod edit;
pub mod instruction;
pub mod item;
pub mod layout;
pub mod module;
pub mod names;
pub mod pool;
pub mod scratch;
pub mod type_table;
pub mod types;
pub mod value;
