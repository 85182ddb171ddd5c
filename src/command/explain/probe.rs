//! Finds how far each rule gets on a node.
//!
//! The match table shares steps between rules and stops at the first that matches. Here each rule's steps are copied
//! out into a line of their own, whose every failure leads to a step that accepts with the number of steps passed.
//! The compiler's own matcher runs those lines, so what is reported is what it does.

use std::collections::HashMap;

use dag_core::id::RuleId;
use dag_core::tables::{FAIL, Step, Test};
use dag_core::{Dag, Mode, NodeId, Scratch, Target, Value};

/// One way for a rule to match.
#[derive(Clone, Copy)]
pub struct Line {
    pub rule: RuleId,
    tree: u32,
    length: u32,
}

#[derive(Clone, Copy)]
pub struct Miss {
    pub passed: u32,
    pub test: Test,
    /// What was tested, and what a `Same` compared it with.
    pub values: [Value; 2],
}

pub struct Prober {
    /// With the lines added to its trees.
    target: Target,
    lines: HashMap<u32, Vec<Line>>,
    scratch: Scratch,
}

impl Prober {
    pub fn new(target: &Target) -> Prober {
        Prober { target: target.clone(), lines: HashMap::new(), scratch: Scratch::default() }
    }

    /// The rules of one tree of the table, in the order in which they are tried.
    pub fn lines(&mut self, start: u32) -> Vec<Line> {
        let tables = &mut self.target.tables;
        let lines = self.lines.entry(start).or_insert_with(|| {
            // The steps that follow from one lie before the step that its failure leads to.
            let (mut lines, mut passed, mut next) =
                (Vec::new(), Vec::<Step>::new(), if start == FAIL { FAIL } else { 0 });
            while next != FAIL {
                let step = tables.trees.get(start).step(next).expect("a tree ends by accepting").unpack();
                let Test::Accept(outcome) = step.test else {
                    passed.push(step);
                    next += 1;
                    continue;
                };
                let (rule, tree) =
                    (tables.outcomes[outcome as usize].rule, tables.trees.add(&counting(&passed)));
                lines.push(Line { rule, tree, length: passed.len() as u32 });
                next = passed.iter().map(|step| step.otherwise).min().unwrap_or(FAIL);
                passed.truncate(passed.iter().position(|step| step.otherwise == next).unwrap_or(0));
            }
            lines
        });
        lines.clone()
    }

    /// Gives nothing if the rule matches.
    pub fn miss(&mut self, dag: &Dag, mode: Mode, line: Line, node: NodeId) -> Option<Miss> {
        let (passed, slot) = self.scratch.dry_run(dag, &self.target, mode, line.tree, node)?;
        let step =
            self.target.tables.trees.get(line.tree).step(passed).filter(|_| passed < line.length)?.unpack();
        let other = if let Test::Same(other) = step.test { other } else { step.slot };
        Some(Miss { passed, test: step.test, values: [slot(step.slot), slot(other)] })
    }
}

/// A tree that accepts with the number of these tests that pass.
fn counting(tests: &[Step]) -> Vec<Step> {
    let length = tests.len() as u32;
    let tests = tests.iter().zip(length + 1..).map(|(&step, otherwise)| Step { otherwise, ..step });
    let accept = |passed| Step { test: Test::Accept(passed), slot: 0, otherwise: FAIL };
    tests.chain([length].into_iter().chain(0..length).map(accept)).collect()
}
