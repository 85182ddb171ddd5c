//! Compiles a module. Its globals are cut into batches that depend only on the input, the batches are
//! compiled on any thread, and their parts are joined in order: so the output never depends on the threads.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::{iter, thread};

use dag_core::Target;
use llvm_reader::{Error, Global, GlobalId, Linkage, Module};
use output::Sink;
use output::gnu::{Syntax, Text};
use smallvec::SmallVec;

use crate::debug::{Described, write_dwarf};
use crate::failure::error_in;
use crate::function::{FunctionCompiler, body_bytes};
use crate::globals::ModuleWriter;
use crate::requests::Requests;
use crate::{Level, Observer, Options, Unit};
use machine::target::TargetMachine;

/// A batch has about this share of the module's source, but within these numbers of bytes. Small ones keep the threads
/// equally busy, and large ones leave less to join.
const BATCH_SHARE: usize = 8;
const BATCH_WEIGHTS: RangeInclusive<usize> = 32 << 10..=256 << 10;
/// The bytes of source that a global without a body counts for.
const GLOBAL_WEIGHT: usize = 64;
/// Each thread spends several milliseconds on filling its own buffers and caches, which is wasted in a parallel build.
/// So by default there is one for every so many bytes of source, which are about 40 ms of work. At `-O0` it takes twice as many.
const THREAD_WEIGHT: usize = 1 << 20;
/// So many functions, with so many bytes of source, go through each stage together. More would gain little, and cost memory.
const GROUP_FUNCTIONS: usize = 16;
const GROUP_BYTES: usize = 48 << 10;
const THREAD_STACK: usize = 16 << 20;

/// The module's assembly, and the warnings. The target must have all the usual capabilities.
pub fn compile_to_text(
    module: &Module,
    target: &Target,
    options: &Options,
    observer: Option<Observer>,
) -> Result<(String, Vec<Error>), Vec<Error>> {
    let (syntax, mut text) = (Syntax::new(target), Vec::new());
    let join = |part: Text| text.extend_from_slice(part.as_bytes());
    let warnings = compile(module, target, options, observer, |_| Text::new(&syntax), join)?;
    Ok((String::from_utf8(text).expect("bytes outside UTF-8 are escaped"), warnings))
}

/// Gives the parts of the output to `join` in order, and returns the warnings. After an error, those parts are of no
/// use. `start` makes the first part's sink from the module's features. With an observer, it works on one thread.
pub fn compile<S: Sink + Send + Sync>(
    module: &Module,
    target: &Target,
    options: &Options,
    observer: Option<Observer>,
    start: impl FnOnce(u128) -> S,
    join: impl FnMut(S),
) -> Result<Vec<Error>, Vec<Error>> {
    Session::new(target).compile(module, options, observer, start, join)
}

/// What one module leaves for the next. For a small module, making it anew would be most of the work.
pub struct Session<'t> {
    target: &'t Target,
    machine: Option<TargetMachine<'t>>,
    /// That of the calling thread.
    compiler: Option<FunctionCompiler<'static>>,
}

impl<'t> Session<'t> {
    pub fn new(target: &'t Target) -> Self {
        Session { target, machine: None, compiler: None }
    }

    /// Works out now what depends only on the target and the options, for modules that make the same requests as `like`.
    pub fn prepare(&mut self, like: &Module, options: &Options) {
        // What is wrong with the requests is reported when such a module is compiled.
        if let Ok(requests) = Requests::new(like, &self.target.description, options) {
            self.machine.insert(TargetMachine::new(self.target, requests.subtarget.mode)).prepare();
        }
        self.compiler.get_or_insert_default();
    }

    /// As [`compile`].
    pub fn compile<S: Sink + Send + Sync>(
        &mut self,
        module: &Module,
        options: &Options,
        observer: Option<Observer>,
        start: impl FnOnce(u128) -> S,
        mut join: impl FnMut(S),
    ) -> Result<Vec<Error>, Vec<Error>> {
        let unit = Unit::new(module, self.target, options, observer)?;
        let mode = unit.requests.subtarget.mode;
        self.machine.take_if(|machine| machine.mode != mode);
        let machine = &*self.machine.get_or_insert_with(|| TargetMachine::new(self.target, mode));
        let writer = ModuleWriter::new(&unit, machine);
        let mut compiler = self.compiler.take().unwrap_or_default();

        unit.pass_ended("prepare the module");

        let mut first = start(machine.mode.features);
        writer.file_start(&mut first);
        let total_weight = module.source_order.iter().map(|&global| weight(module, global)).sum();
        let Part { sink: mut last, described, mut errors } = match batches(module, total_weight)[..] {
            // A small module is a single part, unless its own assembly has left something behind in the first.
            [only] if module.asm.is_empty() => compile_batch(&mut compiler, &writer, first, only),
            ref batches => {
                let mut rest = Part::new(first.fork());
                join(first);
                let threads = thread_count(&unit, total_weight).min(batches.len());
                compile_batches(&mut compiler, &writer, batches, threads, &rest.sink, &mut |part| {
                    rest.described.extend(part.described);
                    rest.errors.extend(part.errors);
                    if rest.errors.is_empty() {
                        join(part.sink);
                    }
                });
                rest
            }
        };
        self.compiler = Some(compiler.for_another_module());
        if let Some(files) = &writer.source_files {
            errors.extend(write_dwarf(&unit, files, described, &mut last).err());
        }
        writer.file_end(&mut last);
        join(last);
        unit.pass_ended("print");
        if errors.is_empty() { Ok(unit.take_warnings()) } else { Err(errors) }
    }
}

