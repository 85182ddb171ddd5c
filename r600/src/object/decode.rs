//! From bytes to a kernel's control flow, with its clauses.

use super::layouts::{Fields, Layouts, unpack};
use super::{SLOT_BYTES, WINDOW_FIELDS, alu, fetch};
use crate::isa::WriteKind;
use crate::listing::{Clause, Control, Group, Literal, Window, Write};

struct Decoder<'d> {
    layouts: &'d Layouts<'d>,
    code: &'d [u8],
    /// Which slots have been read. None is read twice, which keeps a listing in proportion to its file.
    is_read: Vec<bool>,
}

/// The flow of the kernel that starts `code`, and how many bytes it takes.
pub fn flow(layouts: &Layouts, code: &[u8]) -> Result<(Vec<(Control, u32)>, usize), String> {
    let mut decoder = Decoder { layouts, code, is_read: vec![false; code.len() / SLOT_BYTES] };
    let mut flow = Vec::new();
    while !matches!(flow.last(), Some((Control::End, _))) {
        flow.push((decoder.control(flow.len())?, 0));
    }
    let slots = decoder.is_read.iter().rposition(|&is_read| is_read).map_or(0, |last| last + 1);
    let slots = slots.max(flow.len().next_multiple_of(2));
    Ok((flow, code.len().min(slots * SLOT_BYTES)))
}

fn unknown(what: &str, slot: usize, bits: u128) -> String {
    format!("slot {slot} holds {bits:#018x}, which is no {what} that the description has")
}

impl Decoder<'_> {
    fn take(&mut self, slot: usize, slots: usize) -> Result<u128, String> {
        let is_read = self.is_read.get_mut(slot..slot + slots);
        let is_read = is_read.ok_or_else(|| format!("it needs slot {slot}, which is past its end"))?;
        if is_read.contains(&true) {
            return Err(format!("slot {slot} belongs to two clauses, or to a clause and the control flow"));
        }
        is_read.fill(true);
        let bytes = &self.code[slot * SLOT_BYTES..][..slots * SLOT_BYTES];
        Ok(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte)))
    }

    fn control(&mut self, position: usize) -> Result<Control, String> {
        let (layouts, bits) = (self.layouts, self.take(position, 1)?);
        for (name, pushes_before, pops_after) in
            [("Alu", false, false), ("PushThenAlu", true, false), ("AluThenPop", false, true)]
        {
            if let Some(fields) = layouts.unpack(name, bits) {
                let window = |[locks, buffer, line]: [&str; 3]| {
                    let window = Window { buffer: fields.get(buffer) as u8, first_line: fields.get(line) };
                    fields.is_set(locks).then_some(window)
                };
                let (windows, groups) = (WINDOW_FIELDS.map(window), self.groups(fields)?);
                return Ok(Control::Alu(Clause { pushes_before, pops_after, windows, groups }));
            }
        }
        if let Some(fields) = layouts.unpack("Fetches", bits) {
            let read = |index| {
                let slot = fields.get("start") as usize + 2 * index as usize;
                let bits = self.take(slot, 2)?;
                fetch::decode(layouts, bits).ok_or_else(|| unknown("fetch", slot, bits))
            };
            return (0..=fields.get("last")).map(read).collect::<Result<_, _>>().map(Control::Fetch);
        }
        let control = self.branch(bits, position).or_else(|| self.write(bits).map(Control::Write));
        control.ok_or_else(|| unknown("control-flow instruction", position, bits))
    }

    fn branch(&self, bits: u128, position: usize) -> Option<Control> {
        let names = ["Jump", "Else", "Push", "Pop", "LoopStart", "LoopEnd", "Break", "Wait", "End", "Pad"];
        let (name, fields) =
            names.into_iter().find_map(|name| Some((name, self.layouts.unpack(name, bits)?)))?;
        let (to, pops) = (fields.get("to") as usize, fields.get("pops"));
        Some(match (name, pops) {
            ("Jump", _) => Control::Jump { to, pops },
            ("Else", _) => Control::Else { to, pops },
            ("Push", _) if to == position + 1 => Control::Push,
            ("Pop", _) if to == position + 1 => Control::Pop { pops },
            ("LoopStart", 0) => Control::LoopStart { after: to },
            ("LoopEnd", 0) => Control::LoopEnd { body: to },
            ("Break", 0) => Control::Break { end: to },
            ("Wait", _) => Control::Wait,
            ("End", _) => Control::End,
            ("Pad", _) => Control::Pad,
            _ => return None,
        })
    }

    fn write(&self, bits: u128) -> Option<Write> {
        let Layouts { isa, instructions, .. } = self.layouts;
        let (opcode, kind, fields) = instructions
            .iter()
            .find_map(|&(id, layout)| Some((id, isa[id].write?, unpack(layout, bits)?)))?;
        let kind = match (kind, fields.get("channels")) {
            (WriteKind::Words(_), channels @ (0b1 | 0b11 | 0b1111)) => {
                WriteKind::Words(channels.count_ones() as u8)
            }
            (WriteKind::Words(_), _) => return None,
            _ => kind,
        };
        Some(Write {
            opcode,
            kind,
            data: fields.get("data"),
            index: fields.get("index"),
            ends_program: fields.is_set("ends"),
            is_marked: fields.is_set("marked"),
        })
    }

    fn groups(&mut self, clause: Fields) -> Result<Vec<Group>, String> {
        let start = clause.get("start") as usize;
        let mut slots = start..=start + clause.get("last") as usize;
        let cut_short = || format!("the clause at slot {start} ends inside a group");
        let (mut groups, mut open) = (Vec::new(), Group::default());
        while let Some(slot) = slots.next() {
            let bits = self.take(slot, 1)?;
            let (inst, is_last) =
                alu::decode(self.layouts, bits).ok_or_else(|| unknown("ALU instruction", slot, bits))?;
            open.insts.push(inst);
            if is_last {
                for _ in 0..alu::literal_pairs(&open) {
                    let pair = self.take(slots.next().ok_or_else(cut_short)?, 1)?;
                    open.literals.extend([pair as u32, (pair >> 32) as u32].map(Literal::Bits));
                }
                groups.push(std::mem::take(&mut open));
            }
        }
        if open.insts.is_empty() { Ok(groups) } else { Err(cut_short()) }
    }
}
