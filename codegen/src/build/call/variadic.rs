//! Unnamed arguments: saving them on entry, `va_start`, `va_copy` and `va_arg`.

use dag_core::description::{Convention, SaveArea, VaBase, VaField};
use dag_core::id::CursorId;
use dag_core::op::Op;
use dag_core::ty::Ty;
use llvm_reader::{self as ir, ParamAttributes};

use super::Extension;
use super::incoming::Entry;
use super::signature::Leaf;
use crate::abi::{Assigner, Location, register_type};
use crate::build::{Address, Builder, HeldPart, Part, Upper};

/// The value that `va_start` gives a field.
#[derive(Clone, Copy)]
pub(super) struct Start {
    base: Option<HeldPart>,
    offset: i128,
}

/// The fields of a `va_list`, laid out as C does, with their offsets.
fn fields(convention: &Convention) -> impl Iterator<Item = (&VaField, u64)> {
    convention.va_list.iter().scan(0, |end: &mut u32, field| {
        let offset = end.next_multiple_of(field.ty.bytes());
        *end = offset + field.ty.bytes();
        Some((field, offset.into()))
    })
}

impl<'a> Builder<'a> {
    /// The cursors that are saved, each with its registers' type and its end in the save area.
    fn save_area(&self, convention: &'a Convention) -> impl Iterator<Item = (CursorId, Ty, u64)> + use<'a> {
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
            SaveArea::Separate => self.temporary(size, self.description.frame.align.into()),
            SaveArea::Adjacent => self.incoming_area(i64::from(convention.home_area) - size as i64),
        };
        let mut unnamed = self.incoming_area(named.stack_size() as i64);
        for (cursor, ty, end) in self.save_area(convention) {
            let unused = &self.description[cursor].registers[named.taken(cursor)..];
            let first = area.at(end - unused.len() as u64 * u64::from(ty.bytes()));
            let receive = |&register| self.receive_register(entry, register, ty, Extension::NONE, 0);
            let parts: Vec<Part> = unused.iter().map(receive).collect();
            if starts {
                self.store_pieces(&parts, first);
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
            let count = self.receive_register(entry, register, self.boolean, Extension::NONE, 0);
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
    fn listing_convention(&mut self) -> &'a Convention {
        let convention = self.convention(self.mir.convention);
        if convention.va_list.is_empty() {
            self.unsupported("a `va_list` under this calling convention");
        }
        convention
    }

    fn list_at(&self, list: Part) -> Address {
        Address::new(list, self.pointer.bytes().into())
    }

    pub(crate) fn va_start(&mut self, list: ir::Value) {
        let list = self.get_part(list);
        if !self.function.variadic {
            return self.fail("`llvm.va_start` needs a function that takes `...`");
        }
        for (index, (field, at)) in fields(self.listing_convention()).enumerate() {
            let Start { base, offset } = self.received.va_list[index];
            let base =
                base.map(|base| self.fetch_part(base)).unwrap_or_else(|| self.constant(self.pointer, 0));
            let value = self.op_imm(Op::Add, base, offset);
            self.store_field(list, (field, at), value);
        }
    }

    pub(crate) fn va_copy(&mut self, to: ir::Value, from: ir::Value) {
        let (to, from) = (self.get_part(to), self.get_part(from));
        let end =
            fields(self.listing_convention()).last().map_or(0, |(field, at)| at as u32 + field.ty.bytes());
        self.copy_bytes(self.list_at(to), self.list_at(from), end.into());
    }

    /// As wide as a pointer.
    fn load_field(&mut self, list: Part, (field, at): (&VaField, u64), upper: Upper) -> Part {
        let value = self.load(ir::Type::int(field.ty.bits()), self.list_at(list).at(at));
        self.int_cast(&value, self.pointer_type(), upper).part()
    }

    fn store_field(&mut self, list: Part, (field, at): (&VaField, u64), value: Part) {
        let value = self.pointer_value(Address::new(value, 1));
        let value = self.int_cast(&value, ir::Type::int(field.ty.bits()), Upper::Sign);
        self.store(&value, self.list_at(list).at(at));
    }

    pub(crate) fn va_arg(&mut self, inst: &ir::Inst, list: ir::Value) {
        let list = self.get_part(list);
        let mut values = smallvec::SmallVec::new();
        for (ty, _) in self.leaves(inst.ty) {
            // With no argument before it, a value gets registers if any of its kind can.
            let mut assigner = self.assigner(self.mir.convention, true);
            let leaf = self.place_argument(&mut assigner, ty, &ParamAttributes::default(), true)[0];
            let Some(address) = self.next_unnamed(list, &leaf) else {
                self.unsupported("`va_arg` on this target's kind of `va_list`");
                let zero = self.zero(inst.ty);
                return self.set_result(zero);
            };
            let location = leaf.location;
            let pieces = self.load_pieces(location.carrier, location.pieces, address);
            values.push(if location.indirect {
                self.load(ty, Address::new(pieces[0], self.stack_align_of(ty)))
            } else {
                self.assemble(ty, location.carrier, pieces, Extension::NONE)
            });
        }
        let value = self.unflatten(inst.ty, values);
        self.set_result(value);
    }

    /// Steps over the next argument, and gives its address.
    fn next_unnamed(&mut self, list: Part, leaf: &Leaf) -> Option<Address> {
        let (convention, location) = (self.listing_convention(), leaf.location);
        let stack_field = fields(convention).find(|(field, _)| field.base == VaBase::StackArguments)?;
        let (slot, size) =
            (u64::from(convention.slot), location.pieces * u64::from(location.carrier.bytes()));
        let natural = if location.carrier.is_vector() { location.carrier.bytes().into() } else { 1 };
        let align =
            if location.indirect { slot } else { self.stack_align_of(leaf.ty).max(natural).max(slot) };
        let unaligned = self.load_field(list, stack_field, Upper::Zero);
        let mut address = unaligned;
        if align > slot {
            let beyond = self.op_imm(Op::Add, address, i128::from(align) - 1);
            address = self.op_imm(Op::And, beyond, -i128::from(align));
        }
        let mut next = self.op_imm(Op::Add, address, size.next_multiple_of(slot).into());
        let mut found = Address::new(address, align).at(self.padding(slot, size));
        let is_saved = location.cursor.is_some_and(|cursor| convention.variadic_save.contains(&cursor));
        if is_saved && convention.save_area == SaveArea::Separate {
            let (fits, saved) = self.next_saved(list, &location)?;
            let (align, [saved, on_stack]) =
                (found.align.min(saved.align), [saved, found].map(|it| self.pointer_to(it)));
            found = Address::new(self.choose(fits, saved, on_stack), align);
            next = self.choose(fits, unaligned, next);
        }
        self.store_field(list, stack_field, next);
        Some(found)
    }

    /// The bytes that precede a value of `size` in a place of `room`.
    fn padding(&self, room: u64, size: u64) -> u64 {
        if self.description.big_endian { room.saturating_sub(size) } else { 0 }
    }

    /// Steps over the next argument's registers in the save area. Gives whether it is there, and where that is.
    fn next_saved(&mut self, list: Part, location: &Location) -> Option<(Part, Address)> {
        let convention = self.listing_convention();
        let (cursor, register, end) =
            self.save_area(convention).find(|&(cursor, ..)| Some(cursor) == location.cursor)?;
        let field =
            |base, cursor| fields(convention).find(|(field, _)| (field.base, field.cursor) == (base, cursor));
        let counter = field(VaBase::None, Some(cursor))?;
        let area = field(VaBase::SaveArea, Some(cursor)).or(field(VaBase::SaveArea, None))?;

        // The counter goes from `first` to `last`, by `unit` for each register.
        let assigner = self.assigner(self.mir.convention, true);
        let at = |field: &VaField, taken| assigner.after(cursor, taken).evaluate(&field.offset, None);
        let (count, bytes) = (self.description[cursor].registers.len() as u8, i128::from(register.bytes()));
        let (first, last, origin) = (at(counter.0, 0)?, at(counter.0, count)?, at(area.0, 0)?);
        let unit = at(counter.0, 1)?.checked_sub(first).filter(|&unit| unit > 0 && bytes % unit == 0)?;
        let step = unit * i128::from(location.step);
        let is_regular = (0..=count).all(|taken| {
            at(counter.0, taken) == first.checked_add(unit * i128::from(taken))
                && at(area.0, taken) == Some(origin)
        });
        if !is_regular || location.step > 1 && first % step != 0 || i32::try_from(first | origin).is_err() {
            return None;
        }

        let (upper, at_most) = if first < 0 { (Upper::Sign, Op::Sle) } else { (Upper::Zero, Op::Ule) };
        let (base, before) =
            (self.load_field(list, area, Upper::Zero), self.load_field(list, counter, upper));
        let mut start = before;
        if location.step > 1 {
            let beyond = self.op_imm(Op::Add, start, step - 1);
            start = self.op_imm(Op::And, beyond, -step);
        }
        let after = self.op_imm(Op::Add, start, unit * i128::from(location.pieces));
        let fits = self.op_imm(at_most, after, last);
        let otherwise = if location.exhausts { self.constant(self.pointer, last as u128) } else { before };
        let after = self.choose(fits, after, otherwise);
        self.store_field(list, counter, after);

        let offset = self.op_imm(Op::Mul, start, bytes / unit);
        let address = self.op(Op::Add, base, offset);
        let address = self.op_imm(Op::Add, address, i128::from(end) - origin - last * (bytes / unit));
        let padding = self.padding(bytes as u64, location.pieces * u64::from(location.carrier.bytes()));
        Some((
            fits,
            Address::new(address, (bytes as u64).min(self.description.frame.align.into())).at(padding),
        ))
    }
}
