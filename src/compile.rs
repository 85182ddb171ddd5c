//! From the text of a module to assembly.

use llvm_reader::{Error, Module};

use crate::diagnostics::{ir_errors, ir_warnings, unlocated};
use crate::target::tables;
use crate::{CodeModel, Diagnostics, FloatAbi, FramePointer, Level, Options, RelocationModel, Target};

/// The assembly of a module, and what was remarked on the way.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// The text for GNU as.
    pub assembly: String,
    /// Names that no LLVM up to 22 knows, and calls of functions that ask for a warning.
    pub warnings: Option<Diagnostics>,
}

/// Compiles a module of LLVM IR text to assembly for GNU as.
///
/// Invalid IR, and IR that the target can't compile, gives diagnostics that point into `ir`.
pub fn compile(ir: &str, target: &Target, options: &Options) -> Result<String, Diagnostics> {
    Ok(compile_with_warnings(ir, target, options)?.assembly)
}

/// As [`compile`], but it keeps the warnings.
pub fn compile_with_warnings(ir: &str, target: &Target, options: &Options) -> Result<Compiled, Diagnostics> {
    compile_observed(ir, target, options, None)
}

/// As [`compile`], with what the tools see of it.
pub fn compile_observed(
    ir: &str,
    target: &Target,
    options: &Options,
    observer: Option<codegen::Observer>,
) -> Result<Compiled, Diagnostics> {
    compile_as(ir, target, options, &codegen_options(options), observer)
}

/// The same for the tools that show graphs and rules, for which each block is one graph even at `-O0`.
pub fn compile_whole_graphs(
    ir: &str,
    target: &Target,
    options: &Options,
    observer: codegen::Observer,
) -> Result<Compiled, Diagnostics> {
    compile_as(
        ir,
        target,
        options,
        &codegen::Options { whole_graphs: true, ..codegen_options(options) },
        Some(observer),
    )
}

fn compile_as(
    ir: &str,
    target: &Target,
    options: &Options,
    settings: &codegen::Options,
    observer: Option<codegen::Observer>,
) -> Result<Compiled, Diagnostics> {
    check_options(target, options)?;
    let module = read_module(ir, target, options)?;
    let (assembly, warnings) = generate(&module, tables(target), settings, observer)
        .map_err(|errors| ir_errors(options.file_name(), ir, errors))?;
    let warnings = (!warnings.is_empty()).then(|| ir_warnings(options.file_name(), ir, warnings));
    Ok(Compiled { assembly, warnings })
}

/// Gives the assembly and the warnings.
pub(crate) fn generate(
    module: &Module,
    target: &dag_core::Target,
    options: &codegen::Options,
    observer: Option<codegen::Observer>,
) -> Result<(String, Vec<Error>), Vec<Error>> {
    #[cfg(feature = "r600")]
    if r600::finishes(&target.description) {
        return r600::compile(module, target, options, observer);
    }
    if let Some(finisher) = &target.description.finisher {
        let (name, finisher) = (&target.description.name, &finisher.name);
        let message = format!("the target `{name}` needs the finisher `{finisher}`, which is not built in");
        return Err(vec![Error { span: Default::default(), message, help: None }]);
    }
    codegen::compile_to_text(module, target, options, observer)
}

/// Refuses a triple, a processor or a feature that isn't the target's.
pub fn check_options(target: &Target, options: &Options) -> Result<(), Diagnostics> {
    codegen::check_options(&tables(target).description, &codegen_options(options)).map_err(unlocated)
}

/// Reads the top level of a module. One that states no data layout gets a natural one for the target.
pub fn read_module<'a>(ir: &'a str, target: &Target, options: &Options) -> Result<Module<'a>, Diagnostics> {
    Module::parse(ir, &target.natural_layout_text())
        .map_err(|error| ir_errors(options.file_name(), ir, [error]))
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
        in_memory: false,
        whole_graphs: false,
        cpu: options.cpu.clone(),
        features: options.features.clone(),
        triple: options.triple.clone(),
        function_sections: options.function_sections,
        data_sections: options.data_sections,
        code_model: options.code_model.map(|model| match model {
            CodeModel::Tiny => "tiny",
            CodeModel::Small => "small",
            CodeModel::Kernel => "kernel",
            CodeModel::Medium => "medium",
            CodeModel::Large => "large",
        }),
        float_abi: options.float_abi.map(|abi| match abi {
            FloatAbi::Soft => "soft",
            FloatAbi::Hard => "hard",
        }),
        abi: options.abi.clone(),
        frame_pointer: match options.frame_pointer {
            FramePointer::None => None,
            FramePointer::Reserved => Some("reserved"),
            FramePointer::NonLeaf => Some("non-leaf"),
            FramePointer::All => Some("all"),
        },
    }
}
