//! `isel test`

mod bare;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use clap::Args;
use isel::{Level, RelocationModel, Target};
use isel_dsl::{Diagnostic, Program};
use isel_verify::exercise::{self, Exercised, Settings, Toolchain};
use serde_json::json;

use crate::image_format::ImageFormat;
use crate::report::{Failure, Outcome, Reporter};
use crate::{check, interrupt, output, progress};

const HAS_ERRORS: &str = "the description has errors, which `isel check` shows";

#[derive(Args)]
pub struct Arguments {
    /// The main file of the description, or - for standard input
    #[arg(value_name = "FILE.isel")]
    file: PathBuf,
    /// The C compiler for the target, with any flags, separated by spaces [default: cc, or none if there is a memory map]
    #[arg(long, value_name = "COMMAND")]
    cc: Option<String>,
    /// The assembler that encodings are compared with; without --cc, nothing else is tested [default: the C compiler's]
    #[arg(long, value_name = "COMMAND")]
    assembler: Option<String>,
    /// What runs the target's programs, such as "qemu-mipsel -L /usr/mipsel-linux-gnu"
    #[arg(long, value_name = "COMMAND")]
    run: Option<String>,
    /// Clang for the target, such as "clang --target=mipsel-linux-gnu"; with it, the passing of structures is tested too
    #[arg(long, value_name = "COMMAND")]
    clang: Option<String>,
    /// The processor that runs the tests, where the description is of several that can't run the same code
    #[arg(long, value_name = "NAME")]
    mcpu: Option<String>,
    /// Sets of operands for each choice of registers and immediates
    #[arg(long, value_name = "N", default_value = "32")]
    samples: NonZeroUsize,
    /// Test only the records whose names contain this; it may be given several times
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Without a C compiler: how long one image may run
    #[arg(long, value_name = "SECONDS", default_value_t = 20)]
    time_limit: u32,
    #[command(flatten)]
    format: ImageFormat,
}

pub fn run(arguments: &Arguments, reporter: &Reporter) -> Outcome {
    let mut program = check::read(&arguments.file)?;
    choose_processor(&mut program, arguments.mcpu.as_deref())?;
    if !program.description.capabilities.has_conventions {
        return Err(Failure::input(
            "a target that has a finisher runs no C programs, so it can't be tested this way",
        ));
    }
    let folder = interrupt::scratch_folder()
        .map_err(|error| Failure::input(format!("can't make a temporary folder: {error}")))?;
    let progress = progress::clock(&program.description.name);
    let settings = Settings { samples: arguments.samples.get(), only: arguments.only.clone() };
    let has_tools = arguments.cc.is_some() || arguments.assembler.is_some();
    let results = match program.encodings.as_ref().filter(|it| !has_tools && !it.hardware.memories.is_empty())
    {
        Some(encodings) => bare::test(arguments, &program, encodings, folder.path(), &settings, reporter),
        None => with_toolchain(arguments, &program, folder.path(), &settings),
    };
    progress.finish_and_clear();
    let results = results?;
    if results.is_empty() {
        let help = match arguments.cc.is_none() && has_tools {
            true => "name a record that has an `encoding`, or add `--cc`",
            false => {
                "name an instruction, a register class, the target, or its convention, frame or branches"
            }
        };
        return Err(Failure::usage("`--only` names no record that has a test", help));
    }
    report(&results, reporter)
}

fn words(command: Option<&str>) -> Vec<String> {
    command.unwrap_or("").split_whitespace().map(String::from).collect()
}

fn with_toolchain(
    arguments: &Arguments,
    program: &Program,
    folder: &Path,
    settings: &Settings,
) -> Outcome<Vec<Exercised>> {
    let [assembler, runner, clang] =
        [&arguments.assembler, &arguments.run, &arguments.clang].map(|it| words(it.as_deref()));
    let compiler = words(arguments.cc.as_deref().or(assembler.is_empty().then_some("cc")));
    if compiler.is_empty() && assembler.is_empty() {
        return Err(Failure::usage("`--cc` is empty", "name a C compiler for the target"));
    }
    if compiler.is_empty() && program.encodings.is_none() {
        return Err(Failure::usage(
            "the description has no encodings to compare",
            "name a C compiler with `--cc`",
        ));
    }
    let toolchain = Toolchain { compiler, assembler, clang, runner, folder: folder.into() };
    let target = LazyLock::new(|| {
        build(program).and_then(|(target, is_sound)| is_sound.then_some(target).ok_or(HAS_ERRORS))
    });
    let compiler = |ir: &str, options| compile(ir, target.as_ref().map_err(|&why| why)?, options);
    exercise::exercise(program, &toolchain, &compiler, settings).map_err(Failure::input)
}

fn report(results: &[Exercised], reporter: &Reporter) -> Outcome {
    let (mut passed, mut skipped, mut failed, mut text) = (0, 0, 0, String::new());
    for result in results {
        let (count, remark) = match &result.outcome {
            exercise::Outcome::Passed { .. } => (&mut passed, None),
            exercise::Outcome::Skipped { reason } => (&mut skipped, Some(("skipped", reason))),
            exercise::Outcome::Failed { reason } => (&mut failed, Some(("failed", reason))),
        };
        *count += 1;
        let Exercised { name, file, line, aspect, .. } = result;
        if reporter.is_json() {
            text += &format!("{}\n", json!(result));
        } else if let Some((verdict, reason)) = remark {
            let aspect = aspect.map_or(String::new(), |aspect| format!(", {aspect}"));
            text += &format!("{verdict}: `{name}` ({file}:{line}){aspect}: {reason}\n");
        }
    }
    text += &match reporter.is_json() {
        true => format!("{}\n", json!({ "passed": passed, "skipped": skipped, "failed": failed })),
        false => format!("{passed} passed, {skipped} skipped, {failed} failed\n"),
    };
    output::print(text)?;
    if failed == 0 { Ok(()) } else { Err(Failure::Reported) }
}

/// Makes the features of a processor the default ones.
fn choose_processor(program: &mut Program, name: Option<&str>) -> Outcome {
    let options = codegen::Options { cpu: name.map(String::from), ..codegen::Options::default() };
    let features = codegen::features(&program.description, &options)
        .map_err(|message| Failure::usage(message, "name a processor that LLVM or the description knows"))?;
    for (bit, feature) in program.description.features.iter_mut().enumerate() {
        feature.default = features >> bit & 1 != 0;
    }
    Ok(())
}

/// The target, and whether it passes the checks of a build. Its instructions can be tested even if it doesn't.
fn build(program: &Program) -> Result<(Target, bool), &'static str> {
    if !program.description.hooks.is_empty() {
        return Err("the description has hooks, which only a Rust crate can bind");
    }
    let (target, mut diagnostics) = isel_dsl::build_target(program);
    diagnostics.extend(isel_dsl::refute::check(program));
    let is_sound = !diagnostics.iter().any(Diagnostic::is_error);
    Ok((isel::__private::from_tables(target.ok_or(HAS_ERRORS)?), is_sound))
}

fn compile(ir: &str, target: &Target, wanted: exercise::Options) -> Result<String, String> {
    let mut options = isel::Options::default();
    options.threads = 1;
    options.level = if wanted.optimize { Level::O2 } else { Level::O0 };
    options.relocation_model = if wanted.pic { RelocationModel::Pic } else { RelocationModel::Static };
    isel::compile(ir, target, &options).map_err(|errors| {
        errors.to_string().lines().next().unwrap_or_default().trim_start_matches("error: ").into()
    })
}
