//! Objects for R600, which its finisher writes.

use isel_dsl::with_plain_lines;
use r600::Problem;

use super::{Object, unlocated};
use crate::compile::{check_options, codegen_options, read_module};
use crate::diagnostics::{ir_errors, ir_warnings};
use crate::target::tables;
use crate::{Diagnostics, Options, Target};

pub fn compile(
    ir: &str,
    target: &Target,
    options: &Options,
    observer: Option<codegen::Observer>,
) -> Result<Object, Diagnostics> {
    let (module, name) = (read_module(ir, target, options)?, options.file_name());
    let (bytes, warnings) =
        r600::compile_object(&module, tables(target), &codegen_options(options), observer)
            .map_err(|errors| ir_errors(name, ir, errors))?;
    Ok(Object { bytes, warnings: (!warnings.is_empty()).then(|| ir_warnings(name, ir, warnings)) })
}

pub fn assemble(text: &str, target: &Target, options: &Options) -> Result<Vec<u8>, Diagnostics> {
    check_options(target, options)?;
    if text.len() > r600::MOST_LISTING_BYTES {
        return Err(unlocated(format!("a listing may have {} bytes at most", r600::MOST_LISTING_BYTES)));
    }
    let text = with_plain_lines(text);
    r600::assemble(&tables(target).description, &text)
        .map_err(|problem| listing_error(options.file_name(), &text, problem))
}

/// Shows the line of a listing that a problem lies in.
pub fn listing_error(name: &str, listing: &str, Problem { line, message }: Problem) -> Diagnostics {
    let Some(text) = line.checked_sub(1).and_then(|index| listing.lines().nth(index as usize)).map(str::trim)
    else {
        return unlocated(format!("{name}: {message}"));
    };
    let start = text.as_ptr().addr() - listing.as_ptr().addr();
    let span = llvm_reader::Span { start: start as u32, end: (start + text.len()) as u32 };
    ir_errors(name, listing, [llvm_reader::Error { span, message, help: None }])
}
