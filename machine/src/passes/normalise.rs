//! Brings a freshly built function into the shape that later passes and the allocator rely on.
//!
//! Afterwards only reachable blocks are listed; whatever may leave a block is in the tail at its end; copies
//! between virtual registers are aliases; no virtual register is fixed to a reserved one; a slot is only ever
//! the register of one of the frame's forms; and each invoke has a landing block of its own.

use std::collections::BinaryHeap;

use dag_core::id::RegId;
use smallvec::SmallVec;

use crate::flow::Flow;
use crate::mir::{BlockId, CallSite, Edge, Function, Inst, Opcode, Operand, Run, Slot, VReg};
use crate::target::{Fill, TargetMachine};

#[derive(Default)]
pub struct Normaliser {
    built: Vec<Inst>,
    /// Each with its priority.
    pending: BinaryHeap<(u32, BlockId)>,
}

struct Pass<'a> {
    machine: &'a TargetMachine<'a>,
    function: &'a mut Function,
    /// Outgoing arguments move with a stack pointer that no form takes, so their addresses go through a register.
    hides_outgoing: bool,
    /// Where the tail of the block starts, once it has.
    tail: Option<usize>,
    /// The block has made a call.
    calls: bool,
}

impl Normaliser {
    pub fn run(&mut self, machine: &TargetMachine, function: &mut Function, flow: &mut Flow) {
        flow.reset(function.blocks.len());
        // The walk is depth first, but it keeps to the order of memory as far as it can in a huge function, and where no
        // later pass will choose an order.
        let (keeps_order, mut found) = (function.is_huge() || machine.allocates_locally(function.mode), 0);
        let hides_outgoing = machine.description.frame.stack_pointer_moves.is_some()
            && function.insts.iter().any(|inst| inst.opcode == Opcode::SetStackTop);
        let mut pass = Pass { machine, function, hides_outgoing, tail: None, calls: false };
        pass.make_pad_params(flow);
        std::mem::swap(&mut self.built, &mut pass.function.insts);
        pass.function.insts.clear();
        pass.function.insts.reserve(self.built.len() + pass.function.blocks.len());
        self.pending.push((0, BlockId(0)));
        while let Some((_, block)) = self.pending.pop() {
            flow.order.push(block);
            let (built, start) = (pass.function[block].insts, pass.function.insts.len());
            (pass.tail, pass.calls) = (None, false);
            for at in built.range() {
                if pass.add(self.built[at], &self.built[at + 1..built.end as usize]) {
                    let rest = Run { start: at as u32 + 1, end: built.end };
                    pass.split(block, rest, &mut self.built, flow);
                    break;
                }
            }
            if pass.tail.is_none() {
                pass.add(Inst::new(Opcode::Unreachable, Run::default()), &[]);
            }
            let end = pass.function.insts.len();
            pass.function[block].insts = Run { start: start as u32, end: end as u32 };
            flow[block].calls = pass.calls;
            flow[block].tail = pass.tail.map_or(1, |tail| (end - tail) as u32);
            for edge in pass.function.edges_of(block) {
                flow[edge.target].predecessors += 1;
                if flow[edge.target].predecessors == 1 {
                    found += 1;
                    let priority = if keeps_order { !pass.function[edge.target].insts.start } else { found };
                    self.pending.push((priority, edge.target));
                }
            }
        }
    }
}

