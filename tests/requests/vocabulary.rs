//! The tables sort every name that LLVM 22 has.

use std::fs::read_to_string;

use anyhow::{Result, ensure};
use codegen::NameKind;
use isel::Options;
use testkit::{Job, MACHINES, PORTS};

use crate::target;

const HEADERS: &str = "/usr/include/llvm-22/llvm/IR";

/// The first string in each line that starts like this.
fn names_in(file: &str, start: &str) -> Result<Vec<String>> {
    let text = read_to_string(format!("{HEADERS}/{file}"))?.replace(":\n", ":").replace("\n    :", ":");
    let lines = text.lines().filter(|line| line.starts_with(start) && !line.starts_with("def :"));
    Ok(lines.filter_map(|line| Some(line.split('"').nth(1)?.to_owned())).collect())
}

#[test]
fn every_attribute_and_kind_of_metadata_is_sorted() -> Result<()> {
    for (kind, file, start, least) in [
        (NameKind::Attribute, "Attributes.td", "def ", 100),
        (NameKind::Metadata, "FixedMetadataKinds.def", "LLVM_FIXED_MD_KIND(", 35),
    ] {
        let mut names = names_in(file, start)?;
        ensure!(names.len() >= least, "only {} names were found in {file}", names.len());
        names.retain(|name| kind.treatment(name).is_none());
        ensure!(names.is_empty(), "sort these in codegen/vocabulary/names.txt: {names:?}");
    }
    Ok(())
}

#[test]
fn every_feature_and_processor_is_sorted() -> Result<()> {
    let cpus =
        MACHINES.iter().chain(PORTS).filter(|machine| machine.name != "mipseb" && machine.cpu().is_none());
    for (name, triple) in cpus.map(|machine| (machine.name, machine.triple)).chain([("r600", "r600")]) {
        let help = Job::new("llc-22").arg(format!("-mtriple={triple}")).arg("-mattr=help").finish()?.stderr;
        let (processors, features) = help.split_once("Available features").expect("llc lists them");
        let listed = |text: &str| -> Vec<String> {
            let entries = text.lines().filter(|line| line.starts_with("  "));
            entries.filter_map(|line| Some(line.split_whitespace().next()?.to_owned())).collect()
        };
        let (processors, features, target) = (listed(processors), listed(features), target(name));
        ensure!(processors.len() > 5 && features.len() > 5, "llc lists too few for {triple}");
        let choices = processors.into_iter().map(|cpu| (Some(cpu), String::new()));
        for (cpu, features) in choices.chain(features.iter().map(|feature| (None, format!("+{feature}")))) {
            let mut options = Options::default();
            (options.cpu, options.features) = (cpu, features);
            isel::__private::check_options(&target, &options)?;
        }
    }
    Ok(())
}

#[test]
fn the_manual_prints_the_table_of_names() -> Result<()> {
    let table = read_to_string(testkit::root().join("codegen/vocabulary/names.txt"))?;
    let sections = &table[table.find("[attribute]").expect("it is the first section")..];
    ensure!(
        read_to_string(testkit::root().join("docs/requests.md"))?.contains(sections),
        "copy it to docs/requests.md"
    );
    Ok(())
}
