//! What one function asks for, in its attributes and in those of its calls.

use llvm_reader::{Body, Error, FunctionAttributes, FunctionFlags, GlobalId, Op, ValueKind};

use super::names::Treatment;
use super::{Change, NameKind, Subtarget, is_known};
use crate::Unit;

/// Remembers the last answer, since the functions of a module nearly always agree.
#[derive(Default)]
pub struct Subtargets<'a> {
    last: Option<(Asked<'a>, Subtarget)>,
}

#[derive(PartialEq)]
struct Asked<'a> {
    processor: Option<&'a str>,
    features: &'a str,
    by_attributes: Vec<Change>,
}

impl<'a> Subtargets<'a> {
    /// Refuses a function whose demands can't all be met.
    pub fn of(&mut self, unit: &Unit<'a>, id: GlobalId, body: &Body) -> Result<Subtarget, Error> {
        let requests = &unit.requests;
        if requests.check_mentions(unit.module, body.pool.mentions())? || requests.concerns_calls {
            check_calls(unit, id, body)?;
        }
        let attributes = &unit.module[id].function().expect("only functions have bodies").attributes;
        let asked = Asked {
            processor: attributes
                .string("target-cpu")
                .filter(|it| !it.is_empty())
                .or(unit.options.cpu.as_deref()),
            features: attributes.string("target-features").unwrap_or_default(),
            by_attributes: attribute_changes(unit, attributes),
        };
        let mut subtarget = match self.last.take().filter(|(last, _)| *last == asked) {
            Some(last) => self.last.insert(last).1,
            None => {
                let subtarget = asked.resolve(unit, id)?;
                self.last.insert((asked, subtarget)).1
            }
        };
        subtarget.mode.optimize &= !attributes.flags.contains(FunctionFlags::OPTNONE);
        subtarget.restrictions.no_implicit_vectors =
            attributes.flags.contains(FunctionFlags::NOIMPLICITFLOAT);
        Ok(subtarget)
    }
}

impl Asked<'_> {
    fn resolve(&self, unit: &Unit, id: GlobalId) -> Result<Subtarget, Error> {
        let requests = &unit.requests;
        let warn = |noun, name| requests.warnings.add_unknown(unit.module[id].span, noun, name);
        let mut changes = Vec::new();
        if let Some(name) = self.processor {
            requests
                .processor_changes(name)
                .map_or_else(|| warn("processor", name), |implied| changes = implied);
        }
        for change in Change::list(self.features) {
            if change.is_on && !is_known(unit.description, &requests.architecture, &change.name) {
                requests.warnings.add_unknown(unit.module[id].span, "feature", &change.name);
            }
            changes.push(change);
        }
        changes.extend_from_slice(&self.by_attributes);
        requests.resolve(changes).map_err(|reason| unit.error_in(id, 0, reason))
    }
}

fn attribute_changes(unit: &Unit, attributes: &FunctionAttributes) -> Vec<Change> {
    let change = |(name, value): (&str, &str)| match name {
        "use-soft-float" => (value == "true").then(|| Change::parse(name)),
        "target-abi" if !value.is_empty() => Some(Change::parse(&format!("{name}={value}"))),
        _ => unit.requests.change_for(NameKind::Attribute, name, value),
    };
    attributes.all().filter_map(change).collect()
}

/// Looks at the calls that can be reached.
fn check_calls(unit: &Unit, id: GlobalId, body: &Body) -> Result<(), Error> {
    for inst in body.reverse_postorder.iter().flat_map(|&block| &body[body[block].insts]) {
        let (Op::Call(call) | Op::Invoke { call, .. }) = inst.op else { continue };
        let callee = match body[call].callee.kind {
            ValueKind::Global(callee, 0) => Some(&unit.module[callee]),
            _ => None,
        };
        let text = |bytes| str::from_utf8(&body[bytes]).unwrap_or_default();
        let own = body[body[call].attributes].iter().map(|it| (text(it.key), text(it.value)));
        let inherited =
            callee.and_then(|it| it.function()).into_iter().flat_map(|it| it.attributes.strings());
        for (name, value) in own.chain(inherited) {
            let remark = || {
                let callee = callee.map_or("", |callee| &callee.name).escape_debug();
                format!("`{callee}` is not to be called: {}", value.replace(char::is_control, " "))
            };
            match name {
                "dontcall-error" => return Err(unit.error_in(id, inst.offset, remark())),
                "dontcall-warn" => unit.requests.warnings.add(unit.module.span_at(inst.offset), remark()),
                _ if NameKind::Attribute.treatment(name) == Some(Treatment::RefusedInCalls) => {
                    let message = format_args!("a call with the attribute `{name}` is not supported");
                    return Err(unit.error_in(id, inst.offset, message));
                }
                _ => {}
            }
        }
    }
    Ok(())
}
