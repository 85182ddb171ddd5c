//! Works out what the rules cover: which operations a pattern selects, and which can be lowered to those.
//!
//! The checks and the table builder both read the result, so they agree on which rule applies where.

mod environments;
pub mod expression;
pub mod legality;
pub mod pool;
pub mod required;
pub mod result_nodes;
pub mod variant;

use dag_core::description::Description;
use dag_core::expr::Expr;
use dag_core::rule::Rule;

use self::legality::Legality;
use self::pool::Pools;
use self::variant::Variant;

/// The rules in their order of preference, with what each needs of the others.
pub struct RuleSet<'a> {
    pub description: &'a Description,
    pub rules: &'a [Rule],
    pub variants: Vec<Variant>,
    pub legality: Legality,
    /// The expressions and slots that the variants refer to.
    pub pools: Pools,
}

pub fn analyse<'a>(description: &'a Description, rules: &'a [Rule]) -> RuleSet<'a> {
    let mut pools = Pools::default();
    let variants = variant::all(description, rules, &mut pools);
    let legality = Legality::new(description, rules, &variants, &pools.exprs.items);
    RuleSet { description, rules, variants, legality, pools }
}

impl RuleSet<'_> {
    fn exprs(&self) -> &[Expr] {
        &self.pools.exprs.items
    }
}
