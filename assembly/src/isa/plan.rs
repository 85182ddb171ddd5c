//! A template, parsed once with its operands left open, so that compiling parses no text.

use dag_core::description::{Param, ParamKind, Piece};
use dag_core::expr::Expr;
use dag_core::id::{ConditionId, FormId, ImmId, InstId, RegId, RelocationId};
use smallvec::SmallVec;

use crate::error::excerpt;
use crate::set::{Dialect, Kind, LineHole, Lines, hole_mark, marked_hole};
use crate::syntax::{Context, Hole, Name, Parser, Statement, statements};
use crate::{Bound, Error, Isa, Value};

#[derive(Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    /// What each hole may hold, and where that comes from.
    pub holes: Vec<Hole>,
    pub sources: Vec<Source>,
    pub has_labels: bool,
}

pub struct Step {
    /// The text that the statement's spans lie in.
    pub text: String,
    pub statement: Statement,
}

/// Operands are counted by position. The parts of a form follow it.
#[derive(Clone, PartialEq)]
pub enum Source {
    Operand(usize),
    /// A half of a pair of registers.
    Half(usize, u8),
    /// An immediate that has a `print`.
    Printed(usize, ImmId),
    /// For each variable of the expression, the position of an operand and the width of its type.
    Computed(Expr, Vec<(usize, u32)>),
}

/// What an operand is, as far as that changes the text around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Plain,
    Form(FormId),
    Condition(ConditionId),
    Relocated(RelocationId),
    /// A register that is known already, with the width at which it is named.
    Register(RegId, u32),
}

pub type Bindings = SmallVec<[Bound; 6]>;

impl Plan {
    /// `shapes` has one for each of the instruction's operands.
    pub fn of_inst(isa: &Isa, id: InstId, shapes: &[Shape]) -> Result<Plan, Error> {
        let inst = &isa.description[id];
        let mut writer = Writer { isa, shapes, text: String::new(), plan: Plan::default() };
        writer.template(&inst.asm.lines, &Vec::from_iter(inst.params()), 0);
        writer.plan.parse(isa, &writer.text)
    }

    /// For a template that is no instruction's, with a shape for each of its parameters.
    pub fn of_template(isa: &Isa, lines: &[Vec<Piece>], shapes: &[Shape]) -> Result<Plan, Error> {
        let param = Param::plain("", ParamKind::Symbol, isa.description.pointer);
        let mut writer = Writer { isa, shapes, text: String::new(), plan: Plan::default() };
        writer.template(lines, &vec![&param; shapes.len()], 0);
        writer.plan.parse(isa, &writer.text)
    }

    /// For assembly without operands.
    pub fn of_text(isa: &Isa, text: &str) -> Result<Plan, Error> {
        Plan::default().parse(isa, text)
    }

    /// The operands of these lines are the slots of their instruction.
    pub(crate) fn of_lines(isa: &Isa, lines: &Lines, params: &[crate::set::Param]) -> Result<Plan, Error> {
        let width = |param: &crate::set::Param| match param.kind {
            Kind::Immediate(imm) => isa.description[imm].ty.bits(),
            _ => 64,
        };
        let describe = |hole: &LineHole| match hole {
            LineHole::Computed(expr) => {
                (Hole::Value, Source::Computed(expr.clone(), params.iter().map(width).enumerate().collect()))
            }
            LineHole::Param(hole) => {
                let slot = usize::from(hole.param);
                match params[slot].kind {
                    Kind::Register(numbering) => {
                        let registers = isa.set[numbering].registers.iter().flatten().copied().collect();
                        (Hole::Register { registers, bits: hole.bits.into() }, Source::Operand(slot))
                    }
                    Kind::Immediate(imm) => (Hole::Value, Source::Printed(slot, imm)),
                    _ => (Hole::Value, Source::Operand(slot)),
                }
            }
        };
        let (holes, sources) = lines.holes.iter().map(describe).unzip();
        Plan { holes, sources, ..Plan::default() }.parse(isa, &lines.text)
    }

