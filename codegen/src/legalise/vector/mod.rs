//! Vectors: on whole registers where the target has the operation, and otherwise lane by lane.

mod active_lanes;
mod bitcast;
mod blocks;
mod cast;
mod lanes;
mod masked;
mod memory;
mod operations;
mod origin;
mod packed;
mod reduce;
mod resize;
mod shuffle;
mod sums;

pub(crate) use self::masked::Places;
pub(crate) use self::packed::Masks;
pub(crate) use self::sums::Terms;
