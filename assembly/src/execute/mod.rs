//! Carries out the behaviour of a decoded instruction, over any domain of bit-vectors. The simulator's domain makes
//! code of it, and the build's checks use numbers.

mod registers;
mod surroundings;

use dag_core::description::overlap;
use dag_core::meaning::{Bits, Domain, Evaluator, Lane, Scope, Unmodelled, Value};
use dag_core::rule::Term;
use dag_core::ty::Ty;

pub use self::registers::{Cell, RegisterFile};
use self::surroundings::Surroundings;
use crate::Isa;
use crate::decode::Decoded;
use crate::hardware::{Action, Behaviour, Computed, Hardware, Holder, HostCall, Input};
use crate::set::Kind;

/// One read or write of memory.
#[derive(Clone, Copy)]
pub struct Access<D: Domain> {
    pub address: Bits<D>,
    pub bytes: u32,
    /// The address must be a multiple of this.
    pub align: u32,
}

/// The machine as an instruction finds it. Whatever takes `when` happens only where that bit is set.
pub trait Processor<D: Domain> {
    fn get(&mut self, cell: Cell, width: u32) -> Bits<D>;

    fn unknown(&mut self, width: u32) -> Bits<D>;

    /// The byte at the lowest address is the lowest of the value, as it is in `store`.
    fn load(&mut self, when: Bits<D>, access: Access<D>) -> Bits<D>;

    fn store(&mut self, when: Bits<D>, access: Access<D>, value: Bits<D>);

    fn host(&mut self, when: Bits<D>, call: HostCall, arguments: &[Bits<D>], width: u32) -> Bits<D>;

    fn stop(&mut self, when: Bits<D>, reason: &str);
}

/// What takes effect at the end of an instruction.
pub struct Changes<D: Domain> {
    /// No cell comes twice.
    pub writes: Vec<(Cell, Bits<D>)>,
    pub jumps: Bits<D>,
    pub target: Bits<D>,
    pub skips: Bits<D>,
}

/// An instruction at a place in memory.
#[derive(Clone, Copy)]
pub struct Execution<'e> {
    pub isa: &'e Isa<'e>,
    pub hardware: &'e Hardware,
    pub registers: &'e RegisterFile,
    /// The features that are on.
    pub mode: u128,
    pub decoded: &'e Decoded<'e>,
    pub address: u64,
    /// The address that follows it, and its delay slot if it has one.
    pub next_address: u64,
}

struct Executor<'e, D: Domain, P> {
    execution: Execution<'e>,
    evaluator: Evaluator<'e, D, Surroundings<'e, D, P>>,
}

impl<'e> Execution<'e> {
    /// An error says what the description leaves out.
    pub fn run<D: Domain>(
        self,
        behaviour: &Behaviour,
        domain: D,
        processor: &mut impl Processor<D>,
    ) -> Result<Changes<D>, String> {
        let surroundings = Surroundings::new(self, domain, processor);
        let evaluator = Evaluator::new(self.isa.description, domain, surroundings);
        let mut executor = Executor { execution: self, evaluator };
        let mut scope = Scope::new(&behaviour.vars, &[]);
        for (var, input) in &behaviour.inputs {
            scope.values[var.index()] = Some(executor.input(input, behaviour.vars[var.index()].ty, 0)?);
        }
        executor.actions(&behaviour.actions, &mut scope).map_err(|why| why.to_string())?;
        executor.evaluator.machine.finish()
    }

    /// Whether a result shares a register with another result, or an early one does with any other operand.
    pub fn shares_result(&self, behaviour: &Behaviour) -> bool {
        let (description, kinds) = (self.isa.description, &self.decoded.variant.kinds);
        let register = |slot: u8| match kinds[usize::from(slot)] {
            Some(Kind::Register(numbering)) => {
                self.isa.set[numbering].register(self.decoded.values[usize::from(slot)])
            }
            _ => None,
        };
        behaviour.results.iter().any(|result| {
            let Some(own) = register(result.slot).filter(|&own| description[own].constant.is_none()) else {
                return false;
            };
            let others =
                (0..kinds.len() as u8).filter(|&slot| slot != result.slot && Some(slot) != result.tied);
            let rivals =
                others.filter(|&slot| result.early || behaviour.results.iter().any(|it| it.slot == slot));
            rivals.filter_map(register).any(|other| overlap(&description.registers, own, other))
        })
    }

    /// `Holder::Slot` becomes the register that the slot names.
    fn resolve(&self, holder: Holder, first: usize) -> Holder {
        let Holder::Slot(slot) = holder else { return holder };
        let slot = first + usize::from(slot);
        let Some(Kind::Register(numbering)) = self.decoded.variant.kinds[slot] else {
            unreachable!("only the slot of a register is a holder")
        };
        let register = self.isa.set[numbering].register(self.decoded.values[slot]);
        Holder::Register(register.expect("it was decoded"))
    }
}