/// The output for one batch.
struct Part<S> {
    sink: S,
    described: Vec<Described>,
    errors: Vec<Error>,
}

impl<S> Part<S> {
    fn new(sink: S) -> Self {
        Part { sink, described: Vec::new(), errors: Vec::new() }
    }
}

fn weight(module: &Module, global: GlobalId) -> usize {
    GLOBAL_WEIGHT + body_bytes(module, global)
}

fn batches<'a>(module: &'a Module, total_weight: usize) -> Vec<&'a [GlobalId]> {
    let full = (total_weight / BATCH_SHARE).clamp(*BATCH_WEIGHTS.start(), *BATCH_WEIGHTS.end());
    let mut so_far = 0;
    let ends_batch = |&global: &GlobalId| {
        so_far += weight(module, global);
        so_far >= full && std::mem::take(&mut so_far) > 0
    };
    module.source_order.split_inclusive(ends_batch).collect()
}

fn thread_count(unit: &Unit, total_weight: usize) -> usize {
    let share = if unit.options.level == Level::O0 { 2 * THREAD_WEIGHT } else { THREAD_WEIGHT };
    match (unit.options.threads, total_weight / share) {
        _ if unit.observer.is_some() => 1,
        // Counting the cores reads several files, which takes longer than compiling a small function.
        (0, 0 | 1) => 1,
        (0, wanted) => thread::available_parallelism().map_or(1, usize::from).min(wanted),
        (threads, _) => threads,
    }
}

/// Calls `write` with each batch, in order. Each gets a fork of `empty`.
fn compile_batches<'a, S: Sink + Send + Sync>(
    compiler: &mut FunctionCompiler<'a>,
    writer: &'a ModuleWriter<'a>,
    batches: &[&[GlobalId]],
    threads: usize,
    empty: &S,
    write: &mut impl FnMut(Part<S>),
) {
    let next = &AtomicUsize::new(0);
    let claim_batch = move || {
        let index = next.fetch_add(1, Ordering::Relaxed);
        Some((index, *batches.get(index)?))
    };
    let (sender, receiver) = mpsc::channel();
    thread::scope(|scope| {
        // This thread is one of them, and joins the parts between its own batches.
        for sender in vec![sender; threads.saturating_sub(1)] {
            let work = move || {
                let mut compiler = FunctionCompiler::default();
                iter::from_fn(claim_batch).try_for_each(|(index, batch)| {
                    sender.send((index, compile_batch(&mut compiler, writer, empty.fork(), batch))).ok()
                })
            };
            // A thread that can't be started leaves its share to the others.
            let _ = thread::Builder::new().stack_size(THREAD_STACK).spawn_scoped(scope, work);
        }
        let (mut early, mut written) = (BTreeMap::new(), 0);
        let mut arrive = |(index, part)| {
            early.insert(index, part);
            while let Some(part) = early.remove(&written) {
                write(part);
                written += 1;
            }
        };
        for (index, batch) in iter::from_fn(claim_batch) {
            arrive((index, compile_batch(compiler, writer, empty.fork(), batch)));
            receiver.try_iter().for_each(&mut arrive);
        }
        receiver.into_iter().for_each(arrive);
    });
}

fn compile_batch<'a, S: Sink>(
    compiler: &mut FunctionCompiler<'a>,
    writer: &'a ModuleWriter<'a>,
    sink: S,
    batch: &[GlobalId],
) -> Part<S> {
    let (mut part, module) = (Part::new(sink), writer.unit.module);
    // An observer follows one function at a time.
    let most = if writer.unit.observer.is_some() { 1 } else { GROUP_FUNCTIONS };
    let mut rest = batch;
    while let Some(group) = rest.split_off(..group_length(module, rest, most)).filter(|it| !it.is_empty()) {
        let functions = group.iter().copied().filter(|&id| has_code(&module[id]));
        compiler.start(writer, &SmallVec::<[_; GROUP_FUNCTIONS]>::from_iter(functions));
        for &id in group {
            part.sink.origin(module[id].span.start..module[id].span.end);
            let outcome = match has_code(&module[id]) {
                true => compiler
                    .finish(writer, id, &mut part.sink)
                    .map(|described| part.described.extend(described)),
                false => {
                    writer.global(&mut part.sink, id).map_err(|message| error_in(module, id, 0, message))
                }
            };
            part.errors.extend(outcome.err());
        }
    }
    part
}

/// How many of the first globals are compiled together. At most `most` of them have code.
fn group_length(module: &Module, globals: &[GlobalId], most: usize) -> usize {
    let (mut count, mut bytes) = (0, 0);
    let is_too_much = |&id: &GlobalId| {
        has_code(&module[id]) && {
            (count, bytes) = (count + 1, bytes + body_bytes(module, id));
            count > most || count > 1 && bytes > GROUP_BYTES
        }
    };
    globals.iter().position(is_too_much).unwrap_or(globals.len())
}

fn has_code(global: &Global) -> bool {
    global.function().is_some() && !global.is_declaration() && global.linkage != Linkage::AvailableExternally
}
