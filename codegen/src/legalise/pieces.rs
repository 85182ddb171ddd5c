//! Cuts values into the pieces that a calling convention moves, and puts them together again.

use dag_core::op::Op;
use dag_core::ty::Ty;
use llvm_reader::{self as ir, FloatKind, TypeKind};

use super::memory::Address;
use super::value::{Part, Parts, Upper, Val};
use super::{Host, Legaliser};

/// What `signext` or `zeroext` promises of the bits above an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Extension {
    pub upper: Upper,
    pub bits: u32,
    /// The value lies at the top of its word instead, as the last bytes of a big-endian structure do.
    pub at_top: bool,
}

impl Extension {
    pub const NONE: Extension = Extension { upper: Upper::Any, bits: 0, at_top: false };
    pub const BYTE: Extension = Extension { upper: Upper::Zero, bits: 8, at_top: false };
}

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    pub(crate) fn load_pieces(&mut self, carrier: Ty, count: u64, address: Address) -> Parts {
        let at = |index| address.at(index * u64::from(carrier.bytes()));
        (0..count).map(|index| self.load(side_by_side(carrier, 1), at(index)).part()).collect()
    }

    pub(crate) fn store_pieces(&mut self, pieces: &[Part], address: Address) {
        for (index, &piece) in pieces.iter().enumerate() {
            let ty = self.ty(piece);
            let value = Val::single(side_by_side(ty, 1), piece, Upper::Any);
            self.store(&value, address.at(index as u64 * u64::from(ty.bytes())));
        }
    }

    /// In the order of memory.
    pub(crate) fn cut(&mut self, value: &Val, carrier: Ty, count: u64, extension: Extension) -> Parts {
        if extension.at_top && carrier == self.word {
            let word = self.int_cast(value, ir::Type::int(carrier.bits()), Upper::Any).part();
            return Parts::from_elem(
                self.op_imm(Op::Shl, word, (carrier.bits() - self.bits(value.ty)).into()),
                1,
            );
        }
        if self.is_carried_as_it_is(value.ty, carrier, count) && extension.bits <= self.bits(value.ty) {
            return value.clone().parts;
        }
        if !self.can_regroup(carrier, count) {
            return Parts::from_elem(self.constant(carrier, 0), count as usize);
        }
        let mut bits = self.as_integer(value);
        if extension.bits > self.bits(bits.ty) {
            bits = self.int_cast(&bits, ir::Type::int(extension.bits), extension.upper);
        }
        let bits = self.int_cast(&bits, ir::Type::int(carrier.bits() * count as u32), Upper::Any);
        if is_scalar_integer(carrier) {
            return self.between_significance_and_memory(bits.parts);
        }
        self.integer_as(&bits, side_by_side(carrier, count)).parts
    }

    pub(crate) fn assemble(&mut self, ty: ir::Type, carrier: Ty, pieces: Parts, extension: Extension) -> Val {
        let count = pieces.len() as u64;
        if extension.at_top && carrier == self.word {
            let lowered = self.op_imm(Op::Srl, pieces[0], (carrier.bits() - self.bits(ty)).into());
            return self.int_cast(
                &Val::single(ir::Type::int(carrier.bits()), lowered, Upper::Any),
                ty,
                Upper::Any,
            );
        }
        if self.is_carried_as_it_is(ty, carrier, count) {
            let is_extended = extension.bits >= carrier.bits() && self.bits(ty) < carrier.bits();
            return Val::new(ty, pieces, if is_extended { extension.upper } else { Upper::Any });
        }
        if !self.can_regroup(carrier, count) {
            return self.zero(ty);
        }
        let bits = if is_scalar_integer(carrier) {
            let parts = self.between_significance_and_memory(pieces);
            Val::new(ir::Type::int(carrier.bits() * count as u32), parts, Upper::Any)
        } else {
            self.as_integer(&Val::new(side_by_side(carrier, count), pieces, Upper::Any))
        };
        let is_extended = extension.bits >= carrier.bits() && count == 1;
        let bits = if is_extended { self.narrowed(bits, self.bits(ty), extension.upper) } else { bits };
        let mut bits = self.int_cast(&bits, self.integer_like(ty), Upper::Any);
        if is_extended && self.bits(ty) < self.ty(bits.part()).bits() {
            bits.upper = extension.upper;
        }
        self.integer_as(&bits, ty)
    }

    /// Refuses vector registers that lanes can't be moved into and out of.
    fn can_regroup(&mut self, carrier: Ty, count: u64) -> bool {
        let can = !carrier.is_vector() || self.shape(side_by_side(carrier, count)).part == carrier;
        if !can {
            self.unsupported(format_args!("passing this value in registers of type `{carrier}`"));
        }
        can
    }

    fn is_carried_as_it_is(&self, ty: ir::Type, carrier: Ty, count: u64) -> bool {
        let shape = self.shape(ty);
        let in_order =
            if ty.lanes().is_some_and(|lanes| lanes > 1) { carrier.is_vector() } else { count == 1 };
        shape.part == carrier && u64::from(shape.count) == count && in_order
    }

    fn between_significance_and_memory(&self, mut parts: Parts) -> Parts {
        if self.description.big_endian {
            parts.reverse();
        }
        parts
    }

    /// The integer type with the bits of a scalar or vector.
    pub(crate) fn integer_like(&self, ty: ir::Type) -> ir::Type {
        ir::Type::int(self.width_of(ty) as u32)
    }

    pub(crate) fn as_integer(&mut self, value: &Val) -> Val {
        let integer = self.integer_like(value.ty);
        match value.ty.kind() {
            TypeKind::Float(_) => self.float_bits(value),
            TypeKind::Vector { .. } => self.lanes_as_integer(value, integer),
            _ => Val { ty: integer, ..value.clone() },
        }
    }

    pub(crate) fn integer_as(&mut self, bits: &Val, ty: ir::Type) -> Val {
        match ty.kind() {
            TypeKind::Float(_) => self.float_from_bits(bits, ty),
            TypeKind::Vector { .. } => self.vector_bitcast(bits, ty),
            _ => Val { ty, ..bits.clone() },
        }
    }
}

fn is_scalar_integer(ty: Ty) -> bool {
    ty.is_int() && !ty.is_vector()
}

/// The IR type that `count` registers of type `part` hold.
pub(crate) fn side_by_side(part: Ty, count: u64) -> ir::Type {
    let lane = match part.lane_bits() {
        bits if part.is_int() => ir::Type::int(bits),
        16 => ir::Type::float(FloatKind::Half),
        32 => ir::Type::float(FloatKind::Float),
        64 => ir::Type::float(FloatKind::Double),
        80 => ir::Type::float(FloatKind::X86Fp80),
        _ => ir::Type::float(FloatKind::Fp128),
    };
    match part.lanes() * count as u32 {
        1 => lane,
        lanes => ir::Type::vector(lane, lanes, false),
    }
}