impl Pass<'_> {
    /// What the unwinder leaves in registers reaches a pad as its last parameters.
    fn make_pad_params(&mut self, flow: &mut Flow) {
        let function = &mut *self.function;
        for index in 0..function.landing_pads.len() {
            let block = function.landing_pads[index].block;
            flow[block].landing_pad = Some(index as u32);
            let mut params: SmallVec<[VReg; 8]> = function.params_of(block).into();
            let count = params.len() + self.machine.description.frame.exception_registers.len();
            let mut insts = function.insts[function.blocks[block.index()].insts.range()].iter_mut();
            if let Some(inst) = insts.find(|inst| inst.opcode == Opcode::LandingPad) {
                inst.opcode = Opcode::Removed;
                params.extend(function.operands[inst.operands.range()].iter().filter_map(|o| o.defined()));
            }
            params.resize_with(count, || function.new_vreg(self.machine.pointer_class));
            function.set_params(block, params);
        }
    }

    /// Adds an instruction, which `later` follow in its block, and says whether the block has to be split after it.
    #[inline(always)]
    fn add(&mut self, inst: Inst, later: &[Inst]) -> bool {
        let needs_care = |operand: &Operand| {
            matches!(
                operand,
                Operand::Slot(_) | Operand::FixedUse(..) | Operand::FixedDef(..) | Operand::Call(_)
            )
        };
        match self.machine.info(&inst) {
            Some(info) if !self.function.operands_of(&inst).iter().any(needs_care) => {
                self.calls |= info.calls;
                if info.terminates {
                    self.tail.get_or_insert(self.function.insts.len());
                }
                self.function.insts.push(inst);
                false
            }
            _ => self.rework(inst, later),
        }
    }

    /// The same for an instruction that may have to be changed.
    fn rework(&mut self, mut inst: Inst, later: &[Inst]) -> bool {
        let mut splits = false;
        let mut terminates = inst.opcode == Opcode::Unreachable;
        let mut after = SmallVec::<[Inst; 2]>::new();
        match inst.opcode {
            Opcode::Removed => return false,
            Opcode::Copy => match self.lower_copy(inst) {
                Some(lowered) => inst = lowered,
                None => return false,
            },
            Opcode::Entry => self.define_entry_values(&mut inst),
            Opcode::Target(id) => {
                terminates = self.machine[id].terminates;
                self.calls |= self.machine[id].calls;
            }
            _ => {}
        }
        for at in inst.operands.range() {
            match self.function.operands[at] {
                Operand::Slot(_) if !self.folds(inst, at) => {
                    let (slot, vreg) =
                        (self.function.operands[at], self.function.new_vreg(self.machine.pointer_class));
                    let address = self.address_of(Operand::Def(vreg), slot);
                    self.add_address_before(address, inst, later);
                    self.function.operands[at] = Operand::Use(vreg);
                }
                Operand::FixedUse(vreg, register) if self.is_reserved(inst, register) => {
                    let copy = self.copy(vreg, Operand::Reg(register), Operand::Use(vreg));
                    self.add_before(copy);
                    self.function.operands[at] = Operand::Reg(register);
                }
                Operand::FixedDef(vreg, register) if self.is_reserved(inst, register) => {
                    after.push(self.copy(vreg, Operand::Def(vreg), Operand::Reg(register)));
                    self.function.operands[at] = Operand::Reg(register);
                }
                Operand::Call(site) => splits |= site.unwind.is_some(),
                Operand::Label(_) => splits |= matches!(inst.opcode, Opcode::InlineAsm(_)),
                _ => {}
            }
        }
        if terminates || splits {
            self.tail.get_or_insert(self.function.insts.len());
        }
        self.function.insts.push(inst);
        if !after.is_empty() {
            self.function.insts.extend(after);
        }
        splits
    }

    /// Only inline assembly may use a register that the function's features set aside.
    #[inline]
    fn is_reserved(&self, inst: Inst, register: RegId) -> bool {
        let is_inline = matches!(inst.opcode, Opcode::InlineAsm(_));
        self.machine.preg(register).is_none_or(|preg| is_inline && self.function.reserved.contains(preg))
    }

    fn add_before(&mut self, inst: Inst) {
        self.function.insts.insert(self.tail.unwrap_or(self.function.insts.len()), inst);
        self.tail = self.tail.map(|tail| tail + 1);
    }

    /// An address reads no register, so one that overwrites a state can go before whatever sets that for `user`,
    /// or for a `later` instruction.
    fn add_address_before(&mut self, address: Inst, user: Inst, later: &[Inst]) {
        let states =
            |inst: &Inst| self.machine.info(inst).map_or((0, 0), |it| (it.reads_states, it.writes_states));
        let (insts, (_, clobbered)) = (&self.function.insts, states(&address));
        let (mut at, mut live, mut settled) = (insts.len(), 0, !clobbered);
        for (read, written) in [&user].into_iter().chain(later).map(states) {
            live |= read & !settled;
            settled |= read | written;
            if settled == u32::MAX {
                break;
            }
        }
        while at > self.tail.unwrap_or(insts.len()) || live & clobbered != 0 {
            at -= 1;
            let (read, written) = states(&insts[at]);
            live = live & !written | read;
        }
        self.function.insts.insert(at, address);
        self.tail = self.tail.map(|tail| tail + 1);
    }

    fn folds(&self, inst: Inst, at: usize) -> bool {
        let operands = &self.function.operands;
        at > inst.operands.start as usize
            && matches!(operands[at - 1], Operand::Form(form) if self.machine.description.frame.forms.contains(&form))
            && matches!(operands[at + 1], Operand::Imm(_))
            && !(self.hides_outgoing
                && self.is_outgoing(operands[at])
                && inst.opcode != Opcode::Target(self.machine.description.frame.address))
    }

    fn is_outgoing(&self, operand: Operand) -> bool {
        matches!(operand, Operand::Slot(slot) if matches!(self.function.slots[slot.index()], Slot::Outgoing { .. }))
    }

    fn address_of(&mut self, result: Operand, base: Operand) -> Inst {
        let id = self.machine.description.frame.address;
        self.machine.synthesize(&mut self.function.operands, id, Fill { result, base, ..Fill::NONE })
    }

    fn copy(&mut self, vreg: VReg, result: Operand, input: Operand) -> Inst {
        let frame = &self.machine.description.frame;
        let id = match (frame.return_address_moves, frame.stack_pointer_moves) {
            (Some((_, take)), _) if input == Operand::Reg(frame.return_address) => take,
            (_, Some((_, take))) if input == Operand::Reg(frame.stack_pointer) => take,
            (_, Some((put, _))) if result == Operand::Reg(frame.stack_pointer) => put,
            _ => self.machine.description[self.function.classes[vreg.index()]].copy,
        };
        self.machine.synthesize(&mut self.function.operands, id, Fill { result, input, ..Fill::NONE })
    }

    fn lower_copy(&mut self, inst: Inst) -> Option<Inst> {
        let operands = self.function.operands_of(&inst);
        Some(match (operands[0], operands[1]) {
            (Operand::Def(vreg), Operand::Use(original)) => {
                self.function.alias(vreg, original);
                return None;
            }
            (result, slot @ Operand::Slot(_)) => self.address_of(result, slot),
            (result, input) => match result.defined().or(input.used()) {
                Some(vreg) => self.copy(vreg, result, input),
                None => {
                    let id = self.machine.description[self.machine.pointer_class].copy;
                    self.machine.synthesize(
                        &mut self.function.operands,
                        id,
                        Fill { result, input, ..Fill::NONE },
                    )
                }
            },
        })
    }

    fn define_entry_values(&mut self, entry: &mut Inst) {
        for index in 0..self.function.entry_values.len() {
            let (value, vreg) = self.function.entry_values[index];
            let defined = self.define_in(entry, self.machine.description[value].register, vreg);
            self.function.alias(vreg, defined);
            self.function.entry_values[index].1 = defined;
        }
    }

    /// The virtual register that `inst` defines in `register`: `fresh`, unless it already has one.
    fn define_in(&mut self, inst: &mut Inst, register: RegId, fresh: VReg) -> VReg {
        let operands = &mut self.function.operands;
        for &operand in &operands[inst.operands.range()] {
            if let Operand::FixedDef(vreg, other) = operand
                && other == register
            {
                // It now stands for both values, so it must be moved at the width of the wider.
                let classes = &mut self.function.classes;
                let both = [classes[vreg.index()], classes[fresh.index()]];
                classes[vreg.index()] =
                    std::cmp::max_by_key(both[0], both[1], |&class| self.machine.class_bytes(class));
                return vreg;
            }
        }
        if inst.operands.end as usize != operands.len() {
            let start = operands.len() as u32;
            operands.extend_from_within(inst.operands.range());
            inst.operands.start = start;
        }
        operands.push(Operand::FixedDef(fresh, register));
        inst.operands.end = operands.len() as u32;
        fresh
    }

    /// Ends `block` at the invoke or inline assembly just added, and moves `rest` to a new block.
    fn split(&mut self, block: BlockId, rest: Run, built: &mut Vec<Inst>, flow: &mut Flow) {
        let next = flow.new_block(self.function);
        let last = self.function.insts.len() - 1;
        let (inst, edges) = (self.function.insts[last], self.function[block].edges);
        let mut first: SmallVec<[Edge; 2]> = SmallVec::new();
        let mut second: SmallVec<[Edge; 2]> = SmallVec::new();
        first.push(Edge { target: next, arguments: Run::default(), weight: 1 });
        for index in edges.range() {
            let edge = Edge { weight: 1, ..self.function.edges[index] };
            let names = |inst: &Inst| self.function.operands_of(inst).contains(&Operand::Label(edge.target));
            if built[rest.range()].iter().any(names) {
                second.push(edge);
            }
            if names(&inst) {
                first.push(edge);
            } else if flow[edge.target].landing_pad.is_some() {
                first.push(self.land(last, edge, built, flow));
            }
        }
        let function = &mut *self.function;
        function[next].insts = rest;
        function[next].cold = function[block].cold;
        function[next].edges = Run::append(&mut function.edges, second);
        function[block].edges = Run::append(&mut function.edges, first);
        let jump = self.machine.jump(&mut function.operands, next);
        function.insts.push(jump);
    }

    /// Gives the call at `at` its own landing block. The call defines what the unwinder hands over, so that no
    /// move on the way to the pad overwrites it.
    fn land(&mut self, at: usize, edge: Edge, built: &mut Vec<Inst>, flow: &mut Flow) -> Edge {
        let landing = flow.new_block(self.function);
        flow[landing].landing_pad = flow[edge.target].landing_pad;
        let mut arguments: SmallVec<[VReg; 8]> = self.function.values[edge.arguments.range()].into();
        let mut call = self.function.insts[at];
        for &register in &self.machine.description.frame.exception_registers {
            let fresh = self.function.new_vreg(self.machine.pointer_class);
            arguments.push(self.define_in(&mut call, register, fresh));
        }
        let function = &mut *self.function;
        function.insts[at] = call;
        for operand in &mut function.operands[call.operands.range()] {
            if let Operand::Call(CallSite { unwind, .. }) = operand {
                *unwind = Some(landing);
            }
        }
        let arguments = Run::append(&mut function.values, arguments);
        function[landing].insts =
            Run::append(built, [self.machine.jump(&mut function.operands, edge.target)]);
        function[landing].edges = Run::append(&mut function.edges, [Edge { arguments, ..edge }]);
        function[landing].cold = true;
        Edge { target: landing, arguments: Run::default(), weight: 1 }
    }
}
