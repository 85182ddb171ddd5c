//! Which registers hold a value of each IR type. Phis, calls and memory accesses all share this mapping.

use dag_core::ty::Ty;
use llvm_reader::{self as ir, Aggregate, FloatKind, TypeKind};
use smallvec::SmallVec;

use super::{Host, Legaliser};

/// Up to this index, adding up the fields before one is cheaper than keeping a table.
const MOST_FIELDS_SUMMED: usize = 16;

/// A scalar or vector as `count` registers of one legal type, lowest bits or lanes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    pub part: Ty,
    pub count: u32,
}

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    /// The width of a scalar, or of a vector's lane.
    #[inline]
    pub(crate) fn bits(&self, ty: ir::Type) -> u32 {
        match ty.int_bits() {
            Some(bits) => bits,
            None if ty == ir::Type::ptr(0) => self.pointer.lane_bits(),
            None => self.other_bits(ty),
        }
    }

    fn other_bits(&self, ty: ir::Type) -> u32 {
        match ty.scalar().kind() {
            TypeKind::Float(kind) => kind.bits(),
            TypeKind::Ptr(0) => self.pointer.bits(),
            TypeKind::Ptr(space) => self.types.layout.pointer_bits(space),
            _ => 0,
        }
    }

    pub(crate) fn lane_count(&self, ty: ir::Type) -> u32 {
        ty.lanes().unwrap_or(1) * if ty.is_scalable_vector() { self.vscale } else { 1 }
    }

    /// The bits of a scalar, or of all the lanes of a vector.
    pub(crate) fn width_of(&self, ty: ir::Type) -> u64 {
        u64::from(self.lane_count(ty)) * u64::from(self.bits(ty))
    }

    /// The bytes that a value takes in memory.
    pub(crate) fn size_of(&self, ty: ir::Type) -> u64 {
        let types = self.types;
        types.size_of(ty).saturating_mul(if types.is_scalable(ty) { self.vscale.into() } else { 1 })
    }

    /// The integer as wide as an address.
    pub(crate) fn pointer_type(&self) -> ir::Type {
        ir::Type::int(self.pointer.bits())
    }

    /// The type of a scalar float's register, if it has one.
    pub(crate) fn float_type(&self, ty: ir::Type) -> Option<Ty> {
        match ty.kind() {
            TypeKind::Float(FloatKind::BFloat | FloatKind::PpcFp128) => None,
            TypeKind::Float(kind) => Some(Ty::float(kind.bits())).filter(|&ty| self.description.is_legal(ty)),
            _ => None,
        }
    }

    /// The narrowest register that holds `bits`, or else as many words as it takes.
    #[inline]
    pub(crate) fn int_shape(&self, bits: u32) -> Shape {
        match self.integers.iter().find(|ty| ty.lane_bits() >= bits) {
            Some(&part) => Shape { part, count: 1 },
            None => Shape { part: self.word, count: bits.div_ceil(self.word.bits()) },
        }
    }

    /// A float without registers is held as the integer of its width.
    #[inline]
    pub(crate) fn scalar_shape(&self, ty: ir::Type) -> Shape {
        match self.float_type(ty) {
            Some(part) => Shape { part, count: 1 },
            None => self.int_shape(self.bits(ty)),
        }
    }

    /// Of any type but an aggregate.
    #[inline]
    pub(crate) fn shape(&self, ty: ir::Type) -> Shape {
        match ty.kind() {
            TypeKind::Int(bits) => self.int_shape(bits),
            TypeKind::Ptr(0) => self.int_shape(self.pointer.bits()),
            TypeKind::Float(_) | TypeKind::Ptr(_) => self.scalar_shape(ty),
            TypeKind::Vector { .. } => self.vector_shape(ty),
            _ => Shape { part: Ty::VOID, count: 0 },
        }
    }

    #[inline]
    pub(crate) fn part_types(&self, ty: ir::Type) -> SmallVec<[Ty; 4]> {
        match self.shape(ty) {
            Shape { part, count: 1 } => SmallVec::from_buf_and_len([part; 4], 1),
            _ => self.types_of_leaves(ty),
        }
    }

    fn types_of_leaves(&self, ty: ir::Type) -> SmallVec<[Ty; 4]> {
        let mut types = SmallVec::new();
        self.visit_leaves(ty, 0, &mut |leaf, _| {
            let Shape { part, count } = self.shape(leaf);
            types.extend((0..count).map(|_| part));
        });
        types
    }

    #[inline]
    pub(crate) fn part_count(&self, ty: ir::Type) -> usize {
        if ty.is_aggregate() { self.aggregate_part_count(ty) } else { self.shape(ty).count as usize }
    }

    fn aggregate_part_count(&self, ty: ir::Type) -> usize {
        if let Some(&count) = self.part_counts.borrow().get(&ty) {
            return count;
        }
        let count = match self.types.aggregate(ty) {
            Some(&Aggregate::Array { element, len }) => self.part_count(element).saturating_mul(len as usize),
            Some(Aggregate::Struct { fields, .. }) => {
                fields.iter().fold(0, |sum: usize, &field| sum.saturating_add(self.part_count(field)))
            }
            _ => 0,
        };
        self.part_counts.borrow_mut().insert(ty, count);
        count
    }

    /// Where the parts of the member at `indices` start among those of the aggregate.
    pub(crate) fn first_part_of(&self, mut ty: ir::Type, indices: &[u32]) -> usize {
        let mut first = 0;
        for &index in indices {
            let index = index as usize;
            match self.types.aggregate(ty) {
                Some(&Aggregate::Array { element, .. }) => {
                    first += index * self.part_count(element);
                    ty = element;
                }
                Some(Aggregate::Struct { fields, .. }) => {
                    first += self.first_part_of_field(ty, fields, index);
                    ty = fields[index];
                }
                _ => unreachable!("the reader checks indices"),
            }
        }
        first
    }

    fn first_part_of_field(&self, ty: ir::Type, fields: &[ir::Type], index: usize) -> usize {
        let counts = fields.iter().map(|&field| self.part_count(field));
        if index <= MOST_FIELDS_SUMMED {
            return counts.take(index).sum();
        }
        let starts = || counts.scan(0, |sum, count| Some(std::mem::replace(sum, *sum + count))).collect();
        self.field_starts.borrow_mut().entry(ty).or_insert_with(starts)[index]
    }

    /// The scalars and vectors in `ty`, with their byte offsets.
    pub(crate) fn leaves(&self, ty: ir::Type) -> Vec<(ir::Type, u64)> {
        let mut leaves = Vec::new();
        self.visit_leaves(ty, 0, &mut |leaf, offset| leaves.push((leaf, offset)));
        leaves
    }

    /// Recurses no deeper than the reader's limit on nesting.
    fn visit_leaves(&self, ty: ir::Type, offset: u64, visit: &mut impl FnMut(ir::Type, u64)) {
        if self.part_count(ty) == 0 {
            return;
        }
        if !ty.is_aggregate() {
            return visit(ty, offset);
        }
        for (member, at) in (0..).map_while(|index| self.types.member(ty, index)) {
            self.visit_leaves(member, offset + at, visit);
        }
    }
}
