//! Atomic operations through the `__atomic_*` routines of libatomic.

use dag_core::attrs::Ordering;
use llvm_reader::{self as ir, IntPredicate, RmwOp};
use smallvec::SmallVec;

use super::{Cell, Way};
use crate::legalise::{Address, Upper, Val};
use crate::translate::Translator;

impl Translator<'_> {
    pub(super) fn library_load(&mut self, cell: Cell) -> Val {
        self.giving_old_value("load", cell, None)
    }

    pub(super) fn library_store(&mut self, cell: Cell, bits: &Val) {
        let value = self.library_operand(cell, bits);
        self.library_call("store", cell, &[value], &[cell.ordering], ir::Type::VOID);
    }

    pub(super) fn library_modify(&mut self, cell: Cell, op: RmwOp, bits: &Val) -> Option<Val> {
        let name = match op {
            RmwOp::Xchg => "exchange",
            _ if cell.way == Way::GenericRoutines => return None,
            RmwOp::Add => "fetch_add",
            RmwOp::Sub => "fetch_sub",
            RmwOp::And => "fetch_and",
            RmwOp::Nand => "fetch_nand",
            RmwOp::Or => "fetch_or",
            RmwOp::Xor => "fetch_xor",
            _ => return None,
        };
        let value = self.library_operand(cell, bits);
        Some(self.giving_old_value(name, cell, Some(value)))
    }

    pub(super) fn library_compare_exchange(&mut self, cell: Cell, expected: &Val, new: &Val) -> (Val, Val) {
        let (seen, pointer) = self.cell_buffer(cell);
        self.legaliser.store(expected, seen);
        let new = self.library_operand(cell, new);
        let failure = match cell.ordering {
            Ordering::Release => Ordering::Relaxed,
            Ordering::AcqRel => Ordering::Acquire,
            same => same,
        };
        let byte = ir::Type::int(8);
        let swapped =
            self.library_call("compare_exchange", cell, &[pointer, new], &[cell.ordering, failure], byte);
        let zero = self.legaliser.zero(byte);
        (self.legaliser.load(cell.ty, seen), self.legaliser.icmp(IntPredicate::Ne, &swapped, &zero))
    }

    fn giving_old_value(&mut self, name: &str, cell: Cell, operand: Option<Val>) -> Val {
        let mut operands: SmallVec<[Val; 2]> = operand.into_iter().collect();
        if cell.way == Way::SizedRoutines {
            return self.library_call(name, cell, &operands, &[cell.ordering], cell.ty);
        }
        let (old, pointer) = self.cell_buffer(cell);
        operands.push(pointer);
        self.library_call(name, cell, &operands, &[cell.ordering], ir::Type::VOID);
        self.legaliser.load(cell.ty, old)
    }

    fn library_operand(&mut self, cell: Cell, bits: &Val) -> Val {
        if cell.way == Way::SizedRoutines {
            return self
                .legaliser
                .extended(bits, if self.legaliser.bits(cell.ty) < 32 { Upper::Zero } else { Upper::Sign });
        }
        let (buffer, pointer) = self.cell_buffer(cell);
        self.legaliser.store(bits, buffer);
        pointer
    }

    fn cell_buffer(&mut self, cell: Cell) -> (Address, Val) {
        let types = &self.module.types;
        let buffer = self.legaliser.temporary(types.size_of(cell.ty), types.align_of(cell.ty).bytes());
        (buffer, self.legaliser.pointer_value(buffer))
    }

    fn library_call(
        &mut self,
        name: &str,
        cell: Cell,
        operands: &[Val],
        orderings: &[Ordering],
        result: ir::Type,
    ) -> Val {
        let size = self.legaliser.bits(cell.ty) / 8;
        let mut arguments = SmallVec::<[Val; 6]>::new();
        let name = if cell.way == Way::SizedRoutines {
            format!("__atomic_{name}_{size}")
        } else {
            arguments.push(self.legaliser.int(self.legaliser.pointer_type(), size.into()));
            format!("__atomic_{name}")
        };
        let address = self.plain_access(cell);
        arguments.push(self.legaliser.pointer_value(address));
        arguments.extend(operands.iter().cloned());
        for ordering in orderings {
            // The values of C's `memory_order`.
            let number = match ordering {
                Ordering::Relaxed => 0,
                Ordering::Acquire => 2,
                Ordering::Release => 3,
                Ordering::AcqRel => 4,
                Ordering::SeqCst => 5,
            };
            arguments.push(self.legaliser.int(self.legaliser.c_int(), number));
        }
        self.legaliser.call_routine(&name, &arguments, result)
    }
}
