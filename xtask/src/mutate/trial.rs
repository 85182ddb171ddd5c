//! Puts one mutant through the build, `isel test` and `isel verify`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use dag_core::description::{Description, Inst, Param, ParamKind};
use dag_core::rule::Origin;
use isel_dsl::{Diagnostic, Input, Prelude, Program};
use testkit::{Job, Machine};

use super::edit::{Edit, Kind};
use super::witnesses::{Effect, Witnesses};

/// The errors from this one on come with a reason why the code would be wrong.
const FIRST_ERROR_OF_MEANING: &str = "E0300";
/// How many of the instructions that a mutant changes are tested at first.
const FIRST_INSTRUCTIONS: usize = 12;
/// A whole `isel verify` in an unoptimised build takes minutes.
const SECONDS: u32 = 3600;
const PANICKED: i32 = 101;

pub enum Verdict {
    /// The build refuses it for its form, or for a missing or a dead rule. That doesn't show it to be wrong.
    Malformed,
    Caught(Check),
    /// It passes the checks of what it changes. If a program fails, it passes all the others too.
    Survives(Effect),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    Build,
    Verify,
    Test,
}

/// An intact description, and what is needed to judge its mutants.
pub struct Subject {
    pub machine: Machine,
    pub program: Program,
    isel: PathBuf,
    witnesses: Witnesses,
}

impl Subject {
    pub fn new(machine: Machine, isel: &Path) -> Result<Subject> {
        let main = testkit::root().join(machine.source());
        let witnesses = Witnesses::gather(machine, &isel::Target::load(&main)?)?;
        let program =
            isel_dsl::program(&Input::file(&main), Prelude::Trust).ok().context("it has just loaded")?;
        let subject = Subject { machine, program, isel: isel.into(), witnesses };
        ensure!(
            !subject.refuses(Check::Test, &main, &[])?,
            "`isel test` fails on the intact {}",
            machine.name
        );
        Ok(subject)
    }

    pub fn judge(&self, edit: &Edit) -> Result<Verdict> {
        let folder = tempfile::tempdir()?;
        let main = self.write(edit, folder.path())?;
        let loaded = isel_dsl::load(&main);
        let Some(target) = loaded.target else {
            let is_of_meaning = |error: &Diagnostic| {
                let json = serde_json::json!(error.to_json(&loaded.sources));
                json["code"].as_str().is_some_and(|code| code >= FIRST_ERROR_OF_MEANING)
            };
            let is_wrong = loaded.diagnostics.iter().any(is_of_meaning);
            return Ok(if is_wrong { Verdict::Caught(Check::Build) } else { Verdict::Malformed });
        };

        // A whole run of either command is slow, so it is kept for a mutant that is known to matter.
        let records = self.changed_records(edit, &target.description);
        let rules = Vec::from_iter(edit.rule.as_deref().map(literal_part));
        for (check, names) in [(Check::Test, records), (Check::Verify, rules)] {
            if !names.is_empty() && self.refuses(check, &main, &names)? {
                return Ok(Verdict::Caught(check));
            }
        }
        let effect = self.witnesses.effect_of(&isel::__private::from_tables(target), folder.path());
        if let Effect::Failure(_) = effect {
            // No rule depends on a convention.
            let checks: &[Check] =
                if edit.kind == Kind::Conventions { &[Check::Test] } else { &[Check::Test, Check::Verify] };
            for &check in checks {
                if self.refuses(check, &main, &[])? {
                    return Ok(Verdict::Caught(check));
                }
            }
        }
        Ok(Verdict::Survives(effect))
    }

    /// Copies the description with the edit, and gives its main file.
    fn write(&self, edit: &Edit, folder: &Path) -> Result<PathBuf> {
        let root = testkit::root().canonicalize()?;
        for file in self.program.sources.files() {
            let Some(path) = &file.path else { continue };
            let copy = folder.join(path.strip_prefix(&root)?);
            std::fs::create_dir_all(copy.parent().unwrap_or(folder))?;
            std::fs::write(
                copy,
                if std::ptr::eq(file, edit.file) { edit.apply() } else { file.text.clone() },
            )?;
        }
        Ok(folder.join(self.machine.source()))
    }

    /// The names of the records whose tests are the likeliest to fail.
    fn changed_records<'a>(&'a self, edit: &Edit, new: &'a Description) -> Vec<&'a str> {
        let (old, sites) = (&self.program.description, &self.program.sites);
        let mut names = Vec::new();
        if edit.kind == Kind::Conventions {
            let has_new_cursors = old.cursors != new.cursors;
            let conventions = sites.conventions.iter().zip(old.conventions.iter().zip(&new.conventions));
            let changed = conventions.filter(|(_, (old, new))| has_new_cursors || old != new);
            names.extend(changed.map(|(site, _)| site.name.as_str()));
        }
        names.extend((old.frame != new.frame).then_some(sites.frame.name.as_str()));
        names.extend((old.branches != new.branches).then_some(sites.branches.name.as_str()));
        let unplaced = |inst: &Inst| Inst { origin: Origin::default(), ..inst.clone() };
        let changed = old.insts.iter().zip(&new.insts).filter(|(before, after)| {
            unplaced(before) != unplaced(after) || after.ins.iter().any(|input| has_changed(input, old, new))
        });
        names.extend(changed.take(FIRST_INSTRUCTIONS).map(|(_, inst)| inst.name.as_str()));
        names
    }

    /// Whether a command fails, when it is limited to any `names`.
    fn refuses(&self, check: Check, main: &Path, names: &[&str]) -> Result<bool> {
        let job = match check {
            Check::Test => self.machine.exercise(&self.isel, main),
            _ => Job::new(&self.isel).arg("verify").arg(main),
        };
        let job = job.args(names.iter().map(|name| format!("--only={name}"))).seconds(SECONDS);
        let finished = job.finish()?;
        match finished.status {
            0 => Ok(false),
            // The names match nothing, as when an `if` leaves out the rule.
            _ if finished.stderr.contains("`--only`") => Ok(false),
            1 => Ok(true),
            // The mutant doesn't get past it, but it deserves a diagnostic.
            PANICKED => {
                println!("`{job}` panics:\n{}", finished.stderr);
                Ok(true)
            }
            status => bail!("`{job}` exited with {status}\n{}", finished.stderr),
        }
    }
}

/// Whether the kind of an operand is defined differently.
fn has_changed(operand: &Param, old: &Description, new: &Description) -> bool {
    match operand.kind {
        ParamKind::Imm(imm) => old.imms.get(imm.index()) != Some(&new[imm]),
        ParamKind::Condition => old.conditions != new.conditions,
        ParamKind::Operand(operand) => new[operand].forms.iter().any(|&form| {
            old.forms.get(form.index()) != Some(&new[form])
                || new[form].parts.iter().any(|part| has_changed(part, old, new))
        }),
        _ => false,
    }
}

/// The longest part of a name that lies outside its `{holes}`.
fn literal_part(name: &str) -> &str {
    name.split(['{', '}']).step_by(2).max_by_key(|part| part.len()).unwrap_or(name)
}
