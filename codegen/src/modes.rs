//! With which features each function is compiled, and whether it asks for what can't be given.

use dag_core::Mode;
use dag_core::description::Description;
use dag_core::id::FeatureId;
use llvm_reader::{FunctionAttributes, FunctionFlags};

use crate::Options;

/// Attributes that ask for code which isn't written, each with the value that asks for nothing.
const UNSUPPORTED: [(&str, Option<&str>); 10] = [
    ("fentry-call", Some("false")),
    ("function-instrument", Some("xray-never")),
    ("instrument-function-entry-inlined", None),
    ("instrument-function-exit-inlined", None),
    ("interrupt", None),
    ("no_caller_saved_registers", None),
    ("patchable-function-entry", Some("0")),
    ("patchable-function-prefix", Some("0")),
    ("sign-return-address", Some("none")),
    ("zero-call-used-regs", Some("skip")),
];

/// Remembers the last answer, since the functions of a module nearly always agree.
#[derive(Default)]
pub struct Modes<'a> {
    last: Option<([Option<&'a str>; 2], Mode)>,
}

impl<'a> Modes<'a> {
    pub fn of(
        &mut self,
        description: &Description,
        options: &Options,
        base: Mode,
        attributes: &'a FunctionAttributes,
    ) -> Result<Mode, String> {
        for (name, off) in UNSUPPORTED {
            if attributes.string(name).is_some_and(|value| Some(value) != off) {
                return Err(format!("the attribute `{name}` is not supported"));
            }
        }
        if attributes.flags.contains(FunctionFlags::SECOND_STACK) {
            return Err("the attributes `safestack` and `shadowcallstack` are not supported".into());
        }
        let key @ [cpu, features] = ["target-cpu", "target-features"].map(|key| attributes.string(key));
        if let Some((_, mode)) = self.last.filter(|(last, _)| *last == key) {
            return Ok(mode);
        }
        let changes = features.unwrap_or("").split(',').chain(options.features.split(',')).map(str::trim);
        let changes: Vec<(bool, &str)> = changes.map(signed).collect();
        check_assumptions(description, &changes)?;
        let mode = with_features(description, base, cpu.or(options.cpu.as_deref()), &changes);
        self.last = Some((key, mode));
        Ok(mode)
    }
}

/// Whether `+name` or `-name` turns the feature on, and its name.
fn signed(change: &str) -> (bool, &str) {
    (!change.starts_with('-'), change.trim_start_matches(['+', '-']))
}

fn check_assumptions(description: &Description, changes: &[(bool, &str)]) -> Result<(), String> {
    for (assumed, name) in description.assumes.iter().map(|text| signed(text)) {
        if changes.iter().rfind(|change| change.1 == name).is_some_and(|&(is_on, _)| is_on != assumed) {
            let (state, target) = (if assumed { "off" } else { "on" }, &description.name);
            return Err(format!("the target `{target}` can't compile with the feature `{name}` {state}"));
        }
    }
    Ok(())
}

fn with_features(
    description: &Description,
    mut mode: Mode,
    cpu: Option<&str>,
    changes: &[(bool, &str)],
) -> Mode {
    let all = || (0..description.features.len().min(Mode::MAX_FEATURES)).map(FeatureId::new);
    for feature in all().filter(|&id| description[id].cpus.iter().any(|listed| Some(listed.as_str()) == cpu))
    {
        mode.enable(description, feature);
    }
    for &(is_on, name) in changes {
        let Some(feature) = all().find(|&id| description[id].name == name) else { continue };
        if is_on {
            mode.enable(description, feature);
            continue;
        }
        // Whatever implies a feature goes with it.
        for other in all() {
            let mut implied = Mode::default();
            implied.enable(description, other);
            mode.features &= !(u128::from(implied.has(feature)) << other.0);
        }
    }
    mode
}
