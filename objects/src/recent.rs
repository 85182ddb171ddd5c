//! What the instructions that were encoded lately added to a draft. Most of a program's instructions repeat an earlier
//! one, or differ from it only in a symbol.

use std::sync::Arc;

use assembly::set::{MAX_LENGTH, ModifierId};
use assembly::{Choice, Emitter, Slot, Value};
use dag_core::description::Description;
use dag_core::id::InstId;
use output::{Operand, Operands};
use rustc_hash::FxHashMap;

use crate::draft::{Draft, Gap, GapKind, Place, Reference, Section, User};

/// With more entries than this, the table would no longer stay in the processor's cache.
const MAX_ENTRIES: usize = 7 << 10;

/// An instruction with its operands, apart from which symbol one of them is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    inst: InstId,
    /// A byte for each operand. The instruction and its forms say what kind of operand each one is.
    operands: u64,
    /// Half of it for each immediate.
    immediates: u64,
}

#[derive(Default)]
pub struct Recent<'i> {
    /// The features and options under which they were encoded.
    mode: u128,
    entries: FxHashMap<Key, Encoded<'i>>,
}

pub struct Encoded<'i> {
    memory: [u8; MAX_LENGTH],
    length: u8,
    symbol: Option<Box<SymbolUse<'i>>>,
}

/// What the template adds to its symbol, and what takes the sum. That comes before all of the fixed bytes.
struct SymbolUse<'i> {
    modifier: Option<ModifierId>,
    addend: i64,
    taker: Taker<'i>,
}

enum Taker<'i> {
    Slot(Slot<'i>),
    Branch(Arc<[Choice<'i>]>),
}

/// How much a section held before an instruction was added.
pub struct Mark {
    end: Place,
    references: usize,
}

impl Key {
    /// Also gives the position of the operand that is a symbol or a label. It gives nothing for operands that don't fit.
    #[inline]
    pub fn new(description: &Description, inst: InstId, all: &impl Operands) -> Option<(Key, Option<usize>)> {
        const IMMEDIATE: usize = 0;
        const BARE_SYMBOL: usize = 1;
        const FIRST_RELOCATION: usize = 2;
        let (mut key, mut symbol, mut immediates) = (Key { inst, operands: 0, immediates: 0 }, None, 0);
        let (mut position, mut count) = (0, description[inst].param_count());
        while position < count {
            let code = match all.get(position) {
                Operand::Register(register) => register.index(),
                Operand::Condition(condition) => condition.index(),
                Operand::Form(form) => {
                    count += description[form].parts.len();
                    form.index()
                }
                Operand::Immediate(number) => {
                    immediates += 1;
                    key.immediates =
                        key.immediates << u32::BITS | u64::from(i32::try_from(number).ok()? as u32);
                    IMMEDIATE
                }
                Operand::Symbol { .. } | Operand::Label(_) if symbol.replace(position).is_some() => {
                    return None;
                }
                Operand::Symbol { relocation: Some(relocation), .. } => FIRST_RELOCATION + relocation.index(),
                Operand::Symbol { .. } | Operand::Label(_) => BARE_SYMBOL,
                Operand::Implicit => 0,
            };
            key.operands |= u64::from(u8::try_from(code).ok()?).checked_shl(u8::BITS * position as u32)?;
            position += 1;
        }
        (immediates <= 2).then_some((key, symbol))
    }
}

impl Mark {
    pub fn new(section: &Section) -> Mark {
        Mark { end: section.end(), references: section.references.len() }
    }
}

impl<'i> Encoded<'i> {
    /// What an instruction has added since the mark, if that can be repeated for another `symbol`.
    pub fn since(mark: Mark, section: &Section<'i>, symbol: Option<Value>) -> Option<Encoded<'i>> {
        let (bytes, mut memory) = (&section.bytes[mark.end.bytes as usize..], [0; MAX_LENGTH]);
        memory.get_mut(..bytes.len())?.copy_from_slice(bytes);
        let taken = match (&section.references[mark.references..], &section.gaps[mark.end.gaps as usize..]) {
            ([], []) => None,
            (&[Reference { place, value, user: User::Instruction(slot), .. }], []) if place == mark.end => {
                Some((Taker::Slot(slot), value))
            }
            ([], [Gap { offset, value, kind: GapKind::Branch(choices), .. }])
                if *offset == mark.end.bytes =>
            {
                Some((Taker::Branch(Arc::clone(choices)), *value))
            }
            _ => return None,
        };
        let symbol = match (taken, symbol) {
            (None, None) => None,
            (Some((taker, value)), Some(symbol)) if (value.plus, value.minus) == (symbol.plus, None) => {
                let addend = value.addend.wrapping_sub(symbol.addend);
                Some(Box::new(SymbolUse { modifier: value.modifier, addend, taker }))
            }
            _ => return None,
        };
        Some(Encoded { memory, length: bytes.len() as u8, symbol })
    }

    /// `symbol` gives the value of the operand that is one.
    #[inline]
    pub fn repeat(&self, draft: &mut Draft<'i>, symbol: impl FnOnce(&mut Draft<'i>) -> Value) {
        if let Some(SymbolUse { modifier, addend, taker }) = self.symbol.as_deref() {
            let symbol = symbol(draft);
            let value = Value { modifier: *modifier, addend: symbol.addend.wrapping_add(*addend), ..symbol };
            match taker {
                Taker::Slot(slot) => draft.reference(*slot, value),
                Taker::Branch(choices) => draft.add_branch(Arc::clone(choices), value),
            }
        }
        draft.instruction(u128::from_le_bytes(self.memory), self.length);
    }
}

impl<'i> Recent<'i> {
    #[inline]
    pub fn get(&self, key: Key, mode: u128) -> Option<&Encoded<'i>> {
        self.entries.get(&key).filter(|_| mode == self.mode)
    }

    pub fn put(&mut self, key: Key, mode: u128, encoded: Encoded<'i>) {
        if std::mem::replace(&mut self.mode, mode) != mode || self.entries.len() == MAX_ENTRIES {
            self.entries.clear();
        }
        self.entries.insert(key, encoded);
    }
}
