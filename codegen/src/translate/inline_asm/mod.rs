//! Inline assembly, in a `call` or a `callbr`.

mod choice;
mod constraints;
mod registers;
mod staging;

use dag_core::id::{BlockId, FormId, RegId};
use dag_core::op::Op;
use dag_core::ty::Ty;
use llvm_reader::{self as ir, ValueKind};
use machine::mir::{InlineAsm, Opcode, Operand};
use smallvec::smallvec;

use self::choice::{Choice, Demand, MAX_PIECES, Place};
use self::constraints::{Code, Constraint, Direction};
use super::Translator;
use crate::blocks::Edge;
use crate::legalise::{Address, Extension, Parts, Val};
use crate::select::Source;

/// The node that is being put together.
#[derive(Default)]
struct Statement {
    sources: Vec<Source>,
    inputs: Parts,
    results: Vec<Ty>,
    /// For each result, the operand that it is a piece of.
    owners: Vec<usize>,
    /// For each output, where it is stored.
    destinations: Vec<Option<Address>>,
    asm: InlineAsm,
}

impl Statement {
    fn add_output(&mut self, operand: usize, Place { carrier, fixed, .. }: Place, early: bool) {
        // Inputs stay out of a register that is clobbered.
        self.asm.clobbers.extend(fixed.filter(|_| early));
        let anywhere = if early { Source::EarlyResult } else { Source::Result };
        self.sources.push(fixed.map_or(anywhere, Source::FixedResult));
        self.results.push(carrier);
        self.owners.push(operand);
    }
}

