//! Enumerates trees of instructions, cheapest first, until one agrees with a pattern on every sample.
//!
//! Larger trees are built only from those that differ from all cheaper ones on the first samples. A tree is compared with
//! the pattern before it is kept, so most of those at the last cost are run on a single sample.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::ControlFlow;
use std::time::Instant;

use dag_core::description::Description;
use dag_core::id::ImmId;
use dag_core::ty::Ty;

use super::constants::{Constants, Family};
use super::leaves::{JUNK, Leaf, Leaves};
use super::operators::{BRANCH, Operand, Operator};
use super::pattern::Pattern;
use super::samples::{Expected, SAMPLES, Samples};
use super::sequence::{Sequence, Step};

/// The samples by which trees are told apart.
const FIRST_SAMPLES: usize = 32;
/// The trees that one search may try, which takes a second or two, and may keep, which takes about 100 MB.
const MOST_TRIED: usize = 40_000_000;
const MOST_KEPT: usize = 300_000;
/// Finds of one cost. The build may refuse some, as when one state would overwrite another.
const MOST_FOUND: usize = 8;
/// The clock is read once in so many trees.
const CLOCK_PERIOD: usize = 1 << 12;

/// What the search is made of, for one target.
pub struct Toolkit<'a> {
    pub description: &'a Description,
    pub operators: Vec<Operator>,
    pub constants: &'a [Constants],
    pub deadline: Instant,
}

impl Toolkit<'_> {
    /// The cheapest sequences for a pattern, if none of its results costs more than `most`.
    pub fn search(&mut self, pattern: &Pattern, family: Option<&Family>, most: usize) -> Vec<Sequence> {
        let Some(samples) = Samples::new(self.description, pattern, family) else { return Vec::new() };
        let leaves = Leaves { description: self.description, pattern, samples: &samples };
        let mut search = Search::new(self, &leaves);
        // The last result, such as the high half of a product, tends to leave the others within easy reach.
        let mut results: Vec<Vec<TreeId>> = vec![Vec::new()];
        for (ty, expected) in
            pattern.result_types(leaves.description).into_iter().zip(&samples.expected).rev()
        {
            let Some(later) = results.into_iter().next() else { return Vec::new() };
            let found = search.find(Wanted { ty, expected }, &later, most);
            results = found.into_iter().map(|tree| [&[tree], &later[..]].concat()).collect();
        }
        results.iter().map(|trees| Sequence(trees.iter().map(|&tree| search.step(tree)).collect())).collect()
    }
}

type TreeId = usize;

enum Source {
    Leaf(Leaf),
    /// An operator, and its operands.
    Apply(usize, Vec<TreeId>),
}

struct Tree {
    source: Source,
    values: [u64; FIRST_SAMPLES],
}

#[derive(Clone, Copy)]
struct Wanted<'a> {
    ty: Ty,
    expected: &'a [Expected],
}

struct Search<'t, 'a> {
    toolkit: &'t mut Toolkit<'a>,
    trees: Vec<Tree>,
    registers: Vec<(Ty, TreeId)>,
    /// For each operator and each operand that isn't a value, what that can be.
    fixed: Vec<Vec<Vec<TreeId>>>,
    /// The trees that are kept, by type and cost, and a hash of the values of each.
    kept: BTreeMap<(Ty, usize), Vec<TreeId>>,
    hashes: HashSet<u64>,
    tried: usize,
}

