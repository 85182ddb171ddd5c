//! The examples with words of 8 and 16 bits, from C to a running program.

mod avr;
mod msp430;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use testkit::{Isel, Job, root};

const ISEL: Isel = testkit::isel!();

fn source(name: &str) -> PathBuf {
    root().join("tests/small_cores").join(name)
}

/// What a program prints on the host.
fn on_the_host(name: &str, folder: &Path) -> Result<String> {
    let program = folder.join("host");
    let gcc = Job::new("gcc").args(["-w", "-ffp-contract=off"]).arg(source(name));
    gcc.args(["-lm", "-o"]).arg(&program).run()?;
    Ok(Job::new(program).finish()?.text())
}

#[test]
fn a_new_16_bit_core_computes_what_the_host_does() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let isel = |words: &str| ISEL.command(words).folder(folder.path());
    isel("new little --bits 16").run()?;
    assert!(fs::read_to_string(folder.path().join("little.isel"))?.contains("target little {"));
    isel("cc --target little.isel --deny-warnings -Os -g -o a.elf").arg(source("arithmetic.c")).run()?;
    let finished = isel("run --target little.isel --steps 20000000 a.elf").finish()?;
    assert_eq!(
        (finished.text(), finished.status),
        (on_the_host("arithmetic.c", folder.path())?, 3),
        "{}",
        finished.stderr
    );
    Ok(())
}

#[test]
fn a_new_8_bit_core_computes_what_the_host_does() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let isel = |words: &str| ISEL.command(words).folder(folder.path());
    isel("new tiny --bits 8").run()?;
    isel("cc --target tiny.isel --deny-warnings -Os -g -o a.elf").arg(source("pairs.c")).run()?;
    let finished = isel("run --target tiny.isel --steps 20000000 a.elf").finish()?;
    assert_eq!(
        (finished.text(), finished.status),
        (on_the_host("pairs.c", folder.path())?, 3),
        "{}",
        finished.stderr
    );
    Ok(())
}

#[test]
fn a_program_starts_reads_its_input_and_ends() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let isel = |words: &str| {
        ISEL.command(words).arg("--target").arg(root().join("examples/wren16.isel")).folder(folder.path())
    };
    isel("cc -O0 -o a.elf").arg(source("life_cycle.c")).run()?;
    let finished = isel("run a.elf").stdin(*b"ab\xffc").finish()?;
    assert_eq!((&finished.stdout[..], finished.status), (&b"<AB\xffC21>"[..], 4), "{}", finished.stderr);
    Ok(())
}

#[test]
fn a_frame_may_take_over_half_of_the_addresses_but_not_all() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let isel = |words: &str| {
        ISEL.command(words).arg("--target").arg(root().join("examples/wren16.isel")).folder(folder.path())
    };
    let program = "int main(void) {
        volatile char low[SIZE], high[SIZE];
        volatile char *volatile escaped = low;
        escaped = high;
        low[0] = low[SIZE - 1] = 1;
        high[0] = high[SIZE - 1] = 10;
        return low[0] + low[SIZE - 1] + high[0] + high[SIZE - 1];
    }";
    fs::write(folder.path().join("a.c"), program)?;
    isel("cc -Os -DSIZE=20000 a.c -o a.elf").run()?;
    assert_eq!(isel("run a.elf").finish()?.status, 22);
    let refused = isel("cc -Os -DSIZE=40000 a.c -S").finish()?;
    assert!(refused.stderr.contains("larger than the address space"), "{}", refused.stderr);
    Ok(())
}

#[test]
fn the_listed_routines_follow_the_description() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let changes = r#"def Product : Runtime { name = "__mulhi3"; symbol = "rom_multiply"; }"#;
    fs::write(
        folder.path().join("a.isel"),
        fs::read_to_string(root().join("examples/wren16.isel"))? + changes,
    )?;
    let text = ISEL.command("routines --target a.isel").folder(folder.path()).run()?.text();
    let callers = |name: &str| text.lines().find_map(|line| Some(line.strip_prefix(name)?.trim()));
    assert_eq!(callers("rom_multiply"), Some("mul i8, mul i16"));
    // Without a multiplier, a remainder isn't worked out from the quotient.
    assert_eq!(callers("__umodhi3"), Some("urem i8, urem i16"));
    assert_eq!(callers("__divdi3"), Some("sdiv i64"));
    assert_eq!((callers("__mulhi3"), callers("__ashlhi3")), (None, None));
    Ok(())
}
