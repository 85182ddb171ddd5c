//! Global, local and constant memory, with every access checked against the bounds of what it lies in.

use std::ops::Range;

use super::{Argument, Launch};
use crate::listing::{ADDRESS_BITS, Kernel, LOCAL_BYTES, Table, quoted};

/// Buffers lie far apart, so that running off one doesn't reach the next.
const GAP: u32 = 1 << 20;
/// What memory and registers hold before they are written.
pub const UNSET: u32 = 0xdead_beef;

#[derive(Clone, Copy)]
pub enum Space {
    Global,
    /// The program's own data.
    Text,
    Local,
    Constant(u32),
}

struct Region {
    start: u32,
    bytes: Vec<u8>,
    /// The listing's name for it. Arguments have none.
    symbol: Option<String>,
}

#[derive(Default)]
pub struct Memory {
    /// No address is in both global memory and `.text`, so a fetch from the wrong one is always caught.
    regions: Vec<Region>,
    /// The `.text` of an object, which starts at address 0. A listing has a region for each table instead.
    text: Option<Vec<u8>>,
    local: Vec<u8>,
    constant: Vec<Vec<u8>>,
}

impl Memory {
    /// Takes the launch's buffers, which may be too large to copy.
    pub fn new(
        tables: Vec<Table>,
        text: Option<Vec<u8>>,
        kernel: &Kernel,
        launch: &mut Launch,
        groups: [u32; 3],
    ) -> Result<Memory, String> {
        let mut memory = Memory { text, ..Memory::default() };
        let (mut arguments, mut local_size) = (Vec::new(), u64::from(kernel.local_words) * 4);
        for argument in &mut launch.arguments {
            let bytes = match argument {
                Argument::Value(bytes) => bytes.clone(),
                Argument::Buffer(bytes) => {
                    memory.add_region(std::mem::take(bytes), None)?.to_le_bytes().into()
                }
                Argument::Local(size) => {
                    let start = local_size.next_multiple_of(16);
                    local_size = start + u64::from(*size);
                    (start as u32).to_le_bytes().into()
                }
            };
            let size = bytes.len().next_power_of_two();
            let start = arguments.len().next_multiple_of(size);
            arguments.resize(start + size, 0);
            arguments[start..][..bytes.len()].copy_from_slice(&bytes);
        }
        if local_size > LOCAL_BYTES.into() {
            return Err(format!("a group needs {local_size} bytes of local memory, and has {LOCAL_BYTES}"));
        }
        memory.local.resize(local_size as usize, 0);
        let sizes = [groups, launch.grid, launch.group].into_iter().flatten().flat_map(u32::to_le_bytes);
        memory.constant =
            [sizes.chain(arguments).collect()].into_iter().chain(launch.constants.drain(..)).collect();
        for bytes in &mut memory.constant {
            let length = bytes.len().next_multiple_of(4);
            bytes.reserve_exact(length - bytes.len());
            bytes.resize(length, 0);
        }
        for table in tables.into_iter().filter(|table| !table.bytes.is_empty()) {
            memory.add_region(table.bytes, Some(table.name))?;
        }
        Ok(memory)
    }

    fn add_region(&mut self, bytes: Vec<u8>, symbol: Option<String>) -> Result<u32, String> {
        let text_end = self.text.as_ref().map_or(0, |text| text.len() as u64);
        let end =
            self.regions.last().map_or(text_end, |last| u64::from(last.start) + last.bytes.len() as u64);
        let start = end.next_multiple_of(GAP.into()) + u64::from(GAP);
        if start + bytes.len() as u64 > 1 << ADDRESS_BITS {
            return Err("the buffers and tables, with the gaps between them, don't fit in 2 GiB".into());
        }
        self.regions.push(Region { start: start as u32, bytes, symbol });
        Ok(start as u32)
    }

    pub fn return_buffers(self, arguments: &mut [Argument]) {
        let buffers = arguments.iter_mut().filter(|argument| matches!(argument, Argument::Buffer(_)));
        buffers.zip(self.regions).for_each(|(argument, region)| *argument = Argument::Buffer(region.bytes));
    }

    pub fn clear_local(&mut self) {
        self.local
            .iter_mut()
            .zip(UNSET.to_le_bytes().into_iter().cycle())
            .for_each(|(byte, unset)| *byte = unset);
    }

    pub fn address_of(&self, symbol: &str) -> Result<u32, String> {
        let region = self.regions.iter().find(|region| region.symbol.as_deref() == Some(symbol));
        region
            .map(|region| region.start)
            .ok_or_else(|| format!("the listing has no data called {}", quoted(symbol)))
    }

    /// Whether there are any but buffer 0.
    pub fn has_more_constants(&self) -> bool {
        self.constant.len() > 1
    }

    /// Up to four bytes, as a number.
    pub fn read(&mut self, space: Space, address: u32, size: u32) -> Result<u32, String> {
        let bytes = self.bytes(space, address, size, false)?;
        Ok(bytes.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte)))
    }

    pub fn write(&mut self, space: Space, address: u32, size: u32, value: u32) -> Result<(), String> {
        self.bytes(space, address, size, true)?.copy_from_slice(&value.to_le_bytes()[..size as usize]);
        Ok(())
    }

    fn bytes(&mut self, space: Space, address: u32, size: u32, writes: bool) -> Result<&mut [u8], String> {
        let (bytes, start, kind, number) = match space {
            Space::Local => (&mut self.local[..], 0, "local memory", None),
            Space::Constant(number) => {
                let bytes = self.constant.get_mut(number as usize).map_or(&mut [][..], Vec::as_mut_slice);
                (bytes, 0, "constant buffer", Some(number as usize))
            }
            Space::Text if let Some(text) = &mut self.text => (&mut text[..], 0, "`.text`", None),
            Space::Global | Space::Text => {
                let after = self.regions.partition_point(|region| region.start - GAP / 2 <= address);
                let index =
                    after.checked_sub(1).ok_or_else(|| format!("address {address:#x} is in no buffer"))?;
                let region = &mut self.regions[index];
                match (&region.symbol, space) {
                    (Some(symbol), _) if writes => {
                        return Err(format!("{} is constant, and can't be written", quoted(symbol)));
                    }
                    (Some(symbol), Space::Global) => {
                        return Err(format!("{} is in `.text`, which is resource 2", quoted(symbol)));
                    }
                    (None, Space::Text) => {
                        return Err(format!("buffer {index} is in global memory, which is resource 1"));
                    }
                    _ => {}
                }
                let (kind, number) =
                    region.symbol.as_deref().map_or(("buffer", Some(index)), |symbol| (symbol, None));
                (&mut region.bytes[..], region.start, kind, number)
            }
        };
        let (offset, length) = (address.wrapping_sub(start), bytes.len());
        let range: Range<usize> = offset as usize..offset as usize + size as usize;
        let fault = match bytes.get_mut(range) {
            Some(bytes) if offset.is_multiple_of(size) => return Ok(bytes),
            Some(_) => "misaligned".into(),
            None => format!("out of bounds: it has {length} bytes"),
        };
        let (verb, number) =
            (if writes { "write" } else { "read" }, number.map(|number| format!(" {number}")));
        let (offset, number) = (offset.cast_signed(), number.unwrap_or_default());
        Err(format!("a {verb} of {size} bytes at offset {offset} of {kind}{number} is {fault}"))
    }
}
