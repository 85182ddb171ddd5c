//! A vector as one run of bits. Lane 0 is lowest on a little-endian target, and highest on a big-endian one.

use dag_core::op::Op;
use llvm_reader::{self as ir, BinaryOp, IntPredicate};

use super::packed::is_mask;
use super::resize::Resize;
use crate::legalise::lanewise::Lanewise;
use crate::legalise::shape::Shape;
use crate::legalise::value::{Parts, Upper, Val};
use crate::legalise::{Host, Legaliser};

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    pub(crate) fn vector_bitcast(&mut self, value: &Val, to: ir::Type) -> Val {
        if value.ty == to {
            return value.clone();
        }
        let integer = self.integer_like(to);
        if let Some(result) = self.bitcast_registers(value, to) {
            return result;
        }
        if value.ty.is_vector() && to.is_vector() && self.lane_count(value.ty) == self.lane_count(to) {
            return self.unroll(
                Lanewise::Cast(ir::CastOp::Bitcast),
                ir::Flags::empty(),
                std::slice::from_ref(value),
                to,
            );
        }
        let bits = match (value.ty.is_vector(), to.is_vector()) {
            (true, true) => {
                // A lane that is poison must not spoil those that take none of its bits.
                let value = self.frozen(value);
                self.join_lanes(&value, integer)
            }
            (true, false) => self.join_lanes(value, integer),
            (false, _) => self.as_integer(value),
        };
        if to.is_vector() { self.cut_into_lanes(&bits, to) } else { self.integer_as(&bits, to) }
    }

    /// The bits of a vector that will be taken apart again. Unlike in a `bitcast` to an integer, a lane that is poison
    /// must leave the others alone, though its register may have stray upper bits whatever is known of it.
    pub(crate) fn lanes_as_integer(&mut self, vector: &Val, integer: ir::Type) -> Val {
        let frozen = self.frozen(vector);
        self.vector_bitcast(&frozen, integer)
    }

    fn bitcast_registers(&mut self, value: &Val, to: ir::Type) -> Option<Val> {
        if is_mask(value.ty) || is_mask(to) {
            return if to.is_vector() { self.bits_to_mask(value, to) } else { self.mask_to_bits(value, to) };
        }
        let (own, wanted) = (self.shape(value.ty).part, self.shape(to).part);
        // Constants fold only by blocks.
        let has_constant = |part| {
            self.graph.op(part) == Op::Concat && self.constant_of(self.graph.operand(part, 1)).is_some()
        };
        if own.is_wide() && wanted.is_wide() && !value.parts.iter().copied().any(has_constant) {
            return self.vector_in(to, &value.parts);
        }
        // Whatever is not packed counts as a vector of its parts, if they have no gaps.
        let [source, target] = [value.ty, to].map(|ty| {
            let Shape { part, count } = self.shape(ty);
            let gapless = part.is_vector() || !ty.is_vector() || self.bits(ty).is_multiple_of(part.bits());
            let register = if part.is_vector() { Some(part.block()) } else { self.vector_of(part) };
            Some((register.filter(|_| gapless)?, part.is_vector(), count))
        });
        let ((from, from_packed, _), (into, into_packed, count)) = (source?, target?);
        (from_packed || into_packed).then_some(())?;
        let registers = match from_packed {
            true => self.blocks_of(&value.parts),
            false => {
                value.parts.chunks(from.lanes() as usize).map(|scalars| self.pack(from, scalars)).collect()
            }
        };
        let blocks: Parts =
            registers.iter().map(|&part| self.reinterpret(part, into)).collect::<Option<_>>()?;
        if into_packed {
            return Some(self.vector_of_blocks(to, blocks));
        }
        let parts =
            (0..count).map(|at| self.extract_lane(blocks[(at / into.lanes()) as usize], at % into.lanes()));
        Some(Val::new(to, parts.collect(), Upper::Any))
    }

    fn mask_to_bits(&mut self, value: &Val, to: ir::Type) -> Option<Val> {
        let mut mask = self.packed(value).filter(|_| to.has_ints())?;
        if let [low, high] = *mask.parts
            && self.wide_for(mask.ty, mask.lanes).is_some()
            && let whole = self.graph.concat(low, high)
            && let Some(signs) = self.lane_signs(whole)
        {
            return Some(Val::single(to, signs, Upper::Zero));
        }
        if mask.parts.len() > 1 {
            mask = self.resize_lanes(mask, self.register_for(value.ty)?, Resize::Mask)?;
        }
        let group = mask.ty.lanes();
        // Padding may be poison, which must not reach the signs of the real lanes.
        if let Some(last) = mask.parts.last_mut().filter(|_| !mask.lanes.is_multiple_of(group)) {
            *last = self.graph.unary(Op::Freeze, *last);
        }
        let signs: Parts = mask.parts.iter().map(|&part| self.lane_signs(part)).collect::<Option<_>>()?;
        if let [only] = *signs {
            return Some(Val::single(to, only, if mask.lanes == group { Upper::Zero } else { Upper::Any }));
        }
        let groups: Vec<Val> =
            signs.iter().map(|&part| Val::single(ir::Type::int(group), part, Upper::Zero)).collect();
        Some(self.concatenate(&groups, to))
    }

    /// Gives every lane all the bits, and has it test its own.
    fn bits_to_mask(&mut self, value: &Val, to: ir::Type) -> Option<Val> {
        let (ty, lanes) = (self.register_for(to)?, self.lane_count(to));
        (value.ty == ir::Type::int(lanes) && lanes <= ty.lane_bits()).then_some(())?;
        let wide = to.with_scalar(ir::Type::int(ty.lane_bits()));
        let bits = self.int_cast(value, wide.scalar(), Upper::Any);
        let everywhere = self.splat(wide, &bits);
        let own = self.vector_by(wide, |builder, lane| builder.int(wide.scalar(), 1 << lane));
        let kept = self.lanewise_binary(BinaryOp::And, &everywhere, &own);
        Some(self.lanewise(Lanewise::ICmp(IntPredicate::Eq), ir::Flags::empty(), &[kept, own], to))
    }

    fn join_lanes(&mut self, vector: &Val, integer: ir::Type) -> Val {
        let mut fields: Vec<Val> = self.lanes(vector).iter().map(|lane| self.as_integer(lane)).collect();
        if self.description.big_endian {
            fields.reverse();
        }
        self.concatenate(&fields, integer)
    }

    /// Joins integers of one type, lowest first. Each touches only the words that it lies in.
    fn concatenate(&mut self, fields: &[Val], ty: ir::Type) -> Val {
        let (width, Shape { part, count }) = (self.bits(fields[0].ty), self.scalar_shape(ty));
        let mut words = Parts::from_elem(self.constant(part, 0), count as usize);
        for (index, field) in (0..).zip(fields) {
            let (first, shift) = (index * width / part.bits(), index * width % part.bits());
            let spread = self.int_cast(
                field,
                ir::Type::int((shift + width).next_multiple_of(part.bits())),
                Upper::Zero,
            );
            let placed = self.shift_by(BinaryOp::Shl, &spread, shift);
            for (word, &bits) in words[first as usize..].iter_mut().zip(&placed.parts) {
                *word = self.op(Op::Or, *word, bits);
            }
        }
        Val::new(ty, words, Upper::Any)
    }

    fn cut_into_lanes(&mut self, bits: &Val, ty: ir::Type) -> Val {
        let (width, count, word) = (self.bits(ty), self.lane_count(ty), self.ty(bits.part()).bits());
        self.vector_by(ty, |builder, lane| {
            let start = width * if builder.description.big_endian { count - 1 - lane } else { lane };
            let words = &bits.parts[(start / word) as usize..(start + width).div_ceil(word) as usize];
            let around =
                Val::new(ir::Type::int(words.len() as u32 * word), Parts::from_slice(words), Upper::Any);
            let lowered = builder.shift_by(BinaryOp::LShr, &around, start % word);
            let field = builder.int_cast(&lowered, ir::Type::int(width), Upper::Any);
            builder.integer_as(&field, ty.scalar())
        })
    }
}
