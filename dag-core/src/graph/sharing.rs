//! Hash-consing.

use super::{Dag, Draft, Epoch, NodeId, Position, Role};
use crate::attrs::Flags;
use crate::op::Op;
use crate::ty::{Kind, Ty};

/// An open-addressed table from which nothing is removed: an entry for a node that has since changed
/// just fails to compare equal, until another node with its hash takes it over.
#[derive(Clone, Debug, Default)]
pub(super) struct Sharing {
    /// A hash, which is never 0, and a node.
    entries: Vec<(u32, NodeId)>,
    spare: Vec<(u32, NodeId)>,
    len: usize,
}

pub(super) struct Vacancy {
    hash: u32,
    index: usize,
    /// The entry has that hash, but its node has changed. Reusing it keeps searches short when the same node is made and
    /// replaced many times over.
    is_stale: bool,
}

impl Sharing {
    const EMPTY: (u32, NodeId) = (0, NodeId(0));
    const FIRST_SIZE: usize = 128;

    pub fn clear(&mut self) {
        if self.len > 0 || self.entries.is_empty() {
            self.entries.clear();
            self.entries.resize(Sharing::FIRST_SIZE, Sharing::EMPTY);
            self.len = 0;
        }
    }

    #[inline(always)]
    pub fn insert(&mut self, Vacancy { hash, index, is_stale }: Vacancy, id: NodeId) {
        self.entries[index] = (hash, id);
        self.len += usize::from(!is_stale);
        if self.len * 2 > self.entries.len() {
            self.grow();
        }
    }

    #[cold]
    fn grow(&mut self) {
        self.spare.clear();
        self.spare.resize(self.entries.len() * 4, Sharing::EMPTY);
        for &(hash, id) in self.entries.iter().filter(|entry| entry.0 != 0) {
            place(&mut self.spare, hash, id);
        }
        std::mem::swap(&mut self.entries, &mut self.spare);
    }
}

#[inline]
fn place(entries: &mut [(u32, NodeId)], hash: u32, id: NodeId) {
    let mask = entries.len() - 1;
    let mut index = hash as usize & mask;
    while entries[index].0 != 0 {
        index = (index + 1) & mask;
    }
    entries[index] = (hash, id);
}

#[inline(always)]
fn hash(draft: &Draft<'_>, epoch: Epoch) -> u32 {
    let mix = |hash: u64, word: u64| {
        let product = u128::from(hash ^ word) * 0x9e37_79b9_7f4a_7c15;
        product as u64 ^ (product >> 64) as u64
    };
    let op = match draft.key.op {
        Op::Machine(id) => 256 + id.index(),
        op => op.generic_index().unwrap_or(255),
    };
    let epoch = if draft.role == Role::Reads { epoch.0 } else { 0 };
    let head = (op as u64) << 40 | u64::from(draft.key.subject.lane_bits()) << 32 | u64::from(epoch);
    let start = mix(mix(head, draft.payload[1].rotate_left(7)), draft.payload[0]);
    draft.operands.iter().fold(start, |hash, operand| mix(hash, operand.0.into())) as u32 | 1 << 31
}

impl Dag {
    /// A state belongs to the one rule that made it, so neither its producer nor its consumers are shared.
    /// A form costs no instruction, so it isn't worth the search.
    #[inline]
    pub(super) fn may_share(&self, draft: &Draft<'_>) -> bool {
        let is_state = |ty: Ty| ty.kind() == Kind::State;
        matches!(draft.role, Role::Pure | Role::Reads)
            && !matches!(draft.key.op, Op::Form(_))
            && !(matches!(draft.key.op, Op::Machine(_))
                && (draft.results.iter().any(|&ty| is_state(ty))
                    || draft.operands.iter().any(|&operand| is_state(self.ty(operand)))))
    }

    /// Gives an equal node, or else the place to record a new one.
    #[inline(always)]
    pub(super) fn find_equal(&self, draft: &Draft<'_>, epoch: Epoch) -> Result<NodeId, Vacancy> {
        let entries = &self.sharing.entries;
        let mask = entries.len() - 1;
        let (hash, mut stale) = (hash(draft, epoch), None);
        let mut index = hash as usize & mask;
        loop {
            match entries[index] {
                (0, _) => {
                    return Err(Vacancy { hash, index: stale.unwrap_or(index), is_stale: stale.is_some() });
                }
                (found, id) if found == hash => {
                    if self.equals(id, draft, epoch) {
                        return Ok(id);
                    }
                    if !self[id].shared || self.hash_of(id) != found {
                        stale = Some(index);
                    }
                }
                _ => {}
            }
            index = (index + 1) & mask;
        }
    }

    #[cold]
    fn hash_of(&self, id: NodeId) -> u32 {
        let node = &self[id];
        let draft =
            Draft { role: node.role, payload: node.payload, ..Draft::pure(node.key, &[], self.operands(id)) };
        hash(&draft, node.position.epoch)
    }

    #[inline(always)]
    fn equals(&self, id: NodeId, draft: &Draft<'_>, epoch: Epoch) -> bool {
        let node = &self[id];
        node.shared
            && node.key == draft.key
            && node.role == draft.role
            && node.payload == draft.payload
            && (node.role == Role::Pure || node.position.epoch == epoch)
            && self.operands(id).iter().eq(draft.operands)
            && self.result_types(id).eq(draft.results.iter().copied())
    }

    /// Updates an existing node so that it can also serve as an equal one that was about to be made.
    #[inline]
    pub(super) fn absorb(&mut self, id: NodeId, flags: Flags, position: Position) {
        let node = &mut self.nodes[id.index()];
        if position.order < node.position.order {
            node.position = position;
        }
        if !flags.contains(node.flags) {
            node.flags &= flags;
            self.generation += 1;
        }
    }
}
