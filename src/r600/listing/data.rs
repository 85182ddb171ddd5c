//! The assembler's data directives.

/// No listing may ask for more memory than this.
const MOST_BYTES: usize = 1 << 28;

/// Adds the bytes of a directive. Any other directive adds nothing.
pub fn append(bytes: &mut Vec<u8>, directive: &str, operands: &str) -> Option<()> {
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
            let length = bytes.len().checked_add(usize::try_from(number(count)?).ok()?);
            bytes.resize(length.filter(|&length| length <= MOST_BYTES)?, number(fill)? as u8);
            return Some(());
        }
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

/// `line` without its comment.
pub fn uncommented(line: &str) -> &str {
    let (mut in_string, mut escaped) = (false, false);
    let starts_comment = |letter: char| {
        in_string ^= letter == '"' && !escaped;
        escaped = letter == '\\' && !escaped;
        letter == ';' && !in_string
    };
    line.split(starts_comment).next().unwrap_or_default().trim()
}
