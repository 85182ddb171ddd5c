//! The bits of ALU instructions, in both directions.

use super::layouts::{Fields, Layouts, pack, unpack};
use crate::isa::{SWIZZLES, TRANS, Unit};
use crate::listing::{Alu, Destination, Group, Place, Register, Source};

/// The fields of each source: where it is, and its modifiers.
const SOURCES: [[&str; 3]; 3] = [["a", "a_neg", "a_abs"], ["b", "b_neg", "b_abs"], ["c", "c_neg", "c_abs"]];

/// Nothing else says how many pairs of literals follow a group: the hardware goes by those that it reads.
pub fn literal_pairs(group: &Group) -> usize {
    let sources = group.insts.iter().flat_map(|inst| &inst.sources);
    let pairs = |source: &Source| if let Place::Literal(index) = source.place { index / 2 + 1 } else { 0 };
    sources.map(pairs).max().unwrap_or(0).into()
}

pub fn encode(layouts: &Layouts, inst: &Alu, is_last: bool) -> Result<u128, String> {
    let layout = layouts.of(inst.opcode)?;
    let register = match inst.result {
        Destination::Register(register) | Destination::Masked(register) | Destination::Indexed(register) => {
            Some(register)
        }
        _ => None,
    };
    if register.is_some() != layout.runs.iter().any(|run| run.field == "d") {
        return Err(format!("`{}` can't have this destination", layouts.isa[inst.opcode].mnemonic));
    }
    let mut values = vec![
        ("last", is_last.into()),
        ("predicated", inst.only_if.is_some().into()),
        ("if_set", (inst.only_if == Some(true)).into()),
        ("swizzle", inst.swizzle.into()),
        ("d", register.map_or(0, |register| register.number)),
        ("channel", inst.result.channel().into()),
        ("indexed", matches!(inst.result, Destination::Indexed(_)).into()),
        ("masked", matches!(inst.result, Destination::Masked(_)).into()),
        ("sets_predicate", (inst.result == Destination::Predicate).into()),
        ("sets_mask", (inst.result == Destination::ExecMask).into()),
    ];
    for (index, fields) in SOURCES.into_iter().enumerate() {
        let source = match inst.sources.get(index) {
            Some(source) => {
                [encode_place(layouts, source.place)? as u32, source.neg.into(), source.abs.into()]
            }
            None => [0; 3],
        };
        values.extend(fields.into_iter().zip(source));
    }
    pack(layout, &values)
}

fn encode_place(layouts: &Layouts, place: Place) -> Result<u128, String> {
    let pack_as = |name, values: &[_]| pack(layouts.named(name)?, values);
    match place {
        Place::Register(Register { number, channel }) | Place::Indexed(Register { number, channel }) => {
            let indexed = matches!(place, Place::Indexed(_)).into();
            pack_as("FromRegister", &[("number", number), ("channel", channel.into()), ("indexed", indexed)])
        }
        Place::Previous(slot) if usize::from(slot) == TRANS => pack_as("FromTransSlot", &[]),
        Place::Previous(slot) => pack_as("FromVectorSlot", &[("channel", slot.into())]),
        Place::Literal(index) => pack_as("FromLiteral", &[("channel", index.into())]),
        Place::Cached { window, word } => pack_as("FromWindow", &[("window", window.into()), ("word", word)]),
        Place::Queue => pack_as("FromQueue", &[]),
        Place::Inline(bits) => match layouts.inline.iter().find(|&&(known, _)| known == bits) {
            Some((_, layout)) => pack(layout, &[]),
            None => Err(format!("the description gives no bits for the inline constant {bits:#x}")),
        },
    }
}

/// An instruction, and whether it ends its group.
pub fn decode(layouts: &Layouts, bits: u128) -> Option<(Alu, bool)> {
    let mut candidates = layouts.instructions.iter().filter(|&&(id, _)| layouts.isa[id].is_alu());
    let (id, fields) = candidates.find_map(|&(id, layout)| Some((id, unpack(layout, bits)?)))?;
    let opcode = &layouts.isa[id];
    let result = match opcode.unit {
        _ if opcode.is_predicate => match (fields.is_set("sets_predicate"), fields.is_set("sets_mask")) {
            (true, false) => Destination::Predicate,
            (false, true) => Destination::ExecMask,
            _ => return None,
        },
        _ if !opcode.has_result => Destination::None,
        Unit::Local => Destination::Queue,
        _ if !fields.has("d") => Destination::Address,
        _ => match (register(fields, "d"), fields.is_set("masked"), fields.is_set("indexed")) {
            (register, true, _) => Destination::Masked(register),
            (register, _, true) => Destination::Indexed(register),
            (register, ..) => Destination::Register(register),
        },
    };
    let source = |&[place, neg, abs]: &[&str; 3]| {
        let place = decode_place(layouts, fields.get(place).into())?;
        Some(Source { place, neg: fields.is_set(neg), abs: fields.is_set(abs) })
    };
    let inst = Alu {
        opcode: id,
        result,
        sources: SOURCES.get(..opcode.sources_in_slot())?.iter().map(source).collect::<Option<_>>()?,
        swizzle: Some(fields.get("swizzle")).filter(|&swizzle| swizzle < SWIZZLES.len() as u32)? as u8,
        only_if: fields.is_set("predicated").then(|| fields.is_set("if_set")),
        line: 0,
    };
    Some((inst, fields.is_set("last")))
}

fn channel(fields: Fields) -> u8 {
    (fields.get("channel") % 4) as u8
}

fn register(fields: Fields, number: &str) -> Register {
    Register { number: fields.get(number), channel: channel(fields) }
}

fn decode_place(layouts: &Layouts, bits: u128) -> Option<Place> {
    let read = |name| layouts.unpack(name, bits);
    Some(if let Some(fields) = read("FromRegister") {
        let register = register(fields, "number");
        if fields.is_set("indexed") { Place::Indexed(register) } else { Place::Register(register) }
    } else if let Some(fields) = read("FromWindow") {
        Place::Cached { window: fields.is_set("window").into(), word: fields.get("word") }
    } else if let Some(fields) = read("FromLiteral") {
        Place::Literal(channel(fields))
    } else if let Some(fields) = read("FromVectorSlot") {
        Place::Previous(channel(fields))
    } else if read("FromTransSlot").is_some() {
        Place::Previous(TRANS as u8)
    } else if read("FromQueue").is_some() {
        Place::Queue
    } else {
        Place::Inline(layouts.inline.iter().find(|(_, layout)| unpack(layout, bits).is_some())?.0)
    })
}
