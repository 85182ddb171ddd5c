//! A kernel's argument as the command line gives it, such as `f32=2.5` or `u8[64]=@pixels.bin`.

use std::io::Read;
use std::path::PathBuf;

use isel::__private::r600::Argument;

use crate::report::{Failure, Outcome};

const MOST_BYTES: usize = 1 << 30;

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

    fn show(self, bytes: &[u8]) -> String {
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
        match self.kind {
            Kind::Signed => dag_core::ty::sign_extend(bits, 8 * self.bytes as u32).to_string(),
            Kind::Unsigned => bits.to_string(),
            Kind::Float => format!("{:?}", f32::from_bits(bits as u32)),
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

    pub fn load(&self) -> Outcome<Argument> {
        let (element, count, contents) = match self {
            Given::Value(bytes) => return Ok(Argument::Value(bytes.clone())),
            Given::Local(bytes) => return Ok(Argument::Local(*bytes)),
            Given::Buffer { element, count, contents } => (element, count, contents),
        };
        let mut bytes = Vec::new();
        match contents {
            Contents::Bytes(listed) => bytes.extend(listed),
            Contents::File(path) => {
                let read = std::fs::File::open(path)
                    .and_then(|file| file.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes));
                read.map_err(|error| Failure::input(format!("can't read `{}`: {error}", path.display())))?;
            }
        }
        let size = count.unwrap_or(bytes.len() / element.bytes).saturating_mul(element.bytes);
        if size.max(bytes.len()) > MOST_BYTES {
            return Err(Failure::input(format!("a buffer holds at most {MOST_BYTES} bytes")));
        }
        if bytes.len() > size {
            let (given, count) = (bytes.len(), size / element.bytes);
            return Err(Failure::input(format!(
                "{given} bytes don't fit in a buffer of {count} elements, which is {size} bytes"
            )));
        }
        bytes.resize(size, 0);
        Ok(Argument::Buffer(bytes))
    }

    /// The elements that a buffer has come to hold.
    pub fn show(&self, bytes: &[u8]) -> String {
        let Given::Buffer { element, .. } = self else { return String::new() };
        bytes.chunks(element.bytes).map(|bytes| element.show(bytes)).collect::<Vec<_>>().join(" ")
    }
}
