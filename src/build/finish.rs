//! Makes the body that the reader would make of a draft: its reachable blocks in order, with phis for their parameters
//! and for the variables.

use llvm_reader::{self as ir, BlockId, Body, InstId, List, LocalId, Op, ValueKind};

use super::draft::{Draft, Step};
use super::function::entry;
use super::misuse::Caller;
use super::module::SourceLine;
use super::variables::{Phi, resolve_reads};

type Misuse = (String, Caller);

/// Also gives the source line of each instruction, unless none has one.
pub fn finish(draft: &mut Draft) -> Result<(Body<'static>, Vec<Option<SourceLine>>), Misuse> {
    let numbers = number_blocks(draft)?;
    let mut body = Body::default();
    body.pool = std::mem::take(&mut draft.pool);
    link_blocks(draft, &numbers, &mut body);
    check_dominance(draft, &numbers, &body)?;
    let mut phis = parameter_phis(draft, &numbers, &mut body);
    resolve_reads(draft, &mut body, &numbers, &mut phis);
    drop_trivial_phis(draft, &body, &mut phis);
    let (locals, lines) = place_instructions(draft, &numbers, &phis, &mut body);
    renumber_operands(draft, &numbers, &locals, &mut body);
    Ok((body, lines))
}

/// Gives each reachable block of the draft its number in the body, and leaves only those in the draft's order.
fn number_blocks(draft: &mut Draft) -> Result<Vec<Option<BlockId>>, Misuse> {
    let (mut numbers, mut pending) = (vec![None; draft.blocks.len()], vec![entry()]);
    while let Some(block) = pending.pop() {
        if numbers[block.index()].replace(block).is_some() {
            continue;
        }
        let data = &draft.blocks[block.index()];
        if data.edges.is_none() {
            let which = if block == entry() { "the entry block" } else { "the block that this call made" };
            return Err((
                format!("{which} never ends, so add a jump, a branch, a return or a trap"),
                data.made_at,
            ));
        }
        pending.extend(draft.edges_of(block).iter().map(|edge| edge.target));
    }
    draft.block_order.retain(|block| numbers[block.index()].is_some());
    for (number, block) in draft.block_order.iter().enumerate() {
        numbers[block.index()] = Some(BlockId::new(number));
    }
    Ok(numbers)
}

fn link_blocks(draft: &Draft, numbers: &[Option<BlockId>], body: &mut Body) {
    let mut last_source = vec![None; draft.block_order.len()];
    body.blocks.reserve_exact(draft.block_order.len());
    for &block in &draft.block_order {
        let targets = draft.edges_of(block).iter().filter_map(|edge| numbers[edge.target.index()]);
        body.add_block(targets.filter(|target| last_source[target.index()].replace(block) != Some(block)));
    }
    body.link_blocks();
}

fn check_dominance(draft: &Draft, numbers: &[Option<BlockId>], body: &Body) -> Result<(), Misuse> {
    for used in &draft.distant_uses {
        let home = draft.values[used.value.index()].block;
        let Some(user) = numbers[used.block.index()] else { continue };
        if !numbers[home.index()].is_some_and(|home| body.dominates(home, user)) {
            let message = format!(
                "this uses a value of the block that was made at {}, but not every path here passes through that \
                 block, so pass the value as a parameter or keep it in a variable",
                draft.blocks[home.index()].made_at
            );
            return Err((message, used.caller));
        }
    }
    Ok(())
}

fn parameter_phis(draft: &Draft, numbers: &[Option<BlockId>], body: &mut Body) -> Vec<Phi> {
    let (mut phis, mut firsts) = (Vec::new(), vec![0; body.blocks.len()]);
    for (number, block) in draft.block_order.iter().enumerate().skip(1) {
        firsts[number] = phis.len();
        for param in draft.blocks[block.index()].params.clone() {
            phis.push(Phi::new(LocalId::new(param), draft.values[param].ty.ir(), BlockId::new(number), body));
        }
    }
    for (number, &block) in draft.block_order.iter().enumerate() {
        for edge in draft.edges_of(block).iter().filter(|edge| !edge.arguments.is_empty()) {
            let target = numbers[edge.target.index()].expect("a reachable block leads to it");
            let position = body[body[target].predecessors].partition_point(|from| from.index() < number);
            for (phi, &argument) in
                phis[firsts[target.index()]..].iter().zip(&draft.edge_arguments[edge.arguments.clone()])
            {
                body.pool.list_mut(phi.incoming)[position].value = argument;
            }
        }
    }
    phis
}

/// A phi that only ever gets one value, or itself, is that value.
fn drop_trivial_phis(draft: &mut Draft, body: &Body, phis: &mut Vec<Phi>) {
    phis.sort_by_key(|phi| phi.block);
    phis.retain(|phi| {
        let operands = body[phi.incoming].iter().map(|entry| draft.resolve(entry.value.kind));
        let mut others = operands.filter(|&kind| kind != ValueKind::Local(phi.value));
        let only = others.next().filter(|&first| others.all(|other| other == first));
        draft.values[phi.value.index()].same_as = only;
        only.is_none()
    });
}

