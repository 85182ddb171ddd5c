//! The names within a function: parameters, results and blocks, which share one name space.

use super::Cursor;
use super::body::BodyParser;
use crate::error::Fallible;
use crate::ir::names::Name;
use crate::ir::pool::push;
use crate::ir::scratch::{Label, Slot, Use};
use crate::{BlockId, GlobalId, Id, InstId, Local, LocalId, Type, Value, ValueKind};

impl<'src> BodyParser<'_, 'src> {
    #[inline(never)]
    pub(super) fn typed_value(&mut self) -> Fallible<Value> {
        self.usual_typed_value().map_or_else(|| self.any_typed_value(), Ok)
    }

    #[inline(never)]
    fn any_typed_value(&mut self) -> Fallible<Value> {
        let ty = self.value_type()?;
        self.any_value(ty)
    }

    /// An operand of the instruction being read.
    #[inline(never)]
    pub(super) fn value(&mut self, ty: Type) -> Fallible<Value> {
        self.usual_value(ty, self.at).map_or_else(|| self.any_value(ty), Ok)
    }

    #[inline(never)]
    fn any_value(&mut self, ty: Type) -> Fallible<Value> {
        if self.peek() != b'%' {
            return self.constant(ty);
        }
        let (start, id) = (self.at, self.local(ty)?);
        self.note_use(id, start);
        Ok(Value { ty, kind: ValueKind::Local(id) })
    }

    #[inline(always)]
    pub(super) fn note_use(&mut self, id: LocalId, offset: usize) {
        let local = &mut self.locals[id.index()];
        local.uses += 1;
        // What is defined earlier in the same block needs no further check, and neither does a parameter.
        let needs_check = match local.inst {
            Some(_) => local.block != self.block,
            None => id.index() >= self.function.params.len(),
        };
        if needs_check {
            let user = InstId::new(self.insts.len());
            self.scratch.notes.uses.push(Use { local: id, block: self.block, user, offset: offset as u32 });
        }
    }

    /// An operand whose use is not counted or checked here: that of a phi or a debug record.
    pub(super) fn unchecked_value(&mut self, ty: Type) -> Fallible<Value> {
        if self.peek() == b'%' {
            Ok(Value { ty, kind: ValueKind::Local(self.local(ty)?) })
        } else {
            self.constant(ty)
        }
    }

    #[inline(always)]
    fn local(&mut self, ty: Type) -> Fallible<LocalId> {
        let start = self.at;
        let name = self.name()?;
        let slot = self.scratch.names.slot(name);
        match *slot {
            Some(Slot::Local(id)) if self.locals[id.index()].ty == ty => Ok(id),
            Some(Slot::Local(id)) => Err(self.wrong_type(start, self.locals[id.index()].ty, ty)),
            Some(Slot::Label(_)) => Err(self.wrong_type(start, Type::LABEL, ty)),
            None => {
                let id = push(self.locals, Local { ty, inst: None, block: self.block, uses: 0 });
                *slot = Some(Slot::Local(id));
                self.scratch.undefined.push(Some(start as u32));
                Ok(id)
            }
        }
    }

    /// Gives what has no name the next number, and checks that numbers rise.
    #[inline(always)]
    fn number_or(&mut self, name: Option<Name<'src>>, start: usize) -> Fallible<Name<'src>> {
        let name = name.unwrap_or(Name::Number(self.next_number));
        if let Name::Number(number) = name {
            if number < self.next_number {
                let complaint = format!("is out of order: the next free number is {}", self.next_number);
                return Err(self
                    .token_error(start, &complaint)
                    .help("parameters, blocks and results without a name each take a number too"));
            }
            self.next_number = number.saturating_add(1);
        }
        Ok(name)
    }

    #[inline(always)]
    pub(super) fn define_local(
        &mut self,
        name: Option<Name<'src>>,
        ty: Type,
        inst: Option<InstId>,
        start: usize,
    ) -> Fallible<LocalId> {
        let name = self.number_or(name, start)?;
        let local = Local { ty, inst, block: self.block, uses: 0 };
        let slot = self.scratch.names.slot(name);
        match *slot {
            None => {
                let id = push(self.locals, local);
                *slot = Some(Slot::Local(id));
                self.scratch.undefined.push(None);
                Ok(id)
            }
            Some(Slot::Local(id)) => {
                let first_use =
                    self.scratch.undefined[id.index()].take().ok_or_else(|| self.defined_twice(start))?;
                let expected = self.locals[id.index()];
                if expected.ty != ty {
                    return Err(self.wrong_type(first_use as usize, ty, expected.ty));
                }
                self.locals[id.index()] = Local { uses: expected.uses, ..local };
                Ok(id)
            }
            Some(Slot::Label(_)) => Err(self.token_error(start, NAMES_BOTH)),
        }
    }

    pub(super) fn define_parameters(&mut self) -> Fallible<()> {
        for param in &self.function.params {
            let start = param.name_offset.map(|offset| offset as usize);
            let name = start.map(|start| Cursor::new(self.source, start).name()).transpose()?;
            self.define_local(name, param.ty, None, start.unwrap_or(self.at))?;
        }
        Ok(())
    }

    /// `label %name`
    #[inline]
    pub(super) fn typed_label(&mut self) -> Fallible<BlockId> {
        if !self.eat_phrase(b"label ") {
            self.expect_word("label")?;
        }
        self.label()
    }

    /// Until the verifier renumbers them, the block ids in instructions are ids of labels.
    pub(super) fn label(&mut self) -> Fallible<BlockId> {
        let start = self.at;
        let name = match self.usual_name() {
            Some(number) => Name::Number(number),
            None => self.name_after(b'%', "the name of a block")?,
        };
        self.mention_label(name, start).map(|label| BlockId::new(label.index()))
    }

    #[inline(always)]
    fn mention_label(&mut self, name: Name<'src>, start: usize) -> Fallible<Id<Label>> {
        let labels = &mut self.scratch.notes.labels;
        match *self
            .scratch
            .names
            .slot(name)
            .get_or_insert_with(|| Slot::Label(push(labels, Label::UsedAt(start as u32))))
        {
            Slot::Label(label) => Ok(label),
            Slot::Local(_) => Err(self.token_error(start, NAMES_BOTH)),
        }
    }

    pub(super) fn define_block(&mut self, name: Option<Name<'src>>, start: usize) -> Fallible<()> {
        let name = self.number_or(name, start)?;
        let label = self.mention_label(name, start)?;
        match std::mem::replace(&mut self.scratch.notes.labels[label.index()], Label::Defined(self.block)) {
            Label::UsedAt(_) => Ok(()),
            Label::Defined(_) => Err(self.defined_twice(start)),
        }
    }

    pub(super) fn check_all_defined(&self) -> Fallible<()> {
        let labels = self.scratch.notes.labels.iter().filter_map(|label| match *label {
            Label::UsedAt(offset) => Some(offset),
            Label::Defined(_) => None,
        });
        let first = self.scratch.undefined.iter().flatten().copied().chain(labels).min();
        first.map_or(Ok(()), |offset| Err(self.undefined(offset as usize)))
    }

    pub(super) fn mark_taken_addresses(&mut self, function: GlobalId) -> Fallible<()> {
        for (name, &address) in self.module.symbols.block_addresses.get(&function).into_iter().flatten() {
            let block = match self.scratch.names.get(name) {
                Some(Slot::Label(label)) => self.scratch.notes.labels[label.index()].block(),
                _ => None,
            };
            let offset = self.module.block_addresses[address.index()].offset as usize;
            let block = block.filter(|block| block.index() != 0);
            let block = block.ok_or_else(|| {
                self.token_error(offset, "must be a block of that function, other than the entry")
            })?;
            self.blocks[block.index()].address = Some(address);
        }
        Ok(())
    }
}

const NAMES_BOTH: &str = "is used both as a value and as a block";
