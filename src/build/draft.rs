//! A function as the builder records it: in any order, and with variables that aren't yet SSA.
//!
//! Its operations are the reader's, but the locals and the blocks in them are still numbered as the handles are.

use std::ops::Range;

use llvm_reader::{self as ir, BlockId, LocalId, ValueKind};
use rustc_hash::FxHashMap;

use super::Type;
use super::misuse::Caller;
use super::module::SourceLine;

#[derive(Default)]
pub struct Draft {
    pub values: Vec<ValueData>,
    pub blocks: Vec<BlockData>,
    /// The blocks in the order in which they got their first instructions.
    pub block_order: Vec<BlockId>,
    pub steps: Vec<Step>,
    /// They go to the start of the entry block.
    pub stack_slots: Vec<Step>,
    pub edges: Vec<Edge>,
    pub edge_arguments: Vec<ir::Value>,
    /// The uses of values outside their own blocks.
    pub distant_uses: Vec<Use>,
    pub variables: Vec<Type>,
    /// What a variable holds at the present end of a block, if that block has read or written it.
    pub contents: FxHashMap<(u32, BlockId), LocalId>,
    /// Each variable with a block that sets it.
    pub writes: Vec<(u32, BlockId)>,
    /// Each variable with a value that stands for what it holds at the start of that value's block.
    pub reads: Vec<(u32, LocalId)>,
    pub pool: ir::Pool,
}

#[derive(Clone, Copy)]
pub struct ValueData {
    pub ty: Type,
    pub block: BlockId,
    /// A constant, or another value that this one has turned out to be.
    pub same_as: Option<ValueKind>,
    /// The `Bool` that this integer was converted from.
    pub truth: Option<ValueKind>,
    pub is_used: bool,
}

pub struct BlockData {
    /// Among the values.
    pub params: Range<usize>,
    /// Among the edges. A block has them once it has ended.
    pub edges: Option<Range<usize>>,
    pub is_started: bool,
    pub made_at: Caller,
}

/// An instruction.
#[derive(Clone, Copy)]
pub struct Step {
    pub op: ir::Op,
    pub ty: ir::Type,
    pub flags: ir::Flags,
    pub result: Option<LocalId>,
    pub block: BlockId,
    pub line: Option<SourceLine>,
}

pub struct Edge {
    pub target: BlockId,
    /// Among the edge arguments.
    pub arguments: Range<usize>,
}

pub struct Use {
    pub value: LocalId,
    pub block: BlockId,
    pub caller: Caller,
}

/// Clearing a hash table takes time by its capacity, which one large function must not charge to all the rest.
const MOST_KEPT_CONTENTS: usize = 1 << 10;
/// A small function has no more than these.
const USUAL_STEPS: usize = 32;
const USUAL_BLOCKS: usize = 16;

impl Draft {
    /// Keeps the buffers.
    pub fn clear(&mut self) {
        self.values.clear();
        self.blocks.clear();
        self.block_order.clear();
        self.steps.clear();
        self.stack_slots.clear();
        self.edges.clear();
        self.edge_arguments.clear();
        self.distant_uses.clear();
        self.variables.clear();
        self.contents.clear();
        self.contents.shrink_to(MOST_KEPT_CONTENTS);
        self.writes.clear();
        self.reads.clear();
        self.pool = ir::Pool::default();
        // For a module of one small function, growing these step by step would be a good part of the work.
        self.values.reserve(2 * USUAL_STEPS);
        self.steps.reserve(USUAL_STEPS);
        self.blocks.reserve(USUAL_BLOCKS);
        self.block_order.reserve(USUAL_BLOCKS);
        self.edges.reserve(USUAL_BLOCKS);
        self.contents.reserve(USUAL_BLOCKS);
    }

    pub fn add_value(&mut self, ty: Type, block: BlockId, same_as: Option<ValueKind>) -> LocalId {
        self.values.push(ValueData { ty, block, same_as, truth: None, is_used: false });
        LocalId::new(self.values.len() - 1)
    }

    pub fn add_block(&mut self, params: &[Type], made_at: Caller) -> BlockId {
        let (block, first) = (BlockId::new(self.blocks.len()), self.values.len());
        params.iter().for_each(|&ty| _ = self.add_value(ty, block, None));
        self.blocks.push(BlockData {
            params: first..self.values.len(),
            edges: None,
            is_started: false,
            made_at,
        });
        block
    }

    pub fn add_step(&mut self, step: Step) {
        if !std::mem::replace(&mut self.blocks[step.block.index()].is_started, true) {
            self.block_order.push(step.block);
        }
        self.steps.push(step);
    }

    /// Whether it only widens a `Bool`, and each user has taken the `Bool` instead.
    pub fn is_bypassed(&self, step: &Step) -> bool {
        step.result
            .map(|it| &self.values[it.index()])
            .is_some_and(|value| value.truth.is_some() && !value.is_used)
    }

    pub fn edges_of(&self, block: BlockId) -> &[Edge] {
        &self.edges[self.blocks[block.index()].edges.clone().unwrap_or_default()]
    }

    /// Follows `same_as` to its end, and shortens the way for the next time.
    pub fn resolve(&mut self, start: ValueKind) -> ValueKind {
        let mut end = start;
        while let ValueKind::Local(value) = end
            && let Some(next) = self.values[value.index()].same_as
        {
            end = next;
        }
        let mut at = start;
        while let ValueKind::Local(value) = at
            && let Some(next) = &mut self.values[value.index()].same_as
        {
            at = std::mem::replace(next, end);
        }
        end
    }
}
