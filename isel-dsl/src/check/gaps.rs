//! Nodes that the target's own rules and intrinsics make, and that can be selected only for some constants, or never.
//!
//! Coverage takes such a node on trust. Here the tables are run on examples, so each warning comes with a real failure.

use dag_core::description::Custom;
use dag_core::expr::Expr;
use dag_core::graph::Facts;
use dag_core::id::{CustomId, FeatureId, VReg};
use dag_core::op::Op;
use dag_core::rule::{Rule, Term, Var};
use dag_core::ty::{Ty, sign_extend};
use dag_core::{Key, Mode, Target};

use super::example::{Example, choices};
use super::features::settings;
use super::trial::{Trial, conditions, edges, written};
use crate::coverage::RuleSet;
use crate::coverage::expression::{features_of, walk_with_functions};
use crate::coverage::result_nodes::{KnownOperand, ResultNode};
use crate::{Code, Diagnostic, Program};

/// Tried beside the numbers that the rules mention, since no immediate is likely to hold them.
const LARGE: [i128; 3] = [0x12345, -0x12345, 0x1234_5678_9abc_def1];
const MIXED_CHOICES: usize = 24;

pub(super) fn check(program: &Program, set: &RuleSet<'_>, target: &Target, warnings: &mut Vec<Diagnostic>) {
    let mut trial = Trial::new(target);
    let mut reported = None;
    for (rule, made) in program.rules.iter().zip(&set.legality.result_nodes) {
        let is_on_trust = |made: &&ResultNode| {
            made.operands.iter().any(|operand| matches!(operand, KnownOperand::Constant(_, None)))
                && !set.legality.reachable.contains(&made.key)
        };
        let keys: Vec<Key> = made.iter().filter(is_on_trust).map(|made| made.key).collect();
        if !keys.is_empty()
            && !rule.from_prelude
            && reported != Some(&rule.origin)
            && let Some(warning) = check_rule(program, set, &mut trial, rule, &keys)
        {
            reported = Some(&rule.origin);
            warnings.push(warning);
        }
    }
    for (index, custom) in program.description.customs.iter().enumerate() {
        let id = CustomId::new(index);
        if custom.intrinsic.is_some() && !set.legality.reachable.contains(&Key::new(Op::Custom(id), Ty::VOID))
        {
            warnings.extend(check_intrinsic(program, set, &mut trial, id));
        }
    }
}

/// The rules whose root is one of these keys.
fn takers<'a>(set: &'a RuleSet<'_>, keys: &'a [Key]) -> impl Iterator<Item = &'a Rule> + Clone {
    let variants =
        set.variants.iter().filter(|variant| variant.root.is_some_and(|root| keys.contains(&root)));
    variants.map(|variant| &set.rules[variant.rule])
}

/// Hooks are not bound yet, so a rule that calls one doesn't apply in a trial, though it may in a program.
fn may_ask_hook(set: &RuleSet<'_>, keys: &[Key]) -> bool {
    let mut found = false;
    if !set.description.hooks.is_empty() {
        for rule in takers(set, keys) {
            let mut exprs = conditions(set.description, rule);
            rule.result.walk(&mut |term| {
                exprs.extend(if let Term::Const(_, expr) = term { Some(expr) } else { None })
            });
            for expr in exprs {
                walk_with_functions(set.description, expr, &mut |part| {
                    found |= matches!(part, Expr::Hook(..))
                });
            }
        }
    }
    found
}

fn check_rule(
    program: &Program,
    set: &RuleSet<'_>,
    trial: &mut Trial,
    rule: &Rule,
    keys: &[Key],
) -> Option<Diagnostic> {
    let description = &program.description;
    if may_ask_hook(set, keys) {
        return None;
    }
    let mut mode = Mode::new(description, true, true);
    rule.guard.iter().for_each(|guard| {
        guard.walk(&mut |part| {
            if let Expr::Feature(feature) = part {
                mode.enable(description, *feature);
            }
        });
    });
    let mut pool =
        edges(description, takers(set, keys).chain([rule]).flat_map(|rule| conditions(description, rule)));
    pool.extend(LARGE);
    choices(rule, &pool, MIXED_CHOICES).find_map(|constants| {
        trial.dag.clear();
        let root = Example::build(description, rule, &mut trial.dag, &constants).ok()?;
        let (record, error) = trial.run(root.node(), mode);
        let key = error.map(|error| error.key).filter(|key| keys.contains(key))?;
        record.fired.iter().find(|&&(fired, _)| trial.name_of(fired) == rule.name)?;
        let mut values = Vec::new();
        rule.pattern.walk(&mut |term| match term {
            Term::Var(var) if term.is_constant(&rule.vars) => {
                values.push(assignment(&rule.vars[var.index()], constants[var.index()]));
            }
            _ => {}
        });
        values.dedup();
        let message =
            format!("`{}` can make a `{}` that no rule selects", rule.name, key.display(description));
        Some(
            Diagnostic::warning(Code::Gap, message)
                .at(program.sources.spans(&rule.origin).result, "the rules for it take only some constants")
                .note(format!("none applies when {}", values.join(", ")))
                .help("limit this rule to those constants, or add a rule for the others"),
        )
    })
}

