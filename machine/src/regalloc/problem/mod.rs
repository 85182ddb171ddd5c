//! A function as the allocator sees it: instructions that only read and write values.
//!
//! The blocks and edges are those of `Flow::cfg`. The tail of a block counts as one instruction. Operands come in the
//! order of the virtual registers among the machine operands.

mod instruction;
mod limits;
mod operand;

use std::ops::Range;

use dag_core::id::ClassId;

use self::limits::Limits;
pub use self::operand::{Access, Constraint, Operand, Timing, Value, Width};
use crate::flow::{BlockNumber, Flow};
use crate::mir::{Function, Inst, Opcode, Run, VReg};
use crate::register::{BankId, MAX_BANKS, RegSet};
use crate::target::TargetMachine;

#[derive(Default)]
pub struct Problem {
    /// The registers that may be allocated.
    pub available: RegSet,
    /// The registers that the function may use without saving them.
    pub caller_saved: RegSet,
    /// The registers of which the function and its callees preserve only the low part.
    pub partly_saved: RegSet,
    /// For each bank, the bytes in that part.
    pub saved_bytes: [u8; MAX_BANKS],

    /// A bit for each bank that has pairs.
    pub paired_banks: u8,
    /// A single value and a pair of which one is copied to the other, and which half of the pair that is.
    pub half_copies: Vec<(Value, Value, u8)>,
    /// The bytes in the smallest spill slot. The sizes and offsets of slots are counted in these.
    pub spill_unit: u32,
    pub blocks: Vec<BlockEntry>,
    pub insts: Vec<InstEntry>,
    pub operands: Vec<Operand>,
    pub limits: Limits,
    /// The sets that instructions overwrite.
    pub clobbers: Vec<RegSet>,
    /// For each edge, what it passes, in `values`.
    pub arguments: Vec<Run>,
    pub values: Vec<Value>,
    /// For each value.
    pub widths: Vec<Width>,
    /// The instructions that make constants anew, each with its result.
    pub recipes: Vec<(VReg, Inst)>,
    /// For each bank that has values, the widest of them.
    widest: [Option<Width>; MAX_BANKS],
    /// For each class that has values, their width.
    class_widths: Vec<Option<Width>>,
    /// For each virtual register, its value.
    names: Vec<Value>,
}

#[derive(Clone, Copy)]
pub struct BlockEntry {
    pub insts: Run,
    /// In `Problem::values`.
    pub params: Run,
    pub frequency: f32,
    /// The last block of the loop that it heads, or else itself.
    pub loop_end: BlockNumber,
}

#[derive(Clone, Copy)]
pub struct InstEntry {
    pub operands: Run,
    /// An index into `Problem::clobbers`, or `NO_CLOBBERS`.
    pub clobbers: u32,
    pub calls: bool,
    /// A bit for each bank in which it has an operand.
    pub banks: u8,
    /// It overwrites nothing but one result, which may be tied, and no operand is fixed, early or read late.
    pub is_plain: bool,
}

pub const NO_CLOBBERS: u32 = u32::MAX;

const USUAL_SPILL_UNIT: u32 = 4;

impl Problem {
    /// States the problem for a function that must leave the `reserved` registers alone.
    pub fn state(&mut self, machine: &TargetMachine, function: &Function, flow: &Flow, reserved: RegSet) {
        self.reset(function);
        crate::refill(&mut self.class_widths, machine.description.classes.len(), None);
        self.available = machine.allocatable - reserved;
        self.paired_banks = machine.paired_banks;
        // A small core has no bytes to spare.
        let description = machine.description;
        self.spill_unit = if description.pointer.bytes() < USUAL_SPILL_UNIT {
            description.boolean.bytes()
        } else {
            USUAL_SPILL_UNIT
        };
        self.caller_saved = machine.caller_saved(function.convention) - reserved;
        self.partly_saved = machine.partly_saved(function.convention);
        for preg in self.partly_saved.iter() {
            let class = machine.saved_class(function.convention, machine.register(preg));
            self.saved_bytes[preg.bank().index()] = machine.class_bytes(class) as u8;
        }
        for &block in &flow.order {
            let params = self.add_values(machine, function, function.params_of(block));
            let (start, insts) = (self.insts.len() as u32, function.insts_of(block));
            let (body, tail) = insts.split_at(insts.len() - flow[block].tail as usize);
            for inst in body.iter().filter(|inst| inst.opcode != Opcode::Removed) {
                self.add_inst(machine, function, inst);
            }
            self.add_tail(machine, function, tail);
            for edge in function.edges_of(block) {
                let arguments = self.add_values(machine, function, &function.values[edge.arguments.range()]);
                self.arguments.push(arguments);
            }
            self.blocks.push(BlockEntry {
                insts: Run { start, end: self.insts.len() as u32 },
                params,
                frequency: if flow[block].cold { 0.0 } else { flow[block].frequency },
                loop_end: BlockNumber(flow[block].position + flow[block].loop_size.saturating_sub(1)),
            });
        }
    }

