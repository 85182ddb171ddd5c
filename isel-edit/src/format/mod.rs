//! `isel fmt`. `layout` turns the syntax into pieces of text with the places where a line may break, `writer` puts
//! the comments among them, and `print` chooses the breaks.

mod layout;
mod print;
mod writer;

use isel_dsl::sources::FileId;
use isel_dsl::syntax::tree::{self, Kind, Tree};
use isel_dsl::{Diagnostic, with_plain_lines};

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// A comment or a list is laid out by its lines, which a pass may change, so passes repeat until nothing moves.
const MOST_PASSES: usize = 8;

/// The text in the standard layout, with the line ends and the byte order mark that it had.
///
/// The errors are those of its syntax. Their spans are in `with_plain_lines(text)`, as the first of the sources.
pub fn format(text: &str) -> Result<String, Vec<Diagnostic>> {
    let formatted = format_plain(with_plain_lines(text))?;
    let has_crlf = text.find('\n').is_some_and(|end| text[..end].ends_with('\r'));
    let formatted = if has_crlf { formatted.replace('\n', "\r\n") } else { formatted };
    Ok(if text.starts_with(BYTE_ORDER_MARK) { format!("{BYTE_ORDER_MARK}{formatted}") } else { formatted })
}

fn format_plain(mut text: String) -> Result<String, Vec<Diagnostic>> {
    let mut items = parse(&text)?;
    for _ in 0..MOST_PASSES {
        let formatted = print::print(&layout::file(&text, &items));
        if formatted == text {
            return Ok(text);
        }
        match parse(&formatted) {
            Ok(again) if content(&formatted, &again) == content(&text, &items) => items = again,
            _ => break,
        }
        text = formatted;
    }
    let error = Diagnostic::new(None, "the formatter can't lay this file out and keep all that it says");
    Err(vec![error.note("this is a bug in isel")])
}

fn parse(text: &str) -> Result<Vec<Tree>, Vec<Diagnostic>> {
    let mut errors = Vec::new();
    let items = tree::parse(text, FileId::new(0), &mut errors);
    if errors.is_empty() { Ok(items) } else { Err(errors) }
}

/// All that formatting must keep: the shape of the syntax, its tokens other than commas, and the comments.
fn content<'t>(text: &'t str, items: &[Tree]) -> (Vec<(Kind, &'t str)>, Vec<&'t str>) {
    let mut syntax = Vec::new();
    let mut waiting: Vec<&Tree> = items.iter().collect();
    while let Some(tree) = waiting.pop() {
        let is_token = tree.children.is_empty() && tree.kind != Kind::operands;
        syntax.push((tree.kind, if is_token { &text[tree.range.clone()] } else { "" }));
        waiting.extend(tree.children.iter().filter(|child| child.kind != Kind::comma));
    }
    (syntax, tree::comments(text).into_iter().map(|comment| text[comment].trim_end()).collect())
}
