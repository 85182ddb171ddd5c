//! Where the operands of a call or return node go, and the machine instructions that put them there.

use dag_core::description::{Control, Description, ParamKind};
use dag_core::id::{InstId, RegId, VReg};
use dag_core::op::Op;
use dag_core::ty::Ty;
use dag_core::{Dag, Mode, Value};
use machine::mir::{CallSite, Function, Opcode, Operand, Run, Slot};
use smallvec::SmallVec;

use super::halves;
use crate::abi::{self, Assigner, Kind, Location};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Site {
    Register(RegId),
    /// Only until it is packed with the lower half.
    UpperHalf(RegId),
    /// An offset from the stack pointer, and the type that is stored there.
    Stack(u64, Ty),
    /// By the convention's `put` or `take`.
    Moved(InstId),
}

pub(crate) type Sites = SmallVec<[Site; 8]>;

impl Site {
    /// One for each piece.
    pub fn of(location: &Location, pick: fn((InstId, InstId)) -> InstId) -> impl Iterator<Item = Site> {
        let Location { carrier, registers, upper_half, stack, moves, .. } = *location;
        (0..location.pieces as usize).map(move |index| match (moves, registers.get(index)) {
            (Some(moves), _) => Site::Moved(pick(moves)),
            (None, Some(&register)) if upper_half => Site::UpperHalf(register),
            (None, Some(&register)) => Site::Register(register),
            (None, None) => {
                Site::Stack(stack + (index - registers.len()) as u64 * u64::from(carrier.bytes()), carrier)
            }
        })
    }
}

#[derive(Clone, Copy)]
struct Transfer {
    arguments: Run,
    results: Run,
    stack_size: u64,
    site: CallSite,
}

/// An instruction that calls or returns, as selection left it.
pub(crate) struct SelectedTransfer<'a> {
    pub inst: InstId,
    /// The tag of its node, which says where its arguments and results go.
    pub tag: u32,
    /// The operands that the instruction itself declares.
    pub own: &'a [Operand],
    pub arguments: &'a [VReg],
    pub results: &'a [VReg],
}

/// A call of a C routine without side effects, which a rule asks for.
pub(crate) struct PureCall<'a> {
    pub name: &'a str,
    pub callee: Value,
    pub arguments: &'a [Value],
    pub result: Ty,
}

/// The calls and returns of one function, numbered by the tags of their nodes.
#[derive(Default)]
pub(crate) struct Transfers {
    sites: Vec<Site>,
    list: Vec<Transfer>,
}

impl Transfers {
    pub(crate) fn clear(&mut self) {
        self.sites.clear();
        self.list.clear();
    }

    pub(crate) fn add(
        &mut self,
        arguments: &[Site],
        results: &[Site],
        stack_size: u64,
        site: CallSite,
    ) -> u32 {
        // Equal calls of a pure routine are shared only if their tags are equal too.
        let is_same = |last: &Transfer| {
            self.sites[last.arguments.range()] == *arguments
                && self.sites[last.results.range()] == *results
                && (last.stack_size, last.site) == (stack_size, site)
        };
        if !self.list.last().is_some_and(is_same) {
            let arguments = Run::append(&mut self.sites, arguments.iter().copied());
            let results = Run::append(&mut self.sites, results.iter().copied());
            self.list.push(Transfer { arguments, results, stack_size, site });
        }
        self.list.len() as u32 - 1
    }

    /// Adds a call or a return, with its own operands and then those that the convention places.
    pub(crate) fn emit(&self, description: &Description, mir: &mut Function, selected: SelectedTransfer) {
        let SelectedTransfer { inst, tag, own, arguments, results } = selected;
        if !description.capabilities.has_conventions {
            let (uses, defs) =
                (arguments.iter().copied().map(Operand::Use), results.iter().copied().map(Operand::Def));
            return mir.push(Opcode::Target(inst), own.iter().copied().chain(uses).chain(defs));
        }
        let transfer = self.list[tag as usize];
        let arguments = self.sites[transfer.arguments.range()].iter().zip(arguments);
        let results = self.sites[transfer.results.range()].iter().zip(results);
        for (&site, &vreg) in arguments.clone().rev() {
            match site {
                Site::Register(_) | Site::UpperHalf(_) => {}
                Site::Moved(put) => push_move(description, mir, put, Operand::Use(vreg), None),
                Site::Stack(offset, ty) => {
                    let class = description.class_of(ty).expect("a carrier has registers");
                    let slot = Slot::Outgoing { offset: offset as i64 };
                    push_move(description, mir, description[class].spill, Operand::Use(vreg), Some(slot));
                }
            }
        }
        let in_register =
            |(site, &vreg)| if let &Site::Register(register) = site { Some((vreg, register)) } else { None };
        let start = mir.operands.len();
        mir.operands.extend_from_slice(own);
        mir.operands.extend(arguments.filter_map(in_register).map(|(vreg, to)| Operand::FixedUse(vreg, to)));
        mir.operands
            .extend(results.clone().filter_map(in_register).map(|(vreg, to)| Operand::FixedDef(vreg, to)));
        if transfer.site != CallSite::default() {
            mir.operands.push(Operand::Call(transfer.site));
        }
        mir.push_from(Opcode::Target(inst), start);
        if description[inst].control == Control::Call {
            mir.reserve_outgoing(transfer.stack_size);
        }
        for (&site, &vreg) in results {
            if let Site::Moved(take) = site {
                push_move(description, mir, take, Operand::Def(vreg), None);
            }
        }
    }

