//! Work items that run in step: control flow under a mask, fetches and writes.

use std::collections::VecDeque;

use super::Device;
use super::meaning::evaluate;
use super::memory::{Space, UNSET};
use crate::group_limits::stack_entries;
use crate::isa::{FIRST_CONSTANT_RESOURCE, GLOBAL_RESOURCE, TEXT_RESOURCE, WriteKind};
use crate::listing::{Clause, Control, Fetch, Kernel, LINE_BYTES, Problem, Register, Resource, Write};

pub const LANES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    End,
    Barrier { line: u32 },
}

pub struct Item {
    pub id: [u32; 3],
    pub registers: Vec<[u32; 4]>,
    pub previous: [u32; 5],
    pub address: u32,
    pub predicate: bool,
    pub queue: VecDeque<u32>,
}

/// An entry of the stack: the work items that were active, and in a loop those that have left it.
struct Saved {
    active: u64,
    broken: Option<u64>,
}

pub struct Wavefront {
    group: [u32; 3],
    pub items: Vec<Item>,
    pub active: u64,
    /// The work items that a predicate of the current clause has turned off.
    pub failed: u64,
    stack: Vec<Saved>,
    next: usize,
    /// In an ALU clause that a barrier has interrupted.
    next_group: usize,
}

impl Item {
    pub fn at(&mut self, register: Register) -> &mut u32 {
        &mut self.registers[register.number as usize][usize::from(register.channel)]
    }
}

impl Wavefront {
    pub fn new(kernel: &Kernel, group: [u32; 3], ids: &[[u32; 3]]) -> Wavefront {
        let item = |&id: &[u32; 3]| {
            let mut registers = vec![[UNSET; 4]; kernel.registers.max(2) as usize];
            registers[0][..3].copy_from_slice(&id);
            registers[1][..3].copy_from_slice(&group);
            Item { id, registers, previous: [UNSET; 5], address: 0, predicate: false, queue: VecDeque::new() }
        };
        let (items, active) = (ids.iter().map(item).collect(), u64::MAX >> (LANES - ids.len()));
        Wavefront { group, items, active, failed: 0, stack: Vec::new(), next: 0, next_group: 0 }
    }

    /// Does something for each active work item, given its lane.
    pub fn each(
        &mut self,
        mut act: impl FnMut(usize, &mut Item) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        for (lane, item) in self.items.iter_mut().enumerate().filter(|(lane, _)| self.active >> lane & 1 != 0)
        {
            act(lane, item).map_err(|Problem { line, message }| {
                Problem::new(line, format!("{message} (work item {:?} of group {:?})", item.id, self.group))
            })?;
        }
        Ok(())
    }

    pub fn run(&mut self, device: &mut Device) -> Result<Stop, Problem> {
        let flow = &device.kernel.flow;
        loop {
            let &(ref control, line) = flow.get(self.next).ok_or_else(|| {
                Problem::new(
                    flow.last().map_or(0, |&(_, line)| line),
                    "the kernel runs on past its last instruction",
                )
            })?;
            device.step(line)?;
            match control {
                Control::End => return Ok(Stop::End),
                Control::Alu(clause) => {
                    if let Some(barrier) = self.clause(device, clause, line)? {
                        return Ok(barrier);
                    }
                }
                Control::Fetch(fetches) => {
                    for fetch in fetches {
                        self.each(|_, item| {
                            run_fetch(device, fetch, item).map_err(|fault| Problem::new(fetch.line, fault))
                        })?;
                    }
                }
                Control::Write(write) => {
                    self.each(|_, item| {
                        run_write(device, write, item).map_err(|fault| Problem::new(line, fault))
                    })?;
                    if write.ends_program {
                        return Ok(Stop::End);
                    }
                }
                _ => {
                    let target =
                        self.branch(device.kernel, control).map_err(|fault| Problem::new(line, fault))?;
                    self.next = target.unwrap_or(self.next + 1);
                    continue;
                }
            }
            self.next += 1;
        }
    }

    fn clause(&mut self, device: &mut Device, clause: &Clause, line: u32) -> Result<Option<Stop>, Problem> {
        if clause.pushes_before && self.next_group == 0 {
            self.push(device.kernel, None).map_err(|fault| Problem::new(line, fault))?;
        }
        while let Some(group) = clause.groups.get(self.next_group) {
            self.next_group += 1;
            if let Some(barrier) = self.run_group(device, clause, group)? {
                return Ok(Some(barrier));
            }
        }
        self.next_group = 0;
        self.active &= !std::mem::take(&mut self.failed);
        self.pop(clause.pops_after.into()).map_err(|fault| Problem::new(line, fault))?;
        Ok(None)
    }