impl<'t, 'a> Search<'t, 'a> {
    fn new(toolkit: &'t mut Toolkit<'a>, leaves: &Leaves) -> Self {
        let mut trees = Vec::new();
        let mut add = |leaf: Leaf| {
            trees
                .push(Tree { values: std::array::from_fn(|at| leaf.values[at]), source: Source::Leaf(leaf) });
            trees.len() - 1
        };
        let registers = leaves.registers().into_iter().map(|(ty, leaf)| (ty, add(leaf))).collect();
        let word = |text: &str| Leaf { text: text.to_owned(), values: vec![0; SAMPLES] };
        let mut immediates: HashMap<ImmId, Vec<TreeId>> = HashMap::new();
        let mut choices = |operand: &Operand| match *operand {
            Operand::Value(_) => Vec::new(),
            Operand::Immediate(imm) => {
                let made = || leaves.immediates(imm, toolkit.constants).into_iter().map(&mut add).collect();
                immediates.entry(imm).or_insert_with(made).clone()
            }
            Operand::Symbol => Vec::from_iter(leaves.symbol().map(&mut add)),
            Operand::Label => vec![add(word("$to"))],
            Operand::Condition(condition) => vec![add(word(&toolkit.description[condition].name))],
        };
        let fixed =
            toolkit.operators.iter().map(|it| it.operands.iter().map(&mut choices).collect()).collect();
        Search { toolkit, trees, registers, fixed, kept: BTreeMap::new(), hashes: HashSet::new(), tried: 0 }
    }

    /// The parts of the `given` trees cost nothing.
    fn find(&mut self, wanted: Wanted, given: &[TreeId], most: usize) -> Vec<TreeId> {
        self.kept.clear();
        self.hashes.clear();
        self.registers.clone().into_iter().for_each(|(ty, tree)| self.keep(ty, 0, tree));
        let mut waiting = given.to_vec();
        while let Some(tree) = waiting.pop() {
            if let Source::Apply(operator, operands) = &self.trees[tree].source {
                waiting.extend(operands);
                self.keep(self.toolkit.operators[*operator].ty, 0, tree);
            }
        }
        let mut found = self.kept.get(&(wanted.ty, 0)).cloned().unwrap_or_default();
        found.retain(|&tree| self.agrees(tree, wanted));
        for cost in 1..=most {
            if found.is_empty() {
                self.keep_all(cost - 1);
                found = self.try_all(cost, wanted);
            }
        }
        found
    }

    fn keep(&mut self, ty: Ty, cost: usize, tree: TreeId) {
        if self.is_new(ty, &self.trees[tree].values.clone()) {
            self.kept.entry((ty, cost)).or_default().push(tree);
        }
    }

    fn is_new(&mut self, ty: Ty, values: &[u64; FIRST_SAMPLES]) -> bool {
        self.hashes.insert(BuildHasherDefault::<DefaultHasher>::new().hash_one((ty, values)))
    }

