//! Metadata, which is read only when it is asked for.

pub mod direct;
mod load;
pub mod store;
