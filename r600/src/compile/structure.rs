//! Arranges blocks as nested conditions and loops, which are all that the hardware's stack of masks can run.
//!
//! A block with one way in goes inside the branch that leads to it. Any other follows its dominator, or the loop
//! that it leaves. Where work items bound for different blocks arrive at such a place together, each has noted its
//! target in a *label* variable, and the block is guarded by a test of that. No code is repeated.

use std::collections::BTreeSet;

use dag_core::description::Inst;
use dag_core::id::InstId;
use dag_core::rule::Term;

use super::code::{Action, BlockId, Code, Input, Op, Refusal, Var};
use super::loops::Loops;
use super::machine::Machine;

/// Deeper nesting is refused, which also bounds the recursion over a `Node`.
const MAX_NESTING: usize = 250;

#[derive(Clone, Debug)]
pub enum Node {
    Code(BlockId),
    /// Runs a block that ends with a predicate, and then the arms for where it holds and where it fails.
    If(BlockId, [Vec<Node>; 2]),
    Loop(Vec<Node>),
    Break,
}

/// The blocks that the work items which get to some point are bound for.
type Targets = BTreeSet<BlockId>;

struct Builder<'a> {
    machine: &'a Machine<'a>,
    code: &'a mut Code,
    loops: Loops,
    is_nested: Vec<bool>,
    after_block: Vec<Vec<BlockId>>,
    after_loop: Vec<Vec<BlockId>>,
    /// For each open loop, where its breaks lead.
    exits: Vec<Targets>,
    label: Var,
    /// The targets that a guard has to tell apart.
    tested: Targets,
    /// Each edge that work items wait on, by its two ends.
    waiting: Vec<(BlockId, BlockId)>,
    nesting: usize,
}

/// The blocks have no parameters, and are in reverse postorder. Also gives the loop depth of each.
pub fn structure(machine: &Machine, code: &mut Code) -> Result<(Vec<Node>, Vec<usize>), Refusal> {
    let (predecessors, count) = (code.predecessors(), code.blocks.len());
    let loops = Loops::find(code, &predecessors)?;
    let depths = (0..count).map(|block| loops.around(block).count()).collect();
    let (mut is_nested, mut after_block, mut after_loop) =
        (vec![false; count], vec![Vec::new(); count], vec![Vec::new(); count]);
    for block in (1..count).rev() {
        let dominator = loops.dominator[block];
        let ways_in = predecessors[block].iter().filter(|&&from| from < block).count();
        match loops.around(dominator).take_while(|&header| !loops.holds(header, block)).last() {
            Some(left) => after_loop[left].push(block),
            None if ways_in == 1 && code.blocks[dominator].edges.len() == 2 => is_nested[block] = true,
            None => after_block[dominator].push(block),
        }
    }
    let label = code.new_var();
    code.homes[label].channel = Some(3);
    let (exits, tested, waiting) = Default::default();
    let mut builder = Builder {
        machine,
        code,
        loops,
        is_nested,
        after_block,
        after_loop,
        exits,
        label,
        tested,
        waiting,
        nesting: 0,
    };
    let mut nodes = Vec::new();
    builder.sequence(0, false, &mut nodes)?;
    for (from, target) in builder.waiting.into_iter().filter(|(_, target)| builder.tested.contains(target)) {
        builder.code.blocks[from].append(machine.copy(label, Input::Bits(target as u32)));
        builder.code.blocks[target].keeps = Some(label);
    }
    Ok((nodes, depths))
}

