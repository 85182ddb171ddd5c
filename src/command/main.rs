//! The `isel` command.

mod assemble;
mod cc;
mod check;
mod compile;
mod coverage;
mod disassemble;
mod explain;
mod fmt;
mod graph;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod heap;
mod image_format;
mod input;
mod interrupt;
mod jit;
#[cfg(feature = "r600")]
mod kernel_argument;
mod lsp;
mod machine;
mod measure;
mod new;
mod observe;
mod output;
mod overwrite;
mod progress;
mod report;
mod routines;
mod run;
mod settings;
mod spelling;
mod suggest;
mod targets;
mod test;
mod verify;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::report::{Outcome, Reporter};

/// Describe a processor in one file, and get a checked, fast back end for LLVM IR
#[derive(Parser)]
#[command(name = "isel", version, after_help = "Exit status: 0, 1 for bad input, 2 for bad usage.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    reporter: Reporter,
}

// Only the subcommand that is run gets its arguments built.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Compile LLVM IR to assembly or to an object
    Compile(compile::Arguments),
    /// Turn assembly into an ELF object
    Assemble(assemble::Arguments),
    /// List the instructions in an object, an executable or plain bytes
    Disassemble(disassemble::Arguments),
    /// Compile C, IR and assembly, and link them for a processor that has no other tools
    Cc(cc::Arguments),
    /// Check descriptions as the build does: for wrong, dead and missing rules
    Check(check::Arguments),
    /// Prove the rules of descriptions, and the prelude's, with z3
    Verify(verify::Arguments),
    /// Run a description's instructions on a processor or an emulator, and compare with their `sem`
    Test(test::Arguments),
    /// Find the rules that a description lacks, and cheaper ones than it has
    Suggest(suggest::Arguments),
    /// Give descriptions the standard layout
    Fmt(fmt::Arguments),
    /// Serve an editor by the Language Server Protocol, on standard input and output
    Lsp(lsp::Arguments),
    /// Explain an error code, or the rules chosen for a module
    Explain(explain::Arguments),
    /// Show the graph of each block after a phase
    Graph(graph::Arguments),
    /// Count how often each rule fires
    Coverage(coverage::Arguments),
    /// List the library routines that arithmetic calls on a target
    Routines(routines::Arguments),
    /// Write a small, complete description to start from
    New(new::Arguments),
    /// Simulate a program, or an R600 kernel over a grid of work items
    Run(run::Arguments),
    /// Compile LLVM IR into memory, and run its `main` on this machine
    Jit(jit::Arguments),
    /// List the built-in targets
    Targets,
    /// Print a script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
}

fn main() -> ExitCode {
    let grammar = Cli::command();
    let words =
        spelling::with_two_dashes(&grammar, cc::with_own_flags(&grammar, std::env::args_os().collect()));
    let Cli { command, reporter } =
        Cli::from_arg_matches(&grammar.get_matches_from(words)).unwrap_or_else(|error| error.exit());
    reporter.finish(run(command, &reporter))
}

fn run(command: Command, reporter: &Reporter) -> Outcome {
    match command {
        Command::Compile(arguments) => compile::run(&arguments, reporter),
        Command::Assemble(arguments) => assemble::run(&arguments, reporter),
        Command::Disassemble(arguments) => disassemble::run(&arguments, reporter),
        Command::Check(arguments) => check::run(&arguments, reporter),
        Command::Verify(arguments) => verify::run(&arguments, reporter),
        Command::Test(arguments) => test::run(&arguments, reporter),
        Command::Suggest(arguments) => suggest::run(&arguments, reporter),
        Command::Fmt(arguments) => fmt::run(&arguments, reporter),
        Command::Lsp(arguments) => lsp::run(&arguments),
        Command::Explain(arguments) => explain::run(&arguments, reporter),
        Command::Graph(arguments) => graph::run(&arguments, reporter),
        Command::Coverage(arguments) => coverage::run(&arguments, reporter),
        Command::Routines(arguments) => routines::run(&arguments, reporter),
        Command::New(arguments) => new::run(&arguments),
        Command::Run(arguments) => run::run(&arguments, reporter),
        Command::Jit(arguments) => jit::run(&arguments, reporter),
        Command::Cc(arguments) => cc::run(&arguments, reporter),
        Command::Targets => targets::run(),
        Command::Completions { shell } => {
            let mut script: Vec<u8> = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "isel", &mut script);
            output::print(&script)
        }
    }
}
