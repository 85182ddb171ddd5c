//! What a function's features rule out, though the description has it.

use dag_core::ty::Ty;

use super::memory::Address;
use super::value::{Part, Upper};
use super::{Host, Legaliser};

/// The defaults rule out nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Restrictions {
    /// No access may be misaligned.
    pub strict_align: bool,
    pub no_floats: bool,
    pub no_f80: bool,
    pub no_vectors: bool,
    /// Vector registers may be used only for values that are vectors, and not to copy memory.
    pub no_implicit_vectors: bool,
}

impl Restrictions {
    /// Whether the registers of some types are out of bounds.
    pub fn forbids_any(&self) -> bool {
        self.no_floats || self.no_f80 || self.no_vectors
    }

    /// Whether the registers that hold this type are out of bounds.
    pub fn forbids(&self, ty: Ty) -> bool {
        match ty.is_vector() {
            true => self.no_vectors || self.no_floats,
            false => ty.is_float() && (self.no_floats || self.no_f80 && ty.bits() == 80),
        }
    }
}

pub(crate) fn forbidden(ty: Ty) -> String {
    format!("the function's features forbid the registers that hold `{ty}`")
}

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    /// Refuses the graph if it needs registers that are out of bounds.
    pub(crate) fn check_forbidden_types(&mut self) {
        let (graph, restrictions) = (&*self.graph, self.restrictions);
        let found = graph.nodes().find_map(|node| {
            Some((graph[node].location(), graph.result_types(node).find(|&ty| restrictions.forbids(ty))?))
        });
        if let Some((location, ty)) = found {
            self.fail_at(location, forbidden(ty));
        }
    }

    #[inline]
    pub(super) fn forbids_access(&self, stored: Ty, address: Address) -> bool {
        let natural = || stored.bytes().next_power_of_two().into();
        self.restrictions.strict_align
            && address.align < natural()
            && !self.is_known_aligned(address, natural())
    }

    /// An aligned copy of what is stored at `address`.
    pub(super) fn aligned_copy(&mut self, stored: Ty, address: Address) -> Address {
        let copy = self.aligned_room(stored);
        self.copy_by_pieces(copy, address, stored.bytes().into());
        copy
    }

    pub(super) fn store_by_pieces(&mut self, part: Part, stored: Ty, address: Address) {
        let copy = self.aligned_room(stored);
        self.store_part(part, stored, copy);
        self.copy_by_pieces(address, copy, stored.bytes().into());
    }

    fn aligned_room(&mut self, stored: Ty) -> Address {
        self.temporary(stored.bytes().into(), stored.bytes().next_power_of_two().into())
    }

    /// Each piece is as wide as both ends are aligned.
    fn copy_by_pieces(&mut self, to: Address, from: Address, size: u64) {
        let step = 1 << (to.align | from.align | size | u64::from(self.word.bytes())).trailing_zeros();
        let piece = Ty::int(8 * step as u32);
        for offset in (0..size).step_by(step) {
            let bits = self.load_part(piece, self.int_shape(piece.bits()).part, Upper::Any, from.at(offset));
            self.store_part(bits, piece, to.at(offset));
        }
    }

    /// Refuses an address that is about to be used as a plain pointer, if it lies in a space of its own.
    pub(crate) fn require_flat(&mut self, space: u8) {
        if space != 0 && self.description.capabilities.has_flat_memory {
            self.unsupported("this use of an address outside the flat address space");
        }
    }
}
