//! `isel test` for a core that has no other tools.

use std::path::Path;
use std::time::Duration;

use assembly::Isa;
use assembly::hardware::Startup;
use isel::{Options, Target};
use isel_dsl::{Encodings, Program};
use isel_verify::exercise::{self, Core, Exercised, FIRMWARE, Settings};
use objects::link::{Linker, Standing};

use super::{Arguments, HAS_ERRORS, build, compile, words};
use crate::cc::compiler::{Compiler, Product};
use crate::cc::link;
use crate::output;
use crate::report::{Failure, Outcome, Reporter};

pub fn test(
    arguments: &Arguments,
    program: &Program,
    encodings: &Encodings,
    folder: &Path,
    settings: &Settings,
    reporter: &Reporter,
) -> Outcome<Vec<Exercised>> {
    let (description, (target, is_sound)) = (&program.description, build(program).map_err(Failure::input)?);
    let core = Core {
        isa: &Isa::new(description, &encodings.set, &[]),
        hardware: &encodings.hardware,
        compiler: &|ir, options| compile(ir, &target, options),
        runner: words(arguments.run.as_deref()),
        format: arguments.format.chosen(None, description),
        image_path: &folder.join("image").with_extension(arguments.format.extension()),
        time_limit: Duration::from_secs(arguments.time_limit.into()),
    };
    let explain = |why: String| Failure::input(if is_sound { why } else { format!("{why}; {HAS_ERRORS}") });
    let mut results = exercise::exercise_bare(program, &core, settings).map_err(explain)?;
    let outcome = match is_sound {
        false => exercise::Outcome::Failed { reason: HAS_ERRORS.into() },
        true if !settings.selects(&description.name) => return Ok(results),
        true if results.iter().any(|it| it.outcome.is_failure()) => {
            exercise::Outcome::skipped("it relies on what has failed")
        }
        true => firmware(arguments, &target, &core, folder, reporter)?,
    };
    results.push(Exercised::new(&description.name, &program.origin, Some("a C program"), outcome));
    Ok(results)
}

/// Builds a C program as `isel cc` would, and runs it.
fn firmware(
    arguments: &Arguments,
    target: &Target,
    core: &Core,
    folder: &Path,
    reporter: &Reporter,
) -> Outcome<exercise::Outcome> {
    let (clang, flags) = (words(arguments.clang.as_deref()), ["-Os".into()]);
    let compiler =
        Compiler::new(target, Options::default(), clang.first().map(Path::new), &flags, true, reporter)?;
    if !compiler.clang.is_present() {
        return Ok(exercise::Outcome::skipped("there is no clang"));
    }
    let source = folder.join("firmware.c");
    output::write(Some(&source), FIRMWARE)?;
    let mut linker =
        Linker::new(core.isa, core.hardware, Startup::ENTRY, &[]).map_err(|it| link::failure([it]))?;
    let object = compiler.translate(&source, Product::Object, &source)?;
    linker.add("the test program", &object, Standing::Program).map_err(|it| link::failure([it]))?;
    link::add_startup(&mut linker, &compiler, core.hardware)?;
    link::add_libraries(&mut linker, &[], Some(&compiler))?;
    match linker.link() {
        Ok(image) => exercise::exercise_firmware(core, &image).map_err(Failure::input),
        Err(errors) => Ok(exercise::Outcome::skipped(format!("it can't be linked: {}", errors[0]))),
    }
}
