//! Whether a store can change what a load reads, judged by their addresses alone.
//!
//! Two accesses are apart if they lie at different offsets from one base, or each inside an object of its own. Nothing
//! is assumed of where a pointer came from, and no load passes any effect but a plain store.

use super::{Dag, Epoch, NodeId, Role, Value};
use crate::attrs::Access;
use crate::id::{SlotId, SymbolId};
use crate::key::Key;
use crate::op::{Behaviour, Op};
use crate::ty::low_mask;

/// How many epochs a load may pass, and how many users of an address are searched for a load. It keeps the cost linear.
const MAX_SEARCH: usize = 8;

/// Slots and symbols go by number, because two nodes for one slot may differ in the alignment that they know of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Base {
    Slot(SlotId),
    Symbol(SymbolId),
    Other(Value),
}

/// The bytes that a load or a store touches.
#[derive(Clone, Copy)]
struct Extent {
    space: u8,
    base: Base,
    offset: i128,
    size: i128,
    /// They all lie in an object that overlaps no other such object.
    is_in_own_object: bool,
}

impl Extent {
    fn is_apart_from(self, other: Extent, address_bits: u32) -> bool {
        // Addresses wrap around.
        let distance = |from: Extent, to: Extent| (to.offset - from.offset) & low_mask(address_bits) as i128;
        self.space == other.space
            && match self.base == other.base {
                true => distance(self, other) >= self.size && distance(other, self) >= other.size,
                false => self.is_in_own_object && other.is_in_own_object,
            }
    }
}

impl Dag {
    /// Whether a plain load would read the same in `epoch`, which is its own or a later one.
    #[inline]
    pub(crate) fn reads_the_same_in(&self, load: NodeId, epoch: Epoch) -> bool {
        self[load].position.epoch == epoch || self.moves_loads && self.is_untouched_until(load, epoch)
    }

    fn is_untouched_until(&self, load: NodeId, end: Epoch) -> bool {
        if self[load].op().behaviour() != Some(Behaviour::Reads) {
            return false;
        }
        let read = self.extent(load, 0);
        let spares_it = |effect: NodeId| {
            matches!(self[effect].op(), Op::Store | Op::TruncStore)
                && !self.is_volatile(effect)
                && self.extent(effect, 1).is_apart_from(read, self.pointer.bits())
        };
        let mut epochs = self.epochs_from(self[load].position.epoch).take(MAX_SEARCH + 1);
        let stop = epochs.find(|&(epoch, effect)| epoch == end || !effect.is_none_or(spares_it));
        stop.is_some_and(|(epoch, _)| epoch == end)
    }

    /// An earlier load that can serve as the plain one that is about to be made. It keeps the better alignment.
    pub(super) fn reuse_load(&mut self, key: Key, address: Value, payload: [u64; 2]) -> Option<Value> {
        let aligned = |key: Key| key.with_access(Access { unaligned: false, ..key.access });
        let load = self.uses(address.node()).take(MAX_SEARCH).find_map(|(user, used)| {
            let node = &self[user];
            let is_alike = node.role == Role::Reads
                && used == address
                && aligned(node.key) == aligned(key)
                && node.payload == payload;
            is_alike.then_some(user)
        })?;
        self.reads_the_same_in(load, self.cursor.epoch).then(|| {
            // The alignment is no part of a node's hash.
            self.node_mut(load).key.access.unaligned &= key.access.unaligned;
            load.value()
        })
    }

    fn extent(&self, access: NodeId, address_index: usize) -> Extent {
        let (key, address) = (self[access].key, self.operands(access)[address_index]);
        let offset =
            (self.op(address) == Op::Add).then(|| self.as_signed(self.operand(address, 1))).flatten();
        let start = if offset.is_some() { self.operand(address, 0) } else { address };
        let (base, own_bytes) = match self.op(start) {
            Op::StackSlot => (Base::Slot(self[start].slot()), self[start].payload[1]),
            Op::Symbol => (
                Base::Symbol(self[start].symbol()),
                self.symbol_facts(start).map_or(0, |facts| facts.own_bytes.into()),
            ),
            _ => (Base::Other(start), 0),
        };
        let (offset, size) = (offset.unwrap_or(0), key.subject.bytes().into());
        let is_in_own_object = offset >= 0 && offset + size <= own_bytes.into();
        Extent { space: key.access.space, base, offset, size, is_in_own_object }
    }
}
