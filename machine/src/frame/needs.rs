//! What is settled about a frame before registers are allocated.

use dag_core::id::RegId;

use crate::mir::{FramePointerUse, FrameRequest, Function, Inst, Opcode, Operand, Slot};
use crate::register::RegSet;
use crate::target::TargetMachine;

#[derive(Clone, Copy, Default)]
pub struct Needs {
    pub naked: bool,
    pub calls: bool,
    /// Something other than a call overwrites the return address.
    pub links: bool,
    /// How many calls may return a second time.
    pub second_returns: u64,
    /// The stack pointer moves in the body.
    pub dynamic: bool,
    /// An alignment that the stack pointer may not have on entry.
    pub realign: Option<u64>,
    pub frame_pointer: bool,
    /// The register that points to the locals, if neither the stack pointer nor the frame pointer can.
    pub base_pointer: Option<RegId>,
    /// The registers that the allocator must leave alone.
    pub reserved: RegSet,
    pub split_stack: bool,
    /// It may leave through `llvm.eh.return`.
    pub eh_return: bool,
}

impl Needs {
    pub fn of(machine: &TargetMachine, function: &Function) -> Result<Needs, String> {
        let (frame, request) = (&machine.description.frame, function.frame_request);
        if request.naked {
            return Ok(Needs { naked: true, reserved: function.reserved, ..Needs::default() });
        }
        let mut needs = Needs { split_stack: request.split_stack, ..Needs::default() };
        for inst in &function.insts {
            match inst.opcode {
                Opcode::Target(id) if machine[id].calls => {
                    let twice =
                        |operand: &Operand| matches!(operand, Operand::Call(site) if site.returns_twice);
                    needs.calls = true;
                    needs.frame_pointer |= machine[id].returns_twice;
                    needs.second_returns +=
                        u64::from(machine[id].returns_twice || function.operands_of(inst).iter().any(twice));
                }
                Opcode::Target(id) => {
                    needs.eh_return |= Some(id) == frame.eh_return;
                    needs.links |= machine[id].links;
                }
                Opcode::SetStackTop => needs.dynamic = true,
                Opcode::FrameAddress => needs.frame_pointer = true,
                _ => {}
            }
        }
        needs.calls |= function
            .inline_asm
            .iter()
            .any(|asm| asm.align_stack || asm.clobbers.contains(&frame.return_address));

        needs.realign = needs.realignment(machine, function);
        if let Some(align) = needs.realign.filter(|_| frame.realign.is_none()) {
            return Err(format!(
                "the stack can't be aligned to {align} bytes, since the target has no `realign`"
            ));
        }
        let (is_wanted, is_spared) = match request.frame_pointer {
            // Such a frame pointer leads to no caller's, so it is of no use without a frame.
            _ if frame.stack_pointer_moves.is_some() => {
                (!function.slots.is_empty() || function.outgoing_size > 0, false)
            }
            FramePointerUse::Allocated => (false, false),
            FramePointerUse::Reserved => (false, true),
            FramePointerUse::NonLeaf { reserved } => (needs.calls, reserved),
            FramePointerUse::Always => (true, true),
        };
        needs.frame_pointer |= needs.dynamic || needs.realign.is_some() || is_wanted;
        needs.reserve_registers(machine, function, is_spared)?;
        Ok(needs)
    }

    /// Notes that there are spills, and says whether more registers are reserved for that.
    pub fn add_spills(&mut self, machine: &TargetMachine, function: &Function) -> Result<bool, String> {
        if self.frame_pointer || self.naked || machine.description.frame.stack_pointer_moves.is_none() {
            return Ok(false);
        }
        self.frame_pointer = true;
        self.reserve_registers(machine, function, true).map(|()| true)
    }

