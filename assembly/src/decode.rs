//! Finds the instruction that some bytes hold.

use std::cmp::Reverse;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::Isa;
use crate::layout::{Check, Content, Layout, Slots, Values, Variant};
use crate::set::{Instruction, Kind, MAX_LENGTH, MAX_SLOTS, Role};

/// The values that are tried for an operand that is stored only inside computed fields.
pub const SEARCHED: std::ops::RangeInclusive<i64> = -128..=255;

/// A list of more candidates than this is first narrowed by the next byte.
const SHORT_LIST: usize = 256;
const MOST_INDEXED_BYTES: usize = 3;

#[derive(Clone, Copy)]
pub struct Decoded<'i> {
    pub variant: &'i Variant,
    pub layout: &'i Layout,
    pub values: Values,
}

#[derive(Clone, Copy)]
struct Candidate<'i> {
    variant: &'i Variant,
    layout: &'i Layout,
    /// These two are in the order of memory.
    constant: u128,
    fixed: u128,
}

pub struct Decoder<'i> {
    isa: &'i Isa<'i>,
    mode: u128,
    /// The most specific come first.
    all: Rc<[Candidate<'i>]>,
    /// The candidates that agree with so many first bytes.
    narrowed: FxHashMap<(usize, u32), Rc<[Candidate<'i>]>>,
}

impl<'i> Decoder<'i> {
    /// Where features decide between two instructions with the same bits, `mode` says which is meant.
    pub fn new(isa: &'i Isa<'i>, mode: u128) -> Self {
        let variants = isa.all_variants().map(|id| isa.variant(id));
        let layouts =
            variants.flat_map(|variant| variant.layouts.iter().map(move |layout| (variant, layout)));
        let candidate = |(variant, layout): (_, &'i Layout)| {
            let [constant, fixed] =
                [layout.constant, layout.fixed].map(|it| isa.in_memory(it, layout.length));
            Candidate { variant, layout, constant, fixed }
        };
        let mut all: Vec<_> =
            layouts.filter(|it| it.1.is_decoded(&isa.set[it.0.id.instruction])).map(candidate).collect();
        all.sort_by_cached_key(|Candidate { variant, layout, .. }| {
            let is_prefix = isa.set[variant.id.instruction].role == Role::Prefix;
            (is_prefix, !layout.suits(mode), Reverse(layout.specificity(variant)))
        });
        Decoder { isa, mode, all: all.into(), narrowed: FxHashMap::default() }
    }

    pub fn shortest_length(&self) -> usize {
        self.all.iter().map(|candidate| candidate.layout.length.into()).min().unwrap_or(0)
    }

    /// The instruction that starts `bytes`.
    pub fn decode(&mut self, bytes: &[u8]) -> Option<Decoded<'i>> {
        let mut buffer = [0; MAX_LENGTH];
        let count = bytes.len().min(MAX_LENGTH);
        buffer[..count].copy_from_slice(&bytes[..count]);
        let memory = u128::from_le_bytes(buffer);
        let candidates = self.candidates(memory);
        let mut agreeing = candidates.iter().filter(|it| memory & it.fixed == it.constant);
        agreeing.find_map(|&Candidate { variant, layout, .. }| {
            layout.decode(self.isa, variant, self.isa.image(bytes, layout.length)?, self.mode)
        })
    }

    fn candidates(&mut self, memory: u128) -> Rc<[Candidate<'i>]> {
        let mut list = self.all.clone();
        for count in 1..=MOST_INDEXED_BYTES {
            if list.len() <= SHORT_LIST {
                break;
            }
            let known = (1 << (8 * count)) - 1;
            let agrees = |it: &&Candidate| (memory ^ it.constant) & it.fixed & known == 0;
            let narrow = || list.iter().filter(agrees).copied().collect();
            list = self.narrowed.entry((count, (memory & known) as u32)).or_insert_with(narrow).clone();
        }
        list
    }
}

impl Layout {
    /// Whether a disassembler uses it.
    pub fn is_decoded(&self, instruction: &Instruction) -> bool {
        self.length > 0 && !self.is_alias && !matches!(instruction.role, Role::Directive(_))
    }

    /// Of two layouts that take the same bytes, the one that settles more bits is meant. Failing that, it is the
    /// one that spells fewer of them out as keywords.
    pub fn specificity(&self, variant: &Variant) -> (u32, Reverse<usize>) {
        (8 * u32::from(self.length) - self.freedom(), Reverse(variant.forms.len()))
    }

    /// The operands that it encodes as `image`, if there are any.
    pub fn decode<'i>(
        &'i self,
        isa: &Isa,
        variant: &'i Variant,
        image: u128,
        mode: u128,
    ) -> Option<Decoded<'i>> {
        let mode = self.mode_near(mode);
        let (mut values, mut known): (Values, Slots) = ([0; MAX_SLOTS], 0);
        for field in &self.fields {
            let number = field.load(image);
            let (slot, value) = match field.content {
                Content::Slot(slot) => (slot, number),
                Content::Encoded(slot, imm) => (slot, isa.call(&isa.set[imm].decode, number)?),
                Content::Renumbered { slot, own, stored } => {
                    (slot, isa.set[own].number(isa.set[stored].register(number)?)?.into())
                }
                Content::Computed(_) => continue,
            };
            values[usize::from(slot)] = value;
            known |= 1 << slot;
        }
        self.settle(&mut values, &mut known);
        for field in &self.fields {
            let missing = field.slots() & !known;
            if missing.count_ones() == 1 {
                let slot = missing.trailing_zeros() as usize;
                SEARCHED.into_iter().find(|&value| {
                    values[slot] = value;
                    variant.is_valid(isa, slot, value)
                        && field.indirect_number(isa, variant, &values, mode) == Some(field.load(image))
                })?;
                known |= missing;
            }
        }
        let is_valid = (0..variant.kinds.len()).all(|slot| variant.is_valid(isa, slot, values[slot]));
        let is_right = is_valid
            && self.encode(isa, variant, &values, 0, mode) == Some(image)
            && variant.is_spelled(isa, &values);
        is_right.then_some(Decoded { variant, layout: self, values })
    }

    /// Gives the operands that the guard settles their values.
    fn settle(&self, values: &mut Values, known: &mut Slots) {
        for check in self.checks.iter().cycle().take(self.checks.len().pow(2)) {
            let is_known = |slot: u8| *known >> slot & 1 != 0;
            let (slot, value) = match *check {
                Check::Is(slot, value) if !is_known(slot) => (slot, value),
                Check::OneOf(slot, numbers) if !is_known(slot) && numbers.count_ones() == 1 => {
                    (slot, numbers.trailing_zeros().into())
                }
                Check::Same(one, other) if is_known(one) != is_known(other) => {
                    let (from, to) = if is_known(one) { (one, other) } else { (other, one) };
                    (to, values[usize::from(from)])
                }
                _ => continue,
            };
            values[usize::from(slot)] = value;
            *known |= 1 << slot;
        }
    }
}

impl Variant {
    fn is_valid(&self, isa: &Isa, slot: usize, value: i64) -> bool {
        match self.kinds[slot] {
            Some(Kind::Register(numbering)) => isa.set[numbering].register(value).is_some(),
            Some(Kind::Immediate(imm)) => isa.accepts(imm, value),
            _ => true,
        }
    }
}
