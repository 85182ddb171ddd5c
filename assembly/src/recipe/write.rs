//! Stores the recipes of a target's instructions.

use std::ops::RangeInclusive;

use dag_core::description::{Param, ParamKind};
use dag_core::id::{ImmId, InstId};
use dag_core::packed::Packer;
use rustc_hash::FxHashMap;

use super::format::*;
use super::packing::{Packed, pack};
use super::ways::{Column, Filling, Reduced, Shaped};
use crate::codec::StoredSlot;
use crate::plan::{Plan, Shape};
use crate::set::Recipes;
use crate::syntax::{Directive, Name, Statement};
use crate::{Isa, Value, samples};

/// An immediate with at most so many values gets tables, as a register does.
const FEW_VALUES: i64 = 64;

pub struct RecipeWriter<'i> {
    isa: &'i Isa<'i>,
    /// For each `Imm` that accepts few values, the least and the greatest.
    small_ranges: Vec<Option<RangeInclusive<i64>>>,
    roots: Vec<u8>,
    pool: Vec<u8>,
    links: FxHashMap<Vec<u8>, Link>,
    slots: Vec<StoredSlot>,
    /// Those of the current instruction, each for a step of its plans and an alternative of that.
    opcodes: Vec<((usize, usize), u64)>,
}

/// A parameter or a part at each position, with its shape.
type Positions<'p> = [(&'p Param, Shape)];

impl<'i> RecipeWriter<'i> {
    pub fn new(isa: &'i Isa<'i>) -> Self {
        let (roots, pool, links, slots, opcodes) = Default::default();
        let small_range = |imm| {
            let accepted = samples::accepted(isa, ImmId::new(imm));
            let (least, most) = (*accepted.first()?, *accepted.last()?);
            (most.saturating_sub(least) < FEW_VALUES).then_some(least..=most)
        };
        let small_ranges = (0..isa.description.imms.len()).map(small_range).collect();
        RecipeWriter { isa, small_ranges, roots, pool, links, slots, opcodes }
    }

    /// Adds the next of the description's instructions, with the shapes that its operands are likely to have.
    pub fn add(&mut self, inst: InstId, shapes: &[Vec<(&Param, Shape)>]) {
        debug_assert_eq!(self.roots.len(), inst.index() * Root::BYTES);
        let node = self.fork(inst, &Vec::from_iter(shapes.iter().map(Vec::as_slice)), 0);
        let opcodes = std::mem::take(&mut self.opcodes);
        let packing = self.packing(inst, shapes).unwrap_or(UNDECIDED);
        Root { node, opcodes: self.list(opcodes.iter().map(|it| it.1)), packing }.write(&mut self.roots);
    }

    /// It is for a template of one line, whose operands have no choice of forms or conditions. Their other shapes
    /// have symbols, which a packing doesn't take.
    fn packing(&mut self, inst: InstId, shapes: &[Vec<(&Param, Shape)>]) -> Option<Link> {
        let is_fixed = |&(param, shape): &(&Param, Shape)| match param.kind {
            ParamKind::Operand(operand) => self.isa.description[operand].forms.len() == 1,
            _ => shape == Shape::Plain,
        };
        let operands = shapes.iter().find(|it| it.iter().all(is_fixed))?;
        let plan = Plan::of_inst(self.isa, inst, &Vec::from_iter(operands.iter().map(|it| it.1))).ok()?;
        let [step] = &plan.steps[..] else { return None };
        let Statement::Instruction(line) = &step.statement else { return None };
        let line = Reduced::new(self.isa, &self.small_ranges, Shaped { plan: &plan, operands }, line)?;
        let (Packed { image, length, tables, numbers }, mut bytes) = (pack(&line)?, Vec::new());
        Packing { image, length, lookups: tables.len() as u8, numbers: numbers.len().try_into().ok()? }
            .write(&mut bytes);
        for (column, table) in line.columns.iter().zip(tables) {
            self.lookup(column, table).write(&mut bytes);
        }
        write_all(numbers, &mut bytes);
        Some(self.store(bytes))
    }

    fn lookup(&mut self, column: &Column, table: Vec<impl Record>) -> Lookup {
        Lookup {
            position: column.position,
            count: table.len() as u8,
            least: column.least,
            table: self.list(table),
        }
    }

    pub fn finish(self) -> Recipes {
        let mut slots = Packer::default();
        slots.list(&self.slots.into());
        Recipes { roots: self.roots.into(), pool: self.pool.into(), slots: slots.0.into() }
    }

    fn store(&mut self, bytes: Vec<u8>) -> Link {
        *self.links.entry(bytes).or_insert_with_key(|bytes| {
            self.pool.extend_from_slice(bytes);
            (self.pool.len() - bytes.len()) as Link
        })
    }

    fn list(&mut self, records: impl IntoIterator<Item = impl Record>) -> Link {
        let mut bytes = Vec::new();
        write_all(records, &mut bytes);
        self.store(bytes)
    }

