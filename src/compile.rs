//! From the text of a module to assembly.

use llvm_reader::Module;

use crate::diagnostics::ir_errors;
use crate::target::tables;
use crate::{Diagnostics, Level, Options, RelocationModel, Target};

/// Compiles a module of LLVM IR text to assembly for GNU as.
///
/// Invalid IR, and IR that the target can't compile, gives diagnostics that point into `ir`.
pub fn compile(ir: &str, target: &Target, options: &Options) -> Result<String, Diagnostics> {
    compile_observed(ir, target, options, None)
}

/// As [`compile`], with what the tools see of it.
pub fn compile_observed(
    ir: &str,
    target: &Target,
    options: &Options,
    observer: Option<codegen::Observer>,
) -> Result<String, Diagnostics> {
    let module = read_module(ir, target, options)?;
    #[cfg(feature = "r600")]
    if tables(target)
        .description
        .finisher
        .as_ref()
        .is_some_and(|finisher| finisher.name == crate::r600::FINISHER)
    {
        let listing = crate::r600::compile(&module, tables(target), &codegen_options(options), observer);
        return listing.map_err(|errors| ir_errors(options.file_name(), ir, errors));
    }
    let mut assembly: Vec<u8> = Vec::new();
    codegen::compile_observed(&module, tables(target), &codegen_options(options), observer, &mut assembly)
        .map_err(|errors| ir_errors(options.file_name(), ir, errors))?;
    Ok(String::from_utf8(assembly).expect("bytes outside UTF-8 are escaped"))
}

/// Reads the top level of a module. One that states no data layout gets a natural one for the target.
pub fn read_module<'a>(ir: &'a str, target: &Target, options: &Options) -> Result<Module<'a>, Diagnostics> {
    let description = &tables(target).description;
    let (order, bits) = (if description.big_endian { 'E' } else { 'e' }, description.pointer.bits());
    let natural_layout = format!("{order}-p:{bits}:{bits}-i64:64-i128:{}-f80:128", 2 * bits);
    Module::parse(ir, &natural_layout).map_err(|error| ir_errors(options.file_name(), ir, [error]))
}

/// The options as the code generator takes them.
pub fn codegen_options(options: &Options) -> codegen::Options {
    codegen::Options {
        level: match options.level {
            Level::O0 => codegen::Level::O0,
            Level::O2 => codegen::Level::O2,
        },
        threads: options.threads,
        pic: options.relocation_model == RelocationModel::Pic,
        cpu: options.cpu.clone(),
        features: options.features.clone(),
    }
}
