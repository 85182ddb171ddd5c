//! Recovers the text of a description that is written in place, of which a macro gets only the tokens.

use proc_macro::Span;
use proc_macro2::{TokenStream, TokenTree};

/// The text of `tokens` with each at its own line and column, and the first line. There is none if another macro made
/// them.
pub fn as_written(tokens: &TokenStream) -> Option<(u32, String)> {
    let mut spans = Vec::new();
    add_spans(tokens.clone(), &mut spans);
    let first_line = spans.first()?.line();
    let (mut text, mut line, mut column) = (String::new(), first_line, 1);
    for span in spans {
        // The tokens of a doc comment all lie within the first one.
        if (span.line(), span.column()) < (line, column) {
            continue;
        }
        if span.line() > line {
            text += &"\n".repeat(span.line() - line);
            column = 1;
        }
        text += &" ".repeat(span.column().checked_sub(column)?);
        text += &span.source_text()?;
        (line, column) = (span.end().line(), span.end().column());
    }
    let is_same = text.parse().is_ok_and(|written| spelling(written) == spelling(tokens.clone()));
    is_same.then_some((first_line as u32, text))
}

fn add_spans(tokens: TokenStream, spans: &mut Vec<Span>) {
    for token in tokens {
        match token {
            TokenTree::Group(group) => {
                spans.push(group.span_open().unwrap());
                add_spans(group.stream(), spans);
                spans.push(group.span_close().unwrap());
            }
            leaf => spans.push(leaf.span().unwrap()),
        }
    }
}

/// The tokens without their spacing or their doc comments, which the compiler spells in more than one way.
fn spelling(tokens: TokenStream) -> String {
    let spell = |token: TokenTree| match token {
        TokenTree::Group(group) => {
            let inner = spelling(group.stream());
            if inner.starts_with("doc=") { String::new() } else { format!("({inner})") }
        }
        leaf => leaf.to_string(),
    };
    tokens.into_iter().map(spell).collect()
}
