//! One file of assembly for all cases, and what an assembler makes of each.

use std::fmt::Write;

use assembly::Isa;
use assembly::set::{Dialect, Role};
use objects::Program;

use super::cases::Case;

const LABEL: &str = "case_";
/// How often a file is assembled again without the lines that were refused.
const MAX_ROUNDS: usize = 40;

/// What one line becomes.
#[derive(Clone, Default)]
pub struct Assembled {
    pub bytes: Vec<u8>,
    /// Each has its offset in the line's bytes, its type and its addend.
    pub relocations: Vec<(u64, u32, i64)>,
}

/// The object, or else the numbers of the lines that were refused, each with the reason.
pub type Attempt = Result<Vec<u8>, Vec<(usize, String)>>;

/// A directive without operands that turns one feature or option on or off.
pub fn switch<'a>(isa: &Isa<'a>, bit: u32, is_on: bool) -> Option<&'a str> {
    let directive = isa.set.instructions.iter().find(|instruction| match &instruction.role {
        Role::Directive(change) => {
            (if is_on { change.enables } else { change.disables }) >> bit & 1 != 0
                && instruction.definition.params.is_empty()
        }
        _ => false,
    });
    Some(&directive?.definition.spellings.first()?.text)
}

pub fn set_bits(mask: u128) -> impl Iterator<Item = u32> {
    (0..u128::BITS).filter(move |bit| mask >> bit & 1 != 0)
}

/// Gives each case its bytes, or the reason for which it was refused. `mode` is the one that a file starts in.
pub fn assemble_all(
    isa: &Isa,
    mode: u128,
    cases: &[Case],
    assemble: &dyn Fn(&str) -> Result<Attempt, String>,
) -> Result<Vec<Result<Assembled, String>>, String> {
    let mut results: Vec<Result<Assembled, String>> = vec![Ok(Assembled::default()); cases.len()];
    for _ in 0..MAX_ROUNDS {
        let (text, case_of_line) = text(isa, mode, cases, &results);
        let refusals = match assemble(&text)? {
            Ok(object) => return share_out(isa, &object, &mut results).map(|()| results),
            Err(refusals) => refusals,
        };
        for (line, reason) in refusals {
            let case = line.checked_sub(1).and_then(|index| *case_of_line.get(index)?);
            let case = case.ok_or_else(|| format!("the assembler refuses the file of tests: {reason}"))?;
            results[case] = Err(reason);
        }
    }
    Err("the assembler refuses too many lines".into())
}

/// The file, without the cases that were refused, and the case on each of its lines.
fn text(
    isa: &Isa,
    mut mode: u128,
    cases: &[Case],
    results: &[Result<Assembled, String>],
) -> (String, Vec<Option<usize>>) {
    let (mut text, mut case_of_line, mut dialect) = (String::from(".text\n"), vec![None], Dialect::Usual);
    // Another assembler may start with other options, so the first case states them all.
    let mut unstated =
        set_bits(isa.option_bits()).take(isa.set.options.len()).fold(0, |all, bit| all | 1 << bit);
    for (index, case) in cases.iter().enumerate().filter(|&(index, _)| results[index].is_ok()) {
        let switches = set_bits(mode ^ case.mode | std::mem::take(&mut unstated))
            .filter_map(|bit| switch(isa, bit, case.mode >> bit & 1 != 0));
        let syntax = if case.dialect == Dialect::Intel { ".intel_syntax noprefix" } else { ".att_syntax" };
        for directive in switches.chain((dialect != case.dialect).then_some(syntax)) {
            _ = writeln!(text, "{directive}");
            case_of_line.push(Some(index));
        }
        (mode, dialect) = (case.mode, case.dialect);
        _ = writeln!(text, "{LABEL}{index}: {}", case.text);
        case_of_line.push(Some(index));
    }
    _ = writeln!(text, "{LABEL}{}:", cases.len());
    (text, case_of_line)
}

/// Cuts the code at the cases' labels.
fn share_out(isa: &Isa, object: &[u8], results: &mut [Result<Assembled, String>]) -> Result<(), String> {
    let Program { code, .. } =
        Program::read(isa, object).map_err(|why| format!("the assembler's object can't be used: {why}"))?;
    let number = |name: &[u8]| str::from_utf8(name).ok()?.strip_prefix(LABEL)?.parse::<usize>().ok();
    for code in code {
        let mut labels =
            Vec::from_iter(code.symbols.iter().filter_map(|&(address, name)| Some((address, number(name)?))));
        labels.sort_unstable();
        for pair in labels.windows(2) {
            let [(start, index), (end, _)] = [pair[0], pair[1]];
            let later = &code.relocations[code.relocations.partition_point(|it| it.address < start)..];
            let relocations = later
                .iter()
                .take_while(|it| it.address < end)
                .map(|it| (it.address - start, it.ty, it.addend));
            if let (Some(Ok(result)), Some(bytes)) =
                (results.get_mut(index), code.bytes.get(start as usize..end as usize))
            {
                *result = Assembled { bytes: bytes.into(), relocations: relocations.collect() };
            }
        }
    }
    Ok(())
}
