//! Puts a useful instruction after each jump that has a delay slot.
//!
//! The first choice is one from before the jump, and the second is a twin of the jump that has no slot. Failing those,
//! the first instruction of one of the ways on will do, provided that it is harmless on the other.

use dag_core::description::{self, Control, ParamKind};
use dag_core::id::{InstId, RegId};

use super::forbidden_slots::{self, has_forbidden_slot};
use super::{Cfi, Line, label_of, retargeted};
use crate::mir::{BlockId, Function, Inst, Opcode, Operand};
use crate::target::{Fill, TargetMachine};

/// How many instructions are looked at: backwards for a filler, and forwards to see that a register is dead.
const LOOK_BACK: usize = 8;
const LOOK_AHEAD: u32 = 32;

#[derive(Default)]
pub struct DelaySlots {
    /// Each line, with what fills its slot.
    lines: Vec<(Line, Filler)>,
    /// For each block, the line of its label.
    places: Vec<usize>,
    /// For each block, the label after its first instruction.
    seconds: Vec<Option<BlockId>>,
    /// At `-O0`, the lines as they were.
    unpadded: Vec<Line>,
    filled: usize,
    unfilled: usize,
}

#[derive(Clone, Copy)]
enum Filler {
    /// It has no delay slot.
    None,
    /// Nothing useful was found, so it gets a `nop`.
    Empty,
    /// An instruction from before the jump, or from its target.
    Moved(Inst),
    /// The instruction that follows anyway.
    Next,
}

/// What an instruction touches. Registers past the last bit share it.
#[derive(Clone, Copy, Default)]
struct Footprint {
    reads: u128,
    /// The registers that a call or a return passes, which are read only after its slot.
    passes: u128,
    writes: u128,
    reads_states: u32,
    writes_states: u32,
    memory: bool,
}

fn bit(register: RegId) -> u128 {
    1 << register.0.min(127)
}

struct Context<'a> {
    machine: &'a TargetMachine<'a>,
    function: &'a mut Function,
}

impl DelaySlots {
    pub fn run(
        &mut self,
        machine: &TargetMachine,
        function: &mut Function,
        lines: &mut Vec<Line>,
        optimize: bool,
    ) {
        let Some(nop) = machine.description.branches.nop.filter(|_| machine.target.digest.has_delay_slots)
        else {
            return;
        };
        let mut context = Context { machine, function };
        let nop = machine.synthesize(&mut context.function.operands, nop, Fill::NONE);
        (self.filled, self.unfilled) = (0, 0);
        let has_forbidden_slots = if optimize {
            self.fill_all(&mut context, nop, lines)
        } else {
            self.pad_all(&context, nop, lines)
        };
        if has_forbidden_slots {
            forbidden_slots::pad(machine.description, nop, lines);
        }
    }

    /// Gives each jump a `nop`, unless it has a twin. Says whether any instruction has a forbidden slot.
    fn pad_all(&mut self, context: &Context, nop: Inst, lines: &mut Vec<Line>) -> bool {
        std::mem::swap(&mut self.unpadded, lines);
        lines.clear();
        let (mut done, mut has_forbidden_slots) = (0, false);
        for (at, line) in self.unpadded.iter().enumerate() {
            let Line::Inst(inst) = line else { continue };
            let Some(info) = context.machine.info(inst) else { continue };
            has_forbidden_slots |= info.has_forbidden_slot;
            if !info.has_delay_slot {
                continue;
            }
            lines.extend_from_slice(&self.unpadded[std::mem::replace(&mut done, at + 1)..at]);
            if let Some(twin) = context.undelayed(inst) {
                has_forbidden_slots |= context.machine[twin].has_forbidden_slot;
                lines.push(Inst { opcode: Opcode::Target(twin), ..*inst }.into());
            } else {
                lines.extend([*line, nop.into()]);
                self.unfilled += 1;
            }
        }
        lines.extend_from_slice(&self.unpadded[done..]);
        has_forbidden_slots
    }

