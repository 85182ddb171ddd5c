//! The interpreter of the match table.

use std::cell::{Cell, RefCell};

use super::answers::Answers;
use super::memo::Asked;
use crate::attrs::Flags;
use crate::evaluate::{Environment, evaluate_counting};
use crate::expr::{Claim, Expr, Query, SizeGoal};
use crate::graph::{Dag, Node, NodeId, Role, Value};
use crate::id::{FeatureId, HookId, OperandId, VarId};
use crate::op::Op;
use crate::tables::{FAIL, Test, variable_slot};
use crate::target::{Mode, Target};
use crate::trees::{StoredStep, Tree};
use crate::ty::low_mask;

/// How deep the `match` rules of operands may ask for each other.
const MAX_NESTING: u32 = 8;

/// An expression that takes so many calls and quantified values is worth remembering.
const COSTLY_STEPS: u32 = 2;

/// Marks a claim that the current step has made. The value is free for this, because no step jumps to step 0.
const FRESH: u32 = 0;

/// A rule that applies, and the frame that holds what it bound.
#[derive(Clone, Copy, Debug)]
pub(super) struct Match {
    pub outcome: u32,
    pub frame: u32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct FrameSlot {
    pub value: Value,
    /// No node between this one and the root has another use.
    exclusive: bool,
    /// The `match` rule that took it.
    pub operand: Match,
}

#[derive(Debug, Default)]
pub(super) struct Frames {
    pub slots: Vec<FrameSlot>,
    pub numbers: Vec<i128>,
    pub answers: Answers,
    /// The pattern may include a load of memory that can change.
    pub reads_memory: bool,
    /// The root is a volatile store, whose pattern may include the volatile load just before it.
    pub is_volatile_update: bool,
    /// That load, once a pattern has tried to include it.
    pub volatile_load: Option<NodeId>,
    /// What the operands matched so far have claimed, each with the first step for which it no longer holds.
    claims: RefCell<Vec<(Claim, u32)>>,
}

impl Frames {
    /// The best rule for `root`. The first value of `substitute` is read as the second.
    #[inline]
    pub fn find(
        &mut self,
        dag: &Dag,
        target: &Target,
        mode: Mode,
        start: u32,
        root: NodeId,
        substitute: Option<(Value, Value)>,
    ) -> Option<Match> {
        self.answers.adopt(target, mode);
        self.reads_memory = dag[root].role() != Role::Pure;
        self.claims.get_mut().clear();
        let substitute = substitute.unwrap_or((root.value(), root.value()));
        Matcher { frames: self, dag, target, mode, root, substitute, top: 0, nesting: 0 }.run(
            start,
            root.value(),
            true,
        )
    }

    /// Puts the parts of a joint pattern where the next search expects them.
    pub fn bind_parts(&mut self, target: &Target, first: u16, parts: &[NodeId]) {
        self.grow(self.slots.len().max(target.tables.frame_size.into()));
        for (slot, part) in self.slots[first.into()..].iter_mut().zip(parts) {
            (slot.value, slot.exclusive) = (part.value(), false);
        }
    }

    /// A step's claims hold for the steps that follow from it, which end where its failure leads.
    #[cold]
    fn settle_claims(&mut self, inherited: usize, otherwise: u32, next: u32) {
        let claims = self.claims.get_mut();
        claims[inherited..]
            .iter_mut()
            .filter(|(_, until)| *until == FRESH)
            .for_each(|(_, until)| *until = otherwise);
        let held = claims[inherited..].iter().take_while(|&&(_, until)| next < until).count();
        claims.truncate(inherited + held);
    }

    fn claim(&self, claim: Claim) -> bool {
        let mut claims = self.claims.borrow_mut();
        let rivals = || claims.iter().map(|(made, _)| made).filter(|made| made.pool == claim.pool);
        let (is_shared, has_room) =
            (rivals().any(|made| made.key == claim.key), rivals().count() < claim.most.into());
        claims.extend((!is_shared && has_room).then_some((claim, FRESH)));
        is_shared || has_room
    }

    #[cold]
    fn grow(&mut self, len: usize) {
        let slot =
            FrameSlot { value: NodeId(0).value(), exclusive: false, operand: Match { outcome: 0, frame: 0 } };
        self.slots.resize(len, slot);
        self.numbers.resize(len, 0);
    }
}

struct Matcher<'a> {
    frames: &'a mut Frames,
    dag: &'a Dag,
    target: &'a Target,
    mode: Mode,
    root: NodeId,
    substitute: (Value, Value),
    /// Where the next frame starts.
    top: usize,
    nesting: u32,
}

