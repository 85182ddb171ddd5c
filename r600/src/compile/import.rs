//! Copies a kernel's machine IR into one [`Code`], with every function that it calls in place of the call.

use codegen::mir::{self, Opcode, Operand};
use dag_core::description::Control;
use dag_core::id::{EntryValueId, InstId, VReg};
use llvm_reader::{Error, GlobalId};
use rustc_hash::FxHashMap;

use super::code::{Action, BlockId, Code, Edge, Home, ID_REGISTERS, Input, Op, Refusal, Var};
use super::library::{Callee, Library};
use super::machine::Machine;
use super::private::{self, Slot};
use crate::isa::{FetchKind, Unit, WriteKind};
use crate::listing::parse_register;

const MAX_CALL_DEPTH: usize = 64;
/// Inlining can make a program grow exponentially.
const MAX_VALUES: usize = 1 << 18;

pub enum Failure {
    Selection(Error),
    Refusal(Refusal),
}

impl Failure {
    pub fn into_error(self, locate: impl FnOnce(Refusal) -> Error) -> Error {
        match self {
            Failure::Selection(error) => error,
            Failure::Refusal(refusal) => locate(refusal),
        }
    }
}

pub struct Importer<'i, 'a> {
    pub machine: &'i Machine<'a>,
    pub library: &'i mut Library<'a>,
    pub code: Code,
    /// The address of each variable of local memory.
    pub locals: FxHashMap<GlobalId, u32>,
    ids: FxHashMap<(u32, u8), Var>,
    callers: Vec<Callee>,
    slots: Vec<Slot>,
    /// The last slot of the functions that are being inlined.
    top_slot: Option<usize>,
    location: u32,
}

/// One inlined copy of a function.
pub struct Frame<'f> {
    pub callee: Callee,
    pub function: &'f mir::Function,
    /// The variables that hold the addresses of its stack slots.
    pub slots: Vec<Var>,
    vars: Vec<Var>,
    blocks: Vec<BlockId>,
    arguments: &'f [Input],
    /// Takes the results as its parameters.
    exit: BlockId,
}

impl Frame<'_> {
    pub fn var(&self, mut vreg: VReg) -> Var {
        while self.function.aliases[vreg.index()] != vreg {
            vreg = self.function.aliases[vreg.index()];
        }
        self.vars[vreg.index()]
    }
}

pub fn import<'a>(
    machine: &Machine<'a>,
    library: &mut Library<'a>,
    kernel: GlobalId,
) -> Result<Code, Failure> {
    let (code, locals, ids, callers, slots) = Default::default();
    let mut importer =
        Importer { machine, library, code, locals, ids, callers, slots, top_slot: None, location: 0 };
    let (entry, exit) = (importer.code.new_block(), importer.code.new_block());
    importer.inline(Callee { is_routine: false, id: kernel }, &[], entry, exit)?;
    private::place(machine, &mut importer.code, &importer.slots).map_err(Failure::Refusal)?;
    Ok(importer.code)
}

impl Importer<'_, '_> {
    pub fn refuse(&self, message: impl Into<String>) -> Failure {
        Failure::Refusal(Refusal::new(self.location, message))
    }

    /// Makes `from` go on to a copy of the function, which returns to `exit`.
    fn inline(
        &mut self,
        callee: Callee,
        arguments: &[Input],
        from: BlockId,
        exit: BlockId,
    ) -> Result<(), Failure> {
        if self.callers.contains(&callee) {
            return Err(self.refuse("recursion is not supported, because every call has to be inlined"));
        }
        if self.callers.len() == MAX_CALL_DEPTH {
            return Err(self.refuse(format!("calls nest more than {MAX_CALL_DEPTH} deep")));
        }
        if self.code.homes.len() + self.code.blocks.len() > MAX_VALUES {
            return Err(
                self.refuse(format!("with its calls inlined, the kernel has more than {MAX_VALUES} values"))
            );
        }
        let function = self.library.function(callee).map_err(|error| match callee.is_routine {
            true => self.refuse(error.message),
            false => Failure::Selection(error),
        })?;
        let outer_top = self.top_slot;
        let mut frame = Frame {
            callee,
            function: &function,
            slots: function.slots.iter().map(|slot| self.add_slot(slot, from)).collect::<Result<_, _>>()?,
            vars: function.classes.iter().map(|_| self.code.new_var()).collect(),
            blocks: function.blocks.iter().map(|_| self.code.new_block()).collect(),
            arguments,
            exit,
        };
        for &(value, vreg) in &function.entry_values {
            frame.vars[vreg.index()] = self.id(value)?;
        }
        self.code.blocks[from].jump(frame.blocks[0], Vec::new());
        self.callers.push(callee);
        (0..function.blocks.len()).try_for_each(|block| self.block(&frame, mir::BlockId::new(block)))?;
        self.callers.pop();
        self.top_slot = outer_top;
        Ok(())
    }

    /// Gives the variable that holds the slot's address, which `block` defines.
    fn add_slot(&mut self, slot: &mir::Slot, block: BlockId) -> Result<Var, Failure> {
        let mir::Slot::Local { size, align_log2 } = *slot else {
            return Err(self.refuse("the stack has no addresses"));
        };
        let (address, below) = (self.code.new_var(), self.top_slot.replace(self.slots.len()));
        self.slots.push(Slot { address, size, align_log2, below, location: self.location });
        self.copy_all(block, &[address], &[Input::Bits(0)]);
        Ok(address)
    }

