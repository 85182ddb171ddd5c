//! Evaluates terms: the two sides of a rule, and the `sem` of an instruction, form, node or condition.

use std::fmt;

use smallvec::{SmallVec, smallvec};

use super::{Ambient, Bits, Domain, Exact, Lane, Machine, NodeUnknown, Operation, Value};
use crate::description::{Description, Param, ParamKind};
use crate::expr::Expr;
use crate::id::{ConditionId, CustomId, ImmId, InstId, VarId};
use crate::op::Op;
use crate::rule::{Body, Meaning, Node, Term, Var};
use crate::ty::Ty;

/// How many terms and expressions one `Evaluator` visits before it gives up.
const MAX_STEPS: u32 = 100_000;
/// How deep meanings may be defined in terms of each other.
const MAX_NESTING: u32 = 32;

pub(super) type Values<D> = SmallVec<[Value<D>; 2]>;

/// Why a term has no meaning here.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unmodelled {
    /// It calls a routine that isn't known, or with types that aren't its own.
    Runtime(String),
    /// The `sem` of this record is `(unknown)`, so nothing can be shown to be the same.
    Undescribed(String),
    TooLarge,
    /// It uses a name before binding it, or an operation that has no meaning.
    Malformed,
}

impl fmt::Display for Unmodelled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Unmodelled::Runtime(name) => {
                write!(f, "the routine `{name}` has no known meaning for these types")
            }
            Unmodelled::Undescribed(name) => write!(f, "the `sem` of `{name}` doesn't say what it gives"),
            Unmodelled::TooLarge => f.write_str("it is too large once its functions and nodes are unfolded"),
            Unmodelled::Malformed => f.write_str("it uses a value or an operation that has no meaning there"),
        }
    }
}

/// The variables of a rule or a meaning, and their values so far.
pub struct Scope<'a, D: Domain> {
    pub vars: &'a [Var],
    pub values: Vec<Option<Value<D>>>,
    /// The `Node` whose `sem` this is, and how many times that has said `(unknown)`.
    node: Option<CustomId>,
    unknowns: u32,
}

impl<'a, D: Domain> Scope<'a, D> {
    /// The first variables have the values of `inputs`.
    pub fn new(vars: &'a [Var], inputs: &[Value<D>]) -> Self {
        let values = (0..vars.len()).map(|index| inputs.get(index).cloned()).collect();
        Scope { vars, values, node: None, unknowns: 0 }
    }

    pub fn get(&self, var: VarId) -> Result<&Value<D>, Unmodelled> {
        self.values[var.index()].as_ref().ok_or(Unmodelled::Malformed)
    }
}

/// Make one for each rule or instruction: its steps are limited.
pub struct Evaluator<'a, D: Domain, M> {
    pub description: &'a Description,
    pub domain: D,
    pub machine: M,
    /// Cleared where a computed constant of the rule itself has no value, so that the rule doesn't apply.
    pub applies: Bits<D>,
    /// How deeply calls in expressions are nested.
    pub(super) depth: usize,
    nesting: u32,
    steps: u32,
}

impl<'a, D: Domain, M: Machine<D>> Evaluator<'a, D, M> {
    pub fn new(description: &'a Description, domain: D, machine: M) -> Self {
        Evaluator {
            description,
            domain,
            machine,
            applies: domain.truth(true),
            depth: 0,
            nesting: 0,
            steps: 0,
        }
    }

    /// The value that stands for a `Condition` among an instruction's inputs.
    pub fn condition(&self, condition: ConditionId) -> Value<D> {
        Value::scalar(Ty::VOID, Lane::defined(self.domain.bits(16, condition.0.into())))
    }

    /// Runs an instruction on one value for each of its `ins`, giving one for each of its `outs`.
    /// A register holds no poison: what would be poison is unknown.
    pub fn instruction(&mut self, id: InstId, inputs: &[Value<D>]) -> Result<Values<D>, Unmodelled> {
        let inst = &self.description[id];
        self.check_immediates(Op::Machine(id), &inst.ins, inputs)?;
        let inputs: Values<D> = inputs.iter().map(Value::frozen).collect();
        self.machine.enter(Op::Machine(id), &inputs);
        let mut yielded = self.meaning(&inst.sem, &inputs)?.into_iter().peekable();
        let mut results = Values::new();
        for out in &inst.outs {
            let value = yielded.next_if(|value| value.ty.as_state() == out.ty.as_state());
            let mut value = value.unwrap_or_else(|| self.unknown(out.ty));
            for lane in value.lanes.iter_mut().filter(|lane| lane.poison.known() != Some(0)) {
                *lane = Lane::defined(lane.poison.select(self.machine.unknown(lane.bits.width), lane.bits));
            }
            results.push(value);
        }
        Ok(results)
    }

    pub fn meaning(&mut self, meaning: &Meaning, inputs: &[Value<D>]) -> Result<Values<D>, Unmodelled> {
        self.nested(&meaning.body, Scope::new(&meaning.vars, inputs))
    }

