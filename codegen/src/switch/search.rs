//! Arranges clusters in a search tree.

use std::cmp::Reverse;
use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::cluster::{Cluster, Kind};
use super::{Destination, Next, Plan, Step, Switch, Test};

/// So few clusters are tested one after another.
const LONGEST_CHAIN: usize = 3;

type Bounds = (i128, i128);

/// Clusters that remain to be told apart, and the branch that leads to them.
struct Subtree {
    clusters: Range<usize>,
    bounds: Bounds,
    default_weight: u64,
    edge: Edge,
}

#[derive(Clone, Copy)]
enum Edge {
    Start,
    Then(usize),
    Otherwise(usize),
}

struct Tree<'a> {
    switch: &'a Switch,
    ranges: &'a [Cluster],
    steps: &'a mut Vec<Step>,
    entries: &'a mut Vec<Destination>,
    start: Next,
}

impl Plan {
    pub(super) fn search(&mut self, switch: &Switch, default_weight: u64) -> Next {
        let Plan { steps, entries, ranges, clusters } = self;
        let mut tree = Tree { switch, ranges, steps, entries, start: Next::Step(0) };
        let mut before = SmallVec::<[u64; 16]>::from_elem(0, 1);
        for cluster in clusters.iter() {
            before.push(before[before.len() - 1] + cluster.weight);
        }
        let whole =
            Subtree { clusters: 0..clusters.len(), bounds: switch.bounds, default_weight, edge: Edge::Start };
        let mut pending: SmallVec<[Subtree; 8]> = smallvec![whole];
        while let Some(subtree) = pending.pop() {
            let Range { start, end } = subtree.clusters;
            if end - start <= LONGEST_CHAIN {
                tree.chain(&clusters[start..end], &subtree);
                continue;
            }
            let middle = balance(&before, start, end);
            let pivot = clusters[middle].low;
            let default_weight = subtree.default_weight / 2;
            let weights = [before[middle] - before[start], before[end] - before[middle]];
            let step = tree.branch(subtree.edge, Test::Below(pivot), weights.map(|w| w + default_weight));
            let (low, high) = subtree.bounds;
            for (clusters, bounds, edge) in [
                (middle..end, (pivot, high), Edge::Otherwise(step)),
                (start..middle, (low, pivot - 1), Edge::Then(step)),
            ] {
                pending.push(Subtree { clusters, bounds, default_weight, edge });
            }
        }
        tree.start
    }
}

/// The split of `start..end` that leaves the most even weights, with a cluster on each side.
fn balance(before: &[u64], start: usize, end: usize) -> usize {
    let half = before[start].midpoint(before[end]);
    let above = start + 1 + before[start + 1..end - 1].partition_point(|&weight| weight < half);
    let below_is_nearer = above > start + 1 && half - before[above - 1] < before[above].abs_diff(half);
    above - usize::from(below_is_nearer)
}