    fn parse(mut self, isa: &Isa, text: &str) -> Result<Plan, Error> {
        let (mut parser, mut parsed) = (Parser::default(), Vec::new());
        let context = Context { holes: &self.holes, ..isa.context(Dialect::Usual, &()) };
        for span in statements(isa, text, 0) {
            let text = span.of(text);
            parser.parse(&context, text, &mut parsed).map_err(|error| {
                let message = format!("`{}`: {}", excerpt(&self.filled(isa, text, &[])), error.message);
                Error { span: None, message: message.into(), help: error.help }
            })?;
            // Most templates have one statement, and a step is large.
            self.steps.reserve_exact(usize::from(self.steps.is_empty()));
            self.steps.extend(parsed.drain(..).map(|statement| Step { text: text.to_owned(), statement }));
        }
        self.has_labels =
            self.steps.iter().any(|step| matches!(step.statement, Statement::Label(Name::Numeric { .. })));
        Ok(self)
    }

    /// Fills the holes. `operand` is called only for the positions that the text mentions.
    #[inline]
    pub fn bind(&self, isa: &Isa, mut operand: impl FnMut(usize) -> Bound) -> Result<Bindings, Error> {
        const NO_VALUE: &str = "a number that the template computes has no value, or depends on a symbol";
        let constant = |bound| if let Bound::Value(value) = bound { Value::constant(value) } else { None };
        let mut bindings = Bindings::new();
        for source in &self.sources {
            let number = match *source {
                Source::Operand(position) => {
                    bindings.push(operand(position));
                    continue;
                }
                Source::Half(position, half) => {
                    bindings.push(match operand(position) {
                        Bound::Register(pair) => {
                            Bound::Register(isa.description[pair].parts[usize::from(half)])
                        }
                        other => other,
                    });
                    continue;
                }
                Source::Printed(position, imm) => {
                    let bound = operand(position);
                    let Some(value) = constant(bound) else {
                        bindings.push(bound);
                        continue;
                    };
                    isa.call(&isa.description[imm].print, value)
                }
                Source::Computed(ref expr, ref variables) => {
                    let mut values: SmallVec<[_; 8]> = SmallVec::from_elem(None, variables.len());
                    expr.walk(&mut |expr| {
                        if let Expr::Signed(var) | Expr::Unsigned(var) = expr {
                            let (position, bits) = variables[var.index()];
                            values[var.index()] = constant(operand(position)).map(|value| (value, bits));
                        }
                    });
                    isa.evaluate(expr, 0, &|var| values[var])
                }
            };
            bindings.push(Bound::Value(Value::number(number.ok_or(NO_VALUE)?)));
        }
        Ok(bindings)
    }

    /// The text of a step for a message. A hole that `bound` doesn't fill gets an example.
    pub fn filled(&self, isa: &Isa, text: &str, bound: &[Bound]) -> String {
        let fill = |character| {
            let Some((index, hole)) = marked_hole(character).and_then(|it| Some((it, self.holes.get(it)?)))
            else {
                return String::from(character);
            };
            match (hole, bound.get(index)) {
                (&Hole::Register { bits, .. }, Some(&Bound::Register(register))) => {
                    isa.description[register].asm_at(bits).to_owned()
                }
                (Hole::Register { registers, bits }, _) => {
                    registers.first().map_or("", |&first| isa.description[first].asm_at(*bits)).to_owned()
                }
                (_, Some(Bound::Value(value))) if let Some(number) = value.constant() => number.to_string(),
                (_, Some(_)) => "symbol".to_owned(),
                (_, None) => "1".to_owned(),
            }
        };
        text.chars().map(fill).collect()
    }
}

/// Writes a template's text, with a mark for each operand that is still open.
struct Writer<'w> {
    isa: &'w Isa<'w>,
    shapes: &'w [Shape],
    text: String,
    plan: Plan,
}

