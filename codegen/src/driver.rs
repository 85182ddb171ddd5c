//! Compiles a module. Its globals are cut into batches that depend only on the input, the batches are
//! compiled on any thread, and their text is written in order: so the output never depends on the threads.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use dag_core::Target;
use llvm_reader::{Body, Error, GlobalId, Linkage, Module, Span};

use crate::debug::Collector;
use crate::machine::Machine;
use crate::pipeline::Pipeline;
use crate::print::{Printer, Text};
use crate::requests::Subtargets;
use crate::{Event, Observer, Options, Unit, build, mir};

/// About how many bytes of source make a batch, and how many a global without a body counts for.
const BATCH_WEIGHT: usize = 32 << 10;
const GLOBAL_WEIGHT: usize = 64;
const THREAD_STACK: usize = 16 << 20;

/// Why a function or variable can't be printed.
pub struct Failure {
    pub message: String,
    /// Where in the source, or 0 for the global as a whole.
    pub location: u32,
}

impl From<String> for Failure {
    fn from(message: String) -> Failure {
        Failure { message, location: 0 }
    }
}

/// Writes the module's assembly to `out`, and gives the warnings. After an error, what has been written is of no use.
/// With an observer, it works on one thread.
pub fn compile(
    module: &Module,
    target: &Target,
    options: &Options,
    observer: Option<Observer>,
    out: &mut dyn Write,
) -> Result<Vec<Error>, Vec<Error>> {
    let description = &target.description;
    if let Some(finisher) = &description.finisher {
        let message = format!(
            "the target `{}` needs the finisher `{}`, which is not built in",
            description.name, finisher.name
        );
        return Err(vec![Error { span: Span::default(), message, help: None }]);
    }
    let unit = Unit::new(module, target, options, observer)?;
    let machine = Machine::new(target, unit.requests.subtarget.mode);
    let printer = Printer::new(&unit, &machine);

    unit.pass_ended("prepare the module");

    let mut errors = Vec::new();
    let mut write = |batch: Output| {
        errors.extend(batch.errors);
        if errors.is_empty()
            && let Err(error) = out.write_all(&batch.text.bytes)
        {
            let message = format!("the assembly can't be written: {error}");
            errors.push(Error { span: Span::default(), message, help: None });
        }
    };
    let (mut start, mut end) = (Output::default(), Output::default());
    printer.file_start(&mut start.text);
    write(start);
    let mut collector = Collector::new(&unit);
    compile_batches(&printer, &batches(module), &mut |mut batch: Output| {
        if let Some(collector) = &mut collector {
            collector.take(&mut batch.text);
        }
        write(batch);
    });
    end.errors.extend(collector.and_then(|collector| collector.finish(&mut end.text).err()));
    printer.file_end(&mut end.text);
    write(end);
    unit.pass_ended("print");
    if errors.is_empty() { Ok(unit.take_warnings()) } else { Err(errors) }
}

#[derive(Default)]
struct Output {
    text: Text,
    errors: Vec<Error>,
}

fn batches<'a>(module: &'a Module) -> Vec<&'a [GlobalId]> {
    let mut weight = 0;
    let ends_batch = |&global: &GlobalId| {
        let body = module[global].function().and_then(|function| function.body);
        weight += GLOBAL_WEIGHT + body.map_or(0, |body| (body.end - body.start) as usize);
        weight >= BATCH_WEIGHT && std::mem::take(&mut weight) > 0
    };
    module.source_order.split_inclusive(ends_batch).collect()
}

fn compile_batches<'a>(printer: &'a Printer<'a>, batches: &[&[GlobalId]], write: &mut impl FnMut(Output)) {
    let threads = match printer.unit.options.threads {
        _ if printer.unit.observer.is_some() => 1,
        0 => std::thread::available_parallelism().map_or(1, usize::from),
        threads => threads,
    };
    let threads = threads.min(batches.len());
    let pool = (threads > 1)
        .then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(THREAD_STACK).build());
    let Some(Ok(pool)) = pool else {
        let mut worker = Worker::default();
        return batches.iter().for_each(|batch| write(worker.compile(printer, batch)));
    };
    let next = &AtomicUsize::new(0);
    let (sender, receiver) = mpsc::sync_channel(threads * 4);
    pool.in_place_scope(|scope| {
        for sender in vec![sender; threads] {
            scope.spawn(move |_| {
                let mut worker = Worker::default();
                loop {
                    let index = next.fetch_add(1, Ordering::Relaxed);
                    let Some(batch) = batches.get(index) else { break };
                    if sender.send((index, worker.compile(printer, batch))).is_err() {
                        break;
                    }
                }
            });
        }
        let (mut early, mut written) = (BTreeMap::new(), 0);
        for (index, output) in receiver {
            early.insert(index, output);
            while let Some(output) = early.remove(&written) {
                write(output);
                written += 1;
            }
        }
    });
}

/// What one thread reuses from function to function.
#[derive(Default)]
struct Worker<'a> {
    body: Body<'a>,
    subtargets: Subtargets<'a>,
    builder: build::Context,
    function: mir::Function,
    pipeline: Pipeline,
}

impl<'a> Worker<'a> {
    fn compile(&mut self, printer: &'a Printer<'a>, batch: &[GlobalId]) -> Output {
        let mut output = Output::default();
        for &id in batch {
            output.errors.extend(self.compile_global(printer, id, &mut output.text).err());
        }
        output
    }

    fn compile_global(
        &mut self,
        printer: &'a Printer<'a>,
        id: GlobalId,
        text: &mut Text,
    ) -> Result<(), Error> {
        let (unit, global) = (printer.unit, &printer.unit.module[id]);
        let locate = |Failure { message, location }| unit.error_in(id, location, message);
        let defined = !global.is_declaration() && global.linkage != Linkage::AvailableExternally;
        let Some(source) = global.function().filter(|_| defined) else {
            return printer.global(text, id).map_err(|message| locate(message.into()));
        };
        unit.pass_ended("print");
        unit.tell(Event::Function(&global.name));
        unit.module.read_body(id, &mut self.body)?;
        unit.pass_ended("read");
        let subtarget = self.subtargets.of(unit, id, &self.body)?;
        self.function.clear();
        self.builder.build(unit, id, &self.body, subtarget, &mut self.function)?;
        self.pipeline.run(printer, (id, source, &self.body), &mut self.function, text).map_err(locate)
    }
}
