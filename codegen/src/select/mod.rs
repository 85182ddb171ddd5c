//! Runs the phases on a finished graph, from combining to scheduling, and adds the result to the machine IR.

mod emit;
pub(crate) mod halves;
mod inline_asm;
mod transfer;

use dag_core::id::{BlockId, VReg};
use dag_core::op::Op;
use dag_core::ty::Ty;
use dag_core::{Dag, Host, Mode, Phases, Progress, Scratch, Value};
use machine::mir::{Function, LocalSymbol, Opcode};

use self::emit::{Emitter, STATE};
pub(crate) use self::inline_asm::Source;
use self::transfer::PureCall;
use self::transfer::Transfers;
pub(crate) use self::transfer::{Site, Sites};
use crate::failure::Failure;
use crate::{Event, Graph, Unit};

/// What the nodes of the open graph stand for, and the memory that is reused from one graph to the next.
#[derive(Default)]
pub(crate) struct Selection {
    pub transfers: Transfers,
    /// For each piece of inline assembly, where its operands come from.
    pub asm_sources: Vec<Vec<Source>>,
    /// Where the block goes if its `brcond` isn't taken. Selection may exchange the two targets.
    pub untaken_target: Option<BlockId>,
    /// By the tags of the `Pseudo` nodes.
    pseudos: Vec<Opcode>,
    /// The registers of the results of the nodes that have been emitted, and where each node's start.
    results: Vec<VReg>,
    first_results: Vec<u32>,
    scratch: Scratch,
}

impl Selection {
    pub fn start_graph(&mut self) {
        self.pseudos.clear();
    }

    /// The tag of a `Pseudo` node that is to become this instruction.
    pub fn tag_for(&mut self, opcode: Opcode) -> u32 {
        self.pseudos.push(opcode);
        self.pseudos.len() as u32 - 1
    }

    /// Adds the graph's instructions to the current block of `mir`.
    pub fn compile(&mut self, unit: &Unit, graph: &mut Dag, mir: &mut Function) -> Result<(), Failure> {
        // A graph that only names registers has no code.
        if graph.nodes().all(|node| graph[node].op() == Op::Input)
            && (graph.is_empty() || !unit.options.whole_graphs)
        {
            return Ok(());
        }
        let (mode, location) = (mir.mode, mir.location);
        let host = &mut Additions {
            unit,
            mode,
            mir,
            transfers: &mut self.transfers,
            untaken_target: &mut self.untaken_target,
        };
        let mut phases = Phases { dag: graph, target: unit.target, mode, host, scratch: &mut self.scratch };
        phases
            .compile_block()
            .map_err(|error| Failure { message: error.message, location: error.location })?;
        if self.first_results.len() < graph.len() {
            self.first_results.resize(graph.len(), 0);
        }
        self.results.clear();
        let Selection { transfers, asm_sources, pseudos, results, first_results, scratch, .. } = self;
        let description = unit.description;
        let mut emitter =
            Emitter { description, graph, mir, transfers, asm_sources, pseudos, results, first_results };
        scratch.order().iter().for_each(|&node| emitter.node(node));
        unit.pass_ended("emit machine code");
        mir.location = location;
        Ok(())
    }

    /// The register of a value of the graph that has just been compiled.
    pub fn register_of(&self, graph: &Dag, value: Value) -> Option<VReg> {
        let value = graph.resolve(value);
        match graph.op(value) {
            Op::Input => Some(graph[value].vreg()),
            Op::Machine(_) | Op::Pseudo | Op::Pin => {
                let first = *self.first_results.get(value.node().index())? as usize;
                self.results.get(first + value.result()).copied().filter(|&vreg| vreg != STATE)
            }
            _ => None,
        }
    }
}

/// What the phases may add to the function.
struct Additions<'a> {
    unit: &'a Unit<'a>,
    mode: Mode,
    mir: &'a mut Function,
    transfers: &'a mut Transfers,
    untaken_target: &'a mut Option<BlockId>,
}

impl Additions<'_> {
    /// Only little-endian targets keep vectors in wide registers.
    fn wide_constant(&mut self, dag: &mut Dag, blocks: [u128; 2]) -> Value {
        let bytes: Box<[u8]> = blocks.into_iter().flat_map(u128::to_le_bytes).collect();
        let symbol = self.mir.intern(LocalSymbol::Bytes { align_log2: bytes.len().ilog2() as u8, bytes });
        dag.symbol(symbol, self.unit.symbols.facts(self.mir, symbol))
    }
}

impl Host for Additions<'_> {
    fn constant_pool(&mut self, dag: &mut Dag, ty: Ty, bits: u128) -> Value {
        if ty.is_wide() {
            return self.wide_constant(dag, [bits; 2]);
        }
        // The pool stores an integer, but lane 0 comes first in either byte order.
        let (width, lanes) = (ty.lane_bits(), 0..ty.lanes());
        let lane = |index: u32| bits >> (index * width) & dag_core::ty::low_mask(width);
        let reversed = ty.is_vector() && self.unit.description.big_endian;
        let bits = if reversed { lanes.fold(0, |all, index| all << width | lane(index)) } else { bits };
        let symbol = self.mir.constant(bits, ty.bytes());
        dag.symbol(symbol, self.unit.symbols.facts(self.mir, symbol))
    }

    fn pool_blocks(&mut self, dag: &mut Dag, blocks: [u128; 2]) -> Option<Value> {
        Some(self.wide_constant(dag, blocks))
    }

    fn runtime_call(&mut self, dag: &mut Dag, name: &str, arguments: &[Value], result: Ty) -> Option<Value> {
        let symbol = self.unit.symbols.routine(self.mir, name);
        let callee = dag.symbol(symbol, self.unit.symbols.facts(self.mir, symbol));
        let call = PureCall { name, callee, arguments, result };
        self.transfers.call_routine(self.unit.description, self.mode, dag, call)
    }

    fn untaken_target(&mut self) -> Option<&mut BlockId> {
        self.untaken_target.as_mut()
    }

    #[inline]
    fn observe(&mut self, dag: &Dag, progress: Progress) {
        if let Some(observer) = self.unit.observer {
            let (description, symbols) = (self.unit.description, &self.unit.symbols);
            let graph = Graph { dag, mode: self.mode, description, symbols, function: self.mir };
            observer(Event::Graph(graph, progress));
        }
    }
}
