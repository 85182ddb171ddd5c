//! `isel routines`. It compiles each operation alone, and looks at what that calls.

use std::collections::{BTreeMap, BTreeSet};

use clap::Args;
use dag_core::runtime;
use isel::__private::tables;
use serde_json::json;

use crate::machine::Machine;
use crate::output;
use crate::report::{Failure, Outcome, Reporter};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    machine: Machine,
}

/// An operation as the list shows it, and as an instruction of LLVM IR on `%a` and `%b`.
struct Probe {
    name: String,
    operand: &'static str,
    result: &'static str,
    instruction: String,
}

pub fn run(arguments: &Arguments, reporter: &Reporter) -> Outcome {
    let (target, options) = arguments.machine.load(reporter)?;
    let dag_core::Target { description, tables, .. } = tables(&target);
    if !description.capabilities.has_conventions {
        return Err(Failure::input(format!("the target `{}` makes no calls", target.name())));
    }
    let renamed = description.runtime_names.iter().map(|(_, symbol)| symbol);
    let mut known = BTreeSet::from_iter(runtime::usual_names());
    known.extend(renamed.chain(&tables.routines).cloned());

    let mut callers: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for probe in probes(description.pointer.bits() >= 64) {
        // An operation that the target refuses needs no routine.
        let Ok(assembly) = isel::compile(&probe.module(), &target, &options) else { continue };
        let words = assembly.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        for routine in BTreeSet::from_iter(words.filter_map(|word| known.get(word))) {
            callers.entry(routine).or_default().push(probe.name.clone());
        }
    }
    let width = callers.keys().map(|name| name.len()).max().unwrap_or(0);
    let line = |(name, operations): (&&str, &Vec<String>)| match reporter.is_json() {
        true => format!("{}\n", json!({ "name": name, "operations": operations })),
        false => format!("{name:width$}  {}\n", operations.join(", ")),
    };
    output::print(String::from_iter(callers.iter().map(line)))
}

impl Probe {
    fn module(&self) -> String {
        let Probe { operand, result, instruction, .. } = self;
        format!(
            "define void @probe(ptr %p) {{
               %a = load volatile {operand}, ptr %p
               %b = load volatile {operand}, ptr %p
               %r = {instruction}
               store {result} %r, ptr %p
               ret void
             }}"
        )
    }
}

/// The arithmetic, comparisons and conversions of C's types.
fn probes(has_128_bits: bool) -> Vec<Probe> {
    const FLOATS: [&str; 3] = ["float", "double", "fp128"];
    let integers = &["i8", "i16", "i32", "i64", "i128"][..if has_128_bits { 5 } else { 4 }];
    let mut probes = Vec::new();
    let mut binary =
        |types: &[&'static str], operations: &str, prefix: &str, result: Option<&'static str>| {
            for (&operand, operation) in
                types.iter().flat_map(|ty| operations.split(' ').map(move |it| (ty, it)))
            {
                let name = format!("{prefix}{operation} {operand}");
                let (instruction, result) = (format!("{name} %a, %b"), result.unwrap_or(operand));
                probes.push(Probe { name, operand, result, instruction });
            }
        };
    binary(integers, "mul sdiv udiv srem urem shl lshr ashr", "", None);
    binary(&FLOATS, "fadd fsub fmul fdiv frem", "", None);
    binary(&FLOATS, "oeq olt ole ogt oge uno", "fcmp ", Some("i1"));

    let mut cast = |operation: &str, operand, result| {
        let (name, instruction) =
            (format!("{operation} {operand} to {result}"), format!("{operation} {operand} %a to {result}"));
        probes.push(Probe { name, operand, result, instruction });
    };
    for (index, float) in FLOATS.into_iter().enumerate() {
        for &integer in integers {
            cast("fptosi", float, integer);
            cast("fptoui", float, integer);
            cast("sitofp", integer, float);
            cast("uitofp", integer, float);
        }
        for &narrower in &FLOATS[..index] {
            cast("fpext", narrower, float);
            cast("fptrunc", float, narrower);
        }
    }
    probes
}
