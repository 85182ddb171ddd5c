//! Makes a wavefront wait for its writes to global memory, wherever something later depends on them.
//!
//! A write finishes as soon as it has been sent. As in Mesa's own compiler, it is marked so that memory acknowledges it,
//! and a `WAIT_ACK` comes before a fetch from global memory and before a barrier. Stores bypass the cache that masked
//! stores and atomic updates go through, so each kind also waits for the other.

use super::structure::Node;
use crate::isa::{GLOBAL_RESOURCE, Isa, Unit, WriteKind};
use crate::listing::{Control, Resource};

/// A set of the ways to global memory.
type Paths = u8;
const CACHELESS: Paths = 1;
const CACHED: Paths = 2;

struct Inserter<'i> {
    isa: &'i Isa<'i>,
    blocks: &'i mut [Vec<Control>],
}

pub fn insert(isa: &Isa, nodes: &[Node], blocks: &mut [Vec<Control>]) {
    Inserter { isa, blocks }.nodes(nodes, 0);
    let has_wait = blocks.iter().flatten().any(|control| matches!(control, Control::Wait));
    for control in blocks.iter_mut().flatten() {
        if let Control::Write(write) = control {
            write.is_marked = has_wait;
        }
    }
}

fn path(control: &Control) -> Paths {
    match control {
        Control::Write(write) if matches!(write.kind, WriteKind::Words(_)) => CACHELESS,
        Control::Write(_) => CACHED,
        _ => 0,
    }
}

impl Inserter<'_> {
    /// Takes and gives the paths on which writes may be outstanding.
    fn nodes(&mut self, nodes: &[Node], pending: Paths) -> Paths {
        nodes.iter().fold(pending, |pending, node| match node {
            Node::Code(block) => self.block(*block, pending),
            // The wavefront may run either arm, or both in turn.
            Node::If(block, arms) => {
                let pending = self.block(*block, pending);
                arms.iter().fold(pending, |pending, arm| pending | self.nodes(arm, pending))
            }
            Node::Loop(body) => {
                let pending = pending | self.written_in(body);
                self.nodes(body, pending);
                pending
            }
            Node::Break => pending,
        })
    }

    fn written_in(&self, nodes: &[Node]) -> Paths {
        let in_block =
            |block: usize| self.blocks[block].iter().fold(0, |paths, control| paths | path(control));
        nodes.iter().fold(0, |paths, node| match node {
            Node::Code(block) => paths | in_block(*block),
            Node::If(block, [then, otherwise]) => {
                paths | in_block(*block) | self.written_in(then) | self.written_in(otherwise)
            }
            Node::Loop(body) => paths | self.written_in(body),
            Node::Break => paths,
        })
    }

    fn block(&mut self, block: usize, mut pending: Paths) -> Paths {
        for control in std::mem::take(&mut self.blocks[block]) {
            if pending & !path(&control) != 0 && self.depends_on_writes(&control) {
                self.blocks[block].push(Control::Wait);
                pending = 0;
            }
            pending |= path(&control);
            self.blocks[block].push(control);
        }
        pending
    }

    fn depends_on_writes(&self, control: &Control) -> bool {
        match control {
            Control::Fetch(fetches) => {
                fetches.iter().any(|fetch| fetch.resource == Resource::Bytes(GLOBAL_RESOURCE))
            }
            Control::Alu(clause) => {
                let mut insts = clause.groups.iter().flat_map(|group| &group.insts);
                insts.any(|inst| self.isa[inst.opcode].unit == Unit::Barrier)
            }
            Control::Write(_) => true,
            _ => false,
        }
    }
}