    fn nested(&mut self, body: &Body, mut scope: Scope<D>) -> Result<Values<D>, Unmodelled> {
        if self.nesting == MAX_NESTING {
            return Err(Unmodelled::TooLarge);
        }
        self.nesting += 1;
        let results = self.body(body, &mut scope);
        self.nesting -= 1;
        results
    }

    pub fn body(&mut self, body: &Body, scope: &mut Scope<D>) -> Result<Values<D>, Unmodelled> {
        for step in &body.steps {
            for (name, value) in step.names.iter().zip(self.results(&step.term, scope)?) {
                if let Some(name) = name {
                    scope.values[name.index()] = Some(value);
                }
            }
        }
        self.terms(&body.results, scope)
    }

    /// Every result of `term`.
    pub fn results(&mut self, term: &Term, scope: &mut Scope<D>) -> Result<Values<D>, Unmodelled> {
        let Term::Node(node) = term else { return Ok(smallvec![self.term(term, scope)?]) };
        self.spend()?;
        if node.op == Op::Merge {
            return self.joint(node, scope);
        }
        let operands = self.terms(&node.operands, scope)?;
        let results = match node.op {
            Op::Unknown => smallvec![self.unknown_in(scope, node.results[0])],
            _ => self.node(node, &operands)?,
        };
        if let Some(name) = node.name {
            scope.values[name.index()] = results.get(usize::from(node.taken)).cloned();
        }
        Ok(results)
    }

    /// A joint pattern computes all of its values first, and then has its effects in order.
    fn joint(&mut self, merge: &Node, scope: &mut Scope<D>) -> Result<Values<D>, Unmodelled> {
        let (values, effects) = merge.operands.split_at(merge.results.len());
        let values = self.terms(values, scope)?;
        let operands = effects.iter().map(|effect| self.terms(effect.operands(), scope));
        for (effect, operands) in effects.iter().zip(operands.collect::<Result<Vec<_>, _>>()?) {
            let Term::Node(node) = effect else { return Err(Unmodelled::Malformed) };
            self.node(node, &operands)?;
        }
        Ok(values)
    }

    /// Whether `condition` holds of `state`.
    pub fn holds(&mut self, condition: ConditionId, state: &Value<D>) -> Result<Lane<D>, Unmodelled> {
        let condition = &self.description[condition];
        if state.ty.as_state() != Some(condition.state) {
            return Ok(Lane::defined(self.machine.unknown(1)));
        }
        let fields = self.description[condition.state].fields.iter().zip(&state.lanes);
        let fields: Vec<_> = fields.map(|(&(_, ty), &lane)| Value::from_whole(ty, lane)).collect();
        let results = self.meaning(&condition.sem, &fields)?;
        Ok(results.first().ok_or(Unmodelled::Malformed)?.lanes[0].map(|bits| !bits.is(0)))
    }

    pub fn accepts(&mut self, imm: ImmId, value: Bits<D>) -> Result<Bits<D>, Unmodelled> {
        let accepts = &self.description[imm].accepts;
        Ok(self.expression(accepts, &Scope::new(&[], &[]), &mut vec![Exact::signed(value)])?.holds())
    }

    pub fn unknown(&mut self, ty: Ty) -> Value<D> {
        let Some(state) = ty.as_state() else {
            return Value::from_fn(ty, |_| Lane::defined(self.machine.unknown(ty.lane_bits())));
        };
        let fields = self.description[state].fields.iter();
        Value {
            ty,
            lanes: fields.map(|(_, field)| Lane::defined(self.machine.unknown(field.bits()))).collect(),
        }
    }

    fn unknown_in(&mut self, scope: &mut Scope<D>, ty: Ty) -> Value<D> {
        let opaque = scope.node.and_then(|node| {
            let inputs = scope.values[..self.description[node].ins.len()].iter().flatten().cloned().collect();
            self.machine.opaque_value(NodeUnknown { node, number: scope.unknowns, inputs, ty })
        });
        scope.unknowns += 1;
        opaque.unwrap_or_else(|| self.unknown(ty))
    }

    pub(super) fn spend(&mut self) -> Result<(), Unmodelled> {
        self.steps += 1;
        if self.steps > MAX_STEPS { Err(Unmodelled::TooLarge) } else { Ok(()) }
    }

    fn terms(&mut self, terms: &[Term], scope: &mut Scope<D>) -> Result<Values<D>, Unmodelled> {
        let mut values = Values::with_capacity(terms.len());
        for term in terms {
            values.push(self.term(term, scope)?);
        }
        Ok(values)
    }

