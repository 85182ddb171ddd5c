//! Fetches, translates and runs instructions.

use std::io;

use assembly::Isa;
use assembly::decode::{Decoded, Decoder};
use assembly::execute::{Cell, Execution, RegisterFile};
use assembly::hardware::Hardware;
use assembly::set::{MAX_LENGTH, Role};
use dag_core::id::RegId;
use dag_core::ty::low_mask;
use rustc_hash::FxHashMap;

use crate::cells::Cells;
use crate::console::Console;
use crate::machine::{Flow, Machine};
use crate::program::Program;
use crate::stop::{Fault, Stop};
use crate::translate::{Translation, translate};

/// Stands for an instruction that hasn't been looked up yet.
const UNLINKED: u32 = u32::MAX;

pub struct Simulator<'s> {
    pub(crate) isa: &'s Isa<'s>,
    pub(crate) hardware: &'s Hardware,
    pub(crate) program: &'s Program<'s>,
    pub(crate) machine: Machine<'s>,
    registers: RegisterFile,
    decoder: Decoder<'s>,
    mode: u128,
    instructions: Vec<Instruction>,
    by_address: FxHashMap<u64, u32>,
    /// What instructions did whose translations have been thrown away.
    retired: FxHashMap<u64, Counts>,
    pub(crate) address: u64,
    /// Set while a delay slot is next: where the program goes after it, if it jumps.
    pub(crate) delayed: Option<Option<u64>>,
    /// The address of the last instruction that jumped.
    pub(crate) last_jump: Option<u64>,
}

struct Instruction {
    translation: Translation,
    address: u64,
    /// Where the next instruction starts, and where the one after that does.
    onward: u64,
    beyond: u64,
    has_delay_slot: bool,
    cycles: [u32; 2],
    /// How often it went on, and how often it jumped.
    runs: [u64; 2],
    /// The position of the instruction at `onward`, and the last other place that it led to, with its position.
    next: u32,
    target: (u64, u32),
}

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub instructions: u64,
    pub cycles: u64,
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, other: Counts) {
        self.instructions += other.instructions;
        self.cycles = self.cycles.saturating_add(other.cycles);
    }
}

impl<'s> Simulator<'s> {
    /// An error says why the program doesn't fit the machine.
    pub fn new(
        isa: &'s Isa<'s>,
        hardware: &'s Hardware,
        features: u128,
        program: &'s Program<'s>,
        console: Console<'s>,
    ) -> Result<Self, String> {
        let ((memory, stack), mode) = (program.load(hardware)?, isa.mode(features));
        let (ports, big_endian) = (&hardware.ports[..], isa.description.big_endian);
        let (code, overwritten, instructions, by_address, retired) = Default::default();
        let mut simulator = Simulator {
            isa,
            hardware,
            program,
            machine: Machine { cells: Cells::new(), memory, ports, big_endian, console, code, overwritten },
            registers: RegisterFile::new(isa),
            decoder: Decoder::new(isa, mode),
            mode,
            instructions,
            by_address,
            retired,
            address: program.entry(),
            delayed: None,
            last_jump: None,
        };
        stack.inspect(|&top| simulator.set_register(isa.description.frame.stack_pointer, top.into()));
        Ok(simulator)
    }

    /// Runs so many instructions, unless the program ends first.
    pub fn run(&mut self, steps: u64) -> Result<(), Stop> {
        let mut at = UNLINKED;
        for _ in 0..steps {
            if !self.machine.overwritten.is_empty() && self.forget_overwritten_code() || at == UNLINKED {
                at = self.position()?;
            }
            let instruction = &mut self.instructions[at as usize];
            let flow = self.machine.run(&instruction.translation).map_err(|stop| {
                instruction.runs[0] += u64::from(matches!(*stop, Stop::Exited(_)));
                *stop
            })?;
            instruction.runs[usize::from(flow != Flow::Onward)] += 1;
            let elsewhere = match (flow, self.delayed) {
                (Flow::Onward, None) if !instruction.has_delay_slot => None,
                (Flow::Jump(target), None) if !instruction.has_delay_slot => {
                    self.last_jump = Some(self.address);
                    Some(target)
                }
                _ => self.unusual_flow(at, flow)?,
            };
            let instruction = &self.instructions[at as usize];
            let from = at;
            (self.address, at) = match elsewhere {
                None => (instruction.onward, instruction.next),
                Some(target) => {
                    (target, if instruction.target.0 == target { instruction.target.1 } else { UNLINKED })
                }
            };
            if at == UNLINKED {
                at = self.link(from, elsewhere.is_some());
            }
        }
        Ok(())
    }

    /// Follows delay slots and skips. It gives the next address, unless that is simply the next instruction's.
    fn unusual_flow(&mut self, at: u32, flow: Flow) -> Result<Option<u64>, Stop> {
        let instruction = &self.instructions[at as usize];
        match (flow, self.delayed.take()) {
            (Flow::Onward, Some(target)) if !instruction.has_delay_slot => Ok(target),
            (_, Some(_)) => {
                Err(Stop::Fault(Fault::IllegalInstruction, "a jump stands in a delay slot".into()))
            }
            (Flow::Skip, None) => Ok(Some(instruction.beyond)),
            (Flow::Onward, None) => Ok(self.delayed.replace(None).flatten()),
            (Flow::Jump(target), None) => {
                (self.delayed, self.last_jump) = (Some(Some(target)), Some(self.address));
                Ok(None)
            }
        }
    }

