//! `cargo xtask bench`: isel and llc at both levels, measured in turns so that the ratios survive a noisy machine.
//! Then the JIT beside Cranelift's.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Args;
use testkit::{Job, Machine};

use crate::chart::{self, Point};
use crate::corpus::{PROGRAMS, Program};

/// The first is the one that the others are compared with.
const COMPILERS: [(&str, &str); 4] = [("llc", "-O2"), ("llc", "-O0"), ("isel", "-O2"), ("isel", "-O0")];

/// The clock ticks in hundredths of a second, so a quick command is repeated for at least this long.
const LEAST_SECONDS: f64 = 1.0;

#[derive(Args)]
pub struct Arguments {
    #[arg(long, value_delimiter = ',', default_value = "x86,mips", value_parser = crate::machine_named)]
    machines: Vec<Machine>,
    /// Measure only the programs whose name contains this
    #[arg(long, default_value = "")]
    only: String,
    /// How many times each program is compiled and run; the quickest counts, or for the JIT the median
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Compile to objects, and not to assembly
    #[arg(long)]
    objects: bool,
    /// Measure only the JIT, beside Cranelift's
    #[arg(long)]
    jit: bool,
    /// Draw compile speed against run time here
    #[arg(long, value_name = "FILE.svg")]
    chart: Option<PathBuf>,
    /// The command to measure [default: a release build]
    #[arg(long)]
    isel: Option<PathBuf>,
}

/// Compile seconds, MiB, run seconds and bytes of `.text`.
type Figures = [f64; 4];

pub fn run(arguments: &Arguments) -> Result<()> {
    if !arguments.jit {
        compare_with_llc(arguments)?;
    }
    if arguments.jit || arguments.only.is_empty() { compare_with_cranelift(arguments.rounds) } else { Ok(()) }
}

/// That benchmark is a crate outside the workspace, since nothing else needs Cranelift.
fn compare_with_cranelift(rounds: u32) -> Result<()> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--release", "--quiet", "--", &rounds.to_string()]);
    ensure!(
        cargo.current_dir(testkit::root().join("xtask/cranelift")).status()?.success(),
        "the comparison failed"
    );
    Ok(())
}

fn compare_with_llc(arguments: &Arguments) -> Result<()> {
    let isel = crate::binary(arguments.isel.as_deref())?;
    let mut panels: Vec<(&str, Vec<Point>)> = Vec::new();
    for machine in &arguments.machines {
        println!(
            "\n| {} | Compiler | Compile speed | Memory | Run time | Size |\n|---|---|--:|--:|--:|--:|",
            machine.name
        );
        let mut rows: Vec<[Figures; 4]> = Vec::new();
        for program in PROGRAMS.iter().filter(|program| program.name.contains(&arguments.only)) {
            let measured = measure(program, machine, &isel, arguments)?;
            let ratios =
                measured.map(|figures| std::array::from_fn(|kind| figures[kind] / measured[0][kind]));
            print_rows(program.name, &ratios);
            rows.push(ratios);
        }
        ensure!(!rows.is_empty(), "no program's name contains `{}`", arguments.only);
        let mean = |compiler: usize, kind: usize| {
            (rows.iter().map(|row| row[compiler][kind].ln()).sum::<f64>() / rows.len() as f64).exp()
        };
        let means: [Figures; 4] =
            std::array::from_fn(|compiler| std::array::from_fn(|kind| mean(compiler, kind)));
        print_rows("geometric mean", &means);
        let point = |((name, level), figures): (&(&str, &str), Figures)| Point {
            label: format!("{name} {level}"),
            ours: *name == "isel",
            speed: 1.0 / figures[0],
            run_time: figures[2],
        };
        panels.push((machine.name, COMPILERS.iter().zip(means).map(point).collect()));
    }
    arguments.chart.iter().try_for_each(|path| Ok(std::fs::write(path, chart::draw(&panels))?))
}

fn print_rows(name: &str, ratios: &[Figures; 4]) {
    for ((compiler, level), [seconds, memory, run_time, size]) in COMPILERS.iter().zip(ratios).skip(1) {
        println!(
            "| {name} | {compiler} {level} | {:.1} | {memory:.2} | {run_time:.2} | {size:.2} |",
            1.0 / seconds
        );
    }
}

fn measure(program: &Program, machine: &Machine, isel: &Path, arguments: &Arguments) -> Result<[Figures; 4]> {
    let Arguments { rounds, objects, .. } = *arguments;
    let ir = program.module(machine)?;
    let folder = tempfile::tempdir()?;
    let output = folder.path().join(if objects { "out.o" } else { "out.s" });
    let executables: [PathBuf; 4] = std::array::from_fn(|index| folder.path().join(index.to_string()));
    let mut measured: [Figures; 4] = [[f64::INFINITY; 4]; 4];
    for round in 0..rounds {
        for (((name, level), executable), figures) in COMPILERS.iter().zip(&executables).zip(&mut measured) {
            let compiler =
                if *name == "llc" { machine.llc(&ir, &output) } else { machine.isel(isel, &ir, &output) };
            let (seconds, mib) = cost(compiler.arg(level).args(objects.then_some("-filetype=obj")))?;
            (figures[0], figures[1]) = (figures[0].min(seconds), mib);
            if round == 0 {
                if !objects {
                    machine.drop_extension_lists(&output)?;
                }
                machine.link(&[&output], executable).run()?;
                figures[3] = text_bytes(executable)?;
            }
        }
    }
    let mut expected: Option<Vec<u8>> = None;
    for _ in 0..rounds {
        for (executable, figures) in executables.iter().zip(&mut measured) {
            let finished = machine.execute(executable).run()?;
            figures[2] = figures[2].min(finished.cpu_seconds);
            ensure!(
                *expected.get_or_insert_with(|| finished.stdout.clone()) == finished.stdout,
                "{}: wrong output",
                program.name
            );
        }
    }
    Ok(measured)
}

/// The CPU seconds of all threads, and the peak MiB.
fn cost(compiler: Job) -> Result<(f64, f64)> {
    let once = compiler.run()?;
    let times = (LEAST_SECONDS / once.cpu_seconds.max(0.02)).ceil() as u32;
    let seconds = if times == 1 {
        once.cpu_seconds
    } else {
        compiler.repeated(times).run()?.cpu_seconds / f64::from(times)
    };
    Ok((seconds, once.peak_mib))
}

fn text_bytes(executable: &Path) -> Result<f64> {
    let sections = Job::new("llvm-size-22").arg("-A").arg(executable).run()?.text();
    let line = sections.lines().find_map(|line| line.strip_prefix(".text "));
    Ok(line.and_then(|rest| rest.split_whitespace().next()).context("no .text section")?.parse()?)
}
