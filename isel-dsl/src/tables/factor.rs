//! Lays out lists of checks as steps, sharing those that start alike without changing which list wins.

use dag_core::tables::{FAIL, Step, Test};

use super::variant::Check;

/// Whether no value passes both.
fn contradict(a: &Check, b: &Check) -> bool {
    a.0 == b.0
        && match (&a.1, &b.1) {
            (Test::Node { .. }, Test::Node { .. }) | (Test::Type(_), Test::Type(_)) => a.1 != b.1,
            (Test::Between(a_low, a_high), Test::Between(b_low, b_high)) => a_high < b_low || b_high < a_low,
            _ => false,
        }
}

/// Each list ends by accepting, and an earlier one is preferred. Gives the steps that fail to whatever comes after
/// all of these lists.
pub(super) fn factor(mut lists: Vec<&[Check]>, steps: &mut Vec<Step>) -> Vec<usize> {
    // Steps that go on to a later alternative, with the check that has passed by then.
    let mut waiting: Vec<(Vec<usize>, Option<Check>)> = Vec::new();
    while let Some(&first) = lists.first() {
        let (head, start) = (first[0], steps.len());
        waiting.retain(|(failing, passed)| {
            failing.iter().for_each(|&step| steps[step].otherwise = start as u32);
            passed.is_some_and(|passed| contradict(&passed, &head))
        });
        let mut is_open = true;
        let mut tails = Vec::new();
        lists.retain(|list| {
            let joins = is_open && list[0] == head;
            if joins {
                tails.push(&list[1..]);
            } else {
                is_open = is_open && list.iter().any(|check| contradict(check, &head));
            }
            !joins
        });
        let failing = if let [_] = tails[..] { sequence(first, steps) } else { shared(head, tails, steps) };
        if matches!(head.1, Test::Accept(_)) {
            break;
        }
        waiting.extend([(failing, Some(head)), (vec![start], None)]);
    }
    let failing: Vec<usize> = waiting.into_iter().flat_map(|(failing, _)| failing).collect();
    failing.iter().for_each(|&step| steps[step].otherwise = FAIL);
    failing
}

/// Gives the steps after the first that can fail.
fn sequence(checks: &[Check], steps: &mut Vec<Step>) -> Vec<usize> {
    let start = steps.len();
    steps.extend(checks.iter().map(|&(slot, test)| Step { test, slot, otherwise: FAIL }));
    (start + 1..steps.len() - 1).collect()
}

fn shared(head: Check, tails: Vec<&[Check]>, steps: &mut Vec<Step>) -> Vec<usize> {
    sequence(&[head], steps);
    if matches!(head.1, Test::Accept(_)) { Vec::new() } else { factor(tails, steps) }
}
