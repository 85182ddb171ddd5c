//! From a listing to an ELF object, and back. Every opcode, and the place of every field, comes from the description.

mod alu;
mod decode;
mod elf;
mod encode;
mod fetch;
mod layouts;

use std::collections::{BTreeMap, HashSet};
use std::io;

use dag_core::description::Description;
use rustc_hash::FxHashMap;

use self::elf::{Contents, Symbol};
use self::layouts::Layouts;
pub use self::layouts::object_of;
use crate::isa::Isa;
use crate::listing::{self, DATA_BYTES, KERNEL_ALIGN, Kernel, Listing, Problem, quoted, spelled, unquoted};
use crate::validate;

/// Addresses within a kernel count slots. A fetch takes two, and anything else one.
const SLOT_BYTES: usize = 8;
/// Whether a clause locks each of its windows, and on which buffer and line.
const WINDOW_FIELDS: [[&str; 3]; 2] = [["locks_0", "buffer_0", "line_0"], ["locks_1", "buffer_1", "line_1"]];
/// Alignment can make `.text` far larger than its tables.
const MOST_TEXT_BYTES: usize = 2 * DATA_BYTES;
/// An instruction takes several hundred bytes on its way to the simulator.
const MOST_CODE_BYTES: usize = 8 << 20;
/// A label that starts with this gets no symbol.
const PRIVATE_PREFIX: &str = ".L";

/// The object for a listing, whose lines end with `\n`. Its tables follow its kernels in `.text`.
pub fn assemble(description: &Description, text: &str) -> Result<Vec<u8>, Problem> {
    let whole = |message| Problem::new(0, message);
    let isa = Isa::new(description);
    let layouts = Layouts::new(&isa).map_err(whole)?;
    let listing = listing::parse(&isa, text)?;
    listing.kernels.iter().try_for_each(|kernel| validate::kernel(&isa, kernel))?;

    let mut contents = lay_out(&listing).map_err(whole)?;
    let Contents { text, kernels, tables, .. } = &mut contents;
    let offsets: FxHashMap<&str, u32> = listing
        .tables
        .iter()
        .zip(&*tables)
        .map(|(table, symbol)| (&*table.name, symbol.offset as u32))
        .collect();
    let address = |name: &str| {
        offsets.get(name).copied().ok_or_else(|| format!("the listing has no data called {}", quoted(name)))
    };
    for (kernel, symbol) in listing.kernels.iter().zip(&*kernels) {
        encode::kernel(&layouts, kernel, &address, &mut text[symbol.offset..][..symbol.size])?;
    }
    tables.retain(|table| !table.name.starts_with(PRIVATE_PREFIX));
    elf::write(layouts.object, &contents)
        .map_err(|error| whole(format!("the object can't be written: {error}")))
}

/// Everything but the kernels' code, for which it leaves zeros.
fn lay_out(listing: &Listing) -> Result<Contents, String> {
    let (mut end, mut names) = (0_usize, HashSet::new());
    let mut place = |name, size: usize, align| {
        let offset = end.next_multiple_of(align);
        end = offset + size;
        match unquoted(name).into_owned() {
            _ if end > MOST_TEXT_BYTES => Err(format!("`.text` has at most {} MiB", MOST_TEXT_BYTES >> 20)),
            name if name.contains('\0') => Err(format!("no symbol can be called {}", quoted(&name))),
            name if !names.insert(name.clone()) => Err(format!("{} is defined twice", quoted(&name))),
            name => Ok(Symbol { name, offset, size }),
        }
    };
    let mut contents = Contents::default();
    for kernel in &listing.kernels {
        contents.kernels.push(place(&kernel.name, kernel.placement().slots * SLOT_BYTES, KERNEL_ALIGN)?);
        contents.config.extend(kernel.settings().as_flattened().iter().flat_map(|word| word.to_le_bytes()));
    }
    for table in &listing.tables {
        contents.tables.push(place(&table.name, table.bytes.len(), table.align)?);
    }
    // Mesa copies whole words.
    contents.text = vec![0; end.next_multiple_of(4)];
    for (table, symbol) in listing.tables.iter().zip(&contents.tables) {
        contents.text[symbol.offset..][..symbol.size].copy_from_slice(&table.bytes);
    }
    Ok(contents)
}

/// What an object holds.
pub struct Disassembly {
    /// The listing of its kernels, in which the addresses of tables are numbers.
    pub kernels: String,
    /// All of `.text`.
    pub text: Vec<u8>,
    /// The label of each run of data after the kernels, by its offset.
    labels: BTreeMap<usize, String>,
}

/// Reads an object, ours or llc's. An error says what is wrong with it.
pub fn disassemble(description: &Description, file: &[u8]) -> Result<Disassembly, String> {
    let isa = Isa::new(description);
    let layouts = Layouts::new(&isa)?;
    let Contents { text, config, kernels, tables } = elf::read(layouts.object, file)?;
    let config = Vec::from_iter(config.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)));
    let share = config.len() / kernels.len().max(1);
    let (mut listing, mut end) = (String::new(), 0);
    for (index, symbol) in kernels.iter().enumerate() {
        let in_kernel = |why: &str| format!("in kernel {}, {why}", quoted(&symbol.name));
        if symbol.offset % KERNEL_ALIGN != 0 {
            return Err(in_kernel(&format!("the address is no multiple of {KERNEL_ALIGN}")));
        }
        let limit = kernels.get(index + 1).map_or(text.len(), |next| next.offset);
        let (flow, size) =
            decode::flow(&layouts, &text[symbol.offset..limit]).map_err(|why| in_kernel(&why))?;
        end = symbol.offset + size;
        if end > MOST_CODE_BYTES {
            return Err(format!("it has more than {} MiB of code", MOST_CODE_BYTES >> 20));
        }
        let kernel = Kernel::with_settings(spelled(&symbol.name), flow, &config[index * share..][..share]);
        listing::print(&isa, &kernel.map_err(in_kernel)?, &mut listing);
    }
    // Padding, and a table that has no symbol, get a label that makes none.
    let gaps =
        tables.iter().map(|table| table.offset + table.size).chain([end]).filter(|&at| at < text.len());
    let mut labels = BTreeMap::from_iter(gaps.map(|at| (at, format!("{PRIVATE_PREFIX}{at}"))));
    labels.extend(tables.iter().map(|table| (table.offset, spelled(&table.name))));
    Ok(Disassembly { kernels: listing, text, labels: labels.split_off(&end) })
}

impl Disassembly {
    /// Writes a listing that assembles to the same `.text`.
    pub fn write(&self, out: &mut dyn io::Write) -> io::Result<()> {
        const BYTES_IN_LINE: usize = 16;
        out.write_all(self.kernels.as_bytes())?;
        let ends = self.labels.keys().skip(1).copied().chain([self.text.len()]);
        for ((&start, label), end) in self.labels.iter().zip(ends) {
            writeln!(out, "\t.text\n{label}:\t; at {start}")?;
            for bytes in self.text[start..end].chunks(BYTES_IN_LINE) {
                writeln!(out, "\t.byte\t{}", Vec::from_iter(bytes.iter().map(u8::to_string)).join(", "))?;
            }
        }
        Ok(())
    }
}
