//! Runs an atomic update against another thread, which finds a missing lock or a loop that doesn't retry.

use dag_core::description::{Description, Inst, ParamKind};
use dag_core::op::Op;
use dag_core::rule::Term;
use isel_dsl::refute::sampler::Sampler;

use super::case::{Argument, Case, Placement, whole_bytes};
use super::process::Process;
use super::sample::Sample;
use super::text::one_line;
use crate::exercise::report::Outcome;

/// In the order of `enum update` in the driver.
const UPDATES: [Op; 12] = [
    Op::AtomicSwap,
    Op::AtomicCas,
    Op::AtomicAdd,
    Op::AtomicSub,
    Op::AtomicAnd,
    Op::AtomicNand,
    Op::AtomicOr,
    Op::AtomicXor,
    Op::AtomicSMin,
    Op::AtomicSMax,
    Op::AtomicUMin,
    Op::AtomicUMax,
];

/// The values of `enum verdict` in the driver.
const ATOMIC: u128 = 0;
const LOST_UPDATE: u128 = 1;

const DRAWS: usize = 16;

/// An instruction that does one update with the values of its register inputs, and gives the old value.
struct Update {
    /// Its position in `UPDATES`.
    kind: usize,
    bytes: usize,
    /// Positions among the instruction's parameters. Unless it compares, `expected` is `operand`.
    operand: usize,
    expected: usize,
}

pub fn is_update(inst: &Inst) -> bool {
    UPDATES.iter().any(|&op| inst.sem.uses(op))
}

fn plain_update(inst: &Inst) -> Option<Update> {
    let body = &inst.sem.body;
    let named = |var| body.steps.iter().find(|step| step.names.first() == Some(&Some(var)));
    let result = match body.results.first() {
        Some(&Term::Var(var)) => &named(var)?.term,
        Some(term) => term,
        None => &body.steps.last().filter(|_| !inst.outs.is_empty())?.term,
    };
    let Term::Node(node) = result else { return None };
    let kind = UPDATES.iter().position(|&op| op == node.op)?;
    let position = |term: &Term| {
        let Term::Var(var) = term else { return None };
        let is_register = matches!(inst.ins.get(var.index())?.kind, ParamKind::Register(_));
        is_register.then_some(inst.outs.len() + var.index())
    };
    let (operand, expected) = (position(node.operands.last()?)?, position(node.operands.get(1)?)?);
    Some(Update { kind, bytes: node.subject.bytes() as usize, operand, expected })
}

/// Gives nothing if the machine wouldn't run two threads at once. In `case`, each input has a register to itself.
pub fn contend(
    description: &Description,
    process: &mut Process,
    routine: usize,
    case: &Case,
) -> Option<Outcome> {
    let Some((image, numbers)) = request(description, process, case) else {
        return Some(Outcome::skipped(
            "only an update of at most a word, which takes its operands in registers and gives the old value, can be \
             run against another thread",
        ));
    };
    let text = one_line(description, case.tested());
    let reason = match process.contend(routine, &image, numbers) {
        Ok(ATOMIC) => return Some(Outcome::Passed { runs: 1 }),
        Ok(LOST_UPDATE) => format!(
            "`{text}` loses updates when another thread writes the same word; it needs a lock, or a loop that retries"
        ),
        Ok(_) => return None,
        Err(end) => format!("`{text}` ends the program ({end}) when another thread writes the same word"),
    };
    Some(Outcome::Failed { reason })
}

/// The image to start from, and the numbers that tell the driver where the operands are.
fn request(description: &Description, process: &Process, case: &Case) -> Option<(Vec<u8>, [usize; 7])> {
    let step = case.tested();
    let update = plain_update(&description[step.inst])?;
    if update.bytes > description.pointer.bytes() as usize {
        return None;
    }
    let low_part = |position: usize| {
        let &Argument::Register(register) = step.arguments.get(position)? else { return None };
        let above = whole_bytes(description, register).checked_sub(update.bytes)?;
        Some(step.slot(register)? + if description.big_endian { above } else { 0 })
    };
    let (memory, mut sampler) = (&process.memory, Sampler::new(1));
    let sample =
        (0..DRAWS).find_map(|_| Sample::draw(description, case, memory, Placement::Middle, &mut sampler))?;
    let lane = memory.offset_in_page(Placement::Middle) + sample.accessed?.start;
    let numbers = [
        update.kind,
        update.bytes,
        lane,
        low_part(update.operand)?,
        low_part(update.expected)?,
        low_part(0)?,
        description.is_sign_extended(description[step.inst].outs[0].ty).into(),
    ];
    Some((sample.before.bytes, numbers))
}
