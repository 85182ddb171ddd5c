//! Loads and stores of any type.

use dag_core::attrs::Access;
use dag_core::graph::{Facts, KnownBits, Memory};
use dag_core::op::Op;
use dag_core::ty::Ty;
use llvm_reader as ir;

use super::value::{Part, Parts, Upper, Val};
use super::{Host, Legaliser};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Address {
    pub base: Part,
    pub offset: i64,
    /// Of the base and the offset together.
    pub align: u64,
    pub volatile: bool,
    pub space: u8,
}

impl Address {
    pub fn new(base: Part, align: u64) -> Address {
        Address { base, offset: 0, align, volatile: false, space: 0 }
    }

    /// So many bytes further on.
    pub fn at(self, bytes: u64) -> Address {
        let align = 1 << (self.align | bytes).trailing_zeros();
        Address { offset: self.offset.wrapping_add(bytes as i64), align, ..self }
    }
}

/// Cuts `bytes` into powers of two, largest first: the first byte of each, and its size.
fn pieces(bytes: u32) -> impl Iterator<Item = (u32, u32)> {
    let piece = move |start: u32| (start < bytes).then(|| (start, 1 << (bytes - start).ilog2()));
    std::iter::successors(piece(0), move |&(start, size)| piece(start + size))
}

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    pub(crate) fn pointer_value(&mut self, address: Address) -> Val {
        self.require_flat(address.space);
        Val::single(self.pointer_type(), self.pointer_to(address), Upper::Any)
    }

    /// `base + index * scale`, where the index is signed and has any width.
    pub(crate) fn indexed(&mut self, base: &Val, index: &Val, scale: u64) -> Val {
        let index = self.int_cast(index, base.ty, Upper::Sign);
        let scaled = match scale {
            1 => index,
            _ if scale.is_power_of_two() && scale.ilog2() < self.bits(base.ty) => {
                self.apply_imm(Op::Shl, &index, scale.ilog2().into())
            }
            _ => self.apply_imm(Op::Mul, &index, (scale as i64).into()),
        };
        self.apply(Op::Add, base, &scaled)
    }

    pub(crate) fn room_for(&mut self, ty: ir::Type) -> Address {
        self.temporary(self.size_of(ty), self.stack_align_of(ty))
    }

    /// The alignment of a copy of a value that is passed through memory.
    pub(crate) fn stack_align_of(&self, ty: ir::Type) -> u64 {
        self.types.align_of(ty).bytes().min(self.description.frame.align.into())
    }

    #[inline]
    pub(crate) fn pointer_to(&mut self, address: Address) -> Part {
        self.offset_by(address.base, address.offset)
    }

    #[inline]
    pub(super) fn memory(&self, stored: Ty, address: Address) -> Memory {
        let natural = stored.bytes().next_power_of_two().into();
        let unaligned = address.align < natural
            && !self.description.misaligned.contains(&stored)
            && !self.is_known_aligned(address, natural);
        let access = Access { unaligned, space: address.space, ..Access::default() };
        Memory { access, volatile: address.volatile, ..Memory::default() }
    }

    /// Whether the bits of an address show more alignment than was stated. Another space may start anywhere.
    pub(super) fn is_known_aligned(&self, address: Address, align: u64) -> bool {
        self.mode.optimize && address.space == 0 && {
            let KnownBits { zero, one } = self.graph.known_bits(address.base);
            !(zero | one) % align == 0 && one.wrapping_add_signed(address.offset) % align == 0
        }
    }

    /// One load, which extends if `stored` is a narrower integer than `into`.
    pub(super) fn load_part(&mut self, stored: Ty, into: Ty, upper: Upper, address: Address) -> Part {
        self.load_known(stored, into, upper, address, Facts::default())
    }

    #[inline]
    pub(crate) fn load_known(
        &mut self,
        stored: Ty,
        into: Ty,
        upper: Upper,
        address: Address,
        facts: Facts,
    ) -> Part {
        let address =
            if self.forbids_access(stored, address) { self.aligned_copy(stored, address) } else { address };
        let (pointer, memory) = (self.pointer_to(address), Memory { facts, ..self.memory(stored, address) });
        let op = if upper == Upper::Sign { Op::SextLoad } else { Op::ZextLoad };
        self.graph.extending_load(op, stored, into, pointer, memory)
    }

    /// One store, which truncates if `stored` is a narrower integer.
    #[inline]
    pub(crate) fn store_part(&mut self, part: Part, stored: Ty, address: Address) {
        if self.forbids_access(stored, address) {
            return self.store_by_pieces(part, stored, address);
        }
        let (pointer, memory) = (self.pointer_to(address), self.memory(stored, address));
        self.graph.store(stored, part, pointer, memory);
    }

    pub(crate) fn load(&mut self, ty: ir::Type, address: Address) -> Val {
        if ty.is_aggregate() {
            let leaves = self.leaves(ty).into_iter();
            let parts = leaves.flat_map(|(leaf, offset)| self.load(leaf, address.at(offset)).parts);
            Val::new(ty, parts.collect(), Upper::Any)
        } else if ty.is_vector() {
            self.load_vector(ty, address)
        } else if let Some(float) = self.float_type(ty) {
            Val::single(ty, self.load_part(float, float, Upper::Any, address), Upper::Any)
        } else {
            self.load_integer(ty, address, Upper::Zero)
        }
    }

    /// Where `size` bytes of an integer of `total` are, given how many less significant ones there are.
    fn place_of(&self, address: Address, total: u32, below: u32, size: u32) -> Address {
        address.at(if self.description.big_endian { total - below - size } else { below }.into())
    }

    /// The bits that fill up the last byte were stored as zeros.
    pub(crate) fn load_integer(&mut self, ty: ir::Type, address: Address, wanted: Upper) -> Val {
        let bits = self.bits(ty);
        let (shape, total) = (self.int_shape(bits), bits.div_ceil(8));
        let upper = if wanted == Upper::Sign && bits.is_multiple_of(8) { Upper::Sign } else { Upper::Zero };
        if shape.count == 1 && total.is_power_of_two() {
            return Val::single(ty, self.load_part(Ty::int(total * 8), shape.part, upper, address), upper);
        }
        let mut parts = Parts::new();
        for first in (0..total).step_by(shape.part.bytes() as usize) {
            let mut word = self.constant(shape.part, 0);
            for (start, size) in pieces(shape.part.bytes().min(total - first)) {
                let extension = if first + start + size == total { upper } else { Upper::Zero };
                let at = self.place_of(address, total, first + start, size);
                let piece = self.load_part(Ty::int(size * 8), shape.part, extension, at);
                let piece = self.op_imm(Op::Shl, piece, (start * 8).into());
                word = self.op(Op::Or, word, piece);
            }
            parts.push(word);
        }
        Val::new(ty, parts, upper)
    }

    pub(crate) fn store(&mut self, value: &Val, address: Address) {
        if value.ty.is_aggregate() {
            for (leaf, (_, offset)) in self.split_leaves(value).iter().zip(self.leaves(value.ty)) {
                self.store(leaf, address.at(offset));
            }
        } else if value.ty.is_vector() {
            self.store_vector(value, address);
        } else if let Some(float) = self.float_type(value.ty) {
            // The bits of a constant are cheaper to make as an integer than to fetch from the pool.
            if self.is_constant(value) && !address.volatile && self.int_shape(float.bits()).count <= 2 {
                let bits = self.float_bits(value);
                return self.store_integer(&bits, address);
            }
            self.store_part(value.part(), float, address);
        } else {
            self.store_integer(value, address);
        }
    }

    fn store_integer(&mut self, value: &Val, address: Address) {
        let bits = self.bits(value.ty);
        let total = bits.div_ceil(8);
        if bits >= 8 && bits.is_power_of_two() && value.parts.len() == 1 {
            return self.store_part(value.part(), Ty::int(bits), address);
        }
        let value = self.extended(value, if bits.is_multiple_of(8) { Upper::Any } else { Upper::Zero });
        let step = self.ty(value.part()).bytes();
        for (&word, first) in value.parts.iter().zip((0..).step_by(step as usize)) {
            for (start, size) in pieces(step.min(total - first)) {
                let piece = self.op_imm(Op::Srl, word, (start * 8).into());
                self.store_part(piece, Ty::int(size * 8), self.place_of(address, total, first + start, size));
            }
        }
    }

    /// Reads the bits of `value` as another type of the same size.
    pub(super) fn through_memory(&mut self, value: &Val, to: ir::Type) -> Val {
        let size = self.size_of(value.ty).max(self.size_of(to));
        let slot = self.temporary(size, size.next_power_of_two().min(self.description.frame.align.into()));
        self.store(value, slot);
        self.load(to, slot)
    }

    /// The address at `offset` from the thread pointer.
    pub(crate) fn thread_word(&mut self, offset: i64) -> Part {
        let thread = self.graph.thread_pointer();
        self.offset_by(thread, offset)
    }

    pub(crate) fn volatile_word(&self, place: Part) -> Address {
        Address { volatile: true, ..Address::new(place, self.pointer.bytes().into()) }
    }
}
