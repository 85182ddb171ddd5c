//! Whether a module is meant for a target, and with which features each function is compiled.

use dag_core::Mode;
use dag_core::description::Description;
use dag_core::id::FeatureId;
use llvm_reader::{Error, FunctionAttributes, Module, Span};

use crate::Options;

pub fn check_module(module: &Module, description: &Description) -> Result<(), Error> {
    let name = &description.name;
    let refuse = |span: Span, message: String| {
        let example =
            description.triples.first().map_or(String::new(), |triple| triple.replace('*', "linux-gnu"));
        let help =
            format!("make the IR for this target, as with `clang --target={example}`, or choose another");
        Err(Error { span, message, help: Some(help) })
    };
    if let Some((triple, span)) = module.header.triple.as_ref().filter(|(triple, _)| !triple.is_empty())
        && !description.triples.is_empty()
        && !description.triples.iter().any(|pattern| matches_triple(pattern, triple))
    {
        return refuse(
            *span,
            format!("the module is for `{triple}`, which the target `{name}` doesn't take"),
        );
    }
    let (layout, span) = (&module.types.layout, module.header.data_layout.as_ref().map(|(_, span)| *span));
    let (stated, own) = (layout.pointer_bits(0), description.pointer.bits());
    if stated != own {
        let message =
            format!("the module has {stated}-bit pointers, but the target `{name}` has {own}-bit ones");
        return refuse(span.unwrap_or_default(), message);
    }
    if layout.big_endian != description.big_endian {
        let order = if layout.big_endian { "big" } else { "little" };
        let message = format!("the module is {order}-endian, but the target `{name}` is not");
        return refuse(span.unwrap_or_default(), message);
    }
    Ok(())
}

/// Whether `triple` fits a pattern in which `*` stands for any text.
pub fn matches_triple(pattern: &str, triple: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == triple };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = triple.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    inner
        .and_then(|inner| middle.split('*').try_fold(inner, |rest, part| Some(rest.split_once(part)?.1)))
        .is_some()
}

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
        of: &'a FunctionAttributes,
    ) -> Mode {
        let key @ [cpu, features] = ["target-cpu", "target-features"].map(|key| of.string(key));
        if let Some((_, mode)) = self.last.filter(|(last, _)| *last == key) {
            return mode;
        }
        let mut mode = base;
        let all = || (0..description.features.len().min(Mode::MAX_FEATURES)).map(FeatureId::new);
        let cpu = cpu.or(options.cpu.as_deref());
        for feature in
            all().filter(|&id| description[id].cpus.iter().any(|listed| Some(listed.as_str()) == cpu))
        {
            mode.enable(description, feature);
        }
        for change in features.unwrap_or("").split(',').chain(options.features.split(',')).map(str::trim) {
            let name = change.trim_start_matches(['+', '-']);
            let Some(feature) = all().find(|&id| description[id].name == name) else { continue };
            if !change.starts_with('-') {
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
        self.last = Some((key, mode));
        mode
    }
}
