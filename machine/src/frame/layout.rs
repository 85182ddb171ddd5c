//! Where each slot, spill and saved register lies.

use dag_core::id::{ClassId, RegId};

use super::Needs;
use crate::mir::{Function, Probes, Slot, SlotId};
use crate::register::RegSet;
use crate::target::TargetMachine;

/// Offsets are 32-bit immediates, with room to spare for the arguments above the frame.
const MAX_SIZE: u64 = (1 << 31) - (1 << 16);

#[derive(Default)]
pub struct Frame {
    pub needs: Needs,
    /// The frame pointer comes first, if there is one.
    pub(super) pushed: Vec<RegId>,
    /// With the class that moves each, and its depth.
    pub(super) stored: Vec<(RegId, ClassId, i64)>,
    /// The depth of a return address that is saved in the caller's frame.
    pub(super) link_depth: Option<i64>,
    /// The depth of the stack pointer: on entry, after the pushes, during the stores, and in the body.
    pub(super) entry_depth: i64,
    pub(super) pushed_depth: i64,
    pub(super) stored_depth: i64,
    pub(super) depth: i64,
    pub(super) frame_pointer_depth: i64,
    /// The bytes between the stack pointer and the top of the dynamic stack. The spills lie just above them.
    pub outgoing: i64,
    pub spill_size: i64,
    pub(super) probes: Option<Probes>,
    pub(super) incoming: u64,
    /// The stack pointer is no address, so the frame pointer stands in for it.
    pub(super) is_indirect: bool,
    /// `push` and `pop` move half of a pointer.
    pushes_halves: bool,
    offsets: Vec<i64>,
    by_size: Vec<(bool, u64, u8, usize)>,
}

impl Frame {
    /// `written` has the registers that the body changes.
    pub fn lay_out(
        &mut self,
        machine: &TargetMachine,
        function: &Function,
        needs: Needs,
        written: RegSet,
        spill_size: u64,
    ) -> Result<(), String> {
        let frame = &machine.description.frame;
        let align = u64::from(frame.align);
        (self.needs, self.probes, self.incoming) = (needs, function.probes, function.incoming_size);
        self.is_indirect = frame.stack_pointer_moves.is_some();
        let saves = self.place_saves(machine, function, written);

        // A back chain lies there too, in any frame at all.
        let has_chain =
            frame.back_chain && (saves > 0 || spill_size > 0 || !function.slots.is_empty() || needs.dynamic);
        let home_area =
            if needs.calls || has_chain { machine.description.conventions[0].home_area.into() } else { 0 };
        let outgoing = function.outgoing_size.max(home_area).next_multiple_of(align);
        let spill_size = spill_size.next_multiple_of(machine.description.pointer.bytes().into());
        let end = self.place_locals(function, outgoing + spill_size * (1 + needs.second_returns));
        if end.saturating_add(needs.realign.unwrap_or(0)) > MAX_SIZE {
            return Err("the stack frame would take 2 GiB or more".into());
        }
        if u128::from(saves + end) >> machine.description.pointer.bits() != 0 {
            return Err("the stack frame would be larger than the address space".into());
        }
        (self.outgoing, self.spill_size) = (outgoing as i64, spill_size as i64);

        let bare = end == 0 && !needs.calls && !needs.dynamic && self.stored.is_empty();
        let reaches = |offset| {
            let spill = machine.description[machine.pointer_class].spill;
            machine.form_reaching(machine.stack_form(spill), offset).is_some()
        };
        if needs.naked && end > outgoing {
            return Err("a naked function has no stack frame to keep values in".into());
        }
        self.depth = if bare || needs.naked { saves } else { (saves + end).next_multiple_of(align) } as i64;
        self.stored_depth = match () {
            () if self.stored.is_empty() => self.pushed_depth,
            () if reaches(self.depth) && self.probes.is_none() => self.depth,
            () => saves.next_multiple_of(align) as i64,
        };
        let record =
            self.stored.iter().find(|(register, ..)| frame.frame_record && *register == frame.frame_pointer);
        if self.is_indirect && (!self.stored.is_empty() || self.probes.is_some() || needs.split_stack) {
            return Err(
                "a frame without an addressable stack pointer only pushes registers, and is never probed"
                    .into(),
            );
        }
        self.frame_pointer_depth = match self.pushed.is_empty() {
            _ if self.is_indirect => self.depth,
            true => {
                record.map_or(self.stored_depth, |&(.., depth)| depth - i64::from(frame.frame_record_offset))
            }
            false => self.entry_depth + i64::from(machine.description.pointer.bytes()),
        };
        Ok(())
    }