    /// The same, with something useful in each slot that can have it.
    fn fill_all(&mut self, context: &mut Context, nop: Inst, lines: &mut Vec<Line>) -> bool {
        let (machine, mut has_forbidden_slots) = (context.machine, false);
        self.lines.clear();
        for line in lines.drain(..) {
            let info = if let Line::Inst(inst) = &line { machine.info(inst) } else { None };
            has_forbidden_slots |= info.is_some_and(|info| info.has_forbidden_slot);
            match line {
                Line::Inst(jump) if info.is_some_and(|info| info.has_delay_slot) => {
                    let filled = self.fill(context, jump);
                    has_forbidden_slots |= has_forbidden_slot(machine.description, &filled.0);
                    self.lines.push(filled);
                }
                _ => self.lines.push((line, Filler::None)),
            }
        }
        crate::refill(&mut self.seconds, context.function.blocks.len(), None);
        self.fill_from_successors(context);
        let mut second = None;
        for &(line, slot) in &self.lines {
            lines.push(line);
            match (line, slot) {
                (Line::Label(block), _) => second = self.seconds[block.index()],
                (_, Filler::Empty) => {
                    lines.push(nop.into());
                    self.unfilled += 1;
                }
                (_, Filler::Moved(filler)) => {
                    lines.push(filler.into());
                    self.filled += 1;
                }
                _ if let Some(second) = second.take() => lines.push(Line::Label(second)),
                _ => {}
            }
        }
        has_forbidden_slots
    }

    /// A jump with a filler from before it, or else its twin that needs none.
    fn fill(&mut self, context: &Context, jump: Inst) -> (Line, Filler) {
        let (description, twin) = (context.machine.description, context.undelayed(&jump));
        let prefers_twin = twin.is_some_and(|twin| {
            context.described(&jump).is_some_and(|jump| description[twin].size < jump.size)
                || self.last_fills_forbidden_slot(context)
        });
        let earlier = (!prefers_twin).then(|| self.take_earlier(context, &jump)).flatten();
        match (earlier, twin) {
            (Some(filler), _) => (jump.into(), Filler::Moved(filler)),
            (None, Some(twin)) => (Inst { opcode: Opcode::Target(twin), ..jump }.into(), Filler::None),
            (None, None) => (jump.into(), Filler::Empty),
        }
    }

    /// Whether a `nop` would have to take the place of the last instruction.
    fn last_fills_forbidden_slot(&self, context: &Context) -> bool {
        let mut insts = self.lines.iter().rev().filter(|(line, _)| matches!(line, Line::Inst(_)));
        insts.nth(1).is_some_and(|(line, _)| has_forbidden_slot(context.machine.description, line))
    }

