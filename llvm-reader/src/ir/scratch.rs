//! The buffers that the parser and the verifier keep in a body, to reuse them for the next function.

use super::dominators::Dominators;
use super::names::NameTable;
use crate::{BlockId, Id, Incoming, InstId, LocalId, Span};

#[derive(Debug, Default)]
pub(crate) struct Scratch<'src> {
    pub names: NameTable<'src, Slot>,
    /// For each local, where it was first used if it isn't defined yet.
    pub undefined: Vec<Option<u32>>,
    pub notes: Notes,
    pub verifier: VerifierScratch,
}

/// What a name within a function stands for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Slot {
    Local(LocalId),
    Label(Id<Label>),
}

/// What the parser leaves for the verifier.
#[derive(Debug, Default)]
pub(crate) struct Notes {
    /// In order of first mention.
    pub labels: Vec<Label>,
    /// The uses, other than by phis, that don't follow the definition in its own block.
    pub uses: Vec<Use>,
    /// The text of each value in the pool's `incoming`.
    pub incoming: Vec<Span>,
    pub musttail_calls: Vec<InstId>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Label {
    UsedAt(u32),
    Defined(BlockId),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Use {
    pub local: LocalId,
    pub block: BlockId,
    pub user: InstId,
    pub offset: u32,
}

#[derive(Debug, Default)]
pub(crate) struct VerifierScratch {
    pub per_block: Vec<u32>,
    pub entries: Vec<(Incoming, Span)>,
    pub dominators: Dominators,
}

impl Notes {
    pub fn clear(&mut self) {
        self.labels.clear();
        self.uses.clear();
        self.incoming.clear();
        self.musttail_calls.clear();
    }
}

impl Label {
    pub fn block(self) -> Option<BlockId> {
        match self {
            Label::Defined(block) => Some(block),
            Label::UsedAt(_) => None,
        }
    }
}
