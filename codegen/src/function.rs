//! Takes one function from LLVM IR to the output.

use llvm_reader::{Body, Error, GlobalId};
use machine::mir;
use machine::pipeline::{Counter, Finished, Pipeline};

use crate::Event;
use crate::debug::{Describer, has_debug_info};
use crate::failure::Failure;
use crate::print::{FunctionPrinter, Listing, Printer, Text};
use crate::requests::Subtargets;
use crate::translate::Translation;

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
        let tell_count = |name, count| unit.tell(Event::Counted(name, count));
        let count: Option<Counter> = unit.observer.is_some().then_some(&tell_count);
        pipeline.prepare(machine, function);
        unit.pass_ended("improve machine code");
        let mut describer = has_debug_info(unit.module, global)
            .then(|| Describer::start((unit, machine), (global, body), function, pipeline.flow()));
        pipeline.allocate(machine, function, count)?;
        if let Some(describer) = &mut describer {
            describer.allocated(function, pipeline.flow());
        }
        unit.pass_ended("allocate registers");
        pipeline.lay_out(machine, function)?;
        unit.pass_ended("lay out");
        pipeline.finish(machine, function, count)?;
        unit.pass_ended("delay slots and long branches");
        let Finished { flow, frame, lines } = pipeline.finished();
        let marks = describer.map(|it| it.finish((machine, frame, flow), function, lines, text));
        let source = unit.module[global].function().expect("only functions have bodies");
        let listing = Listing { global, source, body, function, flow, frame, lines, marks: marks.as_ref() };
        self.printer.print(printer, &listing, text)
    }
}
