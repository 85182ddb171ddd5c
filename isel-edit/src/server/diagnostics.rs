//! Errors and warnings, and the edits that correct them.

use std::collections::BTreeMap;
use std::ops::Range;

use isel_dsl::{Diagnostic, Span};
use serde_json::{Value, json};

use super::file::File;
use super::names::is_letter;
use super::project::{Place, Project};
use super::workspace::Workspace;

const ERROR: u8 = 1;
const WARNING: u8 = 2;

/// Checks the description of one open document at a time, so that the server can answer in between.
#[derive(Default)]
pub struct Publisher {
    /// The documents that are still to be checked, unless all is published.
    waiting: Option<Vec<String>>,
    found: BTreeMap<String, Vec<Value>>,
    /// What the editor shows for each URI.
    shown: BTreeMap<String, Vec<Value>>,
}

impl Publisher {
    pub fn start_over(&mut self, workspace: &Workspace) {
        self.waiting = Some(workspace.open_uris());
        self.found.clear();
    }

    /// The parameters of each notification to send, or nothing if no work was left.
    pub fn step(&mut self, workspace: &mut Workspace) -> Option<Vec<Value>> {
        if let Some(uri) = self.waiting.as_mut()?.pop() {
            self.found.entry(uri.clone()).or_default();
            let Some((project, _)) = workspace.find(&uri) else { return Some(Vec::new()) };
            for report in reports(&project) {
                let (list, diagnostic) =
                    (self.found.entry(report.file.uri.clone()).or_default(), report.to_json());
                if !list.contains(&diagnostic) {
                    list.push(diagnostic);
                }
            }
            return Some(Vec::new());
        }
        self.waiting = None;
        let earlier = std::mem::replace(&mut self.shown, std::mem::take(&mut self.found));
        let cleared = earlier.into_keys().filter(|uri| !self.shown.contains_key(uri));
        let cleared = cleared.map(|uri| json!({ "uri": uri, "diagnostics": [] }));
        let current = self.shown.iter().map(|(uri, list)| json!({ "uri": uri, "diagnostics": list }));
        Some(cleared.chain(current).collect())
    }
}

/// A diagnostic, with the place at which the editor shows it.
struct Report<'p> {
    project: &'p Project,
    diagnostic: &'p Diagnostic,
    file: &'p File,
    range: Range<usize>,
    /// Its spans are in `file`, and not in the project's sources.
    is_syntax_error: bool,
}

/// As in a build, syntax errors come first, since what they hide would lead to other errors.
fn reports(project: &Project) -> Vec<Report<'_>> {
    if project.has_syntax_errors() {
        let errors =
            project.files.iter().flat_map(|file| file.syntax_errors.iter().map(move |it| (file, it)));
        return Vec::from_iter(errors.map(|(file, diagnostic)| {
            let range = diagnostic.primary.as_ref().map_or(0..0, |label| bytes(label.span));
            Report { project, diagnostic, file, range, is_syntax_error: true }
        }));
    }
    Vec::from_iter(project.diagnostics().iter().map(|diagnostic| {
        let spans = diagnostic.primary.iter().chain(&diagnostic.secondary).map(|label| label.span);
        let (file, range) =
            spans.filter_map(|span| project.locate(span)).next().unwrap_or((&project.files[0], 0..0));
        Report { project, diagnostic, file, range, is_syntax_error: false }
    }))
}

fn bytes(span: Span) -> Range<usize> {
    span.start as usize..span.end as usize
}

impl Report<'_> {
    fn locate(&self, span: Span) -> Option<(&File, Range<usize>)> {
        if self.is_syntax_error { Some((self.file, bytes(span))) } else { self.project.locate(span) }
    }

    fn to_json(&self) -> Value {
        let diagnostic = self.diagnostic;
        let mut lines = vec![diagnostic.message.clone()];
        lines
            .extend(diagnostic.primary.iter().map(|label| label.message.clone()).filter(|it| !it.is_empty()));
        lines.extend(diagnostic.notes.iter().map(|note| format!("note: {note}")));
        lines.extend(diagnostic.suggestion.iter().map(|it| format!("help: {}", it.message)));

        let expansions =
            diagnostic.primary.iter().flat_map(|label| self.project.sources().expansions(label.span));
        let others = diagnostic.secondary.iter().map(|label| (label.span, &label.message));
        let related = others.chain(expansions.map(|link| (link.span, &link.label))).filter_map(|(span, label)| {
            let (file, range) = self.locate(span)?;
            Some(json!({ "location": file.location(&range), "message": if label.is_empty() { "see also" } else { label } }))
        });
        let mut json = json!({
            "range": self.file.range(&self.range),
            "severity": if diagnostic.is_error() { ERROR } else { WARNING },
            "source": "isel",
            "message": lines.join("\n"),
            "relatedInformation": related.collect::<Value>(),
        });
        if let Some(code) = diagnostic.code {
            json["code"] = code.as_str().into();
        }
        json
    }

    fn fix(&self) -> Option<Value> {
        let suggestion = self.diagnostic.suggestion.as_ref()?;
        let (title, (file, range), text) = match (&suggestion.replacement, &suggestion.correction) {
            (Some((span, text)), _) => (suggestion.message.clone(), self.locate(*span)?, text),
            (_, Some([wrong, right])) => {
                (format!("change to `{right}`"), (self.file, self.word(wrong)?), right)
            }
            _ => return None,
        };
        let edit = json!({ "changes": { &file.uri: [file.edit(&range, text)] } });
        Some(json!({ "title": title, "kind": "quickfix", "diagnostics": [self.to_json()], "edit": edit }))
    }

    /// Where the marked text has this word. It may not, if the word was put together from `{x}`.
    fn word(&self, word: &str) -> Option<Range<usize>> {
        let marked = self.file.slice(&self.range);
        let is_whole = |&at: &usize| {
            !marked[..at].ends_with(is_letter) && !marked[at + word.len()..].starts_with(is_letter)
        };
        let start = self.range.start + marked.match_indices(word).map(|(at, _)| at).find(is_whole)?;
        Some(start..start + word.len())
    }
}

/// The fixes for what is marked on the lines from the place to `end`.
pub fn fixes(place: &Place, end: usize) -> Value {
    let text = &place.file.text;
    let start = text[..place.offset].rfind('\n').map_or(0, |at| at + 1);
    let end = text[end..].find('\n').map_or(text.len(), |length| end + length);
    let is_there =
        |it: &&Report| it.file.path == place.file.path && it.range.start <= end && start <= it.range.end;
    reports(&place.project).iter().filter(is_there).filter_map(Report::fix).collect()
}
