//! Links an object with the description's start-up code and the runtime library.

#[doc(hidden)]
pub mod clang;
#[doc(hidden)]
pub mod runtime;

use std::collections::BTreeSet;
use std::process::{Command, Stdio};

use assembly::Isa;
use assembly::hardware::Startup;
use isel_dsl::{Diagnostic, Sources};
use objects::link::{Format, LinkError, Linker, Standing};

use self::runtime::{Runtime, provider};
use crate::diagnostics::{diagnostics, unlocated};
use crate::object::hardware;
use crate::target::tables;
use crate::{Diagnostics, Level, Options, RelocationModel, Target, assemble, compile_object};

/// Gives an ELF executable. `compile` makes the program's object, with options that suit an image.
pub fn link(
    target: &Target,
    options: &Options,
    compile: impl FnOnce(&Options) -> Result<Vec<u8>, Diagnostics>,
) -> Result<Vec<u8>, Diagnostics> {
    let mut options = options.clone();
    options.relocation_model = RelocationModel::Static;
    (options.function_sections, options.data_sections) = (true, true);
    let ((set, hardware), tables) = (hardware(target)?, tables(target));
    let isa = Isa::new(&tables.description, &set, &tables.hooks);
    let refused = |error| failure(vec![error]);
    let mut linker = Linker::new(&isa, &hardware, Startup::ENTRY, &[]).map_err(refused)?;
    linker.add("the module", &compile(&options)?, Standing::Program).map_err(refused)?;
    if let Some(startup) = &hardware.startup {
        let name = "the description's Startup";
        options.file_name = Some(name.into());
        let object = assemble(&startup.assembly(&tables.description), target, &options)?;
        linker.add(name, &object, Standing::Runtime).map_err(refused)?;
    }
    let runtime = tempfile::tempdir().and_then(Runtime::unpack);
    let runtime = runtime.map_err(|error| unlocated(format!("can't make a temporary folder: {error}")))?;
    let mut compiled = BTreeSet::new();
    while let Some(file) = linker
        .missing()
        .iter()
        .filter_map(|it| provider(&tables.description, it))
        .find(|&it| compiled.insert(it))
    {
        let name = format!("the runtime's {file}");
        (options.level, options.file_name) = (Level::O2, Some(format!("{name}, as IR")));
        let ir = runtime_ir(target, &options, &runtime, file).map_err(unlocated)?;
        linker
            .add(&name, &compile_object(&ir, target, &options)?.bytes, Standing::Runtime)
            .map_err(refused)?;
    }
    linker.link().map_err(failure)?.write(Format::Elf).map_err(unlocated)
}

fn runtime_ir(target: &Target, options: &Options, runtime: &Runtime, file: &str) -> Result<String, String> {
    let description = &tables(target).description;
    let mut flags = clang::front_end(description, true)?;
    flags.extend(
        options.cpu.iter().filter(|_| !description.triples.is_empty()).map(|cpu| format!("-mcpu={cpu}")),
    );
    let run = |program| {
        let mut command = Command::new(program);
        command.args(&flags).args(clang::TO_IR).args(runtime::FLAGS).args(runtime.header_flags());
        command.args(runtime::renaming_flags(description));
        command.args(["-o", "-"]).arg(runtime.path(file)).stdin(Stdio::null()).output().ok()
    };
    let missing = "the runtime library needs clang, which can't be run, so install it";
    let output = clang::usual_names().find_map(run).ok_or(missing)?;
    if !output.status.success() {
        return Err(format!(
            "clang fails on the runtime's {file}: {}",
            String::from_utf8_lossy(&output.stderr)
        ));
    }
    String::from_utf8(output.stdout).map_err(|error| error.to_string())
}

fn failure(errors: Vec<LinkError>) -> Diagnostics {
    let diagnostic = |LinkError { message, notes, help }| {
        let noted = notes.into_iter().fold(Diagnostic::new(None, message), Diagnostic::note);
        help.into_iter().fold(noted, Diagnostic::help)
    };
    diagnostics(Sources::default(), errors.into_iter().map(diagnostic).collect())
}
