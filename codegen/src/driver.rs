//! Compiles a module. Its globals are cut into batches that depend only on the input, the batches are
//! compiled on any thread, and their text is written in order: so the output never depends on the threads.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::{iter, thread};

use dag_core::Target;
use llvm_reader::{Error, GlobalId, Linkage, Module, Span};
use output::gnu::{Syntax, Text};

use crate::debug::{Described, write_dwarf};
use crate::failure::error_in;
use crate::function::FunctionCompiler;
use crate::globals::ModuleWriter;
use crate::{Observer, Options, Unit};
use machine::target::TargetMachine;

/// About how many bytes of source make a batch, and how many a global without a body counts for.
const BATCH_WEIGHT: usize = 32 << 10;
const GLOBAL_WEIGHT: usize = 64;
const THREAD_STACK: usize = 16 << 20;

/// Writes the module's assembly to `out`, and gives the warnings. After an error, what has been written is of no use.
/// With an observer, it works on one thread. The target must have all the usual capabilities.
pub fn compile(
    module: &Module,
    target: &Target,
    options: &Options,
    observer: Option<Observer>,
    out: &mut dyn Write,
) -> Result<Vec<Error>, Vec<Error>> {
    let unit = Unit::new(module, target, options, observer)?;
    let machine = TargetMachine::new(target, unit.requests.subtarget.mode);
    let (writer, syntax) = (ModuleWriter::new(&unit, &machine), Syntax::new(target));

    unit.pass_ended("prepare the module");

    let mut errors = Vec::new();
    let mut write = |part: Part| {
        errors.extend(part.errors);
        if errors.is_empty()
            && let Err(error) = out.write_all(part.text.as_bytes())
        {
            let message = format!("the assembly can't be written: {error}");
            errors.push(Error { span: Span::default(), message, help: None });
        }
    };
    let (mut start, mut end) = (Part::new(&syntax), Part::new(&syntax));
    writer.file_start(&mut start.text);
    write(start);
    let mut described = Vec::new();
    compile_batches(&writer, &syntax, &mut |mut part: Part| {
        described.append(&mut part.described);
        write(part);
    });
    if let Some(files) = &writer.source_files {
        end.errors.extend(write_dwarf(&unit, files, described, &mut end.text).err());
    }
    writer.file_end(&mut end.text);
    write(end);
    unit.pass_ended("print");
    if errors.is_empty() { Ok(unit.take_warnings()) } else { Err(errors) }
}

/// One part of the output: the start of the file, a batch, or the end.
struct Part<'a> {
    text: Text<'a>,
    described: Vec<Described>,
    errors: Vec<Error>,
}

impl<'a> Part<'a> {
    fn new(syntax: &'a Syntax<'a>) -> Self {
        Part { text: Text::new(syntax), described: Vec::new(), errors: Vec::new() }
    }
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

/// Calls `write` with each batch, in order.
fn compile_batches<'a>(writer: &'a ModuleWriter<'a>, syntax: &'a Syntax<'a>, write: &mut impl FnMut(Part)) {
    let batches = &batches(writer.unit.module);
    let threads = match writer.unit.options.threads {
        _ if writer.unit.observer.is_some() => 1,
        0 => thread::available_parallelism().map_or(1, usize::from),
        threads => threads,
    };
    let threads = threads.min(batches.len());
    let next = &AtomicUsize::new(0);
    let claim_batch = move || {
        let index = next.fetch_add(1, Ordering::Relaxed);
        Some((index, *batches.get(index)?))
    };
    let (sender, receiver) = mpsc::sync_channel(threads * 4);
    thread::scope(|scope| {
        for sender in vec![sender; if threads > 1 { threads } else { 0 }] {
            let work = move || {
                let mut compiler = FunctionCompiler::default();
                iter::from_fn(claim_batch).try_for_each(|(index, batch)| {
                    sender.send((index, compile_batch(&mut compiler, writer, syntax, batch))).ok()
                })
            };
            // A thread that can't be started leaves its share to the others.
            let _ = thread::Builder::new().stack_size(THREAD_STACK).spawn_scoped(scope, work);
        }
        let (mut early, mut written) = (BTreeMap::new(), 0);
        for (index, part) in receiver {
            early.insert(index, part);
            while let Some(part) = early.remove(&written) {
                write(part);
                written += 1;
            }
        }
    });
    // Where there was no other thread, every batch is left for this one.
    let mut compiler = FunctionCompiler::default();
    iter::from_fn(claim_batch)
        .for_each(|(_, batch)| write(compile_batch(&mut compiler, writer, syntax, batch)));
}

fn compile_batch<'a>(
    compiler: &mut FunctionCompiler<'a>,
    writer: &'a ModuleWriter<'a>,
    syntax: &'a Syntax<'a>,
    batch: &[GlobalId],
) -> Part<'a> {
    let mut part = Part::new(syntax);
    for &id in batch {
        let global = &writer.unit.module[id];
        let is_defined = !global.is_declaration() && global.linkage != Linkage::AvailableExternally;
        let outcome = match global.function() {
            Some(_) if is_defined => {
                compiler.compile(writer, id, &mut part.text).map(|described| part.described.extend(described))
            }
            _ => writer
                .global(&mut part.text, id)
                .map_err(|message| error_in(writer.unit.module, id, 0, message)),
        };
        part.errors.extend(outcome.err());
    }
    part
}
