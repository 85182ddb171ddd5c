//! Tidies what inlining and the edges of blocks have hidden from the rules: straight runs of blocks, copies,
//! constants, repeated operations and unused ones.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::code::{Code, Input, Op, Refusal, Var};
use super::machine::Machine;
use crate::group_limits::{HALF_LINES, LITERALS};
use crate::isa::Unit;
use crate::listing::Source;

pub fn simplify(machine: &Machine, code: &mut Code) -> Result<(), Refusal> {
    code.sort_blocks();
    join_blocks(machine, code);
    code.sort_blocks();
    forward_copies(machine, code);
    remove_unused(machine, code)
}

fn join_blocks(machine: &Machine, code: &mut Code) {
    let predecessors = code.predecessors();
    for id in 0..code.blocks.len() {
        while let [edge] = &code.blocks[id].edges[..]
            && predecessors[edge.target].len() == 1
        {
            let edge = edge.clone();
            let next = std::mem::take(&mut code.blocks[edge.target]);
            let block = &mut code.blocks[id];
            block.ops.extend(
                next.params.iter().zip(edge.arguments).map(|(&param, value)| machine.copy(param, value)),
            );
            block.ops.extend(next.ops);
            block.edges = next.edges;
        }
    }
}

fn forward_copies(machine: &Machine, code: &mut Code) {
    let mut originals: Vec<Input> = (0..code.homes.len()).map(Input::Var).collect();
    let original = |originals: &[Input], input: Input| input.var().map_or(input, |var| originals[var]);
    for block in &mut code.blocks {
        let mut computed = FxHashMap::default();
        for op in &mut block.ops {
            for index in 0..op.sources.len() {
                let copy = op.sources[index].place;
                op.sources[index].place = original(&originals, copy);
                if !can_read(machine, op) {
                    op.sources[index].place = copy;
                }
            }
            if let Some(bits) = constant_result(machine, op) {
                *op = machine.copy(op.results[0], Input::Bits(bits));
            }
            if let Some(input) = machine.copied(op) {
                originals[op.results[0]] = input;
            } else if machine.is_pure(op) {
                let first = *computed.entry((op.action, op.sources.clone())).or_insert(op.results[0]);
                originals[op.results[0]] = Input::Var(first);
            }
        }
        for argument in block.edges.iter_mut().flat_map(|edge| &mut edge.arguments) {
            *argument = original(&originals, *argument);
        }
    }
}

/// The result of an integer operation on constants, such as the address of a variable and an offset.
fn constant_result(machine: &Machine, op: &Op) -> Option<u32> {
    let constant =
        |source: &Source<Input>| if let Input::Bits(bits) = source.place { Some(bits) } else { None };
    let sources: SmallVec<[u32; 3]> = op.sources.iter().map(constant).collect::<Option<_>>()?;
    machine.evaluate(op, &sources)
}

/// Whether its constants are within the limits of a group.
fn can_read(machine: &Machine, op: &Op) -> bool {
    let (mut literals, mut half_lines) = (SmallVec::<[_; 8]>::new(), SmallVec::<[_; 8]>::new());
    for source in &op.sources {
        match source.place {
            Input::Var(_) => {}
            _ if machine.unit(op) == Unit::Fetch => return false,
            Input::Bits(bits) if machine.isa.inline_text(bits).is_some() => {}
            Input::Cached { buffer, word } if half_lines.contains(&(buffer, word / 2)) => {}
            Input::Cached { buffer, word } => half_lines.push((buffer, word / 2)),
            literal => literals.extend((!literals.contains(&literal)).then_some(literal)),
        }
    }
    literals.len() <= LITERALS && half_lines.len() <= HALF_LINES
}

/// Reads of memory stay, because they may be volatile.
fn remove_unused(machine: &Machine, code: &mut Code) -> Result<(), Refusal> {
    let (mut inputs, mut work) = (vec![SmallVec::<[Var; 3]>::new(); code.homes.len()], Vec::new());
    for block in &code.blocks {
        for op in &block.ops {
            if machine.is_pure(op) { inputs[op.results[0]].extend(op.uses()) } else { work.extend(op.uses()) }
        }
        for edge in &block.edges {
            let pairs = code.blocks[edge.target].params.iter().zip(&edge.arguments);
            pairs.for_each(|(&param, argument)| inputs[param].extend(argument.var()));
        }
    }
    let mut used = vec![false; code.homes.len()];
    while let Some(var) = work.pop() {
        used[var] = true;
        work.extend(inputs[var].drain(..));
    }
    let kept: Vec<Vec<bool>> =
        code.blocks.iter().map(|block| block.params.iter().map(|&param| used[param]).collect()).collect();
    for block in &mut code.blocks {
        block.params.retain(|&param| used[param]);
        block.ops.retain(|op| !machine.is_pure(op) || used[op.results[0]]);
        for edge in &mut block.edges {
            let mut kept = kept[edge.target].iter();
            edge.arguments.retain(|_| kept.next() == Some(&true));
        }
        for op in block.ops.iter_mut().filter(|op| machine.unit(op) == Unit::Write) {
            if op.results.drain(..).any(|result| used[result]) {
                return Err(Refusal::new(
                    op.location,
                    "using the result of an atomic update of global memory is not supported",
                ));
            }
        }
    }
    Ok(())
}
