//! The data model.

pub mod attributes;
pub mod body;
pub mod instruction;
pub mod module;
pub mod pool;
pub mod type_table;
pub mod types;
pub mod value;
