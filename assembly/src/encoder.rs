//! Carries out statements: it chooses the bits of each instruction, and hands them and all else to an emitter.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::error::excerpt;
use crate::layout::{Layout, Slots, Values, Variant};
use crate::misfit::Misfit;
use crate::plan::Plan;
use crate::set::{Kind, ModeChange, Role};
use crate::syntax::{Directive, Expression, Line, Name, Operand, Operation, Statement, unquoted_name};
use crate::{Bound, Choice, Error, Isa, Slot, SymbolId, Value};

/// How deep `lines` may lie inside one another.
const MAX_DEPTH: usize = 16;
/// How many instructions one may stand for, so that `lines` which branch out can't take for ever.
const MAX_EXPANDED: usize = 1024;
/// How deep the operations of an expression may lie whose operands aren't known yet.
const MAX_DEFERRED: usize = 64;

/// Takes what statements make. Whatever has a place goes at the current one.
pub trait Emitter<'i> {
    fn symbol(&mut self, name: &str) -> SymbolId;

    /// A new symbol without a name.
    fn temporary(&mut self) -> SymbolId;

    /// A new symbol whose value is the operation's result.
    fn compute(&mut self, operation: Operation<Value>) -> SymbolId;

    fn define(&mut self, symbol: SymbolId) -> Result<(), String>;

    /// Defines a symbol that was written as a label.
    fn label(&mut self, symbol: SymbolId) -> Result<(), String> {
        self.define(symbol)
    }

    /// Gives a name a value, in place of any that it had.
    fn equate(&mut self, name: &str, value: Value) -> Result<(), String>;

    /// The first `length` bytes of `memory`, lowest first.
    fn instruction(&mut self, memory: u128, length: u8);

    /// The next instruction has a slot that is still zero, and that is to hold `value`.
    fn reference(&mut self, slot: Slot<'i>, value: Value);

    /// An instruction whose size depends on the distance to `target`. The choices reach ever further.
    fn branch(&mut self, choices: &[Choice<'i>], target: Value);

    /// `values` are those of the statement's expressions.
    fn directive(&mut self, directive: &Directive, values: &[Value]) -> Result<(), String>;
}

/// The last numeric label with some number, and the next.
#[derive(Clone, Copy, Default)]
struct NumericLabel {
    behind: Option<SymbolId>,
    ahead: Option<SymbolId>,
}

/// The text of a statement, and what fills its holes.
#[derive(Clone, Copy)]
struct Source<'s> {
    text: &'s str,
    bound: &'s [Bound],
    deferred: &'s [Operation<Expression>],
}

/// The operands whose values aren't known yet, each with its slot.
type Symbolic = SmallVec<[(usize, Value); 2]>;

#[derive(Clone)]
pub struct Encoder<'i> {
    pub isa: &'i Isa<'i>,
    /// The features and options that are on.
    pub mode: u128,
    saved_modes: Vec<u128>,
    numeric_labels: FxHashMap<u32, NumericLabel>,
    depth: usize,
    expanded: usize,
}

impl<'i> Encoder<'i> {
    pub fn new(isa: &'i Isa<'i>, mode: u128) -> Self {
        Encoder {
            isa,
            mode,
            saved_modes: Vec::new(),
            numeric_labels: FxHashMap::default(),
            depth: 0,
            expanded: 0,
        }
    }

    /// Whether a directive has saved the options, and none has restored them yet.
    pub fn has_saved_modes(&self) -> bool {
        !self.saved_modes.is_empty()
    }

    /// The numeric label that `1b` names.
    pub fn label_behind(&self, number: u32) -> Option<SymbolId> {
        self.numeric_labels.get(&number)?.behind
    }

    /// Carries out a statement that was parsed from `text`, which has no holes.
    pub fn statement(
        &mut self,
        statement: &Statement,
        text: &str,
        deferred: &[Operation<Expression>],
        to: &mut impl Emitter<'i>,
    ) -> Result<(), Error> {
        self.carry_out(statement, Source { text, bound: &[], deferred }, to)
    }

