//! Remembers what recent instructions became. Most are met again, with the same registers and numbers.

use std::sync::Arc;

use assembly::{Choice, Value};
use dag_core::id::InstId;
use output::Fingerprint;

use crate::draft::{Draft, GapKind, Place, Reference, User};

/// The sizes of the two tables, in which an instruction has one place. They stay within the processor's cache.
const PLAIN_LOG2: u32 = 11;
const SYMBOLIC_LOG2: u32 = 9;
const MOST_BYTES: usize = 13;
/// The tables are made once so many instructions have been encoded in one mode. A small module then doesn't pay for
/// them, and neither does one whose functions keep changing their features.
const WORTHWHILE: u32 = 256;

/// It holds nothing that belongs to one part of a file, so it serves one part after another.
#[derive(Default)]
pub struct Recent<'i> {
    /// The features and options under which the instructions were encoded.
    mode: u128,
    /// How many instructions have been encoded in that mode, up to `WORTHWHILE`.
    count: u32,
    plain: Vec<Plain>,
    symbolic: Vec<Option<Symbolic<'i>>>,
}

/// An instruction that is only bytes. An empty place has words of 0, which no fingerprint has.
#[derive(Clone, Copy, Default)]
struct Plain {
    words: [u64; 2],
    inst: InstId,
    length: u8,
    bytes: [u8; MOST_BYTES],
}

/// An instruction with one symbol or label.
#[derive(Clone)]
struct Symbolic<'i> {
    plain: Plain,
    /// The modifier that it gives the operand, and what it adds to that.
    change: Value,
    user: SymbolUser<'i>,
}

#[derive(Clone)]
enum SymbolUser<'i> {
    Reference(User<'i>),
    Branch(Arc<[Choice<'i>]>),
}

/// An instruction as the tables know it.
#[derive(Clone, Copy)]
pub struct Wanted {
    pub mode: u128,
    pub inst: InstId,
    pub operands: Fingerprint,
}

/// Where the current section ended before an instruction, and how many references it had.
#[derive(Clone, Copy)]
pub struct Mark(Place, usize);

impl Mark {
    pub fn of(draft: &mut Draft) -> Mark {
        let section = draft.section();
        Mark(section.end(), section.references.len())
    }
}

impl Wanted {
    #[inline(always)]
    fn place(&self, log2: u32) -> usize {
        const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;
        let [ids, numbers] = self.operands.words;
        let mixed = (ids.rotate_left(16) ^ u64::from(self.inst.0)).wrapping_add(numbers.wrapping_mul(MIXER));
        (mixed.wrapping_mul(MIXER) >> (u64::BITS - log2)) as usize
    }

    #[inline(always)]
    fn is(&self, known: &Plain) -> bool {
        let [ids, numbers] = self.operands.words;
        (known.words[0] ^ ids) | (known.words[1] ^ numbers) | u64::from(known.inst.0 ^ self.inst.0) == 0
    }
}

impl<'i> Recent<'i> {
    /// Emits an instruction without a symbol, if it is remembered.
    #[inline(always)]
    pub fn repeat(&self, wanted: &Wanted, draft: &mut Draft) -> Option<()> {
        let known = self.plain.get(wanted.place(PLAIN_LOG2))?;
        (wanted.is(known) && self.mode == wanted.mode).then(|| draft.add_bytes(&known.bytes, known.length))
    }

    /// The same for one that has a symbol. Its value is asked for only if the instruction is known to use it.
    #[inline(always)]
    pub fn repeat_with(
        &self,
        wanted: &Wanted,
        symbol: impl FnOnce(&mut Draft<'i>) -> Option<Value>,
        draft: &mut Draft<'i>,
    ) -> Option<()> {
        let Symbolic { plain, change, user } = self.symbolic.get(wanted.place(SYMBOLIC_LOG2))?.as_ref()?;
        let symbol = (wanted.is(plain) && self.mode == wanted.mode).then(|| symbol(draft))??;
        let value =
            Value { modifier: change.modifier, addend: symbol.addend.wrapping_add(change.addend), ..symbol };
        match user {
            SymbolUser::Reference(user) => draft.refer(*user, value),
            SymbolUser::Branch(choices) => draft.add_branch(Arc::clone(choices), value),
        }
        draft.add_bytes(&plain.bytes, plain.length);
        Some(())
    }

    /// Notes what recipes have emitted since the mark, for an instruction whose symbol, if it has one, had this addend.
    #[inline]
    pub fn note(
        &mut self,
        wanted: &Wanted,
        addend: Option<i64>,
        Mark(start, references): Mark,
        draft: &mut Draft<'i>,
    ) {
        let section = draft.section();
        let bytes = &section.bytes[start.bytes as usize..];
        if !self.is_ready_for(wanted.mode) || bytes.len() > MOST_BYTES {
            return;
        }
        let mut plain = Plain {
            words: wanted.operands.words,
            inst: wanted.inst,
            length: bytes.len() as u8,
            ..Plain::default()
        };
        plain.bytes[..bytes.len()].copy_from_slice(bytes);
        let Some(addend) = addend else { return self.plain[wanted.place(PLAIN_LOG2)] = plain };
        let (user, value) = match (&section.references[references..], &section.gaps[start.gaps as usize..]) {
            (&[Reference { place, user, value, .. }], []) if place == start => {
                (SymbolUser::Reference(user), value)
            }
            ([], [gap]) if let (GapKind::Branch(choices), []) = (&gap.kind, bytes) => {
                (SymbolUser::Branch(Arc::clone(choices)), gap.value)
            }
            _ => return,
        };
        let change = Value { modifier: value.modifier, ..Value::number(value.addend.wrapping_sub(addend)) };
        self.symbolic[wanted.place(SYMBOLIC_LOG2)] = Some(Symbolic { plain, change, user });
    }

    #[inline]
    fn is_ready_for(&mut self, mode: u128) -> bool {
        if std::mem::replace(&mut self.mode, mode) != mode {
            self.count = 0;
            self.plain.clear();
            self.symbolic.clear();
        }
        if self.count < WORTHWHILE {
            self.count += 1;
        } else if self.plain.is_empty() {
            self.plain.resize(1 << PLAIN_LOG2, Plain::default());
            self.symbolic.resize(1 << SYMBOLIC_LOG2, None);
        }
        !self.plain.is_empty()
    }
}
