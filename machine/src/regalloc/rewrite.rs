//! Writes an allocation into the function. Afterwards it has only physical registers, and no slots and no
//! pseudo-instructions but inline assembly. The arguments and results of calls keep their `Fixed` operands.

use dag_core::description::{Control, overlap};
use dag_core::digest::HalfCopy;
use dag_core::id::{FormId, InstId, RegId};
use smallvec::SmallVec;

use super::constants::Constants;
use super::problem::Problem;
use super::solution::{Allocation, Move, Point, Solution};
use crate::flow::{BlockNumber, Flow};
use crate::frame::{Code, Frame, displacement};
use crate::mir::{Function, Inst, Opcode, Operand, Run, USUAL_OPERANDS};
use crate::register::{PReg, RegSet};
use crate::target::TargetMachine;

/// Spills and far offsets can multiply the size of a function. Laying out and printing so many takes about 1 GB.
const MAX_INSTRUCTIONS: usize = 1 << 22;

#[derive(Default)]
pub struct Rewriter {
    /// The function's instructions before, and then the buffer for the next function's.
    insts: Vec<Inst>,
    constants: Constants,
}

struct Pass<'a> {
    machine: &'a TargetMachine<'a>,
    function: &'a mut Function,
    frame: &'a Frame,
    constants: &'a mut Constants,
    allocations: std::slice::Iter<'a, Allocation>,
    /// The last instruction added is a copy of a whole register: to, from.
    last_copy: Option<(RegId, RegId)>,
    second_returns: i64,
    spill_unit: u32,
    /// How far the frame pointer has been moved for the instruction that is being added.
    displaced: i64,
}

/// A problem with its solution.
#[derive(Clone, Copy)]
pub struct Allocated<'a> {
    pub problem: &'a Problem,
    pub solution: &'a Solution,
}

impl Allocated<'_> {
    /// The registers that the function changes.
    pub fn written(self) -> RegSet {
        let Allocated { problem, solution } = self;
        let mut written = problem.clobbers.iter().fold(RegSet::EMPTY, |all, &set| all | set);
        // What the first instruction defines is there on entry.
        let operands = problem.operands.iter().zip(&solution.allocations).skip(problem.operands_of(0).len());
        let results = operands.filter(|(operand, _)| !operand.is_use()).map(|(_, &place)| place);
        let places = results.chain(solution.moves.iter().map(|it| it.to));
        places.filter_map(Allocation::as_register).for_each(|preg| written.insert(preg));
        written
    }
}

impl Rewriter {
    pub fn run(
        &mut self,
        machine: &TargetMachine,
        function: &mut Function,
        flow: &Flow,
        frame: &Frame,
        Allocated { problem, solution }: Allocated,
    ) -> Result<(), String> {
        std::mem::swap(&mut self.insts, &mut function.insts);
        function.insts.clear();
        function.insts.reserve(self.insts.len() + solution.moves.len());
        function.operands.reserve(USUAL_OPERANDS * solution.moves.len());
        self.constants.start_function(machine);
        let optimize = function.mode.optimize;
        let (constants, allocations) = (&mut self.constants, solution.allocations.iter());
        let mut pass = Pass {
            machine,
            function,
            frame,
            constants,
            allocations,
            last_copy: None,
            second_returns: 0,
            spill_unit: problem.spill_unit,
            displaced: 0,
        };
        let mut moves = solution.moves.iter().peekable();
        let mut number = 0;
        for (position, &block) in flow.order.iter().enumerate() {
            let predecessors = flow.cfg.predecessors(BlockNumber::new(position));
            pass.constants.start_block(if let [only] = predecessors { Some(only.index()) } else { None });
            pass.last_copy = None;
            let start = pass.function.insts.len() as u32;
            let insts = &self.insts[pass.function[block].insts.range()];
            let tail = insts.len() - flow[block].tail as usize;
            for (at, &inst) in insts.iter().enumerate() {
                let mut may_be_constant = false;
                if at == tail || at < tail && inst.opcode != Opcode::Removed {
                    may_be_constant = optimize && at < tail && problem.insts[number].operands.len() == 1;
                    while let Some(&step) = moves.next_if(|it| it.point <= Point::before(number)) {
                        match step.from.as_recipe().zip(step.to.as_register()) {
                            Some((recipe, preg)) => pass.remake(problem.recipes[recipe].1, preg),
                            None => pass.add_move(step)?,
                        }
                    }
                    if let Some(clobbers) = problem.clobbers_of(number) {
                        pass.constants.forget_all(clobbers);
                    }
                    number += 1;
                }
                if inst.opcode != Opcode::Removed && !(may_be_constant && pass.add_constant(inst)) {
                    pass.add(inst, &insts[at + 1..])?;
                }
                if pass.function.insts.len() > MAX_INSTRUCTIONS {
                    return Err(format!(
                        "the code is over the limit of {MAX_INSTRUCTIONS} instructions in one function"
                    ));
                }
            }
            pass.constants.end_block();
            pass.function[block].insts = Run { start, end: pass.function.insts.len() as u32 };
        }
        Ok(())
    }
}

