//! Draws a diagnostic as annotated source.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Patch, Renderer, Snippet};

use super::{Diagnostic, Severity};
use crate::sources::{SourceFile, Sources, Span};

/// How many expansions a message shows. The middle of a longer chain is left out.
const EXPANSIONS_SHOWN: usize = 6;

/// A snippet ends this far after the start of its last mark. No terminal is so wide, and drawing is slow.
const LINE_BYTES_SHOWN: usize = 1_000;

type Highlight<'a> = (AnnotationKind, Span, &'a str);

impl Diagnostic {
    pub fn draw(&self, sources: &Sources, colour: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let mut title = level.primary_title(&self.message);
        if let Some(code) = self.code {
            title = title.id(code.as_str());
        }
        let mut group = Group::with_title(title);
        let mut marks = self.marks(sources);
        while let Some(&(_, first, _)) = marks.first() {
            let here: Vec<Highlight> = marks.extract_if(.., |(_, span, _)| span.file == first.file).collect();
            let file = sources.file(first.file);
            let (snippet, shown) = excerpt(file, here.iter().map(|mark| mark.1));
            group = group.element(snippet.annotations(here.iter().map(|&(kind, span, label)| {
                kind.span(within(&shown, bytes(file, span)))
                    .label(Some(printable(label)).filter(|l| !l.is_empty()))
            })));
        }
        let mut report =
            vec![group.elements(self.notes.iter().map(|note| Level::NOTE.message(printable(note))))];
        if let Some(suggestion) = &self.suggestion {
            let message = printable(&suggestion.message);
            let group = match &suggestion.replacement {
                Some((span, text)) => {
                    let file = sources.file(span.file);
                    let (snippet, shown) = excerpt(file, std::iter::once(*span));
                    let patch = Patch::new(within(&shown, bytes(file, *span)), text);
                    Level::HELP.secondary_title(message).element(snippet.patch(patch))
                }
                None => report.remove(0).element(Level::HELP.message(message)),
            };
            report.push(group);
        }
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&report)
    }

    fn marks<'a>(&'a self, sources: &'a Sources) -> Vec<Highlight<'a>> {
        let mut marks = Vec::new();
        if let Some(primary) = &self.primary {
            marks.push((AnnotationKind::Primary, primary.span, primary.message.as_str()));
            let mut chain: Vec<_> = sources.expansions(primary.span).collect();
            if chain.len() > EXPANSIONS_SHOWN {
                chain.drain(EXPANSIONS_SHOWN / 2..chain.len() - EXPANSIONS_SHOWN / 2);
            }
            marks.extend(chain.iter().map(|link| (AnnotationKind::Context, link.span, link.label.as_str())));
            marks.dedup_by_key(|&mut (_, span, label)| (span.within(None), label));
        }
        marks.extend(
            self.secondary.iter().map(|label| (AnnotationKind::Context, label.span, &*label.message)),
        );
        marks
    }
}

/// The lines that hold `spans`, and where they are in the file.
fn excerpt<T: Clone>(
    file: &SourceFile,
    spans: impl Iterator<Item = Span> + Clone,
) -> (Snippet<'_, T>, Range<usize>) {
    let marks = spans.map(|span| bytes(file, span));
    let (line, start) = file.line_of(marks.clone().map(|mark| mark.start).min().unwrap_or(0));
    let last_start = marks.clone().map(|mark| mark.start).max().unwrap_or(0);
    let last_end = marks.map(|mark| mark.end).max().unwrap_or(0);
    let from = last_start.max(file.line_of(last_end).1);
    let rest = &file.text[from..file.text.floor_char_boundary(from + LINE_BYTES_SHOWN)];
    let end = from + rest.find('\n').unwrap_or(rest.len());
    (Snippet::source(&file.text[start..end]).path(&file.name).line_start(line as usize), start..end)
}

fn within(shown: &Range<usize>, mark: Range<usize>) -> Range<usize> {
    mark.start - shown.start..mark.end.min(shown.end) - shown.start
}

pub(super) fn bytes(file: &SourceFile, span: Span) -> Range<usize> {
    let start = file.text.floor_char_boundary(span.start as usize);
    start..file.text.ceil_char_boundary(span.end as usize).max(start)
}

/// Keeps text from the input from driving the terminal.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}
