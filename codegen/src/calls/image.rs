//! Arguments that go as the bytes which they have in memory.

use llvm_reader as ir;

use super::CallLowering;
use super::incoming::Entry;
use super::outgoing::Load;
use super::signature::{Leaf, Leaves, Share};
use crate::abi::{self, Assigner};
use crate::legalise::{Address, Extension, Val, side_by_side};

/// A longer array is no value of C, and is placed element by element.
const MOST_BITS: u64 = 1024;

impl<'a> CallLowering<'_, 'a> {
    /// The leaves of a float, or of an array of them, if that is how it goes.
    pub(super) fn place_image(
        &self,
        assigner: &mut Assigner<'a>,
        ty: ir::Type,
        least_align: u64,
        unnamed: bool,
    ) -> Option<Leaves<'a>> {
        let (element, run) = if ty.is_aggregate() { self.run_of(ty)? } else { (ty, 1) };
        if !element.has_floats() && !element.is_vector() {
            return None;
        }
        let bits = self.legaliser.size_of(ty).next_multiple_of(self.legaliser.word.bytes().into()) * 8;
        let first = abi::Value {
            run,
            unnamed,
            member: ty.is_aggregate(),
            ..super::describe(self.legaliser, element)
        };
        let bytes = ir::Type::int(Some(bits).filter(|&bits| bits <= MOST_BITS)? as u32);
        let align = first.align.max(least_align);
        let image = assigner
            .image(&first, &abi::Value { align, unnamed, ..super::describe(self.legaliser, bytes) })?;
        let leaf = |ty, location, share| Leaf { ty, location, extension: Extension::NONE, share };
        let leading = image.leading.iter().zip(0..).map(|(&location, nth)| {
            leaf(
                side_by_side(location.carrier, 1),
                location,
                Share::Overlay(nth * u64::from(location.carrier.bytes())),
            )
        });
        Some([leaf(bytes, image.whole, Share::Image)].into_iter().chain(leading).collect())
    }

    pub(super) fn load_image(&mut self, load: &mut Load, value: &Val, leaves: &[Leaf]) {
        let room = self.room_for_image(value.ty, leaves);
        self.legaliser.store(value, room);
        for leaf in leaves {
            let bytes = self.legaliser.load(leaf.ty, room.at(leaf.share.offset()));
            self.load_leaf(load, &bytes, leaf);
        }
    }

    pub(crate) fn receive_image(&mut self, entry: &mut Entry, ty: ir::Type, leaves: &[Leaf]) -> Val {
        let room = self.room_for_image(ty, leaves);
        for leaf in leaves {
            let bytes = self.receive(entry, leaf);
            self.legaliser.store(&bytes, room.at(leaf.share.offset()));
        }
        self.legaliser.load(ty, room)
    }

    fn room_for_image(&mut self, ty: ir::Type, leaves: &[Leaf]) -> Address {
        self.legaliser.temporary(
            self.legaliser.size_of(leaves[0].ty),
            self.legaliser.stack_align_of(ty).max(self.legaliser.word.bytes().into()),
        )
    }
}
