//! An editor that has `part.isel` open, which `main.isel` includes along with the toy target.

use std::fs;
use std::thread;
use std::time::Duration;

use isel_edit::server::{Services, serve};
use lsp_server::{Connection, Message, Notification, Request};
use serde_json::{Value, json};
use tempfile::TempDir;

const MANUAL: &[&str] = &[
    include_str!("../../../docs/language.md"),
    include_str!("../../../docs/encodings.md"),
    include_str!("../../../docs/operations.md"),
];
/// Marks the cursor in a text.
const CURSOR: char = '‸';

pub struct Editor {
    connection: Connection,
    pub folder: TempDir,
    pub text: String,
    pub cursor: Value,
    diagnostics: Vec<Value>,
}

impl Editor {
    pub fn open(text: &str) -> Editor {
        let folder = tempfile::Builder::new().prefix("a b").tempdir().unwrap();
        fs::create_dir(folder.path().join("parts")).unwrap();
        for (name, text) in [
            ("main.isel", "language 1;\ninclude \"toy.isel\";\ninclude \"parts/part.isel\";\n"),
            ("toy.isel", include_str!("../../../isel-dsl/tests/rules/toy.isel")),
            ("parts/part.isel", "what is saved doesn't count"),
        ] {
            fs::write(folder.path().join(name), text).unwrap();
        }
        let (connection, server) = Connection::memory();
        let prove = &|_: &_, instances: &[&_]| format!("tried as {}", instances.len());
        thread::spawn(move || serve(&server, &Services { manual: MANUAL, prove }));
        let (text_so_far, cursor, diagnostics) = Default::default();
        let mut editor = Editor { connection, folder, text: text_so_far, cursor, diagnostics };
        editor.request("initialize", json!({})).unwrap();
        editor.notify("initialized", json!({}));
        editor.set("textDocument/didOpen", text);
        editor
    }

    pub fn uri(&self, name: &str) -> String {
        format!("file://{}/{name}", self.folder.path().canonicalize().unwrap().display()).replace(' ', "%20")
    }

    pub fn change(&mut self, text: &str) {
        self.set("textDocument/didChange", text);
    }

    fn set(&mut self, method: &str, text: &str) {
        let before = text.split(CURSOR).next().unwrap();
        let character = before.rsplit('\n').next().unwrap().encode_utf16().count();
        self.cursor = json!({ "line": before.matches('\n').count(), "character": character });
        self.text = text.replace(CURSOR, "");
        let document = json!({ "uri": self.uri("parts/part.isel"), "text": self.text });
        match method {
            "textDocument/didOpen" => self.notify(method, json!({ "textDocument": document })),
            _ => self.notify(
                method,
                json!({ "textDocument": document, "contentChanges": [{ "text": self.text }] }),
            ),
        }
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.diagnostics.clear();
        self.connection.sender.send(Notification::new(method.to_owned(), params).into()).unwrap();
    }

    fn receive(&mut self) -> Option<Result<Value, String>> {
        match self.connection.receiver.recv_timeout(Duration::from_secs(120)).unwrap() {
            Message::Response(response) => return Some(response.response_result.map_err(|it| it.message)),
            Message::Notification(note) => self.diagnostics.push(note.params),
            Message::Request(request) => panic!("the server asks for {}", request.method),
        }
        None
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, String> {
        self.connection.sender.send(Request::new(1.into(), method.to_owned(), params).into()).unwrap();
        std::iter::repeat_with(|| self.receive()).flatten().next().unwrap()
    }

    /// A request about the cursor.
    pub fn ask(&mut self, method: &str, mut params: Value) -> Result<Value, String> {
        params["textDocument"] = json!({ "uri": self.uri("parts/part.isel") });
        params["position"] = self.cursor.clone();
        params["range"] = json!({ "start": self.cursor, "end": self.cursor });
        self.request(&format!("textDocument/{method}"), params)
    }

    pub fn list(&mut self, method: &str) -> Vec<Value> {
        let answer = self.ask(method, json!({ "context": { "includeDeclaration": true } })).unwrap();
        answer.as_array().cloned().unwrap_or_default()
    }

    /// Waits for those that follow the last notification, which must be the first since they were last awaited.
    pub fn diagnostics(&mut self, name: &str) -> Vec<Value> {
        loop {
            if let Some(params) = self.diagnostics.iter().find(|params| params["uri"] == self.uri(name)) {
                return params["diagnostics"].as_array().unwrap().clone();
            }
            self.receive();
        }
    }

    /// Such as "toy.isel: def «ADD» : Binary;".
    pub fn show(&self, location: &Value) -> String {
        let name = location["uri"].as_str().unwrap().rsplit('/').next().unwrap();
        let saved = || fs::read_to_string(self.folder.path().join(name)).unwrap();
        let text = if name == "part.isel" { self.text.clone() } else { saved() };
        let [start, end] = ["start", "end"].map(|end| offset(&text, &location["range"][end]));
        let (before, after) = (text[..start].rsplit('\n').next().unwrap(), text[end..].lines().next());
        format!("{name}: {}«{}»{}", before.trim_start(), &text[start..end], after.unwrap_or(""))
    }

    /// The open text after these edits.
    pub fn edited(&self, edits: &Value) -> String {
        let mut text = self.text.clone();
        for edit in edits.as_array().unwrap().iter().rev() {
            let [start, end] = ["start", "end"].map(|end| offset(&self.text, &edit["range"][end]));
            text.replace_range(start..end, edit["newText"].as_str().unwrap());
        }
        text
    }
}

fn offset(text: &str, position: &Value) -> usize {
    let [line, character] = ["line", "character"].map(|key| position[key].as_u64().unwrap() as usize);
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    start + String::from_utf16(&Vec::from_iter(text[start..].encode_utf16().take(character))).unwrap().len()
}
