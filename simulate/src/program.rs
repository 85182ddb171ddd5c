//! An executable: what it puts in memory, and the names and the lines of its code.

use std::ops::Range;

use addr2line::gimli::{Dwarf, EndianSlice, RunTimeEndian};
use assembly::Codec;
use assembly::hardware::{Content, Hardware};
use object::read::elf::{ElfFile, FileHeader, ProgramHeader};
use object::{Endianness, File, Object, ObjectKind, ObjectSection, ObjectSymbol, SectionKind, elf};
use objects::header::{self, shown};

use crate::memory::Memory;

/// The stack of a program for a description that has no memory map.
const STACK: Range<u64> = 0x7f00_0000..0x7f80_0000;
/// Linux leaves the arguments and the environment at the top of the stack. Zeros there say that there are none.
const ARGUMENT_BYTES: u64 = 64;
/// A segment is widened to this, since code may read a whole word for some of its bytes.
const WORD_BYTES: u64 = 8;
/// Real programs have a handful, and each access looks through them.
const MOST_SEGMENTS: usize = 64;

pub struct Program<'p> {
    file: File<'p>,
    segments: Vec<Segment<'p>>,
    /// The symbols of the code, in the order of their addresses.
    functions: Vec<(u64, &'p [u8])>,
}

struct Segment<'p> {
    /// Where it lies while the program runs.
    range: Range<u64>,
    /// Where a programmer puts its bytes.
    load_address: u64,
    bytes: &'p [u8],
    is_writable: bool,
}

impl<'p> Program<'p> {
    /// An error says what is wrong with the file.
    pub fn read(codec: &Codec, bytes: &'p [u8]) -> Result<Program<'p>, String> {
        let file = header::open(codec, bytes)?;
        let segments = match &file {
            _ if file.kind() == ObjectKind::Relocatable => {
                return Err("it is an object, which must be linked first".into());
            }
            File::Elf32(file) => segments(file)?,
            File::Elf64(file) => segments(file)?,
            _ => unreachable!("only an ELF file is opened"),
        };
        let is_code = |index| file.section_by_index(index).is_ok_and(|it| it.kind() == SectionKind::Text);
        let symbols = Vec::from_iter(file.symbols().filter(|it| it.section_index().is_some_and(is_code)));
        // The labels inside a function that states its size aren't functions.
        let mut sized =
            Vec::from_iter(symbols.iter().map(|it| (it.address(), it.size())).filter(|it| it.1 > 0));
        sized.sort_unstable();
        let is_inside = |address: u64| {
            let before = sized[..sized.partition_point(|it| it.0 <= address)].last();
            before.is_some_and(|&(start, size)| address - start < size)
        };
        let outer = symbols.iter().filter(|symbol| symbol.size() > 0 || !is_inside(symbol.address()));
        let named = outer.filter_map(|symbol| Some((symbol.address(), symbol.name_bytes().ok()?)));
        let mut functions =
            Vec::from_iter(named.filter(|(_, name)| !matches!(name, [] | [b'$', ..] | [b'.', b'L', ..])));
        functions.sort_unstable();
        Ok(Program { file, segments, functions })
    }

    pub fn entry(&self) -> u64 {
        self.file.entry()
    }

    /// The memory with the program in it. One that `isel cc` didn't link also gets a stack, as it would from Linux.
    pub(crate) fn load(&self, hardware: &Hardware) -> Result<(Memory, Option<u64>), String> {
        let mut memory = Memory::default();
        hardware.memories.iter().try_for_each(|it| memory.add(&it.name, it.range(), it.is_writable))?;
        let data = hardware.memory_for(Content::Data).map(|at| hardware.memories[at].range());
        if data.is_none() {
            for (index, Segment { range, is_writable, .. }) in self.segments.iter().enumerate() {
                let (name, end) =
                    (format!("segment {index}"), range.end.checked_next_multiple_of(WORD_BYTES));
                let widened = range.start - range.start % WORD_BYTES..end.unwrap_or(range.end);
                memory
                    .add(&name, widened, *is_writable)
                    .or_else(|_| memory.add(&name, range.clone(), *is_writable))?;
            }
            memory.add("the stack", STACK, true)?;
        }
        for segment in &self.segments {
            let address = if data.is_some() { segment.load_address } else { segment.range.start };
            let (start, size) = (segment.range.start, (segment.range.end - segment.range.start) as usize);
            let outside = |at: u64, size| {
                format!("it needs {size} bytes at {at:#x}, which no `Memory` of the description has")
            };
            memory.get(start, size).ok_or_else(|| outside(start, size))?;
            if let bytes @ [_, ..] = segment.bytes {
                memory
                    .get_mut(address, bytes.len(), true)
                    .ok_or_else(|| outside(address, bytes.len()))?
                    .copy_from_slice(bytes);
            }
        }
        let has_own_stack = self.file.symbol_by_name("__stack_top").is_some();
        Ok((memory, (!has_own_stack).then(|| data.unwrap_or(STACK).end.saturating_sub(ARGUMENT_BYTES))))
    }

    /// The start and the name of the function that an address lies in.
    pub fn function_at(&self, address: u64) -> Option<(u64, String)> {
        let is_loaded = self.segments.iter().any(|segment| segment.range.contains(&address));
        let before = self.functions[..self.functions.partition_point(|it| it.0 <= address)].last();
        before.filter(|_| is_loaded).map(|&(start, name)| (start, shown(name)))
    }

    /// `FILE:LINE`, if the program was compiled with `-g`.
    pub fn line_at(&self, address: u64) -> Option<String> {
        let endian = if self.file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
        let dwarf = Dwarf::load(|id| {
            let bytes = self.file.section_by_name(id.name()).map_or(Ok(&[][..]), |section| section.data());
            bytes.map(|bytes| EndianSlice::new(bytes, endian))
        });
        let context = addr2line::Context::from_dwarf(dwarf.ok()?).ok()?;
        let location = context.find_location(address).ok()??;
        Some(format!("{}:{}", shown(location.file?), location.line?))
    }
}

fn segments<'p, H: FileHeader<Endian = Endianness>>(
    file: &ElfFile<'p, H>,
) -> Result<Vec<Segment<'p>>, String> {
    let (endian, headers) = (file.endian(), file.elf_program_headers());
    if file.kind() != ObjectKind::Executable || headers.iter().any(|it| it.p_type(endian) == elf::PT_INTERP) {
        return Err("it needs a dynamic linker, so link it with `-static -no-pie`".into());
    }
    if headers.len() > MOST_SEGMENTS {
        return Err(format!("it has more than {MOST_SEGMENTS} segments"));
    }
    let loaded = headers
        .iter()
        .enumerate()
        .filter(|(_, it)| it.p_type(endian) == elf::PT_LOAD && it.p_memsz(endian).into() > 0);
    let read = |(index, header): (usize, &H::ProgramHeader)| {
        let (start, size): (u64, u64) = (header.p_vaddr(endian).into(), header.p_memsz(endian).into());
        let bytes =
            if header.p_filesz(endian).into() == 0 { Ok(&[][..]) } else { header.data(endian, file.data()) };
        let (end, bytes) = start
            .checked_add(size)
            .zip(bytes.ok().filter(|it| it.len() as u64 <= size))
            .ok_or_else(|| format!("segment {index} is damaged"))?;
        let is_writable = header.p_flags(endian).contains(elf::PF_W);
        Ok(Segment { range: start..end, load_address: header.p_paddr(endian).into(), bytes, is_writable })
    };
    loaded.map(read).collect()
}
