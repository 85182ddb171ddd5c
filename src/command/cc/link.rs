//! Gives the linker the objects of a program, and then whatever those need of libraries and of the runtime.

use std::collections::BTreeSet;

use assembly::hardware::Hardware;
use isel::__private::runtime::provider;
use isel::__private::tables;
use isel_dsl::parallel::map_in_parallel;
use objects::link::{LinkError, Linker, Standing, members};

use super::compiler::Compiler;
use crate::input::Input;
use crate::report::{Failure, Outcome};

/// A file, with the name that messages give it.
pub struct Named {
    pub name: String,
    pub bytes: Vec<u8>,
}

pub fn failure(errors: impl IntoIterator<Item = LinkError>) -> Failure {
    Failure::explained(errors.into_iter().map(|error| (error.message, error.notes, error.help)))
}

/// Adds the description's `Startup`, whose routines a program may replace one by one.
pub fn add_startup(linker: &mut Linker, compiler: &Compiler, hardware: &Hardware) -> Outcome {
    let Some(startup) = &hardware.startup else { return Ok(()) };
    let (name, text) = ("the description's Startup", startup.assembly(&tables(compiler.target).description));
    let object = compiler.assemble(Input { name: name.into(), text })?;
    linker.add(name, &object, Standing::Runtime).map_err(|error| failure([error]))
}

/// Adds objects until nothing that is missing can be found. An archive is asked before the runtime is.
pub fn add_libraries(linker: &mut Linker, archives: &[Named], runtime: Option<&Compiler>) -> Outcome {
    let mut unused = Vec::new();
    for Named { name, bytes } in archives {
        let members = members(bytes).map_err(|why| Failure::input(format!("can't link `{name}`: {why}")))?;
        unused.extend(members.into_iter().map(|member| (name, member)));
    }
    let mut compiled = BTreeSet::new();
    loop {
        let (missing, mut provided) = (linker.missing(), BTreeSet::new());
        for symbol in &missing {
            let position = unused.iter().position(|(_, member)| member.provides.contains(&&**symbol));
            let Some((archive, member)) =
                position.filter(|_| !provided.contains(&**symbol)).map(|at| unused.remove(at))
            else {
                continue;
            };
            let name = format!("{archive}({})", member.name);
            linker.add(&name, member.bytes, Standing::Program).map_err(|error| failure([error]))?;
            provided.extend(member.provides);
        }
        if !provided.is_empty() {
            continue;
        }
        let Some(compiler) = runtime else { return Ok(()) };
        let files =
            missing.iter().filter_map(|symbol| provider(&tables(compiler.target).description, symbol));
        let files @ [_, ..] = &Vec::from_iter(files.filter(|&file| compiled.insert(file)))[..] else {
            return Ok(());
        };
        for (file, object) in
            files.iter().zip(map_in_parallel(files, None, |file| compiler.runtime_object(file)))
        {
            linker
                .add(&format!("the runtime's {file}"), &object?, Standing::Runtime)
                .map_err(|error| failure([error]))?;
        }
    }
}
