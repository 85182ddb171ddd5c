//! Results that can't be scheduled: a state is overwritten between the instruction that makes it and one that reads
//! it, or a register is both set and read after a branch.
//!
//! The scheduler moves out of the way whatever it can. What is left are the instructions that a state ties
//! together, and those that need one of them and are needed by another; they run in the order written.

use dag_core::description::{Description, ParamKind};
use dag_core::id::StateId;
use dag_core::op::Op;
use dag_core::rule::{Phase, Rule, Term, VarKind};

use crate::{Code, Diagnostic, Program};

/// A result of an earlier operation, with a bit for each state that it carries.
#[derive(Clone, Copy)]
struct Edge {
    from: usize,
    states: u32,
}

/// An instruction, a form, or an operand that other rules make.
struct Operation<'a> {
    name: &'a str,
    operands: Vec<Edge>,
    writes: u32,
    has_effect: bool,
    /// It has an effect or reads memory, so it keeps its place after earlier effects.
    is_ordered: bool,
    may_leave_block: bool,
}

struct Sequence<'a> {
    description: &'a Description,
    rule: &'a Rule,
    items: Vec<Operation<'a>>,
    named: Vec<Option<Edge>>,
}

pub(super) fn check(program: &Program, diagnostics: &mut Vec<Diagnostic>) {
    let mut reported = None;
    for rule in program.rules.iter().filter(|rule| matches!(rule.phase, Phase::Select | Phase::Match(_))) {
        let (items, yielded) = Sequence::of(&program.description, rule);
        if reported != Some(&rule.origin)
            && let Some(([maker, writer, reader], states)) = find(&items)
        {
            let state = &program.description[StateId(states.trailing_zeros() as u16)].name;
            let [maker, writer, reader] = [maker, writer, reader].map(|index| items[index].name);
            reported = Some(&rule.origin);
            diagnostics.push(
                Diagnostic::error(
                    Code::ClobberedState,
                    format!("`{writer}` overwrites `{state}` before `{reader}` reads it"),
                )
                .at(
                    program.sources.spans(&rule.origin).result,
                    format!("`{writer}` has to run after `{maker}`, which makes it"),
                )
                .help(format!("use an instruction that leaves `{state}` alone, or make it again")),
            );
        }
        if reported != Some(&rule.origin)
            && let Some(positions) = find_late_result(&items, &yielded)
        {
            let [branch, maker] = positions.map(|index| items[index].name);
            reported = Some(&rule.origin);
            diagnostics.push(
                Diagnostic::error(Code::LateValue, format!("`{maker}` gives a result after `{branch}`"))
                    .at(program.sources.spans(&rule.origin).result, format!("`{branch}` may leave the block"))
                    .help("yield a result of the branch, or of the instruction that sets the state for it"),
            );
        }
        if reported != Some(&rule.origin)
            && let Some(positions) = find_late_value(&items)
        {
            let [branch, maker, reader] = positions.map(|index| items[index].name);
            reported = Some(&rule.origin);
            diagnostics.push(
                Diagnostic::error(
                    Code::LateValue,
                    format!("`{maker}` sets a register for `{reader}` after `{branch}`"),
                )
                .at(program.sources.spans(&rule.origin).result, format!("`{branch}` may leave the block"))
                .help(format!(
                    "put `{maker}` before `{branch}`, or make them one instruction of several lines"
                )),
            );
        }
    }
}

impl<'a> Sequence<'a> {
    /// The operations of the rule's result, and the positions of those that give its values.
    fn of(description: &'a Description, rule: &'a Rule) -> (Vec<Operation<'a>>, Vec<usize>) {
        let mut items = Sequence { description, rule, items: Vec::new(), named: vec![None; rule.vars.len()] };
        for step in &rule.result.steps {
            let edge = items.add(&step.term);
            for name in step.names.iter().flatten() {
                let own = rule.vars[name.index()].ty.as_state().map_or(0, bit);
                let is_inst = matches!(&step.term, Term::Node(node) if matches!(node.op, Op::Machine(_)));
                items.named[name.index()] =
                    edge.map(|edge| Edge { states: if is_inst { own } else { edge.states }, ..edge });
            }
        }
        let yielded = rule.result.results.iter().filter_map(|term| Some(items.add(term)?.from)).collect();
        (items.items, yielded)
    }

