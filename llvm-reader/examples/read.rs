//! Reads IR files completely, and prints what is wrong with each or how long it took.
//!
//! `cargo run --release -p isel-llvm-reader --example read -- [--metadata] FILE.ll...`

use llvm_reader::{Body, Error, MetadataStore, Module};
use std::process::ExitCode;
use std::time::Instant;

fn read(bytes: &[u8], with_metadata: bool) -> Result<String, Error> {
    let start = Instant::now();
    let module = Module::parse(Module::text_of(bytes)?, "")?;
    let top_level = start.elapsed();
    let (mut body, mut store, mut count) = (Body::default(), MetadataStore::default(), 0);
    for &id in &module.source_order {
        if module[id].function().is_some_and(|function| function.body.is_some()) {
            module.read_body(id, &mut body)?;
            count += body.insts.len();
            if with_metadata {
                let variables =
                    body.debug_records.iter().flat_map(|record| [record.variable, record.expression]);
                for node in body.insts.iter().filter_map(|inst| inst.dbg).chain(variables) {
                    store.load(&module, node)?;
                }
            }
        }
    }
    let (total, each) = (start.elapsed(), start.elapsed() / count.max(1) as u32);
    Ok(format!("{count} instructions in {total:.1?} ({top_level:.1?} at the top level), {each:?} each"))
}

fn main() -> ExitCode {
    let (flags, paths): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|argument| argument == "--metadata");
    let mut status = ExitCode::SUCCESS;
    for path in paths {
        let outcome = std::fs::read(&path).map_err(|error| error.to_string()).and_then(|bytes| {
            read(&bytes, !flags.is_empty()).map_err(|error| {
                let line = bytes[..error.span.start as usize].split(|&byte| byte == b'\n').count();
                format!("line {line}: {error}")
            })
        });
        match outcome {
            Ok(summary) => println!("{path}: {summary}"),
            Err(message) => {
                eprintln!("{path}: error: {message}");
                status = ExitCode::FAILURE;
            }
        }
    }
    status
}
