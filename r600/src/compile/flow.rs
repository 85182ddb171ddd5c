//! Writes nested conditions and loops as control-flow instructions, and measures the stack that they need.

use super::structure::Node;
use crate::group_limits::stack_entries;
use crate::listing::{Control, Kernel};

/// With this many masks on the stack or more, Redwood may lose one that an ALU clause pushes.
const MASKS_BEFORE_ERRATUM: u32 = 3;

struct Writer<'a> {
    blocks: Vec<Vec<Control>>,
    kernel: &'a mut Kernel,
    masks: u32,
    /// For each open loop, the positions of its breaks.
    breaks: Vec<Vec<usize>>,
}

pub fn write(nodes: &[Node], blocks: Vec<Vec<Control>>, kernel: &mut Kernel) {
    let mut writer = Writer { blocks, kernel, masks: 0, breaks: Vec::new() };
    writer.nodes(nodes);
    writer.push(Control::End);
}

impl Writer<'_> {
    fn here(&self) -> usize {
        self.kernel.flow.len()
    }

    fn push(&mut self, control: Control) -> usize {
        self.kernel.stack = self.kernel.stack.max(stack_entries(self.breaks.len() as u32, self.masks));
        self.kernel.flow.push((control, 0));
        self.here() - 1
    }

    /// Holds the place of a jump until its target is known.
    fn reserve(&mut self) -> usize {
        self.push(Control::Pad)
    }

    fn fill(&mut self, position: usize, control: Control) {
        self.kernel.flow[position].0 = control;
    }

    fn block(&mut self, block: usize) {
        std::mem::take(&mut self.blocks[block]).into_iter().for_each(|control| _ = self.push(control));
    }

    fn nodes(&mut self, nodes: &[Node]) {
        for node in nodes {
            match node {
                Node::Code(block) => self.block(*block),
                Node::If(block, arms) => self.condition(*block, arms),
                Node::Loop(body) => self.whole_loop(body),
                Node::Break => {
                    let position = self.reserve();
                    self.breaks.last_mut().expect("a break is inside a loop").push(position);
                }
            }
        }
    }

    fn condition(&mut self, block: usize, [then, otherwise]: &[Vec<Node>; 2]) {
        let Some(Control::Alu(mut test)) = self.blocks[block].pop() else {
            unreachable!("a predicate ends its block")
        };
        self.block(block);
        self.masks += 1;
        test.pushes_before = self.masks < MASKS_BEFORE_ERRATUM;
        if !test.pushes_before {
            self.push(Control::Push);
        }
        self.push(Control::Alu(test));
        let jump = (!then.is_empty()).then(|| self.reserve());
        self.nodes(then);
        let switch = (!otherwise.is_empty()).then(|| self.reserve());
        self.nodes(otherwise);
        match self.kernel.flow.last_mut() {
            Some((Control::Alu(last), _)) if !last.pops_after => last.pops_after = true,
            _ => _ = self.push(Control::Pop { pops: 1 }),
        }
        self.masks -= 1;
        let end = self.here();
        if let Some(jump) = jump {
            self.fill(
                jump,
                switch.map_or(Control::Jump { to: end, pops: 1 }, |to| Control::Jump { to, pops: 0 }),
            );
        }
        if let Some(switch) = switch {
            self.fill(switch, Control::Else { to: end, pops: 1 });
        }
    }

    fn whole_loop(&mut self, body: &[Node]) {
        self.breaks.push(Vec::new());
        let start = self.reserve();
        self.nodes(body);
        let end = self.push(Control::LoopEnd { body: start + 1 });
        self.fill(start, Control::LoopStart { after: end + 1 });
        for position in self.breaks.pop().unwrap_or_default() {
            self.fill(position, Control::Break { end });
        }
    }
}
