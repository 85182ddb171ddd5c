//! The arguments of the function that is being built.

use dag_core::graph::Facts;
use dag_core::id::RegId;
use dag_core::ty::Ty;
use llvm_reader::{self as ir, ParamAttributes, ParamFlags};
use smallvec::SmallVec;

use super::pieces::side_by_side;
use super::signature::{Leaf, Share};
use super::{Extension, halves};
use crate::build::{Address, Builder, Part, Parts, Upper, Val};
use machine::mir::{Opcode, Operand};

/// The operands of the function's first instruction.
pub(super) type Entry = SmallVec<[Operand; 8]>;

impl<'a> Builder<'a> {
    pub(crate) fn receive_arguments(&mut self) {
        let function = self.function;
        self.tables.transfers.clear();
        if !self.description.capabilities.has_conventions {
            return self.receive_parts();
        }
        let convention = self.convention_index(function.convention);
        self.mir.convention = convention;
        let mut assigner = self.assigner(convention, function.variadic);
        let mut entry = Entry::new();
        if let Some(results) = self.own_results() {
            self.check_places(&results, Some(self.global));
        } else {
            let leaf = self.place_result_pointer(&mut assigner);
            let pointer = self.receive(&mut entry, &leaf).part();
            self.received.result_pointer = Some(self.hold_part(pointer));
        }
        for (index, param) in function.params.iter().enumerate() {
            let (local, flags) = (ir::LocalId::new(index), param.attributes.flags);
            let leaves = self.place_argument(&mut assigner, param.ty, &param.attributes, false);
            self.check_places(&leaves, Some(self.global));
            let is_returned = flags.contains(ParamFlags::SRET)
                && function.return_type == ir::Type::VOID
                && assigner.convention().returns_hidden_pointer;
            if !self.is_used(local) && !is_returned {
                continue;
            }
            let value = if flags.contains(ParamFlags::BYVAL) && !leaves[0].location.indirect {
                let address = self.receive_byval(&mut entry, &leaves[0], &param.attributes);
                Val { ty: param.ty, ..self.pointer_value(address) }
            } else if flags.contains(ParamFlags::BYVAL) {
                self.receive_pieces(&mut entry, &leaves[0], param.ty)
            } else if leaves.first().is_some_and(|leaf| leaf.share == Share::Image) {
                self.receive_image(&mut entry, param.ty, &leaves)
            } else {
                let values = leaves.iter().map(|leaf| self.receive(&mut entry, leaf)).collect();
                self.unflatten(param.ty, values)
            };
            if is_returned {
                self.received.result_pointer = Some(self.hold_part(value.part()));
            }
            self.set(local, value);
        }
        self.mir.incoming_size = assigner.stack_size();
        if function.variadic {
            self.receive_unnamed(&mut entry, &assigner);
        }
        self.mir.push(Opcode::Entry, entry);
    }

    pub(super) fn receive_register(
        &mut self,
        entry: &mut Entry,
        register: RegId,
        ty: Ty,
        extension: Extension,
        bits: u32,
    ) -> Part {
        let vreg = self.new_register(ty);
        entry.push(Operand::FixedDef(vreg, register));
        let facts = match extension.upper {
            _ if extension.bits < ty.bits() => Facts::default(),
            Upper::Zero => Facts::of_range(ty.bits(), 0, (1 << bits) - 1),
            Upper::Sign => Facts::of_range(ty.bits(), -1 << (bits - 1), (1 << (bits - 1)) - 1),
            Upper::Any => Facts::default(),
        };
        self.set_facts(vreg, facts);
        self.graph.input(ty, vreg, facts)
    }

    pub(super) fn receive(&mut self, entry: &mut Entry, leaf: &Leaf) -> Val {
        if !leaf.location.indirect {
            return self.receive_pieces(entry, leaf, leaf.ty);
        }
        let pointer = self.receive_pieces(entry, leaf, self.pointer_type()).part();
        self.load(leaf.ty, Address::new(pointer, self.stack_align_of(leaf.ty)))
    }

    fn receive_pieces(&mut self, entry: &mut Entry, leaf: &Leaf, ty: ir::Type) -> Val {
        let Leaf { location, extension, .. } = *leaf;
        if location.upper_half {
            let half = self.receive_upper_half(entry, location.registers[0]);
            return self.assemble(ty, location.carrier, Parts::from_elem(half, 1), extension);
        }
        let bits = self.bits(ty);
        let receive = |&register| self.receive_register(entry, register, location.carrier, extension, bits);
        let mut pieces: Parts = location.registers.iter().map(receive).collect();
        if location.stack_pieces() > 0 {
            let address = self.incoming_area(location.stack as i64);
            pieces.extend(self.load_pieces(location.carrier, location.stack_pieces(), address));
        }
        self.assemble(ty, location.carrier, pieces, extension)
    }

    /// The register is received once, whole, and the argument in its lower half becomes another name for it.
    fn receive_upper_half(&mut self, entry: &mut Entry, register: RegId) -> Part {
        let lower =
            entry.iter().position(|it| matches!(*it, Operand::FixedDef(_, other) if other == register));
        let lower = lower.and_then(|at| entry.remove(at).defined());
        let whole = self.receive_register(entry, register, Ty::F64, Extension::NONE, 0);
        if let Some(lower) = lower {
            self.mir.alias(lower, self.graph[whole].vreg());
        }
        halves::half(self.graph, whole, true)
    }

    pub(super) fn load_pieces(&mut self, carrier: Ty, count: u64, address: Address) -> Parts {
        let at = |index| address.at(index * u64::from(carrier.bytes()));
        (0..count).map(|index| self.load(side_by_side(carrier, 1), at(index)).part()).collect()
    }

    pub(super) fn store_pieces(&mut self, pieces: &[Part], address: Address) {
        for (index, &piece) in pieces.iter().enumerate() {
            let ty = self.ty(piece);
            let value = Val::single(side_by_side(ty, 1), piece, Upper::Any);
            self.store(&value, address.at(index as u64 * u64::from(ty.bytes())));
        }
    }

    /// It is used where it lies, unless part of it came in registers or the stack isn't aligned enough.
    fn receive_byval(&mut self, entry: &mut Entry, leaf: &Leaf, attributes: &ParamAttributes) -> Address {
        let ((size, align), location) = (self.byval_layout(attributes), leaf.location);
        let on_stack = self.incoming_area(location.stack as i64);
        if location.registers.is_empty() && on_stack.align >= align {
            return on_stack;
        }
        let word = u64::from(location.carrier.bytes());
        let copy = self.temporary(location.pieces * word, align.max(word));
        let receive =
            |&register| self.receive_register(entry, register, location.carrier, Extension::NONE, 0);
        let pieces: Parts = location.registers.iter().map(receive).collect();
        self.store_pieces(&pieces, copy);
        let stored = pieces.len() as u64 * word;
        if size > stored {
            self.copy_bytes(copy.at(stored), on_stack, size - stored);
        }
        copy
    }
}
