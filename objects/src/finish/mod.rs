//! Turns a draft into an ELF file, or into code that runs in memory.

mod contents;
mod dwarf;
mod elf;
mod frames;
mod layout;
mod lines;
mod locate;
mod memory;
mod pairs;
mod relocations;
mod symbol_table;

use self::layout::Layout;
use self::locate::Locator;
pub use self::memory::{Defined, MemoryImage, Segment};
use crate::{Draft, Error, MAX_ERRORS};

impl Draft<'_> {
    /// The errors are in the order of the input.
    pub fn finish(mut self) -> Result<Vec<u8>, Vec<Error>> {
        let mut errors = std::mem::take(&mut self.errors);
        let file =
            errors.is_empty().then(|| self.write(&mut errors).map_err(|error| errors.push(error)).ok());
        errors.sort_by_key(|error| error.span.start);
        errors.dedup_by(|later, earlier| (later.span, &later.message) == (earlier.span, &earlier.message));
        errors.truncate(MAX_ERRORS);
        file.flatten().filter(|_| errors.is_empty()).ok_or(errors)
    }

    /// An error that is returned ends the work. Those that don't go to `errors`.
    fn write(&mut self, errors: &mut Vec<Error>) -> Result<Vec<u8>, Error> {
        let mut layout = Layout::default();
        layout.settle(self)?;
        frames::add(self, &layout)?;
        lines::add(self, &layout)?;
        layout.settle(self)?;
        elf::write(&Locator::new(self, &layout), errors)
    }
}
