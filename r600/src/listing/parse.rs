//! Reads a listing, ours or llc's. Whether it keeps to the hardware's limits is checked later.

use std::iter::Peekable;

use rustc_hash::FxHashMap;

use super::alu_text::{parse_instruction, parse_literal};
use super::*;
use crate::isa::{Isa, Unit};

/// A line's number and its text.
type Line<'a> = (u32, &'a str);

pub fn parse(isa: &Isa, text: &str) -> Result<Listing, Problem> {
    let lines = (1..).zip(text.lines().map(data::uncommented)).filter(|(_, text)| !text.is_empty());
    let mut lines = lines.peekable();
    let (mut listing, mut room) = (Listing::default(), DATA_BYTES);
    let (mut settings, mut in_settings, mut function) = (Vec::<u32>::new(), false, "");
    let mut align = 1;
    while let Some((line, text)) = lines.next() {
        let (directive, operands) = first_word(text);
        let malformed = || Problem::new(line, format!("{} can't be read", quoted(text)));
        match (directive, text.strip_suffix(':')) {
            (_, Some(name)) if name == function => {
                let kernel = Kernel::with_settings(name.into(), flow(isa, &mut lines)?, &settings);
                listing.kernels.push(kernel.map_err(|why| Problem::new(line, why))?);
                align = 1;
                settings.clear();
            }
            _ if is_local_alias(text) => {}
            (_, Some(name)) => {
                let align = std::mem::replace(&mut align, 1);
                listing.tables.push(Table { name: name.into(), align, bytes: Vec::new() });
            }
            (".p2align", _) => {
                let log2 =
                    operands.split(',').next().and_then(data::number).filter(|log2| (0..31).contains(log2));
                align = align.max(1 << log2.ok_or_else(malformed)?);
            }
            (".section" | ".text" | ".data" | ".bss", _) => {
                in_settings = operands.starts_with(".AMDGPU.config")
            }
            (".type", _) => function = operands.strip_suffix(",@function").unwrap_or_default(),
            (".long", _) if in_settings => {
                settings.push(data::number(operands).ok_or_else(malformed)? as u32)
            }
            _ if !directive.starts_with('.') => return Err(malformed()),
            _ => {
                if let Some(Table { bytes, .. }) = listing.tables.last_mut() {
                    let before = bytes.len();
                    data::append(bytes, directive, operands, room).ok_or_else(malformed)?;
                    room = room.checked_sub(bytes.len() - before).ok_or_else(|| {
                        Problem::new(line, format!("a listing has at most {} MiB of data", DATA_BYTES >> 20))
                    })?;
                }
            }
        }
    }
    Ok(listing)
}

/// llc gives some symbols a second label.
fn is_local_alias(text: &str) -> bool {
    text.ends_with("$local:") || text.ends_with("$local\":")
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once([' ', '\t']).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}

/// Takes a kernel's lines, which end at its `.size`.
fn flow<'a>(
    isa: &Isa,
    lines: &mut Peekable<impl Iterator<Item = Line<'a>>>,
) -> Result<Vec<(Control, u32)>, Problem> {
    let body = std::iter::from_fn(|| lines.next_if(|(_, text)| !text.starts_with(".size")));
    let body: Vec<Line> = body.filter(|(_, text)| !text.starts_with('.') && !is_local_alias(text)).collect();
    let start_of = |text: &'a str| text.split_once(" clause starting at ")?.1.strip_suffix(':');
    let (controls, rest) =
        body.split_at(body.iter().take_while(|(_, text)| start_of(text).is_none()).count());
    let clauses = rest.chunk_by(|_, (_, text)| start_of(text).is_none());
    let mut clauses: FxHashMap<&str, &[Line]> =
        clauses.filter_map(|lines| Some((start_of(lines[0].1)?, &lines[1..]))).collect();
    controls.iter().map(|&line| Ok((control(isa, line, &mut clauses)?, line.0))).collect()
}

fn control(
    isa: &Isa,
    (line, text): Line,
    clauses: &mut FxHashMap<&str, &[Line]>,
) -> Result<Control, Problem> {
    let words: Vec<&str> = text.split([' ', '\t', ',']).filter(|word| !word.is_empty()).collect();
    let malformed = || Problem::new(line, format!("{} is no control-flow instruction", quoted(text)));
    let after =
        |prefix: &str, word: &str| word.strip_prefix(prefix).and_then(|digits| digits.parse::<u32>().ok());
    let target = |word| after("@", word).map(|to| to as usize).ok_or_else(malformed);
    let pops = |word| after("POP:", word).ok_or_else(malformed);
    let mut clause = |count: &str, start: &str| {
        let lines = start.strip_prefix('@').and_then(|start| clauses.remove(start));
        let lines = lines
            .ok_or_else(|| Problem::new(line, format!("no clause of its own starts at {}", quoted(start))))?;
        match after("", count).map(|last| last as usize + 1) {
            Some(count) if count == lines.len() => Ok(lines),
            Some(count) => Err(Problem::new(
                line,
                format!("this runs {count} lines, but its clause has {}", lines.len()),
            )),
            None => Err(malformed()),
        }
    };
    Ok(match words[..] {
        [kind @ ("ALU" | "ALU_PUSH_BEFORE" | "ALU_POP_AFTER"), count, start, first, second] => {
            Control::Alu(Clause {
                pushes_before: kind == "ALU_PUSH_BEFORE",
                pops_after: kind == "ALU_POP_AFTER",
                windows: [
                    window(first, "KC0[").ok_or_else(malformed)?,
                    window(second, "KC1[").ok_or_else(malformed)?,
                ],
                groups: groups(isa, clause(count, start)?)?,
            })
        }
        ["TEX", count, start] => {
            let read = |&(line, text): &Line| {
                fetch(line, text).ok_or_else(|| Problem::new(line, format!("{} is no fetch", quoted(text))))
            };
            Control::Fetch(clause(count, start)?.iter().map(read).collect::<Result<_, _>>()?)
        }
        ["MEM_RAT" | "MEM_RAT_CACHELESS", ..] => {
            Control::Write(write(isa, &words[1..]).ok_or_else(malformed)?)
        }
        ["JUMP", to, count] => Control::Jump { to: target(to)?, pops: pops(count)? },
        ["ELSE", to, count] => Control::Else { to: target(to)?, pops: pops(count)? },
        ["PUSH", _, _] => Control::Push,
        ["POP", _, count] => Control::Pop { pops: pops(count)? },
        ["LOOP_START_DX10", to] => Control::LoopStart { after: target(to)? },
        ["END_LOOP", to] => Control::LoopEnd { body: target(to)? },
        ["LOOP_BREAK", to] => Control::Break { end: target(to)? },
        ["WAIT_ACK"] => Control::Wait,
        ["CF_END"] => Control::End,
        ["PAD"] => Control::Pad,
        _ => return Err(malformed()),
    })
}

