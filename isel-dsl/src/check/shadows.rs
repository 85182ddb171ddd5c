//! Finds an earlier pattern that matches all that a later one does, without comparing every pair.
//!
//! Each variant is filed under one of its checks. Whatever it shadows has a check that implies that one, so a search
//! looks only under the checks that its own imply.

use dag_core::tables::Test;
use rustc_hash::FxHashMap;

use crate::coverage::RuleSet;
use crate::coverage::variant::{Check, Variant};

#[derive(Default)]
pub(super) struct Shadows<'a> {
    variants: Vec<&'a Variant>,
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
        self.variants.push(variant);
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
            other.rule != variant.rule && takes_all(set, other, variant)
        };
        let found =
            implied.iter().filter_map(|bucket| self.buckets.get(bucket)?.iter().copied().find(shadows));
        found.min().map(|position| self.variants[position])
    }
}

fn always_passes(set: &RuleSet<'_>, (slot, test): Check) -> bool {
    matches!(test, Test::Operand(operand) if slot != 0 && set.legality.takes_any_value[operand.index()])
}

fn takes_all(set: &RuleSet<'_>, wider: &Variant, narrower: &Variant) -> bool {
    wider.checks.iter().all(|&(slot, wanted)| {
        always_passes(set, (slot, wanted))
            || narrower.checks.iter().any(|&(other, known)| other == slot && implies(known, wanted))
    })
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
