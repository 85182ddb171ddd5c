//! What happened to each node: the rule that fired, and those that didn't.

use std::cmp::Reverse;
use std::collections::HashSet;

use codegen::Graph;
use dag_core::id::RuleId;
use dag_core::tables::{Tables, Test};
use dag_core::{NodeId, Progress, Target, Value};

use super::probe::{Line, Miss, Prober};
use super::reason::{reason, refused};
use crate::input::Input;
use crate::observe::{node_line, rule_name};

const NEAR_MISSES: usize = 3;

/// One look through the rules of a phase, for one node.
struct Search {
    node: NodeId,
    phase: &'static str,
    heading: String,
    /// The rules to report, each with why it doesn't match, unless it does.
    verdicts: Vec<(RuleId, Option<String>)>,
    fired: Option<RuleId>,
    operands: Vec<(Value, RuleId)>,
    abandoned: bool,
}

pub struct Transcript<'a> {
    tables: &'a Tables,
    input: &'a Input,
    line_ends: Vec<usize>,
    /// The rules that `--why-not` names.
    asked: Option<Vec<RuleId>>,
    prober: Prober,
    title: String,
    /// Those of the current block, and which of them fired last.
    searches: Vec<Search>,
    latest: Option<usize>,
    text: String,
}

impl<'a> Transcript<'a> {
    pub fn new(target: &'a Target, input: &'a Input, asked: Option<Vec<RuleId>>) -> Self {
        Transcript {
            tables: &target.tables,
            input,
            line_ends: input.text.match_indices('\n').map(|(at, _)| at).collect(),
            asked,
            prober: Prober::new(target),
            title: String::new(),
            searches: Vec::new(),
            latest: None,
            text: String::new(),
        }
    }

    pub fn observe(&mut self, title: &str, graph: Graph, progress: Progress) {
        if title != self.title {
            self.end_block();
            self.title = title.to_owned();
        }
        match progress {
            Progress::Searching { start, node } => {
                let (tables, op) = (self.tables, graph.dag[node].op());
                match start {
                    // A node that no pattern of one node takes is lowered, and never reaches selection.
                    _ if start == tables.accept.start(op) => {
                        let lines = self.prober.lines(start);
                        if lines
                            .iter()
                            .all(|&line| self.prober.miss(graph.dag, graph.mode, line, node).is_some())
                        {
                            self.search(graph, "pat", start, node);
                        }
                    }
                    _ if start == tables.select.start(op) => self.search(graph, "pat", start, node),
                    _ if start == tables.lower.start(op) => self.search(graph, "lower", start, node),
                    _ => self.search(graph, "combine", start, node),
                }
            }
            Progress::Joining { root, parts } => {
                let heading = parts.iter().map(|&part| self.heading(graph, part)).collect();
                self.add_search(root, "pat", heading, Vec::new());
            }
            Progress::Refused { rule, node, refusal } => {
                if self.asked.as_ref().is_some_and(|asked| asked.contains(&rule)) {
                    let verdicts = vec![(rule, Some(refused(refusal).into()))];
                    self.add_search(node, "joint pat", self.heading(graph, node), verdicts);
                }
            }
            Progress::Fired { rule, node } => {
                self.latest = self.searches.iter().rposition(|search| search.node == node);
                self.update_latest(|search| search.fired = Some(rule));
            }
            Progress::OperandMatched { rule, value } if self.asked.is_some() => {
                self.search_forms(graph, rule, value)
            }
            Progress::OperandMatched { rule, value } => {
                self.update_latest(|search| search.operands.push((value, rule)))
            }
            Progress::Abandoned => self.update_latest(|search| search.abandoned = true),
            Progress::Ended(..) => {}
        }
    }

    pub fn finish(mut self) -> String {
        self.end_block();
        self.text
    }

    fn update_latest(&mut self, update: impl FnOnce(&mut Search)) {
        if let Some(latest) = self.latest {
            update(&mut self.searches[latest]);
        }
    }

