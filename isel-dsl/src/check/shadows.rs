//! Finds an earlier pattern that matches all that a later one does, without comparing every pair.
//!
//! Each variant is filed under one of its checks. Whatever it shadows has a check that implies that one, so a search
//! looks only under the checks that its own imply.

use std::cell::LazyCell;

use dag_core::tables::Test;
use rustc_hash::FxHashMap;

use super::implication::Premises;
use crate::coverage::RuleSet;
use crate::coverage::variant::{Check, Variant};

/// How many variants of one shape are tried for a guard that this one's implies.
const MAX_RIVALS: usize = 64;

#[derive(Default)]
pub(super) struct Shadows<'a> {
    variants: Vec<&'a Variant>,
    /// Positions in `variants` of those that have a condition, under their last check of a node, if any.
    conditional: FxHashMap<Option<Check>, Vec<usize>>,
    /// Positions in `variants`, in order.
    buckets: FxHashMap<Bucket, Vec<usize>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Bucket {
    /// A check that nothing implies but itself.
    Exact(Check),
    /// The ranges of constants in a slot that differ only in so many low bits, and have these bits above them.
    Range { slot: u16, low_bits: u32, above: u64 },
    /// The variants that have no check of either kind.
    Rest,
}

impl Bucket {
    fn of(set: &RuleSet<'_>, check: Check) -> Option<Bucket> {
        match check {
            (slot, Test::Between(low, high)) => {
                Some(Bucket::around(slot, low, i64::BITS - (low ^ high).leading_zeros()))
            }
            (_, Test::Uniform | Test::Flags(_) | Test::Access(_)) => None,
            _ if always_passes(set, check) => None,
            _ => Some(Bucket::Exact(check)),
        }
    }

    fn around(slot: u16, value: i64, low_bits: u32) -> Bucket {
        Bucket::Range { slot, low_bits, above: value.cast_unsigned().unbounded_shr(low_bits) }
    }
}

impl<'a> Shadows<'a> {
    pub fn add(&mut self, set: &RuleSet<'_>, variant: &'a Variant) {
        // The last checks are those that tell rules apart, so they win a tie.
        let choices = variant.checks.iter().rev().filter_map(|&check| Bucket::of(set, check));
        let emptiest = choices.min_by_key(|bucket| self.buckets.get(bucket).map_or(0, Vec::len));
        self.buckets.entry(emptiest.unwrap_or(Bucket::Rest)).or_default().push(self.variants.len());
        if variant.checks.iter().any(|(_, test)| is_condition(test)) {
            let last_node = variant.checks.iter().copied().rfind(is_node);
            self.conditional.entry(last_node).or_default().push(self.variants.len());
        }
        self.variants.push(variant);
    }

    /// Like `first_over`, where it takes reasoning about guards to see it.
    pub fn first_implied(&self, set: &RuleSet<'_>, variant: &Variant) -> Option<&'a Variant> {
        let cases = LazyCell::new(|| Premises::cases(set, variant));
        let shadows = |&position: &usize| {
            let other = self.variants[position];
            let mut open = other.checks.iter().copied().filter(|&check| !plainly_passes(set, variant, check));
            may_shadow(other, variant)
                && open.clone().all(|(_, test)| is_condition(&test))
                && open.all(|check| cases.iter().all(|case| case.imply(check)))
        };
        let shapes = variant.checks.iter().copied().filter(is_node).map(Some).chain([None]);
        let rivals = shapes.filter_map(|shape| self.conditional.get(&shape));
        let found = rivals.filter_map(|rivals| rivals.iter().copied().take(MAX_RIVALS).find(shadows));
        found.min().map(|position| self.variants[position])
    }

    /// The first variant of another rule that takes all that this one would.
    pub fn first_over(&self, set: &RuleSet<'_>, variant: &Variant) -> Option<&'a Variant> {
        let mut implied = vec![Bucket::Rest];
        for &check in &variant.checks {
            match check {
                (slot, Test::Between(low, _)) => {
                    implied.extend((0..=i64::BITS).map(|low_bits| Bucket::around(slot, low, low_bits)));
                }
                _ => implied.push(Bucket::Exact(check)),
            }
        }
        let shadows = |&position: &usize| {
            let other = self.variants[position];
            may_shadow(other, variant) && takes_all(set, other, variant)
        };
        let found =
            implied.iter().filter_map(|bucket| self.buckets.get(bucket)?.iter().copied().find(shadows));
        found.min().map(|position| self.variants[position])
    }
}

/// A rule that alters an access leaves the volatile ones to those that don't.
fn may_shadow(earlier: &Variant, later: &Variant) -> bool {
    earlier.rule != later.rule && (later.alters_access || !earlier.alters_access)
}

fn always_passes(set: &RuleSet<'_>, (slot, test): Check) -> bool {
    matches!(test, Test::Operand(operand) if slot != 0 && set.legality.takes_any_value[operand.index()])
}

fn takes_all(set: &RuleSet<'_>, wider: &Variant, narrower: &Variant) -> bool {
    wider.checks.iter().all(|&check| plainly_passes(set, narrower, check))
}

/// Whether all that the variant matches passes a check, as one of its own checks shows.
fn plainly_passes(set: &RuleSet<'_>, variant: &Variant, (slot, wanted): Check) -> bool {
    always_passes(set, (slot, wanted))
        || variant.checks.iter().any(|&(other, known)| other == slot && implies(known, wanted))
}

fn is_node((_, test): &Check) -> bool {
    matches!(test, Test::Node { .. })
}

fn is_condition(test: &Test) -> bool {
    matches!(test, Test::Between(..) | Test::Imm(_) | Test::Guard(_))
}

fn implies(known: Test, wanted: Test) -> bool {
    match (known, wanted) {
        (Test::Between(low, high), Test::Between(least, most)) => least <= low && high <= most,
        (Test::Between(..) | Test::Imm(_), Test::Uniform) => true,
        (Test::Flags(has), Test::Flags(needs)) => has.contains(needs),
        (Test::Access(narrower), Test::Access(wider)) => wider.includes(narrower),
        _ => known == wanted,
    }
}
