//! A kernel's argument as the command line gives it, such as `f32=2.5` or `u8[64]=@pixels.bin`.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use r600::Argument;

use crate::report::{Failure, Outcome};

/// Of all the buffers of a run together.
const MOST_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy)]
pub struct Element {
    kind: Kind,
    bytes: usize,
}

#[derive(Clone)]
pub enum Contents {
    Bytes(Vec<u8>),
    File(PathBuf),
}

#[derive(Clone)]
pub enum Given {
    Value(Vec<u8>),
    Buffer { element: Element, count: Option<usize>, contents: Contents },
    Local(u32),
}

impl Element {
    fn parse(name: &str) -> Result<Element, String> {
        let (kind, bits) = match name.split_at_checked(1) {
            Some(("i", bits)) => (Kind::Signed, bits),
            Some(("u", bits)) => (Kind::Unsigned, bits),
            _ => (Kind::Float, if name == "f32" { "32" } else { "" }),
        };
        let size = ["8", "16", "32", "64"].iter().position(|&known| known == bits);
        let size = size.ok_or_else(|| format!("`{name}` is none of i8 to i64, u8 to u64 and f32"))?;
        Ok(Element { kind, bytes: 1 << size })
    }

    fn encode(self, list: &str) -> Result<Vec<u8>, String> {
        let (mut bytes, span) = (Vec::new(), 1i128 << (8 * self.bytes));
        let range = if self.kind == Kind::Signed { -span / 2..span / 2 } else { 0..span };
        for text in list.split(',') {
            let number = match (self.kind, text.strip_prefix("0x")) {
                (Kind::Float, _) => text.parse::<f32>().ok().map(|real| real.to_bits().into()),
                (_, Some(digits)) => {
                    i128::from_str_radix(digits, 16).ok().filter(|bits| (0..span).contains(bits))
                }
                _ => text.parse().ok().filter(|number| range.contains(number)),
            };
            let number: i128 = number.ok_or_else(|| format!("`{text}` is no number of this type"))?;
            bytes.extend(&number.to_le_bytes()[..self.bytes]);
        }
        Ok(bytes)
    }

    fn show(self, bytes: &[u8], out: &mut dyn Write) -> io::Result<()> {
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
        match self.kind {
            Kind::Signed => write!(out, "{}", dag_core::ty::sign_extend(bits, 8 * self.bytes as u32)),
            Kind::Unsigned => write!(out, "{bits}"),
            Kind::Float => write!(out, "{:?}", f32::from_bits(bits as u32)),
        }
    }
}

pub fn parse(text: &str) -> Result<Given, String> {
    let (shape, contents) =
        text.split_once('=').map_or((text, None), |(shape, contents)| (shape, Some(contents)));
    let Some((name, count)) = shape.strip_suffix(']').and_then(|shape| shape.split_once('[')) else {
        let (name, lanes) = shape.split_once('x').unwrap_or((shape, "1"));
        let element = Element::parse(name)?;
        let bytes = element.encode(contents.ok_or("a number needs its value, as in `i32=7`")?)?;
        let is_whole = lanes.parse() == Ok(bytes.len() / element.bytes);
        return if is_whole {
            Ok(Given::Value(bytes))
        } else {
            Err(format!("`{shape}` needs a number for each lane"))
        };
    };
    let no_count = |_| format!("`{count}` is no count");
    if (name, contents) == ("local", None) {
        return count.parse().map(Given::Local).map_err(no_count);
    }
    let element = Element::parse(name)?;
    let count =
        (!count.is_empty() || contents.is_none()).then(|| count.parse().map_err(no_count)).transpose()?;
    let contents = match contents.map(|text| (text.strip_prefix('@'), text)) {
        Some((Some(path), _)) => Contents::File(path.into()),
        Some((None, list)) => Contents::Bytes(element.encode(list)?),
        None => Contents::Bytes(Vec::new()),
    };
    Ok(Given::Buffer { element, count, contents })
}

impl Given {
    pub fn is_buffer(&self) -> bool {
        matches!(self, Given::Buffer { .. })
    }

    pub fn file(&self) -> Option<&Path> {
        if let Given::Buffer { contents: Contents::File(path), .. } = self { Some(path) } else { None }
    }

    /// The bytes of a buffer, as far as they are known without reading anything. A pipe claims none.
    fn claimed_bytes(&self) -> u64 {
        let Given::Buffer { element, count, contents } = self else { return 0 };
        match (count, contents) {
            (Some(count), _) => count.saturating_mul(element.bytes) as u64,
            (None, Contents::Bytes(listed)) => listed.len() as u64,
            (None, Contents::File(path)) => fs::metadata(path).map_or(0, |metadata| metadata.len()),
        }
    }

    /// `spare` is how far the buffers may still grow beyond what they claimed.
    fn load(&self, spare: &mut u64) -> Outcome<Argument> {
        let (element, count, contents) = match self {
            Given::Value(bytes) => return Ok(Argument::Value(bytes.clone())),
            Given::Local(bytes) => return Ok(Argument::Local(*bytes)),
            Given::Buffer { element, count, contents } => (element, count, contents),
        };
        let claimed = self.claimed_bytes();
        let no_memory = || Failure::input(format!("there is no memory for a buffer of {claimed} bytes"));
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(claimed as usize).map_err(|_| no_memory())?;
        match contents {
            Contents::Bytes(listed) => bytes.extend(listed),
            Contents::File(path) => {
                let most = if count.is_some() { claimed } else { claimed + *spare };
                let read = File::open(path).and_then(|file| file.take(most + 1).read_to_end(&mut bytes));
                read.map_err(|error| Failure::input(format!("can't read `{}`: {error}", path.display())))?;
            }
        }
        if count.is_none() {
            *spare = (claimed + *spare).checked_sub(bytes.len() as u64).ok_or_else(too_large)?;
        }
        let count = count.unwrap_or(bytes.len() / element.bytes);
        let size = count * element.bytes;
        let Some(missing) = size.checked_sub(bytes.len()) else {
            let given =
                self.file().map_or("the numbers".into(), |path| format!("the bytes of `{}`", path.display()));
            return Err(Failure::input(format!(
                "{given} don't fit in a buffer of {count} elements, which is {size} bytes"
            )));
        };
        io::repeat(0).take(missing as u64).read_to_end(&mut bytes).map_err(|_| no_memory())?;
        bytes.shrink_to_fit();
        Ok(Argument::Buffer(bytes))
    }

    /// Writes the elements that a buffer has come to hold, as one line.
    pub fn show(&self, bytes: &[u8], out: &mut dyn Write) -> io::Result<()> {
        let Given::Buffer { element, .. } = self else { return Ok(()) };
        for (index, bytes) in bytes.chunks(element.bytes).enumerate() {
            if index > 0 {
                out.write_all(b" ")?;
            }
            element.show(bytes, out)?;
        }
        out.write_all(b"\n")
    }
}

/// Loads nothing if the buffers are known to be too large.
pub fn load_all<'a>(all: impl Iterator<Item = &'a Given> + Clone) -> Outcome<Vec<Argument>> {
    let spare = all.clone().try_fold(MOST_BYTES, |spare, given| spare.checked_sub(given.claimed_bytes()));
    let mut spare = spare.ok_or_else(too_large)?;
    all.map(|given| given.load(&mut spare)).collect()
}

fn too_large() -> Failure {
    Failure::input(format!("the buffers of a run hold at most {MOST_BYTES} bytes together"))
}