impl Tree<'_> {
    /// Tests the clusters in turn, the heaviest first.
    fn chain(&mut self, clusters: &[Cluster], subtree: &Subtree) {
        let mut order: SmallVec<[&Cluster; LONGEST_CHAIN]> = clusters.iter().collect();
        order.sort_by_key(|cluster| Reverse(cluster.weight));
        let mut rest = subtree.default_weight + clusters.iter().map(|cluster| cluster.weight).sum::<u64>();
        let (mut edge, mut bounds) = (subtree.edge, subtree.bounds);
        for (position, cluster) in order.iter().enumerate() {
            rest -= cluster.weight;
            let last = position + 1 == order.len();
            // A table or mask that starts at 0 needs no subtraction.
            let low = if last && self.starts_near_zero(cluster) { 0 } else { cluster.low };
            let certain = last && self.switch.default.is_none();
            let Some(test) = membership((low, cluster.high), &mut bounds).filter(|_| !certain) else {
                return self.dispatch(edge, cluster, low);
            };
            let step = self.branch(edge, test, [cluster.weight, rest]);
            self.dispatch(Edge::Then(step), cluster, low);
            edge = Edge::Otherwise(step);
        }
        self.leave(edge, self.switch.default);
    }

    fn starts_near_zero(&self, cluster: &Cluster) -> bool {
        match cluster.kind {
            Kind::Range(_) => false,
            Kind::Table(_) => (1..=3).contains(&cluster.low),
            Kind::Bits(_) => cluster.low > 0 && cluster.high < i128::from(self.switch.mask_bits),
        }
    }

    /// Leaves for a value that is known to lie between `base` and the end of the cluster.
    fn dispatch(&mut self, edge: Edge, cluster: &Cluster, base: i128) {
        match &cluster.kind {
            &Kind::Range(destination) => self.leave(edge, Some(destination)),
            Kind::Table(ranges) => self.table(edge, &self.ranges[ranges.clone()], base),
            Kind::Bits(ranges) => self.bit_tests(edge, &self.ranges[ranges.clone()], base),
        }
    }

    fn table(&mut self, edge: Edge, ranges: &[Cluster], base: i128) {
        let first = self.entries.len();
        for range in ranges {
            let Kind::Range(destination) = range.kind else { continue };
            let gap = self.switch.default.unwrap_or(destination);
            self.entries.resize(first + (range.low - base) as usize, gap);
            self.entries.resize(first + (range.high - base) as usize + 1, destination);
        }
        self.add(edge, Step::Table { base, entries: first..self.entries.len() });
    }

    fn bit_tests(&mut self, mut edge: Edge, ranges: &[Cluster], base: i128) {
        let mut groups = SmallVec::<[(Option<Destination>, u64, u64); 3]>::new();
        for range in ranges {
            let mask = u64::MAX >> (63 - (range.high - range.low)) << (range.low - base);
            match groups.iter_mut().find(|group| group.0 == range.destination()) {
                Some(group) => *group = (group.0, group.1 | mask, group.2 + range.weight),
                None => groups.push((range.destination(), mask, range.weight)),
            }
        }
        groups.sort_by_key(|&(_, _, weight)| Reverse(weight));
        let covered: u32 = groups.iter().map(|group| group.1.count_ones()).sum();
        let has_gaps = i128::from(covered) <= ranges[ranges.len() - 1].high - base;
        let mut rest: u64 = groups.iter().map(|group| group.2).sum();
        let remainder = self.switch.default.filter(|_| has_gaps).or_else(|| groups.pop()?.0);
        for (destination, mask, weight) in groups {
            rest -= weight;
            let step = self.branch(edge, Test::Bit { base, mask }, [weight, rest.max(weight / 2)]);
            self.leave(Edge::Then(step), destination);
            edge = Edge::Otherwise(step);
        }
        self.leave(edge, remainder);
    }

    /// Adds a branch whose two edges are yet to be linked.
    fn branch(&mut self, edge: Edge, test: Test, weights: [u64; 2]) -> usize {
        self.add(edge, Step::Branch { test, then: Next::Step(0), otherwise: Next::Step(0), weights })
    }

    fn add(&mut self, edge: Edge, step: Step) -> usize {
        self.link(edge, Next::Step(self.steps.len() as u32));
        self.steps.push(step);
        self.steps.len() - 1
    }

    fn leave(&mut self, edge: Edge, destination: Option<Destination>) {
        self.link(edge, Next::Leave(destination.expect("a switch without cases has a default")));
    }

    fn link(&mut self, edge: Edge, next: Next) {
        let (Edge::Then(step) | Edge::Otherwise(step)) = edge else {
            self.start = next;
            return;
        };
        if let Step::Branch { then, otherwise, .. } = &mut self.steps[step] {
            *(if matches!(edge, Edge::Then(_)) { then } else { otherwise }) = next;
        }
    }
}

/// The cheapest test for `low..=high` among the values within `bounds`, unless all of them pass. Narrows
/// `bounds` to the values that fail.
fn membership((low, high): Bounds, bounds: &mut Bounds) -> Option<Test> {
    let (from_start, to_end) = (low <= bounds.0, high >= bounds.1);
    match (from_start, to_end) {
        (true, true) => return None,
        (true, false) => bounds.0 = high + 1,
        (false, true) => bounds.1 = low - 1,
        (false, false) => {}
    }
    Some(match (from_start, to_end) {
        _ if low == high => Test::Equal(low),
        (true, _) => Test::Below(high + 1),
        (_, true) => Test::Above(low - 1),
        _ => Test::Within(low, high),
    })
}
