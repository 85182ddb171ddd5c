//! The bytes of the instructions that were encoded last. Most of a program's instructions repeat an earlier one.

use dag_core::id::InstId;
use output::Operand;

const ENTRIES_LOG2: u32 = 12;
/// An operand is this many bits for its kind, and then a short or a long number.
const KIND_BITS: u32 = 3;
const SHORT_BITS: u32 = 9;
const LONG_BITS: u32 = 32;

/// An instruction and its operands, after a leading one. It is 0 if they don't fit, or if one is a symbol.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Key(u128);

/// Up to 15 bytes in the order of memory, with their number in the highest byte.
#[derive(Clone, Copy)]
pub struct Encoded(u128);

pub struct Recent {
    /// The features and options under which they were encoded.
    mode: u128,
    entries: Box<[[u128; 2]]>,
}

impl Key {
    #[inline]
    pub fn new(inst: InstId) -> Key {
        Key(1 << u16::BITS | u128::from(inst.0))
    }

    #[inline]
    pub fn with(self, operand: Operand) -> Key {
        let (kind, number) = match operand {
            Operand::Register(register) => (0, register.index() as i64),
            Operand::Form(form) => (1, form.index() as i64),
            Operand::Condition(condition) => (2, condition.index() as i64),
            Operand::Immediate(number) => (3, number),
            Operand::Implicit => return self,
            Operand::Symbol { .. } | Operand::Label(_) => return Key(0),
        };
        let (kind, bits) = if number >> SHORT_BITS == 0 { (kind, SHORT_BITS) } else { (kind | 4, LONG_BITS) };
        let fits = self.0 != 0 && self.0.leading_zeros() >= bits + KIND_BITS && i32::try_from(number).is_ok();
        Key(if fits { (self.0 << bits | u128::from(number as u32)) << KIND_BITS | kind } else { 0 })
    }

    #[inline]
    fn position(self) -> usize {
        let mixed =
            (self.0 as u64 ^ ((self.0 >> 64) as u64).rotate_left(29)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (mixed >> (64 - ENTRIES_LOG2)) as usize
    }
}

impl Encoded {
    pub fn memory(self) -> u128 {
        self.0
    }

    pub fn length(self) -> u8 {
        (self.0 >> 120) as u8
    }
}

impl Recent {
    pub fn new() -> Recent {
        Recent { mode: 0, entries: vec![[0; 2]; 1 << ENTRIES_LOG2].into() }
    }

    #[inline]
    pub fn get(&self, key: Key, mode: u128) -> Option<Encoded> {
        let [known, bytes] = self.entries[key.position()];
        (known == key.0 && key.0 != 0 && mode == self.mode).then_some(Encoded(bytes))
    }

    #[inline]
    pub fn put(&mut self, key: Key, mode: u128, bytes: &[u8]) {
        if key.0 == 0 || bytes.len() >= size_of::<u128>() {
            return;
        }
        if mode != self.mode {
            *self = Recent { mode, ..Recent::new() };
        }
        let memory = bytes.iter().rev().fold(0, |high, &byte| high << 8 | u128::from(byte));
        self.entries[key.position()] = [key.0, (bytes.len() as u128) << 120 | memory];
    }
}