impl Builder<'_> {
    /// Lays out `first` and the blocks that follow it. If `is_body`, its loop is already open.
    fn sequence(
        &mut self,
        first: BlockId,
        mut is_body: bool,
        out: &mut Vec<Node>,
    ) -> Result<Targets, Refusal> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            let message =
                format!("conditions and loops nest more than {MAX_NESTING} deep, which the stack can't hold");
            return Err(Refusal::new(self.code.blocks[first].location(), message));
        }
        let (mut bound, mut upcoming) = (Targets::from([first]), vec![first]);
        while let Some(block) = upcoming.pop() {
            if bound.len() > 1 {
                let (guard, mut arm) = (self.guard(self.machine.if_equal, block, &bound), Vec::new());
                bound.remove(&block);
                bound.extend(self.sequence(block, false, &mut arm)?);
                out.push(Node::If(guard, [arm, Vec::new()]));
            } else if self.loops.innermost[block] == Some(block) && !is_body {
                bound = self.whole_loop(block, out)?;
                upcoming.extend(&self.after_loop[block]);
            } else {
                bound = self.block(block, out)?;
                upcoming.extend(&self.after_block[block]);
            }
            is_body = false;
        }
        self.nesting -= 1;
        Ok(bound)
    }

    /// A block that compares the label with `target`.
    fn guard(&mut self, predicate: InstId, target: BlockId, among: &Targets) -> BlockId {
        self.tested.extend(among);
        let guard = self.code.new_block();
        self.code.blocks[guard].ops.push(Op::alu(
            predicate,
            None,
            [Input::Var(self.label), Input::Bits(target as u32)],
        ));
        guard
    }

    fn whole_loop(&mut self, header: BlockId, out: &mut Vec<Node>) -> Result<Targets, Refusal> {
        let mut body = Vec::new();
        self.exits.push(Targets::new());
        let mut bound = self.sequence(header, true, &mut body)?;
        // Those that an inner loop has sent beyond this one still have to leave it.
        if bound.len() > 1 {
            body.push(Node::If(
                self.guard(self.machine.if_unequal, header, &bound),
                [vec![Node::Break], Vec::new()],
            ));
        }
        bound.remove(&header);
        bound.extend(self.exits.pop().unwrap_or_default());
        out.push(Node::Loop(body));
        Ok(bound)
    }

    fn block(&mut self, block: BlockId, out: &mut Vec<Node>) -> Result<Targets, Refusal> {
        let successors: Vec<BlockId> = self.code.blocks[block].successors().collect();
        let [taken, other] = successors[..] else {
            out.push(Node::Code(block));
            return successors
                .first()
                .map_or(Ok(Targets::new()), |&target| self.edge(block, block, target, out));
        };
        let (mut arms, mut last) = ([Vec::new(), Vec::new()], block);
        // The block can note only one target. The other is noted on its edge.
        if [taken, other].iter().all(|&target| !self.nests(block, target)) {
            last = self.code.new_block();
            self.code.blocks[last].jump(taken, Vec::new());
            self.code.blocks[block].edges[0].target = last;
            arms[0].push(Node::Code(last));
        }
        let mut bound = self.edge(block, last, taken, &mut arms[0])?;
        bound.extend(self.edge(block, block, other, &mut arms[1])?);
        out.push(Node::If(block, arms));
        Ok(bound)
    }

    fn nests(&self, from: BlockId, target: BlockId) -> bool {
        target > from && self.is_nested[target]
    }

    /// `last` is `from`, or a block that has been put on the edge.
    fn edge(
        &mut self,
        from: BlockId,
        last: BlockId,
        target: BlockId,
        out: &mut Vec<Node>,
    ) -> Result<Targets, Refusal> {
        if self.nests(from, target) {
            return self.sequence(target, false, out);
        }
        self.waiting.push((last, target));
        let leaves_loop = self.loops.innermost[from].is_some_and(|header| !self.loops.holds(header, target));
        let Some(exits) = self.exits.last_mut().filter(|_| leaves_loop) else {
            return Ok(Targets::from([target]));
        };
        exits.insert(target);
        out.push(Node::Break);
        Ok(Targets::new())
    }
}

/// Drops what has no code, and inverts each test whose first arm is empty, where the hardware has its opposite.
pub fn prune(machine: &Machine, code: &mut Code, nodes: &mut Vec<Node>) {
    nodes.retain_mut(|node| {
        match node {
            Node::If(block, arms) => {
                arms.iter_mut().for_each(|arm| prune(machine, code, arm));
                let ops = &mut code.blocks[*block].ops;
                if arms.iter().all(Vec::is_empty) {
                    ops.pop();
                    *node = Node::Code(*block);
                } else if arms[0].is_empty()
                    && ops.last_mut().and_then(|test| invert(machine, test)).is_some()
                {
                    arms.swap(0, 1);
                }
            }
            Node::Loop(body) => prune(machine, code, body),
            Node::Code(_) | Node::Break => {}
        }
        !matches!(node, Node::Code(block) if code.blocks[*block].ops.is_empty())
    });
}

fn invert(machine: &Machine, test: &mut Op) -> Option<()> {
    let Action::Alu(opcode) = &mut test.action else { return None };
    let description = machine.isa.description;
    let condition = |id| {
        let (inst, mut found): (&Inst, _) = (&description[id], None);
        inst.sem.body.walk(&mut |term| {
            if let Term::Node(node) = term {
                found = found.or(Some(node.op));
            }
        });
        found.filter(|_| machine.isa[id].is_predicate)
    };
    let wanted = condition(*opcode)?.negated()?;
    let find = |op| (0..description.insts.len()).map(InstId::new).find(|&id| condition(id) == Some(op));
    if let Some(opposite) = find(wanted) {
        *opcode = opposite;
    } else {
        *opcode = find(wanted.mirrored()?)?;
        test.sources.swap(0, 1);
    }
    Some(())
}