fn window(text: &str, prefix: &str) -> Option<Option<Window>> {
    let inside = text.strip_prefix(prefix)?.strip_suffix(']')?;
    if inside.is_empty() {
        return Some(None);
    }
    let (buffer, lines) = inside.strip_prefix("CB")?.split_once(':')?;
    let (first, end) = lines.split_once('-')?;
    let (buffer, first_line) = (buffer.parse().ok()?, u32::from(first.parse::<u16>().ok()?));
    let is_valid = buffer < 16 && first_line % 16 == 0 && end.parse() == Ok(first_line + WINDOW_LINES);
    is_valid.then_some(Some(Window { buffer, first_line }))
}

fn groups(isa: &Isa, lines: &[Line]) -> Result<Vec<Group>, Problem> {
    let (mut groups, mut open) = (Vec::new(), Group::default());
    for &(line, text) in lines {
        if text.starts_with(|letter: char| letter.is_ascii_alphabetic()) {
            let (inst, is_last) =
                parse_instruction(isa, text, line).map_err(|message| Problem::new(line, message))?;
            open.insts.push(inst);
            groups.extend(is_last.then(|| std::mem::take(&mut open)));
            continue;
        }
        let pair = data::split_outside_strings(text, ',')
            .and_then(|(first, second)| Some([parse_literal(first)?, parse_literal(second.trim_start())?]));
        match (pair, groups.last_mut().filter(|_| open.insts.is_empty())) {
            (Some(pair), Some(group)) => group.literals.extend(pair),
            _ => return Err(Problem::new(line, "this is no pair of literals after a group")),
        }
    }
    match open.insts.last() {
        Some(inst) => {
            Err(Problem::new(inst.line, "the clause ends inside a group: its last instruction has no `*`"))
        }
        None => Ok(groups),
    }
}

fn fetch(line: u32, text: &str) -> Option<Fetch> {
    let (bits, operands) = first_word(text.strip_prefix("VTX_READ_")?);
    let [result, address, offset, ref rest @ ..] = operands.split(',').map(str::trim).collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let number = match rest {
        [] => None,
        [number] => Some(number.strip_prefix('#')?.parse().ok()?),
        _ => return None,
    };
    let (bytes, resource) = match bits {
        "eg" => (LINE_BYTES, Resource::Lines(number)),
        _ => (bits.parse::<u32>().ok()? / 8, Resource::Bytes(number?)),
    };
    let result = match bits {
        "8" | "16" | "32" => result,
        "64" => result.strip_suffix('Y').filter(|result| result.ends_with('X'))?,
        "128" => result.strip_suffix("YZW").filter(|result| result.ends_with('X'))?,
        "eg" => &format!("{result}.X"),
        _ => return None,
    };
    Some(Fetch {
        bytes,
        result: parse_register(result)?,
        address: parse_register(address)?,
        offset: offset.parse::<u16>().ok()?.into(),
        resource,
        line,
    })
}

fn write(isa: &Isa, words: &[&str]) -> Option<Write> {
    let [mnemonic, data, index, ref rest @ ..] = *words else { return None };
    let opcode = isa.find(mnemonic).filter(|&id| isa[id].unit == Unit::Write)?;
    let (data, channels) = data.strip_prefix('T').map(|data| data.split_once('.').unwrap_or((data, "")))?;
    let kind = match (isa[opcode].write?, channels) {
        (WriteKind::Words(_), "X" | "XY" | "XYZW") => WriteKind::Words(channels.len() as u8),
        (WriteKind::Masked, "XW") => WriteKind::Masked,
        (WriteKind::Atomic, "") => WriteKind::Atomic,
        _ => return None,
    };
    let index = parse_register(index).filter(|index| index.channel == 0)?.number;
    let unmarked = rest.strip_suffix(&["MARK"]);
    let (rest, is_marked) = (unmarked.unwrap_or(rest), unmarked.is_some());
    matches!(rest, [] | ["0" | "1"]).then_some(())?;
    Some(Write { opcode, kind, data: data.parse().ok()?, index, ends_program: rest == ["1"], is_marked })
}