    /// The variable that holds an id from the start.
    fn id(&mut self, value: EntryValueId) -> Result<Var, Failure> {
        let description = self.machine.isa.description;
        let name = description[description[value].register].asm_at(0);
        let register = parse_register(name).filter(|register| register.number < ID_REGISTERS);
        let register = register.ok_or_else(|| self.refuse(format!("nothing arrives in `{name}`")))?;
        Ok(*self.ids.entry((register.number, register.channel)).or_insert_with(|| {
            let var = self.code.new_var();
            self.code.homes[var] = Home { register: register.number, channel: Some(register.channel) };
            var
        }))
    }

    fn block(&mut self, frame: &Frame, id: mir::BlockId) -> Result<(), Failure> {
        let (function, description) = (frame.function, self.machine.isa.description);
        let mut open = frame.blocks[id.index()];
        self.code.blocks[open].params =
            function.params_of(id).iter().map(|&param| frame.var(param)).collect();
        for inst in function.insts_of(id) {
            if !frame.callee.is_routine {
                self.location = inst.location;
            }
            let operands = function.operands_of(inst);
            let results: Vec<Var> =
                operands.iter().filter_map(|operand| Some(frame.var(operand.defined()?))).collect();
            let control = if let Opcode::Target(opcode) = inst.opcode {
                description[opcode].control
            } else {
                Control::Continues
            };
            match (inst.opcode, control) {
                (Opcode::Entry, _) if results.len() != frame.arguments.len() => return Err(self.mismatch()),
                (Opcode::Entry, _) => self.copy_all(open, &results, frame.arguments),
                (Opcode::Copy, _) => {
                    let inputs = self.inputs(frame, operands)?;
                    self.copy_all(open, &results, &inputs);
                }
                (Opcode::Undefined, _) => self.copy_all(open, &results, &[Input::Bits(0)]),
                (Opcode::Removed | Opcode::Unreachable, _) | (_, Control::Jump) => {}
                (_, Control::Return) => {
                    let values = self.inputs(frame, operands)?;
                    if values.len() != self.code.blocks[frame.exit].params.len() {
                        return Err(self.mismatch());
                    }
                    self.code.blocks[open].jump(frame.exit, values);
                }
                (_, Control::Call) => open = self.call(frame, operands, results, open)?,
                (Opcode::Target(opcode), _) => {
                    let op = self.op(frame, opcode, operands, results)?;
                    self.code.blocks[open].ops.push(op);
                }
                _ => {
                    return Err(
                        self.refuse("a stack of variable size, or the address of a frame, is not supported")
                    );
                }
            }
            if let Some(&Operand::Label(label)) = operands.last() {
                let edge = function
                    .edges_of(id)
                    .iter()
                    .find(|edge| edge.target == label)
                    .expect("each label has an edge");
                let arguments =
                    function.values[edge.arguments.range()].iter().map(|&vreg| Input::Var(frame.var(vreg)));
                self.code.blocks[open]
                    .edges
                    .push(Edge { target: frame.blocks[label.index()], arguments: arguments.collect() });
            }
        }
        // What can't be reached may as well return, which keeps to one exit.
        if self.code.blocks[open].edges.is_empty() {
            let zeros = vec![Input::Bits(0); self.code.blocks[frame.exit].params.len()];
            self.code.blocks[open].jump(frame.exit, zeros);
        }
        Ok(())
    }

    fn mismatch(&self) -> Failure {
        self.refuse("a call's arguments or result don't match the function")
    }

    fn copy_all(&mut self, block: BlockId, vars: &[Var], inputs: &[Input]) {
        self.code.blocks[block]
            .ops
            .extend(vars.iter().zip(inputs).map(|(&var, &input)| self.machine.copy(var, input)));
    }

    /// Gives the block where the caller goes on.
    fn call(
        &mut self,
        frame: &Frame,
        operands: &[Operand],
        results: Vec<Var>,
        from: BlockId,
    ) -> Result<BlockId, Failure> {
        let [Operand::Symbol { symbol, addend: 0, .. }, ref rest @ ..] = *operands else {
            return Err(self.refuse("a call through a pointer is not supported"));
        };
        let callee =
            self.library.callee(frame.callee, frame.function, symbol).map_err(|why| self.refuse(why))?;
        let (arguments, after) = (self.inputs(frame, rest)?, self.code.new_block());
        self.code.blocks[after].params = results;
        self.inline(callee, &arguments, from, after)?;
        Ok(after)
    }

    fn op(
        &mut self,
        frame: &Frame,
        id: InstId,
        operands: &[Operand],
        results: Vec<Var>,
    ) -> Result<Op, Failure> {
        let (isa, mut sources) = (&self.machine.isa, self.sources(frame, operands)?);
        let opcode = &isa[id];
        let mut offset = || {
            if let Some(Input::Bits(bits)) = sources.pop().map(|last| last.place) { Some(bits) } else { None }
        };
        let action = match opcode.unit {
            Unit::Fetch => (opcode.fetch.zip(offset()))
                .map(|(FetchKind { bytes, resource }, offset)| Action::Fetch { bytes, offset, resource }),
            Unit::Write => opcode.write.and_then(|kind| {
                let offset = if kind == WriteKind::Words(1) { offset()? } else { 0 };
                Some(Action::Write { opcode: id, kind, offset })
            }),
            Unit::None => None,
            _ => Some(Action::Alu(id)),
        };
        let action = action
            .ok_or_else(|| self.refuse(format!("the finisher has no place for `{}`", opcode.mnemonic)))?;
        Ok(Op { action, results: results.into(), sources, location: self.location })
    }
}
