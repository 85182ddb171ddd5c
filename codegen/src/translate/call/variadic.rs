//! Unnamed arguments: saving them on entry, `va_start` and `va_copy`.

use dag_core::description::{Convention, SaveArea, VaBase, VaField};
use dag_core::id::CursorId;
use dag_core::op::Op;
use dag_core::ty::Ty;
use llvm_reader as ir;
use machine::mir::ValueLocation;

use crate::abi::{Assigner, register_type};
use crate::calls::Entry;
use crate::legalise::{Address, Extension, Part, Upper};
use crate::translate::Translator;

/// The value that `va_start` gives a field.
#[derive(Clone, Copy)]
pub(super) struct Start {
    base: Option<ValueLocation>,
    offset: i128,
}

/// The fields of a `va_list`, laid out as C does, with their offsets.
pub(super) fn fields(convention: &Convention) -> impl Iterator<Item = (&VaField, u64)> {
    convention.va_list.iter().scan(0, |end: &mut u32, field| {
        let offset = end.next_multiple_of(field.ty.bytes());
        *end = offset + field.ty.bytes();
        Some((field, offset.into()))
    })
}

impl<'a> Translator<'a> {
    /// The cursors that are saved, each with its registers' type and its end in the save area.
    pub(super) fn save_area(
        &self,
        convention: &'a Convention,
    ) -> impl Iterator<Item = (CursorId, Ty, u64)> + use<'a> {
        let description = self.description;
        convention.variadic_save.iter().scan(0, move |end: &mut u64, &cursor| {
            let ty = register_type(description, cursor)?;
            let bytes = u64::from(ty.bytes());
            *end = end.next_multiple_of(bytes) + bytes * description[cursor].registers.len() as u64;
            Some((cursor, ty, *end))
        })
    }

    pub(super) fn receive_unnamed(&mut self, entry: &mut Entry, named: &Assigner<'a>) {
        let (convention, insts) = (named.convention(), &self.body.insts);
        let starts = insts
            .iter()
            .any(|inst| self.intrinsic_called_by(inst).is_some_and(|n| n.starts_with("llvm.va_start")));
        let forwards = insts.iter().any(|inst| inst.flags.contains(ir::Flags::MUSTTAIL));
        if !starts && !forwards {
            return;
        }
        let size = self.save_area(convention).last().map_or(0, |(.., end)| end);
        let area = match convention.save_area {
            SaveArea::Separate => self.legaliser.temporary(size, self.description.frame.align.into()),
            SaveArea::Adjacent => self.calls().incoming_area(i64::from(convention.home_area) - size as i64),
        };
        let mut unnamed = self.calls().incoming_area(named.stack_size() as i64);
        for (cursor, ty, end) in self.save_area(convention) {
            if self.legaliser.restrictions.forbids(ty) {
                continue;
            }
            let unused = &self.description[cursor].registers[named.taken(cursor)..];
            let first = area.at(end - unused.len() as u64 * u64::from(ty.bytes()));
            let receive = |&register| self.calls().receive_register(entry, register, ty, Extension::NONE, 0);
            let parts: Vec<Part> = unused.iter().map(receive).collect();
            if starts {
                self.legaliser.store_pieces(&parts, first);
            }
            for (&register, part) in unused.iter().zip(parts).filter(|_| forwards) {
                let held = self.hold_part(part);
                self.received.forwarded.push((register, held));
            }
            if convention.save_area == SaveArea::Adjacent && !unused.is_empty() {
                unnamed = first;
            }
        }
        if let Some((_, register)) = convention.count.filter(|_| forwards) {
            let boolean = self.legaliser.boolean;
            let count = self.calls().receive_register(entry, register, boolean, Extension::NONE, 0);
            let held = self.hold_part(count);
            self.received.forwarded.push((register, held));
        }
        for field in &convention.va_list {
            let base = match field.base {
                VaBase::None => None,
                VaBase::StackArguments => Some(unnamed),
                VaBase::SaveArea => Some(area),
            };
            let offset = named.evaluate(&field.offset, None).unwrap_or(0);
            let offset = offset + base.map_or(0, |base| i128::from(base.offset));
            let base = base.map(|base| self.hold_part(base.base));
            self.received.va_list.push(Start { base, offset });
        }
    }

    /// The convention whose `va_list` this function uses.
    pub(super) fn listing_convention(&mut self) -> &'a Convention {
        let convention = &self.description.conventions[usize::from(self.legaliser.host.mir.convention)];
        if convention.va_list.is_empty() {
            self.legaliser.unsupported("a `va_list` under this calling convention");
        }
        convention
    }

    pub(super) fn list_at(&self, list: Part) -> Address {
        Address::new(list, self.legaliser.pointer.bytes().into())
    }

    pub(crate) fn va_start(&mut self, list: ir::Value) {
        let list = self.get_part(list);
        if !self.function.variadic {
            return self.legaliser.fail("`llvm.va_start` needs a function that takes `...`");
        }
        for (index, (field, at)) in fields(self.listing_convention()).enumerate() {
            let Start { base, offset } = self.received.va_list[index];
            let base = base
                .map(|base| self.fetch_part(base))
                .unwrap_or_else(|| self.legaliser.constant(self.legaliser.pointer, 0));
            let value = self.legaliser.op_imm(Op::Add, base, offset);
            self.store_field(list, (field, at), value);
        }
    }

    pub(crate) fn va_copy(&mut self, to: ir::Value, from: ir::Value) {
        let (to, from) = (self.get_part(to), self.get_part(from));
        let end =
            fields(self.listing_convention()).last().map_or(0, |(field, at)| at as u32 + field.ty.bytes());
        self.legaliser.copy_bytes(self.list_at(to), self.list_at(from), end.into());
    }

    pub(super) fn store_field(&mut self, list: Part, (field, at): (&VaField, u64), value: Part) {
        let value = self.legaliser.pointer_value(Address::new(value, 1));
        let value = self.legaliser.int_cast(&value, ir::Type::int(field.ty.bits()), Upper::Sign);
        self.legaliser.store(&value, self.list_at(list).at(at));
    }
}
