//! Describes one function. The pipeline calls it on either side of register allocation, and when the code is final.

use gimli::write::Expression;
use llvm_reader::{Body, GlobalId, MetadataRef, Module};

use super::bindings::Bindings;
use super::fields::{self, Fields};
use super::files::SourceFiles;
use super::lines::Marks;
use super::numbering::Numbering;
use super::places::{Allocated, Virtual};
use super::recipe::compose;
use super::scopes::{Row, Scope, Scopes};
use super::tracking::{List, Tracker};
use crate::Unit;
use machine::flow::Flow;
use machine::frame::Frame;
use machine::mir::Function;
use machine::mir::Line;
use machine::target::TargetMachine;

/// An entry of a location list has at most 65,535 bytes, and no operation that we write has more than 18.
const MAX_LISTED_OPERATIONS: usize = u16::MAX as usize / 18;

/// What the DWARF has to say about one function.
pub struct Described {
    pub global: GlobalId,
    pub scopes: Vec<Scope>,
    pub variables: Vec<LocatedVariable>,
}

pub struct LocatedVariable {
    pub node: MetadataRef,
    /// An index into the function's scopes.
    pub scope: usize,
    pub location: Location,
}

pub enum Location {
    Lost,
    Fixed(Expression),
    Listed(List),
}

pub struct Describer<'a> {
    unit: &'a Unit<'a>,
    machine: &'a TargetMachine<'a>,
    global: GlobalId,
    marks: Marks<'a>,
    scopes: Scopes<'a>,
    bindings: Bindings,
    before: Option<Virtual>,
    numbering: Option<Numbering>,
}

/// Whether a function is to be described.
#[inline]
pub fn has_debug_info(module: &Module, global: GlobalId) -> bool {
    module[global].dbg.first().is_some_and(|&node| {
        let units = Fields::of(module, module.named_metadata("llvm.dbg.cu"));
        let own = Fields::read(module, node).node("unit");
        own.is_some_and(|own| fields::is_wanted(module, own) && units.nodes().any(|unit| unit == own))
    })
}

impl<'a> Describer<'a> {
    pub fn new(
        unit: &'a Unit<'a>,
        machine: &'a TargetMachine<'a>,
        files: &'a SourceFiles<'a>,
        global: GlobalId,
    ) -> Self {
        let node = unit.module[global].dbg[0];
        let fields = Fields::read(unit.module, node);
        let line = fields.number("scopeLine").or(fields.number("line")).unwrap_or(0);
        let marks = Marks::new(files, global, Row { file: fields.node("file"), line, column: 0 });
        let (scopes, bindings) = (Scopes::new(unit.module, node), Bindings::default());
        Describer { unit, machine, global, marks, scopes, bindings, before: None, numbering: None }
    }

    /// If any variable moves, this notes which virtual registers each instruction has, so that they can be followed.
    pub fn before_allocation(&mut self, body: &Body, function: &mut Function, flow: &Flow) {
        self.bindings = Bindings::read(self.unit, body, function, &mut self.scopes);
        self.before = (!self.bindings.changes.is_empty()).then(|| {
            let mut before = Virtual::note(self.machine, function, flow);
            for recipe in self.bindings.all.iter_mut().filter_map(|binding| binding.recipe.as_mut()) {
                recipe.rename(|vreg| before.follow(function, vreg));
            }
            before
        });
    }

    pub fn after_allocation(&mut self, body: &Body, function: &mut Function, flow: &Flow) {
        self.numbering =
            self.before.take().map(|before| Numbering::new(before, body, &self.bindings, function, flow));
    }

    /// Gives what has to be written among the lines, and the description of the function.
    pub fn finish(
        mut self,
        body: &Body,
        function: &Function,
        frame: &Frame,
        flow: &Flow,
        lines: &[Line],
    ) -> (Marks<'a>, Described) {
        let (machine, mut marks) = (self.machine, self.marks);
        let (code, bindings) = (Allocated { machine, function, frame }, &self.bindings);
        let mut lists = Vec::new().into_iter();
        if let Some(numbering) = &self.numbering {
            lists = Tracker::run(&code, numbering, bindings, flow, lines).into_iter();
        }
        marks.locate(machine, body, lines, &mut self.scopes);
        let scopes = self.scopes.all;
        let mut variables = Vec::new();
        for variable in &bindings.variables {
            let (list, ranges) = (lists.next().unwrap_or_default(), &scopes[variable.scope].ranges);
            let location = match &variable.fixed {
                Some(fixed) => {
                    let pieces = fixed.iter().map(|&id| &bindings.all[id as usize]);
                    let pieces = pieces.filter_map(|it| Some((it.piece, it.recipe.as_ref()?)));
                    Location::Fixed(compose(variable.whole, pieces, |recipe, bits, out| {
                        code.write(recipe, &[], bits, out)
                    }))
                }
                None => clip(list, ranges, &mut marks),
            };
            variables.push(LocatedVariable { node: variable.node, scope: variable.scope, location });
        }
        (marks, Described { global: self.global, scopes, variables })
    }
}

/// Keeps what matters inside the ranges of a variable's scope.
fn clip(mut list: List, ranges: &[(u32, u32)], marks: &mut Marks) -> Location {
    list.retain(|(start, end, location)| {
        let next = ranges.get(ranges.partition_point(|range| range.1 <= *start));
        next.is_some_and(|range| range.0 < *end) && location.next_index() <= MAX_LISTED_OPERATIONS
    });
    match &mut list[..] {
        [] => Location::Lost,
        [(start, end, location)] if *start <= ranges[0].0 && ranges[ranges.len() - 1].1 <= *end => {
            Location::Fixed(std::mem::take(location))
        }
        _ => {
            list.iter().for_each(|&(start, end, _)| marks.label((start, end)));
            // Lists are kept until the module ends, and a copy has none of the spare capacity that growing left.
            Location::Listed(list.clone())
        }
    }
}
