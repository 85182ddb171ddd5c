//! The instructions for single operations, which `-O0` selects once and then copies.
//!
//! A *stencil* is what the legaliser and the target's rules make of a graph that has one operation, with holes for its
//! registers, and perhaps for a symbol, a label and the offset of an address. So it has no rules of its own. It depends on
//! nothing but its key, and so the output is the same whichever thread has met that before.

mod key;
mod learn;

use dag_core::Mode;
use dag_core::id::{BlockId, ClassId, EntryValueId, FormId, SlotId, SymbolId, VReg};
use dag_core::ty::Ty;
use machine::mir::{Function, LocalSymbol, Opcode, Operand, Run, Slot};
use machine::target::TargetMachine;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(crate) use self::key::*;
use self::learn::Learner;
use crate::Unit;
use crate::legalise::Upper;

/// It stands in a stencil for the symbol that is put in later.
const SYMBOL_HOLE: SymbolId = SymbolId(Function::FIRST_LOCAL_SYMBOL - 1);

/// Those of one module, since its data layout and its symbols have a say in them.
#[derive(Default)]
pub(crate) struct Stencils {
    /// That of the current function comes last.
    by_mode: Vec<Shelf>,
    all: Vec<Stencil>,
    learner: Option<Box<Learner>>,
}

/// The stencils for one mode. An operation has none if it can't be compiled, which the graph then reports.
#[derive(Default)]
struct Shelf {
    mode: Mode,
    operations: FxHashMap<PackedKey, Option<StencilId>>,
    transfers: FxHashMap<TransferKey, Option<StencilId>>,
}

dag_core::id! {
    StencilId(u32);
}

dag_core::index_by_id! { Stencils; StencilId => all: Stencil, }

/// Its virtual registers are numbered with the inputs first, then the entry values, and then its own.
pub(crate) struct Stencil {
    insts: SmallVec<[(Opcode, Run); 2]>,
    operands: Box<[Operand]>,
    /// Those of its own registers.
    classes: SmallVec<[ClassId; 4]>,
    results: SmallVec<[(VReg, Ty); 2]>,
    pub upper: Upper,
    /// If its first input is only ever the base in one of the frame's forms, the positions of those forms. An offset can
    /// be added there.
    addresses: Option<SmallVec<[u32; 2]>>,
    additions: Option<Box<Additions>>,
}

/// What a stencil adds to a function beside code.
#[derive(Default, PartialEq)]
struct Additions {
    entry_values: Vec<(EntryValueId, ClassId)>,
    slots: Vec<Slot>,
    symbols: Vec<LocalSymbol>,
    outgoing_size: u64,
}

/// What goes into a stencil beside its inputs.
#[derive(Clone, Copy, Default)]
pub(crate) enum Filling {
    #[default]
    Nothing,
    Symbol(SymbolId),
    Label(BlockId),
    /// An offset from the first input, or from a slot that takes its place. The stencil must [reach](Stencil::reaches) it.
    Offset(Option<SlotId>, i64),
}

impl Stencils {
    pub fn start_function(&mut self, mode: Mode) {
        let known = self.by_mode.iter().position(|shelf| shelf.mode == mode);
        let shelf = known.map_or_else(|| Shelf { mode, ..Shelf::default() }, |at| self.by_mode.remove(at));
        self.by_mode.push(shelf);
    }

    #[inline]
    pub fn of(&mut self, unit: &Unit, key: &Key) -> Option<StencilId> {
        let known = self.by_mode.last()?.operations.get(&key.packed()).copied();
        known.unwrap_or_else(|| self.learn(unit, key))
    }

    #[inline(never)]
    fn learn(&mut self, unit: &Unit, key: &Key) -> Option<StencilId> {
        let shelf = self.by_mode.last_mut()?;
        let id = add(&mut self.all, self.learner.get_or_insert_default().operation(unit, shelf.mode, key));
        *shelf.operations.entry(key.packed()).or_insert(id)
    }

    pub fn of_transfer(&mut self, unit: &Unit, key: &TransferKey) -> Option<StencilId> {
        let shelf = self.by_mode.last_mut()?;
        shelf.transfers.get(key).copied().unwrap_or_else(|| {
            let id = add(&mut self.all, self.learner.get_or_insert_default().transfer(unit, shelf.mode, key));
            *shelf.transfers.entry(key.clone()).or_insert(id)
        })
    }
}

fn add(all: &mut Vec<Stencil>, stencil: Option<Stencil>) -> Option<StencilId> {
    all.push(stencil?);
    Some(StencilId::new(all.len() - 1))
}

