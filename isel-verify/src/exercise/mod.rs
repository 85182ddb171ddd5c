//! Tests a description against a processor or an emulator, which is `isel test`. It needs a C compiler for the target,
//! or else a memory map, with which it builds images for a bare `core` itself.
//!
//! `instructions` runs each `asm` by itself and compares with its `sem`. `programs` tests what no `sem` states, such
//! as the convention and the frame, by linking compiled code with the C compiler's. `encodings` needs only an
//! assembler.

mod core;
mod encodings;
mod features;
mod instructions;
mod platform;
mod programs;
mod report;
mod toolchain;

use isel_dsl::Program;
use objects::link::Image;

pub use self::core::Core;
pub use self::instructions::test_bare as exercise_bare;
use self::platform::Platform;
pub use self::programs::{Compiler, Options};
pub use self::report::{Exercised, Outcome, Settings};
pub use self::toolchain::Toolchain;

/// Runs the tests that `settings` selects. An error means that nothing could be run.
pub fn exercise(
    program: &Program,
    toolchain: &Toolchain,
    compiler: Compiler,
    settings: &Settings,
) -> Result<Vec<Exercised>, String> {
    if toolchain.compiler.is_empty() {
        return encodings::test(program, toolchain, settings);
    }
    let platform = Platform::survey(toolchain)?;
    platform.check_suits(&program.description)?;
    let mut results = instructions::test(program, toolchain, settings)?;
    results.extend(programs::test(program, toolchain, &platform, compiler, settings)?);
    results.extend(encodings::test(program, toolchain, settings)?);
    Ok(results)
}

/// The C program that [`exercise_firmware`] runs.
pub const FIRMWARE: &str = include_str!("firmware.c");

/// Runs an image of [`FIRMWARE`].
pub fn exercise_firmware(core: &Core, image: &Image) -> Result<Outcome, String> {
    const PASSED: &str = "=passed";
    let transcript = core.run(image, &|lines| lines.last().is_some_and(|line| line == PASSED))?;
    Ok(match transcript.lines.iter().rfind(|line| line.starts_with('=')) {
        Some(line) if line == PASSED => Outcome::Passed { runs: 1 },
        last => {
            let part = last.map_or("start-up", |line| &line[1..]);
            Outcome::Failed { reason: format!("it goes wrong at {part} ({})", transcript.end) }
        }
    })
}
