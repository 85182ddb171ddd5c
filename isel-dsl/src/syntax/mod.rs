//! Text to syntax tree.

pub mod ast;
mod expected;
mod expression;
mod item;
mod scan;
mod term;
mod token;
pub mod tree;

use pest::Parser as _;

use self::grammar::{Grammar, Rule};
use self::token::{Builder, Pair};
use crate::diagnostic::Diagnostic;
use crate::limits;
use crate::sources::{FileId, Span};

/// `tests/grammar.rs` makes the parser from `grammar.pest`.
#[allow(dead_code, reason = "pest also lists the rules, which nothing needs")]
mod grammar {
    pub struct Grammar;
    include!("grammar.generated");
}

/// Words that start an item and nothing else, so that parsing can resume at a line that starts with one.
pub const ITEM_WORDS: &[&str] = &[
    "def",
    "defm",
    "class",
    "multiclass",
    "pat",
    "lower",
    "combine",
    "match",
    "foreach",
    "fragment",
    "fn",
    "hook",
    "include",
    "target",
    "disable",
    "unsupported",
];

/// The items that could be read. Each that couldn't adds an error.
pub fn parse(text: &str, file: FileId, errors: &mut Vec<Diagnostic>) -> Vec<ast::Item> {
    let mut items = Vec::new();
    for_each_pair(text, file, errors, |builder, pair| {
        if token::carries_something(&pair) {
            items.push(builder.item(pair)?);
        }
        Ok(())
    });
    items
}

/// Visits each item that the grammar accepts, and the `;` after a `let`.
fn for_each_pair(
    text: &str,
    file: FileId,
    errors: &mut Vec<Diagnostic>,
    mut visit: impl FnMut(&Builder, Pair) -> Result<(), Diagnostic>,
) {
    let code = match scan::blank(text, file) {
        Ok(code) => code,
        Err(error) => return errors.push(error),
    };
    let mut at = 0;
    let mut resumed = false;
    while errors.len() <= limits::ERRORS {
        at = code.len() - code[at..].trim_start_matches(' ').len();
        let rest = &code[at..];
        if rest.is_empty() {
            break;
        }
        // Parsing may have resumed inside a block, whose end is then no mistake.
        if resumed && rest.starts_with('}') {
            at = next_item(text, &code, at + 1, 0);
            continue;
        }
        match Grammar::parse(Rule::item, rest) {
            Ok(pairs) => {
                let builder = Builder::new(file, at);
                for pair in pairs {
                    at = builder.span(&pair).end as usize;
                    errors.extend(visit(&builder, pair).err());
                }
            }
            Err(error) => {
                let (diagnostic, position) = expected::explain(&error, text, &code, at, file);
                errors.push(diagnostic);
                let indent = at - text[..at].rfind('\n').map_or(0, |end| end + 1);
                at = next_item(text, &code, position.max(at + 1), indent);
                resumed = true;
            }
        }
    }
}

/// Where the first line that starts an item at or after `from` does so.
///
/// A `let` counts too, unless it is indented further than `indent` and so may belong to the item that failed.
fn next_item(text: &str, code: &str, from: usize, indent: usize) -> usize {
    let mut start = text[..text.floor_char_boundary(from)].rfind('\n').map_or(0, |end| end + 1);
    for line in text[start..].split_inclusive('\n') {
        let end = start + line.len();
        let content = code[start..end].trim_start_matches(' ');
        let word = content.split(' ').next().unwrap_or("");
        let is_field = content[word.len()..].trim_start().starts_with('=');
        let starts_item = ITEM_WORDS.contains(&word)
            || word == "let" && line.len() - content.len() <= indent && !content.contains('$');
        if end - content.len() >= from && starts_item && !is_field {
            return end - content.len();
        }
        start = end;
    }
    code.len()
}

/// Reads an expression that is part of the string at `span`.
pub fn parse_expression(text: &str, span: Span) -> Result<ast::Expr, Diagnostic> {
    let malformed = || {
        Diagnostic::error(crate::Code::Template, format!("`{text}` isn't an expression"))
            .at(span, "in this template")
    };
    let code = scan::blank(text, span.file).map_err(|_| malformed())?;
    let code = code.trim();
    let pair = Grammar::parse(Rule::expression, code).ok().and_then(|mut pairs| pairs.next());
    let pair = pair.filter(|pair| pair.as_str().len() == code.len()).ok_or_else(malformed)?;
    Builder::inside(span).expression(pair)
}
