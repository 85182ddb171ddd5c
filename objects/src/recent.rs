//! What the instructions that were encoded lately added to a draft. Most of a program's instructions repeat an earlier
//! one, or differ from it only in a symbol.

use std::sync::Arc;

use assembly::set::ModifierId;
use assembly::{Choice, Emitter, Slot, Value};
use dag_core::description::Description;
use dag_core::id::InstId;
use output::{Operand, Operands};
use rustc_hash::FxHashMap;

use crate::draft::{Draft, Gap, GapKind, Place, Reference, Section, User, extend};

/// With more entries than this, the table would no longer stay in the processor's cache.
const MAX_ENTRIES: usize = 14 << 10;
/// With this many, an entry takes half a cache line.
const MOST_BYTES: usize = 13;

/// An instruction with its operands, apart from which symbol one of them is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    /// From the highest bits down: a byte for each register, form and condition, one for the position after the symbol,
    /// and the instruction. That and its forms say what kind each operand is.
    operands: u64,
    /// Half of it for each immediate, or for a symbol's relocation.
    numbers: u64,
}

#[derive(Default)]
pub struct Recent<'i> {
    /// The features and options under which they were encoded.
    mode: u128,
    entries: FxHashMap<Key, Encoded>,
    symbol_uses: Vec<SymbolUse<'i>>,
}

#[derive(Clone, Copy)]
struct Encoded {
    memory: [u8; MOST_BYTES],
    length: u8,
    /// A position in `symbol_uses`, if the key has a symbol.
    symbol_use: u16,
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
    const SYMBOL_SHIFT: u32 = u16::BITS;
    const MOST_CODES: usize = 5;
    const MOST_NUMBERS: usize = 2;

    /// It gives nothing for operands that don't fit.
    #[inline]
    pub fn new(description: &Description, inst: InstId, all: &impl Operands) -> Option<Key> {
        let (mut codes, mut code_count, mut widest_code) = (0_u64, 0, 0);
        let (mut numbers, mut number_count, mut after_symbol) = (0_u64, 0, 0);
        let (mut position, mut count) = (0, description[inst].param_count());
        while position < count {
            let operand = all.get(position);
            position += 1;
            let mut add_code = |code: u16| {
                (codes, code_count, widest_code) =
                    (codes << u8::BITS | u64::from(code), code_count + 1, widest_code | code);
            };
            let mut add_number = |number: u32| {
                (numbers, number_count) = (numbers << u32::BITS | u64::from(number), number_count + 1);
            };
            match operand {
                Operand::Register(register) => add_code(register.0),
                Operand::Condition(condition) => add_code(condition.0),
                Operand::Form(form) => {
                    count += description[form].parts.len();
                    add_code(form.0);
                }
                Operand::Immediate(number) => add_number(i32::try_from(number).ok()? as u32),
                Operand::Symbol { .. } | Operand::Label(_) if after_symbol != 0 => return None,
                Operand::Symbol { relocation, .. } => {
                    after_symbol = u8::try_from(position).ok()?;
                    add_number(relocation.map_or(u32::MAX, |relocation| relocation.0.into()));
                }
                Operand::Label(_) => {
                    after_symbol = u8::try_from(position).ok()?;
                    add_number(u32::MAX);
                }
                Operand::Implicit => {}
            }
        }
        let fits = code_count <= Key::MOST_CODES
            && widest_code <= u8::MAX.into()
            && number_count <= Key::MOST_NUMBERS;
        let operands = (codes << u8::BITS | u64::from(after_symbol)) << Key::SYMBOL_SHIFT | u64::from(inst.0);
        fits.then_some(Key { operands, numbers })
    }

    /// The position of the operand that is a symbol or a label.
    #[inline]
    fn symbol(self) -> Option<usize> {
        usize::from((self.operands >> Key::SYMBOL_SHIFT) as u8).checked_sub(1)
    }
}

impl Mark {
    pub fn new(section: &Section) -> Mark {
        Mark { end: section.end(), references: section.references.len() }
    }
}

impl<'i> Recent<'i> {
    /// Adds the instruction to the draft, if it is known. `address` gives the value of the operand at a position.
    #[inline]
    pub fn repeat(
        &self,
        key: Key,
        mode: u128,
        draft: &mut Draft<'i>,
        address: impl FnOnce(&mut Draft<'i>, usize) -> Value,
    ) -> Option<()> {
        let encoded = self.entries.get(&key).filter(|_| mode == self.mode)?;
        if let Some(position) = key.symbol() {
            let SymbolUse { modifier, addend, taker } = &self.symbol_uses[usize::from(encoded.symbol_use)];
            let symbol = address(draft, position);
            let value = Value { modifier: *modifier, addend: symbol.addend.wrapping_add(*addend), ..symbol };
            match taker {
                Taker::Slot(slot) => draft.reference(*slot, value),
                Taker::Branch(choices) => draft.add_branch(Arc::clone(choices), value),
            }
        }
        extend(&mut draft.section().bytes, &encoded.memory, encoded.length.into());
        Some(())
    }

    /// Notes what an instruction has added since the mark, if that can be repeated for another `symbol`.
    pub fn note(
        &mut self,
        key: Key,
        mode: u128,
        mark: Mark,
        section: &Section<'i>,
        symbol: Option<Value>,
    ) -> Option<()> {
        let (bytes, mut memory) = (&section.bytes[mark.end.bytes as usize..], [0; MOST_BYTES]);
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
        if std::mem::replace(&mut self.mode, mode) != mode || self.entries.len() == MAX_ENTRIES {
            self.entries.clear();
            self.symbol_uses.clear();
        }
        let symbol_use = self.symbol_uses.len() as u16;
        match (key.symbol(), taken, symbol) {
            (None, None, _) => {}
            (Some(_), Some((taker, value)), Some(symbol))
                if (value.plus, value.minus) == (symbol.plus, None) =>
            {
                let addend = value.addend.wrapping_sub(symbol.addend);
                self.symbol_uses.push(SymbolUse { modifier: value.modifier, addend, taker });
            }
            _ => return None,
        }
        self.entries.insert(key, Encoded { memory, length: bytes.len() as u8, symbol_use });
        Some(())
    }
}
