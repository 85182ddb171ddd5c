//! Debug information: DWARF 4, with the line table left to the assembler.
//!
//! Nothing here is seen by a pass that makes code. A [`Describer`] looks at one function, on any thread, and leaves
//! a [`Described`] beside its text. A [`Collector`] takes those in the order of the output, and writes the sections.

mod bindings;
mod bytes;
mod describer;
mod entries;
mod expression;
mod fields;
mod files;
mod instances;
mod lines;
mod nodes;
mod numbering;
mod places;
mod recipe;
mod scopes;
mod tracking;
mod tree;

use llvm_reader::{Error, MetadataRef};

use self::describer::Described;
pub use self::describer::{Describer, has_debug_info};
use self::entries::Entries;
use self::fields::Fields;
use self::files::Files;
pub use self::lines::Marks;
use crate::Unit;
use crate::print::Text;

/// What a piece of text leaves for the collector.
#[derive(Default)]
pub struct Findings {
    /// The places in the text that still lack the number of a file.
    files: Vec<(usize, Option<MetadataRef>)>,
    functions: Vec<Described>,
}

/// The assembler makes one line table, so all of a module's compile units become one.
pub struct Collector<'a> {
    unit: &'a Unit<'a>,
    compile_units: Vec<MetadataRef>,
    files: Files,
    functions: Vec<Described>,
}

impl<'a> Collector<'a> {
    /// Nothing for a module without debug information.
    pub fn new(unit: &'a Unit<'a>) -> Option<Self> {
        let module = unit.module;
        let listed = Fields::read(module, module.named_metadata("llvm.dbg.cu")?);
        let compile_units: Vec<_> = listed.nodes().filter(|&it| fields::is_wanted(module, it)).collect();
        let first = Fields::read(module, *compile_units.first()?);
        let files = Files::new(Fields::of(module, first.node("file")).string("directory"));
        Some(Collector { unit, compile_units, files, functions: Vec::new() })
    }

    /// Completes the next piece of the output.
    pub fn take(&mut self, text: &mut Text) {
        let Findings { files, functions } = std::mem::take(&mut text.debug);
        self.functions.extend(functions);
        self.files.fill_in(self.unit.module, text, &files);
    }

    pub fn finish(self, text: &mut Text) -> Result<(), Error> {
        Entries::new(self.unit, self.files).write(&self.compile_units, self.functions, text)
    }
}
