//! Reads a target's files and the prelude.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, io};

use crate::diagnostic::{Code, Diagnostic};
use crate::limits;
use crate::sources::{FileId, SourceFile, Sources, Span};
use crate::syntax;
use crate::syntax::ast::{Item, Name};

const PRELUDE_FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/prelude.rs"));
const LANGUAGE: &str = "1";

/// Parsed once for all targets: its files are always the first of the sources.
static PRELUDE: LazyLock<(Vec<Item>, Vec<Diagnostic>)> = LazyLock::new(|| {
    let (mut items, mut errors) = (Vec::new(), Vec::new());
    for (index, (_, text)) in PRELUDE_FILES.iter().enumerate() {
        items.extend(syntax::parse(text, FileId::new(index), &mut errors));
    }
    (items, errors)
});

/// The main file of a target.
#[derive(Clone, Debug)]
pub struct Input {
    /// What messages call it.
    name: PathBuf,
    /// The folder that messages leave out of the names of files.
    root: PathBuf,
    /// Where the files that it includes are found, and what messages call that place.
    folder: PathBuf,
    folder_name: PathBuf,
    content: InputContent,
    /// Text to read in place of the files at these canonical paths.
    replaced: HashMap<PathBuf, String>,
}

#[derive(Clone, Debug)]
enum InputContent {
    File(PathBuf),
    StandardInput,
    Text { text: String, first_line: u32 },
}

impl Input {
    pub fn file(path: impl AsRef<Path>) -> Input {
        Input::file_in("", path)
    }

    /// Messages leave `root` out.
    pub fn file_in(root: impl AsRef<Path>, path: impl AsRef<Path>) -> Input {
        let (name, whole) = (path.as_ref().to_owned(), root.as_ref().join(path));
        let (root, folder, folder_name) = (root.as_ref().to_owned(), parent(&whole), parent(&name));
        Input {
            name,
            root,
            folder,
            folder_name,
            content: InputContent::File(whole),
            replaced: HashMap::new(),
        }
    }

    /// It includes files from the current folder.
    pub fn standard_input() -> Input {
        Input { content: InputContent::StandardInput, ..Input::file("<stdin>") }
    }

    /// Text that starts at `first_line` of what messages call `name`, and includes files from `folder`.
    pub fn text(name: &str, first_line: u32, text: impl Into<String>, folder: impl Into<PathBuf>) -> Input {
        let content = InputContent::Text { text: text.into(), first_line };
        let folder = folder.into();
        Input {
            name: name.into(),
            root: folder.clone(),
            folder,
            folder_name: PathBuf::new(),
            content,
            replaced: HashMap::new(),
        }
    }

    /// Reads these texts, which have plain lines, in place of the files at their canonical paths.
    pub fn replacing(self, replaced: HashMap<PathBuf, String>) -> Input {
        Input { replaced, ..self }
    }

    fn open(&self, path: &Path, name: &str) -> io::Result<SourceFile> {
        let canonical = fs::canonicalize(path).ok();
        let text = match self.replaced.get(canonical.as_deref().unwrap_or(path)) {
            Some(text) => text.clone(),
            None => read_text(fs::File::open(path).map_err(plain)?)?,
        };
        let mut file = SourceFile::new(name, text);
        file.path = canonical.or_else(|| self.replaced.contains_key(path).then(|| path.to_owned()));
        file.is_linked = path.ancestors().take_while(|&step| step != self.root).any(Path::is_symlink);
        Ok(file)
    }

    /// The error for a file that can't be read. It gives the whole path where `name` leaves some of that out.
    fn unreadable(&self, path: &Path, name: &str, error: io::Error) -> Diagnostic {
        let error = Diagnostic::error(Code::Include, format!("can't read `{name}`: {error}"));
        let whole = display(path);
        if whole == name { error } else { error.note(format!("it was looked for at `{whole}`")) }
    }
}

pub struct Syntax {
    pub prelude: &'static [Item],
    /// With those of an included file in place of its `include`.
    pub items: Vec<Item>,
    /// The start of the main file.
    pub start: Span,
}

pub fn read(input: &Input, sources: &mut Sources) -> Result<Syntax, Vec<Diagnostic>> {
    for (name, text) in PRELUDE_FILES {
        sources.add(SourceFile::new(format!("<isel>/{name}"), *text));
    }
    let (prelude, errors) = &*PRELUDE;
    let mut reader = FileReader {
        input,
        sources,
        errors: errors.clone(),
        items: Vec::new(),
        read: Vec::new(),
        open: Vec::new(),
    };
    let start = Span::new(FileId::new(PRELUDE_FILES.len()), 0..0);
    reader.main(start);
    if reader.errors.is_empty() {
        Ok(Syntax { prelude, items: reader.items, start })
    } else {
        Err(reader.errors)
    }
}

struct FileReader<'a> {
    input: &'a Input,
    sources: &'a mut Sources,
    errors: Vec<Diagnostic>,
    items: Vec<Item>,
    /// Canonical paths.
    read: Vec<(PathBuf, FileId)>,
    /// The chain of includes that leads to the current file.
    open: Vec<FileId>,
}

