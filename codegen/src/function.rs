//! Takes one function from LLVM IR to the output.

use llvm_reader::{Body, Error, FunctionFlags, GlobalId, Op};
use machine::mir;
use machine::pipeline::{Finished, Pass, Pipeline};
use machine::target::TargetMachine;
use output::Sink;

use crate::code::{self, Listing};
use crate::constant_stores::StoreJoiner;
use crate::debug::{Described, Describer, has_debug_info};
use crate::failure::{Failure, error_in};
use crate::globals::ModuleWriter;
use crate::induction::StrengthReducer;
use crate::requests::Subtargets;
use crate::translate::Translation;
use crate::{Event, Unit};

/// What one thread reuses from function to function.
#[derive(Default)]
pub struct FunctionCompiler<'a> {
    body: Body<'a>,
    subtargets: Subtargets<'a>,
    strength_reducer: StrengthReducer,
    store_joiner: StoreJoiner,
    /// The large ones are boxed, since all of this is moved from module to module.
    translation: Box<Translation>,
    function: mir::Function,
    pipeline: Box<Pipeline>,
    output: code::Buffers,
}

impl<'a> FunctionCompiler<'a> {
    /// Keeps the buffers, and nothing that was learnt of the module.
    pub fn for_another_module<'b>(self) -> FunctionCompiler<'b> {
        let FunctionCompiler {
            body,
            strength_reducer,
            store_joiner,
            mut translation,
            function,
            pipeline,
            output,
            ..
        } = self;
        translation.forget_module();
        let (body, subtargets) = (body.for_another_source(), Subtargets::default());
        FunctionCompiler {
            body,
            subtargets,
            strength_reducer,
            store_joiner,
            translation,
            function,
            pipeline,
            output,
        }
    }

    /// Gives the function's debug information, if it has any.
    pub fn compile(
        &mut self,
        writer: &'a ModuleWriter<'a>,
        id: GlobalId,
        sink: &mut impl Sink,
    ) -> Result<Option<Described>, Error> {
        let unit = writer.unit;
        unit.pass_ended("print");
        unit.tell(Event::Function(&unit.module[id].name));
        unit.module.read_body(id, &mut self.body)?;
        unit.pass_ended("read");
        let subtarget = self.subtargets.of(&unit.requests, unit.module, id, &self.body)?;
        if subtarget.mode.optimize && !subtarget.mode.is_small() {
            self.strength_reducer.run(unit.target, unit.module, &mut self.body);
        }
        self.function.clear();
        if subtarget.mode.optimize {
            self.store_joiner.run(unit.description, unit.module, &mut self.body);
            self.function.forbids_merging = forbids_merging(&self.body);
        }
        self.translation.run(unit, Some(writer.machine), id, &self.body, subtarget, &mut self.function)?;
        unit.pass_ended("build");
        self.finish(writer, id, sink)
            .map_err(|Failure { message, location }| error_in(unit.module, id, location, message))
    }

    /// Runs the passes over machine IR, and writes the result.
    fn finish(
        &mut self,
        writer: &ModuleWriter,
        global: GlobalId,
        sink: &mut impl Sink,
    ) -> Result<Option<Described>, Failure> {
        let FunctionCompiler { body, function, pipeline, .. } = self;
        let (unit, machine) = (writer.unit, writer.machine);
        run_passes(Pass::Select.through(Pass::RepeatedState), pipeline, unit, machine, function)?;
        unit.pass_ended("improve machine code");
        let files = writer.source_files.as_ref().filter(|_| has_debug_info(unit.module, global));
        let mut describer = files.map(|files| Describer::new(unit, machine, files, global, body));
        if let Some(describer) = &mut describer {
            describer.before_allocation(function, pipeline.flow());
        }
        run_passes([Pass::Allocate], pipeline, unit, machine, function)?;
        if let Some(describer) = &mut describer {
            describer.after_allocation(function, pipeline.flow());
        }
        unit.pass_ended("allocate registers");
        run_passes([Pass::Layout], pipeline, unit, machine, function)?;
        unit.pass_ended("lay out");
        run_passes([Pass::DelaySlots, Pass::LongBranches], pipeline, unit, machine, function)?;
        if unit.observer.is_some() {
            pipeline.counts().for_each(|(name, count)| unit.tell(Event::Counted(name, count)));
        }
        unit.pass_ended("delay slots and long branches");
        let Finished { flow, frame, lines } = pipeline.finished();
        let (marks, described) = describer.map(|it| it.finish(function, frame, flow, lines)).unzip();
        let source = unit.module[global].function().expect("only functions have bodies");
        let listing = Listing { global, source, body, function, flow, frame, lines, marks: marks.as_ref() };
        listing.write(writer, &mut self.output, sink)?;
        Ok(described)
    }
}

/// Whether someone has to tell an instruction from its equals by its address.
fn forbids_merging(body: &Body) -> bool {
    body.insts.iter().any(|inst| match inst.op {
        _ if inst.pcsections.is_some() => true,
        Op::Call(call) | Op::Invoke { call, .. } => body[call].flags.contains(FunctionFlags::NOMERGE),
        _ => false,
    })
}

/// Shows the result of each pass to the observer, and in a debug build verifies it.
fn run_passes(
    passes: impl IntoIterator<Item = Pass>,
    pipeline: &mut Pipeline,
    unit: &Unit,
    machine: &TargetMachine,
    function: &mut mir::Function,
) -> Result<(), String> {
    for pass in passes {
        pipeline.run(pass, machine, function)?;
        if let Some(observer) = unit.observer {
            let global_name = &|symbol| unit.symbols.source_name(symbol).to_owned();
            let listing =
                machine::text::Listing { machine, function, body: pipeline.body(pass), global_name };
            observer(Event::Machine(pass, &listing));
        }
        debug_assert_eq!(
            pipeline.verify(pass, machine, function),
            Ok(()),
            "after the pass `{}`",
            pass.name()
        );
    }
    Ok(())
}
