//! Runs the phases on a finished graph, and turns the scheduled nodes into machine IR.

use dag_core::description::{Control, Description, Param, ParamKind};
use dag_core::id::{InstId, VReg};
use dag_core::op::Op;
use dag_core::ty::Ty;
use dag_core::{Dag, Host, Mode, NodeId, Phases, Progress};
use smallvec::SmallVec;

use super::call::Transfers;
use super::{Builder, Part, Tables, inline_asm};
use crate::{Event, Graph, Unit};
use machine::mir::{Function, Opcode, Operand};

/// What the phases may add to the function.
struct Additions<'a> {
    unit: &'a Unit<'a>,
    mode: Mode,
    mir: &'a mut Function,
    transfers: &'a mut Transfers,
}

impl Host for Additions<'_> {
    fn constant_pool(&mut self, dag: &mut Dag, ty: Ty, bits: u128) -> Part {
        // The pool stores an integer, but lane 0 comes first in either byte order.
        let (width, lanes) = (ty.lane_bits(), 0..ty.lanes());
        let lane = |index: u32| bits >> (index * width) & dag_core::ty::low_mask(width);
        let reversed = ty.is_vector() && self.unit.description.big_endian;
        let bits = if reversed { lanes.fold(0, |all, index| all << width | lane(index)) } else { bits };
        let symbol = self.mir.constant(bits, ty.bytes());
        dag.symbol(symbol, self.unit.symbols.facts(self.mir, symbol))
    }

    fn runtime_call(&mut self, dag: &mut Dag, name: &str, arguments: &[Part], result: Ty) -> Option<Part> {
        let symbol = self.unit.symbols.routine(self.mir, name);
        let callee = dag.symbol(symbol, self.unit.symbols.facts(self.mir, symbol));
        self.transfers.call_routine(
            (self.unit.description, self.mode),
            dag,
            (name, callee),
            arguments,
            result,
        )
    }

    #[inline]
    fn observe(&mut self, dag: &Dag, progress: Progress) {
        if let Some(observer) = self.unit.observer {
            observer(Event::Graph(
                Graph { dag, mode: self.mode, unit: self.unit, function: self.mir },
                progress,
            ));
        }
    }
}

impl Builder<'_> {
    /// An effect that becomes one of machine IR's own instructions, with its results and then its operands.
    pub(super) fn pseudo(&mut self, opcode: Opcode, operands: &[Part], results: &[Ty]) -> NodeId {
        self.tables.pseudos.push(opcode);
        self.graph.variadic(Op::Pseudo, self.tables.pseudos.len() as u32 - 1, operands, results)
    }

    pub(super) fn compile_graph(&mut self) {
        if self.graph.is_empty() {
            return;
        }
        let (unit, mode, location) = (self.unit, self.mode, self.mir.location);
        let host = &mut Additions { unit, mode, mir: self.mir, transfers: &mut self.tables.transfers };
        let mut phases = Phases { dag: self.graph, target: self.target, mode, host, scratch: self.scratch };
        if let Err(error) = phases.compile_block() {
            if self.graph.is_overfull() {
                self.fail_as_too_large(error.location);
            }
            return self.fail_at(error.location, error.message);
        }
        if self.subtarget.forbids_any() {
            self.check_forbidden_types();
        }
        if self.tables.first_results.len() < self.graph.len() {
            self.tables.first_results.resize(self.graph.len(), 0);
        }
        self.tables.results.clear();
        let mut emitter =
            Emitter { description: self.description, graph: self.graph, mir: self.mir, tables: self.tables };
        self.scratch.order().iter().for_each(|&node| emitter.node(node));
        unit.pass_ended("emit machine code");
        self.mir.location = location;
    }

    /// The register of a value of the graph that has just been compiled.
    pub(super) fn emitted_register(&self, value: Part) -> Option<VReg> {
        let (value, tables) = (self.graph.resolve(value), &*self.tables);
        match self.graph.op(value) {
            Op::Input => Some(self.graph[value].vreg()),
            Op::Machine(_) | Op::Pseudo | Op::Pin => {
                let first = *tables.first_results.get(value.node().index())? as usize;
                tables.results.get(first + value.result()).copied().filter(|&vreg| vreg != STATE)
            }
            _ => None,
        }
    }
}

struct Emitter<'a> {
    description: &'a Description,
    graph: &'a Dag,
    mir: &'a mut Function,
    tables: &'a mut Tables,
}

/// Stands for a state among the registers of a node's results.
const STATE: VReg = VReg(u32::MAX);

