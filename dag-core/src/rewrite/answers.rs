//! What depends only on the target and the mode, remembered from one graph to the next.

use std::cell::Cell;

use super::memo::Memo;
use crate::graph::Node;
use crate::target::{Mode, Target};

const KEYS: usize = 128;

#[derive(Debug, Default)]
pub(super) struct Answers {
    mode: Mode,
    /// Keys that were asked about, each in the one place that it can have, and whether they are covered.
    keys: Vec<Cell<([u64; 2], bool)>>,
    /// For each of the tables' expressions.
    guards: Vec<Cell<Guard>>,
    pub memo: Memo,
}

#[derive(Clone, Copy, Debug)]
enum Guard {
    Unasked,
    /// The mode alone decides it.
    Settled(bool),
    Open,
}

impl Answers {
    /// The answers hold from now on for this mode.
    #[inline]
    pub fn adopt(&mut self, target: &Target, mode: Mode) {
        if self.mode != mode || self.keys.is_empty() {
            self.forget(target, mode);
        }
    }

    #[cold]
    fn forget(&mut self, target: &Target, mode: Mode) {
        let guards = vec![Cell::new(Guard::Unasked); target.tables.exprs.len()];
        *self = Answers {
            mode,
            keys: vec![Cell::new(([u64::MAX; 2], false)); KEYS],
            guards,
            memo: Memo::default(),
        };
    }

    /// As [`Target::covers`].
    #[inline]
    pub fn covers(&self, target: &Target, node: &Node) -> bool {
        let (key, access) = (&node.key, node.key.access);
        let access = u32::from_le_bytes([access.unaligned.into(), access.ordering as u8, access.space, 0]);
        let words = [(node.op_index, access), (key.subject.0, key.second.0)]
            .map(|(low, high)| u64::from(low) | u64::from(high) << 32);
        let hash = (words[0].rotate_left(12) ^ words[1]).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let known = &self.keys[(hash >> (u64::BITS - KEYS.ilog2())) as usize];
        if known.get().0 != words {
            known.set((words, target.covers(*key, self.mode)));
        }
        known.get().1
    }

    /// Whether a guard holds, if that doesn't depend on what a rule has matched.
    #[inline]
    pub fn settles(&self, target: &Target, expr: u32) -> Option<bool> {
        match self.guards[expr as usize].get() {
            Guard::Settled(holds) => Some(holds),
            Guard::Open => None,
            Guard::Unasked => self.ask(target, expr),
        }
    }

    #[cold]
    fn ask(&self, target: &Target, expr: u32) -> Option<bool> {
        let value = crate::evaluate::evaluate(
            &target.tables.exprs[expr as usize],
            &target.description.functions,
            &[],
            &self.mode,
        );
        let holds = value.map(|value| value != 0);
        self.guards[expr as usize].set(holds.map_or(Guard::Open, Guard::Settled));
        holds
    }
}