/// An intrinsic may need a feature, so a call is a gap only if it fails in every setting that is tried.
fn check_intrinsic(
    program: &Program,
    set: &RuleSet<'_>,
    trial: &mut Trial,
    id: CustomId,
) -> Option<Diagnostic> {
    let (description, keys) = (&program.description, [Key::new(Op::Custom(id), Ty::VOID)]);
    if may_ask_hook(set, &keys) {
        return None;
    }
    let (custom, usual) = (&description[id], Mode::new(description, true, false));
    let guards = takers(set, &keys).filter_map(|rule| rule.guard.as_ref());
    let asked = guards.fold(0, |all, guard| all | features_of(description, guard));
    let mut everything = usual;
    (0..description.features.len()).for_each(|index| everything.enable(description, FeatureId::new(index)));
    let mut modes = vec![usual, everything, Mode { pic: false, ..usual }];
    modes.extend(settings(description, asked).into_iter().map(|features| Mode { features, ..usual }));

    let limits = custom.ins.iter().filter_map(|&(_, imm)| Some(&description[imm?].accepts));
    let mut pool =
        edges(description, takers(set, &keys).flat_map(|rule| conditions(description, rule)).chain(limits));
    pool.extend([0, 1].into_iter().chain(LARGE));
    let calls = calls(trial.target, custom, &pool, usual);
    let mut fails = |numbers: &Vec<i128>| {
        modes.iter().all(|&mode| {
            let operand = |(index, (&(ty, imm), &number)): (usize, (&(Ty, Option<_>), &i128))| match imm {
                Some(_) => trial.dag.int(ty, number),
                None => trial.dag.input(ty, VReg::new(index), Facts::default()),
            };
            let operands: Vec<_> = custom.ins.iter().zip(numbers).enumerate().map(operand).collect();
            let call = trial.dag.custom(description, id, &operands);
            trial.run(call, mode).1.is_some_and(|error| error.key == keys[0])
        })
    };
    let numbers = calls.into_iter().find(&mut fails)?;
    let name = custom.intrinsic.as_deref().unwrap_or_default();
    let mut warning =
        Diagnostic::warning(Code::Gap, format!("no rule selects a call of `{}`", name.escape_debug()))
            .at(program.sources.span(&custom.origin), "the call becomes this node");
    let immediates =
        custom.ins.iter().zip(&custom.sem.vars).zip(numbers).filter(|(((_, imm), _), _)| imm.is_some());
    let values: Vec<String> = immediates.map(|((_, var), number)| assignment(var, number)).collect();
    if !values.is_empty() {
        warning = warning.note(format!("none applies when {}", values.join(", ")));
    }
    Some(
        warning
            .help(format!("add an instruction whose `sem` is a `{}`, or a `lower` rule for it", custom.name)),
    )
}

/// Numbers for the inputs of an intrinsic. Each immediate goes through those of `pool` that it accepts.
fn calls(target: &Target, custom: &Custom, pool: &[i128], mode: Mode) -> Vec<Vec<i128>> {
    let accepted = custom.ins.iter().map(|&(ty, imm)| match imm {
        Some(imm) => {
            let wrapped = pool.iter().map(|&number| sign_extend(number as u128, ty.lane_bits()));
            wrapped.filter(|&number| target.imm_accepts(imm, number, mode)).collect()
        }
        None => vec![0],
    });
    let accepted: Vec<Vec<i128>> = accepted.collect();
    let rounds = 0..accepted.iter().map(Vec::len).max().unwrap_or(1);
    rounds
        .filter_map(|round| accepted.iter().map(|all| all.get(round).or(all.last()).copied()).collect())
        .collect()
}

fn assignment(var: &Var, number: i128) -> String {
    format!("${} = {}", var.name, written(var.ty.lane(), number))
}
