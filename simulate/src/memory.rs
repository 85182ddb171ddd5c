//! The bytes of the machine.

use std::ops::Range;

/// All regions together. Pages that are never touched cost nothing.
const MOST_BYTES: u64 = 1 << 32;

pub struct Region {
    pub name: String,
    pub start: u64,
    pub bytes: Vec<u8>,
    pub is_writable: bool,
}

#[derive(Default)]
pub struct Memory {
    /// The writable ones come first, since most accesses go there.
    regions: Vec<Region>,
}

impl Region {
    #[inline]
    fn offsets(&self, address: u64, length: usize) -> Option<Range<usize>> {
        let start = usize::try_from(address.wrapping_sub(self.start)).ok()?;
        Some(start..start.checked_add(length).filter(|&end| end <= self.bytes.len())?)
    }
}

impl Memory {
    pub fn add(&mut self, name: &str, range: Range<u64>, is_writable: bool) -> Result<(), String> {
        let (size, taken) =
            (range.end - range.start, self.regions.iter().map(|it| it.bytes.len() as u64).sum::<u64>());
        if size > MOST_BYTES - taken {
            return Err(format!(
                "with `{name}`, the memories have more than the {MOST_BYTES} bytes that can be simulated"
            ));
        }
        if self
            .regions
            .iter()
            .any(|it| it.start < range.end && range.start < it.start + it.bytes.len() as u64)
        {
            return Err(format!("`{name}` overlaps another part of memory"));
        }
        // A failure of `vec!` would end the process, and it is the only safe way to get pages that stay untouched.
        Vec::<u8>::new()
            .try_reserve_exact(size as usize)
            .map_err(|error| format!("`{name}` is too large: {error}"))?;
        let region =
            Region { name: name.to_owned(), start: range.start, bytes: vec![0; size as usize], is_writable };
        self.regions.insert(if is_writable { 0 } else { self.regions.len() }, region);
        Ok(())
    }

    pub fn region_at(&self, address: u64) -> Option<&Region> {
        self.regions.iter().find(|region| region.offsets(address, 1).is_some())
    }

    /// The bytes from an address to the end of its region.
    pub fn from(&self, address: u64) -> &[u8] {
        self.region_at(address).map_or(&[], |region| &region.bytes[(address - region.start) as usize..])
    }

    #[inline]
    pub fn get(&self, address: u64, length: usize) -> Option<&[u8]> {
        self.regions.iter().find_map(|region| Some(&region.bytes[region.offsets(address, length)?]))
    }

    /// A loader or a debugger is `privileged`, and can write any region.
    #[inline]
    pub fn get_mut(&mut self, address: u64, length: usize, privileged: bool) -> Option<&mut [u8]> {
        self.regions.iter_mut().find_map(|region| {
            let offsets = region.offsets(address, length).filter(|_| region.is_writable || privileged)?;
            Some(&mut region.bytes[offsets])
        })
    }

    /// The lowest byte of the value comes from the lowest address.
    #[inline]
    pub fn read(&self, address: u64, length: u8) -> Option<u128> {
        Some(match *self.get(address, length.into())? {
            [byte] => byte.into(),
            [a, b] => u16::from_le_bytes([a, b]).into(),
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
            ref bytes => bytes.iter().rev().fold(0, |high, &byte| high << 8 | u128::from(byte)),
        })
    }

    #[inline]
    pub fn write(&mut self, address: u64, length: u8, value: u128) -> Option<()> {
        match self.get_mut(address, length.into(), false)? {
            [byte] => *byte = value as u8,
            bytes @ [_, _, _, _] => bytes.copy_from_slice(&(value as u32).to_le_bytes()),
            bytes => bytes.copy_from_slice(&value.to_le_bytes()[..length.into()]),
        }
        Some(())
    }
}
