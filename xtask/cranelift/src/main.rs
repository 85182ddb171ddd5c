//! Measures isel's JIT beside Cranelift's, on the same programs of the toy language.
//!
//! Each measurement has a process of its own, so that the first use of a compiler really is the first. The compilers
//! take turns, and the median round counts, since a machine's pace can change in the middle.

mod peer;
#[path = "../../../examples/toy/syntax.rs"]
mod syntax;
#[path = "../../../examples/toy/translate.rs"]
#[expect(dead_code, reason = "no program here needs C's `main`")]
mod translate;

use std::env;
use std::process::Command;
use std::time::Instant;

use isel::Options;
use isel::jit::{Jit, ModuleId};

use crate::peer::Cranelift;
use crate::syntax::{Item, Result};

const SMALL: &str = include_str!("../programs/small.toy");
const PROGRAMS: [(&str, &str); 6] = [
    ("collatz", include_str!("../programs/collatz.toy")),
    ("fibonacci", include_str!("../programs/fibonacci.toy")),
    ("mandelbrot", include_str!("../programs/mandelbrot.toy")),
    ("matrices", include_str!("../programs/matrices.toy")),
    ("sieve", include_str!("../programs/sieve.toy")),
    ("sort", include_str!("../programs/sort.toy")),
];
/// So many copies of all the programs make the large module.
const COPIES: usize = 250;
const SMALL_REPEATS: usize = 200;

trait Compiler: Sized {
    fn start() -> Result<Self>;

    /// Makes way for another program that has the same names.
    fn forget(&mut self) -> Result<()>;

    /// From the first call of the builder to the address of `main`, ready to run.
    fn compile(&mut self, program: &[Item]) -> Result<*const u8>;
}

struct Isel {
    jit: Jit,
    added: Option<ModuleId>,
}

impl Compiler for Isel {
    fn start() -> Result<Self> {
        Ok(Isel { jit: Jit::new(&Options::default())?, added: None })
    }

    fn forget(&mut self) -> Result<()> {
        Ok(self.added.take().map_or(Ok(()), |module| self.jit.remove(module))?)
    }

    fn compile(&mut self, program: &[Item]) -> Result<*const u8> {
        let module = translate::translate(program, "benchmark.toy", self.jit.target())?;
        self.added = Some(self.jit.add(&module)?);
        Ok(self.jit.address("toy.main").ok_or("there is no `main`")?)
    }
}

fn main() -> Result<()> {
    match &Vec::from_iter(env::args().skip(1))[..] {
        [compiler, case] if compiler == "isel" => measure::<Isel>(case),
        [compiler, case] if compiler == "cranelift" => measure::<Cranelift>(case),
        [rounds] => compare(rounds.parse()?),
        _ => Err("give the number of rounds".into()),
    }
}

fn compare(rounds: u32) -> Result<()> {
    println!("\n| JIT | isel, µs | Cranelift, µs | Ratio |\n|---|--:|--:|--:|");
    let mut run_ratios = Vec::new();
    // A process that compiles one function is over so soon that it can be repeated often.
    for (case, rounds) in
        [("large", rounds), ("small", 10 * rounds)].into_iter().chain(PROGRAMS.map(|it| (it.0, rounds)))
    {
        // Only the large module uses several threads.
        if case != "large" {
            keep_to_this_core()?;
        }
        let (mut rows, mut results) = (Vec::<(String, [Vec<f64>; 2])>::new(), Vec::new());
        for (column, compiler) in (0..rounds).flat_map(|_| ["isel", "cranelift"].into_iter().enumerate()) {
            let output = Command::new(env::current_exe()?).args([compiler, case]).output()?;
            let printed = String::from_utf8(output.stdout)?;
            let Some((figures, result)) =
                printed.trim_end().rsplit_once('\n').filter(|_| output.status.success())
            else {
                return Err(format!(
                    "{compiler} fails on {case}: {}",
                    String::from_utf8_lossy(&output.stderr)
                )
                .into());
            };
            results.push(result.to_owned());
            for (row, (seconds, title)) in figures.lines().filter_map(|line| line.split_once(' ')).enumerate()
            {
                if row == rows.len() {
                    rows.push((title.into(), Default::default()));
                }
                rows[row].1[column].push(seconds.parse()?);
            }
        }
        if results.iter().any(|result| *result != results[0]) {
            return Err(format!("{case} gives different results: {results:?}").into());
        }
        for (title, times) in rows {
            let [ours, theirs] = times.map(median);
            println!("| {title} | {:.0} | {:.0} | {:.2} |", 1e6 * ours, 1e6 * theirs, ours / theirs);
            run_ratios.extend(title.starts_with("Run").then_some(ours / theirs));
        }
    }
    let mean = (run_ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / run_ratios.len() as f64).exp();
    println!("| Run, geometric mean | | | {mean:.2} |");
    Ok(())
}

