//! The text of ALU instructions, in both directions.

use std::fmt::{self, Display};

use smallvec::SmallVec;

use super::{Alu, CHANNELS, Destination, Literal, Place, Register, Source, quoted};
use crate::isa::{Isa, SWIZZLES, TRANS, Unit};

const FIXED_DESTINATIONS: [(&str, Destination); 4] = [
    ("ExecMask,PredicateBit (MASKED)", Destination::ExecMask),
    ("Pred,PredicateBit (MASKED)", Destination::Predicate),
    ("AR.x (MASKED)", Destination::Address),
    ("OQAP", Destination::Queue),
];

const PREDICATES: [(&str, bool); 2] = [("Pred_sel_zero", false), ("Pred_sel_one", true)];

impl Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "T{}.{}", self.number, CHANNELS[usize::from(self.channel)])
    }
}

fn indexed_text(Register { number, channel }: Register) -> String {
    format!("T({number} + AR.x).{}+", CHANNELS[usize::from(channel)])
}

fn source_text(isa: &Isa, source: Source) -> String {
    let place = match source.place {
        Place::Register(register) => register.to_string(),
        Place::Indexed(register) => indexed_text(register),
        Place::Previous(slot) => {
            CHANNELS.get(usize::from(slot)).map_or("PS".into(), |channel| format!("PV.{channel}"))
        }
        Place::Inline(bits) => isa.inline_text(bits).unwrap_or_default().into(),
        Place::Literal(index) => format!("literal.{}", CHANNELS[usize::from(index)].to_ascii_lowercase()),
        Place::Cached { window, word } => format!("KC{window}[{}].{}", word / 4, CHANNELS[word as usize % 4]),
        Place::Queue => "OQAP".into(),
    };
    let (sign, bar) = (if source.neg { "-" } else { "" }, if source.abs { "|" } else { "" });
    format!("{sign}{bar}{place}{bar}")
}

pub fn instruction_text(isa: &Isa, inst: &Alu, is_last: bool) -> String {
    let opcode = &isa[inst.opcode];
    if opcode.unit == Unit::Barrier {
        return opcode.mnemonic.clone();
    }
    let result = match inst.result {
        Destination::Register(register) => Some(register.to_string()),
        Destination::Masked(register) => Some(format!("{register} (MASKED)")),
        Destination::Indexed(register) => Some(indexed_text(register)),
        other => {
            FIXED_DESTINATIONS.iter().find(|(_, fixed)| *fixed == other).map(|(text, _)| text.to_string())
        }
    };
    let sources = inst.sources.iter().map(|&source| source_text(isa, source));
    let operands: Vec<String> = result.into_iter().chain(sources).collect();
    let (last, swizzle) = (if is_last { '*' } else { ' ' }, SWIZZLES[usize::from(inst.swizzle)].0);
    let predicate = PREDICATES.iter().find(|&&(_, value)| inst.only_if == Some(value));
    let predicate = predicate.map(|(text, _)| format!("{text} ")).unwrap_or_default();
    format!("{} {last} {}, {predicate}{swizzle}", opcode.mnemonic, operands.join(", ")).trim_end().into()
}

impl Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Literal::Address(symbol, 0) => write!(f, "@{symbol}"),
            Literal::Address(symbol, offset) => write!(f, "@{symbol}{:+}", offset.cast_signed()),
            Literal::Bits(bits) => {
                // As C's `%e`, whose exponent has a sign and two digits.
                let real = format!("{:.6e}", f32::from_bits(*bits)).to_lowercase();
                match real
                    .split_once('e')
                    .and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?)))
                {
                    Some((digits, power)) => write!(f, "{}({digits}e{power:+03})", bits.cast_signed()),
                    None => write!(f, "{}({real})", bits.cast_signed()),
                }
            }
        }
    }
}

pub fn parse_literal(text: &str) -> Option<Literal> {
    let word = |digits: &str| {
        digits.parse::<i64>().ok().filter(|n| (-1 << 31..1 << 32).contains(n)).map(|n| n as u32)
    };
    let Some(address) = text.strip_prefix('@') else {
        return word(text.split('(').next()?).map(Literal::Bits);
    };
    let split = address.rfind(['+', '-']).and_then(|at| Some((&address[..at], word(&address[at..])?)));
    let (symbol, offset) = split.unwrap_or((address, 0));
    Some(Literal::Address(symbol.into(), offset))
}

fn parse_channel(text: &str) -> Option<u8> {
    (0..4).find(|&channel| text.chars().eq([CHANNELS[usize::from(channel)]]))
}

pub fn parse_register(text: &str) -> Option<Register> {
    let (number, channel) = text.strip_prefix('T')?.split_once('.')?;
    Some(Register { number: number.parse().ok()?, channel: parse_channel(channel)? })
}

fn parse_indexed(text: &str) -> Option<Register> {
    let (number, channel) = text.strip_prefix("T(")?.strip_suffix('+')?.split_once(" + AR.x).")?;
    Some(Register { number: number.parse().ok()?, channel: parse_channel(channel)? })
}

