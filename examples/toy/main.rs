//! A compiler for a small language, which `docs/front-ends.md` builds up.

mod syntax;
mod translate;

use std::process::ExitCode;
use std::{env, fs};

use isel::jit::Jit;
use isel::{Options, Target};

use crate::syntax::Result;

const USAGE: &str = "usage: toy run|ir FILE.toy, or toy asm|object|image FILE.toy OUT [TARGET.isel]";

fn main() -> ExitCode {
    let arguments = Vec::from_iter(env::args().skip(1));
    run(&Vec::from_iter(arguments.iter().map(String::as_str))).unwrap_or_else(|error| {
        eprintln!("{error}");
        ExitCode::FAILURE
    })
}

fn run(arguments: &[&str]) -> Result<ExitCode> {
    let [command, file, rest @ ..] = arguments else { return Err(USAGE.into()) };
    let source = fs::read_to_string(file).map_err(|error| format!("{file}: {error}"))?;
    let program = syntax::parse(&source).map_err(|error| format!("{file}: {error}"))?;
    let options = Options::default();
    let target = match rest {
        [_, description] => Target::load(description)?,
        _ => Jit::new(&options)?.target().clone(),
    };
    let mut module = translate::translate(&program, file, &target)?;
    translate::add_main(&mut module)?;
    match (*command, rest) {
        ("ir", []) => print!("{module}"),
        ("asm", [out] | [out, _]) => fs::write(out, module.to_assembly(&options)?)?,
        ("object", [out] | [out, _]) => fs::write(out, module.to_object(&options)?)?,
        ("image", [out, _]) => fs::write(out, module.to_image(&options)?)?,
        ("run", []) => {
            let mut jit = Jit::new(&options)?;
            jit.add(&module)?;
            let address = jit.address("main").expect("it is exported");
            // SAFETY: `add_main` gave it this signature, and `jit` outlives the call. As in C, the program must keep
            // its indices in bounds.
            #[allow(unsafe_code)]
            let main: extern "C" fn() -> i32 = unsafe { std::mem::transmute(address) };
            return Ok(ExitCode::from(main() as u8));
        }
        _ => return Err(USAGE.into()),
    }
    Ok(ExitCode::SUCCESS)
}
