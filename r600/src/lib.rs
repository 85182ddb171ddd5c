//! What R600 needs beyond its description: the finisher, which turns selected instructions into a listing, and a
//! simulator for listings. `docs/r600.md` describes the machine. Internal to `isel`: no stable interface.

mod compile;
mod group_limits;
mod isa;
mod listing;
mod simulate;

pub use self::compile::compile;
pub use self::listing::Problem;
pub use self::simulate::{Argument, Launch, run};

/// What a description calls this finisher.
pub const FINISHER: &str = "r600";
