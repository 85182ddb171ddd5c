//! Describes one function. The pipeline calls it on either side of register allocation, and when the code is final.

use llvm_reader::{Body, GlobalId, MetadataRef, Module};

use super::bindings::Bindings;
use super::bytes::Bytes;
use super::fields::{self, Fields};
use super::lines::Marks;
use super::numbering::Numbering;
use super::places::{Allocated, Virtual};
use super::recipe::compose;
use super::scopes::{Row, Scope, Scopes};
use super::tracking::{List, Tracker};
use crate::Unit;
use crate::print::Text;
use machine::flow::Flow;
use machine::frame::Frame;
use machine::mir::Function;
use machine::mir::Line;
use machine::target::TargetMachine;

pub struct Described {
    pub global: GlobalId,
    pub scopes: Vec<Scope>,
    /// Each with its scope.
    pub variables: Vec<(MetadataRef, usize, Location)>,
}

pub enum Location {
    Lost,
    Fixed(Bytes),
    Listed(List),
}

pub struct Describer<'a> {
    unit: &'a Unit<'a>,
    global: GlobalId,
    body: &'a Body<'a>,
    head: Row,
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
    /// Just before allocation.
    pub fn start(
        (unit, machine): (&'a Unit<'a>, &TargetMachine),
        (global, body): (GlobalId, &'a Body<'a>),
        function: &mut Function,
        flow: &Flow,
    ) -> Self {
        let node = unit.module[global].dbg[0];
        let fields = Fields::read(unit.module, node);
        let line = fields.number("scopeLine").or(fields.number("line")).unwrap_or(0);
        let head = Row { file: fields.node("file"), line, column: 0 };
        let mut scopes = Scopes::new(unit.module, node);
        let mut bindings = Bindings::read(unit, body, function, &mut scopes);
        let before = (!bindings.changes.is_empty()).then(|| {
            let mut before = Virtual::note(machine, function, flow);
            for recipe in bindings.all.iter_mut().filter_map(|binding| binding.recipe.as_mut()) {
                recipe.rename(|vreg| before.follow(function, vreg));
            }
            before
        });
        Describer { unit, global, body, head, scopes, bindings, before, numbering: None }
    }

    pub fn allocated(&mut self, function: &mut Function, flow: &Flow) {
        self.numbering = self
            .before
            .take()
            .map(|before| Numbering::new(before, self.body, &self.bindings, function, flow));
    }

    /// Leaves the description with `text`, and gives what has to be printed among the lines.
    pub fn finish(
        mut self,
        (machine, frame, flow): (&TargetMachine, &Frame, &Flow),
        function: &Function,
        lines: &[Line],
        text: &mut Text,
    ) -> Marks {
        let (code, bindings) = (Allocated { unit: self.unit, machine, function, frame }, &self.bindings);
        let mut lists = Vec::new().into_iter();
        if let Some(numbering) = &self.numbering {
            lists = Tracker::run(&code, numbering, bindings, flow, lines).into_iter();
        }
        let mut marks = Marks::new(machine, self.body, lines, self.head, &mut self.scopes);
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
            variables.push((variable.node, variable.scope, location));
        }
        text.debug.functions.push(Described { global: self.global, scopes, variables });
        marks
    }
}

/// Keeps what matters inside the ranges of a variable's scope.
fn clip(mut list: List, ranges: &[(u32, u32)], marks: &mut Marks) -> Location {
    list.retain(|(start, end, location)| {
        let next = ranges.get(ranges.partition_point(|range| range.1 <= *start));
        next.is_some_and(|range| range.0 < *end) && location.len() <= u16::MAX.into()
    });
    match &mut list[..] {
        [] => Location::Lost,
        [(start, end, location)] if *start <= ranges[0].0 && ranges[ranges.len() - 1].1 <= *end => {
            Location::Fixed(std::mem::take(location))
        }
        _ => {
            list.iter().for_each(|&(start, end, _)| marks.label((start, end)));
            Location::Listed(list)
        }
    }
}
