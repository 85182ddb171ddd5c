//! Compiles LLVM IR on standard input to RISC-V assembly on standard output.

use std::error::Error;
use std::io::{self, Write};

fn main() -> Result<(), Box<dyn Error>> {
    let target: isel::Target = isel::include_target!("riscv64.isel");
    let ir: String = io::read_to_string(io::stdin())?;
    let assembly: String = isel::compile(&ir, &target, &isel::Options::default())?;
    Ok(io::stdout().write_all(assembly.as_bytes())?)
}
