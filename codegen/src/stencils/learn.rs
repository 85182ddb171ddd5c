//! Makes a stencil, by compiling its operation as a function of its own.

use dag_core::attrs::SymbolFacts;
use dag_core::graph::Facts;
use dag_core::id::{BlockId, VReg};
use dag_core::{Dag, Mode};
use llvm_reader::{self as ir, ParamAttributes, ParamFlags};
use machine::mir::{CallSite, Function, Operand, Run};
use smallvec::SmallVec;

use super::{
    Access, Additions, Destination, Input, Key, Operation, Passed, SYMBOL_HOLE, Stencil, TransferKey,
};
use crate::Unit;
use crate::blocks::{BlockBuffers, BlockBuilder};
use crate::call_plans::Plans;
use crate::calls::{Actual, CallLowering, Outgoing, Returning};
use crate::legalise::{Address, Legaliser, NO_FLAGS, Upper, Val};

#[derive(Default)]
pub(super) struct Learner {
    graph: Option<Dag>,
    buffers: BlockBuffers,
    plans: Plans,
    mir: Function,
}

/// The function of one operation, while it is being built. Its inputs are its first virtual registers.
struct Sketch<'a> {
    legaliser: Legaliser<'a, BlockBuilder<'a>>,
}

impl Learner {
    pub fn operation(&mut self, unit: &Unit, mode: Mode, key: &Key) -> Option<Stencil> {
        let mut sketch = self.start(unit, mode);
        let operands = (0..).zip(key.inputs).filter_map(|(nth, input)| {
            let ty = key.types[usize::min(nth, 1)];
            match input {
                Input::Absent => None,
                Input::Registers(upper) => Some(sketch.input(ty, upper)),
                Input::Constant => Some(sketch.constant(ty, key.constant)),
            }
        });
        let operands: SmallVec<[Val; 3]> = operands.collect();
        let inputs = sketch.legaliser.host.mir.classes.len();
        let result = sketch.operation(key, &operands)?;
        sketch.finish(inputs, result)
    }

    pub fn transfer(&mut self, unit: &Unit, mode: Mode, key: &TransferKey) -> Option<Stencil> {
        let mut sketch = self.start(unit, mode);
        let actual = |passed: &Passed| Actual {
            value: sketch.input(passed.ty, passed.upper),
            attributes: passed.attributes(),
        };
        let arguments: SmallVec<[Actual; 6]> = key.arguments.iter().map(actual).collect();
        let callee = match key.destination {
            Destination::Symbol(facts) => sketch.legaliser.graph.symbol(SYMBOL_HOLE, facts),
            Destination::Register => sketch.input(ir::Type::ptr(0), Upper::Any).part(),
            Destination::Caller(popped) => return sketch.return_with(key, popped),
        };
        let inputs = sketch.legaliser.host.mir.classes.len();
        let result = CallLowering::new(&mut sketch.legaliser).make_call(&Outgoing {
            callee,
            direct: None,
            arguments: &arguments,
            named: key.named.map(|named| named as usize),
            result: key.result.ty,
            result_attributes: key.result.attributes(),
            site: CallSite { convention: key.convention, ..CallSite::default() },
            pure: false,
        });
        sketch.finish(inputs, Some(result))
    }

    fn start<'a>(&'a mut self, unit: &'a Unit, mode: Mode) -> Sketch<'a> {
        let description = unit.description;
        let graph = self.graph.get_or_insert_with(|| Dag::new(description.pointer, description.boolean));
        self.mir.clear();
        self.mir.mode = mode;
        let mut blocks = BlockBuilder::new(unit, &mut self.mir, &mut self.buffers, &mut self.plans);
        blocks.selection.transfers.clear();
        let block = blocks.new_block();
        blocks.open(block);
        blocks.selection.start_graph();
        let mut legaliser = Legaliser::new(unit.target, mode, &unit.module.types, graph, blocks);
        legaliser.start_graph();
        Sketch { legaliser }
    }
}

impl Passed {
    fn attributes(&self) -> ParamAttributes {
        ParamAttributes { flags: ParamFlags::from_bits_retain(self.flags), ..ParamAttributes::default() }
    }
}