    fn term(&mut self, term: &Term, scope: &mut Scope<D>) -> Result<Value<D>, Unmodelled> {
        Ok(match term {
            Term::Var(var) => scope.get(*var)?.clone(),
            Term::Const(ty, expr) => {
                let lane = Lane::defined(self.computed(expr, scope, ty.lane_bits())?);
                Value::from_fn(*ty, |_| lane)
            }
            Term::ConstBits(ty, expr) => {
                Value::from_bits(*ty, self.computed(expr, scope, ty.block().bits())?)
            }
            Term::Node(node) => {
                let results = self.results(term, scope)?;
                results.get(usize::from(node.taken)).ok_or(Unmodelled::Malformed)?.clone()
            }
            Term::Register(ty, register) => match self.description[*register].constant {
                Some(value) => Value::constant(self.domain, *ty, value as u128),
                None => self.ambient(Ambient::Register(*register), *ty),
            },
            Term::Condition(condition) => self.condition(*condition),
            Term::Field(ty, var, field) => {
                let lane = scope.get(*var)?.lanes[usize::from(*field)];
                Value::from_whole(*ty, lane.map(|bits| bits.resize(ty.bits())))
            }
            Term::Holds(ty, operands) => {
                let operands = self.terms(&operands[..], scope)?;
                let condition = operands[0].lanes[0].bits.known().ok_or(Unmodelled::Malformed)?;
                let holds = self.holds(ConditionId(condition as u16), &operands[1])?;
                Value::scalar(*ty, holds.map(|bit| bit.resize(ty.bits())))
            }
            Term::Runtime(ty, name, arguments) => {
                let arguments = self.terms(arguments, scope)?;
                self.call_routine(name, *ty, &arguments)?
            }
        })
    }

    fn computed(&mut self, expr: &Expr, scope: &Scope<D>, width: u32) -> Result<Bits<D>, Unmodelled> {
        if let Expr::Int(value) = expr {
            return Ok(self.domain.bits(width, *value as u128));
        }
        let value = self.expression(expr, scope, &mut Vec::new())?;
        if self.nesting == 0 {
            self.applies = self.applies & !value.undefined;
        } else {
            self.machine.undefined_if(value.undefined);
        }
        Ok(value.wrapped(width))
    }

    fn ambient(&mut self, what: Ambient, ty: Ty) -> Value<D> {
        if ty.is_wide() {
            self.unknown(ty)
        } else {
            Value::from_bits(ty, self.machine.ambient(what, ty.bits()))
        }
    }

    /// A `view` from or as a type whose class is `sign_extended`. A register that lacks those copies of the sign holds
    /// no value of the type.
    fn sign_extended_view(&mut self, ty: Ty, source: &Value<D>) -> Option<Value<D>> {
        let (from, to) = (source.ty.bits(), ty.bits());
        if from == to || !self.description.is_sign_extended(if from < to { source.ty } else { ty }) {
            return None;
        }
        let viewed = source.whole().map(|bits| {
            if from < to {
                return bits.resize_signed(to);
            }
            let low = bits.resize(to);
            low.resize_signed(from).equals(bits).select(low, self.machine.unknown(to))
        });
        Some(Value::from_whole(ty, viewed))
    }

    fn node(&mut self, node: &Node, operands: &[Value<D>]) -> Result<Values<D>, Unmodelled> {
        let description = self.description;
        match node.op {
            Op::Machine(inst) => self.instruction(inst, operands),
            Op::Form(form) => {
                self.check_immediates(node.op, &description[form].parts, operands)?;
                self.meaning(&description[form].sem, operands)
            }
            Op::Custom(custom) => {
                for (&(_, imm), value) in description[custom].ins.iter().zip(operands) {
                    imm.map(|imm| self.check_immediate(node.op, imm, value)).transpose()?;
                }
                self.machine.enter(node.op, operands);
                let sem = &description[custom].sem;
                self.nested(&sem.body, Scope { node: Some(custom), ..Scope::new(&sem.vars, operands) })
            }
            Op::Relocation(relocation) => self.meaning(&description[relocation].sem, operands),
            Op::State(state) => {
                let fields = operands.iter().zip(&description[state].fields);
                let lanes = fields.map(|(value, (_, ty))| value.whole().map(|bits| bits.resize(ty.bits())));
                Ok(smallvec![Value { ty: Ty::state(state), lanes: lanes.collect() }])
            }
            Op::EntryValue(value) => Ok(smallvec![self.ambient(Ambient::EntryValue(value), node.results[0])]),
            Op::ThreadPointer => Ok(smallvec![self.ambient(Ambient::ThreadPointer, node.results[0])]),
            Op::View if let Some(value) = self.sign_extended_view(node.results[0], &operands[0]) => {
                Ok(smallvec![value])
            }
            op => {
                if let Some(results) = self.effect(node, operands) {
                    return Ok(results);
                }
                let operation =
                    Operation { op, subject: node.subject, results: &node.results, flags: node.flags };
                let outcome = operation.apply(operands).ok_or(Unmodelled::Malformed)?;
                self.machine.undefined_if(outcome.undefined);
                Ok(outcome.results)
            }
        }
    }

    fn check_immediates(
        &mut self,
        user: Op,
        params: &[Param],
        values: &[Value<D>],
    ) -> Result<(), Unmodelled> {
        for (param, value) in params.iter().zip(values) {
            if let ParamKind::Imm(imm) = param.kind {
                self.check_immediate(user, imm, value)?;
            }
        }
        Ok(())
    }

    fn check_immediate(&mut self, user: Op, imm: ImmId, value: &Value<D>) -> Result<(), Unmodelled> {
        let bits = value.lanes[0].bits;
        let accepted = self.accepts(imm, bits)?;
        self.machine.immediate(user, imm, bits, accepted);
        Ok(())
    }
}