    /// How many slots of the last function were filled, and how many were not.
    pub fn counts(&self) -> [(&'static str, usize); 2] {
        [("filled delay slots", self.filled), ("unfilled delay slots", self.unfilled)]
    }

    fn take_earlier(&mut self, context: &Context, jump: &Inst) -> Option<Inst> {
        let (frame, control) = (&context.machine.description.frame, context.described(jump)?.control);
        let leaves = matches!(control, Control::Return | Control::TailCall);
        // The slot runs before the callee does, so it may set up an argument or touch memory.
        let mut crossed = Footprint { memory: false, ..context.footprint(jump)? };
        crossed.writes_states = context.described(jump)?.writes_states;
        if leaves {
            crossed.reads |= bit(frame.return_address);
        } else if control == Control::Call {
            crossed.writes |= bit(frame.return_address);
        }
        // The last step of an epilogue takes effect as the function is left, and then needs no description.
        let described = leaves && matches!(self.lines.last(), Some((Line::Cfi(Cfi::Depth(_)), _)));
        let end = self.lines.len() - usize::from(described);
        for at in (end.saturating_sub(if described { 1 } else { LOOK_BACK })..end).rev() {
            let (Line::Inst(inst), Filler::None) = self.lines[at] else { return None };
            let own = context.footprint(&inst)?;
            let independent = own.writes & (crossed.reads | crossed.writes) == 0
                && own.reads & crossed.writes == 0
                && own.writes_states & (crossed.reads_states | crossed.writes_states) == 0
                && own.reads_states & crossed.writes_states == 0
                && !(own.memory && crossed.memory);
            if independent && context.fits_slot(&inst) && (described || !context.moves_frame(own)) {
                self.lines.truncate(end);
                self.lines.remove(at);
                return Some(inst);
            }
            if context.machine.info(&inst).is_none_or(|info| info.calls || info.control != Control::Continues)
            {
                return None;
            }
            crossed = Footprint {
                reads: crossed.reads | own.reads,
                passes: 0,
                writes: crossed.writes | own.writes,
                reads_states: crossed.reads_states | own.reads_states,
                writes_states: crossed.writes_states | own.writes_states,
                memory: crossed.memory || own.memory || context.moves_frame(own),
            };
        }
        None
    }

    fn fill_from_successors(&mut self, context: &mut Context) {
        crate::refill(&mut self.places, context.function.blocks.len(), usize::MAX);
        for (at, (line, _)) in self.lines.iter().enumerate() {
            if let Line::Label(block) = line {
                self.places[block.index()] = at;
            }
        }
        for at in 0..self.lines.len() {
            let (Line::Inst(jump), Filler::Empty) = self.lines[at] else { continue };
            let Some(target) = label_of(&context.function.operands, &jump) else { continue };
            let always = context.described(&jump).is_some_and(|jump| jump.control == Control::Jump);
            let place = self.places[target.index()];
            let from_next = !always && self.harmless(context, at + 1, Some(place)).is_some();
            // A branch backwards is usually taken.
            if (place < at || !from_next)
                && let Some(first) = self.harmless(context, place + 1, (!always).then_some(at + 1))
            {
                let second =
                    *self.seconds[target.index()].get_or_insert_with(|| context.function.new_block());
                self.places.resize(context.function.blocks.len(), place + 2);
                let jump = retargeted(&mut context.function.operands, jump, second);
                self.lines[at] = (Line::Inst(jump), Filler::Moved(first));
            } else if from_next {
                self.lines[at].1 = Filler::Next;
            }
        }
    }

    /// The instruction on line `at`, if it fits a slot and may also run on the way to line `other`.
    fn harmless(&self, context: &Context, at: usize, other: Option<usize>) -> Option<Inst> {
        let &(Line::Inst(inst), Filler::None) = self.lines.get(at)? else { return None };
        let (own, info) = (context.footprint(&inst)?, context.machine.info(&inst)?);
        let stateless = info.speculable && own.writes_states == 0 && own.writes >> 127 == 0;
        let safe = |other| stateless && self.is_dead(context, own.writes, other, &mut { LOOK_AHEAD });
        Some(inst).filter(|_| context.fits_slot(&inst) && !context.moves_frame(own) && other.is_none_or(safe))
    }

    /// Whether every path from line `at` overwrites `registers` before reading them. Recursion ends with the fuel.
    fn is_dead(&self, context: &Context, mut registers: u128, mut at: usize, fuel: &mut u32) -> bool {
        while let (Some(&(line, slot)), Some(left)) = (self.lines.get(at), fuel.checked_sub(1)) {
            (*fuel, at) = (left, at + 1);
            let Line::Inst(inst) = line else { continue };
            let Some(own) = context.footprint(&inst) else { return false };
            let filler = match (slot, self.lines.get(at)) {
                (Filler::Moved(filler), _) | (Filler::Next, Some(&(Line::Inst(filler), _))) => {
                    context.footprint(&filler).unwrap_or_default()
                }
                _ => Footprint::default(),
            };
            if (own.reads | filler.reads | own.passes & !filler.writes) & registers != 0 {
                return false;
            }
            registers &= !(own.writes | filler.writes);
            let control = context.machine.info(&inst).map_or(Control::Continues, |info| info.control);
            let target = label_of(&context.function.operands, &inst).map(|block| self.places[block.index()]);
            match (control, target) {
                _ if registers == 0 => return true,
                (Control::Return | Control::TailCall | Control::Call, _) => {
                    return context.loses(&inst, registers);
                }
                (Control::Jump, Some(target)) => at = target,
                (_, Some(target)) if !self.is_dead(context, registers, target, fuel) => return false,
                (Control::Jump | Control::IndirectJump, _) => return false,
                _ => {}
            }
        }
        false
    }
}

impl Context<'_> {
    fn described(&self, inst: &Inst) -> Option<&description::Inst> {
        if let Opcode::Target(id) = inst.opcode { Some(&self.machine.description[id]) } else { None }
    }