impl Emitter<'_> {
    /// A node that is listed again gets new registers.
    fn node(&mut self, id: NodeId) {
        let node = &self.graph[id];
        self.mir.location = node.location();
        match node.op() {
            Op::Machine(inst) => self.instruction(id, inst),
            Op::Pseudo => self.pseudo(id),
            Op::Output => {
                let original = self.register(self.graph.operands(id)[0]);
                self.mir.alias(node.vreg(), original);
            }
            Op::Pin => {
                let original = self.register(self.graph.operands(id)[0]);
                self.mir.push(Opcode::Keep, [Operand::Use(original)]);
                self.start_results(id);
                self.tables.results.push(original);
            }
            _ => {}
        }
    }

    fn start_results(&mut self, id: NodeId) {
        self.tables.first_results[id.index()] = self.tables.results.len() as u32;
    }

    fn new_register(&mut self, ty: Ty) -> VReg {
        self.mir.new_vreg(self.description.class_of(ty).expect("every value has a legal type"))
    }

    /// Registers for the results of a node from the `first` on.
    fn more_results(&mut self, id: NodeId, first: usize) -> SmallVec<[VReg; 8]> {
        let results: SmallVec<_> =
            self.graph.result_types(id).skip(first).map(|ty| self.new_register(ty)).collect();
        self.tables.results.extend_from_slice(&results);
        results
    }

    fn instruction(&mut self, id: NodeId, inst: InstId) {
        let description = self.description;
        let info = &description[inst];
        let (inputs, arguments) = self.graph.operands(id).split_at(info.ins.len());
        // Whatever has to be put in a register first goes before this instruction's operands in the pool.
        let mut operands = SmallVec::<[Operand; 12]>::new();
        self.start_results(id);
        for param in &info.outs {
            let vreg =
                if let ParamKind::Register(class) = param.kind { self.mir.new_vreg(class) } else { STATE };
            self.tables.results.push(vreg);
            operands.push(if vreg == STATE { Operand::State } else { Operand::Def(vreg) });
        }
        inputs.iter().for_each(|&input| self.flatten(input, &mut operands));
        operands.extend(info.temps.iter().map(|param| self.temporary(param)));
        if !matches!(info.control, Control::Call | Control::TailCall | Control::Return) {
            let start = self.mir.operands.len();
            self.mir.operands.extend_from_slice(&operands);
            return self.mir.push_from(Opcode::Target(inst), start);
        }
        let (results, arguments) = (self.more_results(id, info.outs.len()), self.registers(arguments));
        let call = (inst, self.graph[id].tag());
        self.tables.transfers.emit(description, self.mir, call, &operands, &arguments, &results);
    }

    fn pseudo(&mut self, id: NodeId) {
        let opcode = self.tables.pseudos[self.graph[id].tag() as usize];
        self.start_results(id);
        let (results, inputs) = (self.more_results(id, 0), self.registers(self.graph.operands(id)));
        if let Opcode::InlineAsm(index) = opcode {
            let sources = &self.tables.asm_sources[index as usize];
            return self.mir.push(opcode, inline_asm::operands(sources, &results, &inputs));
        }
        let temps = if let Opcode::Target(inst) = opcode { &self.description[inst].temps[..] } else { &[] };
        let temps: SmallVec<[Operand; 4]> = temps.iter().map(|param| self.temporary(param)).collect();
        let (results, inputs) = (results.into_iter().map(Operand::Def), inputs.into_iter().map(Operand::Use));
        self.mir.push(opcode, results.chain(inputs).chain(temps));
    }

    fn temporary(&mut self, param: &Param) -> Operand {
        match param.kind {
            ParamKind::Register(class) => Operand::Def(self.mir.new_vreg(class)),
            _ => Operand::State,
        }
    }

    fn flatten(&mut self, value: Part, operands: &mut SmallVec<[Operand; 12]>) {
        let value = self.graph.resolve(value);
        operands.push(self.operand(value));
        if let Op::Form(_) = self.graph.op(value) {
            self.graph.operands(value.node()).iter().for_each(|&part| self.flatten(part, operands));
        }
    }

    #[inline]
    fn operand(&mut self, value: Part) -> Operand {
        let node = &self.graph[value];
        let symbol = |node: &dag_core::graph::Node, relocation| Operand::Symbol {
            symbol: node.symbol(),
            addend: node.addend(),
            relocation,
        };
        match node.op() {
            Op::Machine(_) | Op::Pseudo | Op::Pin => {
                match self.tables.results
                    [self.tables.first_results[value.node().index()] as usize + value.result()]
                {
                    STATE => Operand::State,
                    vreg => Operand::Use(vreg),
                }
            }
            Op::Input => Operand::Use(node.vreg()),
            Op::Immediate => Operand::Imm(node.signed() as i64),
            Op::Form(form) => Operand::Form(form),
            Op::Register => Operand::Reg(node.register()),
            Op::StackSlot => Operand::Slot(node.slot()),
            Op::Label => Operand::Label(node.block()),
            Op::Condition => Operand::Condition(node.condition()),
            Op::Symbol | Op::TlsSymbol => symbol(node, None),
            Op::Relocation(relocation) => symbol(&self.graph[self.graph.operand(value, 0)], Some(relocation)),
            Op::EntryValue(entry) => {
                let class = self.description.class_of(self.description[entry].ty);
                Operand::Use(self.mir.entry_value(entry, class.expect("an entry value has a legal type")))
            }
            op => unreachable!("`{}` wasn't selected", self.description.op_name(op)),
        }
    }

    /// Copies a slot's address or a reserved register to a virtual one.
    fn register(&mut self, value: Part) -> VReg {
        match self.operand(self.graph.resolve(value)) {
            Operand::Use(vreg) => vreg,
            other => {
                let is_slot = matches!(other, Operand::Slot(_));
                let vreg =
                    self.new_register(if is_slot { self.description.pointer } else { self.graph.ty(value) });
                self.mir.push(Opcode::Copy, [Operand::Def(vreg), other]);
                vreg
            }
        }
    }

    fn registers(&mut self, values: &[Part]) -> SmallVec<[VReg; 8]> {
        values.iter().map(|&value| self.register(value)).collect()
    }
}