    fn keep_all(&mut self, cost: usize) {
        self.enumerate(cost, &|ty| ty != BRANCH, &mut |this, operator, operands| {
            let (ty, mut values) = (this.toolkit.operators[operator].ty, [0; FIRST_SAMPLES]);
            for (sample, value) in values.iter_mut().enumerate() {
                let Some(result) = this.run(operator, operands, sample) else {
                    return ControlFlow::Continue(());
                };
                *value = result;
            }
            if this.is_new(ty, &values) {
                this.kept.entry((ty, cost)).or_default().push(this.trees.len());
                this.trees.push(Tree { source: Source::Apply(operator, operands.to_vec()), values });
            }
            if this.trees.len() < MOST_KEPT { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
    }

    fn try_all(&mut self, cost: usize, wanted: Wanted) -> Vec<TreeId> {
        let mut found = Vec::new();
        self.enumerate(cost, &|ty| ty == wanted.ty, &mut |this, operator, operands| {
            let mut values = [0; FIRST_SAMPLES];
            for (sample, value) in values.iter_mut().enumerate() {
                match this.run(operator, operands, sample) {
                    Some(result) if wanted.expected[sample].allows(result) => *value = result,
                    _ => return ControlFlow::Continue(()),
                }
            }
            this.trees.push(Tree { source: Source::Apply(operator, operands.to_vec()), values });
            match this.agrees(this.trees.len() - 1, wanted) {
                true => found.push(this.trees.len() - 1),
                false => drop(this.trees.pop()),
            }
            if found.len() < MOST_FOUND { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        found
    }

    /// Visits each operator of a suitable type with each choice of operands that brings it to this cost.
    fn enumerate(
        &mut self,
        cost: usize,
        suits: &dyn Fn(Ty) -> bool,
        visit: &mut impl FnMut(&mut Self, usize, &[TreeId]) -> ControlFlow<()>,
    ) {
        let _ = (0..self.toolkit.operators.len()).try_for_each(|index| {
            let operator = &self.toolkit.operators[index];
            let Some(rest) = cost.checked_sub(operator.cost).filter(|_| suits(operator.ty)) else {
                return ControlFlow::Continue(());
            };
            self.choices(index, 0, rest).iter().try_for_each(|lists| self.combine(index, lists, visit))
        });
    }

    /// For each way to share a cost among the operands from `first` on, the trees that each of them can be.
    fn choices(&self, operator: usize, first: usize, cost: usize) -> Vec<Vec<Vec<TreeId>>> {
        let Some(&operand) = self.toolkit.operators[operator].operands.get(first) else {
            return if cost == 0 { vec![Vec::new()] } else { Vec::new() };
        };
        let mut ways = Vec::new();
        for own in (0..=cost).rev() {
            let trees = match operand {
                Operand::Value(ty) => self.kept.get(&(ty, own)),
                _ => Some(&self.fixed[operator][first]).filter(|trees| own == 0 && !trees.is_empty()),
            };
            let Some(trees) = trees else { continue };
            let rest = self.choices(operator, first + 1, cost - own).into_iter();
            ways.extend(rest.map(|rest| std::iter::once(trees.clone()).chain(rest).collect()));
        }
        ways
    }

    /// Counts through the lists as an odometer does.
    fn combine(
        &mut self,
        operator: usize,
        lists: &[Vec<TreeId>],
        visit: &mut impl FnMut(&mut Self, usize, &[TreeId]) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let mut positions = vec![0; lists.len()];
        let mut operands: Vec<TreeId> = lists.iter().map(|list| list[0]).collect();
        loop {
            self.tried += 1;
            if self.tried.is_multiple_of(CLOCK_PERIOD) && Instant::now() > self.toolkit.deadline {
                self.tried = MOST_TRIED;
            }
            if self.tried >= MOST_TRIED {
                return ControlFlow::Break(());
            }
            visit(self, operator, &operands)?;
            let Some(turning) = (0..lists.len()).rfind(|&at| positions[at] + 1 < lists[at].len()) else {
                return ControlFlow::Continue(());
            };
            positions[turning] += 1;
            positions[turning + 1..].fill(0);
            (turning..lists.len()).for_each(|at| operands[at] = lists[at][positions[at]]);
        }
    }

    #[inline]
    fn run(&mut self, operator: usize, operands: &[TreeId], sample: usize) -> Option<u64> {
        let input = |position: usize| self.trees[operands[position]].values[sample];
        self.toolkit.operators[operator].function.run(input, junk(sample))
    }

    fn agrees(&mut self, tree: TreeId, wanted: Wanted) -> bool {
        let operators = &mut self.toolkit.operators;
        (0..SAMPLES).all(|sample| {
            value(&self.trees, operators, tree, sample).is_some_and(|it| wanted.expected[sample].allows(it))
        })
    }

    fn step(&self, tree: TreeId) -> Step {
        match &self.trees[tree].source {
            Source::Leaf(leaf) => Step::Leaf(leaf.text.clone()),
            Source::Apply(operator, operands) => {
                let Operator { inst, result, .. } = self.toolkit.operators[*operator];
                Step::Inst {
                    inst,
                    result,
                    operands: operands.iter().map(|&operand| self.step(operand)).collect(),
                }
            }
        }
    }
}

fn value(trees: &[Tree], operators: &mut [Operator], tree: TreeId, sample: usize) -> Option<u64> {
    match &trees[tree].source {
        Source::Leaf(leaf) => Some(leaf.values[sample]),
        Source::Apply(operator, operands) => {
            let inputs: Vec<u64> =
                operands.iter().map(|&it| value(trees, operators, it, sample)).collect::<Option<_>>()?;
            operators[*operator].function.run(|position| inputs[position], junk(sample))
        }
    }
}

fn junk(sample: usize) -> u64 {
    JUNK.rotate_left(sample as u32)
}
