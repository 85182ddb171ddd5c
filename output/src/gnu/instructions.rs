//! Fills the holes of templates with operands.

use dag_core::Target;
use dag_core::description::{Description, Piece};
use dag_core::evaluate::{Environment, evaluate};
use dag_core::expr::Expr;
use dag_core::id::{HookId, VarId};
use dag_core::ty::low_mask;

use super::Text;
use super::put::{Addend, put};
use super::templates::{Format, Hole};
use crate::{Argument, Operand, Operands};

/// The immediates that an expression in a template may name.
struct Immediates<'a, O> {
    target: &'a Target,
    format: &'a Format,
    operands: &'a O,
    /// The position of the template's first parameter among the operands.
    first: usize,
}

impl<O: Operands> Environment for Immediates<'_, O> {
    fn constant(&self, var: VarId) -> Option<(u128, u32)> {
        let bits = *self.format.widths.get(var.index())?;
        let position = skip(&self.target.description, self.operands, self.first, var.index());
        let Operand::Immediate(value) = self.operands.get(position) else { return None };
        Some((i128::from(value) as u128 & low_mask(bits), bits))
    }

    fn hook(&self, hook: HookId, arguments: &[i128]) -> Option<i128> {
        self.target.call_hook(hook, arguments)
    }
}

/// The position that lies `count` parameters after `position`. The parts of a form belong to its parameter.
#[inline]
fn skip(description: &Description, operands: &impl Operands, mut position: usize, mut count: usize) -> usize {
    while count > 0 {
        if let Operand::Form(form) = operands.get(position) {
            count += description[form].parts.len();
        }
        (position, count) = (position + 1, count - 1);
    }
    position
}

impl Text<'_> {
    /// `first` is the position of the template's first parameter among the operands.
    pub(super) fn fill<O: Operands>(
        &mut self,
        format: &Format,
        operands: &mut O,
        first: usize,
    ) -> Result<(), String> {
        let (syntax, description) = (self.syntax, self.description);
        let position_of = |operands: &O, param: u8| match format.flat {
            true => first + usize::from(param),
            false => skip(description, operands, first, param.into()),
        };
        let compute = |operands: &O, expr: &Expr, locals: &[i128]| {
            let immediates = Immediates { target: syntax.target, format, operands, first };
            evaluate(expr, &description.functions, locals, &immediates)
                .ok_or("a number in one of the target's `asm` templates has no value")
        };
        for segment in &format.segments {
            put!(self, &segment.text);
            match segment.hole {
                Hole::None => {}
                Hole::Param(param) => self.operand(operands, position_of(operands, param))?,
                Hole::Register(param, ref names) => {
                    let position = position_of(operands, param);
                    let Operand::Register(register) = operands.get(position) else {
                        self.operand(operands, position)?;
                        continue;
                    };
                    match &names.short[register.index()] {
                        Some(name) => put!(self, name),
                        None => put!(self, description[register].asm_at(names.bits)),
                    }
                }
                Hole::Half(param, half, bits) => {
                    if let Operand::Register(pair) = operands.get(position_of(operands, param)) {
                        put!(self, description[description[pair].parts[usize::from(half)]].asm_at(bits));
                    }
                }
                Hole::Mapped(param, ref expr) => {
                    let position = position_of(operands, param);
                    match operands.get(position) {
                        Operand::Immediate(value) => put!(self, compute(operands, expr, &[value.into()])?),
                        _ => self.operand(operands, position)?,
                    }
                }
                Hole::Parts(param, ref part) => {
                    self.fill(part, operands, position_of(operands, param) + 1)?
                }
                Hole::Computed(ref expr) => put!(self, compute(operands, expr, &[])?),
            }
        }
        Ok(())
    }

    /// Writes an operand that is no register. A register's name depends on a width, which only the caller knows.
    pub(super) fn operand(&mut self, operands: &mut impl Operands, position: usize) -> Result<(), String> {
        let (syntax, description) = (self.syntax, self.description);
        match operands.get(position) {
            Operand::Immediate(value) => put!(self, value),
            Operand::Form(form) => {
                return self.fill(syntax.templates.of_form(form), operands, position + 1);
            }
            Operand::Condition(condition) => put!(self, &description[condition].asm),
            Operand::Label(label) => put!(self, label),
            Operand::Symbol { symbol, addend, relocation } => {
                let symbol = operands.symbol(symbol);
                match relocation.and_then(|relocation| description[relocation].asm.lines.first()) {
                    Some(line) => self.pieces(line, |text, _, _| put!(text, symbol, Addend(addend))),
                    None => put!(self, symbol, Addend(addend)),
                }
            }
            Operand::Register(_) | Operand::Implicit => {
                return Err("one of the target's `asm` templates names an operand that has no text".into());
            }
        }
        Ok(())
    }

    pub(super) fn template_line(&mut self, line: &[Piece], arguments: &[Argument]) {
        let description = self.description;
        put!(self, "\t");
        self.pieces(line, |text, param, width| match arguments[usize::from(param)] {
            Argument::Symbol(symbol) => put!(text, symbol),
            Argument::Offset(symbol, addend) => put!(text, symbol, if addend < 0 { "" } else { "+" }, addend),
            Argument::Number(number) => put!(text, number),
            Argument::Register { register, bits } => {
                put!(text, description[register].asm_at(width.unwrap_or(bits)))
            }
        });
        put!(self, "\n");
    }

    /// Writes a line whose only holes are parameters. `param` gets the position of each, and any width that it states.
    fn pieces(&mut self, line: &[Piece], mut param: impl FnMut(&mut Self, u8, Option<u32>)) {
        for piece in line {
            match *piece {
                Piece::Text(ref text) => put!(self, text),
                Piece::Param(position, width) => param(self, position, width),
                Piece::Part(..) | Piece::Half(..) | Piece::Computed(_) => {}
            }
        }
    }
}
