//! Runs each OpenCL kernel in this folder compiled for the host, and in `isel run` from our output and from llc's.
//! They must agree. llc's listing must also assemble to the bits of llc's object.
//!
//! A line `// run:` gives the grid and the arguments as `isel run` takes them, where `=random` fills a buffer. A line
//! `// llc:` says why llc is no reference for a kernel. The test `groups` compares the lengths of the listings.

mod argument;
#[path = "../r600/loaded.rs"]
mod loaded;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, ensure};
use libtest_mimic::{Arguments, Trial};
use tempfile::TempDir;
use testkit::{Isel, Job};

use self::argument::Argument;
use self::loaded::loaded;

const ISEL: Isel = testkit::isel!();
const MOST_GROUPS_PER_LLC_GROUP: f64 = 1.1;

struct Kernel {
    name: String,
    source: PathBuf,
    text: String,
    folder: TempDir,
    compiled: OnceLock<Result<(), String>>,
}

fn main() -> Result<()> {
    let mut kernels = Vec::new();
    for entry in std::fs::read_dir(testkit::root().join("tests/kernels"))? {
        let source = entry?.path();
        if let Some(name) = source.file_name().and_then(|name| name.to_str()?.strip_suffix(".cl")) {
            let (name, text, folder) = (name.into(), std::fs::read_to_string(&source)?, tempfile::tempdir()?);
            kernels.push(Arc::new(Kernel { name, source, text, folder, compiled: OnceLock::new() }));
        }
    }
    kernels.sort_by(|a, b| a.name.cmp(&b.name));
    let describe = |error: anyhow::Error| format!("{error:#}").into();
    let each = kernels
        .iter()
        .cloned()
        .map(|kernel| Trial::test(kernel.name.clone(), move || kernel.check().map_err(describe)));
    let mut trials: Vec<Trial> = each.collect();
    trials.push(Trial::test("groups", move || compare_groups(&kernels).map_err(describe)));
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}

fn compare_groups(kernels: &[Arc<Kernel>]) -> Result<()> {
    let (mut ours, mut theirs, mut table) =
        (0, 0, format!("\n{:16}{:>6}{:>6}\n", "ALU groups", "isel", "llc"));
    for kernel in kernels.iter().filter(|kernel| kernel.trusts_llc()) {
        kernel.compile()?;
        let (our_count, their_count) = (kernel.count_groups("isel-O2.s")?, kernel.count_groups("llc.s")?);
        table += &format!("{:16}{our_count:6}{their_count:6}\n", kernel.name);
        (ours, theirs) = (ours + our_count, theirs + their_count);
    }
    let ratio = ours as f64 / theirs as f64;
    println!("{table}{:16}{ours:6}{theirs:6}  {ratio:.2} times llc's", "in all");
    ensure!(ratio <= MOST_GROUPS_PER_LLC_GROUP, "our listings have {ratio:.2} times llc's groups");
    Ok(())
}

fn clang() -> Job {
    Job::new("clang-22").arg("-cl-no-stdinc")
}

impl Kernel {
    fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn note(&self, prefix: &str) -> Option<&str> {
        self.text.lines().find_map(|line| line.strip_prefix(prefix))
    }

    fn trusts_llc(&self) -> bool {
        self.note("// llc:").is_none()
    }

    fn compile(&self) -> Result<()> {
        let compile = || -> Result<()> {
            let ir = self.file("kernel.ll");
            let plain_ir = self.file("plain.ll");
            let flags = ["--target=r600", "-mcpu=redwood", "-nogpulib", "-S", "-emit-llvm", "-o"];
            for (level, ir) in [("-O2", &ir), ("-O0", &plain_ir)] {
                clang().arg(level).args(flags).args([ir, &self.source]).run()?;
            }
            for (flags, output, ir) in [
                ("-O2", "isel-O2.s", &ir),
                ("-O2 -filetype=obj", "isel-O2.o", &ir),
                ("-O0", "isel-O0.s", &ir),
                ("-filetype=obj", "clang-O0.o", &plain_ir),
            ] {
                ISEL.command(&format!("compile {flags} -o")).args([&self.file(output), ir]).run()?;
            }
            if self.trusts_llc() {
                // Beside each kernel clang makes a plain function, which llc refuses if it has local variables.
                let text = std::fs::read_to_string(&ir)?;
                std::fs::write(
                    &ir,
                    text.replace("dso_local void @__clang_ocl", "available_externally void @__clang_ocl"),
                )?;
                for (filetype, output) in [("-filetype=asm", "llc.s"), ("-filetype=obj", "llc.o")] {
                    let llc = Job::new("llc-22").args(["-mcpu=redwood", filetype, "-o"]);
                    llc.args([&self.file(output), &ir]).run()?;
                }
            }
            Ok(())
        };
        self.compiled
            .get_or_init(|| compile().map_err(|error| format!("{error:#}")))
            .clone()
            .map_err(|error| anyhow!(error))
    }

