//! The text that a command reads.

use std::fs::File;
use std::io::{self, BufRead, Read};
use std::path::Path;

use isel::__private::ir_errors;
use llvm_reader::limits::MAX_SOURCE_BYTES;

use crate::report::{Failure, Outcome};

pub struct Input {
    pub name: String,
    pub text: String,
}

/// A kind of text that a command reads.
pub struct Format {
    /// Such as "IR".
    pub name: &'static str,
    pub extension: &'static str,
    pub most_bytes: usize,
    pub may_be_empty: bool,
    /// Explains bytes of which only so many are UTF-8.
    pub not_text: fn(&[u8], usize) -> llvm_reader::Error,
}

const MODULE: Format = Format {
    name: "IR",
    extension: "ll",
    most_bytes: MAX_SOURCE_BYTES,
    may_be_empty: false,
    not_text: llvm_reader::not_text,
};

impl Format {
    /// The name of a file for messages, and its bytes, which may yet turn out not to be text.
    pub fn read(&self, path: &Path) -> Outcome<(String, Vec<u8>)> {
        read_file(path, self.most_bytes as u64, Some(self))
    }
}

impl Input {
    /// A module. `-` is standard input.
    pub fn read(path: &Path) -> Outcome<Input> {
        Input::read_as(path, &MODULE)
    }

    pub fn read_as(path: &Path, format: &Format) -> Outcome<Input> {
        let (name, bytes) = format.read(path)?;
        Input::decode(name, bytes, format)
    }

    pub fn decode(name: String, bytes: Vec<u8>, format: &Format) -> Outcome<Input> {
        if bytes.is_empty() && !format.may_be_empty {
            return Err(Failure::input(format!(
                "`{name}` is empty: check the command that was to write the {}",
                format.name
            )));
        }
        match String::from_utf8(bytes) {
            Ok(text) => Ok(Input { name, text }),
            Err(error) => {
                let (bytes, readable) = (error.as_bytes(), error.utf8_error().valid_up_to());
                let error = (format.not_text)(bytes, readable);
                Err(ir_errors(&name, &String::from_utf8_lossy(&bytes[..error.span.end as usize]), [error])
                    .into())
            }
        }
    }
}

/// The name of a file for messages, and its bytes. `-` is standard input.
pub fn read_bytes(path: &Path, limit: u64) -> Outcome<(String, Vec<u8>)> {
    read_file(path, limit, None)
}

fn read_file(path: &Path, limit: u64, text: Option<&Format>) -> Outcome<(String, Vec<u8>)> {
    let (name, bytes) = if path == Path::new("-") {
        ("<stdin>".to_owned(), read_limited(io::stdin(), 0, limit, text))
    } else {
        let read = |file: File| read_limited(&file, file.metadata()?.len(), limit, text);
        (path.display().to_string(), File::open(path).and_then(read))
    };
    let bytes = bytes.map_err(|error| {
        let advice = match text.filter(|_| path.is_dir()) {
            Some(format) => format!("it is a folder: name one `.{}` file", format.extension),
            None => error.to_string(),
        };
        Failure::input(format!("can't read `{name}`: {advice}"))
    })?;
    Ok((name, bytes))
}

/// `length` is what a file claims to hold. A pipe or a device may never end.
fn read_limited(source: impl Read, length: u64, limit: u64, text: Option<&Format>) -> io::Result<Vec<u8>> {
    let too_long = || io::Error::other(format!("it is over the limit of {limit} bytes"));
    if length > limit {
        return Err(too_long());
    }
    let mut source = io::BufReader::new(source.take(limit + 1));
    if let (Some(0), Some(format)) = (source.fill_buf()?.first(), text) {
        return Err(io::Error::other(format!(
            "it starts with a zero byte, so it is no {} text",
            format.name
        )));
    }
    let mut bytes: Vec<u8> = Vec::new();
    bytes.try_reserve_exact(length as usize)?;
    if source.read_to_end(&mut bytes)? as u64 <= limit { Ok(bytes) } else { Err(too_long()) }
}