    fn realignment(&self, machine: &TargetMachine, function: &Function) -> Option<u64> {
        let FrameRequest { realign, call_align, .. } = function.frame_request;
        let locals = function.slots.iter().filter_map(|slot| match *slot {
            Slot::Local { align_log2, .. } => Some(1 << align_log2),
            _ => None,
        });
        let usual = u64::from(machine.description.frame.align);
        let wanted = locals.chain(realign).chain(call_align).fold(1, u64::max);
        let falls_short = |given: u64| {
            let mut spills = function.classes.iter().map(|&class| u64::from(machine.class_bytes(class)));
            given < usual && (wanted > given || self.dynamic || spills.any(|bytes| bytes > given))
        };
        let distrusted = realign.is_some() || call_align.is_some_and(falls_short);
        (wanted > usual || distrusted).then_some(wanted.max(usual))
    }

    fn reserve_registers(
        &mut self,
        machine: &TargetMachine,
        function: &Function,
        spares_frame_pointer: bool,
    ) -> Result<(), String> {
        let (description, frame) = (machine.description, &machine.description.frame);
        let is_set_aside =
            |register| machine.preg(register).is_some_and(|preg| function.reserved.contains(preg));
        let mut set_aside = function.reserved.iter().map(|preg| machine.register(preg));
        let needed = set_aside.find(|&register| {
            register == frame.frame_pointer && self.frame_pointer || is_demanded(machine, function, register)
        });
        if let Some(register) = needed {
            return Err(format!(
                "the register `{}` is needed, but it is reserved",
                description[register].name
            ));
        }
        self.reserved = function.reserved;
        if self.frame_pointer || spares_frame_pointer {
            if is_demanded(machine, function, frame.frame_pointer)
                || is_clobbered(function, frame.frame_pointer)
            {
                let name = &description[frame.frame_pointer].name;
                return Err(format!(
                    "an instruction needs the register `{name}`, which points to the stack frame"
                ));
            }
            self.reserved |= machine.with_overlaps(machine.set_of([&frame.frame_pointer]));
        }
        if self.dynamic && self.realign.is_some() {
            let others = description[machine.pointer_class].order.iter().rev();
            let others = others.filter(|other| description.conventions[0].saved.contains(other));
            let mut candidates = frame.base_pointer.iter().chain(others).copied();
            let is_free = |&register: &RegId| {
                register != frame.frame_pointer
                    && !is_set_aside(register)
                    && !is_demanded(machine, function, register)
                    && !is_clobbered(function, register)
                    && !is_lost_in_a_call(machine, function, register)
            };
            self.base_pointer =
                Some(candidates.find(is_free).ok_or("no register is left to point to the stack frame")?);
            self.reserved |= machine.with_overlaps(machine.set_of(&self.base_pointer));
        }
        Ok(())
    }
}

/// Whether it holds an operand, or one of the target's instructions overwrites it.
fn is_demanded(machine: &TargetMachine, function: &Function, register: RegId) -> bool {
    let is_hit = |other: RegId| other == register || machine.description[other].pair == Some(register);
    let fixed = |operand: &Operand| match *operand {
        Operand::FixedUse(_, other) | Operand::FixedDef(_, other) => is_hit(other),
        _ => false,
    };
    let described = |inst: &Inst| match inst.opcode {
        Opcode::Target(id) if machine[id].constrained => {
            let inst = &machine.description[id];
            inst.clobbers.iter().copied().chain(inst.params().filter_map(|param| param.fixed)).any(is_hit)
        }
        _ => false,
    };
    function.operands.iter().any(fixed) || function.insts.iter().any(described)
}

fn is_clobbered(function: &Function, register: RegId) -> bool {
    function.inline_asm.iter().any(|asm| asm.clobbers.contains(&register))
}

fn is_lost_in_a_call(machine: &TargetMachine, function: &Function, register: RegId) -> bool {
    let loses = |operand: &Operand| match (operand, machine.preg(register)) {
        (Operand::Call(site), Some(preg)) => {
            machine.call_clobbers[usize::from(site.convention)].contains(preg)
        }
        _ => false,
    };
    let jumps_back = |inst: &Inst| machine.info(inst).is_some_and(|info| info.returns_twice);
    function.operands.iter().any(loses) || function.insts.iter().any(jumps_back)
}
