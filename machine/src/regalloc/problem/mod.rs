//! A function as the allocator sees it. Blocks are numbered by their place in `Flow::order`, and operands come
//! in the order of the virtual registers among the machine operands.

mod instruction;
mod limits;

use dag_core::id::ClassId;
use regalloc2::{Block, InstRange, PRegSet, RegClass};

use self::limits::Limits;
use super::solver::mask_of;
use crate::flow::Flow;
use crate::mir::{Function, Opcode, Run, VReg};
use crate::target::{BANKS, TargetMachine};

/// The bytes in one of the allocator's spill slots.
pub const SPILL_UNIT: u32 = 4;

/// How much of a register a value takes, and the class whose instructions move that much.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Width {
    bytes: u8,
    bits: u8,
    pub class: ClassId,
}

impl Width {
    /// Of its spill slot.
    pub fn units(self) -> usize {
        u32::from(self.bytes).div_ceil(SPILL_UNIT) as usize
    }
}

#[derive(Default)]
pub struct Problem {
    blocks: Vec<BlockEntry>,
    insts: Vec<InstEntry>,
    operands: Vec<regalloc2::Operand>,
    pub limits: Limits,
    /// The registers of which the function and its callees preserve only a part, and its bytes in each bank.
    partly_saved: (PRegSet, [u32; 3]),
    /// The first is empty.
    clobbers: Vec<PRegSet>,
    /// The same, bank by bank.
    clobber_masks: Vec<[u64; 3]>,

    successors: Vec<Block>,
    /// For each of `successors`.
    arguments: Vec<Run>,
    predecessors: Vec<Block>,
    values: Vec<regalloc2::VReg>,
    /// The allocator's name for each virtual register. Those that are still in use are numbered densely.
    names: Vec<regalloc2::VReg>,

    /// By name.
    widths: Vec<Width>,
    /// The widest of each bank that has values.
    widest: [Option<Width>; 3],
}

#[derive(Clone, Copy, Default)]
struct BlockEntry {
    insts: Run,
    params: Run,
    successors: Run,
    predecessors: Run,
    frequency: f32,
    /// The last block of the loop that it heads, or else itself.
    loop_end: u32,
}

#[derive(Clone, Copy)]
struct InstEntry {
    operands: Run,
    clobbers: u32,
    calls: bool,
    branches: bool,
    returns: bool,
}

impl Problem {
    pub fn state(&mut self, machine: &TargetMachine, function: &Function, flow: &Flow) {
        self.reset(function);
        self.partly_saved.0 = machine.partly_saved(function.convention);
        for preg in self.partly_saved.0 {
            let class = machine.saved_class(function.convention, machine.register(preg));
            self.partly_saved.1[preg.class() as usize] = machine.class_bytes(class);
        }
        let mut predecessors = 0;
        for &block in &flow.order {
            let params = self.add_values(machine, function, function.params_of(block));
            let (start, first_successor) = (self.insts.len() as u32, self.successors.len() as u32);
            let (insts, edges) = (function.insts_of(block), function.edges_of(block));
            let (body, tail) = insts.split_at(insts.len() - flow[block].tail as usize);
            for inst in body.iter().filter(|inst| inst.opcode != Opcode::Removed) {
                self.add_inst(machine, function, std::slice::from_ref(inst));
            }
            let last = self.add_inst(machine, function, tail);
            (last.branches, last.returns) = (!edges.is_empty(), edges.is_empty());
            for edge in edges {
                self.successors.push(Block::new(flow[edge.target].position as usize));
                let arguments = self.add_values(machine, function, &function.values[edge.arguments.range()]);
                self.arguments.push(arguments);
            }
            self.blocks.push(BlockEntry {
                insts: Run { start, end: self.insts.len() as u32 },
                params,
                successors: Run { start: first_successor, end: self.successors.len() as u32 },
                predecessors: Run { start: predecessors, end: predecessors },
                frequency: if flow[block].cold { 0.0 } else { flow[block].frequency },
                loop_end: flow[block].position + flow[block].loop_size.saturating_sub(1),
            });
            predecessors += flow[block].predecessors;
        }
        crate::refill(&mut self.predecessors, predecessors as usize, Block::invalid());
        for block in 0..self.blocks.len() {
            for successor in &self.successors[self.blocks[block].successors.range()] {
                let run = &mut self.blocks[successor.index()].predecessors;
                self.predecessors[run.end as usize] = Block::new(block);
                run.end += 1;
            }
        }
    }

    #[inline]
    pub fn width(&self, value: usize) -> Width {
        self.widths[value]
    }

    pub fn widest(&self, bank: RegClass) -> Width {
        self.widest[bank as usize].expect("only a bank that has values is allocated")
    }

