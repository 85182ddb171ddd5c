//! Debug information: DWARF 4, with the line table left to the sink.
//!
//! Nothing here is seen by a pass that makes code. A [`Describer`] looks at one function, on any thread. It gives the
//! [`Marks`] that go among the instructions, and a [`Described`]. When all functions are done, [`write_dwarf`] takes
//! those in the order of the output, and writes the sections.

mod address;
mod bindings;
mod describer;
mod dwarf;
mod expression;
mod fields;
mod files;
mod lines;
mod numbering;
mod places;
mod recipe;
mod scopes;
mod tracking;

pub use self::describer::{Described, Describer, has_debug_info};
pub use self::dwarf::write_dwarf;
pub use self::files::SourceFiles;
pub use self::lines::Marks;
