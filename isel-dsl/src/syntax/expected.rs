//! Says in plain words why the parser stopped.

use pest::error::{Error, ErrorVariant, InputLocation};

use super::{ITEM_WORDS, Rule};
use crate::diagnostic::{Code, Diagnostic};
use crate::sources::{FileId, Span};

const ITEM: &str = "an item";
const VALUE: &str = "a value";
const TERM: &str = "a term";
const EXPRESSION: &str = "an expression";
const NAME: &str = "a name";
const VARIABLE: &str = "a variable such as `$x`";
const STRING: &str = "a string";

/// What to call a grammar rule in a message. Returns `None` for a rule that could only have continued a part that is
/// already complete.
fn describe(rule: Rule) -> Option<&'static str> {
    use Rule::*;
    Some(match rule {
        record | kw_def => ITEM,
        value | in_place | splice => VALUE,
        term | node | step => TERM,
        expression | bound | integer => EXPRESSION,
        name | word | base | bases | option | generic | typed => NAME,
        variable => VARIABLE,
        string => STRING,
        number => "a number",
        field => "a field",
        parameter => "a parameter such as `int bits`",
        operand => "an operand such as `GPR:$x`",
        comma => "`,`",
        semicolon => "`;`",
        colon => "`:`",
        equals => "`=`",
        rewrites_to => "`=>`",
        arrow => "`->`",
        open | words | holes => "`(`",
        close => "`)`",
        open_square | list | tuple => "`[`",
        close_square => "`]`",
        open_brace | items | body => "`{`",
        close_brace => "`}`",
        close_angle => "`>`",
        kw_in => "`in`",
        _ => return None,
    })
}

fn expectations(rules: &[Rule]) -> Vec<&'static str> {
    let mut expected: Vec<&str> = rules.iter().copied().filter_map(describe).collect();
    let has = |expected: &[&str], phrase| expected.contains(&phrase);
    let is_opening = |phrase: &str| matches!(phrase, "`(`" | "`[`" | "`{`");
    if [VALUE, TERM, EXPRESSION].iter().any(|phrase| has(&expected, phrase)) {
        expected
            .retain(|phrase| ![NAME, VARIABLE, STRING, "a number"].contains(phrase) && !is_opening(phrase));
    }
    if rules.contains(&Rule::prefix) {
        expected.retain(|&phrase| {
            phrase != "`{`" || !rules.contains(&Rule::dots) || rules.contains(&Rule::items)
        });
    }
    expected.sort_by_key(|phrase| (phrase.starts_with('`'), *phrase != "`,`", *phrase));
    expected.dedup();
    expected
}

/// The error for the item at `start`, and the offset that the parser reached.
pub fn explain(
    error: &Error<Rule>,
    text: &str,
    code: &str,
    start: usize,
    file: FileId,
) -> (Diagnostic, usize) {
    let (InputLocation::Pos(offset) | InputLocation::Span((offset, _))) = error.location;
    let at = start + offset;
    // A body that isn't closed takes the first word of the next item for the name of a field.
    let line = text[..at].rfind('\n').map_or(0, |end| end + 1).max(start);
    if line > start
        && ITEM_WORDS.contains(&code[line..at].trim())
        && let Some(opening) = unclosed(&code[start..line])
        && matches!(&error.variant, ErrorVariant::ParsingError { positives, .. } if positives.contains(&Rule::equals))
    {
        let end = code[..line].trim_end_matches(' ').len();
        let diagnostic = Diagnostic::error(Code::Syntax, "expected `}` before the next item")
            .at(Span::new(file, end..end), "add `}` here")
            .also(Span::new(file, start + opening..start + opening + 1), "this isn't closed");
        return (diagnostic, line);
    }
    let expected = match &error.variant {
        ErrorVariant::ParsingError { positives, .. } => expectations(positives),
        ErrorVariant::CustomError { .. } => Vec::new(),
    };
    let token = first_token(&code[at..]);
    let found = match token {
        "" => "the end of the file".to_owned(),
        "\"" => STRING.to_owned(),
        _ => format!("`{}`", token.escape_debug()),
    };
    let wanted = crate::diagnostic::either(&expected);
    let message = if expected.is_empty() {
        format!("unexpected {found}")
    } else {
        format!("expected {wanted}, found {found}")
    };
    let diagnostic = Diagnostic::error(Code::Syntax, message);
    let span = Span::new(file, at..at + token.len());
    let before = code[..at].trim_end_matches(' ');
    let gap = Span::new(file, before.len()..before.len());
    let starts_line = token.is_empty() || text[before.len()..at].contains('\n');

    let diagnostic = if expected.contains(&ITEM) && !token.is_empty() {
        diagnostic
            .at(span, "")
            .note("an item starts with a word such as `def`, `class`, `pat`, `lower` or `combine`")
            .did_you_mean(token, ITEM_WORDS.iter().copied())
    } else if expected.contains(&"`;`")
        && (starts_line || token == "}" || token.starts_with(char::is_alphabetic) && expected.len() == 1)
    {
        diagnostic.at(gap, "add `;` here")
    } else if let Some(opening) = unclosed(&code[start..at])
        && (token.is_empty() || ITEM_WORDS.contains(&token) || [";", "=>", ")", "]", "}"].contains(&token))
        && expected.iter().any(|phrase| ["`)`", "`]`", "`}`"].contains(phrase))
    {
        let opening = Span::new(file, start + opening..start + opening + 1);
        diagnostic.at(if starts_line { gap } else { span }, "").also(opening, "this isn't closed")
    } else if token == "," && expected.contains(&TERM) && !before.ends_with(',') {
        diagnostic.at(span, "no comma follows the head of a term")
    } else if expected.contains(&"`,`")
        && token.starts_with(|c: char| c.is_alphanumeric() || "$(#\"".contains(c))
    {
        diagnostic.at(span, "").replace("add a comma", gap, ",")
    } else if token.starts_with(['+', '-', '*', '/', '&', '|', '^', '%'])
        && token != "->"
        && !expected.contains(&EXPRESSION)
    {
        diagnostic.at(span, "").help("to compute a value, write `#(a + b)`")
    } else {
        diagnostic.at(if token.is_empty() { gap } else { span }, "")
    };
    (diagnostic, at)
}

fn first_token(code: &str) -> &str {
    let word = code.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '$').unwrap_or(code.len());
    let symbol = if code.starts_with("=>") || code.starts_with("->") { 2 } else { 1 };
    &code[..code.ceil_char_boundary(if word > 0 { word.min(40) } else { symbol })]
}

/// The innermost bracket that is still open at the end of `code`.
fn unclosed(code: &str) -> Option<usize> {
    let mut open = Vec::new();
    let (mut in_string, mut escaped) = (false, false);
    for (at, byte) in code.bytes().enumerate() {
        match byte {
            _ if std::mem::take(&mut escaped) => {}
            b'\\' => escaped = true,
            b'"' => in_string = !in_string,
            b'(' | b'[' | b'{' if !in_string => open.push(at),
            b')' | b']' | b'}' if !in_string => drop(open.pop()),
            _ => {}
        }
    }
    open.pop()
}
