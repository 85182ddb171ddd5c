//! How each value of a function is used, which decides where it is computed and in what form it travels.
//!
//! One backward walk meets every use of a value before its definition; only phis need a walk of their own.

use llvm_reader::{self as ir, BinaryOp, CastOp, Op, ValueKind};

use super::Translator;
use super::intrinsics::Demand;
use crate::legalise::{Upper, is_signed};

/// The longest chain of instructions that is rebuilt for one use.
const MAX_REBUILT_DEPTH: u8 = 4;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Usage {
    pub used: bool,
    /// Another machine block needs it, even if its own IR block isn't split.
    pub elsewhere: bool,
    /// It is computed anew in each block that needs it, and not at its own place.
    pub rebuilt: bool,
    /// It is logic that only decides a branch, and becomes a chain of branches.
    pub chained: bool,
    /// The index of the last instruction of its own block that needs it.
    pub last: u32,
    /// Of a plain load: its one user, an extension in another block, which is computed along with it.
    pub extension: Option<ir::InstId>,
    by_phi: bool,
    as_data: bool,
    depth: u8,
    zero_votes: u8,
    sign_votes: u8,
}

impl Usage {
    /// The extension that most users of a narrow integer need.
    pub fn wanted(&self) -> Upper {
        match (self.zero_votes, self.sign_votes) {
            (0, 0) => Upper::Any,
            (zero, sign) if sign > zero => Upper::Sign,
            _ => Upper::Zero,
        }
    }
}

/// The two sides of an `and` or `or` of conditions, which may be written as a `select`, and whether it is `and`.
pub(super) fn logic(inst: &ir::Inst) -> Option<(ir::Value, ir::Value, bool)> {
    match inst.op {
        _ if inst.ty != ir::Type::BOOL => None,
        Op::Binary(op @ (BinaryOp::And | BinaryOp::Or), a, b) => Some((a, b, op == BinaryOp::And)),
        Op::Select { condition, if_true, if_false } => match (if_true.kind, if_false.kind) {
            (_, ValueKind::Int(0)) => Some((condition, if_true, true)),
            (ValueKind::Int(-1), _) => Some((condition, if_false, false)),
            _ => None,
        },
        _ => None,
    }
}

/// Whether it is a comparison that only its block's branch uses, or a constant offset that only accesses do. The
/// stencils for those take it in.
fn joins_stencil(inst: &ir::Inst, usage: &Usage) -> bool {
    match inst.op {
        Op::ICmp(..) => usage.chained,
        Op::Gep { terms, .. } => terms.is_empty() && !usage.as_data && inst.ty == ir::Type::ptr(0),
        _ => false,
    }
}

fn local(value: ir::Value) -> Option<ir::LocalId> {
    if let ValueKind::Local(local) = value.kind { Some(local) } else { None }
}

