//! One change to the text of a description.

use std::ops::Range;

use clap::ValueEnum;
use isel_dsl::SourceFile;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Kind {
    Effects,
    Orderings,
    Instructions,
    Conventions,
    Frames,
}

#[derive(Clone)]
pub struct Edit<'a> {
    pub kind: Kind,
    pub file: &'a SourceFile,
    pub bytes: Range<usize>,
    pub text: String,
    /// The rule that it is in, by the name as written.
    pub rule: Option<String>,
}

impl Edit<'_> {
    /// The whole file. Later lines keep their numbers, so the records that didn't change compare as equal.
    pub fn apply(&self) -> String {
        let old = &self.file.text;
        let lost_lines = "\n".repeat(old[self.bytes.clone()].matches('\n').count());
        let text = self.text.replace('\n', " ");
        [&old[..self.bytes.start], &text, &lost_lines, &old[self.bytes.end..]].concat()
    }
}

impl std::fmt::Display for Edit<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let brief = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let (old, line) = (&self.file.text[self.bytes.clone()], self.file.line_of(self.bytes.start).0);
        write!(f, "{}:{line}: `{}` => `{}`", self.file.relative_name, brief(old), brief(&self.text))
    }
}
