//! Which rules are sought, in what order, and which of the finds are kept.

use std::time::Instant;

use dag_core::rule::{Phase, Term};
use dag_core::{Dag, Progress, Stage, Target};

use super::constants::Family;
use super::draft::Draft;
use super::goals::{self, Census};
use super::pattern::Pattern;
use super::search::Toolkit;
use super::sequence::Sequence;
use super::{Request, Suggestion, cost};
use crate::prove::SolverError;

/// The highest cost that is tried for a rule that is missing, and for one that is only to be cheaper.
const MOST_FOR_MISSING: usize = 4;
const MOST_FOR_CHEAPER: usize = 3;
/// Up to this cost a search takes no time to speak of, and so is made even where it will likely fail.
const QUICK: usize = 2;

/// A pattern, and what its `$c` may be.
#[derive(Clone, Copy)]
struct Goal<'a> {
    pattern: &'a Pattern,
    family: Option<&'a Family>,
}

pub struct Session<'a> {
    request: &'a Request<'a>,
    toolkit: Toolkit<'a>,
    draft: Draft,
    /// What the programs cost now, once rules are judged by that.
    programs_cost: Option<usize>,
    found: Vec<Suggestion>,
}

impl<'a> Session<'a> {
    pub fn new(request: &'a Request<'a>, toolkit: Toolkit<'a>, draft: Draft) -> Session<'a> {
        Session { request, toolkit, draft, programs_cost: None, found: Vec::new() }
    }

    pub fn run(mut self) -> Result<Vec<Suggestion>, SolverError> {
        if !self.draft.is_complete() {
            self.add_missing_operations()?;
            self.add_missing_constants()?;
            if self.draft.is_complete() {
                goals::everyday(self.toolkit.description)
                    .iter()
                    .try_for_each(|pattern| self.improve(pattern, QUICK))?;
            }
        }
        if self.draft.is_complete() {
            self.improve_programs()?;
        }
        Ok(self.found)
    }

    /// One rule often lets the prelude lower many other operations, so what is missing is worked out again after each.
    fn add_missing_operations(&mut self) -> Result<(), SolverError> {
        for most in 1..=MOST_FOR_MISSING {
            let mut missing = isel_dsl::missing_keys(&self.draft.program);
            for (key, has_lowering) in missing.clone() {
                let is_wanted = missing.iter().any(|it| it.0 == key) && (most <= QUICK || !has_lowering);
                let Some(pattern) = &Pattern::of_key(self.toolkit.description, key).filter(|_| is_wanted)
                else {
                    continue;
                };
                let is_solved =
                    |draft: &Draft| isel_dsl::missing_keys(&draft.program).iter().all(|it| it.0 != key);
                let goal = Goal { pattern, family: None };
                for sequence in self.search(goal, most) {
                    if self.adopt(vec![self.rule(goal, &sequence, None)], &is_solved)? {
                        missing = isel_dsl::missing_keys(&self.draft.program);
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    /// The families that one instruction can build come first, and the family of all constants ends the search.
    fn add_missing_constants(&mut self) -> Result<(), SolverError> {
        for constants in self.toolkit.constants {
            let pattern = &Pattern::Constant(constants.ty);
            for most in 1..=MOST_FOR_MISSING {
                for family in constants.families.iter().take(if most <= QUICK { usize::MAX } else { 1 }) {
                    let unbuilt = |target: &Target| {
                        family
                            .members
                            .iter()
                            .filter(|&&it| cost::of_pattern(target, pattern, it) == cost::IMPOSSIBLE)
                            .count()
                    };
                    let goal = Goal { pattern, family: Some(family) };
                    if unbuilt(&self.draft.target) == 0 {
                        continue;
                    }
                    for sequence in self.search(goal, most) {
                        if self.adopt(vec![self.rule(goal, &sequence, None)], &|draft| {
                            unbuilt(&draft.target) == 0
                        })? {
                            break;
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// New rules change the graphs, so the expressions are counted again before each round. The last seeks longer rules.
    fn improve_programs(&mut self) -> Result<(), SolverError> {
        let Some(programs) = self.request.programs else { return Ok(()) };
        self.programs_cost = self.measure(&self.draft.target);
        for most in [QUICK, QUICK, MOST_FOR_CHEAPER] {
            let mut census = Census::default();
            let mut count = |dag: &Dag, progress: Progress| {
                if let Progress::Ended(Stage::Combine | Stage::CombineLate, _) = progress {
                    census.count(dag);
                }
            };
            if self.programs_cost.is_none() || self.is_late() || !programs(&self.draft.target, &mut count) {
                break;
            }
            for pattern in census.commonest(self.toolkit.description, self.toolkit.constants) {
                self.improve(&pattern, most)?;
            }
        }
        Ok(())
    }

    /// Seeks a cheaper way for a pattern, and then for the largest family of its constant that has one as cheap.
    fn improve(&mut self, pattern: &Pattern, most: usize) -> Result<(), SolverError> {
        let (description, literal) = (self.toolkit.description, Goal { pattern, family: None });
        let former = cost::of_pattern(&self.draft.target, pattern, 0);
        if !(2..cost::IMPOSSIBLE).contains(&former) || self.is_lowered_by_author(pattern) {
            return Ok(());
        }
        let sequences = self.search(literal, most.min(former - 1));
        let Some(least) = sequences.first().map(|it| it.cost(description)).filter(|&it| it < former) else {
            return Ok(());
        };
        let is_reached = |draft: &Draft| cost::of_pattern(&draft.target, pattern, 0) <= least;

        // A pattern can match only if its operations aren't lowered first. Rules for those may be all that it takes.
        let supports = self.supports(pattern);
        if self.adopt(supports.clone(), &is_reached)? {
            return Ok(());
        }
        let mut rules = Vec::new();
        if let Some((value, ty)) = pattern.literals().into_iter().max_by_key(|(value, _)| value.abs()) {
            let general = &pattern.generalised(value, ty);
            let families = self.toolkit.constants.iter().filter(|it| it.ty == ty).flat_map(|it| &it.families);
            for family in families.filter(|family| family.contains(description, value)) {
                let goal = Goal { pattern: general, family: Some(family) };
                if let Some(sequence) = self.search(goal, least).first() {
                    rules.push(self.rule(goal, sequence, Some(former)));
                    break;
                }
            }
        }
        rules.extend(sequences.iter().take(2).map(|sequence| self.rule(literal, sequence, Some(former))));
        for rule in rules {
            let supported = [&supports[..], std::slice::from_ref(&rule)].concat();
            if self.adopt(vec![rule], &is_reached)?
                || !supports.is_empty() && self.adopt(supported, &is_reached)?
            {
                break;
            }
        }
        Ok(())
    }

    /// A `pat` for such an operation would leave the author's `lower` unused.
    fn is_lowered_by_author(&self, pattern: &Pattern) -> bool {
        let lowerings =
            self.draft.program.rules.iter().filter(|it| !it.from_prelude && it.phase == Phase::Lower);
        let mut roots =
            lowerings.filter_map(|it| if let Term::Node(node) = &it.pattern { Some(node) } else { None });
        roots.any(|root| pattern.keys().iter().any(|key| (key.op, key.subject) == (root.op, root.subject)))
    }

    /// A rule for each operation of a larger pattern that has none, where that is no worse than its lowering.
    fn supports(&mut self, pattern: &Pattern) -> Vec<Suggestion> {
        let (description, mut keys) = (self.toolkit.description, pattern.keys());
        keys.retain(|&key| !self.draft.target.covers(key, cost::usual_mode(description)));
        keys.sort();
        keys.dedup();
        let mut rules = Vec::new();
        for single in
            keys.into_iter().filter_map(|key| Pattern::of_key(description, key)).filter(|it| it != pattern)
        {
            let (goal, former) =
                (Goal { pattern: &single, family: None }, cost::of_pattern(&self.draft.target, &single, 0));
            rules.extend(
                self.search(goal, former.min(QUICK)).first().map(|it| self.rule(goal, it, Some(former))),
            );
        }
        rules
    }

    fn is_late(&self) -> bool {
        Instant::now() > self.request.deadline
    }

    fn search(&mut self, Goal { pattern, family }: Goal, most: usize) -> Vec<Sequence> {
        if self.is_late() {
            return Vec::new();
        }
        (self.request.progress)(&pattern.text(self.toolkit.description, family, true));
        self.toolkit.search(pattern, family, most)
    }

    fn rule(
        &self,
        Goal { pattern, family }: Goal,
        sequence: &Sequence,
        former_cost: Option<usize>,
    ) -> Suggestion {
        let description = self.toolkit.description;
        let stem = pattern.name(description, family);
        let numbered = (2..).map(|number| format!("{stem}_{number}"));
        let name = std::iter::once(stem.clone())
            .chain(numbered)
            .find(|it| !self.draft.has_rule(it))
            .unwrap_or_default();
        let result = match sequence.text(description) {
            variable if variable.starts_with('$') => {
                format!("(view<{}> {variable})", pattern.result_types(description)[0])
            }
            result => result,
        };
        let guard =
            family.and_then(|it| it.guard.as_ref()).map_or(String::new(), |it| format!(" if {}", it.text));
        let rule = format!("pat {name}: {} => {result}{guard};", pattern.text(description, family, true));
        Suggestion { name, rule, proved: false, cost: sequence.cost(description), former_cost, saving: None }
    }

    /// Adds all of the rules or none, and returns which. The quicker tests come first.
    fn adopt(
        &mut self,
        mut rules: Vec<Suggestion>,
        helps: &dyn Fn(&Draft) -> bool,
    ) -> Result<bool, SolverError> {
        if rules.is_empty() || self.is_late() {
            return Ok(false);
        }
        let text: String = rules.iter().map(|it| it.rule.as_str()).collect();
        let Some(draft) = self.draft.extended(self.request.input, &text).filter(helps) else {
            return Ok(false);
        };
        let mut programs_cost = None;
        if let (Some(before), Some(last)) = (self.programs_cost, rules.last_mut()) {
            programs_cost = self.measure(&draft.target).filter(|&after| after < before);
            let Some(after) = programs_cost else { return Ok(false) };
            last.saving = Some(before - after);
        }
        for rule in &mut rules {
            let Some(proved) = draft.judge(&rule.name, self.request.solver)? else { return Ok(false) };
            rule.proved = proved;
        }
        (self.draft, self.programs_cost) = (draft, programs_cost);
        self.found.extend(rules);
        Ok(true)
    }

    fn measure(&self, target: &Target) -> Option<usize> {
        let mut total = 0;
        let mut add = |dag: &Dag, progress: Progress| {
            if let Progress::Ended(Stage::Schedule, nodes) = progress {
                total += cost::of_nodes(&target.description, dag, nodes.iter().copied());
            }
        };
        (self.request.programs?)(target, &mut add).then_some(total)
    }
}
