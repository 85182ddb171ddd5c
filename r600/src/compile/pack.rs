//! Fits instructions into the five slots of one group. A result's channel is its slot, so this also picks the
//! channel of each variable that has none yet.

use dag_core::id::InstId;
use smallvec::SmallVec;

use super::code::{Home, Input, Var};
use super::machine::Machine;
use crate::group_limits::{HALF_LINES, LITERALS, find_swizzles, reads};
use crate::isa::{TRANS, Unit};
use crate::listing::{Alu, Destination, Group, Literal, Place, Register, Source, WINDOW_LINES, Window};

/// What goes in one slot.
#[derive(Clone)]
pub struct Piece {
    pub opcode: InstId,
    pub unit: Unit,
    pub result: Output,
    pub sources: SmallVec<[Source<Input>; 3]>,
    /// Read in place of any sources.
    pub special: Option<Place>,
    pub location: u32,
}

#[derive(Clone, Copy)]
pub enum Output {
    Var(Var),
    Fixed(Destination),
}

pub struct Packed {
    pub group: Group,
    pub windows: [Option<Window>; 2],
    /// The variable that each slot writes, and its channel.
    pub results: [Option<(Var, u8)>; 5],
}

/// What the groups before have settled.
pub struct Packer<'a> {
    pub machine: &'a Machine<'a>,
    pub homes: &'a [Home],
    pub symbols: &'a [String],
    pub windows: [Option<Window>; 2],
    /// What each slot of the last group holds.
    pub previous: [Option<Var>; 5],
    /// The channels, least crowded first.
    pub channels: [u8; 4],
}

impl Packer<'_> {
    pub fn pack(mut self, pieces: &[Piece]) -> Option<Packed> {
        let slots = self.assign_slots(pieces)?;
        let (mut group, mut half_lines) = (Group::default(), SmallVec::<[_; 4]>::new());
        let (mut insts, mut results): ([Option<Alu>; 5], _) = (Default::default(), [None; 5]);
        for (slot, (piece, channel)) in
            slots.into_iter().enumerate().filter_map(|(slot, taken)| Some((slot, taken?)))
        {
            let mut sources: SmallVec<_> = piece.special.into_iter().map(Source::from).collect();
            for &Source { place, neg, abs } in &piece.sources {
                if let Input::Cached { buffer, word } = place {
                    half_lines
                        .extend((!half_lines.contains(&(buffer, word / 2))).then_some((buffer, word / 2)));
                }
                sources.push(Source { place: self.place(place, neg, &mut group)?, neg, abs });
            }
            let result = match piece.result {
                Output::Var(var) => {
                    results[slot] = Some((var, channel));
                    Destination::Register(Register { number: self.homes[var].register, channel })
                }
                Output::Fixed(destination) => destination,
            };
            insts[slot] = Some(Alu {
                opcode: piece.opcode,
                result,
                sources,
                swizzle: 0,
                only_if: None,
                line: piece.location,
            });
        }
        if group.literals.len() > LITERALS || half_lines.len() > HALF_LINES {
            return None;
        }
        let swizzles =
            find_swizzles(&insts.each_ref().map(|inst| inst.as_ref().map(reads).unwrap_or_default()))?;
        group.insts = insts
            .into_iter()
            .zip(swizzles)
            .filter_map(|(inst, swizzle)| Some(Alu { swizzle, ..inst? }))
            .collect();
        Some(Packed { group, windows: self.windows, results })
    }

    /// Each slot's piece, with the channel that it writes. Those with the least choice go first, and so a piece gets
    /// the transcendental slot only if it needs it or its own slot is taken, which is how the hardware decides.
    fn assign_slots<'p>(&self, pieces: &'p [Piece]) -> Option<[Option<(&'p Piece, u8)>; 5]> {
        let channel = |piece: &Piece| match piece.result {
            Output::Var(var) => self.homes[var].channel,
            Output::Fixed(destination) => Some(destination.channel()),
        };
        let mut pieces: SmallVec<[&Piece; 8]> = pieces.iter().collect();
        pieces.sort_by_key(|piece| {
            (piece.unit != Unit::Trans, channel(piece).is_none(), piece.unit == Unit::AnySlot)
        });
        let mut slots = [None; 5];
        for piece in pieces {
            let fixed = channel(piece);
            let is_free = |&channel: &u8| {
                fixed.is_none_or(|fixed| fixed == channel) && slots[usize::from(channel)].is_none()
            };
            let (slot, channel) =
                match self.channels.into_iter().find(is_free).filter(|_| piece.unit != Unit::Trans) {
                    Some(channel) => (usize::from(channel), channel),
                    None if slots[TRANS].is_none() && matches!(piece.unit, Unit::AnySlot | Unit::Trans) => {
                        (TRANS, fixed.unwrap_or(self.channels[0]))
                    }
                    None => return None,
                };
            slots[slot] = Some((piece, channel));
        }
        Some(slots)
    }

    fn place(&mut self, input: Input, is_negated: bool, group: &mut Group) -> Option<Place> {
        let literal =
            match input {
                Input::Var(var) => {
                    let forwarded = self.previous.iter().position(|&result| result == Some(var));
                    return Some(forwarded.map_or(Place::Register(register(self.homes, var)), |slot| {
                        Place::Previous(slot as u8)
                    }));
                }
                Input::Cached { buffer, word } => {
                    let wanted = Window { buffer, first_line: word / 4 / WINDOW_LINES * WINDOW_LINES };
                    let window =
                        self.windows.iter_mut().position(|window| *window.get_or_insert(wanted) == wanted)?;
                    return Some(Place::Cached { window: window as u8, word: word % (4 * WINDOW_LINES) });
                }
                Input::Bits(bits) => match self.machine.isa.inline_text(bits) {
                    // A negated integer 1 would read as the selector for -1.
                    Some(text) if !is_negated || text.contains('.') => return Some(Place::Inline(bits)),
                    _ => Literal::Bits(bits),
                },
                Input::Address(symbol, offset) => Literal::Address(self.symbols[symbol].clone(), offset),
            };
        let index = group.literals.iter().position(|known| *known == literal).unwrap_or_else(|| {
            group.literals.push(literal);
            group.literals.len() - 1
        });
        Some(Place::Literal(index as u8))
    }
}

/// Where a variable that has been written lies.
pub fn register(homes: &[Home], var: Var) -> Register {
    let channel = homes[var].channel.expect("blocks are packed in reverse postorder, so a write comes first");
    Register { number: homes[var].register, channel }
}
