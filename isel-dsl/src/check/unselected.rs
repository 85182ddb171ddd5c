//! Instructions and forms that nothing can make.

use dag_core::description::Description;
use dag_core::id::InstId;
use dag_core::op::Op;
use dag_core::rule::{Rule, Term};
use rustc_hash::FxHashSet;

use crate::coverage::RuleSet;
use crate::{Code, Diagnostic, Program};

/// One that says `pattern = false` is left alone, since its author knows that its `sem` doesn't select it.
pub(super) fn check(program: &Program, set: &RuleSet<'_>, warnings: &mut Vec<Diagnostic>) {
    let description = &program.description;
    let mut used: FxHashSet<Op> = insts_with_roles(description).into_iter().map(Op::Machine).collect();
    used.extend(description.frame.forms.iter().map(|&form| Op::Form(form)));
    let mut unmatched = program.without_pattern.clone();
    for (rule, can_match) in program.rules.iter().zip(set.rules_with_variants()) {
        match (can_match, rule.from_sem) {
            _ if rule.from_prelude => {}
            (true, _) => visit_made(rule, |op| _ = used.insert(op)),
            (false, true) => visit_made(rule, |op| unmatched.push((op, "no graph holds it"))),
            (false, false) => {}
        }
    }
    for (op, reason) in unmatched.into_iter().filter(|(op, _)| !used.contains(op)) {
        let origin = match op {
            Op::Machine(inst) => &description[inst].origin,
            Op::Form(form) => &description[form].origin,
            _ => continue,
        };
        let spans = program.sources.spans(origin);
        warnings.push(
            Diagnostic::warning(Code::Unselected, format!("nothing selects `{}`", description.op_name(op)))
                .at(spans.name, "no rule makes it")
                .also(spans.pattern, format!("this can't be a pattern: {reason}"))
                .help("write a rule that makes it, or set `pattern = false` if none should"),
        );
    }
}

fn visit_made(rule: &Rule, mut visit: impl FnMut(Op)) {
    rule.result.walk(&mut |term| {
        if let Term::Node(node) = term {
            visit(node.op);
        }
    });
}

/// The instructions that the compiler makes without a rule, because a record names them.
fn insts_with_roles(description: &Description) -> Vec<InstId> {
    let Description { frame, branches, .. } = description;
    let mut insts = vec![branches.jump];
    insts.extend(
        [branches.far_jump, branches.nop, branches.landing, branches.table_jump].into_iter().flatten(),
    );
    if description.capabilities.has_frame {
        insts.extend(
            [frame.address]
                .iter()
                .chain(&frame.realign)
                .chain(&frame.add)
                .chain(&frame.adjust)
                .chain(&frame.probe_call),
        );
        insts.extend(
            [frame.push, frame.pop, frame.probe, frame.split_entry, frame.eh_return, frame.popping_return]
                .into_iter()
                .flatten(),
        );
    }
    insts.extend(description.classes.iter().flat_map(|class| [class.copy, class.spill, class.reload]));
    insts.extend(description.classes.iter().filter_map(|class| class.release));
    let places = description.conventions.iter().flat_map(|convention| &convention.results);
    let moves = places
        .filter_map(|place| place.moves)
        .chain(frame.return_address_moves)
        .chain(frame.stack_pointer_moves);
    insts.extend(moves.flat_map(|(put, take)| [put, take]));
    for (index, inst) in description.insts.iter().enumerate() {
        insts.extend(
            [
                inst.inverse,
                inst.untied,
                inst.undelayed,
                inst.superseded_by,
                inst.implements.as_ref().map(|_| InstId::new(index)),
            ]
            .into_iter()
            .flatten(),
        );
    }
    insts
}
