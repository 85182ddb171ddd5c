//! Constants and constant expressions, which are made again in each graph that needs them.

use dag_core::ty::{low_mask, sign_extend};
use llvm_reader::{self as ir, ValueKind};
use smallvec::smallvec;

use super::{Builder, Part, Parts, Upper, Val};

impl Builder<'_> {
    /// Recurses no deeper than the reader's limit on nesting. `undef` and `poison` become zero.
    pub(super) fn constant_value(&mut self, value: ir::Value) -> Val {
        let (body, ty) = (self.body, value.ty);
        let address = match value.kind {
            ValueKind::Int(number) => return self.int(ty, number.into()),
            ValueKind::Float(bits) => return self.int_from_words(ty, &[bits]),
            ValueKind::Wide(words) => return self.int_from_words(ty, &body[words]),
            ValueKind::Zero | ValueKind::Undef | ValueKind::Poison | ValueKind::Metadata(_) => {
                return self.zero(ty);
            }
            ValueKind::Expression(op) => return self.compute(&body[op], ty, ir::Flags::empty()),
            ValueKind::Aggregate(_) | ValueKind::Bytes(_) | ValueKind::Splat(_) if ty.is_vector() => {
                return self.vector_constant(value);
            }
            ValueKind::Aggregate(members) => {
                let parts = body[members].iter().flat_map(|&member| self.get(member).parts);
                return Val::new(ty, parts.collect(), Upper::Any);
            }
            ValueKind::Bytes(bytes) => {
                let part = self.int_shape(8).part;
                let parts = body[bytes].iter().map(|&byte| self.constant(part, byte.into()));
                return Val::new(ty, parts.collect(), Upper::Any);
            }
            ValueKind::Global(global, offset) => self.global_address(global, offset),
            ValueKind::DsoLocalEquivalent(global) => self.global_address(global, 0),
            ValueKind::BlockAddress(block) => self.symbol_node(self.unit.symbols.block_address(block)),
            ValueKind::Local(_) | ValueKind::Splat(_) | ValueKind::InlineAsm(_) => {
                self.unsupported("this kind of operand");
                return self.zero(ty);
            }
        };
        self.int_cast(&Val::single(self.pointer_type(), address, Upper::Any), ty, Upper::Zero)
    }

    /// Of a thread-local variable, this is its address in the running thread.
    fn global_address(&mut self, global: ir::GlobalId, offset: i64) -> Part {
        let symbol = self.symbol_node(self.unit.symbols.global(global));
        self.offset_by(symbol, offset)
    }

    /// A scalar integer of any width: `number`, wrapped or extended by its sign.
    #[inline]
    pub(super) fn int(&mut self, ty: ir::Type, number: i128) -> Val {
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
    pub(super) fn int_from_words(&mut self, ty: ir::Type, words: &[u64]) -> Val {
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
    pub(super) fn zero(&mut self, ty: ir::Type) -> Val {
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
    pub(super) fn constant_index(&self, index: &Val) -> Option<u32> {
        let low = self.constant_of(index.part())? & low_mask(self.bits(index.ty));
        Some(u32::try_from(low).unwrap_or(u32::MAX))
    }
}