    fn count_groups(&self, listing: &str) -> Result<usize> {
        let text = std::fs::read_to_string(self.file(listing))?;
        Ok(text.lines().filter(|line| line.contains('*') || line.contains("GROUP_BARRIER")).count())
    }

    fn check(&self) -> Result<()> {
        self.compile()?;
        let words: Vec<&str> =
            self.note("// run:").context("no `// run:` line")?.split_whitespace().collect();
        let (grid, arguments) = words.split_at(4);
        let arguments = (1..).zip(arguments).map(|(seed, text)| Argument::parse(text, seed));
        let arguments: Vec<Argument> = arguments.collect::<Result<_>>()?;
        let expected = self.run_on_host([grid[1], grid[3]], &arguments)?;
        ensure!(
            arguments.iter().zip(&expected).any(|(argument, after)| argument.bytes != *after),
            "the kernel changes nothing"
        );
        if self.trusts_llc() {
            self.compare_bits()?;
        }
        let programs = ["isel-O2.o", "isel-O0.s", "clang-O0.o"];
        for program in programs.into_iter().chain(self.trusts_llc().then_some("llc.o")) {
            let files = self.write_files(&arguments)?;
            let given = arguments.iter().zip(&files).map(|(argument, file)| argument.for_simulator(file));
            let buffers =
                files.iter().zip(&arguments).zip(&expected).filter(|((_, argument), _)| argument.is_buffer());
            let saves = buffers.clone().enumerate().map(|(number, ((file, _), _))| {
                format!("--save={number}={}", file.with_extension("out").display())
            });
            ISEL.command("run").arg(self.file(program)).args(grid).args(given).args(saves).run()?;
            for (number, ((file, argument), expected)) in buffers.enumerate() {
                argument
                    .compare(&std::fs::read(file.with_extension("out"))?, expected)
                    .with_context(|| format!("{program}, buffer {number}"))?;
            }
        }
        Ok(())
    }

    fn compare_bits(&self) -> Result<()> {
        let ours = ISEL.command("assemble --target r600").arg(self.file("llc.s")).run()?.stdout;
        let theirs = std::fs::read(self.file("llc.o"))?;
        ensure!(loaded(&ours)? == loaded(&theirs)?, "llc's listing assembles to other bits than llc's");
        Ok(())
    }

    fn write_files(&self, arguments: &[Argument]) -> Result<Vec<PathBuf>> {
        let write = |(index, argument): (usize, &Argument)| {
            let file = self.file(&format!("{index}.bin"));
            std::fs::write(&file, &argument.bytes)?;
            Ok(file)
        };
        arguments.iter().enumerate().map(write).collect()
    }

    /// What each argument holds afterwards.
    fn run_on_host(&self, sizes: [&str; 2], arguments: &[Argument]) -> Result<Vec<Vec<u8>>> {
        let (caller, program) = (self.file("caller.cl"), self.file("host"));
        let passed =
            arguments.iter().enumerate().map(|(index, argument)| argument.for_host(&format!("at[{index}]")));
        let (source, name, passed) =
            (self.source.display(), &self.name, passed.collect::<Vec<_>>().join(", "));
        let text = format!(
            "#define constant const global\n#include \"{source}\"\nvoid call_kernel(ulong *at) {{ {name}({passed}); }}\n"
        );
        std::fs::write(&caller, text)?;
        let driver: &Path = &self.source.with_file_name("host.c");
        clang().args(["-cl-std=CL2.0", "-O0", "-c", "-o"]).args([&self.file("caller.o"), &caller]).run()?;
        Job::new("clang-22")
            .args([driver, &self.file("caller.o")])
            .args(["-lm", "-o"])
            .arg(&program)
            .run()?;
        let files = self.write_files(arguments)?;
        let sizes = sizes.into_iter().flat_map(|list| list.split(',').chain(["1", "1"]).take(3));
        Job::new(program).args(sizes).args(&files).run()?;
        files.iter().map(|file| Ok(std::fs::read(file)?)).collect()
    }
}
