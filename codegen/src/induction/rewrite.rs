//! Carries out the plan for one loop. No new instruction has flags, so none makes poison.

use llvm_reader::{
    BinaryOp, BlockId, Body, GepTerm, Incoming, Insertion, InstId, LocalId, Op, Type, Value, ValueKind,
};
use smallvec::SmallVec;

use super::affine::{Analysis, Counter};
use super::loops::{Loop, terminator};
use super::plan::{Form, Group, NewTest, Plan};

pub struct Rewriter<'a, 'src> {
    pub body: &'a mut Body<'src>,
    pub found: &'a Loop,
    pub analysis: &'a Analysis,
    pub insertions: &'a mut Vec<Insertion>,
}

/// Each an integer with its scale.
type Terms = SmallVec<[(Value, i64); 4]>;

impl Rewriter<'_, '_> {
    pub fn apply(&mut self, plan: &Plan) {
        for (index, group) in plan.groups.iter().enumerate() {
            let mut counter = self.analysis.counter(group.shape.counter);
            match group.form {
                Form::Unchanged => {}
                Form::Indexed => self.index(group, counter),
                Form::Pointer => counter = self.add_pointer(group, counter),
            }
            if let Some(test) = plan.new_test.as_ref().filter(|test| test.group == index) {
                self.replace_test(test, counter);
            }
        }
    }

    fn index(&mut self, group: &Group, counter: Counter) {
        let (shape, increment) = (group.shape, self.definition(counter.next));
        let base = self.sum_before_loop(
            shape.base.expect("a group with an index has a base"),
            shape.terms.into_iter().flatten().collect(),
            0,
        );
        for &(address, offset) in &group.addresses {
            // Using the old value after the increment would keep both in registers.
            let is_after = match (self.body[counter.next].block, self.body[address].block) {
                (first, second) if first == second => increment < self.definition(address),
                (first, _) => first == self.found.header,
            };
            let (index, lead) = if is_after { (counter.next, counter.step) } else { (counter.phi, 0) };
            if is_after {
                self.body.replace(increment, self.body[increment].op);
            }
            let offset = offset.wrapping_sub(lead.wrapping_mul(shape.scale));
            let op = self.address(base, &[(self.value(index), shape.scale)], offset);
            self.body.replace(self.definition(address), op);
        }
    }

    fn add_pointer(&mut self, group: &Group, counter: Counter) -> Counter {
        let (&Loop { header, entry, latch, .. }, shape, ty) = (self.found, group.shape, Type::ptr(0));
        let mut terms: Terms = shape.terms.into_iter().flatten().collect();
        let first = match shape.factor {
            Some(factor) => self.append(entry, factor.ty, Op::Binary(BinaryOp::Mul, factor, counter.start)),
            None => counter.start,
        };
        terms.push((first, shape.scale));
        let lead = group.addresses[0].1;
        let start = self.sum_before_loop(shape.base.expect("an integer counter needs a base"), terms, lead);

        let (phi, step) = (self.body.new_local(ty, header), counter.step.wrapping_mul(shape.scale));
        let increment = match shape.factor {
            Some(factor) => self.address(self.value(phi), &[(factor, step)], 0),
            None => self.address(self.value(phi), &[], step),
        };
        let next = self.insert(latch, ty, increment);
        let incoming =
            [(start, entry), (self.value(next), latch)].map(|(value, block)| Incoming { value, block });
        let (before, op) =
            (InstId::new(self.body[header].insts.range().start), Op::Phi(self.body.new_incoming(incoming)));
        self.insertions.push(Insertion { before, op, result: phi });
        for &(address, offset) in &group.addresses {
            let op = self.address(self.value(phi), &[], offset.wrapping_sub(lead));
            self.body.replace(self.definition(address), op);
        }
        Counter { phi, start, step, next }
    }

    fn replace_test(&mut self, &NewTest { old, ratio, .. }: &NewTest, counter: Counter) {
        let terms = [(old.limit, ratio), (old.counter.start, -ratio)].into_iter().collect();
        let end = self.sum_before_loop(
            counter.start,
            terms,
            counter.step.wrapping_sub(old.offset.wrapping_mul(ratio)),
        );
        // The last increment, which went unused, may have overflowed.
        if let Some(increment) = self.body[counter.next].inst {
            self.body.replace(increment, self.body[increment].op);
        }
        let condition =
            self.append(self.found.latch, Type::BOOL, Op::ICmp(old.predicate, self.value(counter.next), end));
        let branch = terminator(self.body, self.found.latch);
        if let Op::CondBr { if_true, if_false, .. } = self.body[branch].op {
            self.body.replace(branch, Op::CondBr { condition, if_true, if_false });
        }
    }

    /// `base` is a pointer or an integer.
    fn sum_before_loop(&mut self, base: Value, mut terms: Terms, mut offset: i64) -> Value {
        terms.retain(|&mut (value, scale)| match value.kind {
            ValueKind::Int(constant) => {
                offset = offset.wrapping_add(constant.wrapping_mul(scale));
                false
            }
            _ => true,
        });
        let (entry, ty) = (self.found.entry, base.ty);
        if terms.is_empty() && offset == 0 {
            return base;
        } else if ty.is_pointer() {
            let op = self.address(base, &terms, offset);
            return self.append(entry, ty, op);
        }
        let analysis = self.analysis;
        let constant = |number| Value { ty, kind: ValueKind::Int(analysis.wrap(number)) };
        let mut sum = self.append(entry, ty, Op::Binary(BinaryOp::Add, base, constant(offset)));
        for (value, scale) in terms {
            let product = self.append(entry, ty, Op::Binary(BinaryOp::Mul, value, constant(scale)));
            sum = self.append(entry, ty, Op::Binary(BinaryOp::Add, sum, product));
        }
        sum
    }

    fn address(&mut self, base: Value, terms: &[(Value, i64)], offset: i64) -> Op {
        let term = |&(index, scale): &(Value, i64)| GepTerm {
            index,
            scale: self.analysis.wrap(scale) as u64,
            scalable: false,
        };
        Op::Gep {
            base,
            offset: self.analysis.wrap(offset),
            terms: self.body.new_terms(terms.iter().map(term)),
        }
    }

    /// Adds an instruction before a block's terminator.
    fn insert(&mut self, block: BlockId, ty: Type, op: Op) -> LocalId {
        let result = self.body.new_local(ty, block);
        self.insertions.push(Insertion { before: terminator(self.body, block), op, result });
        result
    }

    fn append(&mut self, block: BlockId, ty: Type, op: Op) -> Value {
        let result = self.insert(block, ty, op);
        self.value(result)
    }

    fn value(&self, local: LocalId) -> Value {
        Value { ty: self.body[local].ty, kind: ValueKind::Local(local) }
    }

    fn definition(&self, local: LocalId) -> InstId {
        self.body[local].inst.expect("what a loop computes is no parameter")
    }
}
