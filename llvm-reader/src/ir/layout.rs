//! The `target datalayout` string: widths, alignments and byte order.

use crate::limits::{MAX_ADDRESS_SPACE, MAX_ALIGNMENT};
use crate::{Type, TypeKind};
use std::collections::BTreeMap;

/// A power of two, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Align(u8);

impl Align {
    pub const ONE: Self = Self(0);

    pub const fn from_log2(log2: u8) -> Self {
        Self(log2)
    }

    pub fn from_bytes(bytes: u64) -> Option<Self> {
        (bytes.is_power_of_two() && bytes <= MAX_ALIGNMENT).then(|| Self(bytes.ilog2() as u8))
    }

    pub fn bytes(self) -> u64 {
        1 << self.0
    }

    pub fn log2(self) -> u8 {
        self.0
    }

    pub fn round_up(self, size: u64) -> u64 {
        (size + self.bytes() - 1) & !(self.bytes() - 1)
    }

    /// The least alignment that is at least `bits` wide.
    pub(crate) fn natural(bits: u64) -> Self {
        Self(bits.div_ceil(8).next_power_of_two().ilog2() as u8)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataLayout {
    pub big_endian: bool,
    pub stack_align: Option<Align>,
    /// What the address of any function is a multiple of.
    pub function_align: Align,
    /// The letter that says how names are spelt for the linker.
    pub mangling: Option<char>,
    pub alloca_address_space: u32,
    pub program_address_space: u32,
    /// That of address space 0, and of any other that isn't listed.
    pointer: Pointer,
    other_pointers: BTreeMap<u32, Pointer>,
    /// By their widths, the narrowest first.
    ints: Vec<(u32, Alignments)>,
    floats: BTreeMap<u64, Alignments>,
    vectors: BTreeMap<u64, Alignments>,
    aggregates: Alignments,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Alignments {
    pub abi: Align,
    pub preferred: Align,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Pointer {
    bits: u32,
    index_bits: u32,
    alignments: Alignments,
}

/// What holds wherever a layout string is silent.
const DEFAULTS: &str = "p:64:64-i8:8-i16:16-i32:32-i64:32:64-a:0:64";

impl DataLayout {
    /// Reads a layout string. The error says which part is wrong.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut layout = Self {
            big_endian: false,
            stack_align: None,
            function_align: Align::ONE,
            mangling: None,
            alloca_address_space: 0,
            program_address_space: 0,
            pointer: Pointer::default(),
            other_pointers: BTreeMap::new(),
            ints: Vec::new(),
            floats: BTreeMap::new(),
            vectors: BTreeMap::new(),
            aggregates: Alignments::default(),
        };
        for part in DEFAULTS.split('-').chain(text.split('-')).filter(|part| !part.is_empty()) {
            layout.apply(part).ok_or_else(|| format!("`{part}` is not valid in a data layout"))?;
        }
        Ok(layout)
    }

    pub fn pointer_bits(&self, address_space: u32) -> u32 {
        self.pointer(address_space).bits
    }

    /// The width in which `getelementptr` computes offsets.
    pub fn index_bits(&self, address_space: u32) -> u32 {
        self.pointer(address_space).index_bits
    }

    /// The width of a scalar or vector, and 0 for any other type.
    pub fn bits_of(&self, ty: Type) -> u64 {
        match ty.kind() {
            TypeKind::Int(bits) => bits.into(),
            TypeKind::Float(kind) => kind.bits().into(),
            TypeKind::Ptr(space) => self.pointer_bits(space).into(),
            TypeKind::Vector { element, lanes, .. } => self.bits_of(element) * u64::from(lanes),
            _ => 0,
        }
    }

    pub(crate) fn aggregate_align(&self) -> Align {
        self.aggregates.abi
    }

    pub(crate) fn alignments(&self, ty: Type) -> Alignments {
        let stated = match ty.kind() {
            TypeKind::Ptr(space) => Some(&self.pointer(space).alignments),
            TypeKind::Int(bits) => {
                let wider = self.ints.get(self.ints.partition_point(|&(width, _)| width < bits));
                wider.or(self.ints.last()).map(|(_, alignments)| alignments)
            }
            TypeKind::Float(kind) => self.floats.get(&kind.bits().into()),
            TypeKind::Vector { .. } => self.vectors.get(&self.bits_of(ty)),
            TypeKind::Aggregate => Some(&self.aggregates),
            _ => None,
        };
        stated.copied().unwrap_or_else(|| {
            let natural = Align::natural(self.bits_of(ty));
            Alignments { abi: natural, preferred: natural }
        })
    }

    #[inline]
    fn pointer(&self, address_space: u32) -> &Pointer {
        if address_space == 0 {
            &self.pointer
        } else {
            self.other_pointers.get(&address_space).unwrap_or(&self.pointer)
        }
    }

    fn apply(&mut self, part: &str) -> Option<()> {
        let (letter, rest) = part.split_at_checked(1)?;
        let rest = match letter {
            // Native widths, non-integral pointers and the default space of globals only guide the optimiser.
            "n" | "G" | "s" => return Some(()),
            "m" => {
                self.mangling = Some(rest.strip_prefix(':')?.parse().ok()?);
                return Some(());
            }
            "p" => rest.trim_start_matches(['u', 'e']),
            "F" => rest.strip_prefix(['i', 'n'])?,
            _ => rest,
        };
        let number = |text: &str| {
            if text.is_empty() { Some(0) } else { text.parse().ok().filter(|&n| n <= MAX_ADDRESS_SPACE) }
        };
        let numbers: Vec<u32> = rest.split(':').map(number).collect::<Option<_>>()?;
        let align =
            |bits: u32| Align::from_bytes(u64::from(bits / 8).max(1)).filter(|_| bits.is_multiple_of(8));
        let alignments = |at: usize| {
            let abi = align(*numbers.get(at)?)?;
            let preferred = numbers.get(at + 1).map_or(Some(abi), |&bits| align(bits))?;
            Some(Alignments { abi, preferred })
        };
        match letter {
            "e" | "E" => self.big_endian = letter == "E",
            "S" => self.stack_align = align(numbers[0]).filter(|_| numbers[0] != 0),
            "F" => self.function_align = align(numbers[0])?,
            "A" => self.alloca_address_space = numbers[0],
            "P" => self.program_address_space = numbers[0],
            "i" => match self.ints.binary_search_by_key(&numbers[0], |&(width, _)| width) {
                Ok(at) => self.ints[at].1 = alignments(1)?,
                Err(at) => self.ints.insert(at, (numbers[0], alignments(1)?)),
            },
            "f" => _ = self.floats.insert(numbers[0].into(), alignments(1)?),
            "v" => _ = self.vectors.insert(numbers[0].into(), alignments(1)?),
            "a" => self.aggregates = alignments(1)?,
            "p" => {
                let bits = *numbers.get(1).filter(|&&bits| (1..=1024).contains(&bits))?;
                let index_bits = *numbers.get(4).or(Some(&bits)).filter(|&&n| (1..=bits).contains(&n))?;
                let pointer = Pointer { bits, index_bits, alignments: alignments(2)? };
                match numbers[0] {
                    0 => self.pointer = pointer,
                    space => _ = self.other_pointers.insert(space, pointer),
                }
            }
            _ => return None,
        }
        Some(())
    }
}
