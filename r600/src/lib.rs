//! What R600 needs beyond its description: the finisher, which turns selected instructions into a listing, the
//! way from a listing to an object and back, and a simulator. `docs/r600.md` describes the machine. Internal to `isel`:
//! no stable interface.

mod compile;
mod group_limits;
mod isa;
mod listing;
mod object;
mod simulate;
mod validate;

pub use self::compile::{compile, compile_object};
pub use self::listing::{MOST_LISTING_BYTES, Problem};
pub use self::object::{Disassembly, assemble, disassemble};
pub use self::simulate::{Argument, Launch, run};

/// What a description calls this finisher.
const FINISHER: &str = "r600";

/// Whether a description asks for this finisher.
pub fn finishes(description: &dag_core::description::Description) -> bool {
    description.finisher.as_ref().is_some_and(|finisher| finisher.name == FINISHER)
}
