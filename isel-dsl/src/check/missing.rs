//! Operations that programs need and the target can't compile.

use dag_core::Key;
use dag_core::description::Description;
use dag_core::op::{Op, Slot};
use dag_core::rule::Phase;
use dag_core::tables::Test;
use dag_core::ty::Ty;
use rustc_hash::FxHashSet;

use crate::coverage::RuleSet;
use crate::coverage::legality::{Cycle, Legality};
use crate::coverage::required::required_keys;
use crate::{Code, Diagnostic, Program};

pub(super) const SUGGEST: &str = "`isel suggest` searches the instructions for such a rule";

pub(super) fn missing_keys(description: &Description, legality: &Legality) -> Vec<Key> {
    let mut keys = required_keys(description);
    keys.retain(|&key| !legality.reachable.contains(&key) && description.unsupported_reason(key).is_none());
    keys
}

pub(super) fn check(
    program: &Program,
    set: &RuleSet<'_>,
    looping: &[Cycle],
    diagnostics: &mut Vec<Diagnostic>,
) {
    let (description, legality) = (&program.description, &set.legality);
    let mut missing = missing_keys(description, legality);
    if missing.is_empty() {
        return;
    }
    // Each fault is reported once, not again for all that is lowered to it.
    let mut assumed = legality.reachable.clone();
    assumed.extend(looping.iter().flatten().map(|&(key, _)| key));
    assumed.extend(check_operands(program, set, &missing, diagnostics));
    let mut causes = Vec::new();
    loop {
        assumed = legality.closure(assumed);
        missing.retain(|key| !assumed.contains(key));
        let Some(&first) = missing.first() else { break };
        let waits = |key: &Key| {
            let will_come = |need: &Key| need != key && (assumed.contains(need) || missing.contains(need));
            legality.lowerings[key].iter().any(|lowering| lowering.needs.iter().all(will_come))
        };
        let roots: Vec<Key> = missing.iter().copied().filter(|key| !waits(key)).collect();
        for key in if roots.is_empty() { vec![first] } else { roots } {
            // A comparison's rule serves its mirror image, and one for any alignment serves the natural one.
            if assumed.insert(key) {
                causes.push(key);
                assumed.extend(key.op.mirrored().map(|op| Key { op, ..key }));
            }
        }
    }
    causes.sort_by_key(|key| key.op);
    diagnostics.extend(causes.chunk_by(|a, b| a.op == b.op).map(|keys| report(program, set, keys)));
}

/// Reports each `Operand` that keeps a pattern from covering a missing key, and gives those keys.
fn check_operands(
    program: &Program,
    set: &RuleSet<'_>,
    missing: &[Key],
    diagnostics: &mut Vec<Diagnostic>,
) -> FxHashSet<Key> {
    let (mut explained, mut reported) = (FxHashSet::default(), Vec::new());
    for variant in set.variants.iter().filter(|variant| program.rules[variant.rule].phase == Phase::Select) {
        let Some(root) = variant.root else { continue };
        let mut others =
            variant.checks.iter().filter(|check| !matches!(check, (0, Test::Node { .. } | Test::Access(_))));
        let (Some(&(_, Test::Operand(id))), None) = (others.next(), others.next()) else { continue };
        let keys: Vec<Key> = missing.iter().copied().filter(|&key| root.includes(key)).collect();
        if let Some(key) = keys.first().filter(|_| !reported.contains(&id)) {
            let operand = &program.description[id];
            let form = operand.forms.first().map_or("FORM", |&form| &program.description[form].name);
            reported.push(id);
            diagnostics.push(
                Diagnostic::error(
                    Code::MissingRule,
                    format!("no `match` rule makes any value into `{}`", operand.name),
                )
                .at(program.sources.span(&operand.origin), "some values fit none of its forms")
                .note(format!(
                    "`{}` needs one, for a value that is simply in a register",
                    key.display(&program.description)
                ))
                .help(format!("add `match any_value: $x => ({form} $x, ...);`")),
            );
        }
        explained.extend(keys);
    }
    explained
}

fn report(program: &Program, set: &RuleSet<'_>, keys: &[Key]) -> Diagnostic {
    let (description, key) = (&program.description, keys[0]);
    let name = description.op_name(key.op);
    let message = format!("`{}` has no rule for `{}`", description.name, key.display(description));
    let mut diagnostic = Diagnostic::error(Code::MissingRule, message)
        .at(program.sources.span(&program.origin), "programs may need it on this target");
    let is_partial = |variant: &&crate::coverage::variant::Variant| {
        let rule = &program.rules[variant.rule];
        !rule.from_prelude
            && rule.phase == Phase::Select
            && variant.root.is_some_and(|root| root.includes(key))
    };
    if let Some(rule) = set.variants.iter().rfind(is_partial).map(|variant| &program.rules[variant.rule]) {
        let span = program.sources.spans(&rule.origin).pattern;
        diagnostic = diagnostic.also(span, format!("`{}` takes only some of them", rule.name));
    }
    if let [_, others @ ..] = keys
        && !others.is_empty()
    {
        let list: Vec<String> = others.iter().map(|key| format!("`{}`", key.display(description))).collect();
        diagnostic = diagnostic.note(format!("also missing: {}", list.join(", ")));
    }
    if let Some(lowering) = set.legality.lowerings[&key].first()
        && let Some(need) = lowering.needs.iter().find(|need| !set.legality.reachable.contains(need))
    {
        let rule = &program.rules[lowering.rule].name;
        diagnostic = diagnostic
            .note(format!("`{rule}` could lower it, given a rule for `{}`", need.display(description)));
    }
    if key.op.is_pure() || key.op == Op::BrCond {
        diagnostic = diagnostic.note(SUGGEST);
    }
    let pattern = skeleton(description, key);
    diagnostic.help(format!(
        "add an instruction with this `sem`, or one of these:\n    pat select_{name}: {pattern} => (INSTRUCTION ...);\n    \
         lower expand_{name}: {pattern} => ...;\n    unsupported {name} \"REASON\";"
    ))
}

/// A pattern for every node of a key.
fn skeleton(description: &Description, key: Key) -> String {
    let (name, attributes) = (description.op_name(key.op), key.attributes());
    let Some(signature) = key.op.signature().filter(|_| !matches!(key.op, Op::Symbol | Op::TlsSymbol)) else {
        return format!("({name} $s)");
    };
    let operands = signature.operands.iter().zip('a'..).map(|(slot, letter)| match slot {
        Slot::U => format!(" {}:${letter}", key.second),
        _ => format!(" ${letter}"),
    });
    let subject = if key.subject == Ty::VOID { String::new() } else { format!("<{}>", key.subject) };
    let names_result = signature.results.contains(&Slot::U) && !signature.operands.contains(&Slot::U);
    let result = if names_result { format!("{}:", key.second) } else { String::new() };
    format!("{result}({name}{subject}{attributes}{})", operands.collect::<Vec<_>>().join(","))
}
