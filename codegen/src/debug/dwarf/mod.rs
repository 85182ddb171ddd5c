//! Builds the module's one compile unit from the metadata and the described functions. gimli encodes it.

mod entries;
mod instances;
mod nodes;
mod sections;
mod tree;

use llvm_reader::Error;
use output::Sink;

use self::entries::Entries;
use super::{Described, SourceFiles};
use crate::Unit;

/// `functions` are in the order of the output.
pub fn write_dwarf(
    unit: &Unit,
    files: &SourceFiles,
    functions: Vec<Described>,
    sink: &mut impl Sink,
) -> Result<(), Error> {
    let refuse = |message: String| Error {
        span: unit.module.span_at(files.compile_units[0].offset()),
        message,
        help: None,
    };
    let mut entries = Entries::new(unit, files);
    entries.add_module(functions);
    let Entries { nodes, tree, .. } = entries;
    nodes.finish()?;
    let dwarf =
        tree.finish().ok_or_else(|| refuse("a scope of this compile unit lies inside itself".into()))?;
    sections::write(unit, dwarf, sink)
        .map_err(|error| refuse(format!("the debug information can't be encoded: {error}")))
}