impl<D: Domain, P: Processor<D>> Executor<'_, D, P> {
    /// `first` is the slot of a form's first part.
    fn input(&mut self, input: &Input, ty: Ty, first: usize) -> Result<Value<D>, String> {
        let Execution { isa, hardware, decoded, address, next_address, .. } = self.execution;
        // A label has no type in a `sem`.
        let width = if ty == Ty::VOID { isa.description.pointer.bits() } else { ty.lane_bits() };
        let domain = self.evaluator.domain;
        let number = |value: i64| {
            let lane = Lane::defined(domain.bits(width, i128::from(value).cast_unsigned()));
            if ty.is_vector() { Value::from_fn(ty, |_| lane) } else { Value::scalar(ty, lane) }
        };
        Ok(match *input {
            Input::Held(holder) => self.evaluator.machine.held(self.execution.resolve(holder, first), ty),
            Input::Number(slot) => {
                let slot = first + usize::from(slot);
                if decoded.variant.kinds[slot] != Some(Kind::Label) {
                    return Ok(number(decoded.values[slot]));
                }
                let distance =
                    decoded.distance(isa, slot).ok_or("the `value(x)` of its fixup can't be undone")?;
                number(address.cast_signed().wrapping_add(distance))
            }
            Input::Condition(slot, ref conditions) => {
                let number = decoded.values[first + usize::from(slot)];
                let condition = conditions.iter().find(|it| i64::from(it.0) == number);
                self.evaluator.condition(condition.ok_or("its condition tests no state that it reads")?.1)
            }
            Input::Operand(param) => {
                let operands = isa.set[decoded.variant.id.instruction].definition.operands();
                let chosen = operands.zip(&decoded.variant.forms).find(|(it, _)| it.0 == usize::from(param));
                let ((.., first), &form) = chosen.expect("the parameter has forms");
                let lacking = || format!("its form `{}` has no `sem`", isa.set[form].name);
                self.computed(hardware.form_values[form.index()].as_ref().ok_or_else(lacking)?, first)?
            }
            Input::Parts(ref computed) => self.computed(computed, first)?,
            Input::Address => number(address.cast_signed()),
            Input::NextAddress => number(next_address.cast_signed()),
        })
    }

    fn computed(
        &mut self,
        Computed { inputs, meaning }: &Computed,
        first: usize,
    ) -> Result<Value<D>, String> {
        let values = inputs.iter().zip(&meaning.vars).map(|(input, var)| self.input(input, var.ty, first));
        let values = values.collect::<Result<Vec<_>, _>>()?;
        Ok(self.evaluator.meaning(meaning, &values).map_err(|why| why.to_string())?.swap_remove(0))
    }

    fn actions(&mut self, actions: &[Action], scope: &mut Scope<D>) -> Result<(), Unmodelled> {
        actions.iter().try_for_each(|action| self.action(action, scope))
    }

    fn action(&mut self, action: &Action, scope: &mut Scope<D>) -> Result<(), Unmodelled> {
        match *action {
            Action::Evaluate(ref step) => {
                for (name, value) in step.names.iter().zip(self.evaluator.results(&step.term, scope)?) {
                    if let Some(name) = name {
                        scope.values[name.index()] = Some(value);
                    }
                }
            }
            Action::Set { holder, ref value, zeroes_upper } => {
                let value = self.settled(value, scope)?;
                self.evaluator.machine.set(self.execution.resolve(holder, 0), &value, zeroes_upper);
            }
            Action::Clobber(holder) => self.evaluator.machine.clobber(self.execution.resolve(holder, 0)),
            Action::Jump(ref target) => {
                let target = self.bits(target, scope)?;
                self.evaluator.machine.jump(self.evaluator.domain.truth(true), target);
            }
            Action::Skip => self.evaluator.machine.skip(),
            Action::When(ref test, ref actions) => {
                let (holds, outer) = (!self.bits(test, scope)?.is(0), self.evaluator.machine.when);
                self.evaluator.machine.when = outer & holds;
                self.actions(actions, scope)?;
                self.evaluator.machine.when = outer;
            }
            Action::Host { call, ref arguments, result } => {
                let arguments = arguments.iter().map(|argument| self.bits(argument, scope));
                let arguments = arguments.collect::<Result<Vec<_>, _>>()?;
                let answer = self.evaluator.machine.host(call, &arguments);
                scope.values[result.index()] = Some(Value::from_bits(scope.vars[result.index()].ty, answer));
            }
            Action::Stop(ref reason) => self.evaluator.machine.stop(reason),
        }
        Ok(())
    }

    /// A machine holds no poison, so that becomes any value.
    fn settled(&mut self, term: &Term, scope: &mut Scope<D>) -> Result<Value<D>, Unmodelled> {
        let taken = if let Term::Node(node) = term { node.taken.into() } else { 0 };
        Ok(self.evaluator.results(term, scope)?.get(taken).ok_or(Unmodelled::Malformed)?.frozen())
    }

    fn bits(&mut self, term: &Term, scope: &mut Scope<D>) -> Result<Bits<D>, Unmodelled> {
        Ok(self.settled(term, scope)?.whole().bits)
    }
}
