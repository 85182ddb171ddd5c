//! Takes functions from LLVM IR to the output.
//!
//! The compiler's code is larger than a processor's caches. So a few small functions go through each stage together, and
//! all but the first find its code at hand.

use llvm_reader::{Body, Error, FunctionFlags, GlobalId, Module};
use machine::mir;
use machine::pipeline::{Findings, Pass, Pipeline};
use output::Sink;

use crate::Event;
use crate::code::{self, Listing};
use crate::constant_stores::StoreJoiner;
use crate::debug::{Described, Describer, has_debug_info};
use crate::failure::{Failure, error_in};
use crate::globals::ModuleWriter;
use crate::induction::StrengthReducer;
use crate::requests::Subtargets;
use crate::translate::Translation;

/// What one thread reuses from function to function.
#[derive(Default)]
pub struct FunctionCompiler<'a> {
    /// In the order of the module.
    started: Vec<Started>,
    /// The largest function gets the first, and so on, so that few of them grow large.
    forms: Vec<Forms<'a>>,
    subtargets: Subtargets<'a>,
    stages: Box<Stages>,
}

struct Started {
    id: GlobalId,
    /// The position of its forms.
    forms: usize,
    error: Option<Error>,
}

/// One function, as far as it has got.
#[derive(Default)]
struct Forms<'a> {
    body: Body<'a>,
    function: mir::Function,
    findings: Findings,
    /// It is there from allocation on, if the function has debug information.
    describer: Option<Describer<'a>>,
}

/// The buffers that hold nothing once a function has been through their stage.
#[derive(Default)]
struct Stages {
    strength_reducer: StrengthReducer,
    store_joiner: StoreJoiner,
    translation: Translation,
    pipeline: Pipeline,
    output: code::Buffers,
}

impl<'a> FunctionCompiler<'a> {
    /// Keeps the buffers, and nothing that was learnt of the module.
    pub fn for_another_module<'b>(self) -> FunctionCompiler<'b> {
        let FunctionCompiler { started, forms, mut stages, .. } = self;
        stages.translation.forget_module();
        let keep = |Forms { body, function, findings, .. }| Forms {
            body: Body::for_another_source(body),
            function,
            findings,
            describer: None,
        };
        FunctionCompiler {
            started,
            forms: forms.into_iter().map(keep).collect(),
            subtargets: Subtargets::default(),
            stages,
        }
    }

    /// Takes a few functions through the stages that write nothing.
    pub fn start(&mut self, writer: &'a ModuleWriter<'a>, functions: &[GlobalId]) {
        let (FunctionCompiler { started, forms, subtargets, stages }, unit) = (self, writer.unit);
        let size = |id: GlobalId| (body_bytes(unit.module, id), id);
        let larger_than = |id| functions.iter().filter(|&&other| size(other) > size(id)).count();
        started.clear();
        started.extend(functions.iter().map(|&id| Started { id, forms: larger_than(id), error: None }));
        forms.resize_with(forms.len().max(started.len()), Forms::default);
        let mut each = |stage: &mut dyn FnMut(GlobalId, &mut Forms<'a>) -> Result<(), Error>| {
            for function in started.iter_mut().filter(|function| function.error.is_none()) {
                function.error = stage(function.id, &mut forms[function.forms]).err();
            }
        };
        each(&mut |id, forms| {
            unit.pass_ended("print");
            unit.tell(Event::Function(&unit.module[id].name));
            unit.module.read_body(id, &mut forms.body).map(|()| unit.pass_ended("read"))
        });
        each(&mut |id, forms| stages.translate(writer, subtargets, id, forms));
        let blame = |id, message| error_in(unit.module, id, 0, message);
        each(&mut |id, Forms { function, findings, .. }| {
            let passes = Pass::Select.through(Pass::RepeatedState);
            let outcome = stages.run_passes(passes, writer, function, findings);
            outcome.map(|()| unit.pass_ended("improve machine code")).map_err(|message| blame(id, message))
        });
        each(&mut |id, forms| stages.allocate(writer, id, forms).map_err(|message| blame(id, message)));
    }

    /// Writes one of the functions that were started last, and gives its debug information if it has any.
    pub fn finish(
        &mut self,
        writer: &ModuleWriter,
        id: GlobalId,
        sink: &mut impl Sink,
    ) -> Result<Option<Described>, Error> {
        let started = self.started.iter_mut().find(|started| started.id == id).expect("it has been started");
        started.error.take().map_or(Ok(()), Err)?;
        let outcome = self.stages.finish(writer, id, &mut self.forms[started.forms], sink);
        outcome.map_err(|Failure { message, location }| error_in(writer.unit.module, id, location, message))
    }
}

