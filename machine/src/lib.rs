//! Machine IR, and the passes that take it from selection to a list of instructions. It knows no other IR.
//! Internal to `isel`: no stable interface.

pub mod flow;
pub mod frame;
mod linear;
pub mod mir;
mod pairs;
mod passes;
pub mod pipeline;
pub mod regalloc;
pub mod register;
mod table;
pub mod target;
pub mod text;
mod verify;

pub use table::refill;
