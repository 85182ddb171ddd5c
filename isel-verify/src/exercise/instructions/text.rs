//! Fills in the templates of instructions.

use dag_core::description::{Description, Param, ParamKind, Piece};
use dag_core::evaluate::{Environment, evaluate};
use dag_core::id::{InstId, VarId};

use super::case::{Argument, CaseStep};

struct Immediates<'a>(&'a [&'a Param], &'a [Argument]);

impl Environment for Immediates<'_> {
    fn constant(&self, var: VarId) -> Option<(u128, u32)> {
        let Argument::Immediate(value) = self.1.get(var.index())? else { return None };
        Some((*value as u128, self.0[var.index()].ty.lane_bits()))
    }
}

/// The lines of an instruction. `label` stands for each of its labels and symbols.
pub fn lines(description: &Description, inst: InstId, arguments: &[Argument], label: &str) -> Vec<String> {
    let inst = &description[inst];
    let lines = fill(description, &inst.asm.lines, &inst.params().collect::<Vec<_>>(), arguments, label);
    // The assembler's messages count lines, so a string may hold only one.
    lines.iter().flat_map(|line| line.lines()).map(String::from).collect()
}

/// The instruction of `step`, for a message.
pub fn one_line(description: &Description, step: &CaseStep) -> String {
    lines(description, step.inst, &step.arguments, "label").join("; ")
}

pub fn fill(
    description: &Description,
    lines: &[Vec<Piece>],
    params: &[&Param],
    arguments: &[Argument],
    label: &str,
) -> Vec<String> {
    let number = |value: Option<i128>| value.map_or("?".into(), |value| value.to_string());
    let piece = |piece: &Piece| match *piece {
        Piece::Text(ref text) => text.clone(),
        Piece::Computed(ref expr) => {
            number(evaluate(expr, &description.functions, &[], &Immediates(params, arguments)))
        }
        Piece::Part(position, part, width) => match arguments.get(usize::from(position)) {
            Some(Argument::Form(form, parts)) => {
                let alone = [vec![Piece::Param(part, width)]];
                fill(description, &alone, &Vec::from_iter(&description[*form].parts), parts, label).concat()
            }
            _ => String::new(),
        },
        Piece::Half(position, half) => match arguments.get(usize::from(position)) {
            Some(&Argument::Register(pair)) => {
                let bits = params[usize::from(position)].ty.bits() / 2;
                description[description[pair].parts[usize::from(half)]].asm_at(bits).into()
            }
            _ => String::new(),
        },
        Piece::Param(position, width) => {
            let position = usize::from(position);
            match (arguments.get(position), params.get(position).map(|param| param.kind)) {
                (Some(&Argument::Register(register)), Some(ParamKind::Register(class))) => {
                    description[register].asm_at(width.unwrap_or(description[class].bits)).into()
                }
                (Some(&Argument::Immediate(value)), Some(ParamKind::Imm(imm))) => {
                    match &description[imm].print {
                        Some(print) => number(evaluate(print, &description.functions, &[value], &())),
                        None => value.to_string(),
                    }
                }
                (Some(Argument::Form(form, parts)), _) => {
                    let form = &description[*form];
                    fill(description, &form.asm.lines, &form.parts.iter().collect::<Vec<_>>(), parts, label)
                        .concat()
                }
                (Some(&Argument::Condition(condition)), _) => description[condition].asm.clone(),
                (Some(Argument::Label), _) => label.into(),
                _ => String::new(),
            }
        }
    };
    lines.iter().map(|line| line.iter().map(piece).collect()).collect()
}
