//! What may be typed at a cursor. The text there seldom parses, so this goes by the tokens and brackets before it.

use super::names::is_letter;

pub enum Expected<'t> {
    Nothing,
    /// The first word of an item.
    Item,
    /// A field of a record with these classes. The target has none.
    Field(Vec<&'t str>),
    Class,
    Multiclass,
    /// What follows the `(` of a term, in the result of a `pat` or a `match` or elsewhere.
    Head {
        makes_instructions: bool,
    },
    Attribute,
    /// A `$` variable of the item that starts here, which has these classes.
    Variable(usize, Vec<&'t str>),
    Value,
}

/// An open bracket, or the file itself.
#[derive(Default)]
struct Level<'t> {
    bracket: &'t str,
    /// Where the current statement starts, and its tokens. A bracket stands for all that it holds.
    start: usize,
    tokens: Vec<&'t str>,
    /// The bracket follows a name with no space between, as in a call.
    follows_name: bool,
}

/// Where the word that ends at `offset` starts.
pub fn word_start(text: &str, offset: usize) -> usize {
    text[..offset].trim_end_matches(is_letter).len()
}

pub fn expected(text: &str, offset: usize) -> Expected<'_> {
    let before = &text[..word_start(text, offset)];
    let Some(levels) = levels(before) else { return Expected::Nothing };
    let item = (0..levels.len()).rfind(|&at| holds_items(&levels[..=at])).unwrap_or(0);
    let (item, [outer @ .., level]) = (&levels[item], &levels[..]) else { return Expected::Nothing };
    if before.ends_with('$') || before.ends_with("${") {
        return Expected::Variable(item.start, classes(&item.tokens));
    }
    let is_item_level = std::ptr::eq(item, level);
    let header = outer.last().map_or(&[][..], |it| &it.tokens[..it.tokens.len() - 1]);
    match (level.bracket, &level.tokens[..]) {
        (_, [.., last]) if is_open_string(last) => Expected::Nothing,
        (_, []) if is_item_level => Expected::Item,
        (_, [_]) if is_item_level && !["if", "unsupported"].contains(&level.tokens[0]) => Expected::Nothing,
        (_, ["def" | "class", .., ":" | ","]) if is_item_level => Expected::Class,
        (_, ["defm", .., ":" | ","]) if is_item_level => Expected::Multiclass,
        ("{", []) => match header {
            ["target", ..] => Expected::Field(Vec::new()),
            ["def" | "class", ..] if std::ptr::eq(item, &outer[outer.len() - 1]) => {
                Expected::Field(classes(header))
            }
            [.., class, "<"] | [.., class] if class.starts_with(is_letter) => Expected::Field(vec![class]),
            _ => Expected::Value,
        },
        ("(", []) if !level.follows_name && !header.ends_with(&["#"]) && !item.tokens.contains(&"if") => {
            let selects = matches!(item.tokens.first(), Some(&("pat" | "match")));
            Expected::Head { makes_instructions: selects && item.tokens.contains(&"=>") }
        }
        ("[", [] | [.., ","])
            if matches!(header, [_] | [_, "<"]) && outer[outer.len() - 1].bracket == "(" =>
        {
            Expected::Attribute
        }
        _ => Expected::Value,
    }
}

fn holds_items(levels: &[Level]) -> bool {
    match levels {
        [.., outer, level] => {
            level.bracket == "{" && matches!(outer.tokens[0], "foreach" | "if" | "else" | "multiclass")
        }
        _ => true,
    }
}

/// The names after the `:` of a `def` or a `class`.
fn classes<'t>(tokens: &[&'t str]) -> Vec<&'t str> {
    let after = tokens.iter().skip_while(|&&token| token != ":").take_while(|&&token| token != "{");
    after.copied().filter(|token| token.starts_with(is_letter)).collect()
}

fn is_open_string(token: &str) -> bool {
    token.starts_with('"') && string_length(token).is_none()
}

/// The brackets that are open at the end of the text, unless it ends in a comment.
fn levels(text: &str) -> Option<Vec<Level<'_>>> {
    let (mut levels, mut at) = (vec![Level::default()], 0);
    while let Some(skipped) = text[at..].find(|letter: char| !letter.is_whitespace()) {
        at += skipped;
        if let Some((_, end)) =
            [("//", "\n"), ("/*", "*/")].iter().find(|(start, _)| text[at..].starts_with(start))
        {
            at += 2 + text[at + 2..].find(end)? + end.len();
            continue;
        }
        let token = &text[at..at + token_length(&text[at..])];
        let follows_name = text[..at].ends_with(|letter| is_letter(letter) || letter == '}');
        let (is_outermost, level) = (levels.len() == 1, levels.last_mut()?);
        if level.tokens.is_empty() {
            level.start = at;
        }
        at += token.len();
        match token {
            ";" | "}" => {
                // A statement that was left unfinished may have brackets open.
                while levels.pop_if(|level| ["(", "[", "<"].contains(&level.bracket)).is_some() {}
                levels.pop_if(|level| token == "}" && level.bracket == "{");
                let ends_statement =
                    token == ";" || holds_items(&levels) && !levels.last()?.tokens.contains(&"=>");
                if ends_statement {
                    levels.last_mut()?.tokens.clear();
                }
            }
            ")" | "]" if !is_outermost && level.bracket != "{" => {
                while levels.pop()?.bracket == "<" && levels.len() > 1 {}
            }
            ">" if level.bracket == "<" => drop(levels.pop()),
            _ => {
                level.tokens.push(token);
                if ["(", "[", "{"].contains(&token) || token == "<" && follows_name {
                    levels.push(Level { bracket: token, start: at, tokens: Vec::new(), follows_name });
                }
            }
        }
    }
    Some(levels)
}

fn token_length(text: &str) -> usize {
    if text.starts_with('"') {
        return string_length(text).unwrap_or_else(|| text.find('\n').unwrap_or(text.len()));
    }
    let mut rest = text.trim_start_matches(is_letter);
    while let Some(inner) = rest.strip_prefix('{').filter(|inner| inner.starts_with(is_letter))
        && let Some(after) = inner.trim_start_matches(is_letter).strip_prefix('}')
    {
        rest = after.trim_start_matches(is_letter);
    }
    match text.len() - rest.len() {
        0 if text.starts_with("=>") => 2,
        0 => text.ceil_char_boundary(1),
        length => length,
    }
}

fn string_length(text: &str) -> Option<usize> {
    let mut is_escaped = false;
    let mut letters = text.char_indices().skip(1).take_while(|&(_, letter)| letter != '\n');
    let end = letters.find(|&(_, letter)| {
        let ends = !is_escaped && letter == '"';
        is_escaped = !is_escaped && letter == '\\';
        ends
    });
    end.map(|(at, _)| at + 1)
}
