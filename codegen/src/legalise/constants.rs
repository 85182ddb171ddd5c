//! Constants of any type.

use dag_core::ty::{low_mask, sign_extend};
use llvm_reader as ir;
use smallvec::smallvec;

use super::value::{Parts, Upper, Val};
use super::{Host, Legaliser};

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    /// A scalar integer of any width: `number`, wrapped or extended by its sign.
    #[inline]
    pub(crate) fn int(&mut self, ty: ir::Type, number: i128) -> Val {
        let bits = self.bits(ty);
        let shape = self.int_shape(bits);
        let (number, upper) = match bits {
            1 => (number & 1, Upper::Zero),
            _ => (sign_extend(number as u128, bits.min(128)), Upper::Sign),
        };
        if shape.count == 1 {
            return Val::single(ty, self.constant(shape.part, number as u128), upper);
        }
        let word = |index: u32| (number >> (index * shape.part.bits()).min(127)) as u128;
        Val::new(ty, (0..shape.count).map(|index| self.constant(shape.part, word(index))).collect(), upper)
    }

    /// A scalar integer or float from its bits, lowest word first. Bits past its width must be zero.
    pub(crate) fn int_from_words(&mut self, ty: ir::Type, words: &[u64]) -> Val {
        let shape = self.scalar_shape(ty);
        let word = |index: u32| u128::from(words.get(index as usize).copied().unwrap_or(0));
        let mut parts = Parts::new();
        for first in (0..shape.count).map(|index| index * shape.part.bits()) {
            let bits = (word(first / 64) | word(first / 64 + 1) << 64) >> (first % 64);
            parts.push(self.constant(shape.part, bits & low_mask(shape.part.bits())));
        }
        Val::new(ty, parts, Upper::Zero)
    }

    /// A zero of any type.
    pub(crate) fn zero(&mut self, ty: ir::Type) -> Val {
        if ty.is_aggregate() {
            let parts = self.part_types(ty).into_iter().map(|part| self.constant(part, 0));
            return Val::new(ty, parts.collect(), Upper::Any);
        }
        match self.shape(ty) {
            shape if shape.count == 0 => Val::new(ty, Parts::new(), Upper::Any),
            shape => Val::new(ty, smallvec![self.constant(shape.part, 0); shape.count as usize], Upper::Zero),
        }
    }

    /// The value of an index that is a constant, or `u32::MAX` for any that is larger.
    pub(crate) fn constant_index(&self, index: &Val) -> Option<u32> {
        let (mut value, mut bits_left) = (0u128, self.bits(index.ty));
        let part_bits = self.ty(index.part()).bits();
        for (nth, &part) in index.parts.iter().enumerate() {
            let digit = self.constant_of(part)? & low_mask(bits_left.min(part_bits));
            // Any place from the 32nd up makes it too large.
            value |= digit << (nth as u32 * part_bits).min(u32::BITS);
            bits_left = bits_left.saturating_sub(part_bits);
        }
        Some(u32::try_from(value).unwrap_or(u32::MAX))
    }
}