impl Sketch<'_> {
    fn input(&mut self, ty: ir::Type, upper: Upper) -> Val {
        let legaliser = &mut self.legaliser;
        let parts = legaliser.part_types(ty).into_iter().map(|part| {
            let vreg = legaliser.host.new_register(part);
            legaliser.graph.input(part, vreg, Facts::default())
        });
        Val::new(ty, parts.collect(), upper)
    }

    fn constant(&mut self, ty: ir::Type, bits: i64) -> Val {
        match bits {
            0 => self.legaliser.zero(ty),
            _ if ty.has_floats() => self.legaliser.int_from_words(ty, &[bits as u64]),
            _ => self.legaliser.int(ty, bits.into()),
        }
    }

    /// Gives nothing if the operation has to be left to the graph, and else its result, if it has one.
    fn operation(&mut self, key: &Key, operands: &[Val]) -> Option<Option<Val>> {
        let (legaliser, other) = (&mut self.legaliser, key.types[1]);
        let address = |pointer: &Val, Access { align_log2, volatile }| Address {
            volatile,
            ..Address::new(pointer.part(), 1 << align_log2)
        };
        let result = match (key.operation, operands) {
            (Operation::Binary(op), [a, b]) => legaliser.binary(op, NO_FLAGS, a, b),
            (Operation::ICmp(predicate) | Operation::BranchIf(predicate), [a, b]) => {
                legaliser.icmp(predicate, a, b)
            }
            (Operation::FCmp(predicate), [a, b]) => legaliser.fcmp(predicate, NO_FLAGS, a, b),
            (Operation::Cast(op), [value]) => legaliser.cast(op, NO_FLAGS, value, other),
            (Operation::FNeg, [_]) => legaliser.float_op(dag_core::op::Op::FNeg, NO_FLAGS, operands),
            (Operation::Freeze, [value]) => legaliser.frozen(value),
            (Operation::Select, [condition, a, b]) => {
                let condition = legaliser.as_condition(condition);
                legaliser.select(condition, a, b)
            }
            (Operation::Index, [base, index]) => legaliser.indexed(base, index, key.constant as u64),
            (Operation::Extend(upper), [value]) => legaliser.extended(value, upper),
            (Operation::Symbol, []) => {
                let facts = SymbolFacts::from_bits(key.constant as u32);
                Val::single(other, legaliser.graph.symbol(SYMBOL_HOLE, facts), Upper::Any)
            }
            (Operation::Load(access, upper), [pointer]) if other.is_int() => {
                legaliser.load_integer(other, address(pointer, access), upper)
            }
            (Operation::Load(access, _), [pointer]) => legaliser.load(other, address(pointer, access)),
            (Operation::Store(access), [pointer, value]) => {
                legaliser.store(value, address(pointer, access));
                return Some(None);
            }
            (Operation::Branch, [condition]) => condition.clone(),
            _ => unreachable!("each operation has its number of inputs"),
        };
        if !matches!(key.operation, Operation::Branch | Operation::BranchIf(_)) {
            return Some(Some(result));
        }
        // A branch that always goes the same way must lose its other edge.
        let condition = legaliser.as_condition(&result);
        legaliser.constant_of(condition).is_none().then(|| legaliser.graph.brcond(condition, BlockId(0)))?;
        Some(None)
    }

    fn return_with(mut self, key: &TransferKey, popped: u16) -> Option<Stencil> {
        let (Passed { ty, upper, .. }, convention, variadic) =
            (key.result, key.convention, key.named.is_some());
        let value = (ty != ir::Type::VOID).then(|| self.input(ty, upper));
        let inputs = self.legaliser.host.mir.classes.len();
        let mut calls = CallLowering::new(&mut self.legaliser);
        let places = calls.place_results(convention, variadic, ty, &key.result.attributes())?;
        calls.make_return(Returning {
            convention,
            variadic,
            popped,
            value,
            places: Some(&places),
            pointer: None,
        });
        self.finish(inputs, None)
    }

    fn finish(mut self, inputs: usize, result: Option<Val>) -> Option<Stencil> {
        let Legaliser { graph, host, error: None, .. } = &mut self.legaliser else { return None };
        let (parts, upper) = result.map(|it| (it.parts, it.upper)).unwrap_or_default();
        let results = SmallVec::<[_; 2]>::from_iter(
            parts.iter().map(|&it| (host.register_of(graph, it), graph.ty(it))),
        );
        host.compile(graph).ok()?;
        Some(cut_out(host.unit, host.mir, inputs, &results, upper))
    }
}

/// Gives the function's registers the numbers that a stencil has for them.
fn cut_out(
    unit: &Unit,
    mir: &Function,
    inputs: usize,
    results: &[(VReg, dag_core::ty::Ty)],
    upper: Upper,
) -> Stencil {
    let mut numbers: SmallVec<[Option<VReg>; 16]> = (0..mir.classes.len()).map(|_| None).collect();
    let shared = (0..inputs).map(VReg::new).chain(mir.entry_values.iter().map(|&(_, vreg)| vreg));
    shared.enumerate().for_each(|(number, vreg)| numbers[vreg.index()] = Some(VReg::new(number)));
    let (originals, first_own, mut classes) =
        (mir.originals(), inputs + mir.entry_values.len(), SmallVec::new());
    let mut renumber = |vreg: VReg| {
        let original = originals[vreg.index()].index();
        *numbers[original].get_or_insert_with(|| {
            classes.push(mir.classes[original]);
            VReg::new(first_own + classes.len() - 1)
        })
    };
    let mut operands = Vec::with_capacity(mir.operands.len());
    let copy = |inst: &machine::mir::Inst| {
        let renumbered = mir.operands_of(inst).iter().map(|&operand| match operand {
            Operand::Use(vreg) => Operand::Use(renumber(vreg)),
            Operand::FixedUse(vreg, register) => Operand::FixedUse(renumber(vreg), register),
            Operand::Def(vreg) => Operand::Def(renumber(vreg)),
            Operand::FixedDef(vreg, register) => Operand::FixedDef(renumber(vreg), register),
            other => other,
        });
        (inst.opcode, Run::append(&mut operands, renumbered))
    };
    let insts = mir.insts.iter().map(copy).collect();
    let results: SmallVec<[_; 2]> = results.iter().map(|&(vreg, ty)| (renumber(vreg), ty)).collect();

    let is_base = |at: usize| {
        matches!(operands[..at].last(), Some(Operand::Form(form)) if unit.description.frame.forms.contains(form))
            && matches!(operands[at + 1], Operand::Imm(_))
    };
    let uses = (0..operands.len()).filter(|&at| operands[at].used() == Some(VReg(0)));
    let addresses = uses.map(|at| is_base(at).then(|| at as u32 - 1)).collect();
    let addresses = Option::filter(addresses, |_| results.iter().all(|&(result, _)| result != VReg(0)));
    let additions = Additions {
        entry_values: mir.entry_values.iter().map(|&(id, vreg)| (id, mir.classes[vreg.index()])).collect(),
        slots: mir.slots.clone(),
        symbols: mir.local_symbols.clone(),
        outgoing_size: mir.outgoing_size,
    };
    let additions = (additions != Additions::default()).then(|| Box::new(additions));
    Stencil { insts, operands: operands.into(), classes, results, upper, addresses, additions }
}
