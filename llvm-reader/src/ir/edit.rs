//! Changes to a body that has been read. Whoever makes them keeps the body valid.

use super::pool::{append, push};
use crate::{
    BlockId, Body, Flags, GepTerm, Incoming, Inst, InstId, List, Local, LocalId, Op, Type, ValueKind,
};

/// An instruction that is yet to be put into its block.
#[derive(Clone, Copy, Debug)]
pub struct Insertion {
    pub before: InstId,
    pub op: Op,
    pub result: LocalId,
}

impl Body<'_> {
    /// The result of an instruction that is to be inserted.
    pub fn new_local(&mut self, ty: Type, block: BlockId) -> LocalId {
        push(&mut self.locals, Local { ty, inst: None, block, uses: 0 })
    }

    pub fn new_terms(&mut self, terms: impl IntoIterator<Item = GepTerm>) -> List<GepTerm> {
        append(&mut self.pool.terms, terms)
    }

    pub fn new_incoming(&mut self, incoming: impl IntoIterator<Item = Incoming>) -> List<Incoming> {
        let list = append(&mut self.pool.incoming, incoming);
        self.pool.incoming[list.range()].sort_unstable_by_key(|entry| entry.block);
        list
    }

    /// Gives an instruction another operation, without flags. The old operands still count as used.
    pub fn replace(&mut self, id: InstId, op: Op) {
        self.count_uses(op);
        (self.insts[id.index()].op, self.insts[id.index()].flags) = (op, Flags::empty());
    }

    /// Takes the insertions, and renumbers all the instructions. Those that go to one place keep their order, and each
    /// has the place in the source of the instruction that it goes before.
    pub fn insert(&mut self, insertions: &mut Vec<Insertion>) {
        insertions.sort_by_key(|it| it.before);
        let Some(first) = insertions.first().map(|it| it.before.index()) else { return };
        let earlier = |index: usize| insertions.partition_point(|it| it.before.index() < index);
        let moved = |id: &mut InstId| *id = InstId::new(id.index() + earlier(id.index() + 1));
        for block in &mut self.blocks {
            let old = block.insts.range();
            block.insts = List::new(old.start + earlier(old.start)..old.end + earlier(old.end));
        }
        self.debug_records.iter_mut().for_each(|record| moved(&mut record.before));
        self.assignments.iter_mut().for_each(|(_, store)| moved(store));

        let mut end = self.insts.len();
        self.insts.resize(end + insertions.len(), self.insts[first]);
        for (earlier, &Insertion { before, op, result }) in insertions.iter().enumerate().rev() {
            let (at, ty) = (before.index(), self[result].ty);
            self.insts.copy_within(at..end, at + earlier + 1);
            let Inst { offset, dbg, .. } = self.insts[at + earlier + 1];
            let (flags, range, prof) = Default::default();
            self.insts[at + earlier] = Inst { op, ty, result: Some(result), flags, offset, dbg, range, prof };
            self.count_uses(op);
            end = at;
        }
        for (index, inst) in self.insts.iter().enumerate().skip(first) {
            if let Some(result) = inst.result {
                self.locals[result.index()].inst = Some(InstId::new(index));
            }
        }
        insertions.clear();
    }

    fn count_uses(&mut self, op: Op) {
        op.for_each_operand(&self.pool, |value| {
            if let ValueKind::Local(local) = value.kind {
                self.locals[local.index()].uses += 1;
            }
        });
    }
}
