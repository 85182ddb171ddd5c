//! Makes `.debug_line` of the source files and the rows, in version 4 of DWARF.

use assembly::syntax;
use gimli::LineEncoding;
use gimli::write::{DebugLine, LineProgram, LineString, LineStringTable, StringTable};
use output::dwarf::Contents;

use super::dwarf;
use super::layout::Layout;
use crate::Error;
use crate::draft::{Draft, SectionId};

pub fn add(draft: &mut Draft, layout: &Layout) -> Result<(), Error> {
    if draft.source_files.is_empty() && draft.sections.iter().all(|section| section.rows.is_empty()) {
        return Ok(());
    }
    let (encoding, unnamed) = (dwarf::encoding(draft, 4), || LineString::String(b".".into()));
    let mut program = LineProgram::new(encoding, LineEncoding::default(), unnamed(), None, unnamed(), None);
    let mut files = std::mem::take(&mut draft.source_files);
    files.sort_by_key(|&(number, ..)| number);
    files.dedup_by(|later, earlier| (later.0, &later.1) == (earlier.0, &earlier.1));
    let mut ids = Vec::new();
    for (number, path, site) in &files {
        ids.push(program.add_file(LineString::String(path.clone()), program.default_directory(), None));
        // Other sections name files by their numbers, so the table must keep those.
        if *number as usize != ids.len() || program.files().size_hint().0 != ids.len() {
            return Err(Error::new(
                *site,
                "source files are numbered from 1 without a gap, and each only once",
            ));
        }
    }
    for id in (0..draft.sections.len()).map(SectionId::new) {
        let (rows, end) =
            (std::mem::take(&mut draft.sections[id.index()].rows), draft.sections[id.index()].end());
        if rows.is_empty() {
            continue;
        }
        program.begin_sequence(Some(dwarf::start_of(draft, id)(0)));
        for &(place, stated, site) in rows.iter() {
            let file = ids.get((stated.file as usize).wrapping_sub(1));
            let row = program.row();
            row.file = *file
                .ok_or_else(|| Error::new(site, format!("no `.file` has the number {}", stated.file)))?;
            row.address_offset = layout.address(id, place);
            (row.line, row.column, row.discriminator) =
                (stated.line.into(), stated.column.into(), stated.discriminator.into());
            (row.prologue_end, row.epilogue_begin) = (stated.ends_prologue, stated.starts_epilogue);
            row.is_statement = stated.is_statement.unwrap_or(row.is_statement);
            program.generate_row();
        }
        program.end_sequence(layout.address(id, end));
    }
    let &(_, _, site) = files.first().expect("each row has a file");
    let mut written = DebugLine(Contents::new(draft.isa.description.big_endian));
    let outcome =
        program.write(&mut written, encoding, &mut LineStringTable::default(), &mut StringTable::default());
    outcome.map_err(|error| Error::new(site, format!("the line table can't be encoded: {error}")))?;
    dwarf::add(draft, written.0, &syntax::Section::named(b".debug_line"), 0, site)
}
