//! Substitutes operands into the text of inline assembly.

use dag_core::description::{Description, Modifier, Template};
use dag_core::id::RegId;
use machine::mir::{InlineAsm, Operand, skip_operand};
use output::{Argument, Fragment, Sink};

use super::FunctionWriter;

/// A statement on its way to the sink.
struct Statement<'a> {
    asm: &'a InlineAsm,
    /// The statement's own operands, and after them any addresses that the modifier `a` makes of its registers.
    operands: Vec<Operand>,
    own_operands: usize,
    fragments: Vec<Fragment<'a>>,
}

impl<'a> Statement<'a> {
    fn text(&mut self, text: &'a str) {
        self.fragments.push(Fragment::Text(text.into()));
    }

    fn register(&mut self, register: RegId, bits: u32) {
        self.fragments.push(Fragment::Register { register, bits });
    }
}

impl<'a, S: Sink> FunctionWriter<'a, S> {
    /// `line` tells this statement from the others in its function.
    pub(super) fn inline_asm(
        &mut self,
        asm: &'a InlineAsm,
        operands: &[Operand],
        line: usize,
    ) -> Result<(), String> {
        let assembler = &self.unit.description.assembler;
        if asm.template.is_empty() && asm.staged.is_empty() {
            return Ok(());
        }
        if asm.intel_dialect && assembler.intel_start.lines.is_empty() {
            return Err("this target has no `inteldialect` for inline assembly".into());
        }
        self.sink.template(&assembler.inline_start, &[]);
        self.staging_lines(asm, operands, &asm.before);
        if asm.intel_dialect {
            self.sink.template(&assembler.intel_start, &[]);
        }
        let statement = self.expand(asm, operands, line)?;
        let (sink, mut all_operands) = self.sink_and_operands(&statement.operands);
        sink.inline_assembly(&statement.fragments, &mut all_operands)?;
        if asm.intel_dialect {
            self.sink.template(&assembler.intel_end, &[]);
        }
        self.staging_lines(asm, operands, &asm.after);
        self.sink.template(&assembler.inline_end, &[]);
        Ok(())
    }