    /// Remembers which instruction follows another, once that has been translated.
    fn link(&mut self, from: u32, is_elsewhere: bool) -> u32 {
        let at = self.by_address.get(&self.address).copied().unwrap_or(UNLINKED);
        let instruction = &mut self.instructions[from as usize];
        if is_elsewhere {
            instruction.target = (self.address, at)
        } else {
            instruction.next = at
        }
        at
    }

    /// The position of the instruction at the program counter.
    #[cold]
    fn position(&mut self) -> Result<u32, Stop> {
        if let Some(&at) = self.by_address.get(&self.address) {
            return Ok(at);
        }
        let (instruction, code) = (self.translate()?, &mut self.machine.code);
        let start = if code.is_empty() { self.address } else { code.start.min(self.address) };
        *code = start..code.end.max(self.address.saturating_add(MAX_LENGTH as u64));
        self.by_address.insert(self.address, self.instructions.len() as u32);
        self.instructions.push(instruction);
        Ok(self.instructions.len() as u32 - 1)
    }

    pub(crate) fn decode(&mut self, address: u64) -> Option<Decoded<'s>> {
        self.decoder.decode(self.machine.memory.from(address))
    }

    fn translate(&mut self) -> Result<Instruction, Stop> {
        let (isa, hardware, address) = (self.isa, self.hardware, self.address);
        let illegal = |message: String| Stop::Fault(Fault::IllegalInstruction, message);
        let Some(decoded) = &self.decode(address) else {
            return Err(match self.machine.memory.region_at(address) {
                Some(_) => illegal("the bytes here are no instruction of the description".into()),
                None => Stop::Fault(
                    Fault::BadAccess,
                    "the program goes to an address where there is no memory".into(),
                ),
            });
        };
        let (id, mask) = (decoded.variant.id.instruction, low_mask(isa.description.pointer.bits()) as u64);
        let name = &isa.set[id].definition.name;
        let behaviour = hardware.behaviours[id.index()].as_ref().filter(|_| isa.set[id].role != Role::Prefix);
        let behaviour =
            behaviour.ok_or_else(|| illegal(format!("`{name}` has no `does`, so it can't be simulated")))?;
        let after =
            |address: u64, decoded: &Decoded| address.wrapping_add(decoded.layout.length.into()) & mask;
        let (onward, has_delay_slot) = (after(address, decoded), isa.set[id].delay_slot);
        let beyond = after(onward, &self.decode(onward).unwrap_or(*decoded));
        let next_address = if has_delay_slot { beyond } else { onward };
        let (registers, mode) = (&self.registers, self.mode);
        let execution = Execution { isa, hardware, registers, mode, decoded, address, next_address };
        let translation = translate(execution, behaviour, &mut self.machine.cells)
            .map_err(|why| illegal(format!("`{name}` can't be simulated: {why}")))?;
        let (cycles, runs, next, target) = (behaviour.cycles, [0; 2], UNLINKED, (0, UNLINKED));
        Ok(Instruction { translation, address, onward, beyond, has_delay_slot, cycles, runs, next, target })
    }

    /// Throws every translation away if the program has changed the bytes of any, and says whether it did.
    #[cold]
    fn forget_overwritten_code(&mut self) -> bool {
        let is_stale = std::mem::take(&mut self.machine.overwritten).into_iter().any(|written| {
            let starts =
                written.start.saturating_sub(MAX_LENGTH as u64)..written.end.min(self.machine.code.end);
            let mut near = starts.filter_map(|start| self.by_address.get(&start));
            near.any(|&at| self.instructions[at as usize].onward.wrapping_sub(1) >= written.start)
        });
        if is_stale {
            self.retired = self.counts();
            (self.instructions, self.by_address, self.machine.code) = Default::default();
        }
        is_stale
    }

    /// What has run at each address.
    pub(crate) fn counts(&self) -> FxHashMap<u64, Counts> {
        let mut counts = self.retired.clone();
        for Instruction { address, runs, cycles, .. } in &self.instructions {
            for (&instructions, &each) in runs.iter().zip(cycles) {
                *counts.entry(*address).or_default() +=
                    Counts { instructions, cycles: instructions.saturating_mul(each.into()) };
            }
        }
        counts
    }

    /// The cells that the instruction at an address may have written, each with its width and its value.
    pub(crate) fn written_at(&mut self, address: u64) -> Vec<(Cell, u32, u128)> {
        let at = self.by_address.get(&address);
        let writes = at.into_iter().flat_map(|&at| &self.instructions[at as usize].translation.writes);
        let cells = &mut self.machine.cells;
        let with_value = |&(cell, width): &(Cell, u32)| {
            let index = cells.of(cell, width);
            (cell, width, cells.values[index as usize])
        };
        writes.map(with_value).collect()
    }

    pub(crate) fn register(&mut self, register: RegId) -> Option<u128> {
        let (registers, cells) = (&self.registers, &mut self.machine.cells);
        let whole = registers.pieces(register).ok()?.iter().rev().fold(0, |high: u128, &piece| {
            let index = cells.of(Cell::Register(piece), registers.width(piece));
            high.unbounded_shl(registers.width(piece)) | cells.values[index as usize]
        });
        Some(self.isa.description[register].constant.map_or(whole, i128::cast_unsigned))
    }

    pub(crate) fn set_register(&mut self, register: RegId, mut value: u128) {
        for &piece in self.registers.pieces(register).unwrap_or_default() {
            let width = self.registers.width(piece);
            let index = self.machine.cells.of(Cell::Register(piece), width);
            self.machine.cells.values[index as usize] = value & low_mask(width);
            value = value.unbounded_shr(width);
        }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.machine.console.output.flush()
    }
}