    /// The shapes are alike before `position`.
    fn fork(&mut self, inst: InstId, shapes: &[&Positions], position: usize) -> Link {
        let Some(&first) = shapes.first() else { return UNDECIDED };
        let Some((param, _)) = first.get(position) else { return self.template(inst, first) };
        let can_vary = match param.kind {
            ParamKind::Operand(operand) => self.isa.description[operand].forms.len() > 1,
            ParamKind::Symbol | ParamKind::Label | ParamKind::Condition => true,
            _ => shapes.iter().any(|it| it[position].1 != Shape::Plain),
        };
        if !can_vary {
            return self.fork(inst, shapes, position + 1);
        }
        let mut arms: Vec<Arm> = Vec::new();
        for shape in shapes.iter().map(|it| it[position].1) {
            if arms.iter().all(|arm| arm.shape != code(shape)) {
                let alike = Vec::from_iter(shapes.iter().copied().filter(|it| it[position].1 == shape));
                arms.push(Arm { shape: code(shape), node: self.fork(inst, &alike, position + 1) });
            }
        }
        let (Ok(position), Ok(count)) = (position.try_into(), arms.len().try_into()) else {
            return UNDECIDED;
        };
        let mut bytes = Vec::new();
        Node { position, arms: count }.write(&mut bytes);
        write_all(arms, &mut bytes);
        self.store(bytes)
    }

    fn template(&mut self, inst: InstId, operands: &Positions) -> Link {
        let shapes = Vec::from_iter(operands.iter().map(|it| it.1));
        let Ok(plan) = Plan::of_inst(self.isa, inst, &shapes) else { return UNDECIDED };
        let shaped = Shaped { plan: &plan, operands };
        (0..plan.steps.len())
            .rev()
            .fold(DONE, |next, step| self.step(shaped, step, next).unwrap_or(UNDECIDED))
    }

    fn step(&mut self, shaped: Shaped, step: usize, next: Link) -> Option<Link> {
        let mut bytes = Vec::new();
        Node::default().write(&mut bytes);
        match &shaped.plan.steps[step].statement {
            Statement::Instruction(line) => {
                self.line(Reduced::new(self.isa, &self.small_ranges, shaped, line)?, step, next, &mut bytes)?
            }
            Statement::Directive(Directive::Relocation(fixup), values) if values[0] == Name::Here.into() => {
                let (position, rest) = shaped.symbol(values[1])?;
                let symbol = self.list([SymbolUse { fixup: fixup.0, ..symbol_use(position, rest) }]);
                Recipe { next, symbol, ..Recipe::default() }.write(&mut bytes);
            }
            _ => return None,
        }
        Some(self.store(bytes))
    }

    fn line(&mut self, line: Reduced, step: usize, next: Link, bytes: &mut Vec<u8>) -> Option<()> {
        let symbol = line.symbol.map_or(UNDECIDED, |(_, position, rest)| {
            self.list([SymbolUse { is_branch: line.is_branch().into(), ..symbol_use(position, rest) }])
        });
        let recipe = Recipe {
            next,
            symbol,
            ways: Ways::MAX >> (Ways::BITS - line.ways.len() as u32),
            mode_tests: line.mode_tests.len().try_into().ok()?,
            pair_tests: line.pair_tests.len().try_into().ok()?,
            number_tests: line.number_tests.len().try_into().ok()?,
            lookups: line.columns.len() as u8,
        };
        recipe.write(bytes);
        write_all(line.mode_tests, bytes);
        write_all(line.pair_tests, bytes);
        write_all(line.number_tests, bytes);
        for column in &line.columns {
            self.lookup(column, column.ways.clone()).write(bytes);
        }
        write_all(
            line.ways.into_iter().map(|way| way.and_then(|it| self.way(it, step)).unwrap_or(UNDECIDED)),
            bytes,
        );
        Some(())
    }

    fn way(&mut self, filling: Filling, step: usize) -> Option<Link> {
        let key = (step, filling.layout.alternative);
        let opcode = position_in(&mut self.opcodes, |it| it.0 == key, || (key, filling.image as u64));
        let slot = filling.slot.map(StoredSlot::new);
        let way = Way {
            image: filling.image ^ u128::from(self.opcodes[opcode].1),
            opcode: opcode.try_into().ok()?,
            length: filling.layout.length,
            runs: filling.runs.len().try_into().ok()?,
            slot: slot
                .map_or(0, |slot| position_in(&mut self.slots, |it| *it == slot, || slot.clone()))
                .try_into()
                .ok()?,
        };
        let mut bytes = Vec::new();
        way.write(&mut bytes);
        write_all(filling.tables.into_iter().rev().map(|table| self.list(table)), &mut bytes);
        write_all(filling.runs, &mut bytes);
        Some(self.store(bytes))
    }
}

fn symbol_use(position: u8, rest: Value) -> SymbolUse {
    let modifier = rest.modifier.map_or(0, |modifier| modifier.0 + 1);
    SymbolUse { position, modifier, addend: rest.addend, ..SymbolUse::default() }
}

fn write_all(records: impl IntoIterator<Item = impl Record>, to: &mut Vec<u8>) {
    records.into_iter().for_each(|record| record.write(to));
}

/// The position of the item that is wanted, which is added if there is none.
fn position_in<T>(list: &mut Vec<T>, is_wanted: impl Fn(&T) -> bool, make: impl FnOnce() -> T) -> usize {
    list.iter().position(is_wanted).unwrap_or_else(|| {
        list.push(make());
        list.len() - 1
    })
}
