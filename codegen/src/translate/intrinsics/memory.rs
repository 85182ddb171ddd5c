//! `memcpy`, `memmove`, `memset` and `memset.pattern`.

use dag_core::op::Op;
use llvm_reader::{self as ir, GlobalKind, ValueKind};
use machine::mir::{Slot, ValueLocation};

use super::Call;
use crate::blocks::{Edge, without_register};
use crate::legalise::{Address, MOST_STORES, Upper, Val};
use crate::translate::Translator;
use crate::translate::constants::is_undefined;

/// About as many bytes as a call with three arguments takes.
const STORES_IN_A_CALL: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Transfer {
    Copy,
    Move,
    Set,
}

impl<'a> Translator<'a> {
    pub(super) fn transfer_bytes(&mut self, what: Transfer, always_inline: bool, call: Call) {
        let (source, length) = (call.value(1), self.get(call.value(2)));
        let flags = if call.constant(3) == 0 { ir::Flags::empty() } else { ir::Flags::VOLATILE };
        if flags.is_empty() && what == Transfer::Set && is_undefined(source) {
            return;
        }
        let (name, limit) = match what {
            Transfer::Copy => ("memcpy", self.description.copy_limit),
            Transfer::Move => ("memmove", self.description.move_limit),
            Transfer::Set => ("memset", self.description.set_limit),
        };
        let limit = if self.subtarget.mode.is_small() { limit.min(STORES_IN_A_CALL) } else { limit };
        let limit = if always_inline { MOST_STORES } else { limit };
        let to = self.address_of(call.value(0), call.align(0), flags);
        let inline = self.legaliser.constant_index(&length).and_then(|size| {
            if what == Transfer::Set {
                let to = self.realigned(to, None, size.into(), limit);
                return self.fill(to, source, size.into(), limit);
            }
            let from = self.address_of(source, call.align(1), flags);
            let bytes = self.constant_bytes(source, size as usize).filter(|_| flags.is_empty());
            let to = self.realigned(to, bytes.is_none().then_some(from), size.into(), limit);
            self.legaliser.copy_inline(to, from, bytes, size.into(), limit, what == Transfer::Move)
        });
        if inline.is_some() {
            return;
        }
        if always_inline {
            return self
                .legaliser
                .unsupported(format_args!("an inline `{name}` of a variable or huge length"));
        }
        let from = if what == Transfer::Set { to } else { self.address_of(source, call.align(1), flags) };
        let name = self.legaliser.transfer_routine(name, &[to.space, from.space]);
        let (to, mut source) = (self.get(call.value(0)), self.get(source));
        if what == Transfer::Set {
            source = self.legaliser.int_cast(&source, self.legaliser.c_int(), Upper::Zero);
        }
        let length = self.legaliser.int_cast(&length, self.legaliser.pointer_type(), Upper::Zero);
        self.legaliser.call_routine(&name, &[to, source, length], ir::Type::VOID);
    }

    /// Gives a local destination the alignment of the widest store that an inline transfer could then use, as far as
    /// that needs no realigned frame.
    fn realigned(&mut self, to: Address, from: Option<Address>, size: u64, limit: u32) -> Address {
        let Some(ValueLocation::Slot(slot, offset)) = without_register(self.legaliser.graph, to.base) else {
            return to;
        };
        let usual = u64::from(self.description.frame.align).max(1);
        let stack = self.unit.requests.flags.stack_align.map_or(usual, |stated| stated.min(usual));
        let best = Address { align: 1 << (stack | offset as u64).trailing_zeros(), ..to };
        if best.align <= to.align {
            return to;
        }
        let ends = [best, from.unwrap_or(best)];
        let Some(&(widest, _)) =
            self.legaliser.plan_accesses(&ends, size, limit).as_deref().and_then(<[_]>::first)
        else {
            return to;
        };
        let align = best.align.min(widest.bytes().into());
        match &mut self.legaliser.host.mir.slots[slot.index()] {
            Slot::Local { align_log2, .. } if align > to.align => {
                *align_log2 = (*align_log2).max(align.ilog2() as u8);
                Address { align, ..to }
            }
            _ => to,
        }
    }

    /// Stores a value so many times, side by side.
    pub(super) fn fill_with_pattern(&mut self, call: Call) {
        let flags = if call.constant(3) == 0 { ir::Flags::empty() } else { ir::Flags::VOLATILE };
        let first = self.address_of(call.value(0), call.align(0), flags);
        let (pattern, count) = (self.get(call.value(1)), self.get(call.value(2)));
        let (size, count) = (
            self.legaliser.size_of(pattern.ty),
            self.legaliser.int_cast(&count, self.legaliser.pointer_type(), Upper::Zero),
        );
        let start = Val::single(count.ty, self.legaliser.pointer_to(first), Upper::Any);
        let (pattern, (test, body, done)) = (
            self.hold(&pattern),
            (
                self.legaliser.host.new_block(),
                self.legaliser.host.new_block(),
                self.legaliser.host.new_block(),
            ),
        );
        let [place, left] = [(); 2].map(|()| self.add_params(test, count.ty, Upper::Any));
        let edge = self.edge_with(test, &[&start, &count]);
        self.jump(edge);

        self.start_block(test);
        let remaining = self.fetch(&left).part();
        let has_more = self.legaliser.op_imm(Op::Ne, remaining, 0);
        self.branch(has_more, Edge::to(body), Edge::to(done));

        self.start_block(body);
        let (place, left, pattern) = (self.fetch(&place), self.fetch(&left), self.fetch(&pattern));
        self.legaliser.store(&pattern, Address { base: place.part(), offset: 0, ..first.at(size) });
        let (next, left) = (
            self.legaliser.apply_imm(Op::Add, &place, size.into()),
            self.legaliser.apply_imm(Op::Add, &left, -1),
        );
        let edge = self.edge_with(test, &[&next, &left]);
        self.jump(edge);
        self.start_block(done);
    }

    /// The `size` bytes at `address`, if it points into a string that nothing can change or replace.
    fn constant_bytes(&self, address: ir::Value, size: usize) -> Option<&'a [u8]> {
        let (module, ValueKind::Global(global, offset)) = (self.module, address.kind) else { return None };
        let GlobalKind::Variable { initializer: Some(value), constant: true, .. } = module[global].kind
        else {
            return None;
        };
        let ValueKind::Bytes(bytes) = value.kind else { return None };
        let is_final = matches!(module[global].linkage, ir::Linkage::Private | ir::Linkage::Internal)
            && module[global].property("externally_initialized").is_none();
        module.pool[bytes].get(usize::try_from(offset).ok()?..)?.get(..size).filter(|_| is_final)
    }

    pub(crate) fn fill(&mut self, to: Address, byte: ir::Value, size: u64, limit: u32) -> Option<()> {
        let accesses = self.legaliser.plan_accesses(&[to], size, limit)?;
        let byte = self.get(byte);
        let byte = self.legaliser.int_cast(&byte, ir::Type::int(8), Upper::Any);
        for (ty, offset) in accesses {
            let pattern = self.legaliser.repeat_byte(&byte, self.legaliser.register_holding(ty), ty.bytes());
            self.legaliser.store_part(pattern, ty, to.at(offset));
        }
        Some(())
    }
}
