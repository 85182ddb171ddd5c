//! `isel jit`

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod process;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod program;

use std::ffi::OsString;

use clap::Args;

#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub use self::program::run;

#[derive(Args)]
#[command(after_help = "The exit status is the program's.")]
pub struct Arguments {
    /// LLVM IR text, or - for standard input, and then the program's arguments
    #[arg(value_names = ["IN.ll", "ARG"], required = true, trailing_var_arg = true, num_args = 1..)]
    command_line: Vec<OsString>,
    /// 0 compiles quickest; 1, 2 and 3 make the same, better code
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 2, value_parser = clap::value_parser!(u8).range(..=3))]
    #[arg(overrides_with = "level")]
    level: u8,
    /// The processor for functions that name none
    #[arg(long, value_name = "NAME")]
    mcpu: Option<String>,
    /// Features to turn on or off, such as +popcnt,-bmi
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true)]
    mattr: Vec<String>,
    /// Load a shared library for the module to import from
    #[arg(long, value_name = "FILE.so")]
    load: Vec<OsString>,
    /// List the functions in /tmp/perf-PID.map, where perf looks for their names
    #[arg(long)]
    perf_map: bool,
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn run(_: &Arguments, _: &crate::report::Reporter) -> crate::report::Outcome {
    Err(crate::report::Failure::usage("the JIT runs only on Linux with glibc", "use `isel compile`"))
}