impl Stencil {
    /// Whether it can add this offset to its address, or take a slot for that.
    #[inline]
    pub fn reaches(&self, machine: &TargetMachine, offset: i64) -> bool {
        let holds = |&at: &u32| {
            let (form, own) = self.address(at);
            offset.checked_add(own).is_some_and(|sum| machine.form_reaching(form, sum).is_some())
        };
        self.addresses.as_ref().is_some_and(|addresses| addresses.iter().all(holds))
    }

    #[inline]
    fn address(&self, at: u32) -> (FormId, i64) {
        match self.operands[at as usize..][..3] {
            [Operand::Form(form), _, Operand::Imm(offset)] => (form, offset),
            _ => unreachable!("the frame's forms have a base and an offset"),
        }
    }

    /// The types of the registers that `copy` leaves.
    #[inline]
    pub fn result_types(&self) -> impl ExactSizeIterator<Item = Ty> {
        self.results.iter().map(|&(_, ty)| ty)
    }

    /// Adds the instructions to the current block. The inputs are `registers[first..]`, and the results replace them.
    pub fn copy(
        &self,
        machine: &TargetMachine,
        mir: &mut Function,
        registers: &mut Vec<VReg>,
        first: usize,
        filling: Filling,
    ) {
        let (first_slot, start) = (mir.slots.len() as u32, mir.operands.len());
        if let Some(additions) = &self.additions {
            registers.extend(additions.entry_values.iter().map(|&(id, class)| mir.entry_value(id, class)));
            mir.slots.extend_from_slice(&additions.slots);
            mir.reserve_outgoing(additions.outgoing_size);
        }
        self.classes.iter().for_each(|&class| registers.push(mir.new_vreg(class)));
        mir.operands.extend_from_slice(&self.operands);
        let (names, mut has_holes) = (&registers[first..], false);
        for operand in &mut mir.operands[start..] {
            match operand {
                Operand::Use(vreg)
                | Operand::FixedUse(vreg, _)
                | Operand::Def(vreg)
                | Operand::FixedDef(vreg, _) => *vreg = names[vreg.index()],
                other => {
                    has_holes |=
                        matches!(other, Operand::Symbol { .. } | Operand::Label(_) | Operand::Slot(_))
                }
            }
        }
        if has_holes {
            self.fill_holes(mir, start, first_slot, filling);
        }
        if let Filling::Offset(slot, offset) = filling {
            self.add_offset(machine, &mut mir.operands[start..], slot, offset);
        }
        for &(opcode, own) in &self.insts {
            mir.push_run(opcode, Run { start: start as u32 + own.start, end: start as u32 + own.end });
        }
        if let [(only, _)] = self.results[..] {
            registers[first] = registers[first + only.index()];
            return registers.truncate(first + 1);
        }
        let end = registers.len();
        self.results.iter().for_each(|(result, _)| registers.push(registers[first + result.index()]));
        registers.drain(first..end);
    }

    /// The stencil's operands have been copied to `start`, and its slots to `first_slot`.
    fn fill_holes(&self, mir: &mut Function, start: usize, first_slot: u32, filling: Filling) {
        for (at, &operand) in (start..).zip(&self.operands) {
            mir.operands[at] = match (operand, filling) {
                (Operand::Symbol { symbol: SYMBOL_HOLE, relocation, addend }, Filling::Symbol(symbol)) => {
                    Operand::Symbol { symbol, relocation, addend }
                }
                (Operand::Symbol { symbol, relocation, addend }, _)
                    if let Some(index) = symbol.0.checked_sub(Function::FIRST_LOCAL_SYMBOL)
                        && let Some(additions) = &self.additions =>
                {
                    Operand::Symbol {
                        symbol: mir.intern(additions.symbols[index as usize].clone()),
                        relocation,
                        addend,
                    }
                }
                (Operand::Label(_), Filling::Label(block)) => Operand::Label(block),
                (Operand::Slot(slot), _) => Operand::Slot(SlotId(first_slot + slot.0)),
                _ => continue,
            };
        }
    }

    #[inline]
    fn add_offset(&self, machine: &TargetMachine, copied: &mut [Operand], slot: Option<SlotId>, offset: i64) {
        for &at in self.addresses.iter().flatten() {
            let ((form, own), copied) = (self.address(at), &mut copied[at as usize..][..3]);
            let form = machine.form_reaching(form, offset + own).expect("the stencil reaches it");
            (copied[0], copied[2]) = (Operand::Form(form), Operand::Imm(offset + own));
            copied[1] = slot.map_or(copied[1], Operand::Slot);
        }
    }
}