    /// Replaces each escape that starts with `$`.
    fn expand(&self, asm: &'a InlineAsm, operands: &[Operand], line: usize) -> Result<Statement<'a>, String> {
        let assembler = &self.unit.description.assembler;
        let mut statement = Statement {
            asm,
            operands: operands.to_vec(),
            own_operands: operands.len(),
            fragments: Vec::new(),
        };
        // Inside `$( a $| b $)`, which alternative this is. The first is the usual dialect's.
        let mut alternative = None;
        let mut rest = asm.template.as_str();
        while !rest.is_empty() {
            let shown = alternative.is_none_or(|nth| nth == usize::from(asm.intel_dialect));
            let (plain, escape) =
                rest.split_once('$').map_or((rest, None), |(plain, after)| (plain, Some(after)));
            statement.text(if shown { plain } else { "" });
            let Some(escape) = escape else { break };
            let (name, after) = split_escape(escape)?;
            rest = after;
            match name {
                "(" => alternative = Some(0),
                "|" if alternative.is_some() => alternative = alternative.map(|nth| nth + 1),
                ")" => alternative = None,
                _ if !shown => {}
                "$" | "|" => statement.text(name),
                ":comment" => statement.text(&assembler.comment),
                ":private" => statement.text(&assembler.private_prefix),
                ":uid" => {
                    let uid = format!("1{}{line:09}", self.listing.global.index());
                    statement.fragments.push(Fragment::Text(uid.into()));
                }
                _ => self.substitute(&mut statement, name)?,
            }
        }
        Ok(statement)
    }

    /// The lines that move operands to or from the places where the statement expects them.
    fn staging_lines(&mut self, asm: &InlineAsm, operands: &[Operand], moves: &[(Template, usize)]) {
        let description = self.unit.description;
        for &(ref template, number) in moves {
            let (Some(Operand::Reg(register)), Some(class)) =
                (position_of(description, operands, number).map(|at| operands[at]), asm.classes[number])
            else {
                unreachable!("a staged operand has a register of its class")
            };
            self.sink.template(template, &[Argument::Register { register, bits: description[class].bits }]);
        }
    }

    /// Adds the operand that an escape such as `0` or `1:k` names.
    fn substitute(&self, statement: &mut Statement<'a>, name: &str) -> Result<(), String> {
        let (description, asm) = (self.unit.description, statement.asm);
        let operands = &statement.operands[..statement.own_operands];
        let (number, modifier) = name.split_once(':').unwrap_or((name, ""));
        let missing = || format!("inline assembly has no operand `${{{name}}}`");
        let number: usize = number.parse().map_err(|_| missing())?;
        let at = position_of(description, operands, number).ok_or_else(missing)?;
        let operand = match asm.staged.iter().find(|staged| staged.number == number) {
            Some(staged) => Operand::Reg(staged.register.ok_or_else(missing)?),
            None => operands[at],
        };
        let meanings = description.assembler.modifiers.iter().filter(|(letter, _)| letter == modifier);
        let mut width = None;
        for (_, meaning) in meanings {
            match (meaning, operand) {
                (&Modifier::Bits(bits), _) => width = width.or(Some(bits)),
                (
                    &Modifier::Part(nth),
                    Operand::Reg(whole) | Operand::FixedUse(_, whole) | Operand::FixedDef(_, whole),
                ) if let Some(&part) = description[whole].parts.get(nth) => {
                    statement.register(part, 0);
                    return Ok(());
                }
                (Modifier::Number(expr), Operand::Imm(value))
                    if let Some(number) =
                        self.unit.target.evaluate(expr, &[value.into()], self.listing.function.mode) =>
                {
                    statement.fragments.push(Fragment::Number(number));
                    return Ok(());
                }
                _ => {}
            }
        }
        let zero = description.registers.iter().position(|register| register.constant == Some(0));
        // On a target with a zero register, `z` asks for it in place of 0.
        let plain = modifier.is_empty() || width.is_some() || modifier == "z" && zero.is_some();
        match (operand, modifier) {
            (Operand::Form(_), _) | (Operand::Reg(_), "a") if asm.intel_dialect => {
                return Err("a memory operand in `inteldialect` assembly is not supported".into());
            }
            (Operand::Reg(register) | Operand::FixedUse(_, register) | Operand::FixedDef(_, register), _) => {
                let natural = asm.bits.get(number).copied().unwrap_or(description.pointer.bits());
                match modifier {
                    "a" => {
                        let address = [
                            Operand::Form(description.frame.forms[0]),
                            Operand::Reg(register),
                            Operand::Imm(0),
                        ];
                        statement.fragments.push(Fragment::Operand(statement.operands.len()));
                        statement.operands.extend(address);
                    }
                    _ if plain => statement.register(register, width.unwrap_or(natural)),
                    _ => return Err(unknown_modifier(name)),
                }
            }
            (Operand::Imm(0), "z") if let Some(zero) = zero => statement.register(RegId::new(zero), 0),
            (Operand::Imm(value), "n") => statement.fragments.push(Fragment::Number(-i128::from(value))),
            (Operand::Imm(_) | Operand::Symbol { .. }, _) if plain && !asm.intel_dialect => {
                statement.text(&description.assembler.immediate_prefix);
                statement.fragments.push(Fragment::Operand(at));
            }
            (Operand::Call(_) | Operand::State, _) => return Err(missing()),
            _ if plain || matches!(modifier, "c" | "P" | "p" | "a" | "l") => {
                statement.fragments.push(Fragment::Operand(at))
            }
            _ => return Err(unknown_modifier(name)),
        }
        Ok(())
    }
}

/// Where the operand with this number starts, past the parts of those before it.
fn position_of(description: &Description, operands: &[Operand], number: usize) -> Option<usize> {
    let within = |at: &usize| *at < operands.len();
    let next = |&at: &usize| Some(skip_operand(description, operands, at)).filter(within);
    std::iter::successors(Some(0).filter(within), next).nth(number)
}

/// What follows a dollar sign: the name of the escape, and the rest.
fn split_escape(text: &str) -> Result<(&str, &str), String> {
    let split = match text.strip_prefix('{') {
        Some(braced) => braced.split_once('}'),
        None if text.starts_with(['$', '(', '|', ')']) => Some(text.split_at(1)),
        None => Some(text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())),
    };
    split
        .filter(|(name, _)| !name.is_empty())
        .ok_or_else(|| "a `$` in inline assembly names no operand".into())
}

fn unknown_modifier(name: &str) -> String {
    format!("the modifier in `${{{name}}}` isn't supported for that operand of inline assembly")
}
