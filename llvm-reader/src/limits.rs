//! What the reader refuses to go beyond. Every limit is far above real use.

/// The longest source text, in bytes.
pub const MAX_SOURCE_BYTES: usize = u32::MAX as usize - 1;
/// How deeply types, constants and inline metadata may nest.
pub const MAX_NESTING: u32 = 200;
/// The widest integer type, in bits.
pub const MAX_INTEGER_BITS: u32 = 1 << 16;
/// The most lanes in a vector.
pub const MAX_VECTOR_LANES: u32 = 1 << 16;
/// The largest type, in bytes.
pub const MAX_TYPE_BYTES: u64 = 1 << 61;
/// The most scalars in a vector, or in an aggregate that an instruction takes or gives as one value. Each 64 bits
/// of a wider scalar count as one. Aggregates in memory are bounded by [`MAX_TYPE_BYTES`] alone.
pub const MAX_VALUE_SCALARS: u64 = 1 << 16;
/// The largest alignment, in bytes.
pub const MAX_ALIGNMENT: u64 = 1 << 32;
/// The highest address space number.
pub const MAX_ADDRESS_SPACE: u32 = (1 << 24) - 1;
