//! The MSP430 example, against LLVM's assembler and mspdebug's simulator.

use std::path::Path;

use anyhow::{Context, Result};
use object::{Object, ObjectSection, ObjectSymbol};
use testkit::{Job, root};

use crate::{ISEL, on_the_host, source};

fn isel(words: &str, folder: &Path) -> Job {
    ISEL.command(words).arg("--target").arg(root().join("examples/msp430.isel")).folder(folder)
}

#[test]
fn it_computes_what_the_host_does_in_both_simulators() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let (folder, expected) = (scratch.path(), on_the_host("arithmetic.c", scratch.path())?);
    isel("cc --deny-warnings -Os -o a.elf", folder).arg(source("arithmetic.c")).run()?;
    let ours = isel("run --steps 20000000 a.elf", folder).finish()?;
    assert_eq!((ours.text(), ours.status), (expected.clone(), 3), "{}", ours.stderr);

    let image = std::fs::read(folder.join("a.elf"))?;
    let image = object::File::parse(&*image)?;
    let exit = image.symbol_by_name("_exit").context("no `_exit`")?.address();
    let script = [
        "simio add console console",
        "prog a.elf",
        &format!("set pc {}", image.entry()),
        &format!("setbreak {exit}"),
        "run",
    ];
    let theirs = Job::new("mspdebug").args(["-n", "sim"]).args(script).folder(folder).run()?.text();
    assert!(theirs.contains(&expected) && theirs.contains("R12: 00003"), "{theirs}");
    Ok(())
}

#[test]
fn a_byte_from_the_stack_moves_the_stack_pointer_by_two() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    // Each has what it makes of 0x0c from the stack and 0x0a in its destination, with the carry set.
    let results = [("mov", 0x0c), ("bic", 0x02), ("bis", 0x0e), ("add", 0x16), ("sub", 0xfe), ("xor", 0x06)];
    let results = results.into_iter().chain([("and", 0x08), ("cmp", 0x0a), ("bit", 0x0a)]);
    let on_both = results.flat_map(|(name, result)| ["r13", "&cell"].map(|to| (name, to, result)));
    let mut text = String::from(".data\ncell: .short 0\n.text\n.globl main\nmain: mov sp, r14\n");
    for (nth, (name, to, result)) in on_both.chain([("addc", "r13", 0x17), ("subc", "r13", 0xfe)]).enumerate()
    {
        text += &format!("mov #{}, r12\nmov #0x0c, r15\npush r15\nmov #0x0a, {to}\ncmp r15, r15\n", nth + 1);
        text += &format!("{name}.b @sp+, {to}\ncmp sp, r14\njne 1f\ncmp #{result}, {to}\njne 1f\n");
    }
    std::fs::write(folder.join("a.s"), text + "mov #0, r12\n1: mov r14, sp\nret\n")?;
    isel("cc a.s -o a.elf", folder).run()?;
    let outcome = isel("run a.elf", folder).finish()?;
    assert_eq!(outcome.status, 0, "that is the number of the case that fails\n{}", outcome.stderr);
    Ok(())
}

#[test]
fn the_simulator_stops_where_a_result_shares_a_register_that_the_meaning_keeps_apart() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    let cases = [
        ("mov @r12+, 0(r12)", true),
        ("add @r12+, r12", true),
        ("mov @r12+, 0(r13)", false),
        ("add @r12, r12", false),
    ];
    for (line, is_refused) in cases {
        let start = ".data\ncell: .short 0, 0\n.text\n.globl main\nmain: mov #cell, r12\nmov r12, r13";
        std::fs::write(folder.join("a.s"), format!("{start}\n{line}\nmov #0, r12\nret\n"))?;
        isel("cc a.s -o a.elf", folder).run()?;
        let outcome = isel("run a.elf", folder).finish()?;
        assert_eq!(outcome.status, i32::from(is_refused), "{line}: {}", outcome.stderr);
        assert_eq!(outcome.stderr.contains("these operands share a register"), is_refused, "{line}");
    }
    Ok(())
}

/// The file's `CHECK` lines are for the text, and the code must be the bytes that LLVM makes of that.
#[test]
fn handlers_and_updates_of_devices_get_their_instructions() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let (folder, devices) = (scratch.path(), source("devices.c"));
    isel("cc -Os -fno-function-sections -S -o a.s", folder).arg(&devices).run()?;
    Job::new("FileCheck-22").arg(&devices).arg("--input-file=a.s").folder(folder).run()?;

    isel("assemble a.s -o ours.o", folder).run()?;
    Job::new("clang-22").args(["--target=msp430", "-c", "a.s", "-o", "theirs.o"]).folder(folder).run()?;
    let code = |name: &str| -> Result<Vec<u8>> {
        let bytes = std::fs::read(folder.join(name))?;
        Ok(object::File::parse(&*bytes)?.section_by_name(".text").context("no code")?.data()?.to_vec())
    };
    let ours = code("ours.o")?;
    assert!(!ours.is_empty());
    assert_eq!(ours, code("theirs.o")?);
    Ok(())
}

#[test]
fn instructions_that_advance_or_have_two_addresses_are_exercised() -> Result<()> {
    let job = ISEL
        .command("test --only MOVwpr --only SUBbpm --only MOVwmm")
        .arg(root().join("examples/msp430.isel"));
    assert_eq!(job.run()?.text(), "3 passed, 0 skipped, 0 failed\n");
    Ok(())
}