    /// Carries out the lines of a template. Their numeric labels are their own.
    #[inline]
    pub fn plan(&mut self, plan: &Plan, bound: &[Bound], to: &mut impl Emitter<'i>) -> Result<(), Error> {
        self.plan_from(plan, 0, bound, to)
    }

    /// The same, without so many of the first steps, none of which has to do with a label.
    #[inline]
    pub fn plan_from(
        &mut self,
        plan: &Plan,
        first: usize,
        bound: &[Bound],
        to: &mut impl Emitter<'i>,
    ) -> Result<(), Error> {
        let outer = plan.has_labels.then(|| std::mem::take(&mut self.numeric_labels));
        let outcome = plan.steps[first..].iter().try_for_each(|step| {
            let outcome =
                self.carry_out(&step.statement, Source { text: &step.text, bound, deferred: &[] }, to);
            outcome.map_err(|error| Error {
                span: None,
                message: format!(
                    "`{}`: {}",
                    excerpt(&plan.filled(self.isa, &step.text, bound)),
                    error.message
                )
                .into(),
                help: error.help,
            })
        });
        if let Some(outer) = outer {
            self.numeric_labels = outer;
        }
        outcome
    }

    #[inline]
    fn carry_out(
        &mut self,
        statement: &Statement,
        source: Source,
        to: &mut impl Emitter<'i>,
    ) -> Result<(), Error> {
        match statement {
            Statement::Instruction(line) => self.instruction(line, source, to),
            &Statement::Label(Name::Numeric { number, .. }) => {
                let label = self.numeric_labels.entry(number).or_default();
                let symbol = *label.behind.insert(label.ahead.take().unwrap_or_else(|| to.temporary()));
                Ok(to.label(symbol)?)
            }
            &Statement::Label(name) => {
                let symbol = self.name(name, source, to)?.plus.ok_or("a label must be a name")?;
                Ok(to.label(symbol)?)
            }
            &Statement::Equate(name, ref expression) => {
                let name = match name {
                    Name::Quoted(span) => unquoted_name(span.of(source.text)),
                    Name::Word(span) => span.of(source.text).into(),
                    _ => unreachable!("the parser takes no other name here"),
                };
                let value = self.value(expression, source, to)?;
                Ok(to.equate(&name, value)?)
            }
            Statement::Directive(directive, expressions) => {
                let values = expressions.iter().map(|expression| self.value(expression, source, to));
                let values: SmallVec<[Value; 2]> = values.collect::<Result<_, _>>()?;
                Ok(to.directive(directive, &values)?)
            }
        }
    }

    fn name(&mut self, name: Name, source: Source, to: &mut impl Emitter<'i>) -> Result<Value, Error> {
        let symbol = match name {
            Name::Word(span) => to.symbol(span.of(source.text)),
            Name::Quoted(span) => to.symbol(&unquoted_name(span.of(source.text))),
            Name::Numeric { number, is_ahead: true } => {
                *self.numeric_labels.entry(number).or_default().ahead.get_or_insert_with(|| to.temporary())
            }
            Name::Numeric { number, .. } => {
                self.label_behind(number).ok_or_else(|| format!("no label `{number}:` comes before this"))?
            }
            Name::Here => {
                let here = to.temporary();
                to.define(here)?;
                here
            }
            Name::Deferred(position) => {
                if self.depth >= MAX_DEFERRED {
                    return Err(format!("at most {MAX_DEFERRED} operators may wait for one value").into());
                }
                let Operation { operator, operands } = source.deferred[position as usize];
                self.depth += 1;
                let [left, right] = operands.map(|operand| self.value(&operand, source, to));
                self.depth -= 1;
                to.compute(Operation { operator, operands: [left?, right?] })
            }
            Name::Hole(hole) => match source.bound[usize::from(hole)] {
                Bound::Value(value) => return Ok(value),
                Bound::Register(_) => return Err("a register stands where a number is expected".into()),
            },
        };
        Ok(Value::address(symbol, 0))
    }

