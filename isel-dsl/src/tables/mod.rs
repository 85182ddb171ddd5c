//! Compiles rules to the tables that `dag-core` interprets.

mod actions;
mod factor;
mod joint;

use std::cmp::Reverse;

use dag_core::expr::Expr;
use dag_core::joint::Joint;
use dag_core::op::Op;
use dag_core::rule::Phase;
use dag_core::tables::{Entries, FAIL, Support, Tables, Test, op_index};
use dag_core::trees::Trees;
use dag_core::{Key, SizeGoal};

use self::factor::factor;
use crate::coverage::RuleSet;
use crate::coverage::legality::Availability;
use crate::coverage::pool::Pools;
use crate::coverage::variant::{Check, Variant};
use crate::diagnostic::Diagnostic;

/// Fails only if the rules are too many for the indices of a table.
pub fn build(set: &RuleSet<'_>) -> Result<Tables, Diagnostic> {
    let mut writer = TableWriter { set, pools: set.pools.clone(), trees: Trees::default() };
    let (mut early, mut late, mut only_late, mut lower) = (vec![], vec![], vec![], vec![]);
    let (mut accept, mut select, mut last_resorts) = (vec![], vec![], vec![]);
    let mut operands = vec![Vec::new(); set.description.operands.len()];
    for (index, variant) in set.variants.iter().enumerate() {
        let phase = set.rules[variant.rule].phase;
        // A volatile access is altered only where the target has no other way: by a lowering that covers its key, or by
        // such a pattern once every other has failed.
        let takes_volatile = variant.alters_access
            && matches!(phase, Phase::Lower | Phase::Select)
            && set.legality.may_be_needed(set, variant);
        if takes_volatile && phase == Phase::Select {
            last_resorts.extend(writer.path(variant, Availability::Always, false));
        }
        for &other in set.shorter.get(&index).into_iter().flatten() {
            select.push(writer.path_for_size(variant, &set.variants[other]));
        }
        let refuses_volatile = variant.alters_access && !(takes_volatile && phase == Phase::Lower);
        let mut add = |list: &mut Vec<_>, availability| {
            list.extend(writer.path(variant, availability, refuses_volatile))
        };
        match phase {
            Phase::Combine { early: is_early, late: is_late } => {
                let after = set.legality.availability(set, variant.rule, true);
                if is_early {
                    add(&mut early, set.legality.availability(set, variant.rule, false));
                } else {
                    add(&mut only_late, after.clone());
                }
                if is_late {
                    add(&mut late, after);
                }
            }
            Phase::Lower if set.legality.is_cyclic(index) => {}
            Phase::Lower => add(&mut lower, set.legality.availability(set, variant.rule, false)),
            Phase::Match(operand) => add(&mut operands[operand.index()], Availability::Always),
            Phase::Select => {
                add(&mut select, Availability::Always);
                if variant.is_one_node {
                    accept.extend(if takes_volatile { &last_resorts } else { &select }.last().cloned());
                }
            }
        }
    }
    select.extend(last_resorts);
    let [early, late, only_late, accept, lower, select] =
        [early, late, only_late, accept, lower, select].map(|paths| writer.entries(&paths));
    let operands = operands.iter().map(|paths| writer.entries(paths)).collect();
    let joints = writer.joints();
    let support = writer.support().into();
    let TableWriter { trees, pools, .. } = writer;
    let rest =
        pools.into_tables().ok_or_else(|| Diagnostic::new(None, "the rules are too large for one table"))?;
    Ok(Tables { trees, early, late, only_late, accept, lower, select, operands, joints, support, ..rest })
}

/// Every step of one variant of a rule.
#[derive(Clone)]
struct Path {
    root: Option<Key>,
    checks: Vec<Check>,
}

struct TableWriter<'a> {
    set: &'a RuleSet<'a>,
    pools: Pools,
    trees: Trees,
}

