//! One version of one file, with all that can be known of it alone.

use std::ops::Range;
use std::path::{Path, PathBuf};

use isel_dsl::syntax::tree::{Kind, Tree};
use isel_dsl::{Diagnostic, with_plain_lines};
use serde_json::{Value, json};

use super::names::Names;
use super::repair::{Parsed, repair};
use super::uri;

pub struct File {
    pub path: PathBuf,
    pub uri: String,
    /// As the editor or the disk has it.
    pub original: String,
    /// With plain lines. Every offset counts in this.
    pub text: String,
    pub syntax_errors: Vec<Diagnostic>,
    /// The text with spaces for what doesn't parse, and its items.
    pub repaired: String,
    pub items: Vec<Tree>,
    pub names: Names,
    line_starts: Vec<usize>,
}

impl File {
    pub fn new(path: PathBuf, uri: String, original: String) -> File {
        let text = with_plain_lines(&original);
        let parsed = Parsed::new(text.clone());
        let syntax_errors = parsed.errors.clone();
        let Parsed { text: repaired, items, .. } = repair(parsed);
        let names = Names::of(&text, &items);
        let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        File { path, uri, original, text, syntax_errors, repaired, items, names, line_starts }
    }

    pub fn slice(&self, range: &Range<usize>) -> &str {
        self.text.get(range.clone()).unwrap_or("")
    }

    pub fn has_item(&self, kind: Kind) -> bool {
        self.items.iter().any(|item| item.kind == kind)
    }

    /// The file that the string of an `include` names.
    pub fn included(&self, string: &Range<usize>) -> PathBuf {
        let written = self.slice(string).trim_matches('"').replace(r"\\", r"\");
        uri::canonical(&self.path.parent().unwrap_or(Path::new("")).join(written))
    }

    pub fn includes(&self) -> impl Iterator<Item = PathBuf> {
        let includes = self.items.iter().filter(|item| item.kind == Kind::include);
        includes.filter_map(|item| Some(self.included(&item.child(Kind::string)?.range)))
    }

    /// The trees around an offset, outermost first.
    pub fn trees_at(&self, offset: usize) -> impl Iterator<Item = &Tree> {
        fn around(trees: &[Tree], offset: usize) -> Option<&Tree> {
            trees.iter().find(|tree| tree.range.contains(&offset))
        }
        std::iter::successors(around(&self.items, offset), move |tree| around(&tree.children, offset))
    }

    /// The innermost item around an offset. A `let` counts only at the top level.
    pub fn item_at(&self, offset: usize) -> Option<&Tree> {
        let trees: Vec<&Tree> = self.trees_at(offset).collect();
        trees.get(trees.iter().rposition(|tree| tree.kind == Kind::items).map_or(0, |at| at + 1)).copied()
    }

    /// The protocol counts in UTF-16, in which a byte order mark takes a place too.
    fn hidden_columns(&self, line: usize) -> usize {
        usize::from(line == 0 && self.original.starts_with('\u{feff}'))
    }

    /// A position past the end of its line, or of the file, stands for that end.
    pub fn offset(&self, position: &Value) -> Option<usize> {
        let (line, character) =
            (position["line"].as_u64()? as usize, position["character"].as_u64()? as usize);
        let Some(&start) = self.line_starts.get(line) else { return Some(self.text.len()) };
        let mut column = self.hidden_columns(line);
        let before = self.text[start..].chars().take_while(|&letter| {
            column += letter.len_utf16();
            letter != '\n' && column <= character
        });
        Some(start + before.map(char::len_utf8).sum::<usize>())
    }

    fn position(&self, offset: usize) -> Value {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.line_starts.partition_point(|&start| start <= offset) - 1;
        let character = self.text[self.line_starts[line]..offset].encode_utf16().count();
        json!({ "line": line, "character": self.hidden_columns(line) + character })
    }

    pub fn range(&self, range: &Range<usize>) -> Value {
        json!({ "start": self.position(range.start), "end": self.position(range.end) })
    }

    pub fn location(&self, range: &Range<usize>) -> Value {
        json!({ "uri": self.uri, "range": self.range(range) })
    }

    pub fn edit(&self, range: &Range<usize>, text: &str) -> Value {
        json!({ "range": self.range(range), "newText": text })
    }

    /// The edits that format the file. One with a syntax error has none, and its diagnostics say why.
    pub fn formatting(&self) -> Value {
        let formatted = crate::format(&self.original).ok().filter(|formatted| *formatted != self.original);
        formatted
            .iter()
            .map(|text| self.edit(&(0..self.text.len()), text.trim_start_matches('\u{feff}')))
            .collect()
    }
}
