//! The body of one function.

use super::pool::index_by_id;
use crate::{BlockAddressId, Clause, Id, Inst, InstId, List, MetadataRef, Op, Pool, Type, Value};

pub type BlockId = Id<Block>;
pub type LocalId = Id<Local>;

/// Filled by [`Module::read_body`](crate::Module::read_body), which reuses its buffers. Every
/// [`Id`] and [`List`] found in it indexes it: `body[block]`, `body[call.arguments]`.
#[derive(Debug, Default)]
pub struct Body<'src> {
    /// In source order, so the entry block is first.
    pub blocks: Vec<Block>,
    pub insts: Vec<Inst>,
    /// The parameters come first, in order.
    pub locals: Vec<Local>,
    /// The blocks that the entry reaches. Each comes after all that dominate it.
    pub reverse_postorder: Vec<BlockId>,
    /// In the order of their instructions.
    pub debug_records: Vec<DebugRecord>,
    /// The instructions that have a `!DIAssignID`, in order, each after that node.
    pub assignments: Vec<(MetadataRef, InstId)>,
    /// The offsets of the instructions that have a `!pcsections`, in order, each before that node.
    pub pc_sections: Vec<(u32, MetadataRef)>,
    pub pool: Pool,
    pub(crate) scratch: super::scratch::Scratch<'src>,
}

index_by_id!(Body<'_>, blocks, Block);
index_by_id!(Body<'_>, insts, Inst);
index_by_id!(Body<'_>, locals, Local);

#[derive(Clone, Copy, Debug, Default)]
pub struct Block {
    /// Phis first, the terminator last.
    pub insts: List<Inst>,
    /// Without repeats, in the order that the terminator names them.
    pub successors: List<BlockId>,
    /// Without repeats, sorted. Unreachable blocks are among them.
    pub predecessors: List<BlockId>,
    /// Dominance is not checked in an unreachable block, so generate no code from one.
    pub reachable: bool,
    /// Set if a `blockaddress` anywhere in the module names this block.
    pub address: Option<BlockAddressId>,
    /// Where the block starts in the source.
    pub offset: u32,
}

/// A parameter or the result of an instruction. Debug records don't count as uses.
#[derive(Clone, Copy, Debug)]
pub struct Local {
    pub ty: Type,
    /// `None` for a parameter.
    pub inst: Option<InstId>,
    /// Where it is defined: for a parameter, the entry block.
    pub block: BlockId,
    pub uses: u32,
}

/// `#dbg_value`, `#dbg_declare` or `#dbg_assign`, or a call of the intrinsic that it replaced.
#[derive(Clone, Copy, Debug)]
pub struct DebugRecord {
    pub kind: DebugRecordKind,
    /// The instruction that follows it.
    pub before: InstId,
    /// Several for a `DIArgList`, none if the location is lost. They need not dominate the record.
    pub values: List<Value>,
    pub variable: MetadataRef,
    pub expression: MetadataRef,
    pub location: Option<MetadataRef>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DebugRecordKind {
    Value,
    Declare,
    Assign { id: MetadataRef, address: Option<Id<Value>>, address_expression: MetadataRef },
}

impl Body<'_> {
    /// The `!pcsections` of the instruction that starts at this offset.
    #[inline]
    pub fn pc_sections_at(&self, offset: u32) -> Option<MetadataRef> {
        self.pc_sections.binary_search_by_key(&offset, |it| it.0).ok().map(|at| self.pc_sections[at].1)
    }

    /// A counting sort of the edges by target. `next` has a place for each block.
    pub(crate) fn link_predecessors(&mut self, next: &mut [u32]) {
        let (blocks, edges) = (&mut self.blocks, &mut self.pool.blocks);
        next.fill(0);
        for target in blocks.iter().flat_map(|block| &edges[block.successors.range()]) {
            next[target.index()] += 1;
        }
        let mut end = edges.len();
        for (block, next) in blocks.iter_mut().zip(next.iter_mut()) {
            let start = end;
            end += std::mem::replace(next, start as u32) as usize;
            block.predecessors = List::new(start..end);
        }
        edges.resize(end, BlockId::new(0));
        for (index, block) in blocks.iter().enumerate() {
            for edge in block.successors.range() {
                let slot = &mut next[edges[edge].index()];
                edges[*slot as usize] = BlockId::new(index);
                *slot += 1;
            }
        }
    }
}

impl Op {
    /// Visits every value that the operation reads, but not the insides of constants.
    #[inline]
    pub fn for_each_operand(&self, pool: &Pool, mut visit: impl FnMut(Value)) {
        match *self {
            Op::FNeg(a)
            | Op::Freeze(a)
            | Op::Cast(_, a)
            | Op::VaArg(a)
            | Op::Resume(a)
            | Op::Ret(Some(a))
            | Op::Alloca { count: a, .. }
            | Op::Load { address: a, .. }
            | Op::ExtractValue { aggregate: a, .. }
            | Op::CondBr { condition: a, .. }
            | Op::Switch { value: a, .. }
            | Op::IndirectBr { address: a, .. } => visit(a),
            Op::Binary(_, a, b)
            | Op::ICmp(_, a, b)
            | Op::FCmp(_, a, b)
            | Op::Store { value: a, address: b, .. }
            | Op::AtomicRmw { address: a, value: b, .. }
            | Op::ExtractElement { vector: a, index: b }
            | Op::ShuffleVector { first: a, second: b, .. }
            | Op::InsertValue { aggregate: a, element: b, .. } => [a, b].into_iter().for_each(visit),
            Op::Select { condition: a, if_true: b, if_false: c }
            | Op::CmpXchg { address: a, expected: b, new: c, .. }
            | Op::InsertElement { vector: a, element: b, index: c } => [a, b, c].into_iter().for_each(visit),
            Op::Phi(incoming) => pool[incoming].iter().for_each(|entry| visit(entry.value)),
            Op::Gep { base, terms, .. } => {
                visit(base);
                pool[terms].iter().for_each(|term| visit(term.index));
            }
            Op::Call(call) | Op::Invoke { call, .. } | Op::CallBr { call, .. } => {
                let call = &pool[call];
                visit(call.callee);
                pool[call.arguments].iter().for_each(|argument| visit(argument.value));
                let bundled = pool[call.bundles].iter().flat_map(|bundle| &pool[bundle.operands]);
                bundled.copied().for_each(visit);
            }
            Op::LandingPad { clauses, .. } => {
                for &(Clause::Catch(value) | Clause::Filter(value)) in &pool[clauses] {
                    visit(value);
                }
            }
            Op::Fence(..) | Op::Ret(None) | Op::Br(_) | Op::Unreachable => {}
        }
    }

    pub fn is_terminator(&self) -> bool {
        matches!(
            self,
            Op::Ret(_)
                | Op::Br(_)
                | Op::CondBr { .. }
                | Op::Switch { .. }
                | Op::IndirectBr { .. }
                | Op::Invoke { .. }
                | Op::CallBr { .. }
                | Op::Resume(_)
                | Op::Unreachable
        )
    }
}
