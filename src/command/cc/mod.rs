//! `isel cc`

mod clang;
pub mod compiler;
mod flags;
pub mod link;

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use assembly::Isa;
use assembly::hardware::Startup;
use clap::Args;
use isel::__private::{hardware, source_files, tables};
use isel::Target;
use isel_dsl::parallel::map_in_parallel;
use objects::link::{Format, Linker, Standing};

use self::compiler::{Compiler, Language, Product};
pub use self::flags::with_own_flags;
use self::link::Named;
use crate::image_format::ImageFormat;
use crate::machine::Machine;
use crate::report::{Failure, Outcome, Reporter};
use crate::{input, output, overwrite};

/// The runtime library has what it has of these.
const BUILT_IN_LIBRARIES: [&str; 3] = ["c", "m", "gcc"];

#[derive(Args)]
#[command(
    after_help = "Flags such as -O2, -Os, -g, -I, -D, -U, -W..., -f..., -m..., -std= and -MD go to clang."
)]
pub struct Arguments {
    /// C or C++, LLVM IR (.ll), assembly (.s, .S), objects and static libraries
    #[arg(value_name = "FILE", required = true)]
    inputs: Vec<PathBuf>,
    /// Where the result goes [default: a.out, or the name of each input with another ending]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    machine: Machine,
    /// Stop at an object for each input
    #[arg(short = 'c')]
    to_objects: bool,
    /// Stop at assembly
    #[arg(short = 'S')]
    to_assembly: bool,
    /// With -S, stop at clang's IR
    #[arg(long, requires = "to_assembly")]
    emit_llvm: bool,
    /// Only preprocess
    #[arg(short = 'E')]
    preprocess: bool,
    #[command(flatten)]
    format: ImageFormat,
    /// Also write what lies where in memory, and who wants it
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    /// Link libNAME.a
    #[arg(short = 'l', value_name = "NAME")]
    libraries: Vec<String>,
    /// Look for libraries in this folder
    #[arg(short = 'L', value_name = "FOLDER")]
    folders: Vec<PathBuf>,
    /// Link this symbol even if nothing uses it
    #[arg(short = 'u', value_name = "SYMBOL")]
    kept: Vec<String>,
    /// The symbol at which the program starts
    #[arg(short = 'e', long, value_name = "SYMBOL", default_value = Startup::ENTRY)]
    entry: String,
    /// Link neither the runtime library nor the description's start-up code
    #[arg(long)]
    nostdlib: bool,
    /// The clang to run [default: the newest that is on the path]
    #[arg(long, value_name = "PROGRAM")]
    clang: Option<PathBuf>,
    /// Pass any other flag to clang
    #[arg(long, value_name = "FLAG")]
    clang_flag: Vec<OsString>,
}

pub fn run(arguments: &Arguments, reporter: &Reporter) -> Outcome {
    let (target, options) = arguments.machine.load(reporter)?;
    let mut flags = arguments.clang_flag.clone();
    // Clang names a processor in each function, so it has to know the same one.
    let has_triples = !tables(&target).description.triples.is_empty();
    flags.extend(options.cpu.iter().filter(|_| has_triples).map(|cpu| format!("-mcpu={cpu}").into()));
    let is_bare = hardware(&target).is_ok_and(|(_, hardware)| !hardware.memories.is_empty());
    let compiler = Compiler::new(&target, options, arguments.clang.as_deref(), &flags, is_bare, reporter)?;
    let lists_dependencies = flags.iter().any(|flag| flag == "-M" || flag == "-MM");
    match arguments {
        _ if arguments.preprocess || lists_dependencies => {
            translate(arguments, &compiler, Product::Preprocessed, None)
        }
        Arguments { emit_llvm: true, .. } => translate(arguments, &compiler, Product::Ir, Some("ll")),
        Arguments { to_assembly: true, .. } => translate(arguments, &compiler, Product::Assembly, Some("s")),
        Arguments { to_objects: true, .. } => translate(arguments, &compiler, Product::Object, Some("o")),
        _ => build_image(arguments, &compiler),
    }
}

