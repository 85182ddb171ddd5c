//! Tail merging. Where two blocks end in the same instructions, one jumps into the other's end in place of having its own.
//!
//! It runs on allocated blocks that are in their final order, so it knows which jumps it adds. The blocks are changed only
//! until they have been strung together, because the debugger's variables are followed through them as they were.

use std::hash::{Hash, Hasher};

use dag_core::description::Control;
use dag_core::id::VReg;
use rustc_hash::{FxHashMap, FxHasher};

use super::layout::Layout;
use super::{BlockFlow, Flow};
use crate::mir::{Block, BlockId, CallSite, Edge, Function, Inst, Opcode, Operand, Run};
use crate::target::TargetMachine;

/// How many instructions have to go for one more jump to be taken.
const WORTH_A_JUMP: u32 = 3;
/// A block is compared with at most this many others, which keeps the pass linear.
const MAX_COMPARED: usize = 12;

#[derive(Default)]
pub struct EndMerger {
    /// The latest host with each hash of its last instructions.
    by_hash: FxHashMap<u64, usize>,
    hosts: Vec<Host>,
    /// The block that starts at an instruction in the middle of a host.
    entrances: FxHashMap<u32, BlockId>,
    /// For each of those, its host and that instruction.
    cuts: Vec<(BlockId, u32)>,
    old_blocks: Vec<(BlockId, Block)>,
    old_insts: Vec<(usize, Inst)>,
    order: Vec<BlockId>,
}

/// A block that keeps its end, and may share it.
#[derive(Clone, Copy)]
struct Host {
    block: BlockId,
    /// It ends in a jump that will be carried out.
    jumps: bool,
    same_hash: Option<usize>,
}

/// The blocks on each side of one in the layout.
#[derive(Clone, Copy)]
struct Neighbours {
    previous: Option<BlockId>,
    next: Option<BlockId>,
}

struct Code<'a> {
    machine: &'a TargetMachine<'a>,
    function: &'a mut Function,
    flow: &'a mut Flow,
    epilogue: u32,
}

impl EndMerger {
    /// Goes backwards, so the host is the block that falls into a join, and a block's successors have been merged before
    /// its own turn. Cold blocks have the last turn, so that no warm one jumps into them.
    pub fn run(
        &mut self,
        machine: &TargetMachine,
        function: &mut Function,
        flow: &mut Flow,
        layout: &mut Layout,
        epilogue_length: usize,
    ) {
        if layout.blocks.len() < 3 {
            return;
        }
        self.by_hash = FxHashMap::default();
        self.hosts.clear();
        let code = &mut Code { machine, function, flow, epilogue: epilogue_length as u32 };
        for cold in [false, true] {
            let mut next = None;
            for (position, &block) in layout.blocks.iter().enumerate().rev() {
                if code.flow[block].cold == cold {
                    let previous = position.checked_sub(1).map(|it| layout.blocks[it]);
                    while self.merge(code, block, Neighbours { previous, next }) {}
                }
                next = if code.flow[block].forward.is_none() { Some(block) } else { next };
            }
        }
        if !code.function.shared_ends.is_empty() {
            self.rearrange(code, layout);
        }
    }

    /// Puts the blocks back as they were.
    pub fn undo(&mut self, function: &mut Function) {
        self.old_insts.drain(..).rev().for_each(|(at, inst)| function.insts[at] = inst);
        for (block, old) in self.old_blocks.drain(..).rev() {
            function[block] = old;
        }
    }