impl Pass<'_> {
    fn code(&mut self) -> Code<'_, Inst> {
        self.last_copy = None;
        Code { machine: self.machine, operands: &mut self.function.operands, out: &mut self.function.insts }
    }

    fn place(&self, slot: Allocation) -> (RegId, i64) {
        let offset = slot.as_slot().expect("what is in no register is in a slot");
        self.frame.locate_spill(self.machine, offset as i64 * i64::from(self.spill_unit))
    }

    fn add_move(&mut self, Move { from, to, width, .. }: Move) -> Result<(), String> {
        let (machine, class) = (self.machine, width.class);
        if let Some(preg) = to.as_register() {
            self.constants.forget(preg);
        }
        match (
            from.as_register().map(|preg| machine.register(preg)),
            to.as_register().map(|preg| machine.register(preg)),
        ) {
            (Some(source), Some(target)) => {
                self.code().copy(class, target, source);
                self.last_copy = Some((target, source));
                Ok(())
            }
            (Some(source), None) => {
                let place = self.place(to);
                self.code().access(machine.description[class].spill, source, place)
            }
            (None, Some(target)) => {
                let place = self.place(from);
                self.code().access(machine.description[class].reload, target, place)
            }
            (None, None) => unreachable!("the allocator moves between slots through a register"),
        }
    }

    fn remake(&mut self, recipe: Inst, preg: PReg) {
        let operands = recipe.operands.duplicate(&mut self.function.operands);
        self.function.operands[operands.start as usize] = Operand::Reg(self.machine.register(preg));
        let inst = Inst { operands, ..recipe };
        if self.constants.fill(self.function, preg, inst) {
            self.function.insts.push(inst);
        }
        self.last_copy = None;
    }

    /// Deals with an instruction that makes a constant, which its register may hold already.
    #[inline]
    fn add_constant(&mut self, inst: Inst) -> bool {
        if !Constants::is_made_by(self.machine, self.function, &inst) {
            return false;
        }
        let preg =
            self.allocations.next().and_then(|it| it.as_register()).expect("every result has a register");
        self.function.operands[inst.operands.start as usize] = Operand::Reg(self.machine.register(preg));
        if self.constants.fill(self.function, preg, inst) {
            self.function.insts.push(inst);
        }
        self.last_copy = None;
        true
    }

    #[inline]
    fn add(&mut self, mut inst: Inst, following: &[Inst]) -> Result<(), String> {
        if inst.opcode == Opcode::Copy {
            return self.add_copy(inst);
        }
        let returns_twice = self.assign(&mut inst)?;
        if let Opcode::Target(id) = inst.opcode
            && self.machine[id].is_plain
            && self.last_copy.is_none()
            && self.displaced == 0
            && id != self.machine.description.frame.address
        {
            self.function.insts.push(inst);
            return Ok(());
        }
        self.add_assigned(inst, returns_twice, following)
    }

    /// Adds what an instruction becomes once it has its registers.
    #[inline(never)]
    fn add_assigned(
        &mut self,
        mut inst: Inst,
        returns_twice: bool,
        following: &[Inst],
    ) -> Result<(), String> {
        let (machine, outgoing) = (self.machine, self.frame.outgoing);
        let frame = &machine.description.frame;
        match (inst.opcode, self.function.operands_of(&inst)) {
            (Opcode::Target(id), _) if returns_twice || machine[id].returns_twice => {
                return self.add_returning_twice(inst);
            }
            (Opcode::Target(id), _) if !machine[id].facts.half_copies.is_empty() => {
                self.add_half_copies(inst, id)
            }
            (Opcode::Target(id), &[Operand::Reg(to), .., Operand::Reg(base), Operand::Imm(offset)])
                if frame.stack_pointer_moves.is_some()
                    && (id, base) == (frame.address, frame.stack_pointer) =>
            {
                self.code().add(to, base, offset)?
            }
            (Opcode::Target(id), _) => {
                if let Some(copy) = self.last_copy {
                    inst = self.untie(inst, id, copy, following).unwrap_or(inst);
                }
                self.function.insts.push(inst);
            }
            (Opcode::InlineAsm(_), _) => self.function.insts.push(inst),
            (Opcode::StackTop, &[Operand::Reg(top)]) => {
                self.code().add(top, frame.stack_pointer, outgoing + i64::from(frame.stack_bias))?
            }
            (Opcode::SetStackTop, &[Operand::Reg(top)]) => {
                self.code().add(frame.stack_pointer, top, -outgoing - i64::from(frame.stack_bias))?;
                if let Some(align) = self.frame.needs.realign.filter(|_| self.function.aligns_outgoing) {
                    self.code().realign(align)?;
                }
                self.frame.chain(&mut self.code())?
            }
            (Opcode::FrameAddress, &[Operand::Reg(address)]) => {
                self.code().add(address, frame.frame_pointer, 0)?
            }
            _ => {}
        }
        if self.displaced != 0 {
            if machine.info(&inst).is_some_and(|info| info.terminates) {
                return Err("a branch has an operand that lies far up the stack frame".into());
            }
            let back = -std::mem::take(&mut self.displaced);
            self.code().add(frame.frame_pointer, frame.frame_pointer, back)?;
        }
        self.last_copy = None;
        Ok(())
    }

    fn add_copy(&mut self, mut inst: Inst) -> Result<(), String> {
        let result =
            self.function.operands_of(&inst)[0].defined().expect("only virtual registers are copied by now");
        self.assign(&mut inst)?;
        self.last_copy = None;
        if let [Operand::Reg(to), Operand::Reg(from)] = *self.function.operands_of(&inst)
            && to != from
        {
            let class = self.function.classes[result.index()];
            self.code().copy(class, to, from);
        }
        Ok(())
    }

    /// Makes plain copies of those halves that aren't in place. Two that trade places need the instruction itself.
    fn add_half_copies(&mut self, inst: Inst, id: InstId) {
        let (description, operands) = (self.machine.description, self.function.operands_of(&inst));
        let register = |at: usize| {
            if let Operand::Reg(it) = operands[at] { it } else { unreachable!("it is allocated") }
        };
        let ends = |copy: &HalfCopy| {
            let (single, half) =
                (register(copy.single), description[register(copy.pair)].parts[usize::from(copy.half)]);
            if copy.single < copy.pair { (single, half) } else { (half, single) }
        };
        let mut copies: SmallVec<[(RegId, RegId); 2]> =
            self.machine[id].facts.half_copies.iter().map(ends).collect();
        match copies[..] {
            [(a, b), (c, d)] if (a, b) == (d, c) && a != b => return self.function.insts.push(inst),
            [(written, _), (_, read)] if written == read => copies.reverse(),
            _ => {}
        }
        for (to, from) in copies {
            let class = self.machine.whole_class(to);
            self.code().copy(class, to, from);
        }
    }

    /// `Code::reach`, for an operand of the instruction that is being added.
    fn reach(&mut self, form: FormId, place: (RegId, i64)) -> Result<(FormId, RegId, i64), String> {
        let (form, base, offset) = self.code().reach(form, place)?;
        self.displaced += displacement(self.machine, place, (base, offset));
        Ok((form, base, offset))
    }

    /// Replaces virtual registers and slots, and says whether the instruction is a call that returns twice.
    #[inline(always)]
    fn assign(&mut self, inst: &mut Inst) -> Result<bool, String> {
        let (mut returns_twice, mut has_slot, mut spilled) = (false, false, None);
        for (at, operand) in inst.operands.range().zip(&mut self.function.operands[inst.operands.range()]) {
            let is_result = operand.defined().is_some();
            if !is_result && operand.used().is_none() {
                has_slot |= matches!(operand, Operand::Slot(_));
                returns_twice |= matches!(operand, Operand::Call(site) if site.returns_twice);
                continue;
            }
            let allocation = *self.allocations.next().expect("every register has an allocation");
            let Some(preg) = allocation.as_register() else {
                spilled = Some((at, allocation));
                continue;
            };
            if is_result {
                self.constants.forget(preg);
            }
            if !matches!(operand, Operand::FixedUse(..) | Operand::FixedDef(..)) {
                *operand = Operand::Reg(self.machine.register(preg));
            }
        }
        if has_slot {
            self.locate_slots(inst.operands)?;
        }
        if let Some((at, slot)) = spilled {
            self.read_from_slot(inst, at, slot)?;
        }
        Ok(returns_twice)
    }

    /// Replaces each slot among an instruction's operands by its place in the frame.
    fn locate_slots(&mut self, operands: Run) -> Result<(), String> {
        let (mut has_slot, mut scratch_taken) = (false, false);
        for at in operands.range() {
            let Operand::Slot(slot) = self.function.operands[at] else { continue };
            let [Operand::Form(form), _, Operand::Imm(displacement)] =
                self.function.operands[at - 1..=at + 1]
            else {
                unreachable!("a slot is the register of one of the frame's forms")
            };
            let (base, offset) = self.frame.locate(self.machine, self.function, slot);
            let (last_copy, offset) = (self.last_copy, offset.wrapping_add(displacement));
            let (form, near, offset) = self.reach(form, (base, offset))?;
            self.last_copy = last_copy.filter(|_| near == base && self.displaced == 0);
            let has_other_slot = std::mem::replace(&mut has_slot, true);
            if near != base && std::mem::replace(&mut scratch_taken, true)
                || has_other_slot && self.displaced != 0
            {
                return Err("an instruction has two operands that lie far up the stack frame".into());
            }
            let address = [Operand::Form(form), Operand::Reg(near), Operand::Imm(offset)];
            self.function.operands[at - 1..=at + 1].copy_from_slice(&address);
        }
        Ok(())
    }

    /// Turns an instruction into the one that reads the operand at `at` from memory.
    fn read_from_slot(&mut self, inst: &mut Inst, at: usize, slot: Allocation) -> Result<(), String> {
        let (machine, old, place) = (self.machine, inst.operands.range(), self.place(slot));
        let forms = machine.info(inst).map_or(&[][..], |info| &info.facts.memory_forms);
        let form = forms
            .iter()
            .find(|form| form.position == at - old.start)
            .expect("only such an operand stays in a slot");
        let (address, base, offset) = self.reach(machine.stack_form(form.inst), place)?;
        let pool = &mut self.function.operands;
        let start = pool.len() as u32;
        pool.extend_from_within(old.start..at);
        pool.extend([Operand::Form(address), Operand::Reg(base), Operand::Imm(offset)]);
        pool.extend_from_within(at + 1..old.end);
        (inst.opcode, inst.operands) = (Opcode::Target(form.inst), Run { start, end: pool.len() as u32 });
        Ok(())
    }

    /// Turns the copy just added and an instruction that overwrites it into one that has no tie.
    fn untie(
        &mut self,
        inst: Inst,
        id: InstId,
        (to, from): (RegId, RegId),
        following: &[Inst],
    ) -> Option<Inst> {
        let machine = self.machine;
        let (tied, untied_id) = (&machine.description[id], machine.description[id].untied?);
        let untied = &machine.description[untied_id];
        let states = machine[id].writes_states | machine[untied_id].writes_states;
        let mut later = following.iter().filter_map(|inst| machine.info(inst));
        let next =
            later.find(|info| info.reads_states & states != 0 || info.writes_states & states == states);
        let operands = &mut self.function.operands;
        if next.is_some_and(|info| info.reads_states & states != 0)
            || operands[inst.operands.start as usize] != Operand::Reg(to)
            || machine[untied_id].limited
            || untied.outs.len() > tied.outs.len()
        {
            return None;
        }
        let (first, start) = (inst.operands.start as usize, operands.len());
        operands.extend_from_within(first..first + untied.outs.len());
        operands.extend_from_within(first + tied.outs.len()..inst.operands.end as usize);
        for input in
            operands[start + untied.outs.len()..].iter_mut().filter(|input| **input == Operand::Reg(to))
        {
            *input = Operand::Reg(from);
        }
        let operands = Run { start: start as u32, end: operands.len() as u32 };
        self.function.insts.pop();
        Some(Inst { opcode: Opcode::Target(untied_id), operands, ..inst })
    }

    /// By the time such a call returns again, the spill slots may have been reused. So they are copied before
    /// it, and copied back after it.
    fn add_returning_twice(&mut self, call: Inst) -> Result<(), String> {
        let (machine, frame) = (self.machine, self.frame);
        let operands = self.function.operands_of(&call);
        let named = |register: RegId| {
            let in_operand = |operand: &Operand| matches!(*operand, Operand::Reg(r) | Operand::FixedUse(_, r) | Operand::FixedDef(_, r) if overlap(&machine.description.registers, r, register));
            operands.iter().any(in_operand)
        };
        let convention =
            operands.iter().find_map(|it| if let Operand::Call(site) = it { Some(site) } else { None });
        let clobbered =
            machine.call_clobbers[convention.map_or(0, |site| site.convention.into())] - frame.needs.reserved;
        let words = clobbered.iter().filter(|preg| preg.bank() == machine.bank(machine.pointer_class));
        let is_pair = machine.description[machine.pointer_class].holds_pairs;
        let mut words = words.map(|preg| machine.register(preg));
        let spare =
            words.find(|&register| !named(register) && machine.description.is_pair(register) == is_pair);
        let spare = spare.ok_or("a call that returns twice leaves no register free")?;
        if machine.info(&call).is_none_or(|info| info.control == Control::TailCall) {
            return Err("a tail call can't return twice".into());
        }
        self.second_returns += 1;
        let (class, copy) =
            (&machine.description[machine.pointer_class], self.second_returns * frame.spill_size);
        let transfer = |mut code: Code<Inst>, from: i64, to: i64| {
            (0..frame.spill_size).step_by(machine.description.pointer.bytes() as usize).try_for_each(
                |offset| {
                    code.access(class.reload, spare, frame.locate_spill(machine, from + offset))?;
                    code.access(class.spill, spare, frame.locate_spill(machine, to + offset))
                },
            )
        };
        transfer(self.code(), 0, copy)?;
        self.function.insts.push(call);
        transfer(self.code(), copy, 0)
    }
}
