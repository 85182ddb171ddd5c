//! The `va_arg` instruction, worked out from the fields of the convention's `va_list`.

use dag_core::description::{SaveArea, VaBase, VaField};
use dag_core::op::Op;
use llvm_reader::{self as ir, ParamAttributes};

use super::variadic::fields;
use crate::abi::Location;
use crate::calls::Leaf;
use crate::legalise::{Address, Extension, Part, Upper};
use crate::translate::Translator;

impl Translator<'_> {
    pub(crate) fn va_arg(&mut self, inst: &ir::Inst, list: ir::Value) {
        let list = self.get_part(list);
        let mut values = smallvec::SmallVec::new();
        for (ty, _) in self.legaliser.leaves(inst.ty) {
            // With no argument before it, a value gets registers if any of its kind can.
            let mut assigner = self.calls().own_assigner(true);
            let leaf = self.calls().place_argument(&mut assigner, ty, &ParamAttributes::default(), true)[0];
            let Some(address) = self.next_unnamed(list, &leaf) else {
                self.legaliser.unsupported("`va_arg` on this target's kind of `va_list`");
                let zero = self.legaliser.zero(inst.ty);
                return self.set_result(zero);
            };
            let location = leaf.location;
            let pieces = self.legaliser.load_pieces(location.carrier, location.pieces, address);
            values.push(if location.indirect {
                self.legaliser.load(ty, Address::new(pieces[0], self.legaliser.stack_align_of(ty)))
            } else {
                self.legaliser.assemble(ty, location.carrier, pieces, Extension::NONE)
            });
        }
        let value = self.legaliser.unflatten(inst.ty, values);
        self.set_result(value);
    }

    /// Steps over the next argument, and gives its address.
    fn next_unnamed(&mut self, list: Part, leaf: &Leaf) -> Option<Address> {
        let (convention, location) = (self.listing_convention(), leaf.location);
        let stack_field = fields(convention).find(|(field, _)| field.base == VaBase::StackArguments)?;
        let (slot, size) =
            (u64::from(convention.slot), location.pieces * u64::from(location.carrier.bytes()));
        let natural = if location.carrier.is_vector() { location.carrier.bytes().into() } else { 1 };
        let align = if location.indirect {
            slot
        } else {
            self.legaliser.stack_align_of(leaf.ty).max(natural).max(slot)
        };
        let unaligned = self.load_field(list, stack_field, Upper::Zero);
        let mut address = unaligned;
        if align > slot {
            let beyond = self.legaliser.op_imm(Op::Add, address, i128::from(align) - 1);
            address = self.legaliser.op_imm(Op::And, beyond, -i128::from(align));
        }
        let mut next = self.legaliser.op_imm(Op::Add, address, size.next_multiple_of(slot).into());
        let mut found = Address::new(address, align).at(self.padding(slot, size));
        let is_saved = location.cursor.is_some_and(|cursor| convention.variadic_save.contains(&cursor));
        if is_saved && convention.save_area == SaveArea::Separate {
            let (fits, saved) = self.next_saved(list, &location)?;
            let (align, [saved, on_stack]) =
                (found.align.min(saved.align), [saved, found].map(|it| self.legaliser.pointer_to(it)));
            found = Address::new(self.legaliser.choose(fits, saved, on_stack), align);
            next = self.legaliser.choose(fits, unaligned, next);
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
        let assigner = self.calls().own_assigner(true);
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
            let beyond = self.legaliser.op_imm(Op::Add, start, step - 1);
            start = self.legaliser.op_imm(Op::And, beyond, -step);
        }
        let after = self.legaliser.op_imm(Op::Add, start, unit * i128::from(location.pieces));
        let fits = self.legaliser.op_imm(at_most, after, last);
        let otherwise = if location.exhausts {
            self.legaliser.constant(self.legaliser.pointer, last as u128)
        } else {
            before
        };
        let after = self.legaliser.choose(fits, after, otherwise);
        self.store_field(list, counter, after);

        let offset = self.legaliser.op_imm(Op::Mul, start, bytes / unit);
        let address = self.legaliser.op(Op::Add, base, offset);
        let address =
            self.legaliser.op_imm(Op::Add, address, i128::from(end) - origin - last * (bytes / unit));
        let padding = self.padding(bytes as u64, location.pieces * u64::from(location.carrier.bytes()));
        Some((
            fits,
            Address::new(address, (bytes as u64).min(self.description.frame.align.into())).at(padding),
        ))
    }

    /// As wide as a pointer.
    fn load_field(&mut self, list: Part, (field, at): (&VaField, u64), upper: Upper) -> Part {
        let value = self.legaliser.load(ir::Type::int(field.ty.bits()), self.list_at(list).at(at));
        self.legaliser.int_cast(&value, self.legaliser.pointer_type(), upper).part()
    }
}
