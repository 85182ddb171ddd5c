//! The registers, as the bytes that gdb exchanges.

use assembly::hardware::{DebuggedRegister, Debugger};
use gdbstub::arch::{Arch, Registers};

use crate::Simulator;

/// Any processor. gdb learns which it is from the executable.
pub enum Described {}

impl Arch for Described {
    type Usize = u64;
    type Registers = RegisterBytes;
    type BreakpointKind = usize;
    type RegId = ();
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RegisterBytes {
    bytes: Vec<u8>,
    program_counter: u64,
}

impl RegisterBytes {
    /// A register that the description doesn't have reads as 0, since gdb sets none while any is unavailable.
    pub fn read(simulator: &mut Simulator, debugger: &Debugger) -> RegisterBytes {
        let mut bytes = Vec::new();
        for &register in &debugger.registers {
            let value = match register {
                DebuggedRegister::Register(register) => simulator.register(register).unwrap_or(0),
                DebuggedRegister::ProgramCounter => simulator.address.into(),
                DebuggedRegister::Unavailable => 0,
            };
            let start = bytes.len();
            bytes.extend(&value.to_le_bytes()[..debugger.bytes.into()]);
            if simulator.isa.description.big_endian {
                bytes[start..].reverse();
            }
        }
        RegisterBytes { bytes, program_counter: simulator.address }
    }

    /// A register that gdb hasn't changed keeps the bits that gdb doesn't see.
    pub fn write(&self, simulator: &mut Simulator, debugger: &Debugger) {
        let (before, size) = (RegisterBytes::read(simulator, debugger), debugger.bytes.into());
        let both = self.bytes.chunks_exact(size).zip(before.bytes.chunks_exact(size));
        for (&register, (bytes, _)) in
            debugger.registers.iter().zip(both).filter(|(_, (new, old))| new != old)
        {
            let append = |high: u64, &byte: &u8| high << 8 | u64::from(byte);
            let value = match simulator.isa.description.big_endian {
                true => bytes.iter().fold(0, append),
                false => bytes.iter().rfold(0, append),
            };
            match register {
                DebuggedRegister::Register(register) => simulator.set_register(register, value.into()),
                DebuggedRegister::ProgramCounter => (simulator.address, simulator.delayed) = (value, None),
                DebuggedRegister::Unavailable => {}
            }
        }
    }
}

impl Registers for RegisterBytes {
    type ProgramCounter = u64;

    fn pc(&self) -> u64 {
        self.program_counter
    }

    fn gdb_serialize(&self, write_byte: impl FnMut(Option<u8>)) {
        self.bytes.iter().copied().map(Some).for_each(write_byte);
    }

    fn gdb_deserialize(&mut self, bytes: &[u8]) -> Result<(), ()> {
        self.bytes = bytes.to_vec();
        Ok(())
    }
}
