//! The pipeline from files to a compiled target. Only this module calls a stage.

use std::path::Path;

use dag_core::expr::Hook;
use dag_core::{Key, Target};

use crate::describe::{Described, describe};
use crate::diagnostic::{Code, Diagnostic};
use crate::expand::expand;
use crate::failure::Errors;
use crate::files::{self, Input};
use crate::instantiate::{Prelude, Rules, instantiate};
use crate::outline::Outline;
use crate::program::Program;
use crate::sources::Sources;
use crate::{check, coverage, effects, encodings, limits, refute, tables};

/// Enough for every recursion to reach its limit in an unoptimised build, whatever thread the caller is on.
const STACK_BYTES: usize = 64 << 20;

/// The result of compiling a target. Without a `target` the diagnostics are errors, and with one they are warnings.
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

/// Compiles and checks a target. If `bound` is given, it must name every hook that the target declares.
pub fn compile(input: &Input, bound: Option<&[String]>) -> Loaded {
    on_large_stack(|| {
        let mut sources = Sources::default();
        let program = match read_program(input, Prelude::Trust, &mut sources, None) {
            Ok(program) => program,
            Err(diagnostics) => return Loaded { target: None, diagnostics, sources },
        };
        let (target, diagnostics) = judge(&program, bound);
        Loaded { target, diagnostics, sources: program.sources }
    })
}

/// What [`compile`] says of a program, whatever its hooks are bound to.
pub fn diagnose(program: &Program) -> Vec<Diagnostic> {
    on_large_stack(|| judge(program, None).1)
}

fn judge(program: &Program, bound: Option<&[String]>) -> (Option<Target>, Vec<Diagnostic>) {
    let mut diagnostics = bound.map_or(Vec::new(), |bound| unbound_hooks(program, bound));
    diagnostics.extend(refute::check(program));
    let (target, more) = build_target(program);
    diagnostics.extend(more);
    // A warning is often only the consequence of an error, so it waits until those are corrected.
    let has_errors = diagnostics.iter().any(Diagnostic::is_error);
    diagnostics.retain(|diagnostic| diagnostic.is_error() == has_errors);
    diagnostics.truncate(limits::ERRORS);
    (target.filter(|_| !has_errors), diagnostics)
}

/// Like [`program`], with what an editor needs, which is there in part despite errors.
pub fn outline(input: &Input) -> (Outline, Result<Program, Box<Loaded>>) {
    on_large_stack(|| {
        let (mut outline, mut sources) = (Outline::default(), Sources::default());
        sources.spellings = Some(Vec::new());
        let program = read_program(input, Prelude::Trust, &mut sources, Some(&mut outline));
        (outline, program.map_err(|diagnostics| Box::new(Loaded { target: None, diagnostics, sources })))
    })
}

/// The description and the typed rules, before any check of what they mean.
pub fn program(input: &Input, prelude: Prelude) -> Result<Program, Box<Loaded>> {
    on_large_stack(|| {
        let mut sources = Sources::default();
        let program = read_program(input, prelude, &mut sources, None);
        program.map_err(|diagnostics| Box::new(Loaded { target: None, diagnostics, sources }))
    })
}

/// The first half of the pipeline: text, syntax, records, description, typed rules, encodings. The program takes `sources`.
fn read_program(
    input: &Input,
    prelude: Prelude,
    sources: &mut Sources,
    mut outline: Option<&mut Outline>,
) -> Result<Program, Vec<Diagnostic>> {
    let mut errors = Errors::default();
    let syntax = files::read(input, sources)?;
    let expanded = errors.gather(expand(&syntax, sources))?;
    if let Some(outline) = &mut outline {
        outline.add_records(&expanded, sources);
    }
    let Described { catalog, description, origin, routines, sites, mut encodings } =
        errors.gather(describe(&expanded, sources))?;
    let Rules { rules, probes, without_pattern } =
        errors.gather(instantiate(&expanded, &catalog, prelude, sources))?;
    if let Some(outline) = outline {
        outline.add_typings(&catalog, &rules, sources);
    }
    let mut description = description.filter(|_| errors.is_empty()).ok_or_else(|| errors.sorted())?;
    effects::inherit(&mut description, &rules);
    if let Some(encodings) = &mut encodings {
        encodings::analyse(&mut description, encodings, &rules, sources);
    }
    let hook_spans = expanded.definitions.hook_spans;
    Ok(Program {
        description,
        origin,
        rules,
        probes,
        hook_spans,
        without_pattern,
        routines,
        sites,
        encodings,
        sources: std::mem::take(sources),
    })
}

/// The second half: coverage, checks, tables. The target is absent only if the rules don't fit in the tables.
pub fn build_target(program: &Program) -> (Option<Target>, Vec<Diagnostic>) {
    let rule_set = coverage::analyse(&program.description, &program.rules);
    let mut diagnostics = check::rules(program, &rule_set);
    let tables = tables::build(&rule_set).map_err(|too_large| diagnostics.push(too_large)).ok();
    let instruction_set = program.encodings.as_ref().map_or(Vec::new(), |it| it.set.to_bytes(&it.hardware));
    let target =
        tables.map(|tables| Target::new(program.description.clone(), tables, instruction_set.into()));
    diagnostics.extend(program.encodings.iter().flat_map(|it| it.diagnostics.clone()));
    diagnostics.extend(target.iter().flat_map(|target| check::constants(program, target)));
    if let Some(target) = target.as_ref().filter(|_| !diagnostics.iter().any(Diagnostic::is_error)) {
        diagnostics.extend(check::warnings(program, &rule_set, target));
    }
    (target, diagnostics)
}

/// The operations that a `pat` is wanted for, each with whether the prelude has a lowering for it.
pub fn missing_keys(program: &Program) -> Vec<(Key, bool)> {
    check::wanted_keys(program, &coverage::analyse(&program.description, &program.rules))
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
