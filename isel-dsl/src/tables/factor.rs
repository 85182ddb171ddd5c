//! Lays out lists of checks as steps, sharing those that start alike without changing which list wins.

use std::collections::VecDeque;

use dag_core::tables::{FAIL, Step, Test};

use crate::coverage::variant::{Check, contradict};

/// How many alternatives a list may be moved over to join one that starts alike, and how many a failing step may skip.
/// Both only save steps in matching, and the bound keeps this linear in the number of rules.
const MAX_SKIPPED: usize = 256;

/// Each list ends by accepting, and an earlier one is preferred. Gives the steps that fail to whatever comes after
/// all of these lists.
pub(super) fn factor(lists: Vec<&[Check]>, steps: &mut Vec<Step>) -> Vec<usize> {
    let mut lists = VecDeque::from(lists);
    // Steps that go on to a later alternative, with the check that has passed by then.
    let mut waiting: Vec<(Vec<usize>, Option<Check>)> = Vec::new();
    while let Some(&first) = lists.front() {
        let (head, start) = (first[0], steps.len());
        let may_skip = waiting.len() <= MAX_SKIPPED;
        waiting.retain(|(failing, passed)| {
            let skips = may_skip && passed.is_some_and(|passed| contradict(&passed, &head));
            if !skips {
                failing.iter().for_each(|&step| steps[step].otherwise = start as u32);
            }
            skips
        });
        let tails = take_tails(&mut lists, head);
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

/// Takes out the lists that start with `head` and can go first, because no value passes both it and a list between.
fn take_tails<'a>(lists: &mut VecDeque<&'a [Check]>, head: Check) -> Vec<&'a [Check]> {
    let (mut tails, mut skipped) = (Vec::new(), Vec::new());
    while let Some(list) = lists.pop_front() {
        if list[0] == head {
            tails.push(&list[1..]);
            continue;
        }
        skipped.push(list);
        if skipped.len() > MAX_SKIPPED || !list.iter().any(|check| contradict(check, &head)) {
            break;
        }
    }
    skipped.into_iter().rev().for_each(|list| lists.push_front(list));
    tails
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