impl Matcher<'_> {
    fn run(&mut self, tree: u32, value: Value, exclusive: bool) -> Option<Match> {
        let (dag, tables, frame) = (self.dag, &self.target.tables, self.top);
        self.top += usize::from(tables.frame_size);
        if self.frames.slots.len() < self.top {
            self.frames.grow(self.top);
        }
        self.bind(frame, value, exclusive);
        let inherited = self.frames.claims.get_mut().len();
        let (steps, mut next) = (tables.trees.get(tree), 0);
        while let Some(step) = steps.step(next) {
            let at = frame + usize::from(step.slot());
            let value = self.frames.slots[at].value;
            let passes = match step.test() {
                Test::Node { result, operands, arity, .. } => {
                    let node = &dag[value];
                    let passes = is_wanted(step, node) && value.result() == usize::from(result);
                    if passes {
                        self.bind_operands(at, frame + usize::from(operands), arity.into());
                    } else if self.frames.claims.get_mut().len() == inherited {
                        next = skip_other_nodes(steps, step, node);
                        continue;
                    }
                    passes
                }
                Test::Accept(outcome) => {
                    self.frames.claims.get_mut()[inherited..]
                        .iter_mut()
                        .for_each(|(_, until)| *until = FRESH);
                    return Some(Match { outcome, frame: frame as u32 });
                }
                Test::Type(ty) => dag.ty(value) == ty,
                Test::Flags(flags) => dag[value].flags().contains(flags),
                Test::Access(access) => access.includes(dag[value].key.access),
                Test::Foldable => self.can_fold(at),
                Test::OneUse => dag[value].use_count() == 1,
                Test::Exclusive => self.frames.slots[at].exclusive && dag[value].use_count() == 1,
                Test::NotVolatile => !dag.is_volatile(value.node()),
                Test::Disjoint => {
                    dag[value].flags().contains(Flags::DISJOINT)
                        || dag.are_disjoint(dag.operand(value, 0), dag.operand(value, 1))
                }
                Test::Same(other) => value == self.frames.slots[frame + usize::from(other)].value,
                Test::Between(low, high) => {
                    dag.as_signed(value).is_some_and(|lane| (low.into()..=high.into()).contains(&lane))
                }
                Test::Uniform => dag.as_uniform(value).is_some(),
                Test::Imm(imm) => {
                    dag.as_signed(value).is_some_and(|lane| self.target.imm_accepts(imm, lane, self.mode))
                }
                Test::Equals { expr, whole } => constant(dag, value, whole).is_some_and(|(bits, width)| {
                    self.evaluate(expr, frame).is_some_and(|wanted| wanted as u128 & low_mask(width) == bits)
                }),
                Test::Guard(expr) => {
                    let settled = self.frames.answers.settles(self.target, expr);
                    settled.unwrap_or_else(|| self.evaluate(expr, frame).is_some_and(|holds| holds != 0))
                }
                Test::Compute(expr) => {
                    self.evaluate(expr, frame).map(|number| self.frames.numbers[at] = number).is_some()
                }
                Test::Operand(operand) => {
                    self.match_operand(operand, at, self.frames.slots[at].exclusive).is_some()
                }
                Test::LateOperand(operand) => self.match_operand(operand, at, false).is_some(),
            };
            next = if passes { next + 1 } else { step.otherwise() };
            if self.frames.claims.get_mut().len() > inherited {
                self.frames.settle_claims(inherited, step.otherwise(), next);
            }
        }
        self.top = frame;
        None
    }

    #[inline]
    fn bind(&mut self, at: usize, value: Value, exclusive: bool) {
        let slot = &mut self.frames.slots[at];
        (slot.value, slot.exclusive) = (value, exclusive);
    }

    #[inline(always)]
    fn bind_operands(&mut self, at: usize, first: usize, arity: usize) {
        let FrameSlot { value, exclusive, .. } = self.frames.slots[at];
        let exclusive = exclusive && (value.node() == self.root || self.dag[value].use_count() == 1);
        for (index, &operand) in self.dag.operands(value.node())[..arity].iter().enumerate() {
            self.bind(
                first + index,
                if operand == self.substitute.0 { self.substitute.1 } else { operand },
                exclusive,
            );
        }
    }

    fn can_fold(&mut self, at: usize) -> bool {
        let FrameSlot { value, exclusive, .. } = self.frames.slots[at];
        let load = &self.dag[value];
        let dies = exclusive && load.use_count() == 1;
        match load.role() {
            _ if value.node() == self.root => true,
            Role::Pure if matches!(load.op(), Op::Custom(_)) => true,
            // Reading a pooled constant again costs less than a register to keep it in.
            Role::Pure => dies || self.dag.op(self.dag.operand(value, 0)) == Op::Symbol,
            Role::Reads
                if dies && self.dag.reads_the_same_in(value.node(), self.dag[self.root].position().epoch) =>
            {
                self.frames.reads_memory = true;
                true
            }
            Role::Effect if dies && self.frames.is_volatile_update && self.dag.is_volatile(value.node()) => {
                let next = self.dag.epochs_from(load.position().epoch).nth(1);
                let is_adjacent = next.is_some_and(|(_, effect)| effect == Some(self.root));
                if is_adjacent {
                    self.frames.volatile_load = Some(value.node());
                }
                is_adjacent
            }
            _ => false,
        }
    }

    fn match_operand(&mut self, operand: OperandId, at: usize, exclusive: bool) -> Option<()> {
        let (value, tables) = (self.frames.slots[at].value, &self.target.tables);
        let start = tables.operands[operand.index()].start_at(self.dag[value].op_index);
        if start == FAIL || self.nesting == MAX_NESTING {
            return None;
        }
        self.nesting += 1;
        let found = self.run(start, value, exclusive);
        self.nesting -= 1;
        // The root can't be computed from a register that holds the root.
        let is_circular = |found: &Match| {
            value.node() == self.root && tables.outcomes[found.outcome as usize].takes_any_value
        };
        self.frames.slots[at].operand = found.filter(|found| !is_circular(found))?;
        Some(())
    }

    fn evaluate(&mut self, id: u32, frame: usize) -> Option<i128> {
        let expr = &self.target.tables.exprs[id as usize];
        if let Expr::Int(value) = *expr {
            return Some(value);
        }
        let bindings = Bindings { matcher: self, frame, asked: Cell::new(Asked::Nothing) };
        if let Some(known) = self.frames.answers.memo.get(id, |var| bindings.constant_of(var)) {
            return known;
        }
        let (value, steps) = evaluate_counting(expr, &self.target.description.functions, &[], &bindings);
        if let (Asked::Constant(var), COSTLY_STEPS..) = (bindings.asked.get(), steps)
            && let Some(constant) = bindings.constant_of(var)
        {
            self.frames.answers.memo.insert(id, var, constant, value);
        }
        value
    }
}

