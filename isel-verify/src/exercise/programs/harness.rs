//! Compiles, links and runs a test program in each of the ways that it asks for.

use std::path::Path;
use std::process::Output;
use std::sync::atomic::{AtomicUsize, Ordering};

use dag_core::description::Description;
use dag_core::id::FeatureId;
use dag_core::ty::Ty;

use crate::exercise::platform::Platform;
use crate::exercise::report::Outcome;
use crate::exercise::toolchain::{Built, Toolchain, does_not_build};

/// Compiles a module of LLVM IR to assembly with the description, or says in one line why it can't.
pub type Compiler<'a> = &'a (dyn Fn(&str, Options) -> Result<String, String> + Sync);

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub pic: bool,
    pub optimize: bool,
}

/// A way to compile and link the description's half of a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Build {
    /// Optimised and position-independent, in an executable.
    Usual,
    Unoptimised,
    FixedAddress,
    SharedLibrary,
}

impl Build {
    pub const LEVELS: &[Build] = &[Build::Usual, Build::Unoptimised];
    pub const EXECUTABLES: &[Build] = &[Build::Usual, Build::Unoptimised, Build::FixedAddress];
    pub const ALL: &[Build] = &[Build::Usual, Build::Unoptimised, Build::FixedAddress, Build::SharedLibrary];

    fn options(self) -> Options {
        Options { pic: self != Build::FixedAddress, optimize: self != Build::Unoptimised }
    }

    /// What starts a message about this build.
    fn circumstance(self) -> &'static str {
        match self {
            Build::Usual => "",
            Build::Unoptimised => "at -O0, ",
            Build::FixedAddress => "in an executable at a fixed address, ",
            Build::SharedLibrary => "in a shared library, ",
        }
    }
}

pub struct TestProgram {
    pub ir: String,
    /// It follows `harness.h`.
    pub c: String,
    pub builds: &'static [Build],
}

impl TestProgram {
    /// Turns features on in each function that is `nounwind` and has no other attribute.
    pub fn with_features(self, description: &Description, features: &[FeatureId]) -> TestProgram {
        let names: Vec<_> = features.iter().map(|&it| format!("+{}", description[it].name)).collect();
        let attributes = format!(") nounwind \"target-features\"=\"{}\" {{", names.join(","));
        TestProgram { ir: self.ir.replace(") nounwind {", &attributes), ..self }
    }
}

pub struct Harness<'a> {
    pub toolchain: &'a Toolchain,
    pub platform: &'a Platform,
    compiler: Compiler<'a>,
    /// Numbers the files, since several programs are built at once.
    files: AtomicUsize,
}

impl<'a> Harness<'a> {
    pub fn new(toolchain: &'a Toolchain, platform: &'a Platform, compiler: Compiler<'a>) -> Self {
        Harness { toolchain, platform, compiler, files: AtomicUsize::new(0) }
    }

    pub fn compile(&self, ir: &str, build: Build) -> Result<String, String> {
        if ir.contains("target datalayout") {
            return (self.compiler)(ir, build.options());
        }
        (self.compiler)(&format!("target datalayout = \"{}\"\n{ir}", self.platform.layout), build.options())
    }

    /// The first failure, or else the first build that couldn't be tried.
    pub fn run(&self, program: &TestProgram) -> Result<Outcome, String> {
        let theirs = match self.compile_c(&program.c)? {
            Ok(object) => object,
            Err(messages) => {
                let said = gist(&messages).rsplit("error").next().unwrap_or_default();
                let said = said.trim_start_matches([':', ' ']);
                return Ok(Outcome::skipped(format!("the C compiler refuses its half: {said}")));
            }
        };
        let mut verdict = Outcome::Passed { runs: program.builds.len() };
        for &build in program.builds {
            let explain = |reason| format!("{}{reason}", build.circumstance());
            match self.run_build(&program.ir, &theirs, build)? {
                Outcome::Failed { reason } => return Ok(Outcome::Failed { reason: explain(reason) }),
                Outcome::Skipped { reason } if matches!(verdict, Outcome::Passed { .. }) => {
                    verdict = Outcome::skipped(explain(reason));
                }
                _ => {}
            }
        }
        Ok(verdict)
    }

    /// Runs a program with clang's own code for the half that the description would compile.
    pub fn run_clangs_code(&self, ours: &str, theirs: &str) -> Result<Outcome, String> {
        match (self.toolchain.compile_by_clang(&self.new_name(), ours)?, self.compile_c(theirs)?) {
            (Ok(ours), Ok(theirs)) => self.link_and_run(&ours, &theirs, Build::Usual),
            (Err(messages), _) | (_, Err(messages)) => Ok(Outcome::skipped(gist(&messages))),
        }
    }

