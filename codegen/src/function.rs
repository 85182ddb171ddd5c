//! Takes one function from LLVM IR to the output.

use llvm_reader::{Body, Error, GlobalId};
use machine::mir;
use machine::pipeline::{Finished, Pass, Pipeline};
use machine::target::TargetMachine;

use crate::debug::{Describer, has_debug_info};
use crate::failure::Failure;
use crate::print::{FunctionPrinter, Listing, Printer, Text};
use crate::requests::Subtargets;
use crate::translate::Translation;
use crate::{Event, Unit};

/// What one thread reuses from function to function.
#[derive(Default)]
pub struct FunctionCompiler<'a> {
    body: Body<'a>,
    subtargets: Subtargets<'a>,
    translation: Translation,
    function: mir::Function,
    pipeline: Pipeline,
    printer: FunctionPrinter,
}

impl<'a> FunctionCompiler<'a> {
    pub fn compile(&mut self, printer: &'a Printer<'a>, id: GlobalId, text: &mut Text) -> Result<(), Error> {
        let unit = printer.unit;
        unit.pass_ended("print");
        unit.tell(Event::Function(&unit.module[id].name));
        unit.module.read_body(id, &mut self.body)?;
        unit.pass_ended("read");
        let subtarget = self.subtargets.of(unit, id, &self.body)?;
        self.function.clear();
        self.translation.run(unit, id, &self.body, subtarget, &mut self.function)?;
        unit.pass_ended("build");
        self.finish(printer, id, text)
            .map_err(|Failure { message, location }| unit.error_in(id, location, message))
    }

    /// Runs the passes over machine IR, and prints the result.
    fn finish(&mut self, printer: &Printer, global: GlobalId, text: &mut Text) -> Result<(), Failure> {
        let FunctionCompiler { body, function, pipeline, .. } = self;
        let (unit, machine) = (printer.unit, printer.machine);
        run_passes(Pass::Select.through(Pass::RepeatedState), pipeline, unit, machine, function)?;
        unit.pass_ended("improve machine code");
        let mut describer = has_debug_info(unit.module, global)
            .then(|| Describer::start((unit, machine), (global, body), function, pipeline.flow()));
        run_passes([Pass::Allocate], pipeline, unit, machine, function)?;
        if let Some(describer) = &mut describer {
            describer.allocated(function, pipeline.flow());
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
        let marks = describer.map(|it| it.finish((machine, frame, flow), function, lines, text));
        let source = unit.module[global].function().expect("only functions have bodies");
        let listing = Listing { global, source, body, function, flow, frame, lines, marks: marks.as_ref() };
        self.printer.print(printer, &listing, text)
    }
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
            let global_name = &|symbol| unit.source_name(symbol).to_owned();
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
