//! Makes a file parse, so that the rest of it can be understood while a part is being typed. What is in the way
//! becomes spaces, and every offset stays as it was.

use std::ops::Range;

use isel_dsl::Diagnostic;
use isel_dsl::sources::FileId;
use isel_dsl::syntax::tree::{self, Tree};

/// After so many errors, whole items are dropped, which takes one pass for them all.
const MOST_SMALL_REPAIRS: usize = 8;

pub struct Parsed {
    pub text: String,
    pub items: Vec<Tree>,
    pub errors: Vec<Diagnostic>,
}

impl Parsed {
    pub fn new(text: String) -> Parsed {
        let mut errors = Vec::new();
        let items = tree::parse(&text, FileId::new(0), &mut errors);
        Parsed { text, items, errors }
    }

    fn error_offsets(&self) -> impl Iterator<Item = usize> {
        self.errors.iter().flat_map(|error| &error.primary).map(|label| label.span.start as usize)
    }

    /// An open string or comment is one error, but hides every item.
    fn is_better_than(&self, other: &Parsed) -> bool {
        self.errors.len() < other.errors.len() || other.items.is_empty() && !self.items.is_empty()
    }
}

pub fn repair(mut parsed: Parsed) -> Parsed {
    for _ in 0..MOST_SMALL_REPAIRS {
        let Some(offset) = parsed.error_offsets().next() else { return parsed };
        let suspects = suspects(&parsed.text, parsed.text.floor_char_boundary(offset));
        let mut attempts = suspects
            .into_iter()
            .map(|suspect| Parsed::new(blanked(&parsed.text, |at| suspect.contains(&at))));
        match attempts.find(|attempt| attempt.is_better_than(&parsed)) {
            Some(better) => parsed = better,
            None => break,
        }
    }
    let mut is_kept = vec![false; parsed.text.len()];
    for item in parsed.items.iter().filter(|item| !parsed.error_offsets().any(|at| item.range.contains(&at)))
    {
        is_kept[item.range.clone()].fill(true);
    }
    Parsed::new(blanked(&parsed.text, |at| !is_kept[at]))
}

/// The statement at an error, its line, and the last line before it that has any text.
fn suspects(text: &str, offset: usize) -> [Range<usize>; 3] {
    let start = |offset: usize, marks: &[char]| text[..offset].rfind(marks).map_or(0, |at| at + 1);
    let end = |marks: &[char]| text[offset..].find(marks).map_or(text.len(), |length| offset + length);
    let statement_end = end(&['\n', ';', '}']);
    let statement_end = statement_end + usize::from(text[statement_end..].starts_with(';'));
    let line = start(offset, &['\n'])..end(&['\n']);
    let previous_end = text[..line.start].trim_end().len();
    [start(offset, &['\n', ';', '{'])..statement_end, line, start(previous_end, &['\n'])..previous_end]
}

fn blanked(text: &str, is_dropped: impl Fn(usize) -> bool) -> String {
    let mut blanked = String::with_capacity(text.len());
    for (at, letter) in text.char_indices() {
        match letter != '\n' && is_dropped(at) {
            true => blanked.extend(std::iter::repeat_n(' ', letter.len_utf8())),
            false => blanked.push(letter),
        }
    }
    blanked
}
