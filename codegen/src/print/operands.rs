//! Fills the holes of templates with operands.

use dag_core::Target;
use dag_core::evaluate::{Environment, evaluate};
use dag_core::expr::Expr;
use dag_core::id::{HookId, VarId};
use dag_core::ty::low_mask;

use super::Printer;
use super::templates::{Compiled, Hole, fill_line};
use super::text::{Addend, Text, put};
use machine::mir::{BlockId, Function, LocalSymbol, Operand, SymbolId, skip_operand};

/// Prints what belongs to one function.
pub struct Scope<'a> {
    pub printer: &'a Printer<'a>,
    pub function: &'a Function,
    /// What all of its labels start with.
    pub prefix: &'a str,
    /// For each of its own symbols, whether it has been named.
    pub named: &'a mut [bool],
}

struct Immediates<'a> {
    target: &'a Target,
    template: &'a Compiled,
    operands: &'a [Operand],
}

impl Environment for Immediates<'_> {
    fn constant(&self, var: VarId) -> Option<(u128, u32)> {
        let skip = |at, _| skip_operand(&self.target.description, self.operands, at);
        let bits = *self.template.widths.get(var.index())?;
        let Operand::Imm(value) = self.operands[(0..var.0).fold(0, skip)] else { return None };
        Some((i128::from(value) as u128 & low_mask(bits), bits))
    }

    fn hook(&self, hook: HookId, arguments: &[i128]) -> Option<i128> {
        self.target.call_hook(hook, arguments)
    }
}

impl Scope<'_> {
    pub fn fill(&mut self, text: &mut Text, template: &Compiled, operands: &[Operand]) -> Result<(), String> {
        let description = self.printer.unit.description;
        let from = |param: u8| match template.flat {
            true => &operands[usize::from(param)..],
            false => &operands[(0..param).fold(0, |at, _| skip_operand(description, operands, at))..],
        };
        for step in &template.steps {
            put!(text, &step.text);
            match step.hole {
                Hole::None => {}
                Hole::Param(param, width) => match from(param) {
                    &[
                        Operand::Reg(register)
                        | Operand::FixedUse(_, register)
                        | Operand::FixedDef(_, register),
                        ..,
                    ] => {
                        let (bits, names) = &self.printer.templates.register_names[usize::from(width)];
                        match &names[register.index()] {
                            Some(name) => put!(text, name),
                            None => put!(text, description[register].asm_at(*bits)),
                        }
                    }
                    other => self.operand(text, other)?,
                },
                Hole::Mapped(param, ref expr) => match from(param)[0] {
                    Operand::Imm(value) => {
                        put!(text, self.compute(expr, &[value.into()], template, operands)?)
                    }
                    _ => self.operand(text, from(param))?,
                },
                Hole::Parts(param, ref part) => self.fill(text, part, &from(param)[1..])?,
                Hole::Computed(ref expr) => put!(text, self.compute(expr, &[], template, operands)?),
            }
        }
        Ok(())
    }

    fn compute(
        &self,
        expr: &Expr,
        locals: &[i128],
        template: &Compiled,
        operands: &[Operand],
    ) -> Result<i128, String> {
        let target = self.printer.machine.target;
        evaluate(expr, &target.description.functions, locals, &Immediates { target, template, operands })
            .ok_or_else(|| "a number in one of the target's `asm` templates has no value".into())
    }

    /// Prints the first of `operands`, which is no register.
    pub fn operand(&mut self, text: &mut Text, operands: &[Operand]) -> Result<(), String> {
        let printer = self.printer;
        match operands[0] {
            Operand::Imm(value) => put!(text, value),
            Operand::Form(form) => {
                return self.fill(text, &printer.templates.forms[form.index()], &operands[1..]);
            }
            Operand::Condition(condition) => put!(text, &printer.unit.description[condition].asm),
            Operand::Label(block) => self.label(text, block),
            Operand::Symbol { symbol, addend, relocation } => {
                let mut address = |text: &mut Text, _| {
                    self.symbol(text, symbol);
                    put!(text, Addend(addend));
                };
                match relocation.and_then(|relocation| printer.unit.description[relocation].asm.lines.first())
                {
                    Some(line) => fill_line(text, line, address),
                    None => address(text, 0),
                }
            }
            _ => return Err("one of the target's `asm` templates names an operand that has no text".into()),
        }
        Ok(())
    }

    #[inline]
    pub fn label(&self, text: &mut Text, block: BlockId) {
        put!(text, self.prefix, block.0);
    }

    pub fn symbol(&mut self, text: &mut Text, symbol: SymbolId) {
        match self.function.local_symbol(symbol) {
            None => put!(text, self.printer.unit.symbols.name(symbol)),
            Some(LocalSymbol::External { name, .. }) => put!(text, &**name),
            Some(_) => {
                let index = symbol.0 - Function::FIRST_LOCAL_SYMBOL;
                self.named[index as usize] = true;
                put!(text, self.prefix, "data", index);
            }
        }
    }
}