/// Gives the body's local for each value of the draft that has one, and the lines.
fn place_instructions(
    draft: &Draft,
    numbers: &[Option<BlockId>],
    phis: &[Phi],
    body: &mut Body,
) -> (Vec<Option<LocalId>>, Vec<Option<SourceLine>>) {
    let phi_step = |phi: &Phi| Step {
        op: Op::Phi(phi.incoming),
        ty: draft.values[phi.value.index()].ty.ir(),
        flags: ir::Flags::empty(),
        result: Some(phi.value),
        block: draft.block_order[phi.block.index()],
        line: None,
    };
    let phis = Vec::from_iter(phis.iter().map(phi_step));
    let all =
        phis.iter().chain(&draft.stack_slots).chain(draft.steps.iter().filter(|it| !draft.is_bypassed(it)));
    let mut steps = Vec::with_capacity(phis.len() + draft.stack_slots.len() + draft.steps.len());
    steps.extend(all.filter_map(|step| Some((numbers[step.block.index()]?, step))));
    steps.sort_by_key(|&(block, _)| block);

    let (mut locals, params) = (vec![None; draft.values.len()], draft.blocks[0].params.clone());
    body.insts.reserve_exact(steps.len());
    body.locals.reserve_exact(params.len() + steps.len());
    for param in params {
        locals[param] = Some(LocalId::new(param));
        body.locals.push(ir::Local { ty: draft.values[param].ty.ir(), inst: None, block: entry(), uses: 0 });
    }
    for run in steps.chunk_by(|one, next| one.0 == next.0) {
        body.blocks[run[0].0.index()].insts = List::new(body.insts.len()..body.insts.len() + run.len());
        for &(block, &Step { op, ty, flags, result, .. }) in run {
            let inst = InstId::new(body.insts.len());
            let result = result.map(|value| {
                body.locals.push(ir::Local { ty, inst: Some(inst), block, uses: 0 });
                *locals[value.index()].insert(LocalId::new(body.locals.len() - 1))
            });
            let (offset, (dbg, range, prof)) = (inst.index() as u32 + 1, Default::default());
            body.insts.push(ir::Inst { op, ty, result, flags, offset, dbg, range, prof });
        }
    }
    let lines = steps.iter().map(|(_, step)| step.line);
    (locals, if lines.clone().any(|line| line.is_some()) { lines.collect() } else { Vec::new() })
}

/// Puts the body's locals and blocks in place of the draft's, and counts the uses.
fn renumber_operands(
    draft: &mut Draft,
    numbers: &[Option<BlockId>],
    locals: &[Option<LocalId>],
    body: &mut Body,
) {
    let (pool, counts) = (&mut body.pool, &mut body.locals);
    let mut value = |operand: &mut ir::Value| {
        operand.kind = draft.resolve(operand.kind);
        if let ValueKind::Local(local) = &mut operand.kind {
            *local = locals[local.index()].expect("its definition dominates this use");
            counts[local.index()].uses += 1;
        }
    };
    let block =
        |target: &mut BlockId| *target = numbers[target.index()].expect("a reachable block leads to it");
    for inst in &mut body.insts {
        match &mut inst.op {
            Op::FNeg(a) | Op::Cast(_, a) | Op::Ret(Some(a)) | Op::Load { address: a, .. } => value(a),
            Op::ExtractValue { aggregate, .. } => value(aggregate),
            Op::Binary(_, a, b)
            | Op::ICmp(_, a, b)
            | Op::FCmp(_, a, b)
            | Op::Store { value: a, address: b, .. } => [a, b].into_iter().for_each(&mut value),
            Op::Select { condition, if_true, if_false } => {
                [condition, if_true, if_false].into_iter().for_each(&mut value)
            }
            Op::Phi(incoming) => {
                pool.list_mut(*incoming).iter_mut().for_each(|entry| value(&mut entry.value))
            }
            Op::Gep { base, terms, .. } => {
                value(base);
                pool.list_mut(*terms).iter_mut().for_each(|term| value(&mut term.index));
            }
            Op::Call(call) => {
                let call = &mut pool.list_mut::<ir::Call>(List::new(call.index()..call.index() + 1))[0];
                value(&mut call.callee);
                let arguments = call.arguments;
                pool.list_mut(arguments).iter_mut().for_each(|argument| value(&mut argument.value));
            }
            Op::Br(target) => block(target),
            Op::CondBr { condition, if_true, if_false } => {
                value(condition);
                [if_true, if_false].into_iter().for_each(block);
            }
            Op::Switch { value: tested, default, cases } => {
                value(tested);
                block(default);
                pool.list_mut(*cases).iter_mut().for_each(|case| block(&mut case.target));
            }
            Op::Alloca { .. } | Op::Ret(None) | Op::Unreachable => {}
            other => unreachable!("the builder makes no {other:?}"),
        }
    }
}