impl FileReader<'_> {
    fn main(&mut self, start: Span) {
        let name = display(&self.input.name);
        let file = match &self.input.content {
            InputContent::Text { text, first_line } => {
                let mut file = SourceFile::new(&name, with_plain_lines(text));
                file.first_line = *first_line;
                Ok(file)
            }
            InputContent::File(path) => self.input.open(path, &name),
            InputContent::StandardInput => read_text(io::stdin()).map(|text| SourceFile::new(&name, text)),
        };
        let mut file = match file {
            Ok(file) => file,
            Err(error) => {
                let path = self.input.root.join(&self.input.name);
                return self.errors.push(self.input.unreadable(&path, &name, error));
            }
        };
        file.relative_name = display(Path::new(self.input.name.file_name().unwrap_or_default()));
        if !self.add(file, Path::new("")) && self.errors.is_empty() {
            let error =
                Diagnostic::error(Code::Language, "the file doesn't say which language it is written in");
            self.errors.push(error.at(start, "").help(format!("start it with `language {LANGUAGE};`")));
        }
    }

    /// Whether the file, which lies in `folder` of the main file's, starts by stating its language.
    fn add(&mut self, file: SourceFile, folder: &Path) -> bool {
        let path = file.path.clone();
        let id = self.sources.add(file);
        self.read.extend(path.map(|path| (path, id)));
        let items = syntax::parse(&self.sources.file(id).text, id, &mut self.errors);
        let states_language = matches!(items.first(), Some(Item::Language(_)));
        self.open.push(id);
        for (position, item) in items.into_iter().enumerate() {
            match item {
                Item::Language(version) if version.text != LANGUAGE => self.errors.push(
                    Diagnostic::error(Code::Language, format!("language {} isn't supported", version.text))
                        .at(version.span, "")
                        .note(format!("this release of isel reads language {LANGUAGE}")),
                ),
                Item::Language(_) if position == 0 => {}
                Item::Include(path) => {
                    let failure = self.include(&path, folder).err();
                    self.errors.extend(failure);
                }
                item => self.items.push(item),
            }
        }
        self.open.pop();
        states_language
    }

    fn include(&mut self, written: &Name, folder: &Path) -> Result<(), Diagnostic> {
        let relative = folder.join(&written.text);
        let path = self.input.folder.join(&relative);
        let name = display(&self.input.folder_name.join(&relative));
        let unreadable = |error: io::Error| {
            let siblings = fs::read_dir(self.input.folder.join(parent(&relative)).join("."));
            let siblings = siblings.into_iter().flatten().flatten().take(limits::FILES);
            let siblings: Vec<String> =
                siblings.filter_map(|entry| entry.file_name().into_string().ok()).collect();
            self.input
                .unreadable(&path, &name, error)
                .at(written.span, "the path is relative to this file")
                .did_you_mean(
                    written.text.rsplit('/').next().unwrap_or(""),
                    siblings.iter().map(String::as_str),
                )
        };
        let canonical = fs::canonicalize(&path).map_err(plain).map_err(unreadable)?;
        if let Some((_, id)) = self.read.iter().find(|(known, _)| *known == canonical) {
            let Some(first) = self.open.iter().position(|open| open == id) else { return Ok(()) };
            let cycle = self.open[first..].iter().chain([id]).map(|&id| &*self.sources.file(id).name);
            return Err(Diagnostic::error(Code::Cycle, format!("`{name}` includes itself"))
                .at(written.span, "")
                .note(format!("the cycle is {}", cycle.collect::<Vec<_>>().join(" -> "))));
        }
        if self.read.len() == limits::FILES || self.open.len() == limits::NESTING {
            let message =
                format!("a target has at most {} files, nested {} deep", limits::FILES, limits::NESTING);
            return Err(Diagnostic::error(Code::Limit, message).at(written.span, ""));
        }
        let mut file = self.input.open(&path, &name).map_err(unreadable)?;
        file.relative_name = display(&relative);
        self.add(file, &parent(&relative));
        Ok(())
    }
}

fn read_text(source: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    source.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limits::FILE_BYTES {
        return Err(io::Error::other(format!("it is larger than {} MiB", limits::FILE_BYTES >> 20)));
    }
    let text = str::from_utf8(&bytes).map_err(|error| {
        let line = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count();
        io::Error::other(format!("line {line} isn't UTF-8 text"))
    })?;
    Ok(with_plain_lines(text))
}

/// Without the system's own wording and number for the commonest failure.
fn plain(error: io::Error) -> io::Error {
    if error.kind() == io::ErrorKind::NotFound { io::Error::other("there is no such file") } else { error }
}

/// Without a byte order mark, and with `\n` for every kind of line end.
pub fn with_plain_lines(text: &str) -> String {
    text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n").replace('\r', "\n")
}

fn parent(path: &Path) -> PathBuf {
    path.parent().map(Path::to_owned).unwrap_or_default()
}

/// With `/` on every system, and without `.` or a `..` that undoes a step.
fn display(path: &Path) -> String {
    let mut shortened = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if shortened.file_name().is_some() => drop(shortened.pop()),
            other => shortened.push(other),
        }
    }
    shortened.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
