//! `cargo xtask instructions`: what compiling one module costs, as counted by callgrind. Unlike a time, the count is the
//! same in every run, so a change of 1% can be seen.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use testkit::Machine;

use crate::corpus::PROGRAMS;

#[derive(Args)]
pub struct Arguments {
    #[arg(long, value_delimiter = ',', default_value = "x86,mips", value_parser = crate::machine_named)]
    machines: Vec<Machine>,
    /// The program to compile
    #[arg(long, default_value = "zlib")]
    program: String,
    /// Keep the profiles in this folder, for `callgrind_annotate`
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    /// The command to measure [default: a release build]
    #[arg(long)]
    isel: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let (isel, scratch) = (crate::binary(arguments.isel.as_deref())?, tempfile::tempdir()?);
    let folder = std::path::absolute(arguments.keep.as_deref().unwrap_or(scratch.path()))?;
    std::fs::create_dir_all(&folder)?;
    let names: Vec<&str> = PROGRAMS.iter().map(|program| program.name).collect();
    let program = PROGRAMS.iter().find(|program| program.name == arguments.program);
    let program = program.with_context(|| format!("the programs are {}", names.join(", ")))?;
    println!("| Target | Level | Output | Millions of instructions |\n|---|---|---|--:|");
    for machine in &arguments.machines {
        let ir = program.module(machine)?;
        for (level, output) in [("-O2", "asm"), ("-O2", "obj"), ("-O0", "obj")] {
            let profile = folder.join(format!("callgrind.{}{level}.{output}", machine.name));
            let compiler = machine.isel(&isel, &ir, &scratch.path().join("out"));
            let compiler = compiler.args([level, "-j1", &format!("-filetype={output}")]);
            let into = format!("--callgrind-out-file={}", profile.display());
            compiler.under(["valgrind", "--tool=callgrind", &into]).run()?;
            let text = std::fs::read_to_string(&profile)?;
            let total = text.lines().find_map(|line| line.strip_prefix("totals: "));
            let total: f64 = total.context("the profile has no total")?.parse()?;
            println!("| {} | {level} | {output} | {:.1} |", machine.name, total / 1e6);
        }
    }
    Ok(())
}
