//! Turns scheduled nodes into machine IR.

use dag_core::description::{Control, Description, Param, ParamKind};
use dag_core::id::{InstId, VReg};
use dag_core::op::Op;
use dag_core::ty::Ty;
use dag_core::{Dag, NodeId, Value};
use machine::mir::{Function, Opcode, Operand};
use smallvec::SmallVec;

use super::inline_asm::{Source, asm_operands};
use super::transfer::SelectedTransfer;
use super::transfer::Transfers;

pub(super) struct Emitter<'a> {
    pub description: &'a Description,
    pub graph: &'a Dag,
    pub mir: &'a mut Function,
    pub transfers: &'a Transfers,
    pub asm_sources: &'a [Vec<Source>],
    pub pseudos: &'a [Opcode],
    pub results: &'a mut Vec<VReg>,
    pub first_results: &'a mut [u32],
}

/// Stands for a state among the registers of a node's results.
pub(super) const STATE: VReg = VReg(u32::MAX);

impl Emitter<'_> {
    /// A node that is listed again gets new registers.
    pub fn node(&mut self, id: NodeId) {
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
                self.results.push(original);
            }
            _ => {}
        }
    }

    fn start_results(&mut self, id: NodeId) {
        self.first_results[id.index()] = self.results.len() as u32;
    }

    fn new_register(&mut self, ty: Ty) -> VReg {
        self.mir.new_vreg(self.description.class_of(ty).expect("every value has a legal type"))
    }

    /// Registers for the results of a node from the `first` on.
    fn more_results(&mut self, id: NodeId, first: usize) -> SmallVec<[VReg; 8]> {
        let results: SmallVec<_> =
            self.graph.result_types(id).skip(first).map(|ty| self.new_register(ty)).collect();
        self.results.extend_from_slice(&results);
        results
    }

    fn instruction(&mut self, id: NodeId, inst: InstId) {
        let description = self.description;
        let info = &description[inst];
        let (inputs, arguments) = self.graph.operands(id).split_at(info.ins.len());
        let start = self.mir.operands.len();
        self.start_results(id);
        for param in &info.outs {
            let vreg =
                if let ParamKind::Register(class) = param.kind { self.mir.new_vreg(class) } else { STATE };
            self.results.push(vreg);
            self.mir.operands.push(if vreg == STATE { Operand::State } else { Operand::Def(vreg) });
        }
        self.flatten(inputs);
        for param in &info.temps {
            let temporary = self.temporary(param);
            self.mir.operands.push(temporary);
        }
        if !matches!(info.control, Control::Call | Control::TailCall | Control::Return) {
            return self.mir.push_from(Opcode::Target(inst), start);
        }
        // Whatever has to be put in a register first goes before this instruction's operands in the pool.
        let operands: SmallVec<[Operand; 8]> = self.mir.operands.drain(start..).collect();
        let (results, arguments) = (self.more_results(id, info.outs.len()), self.registers(arguments));
        let tag = self.graph[id].tag();
        let selected =
            SelectedTransfer { inst, tag, own: &operands, arguments: &arguments, results: &results };
        self.transfers.emit(description, self.mir, selected);
    }

    fn pseudo(&mut self, id: NodeId) {
        let opcode = self.pseudos[self.graph[id].tag() as usize];
        self.start_results(id);
        let (results, inputs) = (self.more_results(id, 0), self.registers(self.graph.operands(id)));
        if let Opcode::InlineAsm(index) = opcode {
            let sources = &self.asm_sources[index as usize];
            return self.mir.push(opcode, asm_operands(sources, &results, &inputs));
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

    /// Adds an operand for each value, and after a form for each of its parts.
    fn flatten(&mut self, values: &[Value]) {
        for &value in values {
            let value = self.graph.resolve(value);
            let operand = self.operand(value);
            self.mir.operands.push(operand);
            if let Operand::Form(_) = operand {
                self.flatten(self.graph.operands(value.node()));
            }
        }
    }

    #[inline(always)]
    fn operand(&mut self, value: Value) -> Operand {
        let node = &self.graph[value];
        let symbol = |node: &dag_core::graph::Node, relocation| Operand::Symbol {
            symbol: node.symbol(),
            addend: node.addend(),
            relocation,
        };
        match node.op() {
            Op::Machine(_) | Op::Pseudo | Op::Pin => {
                match self.results[self.first_results[value.node().index()] as usize + value.result()] {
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
    fn register(&mut self, value: Value) -> VReg {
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

    fn registers(&mut self, values: &[Value]) -> SmallVec<[VReg; 8]> {
        values.iter().map(|&value| self.register(value)).collect()
    }
}