/// Where matching goes on after a test of a node has failed. The alternatives often test the same node for other
/// operations, and this loop passes over them more quickly than the interpreter's.
#[inline(always)]
fn skip_other_nodes(steps: Tree, failed: StoredStep, node: &Node) -> u32 {
    let mut next = failed.otherwise();
    while let Some(step) = steps.step(next)
        && step.tests_same_node(failed)
        && !is_wanted(step, node)
    {
        next = step.otherwise();
    }
    next
}

#[inline(always)]
fn is_wanted(step: StoredStep, node: &Node) -> bool {
    step.wants(node.op_index, node.key.subject, node.key.second)
}

/// The bits of a constant or of each of its lanes, and how many there are.
#[inline]
pub(super) fn constant(dag: &Dag, value: Value, whole: bool) -> Option<(u128, u32)> {
    let ty = dag.ty(value);
    Some(if whole {
        (dag.as_constant(value)?, ty.block().bits())
    } else {
        (dag.as_uniform(value)?, ty.lane_bits())
    })
}

struct Bindings<'a> {
    matcher: &'a Matcher<'a>,
    frame: usize,
    asked: Cell<Asked>,
}

impl Bindings<'_> {
    fn value(&self, var: VarId) -> Value {
        self.matcher.frames.slots[self.frame + usize::from(variable_slot(var).0)].value
    }

    fn constant_of(&self, var: VarId) -> Option<(u128, u32)> {
        constant(self.matcher.dag, self.value(var), variable_slot(var).1)
    }
}

impl Environment for Bindings<'_> {
    fn constant(&self, var: VarId) -> Option<(u128, u32)> {
        self.asked.update(|asked| asked.and_constant(var));
        self.constant_of(var)
    }

    fn query(&self, query: Query, var: VarId, argument: i128) -> Option<i128> {
        self.asked.set(Asked::More);
        let (dag, value) = (self.matcher.dag, self.value(var));
        let asked = argument as u128 & low_mask(dag.ty(value).lane_bits());
        let holds = match query {
            Query::KnownZero => asked & !u128::from(dag.known_bits(value).zero) == 0,
            Query::KnownOne => asked & !u128::from(dag.known_bits(value).one) == 0,
            Query::SignBits => i128::from(dag.sign_bits(value)) >= argument,
            Query::OneUse => dag[value].use_count() == 1,
            Query::RoomFor => self.matcher.frames.claim(Claim::from_argument(argument)),
            Query::IsConst => dag.op(value) == Op::Const,
            Query::IsStack => dag.op(value) == Op::StackSlot,
            Query::IsLocal => dag.symbol_facts(value)?.local,
            Query::IsPrivate => dag.symbol_facts(value)?.private,
            Query::IsWeak => dag.symbol_facts(value)?.weak,
            Query::IsFunction => dag.symbol_facts(value)?.function,
            Query::IsNonLazy => dag.symbol_facts(value)?.nonlazy,
            Query::IsLarge => dag.symbol_facts(value)?.large,
            Query::TlsModel => return dag.symbol_facts(value)?.tls.map(|model| model as i128),
        };
        Some(holds.into())
    }

    fn feature(&self, feature: FeatureId) -> Option<bool> {
        self.matcher.mode.feature(feature)
    }

    fn pic(&self) -> Option<bool> {
        self.matcher.mode.pic()
    }

    fn size_goal(&self) -> Option<SizeGoal> {
        self.matcher.mode.size_goal()
    }

    fn hook(&self, hook: HookId, arguments: &[i128]) -> Option<i128> {
        self.asked.set(Asked::More);
        self.matcher.target.call_hook(hook, arguments)
    }
}
