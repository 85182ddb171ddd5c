//! What is settled about a frame before registers are allocated.

use dag_core::id::RegId;
use llvm_reader::{FunctionAttributes, FunctionFlags};
use regalloc2::PRegSet;

use crate::machine::Machine;
use crate::mir::{Function, Inst, Opcode, Operand, Slot};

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
    pub base_pointer: bool,
    pub split_stack: bool,
    /// It may leave through `llvm.eh.return`.
    pub eh_return: bool,
}

impl Needs {
    pub fn of(
        machine: &Machine,
        function: &Function,
        attributes: &FunctionAttributes,
    ) -> Result<Needs, String> {
        if attributes.flags.contains(FunctionFlags::NAKED) {
            return Ok(Needs { naked: true, ..Needs::default() });
        }
        let frame = &machine.description.frame;
        let mut needs = Needs { split_stack: attributes.string("split-stack").is_some(), ..Needs::default() };
        for inst in &function.insts {
            match inst.opcode {
                Opcode::Target(id) if machine[id].calls => {
                    let twice =
                        |operand: &Operand| matches!(operand, Operand::Call(site) if site.returns_twice);
                    needs.calls = true;
                    needs.second_returns += u64::from(function.operands_of(inst).iter().any(twice));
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

        let locals = function.slots.iter().filter_map(|slot| match *slot {
            Slot::Local { align_log2, .. } => Some(1 << align_log2),
            _ => None,
        });
        let usual = u64::from(frame.align);
        let align = locals.chain(attributes.stack_align.map(|align| align.bytes())).fold(usual, u64::max);
        let distrusted = attributes.stack_align.is_some() || attributes.string("stackrealign").is_some();
        needs.realign = Some(align).filter(|&align| align > usual || distrusted);
        needs.base_pointer = needs.dynamic && needs.realign.is_some();
        needs.frame_pointer |= needs.dynamic || needs.realign.is_some();
        needs.frame_pointer |= match attributes.string("frame-pointer") {
            Some("all") => true,
            Some(kind) => kind.starts_with("non-leaf") && needs.calls,
            None => false,
        };

        let mut reserved = needs.reserved(machine).into_iter().map(|preg| machine.register(preg));
        match reserved.find(|&register| is_demanded(machine, function, register)) {
            Some(register) => {
                let name = &machine.description[register].name;
                Err(format!("an instruction needs the register `{name}`, which points to the stack frame"))
            }
            None => Ok(needs),
        }
    }

    /// The registers that the allocator must leave alone.
    pub fn reserved(&self, machine: &Machine) -> PRegSet {
        let frame = &machine.description.frame;
        let wanted = [(self.frame_pointer, &frame.frame_pointer), (self.base_pointer, &frame.base_pointer)];
        machine.set_of(wanted.into_iter().filter_map(|(wanted, register)| wanted.then_some(register)))
    }
}

fn is_demanded(machine: &Machine, function: &Function, register: RegId) -> bool {
    let fixed = |operand: &Operand| matches!(*operand, Operand::FixedUse(_, r) | Operand::FixedDef(_, r) if r == register);
    let described = |inst: &Inst| match inst.opcode {
        Opcode::Target(id) if machine[id].constrained => {
            let inst = &machine.description[id];
            inst.clobbers.contains(&register) || inst.params().any(|param| param.fixed == Some(register))
        }
        Opcode::InlineAsm(index) => function.inline_asm[index as usize].clobbers.contains(&register),
        _ => false,
    };
    function.operands.iter().any(fixed) || function.insts.iter().any(described)
}
