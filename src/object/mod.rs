//! From the text of a module, or from assembly, to an ELF object.

#[cfg(feature = "r600")]
pub mod kernels;

use assembly::hardware::Hardware;
use assembly::{InstructionSet, Isa};
use dag_core::Mode;
use dag_core::description::Directives;
use isel_dsl::{Diagnostic, Sources};
use llvm_reader::{Error, Module};
use objects::{Draft, ObjectSink, Plans};

use crate::compile::{check_options, codegen_options, read_module};
use crate::diagnostics::{diagnostics, ir_errors, ir_warnings, unlocated};
use crate::target::tables;
use crate::{Diagnostics, Options, Target};

const USE_TEXT: &str =
    "if the description lacks what this needs, write text with `-filetype=asm` for another assembler";

/// A relocatable ELF file, and what was remarked on the way.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Object {
    /// The file.
    pub bytes: Vec<u8>,
    /// As in [`Compiled`](crate::Compiled).
    pub warnings: Option<Diagnostics>,
}

/// Compiles a module of LLVM IR text to an object. The target's description must have encodings.
pub fn compile_object(ir: &str, target: &Target, options: &Options) -> Result<Object, Diagnostics> {
    compile_object_observed(ir, target, options, None)
}

/// As [`compile_object`], with what the tools see of it.
pub fn compile_object_observed(
    ir: &str,
    target: &Target,
    options: &Options,
    observer: Option<codegen::Observer>,
) -> Result<Object, Diagnostics> {
    check_options(target, options)?;
    #[cfg(feature = "r600")]
    if r600::finishes(&tables(target).description) {
        return kernels::compile(ir, target, options, observer);
    }
    let (mut set, name) = (instruction_set(target)?, options.file_name());
    let module = read_module(ir, target, options)?;
    let (bytes, warnings) =
        write(&module, target, &mut set, options, observer).map_err(|errors| ir_errors(name, ir, errors))?;
    Ok(Object { bytes, warnings: (!warnings.is_empty()).then(|| ir_warnings(name, ir, warnings)) })
}

/// Gives the file and the warnings.
pub(crate) fn write(
    module: &Module,
    target: &Target,
    set: &mut InstructionSet,
    options: &Options,
    observer: Option<codegen::Observer>,
) -> Result<(Vec<u8>, Vec<Error>), Vec<Error>> {
    let (tables, options) = (tables(target), codegen_options(options));
    if tables.description.assembler.directives.iter().any(changes_header) {
        let features = codegen::module_features(module, &tables.description, &options);
        choose_header(set, target, features.map_err(|error| vec![error])?);
    }
    let isa = Isa::new(&tables.description, set, &tables.hooks);
    let (plans, mut draft) = (Plans::new(tables, &isa), None);
    let start = |features| ObjectSink::new(&plans, features);
    let warnings = codegen::compile(module, tables, &options, observer, start, |part| {
        Draft::join(&mut draft, part.into_draft())
    })?;
    let draft = draft.expect("a module has at least one part");
    let suggest_text = |error: objects::Error| {
        let help = error.help.iter().map(|help| format!("{help}; ")).chain([USE_TEXT.into()]).collect();
        located(objects::Error { help: Some(help), ..error })
    };
    let bytes = draft.finish().map_err(|errors| Vec::from_iter(errors.into_iter().map(suggest_text)))?;
    Ok((bytes, warnings))
}

/// Assembles text in the syntax of GNU as, or for R600 a listing, with the instructions that the target's description encodes.
///
/// Of the options, it reads only `cpu`, `features` and `file_name`.
pub fn assemble(text: &str, target: &Target, options: &Options) -> Result<Vec<u8>, Diagnostics> {
    if text.len() as u64 > objects::MAX_OBJECT_BYTES {
        return Err(unlocated(format!("assembly may have {} bytes at most", objects::MAX_OBJECT_BYTES)));
    }
    #[cfg(feature = "r600")]
    if r600::finishes(&tables(target).description) {
        return kernels::assemble(text, target, options);
    }
    let (mut set, tables, features) = (instruction_set(target)?, tables(target), features(target, options)?);
    choose_header(&mut set, target, features);
    let isa = Isa::new(&tables.description, &set, &tables.hooks);
    objects::assemble(&isa, features, text)
        .map_err(|errors| ir_errors(options.file_name(), text, errors.into_iter().map(located)))
}

/// The encodings of a target.
pub fn instruction_set(target: &Target) -> Result<InstructionSet, Diagnostics> {
    InstructionSet::from_bytes(&tables(target).instruction_set).ok_or_else(|| without_encodings(target))
}

/// The same, with what the linker and the simulator need.
pub fn hardware(target: &Target) -> Result<(InstructionSet, Hardware), Diagnostics> {
    InstructionSet::with_hardware(&tables(target).instruction_set).ok_or_else(|| without_encodings(target))
}

fn without_encodings(target: &Target) -> Diagnostics {
    if tables(target).description.finisher.as_ref().is_some_and(|finisher| finisher.object.is_some()) {
        let name = target.name();
        return unlocated(format!(
            "an object for `{name}` holds whole kernels, and is never part of a program"
        ));
    }
    let message =
        format!("the target `{}` has no encodings, so it reads and writes only text", target.name());
    let help = "compile to assembly for another assembler, or add encodings as `docs/encodings.md` explains";
    diagnostics(Sources::default(), vec![Diagnostic::new(None, message).help(help)])
}

fn changes_header(directives: &Directives) -> bool {
    directives.object_flags.is_some() || directives.object_start.is_some()
}

/// Gives objects the flags and the first lines that suit these features.
fn choose_header(set: &mut InstructionSet, target: &Target, features: u128) {
    let (tables, mode) = (tables(target), Mode { features, pic: true, optimize: true, ..Mode::default() });
    for directives in
        tables.description.assembler.directives.iter().filter(|it| tables.holds(&it.guard, mode))
    {
        set.object.flags = directives.object_flags.unwrap_or(set.object.flags);
        if let Some(start) = &directives.object_start {
            set.object.start.clone_from(start);
        }
    }
}

/// The features that the options turn on.
pub fn features(target: &Target, options: &Options) -> Result<u128, Diagnostics> {
    codegen::features(&tables(target).description, &codegen_options(options)).map_err(unlocated)
}

pub(crate) fn located(objects::Error { span, message, help }: objects::Error) -> Error {
    Error { span: llvm_reader::Span { start: span.start, end: span.end }, message, help }
}