    /// Gives the depth below the last of them.
    fn place_saves(&mut self, machine: &TargetMachine, function: &Function, written: RegSet) -> u64 {
        let (description, needs) = (machine.description, self.needs);
        let frame = &description.frame;
        let word = i64::from(description.pointer.bytes());
        self.entry_depth = if frame.return_address_pushed { word } else { 0 };
        // Registers that a variadic function saves may lie just below its stack arguments.
        let top = function.slots.iter().fold(self.entry_depth, |top, slot| match *slot {
            Slot::Incoming { offset } => top.max(-offset),
            _ => top,
        });
        let is_written = |register: RegId| match machine.preg(register) {
            Some(preg) => !function.reserved.contains(preg) && (function.saves_all || written.contains(preg)),
            // An interrupt handler's convention saves the scratch register too.
            None => function.saves_all || frame.scratch == Some(register),
        };
        let is_recorded = frame.frame_record && needs.frame_pointer;
        let link = !frame.return_address_pushed
            && (needs.calls || needs.links || is_recorded || is_written(frame.return_address));
        self.link_depth =
            frame.return_address_offset.filter(|_| link && !needs.naked).map(|it| -i64::from(it));
        let special = [
            (link && self.link_depth.is_none(), frame.return_address),
            (needs.frame_pointer, frame.frame_pointer),
            (needs.base_pointer.is_some(), needs.base_pointer.unwrap_or(frame.frame_pointer)),
        ];
        let special = special.into_iter().filter_map(|(wanted, register)| wanted.then_some(register));
        let saved = description.conventions[usize::from(function.convention)].saved.iter().copied();
        let ordinary = saved.filter(|&saved| {
            is_written(saved)
                && !special.clone().any(|other| other == saved || Some(other) == description[saved].pair)
        });

        self.pushed.clear();
        self.stored.clear();
        let can_push = frame.push.is_some() && frame.pop.is_some() && frame.return_address_pushed;
        self.pushes_halves =
            frame.push.is_some_and(|id| description[id].ins[0].ty.bits() < description.pointer.bits());
        for register in special.clone().chain(ordinary).filter(|_| !needs.naked) {
            let pushable = machine.bank(machine.whole_class(register)) == machine.bank(machine.pointer_class);
            if can_push && pushable && top == self.entry_depth {
                match description[register].pair {
                    Some(pair) if description[machine.pointer_class].holds_pairs && !self.pushes_halves => {
                        self.pushed.extend((!self.pushed.contains(&pair)).then_some(pair))
                    }
                    _ if self.pushes_halves && description.is_pair(register) => {
                        self.pushed.extend(&description[register].parts)
                    }
                    _ => self.pushed.push(register),
                }
            } else {
                self.stored.push((register, machine.saved_class(function.convention, register), 0));
            }
        }
        let handed_over = frame.eh_saved.iter().filter(|_| needs.eh_return);
        self.stored.extend(handed_over.map(|&register| (register, machine.whole_class(register), 0)));
        self.pushed_depth = self.entry_depth + self.pushed_bytes(machine) * self.pushed.len() as i64;
        let mut depth = self.pushed_depth.max(top) as u64;
        for (_, class, place) in &mut self.stored {
            let bytes = machine.class_bytes(*class);
            depth = (depth + u64::from(bytes)).next_multiple_of(bytes.min(frame.align).into());
            *place = depth as i64;
        }
        depth
    }

    /// How far one `push` moves the stack pointer.
    pub(super) fn pushed_bytes(&self, machine: &TargetMachine) -> i64 {
        i64::from(machine.description.pointer.bytes()) >> u8::from(self.pushes_halves)
    }

