//! `cargo xtask simulator`: `isel run` and qemu in turns, on the same executable.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use testkit::Job;

use crate::corpus::PROGRAMS;

const ROUNDS: usize = 3;

#[derive(Args)]
pub struct Arguments {
    /// The command to measure [default: a release build]
    #[arg(long)]
    isel: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let (isel, folder) = (crate::binary(arguments.isel.as_deref())?, tempfile::tempdir()?);
    let isel = |words: &str| Job::new(&isel).args(words.split(' ')).folder(folder.path());
    let lz4 = PROGRAMS.iter().find(|program| program.name == "lz4").context("lz4 is among the programs")?;
    let (headers, sources) = lz4.sources(&folder.path().join("Cargo.toml"))?;
    isel("new core").run()?;
    isel("cc -t core.isel -O2 -DSIZE=250000 -I").arg(headers).args(sources).run()?;

    let runners = [
        Job::new("qemu-riscv32").arg("a.out").folder(folder.path()),
        isel("run -t core.isel a.out --summary"),
    ];
    let (mut seconds, mut instructions) = ([f64::INFINITY; 2], 0.0);
    for _ in 0..ROUNDS {
        let (theirs, ours) = (runners[0].run()?, runners[1].run()?);
        ensure!(theirs.stdout == ours.stdout, "the two print different things");
        seconds = [seconds[0].min(theirs.cpu_seconds), seconds[1].min(ours.cpu_seconds)];
        let total = ours.stderr.lines().next_back().and_then(|line| line.split_whitespace().next());
        instructions = total.context("there is no summary")?.parse()?;
    }
    let [theirs, ours] = seconds;
    println!(
        "{:.0} million instructions in {ours:.2} s, which is {:.1} times qemu's time",
        instructions / 1e6,
        ours / theirs
    );
    Ok(())
}
