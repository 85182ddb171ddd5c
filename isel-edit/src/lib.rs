//! Formats .isel files, and serves editors. Internal to `isel`: no stable interface.

mod format;
pub mod server;

pub use format::format;