fn parse_place(isa: &Isa, text: &str) -> Option<Place> {
    if let Some(rest) = text.strip_prefix("KC") {
        let (window, rest) = rest.split_once('[')?;
        let (line, channel) = rest.split_once("].")?;
        let word = u32::from(line.parse::<u16>().ok()?) * 4 + u32::from(parse_channel(channel)?);
        return Some(Place::Cached { window: window.parse().ok().filter(|&window| window < 2)?, word });
    }
    match text.split_once('.') {
        Some(("PV", channel)) => parse_channel(channel).map(Place::Previous),
        Some(("literal", channel)) => parse_channel(&channel.to_ascii_uppercase()).map(Place::Literal),
        _ if text == "PS" => Some(Place::Previous(TRANS as u8)),
        _ if text == "OQAP" => Some(Place::Queue),
        _ => (isa.inline_bits(text).map(Place::Inline))
            .or_else(|| parse_register(text).map(Place::Register))
            .or_else(|| parse_indexed(text).map(Place::Indexed)),
    }
}

fn parse_source(isa: &Isa, text: &str) -> Option<Source> {
    // The sign of the integer -1 is no modifier.
    if let Some(bits) = isa.inline_bits(text) {
        return Some(Place::Inline(bits).into());
    }
    let unsigned = text.strip_prefix('-');
    let text = unsigned.unwrap_or(text);
    let inner = text.strip_prefix('|').and_then(|text| text.strip_suffix('|'));
    Some(Source {
        place: parse_place(isa, inner.unwrap_or(text))?,
        neg: unsigned.is_some(),
        abs: inner.is_some(),
    })
}

/// The destination that `text` starts with, and the rest.
fn parse_destination(text: &str) -> Option<(Destination, &str)> {
    if let Some(found) =
        FIXED_DESTINATIONS.iter().find_map(|&(name, fixed)| Some((fixed, text.strip_prefix(name)?)))
    {
        return Some(found);
    }
    let (name, rest) = text.split_once(',')?;
    let destination = match name.strip_suffix(" (MASKED)") {
        Some(name) => Destination::Masked(parse_register(name)?),
        None => parse_register(name)
            .map(Destination::Register)
            .or(parse_indexed(name).map(Destination::Indexed))?,
    };
    Some((destination, rest))
}

/// Removes the first of `suffixes` that `text` ends with.
fn take_suffix<T>(text: &mut &str, mut suffixes: impl Iterator<Item = (&'static str, T)>) -> Option<T> {
    let (rest, value) = suffixes.find_map(|(suffix, value)| Some((text.strip_suffix(suffix)?, value)))?;
    *text = rest.trim_end();
    Some(value)
}

/// An instruction, and whether it ends its group.
pub fn parse_instruction(isa: &Isa, text: &str, line: u32) -> Result<(Alu, bool), String> {
    let (mnemonic, rest) = text.split_at(text.find([' ', '\t', '*']).unwrap_or(text.len()));
    // llc adds this to the name of `MUL`.
    let rest = rest.strip_prefix(" NON-IEEE").unwrap_or(rest);
    let id = isa
        .find(mnemonic)
        .filter(|&id| isa[id].is_alu())
        .ok_or_else(|| format!("{} is no ALU instruction", quoted(mnemonic)))?;
    let (opcode, starred) = (&isa[id], rest.trim_start().strip_prefix('*'));
    let mut rest = starred.unwrap_or(rest).trim();
    let swizzle =
        take_suffix(&mut rest, SWIZZLES.iter().map(|swizzle| swizzle.0).zip(0..).skip(1)).unwrap_or(0);
    let only_if = take_suffix(&mut rest, PREDICATES.into_iter());
    let (result, rest) = match opcode.has_result || opcode.is_predicate {
        true => parse_destination(rest).ok_or("this instruction's destination can't be read")?,
        false => (Destination::None, rest),
    };
    let suits = match result {
        Destination::Predicate | Destination::ExecMask => opcode.is_predicate,
        _ => {
            !opcode.is_predicate
                && (result == Destination::Queue) == (opcode.unit == Unit::Local && opcode.has_result)
        }
    };
    if !suits {
        return Err(format!("`{mnemonic}` can't have this destination"));
    }
    let sources = rest.split(',').map(str::trim).filter(|text| !text.is_empty());
    let sources: SmallVec<_> = sources
        .map(|text| parse_source(isa, text).ok_or_else(|| format!("{} is no source", quoted(text))))
        .collect::<Result<_, _>>()?;
    let wanted = opcode.sources_in_slot();
    if sources.len() != wanted {
        return Err(format!("`{mnemonic}` takes {wanted} sources, and has {}", sources.len()));
    }
    let is_last = starred.is_some() || opcode.unit == Unit::Barrier;
    Ok((Alu { opcode: id, result, sources, swizzle, only_if, line }, is_last))
}