    #[inline]
    pub fn width(&self, value: usize) -> Width {
        self.widths[value]
    }

    /// The value that a recipe makes.
    pub fn made_by(&self, recipe: usize) -> Value {
        self.names[self.recipes[recipe].0.index()]
    }

    pub fn widest(&self, bank: BankId) -> Width {
        self.widest[bank.index()].expect("only a bank that has values is allocated")
    }

    #[inline]
    pub fn has_pairs(&self, bank: BankId) -> bool {
        self.paired_banks >> bank.0 & 1 != 0
    }

    /// The banks that have values.
    pub fn banks(&self) -> impl Iterator<Item = BankId> {
        (0..MAX_BANKS).filter(|&bank| self.widest[bank].is_some()).map(BankId::new)
    }

    #[inline]
    pub fn insts_of(&self, block: BlockNumber) -> Range<usize> {
        self.blocks[block.index()].insts.range()
    }

    #[inline]
    pub fn params_of(&self, block: BlockNumber) -> &[Value] {
        &self.values[self.blocks[block.index()].params.range()]
    }

    #[inline]
    pub fn arguments_of(&self, edge: usize) -> &[Value] {
        &self.values[self.arguments[edge].range()]
    }

    /// What the edges with these numbers pass, one after another.
    #[inline]
    pub fn passed_along(&self, edges: Range<usize>) -> &[Value] {
        match &self.arguments[edges] {
            [] => &[],
            all @ [first, ..] => &self.values[first.start as usize..all[all.len() - 1].end as usize],
        }
    }

    /// The places of a block's operands among all those of the function.
    #[inline]
    pub fn operands_in(&self, block: BlockNumber) -> Range<usize> {
        let insts = self.insts_of(block);
        self.first_operand(insts.start)..self.insts[insts.end - 1].operands.end as usize
    }

    /// Where an instruction's operands start among all those of the function.
    #[inline]
    pub fn first_operand(&self, inst: usize) -> usize {
        self.insts[inst].operands.start as usize
    }

    #[inline]
    pub fn operands_of(&self, inst: usize) -> &[Operand] {
        &self.operands[self.insts[inst].operands.range()]
    }

    /// The registers that an instruction overwrites without leaving a result in them.
    #[inline]
    pub fn clobbers_of(&self, inst: usize) -> Option<&RegSet> {
        self.clobbers.get(self.insts[inst].clobbers as usize)
    }

    pub fn loop_end(&self, header: BlockNumber) -> BlockNumber {
        self.blocks[header.index()].loop_end
    }

    fn reset(&mut self, function: &Function) {
        macro_rules! clear {
            ($($field:ident)*) => { $(self.$field.clear();)* };
        }
        clear!(blocks insts operands limits clobbers arguments values widths half_copies);
        self.blocks.reserve(function.blocks.len());
        self.insts.reserve(function.insts.len());
        self.operands.reserve(2 * function.insts.len());
        self.widths.reserve(function.classes.len());
        self.widest = [None; MAX_BANKS];
        crate::refill(&mut self.names, function.classes.len(), Value::NONE);
    }

    #[inline(always)]
    fn value_of(&mut self, machine: &TargetMachine, function: &Function, vreg: VReg) -> Value {
        match self.names[vreg.index()] {
            Value::NONE => self.add_value(machine, function, vreg),
            value => value,
        }
    }

    fn add_value(&mut self, machine: &TargetMachine, function: &Function, vreg: VReg) -> Value {
        let class = function.classes[vreg.index()];
        let width = match self.class_widths[class.index()] {
            Some(width) => width,
            None => self.add_class(machine, class),
        };
        let value = Value::new(self.widths.len(), width.bank);
        self.widths.push(width);
        self.names[vreg.index()] = value;
        value
    }

    #[cold]
    fn add_class(&mut self, machine: &TargetMachine, class: ClassId) -> Width {
        let width = Width {
            bytes: machine.class_bytes(class) as u8,
            bits: machine.description[class].bits as u16,
            class,
            is_pair: machine.description[class].holds_pairs,
            units: (machine.class_bytes(class) >> self.spill_unit.trailing_zeros()).max(1) as u8,
            bank: machine.bank(class),
        };
        let widest = &mut self.widest[width.bank.index()];
        *widest = (*widest).max(Some(width));
        *self.class_widths[class.index()].insert(width)
    }

    #[inline]
    fn add_values(&mut self, machine: &TargetMachine, function: &Function, vregs: &[VReg]) -> Run {
        let start = self.values.len() as u32;
        for &vreg in vregs {
            let value = self.value_of(machine, function, vreg);
            self.values.push(value);
        }
        Run { start, end: self.values.len() as u32 }
    }
}