    fn add(&mut self, term: &'a Term) -> Option<Edge> {
        let description = self.description;
        let operands: Vec<Edge> = term.operands().iter().filter_map(|operand| self.add(operand)).collect();
        let (name, writes, has_effect, states) = match term {
            Term::Var(var) if let VarKind::Operand(operand) = self.rule.vars[var.index()].kind => {
                let parts = description[operand].forms.iter().flat_map(|&form| &description[form].parts);
                let states = parts.fold(0, |all, part| {
                    all | if let ParamKind::State(state) = part.kind { bit(state) } else { 0 }
                });
                (description[operand].name.as_str(), states, false, states)
            }
            Term::Var(var) => return self.named[var.index()],
            Term::Node(node) if let Op::Machine(inst) = node.op => {
                let (inst, states) = (&description[inst], term.ty(&self.rule.vars).as_state().map_or(0, bit));
                (inst.name.as_str(), inst.writes_states, inst.has_effect, states)
            }
            Term::Node(node) => (
                description.op_name(node.op),
                0,
                false,
                operands.iter().fold(0, |all, edge| all | edge.states),
            ),
            _ => return None,
        };
        let inst = match term {
            Term::Node(node) if let Op::Machine(inst) = node.op => Some(&description[inst]),
            _ => None,
        };
        let is_ordered = has_effect || inst.is_some_and(|inst| inst.reads_memory);
        let may_leave_block = inst.is_some_and(|inst| inst.control.may_leave_block());
        self.items.push(Operation { name, operands, writes, has_effect, is_ordered, may_leave_block });
        Some(Edge { from: self.items.len() - 1, states })
    }
}

fn bit(state: StateId) -> u32 {
    1 << state.0
}

/// Finds an operation that makes a state, a later one that overwrites it and a still later one that reads it. Returns
/// their positions in that order, and the states that are overwritten.
fn find(items: &[Operation<'_>]) -> Option<([usize; 3], u32)> {
    items.iter().enumerate().find_map(|(reader, item)| {
        item.operands.iter().filter(|edge| edge.states != 0).find_map(|&Edge { from, states }| {
            let mut writers =
                (from + 1..reader).filter(|&between| items[between].writes & states != 0).peekable();
            let group = writers.peek().map(|_| group(items, reader))?;
            writers
                .find(|&writer| group[writer])
                .map(|writer| ([from, writer, reader], states & items[writer].writes))
        })
    })
}

/// Finds a branch, a later operation that can't be moved before it, and one that reads that operation's register.
fn find_late_value(items: &[Operation<'_>]) -> Option<[usize; 3]> {
    let branch = items.iter().position(|item| item.may_leave_block)?;
    let edges = || (branch..items.len()).flat_map(|at| items[at].operands.iter().map(move |edge| (at, edge)));
    let is_tied_down =
        |at: usize| items[at].has_effect || edges().any(|(_, edge)| edge.from == at && edge.states != 0);
    let mut late =
        edges().filter(|(_, edge)| edge.states == 0 && edge.from >= branch && is_tied_down(edge.from));
    late.next().map(|(reader, edge)| [branch, edge.from, reader])
}

/// Finds a branch, and an operation that gives one of the rule's values and could only run after it.
fn find_late_result(items: &[Operation<'_>], yielded: &[usize]) -> Option<[usize; 2]> {
    let branch = items.iter().position(|item| item.may_leave_block).filter(|_| !yielded.is_empty())?;
    let group = group(items, branch);
    let mut is_late = Vec::new();
    for (at, item) in items.iter().enumerate() {
        let waits = item.operands.iter().any(|edge| group[edge.from] || is_late[edge.from]);
        is_late.push(if group[at] { at > branch } else { waits || at > branch && item.has_effect });
    }
    yielded.iter().find(|&&at| is_late[at]).map(|&at| [branch, at])
}

/// Marks the operations that the scheduler must keep together with the one at `start`.
fn group(items: &[Operation<'_>], start: usize) -> Vec<bool> {
    let mut group = vec![false; items.len()];
    group[start] = true;
    loop {
        let before = group.clone();
        let (mut needs, mut is_needed) = (group.clone(), group.clone());
        let mut effect_before = false;
        for (index, item) in items.iter().enumerate() {
            for edge in &item.operands {
                needs[index] |= needs[edge.from];
                if edge.states != 0 && (before[index] || before[edge.from]) {
                    (group[index], group[edge.from]) = (true, true);
                }
            }
            needs[index] |= item.has_effect && effect_before;
            effect_before |= before[index] || item.has_effect && needs[index];
        }
        let mut effect_after = false;
        for (index, item) in items.iter().enumerate().rev() {
            is_needed[index] |= item.has_effect && effect_after;
            effect_after |= item.has_effect && is_needed[index] || item.is_ordered && before[index];
            item.operands.iter().for_each(|edge| is_needed[edge.from] |= is_needed[index]);
            group[index] |= needs[index] && is_needed[index];
        }
        if group == before {
            return group;
        }
    }
}
