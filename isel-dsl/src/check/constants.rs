//! Integer constants that can't be built. The tables are run on constants of many shapes.

use dag_core::rule::{Phase, Rule};
use dag_core::ty::Ty;
use dag_core::{Mode, Target};

use super::features::{settings, spelled};
use super::trial::{Trial, conditions, edges, written};
use crate::coverage::expression::features_of;
use crate::{Code, Diagnostic, Program, Severity};

fn shapes(width: u32) -> impl Iterator<Item = i128> {
    let powers = (0..width).filter(|bit| bit % 4 == 0 || bit % 8 == 7).map(|bit| 1u128 << bit);
    let edges = powers.flat_map(|power| [power - 1, power, power.wrapping_neg(), !power]);
    let dense = [0x0123_4567_89ab_cdef_1357_9bdf_2468_ace1, 0xfedc_ba98_7654_3210_8765_4321_9234_5678];
    edges.chain(dense).map(u128::cast_signed)
}

fn integer_types(program: &Program) -> impl Iterator<Item = Ty> {
    program.description.legal.iter().map(|&(ty, _)| ty).filter(|ty| ty.is_int() && !ty.is_vector())
}

/// Reports each type for which an everyday constant can't be built.
pub fn check(program: &Program, target: &Target) -> Vec<Diagnostic> {
    let (mut trial, mode) = (Trial::new(target), Mode::new(&program.description, true, false));
    let failure = |ty: Ty| {
        shapes(ty.bits()).find_map(|bits| try_constant(program, &mut trial, mode, ty, bits, Severity::Error))
    };
    integer_types(program).filter_map(failure).collect()
}

/// Also tries the constants that the rules single out, and the other modes that their guards tell apart.
pub(super) fn check_edges(program: &Program, target: &Target, warnings: &mut Vec<Diagnostic>) {
    let (description, mut trial) = (&program.description, Trial::new(target));
    let usual = Mode::new(description, true, false);
    for ty in integer_types(program) {
        let builds = |rule: &&Rule| {
            matches!(rule.phase, Phase::Select | Phase::Lower)
                && rule.pattern.is_constant(&rule.vars)
                && rule.pattern.ty(&rule.vars) == ty
        };
        let rules = program.rules.iter().filter(builds);
        let guards = rules.clone().filter_map(|rule| rule.guard.as_ref());
        let asked = guards.clone().fold(0, |all, guard| all | features_of(description, guard));
        let mut modes = vec![usual];
        modes.extend(guards.clone().next().map(|_| Mode { pic: false, ..usual }));
        modes.extend(settings(description, asked).into_iter().map(|features| Mode { features, ..usual }));
        let edges = edges(description, rules.flat_map(|rule| conditions(description, rule)));
        warnings.extend(modes.into_iter().find_map(|mode| {
            let mut constants = edges.iter().copied().chain(shapes(ty.bits()).filter(|_| mode != usual));
            let warning = constants
                .find_map(|bits| try_constant(program, &mut trial, mode, ty, bits, Severity::Warning))?;
            Some(match mode {
                Mode { pic: false, .. } => warning.note("this is with `--relocation-model static`"),
                _ if mode == usual => warning,
                _ => warning.note(format!("this is with {}", spelled(description, mode.features))),
            })
        }));
    }
}

fn try_constant(
    program: &Program,
    trial: &mut Trial,
    mode: Mode,
    ty: Ty,
    number: i128,
    severity: Severity,
) -> Option<Diagnostic> {
    let constant = trial.dag.int(ty, number);
    let (record, error) = trial.run(constant.node(), mode);
    let endless = error.filter(|error| error.endless).and_then(|_| record.maker_of_last_constant());
    let [missing_code, endless_code] = match severity {
        Severity::Error => [Code::MissingRule, Code::EndlessConstant],
        Severity::Warning => [Code::Gap; 2],
    };
    let diagnostic = match record.circular.or(endless) {
        Some(rule) => endless_rule(program, endless_code, trial.name_of(rule), ty, number),
        // Hooks are not bound yet, so a rule that calls one may still take it.
        None if record.pooled && program.description.hooks.is_empty() => {
            missing(program, missing_code, ty, number)
        }
        None => return None,
    };
    Some(diagnostic.with_severity(severity))
}

fn endless_rule(program: &Program, code: Code, name: &str, ty: Ty, number: i128) -> Diagnostic {
    let origin =
        program.rules.iter().find(|rule| rule.name == name).map_or(&program.origin, |rule| &rule.origin);
    Diagnostic::error(code, format!("building the `{ty}` constant {} never ends", written(ty, number)))
        .at(
            program.sources.spans(origin).result,
            format!("`{name}` needs a constant in a register, which leads back here"),
        )
        .help("build it from immediates, or from a constant that a simpler rule takes")
}

fn missing(program: &Program, code: Code, ty: Ty, number: i128) -> Diagnostic {
    let message =
        format!("`{}` has no rule for the `{ty}` constant {}", program.description.name, written(ty, number));
    Diagnostic::error(code, message)
        .at(program.sources.span(&program.origin), "programs may need any constant in a register")
        .note(super::missing::SUGGEST)
        .help(format!("add `pat any_constant: {ty}:(const $c) => (INSTRUCTION ...);`"))
}