    /// Every register that some instruction overwrites without a result being there.
    pub fn clobbered(&self) -> PRegSet {
        self.clobbers.iter().fold(PRegSet::empty(), |all, &set| all | set)
    }

    /// The banks that have values.
    pub fn banks(&self) -> impl Iterator<Item = RegClass> {
        BANKS.into_iter().filter(|&bank| self.widest[bank as usize].is_some())
    }

    pub fn operand(&self, at: usize) -> regalloc2::Operand {
        self.operands[at]
    }

    pub fn num_operands(&self) -> usize {
        self.operands.len()
    }

    /// Where an instruction's operands start among all those of the function.
    #[inline]
    pub fn first_operand(&self, inst: usize) -> usize {
        self.insts[inst].operands.start as usize
    }

    #[inline]
    pub fn clobber_mask(&self, inst: usize, bank: RegClass) -> u64 {
        self.clobber_masks[self.insts[inst].clobbers as usize][bank as usize]
    }

    #[inline]
    pub fn calls(&self, inst: usize) -> bool {
        self.insts[inst].calls
    }

    /// The registers of a bank that keep only a narrow value over a call.
    pub fn partly_saved(&self, bank: RegClass) -> u64 {
        mask_of(self.partly_saved.0, bank)
    }

    /// Whether such a register is too narrow for it.
    pub fn exceeds_saved_part(&self, bank: RegClass, width: Width) -> bool {
        u32::from(width.bytes) > self.partly_saved.1[bank as usize]
    }

    #[inline]
    pub fn frequency(&self, block: Block) -> f32 {
        self.blocks[block.index()].frequency
    }

    pub fn loop_end(&self, header: Block) -> Block {
        Block(self.blocks[header.index()].loop_end)
    }

    fn reset(&mut self, function: &Function) {
        macro_rules! clear {
            ($($field:ident)*) => { $(self.$field.clear();)* };
        }
        clear!(blocks insts operands limits clobbers clobber_masks successors arguments values widths);
        self.clobbers.push(PRegSet::empty());
        self.clobber_masks.push([0; 3]);
        self.widest = [None; 3];
        crate::refill(&mut self.names, function.classes.len(), regalloc2::VReg::invalid());
    }

    #[inline]
    fn name(&mut self, machine: &TargetMachine, function: &Function, vreg: VReg) -> regalloc2::VReg {
        let name = &mut self.names[vreg.index()];
        if *name == regalloc2::VReg::invalid() {
            let class = function.classes[vreg.index()];
            *name = regalloc2::VReg::new(self.widths.len(), machine.bank(class));
            let width = Width {
                bytes: machine.class_bytes(class) as u8,
                bits: machine.description[class].bits as u8,
                class,
            };
            self.widths.push(width);
            let widest = &mut self.widest[name.class() as usize];
            *widest = (*widest).max(Some(width));
        }
        *name
    }

    fn add_values(&mut self, machine: &TargetMachine, function: &Function, values: &[VReg]) -> Run {
        let start = self.values.len() as u32;
        for &value in values {
            let name = self.name(machine, function, value);
            self.values.push(name);
        }
        Run { start, end: self.values.len() as u32 }
    }
}

impl regalloc2::Function for Problem {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let insts = self.blocks[block.index()].insts.range();
        InstRange::new(regalloc2::Inst::new(insts.start), regalloc2::Inst::new(insts.end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.successors[self.blocks[block.index()].successors.range()]
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.predecessors[self.blocks[block.index()].predecessors.range()]
    }

    fn block_params(&self, block: Block) -> &[regalloc2::VReg] {
        &self.values[self.blocks[block.index()].params.range()]
    }

    fn is_ret(&self, inst: regalloc2::Inst) -> bool {
        self.insts[inst.index()].returns
    }

    fn is_branch(&self, inst: regalloc2::Inst) -> bool {
        self.insts[inst.index()].branches
    }

    fn branch_blockparams(&self, block: Block, _: regalloc2::Inst, successor: usize) -> &[regalloc2::VReg] {
        &self.values[self.arguments[self.blocks[block.index()].successors.start as usize + successor].range()]
    }

    fn inst_operands(&self, inst: regalloc2::Inst) -> &[regalloc2::Operand] {
        &self.operands[self.insts[inst.index()].operands.range()]
    }

    fn inst_clobbers(&self, inst: regalloc2::Inst) -> PRegSet {
        self.clobbers[self.insts[inst.index()].clobbers as usize]
    }

    fn num_vregs(&self) -> usize {
        self.widths.len()
    }

    fn spillslot_size(&self, bank: RegClass) -> usize {
        self.widest[bank as usize].map_or(1, Width::units)
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.frequency(block) == 0.0
    }
}
