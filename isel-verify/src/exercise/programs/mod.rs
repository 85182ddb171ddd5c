//! Tests what no `sem` states, by programs of two halves. One half is LLVM IR that the description compiles, and the
//! other is C, which calls it, is called by it, and checks what it sees.

mod aggregates;
mod atomics;
mod builtins;
mod calls;
mod clobbers;
mod dialect;
mod frames;
mod growth;
mod harness;
mod orderings;
mod routines;
mod saved;
mod spaces;
mod symbols;
mod tables;
mod thread_locals;
mod transfers;
mod unwinding;

use dag_core::description::{Convention, Description, Inst};
use dag_core::op::Op;
use isel_dsl::parallel::map_in_parallel;
use isel_dsl::{Program, Site};

use self::dialect::Dialect;
pub use self::harness::{Compiler, Options};
use self::harness::{Harness, TestProgram};
use super::features;
use super::platform::Platform;
use super::report::{Exercised, Outcome, Settings};
use super::toolchain::Toolchain;

/// The features that stand for a code model with far data, and LLVM's number for each model.
const CODE_MODELS: [(&str, u32); 2] = [("code-model=medium", 3), ("code-model=large", 4)];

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
    agenda.add_target(&target);
    for (convention, site) in description.conventions.iter().zip(&sites.conventions) {
        agenda.add_convention(convention, site);
    }
    agenda.add_frame(&sites.frame);
    agenda.add(&sites.branches, "jump tables", tables::jumps);
    let insts =
        description.insts.iter().filter(|it| !features::is_for_another_processor(description, &it.guard));
    insts.for_each(|inst| agenda.add_instruction(inst));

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
        self.add_run(site, aspect, move || harness.run(&write()));
    }

    fn add_run(
        &mut self,
        site: &Site,
        aspect: &'static str,
        run: impl Fn() -> Result<Outcome, String> + Sync + 'a,
    ) {
        self.tests.push(Test { site: site.clone(), aspect, run: Box::new(run) });
    }

    fn add_target(&mut self, target: &Site) {
        self.add(target, "addresses of variables", symbols::variables);
        self.add(target, "addresses of functions", symbols::functions);
        self.add(target, "thread-local variables", thread_locals::in_any_module);
        self.add(target, "thread-local variables of an executable", thread_locals::in_executable);
        self.add(target, "calls through pointers", transfers::through_pointers);
        let Agenda { description, harness, .. } = *self;
        self.add(target, "registers across a thread-local access", || {
            thread_locals::among_values(description, harness)
        });
        if orderings::has_atomics(description) {
            self.add(target, "atomic operations", || atomics::operations(description, harness));
        }
        for (name, number) in CODE_MODELS {
            if description.features.iter().any(|feature| feature.name == name) {
                self.add(target, "addresses of far variables", move || symbols::variables_under(number));
            }
        }
        for &(number, _) in description.address_spaces.iter().filter(|&&(_, space)| space != 0) {
            self.add(target, "another address space", move || spaces::accesses(description, number));
        }
    }

    fn add_convention(&mut self, convention: &'a Convention, site: &Site) {
        let Agenda { description, harness, .. } = *self;
        let Some(dialect) = Dialect::of(convention) else {
            let skip = || Ok(Outcome::skipped("C has no attribute that asks for it"));
            return self.add_run(site, "arguments and results", skip);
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
            self.add_run(site, "aggregates", || aggregates::test(description, harness));
        }
    }

    /// Adds the programs for an instruction that can't be run by itself.
    fn add_instruction(&mut self, inst: &'a Inst) {
        let Agenda { description, harness, .. } = *self;
        let site = site_of(inst);
        if let Some(programs) = builtins::programs(description, inst, harness) {
            self.add_run(&site, "what it implements", move || harness.run_all(&programs));
        }
        for (op, intrinsic) in [(Op::Trap, "llvm.trap"), (Op::DebugTrap, "llvm.debugtrap")] {
            if inst.sem.uses(op) {
                self.add(&site, "its signal", || transfers::trap(intrinsic));
            }
        }
        let Some(needed) = inst.guard.as_ref().and(features::needed(description, &inst.guard)) else {
            return;
        };
        let users = transfers::users(description, inst, &needed);
        if !needed.is_empty() && !users.is_empty() {
            self.add_run(&site, "programs under its features", move || harness.run_all(&users));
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
        self.add(frame, "stack protector", frames::protector);
        self.add(frame, "guard pages", growth::inline_probes);
        let fields = &description.frame;
        if fields.frame_record || fields.back_chain || fields.return_address_pushed {
            self.add(frame, "the caller's frame", frames::chain);
        }
        if let Some(program) = growth::probe_routine(description) {
            self.add_run(frame, "probes by a routine", move || harness.run(&program));
        }
        if let Some(inst) = fields.split_entry {
            self.add_run(&site_of(&description[inst]), "split stacks", || {
                growth::split_stacks(description, harness)
            });
        }
        if let Some(inst) = fields.eh_return {
            self.add(&site_of(&description[inst]), "return to a handler", || {
                builtins::eh_return(description)
            });
            if let Some(program) = builtins::eh_saved(description) {
                self.add_run(frame, "registers for a handler", move || harness.run(&program));
            }
        }
    }
}

fn site_of(inst: &Inst) -> Site {
    Site { name: inst.name.clone(), origin: inst.origin.clone() }
}
