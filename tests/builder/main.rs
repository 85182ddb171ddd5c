//! The builder, its outputs, the JIT and the toy language.

// Calling compiled code takes a transmute.
#![allow(unsafe_code)]

mod command;
mod jit;
mod misuse;
mod outputs;
mod random;
mod toy;

use std::path::Path;

use isel::build::{FunctionBuilder, FunctionId, Linkage, Module, Signature, Type};
use isel::jit::Jit;
use isel::{Options, Target};
use testkit::{Isel, X86};

const ISEL: Isel = testkit::isel!();

fn x86() -> Target {
    Target::named("x86").unwrap()
}

fn new_jit() -> Jit {
    Jit::new(&Options::default()).unwrap()
}

/// Declares and defines an exported function.
fn define(
    module: &mut Module,
    name: &str,
    (params, result): (&[Type], Option<Type>),
    fill: impl FnOnce(&mut FunctionBuilder),
) -> FunctionId {
    let function = module.declare_function(name, &Signature::new(params, result), Linkage::Export).unwrap();
    let mut builder = module.define_function(function).unwrap();
    fill(&mut builder);
    builder.finish().unwrap();
    function
}

/// `F` must be the function's type, and the JIT must outlive its calls.
unsafe fn function<F: Copy>(jit: &Jit, name: &str) -> F {
    unsafe { std::mem::transmute_copy(&jit.address(name).unwrap()) }
}

/// Links assembly or an object for this machine, and gives what the program prints.
fn link_and_run(input: &Path) -> String {
    let executable = input.with_extension("exe");
    X86.link(&[input], &executable).run().unwrap();
    X86.execute(&executable).run().unwrap().text()
}

/// What the module's `main` prints when llc has compiled its printed IR.
fn run_through_llc(module: &Module) -> String {
    let folder = tempfile::tempdir().unwrap();
    let [ir, assembly] = ["in.ll", "out.s"].map(|name| folder.path().join(name));
    std::fs::write(&ir, module.to_string()).unwrap();
    let remarks = X86.llc(&ir, &assembly).run().unwrap().stderr;
    assert_eq!(remarks, "");
    link_and_run(&assembly)
}