    /// Where it jumps, if it does.
    fn branch(&mut self, kernel: &Kernel, control: &Control) -> Result<Option<usize>, String> {
        match *control {
            Control::Push => self.push(kernel, None)?,
            Control::Pop { pops } => self.pop(pops)?,
            Control::Jump { to, pops } | Control::Else { to, pops } => {
                if matches!(control, Control::Else { .. }) {
                    let before = self
                        .stack
                        .last()
                        .filter(|saved| saved.broken.is_none())
                        .ok_or("no mask has been pushed")?;
                    self.active = before.active & !self.active & !self.broken();
                }
                if self.active == 0 {
                    return self.pop(pops).map(|()| Some(to));
                }
            }
            Control::LoopStart { after } if self.active == 0 => return Ok(Some(after)),
            Control::LoopStart { .. } => self.push(kernel, Some(0))?,
            Control::Break { end } => {
                let depth = self
                    .stack
                    .iter()
                    .rposition(|saved| saved.broken.is_some())
                    .ok_or("this is in no loop")?;
                let broken = self.broken() | std::mem::take(&mut self.active);
                self.stack[depth].broken = Some(broken);
                if self.stack[depth].active == broken {
                    self.stack.truncate(depth + 1);
                    return Ok(Some(end));
                }
            }
            Control::LoopEnd { body } => {
                let Some(&Saved { active, broken: Some(broken) }) = self.stack.last() else {
                    return Err("the top of the stack is no loop".into());
                };
                self.active = active & !broken;
                if self.active != 0 {
                    return Ok(Some(body));
                }
                self.stack.pop();
                self.active = active;
            }
            _ => {}
        }
        Ok(None)
    }

    /// The work items that have left the innermost loop.
    fn broken(&self) -> u64 {
        self.stack.iter().rev().find_map(|saved| saved.broken).unwrap_or(0)
    }

    fn push(&mut self, kernel: &Kernel, broken: Option<u64>) -> Result<(), String> {
        self.stack.push(Saved { active: self.active, broken });
        let loops = self.stack.iter().filter(|saved| saved.broken.is_some()).count() as u32;
        match stack_entries(loops, self.stack.len() as u32 - loops) {
            needed if needed > kernel.stack => {
                Err(format!("this needs {needed} stack entries, and the kernel has {}", kernel.stack))
            }
            _ => Ok(()),
        }
    }

    fn pop(&mut self, count: u32) -> Result<(), String> {
        for _ in 0..count {
            let saved =
                self.stack.pop().filter(|saved| saved.broken.is_none()).ok_or("there is no mask to pop")?;
            self.active = saved.active & !self.broken();
        }
        Ok(())
    }
}

fn run_fetch(device: &mut Device, fetch: &Fetch, item: &mut Item) -> Result<(), String> {
    let (space, stride) = match fetch.resource {
        Resource::Bytes(GLOBAL_RESOURCE) => (Space::Global, 1),
        Resource::Bytes(TEXT_RESOURCE) => (Space::Text, 1),
        Resource::Bytes(number @ FIRST_CONSTANT_RESOURCE..) => {
            (Space::Constant(number - FIRST_CONSTANT_RESOURCE), 1)
        }
        Resource::Bytes(other) => return Err(format!("nothing is bound to resource {other} by bytes")),
        Resource::Lines(None) if device.memory.has_more_constants() => {
            return Err(
                "llc's listing doesn't say which constant buffer this reads, so run its object".into()
            );
        }
        Resource::Lines(buffer) => (Space::Constant(buffer.unwrap_or(0)), LINE_BYTES),
    };
    let address = item.at(fetch.address).wrapping_mul(stride).wrapping_add(fetch.offset);
    for word in 0..fetch.bytes.div_ceil(4) {
        let register = Register { channel: fetch.result.channel + word as u8, ..fetch.result };
        *item.at(register) =
            match device.memory.read(space, address.wrapping_add(4 * word), fetch.bytes.min(4)) {
                // A buffer may end inside its last line.
                Err(_) if stride == LINE_BYTES && word > 0 => UNSET,
                outcome => outcome?,
            };
    }
    Ok(())
}

fn run_write(device: &mut Device, write: &Write, item: &Item) -> Result<(), String> {
    let (data, index) = (item.registers[write.data as usize], item.registers[write.index as usize][0]);
    let memory = &mut device.memory;
    let address = |offset: u8| index.wrapping_add(offset.into()) << 2;
    match write.kind {
        WriteKind::Words(count) => (0..count)
            .try_for_each(|word| memory.write(Space::Global, address(word), 4, data[usize::from(word)])),
        // Byte by byte, because a buffer may end inside the word.
        WriteKind::Masked => (0..4).try_for_each(|byte| {
            let [value, mask] = [data[0], data[3]].map(|word| word >> (8 * byte) & 0xff);
            if value | mask == 0 {
                return Ok(());
            }
            let old = memory.read(Space::Global, address(0) + byte, 1)?;
            memory.write(Space::Global, address(0) + byte, 1, old & !mask | value)
        }),
        WriteKind::Atomic => {
            evaluate(device.isa.description, write.opcode, &[data[0], index], memory, Space::Global).map(drop)
        }
    }
}
