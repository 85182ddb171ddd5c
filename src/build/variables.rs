//! Turns variables into SSA form.
//!
//! As in the method of Cytron and others, a variable may need a phi only on the iterated dominance frontier of the
//! blocks that set it. A phi is made only once a read leads to it, so none is dead.

use llvm_reader::{self as ir, BlockId, Body, Incoming, List, LocalId, ValueKind};
use smallvec::SmallVec;

use super::draft::Draft;

pub struct Phi {
    pub value: LocalId,
    /// A block of the body.
    pub block: BlockId,
    /// In the body's pool, by predecessor.
    pub incoming: List<Incoming>,
}

impl Phi {
    /// Its operands are yet to be filled in.
    pub fn new(value: LocalId, ty: ir::Type, block: BlockId, body: &mut Body) -> Phi {
        let unknown = ir::Value { ty, kind: ValueKind::Poison };
        let predecessors = body[body[block].predecessors].iter();
        let entries =
            SmallVec::<[_; 4]>::from_iter(predecessors.map(|&block| Incoming { value: unknown, block }));
        Phi { value, block, incoming: body.pool.add_list(entries) }
    }
}

/// What is known of one variable in one block of the body.
#[derive(Clone, Copy, Default)]
struct Facts {
    variable: Option<u32>,
    needs_phi: bool,
    at_start: Option<ValueKind>,
    /// Present if the block sets the variable.
    at_end: Option<ValueKind>,
}

struct Renamer<'r> {
    draft: &'r mut Draft,
    body: &'r mut Body<'static>,
    phis: &'r mut Vec<Phi>,
    variable: u32,
    facts: Vec<Facts>,
    /// Blocks that are waiting for the next step.
    pending: Vec<BlockId>,
}

/// Says what each read of a variable stands for, and adds the phis that this takes. `numbers` gives the body's block
/// for each of the draft's that is reachable.
pub fn resolve_reads(
    draft: &mut Draft,
    body: &mut Body<'static>,
    numbers: &[Option<BlockId>],
    phis: &mut Vec<Phi>,
) {
    if draft.reads.is_empty() {
        return;
    }
    let (mut reads, mut writes) = (std::mem::take(&mut draft.reads), std::mem::take(&mut draft.writes));
    reads.sort_unstable();
    writes.sort_unstable();
    writes.dedup();
    let (frontiers, facts) = (dominance_frontiers(body), vec![Facts::default(); body.blocks.len()]);
    let mut renamer = Renamer { draft, body, phis, variable: 0, facts, pending: Vec::new() };
    for reads in reads.chunk_by(|one, next| one.0 == next.0) {
        let variable = reads[0].0;
        renamer.variable = variable;
        let own = writes[writes.partition_point(|write| write.0 < variable)..].iter();
        for write in own.take_while(|write| write.0 == variable) {
            let Some(block) = numbers[write.1.index()] else { continue };
            renamer.facts(block).at_end = Some(ValueKind::Local(renamer.draft.contents[write]));
            renamer.pending.push(block);
        }
        renamer.mark_joins(&frontiers);
        let first_phi = renamer.phis.len();
        for &(_, value) in reads {
            if let Some(block) = numbers[renamer.draft.values[value.index()].block.index()] {
                renamer.draft.values[value.index()].same_as = Some(renamer.at_start(block));
            }
        }
        renamer.fill_phis(first_phi);
    }
    (draft.reads, draft.writes) = (reads, writes);
}

/// For each block, the joins that it leads to but doesn't strictly dominate.
fn dominance_frontiers(body: &Body) -> Vec<SmallVec<[BlockId; 2]>> {
    let mut frontiers = vec![SmallVec::new(); body.blocks.len()];
    for join in (0..body.blocks.len()).map(BlockId::new) {
        let top = body.immediate_dominator(join);
        for &predecessor in &body[body[join].predecessors] {
            let mut runner = Some(predecessor);
            while let Some(block) =
                runner.filter(|&it| Some(it) != top && frontiers[it.index()].last() != Some(&join))
            {
                frontiers[block.index()].push(join);
                runner = body.immediate_dominator(block);
            }
        }
    }
    frontiers
}

impl Renamer<'_> {
    /// Those of an earlier variable are forgotten here, so that each variable costs only the blocks that it concerns.
    fn facts(&mut self, block: BlockId) -> &mut Facts {
        let (facts, variable) = (&mut self.facts[block.index()], Some(self.variable));
        if facts.variable != variable {
            *facts = Facts { variable, ..Facts::default() };
        }
        facts
    }

    /// Marks the iterated dominance frontier of the pending blocks.
    fn mark_joins(&mut self, frontiers: &[SmallVec<[BlockId; 2]>]) {
        while let Some(block) = self.pending.pop() {
            for &join in &frontiers[block.index()] {
                if !std::mem::replace(&mut self.facts(join).needs_phi, true) {
                    self.pending.push(join);
                }
            }
        }
    }

    /// Climbs the dominator tree to the nearest write or phi.
    fn at_start(&mut self, mut block: BlockId) -> ValueKind {
        let ty = self.draft.variables[self.variable as usize];
        let found = loop {
            let facts = *self.facts(block);
            if let Some(known) = facts.at_start {
                break known;
            }
            self.pending.push(block);
            if facts.needs_phi {
                // Every use has been checked by now, so nothing asks for the draft's block of this value.
                let value = self.draft.add_value(ty, BlockId::new(0), None);
                self.phis.push(Phi::new(value, ty.ir(), block, self.body));
                break ValueKind::Local(value);
            }
            let Some(dominator) = self.body.immediate_dominator(block) else { break ty.zero().kind };
            if let Some(written) = self.facts(dominator).at_end {
                break written;
            }
            block = dominator;
        };
        while let Some(passed) = self.pending.pop() {
            self.facts(passed).at_start = Some(found);
        }
        found
    }

    /// An operand may lead to a further phi, which is then filled too.
    fn fill_phis(&mut self, mut next: usize) {
        while let Some(incoming) = self.phis.get(next).map(|phi| phi.incoming) {
            for position in 0..incoming.len() {
                let from = self.body[incoming][position].block;
                let kind = self.facts(from).at_end.unwrap_or_else(|| self.at_start(from));
                self.body.pool.list_mut(incoming)[position].value.kind = kind;
            }
            next += 1;
        }
    }
}
