//! Source lines, as debug metadata.
//!
//! Three nodes that every module has come first, then one for each file, then one for each function by its id.

use std::fmt::{self, Display, Formatter};

use llvm_reader::{GlobalId, InstId};

use super::{Printer, quoted};
use crate::build::module::SourceLine;

const FIRST_FILE: usize = 3;

impl Printer<'_> {
    /// The first line of a function, if it has any, and the number of its node.
    fn subprogram(self, id: GlobalId) -> Option<(SourceLine, usize)> {
        let first = self.module.symbols[id.index()].lines.iter().flatten().next()?;
        Some((*first, FIRST_FILE + self.module.files.len() + id.index()))
    }

    pub(super) fn subprogram_of(self, id: GlobalId) -> impl Display {
        fmt::from_fn(move |f| self.subprogram(id).map_or(Ok(()), |(_, node)| write!(f, " !dbg !{node}")))
    }

    pub(super) fn location(self, id: GlobalId, inst: InstId) -> impl Display {
        fmt::from_fn(move |f| {
            let Some((first, node)) = self.subprogram(id) else { return Ok(()) };
            // LLVM wants a location for each call in such a function, and line 0 stands for none.
            let unknown = SourceLine { line: 0, column: 0, ..first };
            let SourceLine { file, line, column } =
                self.module.symbols[id.index()].lines[inst.index()].unwrap_or(unknown);
            write!(f, ", !dbg !DILocation(line: {line}, column: {column}, scope: ")?;
            if file == first.file {
                return write!(f, "!{node})");
            }
            write!(
                f,
                "!DILexicalBlockFile(scope: !{node}, file: !{}, discriminator: 0))",
                FIRST_FILE + file as usize
            )
        })
    }

    pub(super) fn debug_information(self, f: &mut Formatter) -> fmt::Result {
        if !self.module.has_source_lines() {
            return Ok(());
        }
        writeln!(f, "\n!llvm.dbg.cu = !{{!0}}\n!llvm.module.flags = !{{!1}}")?;
        writeln!(
            f,
            "!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !{FIRST_FILE}, emissionKind: FullDebug)"
        )?;
        writeln!(f, "!1 = !{{i32 2, !\"Debug Info Version\", i32 3}}\n!2 = !DISubroutineType(types: !{{}})")?;
        for (path, node) in self.module.files.iter().zip(FIRST_FILE..) {
            writeln!(f, "!{node} = !DIFile(filename: {}, directory: \".\")", quoted(path.as_bytes()))?;
        }
        for &id in &self.module.ir.source_order {
            let Some((SourceLine { file, line, .. }, node)) = self.subprogram(id) else { continue };
            let (name, file) = (quoted(self.module.ir[id].name.as_bytes()), FIRST_FILE + file as usize);
            writeln!(
                f,
                "!{node} = distinct !DISubprogram(name: {name}, file: !{file}, line: {line}, type: !2, \
                 scopeLine: {line}, spFlags: DISPFlagDefinition, unit: !0)"
            )?;
        }
        Ok(())
    }
}
