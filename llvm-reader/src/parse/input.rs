//! What comes before the module proper: whether this is IR text at all, and its opening lines.

use super::Cursor;
use crate::error::Fallible;
use crate::limits::MAX_SOURCE_BYTES;
use crate::{Error, Header, Module, Span};

pub(super) const HOW_TO_GET_IR: &str = "the input must be LLVM IR text: make it with `clang -S -emit-llvm FILE.c` or `rustc --emit=llvm-ir FILE.rs`";

/// What to do about a file of which only the first `readable` bytes are UTF-8. The span lies within those.
pub fn not_text(bytes: &[u8], readable: usize) -> Error {
    let (at, message, help) = match bytes {
        [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..] => (
            0,
            "this is LLVM bitcode, not IR text",
            "convert it with `llvm-dis`, or give clang `-S` as well as `-emit-llvm`",
        ),
        [0x7f, b'E', b'L', b'F', ..] => {
            (0, "this is an object file or a program, not IR text", HOW_TO_GET_IR)
        }
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => (0, "this text is UTF-16", "save the file as UTF-8"),
        _ => (
            readable.min(MAX_SOURCE_BYTES),
            "this text is not valid UTF-8",
            "save the file as UTF-8; in a string, write other bytes as `\\FF`",
        ),
    };
    *Error::new(Span::new(at, at), message).help(help)
}

impl Module<'_> {
    /// From `offset` to the end of its line, for an error about an instruction.
    pub fn span_at(&self, offset: u32) -> Span {
        let rest = self.source.get(offset as usize..).unwrap_or_default();
        let line = rest.split(['\n', '\r']).next().unwrap_or_default();
        Span { start: offset, end: offset + line.trim_end().len() as u32 }
    }
}

impl<'src> Header<'src> {
    /// Reads only the opening lines.
    pub fn parse(source: &'src str) -> Result<Self, Error> {
        Self::read(source).map(|(header, _)| header).map_err(|error| *error)
    }

    /// Also gives the place where the rest of the module starts.
    pub(super) fn read(source: &'src str) -> Fallible<(Self, Cursor<'src>)> {
        if source.len() > MAX_SOURCE_BYTES {
            return Err(Error::new(
                Span::default(),
                format!("this file is over the limit of {MAX_SOURCE_BYTES} bytes"),
            ));
        }
        let mut cursor = Cursor::new(source, source.len() - source.trim_start_matches('\u{feff}').len());
        let mut header = Self::default();
        loop {
            if cursor.eat_word("source_filename") {
                cursor.expect(b'=')?;
                header.source_filename = Some(cursor.lossy_string()?);
            } else if cursor.eat_word("target") {
                let field = if cursor.eat_word("triple") {
                    &mut header.triple
                } else if cursor.eat_word("datalayout") {
                    &mut header.data_layout
                } else {
                    return Err(cursor.expected("`triple` or `datalayout`"));
                };
                cursor.expect(b'=')?;
                let start = cursor.at;
                *field = Some((cursor.string()?, Span::new(start, cursor.last_end)))
                    .filter(|(text, _)| !text.is_empty());
            } else {
                return Ok((header, cursor));
            }
        }
    }
}
