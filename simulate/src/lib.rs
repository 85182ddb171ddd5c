//! Runs programs on a described processor. Internal to `isel`: no stable interface.
//!
//! ```text
//! bytes --decode--> operands --execute, over a graph--> micro-operations --run--> changes to the machine
//! ```
//!
//! A block of instructions is translated when it is first reached. Its operands are constants by then, so most of its meaning
//! folds away, and an addition is left as one micro-operation.

mod block;
mod cells;
mod console;
pub mod gdb;
mod graph;
mod machine;
mod memory;
mod micro;
mod program;
mod report;
mod simulator;
mod stop;
mod translate;

pub use self::console::Console;
pub use self::program::Program;
pub use self::simulator::Simulator;
pub use self::stop::{Fault, Stop};
