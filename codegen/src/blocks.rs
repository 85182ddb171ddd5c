//! The machine blocks of a function: the open one, the edges that leave it, and the values that outlive it.
//!
//! Each block is built as a graph, and is compiled as soon as it ends. A [`Part`] belongs to the graph of the open
//! block. To be used in a later one, it has to be *held*: put in a virtual register, unless it is cheap to make again.

use dag_core::attrs::Flags;
use dag_core::graph::Facts;
use dag_core::id::{BlockId, SlotId, SymbolId, VReg};
use dag_core::op::Op;
use dag_core::ty::Ty;
use dag_core::{Dag, Key, NodeId};
use llvm_reader as ir;
use machine::mir::{Function, Opcode, Run, Slot, ValueLocation};
use smallvec::SmallVec;

use crate::Unit;
use crate::call_plans::Plans;
use crate::failure::Failure;
use crate::legalise::{Part, Upper};
use crate::select::Selection;

/// A value of any type that outlives the graph which made it.
#[derive(Clone, Debug)]
pub(crate) struct Held {
    pub ty: ir::Type,
    pub parts: SmallVec<[ValueLocation; 2]>,
    pub upper: Upper,
}

#[derive(Clone, Debug)]
pub(crate) struct Edge {
    pub block: BlockId,
    /// One for each of the block's parameters.
    pub args: SmallVec<[VReg; 4]>,
}

impl Edge {
    pub fn to(block: BlockId) -> Edge {
        Edge { block, args: SmallVec::new() }
    }
}

/// The memory that a block builder reuses from one function to the next.
#[derive(Default)]
pub(crate) struct BlockBuffers {
    selection: Selection,
    facts: Vec<Facts>,
}

pub(crate) struct BlockBuilder<'a> {
    pub unit: &'a Unit<'a>,
    pub mir: &'a mut Function,
    pub selection: &'a mut Selection,
    pub plans: &'a mut Plans,
    /// The known bits of each virtual register that passes between blocks.
    facts: &'a mut Vec<Facts>,
    is_open: bool,
}

impl<'a> BlockBuilder<'a> {
    pub fn new(
        unit: &'a Unit<'a>,
        mir: &'a mut Function,
        buffers: &'a mut BlockBuffers,
        plans: &'a mut Plans,
    ) -> Self {
        let BlockBuffers { selection, facts } = buffers;
        facts.clear();
        BlockBuilder { unit, mir, selection, plans, facts, is_open: false }
    }

    #[inline]
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    pub fn new_block(&mut self) -> BlockId {
        self.mir.new_block()
    }

    pub fn add_param(&mut self, block: BlockId, ty: Ty) -> VReg {
        let vreg = self.new_register(ty);
        let (earlier, values) = (self.mir[block].params, &mut self.mir.values);
        if earlier.end as usize != values.len() {
            values.extend_from_within(earlier.range());
        }
        values.push(vreg);
        let end = values.len() as u32;
        self.mir[block].params = Run { start: end - 1 - earlier.len() as u32, end };
        vreg
    }

    pub fn open(&mut self, block: BlockId) {
        self.mir.start_block(block);
        self.is_open = true;
    }

    /// Selects the instructions of the open block.
    pub fn compile(&mut self, graph: &mut Dag) -> Result<(), Failure> {
        self.selection.compile(self.unit, graph, self.mir)
    }

    /// Ends the open block, whose last effect leaves it for one of `successors`, each with its weight.
    pub fn close(&mut self, successors: &[(Edge, u32)]) {
        self.is_open = false;
        for (edge, weight) in successors {
            self.mir.add_edge(edge.block, edge.args.iter().copied(), *weight);
        }
    }

    /// An effect that becomes one of machine IR's own instructions, with its results and then its operands.
    pub fn pseudo(&mut self, graph: &mut Dag, opcode: Opcode, operands: &[Part], results: &[Ty]) -> NodeId {
        graph.variadic(Op::Pseudo, self.selection.tag_for(opcode), operands, results)
    }

