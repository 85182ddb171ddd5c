//! Gives each instruction its source line and its scope, and prints the labels and `.loc` directives.

use llvm_reader::Body;

use super::bytes::Position;
use super::scopes::{Row, Scopes};
use crate::print::Text;
use crate::print::text::put;
use machine::mir::Line;
use machine::target::TargetMachine;

/// What goes between the instructions of a function.
pub struct Marks {
    /// The line of the function's head.
    first: Row,
    /// For each instruction that starts a row.
    rows: Vec<Option<Row>>,
    prologue_end: Option<usize>,
    /// For each position.
    labelled: Vec<bool>,
}

impl Marks {
    /// What the allocator and the frame added goes with the next instruction that has a location, within a block.
    /// A delay slot goes with its jump, because a debugger looks there for the line of a call.
    pub(super) fn new(
        machine: &TargetMachine,
        body: &Body,
        lines: &[Line],
        first: Row,
        scopes: &mut Scopes,
    ) -> Marks {
        let (mut rows, mut prologue_end, mut last) = (Vec::new(), None, None);
        let (mut waiting, mut in_slot) = (None, false);
        for line in lines {
            let inst = match line {
                Line::Inst(inst) => inst,
                Line::Label(_) => {
                    (waiting, last) = (prologue_end.map(|_| rows.len()), None);
                    continue;
                }
                _ => continue,
            };
            let here = rows.len();
            rows.push(None);
            if std::mem::replace(&mut in_slot, machine.has_delay_slot(inst)) {
                continue;
            }
            let source = body.insts.binary_search_by_key(&inst.location, |inst| inst.offset).ok();
            let located = source.and_then(|at| scopes.locate(body.insts[at].dbg?));
            let Some((scope, row)) = located.filter(|(_, row)| row.line != 0 || prologue_end.is_some())
            else {
                waiting = waiting.or(prologue_end.map(|_| here));
                continue;
            };
            let at = waiting.take().unwrap_or(here);
            scopes.enter(scope, 2 * at as Position);
            if last.replace(row) != Some(row) {
                rows[at] = Some(row);
            }
            prologue_end.get_or_insert(at);
        }
        scopes.finish(2 * rows.len() as Position);
        let mut marks = Marks { first, labelled: vec![false; 2 * rows.len() + 1], rows, prologue_end };
        scopes.all.iter().flat_map(|scope| &scope.ranges).for_each(|&range| marks.label(range));
        marks
    }

    pub(super) fn label(&mut self, (start, end): (Position, Position)) {
        (self.labelled[start as usize], self.labelled[end as usize]) = (true, true);
    }

    pub fn print_start(&self, text: &mut Text, prefix: &str) {
        self.print_label(text, prefix, 0);
        print_row(text, self.first, false);
    }

    pub fn print_before(&self, text: &mut Text, prefix: &str, inst: usize) {
        if inst > 0 {
            self.print_label(text, prefix, 2 * inst);
        }
        if let Some(row) = self.rows[inst] {
            print_row(text, row, self.prologue_end == Some(inst));
        }
    }

    pub fn print_after(&self, text: &mut Text, prefix: &str, inst: usize) {
        self.print_label(text, prefix, 2 * inst + 1);
        if inst + 1 == self.rows.len() {
            self.print_label(text, prefix, 2 * inst + 2);
        }
    }

    fn print_label(&self, text: &mut Text, prefix: &str, position: usize) {
        if self.labelled[position] {
            put!(text, prefix, "at", position, ":\n");
        }
    }
}

fn print_row(text: &mut Text, row: Row, ends_prologue: bool) {
    put!(text, "\t.loc ");
    text.debug.files.push((text.bytes.len(), row.file));
    put!(text, " ", row.line, " ", row.column, if ends_prologue { " prologue_end\n" } else { "\n" });
}
