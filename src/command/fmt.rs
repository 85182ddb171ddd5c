//! `isel fmt`

use std::path::{Path, PathBuf};
use std::{fs, io};

use clap::Args;
use isel_dsl::{SourceFile, Sources, with_plain_lines};

use crate::report::{Failure, Outcome, Reporter};
use crate::{input, output};

#[derive(Args)]
pub struct Arguments {
    /// Files to rewrite, folders to search for them, or - to go from standard input to standard output
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Change nothing, and fail if a file isn't formatted
    #[arg(long)]
    check: bool,
}

pub fn run(arguments: &Arguments, reporter: &Reporter) -> Outcome {
    let mut files = Vec::new();
    for path in &arguments.paths {
        let before = files.len();
        gather(path, &mut files)
            .map_err(|error| Failure::input(format!("can't read `{}`: {error}", path.display())))?;
        if files.len() == before {
            return Err(Failure::input(format!("there is no `.isel` file in `{}`", path.display())));
        }
    }
    let mut outcome = Ok(());
    for path in files {
        if let Err(failure) = format(&path, arguments.check) {
            reporter.show_failure(&failure);
            outcome = Err(Failure::Reported);
        }
    }
    outcome
}

/// A search leaves out what is hidden, and follows no link.
fn gather(path: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    if path == "-" || !path.is_dir() {
        files.push(path.to_owned());
        return Ok(());
    }
    let mut entries = fs::read_dir(path)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
        let (path, kind) = (entry.path(), entry.file_type()?);
        if kind.is_dir() || kind.is_file() && path.extension().is_some_and(|it| it == "isel") {
            gather(&path, files)?;
        }
    }
    Ok(())
}

fn format(path: &Path, only_checks: bool) -> Outcome {
    let (name, bytes) = input::read_bytes(path, isel_dsl::FILE_BYTES)?;
    let text = str::from_utf8(&bytes).map_err(|error| {
        let line = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count();
        Failure::input(format!("can't read `{name}`: line {line} isn't UTF-8 text"))
    })?;
    let formatted = isel_edit::format(text).map_err(|errors| {
        let mut sources = Sources::default();
        sources.add(SourceFile::new(&name, with_plain_lines(text)));
        let noted = errors.into_iter().map(|error| error.note(format!("`{name}` is left as it was")));
        isel::__private::diagnostics(sources, noted.collect())
    })?;
    if only_checks && formatted != text {
        let pairs = text.split_inclusive('\n').zip(formatted.split_inclusive('\n'));
        let line = 1 + pairs.take_while(|(old, new)| old == new).count();
        return Err(Failure::input(format!(
            "{name}:{line}: this isn't formatted, which `isel fmt` corrects"
        )));
    }
    if !only_checks && (path == "-" || formatted != text) {
        output::write(Some(path), formatted)
    } else {
        Ok(())
    }
}