    /// The jump's twin without a delay slot, if the function's features and the jump's registers suit it.
    fn undelayed(&self, jump: &Inst) -> Option<InstId> {
        let (description, id) = (self.machine.description, self.described(jump)?.undelayed?);
        if !self.machine.target.holds(&description[id].guard, self.function.mode) {
            return None;
        }
        let mut taken = 0;
        let mut operands = description[id].params().zip(self.function.operands_of(jump));
        let suits = operands.all(|(param, operand)| match (param.kind, *operand) {
            (ParamKind::Register(class), Operand::Reg(register)) => {
                let (class, is_new) = (&description[class], taken & bit(register) == 0);
                taken |= bit(register);
                is_new && (class.order.contains(&register) || class.constants.contains(&register))
            }
            (kind, _) => !matches!(kind, ParamKind::Operand(_)),
        });
        suits.then_some(id)
    }

    fn fits_slot(&self, inst: &Inst) -> bool {
        let (description, nop) = (self.machine.description, self.machine.description.branches.nop);
        self.described(inst).zip(nop).is_some_and(|(inst, nop)| {
            let single = inst.asm.lines.len() == 1 && inst.size == description[nop].size;
            single && inst.control == Control::Continues && !inst.calls && !inst.delay_slot
        })
    }

    /// A far jump may come between a slot and its target, and it uses the stack and the scratch register.
    fn moves_frame(&self, footprint: Footprint) -> bool {
        let frame = &self.machine.description.frame;
        footprint.writes & (bit(frame.stack_pointer) | frame.scratch.map_or(0, bit)) != 0
    }

    /// Inline assembly has no footprint.
    fn footprint(&self, inst: &Inst) -> Option<Footprint> {
        let (described, info) = (self.described(inst)?, self.machine.info(inst)?);
        let mut footprint = Footprint {
            reads: 0,
            passes: 0,
            writes: described.clobbers.iter().fold(0, |set, &register| set | bit(register)),
            reads_states: info.reads_states,
            writes_states: info.writes_states,
            memory: !info.pure,
        };
        let operands = self.function.operands_of(inst);
        let temps = operands.len().saturating_sub(described.temps.len());
        for (at, operand) in operands.iter().enumerate() {
            match *operand {
                Operand::Reg(register) if at < described.outs.len() || at >= temps => {
                    footprint.writes |= bit(register)
                }
                Operand::Reg(register) => footprint.reads |= bit(register),
                Operand::FixedUse(_, register) => footprint.passes |= bit(register),
                _ => {}
            }
        }
        Some(footprint).filter(|_| described.temps.is_empty() || described.control == Control::Continues)
    }

    /// Whether the values of all these registers are lost at a call or a return.
    fn loses(&self, inst: &Inst, mut registers: u128) -> bool {
        let site = self.function.operands_of(inst).iter().find_map(|operand| match operand {
            Operand::Call(site) => Some(site.convention),
            _ => None,
        });
        let calls = self.machine.info(inst).is_some_and(|info| info.calls);
        let convention = if calls { site.unwrap_or(0) } else { self.function.convention };
        let lost = &self.machine.call_clobbers[usize::from(convention)];
        while let Some(register) = registers.checked_ilog2().map(|number| RegId(number as u16)) {
            let is_lost = self.machine.preg(register).is_some_and(|preg| lost.contains(preg));
            if !is_lost || register == self.machine.description.frame.return_address {
                return false;
            }
            registers &= !bit(register);
        }
        true
    }
}