/// Makes a file of each input. Without an `extension`, the default is standard output.
fn translate(
    arguments: &Arguments,
    compiler: &Compiler,
    product: Product,
    extension: Option<&str>,
) -> Outcome {
    if arguments.output.is_some() && arguments.inputs.len() > 1 {
        return Err(Failure::usage(
            "`-o` names one file, but each input gives one",
            "leave it out, or give one input",
        ));
    }
    let default = |input: &Path| {
        extension.map_or("-".into(), |it| Path::new(input.file_name().unwrap_or_default()).with_extension(it))
    };
    let results = Vec::from_iter(
        arguments.inputs.iter().map(|input| arguments.output.clone().unwrap_or_else(|| default(input))),
    );
    refuse_overwriting(&results, &arguments.inputs, compiler.target)?;
    if product == Product::Object {
        output::spare_terminal(Some(&results[0]))?;
    }
    let pairs = Vec::from_iter(arguments.inputs.iter().zip(&results));
    let made = map_in_parallel(&pairs, None, |(input, result)| compiler.translate(input, product, result));
    made.into_iter().zip(&results).try_for_each(|(bytes, result)| output::write(Some(result), bytes?))
}

fn build_image(arguments: &Arguments, compiler: &Compiler) -> Outcome {
    let (result, tables) =
        (arguments.output.as_deref().unwrap_or(Path::new("a.out")), tables(compiler.target));
    let libraries =
        arguments.libraries.iter().filter_map(|name| find_library(name, &arguments.folders).transpose());
    let inputs = arguments.inputs.iter().cloned().map(Ok).chain(libraries).collect::<Outcome<Vec<_>>>()?;
    let results = Vec::from_iter([result.to_owned()].into_iter().chain(arguments.map.clone()));
    refuse_overwriting(&results, &inputs, compiler.target)?;
    let format = arguments.format.chosen(Some(result), &tables.description);
    if matches!(format, Format::Elf | Format::Flat) {
        output::spare_terminal(Some(result))?;
    }
    let (set, hardware) = hardware(compiler.target)?;
    let isa = Isa::new(&tables.description, &set, &tables.hooks);
    let mut linker =
        Linker::new(&isa, &hardware, &arguments.entry, &arguments.kept).map_err(|it| link::failure([it]))?;
    let read = |path: &PathBuf| {
        let (name, bytes) = match Language::of(path)? {
            Language::Object | Language::Archive => input::read_bytes(path, objects::MAX_OBJECT_BYTES)?,
            _ => (path.display().to_string(), compiler.translate(path, Product::Object, result)?),
        };
        Ok::<_, Failure>((Language::of(path)?, Named { name, bytes }))
    };
    let mut archives = Vec::new();
    for file in map_in_parallel(&inputs, None, read) {
        match file? {
            (Language::Archive, archive) => archives.push(archive),
            (_, Named { name, bytes }) => {
                linker.add(&name, &bytes, Standing::Program).map_err(|it| link::failure([it]))?
            }
        }
    }
    if !arguments.nostdlib {
        link::add_startup(&mut linker, compiler, &hardware)?;
    }
    link::add_libraries(&mut linker, &archives, Some(compiler).filter(|_| !arguments.nostdlib))?;
    let image = linker.link().map_err(link::failure)?;
    let bytes = image.write(format).map_err(Failure::input)?;
    arguments.map.iter().try_for_each(|path| output::write(Some(path), image.map()))?;
    output::write_as(Some(result), &bytes, format == Format::Elf)
}

fn find_library(name: &str, folders: &[PathBuf]) -> Outcome<Option<PathBuf>> {
    let file = format!("lib{name}.a");
    match folders.iter().map(|folder| folder.join(&file)).find(|path| path.is_file()) {
        None if !BUILT_IN_LIBRARIES.contains(&name) => {
            Err(Failure::usage(format!("there is no `{file}`"), "name its folder with `-L`"))
        }
        found => Ok(found),
    }
}

fn refuse_overwriting(results: &[PathBuf], inputs: &[PathBuf], target: &Target) -> Outcome {
    let mut replaced = HashSet::new();
    for result in results {
        overwrite::spare(result, inputs.iter().chain(source_files(target)).map(PathBuf::as_path))?;
        let name = result.display();
        // `-o *.c` is an old way to lose a file, and a header is read without being named.
        if result.is_file()
            && result
                .extension()
                .is_some_and(|it| ["c", "cc", "cpp", "cxx", "h", "hpp"].iter().any(|own| it == *own))
        {
            return Err(Failure::usage(
                format!("`{name}` is a source file, so it isn't overwritten"),
                "choose another output",
            ));
        }
        if output::replaced_file(result).is_some_and(|file| !replaced.insert(file)) {
            return Err(Failure::usage(
                format!("`{name}` would be written twice"),
                "give each result a name of its own",
            ));
        }
    }
    Ok(())
}
