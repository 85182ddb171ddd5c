//! Simulates an executable.

use std::io::{self, BufWriter, ErrorKind, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;

use assembly::Isa;
use assembly::hardware::Hardware;
use clap::Args;
use isel::__private::{features, hardware, tables};
use isel::Target;
use simulate::gdb::{self, Ending};
use simulate::{Console, Program, Simulator, Stop};

use super::Arguments;
use crate::report::{Failure, Outcome, Reporter};
use crate::{input, overwrite};

/// What the program has printed is shown after so many instructions, so that one which never ends isn't silent.
const STEPS_BETWEEN_FLUSHES: u64 = 1 << 20;

#[derive(Args)]
pub struct Flags {
    /// List each instruction on standard error, with the registers that it writes
    #[arg(long)]
    trace: bool,
    /// Afterwards, give the instructions and the cycles of each function on standard error
    #[arg(long)]
    summary: bool,
    /// Wait for gdb on this port of 127.0.0.1, or with -, talk to it over standard input and output
    #[arg(long, value_name = "PORT|-", value_parser = route, conflicts_with_all = ["trace", "steps"])]
    gdb: Option<Route>,
}

#[derive(Clone, Copy, PartialEq)]
enum Route {
    Pipe,
    Port(u16),
}

fn route(text: &str) -> Result<Route, &'static str> {
    if text == "-" {
        Ok(Route::Pipe)
    } else {
        text.parse().map(Route::Port).or(Err("expected a port's number, or -"))
    }
}

impl Flags {
    #[cfg(feature = "r600")]
    pub fn is_given(&self) -> bool {
        self.trace || self.summary || self.gdb.is_some()
    }
}

pub fn run(arguments: &Arguments, target: &Target, reporter: &Reporter) -> Outcome {
    let (options, flags) = (arguments.features.options(target, reporter)?, &arguments.program);
    overwrite::spare_module_and_target(Some(Path::new("-")), &arguments.input, target)?;
    let ((set, hardware), tables) = (hardware(target)?, tables(target));
    let isa = Isa::new(&tables.description, &set, &tables.hooks);
    let (name, bytes) = input::read_bytes(&arguments.input, objects::MAX_OBJECT_BYTES)?;
    let refuse = |why: String| Failure::input(format!("can't run `{name}`: {why}"));
    let program = Program::read(&isa, &bytes).map_err(refuse)?;
    let errors = Box::new(io::stderr());
    let console = match flags.gdb {
        Some(Route::Pipe) => Console { input: Box::new(io::empty()), output: Box::new(io::stderr()), errors },
        _ => Console { input: Box::new(io::stdin()), output: Box::new(BufWriter::new(io::stdout())), errors },
    };
    let mut simulator =
        Simulator::new(&isa, &hardware, features(target, &options)?, &program, console).map_err(refuse)?;
    let steps = arguments.steps.unwrap_or(u64::MAX);
    let outcome = match flags.gdb.map(|route| debug(&mut simulator, &hardware, route)).transpose()? {
        Some(Ending::Killed) => Err(Stop::Exited(0)),
        Some(Ending::Stopped(stop)) => Err(stop),
        Some(Ending::Detached) | None => simulate(&mut simulator, steps, flags.trace),
    };
    let outcome = simulator.flush().map_err(Stop::from).and(outcome);
    if flags.summary {
        // There is nowhere left to say that standard error is closed.
        _ = io::stderr().write_all(simulator.summary().as_bytes());
    }
    let (message, help) = match outcome {
        Err(Stop::Exited(0)) => return Ok(()),
        Err(Stop::Exited(status)) => return Err(Failure::Status(status)),
        // The reader has all that it wants.
        Err(Stop::Console(error)) if error.kind() == ErrorKind::BrokenPipe => return Ok(()),
        Err(Stop::Console(error)) => (format!("the program's input or output fails: {error}"), None),
        Err(Stop::Fault(_, reason)) => (reason, None),
        Ok(()) => {
            (format!("the program hasn't ended after {steps} instructions"), Some("raise `--steps`".into()))
        }
    };
    Err(Failure::explained([(message, simulator.whereabouts(), help)]))
}

fn simulate(simulator: &mut Simulator, mut steps: u64, traces: bool) -> Result<(), Stop> {
    let mut trace = BufWriter::new(io::stderr());
    while steps > 0 {
        let some = steps.min(STEPS_BETWEEN_FLUSHES);
        if traces {
            (0..some).try_for_each(|_| simulator.trace(&mut trace))?
        } else {
            simulator.run(some)?
        }
        simulator.flush()?;
        steps -= some;
    }
    Ok(())
}

fn debug(simulator: &mut Simulator, hardware: &Hardware, route: Route) -> Outcome<Ending> {
    let debugger = hardware.debugger.as_ref().ok_or_else(|| {
        Failure::usage("the description doesn't say which registers gdb expects", "add a `Debugger` record")
    })?;
    let ending = match route {
        Route::Pipe => gdb::serve(simulator, debugger, io::stdin(), io::stdout()),
        Route::Port(port) => {
            let connect = || {
                let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
                writeln!(io::stderr(), "waiting for gdb: target remote {}", listener.local_addr()?)?;
                let (stream, _) = listener.accept()?;
                stream.set_nodelay(true)?;
                Ok::<_, io::Error>((stream.try_clone()?, stream))
            };
            let (input, output) =
                connect().map_err(|error| Failure::input(format!("can't listen on port {port}: {error}")))?;
            gdb::serve(simulator, debugger, input, output)
        }
    };
    ending.map_err(|why| Failure::input(format!("the session with gdb fails: {why}")))
}
