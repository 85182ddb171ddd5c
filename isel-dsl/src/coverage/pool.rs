//! The lists that steps and actions refer to, each without repeats.

use std::hash::Hash;

use dag_core::expr::Expr;
use dag_core::id::RuleId;
use dag_core::rule::Rule;
use dag_core::tables::{Action, Outcome, RuleName, Tables};
use dag_core::ty::Ty;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

#[derive(Clone)]
pub struct Pool<T> {
    pub items: Vec<T>,
    positions: FxHashMap<T, u32>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Pool { items: Vec::new(), positions: FxHashMap::default() }
    }
}

impl<T: Clone + Eq + Hash> Pool<T> {
    pub fn add(&mut self, item: T) -> u32 {
        *self.positions.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() as u32 - 1
        })
    }
}

#[derive(Clone, Default)]
pub struct Pools {
    pub exprs: Pool<Expr>,
    pub result_types: Pool<SmallVec<[Ty; 2]>>,
    pub routines: Pool<String>,
    files: Pool<String>,
    rules: Pool<RuleName>,
    outcomes: Pool<Outcome>,
    /// For a slot and an arity, the slot of the first operand. A slot therefore means the same place in every
    /// pattern.
    operand_slots: FxHashMap<(u16, usize), u16>,
    last_slot: usize,
    pub most_numbers: usize,
}

impl Pools {
    /// Expressions name a slot in 15 bits.
    const MAX_SLOTS: usize = 1 << 15;

    pub fn operand_slots(&mut self, slot: u16, arity: usize) -> u16 {
        *self.operand_slots.entry((slot, arity)).or_insert_with(|| {
            self.last_slot += arity;
            (self.last_slot + 1 - arity).min(Pools::MAX_SLOTS) as u16
        })
    }

    pub fn rule(&mut self, rule: &Rule) -> RuleId {
        let file = self.files.add(rule.origin.file.clone()) as u16;
        RuleId(self.rules.add(RuleName { name: rule.name.clone(), file, line: rule.origin.line }))
    }

    pub fn outcome(&mut self, rule: &Rule, actions: Vec<Action>, takes_any_value: bool) -> u32 {
        let rule = self.rule(rule);
        self.outcomes.add(Outcome { rule, actions, takes_any_value })
    }

    /// Returns `None` if a pool has more entries than the tables' indices can address.
    pub fn into_tables(self) -> Option<Tables> {
        let frame_size = self.most_numbers.max(self.last_slot + 1);
        let longest = frame_size.max(self.result_types.items.len()).max(self.routines.items.len());
        (longest < Pools::MAX_SLOTS).then(|| Tables {
            outcomes: self.outcomes.items.into(),
            exprs: self.exprs.items.into(),
            result_types: self.result_types.items,
            routines: self.routines.items,
            rules: self.rules.items.into(),
            files: self.files.items,
            frame_size: frame_size as u16,
            ..Tables::default()
        })
    }
}
