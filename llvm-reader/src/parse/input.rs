//! What comes before the module proper: whether this is IR text at all, and its opening lines.

use super::Cursor;
use crate::error::Fallible;
use crate::limits::MAX_SOURCE_BYTES;
use crate::{Error, Header, Module, Span};

pub(super) const HOW_TO_GET_IR: &str = "the input must be LLVM IR text: make it with `clang -S -emit-llvm FILE.c` or `rustc --emit=llvm-ir FILE.rs`";

impl<'src> Module<'src> {
    /// The text of a file, or what to do if it is bitcode or not UTF-8. The span of the error is
    /// empty, and everything before it is valid UTF-8.
    pub fn text_of(bytes: &'src [u8]) -> Result<&'src str, Error> {
        let refuse = |message: &str, help: &str| Err(*Error::new(Span::default(), message).help(help));
        match bytes {
            [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..] => refuse(
                "this is LLVM bitcode, not IR text",
                "convert it with `llvm-dis`, or give clang `-S` as well as `-emit-llvm`",
            ),
            [0x7f, b'E', b'L', b'F', ..] => {
                refuse("this is an object file or a program, not IR text", HOW_TO_GET_IR)
            }
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => refuse("this text is UTF-16", "save the file as UTF-8"),
            _ => str::from_utf8(bytes).map_err(|error| {
                let at = error.valid_up_to().min(MAX_SOURCE_BYTES);
                *Error::new(Span::new(at, at), "this text is not valid UTF-8")
                    .help("save the file as UTF-8; in a string, write other bytes as `\\FF`")
            }),
        }
    }

    /// From `offset` to the end of its line, for an error about an instruction.
    pub fn span_at(&self, offset: u32) -> Span {
        let line =
            self.source.get(offset as usize..).and_then(|rest| rest.lines().next()).unwrap_or_default();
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
