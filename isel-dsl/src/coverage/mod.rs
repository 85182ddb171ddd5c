//! Works out what the rules cover: which operations a pattern selects, and which can be lowered to those.
//!
//! The checks and the table builder both read the result, so they agree on which rule applies where.

mod accesses;
pub mod environments;
pub mod expression;
pub mod legality;
pub mod pool;
pub mod required;
pub mod result_nodes;
mod shorter;
pub mod variant;

use dag_core::Mode;
use dag_core::description::Description;
use dag_core::expr::Expr;
use dag_core::rule::Rule;
use rustc_hash::FxHashMap;

use self::legality::Legality;
use self::pool::Pools;
use self::variant::Variant;

/// The rules in their order of preference, with what each needs of the others.
pub struct RuleSet<'a> {
    pub description: &'a Description,
    pub rules: &'a [Rule],
    pub variants: Vec<Variant>,
    /// The variants of the joint patterns, which cover nothing and shadow nothing.
    pub joints: Vec<Variant>,
    /// For some of `variants`, those to try first in a function that is optimised for size.
    pub shorter: FxHashMap<usize, Vec<usize>>,
    pub legality: Legality,
    /// The expressions and slots that the variants refer to.
    pub pools: Pools,
}

pub fn analyse<'a>(description: &'a Description, rules: &'a [Rule]) -> RuleSet<'a> {
    let mut pools = Pools::default();
    let is_joint = |variant: &Variant| rules[variant.rule].joint_parts().is_some();
    let (joints, variants): (Vec<_>, Vec<_>) =
        variant::all(description, rules, &mut pools).into_iter().partition(is_joint);
    let shorter = shorter::find(description, rules, &variants);
    let features = Mode::new(description, true, true).features;
    let legality = Legality::new(description, rules, &variants, &pools.exprs.items, features);
    RuleSet { description, rules, variants, joints, shorter, legality, pools }
}

impl RuleSet<'_> {
    /// For each rule, whether a graph can hold what it matches and makes.
    pub fn rules_with_variants(&self) -> Vec<bool> {
        let mut found = vec![false; self.rules.len()];
        self.variants.iter().chain(&self.joints).for_each(|variant| found[variant.rule] = true);
        found
    }

    /// What the rules would cover if these were the default features.
    pub fn legality_with(&self, features: u128) -> Legality {
        Legality::new(self.description, self.rules, &self.variants, self.exprs(), features)
    }

    pub fn exprs(&self) -> &[Expr] {
        &self.pools.exprs.items
    }
}
