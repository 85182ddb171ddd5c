//! Address arithmetic, and loads and stores of any type.

use dag_core::attrs::Access;
use dag_core::graph::{Facts, Memory};
use dag_core::op::Op;
use dag_core::ty::{Ty, sign_extend};
use llvm_reader::{self as ir, TypeKind};

use super::{Builder, Part, Parts, Upper, Val};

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

impl Builder<'_> {
    /// `getelementptr` on a scalar. The constant comes last, where an address mode can take it.
    pub(super) fn element_address(&mut self, base: ir::Value, offset: i64, terms: &[ir::GepTerm]) -> Val {
        let (ty, layout) = (base.ty, &self.module.types.layout);
        if matches!(ty.kind(), TypeKind::Ptr(space @ 1..) if layout.index_bits(space) != layout.pointer_bits(space))
        {
            self.unsupported("a pointer that is wider than its offsets");
        }
        let mut sum = self.get(base);
        for term in terms {
            let index = self.get(term.index);
            let index = self.int_cast(&index, ty, Upper::Sign);
            let scale = self.stride_of(term);
            let scaled = match scale {
                1 => index,
                _ if scale.is_power_of_two() && scale.ilog2() < self.bits(ty) => {
                    self.apply_imm(Op::Shl, &index, scale.ilog2().into())
                }
                _ => self.apply_imm(Op::Mul, &index, (scale as i64).into()),
            };
            sum = self.apply(Op::Add, &sum, &scaled);
        }
        if offset == 0 { sum } else { self.apply_imm(Op::Add, &sum, offset.into()) }
    }

    pub(super) fn address_of(&mut self, pointer: ir::Value, align: ir::Align, flags: ir::Flags) -> Address {
        let mut value = self.get(pointer);
        let mut space = 0;
        if let TypeKind::Ptr(number @ 1..) = pointer.ty.kind() {
            let mapped = self.description.address_spaces.iter().find(|&&(other, _)| other == number);
            match mapped.map(|&(_, space)| space).or(u8::try_from(number).ok()) {
                Some(number) => space = self.argument_space(pointer).unwrap_or(number),
                None => self.unsupported(format_args!("address space {number}")),
            }
            value = self.int_cast(&value, self.pointer_type(), Upper::Zero);
        }
        Address {
            volatile: flags.contains(ir::Flags::VOLATILE),
            space,
            ..Address::new(value.part(), align.bytes())
        }
    }

    #[inline]
    pub(super) fn pointer_to(&mut self, address: Address) -> Part {
        self.offset_by(address.base, address.offset)
    }

    #[inline]
    pub(super) fn memory(&self, stored: Ty, address: Address) -> Memory {
        let unaligned = address.align < stored.bytes().next_power_of_two().into()
            && !self.description.misaligned.contains(&stored);
        let access = Access { unaligned, space: address.space, ..Access::default() };
        Memory { access, volatile: address.volatile, ..Memory::default() }
    }

    /// One load, which extends if `stored` is a narrower integer than `into`.
    pub(super) fn load_part(&mut self, stored: Ty, into: Ty, upper: Upper, address: Address) -> Part {
        self.load_known(stored, into, upper, address, Facts::default())
    }

    #[inline]
    fn load_known(&mut self, stored: Ty, into: Ty, upper: Upper, address: Address, facts: Facts) -> Part {
        let address =
            if self.forbids_access(stored, address) { self.aligned_copy(stored, address) } else { address };
        let (pointer, memory) = (self.pointer_to(address), Memory { facts, ..self.memory(stored, address) });
        let op = if upper == Upper::Sign { Op::SextLoad } else { Op::ZextLoad };
        self.graph.extending_load(op, stored, into, pointer, memory)
    }

    /// One store, which truncates if `stored` is a narrower integer.
    #[inline]
    pub(super) fn store_part(&mut self, part: Part, stored: Ty, address: Address) {
        if self.forbids_access(stored, address) {
            return self.store_by_pieces(part, stored, address);
        }
        let (pointer, memory) = (self.pointer_to(address), self.memory(stored, address));
        self.graph.store(stored, part, pointer, memory);
    }

    pub(super) fn load_instruction(&mut self, inst: &ir::Inst, address: Address, wanted: Upper) -> Val {
        if !matches!(inst.ty.kind(), TypeKind::Int(_)) {
            return self.load(inst.ty, address);
        }
        let (bits, shape) = (self.bits(inst.ty), self.scalar_shape(inst.ty));
        if self.optimize && shape.count == 1 && bits >= 8 && bits.is_power_of_two() {
            let ranges = inst.range.and_then(|node| self.module.ranges(node));
            if let Some(&[range]) = ranges.as_deref() {
                let [low, high] =
                    [range.start, range.end.wrapping_sub(1)].map(|end| sign_extend(end.into(), bits));
                if 0 <= low && low <= high {
                    let facts = Facts::of_range(shape.part.bits(), low, high);
                    let part = self.load_known(Ty::int(bits), shape.part, Upper::Zero, address, facts);
                    return Val::single(inst.ty, part, Upper::Zero);
                }
            }
        }
        self.load_integer(inst.ty, address, wanted)
    }

    pub(super) fn load(&mut self, ty: ir::Type, address: Address) -> Val {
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
    fn load_integer(&mut self, ty: ir::Type, address: Address, wanted: Upper) -> Val {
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

    pub(super) fn store(&mut self, value: &Val, address: Address) {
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
    pub(super) fn thread_word(&mut self, offset: i64) -> Part {
        let thread = self.graph.thread_pointer();
        self.offset_by(thread, offset)
    }

    pub(super) fn volatile_word(&self, place: Part) -> Address {
        Address { volatile: true, ..Address::new(place, self.pointer.bytes().into()) }
    }
}