impl Stages {
    fn translate<'a>(
        &mut self,
        writer: &'a ModuleWriter<'a>,
        subtargets: &mut Subtargets<'a>,
        id: GlobalId,
        forms: &mut Forms,
    ) -> Result<(), Error> {
        let (unit, Forms { body, function, .. }) = (writer.unit, forms);
        let subtarget = subtargets.of(&unit.requests, unit.module, id, body)?;
        if subtarget.mode.optimize && !subtarget.mode.is_small() {
            self.strength_reducer.run(unit.target, unit.module, body);
        }
        function.clear();
        if subtarget.mode.optimize {
            self.store_joiner.run(unit.description, unit.module, body);
            function.forbids_merging = forbids_merging(body);
        }
        self.translation.run(unit, Some(writer.machine), id, body, subtarget, function)?;
        unit.pass_ended("build");
        Ok(())
    }

    fn allocate<'a>(
        &mut self,
        writer: &'a ModuleWriter<'a>,
        id: GlobalId,
        forms: &mut Forms<'a>,
    ) -> Result<(), String> {
        let (unit, Forms { body, function, findings, describer }) = (writer.unit, forms);
        let files = writer.source_files.as_ref().filter(|_| has_debug_info(unit.module, id));
        *describer = files.map(|files| Describer::new(unit, writer.machine, files, id));
        if let Some(describer) = describer {
            describer.before_allocation(body, function, &findings.flow);
        }
        self.run_passes([Pass::Allocate], writer, function, findings)?;
        if let Some(describer) = describer {
            describer.after_allocation(body, function, &findings.flow);
        }
        unit.pass_ended("allocate registers");
        Ok(())
    }

    fn finish(
        &mut self,
        writer: &ModuleWriter,
        global: GlobalId,
        forms: &mut Forms,
        sink: &mut impl Sink,
    ) -> Result<Option<Described>, Failure> {
        let (unit, Forms { body, function, findings, describer }) = (writer.unit, forms);
        self.run_passes([Pass::Layout], writer, function, findings)?;
        unit.pass_ended("lay out");
        self.run_passes([Pass::DelaySlots, Pass::LongBranches], writer, function, findings)?;
        if unit.observer.is_some() {
            self.pipeline.counts().for_each(|(name, count)| unit.tell(Event::Counted(name, count)));
        }
        unit.pass_ended("delay slots and long branches");
        let (Findings { flow, frame }, lines) = (findings, self.pipeline.lines());
        let (marks, described) =
            describer.take().map(|it| it.finish(body, function, frame, flow, lines)).unzip();
        let source = unit.module[global].function().expect("only functions have bodies");
        let listing = Listing { global, source, body, function, flow, frame, lines, marks: marks.as_ref() };
        listing.write(writer, &mut self.output, sink)?;
        Ok(described)
    }

    /// Shows the result of each pass to the observer, and in a debug build verifies it.
    fn run_passes(
        &mut self,
        passes: impl IntoIterator<Item = Pass>,
        writer: &ModuleWriter,
        function: &mut mir::Function,
        findings: &mut Findings,
    ) -> Result<(), String> {
        let (unit, machine, pipeline) = (writer.unit, writer.machine, &mut self.pipeline);
        for pass in passes {
            pipeline.run(pass, machine, function, findings)?;
            if let Some(observer) = unit.observer {
                let global_name = &|symbol| unit.symbols.source_name(symbol).to_owned();
                let body = pipeline.body(pass, &findings.flow);
                observer(Event::Machine(
                    pass,
                    &machine::text::Listing { machine, function, body, global_name },
                ));
            }
            debug_assert_eq!(
                pipeline.verify(pass, machine, function, &findings.flow),
                Ok(()),
                "after the pass `{}`",
                pass.name()
            );
        }
        Ok(())
    }
}

/// How long the source of a global's body is.
pub fn body_bytes(module: &Module, id: GlobalId) -> usize {
    let body = module[id].function().and_then(|function| function.body);
    body.map_or(0, |body| (body.end - body.start) as usize)
}

/// Whether someone has to tell an instruction from its equals by its address.
fn forbids_merging(body: &Body) -> bool {
    !body.pc_sections.is_empty()
        || body.pool.calls().iter().any(|call| call.flags.contains(FunctionFlags::NOMERGE))
}