    /// The first outcome that is no pass, if there is one.
    pub fn run_all(&self, programs: &[TestProgram]) -> Result<Outcome, String> {
        let mut total = 0;
        for program in programs {
            match self.run(program)? {
                Outcome::Passed { runs } => total += runs,
                other => return Ok(other),
            }
        }
        Ok(Outcome::Passed { runs: total })
    }

    pub fn library_has(&self, routine: &str) -> Result<bool, String> {
        let text = format!("void {routine}(void); static void test(void) {{ {routine}(); }}");
        let object = self.compile_c(&text)?.map_err(does_not_build)?;
        Ok(self.toolchain.build(&[&object], &["-pthread"], &self.new_name())?.is_ok())
    }

    fn run_build(&self, ir: &str, theirs: &Path, build: Build) -> Result<Outcome, String> {
        let assembly = match self.compile(ir, build) {
            Ok(assembly) => assembly,
            Err(why) => return Ok(Outcome::skipped(format!("the program can't be compiled: {why}"))),
        };
        let ours = self.toolchain.write(&format!("{}.s", self.new_name()), &assembly)?;
        let outcome = self.link_and_run(&ours, theirs, build)?;
        if outcome.is_failure() && !self.toolchain_can_make(build)? {
            return Ok(Outcome::skipped("even a program that is all C doesn't run"));
        }
        Ok(outcome)
    }

    /// A toolchain that links statically has no shared libraries, for one, and that is no fault of the description.
    fn toolchain_can_make(&self, build: Build) -> Result<bool, String> {
        if Build::LEVELS.contains(&build) {
            return Ok(true);
        }
        let ours =
            self.toolchain.compile_c(&self.new_name(), "void ours(void) {}")?.map_err(does_not_build)?;
        let theirs = self.compile_c("void ours(void); static void test(void) { ours(); }")?;
        Ok(!self.link_and_run(&ours, &theirs.map_err(does_not_build)?, build)?.is_failure())
    }

    fn link_and_run(&self, ours: &Path, theirs: &Path, build: Build) -> Result<Outcome, String> {
        let name = self.new_name();
        let ours = match build {
            Build::SharedLibrary => self.toolchain.build(&[ours], &["-shared"], &format!("{name}.so"))?,
            _ => Ok(ours.into()),
        };
        let flags =
            ["-pthread", "-lm"].into_iter().chain((build == Build::FixedAddress).then_some("-no-pie"));
        let executable = match ours {
            Ok(ours) => self.toolchain.build(&[theirs, &ours], &flags.collect::<Vec<_>>(), &name)?,
            refused => refused,
        };
        match executable {
            Ok(executable) => Ok(verdict(&self.toolchain.run(&executable)?)),
            Err(messages) => Ok(Outcome::Failed {
                reason: format!("the code doesn't assemble and link: {}", gist(&messages)),
            }),
        }
    }

    fn compile_c(&self, text: &str) -> Result<Built, String> {
        self.toolchain.compile_c(&self.new_name(), &format!("{}\n{text}", include_str!("harness.h")))
    }

    fn new_name(&self) -> String {
        format!("program{}", self.files.fetch_add(1, Ordering::Relaxed))
    }
}

fn verdict(finished: &Output) -> Outcome {
    let text = String::from_utf8_lossy(&finished.stdout);
    let subject = text.lines().rev().find_map(|line| line.strip_prefix("testing "));
    let subject = subject.map_or(String::new(), |subject| format!("{subject}: "));
    let last = text.lines().next_back().unwrap_or_default();
    match last.split_once(' ') {
        None if last == "passed" && finished.status.success() => Outcome::Passed { runs: 1 },
        Some(("skipped", reason)) => Outcome::skipped(reason),
        Some(("failed", reason)) => Outcome::Failed { reason: format!("{subject}{reason}") },
        _ => Outcome::Failed { reason: format!("{subject}the program ends ({})", finished.status) },
    }
}

/// The first of a compiler's messages that is neither a warning nor a heading for the next.
fn gist(messages: &str) -> &str {
    let is_aside = |line: &str| line.ends_with(':') || line.to_lowercase().contains("warning");
    messages.lines().find(|line| !is_aside(line)).unwrap_or(messages)
}

/// As LLVM IR writes it.
pub fn ir_type(ty: Ty) -> String {
    let lane = match ty.lane() {
        Ty::F16 => "half".into(),
        Ty::F32 => "float".into(),
        Ty::F64 => "double".into(),
        Ty::F80 => "x86_fp80".into(),
        Ty::F128 => "fp128".into(),
        integer => integer.to_string(),
    };
    if ty.is_vector() { format!("<{} x {lane}>", ty.lanes()) } else { lane }
}

/// C text after a macro `NAME(X)`, which applies `X` to each list of arguments.
pub fn with_list(name: &str, items: &[String], c: &str) -> String {
    let applications: String = items.iter().map(|arguments| format!(" \\\n  X({arguments})")).collect();
    format!("#define {name}(X){applications}\n{c}")
}
