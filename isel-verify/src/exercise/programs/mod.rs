//! Tests what no `sem` states, by programs of two halves. One half is LLVM IR that the description compiles, and the
//! other is C, which calls it, is called by it, and checks what it sees.

mod aggregates;
mod builtins;
mod calls;
mod dialect;
mod frames;
mod harness;
mod orderings;
mod routines;
mod saved;
mod symbols;
mod tables;
mod thread_locals;
mod unwinding;

use dag_core::description::{Convention, Description, Inst};
use isel_dsl::parallel::map_in_parallel;
use isel_dsl::{Program, Site};

use self::dialect::Dialect;
pub use self::harness::{Compiler, Options};
use self::harness::{Harness, TestProgram};
use super::platform::Platform;
use super::report::{Exercised, Outcome, Settings};
use super::toolchain::Toolchain;

struct Test<'a> {
    /// The record that it tests, and what it tests about it.
    site: Site,
    aspect: &'static str,
    run: Box<dyn Fn() -> Result<Outcome, String> + Sync + 'a>,
}

/// Lists tests without running any, since writing a program takes time too.
struct Agenda<'a> {
    description: &'a Description,
    harness: &'a Harness<'a>,
    tests: Vec<Test<'a>>,
}

pub fn test(
    program: &Program,
    toolchain: &Toolchain,
    platform: &Platform,
    compiler: Compiler,
    settings: &Settings,
) -> Result<Vec<Exercised>, String> {
    let (description, sites) = (&program.description, &program.sites);
    let harness = Harness::new(toolchain, platform, compiler);
    let target = Site { name: description.name.clone(), origin: program.origin.clone() };
    let mut agenda = Agenda { description, harness: &harness, tests: Vec::new() };
    agenda.add_symbols(&target);
    for (convention, site) in description.conventions.iter().zip(&sites.conventions) {
        agenda.add_convention(convention, site);
    }
    agenda.add_frame(&sites.frame);
    agenda.add(&sites.branches, "jump tables", tables::jumps);
    agenda.add_builtins();

    agenda.tests.retain(|test| settings.selects(&test.site.name));
    let results = map_in_parallel(&agenda.tests, None, |Test { site, aspect, run }| {
        Ok(Exercised::new(&site.name, &site.origin, Some(aspect), run()?))
    });
    let mut results = results.into_iter().collect::<Result<Vec<_>, String>>()?;
    results.extend(routines::test_renamed(program, &harness, settings)?);
    // These need two processors to themselves.
    results.extend(orderings::test(description, &harness, settings)?);
    Ok(results)
}

impl<'a> Agenda<'a> {
    fn add(&mut self, site: &Site, aspect: &'static str, write: impl Fn() -> TestProgram + Sync + 'a) {
        let harness = self.harness;
        self.tests.push(Test { site: site.clone(), aspect, run: Box::new(move || harness.run(&write())) });
    }

    fn add_symbols(&mut self, target: &Site) {
        self.add(target, "addresses of variables", symbols::variables);
        self.add(target, "addresses of functions", symbols::functions);
        self.add(target, "thread-local variables", thread_locals::in_any_module);
        self.add(target, "thread-local variables of an executable", thread_locals::in_executable);
    }

    fn add_convention(&mut self, convention: &'a Convention, site: &Site) {
        let Agenda { description, harness, .. } = *self;
        let Some(dialect) = Dialect::of(convention) else {
            let run = Box::new(|| Ok(Outcome::skipped("C has no attribute that asks for it")));
            return self.tests.push(Test { site: site.clone(), aspect: "arguments and results", run });
        };
        self.add(site, "arguments and results", move || calls::fixed(harness, dialect));
        self.add(site, "saved registers", move || {
            saved::registers(description, convention, dialect, harness)
        });
        if !convention.va_list.is_empty() {
            self.add(site, "`va_arg`", move || calls::va_arg(dialect));
        }
        if dialect == Dialect::C {
            self.add(site, "variadic calls", || calls::variadic(harness.platform));
            self.add(site, "static chain", calls::static_chain);
            self.add(site, "calls of library routines", || routines::under_usual_names(description, harness));
            let run = Box::new(|| aggregates::test(description, harness));
            self.tests.push(Test { site: site.clone(), aspect: "aggregates", run });
        }
    }

    fn add_builtins(&mut self) {
        let Agenda { description, harness, .. } = *self;
        let site = |inst: &Inst| Site { name: inst.name.clone(), origin: inst.origin.clone() };
        for inst in &description.insts {
            let Some(program) = builtins::program(description, inst) else { continue };
            let run = Box::new(move || harness.run(&program));
            self.tests.push(Test { site: site(inst), aspect: "what it implements", run });
        }
        if let Some(inst) = description.frame.eh_return {
            self.add(&site(&description[inst]), "return to a handler", || builtins::eh_return(description));
        }
    }

    fn add_frame(&mut self, frame: &Site) {
        let Agenda { description, harness, .. } = *self;
        self.add(frame, "stack frames", || frames::layouts(description));
        self.add(frame, "probed and protected frames", || frames::guarded(description));
        self.add(frame, "return address", frames::return_address);
        if !description.frame.exception_registers.is_empty() {
            self.add(frame, "exceptions", || unwinding::exceptions(description, harness));
        }
    }
}
