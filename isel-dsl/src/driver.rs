//! The pipeline from files to a compiled target.

use std::path::Path;

use dag_core::Target;
use dag_core::expr::Hook;

use crate::diagnostic::{Code, Diagnostic};
use crate::expand::Expander;
use crate::files::{self, Input};
use crate::program::Program;
use crate::sources::Sources;
use crate::typing::Rules;
use crate::{check, describe, limits, refute};

/// Enough for every recursion to reach its limit in an unoptimised build, whatever thread the caller is on.
const STACK_BYTES: usize = 64 << 20;

/// The prelude is checked by this crate's tests, so a build can take it on trust.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prelude {
    Trust,
    /// Gives its combines probes, and reports an instance whose types are ambiguous instead of dropping it.
    Check,
}

/// A target, unless there are diagnostics.
#[derive(Debug)]
pub struct Loaded {
    pub target: Option<Target>,
    pub diagnostics: Vec<Diagnostic>,
    pub sources: Sources,
}

/// Compiles a file at run time, when no hook can be bound.
pub fn load(path: impl AsRef<Path>) -> Loaded {
    compile(&Input::file(path), Some(&[]))
}

/// Where the names of the `bound` hooks are given, they must include each that is declared.
pub fn compile(input: &Input, bound: Option<&[String]>) -> Loaded {
    on_large_stack(|| match typed(input, Prelude::Trust) {
        Ok(program) => check_and_tabulate(program, bound),
        Err(failed) => *failed,
    })
}

/// The description and the typed rules, before any check of what they mean.
pub fn program(input: &Input, prelude: Prelude) -> Result<Program, Box<Loaded>> {
    on_large_stack(|| typed(input, prelude))
}

fn typed(input: &Input, prelude: Prelude) -> Result<Program, Box<Loaded>> {
    let mut sources = Sources::default();
    let described = files::read(input, &mut sources).and_then(|syntax| {
        let mut expander = Expander::new(&mut sources);
        let described =
            expander.expand(&syntax).and_then(|target| describe::describe(&mut expander, target, prelude));
        let described = expander.keep(described);
        match described {
            Some(described) if expander.errors.is_empty() => Ok((described, expander.hook_spans)),
            _ => Err(expander.errors.into_sorted()),
        }
    });
    match described {
        Ok(((description, origin, Rules { rules, probes }), hook_spans)) => {
            Ok(Program { description, origin, rules, probes, hook_spans, sources })
        }
        Err(diagnostics) => Err(Box::new(Loaded { target: None, diagnostics, sources })),
    }
}

fn check_and_tabulate(program: Program, bound: Option<&[String]>) -> Loaded {
    let mut diagnostics = bound.map_or(Vec::new(), |bound| unbound_hooks(&program, bound));
    diagnostics.extend(refute::check(&program));
    let (target, more) = check::compile_and_check(&program);
    diagnostics.extend(more);
    diagnostics.truncate(limits::ERRORS);
    let target = target.filter(|_| diagnostics.is_empty());
    Loaded { target, diagnostics, sources: program.sources }
}

fn unbound_hooks(program: &Program, bound: &[String]) -> Vec<Diagnostic> {
    let hooks = program.description.hooks.iter().zip(&program.hook_spans);
    let error = |(hook, &span): (&Hook, _)| {
        let (name, parameters, result) = (&hook.name, hook.parameters.join(", "), &hook.result);
        Diagnostic::error(Code::HookBinding, format!("the hook `{name}` isn't bound to a Rust function"))
            .at(span, format!("this needs a `fn({parameters}) -> {result}`"))
            .help(format!("give the macro `hooks {{ {name} = path::to::function }}`; a file read at run time can't have hooks"))
    };
    hooks.filter(|(hook, _)| !bound.contains(&hook.name)).map(error).collect()
}

fn on_large_stack<T: Send>(work: impl Fn() -> T + Sync) -> T {
    std::thread::scope(|scope| {
        match std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, &work) {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(_) => work(),
        }
    })
}
