//! Finds whether a mutant changes a program's behaviour, with programs that none of the checks has seen: the
//! self-checking ones of the test suite, and random calls to and from gcc's code.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use anyhow::Result;
use isel::{Options, Target};
use rayon::prelude::*;
use testkit::{Machine, SelfChecking, signatures};

const SIGNATURES: usize = 30;
/// A mutant may loop for ever.
const SECONDS: u32 = 30;

pub enum Effect {
    SameCode,
    /// The programs whose code differs still pass.
    SameBehaviour,
    /// A program gets a diagnostic, so the mutant describes less but nothing wrong.
    Refusal,
    /// The program of this name fails.
    Failure(String),
}

struct Witness {
    program: SelfChecking,
    ir: String,
    /// What the intact description makes of it.
    assembly: String,
}

pub struct Witnesses {
    machine: Machine,
    all: Vec<Witness>,
    _folder: tempfile::TempDir,
}

impl Witnesses {
    pub fn gather(machine: Machine, intact: &Target) -> Result<Witnesses> {
        let folder = tempfile::tempdir()?;
        let mut programs = Vec::new();
        for (seed, directive) in [(1, "ifdef"), (2, "ifndef")] {
            let [caller, callee] = signatures::generate(&machine, seed, SIGNATURES);
            let source = folder.path().join(format!("signatures-{seed}.c"));
            std::fs::write(&source, format!("#{directive} BY_GCC\n{caller}#else\n{callee}#endif\n"))?;
            programs.push(SelfChecking::read(&source)?);
        }
        // Rust's standard library would take longer than all the others together.
        let suits = |program: &SelfChecking| program.suits(&machine) && !program.name().ends_with(".rs");
        programs.extend(SelfChecking::all()?.into_iter().filter(suits));
        let witness = |program: SelfChecking| {
            let scratch = tempfile::tempdir()?;
            let ir = std::fs::read_to_string(program.ir(&machine, "-O2", scratch.path())?)?;
            let Ok(assembly) = compile(&ir, intact) else {
                println!(
                    "{}: {} is left out, since the description refuses it",
                    machine.name,
                    program.name()
                );
                return Ok(None);
            };
            let witness = Witness { program, ir, assembly };
            witness.run(&machine, &witness.assembly, scratch.path())?;
            Ok(Some(witness))
        };
        Ok(Witnesses {
            machine,
            all: programs
                .into_par_iter()
                .map(witness)
                .filter_map(Result::transpose)
                .collect::<Result<_>>()?,
            _folder: folder,
        })
    }

    pub fn effect_of(&self, mutant: &Target, folder: &Path) -> Effect {
        let mut effect = Effect::SameCode;
        for witness in &self.all {
            match catch_unwind(AssertUnwindSafe(|| compile(&witness.ir, mutant))) {
                Ok(Ok(assembly)) if assembly == witness.assembly => {}
                Ok(Ok(assembly)) if witness.run(&self.machine, &assembly, folder).is_ok() => {
                    if matches!(effect, Effect::SameCode) {
                        effect = Effect::SameBehaviour;
                    }
                }
                Ok(Err(_)) => effect = Effect::Refusal,
                Ok(Ok(_)) | Err(_) => return Effect::Failure(witness.program.name().into()),
            }
        }
        effect
    }
}

impl Witness {
    fn run(&self, machine: &Machine, assembly: &str, folder: &Path) -> Result<()> {
        let path = folder.join("witness.s");
        std::fs::write(&path, assembly)?;
        machine.execute(&self.program.link(machine, &path)?).seconds(SECONDS).run().map(drop)
    }
}

fn compile(ir: &str, target: &Target) -> Result<String, isel::Diagnostics> {
    let mut options = Options::default();
    options.threads = 1;
    isel::compile(ir, target, &options)
}
