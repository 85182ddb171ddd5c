//! Wide registers, each of which holds two blocks of 128 bits.
//!
//! The rest of the legaliser works on blocks. It takes a wide register apart, and joins two blocks again wherever the target
//! can do an operation on both at once. The graph folds a `concat` of a register's own blocks, so a chain of such
//! operations leaves nothing of that behind.

use dag_core::op::Op;
use dag_core::ty::Ty;
use llvm_reader as ir;
use smallvec::SmallVec;

use super::packed::{Packed, is_mask};
use crate::legalise::value::{Part, Parts, Upper, Val};
use crate::legalise::{Host, Legaliser};

impl<'a, H: Host<'a>> Legaliser<'a, H> {
    /// The wide type with this block, if the function has such registers and so many lanes fill them.
    pub(super) fn wide_for(&self, block: Ty, lanes: u32) -> Option<Ty> {
        let wide = block.doubled();
        let has = |op| self.supports(op, wide, block);
        (lanes.is_multiple_of(wide.lanes()) && has(Op::Concat) && has(Op::LowBlock) && has(Op::HighBlock))
            .then_some(wide)
    }

    /// The blocks in one register.
    pub(super) fn blocks_in(&mut self, part: Part) -> Parts {
        match self.ty(part).is_wide() {
            true => [false, true].into_iter().map(|is_high| self.graph.block_of(part, is_high)).collect(),
            false => Parts::from_elem(part, 1),
        }
    }

    pub(super) fn blocks_of(&mut self, parts: &[Part]) -> Parts {
        parts.iter().flat_map(|&part| self.blocks_in(part)).collect()
    }

    pub(super) fn block_at(&mut self, vector: &Val, index: u32) -> Part {
        match self.ty(vector.parts[0]).is_wide() {
            true => self.graph.block_of(vector.parts[index as usize / 2], index % 2 == 1),
            false => vector.parts[index as usize],
        }
    }

    pub(super) fn set_block(&mut self, vector: &mut Val, index: u32, block: Part) {
        if !self.ty(vector.parts[0]).is_wide() {
            return vector.parts[index as usize] = block;
        }
        let other = self.block_at(vector, index ^ 1);
        let (low, high) = if index % 2 == 1 { (other, block) } else { (block, other) };
        vector.parts[index as usize / 2] = self.graph.concat(low, high);
    }

    /// A packed vector from its blocks.
    pub(super) fn vector_of_blocks(&mut self, ty: ir::Type, blocks: Parts) -> Val {
        let is_wide = self.wide_for(self.ty(blocks[0]), self.lane_count(ty)).is_some();
        Val::new(ty, if is_wide { self.concat_pairs(&blocks) } else { blocks }, Upper::Any)
    }

    fn concat_pairs(&mut self, blocks: &[Part]) -> Parts {
        blocks.chunks(2).map(|pair| self.graph.concat(pair[0], pair[1])).collect()
    }

    /// The bits of a vector in registers of type `ty`, if they fill those.
    pub(crate) fn registers_of(&mut self, vector: &Val, ty: Ty) -> Option<Parts> {
        self.fills(vector.ty, ty).then_some(())?;
        let parts = if ty.is_wide() { vector.parts.clone() } else { self.blocks_of(&vector.parts) };
        parts.iter().map(|&part| self.reinterpret(part, ty)).collect()
    }

    /// The reverse of `registers_of`.
    pub(crate) fn vector_in(&mut self, ty: ir::Type, registers: &[Part]) -> Option<Val> {
        let (given, wanted) = (self.ty(*registers.first()?), self.shape(ty).part);
        self.fills(ty, given).then_some(())?;
        let view = if given.is_wide() { wanted } else { wanted.block() };
        let parts: Parts =
            registers.iter().map(|&part| self.reinterpret(part, view)).collect::<Option<_>>()?;
        Some(if given.is_wide() { Val::new(ty, parts, Upper::Any) } else { self.vector_of_blocks(ty, parts) })
    }

    fn fills(&self, ty: ir::Type, register: Ty) -> bool {
        let own = self.shape(ty).part;
        own.is_vector()
            && !is_mask(ty)
            && own.bits() >= register.bits()
            && self.width_of(ty).is_multiple_of(register.bits().into())
    }

    /// Applies `make` to the registers of `sources`, which have equally many: to two blocks at once where it can, and else
    /// to each. It is told the type that it must give, which is `ty` or the wide one.
    pub(super) fn map_registers(
        &mut self,
        sources: &[&Packed],
        ty: Ty,
        mut make: impl FnMut(&mut Self, Ty, &[Part]) -> Option<Part>,
    ) -> Option<Packed> {
        let (lanes, count) = (sources[0].lanes, sources[0].parts.len());
        let wide = self
            .wide_for(ty, lanes)
            .filter(|_| sources.iter().all(|it| self.wide_for(it.ty, lanes).is_some()));
        let mut parts = Parts::new();
        while parts.len() < count {
            let at = parts.len();
            if let Some(wide) = wide.filter(|_| at.is_multiple_of(2) && self.is_worth_joining(sources, at)) {
                let joined: SmallVec<[Part; 3]> =
                    sources.iter().map(|it| self.graph.concat(it.parts[at], it.parts[at + 1])).collect();
                if let Some(whole) = make(self, wide, &joined) {
                    parts.extend(self.blocks_in(whole));
                    continue;
                }
            }
            let blocks: SmallVec<[Part; 3]> = sources.iter().map(|it| it.parts[at]).collect();
            parts.push(make(self, ty, &blocks)?);
        }
        Some(Packed { ty, lanes, parts })
    }

    /// Constants fold only by blocks. And a shuffle fills the blocks that it leaves undefined with a constant, so in a
    /// reduction that is written as a tree of shuffles, the work on those stays apart and is dropped.
    fn is_worth_joining(&self, sources: &[&Packed], at: usize) -> bool {
        let constants =
            |source: &&Packed| [at, at + 1].map(|at| self.constant_of(source.parts[at]).is_some());
        let mut constants = sources.iter().map(constants);
        constants.clone().any(|it| it == [false, false]) && constants.all(|it| it != [false, true])
    }
}