/// Processes that take turns may otherwise each keep to a core of their own, and the two may differ in pace by a third.
fn keep_to_this_core() -> Result<()> {
    // SAFETY: an empty set is all zeros, and the calls touch only that set.
    let status = unsafe {
        let mut cores = std::mem::zeroed();
        libc::CPU_SET(libc::sched_getcpu().try_into()?, &mut cores);
        libc::sched_setaffinity(0, size_of::<libc::cpu_set_t>(), &cores)
    };
    if status == 0 { Ok(()) } else { Err(std::io::Error::last_os_error().into()) }
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// Prints a line of seconds and a title for each figure, and then the program's result.
fn measure<C: Compiler>(case: &str) -> Result<()> {
    let source = match PROGRAMS.iter().find(|(name, _)| *name == case) {
        Some((_, source)) => source.to_string(),
        None if case == "large" => large_source()?,
        None => SMALL.into(),
    };
    let program = syntax::parse(&source)?;
    let (compiler, start_up) = timed(C::start);
    let (mut compiler, cpu_before) = (compiler?, cpu_seconds());
    let (main, compiling) = timed(|| compiler.compile(&program));
    let cpu_compiling = cpu_seconds() - cpu_before;
    // SAFETY: a toy's `main` has this signature, and the compiler keeps it until `forget`.
    let main: extern "C" fn() -> i64 = unsafe { std::mem::transmute(main?) };
    let cpu_before = cpu_seconds();
    let (result, running) = (main(), cpu_seconds() - cpu_before);
    match case {
        "small" => {
            let mut quickest = f64::INFINITY;
            for _ in 0..SMALL_REPEATS {
                compiler.forget()?;
                let (main, seconds) = timed(|| compiler.compile(&program));
                quickest = main.map(|_| quickest.min(seconds))?;
            }
            println!("{start_up} Start-up\n{compiling} Compile a small function, the first in the process");
            println!("{quickest} Compile a small function, later");
        }
        "large" => {
            let count = program.iter().filter(|item| matches!(item, Item::Function { .. })).count();
            println!(
                "{compiling} Compile {count} functions\n{cpu_compiling} The same, in CPU time of all threads"
            );
        }
        _ => println!("{running} Run {case}"),
    }
    println!("{result}");
    Ok(())
}

/// Copies of all the programs, with names and numbers of their own, and then the small one.
fn large_source() -> Result<String> {
    let mut source = String::new();
    for (name, text) in PROGRAMS {
        let name_of = |(Item::Global { name, .. } | Item::Function { name, .. })| name;
        let own = Vec::from_iter(syntax::parse(text)?.into_iter().map(name_of));
        for copy in 0..COPIES {
            let is_separator = |letter: char| !letter.is_alphanumeric() && letter != '_';
            for piece in text.split_inclusive(is_separator) {
                let (word, separator) = piece.split_at(piece.trim_end_matches(is_separator).len());
                source += &match word.parse::<usize>() {
                    Ok(number @ 100..) => format!("{}{separator}", number / 10 + copy),
                    _ if own.iter().any(|it| it == word) => format!("{name}_{word}_{copy}{separator}"),
                    _ => piece.into(),
                };
            }
        }
    }
    Ok(source + SMALL)
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (work(), start.elapsed().as_secs_f64())
}

/// Of all the threads of this process.
fn cpu_seconds() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it only writes to `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}
