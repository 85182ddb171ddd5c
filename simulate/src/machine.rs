//! The state of the machine, and what each micro-operation does to it.

use std::ops::Range;
use std::slice::Iter;

use assembly::hardware::{HostCall, Port, PortRole};
use dag_core::ty::low_mask;

use crate::cells::Cells;
use crate::console::Console;
use crate::memory::Memory;
use crate::micro::{Kind, MicroOp};
use crate::stop::{Fault, Stop};

pub struct Machine<'m> {
    pub cells: Cells,
    pub memory: Memory,
    pub ports: &'m [Port],
    pub big_endian: bool,
    pub console: Console<'m>,
    /// Every instruction that has been translated lies within this.
    pub code: Range<u64>,
    /// The parts of `code` that have been written since this was last emptied.
    pub overwritten: Vec<Range<u64>>,
}

/// Where the program goes after an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Onward,
    Jump(u64),
    Skip,
}

impl Machine<'_> {
    /// After a stop, `ops` has those that didn't start.
    #[inline(always)]
    pub fn run(&mut self, ops: &mut Iter<MicroOp>, reasons: &[String]) -> Result<Flow, Box<Stop>> {
        let mut flow = Flow::Onward;
        while let Some(op) = ops.next() {
            let wide = |at: usize| self.cells.values[op.operands[at] as usize];
            let (a, b) = (wide(0) as u64, wide(1) as u64);
            let signed = |value: u64| (value << (64 - op.size)).cast_signed() >> (64 - op.size);
            let narrow = match op.kind {
                Kind::Add => a.wrapping_add(b),
                Kind::Sub => a.wrapping_sub(b),
                Kind::Mul => a.wrapping_mul(b),
                Kind::And => a & b,
                Kind::Or => a | b,
                Kind::Xor => a ^ b,
                Kind::Shl => a.unbounded_shl(b.min(64) as u32),
                Kind::Srl => a.unbounded_shr(b.min(64) as u32),
                Kind::Sra => (signed(a) >> b.min(63)).cast_unsigned(),
                Kind::Eq => (a == b).into(),
                Kind::Ult => (a < b).into(),
                Kind::Slt => (signed(a) < signed(b)).into(),
                Kind::SignExtend => signed(a).cast_unsigned(),
                Kind::Concat => a | b << op.size,
                Kind::Select => {
                    if a != 0 {
                        b
                    } else {
                        wide(2) as u64
                    }
                }
                Kind::Copy => {
                    self.cells.values[op.to as usize] = wide(0);
                    continue;
                }
                Kind::Load(misaligned) => {
                    let address = a.wrapping_add(b) & op.mask;
                    let value =
                        self.memory.read(address, op.size).filter(|_| address as u8 & misaligned == 0);
                    self.cells.values[op.to as usize] =
                        value.map_or_else(|| self.read_port(address, op), Ok)?;
                    continue;
                }
                Kind::Store(misaligned) => {
                    let (address, value) = (a.wrapping_add(b) & op.mask, wide(2));
                    if address as u8 & misaligned != 0 || self.memory.write(address, op.size, value).is_none()
                    {
                        self.write_port(address, op, value)?;
                    }
                    self.note_write(address, op.size.into());
                    continue;
                }
                Kind::Guard => {
                    if a == 0 {
                        ops.next();
                    }
                    continue;
                }
                Kind::Jump(wanted) => {
                    flow = if (a != 0) == wanted { Flow::Jump(b) } else { flow };
                    continue;
                }
                Kind::Skip => {
                    flow = if a != 0 && flow == Flow::Onward { Flow::Skip } else { flow };
                    continue;
                }
                Kind::Noise(_) | Kind::Any(..) | Kind::Host(_) | Kind::Stop => {
                    self.cells.values[op.to as usize] = self.run_rare(op, reasons)?;
                    continue;
                }
            };
            self.cells.values[op.to as usize] = (narrow & op.mask).into();
        }
        Ok(flow)
    }

    #[inline(never)]
    fn run_rare(&mut self, op: &MicroOp, reasons: &[String]) -> Result<u128, Box<Stop>> {
        let [a, b, c] = op.operands.map(|index| self.cells.values[index as usize]);
        match op.kind {
            Kind::Noise(width) => Ok(self.cells.noise.u128(..) & low_mask(width.into())),
            Kind::Any(primitive, width) => Ok(primitive.evaluate(width.into(), op.size.into(), a, b, c)),
            Kind::Host(call) => Ok((self.host(call, [a, b, c].map(|it| it as u64))? & op.mask).into()),
            _ => Err(Stop::Fault(Fault::Trap, reasons[op.to as usize].clone()).into()),
        }
    }

    #[inline]
    pub fn note_write(&mut self, address: u64, length: u64) {
        if address < self.code.end && self.code.start < address.saturating_add(length) {
            self.overwritten.push(address..address.saturating_add(length).min(self.code.end));
        }
    }

    fn host(&mut self, call: HostCall, [first, address, count]: [u64; 3]) -> Result<u64, Stop> {
        const INPUT: u64 = 0;
        const OUTPUT: u64 = 1;
        const ERRORS: u64 = 2;
        let length = usize::try_from(count).unwrap_or(usize::MAX);
        match (call, first) {
            (HostCall::Exit, _) => Err(Stop::Exited(first as u8)),
            (HostCall::Get, _) => Ok(self.console.get()?),
            (HostCall::Put, _) => Ok(self.console.output.write_all(&[first as u8]).map(|()| 0)?),
            (HostCall::Write, OUTPUT | ERRORS) | (HostCall::Read, INPUT) if count == 0 => Ok(0),
            (HostCall::Write, OUTPUT | ERRORS) => {
                let bytes = self
                    .memory
                    .get(address, length)
                    .ok_or_else(|| self.bad_access("reads", address, count))?;
                if first == OUTPUT {
                    self.console.output.write_all(bytes)?
                } else {
                    self.console.write_error(bytes)?
                }
                Ok(count)
            }
            (HostCall::Read, INPUT) => {
                self.note_write(address, count);
                match self.memory.get_mut(address, length, false) {
                    Some(bytes) => Ok(self.console.read(bytes)? as u64),
                    None => Err(self.bad_access("writes", address, count)),
                }
            }
            _ => Err(Stop::Fault(
                Fault::Trap,
                format!("the program uses descriptor {first}, which the console isn't"),
            )),
        }
    }

    /// The role of the port that an access which memory has refused is for.
    fn port(&self, verb: &str, address: u64, op: &MicroOp) -> Result<PortRole, Stop> {
        if let Kind::Load(low) | Kind::Store(low) = op.kind
            && address as u8 & low != 0
        {
            let message = format!(
                "the program {verb} {} bytes at {address:#x}, which isn't a multiple of {}",
                op.size,
                low + 1
            );
            return Err(Stop::Fault(Fault::Misaligned, message));
        }
        let port = self.ports.iter().find(|port| port.address == address);
        port.map(|port| port.role).ok_or_else(|| self.bad_access(verb, address, op.size.into()))
    }

    /// Turns a number into its bytes in memory, and the reverse.
    fn in_memory_order(&self, value: u128, bytes: u8) -> u128 {
        let bits = 8 * u32::from(bytes);
        if self.big_endian { value.swap_bytes() >> (128 - bits) } else { value & low_mask(bits) }
    }

    #[cold]
    fn read_port(&mut self, address: u64, op: &MicroOp) -> Result<u128, Stop> {
        let role = self.port("reads", address, op)?;
        let value = if role == PortRole::Input { self.console.get()?.cast_signed() } else { 0 };
        Ok(self.in_memory_order(i128::from(value).cast_unsigned(), op.size))
    }

    #[cold]
    fn write_port(&mut self, address: u64, op: &MicroOp, value: u128) -> Result<(), Stop> {
        let call = match self.port("writes", address, op)? {
            PortRole::Output => HostCall::Put,
            PortRole::Exit => HostCall::Exit,
            PortRole::Input => return Ok(()),
        };
        self.host(call, [self.in_memory_order(value, op.size) as u64, 0, 0]).map(drop)
    }

    fn bad_access(&self, verb: &str, address: u64, bytes: u64) -> Stop {
        let place = match self.memory.region_at(address) {
            None => "where there is no memory".to_owned(),
            Some(region) if self.memory.get(address, bytes as usize).is_some() => {
                format!("but `{}` isn't writable", region.name)
            }
            Some(region) => format!("which goes past the end of `{}`", region.name),
        };
        let unit = if bytes == 1 { "byte" } else { "bytes" };
        Stop::Fault(Fault::BadAccess, format!("the program {verb} {bytes} {unit} at {address:#x}, {place}"))
    }
}
