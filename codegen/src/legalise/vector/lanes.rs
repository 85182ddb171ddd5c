//! Taking vectors apart and putting them together.

use dag_core::op::Op;
use dag_core::ty::Ty;
use llvm_reader::{self as ir, IntPredicate};
use smallvec::SmallVec;

use super::packed::is_mask;
use crate::legalise::memory::Address;
use crate::legalise::value::{Part, Parts, Upper, Val};
use crate::legalise::{Host, Legaliser};

/// Up to this many lanes, a variable index picks with selects, and beyond it through the stack.
const MOST_SELECTS: u32 = 4;

type Scalars = SmallVec<[Part; 16]>;

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    /// An integer, or a vector with it in every lane.
    pub(crate) fn uniform(&mut self, ty: ir::Type, value: i128) -> Val {
        let scalar = self.int(ty.scalar(), value);
        if ty.is_vector() { self.splat(ty, &scalar) } else { scalar }
    }

    /// The vector of 0, 1, 2 and so on.
    pub(crate) fn lane_numbers(&mut self, ty: ir::Type) -> Val {
        self.vector_by(ty, |builder, index| builder.int(ty.scalar(), index.into()))
    }

    pub(crate) fn splat(&mut self, ty: ir::Type, scalar: &Val) -> Val {
        let Some(register) = self.register_for(ty) else { return self.vector_by(ty, |_, _| scalar.clone()) };
        let scalar = self.enter_lane(scalar, register);
        let part = self.splat_part(register, scalar);
        self.vector_of_blocks(
            ty,
            Parts::from_elem(part, self.lane_count(ty).div_ceil(register.lanes()) as usize),
        )
    }

    pub(crate) fn splat_part(&mut self, ty: Ty, scalar: Part) -> Part {
        if let Some(bits) = self.constant_of(scalar) {
            return self.constant_lanes(ty, |_| bits);
        }
        let whole = self.vector_node(Op::Splat, ty, self.ty(scalar), &[scalar]);
        whole.unwrap_or_else(|| self.insert_each(ty, &Scalars::from_elem(scalar, ty.lanes() as usize)))
    }

    pub(crate) fn lanes(&mut self, vector: &Val) -> Vec<Val> {
        (0..self.lane_count(vector.ty)).map(|index| self.lane(vector, index)).collect()
    }

    pub(crate) fn lane(&mut self, vector: &Val, index: u32) -> Val {
        let element = vector.ty.scalar();
        let Some(ty) = self.register_for(vector.ty) else {
            let count = self.scalar_shape(element).count as usize;
            return Val::new(
                element,
                Parts::from_slice(&vector.parts[index as usize * count..][..count]),
                vector.upper,
            );
        };
        if !is_mask(element) {
            let block = self.block_at(vector, index / ty.lanes());
            let (part, index) = self.cheapest_copy(block, index % ty.lanes());
            let scalar = self.extract_lane(part, index);
            return Val::single(element, scalar, if ty.is_int() { Upper::Zero } else { Upper::Any });
        }
        let made = (vector.parts.len() == 1).then(|| self.packed(vector)).flatten();
        let (part, index) = match made {
            Some(made) => (made.parts[(index / made.ty.lanes()) as usize], index % made.ty.lanes()),
            None => (self.block_at(vector, index / ty.lanes()), index % ty.lanes()),
        };
        // The signs are one scalar, which any lane could poison.
        let frozen = self.graph.unary(Op::Freeze, part);
        let bit = match self.lane_signs(frozen) {
            Some(signs) => self.op_imm(Op::Srl, signs, index.into()),
            None => self.extract_lane(part, index),
        };
        Val::single(element, self.resize(bit, self.boolean, Upper::Any), Upper::Any)
    }

    pub(super) fn lane_signs(&mut self, part: Part) -> Option<Part> {
        let fits = self.boolean.bits() >= self.ty(part).lanes();
        fits.then(|| self.vector_node(Op::LaneSigns, self.boolean, self.ty(part), &[part]))?
    }

    pub(super) fn extract_lane(&mut self, part: Part, index: u32) -> Part {
        let index = self.constant(self.pointer, index.into());
        self.node(Op::ExtractLane, self.scalar_for(self.ty(part)), &[part, index])
    }

    pub(super) fn insert_lane(&mut self, part: Part, scalar: Part, index: u32) -> Part {
        let index = self.constant(self.pointer, index.into());
        self.node(Op::InsertLane, self.ty(part), &[part, scalar, index])
    }

    /// A scalar, as a lane of a `register` takes it.
    fn enter_lane(&mut self, scalar: &Val, register: Ty) -> Part {
        if !is_mask(scalar.ty) {
            return scalar.part();
        }
        let all = self.extended(scalar, Upper::Sign).part();
        self.resize(all, self.scalar_for(register), Upper::Sign)
    }

    pub(crate) fn vector_by(&mut self, ty: ir::Type, mut lane: impl FnMut(&mut Self, u32) -> Val) -> Val {
        let lanes: Vec<Val> = (0..self.lane_count(ty)).map(|index| lane(self, index)).collect();
        self.vector_from(ty, &lanes)
    }

    pub(crate) fn vector_from(&mut self, ty: ir::Type, lanes: &[Val]) -> Val {
        let Some(register) = self.register_for(ty) else {
            let upper = if lanes.iter().all(|lane| lane.upper == lanes[0].upper) {
                lanes[0].upper
            } else {
                Upper::Any
            };
            return Val::new(ty, lanes.iter().flat_map(|lane| lane.parts.iter().copied()).collect(), upper);
        };
        let parts = lanes.chunks(register.lanes() as usize).map(|lanes| {
            let scalars: Scalars = lanes.iter().map(|lane| self.enter_lane(lane, register)).collect();
            self.pack(register, &scalars)
        });
        let blocks = parts.collect();
        self.vector_of_blocks(ty, blocks)
    }

    /// A register that starts with `scalars`.
    pub(crate) fn pack(&mut self, ty: Ty, scalars: &[Part]) -> Part {
        let constants: Option<SmallVec<[u128; 16]>> =
            scalars.iter().map(|&part| self.constant_of(part)).collect();
        if let Some(constants) = constants {
            return self.constant_lanes(ty, |index| constants[index as usize % constants.len()]);
        }
        if let Some((source, _)) = self.graph.as_extracted(scalars[0])
            && self.ty(source) == ty
            && (0..)
                .zip(scalars)
                .all(|(index, &scalar)| self.graph.as_extracted(scalar) == Some((source, index)))
        {
            return source;
        }
        if scalars.len() > 1 && scalars.iter().all(|&scalar| scalar == scalars[0]) {
            return self.splat_part(ty, scalars[0]);
        }
        let packed = match ty.lane_bits() {
            8 => self.pack_in_pairs(ty, scalars),
            16 => None,
            _ => self.pack_by_shuffles(ty, scalars),
        };
        packed.unwrap_or_else(|| self.insert_each(ty, scalars))
    }

    fn insert_each(&mut self, ty: Ty, scalars: &[Part]) -> Part {
        let zero = self.constant(ty, 0);
        (0..).zip(scalars).fold(zero, |part, (index, &scalar)| self.insert_lane(part, scalar, index))
    }

    /// Joining two bytes in a scalar register is cheaper than inserting one more.
    fn pack_in_pairs(&mut self, ty: Ty, bytes: &[Part]) -> Option<Part> {
        let wider = self.vector_of(Ty::I16).filter(|&wider| self.scalar_for(wider) == self.scalar_for(ty))?;
        let pairs = bytes.chunks(2).map(|pair| match *pair {
            [low, high] => {
                // Freezing comes first, or what is known of a byte that is poison would drop the mask.
                let [low, high] = [low, high].map(|byte| self.graph.unary(Op::Freeze, byte));
                let (low, high) = (self.op_imm(Op::And, low, 0xff), self.op_imm(Op::Shl, high, 8));
                self.op(Op::Or, low, high)
            }
            _ => pair[0],
        });
        let pairs: Scalars = pairs.collect();
        let part = self.pack(wider, &pairs);
        self.reinterpret(part, ty)
    }

    /// Puts each scalar in a register of its own and joins halves, so that none waits for all the others.
    fn pack_by_shuffles(&mut self, ty: Ty, scalars: &[Part]) -> Option<Part> {
        if let [scalar] = *scalars {
            return Some(if ty.is_float() {
                self.splat_part(ty, scalar)
            } else {
                self.insert_each(ty, scalars)
            });
        }
        let (count, half) = (scalars.len() as u32, scalars.len().next_power_of_two() as u32 / 2);
        let (low, high) = scalars.split_at(half as usize);
        let (low, high) = (self.pack_by_shuffles(ty, low)?, self.pack_by_shuffles(ty, high)?);
        self.shuffle_parts(low, high, |i| {
            (i < count).then(|| if i < half { i } else { i - half + ty.lanes() })
        })
    }

    /// The scalar in lane `index`, if it was inserted or splatted in this block.
    pub(super) fn scalar_in(&self, mut part: Part, index: u32) -> Option<Part> {
        for _ in 0..self.ty(part).lanes() {
            match (self.graph.op(part), self.graph.operands(part.node())) {
                (Op::Splat, &[scalar]) => return Some(scalar),
                (Op::InsertLane, &[_, scalar, at]) if self.constant_of(at) == Some(index.into()) => {
                    return Some(scalar);
                }
                (Op::InsertLane, &[rest, ..]) => part = rest,
                _ => break,
            }
        }
        None
    }

    pub(crate) fn extract_element(&mut self, vector: &Val, index: &Val) -> Val {
        let (count, element) = (self.lane_count(vector.ty), vector.ty.scalar());
        if let Some(index) = self.constant_index(index) {
            return if index < count { self.lane(vector, index) } else { self.zero(element) };
        }
        if let Some((_, lane)) = self.spill_for_index(vector, index) {
            return self.load(element, lane);
        }
        let first = self.lane(vector, 0);
        (1..count).fold(first, |chosen, at| {
            let (here, lane) = (self.is_index(index, at), self.lane(vector, at));
            self.select(here, &lane, &chosen)
        })
    }

    pub(crate) fn insert_element(&mut self, vector: &Val, element: &Val, index: &Val) -> Val {
        if let Some(index) = self.constant_index(index) {
            return self.insert_at(vector, element, index);
        }
        if let Some((whole, lane)) = self.spill_for_index(vector, index) {
            self.store(element, lane);
            return self.load_vector(vector.ty, whole);
        }
        self.vector_by(vector.ty, |builder, at| {
            let (here, lane) = (builder.is_index(index, at), builder.lane(vector, at));
            builder.select(here, element, &lane)
        })
    }

    pub(crate) fn insert_at(&mut self, vector: &Val, element: &Val, index: u32) -> Val {
        let (count, mut result) = (self.lane_count(vector.ty), vector.clone());
        if index >= count {
            return result;
        }
        let Some(ty) = self.register_for(vector.ty) else {
            let size = element.parts.len();
            result.parts[index as usize * size..][..size].copy_from_slice(&element.parts);
            return Val {
                upper: if element.upper == vector.upper { vector.upper } else { Upper::Any },
                ..result
            };
        };
        let (which, scalar) = (index / ty.lanes(), self.enter_lane(element, ty));
        let block = self.block_at(vector, which);
        let part = self.insert_lane(block, scalar, index % ty.lanes());
        let used = (count - which * ty.lanes()).min(ty.lanes());
        let scalars: Option<Scalars> = (0..used).map(|lane| self.scalar_in(part, lane)).collect();
        let block = scalars.map_or(part, |scalars| self.pack(ty, &scalars));
        self.set_block(&mut result, which, block);
        result
    }

    fn is_index(&mut self, index: &Val, lane: u32) -> Part {
        let ty = ir::Type::int(32);
        let (index, lane) = (self.int_cast(index, ty, Upper::Zero), self.int(ty, lane.into()));
        self.compare(IntPredicate::Eq, &index, &lane)
    }

    /// Stores a long vector on the stack. Gives its address and that of a lane, which never lies outside it.
    fn spill_for_index(&mut self, vector: &Val, index: &Val) -> Option<(Address, Address)> {
        let (count, bits) = (self.lane_count(vector.ty), self.bits(vector.ty));
        // Without a frame the stack is small, and vectors are no more than their lanes.
        if count <= MOST_SELECTS || !self.description.capabilities.has_frame || !bits.is_multiple_of(8) {
            return None;
        }
        let (size, align) = (
            u64::from(bits / 8),
            u64::from(self.vector_shape(vector.ty).part.block().bytes().next_power_of_two()),
        );
        let whole = self.temporary(u64::from(count) * size, align);
        self.store_vector(vector, whole);
        // An index that is poison may be anything, whatever is known of it.
        let index = self.frozen(index);
        let index = self.int_cast(&index, self.pointer_type(), Upper::Zero).part();
        let index =
            self.op_imm(if count.is_power_of_two() { Op::And } else { Op::UMin }, index, (count - 1).into());
        let (start, offset) = (self.pointer_to(whole), self.op_imm(Op::Mul, index, size.into()));
        Some((whole, Address { base: self.op(Op::Add, start, offset), offset: 0, ..whole.at(size) }))
    }
}
