//! Gives each instruction its source line and its scope, and gives the sink the labels and the rows of the line table.

use llvm_reader::{Body, GlobalId};
use output::{Sink, SourceLine};

use super::address::{Position, code_label};
use super::files::SourceFiles;
use super::scopes::{Row, Scopes};
use machine::mir::Line;
use machine::target::TargetMachine;

/// What goes between the instructions of a function.
pub struct Marks<'a> {
    files: &'a SourceFiles<'a>,
    function: GlobalId,
    /// The line of the function's head.
    first: Row,
    /// For each instruction, the row that it starts, if any.
    rows: Vec<Option<Row>>,
    prologue_end: Option<usize>,
    /// For each position, whether the DWARF refers to it.
    labelled: Vec<bool>,
}

impl<'a> Marks<'a> {
    pub(super) fn new(files: &'a SourceFiles<'a>, function: GlobalId, first: Row) -> Self {
        Marks { files, function, first, rows: Vec::new(), prologue_end: None, labelled: Vec::new() }
    }

    /// Finds the row of each instruction, and the ranges of each scope.
    ///
    /// What the allocator and the frame added goes with the next instruction that has a location, within a block.
    /// A delay slot goes with its jump, because a debugger looks there for the line of a call.
    pub(super) fn locate(
        &mut self,
        machine: &TargetMachine,
        body: &Body,
        lines: &[Line],
        scopes: &mut Scopes,
    ) {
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
        self.labelled = vec![false; 2 * rows.len() + 1];
        (self.rows, self.prologue_end) = (rows, prologue_end);
        scopes.all.iter().flat_map(|scope| &scope.ranges).for_each(|&range| self.label(range));
    }

    pub(super) fn label(&mut self, (start, end): (Position, Position)) {
        (self.labelled[start as usize], self.labelled[end as usize]) = (true, true);
    }

    pub fn write_start(&self, sink: &mut impl Sink) {
        self.write_label(sink, 0);
        self.write_row(sink, self.first, false);
    }

    pub fn write_before(&self, sink: &mut impl Sink, inst: usize) {
        if inst > 0 {
            self.write_label(sink, 2 * inst);
        }
        if let Some(row) = self.rows[inst] {
            self.write_row(sink, row, self.prologue_end == Some(inst));
        }
    }

    pub fn write_after(&self, sink: &mut impl Sink, inst: usize) {
        self.write_label(sink, 2 * inst + 1);
        if inst + 1 == self.rows.len() {
            self.write_label(sink, 2 * inst + 2);
        }
    }

    fn write_label(&self, sink: &mut impl Sink, position: usize) {
        if self.labelled[position] {
            sink.label(code_label(self.function, position as Position).into());
        }
    }

    fn write_row(&self, sink: &mut impl Sink, Row { file, line, column }: Row, ends_prologue: bool) {
        sink.source_line(SourceLine { file: self.files.number(file), line, column, ends_prologue });
    }
}
