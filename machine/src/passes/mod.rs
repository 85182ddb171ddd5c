//! Passes over machine IR before registers are allocated.

pub mod aliases;
pub mod carries;
pub mod commute;
pub mod compact;
pub mod dead_code;
pub mod hoist;
mod insertions;
pub mod normalise;
pub mod repeated_state;
pub mod shrink_wrap;
pub mod sink;
mod value_flow;
pub mod zero_extensions;