impl<'a> Translator<'a> {
    /// The instruction that defines `value`.
    pub(super) fn definition(&self, value: ir::Value) -> Option<&'a ir::Inst> {
        Some(&self.body[self.body[local(value)?].inst?])
    }

    pub(super) fn is_used(&self, local: ir::LocalId) -> bool {
        self.tables.usage[local.index()].used
    }

    /// Whether nothing would miss this instruction.
    pub(super) fn is_dead(&mut self, inst: &ir::Inst) -> bool {
        inst.result.is_some_and(|result| !self.is_used(result))
            && match inst.op {
                Op::Load { access, .. } => {
                    access.ordering == ir::Ordering::NotAtomic && !inst.flags.contains(ir::Flags::VOLATILE)
                }
                // A graph drops such a call by itself.
                Op::Call(call) => self.is_direct && self.demand_of(&self.body[call]) == Demand::IfUsed,
                Op::Invoke { .. } | Op::CallBr { .. } | Op::LandingPad { .. } => false,
                Op::AtomicRmw { .. } | Op::CmpXchg { .. } | Op::VaArg(_) => false,
                _ => true,
            }
    }

    pub(super) fn plan(&mut self) {
        let body = self.body;
        machine::refill(&mut self.tables.usage, body.locals.len(), Usage::default());
        for &block in &body.reverse_postorder {
            for inst in &body[body[block].insts] {
                let Op::Phi(incoming) = inst.op else { break };
                for local in body[incoming].iter().filter_map(|entry| local(entry.value)) {
                    let usage = &mut self.tables.usage[local.index()];
                    (usage.used, usage.elsewhere, usage.by_phi, usage.as_data) = (true, true, true, true);
                }
            }
        }
        for &block in body.reverse_postorder.iter().rev() {
            for id in body[block].insts.ids().rev() {
                if !self.is_dead(&body[id]) {
                    self.plan_instruction(block, id);
                }
            }
        }
    }

    fn plan_instruction(&mut self, block: ir::BlockId, id: ir::InstId) {
        let body = self.body;
        let inst = &body[id];
        let mut own = inst.result.map_or(Usage::default(), |result| self.tables.usage[result.index()]);
        if let Op::Phi(incoming) = inst.op {
            return body[incoming].iter().for_each(|entry| self.vote(entry.value, own.wanted()));
        }
        // clang leaves it to the back end to drop the load in `__builtin_constant_p(*p)`, and without a graph nothing else would.
        if self.is_direct && matches!(inst.op, Op::Call(call) if self.demand_of(&body[call]) == Demand::Never)
        {
            return;
        }
        if let (Some(result), true) = (inst.result, self.subtarget.mode.optimize) {
            own.chained &= own.depth < MAX_REBUILT_DEPTH && self.is_worth_chaining(inst);
            own.rebuilt =
                own.chained || own.depth < MAX_REBUILT_DEPTH && self.is_worth_rebuilding(inst, &own);
            self.tables.usage[result.index()] = own;
            if self.move_extension_to_load(block, id) {
                return;
            }
        } else if let (Some(result), true) = (inst.result, self.is_direct) {
            own.rebuilt = own.depth < MAX_REBUILT_DEPTH && joins_stencil(inst, &own);
            own.chained = false;
            self.tables.usage[result.index()] = own;
        }
        let address = match inst.op {
            Op::Store { value, address, .. } if value == address => None,
            Op::Load { address, .. } | Op::Store { address, .. } => local(address),
            Op::Gep { base, terms, .. } if own.rebuilt && !own.as_data && terms.is_empty() => local(base),
            _ => None,
        };
        inst.op.for_each_operand(&body.pool, |operand| {
            let Some(local) = local(operand) else { return };
            let usage = &mut self.tables.usage[local.index()];
            usage.used = true;
            usage.as_data |= address != Some(local);
            if own.rebuilt {
                usage.depth = usage.depth.max(own.depth + 1);
            }
            if body[local].block != block || own.rebuilt && own.elsewhere {
                usage.elsewhere = true;
            } else {
                usage.last = usage.last.max(if own.rebuilt { own.last } else { id.index() as u32 });
            }
        });
        if let Op::CondBr { condition, .. } = inst.op {
            if self.subtarget.mode.optimize || self.is_direct {
                self.offer_chain(block, condition);
            }
        } else if own.chained
            && let Some((first, second, _)) = logic(inst)
        {
            self.offer_chain(block, first);
            self.offer_chain(block, second);
            if let Some(second) = local(second) {
                self.tables.usage[second.index()].elsewhere = true;
            }
        }
        self.vote_on_operands(inst);
    }

    fn offer_chain(&mut self, block: ir::BlockId, condition: ir::Value) {
        if let Some(local) = local(condition) {
            let facts = &self.body[local];
            self.tables.usage[local.index()].chained =
                facts.uses == 1 && facts.block == block && facts.inst.is_some();
        }
    }

    fn is_worth_chaining(&self, inst: &ir::Inst) -> bool {
        let is_test = |side| {
            self.definition(side)
                .is_some_and(|inst| matches!(inst.op, Op::ICmp(..) | Op::FCmp(..)) || logic(inst).is_some())
        };
        logic(inst).is_some_and(|(first, second, _)| is_test(first) || is_test(second))
    }

    /// A comparison fuses with its branch, and address arithmetic with its access, only within one graph.
    fn is_worth_rebuilding(&self, inst: &ir::Inst, usage: &Usage) -> bool {
        // A pointer that moves from phi to phi can then stay in one register. Any other would be made on each edge in vain.
        let is_phi = |value| self.definition(value).is_some_and(|it| matches!(it.op, Op::Phi(_)));
        let is_step = || matches!(inst.op, Op::Gep { base, terms, .. } if terms.is_empty() && is_phi(base));
        if !usage.elsewhere || usage.by_phi && !is_step() || inst.ty.is_vector() {
            return false;
        }
        match inst.op {
            Op::ICmp(_, a, _) => self.legaliser.bits(a.ty) <= self.legaliser.word.bits(),
            Op::FCmp(_, a, _) => self.legaliser.float_type(a.ty).is_some() && self.legaliser.bits(a.ty) <= 64,
            Op::Gep { offset, terms, .. } => match self.body[terms] {
                [] => {
                    i16::try_from(offset).is_ok()
                        || self.unit.target.digest.addressing.indexed && i32::try_from(offset).is_ok()
                }
                [term] => {
                    self.unit.target.digest.addressing.indexed
                        && !usage.as_data
                        && matches!(term.scale, 1 | 2 | 4 | 8)
                        && self.legaliser.bits(term.index.ty) == self.legaliser.pointer.bits()
                }
                _ => false,
            },
            _ => false,
        }
    }

    fn move_extension_to_load(&mut self, block: ir::BlockId, id: ir::InstId) -> bool {
        let inst = &self.body[id];
        let (Op::Cast(CastOp::ZExt | CastOp::SExt, operand), Some(result)) = (inst.op, inst.result) else {
            return false;
        };
        let Some(loaded) = local(operand) else { return false };
        let moves = self.body[loaded].uses == 1
            && self.body[loaded].block != block
            && !inst.ty.is_vector()
            && self.definition(operand).is_some_and(|load| matches!(load.op, Op::Load { access, .. } if access.ordering == ir::Ordering::NotAtomic));
        if moves {
            self.tables.usage[loaded.index()] = Usage { used: true, extension: Some(id), ..Usage::default() };
            self.tables.usage[result.index()].elsewhere = true;
            self.vote_on_operands(inst);
        }
        moves
    }

    #[inline]
    fn vote_on_operands(&mut self, inst: &ir::Inst) {
        let (upper, a, b) = match inst.op {
            Op::Cast(CastOp::ZExt | CastOp::UiToFp, a) => (Upper::Zero, a, None),
            Op::Cast(CastOp::SExt | CastOp::SiToFp, a) | Op::Binary(BinaryOp::AShr, a, _) => {
                (Upper::Sign, a, None)
            }
            Op::Binary(BinaryOp::UDiv | BinaryOp::URem | BinaryOp::LShr, a, b) => (Upper::Zero, a, Some(b)),
            Op::Binary(BinaryOp::SDiv | BinaryOp::SRem, a, b) => (Upper::Sign, a, Some(b)),
            Op::ICmp(predicate, a, b) if is_signed(predicate) => (Upper::Sign, a, Some(b)),
            Op::ICmp(_, a, b) => (self.legaliser.cheaper_extension(self.legaliser.bits(a.ty)), a, Some(b)),
            Op::Switch { value, .. } => {
                (self.legaliser.cheaper_extension(self.legaliser.bits(value.ty)), value, None)
            }
            _ => return,
        };
        std::iter::once(a).chain(b).for_each(|operand| self.vote(operand, upper));
    }

    fn vote(&mut self, value: ir::Value, upper: Upper) {
        let Some(local) = local(value) else { return };
        let usage = &mut self.tables.usage[local.index()];
        match upper {
            Upper::Zero => usage.zero_votes = usage.zero_votes.saturating_add(1),
            Upper::Sign => usage.sign_votes = usage.sign_votes.saturating_add(1),
            Upper::Any => {}
        }
    }
}
