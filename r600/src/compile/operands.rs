//! Flattens the forms that the rules have folded into an instruction. What a form adds is read from its `sem`.

use codegen::mir::{Operand, SymbolId};
use dag_core::description::Form;
use dag_core::op::Op;
use dag_core::rule::Term;
use llvm_reader::{GlobalKind, ValueKind};
use smallvec::SmallVec;

use super::code::Input;
use super::import::{Failure, Frame, Importer};
use super::library::LOCAL_SPACE;
use crate::isa::selector_bits;
use crate::listing::{LOCAL_BYTES, Source};

/// The address space of constant buffer 0.
const FIRST_BUFFER: u8 = 8;

/// What the forms around a source do to it.
#[derive(Clone, Copy, Default)]
struct Wrapping {
    neg: bool,
    abs: bool,
    buffer: Option<u8>,
}

impl Wrapping {
    /// Peels a form from outside. Under `abs`, a negation is lost.
    fn peel(&mut self, form: &Form) {
        let mut term = form.sem.body.results.first();
        while let Some(Term::Node(node)) = term {
            match node.op {
                Op::FNeg => self.neg ^= !self.abs,
                Op::FAbs => self.abs = true,
                Op::Load => self.buffer = node.access.space.checked_sub(FIRST_BUFFER),
                _ => {}
            }
            term = node.operands.first();
        }
    }
}

impl Importer<'_, '_> {
    /// One for each value among the operands.
    pub fn sources(
        &mut self,
        frame: &Frame,
        operands: &[Operand],
    ) -> Result<SmallVec<[Source<Input>; 3]>, Failure> {
        let (mut sources, mut wrapping) = (SmallVec::new(), Wrapping::default());
        for &operand in operands {
            let place = match (operand, wrapping.buffer) {
                (Operand::Form(form), _) => {
                    let form = &self.machine.isa.description[form];
                    wrapping.peel(form);
                    let Some(bits) = selector_bits(form) else { continue };
                    Input::Bits(bits)
                }
                (Operand::Use(vreg), _) => Input::Var(frame.var(vreg)),
                (Operand::Imm(address), Some(buffer)) => Input::Cached { buffer, word: address as u32 / 4 },
                (Operand::Imm(bits), None) => Input::Bits(bits as u32),
                (Operand::Slot(slot), _) => Input::Var(frame.slots[slot.index()]),
                (Operand::Symbol { symbol, addend, .. }, _) => {
                    self.address(frame, symbol, addend as u32).map_err(|why| self.refuse(why))?
                }
                _ => continue,
            };
            let Wrapping { neg, abs, .. } = std::mem::take(&mut wrapping);
            sources.push(Source { place, neg, abs });
        }
        Ok(sources)
    }

    /// The same for operands that have no forms.
    pub fn inputs(&mut self, frame: &Frame, operands: &[Operand]) -> Result<Vec<Input>, Failure> {
        Ok(self.sources(frame, operands)?.iter().map(|source| source.place).collect())
    }

    fn address(&mut self, frame: &Frame, symbol: SymbolId, offset: u32) -> Result<Input, String> {
        let global = self.library.global(frame.callee, symbol).filter(|_| !frame.callee.is_routine);
        let (id, global) = global.ok_or("this needs an address that the hardware doesn't have")?;
        let (LOCAL_SPACE, &GlobalKind::Variable { ty, initializer: Some(value), .. }) =
            (global.address_space, &global.kind)
        else {
            self.library.keep(id)?;
            let (name, symbols) = (self.library.name(id), &mut self.code.symbols);
            let index = symbols.iter().position(|known| known == name).unwrap_or(symbols.len());
            symbols.extend((index == symbols.len()).then(|| name.into()));
            return Ok(Input::Address(index, offset));
        };
        if !matches!(value.kind, ValueKind::Undef | ValueKind::Poison) {
            return Err(format!(
                "`{}` is in local memory, which can't have a first value",
                global.name.escape_debug()
            ));
        }
        if !self.locals.contains_key(&id) {
            let types = &self.library.module().types;
            let start = global.align.unwrap_or(types.align_of(ty)).round_up(self.code.local_bytes.into());
            let end = start.saturating_add(types.size_of(ty));
            if end > LOCAL_BYTES.into() {
                return Err(format!("this takes local memory to {end} bytes, and a group has {LOCAL_BYTES}"));
            }
            self.code.local_bytes = end as u32;
            self.locals.insert(id, start as u32);
        }
        Ok(Input::Bits(self.locals[&id].wrapping_add(offset)))
    }
}