impl Translator<'_> {
    pub(super) fn call_br(
        &mut self,
        inst: &ir::Inst,
        call: &ir::Call,
        fallthrough: ir::BlockId,
        indirect: &[ir::BlockId],
    ) {
        let ValueKind::InlineAsm(asm) = call.callee.kind else {
            return self.legaliser.unsupported("a `callbr` of anything but inline assembly");
        };
        // Each label gets a block of its own, so the assembly's edges pass nothing.
        let labels: Vec<BlockId> = indirect.iter().map(|_| self.legaliser.host.new_block()).collect();
        let next = self.legaliser.host.new_block();
        self.export_early();
        self.inline_asm(inst, call, asm, &labels);
        let successors: Vec<_> = [next].iter().chain(&labels).map(|&block| (Edge::to(block), 1)).collect();
        self.end_with_jump(&successors, next);
        for ((edge, _), &target) in successors.iter().zip([fallthrough].iter().chain(indirect)) {
            self.start_block(edge.block);
            let edge = self.edge(target);
            self.jump(edge);
        }
    }

    pub(super) fn inline_asm(
        &mut self,
        inst: &ir::Inst,
        call: &ir::Call,
        asm: ir::Id<ir::InlineAsm>,
        labels: &[BlockId],
    ) {
        let value = self.try_inline_asm(inst, call, &self.body[asm], labels).unwrap_or_else(|message| {
            self.legaliser.fail(message);
            self.legaliser.zero(inst.ty)
        });
        match inst.result.filter(|_| !labels.is_empty()) {
            // Code after the statement runs only if it doesn't jump, so the outputs leave the block as they are.
            Some(result) => {
                if value.parts.iter().any(|&part| self.legaliser.graph.op(part) != Op::Pseudo) {
                    self.legaliser.unsupported("an output of this type from assembly that jumps");
                }
                let held = self.hold(&value);
                self.set_held(result, &held.parts, held.upper);
            }
            None => self.set_result(value),
        }
    }

    /// Keeps memory accesses from moving across this point.
    pub(super) fn compiler_barrier(&mut self) {
        self.finish_statement(Statement::default());
    }

    fn try_inline_asm(
        &mut self,
        inst: &ir::Inst,
        call: &ir::Call,
        asm: &ir::InlineAsm,
        labels: &[BlockId],
    ) -> Result<Val, String> {
        let body = self.body;
        let text = String::from_utf8_lossy(&body[asm.constraints]);
        let all = constraints::parse(&text).map_err(|bad| format!("the constraint {bad:?} is malformed"))?;
        let (clobbers, operands): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|c| c.direction == Direction::Clobber);
        let demands = self.pair_with_call(operands, inst.ty, &body[call.arguments], labels.len());
        let demands = demands.ok_or("the constraints of this inline assembly don't match its operands")?;
        let choices = self.choose_places(&demands).map_err(|index| {
            let (text, ty) = (demands[index].constraint.text, self.module.types.display(demands[index].ty));
            format!("the constraint {text:?} is not supported for this `{ty}` operand")
        })?;

        let mut statement = Statement::default();
        statement.asm.template = String::from_utf8_lossy(&body[asm.template]).into_owned();
        (statement.asm.align_stack, statement.asm.intel_dialect) = (asm.align_stack, asm.intel_dialect);
        for code in clobbers.iter().flat_map(|clobber| clobber.codes(0)) {
            if let Code::Register(name) = code {
                statement.asm.clobbers.extend(self.clobbered_by(name)?);
            }
        }
        staging::stage(self.description, &mut statement.asm, &demands, &choices)?;
        for (demand, place) in
            demands.iter().zip(&choices).filter_map(|(it, choice)| Some((it, choice.place(&choices)?)))
        {
            // The stack pointer is an operand so that the statement can make a call.
            statement.asm.align_stack |= place.fixed == Some(self.description.frame.stack_pointer);
            let is_moved =
                demand.constraint.indirect || place.fixed.is_some_and(|it| self.is_reserved_word(it));
            if !labels.is_empty()
                && (place.staged.is_some() || is_moved && demand.constraint.direction == Direction::Output)
            {
                return Err(format!(
                    "the constraint {:?} is not supported in assembly that jumps",
                    demand.constraint.text
                ));
            }
        }
        for piece in 0..MAX_PIECES {
            self.add_pieces(&mut statement, &demands, &choices, labels, piece)?;
        }
        check_registers(&statement.sources).map_err(|register| {
            format!("this inline assembly needs `{}` for two operands", self.description[register].name)
        })?;
        if statement.results.len() > dag_core::Value::MAX_RESULTS || statement.sources.len() > u16::MAX.into()
        {
            return Err("this inline assembly has too many operands".into());
        }
        Ok(self.collect_outputs(statement, &demands, &choices, inst.ty))
    }

    /// Adds one piece of each operand that has so many. The first pieces are those that the template counts.
    fn add_pieces(
        &mut self,
        statement: &mut Statement,
        demands: &[Demand],
        choices: &[Choice],
        labels: &[BlockId],
        piece: usize,
    ) -> Result<(), String> {
        let (mut labels, mut starts) = (labels.iter(), Vec::new());
        for (index, (demand, &choice)) in demands.iter().zip(choices).enumerate() {
            starts.push(statement.sources.len());
            let place = choice.place(choices);
            if piece >= place.map_or(1, |place| place.pieces) {
                continue;
            }
            if piece > 0 && names_operand(&statement.asm.template, index) {
                return Err(format!("operand {index} of this inline assembly needs a pair of registers"));
            }
            let whole = place.map_or(self.legaliser.pointer, |place| place.carrier).bits();
            statement.asm.bits.push(if demand.ty.is_int() {
                self.legaliser.bits(demand.ty).max(8)
            } else {
                whole
            });
            statement.asm.classes.push(place.and_then(|place| place.class));
            match (choice, place) {
                (Choice::Literal(literal), _) => statement.sources.push(Source::Literal(literal)),
                (Choice::Memory(form), _) => self.add_memory(statement, demand, form),
                (_, None) => {
                    statement.sources.extend(labels.next().map(|&to| Source::Literal(Operand::Label(to))))
                }
                (_, Some(place)) if demand.constraint.direction == Direction::Output => {
                    statement.add_output(index, place, demand.constraint.early);
                    if piece == 0 {
                        statement.destinations.push(self.given_address(demand));
                    }
                }
                (_, Some(place)) => {
                    if let (Choice::Tied(output), None) = (choice, place.fixed) {
                        statement.sources[starts[output]] =
                            Source::TiedResult(statement.sources.len() as u16);
                    }
                    self.add_input(statement, demand, place, piece);
                }
            }
        }
        Ok(())
    }

    /// Direct outputs take the members of the result in turn; all other operands but labels take arguments.
    fn pair_with_call<'t>(
        &self,
        constraints: Vec<Constraint<'t>>,
        result: ir::Type,
        arguments: &[ir::Argument],
        mut labels: usize,
    ) -> Option<Vec<Demand<'t>>> {
        let (mut results, mut arguments) = (self.legaliser.leaves(result).into_iter(), arguments.iter());
        let mut demands = Vec::new();
        for constraint in constraints {
            let (ty, argument) = match constraint.direction {
                Direction::Label => {
                    labels = labels.checked_sub(1)?;
                    (ir::Type::LABEL, None)
                }
                _ if constraint.indirect => {
                    let argument = arguments.next().filter(|argument| argument.value.ty.is_pointer())?;
                    (argument.attributes.pointee, Some(argument.value))
                }
                Direction::Output => (results.next()?.0, None),
                _ => arguments.next().map(|argument| (argument.value.ty, Some(argument.value)))?,
            };
            demands.push(Demand { constraint, ty, argument });
        }
        (results.next().is_none() && arguments.next().is_none() && labels == 0).then_some(demands)
    }

    fn given_address(&mut self, demand: &Demand) -> Option<Address> {
        let pointer = demand.argument.filter(|_| demand.constraint.indirect)?;
        Some(self.address_of(pointer, ir::Align::ONE, ir::Flags::empty()))
    }

    fn add_memory(&mut self, statement: &mut Statement, demand: &Demand, form: FormId) {
        let address = self.given_address(demand).unwrap_or_else(|| {
            let room = self.legaliser.room_for(demand.ty);
            if let Some(value) = demand.argument {
                let value = self.get(value);
                self.legaliser.store(&value, room);
            }
            room
        });
        if demand.constraint.direction == Direction::Output {
            statement.destinations.push(Some(address));
        }
        let pointer = self.legaliser.pointer_to(address);
        self.legaliser.require_flat(address.space);
        // A slot that lies far up the frame is reached through the scratch register.
        let keeps_scratch =
            self.description.frame.scratch.is_none_or(|it| !statement.asm.clobbers.contains(&it));
        let is_slot = self.legaliser.graph.op(pointer) == Op::StackSlot && keeps_scratch;
        let slot = is_slot.then(|| Source::Literal(Operand::Slot(self.legaliser.graph[pointer].slot())));
        statement.inputs.extend((!is_slot).then_some(pointer));
        let form = Source::Literal(Operand::Form(form));
        statement.sources.extend([form, slot.unwrap_or(Source::Input), Source::Literal(Operand::Imm(0))]);
    }

    fn add_input(&mut self, statement: &mut Statement, demand: &Demand, place: Place, piece: usize) {
        let value = match self.given_address(demand) {
            Some(address) => self.legaliser.load(demand.ty, address),
            None => self.get(demand.argument.expect("an input has an argument")),
        };
        let narrowest = if demand.ty == ir::Type::BOOL { Extension::BYTE } else { Extension::NONE };
        statement
            .inputs
            .push(self.legaliser.cut(&value, place.carrier, place.pieces as u64, narrowest)[piece]);
        statement.sources.push(place.fixed.map_or(Source::Input, Source::FixedInput));
    }

    fn finish_statement(&mut self, statement: Statement) -> dag_core::NodeId {
        let opcode = Opcode::InlineAsm(self.legaliser.host.mir.inline_asm.len() as u32);
        self.legaliser.host.mir.inline_asm.push(statement.asm);
        self.legaliser.host.selection.asm_sources.truncate(self.legaliser.host.mir.inline_asm.len() - 1);
        self.legaliser.host.selection.asm_sources.push(statement.sources);
        self.pseudo(opcode, &statement.inputs, &statement.results)
    }

    fn collect_outputs(
        &mut self,
        mut statement: Statement,
        demands: &[Demand],
        choices: &[Choice],
        ty: ir::Type,
    ) -> Val {
        let (destinations, owners) =
            (std::mem::take(&mut statement.destinations), std::mem::take(&mut statement.owners));
        let node = self.finish_statement(statement);
        let outputs = demands
            .iter()
            .zip(choices)
            .enumerate()
            .filter(|(_, (d, _))| d.constraint.direction == Direction::Output);
        let mut members = smallvec![];
        for ((operand, (demand, choice)), destination) in outputs.zip(destinations) {
            let value = match (*choice, destination) {
                (Choice::Register(place), _) => {
                    let own = (0..owners.len()).filter(|&index| owners[index] == operand);
                    let pieces = own.map(|index| node.result(index)).collect();
                    self.legaliser.assemble(demand.ty, place.carrier, pieces, Extension::NONE)
                }
                (_, Some(room)) if !demand.constraint.indirect => self.legaliser.load(demand.ty, room),
                _ => continue,
            };
            match destination.filter(|_| demand.constraint.indirect) {
                Some(address) => self.legaliser.store(&value, address),
                None => members.push(value),
            }
        }
        self.legaliser.unflatten(ty, members)
    }
}

fn names_operand(template: &str, operand: usize) -> bool {
    template.replace("$$", "").split('$').skip(1).any(|rest| {
        let mut numbers = rest.trim_start_matches('{').split(|letter: char| !letter.is_ascii_digit());
        numbers.next().and_then(|number| number.parse().ok()) == Some(operand)
    })
}

/// Gives a register that two inputs, or two outputs, are fixed to.
fn check_registers(sources: &[Source]) -> Result<(), RegId> {
    let mut seen = Vec::new();
    for &source in sources {
        let fixed = match source {
            Source::FixedInput(register) => (register, Direction::Input),
            Source::FixedResult(register) => (register, Direction::Output),
            _ => continue,
        };
        if seen.contains(&fixed) {
            return Err(fixed.0);
        }
        seen.push(fixed);
    }
    Ok(())
}
