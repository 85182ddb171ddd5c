//! What a node says beyond its operation and operands.

use serde::{Deserialize, Serialize};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct Flags: u16 {
        const NSW = 1 << 0;
        const NUW = 1 << 1;
        const EXACT = 1 << 2;
        const DISJOINT = 1 << 3;
        const NNEG = 1 << 4;
        /// Counting the leading or trailing zeros of 0 is poison.
        const NONZERO = 1 << 5;
        const NNAN = 1 << 6;
        const NINF = 1 << 7;
        const NSZ = 1 << 8;
        const REASSOC = 1 << 9;
        const ARCP = 1 << 10;
        const AFN = 1 << 11;
        const CONTRACT = 1 << 12;
    }
}

impl Flags {
    /// As rules write them.
    pub fn names(self) -> impl Iterator<Item = String> {
        self.iter_names().map(|(name, _)| name.to_lowercase())
    }

    pub fn named(name: &str) -> Option<Flags> {
        Flags::all().iter().find(|flag| flag.names().eq([name]))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Ordering {
    #[default]
    Relaxed,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

impl Ordering {
    pub const ALL: [Ordering; 5] = [Self::Relaxed, Self::Acquire, Self::Release, Self::AcqRel, Self::SeqCst];

    /// As rules write it. They don't write `Relaxed`.
    pub fn name(self) -> Option<&'static str> {
        [None, Some("acquire"), Some("release"), Some("acq_rel"), Some("seq_cst")][self as usize]
    }

    pub fn named(name: &str) -> Option<Ordering> {
        Ordering::ALL.into_iter().find(|ordering| ordering.name() == Some(name))
    }

    #[inline]
    pub fn acquires(self) -> bool {
        matches!(self, Self::Acquire | Self::AcqRel | Self::SeqCst)
    }

    pub fn releases(self) -> bool {
        self >= Self::Release
    }

    /// Whether this gives every guarantee that `other` does.
    #[inline]
    pub fn includes(self, other: Ordering) -> bool {
        self >= other && (self.acquires() || !other.acquires())
    }
}

/// The properties of a memory access or fence that decide which instructions can perform it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Access {
    /// The address may not be a multiple of the size. Never set for the target's `misaligned` types.
    pub unaligned: bool,
    pub ordering: Ordering,
    pub space: u8,
}

impl Access {
    /// Whether a pattern or an instruction that states `self` can stand for `other`.
    #[inline]
    pub fn includes(self, other: Access) -> bool {
        (self.unaligned || !other.unaligned)
            && self.ordering.includes(other.ordering)
            && self.space == other.space
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TlsModel {
    GeneralDynamic,
    LocalDynamic,
    InitialExec,
    LocalExec,
}

/// What guards and analyses may ask about a symbol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SymbolFacts {
    /// It resolves within this program or library.
    pub local: bool,
    /// It is visible to this file alone.
    pub private: bool,
    /// It may be null.
    pub weak: bool,
    pub function: bool,
    /// It is a function of another library, and calls of it are to bypass the linker's stubs.
    pub nonlazy: bool,
    /// It is local data that the code model lets lie far from the code.
    pub large: bool,
    pub align_log2: u8,
    pub tls: Option<TlsModel>,
    /// So many bytes at its address are those of no stack slot, and of no other symbol that has any of its own.
    pub own_bytes: u16,
}

impl SymbolFacts {
    /// As a node's payload holds them.
    pub fn to_bits(self) -> u32 {
        let SymbolFacts { local, private, weak, function, nonlazy, large, align_log2, tls, own_bytes } = self;
        let flags = [local, private, weak, function, nonlazy, large, tls.is_some()];
        let flags = flags.iter().rfold(0, |bits, &flag| bits << 1 | u8::from(flag));
        let model_and_align = tls.map_or(0, |model| model as u8) << 6 | align_log2;
        let [low, high] = own_bytes.to_le_bytes();
        u32::from_le_bytes([flags, model_and_align, low, high])
    }

    pub fn from_bits(bits: u32) -> SymbolFacts {
        use TlsModel::*;
        let [flags, model_and_align, low, high] = bits.to_le_bytes();
        let [local, private, weak, function, nonlazy, large, is_tls] =
            [1, 2, 4, 8, 16, 32, 64].map(|flag| flags & flag != 0);
        let model = [GeneralDynamic, LocalDynamic, InitialExec, LocalExec][usize::from(model_and_align >> 6)];
        let (align_log2, tls) = (model_and_align & 63, is_tls.then_some(model));
        let own_bytes = u16::from_le_bytes([low, high]);
        SymbolFacts { local, private, weak, function, nonlazy, large, align_log2, tls, own_bytes }
    }
}
