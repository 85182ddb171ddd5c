//! The types of values in a graph.
//!
//! A scalar has at most 128 bits. A *wide* vector has 256, and is two *blocks* of 128. A constant of a wide type holds one
//! block, which stands for both, and operations that rearrange lanes stay within each block.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::id::StateId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Kind {
    /// No value: an absent type, a label or a condition.
    Void,
    Int,
    Float,
    /// Flags or another register that is never allocated. Such a value glues its producer to its users.
    State,
}

/// From the highest bits down: a byte for the kind, two for the number of lanes, and one for the width of a lane or for
/// which state it is. As one word, it is quick to pass and to compare.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Ty(pub(crate) u32);

impl Ty {
    /// The most bits in a scalar, in a constant and in a block.
    pub const MAX_BITS: u32 = 128;
    pub const VOID: Ty = Ty::new(Kind::Void, 1, 0);
    pub const I1: Ty = Ty::int(1);
    pub const I8: Ty = Ty::int(8);
    pub const I16: Ty = Ty::int(16);
    pub const I32: Ty = Ty::int(32);
    pub const I64: Ty = Ty::int(64);
    pub const I128: Ty = Ty::int(128);
    pub const F16: Ty = Ty::float(16);
    pub const F32: Ty = Ty::float(32);
    pub const F64: Ty = Ty::float(64);
    pub const F80: Ty = Ty::float(80);
    pub const F128: Ty = Ty::float(128);

    #[inline]
    const fn new(kind: Kind, lanes: u32, bits: u32) -> Ty {
        Ty((kind as u32) << 24 | (lanes & 0xffff) << 8 | bits & 0xff)
    }

    #[inline]
    pub const fn int(bits: u32) -> Ty {
        debug_assert!(bits >= 1 && bits <= Ty::MAX_BITS);
        Ty::new(Kind::Int, 1, bits)
    }

    #[inline]
    pub const fn float(bits: u32) -> Ty {
        debug_assert!(matches!(bits, 16 | 32 | 64 | 80 | 128));
        Ty::new(Kind::Float, 1, bits)
    }

    #[inline]
    pub const fn state(state: StateId) -> Ty {
        Ty::new(Kind::State, 1, state.0 as u32)
    }

    /// `lanes` of this type's lane; one lane is the scalar.
    #[inline]
    pub const fn with_lanes(self, lanes: u32) -> Ty {
        debug_assert!(lanes >= 1 && lanes * self.lane_bits() <= 2 * Ty::MAX_BITS);
        Ty::new(self.kind(), lanes, self.lane_bits())
    }

    #[inline]
    pub const fn kind(self) -> Kind {
        match self.0 >> 24 & 3 {
            0 => Kind::Void,
            1 => Kind::Int,
            2 => Kind::Float,
            _ => Kind::State,
        }
    }

    #[inline]
    pub const fn lanes(self) -> u32 {
        self.0 >> 8 & 0xffff
    }

    #[inline]
    pub const fn lane(self) -> Ty {
        Ty::new(self.kind(), 1, self.lane_bits())
    }

    #[inline]
    pub const fn lane_bits(self) -> u32 {
        self.0 & 0xff
    }

    #[inline]
    pub const fn bits(self) -> u32 {
        self.lane_bits() * self.lanes()
    }

    #[inline]
    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// The integer type of the same shape.
    #[inline]
    pub const fn as_int(self) -> Ty {
        Ty::new(Kind::Int, self.lanes(), self.lane_bits())
    }

    #[inline]
    pub const fn is_wide(self) -> bool {
        self.bits() > Ty::MAX_BITS
    }

    /// Half of a wide vector. Any other type is its own block.
    #[inline]
    pub const fn block(self) -> Ty {
        if self.is_wide() { self.with_lanes(self.lanes() / 2) } else { self }
    }

    /// The wide vector of which this is a block.
    pub const fn doubled(self) -> Ty {
        self.with_lanes(2 * self.lanes())
    }

    /// The bits of a constant with `lane`, wrapped, in every lane.
    #[inline]
    pub fn repeat(self, lane: u128) -> u128 {
        let lane = lane & low_mask(self.lane_bits());
        (1..self.block().lanes()).fold(lane, |bits, _| bits << self.lane_bits() | lane)
    }

    #[inline]
    pub const fn is_vector(self) -> bool {
        self.lanes() > 1
    }

    /// An integer, or a vector of them.
    #[inline]
    pub const fn is_int(self) -> bool {
        matches!(self.kind(), Kind::Int)
    }

    /// A float, or a vector of them.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self.kind(), Kind::Float)
    }

    #[inline]
    pub const fn as_state(self) -> Option<StateId> {
        if matches!(self.kind(), Kind::State) { Some(StateId(self.lane_bits() as u16)) } else { None }
    }

    /// Reads a name such as `i32` or `v4f32`.
    pub fn from_name(name: &str) -> Option<Ty> {
        let number = |digits: &str| digits.parse::<u8>().ok().filter(|_| !digits.starts_with(['0', '+']));
        let (shape, bits) = name.split_at(name.find(['i', 'f'])?);
        let lanes = match shape {
            "" => 1,
            _ => number(shape.strip_prefix('v')?).filter(|&lanes| lanes > 1)?,
        };
        let (kind, bits) = match (&bits[..1], number(&bits[1..])?) {
            ("i", bits) => (Kind::Int, bits),
            (_, bits @ (16 | 32 | 64 | 80 | 128)) => (Kind::Float, bits),
            _ => return None,
        };
        let is_two_blocks = |ty: &Ty| ty.bits() == 2 * Ty::MAX_BITS && ty.lanes() > 2;
        Some(Ty::new(kind, lanes.into(), bits.into()))
            .filter(|ty| ty.bits() <= Ty::MAX_BITS || is_two_blocks(ty))
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_vector() {
            write!(f, "v{}", self.lanes())?;
        }
        match self.kind() {
            Kind::Void => f.write_str("void"),
            Kind::Int => write!(f, "i{}", self.lane_bits()),
            Kind::Float => write!(f, "f{}", self.lane_bits()),
            Kind::State => write!(f, "state{}", self.lane_bits()),
        }
    }
}

impl fmt::Debug for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The low `bits` bits set.
#[inline]
pub const fn low_mask(bits: u32) -> u128 {
    if bits >= 128 { u128::MAX } else { (1 << bits) - 1 }
}

/// The low `bits` bits of `value`, read as signed.
#[inline]
pub const fn sign_extend(value: u128, bits: u32) -> i128 {
    ((value << (128 - bits)) as i128) >> (128 - bits)
}
