//! Diagnostics for claims that fail.

use dag_core::attrs::Flags;
use dag_core::rule::Rule;

use super::Counterexample;
use super::obligation::{Obligation, Property};
use crate::{Code, Diagnostic, Sources};

/// The rule's name, with the types of this instance.
pub fn rule_name(rule: &Rule) -> String {
    if rule.instance.is_empty() {
        return rule.name.clone();
    }
    let types: Vec<_> = rule.instance.iter().map(ToString::to_string).collect();
    format!("{}<{}>", rule.name, types.join(", "))
}

pub fn wrong_rule(sources: &Sources, rule: &Rule, is_probe: bool, example: &Counterexample) -> Diagnostic {
    let spans = sources.spans(&rule.origin);
    let message = format!("rule `{}` {}", rule_name(rule), example.fault);
    let mut diagnostic =
        Diagnostic::error(example.code, message).at(spans.result, format!("this {}", example.right));
    if let Some(left) = &example.left {
        diagnostic = diagnostic.also(spans.pattern, format!("this {left}"));
    }
    diagnostic = with_inputs(diagnostic, example);
    if example.despite_hooks {
        diagnostic =
            diagnostic.note("it is wrong whatever its hooks answer, for all the constants that were tried");
    }
    if is_probe {
        diagnostic =
            diagnostic.note("a `combine` over `int` must hold at every width; a list of types narrows it");
    }
    diagnostic.help(match example.code {
        Code::Misfit => "match the constant with an `Imm`, or add a guard, so that only those that fit get here",
        Code::NewPoison => "`freeze` an operand that the pattern may ignore, keep shifts below the width, and state only flags that hold",
        Code::NewUndefined => "add a guard that rules these inputs out",
        Code::NewBytes => "use an access of the pattern's size, at its address",
        Code::Misaligned => "use an access that is `[unaligned]`, or match only aligned ones",
        Code::WeakerOrdering => "use an instruction whose `sem` has that ordering, add fences, or match a weaker ordering",
        Code::EffectOrder => "make each effect of the pattern once, in its order; a loop has to be one instruction",
        _ => "correct the result, or add a guard that rules these inputs out",
    })
}

/// `claim` leads from a template to the instructions on its lines.
pub fn wrong_lines(sources: &Sources, claim: &Rule, example: &Counterexample) -> Diagnostic {
    let spans = sources.spans(&claim.origin);
    let diagnostic = Diagnostic::error(
        Code::WrongLines,
        format!("the lines of `{}` don't do what its `sem` says", claim.name),
    )
    .at(spans.name, format!("its `asm` {}", example.right));
    let diagnostic =
        example.left.iter().fold(diagnostic, |it, left| it.also(spans.pattern, format!("this {left}")));
    with_inputs(diagnostic, example)
        .help("correct the `asm` or the `sem`, here or of an instruction on one of the lines")
}

pub fn undecided_rule(sources: &Sources, rule: &Rule, reason: &str) -> Diagnostic {
    Diagnostic::warning(Code::Undecided, format!("rule `{}` can't be checked", rule_name(rule)))
        .at(sources.spans(&rule.origin).name, reason)
        .help("if you know that it is right, say why: `[trusted(\"reason\")]`")
}

pub fn undecided_obligation(sources: &Sources, obligation: &Obligation, reason: &str) -> Diagnostic {
    Diagnostic::warning(
        Code::Undecided,
        format!("`{}` can't be checked as {}", obligation.name, obligation.role),
    )
    .at(sources.span(obligation.origin), reason)
    .help("if you know that an instruction is right, say why: `trusted = \"reason\";`")
}

pub fn unsatisfiable(sources: &Sources, rule: &Rule, is_certain: bool) -> Diagnostic {
    let spans = sources.spans(&rule.origin);
    let span = if rule.guard.is_some() { spans.guard } else { spans.pattern };
    let diagnostic = Diagnostic::error(Code::Unsatisfiable, format!("rule `{}` never applies", rule.name));
    let diagnostic = match is_certain {
        true => diagnostic.at(span, "nothing satisfies this"),
        false => diagnostic.at(span, "no value that was tried satisfies this"),
    };
    diagnostic
        .note("`$c` reads a constant as signed, and `unsigned($c)` as unsigned; a computed constant must have a value too")
        .help("correct the guard, or remove the rule")
}

pub fn added_flags(sources: &Sources, rule: &Rule, flags: Flags) -> Diagnostic {
    let spans = sources.spans(&rule.origin);
    let names: Vec<_> = flags.names().map(|name| format!("`{name}`")).collect();
    let names = names.join(", ");
    Diagnostic::error(
        Code::UnearnedFlag,
        format!("rule `{}` adds {names}, which the program didn't allow", rule.name),
    )
    .at(spans.result, format!("this states {names}"))
    .also(spans.pattern, "this matches nodes without it")
    .help("require the flag in the pattern, or drop it from the result")
}

pub fn failed_obligation(sources: &Sources, obligation: &Obligation, example: &Counterexample) -> Diagnostic {
    let mut diagnostic = with_inputs(flawed_obligation(sources, obligation, &example.right), example);
    if let Some(left) = &example.left {
        diagnostic = diagnostic.note(format!("a correct one {left}"));
    }
    diagnostic
}

pub fn flawed_obligation(sources: &Sources, obligation: &Obligation, flaw: &str) -> Diagnostic {
    let help = match obligation.property {
        Property::Negates(..) | Property::Inverts(..) => {
            "name the exact opposite, or correct one of the two `sem`s"
        }
        _ => "name another record there, or correct this one's `sem`",
    };
    Diagnostic::error(obligation.code, format!("`{}` can't be {}", obligation.name, obligation.role))
        .at(sources.span(obligation.origin), format!("this {flaw}"))
        .help(help)
}

fn with_inputs(mut diagnostic: Diagnostic, example: &Counterexample) -> Diagnostic {
    if !example.inputs.is_empty() {
        diagnostic = diagnostic.note(format!("counterexample: {}", example.inputs.join(", ")));
    }
    if example.reads_unknown {
        diagnostic = diagnostic.note(
            "the result depends on bits that are unknown, such as a state field that a `sem` leaves out",
        );
    }
    diagnostic
}
