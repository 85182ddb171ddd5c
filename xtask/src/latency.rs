//! `cargo xtask latency`: the time from an edit to its diagnostics, as an editor sees it.

use std::fs;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Args;
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};
use testkit::{Job, root};

/// What is added to a file, and whether that is an error. The wrong rule is well typed, so every check runs.
const EDITS: [(&str, &str, bool); 3] = [
    ("a right rule", "combine latency: (sub<i32> (add $x, $y), (freeze $y)) => $x;", false),
    ("a wrong rule", "combine latency: (sub<i32> (add $x, $y), (freeze $y)) => $y;", true),
    ("a syntax error", "combine latency: (sub", true),
];

#[derive(Args)]
pub struct Arguments {
    /// How many times each edit is made
    #[arg(long, default_value_t = 9, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// The command to measure [default: a release build]
    #[arg(long)]
    isel: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let isel = crate::binary(arguments.isel.as_deref())?;
    let scratch = tempfile::tempdir()?;
    Job::new(&isel).args(["new", "template"]).folder(scratch.path()).run()?;
    let targets = ["mips/integer.isel", "x86/integer.isel"].map(|name| root().join("targets").join(name));
    println!("| File | Edit | Median | Slowest |\n|---|---|--:|--:|");
    for path in [scratch.path().join("template.isel")].iter().chain(&targets) {
        let name = path.strip_prefix(root()).or(path.strip_prefix(scratch.path()))?;
        for ((edit, ..), mut times) in EDITS.iter().zip(measure(&isel, path, arguments.rounds)?) {
            times.sort();
            let [median, slowest] = [times.len() / 2, times.len() - 1].map(|at| times[at].as_millis());
            println!("| {} | {edit} | {median} ms | {slowest} ms |", name.display());
        }
    }
    Ok(())
}

/// The times of each kind of edit. The kinds take turns, so that the text always changes.
fn measure(isel: &Path, path: &Path, rounds: u32) -> Result<[Vec<Duration>; EDITS.len()]> {
    let mut server = Command::new(isel).arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (input, output) = server.stdin.take().zip(server.stdout.take()).context("there are no pipes")?;
    let mut editor =
        Editor { input, output: BufReader::new(output), uri: format!("file://{}", path.display()) };
    let text = fs::read_to_string(path)?;
    editor.request("initialize")?;
    editor.notify("initialized", json!({}))?;
    editor.notify("textDocument/didOpen", json!({ "textDocument": { "uri": editor.uri, "text": text } }))?;
    editor.has_errors()?;

    let mut times = EDITS.map(|_| Vec::new());
    for _ in 0..rounds {
        for ((edit, added, is_error), times) in EDITS.iter().zip(&mut times) {
            let change = json!({ "textDocument": { "uri": editor.uri }, "contentChanges": [{ "text": text.clone() + added }] });
            let start = Instant::now();
            editor.notify("textDocument/didChange", change)?;
            ensure!(editor.has_errors()? == *is_error, "{edit} in {} got the wrong verdict", path.display());
            times.push(start.elapsed());
        }
    }
    editor.request("shutdown")?;
    editor.notify("exit", Value::Null)?;
    ensure!(server.wait()?.success(), "the server failed");
    Ok(times)
}

struct Editor {
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    uri: String,
}

impl Editor {
    fn read(&mut self) -> Result<Message> {
        Message::read(&mut self.output)?.context("the server ended")
    }

    fn notify(&mut self, method: &str, params: Value) -> Result<()> {
        Ok(Message::from(Notification::new(method.to_owned(), params)).write(&mut self.input)?)
    }

    fn request(&mut self, method: &str) -> Result<()> {
        Message::from(Request::new(0.into(), method.to_owned(), json!({}))).write(&mut self.input)?;
        while !matches!(self.read()?, Message::Response(_)) {}
        Ok(())
    }

    /// Waits for the document's next diagnostics.
    fn has_errors(&mut self) -> Result<bool> {
        loop {
            if let Message::Notification(Notification { params, .. }) = self.read()?
                && params["uri"] == self.uri
            {
                return Ok(params["diagnostics"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .any(|it| it["severity"] == 1));
            }
        }
    }
}
