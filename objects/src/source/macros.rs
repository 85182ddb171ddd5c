//! The parameters of a macro, and the text that a use of it stands for.

use assembly::{Error, excerpt};

use super::blocks::too_much;

pub struct Macro {
    parameters: Vec<Parameter>,
    body: String,
}

struct Parameter {
    name: String,
    default: String,
    is_required: bool,
    /// It takes all the arguments that are left.
    is_variadic: bool,
}

impl Macro {
    /// `parameters` are written as in `to, from=0, count:req, rest:vararg`.
    pub fn new(parameters: &str) -> Macro {
        let parameter = |text: &str| {
            let (head, default) = text.split_once('=').unwrap_or((text, ""));
            let (name, mark) = head.trim().split_once(':').unwrap_or((head.trim(), ""));
            Parameter {
                name: name.into(),
                default: default.trim().into(),
                is_required: mark == "req",
                is_variadic: mark == "vararg",
            }
        };
        Macro { parameters: arguments(parameters).into_iter().map(parameter).collect(), body: String::new() }
    }

    pub fn with_body(self, body: String) -> Macro {
        Macro { body, ..self }
    }

    /// `serial` is the number that `\@` stands for, and `most` bounds the length of the text.
    pub fn expanded(&self, given: &str, serial: u64, most: usize) -> Result<String, Error> {
        let mut values: Vec<String> = vec![String::new(); self.parameters.len()];
        let position_of =
            |name: &str| self.parameters.iter().position(|parameter| parameter.name == name.trim());
        let given = arguments(given);
        for (position, &argument) in given.iter().enumerate() {
            match (
                argument.split_once('=').and_then(|(name, value)| Some((position_of(name)?, value))),
                self.parameters.get(position),
            ) {
                (Some((named, value)), _) => values[named] = value.trim().into(),
                (None, Some(parameter)) if parameter.is_variadic => {
                    values[position] = given[position..].join(", ");
                    break;
                }
                (None, Some(_)) => values[position] = argument.into(),
                (None, None) => return Err("the macro has fewer parameters than this gives it".into()),
            }
        }
        for (value, parameter) in
            values.iter_mut().zip(&self.parameters).filter(|(value, _)| value.is_empty())
        {
            if parameter.is_required {
                return Err(format!("the macro needs a value for `{}`", excerpt(&parameter.name)).into());
            }
            value.clone_from(&parameter.default);
        }
        let serial = serial.to_string();
        let value_of =
            |name: &str| if name == "@" { Some(&serial) } else { position_of(name).map(|at| &values[at]) };
        substitute(&self.body, &value_of, most).ok_or_else(too_much)
    }
}

/// Commas set arguments apart, and so do blanks between two that no operator joins. Quotes around one are dropped.
pub fn arguments(text: &str) -> Vec<&str> {
    let (text, mut all) = (text.trim(), Vec::new());
    let (mut start, mut depth, mut is_quoted) = (0, 0, false);
    let is_operand = |byte: u8| !b",+-*/&|^<>=".contains(&byte);
    let mut last = b',';
    for (at, byte) in text.bytes().enumerate() {
        let follows_blank = at > 0 && text.as_bytes()[at - 1].is_ascii_whitespace();
        if !is_quoted && depth == 0 && !byte.is_ascii_whitespace() {
            let starts_another = follows_blank && is_operand(last) && is_operand(byte);
            if byte == b',' || starts_another {
                all.push(text[start..at].trim());
                start = at + usize::from(byte == b',');
            }
        }
        match byte {
            b'"' => is_quoted = !is_quoted,
            b'(' | b'[' if !is_quoted => depth += 1,
            b')' | b']' if !is_quoted => depth -= 1,
            _ => {}
        }
        last = if byte.is_ascii_whitespace() { last } else { byte };
    }
    all.extend((!text.is_empty()).then(|| text[start..].trim()));
    all.into_iter().map(|it| it.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(it)).collect()
}

/// Replaces each `\name` that has a value, and drops each `\()`. It gives nothing if that makes over `most` bytes.
pub fn substitute<'v>(
    mut body: &str,
    value_of: &dyn Fn(&str) -> Option<&'v String>,
    most: usize,
) -> Option<String> {
    let mut text = String::new();
    while let Some((plain, after)) = body.split_once('\\') {
        let word = after.find(|it: char| !it.is_ascii_alphanumeric() && it != '_').unwrap_or(after.len());
        let length = if after.starts_with('@') { 1 } else { word };
        let (replacement, rest) = match (after.strip_prefix("()"), value_of(&after[..length])) {
            (Some(rest), _) => ("", rest),
            (None, Some(value)) if length > 0 => (&**value, &after[length..]),
            _ => ("\\", after),
        };
        text.extend([plain, replacement]);
        body = Some(rest).filter(|_| text.len() <= most)?;
    }
    Some(text + body)
}