impl Writer<'_> {
    /// `first` is the position of the first parameter.
    fn template(&mut self, lines: &[Vec<Piece>], params: &[&Param], first: usize) {
        let description = self.isa.description;
        let positions: Vec<usize> =
            std::iter::successors(Some(first), |&it| self.next(it)).take(params.len()).collect();
        for (nth, line) in lines.iter().enumerate() {
            self.text.extend((nth > 0).then_some('\n'));
            for piece in line {
                match *piece {
                    Piece::Text(ref text) => self.text.push_str(text),
                    Piece::Param(at, bits) => {
                        self.operand(params[usize::from(at)], positions[usize::from(at)], bits)
                    }
                    Piece::Part(at, part, bits) => {
                        let position = positions[usize::from(at)];
                        let Shape::Form(form) = self.shapes[position] else { continue };
                        let part = usize::from(part);
                        self.operand(&description[form].parts[part], position + 1 + part, bits);
                    }
                    Piece::Half(at, half) => {
                        self.half(params[usize::from(at)], positions[usize::from(at)], half)
                    }
                    Piece::Computed(ref expr) => {
                        let variables =
                            positions.iter().zip(params).map(|(&at, param)| (at, param.ty.bits()));
                        self.hole(Hole::Value, Source::Computed(expr.clone(), variables.collect()));
                    }
                }
            }
        }
    }

    fn next(&self, position: usize) -> Option<usize> {
        match *self.shapes.get(position)? {
            Shape::Form(form) => Some(position + 1 + self.isa.description[form].parts.len()),
            _ => Some(position + 1),
        }
    }

    fn operand(&mut self, param: &Param, position: usize, bits: Option<u32>) {
        let description = self.isa.description;
        match (self.shapes[position], param.kind) {
            (Shape::Form(form), _) => {
                self.template(
                    &description[form].asm.lines,
                    &Vec::from_iter(&description[form].parts),
                    position + 1,
                );
            }
            (Shape::Condition(condition), _) => self.text.push_str(&description[condition].asm),
            (Shape::Register(register, usual), _) => {
                self.text.push_str(description[register].asm_at(bits.unwrap_or(usual)))
            }
            (Shape::Relocated(relocation), _) => {
                for piece in description[relocation].asm.lines.iter().flatten() {
                    match piece {
                        Piece::Text(text) => self.text.push_str(text),
                        _ => self.hole(Hole::Value, Source::Operand(position)),
                    }
                }
            }
            (_, ParamKind::Register(class)) => {
                let class = &description[class];
                let bits = bits.unwrap_or(class.bits);
                match param.fixed {
                    Some(register) => self.text.push_str(description[register].asm_at(bits)),
                    None => {
                        let registers = class.order.iter().chain(&class.constants).copied().collect();
                        self.hole(Hole::Register { registers, bits }, Source::Operand(position));
                    }
                }
            }
            (_, ParamKind::Imm(imm)) if description[imm].print.is_some() => {
                self.hole(Hole::Value, Source::Printed(position, imm));
            }
            _ => self.hole(Hole::Value, Source::Operand(position)),
        }
    }

    fn half(&mut self, param: &Param, position: usize, half: u8) {
        let description = self.isa.description;
        let ParamKind::Register(class) = param.kind else { unreachable!("only a pair has halves") };
        let (of, bits) =
            (|pair: &RegId| description[*pair].parts[usize::from(half)], description[class].bits / 2);
        match param.fixed {
            Some(pair) => self.text.push_str(description[of(&pair)].asm_at(bits)),
            None => {
                let registers = description[class].order.iter().map(of).collect();
                self.hole(Hole::Register { registers, bits }, Source::Half(position, half));
            }
        }
    }

    fn hole(&mut self, hole: Hole, source: Source) {
        let Plan { holes, sources, .. } = &mut self.plan;
        let known = holes.iter().zip(&*sources).position(|known| known == (&hole, &source));
        self.text.push(hole_mark(known.unwrap_or(holes.len())));
        if known.is_none() {
            holes.push(hole);
            sources.push(source);
        }
    }
}
