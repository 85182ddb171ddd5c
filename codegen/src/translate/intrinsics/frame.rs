//! Questions about the stack frame.

use dag_core::id::EntryValueId;
use dag_core::op::Op;
use llvm_reader as ir;
use machine::mir::{Opcode, Slot};

use super::Call;
use crate::legalise::{Address, Part, Upper, Val};
use crate::translate::Translator;

/// The most callers that a query looks through.
const MAX_DEPTH: i64 = 1 << 16;

#[derive(Clone, Copy, Debug)]
pub(super) enum FrameQuery {
    SaveStack,
    RestoreStack,
    FrameAddress,
    ReturnAddress,
    ReturnAddressSlot,
    /// The stack pointer before this function was called, plus any argument.
    CanonicalAddress,
    SaveAllRegisters,
    /// Leaves for a handler, with the stack pointer at an offset from the canonical address.
    ReturnToHandler,
}

impl Translator<'_> {
    pub(super) fn frame_query(&mut self, query: FrameQuery, call: Call) -> Option<Val> {
        let (is_pushed, size) =
            (self.description.frame.return_address_pushed, self.legaliser.pointer.bytes());
        let address = match query {
            FrameQuery::SaveStack => self.stack_save().part(),
            FrameQuery::RestoreStack => {
                let top = self.get(call.value(0));
                let top = self.legaliser.int_cast(&top, self.legaliser.pointer_type(), Upper::Zero).part();
                self.stack_restore(top);
                return None;
            }
            FrameQuery::SaveAllRegisters => {
                self.legaliser.host.mir.saves_all = true;
                return None;
            }
            FrameQuery::ReturnToHandler => {
                self.return_to_handler(call);
                return None;
            }
            FrameQuery::FrameAddress => self.frame_address(call.constant(0))?,
            FrameQuery::ReturnAddress if call.constant(0) != 0 => {
                let frame = self.frame_address(call.constant(0))?;
                self.load_from_record(frame, size)
            }
            FrameQuery::ReturnAddress if is_pushed => {
                let slot = self.incoming_address(-i64::from(size));
                self.load_pointer(slot)
            }
            FrameQuery::ReturnAddress => self.return_register_on_entry()?,
            FrameQuery::ReturnAddressSlot if is_pushed => self.incoming_address(-i64::from(size)),
            FrameQuery::ReturnAddressSlot => {
                self.legaliser.unsupported("taking the address of a return address that is in a register");
                return None;
            }
            FrameQuery::CanonicalAddress => {
                let start = self.incoming_address(0);
                self.arguments_of(call).iter().fold(start, |start, offset| {
                    let offset =
                        self.legaliser.int_cast(offset, self.legaliser.pointer_type(), Upper::Sign).part();
                    self.legaliser.op(Op::Add, start, offset)
                })
            }
        };
        Some(self.legaliser.int_cast(
            &Val::single(ir::Type::ptr(0), address, Upper::Any),
            call.ty,
            Upper::Zero,
        ))
    }

    fn return_to_handler(&mut self, call: Call) {
        let Some(leave) = self.description.frame.eh_return else {
            return self.legaliser.unsupported("`llvm.eh.return` on this target");
        };
        let operands = [0, 1].map(|nth| {
            let operand = self.get(call.value(nth));
            self.legaliser.int_cast(&operand, self.legaliser.pointer_type(), Upper::Sign).part()
        });
        self.pseudo(Opcode::Target(leave), &operands, &[]);
        self.end_block(&[]);
        self.legaliser.host.mir.saves_all = true;
        // Whatever follows is never reached, but its values still have to be defined somewhere.
        let rest = self.legaliser.host.new_block();
        self.start_block(rest);
    }

    fn incoming_address(&mut self, offset: i64) -> Part {
        let slot = self.legaliser.host.mir.new_slot(Slot::Incoming { offset });
        self.slot_node(slot)
    }

    fn load_pointer(&mut self, address: Part) -> Part {
        self.legaliser
            .load(self.legaliser.pointer_type(), Address::new(address, self.legaliser.pointer.bytes().into()))
            .part()
    }

    /// The word at `offset` from where a frame keeps its caller's frame pointer.
    fn load_from_record(&mut self, frame: Part, offset: u32) -> Part {
        let address = self
            .legaliser
            .offset_by(frame, i64::from(offset) - i64::from(self.description.frame.frame_record_offset));
        self.load_pointer(address)
    }

    /// Where the caller's frame pointer is saved just below the return address, frames form a list.
    fn frame_address(&mut self, depth: i64) -> Option<Part> {
        let frame = &self.description.frame;
        let most = if frame.return_address_pushed || frame.frame_record { MAX_DEPTH } else { 0 };
        if !(0..=most).contains(&depth) {
            self.legaliser.unsupported(format_args!("a frame or return address at depth {depth}"));
            return None;
        }
        let own = self.pseudo(Opcode::FrameAddress, &[], &[self.legaliser.pointer]).value();
        Some((0..depth).fold(own, |frame, _| self.load_from_record(frame, 0)))
    }

    fn return_register_on_entry(&mut self) -> Option<Part> {
        let description = self.description;
        let mut values = description.entry_values.iter();
        let Some(index) = values.position(|value| value.register == description.frame.return_address) else {
            self.legaliser.unsupported("reading the return address on a target with no `EntryValue` for it");
            return None;
        };
        Some(self.legaliser.graph.entry_value(EntryValueId::new(index), self.legaliser.pointer))
    }
}