impl TableWriter<'_> {
    fn path(
        &mut self,
        variant: &Variant,
        availability: Availability,
        refuses_volatile: bool,
    ) -> Option<Path> {
        let mut checks = variant.checks.clone();
        checks.extend(refuses_volatile.then_some((0, Test::NotVolatile)));
        match availability {
            Availability::Never(_) => return None,
            Availability::When(condition) => checks.push((0, Test::Guard(self.pools.exprs.add(condition)))),
            Availability::Always => {}
        }
        actions::finish(
            self.set.description,
            &self.set.rules[variant.rule],
            variant,
            &mut self.pools,
            &mut checks,
        );
        Some(Path { root: variant.root, checks })
    }

    /// Where size matters and both variants match, this applies the `shorter` one.
    fn path_for_size(&mut self, usual: &Variant, shorter: &Variant) -> Path {
        let set = self.set;
        let is_operand = |check: &&Check| matches!(check.1, Test::Operand(_));
        let mut checks: Vec<Check> =
            usual.checks.iter().filter(|check| !is_operand(check)).copied().collect();
        checks.push((0, Test::Guard(self.pools.exprs.add(Expr::SizeGoal(SizeGoal::Small)))));
        let more: Vec<Check> =
            shorter.checks.iter().filter(|check| !checks.contains(check)).copied().collect();
        checks.extend(more);
        actions::finish(set.description, &set.rules[shorter.rule], shorter, &mut self.pools, &mut checks);
        Path { root: shorter.root, checks }
    }

    fn joints(&mut self) -> Vec<Vec<Joint>> {
        let set = self.set;
        let mut by_op = vec![Vec::new(); if set.joints.is_empty() { 0 } else { self.op_count() }];
        for variant in &set.joints {
            let (rule, mut checks) = (&set.rules[variant.rule], joint::checks(variant));
            actions::finish(set.description, rule, variant, &mut self.pools, &mut checks);
            let start = self.start(vec![&Path { root: None, checks }]);
            let joint = joint::joint(set.description, rule, self.pools.rule(rule), variant, start);
            if let Some(index) = op_index(joint.key.op) {
                by_op[index].push(joint);
            }
        }
        by_op
    }

    fn entries(&mut self, paths: &[Path]) -> Entries {
        let mut by_op: Vec<Vec<&Path>> = vec![Vec::new(); self.op_count()];
        let mut wildcards = Vec::new();
        for path in paths {
            match path.root.and_then(|key| op_index(key.op)) {
                Some(index) if by_op[index].is_empty() => {
                    by_op[index].extend(wildcards.iter().chain([&path]))
                }
                Some(index) => by_op[index].push(path),
                None => {
                    wildcards.push(path);
                    by_op.iter_mut().filter(|list| !list.is_empty()).for_each(|list| list.push(path));
                }
            }
        }
        let otherwise = self.start(wildcards);
        let mut by_op: Vec<u32> = by_op
            .into_iter()
            .map(|list| if list.is_empty() { otherwise } else { self.start(list) })
            .collect();
        while by_op.pop_if(|tree| *tree == otherwise).is_some() {}
        Entries { by_op, otherwise }
    }

    fn start(&mut self, mut paths: Vec<&Path>) -> u32 {
        if paths.is_empty() {
            return FAIL;
        }
        // Roots of different types exclude each other, so the commonest may go first.
        paths
            .split_mut(|path| path.root.is_none())
            .for_each(|run| run.sort_by_key(|path| path.root.map(rarity)));
        let mut steps = Vec::new();
        factor(paths.iter().map(|path| &path.checks[..]).collect(), &mut steps);
        self.trees.add(&steps)
    }

    fn support(&mut self) -> Vec<Vec<Support>> {
        let mut by_op = vec![Vec::new(); self.op_count()];
        for (key, covered, condition) in self.set.legality.support(self.set) {
            let support =
                Support { key, covered, condition: condition.map(|expr| self.pools.exprs.add(expr)) };
            if let Some(list) = op_index(key.op).map(|index| &mut by_op[index])
                && !list.contains(&support)
            {
                list.push(support);
            }
        }
        by_op
            .iter_mut()
            .for_each(|list| list.sort_by_key(|entry| (rarity(entry.key), !entry.covered, entry.key)));
        by_op
    }

    fn op_count(&self) -> usize {
        Op::GENERIC.len() + self.set.description.customs.len()
    }
}

fn rarity(Key { subject, second, .. }: Key) -> impl Ord {
    (subject.is_vector(), subject.is_float(), Reverse(subject.bits()), subject, second)
}
