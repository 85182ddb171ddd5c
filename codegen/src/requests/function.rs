//! What one function asks for, in its attributes and in those of its calls.

use dag_core::SizeGoal;
use llvm_reader::{
    Body, CallingConvention, Error, Function, FunctionAttributes, FunctionFlags, GlobalId, Module, Op,
    ValueKind,
};

use super::names::Treatment;
use super::{Change, NameKind, Requests, Subtarget, is_known};
use crate::failure::error_in;

/// How many sets of attributes are remembered. A module has few that many functions share.
const REMEMBERED: usize = 32;

/// Remembers its answers, since the functions of a module nearly always agree.
#[derive(Default)]
pub struct Subtargets<'a> {
    /// By a function's attributes, which are quick to compare.
    known: Vec<(&'a Function<'a>, Subtarget)>,
    /// By its processor and features, on which those with other attributes still agree.
    last: Option<(Asked<'a>, Subtarget)>,
}

#[derive(PartialEq)]
pub(super) struct Asked<'a> {
    processor: Option<&'a str>,
    features: &'a str,
    by_attributes: Vec<Change>,
}

impl<'a> Subtargets<'a> {
    /// Refuses a function whose demands can't all be met.
    pub fn of(
        &mut self,
        requests: &Requests<'a>,
        module: &'a Module<'a>,
        id: GlobalId,
        body: &Body,
    ) -> Result<Subtarget, Error> {
        if requests.check_mentions(module, body.pool.mentions())? || requests.concerns_calls {
            check_calls(requests, module, id, body)?;
        }
        let function = module[id].function().expect("only functions have bodies");
        let is_alike = |other: &Function| {
            other.attributes.is_copy_of(&function.attributes) && other.convention == function.convention
        };
        if let Some(&(_, subtarget)) = self.known.iter().find(|(other, _)| is_alike(other)) {
            return Ok(subtarget);
        }
        let subtarget = self.work_out(requests, module, id, function)?;
        self.known.extend((self.known.len() < REMEMBERED).then_some((function, subtarget)));
        Ok(subtarget)
    }

    fn work_out(
        &mut self,
        requests: &Requests<'a>,
        module: &Module,
        id: GlobalId,
        function: &'a Function,
    ) -> Result<Subtarget, Error> {
        let attributes = &function.attributes;
        let mut asked = Asked::of(requests, attributes);
        // The usual convention asks for nothing, so a plain function needs no table of names.
        if let CallingConvention::Named(name) = function.convention
            && function.convention != CallingConvention::C
        {
            asked.by_attributes.extend(requests.change_for(NameKind::Attribute, name, ""));
        }
        let mut subtarget = match self.last.take().filter(|(last, _)| *last == asked) {
            Some(last) => self.last.insert(last).1,
            None => {
                let subtarget = asked.resolve(requests, module, id)?;
                self.last.insert((asked, subtarget)).1
            }
        };
        subtarget.mode.optimize &= !attributes.flags.contains(FunctionFlags::OPTNONE);
        subtarget.mode.size = match attributes.flags {
            flags if flags.contains(FunctionFlags::MINSIZE) => SizeGoal::Smallest,
            flags if flags.contains(FunctionFlags::OPTSIZE) => SizeGoal::Small,
            _ => SizeGoal::None,
        };
        subtarget.restrictions.no_implicit_vectors =
            attributes.flags.contains(FunctionFlags::NOIMPLICITFLOAT);
        Ok(subtarget)
    }
}

impl<'a> Asked<'a> {
    pub(super) fn of(requests: &Requests<'a>, attributes: &'a FunctionAttributes) -> Self {
        Asked {
            processor: attributes
                .string("target-cpu")
                .filter(|it| !it.is_empty())
                .or(requests.default_processor),
            features: attributes.string("target-features").unwrap_or_default(),
            by_attributes: attribute_changes(requests, attributes),
        }
    }

    /// `unknown` is given the kind and the name of each processor or feature that nothing knows.
    pub(super) fn changes(&self, requests: &Requests, unknown: impl Fn(&'static str, &str)) -> Vec<Change> {
        let mut changes = Vec::new();
        if let Some(name) = self.processor {
            requests
                .processor_changes(name)
                .map_or_else(|| unknown("processor", name), |implied| changes = implied);
        }
        for change in Change::list(self.features) {
            if change.is_on && !is_known(requests.description, &requests.architecture, &change.name) {
                unknown("feature", &change.name);
            }
            changes.push(change);
        }
        changes.extend_from_slice(&self.by_attributes);
        changes
    }

    fn resolve(&self, requests: &Requests, module: &Module, id: GlobalId) -> Result<Subtarget, Error> {
        let changes =
            self.changes(requests, |noun, name| requests.warnings.add_unknown(module[id].span, noun, name));
        let subtarget = requests.resolve(changes).map_err(|reason| error_in(module, id, 0, reason))?;
        let description = requests.description;
        let differing =
            (subtarget.mode.features ^ requests.subtarget.mode.features) & description.module_features();
        let Some(feature) = description.features.get(differing.trailing_zeros() as usize) else {
            return Ok(subtarget);
        };
        let name = &feature.name;
        Err(error_in(
            module,
            id,
            0,
            format_args!("the feature `{name}` must be on for all of a module, or for none of it"),
        ))
    }
}

fn attribute_changes(requests: &Requests, attributes: &FunctionAttributes) -> Vec<Change> {
    let change = |(name, value): (&str, &str)| match name {
        "use-soft-float" => (value == "true").then(|| Change::parse(name)),
        "target-abi" if !value.is_empty() => Some(Change::parse(&format!("{name}={value}"))),
        _ => requests.change_for(NameKind::Attribute, name, value),
    };
    attributes.all().filter_map(change).collect()
}

/// Looks at the calls that can be reached.
fn check_calls(requests: &Requests, module: &Module, id: GlobalId, body: &Body) -> Result<(), Error> {
    for inst in body.reverse_postorder.iter().flat_map(|&block| &body[body[block].insts]) {
        let (Op::Call(call) | Op::Invoke { call, .. }) = inst.op else { continue };
        let callee = match body[call].callee.kind {
            ValueKind::Global(callee, 0) => Some(&module[callee]),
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
                "dontcall-error" => return Err(error_in(module, id, inst.offset, remark())),
                "dontcall-warn" => requests.warnings.add(module.span_at(inst.offset), remark()),
                _ if NameKind::Attribute.treatment(name) == Some(Treatment::RefusedInCalls) => {
                    let message = format_args!("a call with the attribute `{name}` is not supported");
                    return Err(error_in(module, id, inst.offset, message));
                }
                _ => {}
            }
        }
    }
    Ok(())
}
