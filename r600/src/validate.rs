//! Refuses a kernel that the hardware couldn't run, whichever way its branches go.

use smallvec::SmallVec;

use crate::group_limits::{HALF_LINES, LITERALS, Ports, reads};
use crate::isa::{Isa, TRANS, Unit};
use crate::listing::*;

pub fn kernel(isa: &Isa, kernel: &Kernel) -> Result<(), Problem> {
    require(kernel.registers <= REGISTERS, 0, || {
        format!("the kernel asks for {} registers of {REGISTERS}", kernel.registers)
    })?;
    let checker = Checker { isa, kernel };
    kernel.flow.iter().try_for_each(|(control, line)| checker.control(control, *line))
}

fn require<M: Into<String>>(holds: bool, line: u32, message: impl FnOnce() -> M) -> Result<(), Problem> {
    if holds { Ok(()) } else { Err(Problem::new(line, message())) }
}

/// The slot that the hardware gives each instruction of a group: that of its destination's channel, or else the
/// transcendental one.
pub fn slots<'a>(isa: &'a Isa, group: &'a Group) -> impl Iterator<Item = (usize, &'a Alu)> {
    group.insts.iter().scan(0, move |first_free, inst| {
        let channel = usize::from(inst.result.channel());
        let slot =
            if isa[inst.opcode].unit == Unit::Trans || channel < *first_free { TRANS } else { channel };
        *first_free = slot + 1;
        Some((slot, inst))
    })
}

struct Checker<'a> {
    isa: &'a Isa<'a>,
    kernel: &'a Kernel,
}

/// What the earlier groups of a clause leave for the next.
#[derive(Clone, Copy, Default)]
struct Carried {
    results: [bool; 5],
    has_address: bool,
    queued: u32,
}

