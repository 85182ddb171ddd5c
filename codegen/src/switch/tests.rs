//! Plans, followed value by value.

use proptest::prelude::*;

use super::*;

const DEFAULT: Destination = 99;

fn switch(bits: u32, default: Option<Destination>) -> Switch {
    let bounds = (i128::MIN >> (128 - bits), i128::MAX >> (128 - bits));
    Switch { bounds, default, default_weight: 1, mask_bits: 32, tables: true }
}

fn plan(switch: &Switch, cases: impl IntoIterator<Item = (i128, Destination, u32)>) -> (Plan, Next) {
    let mut plan = Plan::default();
    let cases = cases.into_iter().map(|(value, destination, weight)| Case { value, destination, weight });
    let start = plan.make(switch, cases);
    (plan, start)
}

/// Where a value ends up, and after how many steps.
fn follow((plan, start): &(Plan, Next), value: i128) -> (Destination, u32) {
    let (mut next, mut steps) = (*start, 0);
    loop {
        let index = match next {
            Next::Leave(destination) => return (destination, steps),
            Next::Step(index) => index as usize,
        };
        steps += 1;
        next = match &plan.steps[index] {
            Step::Table { base, entries } => {
                Next::Leave(plan.entries[entries.clone()][usize::try_from(value - base).unwrap()])
            }
            Step::Branch { test, then, otherwise, .. } => {
                let passes = match *test {
                    Test::Equal(other) => value == other,
                    Test::Below(limit) => value < limit,
                    Test::Above(limit) => value > limit,
                    Test::Within(low, high) => (low..=high).contains(&value),
                    Test::Bit { base, mask } => {
                        u32::try_from(mask).unwrap() >> u32::try_from(value - base).unwrap() & 1 == 1
                    }
                };
                if passes { *then } else { *otherwise }
            }
        };
    }
}

#[test]
fn dense_cases_make_one_table_behind_one_check() {
    let (plan, _) = plan(&switch(32, Some(DEFAULT)), (0..20).map(|n| (10 + 2 * i128::from(n), n, 1)));
    assert!(matches!(
        plan.steps[..],
        [Step::Branch { test: Test::Within(10, 48), .. }, Step::Table { base: 10, .. }]
    ));
}

#[test]
fn an_unreachable_default_needs_no_check() {
    let (plan, _) = plan(&switch(32, None), (0..20).map(|n| (i128::from(n), n, 1)));
    assert_eq!(plan.steps, [Step::Table { base: 0, entries: 0..20 }]);
}

#[test]
fn few_destinations_make_a_bit_test() {
    let (plan, _) = plan(&switch(32, Some(DEFAULT)), [9, 13, 20, 31].map(|value| (value, 0, 1)));
    assert!(matches!(plan.steps[1..], [Step::Branch { test: Test::Bit { base: 0, mask: 0x8010_2200 }, .. }]));
}

#[test]
fn a_heavy_case_is_found_early() {
    let cases = (0..1000).map(|n| (1000 * i128::from(n), n, if n == 700 { 1_000_000 } else { 1 }));
    assert!(follow(&plan(&switch(32, None), cases), 700_000).1 <= 3);
}

#[test]
fn many_sparse_cases_make_a_shallow_tree() {
    let planned = plan(&switch(64, None), (0..1 << 16).map(|n| (1000 * i128::from(n), n, 1)));
    assert!((0..1 << 16).all(|n| follow(&planned, 1000 * n).1 <= 18));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_value_reaches_its_destination(
        bits in prop::sample::select(vec![1, 3, 8, 32, 128]),
        spread in 1..200i128,
        destinations in 1..8u32,
        reachable: bool,
        seeds in prop::collection::vec((0..3usize, any::<i8>(), any::<u32>(), 0..50u32), 1..60),
    ) {
        let switch = switch(bits, reachable.then_some(DEFAULT));
        let (least, greatest) = switch.bounds;
        let mut cases = std::collections::BTreeMap::new();
        for (centre, distance, destination, weight) in seeds {
            let value = [least, 0, greatest][centre].saturating_add(i128::from(distance) % spread);
            cases.insert(value.clamp(least, greatest), (destination % destinations, weight));
        }
        let planned = plan(&switch, cases.iter().map(|(&value, &(to, weight))| (value, to, weight)));
        for near in cases.keys().chain(&[least, 0, greatest]) {
            for value in (-4..=4).map(|distance| near.saturating_add(distance).clamp(least, greatest)) {
                if let Some(expected) = cases.get(&value).map(|case| case.0).or(switch.default) {
                    prop_assert_eq!(follow(&planned, value).0, expected, "value {}", value);
                }
            }
        }
    }
}
