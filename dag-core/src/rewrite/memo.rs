//! The values of costly expressions that look at a single constant, such as the guards that tell a shuffle by its mask.

use rustc_hash::FxHashMap;

use crate::id::VarId;

/// The table starts afresh when it has so many.
const MOST_VALUES: usize = 1 << 12;

/// The bits of a constant, and how many there are.
type Constant = (u128, u32);

/// Its values hold for one mode.
#[derive(Debug, Default)]
pub(super) struct Memo {
    /// For each of the tables' expressions that has values here, the variable that it looks at.
    variables: Vec<Option<VarId>>,
    values: FxHashMap<(u32, VarId, Constant), Option<i128>>,
}

/// What an expression has asked about the nodes that a rule has matched.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Asked {
    Nothing,
    Constant(VarId),
    More,
}

impl Asked {
    #[inline]
    pub fn and_constant(self, var: VarId) -> Asked {
        if self == Asked::Nothing || self == Asked::Constant(var) {
            Asked::Constant(var)
        } else {
            Asked::More
        }
    }
}

impl Memo {
    #[inline]
    pub fn get(&self, expr: u32, constant_of: impl Fn(VarId) -> Option<Constant>) -> Option<Option<i128>> {
        let var = (*self.variables.get(expr as usize)?)?;
        self.values.get(&(expr, var, constant_of(var)?)).copied()
    }

    #[cold]
    pub fn insert(&mut self, expr: u32, var: VarId, constant: Constant, value: Option<i128>) {
        if self.values.len() == MOST_VALUES {
            self.values.clear();
        }
        self.variables.resize(self.variables.len().max(expr as usize + 1), None);
        self.variables[expr as usize] = Some(var);
        self.values.insert((expr, var, constant), value);
    }
}
