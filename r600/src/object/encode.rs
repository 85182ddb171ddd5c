//! From a kernel to its bytes.

use super::layouts::{Layouts, pack};
use super::{SLOT_BYTES, alu, fetch};
use crate::isa::WriteKind;
use crate::listing::{Clause, Control, Kernel, Literal, Problem, Write};

/// Gives the offset of a table in `.text`.
pub type Addresses<'a> = &'a dyn Fn(&str) -> Result<u32, String>;

struct Encoder<'e> {
    layouts: &'e Layouts<'e>,
    addresses: Addresses<'e>,
    code: &'e mut [u8],
}

/// `code` is zeros, and has room for exactly the kernel.
pub fn kernel(
    layouts: &Layouts,
    kernel: &Kernel,
    addresses: Addresses,
    code: &mut [u8],
) -> Result<(), Problem> {
    let mut encoder = Encoder { layouts, addresses, code };
    for (position, (&(ref control, line), start)) in
        kernel.flow.iter().zip(kernel.placement().starts).enumerate()
    {
        let bits = encoder.control(control, position, start).map_err(|why| Problem::new(line, why))?;
        encoder.put(position, 1, bits);
        match control {
            Control::Alu(clause) => encoder.clause(clause, start)?,
            Control::Fetch(fetches) => {
                for (index, fetch) in fetches.iter().enumerate() {
                    let bits = fetch::encode(layouts, fetch).map_err(|why| Problem::new(fetch.line, why))?;
                    encoder.put(start + 2 * index, 2, bits);
                }
            }
            _ => {}
        }
    }
    Ok(())
}

impl Encoder<'_> {
    fn put(&mut self, slot: usize, slots: usize, bits: u128) {
        let length = slots * SLOT_BYTES;
        self.code[slot * SLOT_BYTES..][..length].copy_from_slice(&bits.to_le_bytes()[..length]);
    }

    fn control(&self, control: &Control, position: usize, start: usize) -> Result<u128, String> {
        let pack_as = |name, values: &[_]| pack(self.layouts.named(name)?, values);
        let branch = |name, to: usize, pops| pack_as(name, &[("to", to as u32), ("pops", pops)]);
        let start = ("start", start as u32);
        match *control {
            Control::Alu(ref clause) => {
                let name = match (clause.pushes_before, clause.pops_after) {
                    (true, _) => "PushThenAlu",
                    (_, true) => "AluThenPop",
                    _ => "Alu",
                };
                let mut values = vec![start, ("last", clause.slots() as u32 - 1)];
                for (fields, window) in super::WINDOW_FIELDS.into_iter().zip(clause.windows) {
                    let window = window.map_or([0; 3], |window| [1, window.buffer.into(), window.first_line]);
                    values.extend(fields.into_iter().zip(window));
                }
                pack_as(name, &values)
            }
            Control::Fetch(ref fetches) => pack_as("Fetches", &[start, ("last", fetches.len() as u32 - 1)]),
            Control::Write(write) => self.write(write),
            Control::Jump { to, pops } => branch("Jump", to, pops),
            Control::Else { to, pops } => branch("Else", to, pops),
            Control::Push => branch("Push", position + 1, 1),
            Control::Pop { pops } => branch("Pop", position + 1, pops),
            Control::LoopStart { after } => branch("LoopStart", after, 0),
            Control::LoopEnd { body } => branch("LoopEnd", body, 0),
            Control::Break { end } => branch("Break", end, 0),
            Control::Wait => pack_as("Wait", &[]),
            Control::End => pack_as("End", &[]),
            Control::Pad => pack_as("Pad", &[]),
        }
    }

    fn write(
        &self,
        Write { opcode, kind, data, index, ends_program, is_marked }: Write,
    ) -> Result<u128, String> {
        let channels = if let WriteKind::Words(count) = kind { (1 << count) - 1 } else { 0 };
        let values = [
            ("data", data),
            ("index", index),
            ("channels", channels),
            ("ends", ends_program.into()),
            ("marked", is_marked.into()),
        ];
        pack(self.layouts.of(opcode)?, &values)
    }

    fn clause(&mut self, clause: &Clause, mut slot: usize) -> Result<(), Problem> {
        for group in &clause.groups {
            for (index, inst) in group.insts.iter().enumerate() {
                let bits = alu::encode(self.layouts, inst, index + 1 == group.insts.len());
                self.put(slot, 1, bits.map_err(|why| Problem::new(inst.line, why))?);
                slot += 1;
            }
            let problem = |why| Problem::new(group.insts[0].line, why);
            if group.literals.len().div_ceil(2) != alu::literal_pairs(group) {
                return Err(problem(
                    "this group doesn't read the last pair of literals that follows it".into(),
                ));
            }
            for pair in group.literals.chunks(2) {
                let mut bits = 0;
                for (literal, shift) in pair.iter().zip([0, 32]) {
                    bits |= u128::from(self.literal(literal).map_err(problem)?) << shift;
                }
                self.put(slot, 1, bits);
                slot += 1;
            }
        }
        Ok(())
    }

    fn literal(&self, literal: &Literal) -> Result<u32, String> {
        match literal {
            Literal::Bits(bits) => Ok(*bits),
            Literal::Address(symbol, offset) => Ok((self.addresses)(symbol)?.wrapping_add(*offset)),
        }
    }
}
