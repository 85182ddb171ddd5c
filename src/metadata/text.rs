//! Metadata as LLVM IR writes it.

use std::fmt::{self, Display, Formatter};

use super::{Content, Error, Metadata, Node, Operand, Storage};

/// A line for each current node.
impl Display for Metadata {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (number, entry) in self.entries.iter().enumerate().filter(|(_, it)| it.replacement.is_none()) {
            let storage = match entry.storage {
                Storage::Uniqued => "",
                Storage::Distinct => "distinct ",
                Storage::Temporary => "<temporary> ",
            };
            write!(f, "{} = {storage}", Node(number))?;
            let Content { tag, operands } = &entry.content;
            match tag {
                Some(tag) => {
                    let header = if let Operand::String(text) = &operands[0] { text.as_str() } else { "" };
                    let (header, rest) = (quoted(header), list(&operands[1..]));
                    writeln!(f, "!GenericDINode(tag: {tag}, header: {header}, operands: {rest})")?;
                }
                None => writeln!(f, "!{}", list(operands))?,
            }
        }
        Ok(())
    }
}

impl Display for Node {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "!{}", self.0)
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

fn list(operands: &[Operand]) -> String {
    let items = operands.iter().map(|operand| match operand {
        Operand::Null => "null".into(),
        Operand::String(text) => format!("!{}", quoted(text)),
        Operand::Value(value) => value.clone(),
        Operand::Node(node) => node.to_string(),
    });
    format!("{{{}}}", Vec::from_iter(items).join(", "))
}

fn quoted(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    format!("\"{}\"", String::from_iter(text.bytes().map(escape)))
}