    /// Gives up the block's end, or else makes it a host. Says whether it now has a new end, which may be shared in turn.
    fn merge(&mut self, code: &mut Code, block: BlockId, neighbours: Neighbours) -> bool {
        let Some(hash) = code.hash_of_end(block) else { return false };
        let latest = self.by_hash.get(&hash).copied();
        let own = Host { block, jumps: code.jumps(block, neighbours.next), same_hash: latest };
        let hosts = std::iter::successors(latest, |&it| self.hosts[it].same_hash).take(MAX_COMPARED);
        let offers = hosts.map(|it| self.hosts[it]).filter_map(|host| {
            let length = code.common_length(block, host.block);
            code.pays(own, host, length, neighbours).then_some((length, host))
        });
        let Some((length, host)) = offers.max_by_key(|&(length, host)| (length, !host.jumps)) else {
            self.by_hash.insert(hash, self.hosts.len());
            self.hosts.push(own);
            return false;
        };
        let entrance = self.entrance(code, host.block, length);
        if code.is_replaceable(block, length) {
            code.flow[block].forward = Some(entrance);
            return false;
        }
        let at = (code.function[block].insts.end - length) as usize;
        self.old_blocks.push((block, code.function[block]));
        self.old_insts.push((at, code.function.insts[at]));
        code.function.insts[at] = code.machine.jump(&mut code.function.operands, entrance);
        code.function[block].insts.end = at as u32 + 1;
        code.lead_to(block, entrance);
        true
    }

    /// The block that starts with the last `length` instructions of a host.
    fn entrance(&mut self, code: &mut Code, host: BlockId, length: u32) -> BlockId {
        let end = code.function[host].insts.end;
        let start = end - length;
        code.function.shared_ends.push(Run { start, end });
        if code.is_replaceable(host, length) {
            return host;
        }
        *self.entrances.entry(start).or_insert_with(|| {
            let block = code.flow.new_block(code.function);
            code.flow[block] = BlockFlow { loop_size: 0, landing_pad: None, ..code.flow[host] };
            (code.function[block].insts, code.function[block].edges) =
                (Run { start, end }, code.function[host].edges);
            self.cuts.push((host, start));
            block
        })
    }

    /// Cuts the hosts at their entrances, and takes out the blocks that have nothing left.
    fn rearrange(&mut self, code: &mut Code, layout: &mut Layout) {
        self.cuts.sort_unstable();
        std::mem::swap(&mut self.order, &mut layout.blocks);
        layout.blocks.clear();
        for &block in self.order.iter() {
            if code.flow[block].forward.is_some() {
                continue;
            }
            layout.blocks.push(block);
            let first = self.cuts.partition_point(|&(host, _)| host < block);
            let mut piece = block;
            for (_, cut) in self.cuts[first..].iter().take_while(|&&(host, _)| host == block) {
                let (entrance, old) = (self.entrances[cut], code.function[piece]);
                self.old_blocks.push((piece, old));
                let kept = Run { end: *cut, ..old.insts }.duplicate(&mut code.function.insts);
                let jump = code.machine.jump(&mut code.function.operands, entrance);
                code.function.insts.push(jump);
                code.function[piece].insts = Run { end: kept.end + 1, ..kept };
                code.lead_to(piece, entrance);
                layout.blocks.push(entrance);
                piece = entrance;
            }
        }
        layout.starts_loop.resize(code.function.blocks.len(), false);
        for position in 0..code.flow.order.len() {
            let block = code.flow.order[position];
            code.flow[block].forward = code.flow[block].forward.map(|it| code.flow.destination(it));
        }
        self.cuts.clear();
        self.entrances = FxHashMap::default();
    }
}

