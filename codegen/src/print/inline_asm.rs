//! Substitutes operands into the text of inline assembly.

use dag_core::description::{Description, Modifier, Piece, Template};

use super::operands::Scope;
use super::templates::fill_lines;
use super::text::{Text, put};
use machine::mir::{InlineAsm, Operand, skip_operand};

impl Scope<'_> {
    /// `line` tells this statement from the others in its function.
    pub fn inline_asm(
        &mut self,
        text: &mut Text,
        asm: &InlineAsm,
        operands: &[Operand],
        line: usize,
    ) -> Result<(), String> {
        let assembler = &self.printer.unit.description.assembler;
        if asm.template.is_empty() && asm.staged.is_empty() {
            return Ok(());
        }
        if asm.intel_dialect && assembler.intel_start.lines.is_empty() {
            return Err("this target has no `inteldialect` for inline assembly".into());
        }
        fill_lines(text, &assembler.inline_start, "");
        self.staging_lines(text, asm, operands, &asm.before);
        if asm.intel_dialect {
            fill_lines(text, &assembler.intel_start, "");
        }
        put!(text, "\t");
        // Inside `$( a $| b $)`, which alternative this is. The first is the usual dialect's.
        let mut alternative = None;
        let mut rest = asm.template.as_str();
        while !rest.is_empty() {
            let shown = alternative.is_none_or(|nth| nth == usize::from(asm.intel_dialect));
            let (plain, escape) =
                rest.split_once('$').map_or((rest, None), |(plain, after)| (plain, Some(after)));
            put!(text, if shown { plain } else { "" });
            let Some(escape) = escape else { break };
            let (name, after) = split_escape(escape)?;
            rest = after;
            match name {
                "(" => alternative = Some(0),
                "|" if alternative.is_some() => alternative = alternative.map(|nth| nth + 1),
                ")" => alternative = None,
                _ if !shown => {}
                "$" | "|" => put!(text, name),
                ":comment" => put!(text, &assembler.comment),
                ":private" => put!(text, &assembler.private_prefix),
                ":uid" => {
                    let function = self.prefix[assembler.private_prefix.len()..].trim_end_matches('_');
                    put!(text, &format!("1{function}{line:09}"));
                }
                _ => self.substitute(text, asm, operands, name)?,
            }
        }
        put!(text, "\n");
        if asm.intel_dialect {
            fill_lines(text, &assembler.intel_end, "");
        }
        self.staging_lines(text, asm, operands, &asm.after);
        fill_lines(text, &assembler.inline_end, "");
        Ok(())
    }

    fn staging_lines(
        &self,
        text: &mut Text,
        asm: &InlineAsm,
        operands: &[Operand],
        moves: &[(Template, usize)],
    ) {
        let description = self.printer.unit.description;
        for &(ref template, number) in moves {
            let (Some(Operand::Reg(register)), Some(class)) =
                (position_of(description, operands, number).map(|at| operands[at]), asm.classes[number])
            else {
                unreachable!("a staged operand has a register of its class")
            };
            for line in &template.lines {
                put!(text, "\t");
                for piece in line {
                    match piece {
                        Piece::Text(more) => put!(text, more),
                        Piece::Param(_, bits) => {
                            put!(text, description[register].asm_at(bits.unwrap_or(description[class].bits)))
                        }
                        Piece::Part(..) | Piece::Computed(_) => {}
                    }
                }
                put!(text, "\n");
            }
        }
    }

    fn substitute(
        &mut self,
        text: &mut Text,
        asm: &InlineAsm,
        operands: &[Operand],
        name: &str,
    ) -> Result<(), String> {
        let description = self.printer.unit.description;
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
                    put!(text, description[part].asm_at(0));
                    return Ok(());
                }
                (Modifier::Number(expr), Operand::Imm(value))
                    if let Some(number) =
                        self.printer.unit.target.evaluate(expr, &[value.into()], self.function.mode) =>
                {
                    put!(text, number);
                    return Ok(());
                }
                _ => {}
            }
        }
        let zero = description.registers.iter().find(|register| register.constant == Some(0));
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
                        self.operand(text, &address)?;
                    }
                    _ if plain => put!(text, description[register].asm_at(width.unwrap_or(natural))),
                    _ => return Err(unknown_modifier(name)),
                }
            }
            (Operand::Imm(0), "z") if let Some(zero) = zero => put!(text, zero.asm_at(0)),
            (Operand::Imm(value), "n") => put!(text, -i128::from(value)),
            (Operand::Imm(_) | Operand::Symbol { .. }, _) if plain && !asm.intel_dialect => {
                put!(text, &description.assembler.immediate_prefix);
                self.operand(text, &operands[at..])?;
            }
            (Operand::Call(_) | Operand::State, _) => return Err(missing()),
            _ if plain || matches!(modifier, "c" | "P" | "p" | "a" | "l") => {
                self.operand(text, &operands[at..])?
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