impl Checker<'_> {
    fn control(&self, control: &Control, line: u32) -> Result<(), Problem> {
        match *control {
            Control::Alu(ref clause) => self.clause(clause, line),
            Control::Fetch(ref fetches) => self.fetches(fetches, line),
            Control::Write(write) => self.register(write.data.max(write.index), line),
            Control::Jump { to, .. }
            | Control::Else { to, .. }
            | Control::LoopStart { after: to }
            | Control::LoopEnd { body: to }
            | Control::Break { end: to } => require(to < self.kernel.flow.len(), line, || {
                format!("there is no control-flow instruction at {to}")
            }),
            Control::Push | Control::Pop { .. } | Control::Wait | Control::End | Control::Pad => Ok(()),
        }
    }

    fn register(&self, number: u32, line: u32) -> Result<(), Problem> {
        // The ids arrive in the first two registers even if the kernel counts fewer.
        let count = self.kernel.registers;
        require(number < count.max(2), line, || format!("T{number} is beyond the kernel's {count} registers"))
    }

    fn fetches(&self, fetches: &[Fetch], line: u32) -> Result<(), Problem> {
        require(fetches.len() <= CLAUSE_FETCHES, line, || {
            format!("a clause has at most {CLAUSE_FETCHES} fetches")
        })?;
        for (index, fetch) in fetches.iter().enumerate() {
            self.register(fetch.result.number.max(fetch.address.number), fetch.line)?;
            let gives_address = |earlier: &Fetch| {
                let channels =
                    earlier.result.channel..earlier.result.channel + earlier.bytes.div_ceil(4) as u8;
                earlier.result.number == fetch.address.number && channels.contains(&fetch.address.channel)
            };
            require(
                !fetches[..index].iter().any(gives_address),
                fetch.line,
                || "its address is fetched by the same clause",
            )?;
        }
        Ok(())
    }

    fn clause(&self, clause: &Clause, line: u32) -> Result<(), Problem> {
        require(clause.slots() <= CLAUSE_SLOTS, line, || {
            format!("an ALU clause has at most {CLAUSE_SLOTS} slots")
        })?;
        let mut carried = Carried::default();
        for group in &clause.groups {
            self.layout(group)?;
            self.sources(clause, group, carried)?;
            let reads_queue = |inst: &Alu| inst.sources.iter().any(|source| source.place == Place::Queue);
            carried.queued -= u32::from(group.insts.iter().any(reads_queue));
            carried.results = [false; 5];
            for (slot, inst) in slots(self.isa, group) {
                carried.results[slot] = self.isa[inst.opcode].has_result && inst.result != Destination::Queue;
                carried.has_address |= inst.result == Destination::Address;
                carried.queued += u32::from(inst.result == Destination::Queue);
            }
        }
        require(
            carried.queued == 0,
            line,
            || "the clause ends with a result of local memory still in the queue",
        )
    }

    fn layout(&self, group: &Group) -> Result<(), Problem> {
        let (mut is_full, mut written) = (false, SmallVec::<[Register; 5]>::new());
        for (slot, inst) in slots(self.isa, group) {
            let opcode = &self.isa[inst.opcode];
            require(!is_full, inst.line, || "the group has no slot left for this instruction")?;
            is_full = slot == TRANS;
            let may_be_trans = matches!(opcode.unit, Unit::AnySlot | Unit::Trans);
            require(!is_full || may_be_trans, inst.line, || {
                format!("`{}` needs a vector slot", opcode.mnemonic)
            })?;
            let fills_vector_slots =
                || group.insts.iter().take(4).filter(|other| other.opcode == inst.opcode).count() == 4;
            require(opcode.unit != Unit::Reduction || fills_vector_slots(), inst.line, || {
                format!("`{}` needs all four vector slots", opcode.mnemonic)
            })?;
            if let Destination::Register(register) = inst.result {
                self.register(register.number, inst.line)?;
                require(!written.contains(&register), inst.line, || {
                    format!("the group writes {register} twice")
                })?;
                written.push(register);
            }
        }
        require(group.literals.len() <= LITERALS, group.insts[0].line, || {
            format!("a group has at most {LITERALS} literals")
        })
    }

    fn sources(&self, clause: &Clause, group: &Group, carried: Carried) -> Result<(), Problem> {
        let (mut ports, mut half_lines) = (Ports::default(), SmallVec::<[_; 3]>::new());
        for (slot, inst) in slots(self.isa, group) {
            let line = inst.line;
            let is_indexed = inst.sources.iter().any(|source| matches!(source.place, Place::Indexed(_)))
                || matches!(inst.result, Destination::Indexed(_));
            require(!is_indexed || carried.has_address, line, || "no earlier group of the clause sets AR.x")?;
            for source in &inst.sources {
                require(
                    !source.abs || inst.sources.len() < 3,
                    line,
                    || "an instruction with three sources has no abs",
                )?;
                match source.place {
                    Place::Register(register) => self.register(register.number, line)?,
                    Place::Indexed(_) | Place::Inline(_) => {}
                    Place::Previous(slot) => {
                        require(
                            carried.results[usize::from(slot)],
                            line,
                            || "the group before left nothing in that slot",
                        )?;
                    }
                    Place::Queue => {
                        require(
                            carried.queued > 0,
                            line,
                            || "no earlier group of the clause has put anything in OQAP",
                        )?;
                    }
                    Place::Literal(index) => {
                        require(
                            usize::from(index) < group.literals.len(),
                            line,
                            || "that literal doesn't follow the group",
                        )?;
                    }
                    Place::Cached { window, word } => {
                        let window = clause.windows[usize::from(window)].filter(|_| word < WINDOW_LINES * 4);
                        let window = window
                            .ok_or_else(|| Problem::new(line, "the clause hasn't locked that constant"))?;
                        let half_line = (window.buffer, window.first_line * 2 + word / 2);
                        half_lines.extend((!half_lines.contains(&half_line)).then_some(half_line));
                        require(half_lines.len() <= HALF_LINES, line, || {
                            format!("a group reads at most {HALF_LINES} half-lines of constants")
                        })?;
                    }
                }
            }
            let no_port =
                || Problem::new(line, "with this bank swizzle, the group has no read port left for a source");
            ports = ports.with(slot, &reads(inst), inst.swizzle).ok_or_else(no_port)?;
        }
        Ok(())
    }
}
