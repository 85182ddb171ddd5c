//! Receives arguments from their registers and from the stack.

use dag_core::graph::Facts;
use dag_core::id::RegId;
use dag_core::ty::Ty;
use llvm_reader::{self as ir, ParamAttributes};
use machine::mir::Operand;
use smallvec::SmallVec;

use super::CallLowering;
use super::signature::Leaf;
use crate::legalise::{Address, Extension, Part, Parts, Upper, Val};
use crate::select::halves;

/// The operands of the function's first instruction.
pub(crate) type Entry = SmallVec<[Operand; 8]>;

impl CallLowering<'_, '_> {
    pub(crate) fn receive_register(
        &mut self,
        entry: &mut Entry,
        register: RegId,
        ty: Ty,
        extension: Extension,
        bits: u32,
    ) -> Part {
        let vreg = self.legaliser.host.new_register(ty);
        entry.push(Operand::FixedDef(vreg, register));
        let facts = match extension.upper {
            _ if extension.bits < ty.bits() => Facts::default(),
            Upper::Zero => Facts::of_range(ty.bits(), 0, (1 << bits) - 1),
            Upper::Sign => Facts::of_range(ty.bits(), -1 << (bits - 1), (1 << (bits - 1)) - 1),
            Upper::Any => Facts::default(),
        };
        self.legaliser.host.set_facts(vreg, facts);
        self.legaliser.graph.input(ty, vreg, facts)
    }

    pub(crate) fn receive(&mut self, entry: &mut Entry, leaf: &Leaf) -> Val {
        if !leaf.location.indirect {
            return self.receive_pieces(entry, leaf, leaf.ty);
        }
        let pointer = self.receive_pieces(entry, leaf, self.legaliser.pointer_type()).part();
        self.legaliser.load(leaf.ty, Address::new(pointer, self.legaliser.stack_align_of(leaf.ty)))
    }

    pub(crate) fn receive_pieces(&mut self, entry: &mut Entry, leaf: &Leaf, ty: ir::Type) -> Val {
        let Leaf { location, extension, .. } = *leaf;
        if location.upper_half {
            let half = self.receive_upper_half(entry, location.registers[0]);
            return self.legaliser.assemble(ty, location.carrier, Parts::from_elem(half, 1), extension);
        }
        let bits = self.legaliser.bits(ty);
        let receive = |&register| self.receive_register(entry, register, location.carrier, extension, bits);
        let mut pieces: Parts = location.registers.iter().map(receive).collect();
        if location.stack_pieces() > 0 {
            let address = self.incoming_area(location.stack as i64);
            pieces.extend(self.legaliser.load_pieces(location.carrier, location.stack_pieces(), address));
        }
        self.legaliser.assemble(ty, location.carrier, pieces, extension)
    }

    /// The register is received once, whole, and the argument in its lower half becomes another name for it.
    fn receive_upper_half(&mut self, entry: &mut Entry, register: RegId) -> Part {
        let lower =
            entry.iter().position(|it| matches!(*it, Operand::FixedDef(_, other) if other == register));
        let lower = lower.and_then(|at| entry.remove(at).defined());
        let whole = self.receive_register(entry, register, Ty::F64, Extension::NONE, 0);
        if let Some(lower) = lower {
            self.legaliser.host.mir.alias(lower, self.legaliser.graph[whole].vreg());
        }
        halves::half(self.legaliser.graph, whole, true)
    }

    /// It is used where it lies, unless part of it came in registers or the stack isn't aligned enough.
    pub(crate) fn receive_byval(
        &mut self,
        entry: &mut Entry,
        leaf: &Leaf,
        attributes: &ParamAttributes,
    ) -> Address {
        let ((size, align), location) = (self.byval_layout(attributes), leaf.location);
        let on_stack = self.incoming_area(location.stack as i64);
        if location.registers.is_empty() && on_stack.align >= align {
            return on_stack;
        }
        let word = u64::from(location.carrier.bytes());
        let copy = self.legaliser.temporary(location.pieces * word, align.max(word));
        let receive =
            |&register| self.receive_register(entry, register, location.carrier, Extension::NONE, 0);
        let pieces: Parts = location.registers.iter().map(receive).collect();
        self.legaliser.store_pieces(&pieces, copy);
        let stored = pieces.len() as u64 * word;
        if size > stored {
            self.legaliser.copy_bytes(copy.at(stored), on_stack, size - stored);
        }
        copy
    }
}
