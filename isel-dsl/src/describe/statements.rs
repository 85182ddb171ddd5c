//! Reads from an instruction's template the facts that the code generator needs, so that it never looks at the text.

use dag_core::description::{Inst, ParamKind, Piece, RegClass, Statement, StatementKind, Template};
use smallvec::SmallVec;

/// What each line of a template is.
pub fn statements(template: &Template) -> SmallVec<[Statement; 2]> {
    template.lines.iter().map(|line| statement(line)).collect()
}

fn statement(line: &[Piece]) -> Statement {
    let (text, operands) = match line {
        [Piece::Text(text), rest @ ..] => (text.trim(), rest),
        _ => ("", line),
    };
    let labelled = text.split_once(':').and_then(|(label, rest)| Some((label.parse().ok()?, rest.trim())));
    let kind = match labelled.map_or(text, |(_, rest)| rest) {
        "" if operands.is_empty() => StatementKind::Empty,
        text if text.starts_with('.') => StatementKind::Directive,
        _ => StatementKind::Instruction,
    };
    Statement { label: labelled.map(|(label, _)| label), kind }
}

/// A bit for each result that the template writes at the full width of its class.
pub fn whole_register_writes(inst: &Inst, classes: &[RegClass]) -> u32 {
    let results = (0..inst.outs.len()).filter(|&out| writes_whole_register(inst, classes, out));
    results.fold(0, |set, out| set | 1 << out)
}

/// The last mention of the result, or of the input that it is tied to, is taken to be the write.
fn writes_whole_register(inst: &Inst, classes: &[RegClass], out: usize) -> bool {
    let result = &inst.outs[out];
    let ParamKind::Register(class) = result.kind else { return false };
    let tied = result.tied.map(|input| inst.outs.len() + usize::from(input));
    let last_width = inst.asm.lines.iter().flatten().rev().find_map(|piece| match *piece {
        Piece::Param(at, width) if usize::from(at) == out || Some(usize::from(at)) == tied => Some(width),
        _ => None,
    });
    match last_width {
        Some(width) => width.is_none_or(|bits| bits == classes[class.index()].bits),
        // An instruction with an effect, such as a compare-and-swap, may write an implicit result on some paths only.
        None => result.fixed.is_some() && !inst.has_effect && !inst.statements.is_empty(),
    }
}
