//! The assembler's data directives.

use std::borrow::Cow;

/// Adds the bytes of a directive, but of `.zero` no more than it takes to exceed `room`. A directive that isn't
/// about data adds nothing.
pub fn append(bytes: &mut Vec<u8>, directive: &str, operands: &str, room: usize) -> Option<()> {
    let size = match directive {
        ".byte" => 1,
        ".short" | ".2byte" => 2,
        ".long" | ".4byte" => 4,
        ".quad" | ".8byte" => 8,
        ".ascii" | ".asciz" => {
            append_string(bytes, operands)?;
            bytes.extend((directive == ".asciz").then_some(0));
            return Some(());
        }
        ".zero" => {
            let (count, fill) = operands.split_once(',').unwrap_or((operands, "0"));
            let count = usize::try_from(number(count)?).ok()?.min(room + 1);
            bytes.append(&mut vec![number(fill)? as u8; count]);
            return Some(());
        }
        // To pass over one of these would move or lose data.
        ".align" | ".balign" | ".org" | ".skip" | ".space" | ".fill" | ".hword" | ".word" | ".int"
        | ".octa" | ".float" | ".double" | ".string" | ".incbin" | ".include" | ".rept" | ".macro"
        | ".if" => return None,
        _ => return Some(()),
    };
    for operand in operands.split(',') {
        bytes.extend(&number(operand)?.to_le_bytes()[..size]);
    }
    Some(())
}

pub fn number(text: &str) -> Option<i128> {
    let text = text.trim();
    text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| i128::from_str_radix(digits, 16)).ok()
}

fn append_string(bytes: &mut Vec<u8>, quoted: &str) -> Option<()> {
    let mut rest = quoted.strip_prefix('"')?.strip_suffix('"')?.bytes().peekable();
    while let Some(byte) = rest.next() {
        bytes.push(match if byte == b'\\' { Some(rest.next()?) } else { None } {
            None => byte,
            Some(b'b') => 8,
            Some(b't') => 9,
            Some(b'n') => 10,
            Some(b'f') => 12,
            Some(b'r') => 13,
            Some(first @ b'0'..=b'7') => {
                let digits =
                    std::iter::from_fn(|| rest.next_if(|digit| matches!(digit, b'0'..=b'7'))).take(2);
                digits.fold(first - b'0', |value, digit| value << 3 | (digit - b'0'))
            }
            Some(other) => other,
        });
    }
    Some(())
}

/// The name that a symbol's spelling stands for.
pub fn unquoted(symbol: &str) -> Cow<'_, str> {
    let mut bytes = Vec::new();
    match append_string(&mut bytes, symbol) {
        Some(()) => String::from_utf8_lossy(&bytes).into_owned().into(),
        None => symbol.into(),
    }
}

/// The reverse of [`unquoted`], but for control characters, which no line can hold.
pub fn spelled(name: &str) -> String {
    output::Name::new(name.replace(char::is_control, "?")).spelling().into()
}

/// `line` without its comment.
pub fn uncommented(line: &str) -> &str {
    split_outside_strings(line, ';').map_or(line, |(code, _)| code).trim()
}

/// Splits at the first `separator` that isn't in quotes.
pub fn split_outside_strings(text: &str, separator: char) -> Option<(&str, &str)> {
    let (mut in_string, mut escaped) = (false, false);
    text.split_once(|letter: char| {
        in_string ^= letter == '"' && !escaped;
        escaped = letter == '\\' && !escaped;
        letter == separator && !in_string
    })
}
