//! The `switch` instruction: branches, bit tests and jump tables that follow a [`Plan`].

use dag_core::description::TableBase;
use dag_core::id::BlockId;
use dag_core::op::Op;
use dag_core::ty::{Ty, low_mask};
use llvm_reader::{self as ir, IntPredicate, ValueKind};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::blocks::{Edge, Held};
use crate::legalise::{Address, Part, Upper, Val};
use crate::switch::{Case, Destination, Next, Plan, Step, Switch, Test};
use crate::translate::Translator;

/// The value that is switched on.
struct Selector {
    value: Held,
    /// Its distance from the start of the range that was tested last.
    distance: Option<(i128, Held)>,
}

impl Translator<'_> {
    pub(crate) fn switch(
        &mut self,
        inst: &ir::Inst,
        value: ir::Value,
        default: ir::BlockId,
        cases: &[ir::Case],
    ) {
        let (bits, mut value) = (self.legaliser.bits(value.ty), self.get(value));
        if bits > i128::BITS {
            return self.compare_in_turn(&value, default, cases);
        }
        let shape = self.legaliser.scalar_shape(value.ty);
        let whole = shape.part.bits() * shape.count;
        let prefers_sign = value.upper == Upper::Any && self.description.prefer_sign_extension;
        let signed = bits == whole || whole > 64 || value.upper == Upper::Sign || prefers_sign;
        value = self.legaliser.int_cast(&value, ir::Type::int(whole), Upper::of(signed));

        let mut plan = std::mem::take(&mut self.tables.switch);
        let greatest = low_mask(bits - u32::from(signed)) as i128;
        let switch = Switch {
            bounds: (if signed { !greatest } else { 0 }, greatest),
            default: (cases.is_empty() || !self.is_unreachable(default))
                .then_some(default.index() as Destination),
            default_weight: 1,
            mask_bits: self.legaliser.word.bits().min(64),
            tables: self.legaliser.supports(Op::BrInd, Ty::VOID, Ty::VOID)
                && self.function.attributes.string("no-jump-tables") != Some("true"),
        };
        let weights = self.branch_weights(inst).filter(|weights| weights.len() == cases.len() + 1);
        let weight = |position: usize| weights.as_ref().map_or(1, |weights| weights[position]);
        let number = |case: &ir::Case| self.case_number(case.value, bits);
        // As unsigned numbers, the negative cases come last.
        let (last, first) =
            cases.split_at(if signed { 0 } else { cases.partition_point(|case| number(case) < 0) });
        let ascending = first.iter().chain(last).map(|case| Case {
            value: if signed { number(case) } else { number(case) & greatest },
            destination: case.target.index() as Destination,
            weight: weight(case.weight_index as usize),
        });
        match plan.make(&Switch { default_weight: weight(0), ..switch }, ascending) {
            Next::Leave(destination) => self.jump_to(destination),
            Next::Step(_) => self.follow(&plan, value),
        }
        self.tables.switch = plan;
    }

    fn case_number(&self, value: ir::Value, bits: u32) -> i128 {
        match value.kind {
            ValueKind::Wide(words) => {
                let joined =
                    self.body.pool[words].iter().rfold(0, |high, &word| high << 64 | u128::from(word));
                dag_core::ty::sign_extend(joined, bits)
            }
            ValueKind::Int(number) => number.into(),
            _ => unreachable!("the reader gives cases as integers"),
        }
    }

    fn is_unreachable(&self, block: ir::BlockId) -> bool {
        matches!(self.body[self.body[block].insts][0].op, ir::Op::Unreachable)
    }

    fn jump_to(&mut self, destination: Destination) {
        let edge = self.edge(ir::BlockId::new(destination as usize));
        self.jump(edge);
    }

    fn follow(&mut self, plan: &Plan, value: Val) {
        let blocks: SmallVec<[BlockId; 8]> =
            plan.steps[1..].iter().map(|_| self.legaliser.host.new_block()).collect();
        let mut selector = Selector { value: self.hold(&value), distance: None };
        let mut first = Some(value);
        for (index, step) in plan.steps.iter().enumerate() {
            let value = first.take().unwrap_or_else(|| {
                self.start_block(blocks[index - 1]);
                self.fetch(&selector.value)
            });
            match step {
                Step::Table { base, entries } => {
                    let index = self.distance(&selector, &value, *base, self.legaliser.pointer_type());
                    self.jump_through_table(index, &plan.entries[entries.clone()]);
                }
                Step::Branch { test, then, otherwise, weights } => {
                    let condition = self.passes(&mut selector, &value, test);
                    let [then, otherwise] = [*then, *otherwise].map(|next| match next {
                        Next::Step(step) => Edge::to(blocks[step as usize - 1]),
                        Next::Leave(destination) => self.edge(ir::BlockId::new(destination as usize)),
                    });
                    let excess = (weights[0] | weights[1] | 1).ilog2().saturating_sub(30);
                    self.branch_weighted(
                        condition,
                        then,
                        otherwise,
                        weights.map(|w| (w >> excess).max(1) as u32),
                    );
                }
            }
        }
    }

    fn passes(&mut self, selector: &mut Selector, value: &Val, test: &Test) -> Part {
        let (predicate, value, limit) = match *test {
            Test::Equal(other) => (IntPredicate::Eq, value.clone(), other),
            Test::Below(limit) => (IntPredicate::Slt, value.clone(), limit),
            Test::Above(limit) => (IntPredicate::Sgt, value.clone(), limit),
            Test::Within(low, high) => {
                let distance = self.legaliser.apply_imm(Op::Sub, value, low);
                selector.distance = Some((low, self.hold(&distance)));
                (IntPredicate::Ule, distance, high.wrapping_sub(low))
            }
            Test::Bit { base, mask } => {
                // The mask's type has to hold every bit that may be asked for.
                let ty = ir::Type::int(self.legaliser.word.bits());
                let position = self.distance(selector, value, base, ty);
                let mask = self.legaliser.constant(self.legaliser.word, mask.into());
                let shifted = self.legaliser.op(Op::Srl, mask, position);
                let bit = self.legaliser.op_imm(Op::And, shifted, 1);
                return self.legaliser.op_imm(Op::Ne, bit, 0);
            }
        };
        self.legaliser.compare_imm(predicate, &value, limit)
    }

    /// `value - base`, which is small. Clusters start at different values, so the test of a range that starts
    /// at `base` is the one that leads here.
    fn distance(&mut self, selector: &Selector, value: &Val, base: i128, ty: ir::Type) -> Part {
        let distance = match &selector.distance {
            Some((start, distance)) if *start == base && base != 0 => self.fetch(distance),
            _ => self.legaliser.apply_imm(Op::Sub, value, base),
        };
        self.legaliser.int_cast(&distance, ty, Upper::Zero).part()
    }

    fn jump_through_table(&mut self, index: Part, entries: &[Destination]) {
        let mut positions = FxHashMap::default();
        let mut successors: Vec<(Edge, u32)> = Vec::new();
        // The arguments of a destination's phis are computed on the way there, not before the jump.
        let mut detours = Vec::new();
        let mut targets = Vec::with_capacity(entries.len());
        for &destination in entries {
            let position = *positions.entry(destination).or_insert_with(|| {
                let block = ir::BlockId::new(destination as usize);
                let edge = if matches!(self.body[self.body[block].insts][0].op, ir::Op::Phi(_)) {
                    let detour = self.legaliser.host.new_block();
                    detours.push((detour, destination));
                    Edge::to(detour)
                } else {
                    self.edge(block)
                };
                successors.push((edge, 1));
                successors.len() - 1
            });
            targets.push(successors[position].0.block);
        }

        let branches = &self.description.branches;
        let symbol = self.legaliser.host.mir.jump_table(self.legaliser.host.mir.current_block(), targets);
        let table = self.symbol_node(symbol);
        let size = branches.table_type.bytes();
        let offset = self.legaliser.op_imm(Op::Shl, index, size.ilog2().into());
        let slot = self.legaliser.op(Op::Add, offset, table);
        let slot = Address { space: branches.table_space, ..Address::new(slot, size.into()) };
        let entry = self.legaliser.load(ir::Type::int(size * 8), slot);
        let entry = self.legaliser.int_cast(&entry, self.legaliser.pointer_type(), Upper::Sign).part();
        let base = match branches.table_base {
            TableBase::None => self.legaliser.constant(self.legaliser.pointer, 0),
            TableBase::Table => table,
            TableBase::EntryValue(value) => self.legaliser.graph.entry_value(value, self.legaliser.pointer),
        };
        let target = self.legaliser.op(Op::Add, entry, base);
        match branches
            .table_jump
            .filter(|&id| self.legaliser.target.holds(&self.description[id].guard, self.legaliser.mode))
        {
            Some(jump) => _ = self.pseudo(machine::mir::Opcode::Target(jump), &[target], &[]),
            None => self.jump_indirectly(target),
        }
        self.end_block(&successors);
        for (detour, destination) in detours {
            self.start_block(detour);
            self.jump_to(destination);
        }
    }

    /// For integers too wide to plan with.
    fn compare_in_turn(&mut self, value: &Val, default: ir::BlockId, cases: &[ir::Case]) {
        let held = self.hold(value);
        for case in cases {
            let (value, other) = (self.fetch(&held), self.get(case.value));
            let equal = self.legaliser.compare(IntPredicate::Eq, &value, &other);
            let (found, next) = (self.edge(case.target), self.legaliser.host.new_block());
            self.branch(equal, found, Edge::to(next));
            self.start_block(next);
        }
        self.jump_to(default.index() as Destination);
    }
}
