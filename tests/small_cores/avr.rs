//! The AVR example, against avr-gcc with its assembler and libraries, and against simavr.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use testkit::{Job, root};

use crate::{ISEL, on_the_host, source};

fn description() -> PathBuf {
    root().join("examples/avr.isel")
}

fn isel(words: &str, folder: &Path) -> Job {
    ISEL.command(words).arg("--target").arg(description()).folder(folder)
}

fn gcc(words: &str, folder: &Path) -> Job {
    Job::new("avr-gcc").args(["-mmcu=atmega1284p", "-std=gnu11"]).args(words.split(' ')).folder(folder)
}

/// A program that runs the flat image that it is given.
fn simavr(folder: &Path) -> Result<PathBuf> {
    Job::new("gcc").arg(source("simavr.c")).args(["-lsimavr", "-o", "simavr"]).folder(folder).run()?;
    Ok(folder.join("simavr"))
}

#[test]
fn it_computes_what_the_host_does_in_both_simulators() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let (folder, simavr) = (scratch.path(), simavr(scratch.path())?);
    let expected = on_the_host("pairs.c", folder)?;
    isel("cc --deny-warnings -Os -o a.elf", folder).arg(source("pairs.c")).run()?;
    let ours = isel("run --steps 20000000 a.elf", folder).finish()?;
    assert_eq!((ours.text(), ours.status), (expected.clone(), 3), "{}", ours.stderr);

    Job::new("avr-objcopy").args(["-Obinary", "-R.stack", "a.elf", "a.bin"]).folder(folder).run()?;
    let theirs = Job::new(simavr).arg("a.bin").folder(folder).finish()?;
    assert_eq!((theirs.text(), theirs.status), (expected, 3));
    Ok(())
}

#[test]
fn its_arithmetic_is_right_at_every_width() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    // The host has no `double` of 32 bits.
    let text =
        fs::read_to_string(description())?.replace("clang_flags = [", "clang_flags = [\"-mdouble=64\", ");
    fs::write(folder.join("a.isel"), text)?;
    ISEL.command("cc --target a.isel -Os -o a.bin").arg(source("arithmetic.c")).folder(folder).run()?;
    let finished = Job::new(simavr(folder)?).arg("a.bin").folder(folder).finish()?;
    assert_eq!((finished.text(), finished.status), (on_the_host("arithmetic.c", folder)?, 3));
    Ok(())
}

/// Our callee goes through avr-gcc's assembler, and our caller is an object of our own.
#[test]
fn calls_handlers_and_flash_agree_with_gcc() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let (folder, simavr, calls) = (scratch.path(), simavr(scratch.path())?, source("avr_calls.c"));
    isel("cc -Os -DCALLEE -S -o callee.s", folder).arg(&calls).run()?;
    isel("cc -Os -c -o caller.o", folder).arg(&calls).run()?;
    for ours in ["callee.s", "-DCALLEE caller.o"] {
        gcc(&format!("-Os -w -o a.elf {ours}"), folder).arg(&calls).run()?;
        Job::new("avr-objcopy").args(["-Obinary", "a.elf", "a.bin"]).folder(folder).run()?;
        assert_eq!(Job::new(&simavr).arg("a.bin").folder(folder).finish()?.status, 0, "with {ours}");
    }
    Ok(())
}

#[test]
fn carries_stay_in_the_flags_and_halves_are_not_copied() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let (folder, cases) = (scratch.path(), source("avr.ll"));
    isel("compile -o a.s", folder).arg(&cases).run()?;
    Job::new("FileCheck-22").arg(&cases).arg("--input-file=a.s").folder(folder).run()?;
    Ok(())
}

#[test]
fn its_instructions_do_on_simavr_what_it_says() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let (folder, simavr) = (scratch.path(), simavr(scratch.path())?);
    ISEL.command("test --samples 2 --oformat binary --run")
        .arg(simavr)
        .arg(description())
        .folder(folder)
        .run()?;
    Ok(())
}