    #[inline]
    fn value(
        &mut self,
        expression: &Expression,
        source: Source,
        to: &mut impl Emitter<'i>,
    ) -> Result<Value, Error> {
        const TOO_MANY: &str = "an expression can add one symbol, and subtract one";
        let mut value = Value { modifier: expression.modifier, ..Value::number(expression.addend) };
        if let Some(name) = expression.plus {
            value = value.sum(self.name(name, source, to)?).ok_or(TOO_MANY)?;
        }
        if let Some(name) = expression.minus {
            value = self.name(name, source, to)?.negated().and_then(|it| value.sum(it)).ok_or(TOO_MANY)?;
        }
        Ok(value)
    }

    fn instruction(&mut self, line: &Line, source: Source, to: &mut impl Emitter<'i>) -> Result<(), Error> {
        let (isa, mode) = (self.isa, self.mode);
        let variant = isa.variant(line.variant);
        let misfit = || Misfit { isa, variant, line, mode };
        let (mut values, mut symbolic) = (Values::default(), Symbolic::new());
        for (slot, (argument, &kind)) in line.arguments.iter().zip(&variant.kinds).enumerate() {
            let value = match (&argument.operand, kind) {
                (&Operand::Number(number), _) => {
                    values[slot] = number;
                    continue;
                }
                (&Operand::Hole(hole), _) => match (source.bound[usize::from(hole)], kind) {
                    (Bound::Value(value), _) => value,
                    (Bound::Register(register), Some(Kind::Register(numbering)))
                        if let Some(number) = isa.set[numbering].number(register) =>
                    {
                        values[slot] = number.into();
                        continue;
                    }
                    (Bound::Register(_), _) => return Err(misfit().out_of_range(slot)),
                },
                (Operand::Expression(expression), _) => self.value(expression, source, to)?,
            };
            match (value.constant(), kind) {
                (Some(written), Some(Kind::Immediate(imm))) => {
                    let value = isa.read_immediate(imm, written).filter(|&value| isa.accepts(imm, value));
                    values[slot] = value.ok_or_else(|| misfit().out_of_range(slot))?;
                }
                (Some(number), Some(Kind::Symbol)) => values[slot] = number,
                _ => symbolic.push((slot, value)),
            }
        }
        let chosen = match symbolic.is_empty() {
            true => self.encode_known(variant, &values, to),
            false => self.encode_symbolic(variant, &values, &symbolic, to),
        };
        let layout = chosen.ok_or_else(|| misfit().explain(&values, &symbolic))?;
        if layout.has_lines {
            self.expand(variant, layout, &values, &symbolic, to)?;
        } else if isa.set[variant.id.instruction].delay_slot {
            self.fill_delay_slot(to);
        }
        match &isa.set[variant.id.instruction].role {
            Role::Directive(change) => self.change_mode(change),
            _ => Ok(()),
        }
    }