    /// Small locals go lowest, where short offsets reach them and no overflowing array does.
    fn place_locals(&mut self, function: &Function, mut end: u64) -> u64 {
        crate::refill(&mut self.offsets, function.slots.len(), 0);
        self.by_size.clear();
        self.by_size.extend(function.slots.iter().enumerate().filter_map(|(index, slot)| match *slot {
            Slot::Local { size, align_log2 } => {
                Some((function.guard_slot == Some(SlotId::new(index)), size, align_log2, index))
            }
            _ => None,
        }));
        self.by_size.sort_unstable();
        for &(_, size, align_log2, index) in &self.by_size {
            let start = end.min(MAX_SIZE + 1).next_multiple_of(1 << align_log2);
            self.offsets[index] = start as i64;
            end = start.saturating_add(size.max(1));
        }
        // An overflow into padding would go unseen, so the largest local ends where the guard starts.
        if let [.., (_, size, align_log2, largest), (true, .., guard)] = self.by_size[..] {
            let start = (self.offsets[guard] as u64).saturating_sub(size.max(1));
            self.offsets[largest] = self.offsets[largest].max((start >> align_log2 << align_log2) as i64);
        }
        end
    }

    /// A register, and the slot's offset from it.
    pub fn locate(&self, machine: &TargetMachine, function: &Function, slot: SlotId) -> (RegId, i64) {
        let frame = &machine.description.frame;
        let bias = i64::from(frame.stack_bias);
        match function.slots[slot.index()] {
            Slot::Local { .. } => self.locate_local(machine, self.offsets[slot.index()]),
            Slot::Outgoing { offset } if self.is_indirect && !self.needs.dynamic => {
                (frame.frame_pointer, offset + bias)
            }
            Slot::Outgoing { offset } => (frame.stack_pointer, offset + bias),
            Slot::Incoming { offset } if self.floats() => {
                (frame.frame_pointer, offset + self.frame_pointer_depth + bias)
            }
            Slot::Incoming { offset } => (frame.stack_pointer, offset + self.depth),
        }
    }

    /// Copies of the spills, one for each call that returns twice, follow the spills themselves.
    pub fn locate_spill(&self, machine: &TargetMachine, offset: i64) -> (RegId, i64) {
        self.locate_local(machine, self.outgoing + offset)
    }

    fn locate_local(&self, machine: &TargetMachine, offset: i64) -> (RegId, i64) {
        let frame = &machine.description.frame;
        match self.needs {
            _ if self.is_indirect => (frame.frame_pointer, offset + i64::from(frame.stack_bias)),
            Needs { base_pointer: Some(base), .. } => (base, offset),
            Needs { dynamic: true, .. } => {
                (frame.frame_pointer, offset - self.depth + self.frame_pointer_depth)
            }
            _ => (frame.stack_pointer, offset),
        }
    }

    /// How far an address that `locate` gave is from the canonical frame address, if that is always the same.
    pub fn above_frame_address(&self, machine: &TargetMachine, (base, offset): (RegId, i64)) -> Option<i64> {
        let frame = &machine.description.frame;
        match self.floats() {
            false => (base == frame.stack_pointer).then_some(offset.wrapping_sub(self.depth)),
            true => (base == frame.frame_pointer).then_some(offset.wrapping_sub(self.frame_pointer_depth)),
        }
    }

    /// Whether the stack pointer can't reach the top of the frame, as when its depth is only known at run time.
    pub(super) fn floats(&self) -> bool {
        self.needs.dynamic || self.needs.realign.is_some() || self.is_indirect
    }

    /// Each register that is saved in the frame, from the top down, with the class that moves it and its depth.
    pub fn saves(&self, machine: &TargetMachine) -> impl Iterator<Item = (RegId, ClassId, i64)> {
        let (class, word) = (machine.pointer_class, self.pushed_bytes(machine));
        let class =
            if self.pushes_halves { machine.description.banks[machine.bank(class).index()] } else { class };
        let pushed =
            self.pushed.iter().zip(1..).map(move |(&it, nth)| (it, class, self.entry_depth + nth * word));
        pushed.chain(self.stored.iter().copied())
    }

    /// The depth of the stack pointer in the body, before it is realigned or grows.
    pub fn depth(&self) -> i64 {
        self.depth
    }

    pub fn frame_pointer_depth(&self) -> Option<i64> {
        self.needs.frame_pointer.then_some(self.frame_pointer_depth)
    }

    /// How many instructions come before a return, roughly.
    pub fn epilogue_length(&self) -> usize {
        self.pushed.len()
            + self.stored.len()
            + usize::from(self.link_depth.is_some())
            + usize::from(self.depth != self.pushed_depth) * (1 + usize::from(self.is_indirect))
    }
}
