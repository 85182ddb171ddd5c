//! The text that was read, and places in it.

use std::path::PathBuf;
use std::sync::OnceLock;

use dag_core::rule::Origin;

dag_core::id! {
    FileId(u32);
    /// One use of a class, multiclass, fragment or loop.
    ExpansionId(u32);
}

/// Bytes of a file, and the expansion in which they were read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
    pub expansion: Option<ExpansionId>,
}

impl Span {
    pub fn new(file: FileId, bytes: std::ops::Range<usize>) -> Span {
        let clamp = |offset: usize| u32::try_from(offset).unwrap_or(u32::MAX);
        Span { file, start: clamp(bytes.start), end: clamp(bytes.end), expansion: None }
    }

    pub fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }

    pub fn within(self, expansion: Option<ExpansionId>) -> Span {
        Span { expansion, ..self }
    }
}

#[derive(Debug)]
pub struct SourceFile {
    /// What messages call it.
    pub name: String,
    /// What an `Origin` calls it.
    pub relative_name: String,
    /// Absent for text that isn't a file of its own, such as the prelude.
    pub path: Option<PathBuf>,
    /// The path by which it was found leads through a symbolic link.
    pub is_linked: bool,
    pub text: String,
    /// The number of the text's first line.
    pub first_line: u32,
    line_starts: OnceLock<Vec<usize>>,
}

impl SourceFile {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> SourceFile {
        let name = name.into();
        SourceFile {
            relative_name: name.clone(),
            name,
            path: None,
            is_linked: false,
            text: text.into(),
            first_line: 1,
            line_starts: OnceLock::new(),
        }
    }

    /// The number of the line that holds `offset`, and where that line starts.
    pub fn line_of(&self, offset: usize) -> (u32, usize) {
        let starts = self.line_starts.get_or_init(|| {
            std::iter::once(0).chain(self.text.match_indices('\n').map(|(at, _)| at + 1)).collect()
        });
        let index = starts.partition_point(|&start| start <= offset) - 1;
        (self.first_line + index as u32, starts[index])
    }
}

#[derive(Debug)]
pub struct Expansion {
    /// Its own `expansion` is the next link of the chain.
    pub span: Span,
    /// Such as "in this `defm`".
    pub label: String,
}

/// Where the parts of a rule or a record were written. A part that is absent has the name's span.
#[derive(Clone, Copy, Debug)]
pub struct ItemSpans {
    pub name: Span,
    /// Of a record, and of the rule made from it: the `sem`.
    pub pattern: Span,
    pub result: Span,
    pub guard: Span,
}

#[derive(Debug, Default)]
pub struct Sources {
    files: Vec<SourceFile>,
    expansions: Vec<Expansion>,
    items: Vec<ItemSpans>,
    /// What each name with `{x}` in it came to, in each expansion. It is kept only for an editor.
    pub spellings: Option<Vec<(Span, String)>>,
}

impl Sources {
    pub fn note_spelling(&mut self, span: Span, text: &str) {
        if let Some(spellings) = &mut self.spellings {
            spellings.push((span, text.to_owned()));
        }
    }

    pub fn add(&mut self, file: SourceFile) -> FileId {
        self.files.push(file);
        FileId::new(self.files.len() - 1)
    }

    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id.index()]
    }

    pub fn files(&self) -> &[SourceFile] {
        &self.files
    }

    pub fn text(&self, span: Span) -> &str {
        self.file(span.file).text.get(span.start as usize..span.end as usize).unwrap_or("")
    }

    pub fn add_expansion(&mut self, span: Span, label: String) -> ExpansionId {
        self.expansions.push(Expansion { span, label });
        ExpansionId::new(self.expansions.len() - 1)
    }

    /// The expansions that led to `span`, innermost first.
    pub fn expansions(&self, span: Span) -> impl Iterator<Item = &Expansion> {
        let link = |span: Span| span.expansion.map(|id| &self.expansions[id.index()]);
        std::iter::successors(link(span), move |expansion| link(expansion.span))
    }

    pub fn add_origin(&mut self, spans: ItemSpans) -> Origin {
        self.items.push(spans);
        let file = self.file(spans.name.file);
        let line = file.line_of(spans.name.start as usize).0;
        Origin { file: file.relative_name.clone(), line, id: self.items.len() as u32 - 1 }
    }

    pub fn spans(&self, origin: &Origin) -> ItemSpans {
        self.items[origin.id as usize]
    }

    /// The name of the rule or record.
    pub fn span(&self, origin: &Origin) -> Span {
        self.spans(origin).name
    }
}
