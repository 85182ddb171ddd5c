//! Memory accesses of only some lanes. There are no branches: an inactive lane goes to a spare stack slot.

use dag_core::op::Op;
use llvm_reader as ir;

use crate::legalise::memory::Address;
use crate::legalise::value::{Part, Upper, Val};
use crate::legalise::{Host, Legaliser};

/// Where the lanes of a masked access lie.
#[derive(Clone, Debug)]
pub(crate) enum Places {
    /// This many bytes apart.
    Strided(Part, Part),
    /// The active ones follow each other.
    Compressed(Part),
    /// At the addresses in a vector.
    Scattered(Val),
}

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    pub(crate) fn masked_load(&mut self, places: &Places, align: u64, mask: &Val, otherwise: &Val) -> Val {
        let (ty, addresses) = (otherwise.ty, self.lane_addresses(places, align, mask, otherwise.ty));
        self.vector_by(ty, |builder, lane| {
            let otherwise = builder.lane(otherwise, lane);
            let Some(&Some((active, address))) = addresses.get(lane as usize) else { return otherwise };
            let loaded = builder.load(ty.scalar(), address);
            builder.select(active, &loaded, &otherwise)
        })
    }

    pub(crate) fn masked_store(&mut self, places: &Places, align: u64, mask: &Val, vector: &Val) {
        for (lane, place) in (0..).zip(self.lane_addresses(places, align, mask, vector.ty)) {
            if let Some((_, address)) = place {
                let value = self.lane(vector, lane);
                self.store(&value, address);
            }
        }
    }

    /// The active lanes of `vector`, moved down, and then the remaining lanes of `otherwise`.
    pub(crate) fn compress(&mut self, vector: &Val, mask: &Val, otherwise: &Val) -> Val {
        let size = u64::from(self.bits(vector.ty).div_ceil(8));
        let slot = self.temporary(size * u64::from(self.lane_count(vector.ty)), 1);
        self.store_vector(otherwise, slot);
        let start = self.pointer_to(slot);
        self.masked_store(&Places::Compressed(start), 1, mask, vector);
        self.load_vector(vector.ty, slot)
    }

    /// For each lane that may be active: whether it is, and an address that is safe to access either way.
    fn lane_addresses(
        &mut self,
        places: &Places,
        align: u64,
        mask: &Val,
        ty: ir::Type,
    ) -> Vec<Option<(Part, Address)>> {
        if !self.bits(ty).is_multiple_of(8) {
            self.unsupported("a masked access to lanes that are not whole bytes");
            return Vec::new();
        }
        let size = u64::from(self.bits(ty) / 8);
        let align = align.min(1 << size.trailing_zeros());
        let spare = self.temporary(size, align);
        let spare = self.pointer_to(spare);
        let mut offset = self.constant(self.pointer, 0);
        let lanes = (0..self.lane_count(ty)).map(|lane| {
            let active = self.lane(mask, lane);
            let active = self.as_condition(&active);
            let (start, step) = match *places {
                Places::Strided(start, stride) => (start, stride),
                Places::Compressed(start) => {
                    let count = self.resize(active, self.pointer, Upper::Zero);
                    (start, self.op_imm(Op::Mul, count, size.into()))
                }
                Places::Scattered(ref pointers) => (self.lane(pointers, lane).part(), offset),
            };
            let own = self.op(Op::Add, start, offset);
            offset = self.op(Op::Add, offset, step);
            let address = Address::new(self.choose(active, own, spare), align);
            (self.constant_of(active) != Some(0)).then_some((active, address))
        });
        lanes.collect()
    }
}
