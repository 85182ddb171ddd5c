//! Runs of translated instructions, of which only the last can jump, and how often each has run.

use std::ops::AddAssign;

use rustc_hash::FxHashMap;

use crate::cells::Index;
use crate::micro::Kind;
use crate::translate::Translation;

/// Stands for a block that hasn't been looked up yet.
pub const UNLINKED: u32 = u32::MAX;

pub struct Block {
    pub translation: Translation,
    pub members: Vec<Member>,
    /// Where the instruction after the last one starts, and where the one after that does.
    pub onward: u64,
    pub beyond: u64,
    pub has_delay_slot: bool,
    /// How often it went on, and how often it jumped.
    pub runs: [u64; 2],
    /// The position of the block at `onward`, and the last other place that it led to, with its position.
    pub next: u32,
    pub target: (u64, u32),
}

/// One instruction.
#[derive(Clone, Copy)]
pub struct Member {
    pub address: u64,
    pub cycles: [u32; 2],
    /// The micro-operations of the block, up to its own last.
    pub ops: usize,
}

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub instructions: u64,
    pub cycles: u64,
}

/// What has run at each address.
pub type Profile = FxHashMap<u64, Counts>;

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Counts) {
        self.instructions += other.instructions;
        self.cycles = self.cycles.saturating_add(other.cycles);
    }
}

impl Member {
    pub fn count(&self, runs: u64, has_jumped: bool, profile: &mut Profile) {
        let cycles = runs.saturating_mul(self.cycles[usize::from(has_jumped)].into());
        *profile.entry(self.address).or_default() += Counts { instructions: runs, cycles };
    }
}

impl Block {
    pub fn last(&self) -> &Member {
        self.members.last().expect("a block has an instruction")
    }

    /// Whether its last instruction always goes on to the next.
    pub fn is_open(&self) -> bool {
        let leaves = |kind| matches!(kind, Kind::Jump(_) | Kind::Skip);
        !self.has_delay_slot && !self.translation.ops.iter().any(|op| leaves(op.kind))
    }

    pub fn append(&mut self, mut other: Block) {
        let (own, theirs) = (&mut self.translation, &mut other.translation);
        for stop in theirs.ops.iter_mut().filter(|op| op.kind == Kind::Stop) {
            stop.to += own.reasons.len() as Index;
        }
        self.members.extend(other.members.iter().map(|it| Member { ops: own.ops.len() + it.ops, ..*it }));
        own.ops.append(&mut theirs.ops);
        own.reasons.append(&mut theirs.reasons);
        (self.onward, self.beyond, self.has_delay_slot) = (other.onward, other.beyond, other.has_delay_slot);
    }

    pub fn count(&self, profile: &mut Profile) {
        for (position, member) in self.members.iter().enumerate().filter(|_| self.runs != [0; 2]) {
            member.count(self.runs[0], false, profile);
            member.count(self.runs[1], position + 1 == self.members.len(), profile);
        }
    }
}