    /// Goes through the `match` rules among which `winner` was chosen.
    fn search_forms(&mut self, graph: Graph, winner: RuleId, value: Value) {
        let (tables, op) = (self.tables, graph.dag.op(value));
        let mut starts = tables.operands.iter().map(|entries| entries.start(op));
        if let Some(start) =
            starts.find(|&start| self.prober.lines(start).iter().any(|line| line.rule == winner))
        {
            self.search(graph, "match", start, value.node());
            self.searches.last_mut().expect("it was just added").fired = Some(winner);
        }
    }

    fn search(&mut self, graph: Graph, phase: &'static str, start: u32, node: NodeId) {
        let mut tried: Vec<(Line, Option<Miss>)> = Vec::new();
        for line in self.prober.lines(start) {
            if self.asked.as_ref().is_none_or(|asked| asked.contains(&line.rule)) {
                tried.push((line, self.prober.miss(graph.dag, graph.mode, line, node)));
            }
        }
        if self.asked.is_none() {
            // Only a rule that is tried before the winner could have won, and one for another type is no rival.
            tried.truncate(tried.iter().position(|(_, miss)| miss.is_none()).unwrap_or(tried.len()));
            tried.retain(|(_, miss)| miss.is_some_and(|miss| miss.passed > 0));
        }
        let closeness = |miss: Miss| (!matches!(miss.test, Test::Node { .. }), miss.passed);
        tried.sort_by_key(|(_, miss)| miss.map(|miss| Reverse(closeness(miss))));

        let mut verdicts: Vec<(RuleId, Option<String>)> = Vec::new();
        for (line, miss) in tried {
            if verdicts.len() < NEAR_MISSES && verdicts.iter().all(|(rule, _)| *rule != line.rule) {
                let why = miss.map(|miss| {
                    reason(graph, miss, |mode| {
                        self.prober
                            .miss(graph.dag, mode, line, node)
                            .is_none_or(|other| other.passed > miss.passed)
                    })
                });
                verdicts.push((line.rule, why));
            }
        }
        self.add_search(node, phase, self.heading(graph, node), verdicts);
    }

    fn heading(&self, graph: Graph, node: NodeId) -> String {
        let line = self.line_ends.partition_point(|&end| end < graph.dag[node].location() as usize) + 1;
        format!("  {}  ; {}:{line}\n", node_line(graph, node), self.input.name)
    }

    fn add_search(
        &mut self,
        node: NodeId,
        phase: &'static str,
        heading: String,
        verdicts: Vec<(RuleId, Option<String>)>,
    ) {
        self.searches.push(Search {
            node,
            phase,
            heading,
            verdicts,
            fired: None,
            operands: vec![],
            abandoned: false,
        });
    }

    fn end_block(&mut self) {
        let searches = std::mem::take(&mut self.searches);
        let mut entries: Vec<String> = searches.iter().filter_map(|search| self.entry(search)).collect();
        // A combine is tried again whenever an operand changes.
        let mut seen = HashSet::new();
        entries.retain(|entry| seen.insert(entry.clone()));
        if !entries.is_empty() {
            let gap = if self.text.is_empty() { "" } else { "\n" };
            self.text += &format!("{gap}{}\n{}", self.title, entries.concat());
        }
        self.latest = None;
    }

    fn entry(&self, search: &Search) -> Option<String> {
        let is_wanted = match self.asked {
            Some(ref asked) => {
                !search.verdicts.is_empty() || search.fired.is_some_and(|rule| asked.contains(&rule))
            }
            None => search.fired.is_some() || search.phase == "pat" && !search.verdicts.is_empty(),
        };
        if !is_wanted {
            return None;
        }
        let (name, phase) = (|rule| rule_name(self.tables, rule), search.phase);
        let mut text = search.heading.clone();
        text += &match search.fired {
            Some(rule) if search.abandoned => {
                format!("    {phase} {} matched, but its result couldn't be made here\n", name(rule))
            }
            Some(rule) => format!("    {phase} {}\n", name(rule)),
            None => format!("    no {phase} fired\n"),
        };
        for &(value, rule) in &search.operands {
            text += &format!("      with {value:?} by match {}\n", name(rule));
        }
        for (rule, why) in search.verdicts.iter().filter(|(rule, _)| Some(*rule) != search.fired) {
            let why = why.as_deref().unwrap_or("it matches too, but ranks lower");
            text += &format!("    not {}: {why}\n", name(*rule));
        }
        Some(text)
    }
}
