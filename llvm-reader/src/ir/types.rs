//! Types as plain values. Only arrays and structures need a table, [`Types`](crate::Types).

use std::fmt;

/// A type. Equal types are equal values; a named structure equals the literal one with its fields.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Type(u64);

/// A [`Type`] unpacked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeKind {
    Void,
    /// The width in bits.
    Int(u32),
    Float(FloatKind),
    /// The address space.
    Ptr(u32),
    /// A scalable vector has `lanes` times `vscale` elements.
    Vector {
        element: Type,
        lanes: u32,
        scalable: bool,
    },
    /// An array or a structure: see [`Types::aggregate`](crate::Types::aggregate).
    Aggregate,
    Token,
    Label,
    Metadata,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatKind {
    Half,
    BFloat,
    Float,
    Double,
    X86Fp80,
    Fp128,
    PpcFp128,
}

impl FloatKind {
    const ALL: [Self; 7] =
        [Self::Half, Self::BFloat, Self::Float, Self::Double, Self::X86Fp80, Self::Fp128, Self::PpcFp128];

    pub const fn bits(self) -> u32 {
        [16, 16, 32, 64, 80, 128, 128][self as usize]
    }

    pub const fn name(self) -> &'static str {
        ["half", "bfloat", "float", "double", "x86_fp80", "fp128", "ppc_fp128"][self as usize]
    }
}

// From the lowest bit: a tag (7 bits), whether scalable (1), the width, float kind or address space
// (24), and the lane count or the aggregate's index (32).
const TAG: u64 = 0x7f;
const SCALABLE: u64 = 0x80;
const INT: u64 = 1;
const FLOAT: u64 = 2;
const PTR: u64 = 3;
const AGGREGATE: u64 = 4;

impl Type {
    pub const VOID: Self = Self(0);
    pub const TOKEN: Self = Self(5);
    pub const LABEL: Self = Self(6);
    pub const METADATA: Self = Self(7);
    pub const BOOL: Self = Self::int(1);

    pub const fn int(bits: u32) -> Self {
        Self(INT | (bits << 8) as u64)
    }

    pub const fn float(kind: FloatKind) -> Self {
        Self(FLOAT | (kind as u64) << 8)
    }

    pub const fn ptr(address_space: u32) -> Self {
        Self(PTR | (address_space << 8) as u64)
    }

    /// `element` is an integer, float or pointer type, and `lanes` is not zero.
    pub const fn vector(element: Self, lanes: u32, scalable: bool) -> Self {
        Self(element.0 | (lanes as u64) << 32 | if scalable { SCALABLE } else { 0 })
    }

    #[inline]
    pub fn kind(self) -> TypeKind {
        let payload = self.payload();
        if let Some(lanes) = self.lanes() {
            return TypeKind::Vector { element: self.scalar(), lanes, scalable: self.is_scalable_vector() };
        }
        match (self.0 & TAG, self) {
            (INT, _) => TypeKind::Int(payload),
            (FLOAT, _) => TypeKind::Float(FloatKind::ALL[payload as usize]),
            (PTR, _) => TypeKind::Ptr(payload),
            (AGGREGATE, _) => TypeKind::Aggregate,
            (_, Self::TOKEN) => TypeKind::Token,
            (_, Self::LABEL) => TypeKind::Label,
            (_, Self::METADATA) => TypeKind::Metadata,
            _ => TypeKind::Void,
        }
    }

    /// The lane count, if this is a vector.
    #[inline]
    pub fn lanes(self) -> Option<u32> {
        (self.0 >> 32 != 0 && !self.is_aggregate()).then_some((self.0 >> 32) as u32)
    }

    /// The element type of a vector; any other type is its own.
    #[inline]
    pub fn scalar(self) -> Self {
        if self.is_aggregate() { self } else { Self(u64::from(self.0 as u32) & !SCALABLE) }
    }

    /// `scalar`, or a vector of it with the lanes of `self` if that is a vector.
    #[inline]
    pub fn with_scalar(self, scalar: Self) -> Self {
        self.lanes().map_or(scalar, |lanes| Self::vector(scalar, lanes, self.is_scalable_vector()))
    }

    #[inline]
    pub fn is_vector(self) -> bool {
        self.lanes().is_some()
    }

    #[inline]
    pub fn is_scalable_vector(self) -> bool {
        self.0 & SCALABLE != 0
    }

    #[inline]
    pub fn is_aggregate(self) -> bool {
        self.0 & TAG == AGGREGATE
    }

    /// Whether this is an integer or a vector of them.
    #[inline]
    pub fn has_ints(self) -> bool {
        self.0 & TAG == INT
    }

    /// The width of an integer, or of each in a vector.
    #[inline]
    pub fn int_bits(self) -> Option<u32> {
        self.has_ints().then(|| self.payload())
    }

    /// Whether this is a float or a vector of them.
    #[inline]
    pub fn has_floats(self) -> bool {
        self.0 & TAG == FLOAT
    }

    /// Whether this is a pointer or a vector of them.
    #[inline]
    pub fn has_pointers(self) -> bool {
        self.0 & TAG == PTR
    }
}

/// The IR spelling, except for aggregates, which need [`Types::display`](crate::Types::display).
impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind() {
            TypeKind::Void => f.write_str("void"),
            TypeKind::Int(bits) => write!(f, "i{bits}"),
            TypeKind::Float(kind) => f.write_str(kind.name()),
            TypeKind::Ptr(0) => f.write_str("ptr"),
            TypeKind::Ptr(space) => write!(f, "ptr addrspace({space})"),
            TypeKind::Vector { element, lanes, scalable } => {
                write!(f, "<{}{lanes} x {element:?}>", if scalable { "vscale x " } else { "" })
            }
            TypeKind::Aggregate => f.write_str("aggregate"),
            TypeKind::Token => f.write_str("token"),
            TypeKind::Label => f.write_str("label"),
            TypeKind::Metadata => f.write_str("metadata"),
        }
    }
}

impl Type {
    /// Whether this is an integer, float or pointer, or a vector of them.
    #[inline]
    pub(crate) fn has_scalars(self) -> bool {
        (INT..=PTR).contains(&(self.0 & TAG))
    }

    #[inline]
    pub fn is_int(self) -> bool {
        self.has_ints() && self.0 >> 32 == 0
    }

    #[inline]
    pub fn is_pointer(self) -> bool {
        self.has_pointers() && self.0 >> 32 == 0
    }

    /// The width of an integer or the address space of a pointer, in a vector or not.
    #[inline]
    pub(crate) fn payload(self) -> u32 {
        self.0 as u32 >> 8
    }

    pub(crate) fn from_aggregate_index(index: usize) -> Self {
        Self(AGGREGATE | (index as u64) << 32)
    }

    pub(crate) fn aggregate_index(self) -> Option<usize> {
        self.is_aggregate().then_some((self.0 >> 32) as usize)
    }
}
