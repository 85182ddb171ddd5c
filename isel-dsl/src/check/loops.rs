//! Lowerings that lead back to what they lower.

use crate::coverage::RuleSet;
use crate::coverage::legality::Cycle;
use crate::{Code, Diagnostic, Program};

/// Reports the cycles that start at one of the target's own rules, and returns them. A cycle among the prelude's
/// rules alone is no error, since those rules are left out of the tables.
pub(super) fn check(program: &Program, set: &RuleSet<'_>, diagnostics: &mut Vec<Diagnostic>) -> Vec<Cycle> {
    let legality = &set.legality;
    let is_own = |&(_, rule): &(_, usize)| !program.rules[rule].from_prelude;
    let mut cycles: Vec<Cycle> = legality.cyclic_variants.values().cloned().collect();
    let first_lowering =
        |key| legality.lowerings.get(&key)?.first().filter(|_| !legality.reachable.contains(&key));
    let own_keys = legality
        .keys
        .iter()
        .filter(|&&key| first_lowering(key).is_some_and(|first| is_own(&(key, first.rule))));
    cycles.extend(own_keys.map(|&key| legality.cycle(key, first_lowering)));
    cycles.retain(|cycle| cycle.first().is_some_and(is_own));
    cycles.sort_by_key(|cycle| (cycle[0].1, cycle[0].0));

    let mut reported = Vec::new();
    for cycle in &cycles {
        let origins = cycle.iter().map(|&(_, rule)| program.rules[rule].origin.id);
        if origins.clone().any(|origin| !reported.contains(&origin)) {
            reported.extend(origins);
            diagnostics.push(report(program, cycle));
        }
    }
    cycles
}

fn report(program: &Program, cycle: &Cycle) -> Diagnostic {
    let name = |index: usize| format!("`{}`", cycle[index % cycle.len()].0.display(&program.description));
    let result = |index: usize| program.sources.spans(&program.rules[cycle[index].1].origin).result;
    let label = |index: usize| format!("`{}` makes {}", program.rules[cycle[index].1].name, name(index + 1));
    let path: Vec<String> = (0..=cycle.len()).map(name).collect();
    let diagnostic = Diagnostic::error(Code::LoweringLoop, format!("lowering {} never ends", name(0)))
        .at(result(0), label(0));
    (1..cycle.len())
        .fold(diagnostic, |diagnostic, index| diagnostic.also(result(index), label(index)))
        .note(format!("the cycle is {}", path.join(" -> ")))
        .help("give one of these operations a pattern, or lower it to others")
}