impl Code<'_> {
    fn lead_to(&mut self, block: BlockId, target: BlockId) {
        let edge = Edge { target, arguments: Run::default(), weight: 1 };
        self.function[block].edges = Run::append(&mut self.function.edges, [edge]);
        self.flow[block].tail = 1;
    }

    /// A block that was empty may lead to one that has been merged since.
    fn destination(&self, block: BlockId) -> BlockId {
        self.flow.destination(self.flow.destination(block))
    }

    fn ending(&self, block: BlockId) -> Option<Control> {
        Some(self.machine.info(self.function.insts_of(block).last()?)?.control)
    }

    /// Indirect jumps stay apart, since each is predicted on its own.
    fn hash_of_end(&self, block: BlockId) -> Option<u64> {
        let count = match self.ending(block)? {
            Control::Jump => 2,
            Control::IndirectJump => return None,
            _ if self.function[block].edges.is_empty() => 1,
            _ => return None,
        };
        let (insts, mut hasher) = (self.function.insts_of(block), FxHasher::default());
        for inst in &insts[insts.len().checked_sub(count)?..] {
            let Opcode::Target(id) = inst.opcode else { return None };
            id.hash(&mut hasher);
            self.function.operands_of(inst).iter().for_each(|&it| self.plain(it).hash(&mut hasher));
        }
        Some(hasher.finish())
    }

    /// An operand without what makes no difference to the code.
    #[inline]
    fn plain(&self, operand: Operand) -> Operand {
        match operand {
            Operand::Label(block) => Operand::Label(self.destination(block)),
            Operand::FixedUse(vreg, register) | Operand::FixedDef(vreg, register) => {
                Operand::FixedUse(VReg::new(self.function.classes[vreg.index()].index()), register)
            }
            _ => operand,
        }
    }

    fn common_length(&self, a: BlockId, b: BlockId) -> u32 {
        // A jump may overwrite the scratch register, and a call that returns twice has its own copy of the spill slots.
        let is_pinned = |operand: Operand| match operand {
            Operand::Reg(register) => Some(register) == self.machine.description.frame.scratch,
            _ => matches!(operand, Operand::Call(CallSite { returns_twice: true, .. })),
        };
        let are_equal = |(a, b): &(&Inst, &Inst)| {
            let (first, second) = (self.function.operands_of(a), self.function.operands_of(b));
            a.opcode == b.opcode
                && self.machine.info(a).is_some_and(|info| !info.returns_twice)
                && first.len() == second.len()
                && first.iter().zip(second).all(|(&a, &b)| self.plain(a) == self.plain(b) && !is_pinned(a))
        };
        let [first, second] = [a, b].map(|block| self.function.insts_of(block).iter().rev());
        first.zip(second).take_while(are_equal).count() as u32
    }

    /// Whether the block is nothing but its last `length` instructions, so that another can stand for it.
    fn is_replaceable(&self, block: BlockId, length: u32) -> bool {
        self.function[block].insts.len() == length as usize
            && self.function[block].address.is_none()
            && block != BlockId(0)
            && self.flow.prologue != Some(block)
    }

    fn successors(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        self.function.edges_of(block).iter().map(|edge| self.destination(edge.target))
    }

    /// The way to an indirect jump is copied to the blocks that lead there, so they need no jump either.
    fn jumps(&self, block: BlockId, next: Option<BlockId>) -> bool {
        let dispatches = |block| self.ending(block) == Some(Control::IndirectJump);
        let is_latch =
            |block: BlockId| self.function[block].edges.len() == 1 && self.successors(block).all(dispatches);
        self.ending(block) == Some(Control::Jump)
            && !self.successors(block).any(|it| Some(it) == next || dispatches(it) || is_latch(it))
    }

    fn pays(&self, own: Host, host: Host, length: u32, neighbours: Neighbours) -> bool {
        let (block, other) = (&self.flow[own.block], &self.flow[host.block]);
        if length < block.tail.max(other.tail) || block.frameless != other.frameless {
            return false;
        }
        let is_fallen_into = neighbours.previous.is_some_and(|previous| {
            let edges = self.function.edges_of(previous);
            edges.len() <= 2 && self.successors(previous).any(|it| it == own.block)
        });
        let falls_in = neighbours.next == Some(host.block) && self.is_replaceable(host.block, length);
        let needs_jump = !falls_in && (is_fallen_into || !self.is_replaceable(own.block, length));
        let dropped = match self.ending(own.block) {
            Some(Control::Jump) => length - u32::from(!own.jumps),
            Some(Control::Return | Control::TailCall) if !block.frameless => length + self.epilogue,
            _ => length,
        };
        let saved = dropped.saturating_sub(needs_jump.into());
        let is_free = u32::from(needs_jump) + u32::from(host.jumps) <= own.jumps.into();
        let is_hot = !block.cold && block.header.is_some() && !block.calls;
        match () {
            () if is_free || block.cold || self.function.mode.is_small() => saved > 0,
            () => saved >= WORTH_A_JUMP && !is_hot,
        }
    }
}
