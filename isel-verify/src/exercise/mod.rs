//! Tests a description against a processor or an emulator, which is `isel test`. It needs nothing else but a C
//! compiler for the target.
//!
//! `instructions` runs each `asm` by itself and compares with its `sem`. `programs` tests what no `sem` states, such
//! as the convention and the frame, by linking compiled code with the C compiler's. `encodings` needs only an
//! assembler.

mod encodings;
mod features;
mod instructions;
mod platform;
mod programs;
mod report;
mod toolchain;

use isel_dsl::Program;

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
