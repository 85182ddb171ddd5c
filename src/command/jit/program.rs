//! Compiles a module into this process, and runs it.

use std::io::Write;
use std::path::Path;

use isel::__private::{
    Host, Loaded, Loader, check_options, ir_errors, ir_warnings, open_perf_map, read_module,
};
use isel::{Level, Options};

use super::{Arguments, process};
use crate::input::Input;
use crate::report::{Failure, Outcome, Reporter};

/// Code calls `__tls_get_addr` directly, so it has to lie in the module.
const THREAD_LOCAL_STUB: &str = "
declare ptr @__isel_find_thread_local(ptr)
define hidden ptr @__tls_get_addr(ptr %entry) {
  %address = tail call ptr @__isel_find_thread_local(ptr %entry)
  ret ptr %address
}
";

pub fn run(arguments: &Arguments, reporter: &Reporter) -> Outcome {
    let input = Input::read(Path::new(&arguments.command_line[0]))?;
    for library in &arguments.load {
        process::load_library(library)
            .map_err(|why| Failure::input(format!("can't load a library: {why}")))?;
    }
    let (code, has_status) = compile(arguments, &input, reporter)?;
    if arguments.perf_map {
        let written = open_perf_map().and_then(|mut file| file.write_all(code.perf_map().as_bytes()));
        written.map_err(|error| Failure::input(format!("can't write the map for perf: {error}")))?;
    }
    let main = code.address("main").ok_or_else(|| without_main(&input))?;
    process::run(code, main, has_status, &arguments.command_line)
}

/// Also says whether `main` gives a result.
fn compile(arguments: &Arguments, input: &Input, reporter: &Reporter) -> Outcome<(Loaded, bool)> {
    let (host, mut options) = (Host::get()?, Options::default());
    options.level = if arguments.level == 0 { Level::O0 } else { Level::O2 };
    (options.cpu, options.features) = (arguments.mcpu.clone(), arguments.mattr.join(","));
    options.file_name = Some(input.name.clone());
    check_options(host.target, &options).map_err(Failure::Usage)?;

    let mut with_stub = String::new();
    let mut module = read_module(&input.text, host.target, &options)?;
    let main = module.globals.iter().find(|global| global.name == "main" && !global.is_declaration());
    let has_status =
        main.and_then(|it| it.function()).ok_or_else(|| without_main(input))?.return_type.is_int();
    if module.globals.iter().any(|global| global.thread_local.is_some()) {
        with_stub.extend([&input.text, THREAD_LOCAL_STUB]);
        module = read_module(&with_stub, host.target, &options)?;
    }
    let loaded = Loader::new(host, &options)?.load(&module, &mut process::find_symbol);
    let mut code = loaded.map_err(|errors| ir_errors(&input.name, module.source, errors))?;
    let warnings = std::mem::take(&mut code.warnings);
    reporter
        .warn((!warnings.is_empty()).then(|| ir_warnings(&input.name, module.source, warnings)).as_ref())?;
    Ok((code, has_status))
}

fn without_main(input: &Input) -> Failure {
    Failure::input(format!("`{}` defines no function `main` to run", input.name))
}