    /// Emits the first layout that fits, unless it has `lines`.
    #[inline]
    fn encode_known(
        &self,
        variant: &'i Variant,
        values: &Values,
        to: &mut impl Emitter<'i>,
    ) -> Option<&'i Layout> {
        let (isa, mode) = (self.isa, self.mode);
        let mut suitable = variant.layouts.iter().filter(|layout| layout.suits(mode));
        let (layout, image) =
            suitable.find_map(|it| Some((it, it.encode(isa, variant, values, 0, mode)?)))?;
        to.instruction(isa.in_memory(image, layout.length), layout.length);
        Some(layout)
    }

    /// The same, where a layout also needs a fixup for each operand that isn't known.
    fn encode_symbolic(
        &self,
        variant: &'i Variant,
        values: &Values,
        symbolic: &[(usize, Value)],
        to: &mut impl Emitter<'i>,
    ) -> Option<&'i Layout> {
        let (isa, mode) = (self.isa, self.mode);
        let unknown: Slots = symbolic.iter().fold(0, |all, &(slot, _)| all | 1 << slot);
        let suitable = variant.layouts.iter().filter(|layout| layout.suits(mode));
        let fitting = suitable.filter_map(|it| Some((it, it.encode(isa, variant, values, unknown, mode)?)));
        let slot_in =
            |layout: &'i Layout, &(slot, value): &(usize, Value)| Slot::of(isa, layout, slot, value);
        let has_fixups =
            |layout| symbolic.iter().all(|it| slot_in(layout, it).is_some_and(|slot| slot.fixup.is_some()));
        let mut usable = fitting.clone().filter(|&(layout, _)| layout.has_lines || has_fixups(layout));
        let (layout, image) = usable.next().or_else(|| {
            // The value may turn out to be a number, such as the distance between two labels.
            let room =
                |layout| symbolic.iter().map(|it| Some(slot_in(layout, it)?.field.stored.count_ones())).sum();
            let roomy = fitting
                .filter_map(|it| Some((it, Option::<u32>::unwrap_or(room(it.0), 0))).filter(|it| it.1 > 0));
            roomy.min_by_key(|&(_, room)| std::cmp::Reverse(room)).map(|(chosen, _)| chosen)
        })?;
        if layout.has_lines {
            return Some(layout);
        }
        if let [only @ (slot, target)] = symbolic
            && variant.kinds[*slot] == Some(Kind::Label)
        {
            let mut choices: SmallVec<[Choice; 4]> = SmallVec::new();
            for (layout, image) in [(layout, image)].into_iter().chain(usable).filter(|it| !it.0.has_lines) {
                let slot = slot_in(layout, only)?;
                Choice { slot, memory: isa.in_memory(image, layout.length).to_le_bytes() }
                    .add_if_further(&mut choices);
            }
            if choices.len() > 1 {
                to.branch(&choices, *target);
                return Some(layout);
            }
        }
        for operand in symbolic {
            to.reference(slot_in(layout, operand)?, operand.1);
        }
        to.instruction(isa.in_memory(image, layout.length), layout.length);
        Some(layout)
    }

    fn expand(
        &mut self,
        variant: &'i Variant,
        layout: &'i Layout,
        values: &Values,
        symbolic: &[(usize, Value)],
        to: &mut impl Emitter<'i>,
    ) -> Result<(), Error> {
        let isa = self.isa;
        self.expanded = if self.depth == 0 { 0 } else { self.expanded + 1 };
        if self.depth == MAX_DEPTH || self.expanded == MAX_EXPANDED {
            return Err(format!(
                "the `lines` of `{}` don't end",
                isa.set[variant.id.instruction].definition.name
            )
            .into());
        }
        let plan =
            isa.lines_plan(variant.id.instruction, layout.alternative).as_ref().map_err(Error::clone)?;
        let bound =
            plan.bind(isa, |slot| match (variant.kinds[slot], symbolic.iter().find(|it| it.0 == slot)) {
                (_, Some(&(_, value))) => Bound::Value(value),
                (Some(Kind::Register(numbering)), _)
                    if let Some(register) = isa.set[numbering].register(values[slot]) =>
                {
                    Bound::Register(register)
                }
                _ => Bound::Value(Value::number(values[slot])),
            })?;
        self.depth += 1;
        let outcome = self.plan(plan, &bound, to);
        self.depth -= 1;
        outcome
    }

    fn fill_delay_slot(&self, to: &mut impl Emitter<'i>) {
        let object = &self.isa.set.object;
        if object.fills_delay_slots.is_some_and(|option| self.mode >> option.0 & 1 != 0)
            && let Some(nop) = object.padding.first()
        {
            let memory = nop.iter().rev().fold(0, |high, &byte| high << 8 | u128::from(byte));
            to.instruction(memory, nop.len() as u8);
        }
    }

    fn change_mode(&mut self, change: &ModeChange) -> Result<(), Error> {
        if change.saves {
            self.saved_modes.push(self.mode);
        }
        if change.restores {
            self.mode = self.saved_modes.pop().ok_or("no earlier directive has saved the options")?;
        }
        self.mode = (self.mode | change.enables) & !change.disables;
        Ok(())
    }
}