    /// Calls a pure C routine with values of the graph, unless one of them would have to go through memory.
    pub(crate) fn call_routine(
        &mut self,
        description: &Description,
        mode: Mode,
        dag: &mut Dag,
        call: PureCall,
    ) -> Option<Value> {
        let PureCall { name, callee, arguments, result } = call;
        let site =
            CallSite { convention: abi::convention_of_routine(description, name), ..CallSite::default() };
        let Some(convention) = description.conventions.get(usize::from(site.convention)) else {
            let operands: SmallVec<[Value; 4]> =
                [callee].into_iter().chain(arguments.iter().copied()).collect();
            return Some(dag.pure_call(0, &operands, &[result]).value());
        };
        let word = description.pointer.bits();
        let mut assigner = Assigner::new(description, convention, mode, false);
        let (mut operands, mut sites): (SmallVec<[Value; 8]>, Sites) = Default::default();
        for &argument in arguments {
            let location =
                assigner.argument(&describe(dag.ty(argument), convention.extend_to.unwrap_or(word)));
            let carrier = location.carrier;
            match location.pieces {
                _ if location.indirect => return None,
                1 => operands.push(retype(dag, argument, carrier)),
                2 => operands.extend(in_memory_order(description, dag.split(carrier, argument))),
                _ => return None,
            }
            sites.extend(Site::of(&location, |(put, _)| put));
        }
        halves::pack(dag, &mut operands, &mut sites);
        operands.insert(0, callee);
        let location = Assigner::new(description, convention, mode, false).result(&describe(result, 0))?;
        let results: Sites = Site::of(&location, |(_, take)| take).collect();
        let site = CallSite { popped: abi::popped(convention, false, assigner.stack_size())?, ..site };
        let tag = self.add(&sites, &results, assigner.stack_size(), site);
        let node = dag.pure_call(tag, &operands, [location.carrier; 2].get(..results.len())?);
        Some(if results.len() == 2 {
            let pair = in_memory_order(description, [node.result(0), node.result(1)]);
            dag.convert(Op::Join, result, &pair, Default::default())
        } else {
            retype(dag, node.value(), result)
        })
    }
}

/// Adds an instruction whose one register is `register`, and whose address, if it has one, is that of `slot`.
fn push_move(
    description: &Description,
    mir: &mut Function,
    inst: InstId,
    register: Operand,
    slot: Option<Slot>,
) {
    let (start, inst_info) = (mir.operands.len(), &description[inst]);
    let first_temp = inst_info.outs.len() + inst_info.ins.len();
    for (index, param) in inst_info.params().enumerate() {
        match (param.kind, slot) {
            (ParamKind::Register(class), _) if index >= first_temp => {
                let temp = mir.new_vreg(class);
                mir.operands.push(Operand::Def(temp));
            }
            (ParamKind::Register(_), _) => mir.operands.push(register),
            (ParamKind::Operand(_), Some(slot)) => {
                let slot = mir.new_slot(slot);
                let form = description.stack_form(inst).expect("a spill takes an address on the stack");
                mir.operands.extend([Operand::Form(form), Operand::Slot(slot), Operand::Imm(0)]);
            }
            _ => mir.operands.push(Operand::State),
        }
    }
    mir.push_from(Opcode::Target(inst), start);
}

fn describe(ty: Ty, extended_to: u32) -> abi::Value {
    let size = u64::from(ty.bytes());
    let value = |kind| abi::Value::new(kind, size, size.next_power_of_two());
    match (ty.is_vector(), ty.is_float()) {
        (true, _) => abi::Value { native: Some((ty, 1)), ..value(Kind::Vector) },
        (false, true) => abi::Value { native: Some((ty, 1)), ..value(Kind::Float) },
        (false, false) => abi::Value { extended_to, ..value(Kind::Integer) },
    }
}

/// Swaps a low and a high half into the order of memory, or back.
fn in_memory_order(description: &Description, [first, second]: [Value; 2]) -> [Value; 2] {
    if description.big_endian { [second, first] } else { [first, second] }
}

/// The same low bits in a register of another type.
fn retype(dag: &mut Dag, value: Value, to: Ty) -> Value {
    let from = dag.ty(value);
    match from.bits() == to.bits() {
        true => dag.cast(Op::Bitcast, to, value),
        false if from.is_int() && to.is_int() => dag.resize(Op::Sext, to, value),
        false => {
            let bits = dag.cast(Op::Bitcast, from.as_int(), value);
            let bits = dag.resize(Op::AnyExt, to.as_int(), bits);
            dag.cast(Op::Bitcast, to, bits)
        }
    }
}
