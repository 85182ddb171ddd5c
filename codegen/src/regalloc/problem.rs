//! A function as the allocator sees it. Blocks are numbered by their place in `Flow::order`, and operands come
//! in the order of the virtual registers among the machine operands.

use dag_core::description::{Control, Param};
use dag_core::id::{ClassId, InstId};
use regalloc2::{
    Block, InstRange, OperandConstraint as Constraint, OperandKind as Kind, OperandPos as Timing, PReg,
    PRegSet, RegClass,
};
use smallvec::SmallVec;

use super::limits::Limits;
use super::solver::mask_of;
use crate::flow::Flow;
use crate::machine::{BANKS, Machine};
use crate::mir::{Function, Inst, Opcode, Operand, Run, VReg, skip_operand};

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
    pub fn state(&mut self, machine: &Machine, function: &Function, flow: &Flow) {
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
    fn name(&mut self, machine: &Machine, function: &Function, vreg: VReg) -> regalloc2::VReg {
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

    fn add_values(&mut self, machine: &Machine, function: &Function, values: &[VReg]) -> Run {
        let start = self.values.len() as u32;
        for &value in values {
            let name = self.name(machine, function, value);
            self.values.push(name);
        }
        Run { start, end: self.values.len() as u32 }
    }

    #[inline]
    fn add_inst(&mut self, machine: &Machine, function: &Function, group: &[Inst]) -> &mut InstEntry {
        let start = self.operands.len();
        let (mut clobbers, mut calls) = (PRegSet::empty(), false);
        for inst in group.iter().filter(|inst| inst.opcode != Opcode::Removed) {
            let first = self.operands.len();
            let operands = function.operands_of(inst);
            let convention = self.add_operands(machine, function, operands, first - start);
            match inst.opcode {
                Opcode::Target(id) => {
                    let info = &machine[id];
                    if info.constrained {
                        self.constrain(machine, id, operands, first, first - start);
                        clobbers.union_from(info.clobbers);
                    }
                    if !info.memory_forms.is_empty() && info.clobbers == PRegSet::empty() && group.len() == 1
                    {
                        self.allow_slots(machine, id, operands, first);
                    }
                    if info.limited {
                        let classes = machine.description[id].params().map(Limits::class_of);
                        self.limits.add(machine, classes, operands, &self.operands, (start, first));
                    }
                    if info.calls {
                        calls = true;
                        clobbers.union_from(partly_lost(machine, function.convention, convention));
                    }
                    match info.control {
                        Control::Call => clobbers.union_from(machine.call_clobbers[usize::from(convention)]),
                        Control::TailCall => self.keep_callee_out_of_saved(machine, function, first),
                        _ if info.clobbers != PRegSet::empty() => self.read_late(first, first - start),
                        _ => {}
                    }
                }
                Opcode::InlineAsm(index) => {
                    let asm = &function.inline_asm[index as usize];
                    self.limits.add(
                        machine,
                        asm.classes.iter().copied(),
                        operands,
                        &self.operands,
                        (start, first),
                    );
                    if !asm.clobbers.is_empty() {
                        clobbers.union_from(machine.set_of(&asm.clobbers));
                        self.read_late(first, first - start);
                    }
                }
                // Each becomes one of the frame's `add`s.
                Opcode::StackTop | Opcode::SetStackTop | Opcode::FrameAddress => {
                    let adds =
                        machine.description.frame.add.iter().flat_map(|&id| machine.description[id].params());
                    for class in adds.filter_map(Limits::class_of) {
                        self.limits.add(machine, [Some(class)], operands, &self.operands, (start, first));
                    }
                }
                _ => {}
            }
        }
        let mut index = 0;
        if clobbers != PRegSet::empty() {
            for operand in &self.operands[start..] {
                if let (Kind::Def, Constraint::FixedReg(preg)) = (operand.kind(), operand.constraint()) {
                    clobbers.remove(preg);
                }
            }
            // Calls come in a few kinds.
            let recent = self.clobbers.iter().enumerate().rev().take(8).find(|(_, set)| **set == clobbers);
            index = recent.map_or(self.clobbers.len(), |(index, _)| index) as u32;
            if index as usize == self.clobbers.len() {
                self.clobbers.push(clobbers);
                self.clobber_masks.push(BANKS.map(|bank| mask_of(clobbers, bank)));
            }
        }
        let operands = Run { start: start as u32, end: self.operands.len() as u32 };
        self.insts.push_mut(InstEntry { operands, clobbers: index, calls, branches: false, returns: false })
    }

    /// Adds the operands as they are marked, after `earlier` others of the group. Gives the callee's convention.
    #[inline]
    fn add_operands(
        &mut self,
        machine: &Machine,
        function: &Function,
        operands: &[Operand],
        earlier: usize,
    ) -> u8 {
        let fixed = |register| machine.preg(register).map_or(Constraint::Reg, Constraint::FixedReg);
        let mut convention = 0;
        for &operand in operands {
            let (vreg, constraint, kind, timing) = match operand {
                Operand::Use(vreg) => (vreg, Constraint::Reg, Kind::Use, Timing::Early),
                Operand::Def(vreg) => (vreg, Constraint::Reg, Kind::Def, Timing::Late),
                Operand::FixedUse(vreg, register) => (vreg, fixed(register), Kind::Use, Timing::Early),
                Operand::FixedDef(vreg, register) => (vreg, fixed(register), Kind::Def, Timing::Late),
                Operand::EarlyDef(vreg) => (vreg, Constraint::Reg, Kind::Def, Timing::Early),
                Operand::TiedDef(vreg, input) => {
                    let constraint = match operands[usize::from(input)] {
                        Operand::FixedUse(_, register) => fixed(register),
                        _ => Constraint::Reuse(earlier + registers_in(&operands[..usize::from(input)])),
                    };
                    (vreg, constraint, Kind::Def, Timing::Late)
                }
                Operand::Call(site) => {
                    convention = site.convention;
                    continue;
                }
                _ => continue,
            };
            let name = self.name(machine, function, vreg);
            self.operands.push(regalloc2::Operand::new(name, constraint, kind, timing));
        }
        convention
    }

    /// Applies what the description says about fixed, tied and early registers.
    fn constrain(
        &mut self,
        machine: &Machine,
        id: InstId,
        operands: &[Operand],
        first: usize,
        earlier: usize,
    ) {
        let inst = &machine.description[id];
        // For each parameter that is a virtual register, its place among the instruction's.
        let mut places = SmallVec::<[Option<usize>; 8]>::new();
        let (mut at, mut count) = (0, 0);
        for _ in inst.params() {
            let next = skip_operand(machine.description, operands, at);
            places.push((registers_in(&operands[at..=at]) == 1).then_some(count));
            (at, count) = (next, count + registers_in(&operands[at..next]));
        }
        let fixed = |param: &Param| machine.preg(param.fixed?).map(Constraint::FixedReg);
        let first_temp = inst.outs.len() + inst.ins.len();
        let added = &mut self.operands[first..];
        let mut read_late = false;
        for (index, param) in inst.params().enumerate() {
            let Some(place) = places[index] else { continue };
            let input = param.tied.and_then(|input| {
                let input = usize::from(input);
                Some((&inst.ins[input], places[inst.outs.len() + input]?))
            });
            let mut constraint = fixed(param).or(input.and_then(|(input, _)| fixed(input)));
            match (constraint, input) {
                (Some(fixed), Some((_, input))) => added[input] = changed(added[input], fixed, Timing::Early),
                (None, Some((_, input))) => constraint = Some(Constraint::Reuse(earlier + input)),
                _ => {}
            }
            // A register that also brings an input in can't be taken early; the other inputs avoid it instead.
            let shared =
                input.is_some() || param.fixed.is_some() && inst.ins.iter().any(|i| i.fixed == param.fixed);
            let early = added[place].kind() == Kind::Def && (param.early || index >= first_temp);
            read_late |= early && shared;
            let timing = if early && !shared { Timing::Early } else { added[place].pos() };
            added[place] = changed(added[place], constraint.unwrap_or(added[place].constraint()), timing);
        }
        if read_late {
            self.read_late(first, earlier);
        }
    }

    /// Lets the inputs that the instruction can read from memory stay in their slots.
    fn allow_slots(&mut self, machine: &Machine, id: InstId, operands: &[Operand], first: usize) {
        for form in
            machine[id].memory_forms.iter().filter(|form| matches!(operands[form.position], Operand::Use(_)))
        {
            let index = registers_in(&operands[..form.position]);
            let operand = self.operands[first + index];
            let is_tied = self.operands[first..].iter().any(|it| it.constraint() == Constraint::Reuse(index));
            let is_all_stored = form.bits <= self.widths[operand.vreg().vreg()].bits.into();
            if operand.constraint() == Constraint::Reg
                && operand.pos() == Timing::Early
                && !is_tied
                && is_all_stored
            {
                self.operands[first + index] = changed(operand, Constraint::Any, Timing::Early);
            }
        }
    }

    /// Keeps the inputs that may be anywhere out of every register that the instruction writes.
    fn read_late(&mut self, first: usize, earlier: usize) {
        let added = &mut self.operands[first..];
        for at in 0..added.len() {
            let reused = added.iter().any(|operand| operand.constraint() == Constraint::Reuse(earlier + at));
            if added[at].kind() == Kind::Use && added[at].constraint() == Constraint::Reg && !reused {
                added[at] = changed(added[at], Constraint::Reg, Timing::Late);
            }
        }
    }

    /// The epilogue comes before a tail call, and would overwrite a saved register.
    fn keep_callee_out_of_saved(&mut self, machine: &Machine, function: &Function, first: usize) {
        let added = &mut self.operands[first..];
        let mut free = machine.call_clobbers[usize::from(function.convention)];
        machine.preg(machine.description.frame.return_address).inspect(|&preg| free.remove(preg));
        for operand in &*added {
            if let Constraint::FixedReg(preg) = operand.constraint() {
                free.remove(preg);
            }
        }
        for (at, operand) in added.iter_mut().enumerate().filter(|(_, it)| it.constraint() == Constraint::Reg)
        {
            let suits = |preg: &PReg| {
                preg.class() == operand.class() && self.limits.of(first + at) >> preg.hw_enc() & 1 != 0
            };
            if let Some(preg) = free.into_iter().filter(suits).last() {
                free.remove(preg);
                *operand = changed(*operand, Constraint::FixedReg(preg), operand.pos());
            } else {
                self.limits.forbid(first + at);
            }
        }
    }
}

/// The registers that a callee preserves only a part of, unless that is the part that the caller preserves too.
fn partly_lost(machine: &Machine, caller: u8, callee: u8) -> PRegSet {
    if caller == callee {
        return PRegSet::empty();
    }
    let differs = |&preg: &PReg| {
        let register = machine.register(preg);
        !machine.partly_saved(caller).contains(preg)
            || machine.saved_class(caller, register) != machine.saved_class(callee, register)
    };
    machine.partly_saved(callee).into_iter().filter(differs).collect()
}

fn changed(operand: regalloc2::Operand, constraint: Constraint, timing: Timing) -> regalloc2::Operand {
    regalloc2::Operand::new(operand.vreg(), constraint, operand.kind(), timing)
}

fn registers_in(operands: &[Operand]) -> usize {
    operands.iter().filter(|operand| operand.used().or(operand.defined()).is_some()).count()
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