    pub fn new_slot(&mut self, size: u64, align: u64) -> SlotId {
        self.mir.new_slot(Slot::Local { size, align_log2: align.ilog2() as u8 })
    }

    pub fn slot_node(&self, graph: &mut Dag, slot: SlotId) -> Part {
        match self.mir.slots[slot.index()] {
            Slot::Local { size, align_log2 } => graph.stack_slot(slot, align_log2, size),
            // These are only offsets, and several may name the same bytes.
            Slot::Incoming { .. } | Slot::Outgoing { .. } => graph.stack_slot(slot, 0, 0),
        }
    }

    pub fn symbol_node(&self, graph: &mut Dag, symbol: SymbolId) -> Part {
        graph.symbol(symbol, self.unit.symbols.facts(self.mir, symbol))
    }

    pub fn hold(&mut self, graph: &mut Dag, part: Part) -> ValueLocation {
        without_register(graph, part)
            .unwrap_or_else(|| ValueLocation::Register(self.register_of(graph, part), graph.ty(part)))
    }

    /// Brings a part that is held into the open block, which the block that made it must dominate.
    pub fn fetch(&self, graph: &mut Dag, held: ValueLocation) -> Part {
        let (base, offset) = match held {
            ValueLocation::Register(vreg, ty) => return graph.input(ty, vreg, self.facts_of(vreg)),
            ValueLocation::Constant(ty, [low, high]) => {
                return graph.constant(ty, u128::from(high) << 64 | u128::from(low));
            }
            ValueLocation::Slot(slot, offset) => (self.slot_node(graph, slot), offset),
            ValueLocation::Symbol(symbol, offset) => (self.symbol_node(graph, symbol), offset),
        };
        if offset == 0 {
            return base;
        }
        let (ty, offset) = (graph.ty(base), graph.int(graph.ty(base), offset.into()));
        graph.make(Key::new(Op::Add, ty), &[base, offset], Flags::empty())[0]
    }

    pub fn new_register(&mut self, ty: Ty) -> VReg {
        self.mir.new_vreg(self.unit.description.class_of(ty).expect("every part has a legal type"))
    }

    /// A virtual register that has `part` when the open block ends.
    pub fn register_of(&mut self, graph: &mut Dag, part: Part) -> VReg {
        if graph.op(part) == Op::Input {
            return graph[part].vreg();
        }
        let vreg = self.new_register(graph.ty(part));
        graph.output(vreg, part);
        if self.mir.mode.optimize {
            self.set_facts(vreg, graph.facts(part));
        }
        vreg
    }

    pub fn facts_of(&self, vreg: VReg) -> Facts {
        self.facts.get(vreg.index()).copied().unwrap_or_default()
    }

    pub fn set_facts(&mut self, vreg: VReg, facts: Facts) {
        if self.facts.len() <= vreg.index() {
            self.facts.resize(self.mir.classes.len(), Facts::default());
        }
        self.facts[vreg.index()] = facts;
    }
}

/// How a constant, or a constant offset from a slot or a symbol, is held.
#[inline]
pub(crate) fn without_register(graph: &Dag, part: Part) -> Option<ValueLocation> {
    if let Some(bits) = graph.as_constant(part) {
        return Some(ValueLocation::Constant(graph.ty(part), [bits as u64, (bits >> 64) as u64]));
    }
    let offset = (graph.op(part) == Op::Add).then(|| graph.as_signed(graph.operand(part, 1)));
    let (base, offset) = match offset.flatten() {
        Some(offset) => (&graph[graph.operand(part, 0)], offset as i64),
        None => (&graph[part], 0),
    };
    match base.op() {
        Op::StackSlot => Some(ValueLocation::Slot(base.slot(), offset)),
        Op::Symbol => Some(ValueLocation::Symbol(base.symbol(), offset)),
        _ => None,
    }
}
