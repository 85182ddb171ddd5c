//! `isel lsp`. A request is answered from the text as it is now. The slower checks run when no message is waiting.

mod complete;
mod cursor;
mod diagnostics;
mod file;
mod hover;
mod manual;
mod names;
mod navigate;
mod project;
mod rename;
mod repair;
mod uri;
mod workspace;

use std::thread::{self, Scope};

use dag_core::description::Description;
use dag_core::rule::Rule;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};

use self::diagnostics::Publisher;
use self::project::Place;
use self::workspace::Workspace;

/// Proofs walk terms by recursion, with frames that may be unoptimised.
const PROOF_STACK_BYTES: usize = 256 << 20;

/// What the server needs from beyond the language's own crate.
pub struct Services<'a> {
    /// Pages of Markdown, whose tables say what fields, operations and functions mean.
    pub manual: &'a [&'a str],
    /// Says in a few words whether a rule, given as its instances, is right.
    pub prove: &'a (dyn Fn(&Description, &[&Rule]) -> String + Sync),
}

/// Why a request has no answer.
struct Refusal(ErrorCode, String);

type Answer = Result<Value, Refusal>;

pub fn serve_standard_streams(services: &Services) -> Result<(), String> {
    let (connection, threads) = Connection::stdio();
    let served = serve(&connection, services);
    // After a failure the thread that reads may wait for ever, unless it has ended and so caused it.
    let has_ended = connection.receiver.try_recv().is_err_and(|error| error.is_disconnected());
    drop(connection);
    if served.is_ok() || has_ended {
        threads.join().map_err(|error| format!("can't talk to the editor: {error}"))?;
    }
    served
}

/// Returns when the editor has asked the server to shut down and exit.
pub fn serve(connection: &Connection, services: &Services) -> Result<(), String> {
    let unexpected = |error| format!("the editor doesn't follow the protocol: {error}");
    let (id, _) = connection.initialize_start().map_err(unexpected)?;
    let about = json!({ "name": "isel", "version": env!("CARGO_PKG_VERSION") });
    let result = json!({ "capabilities": capabilities(), "serverInfo": about });
    connection.initialize_finish(id, result).map_err(unexpected)?;

    let mut server =
        Server { connection, services, workspace: Workspace::default(), publisher: Publisher::default() };
    thread::scope(|scope| {
        loop {
            while connection.receiver.is_empty() && server.publish_next() {}
            match connection.receiver.recv() {
                Ok(Message::Request(request))
                    if connection.handle_shutdown(&request).map_err(unexpected)? =>
                {
                    return Ok(());
                }
                Ok(Message::Request(request)) => server.respond(request, scope),
                Ok(Message::Notification(note)) if note.method != "exit" => server.note(&note),
                Ok(Message::Response(_)) => {}
                _ => return Err("the editor left without asking the server to shut down".to_owned()),
            }
        }
    })
}

fn capabilities() -> Value {
    const WHOLE_TEXT: u8 = 1;
    json!({
        "textDocumentSync": { "openClose": true, "change": WHOLE_TEXT, "save": true },
        "codeActionProvider": true,
        "completionProvider": { "triggerCharacters": ["(", "$"] },
        "definitionProvider": true,
        "documentFormattingProvider": true,
        "documentSymbolProvider": true,
        "hoverProvider": true,
        "referencesProvider": true,
        "renameProvider": true,
        "workspaceSymbolProvider": true,
    })
}

struct Server<'a> {
    connection: &'a Connection,
    services: &'a Services<'a>,
    workspace: Workspace,
    publisher: Publisher,
}

impl<'a> Server<'a> {
    fn note(&mut self, Notification { method, params }: &Notification) {
        let (document, changes) = (&params["textDocument"], params["contentChanges"].as_array());
        let text = changes.and_then(|changes| changes.last()).unwrap_or(document)["text"].as_str();
        match (method.as_str(), document["uri"].as_str(), text) {
            ("textDocument/didOpen" | "textDocument/didChange", Some(uri), Some(text)) => {
                self.workspace.set_text(uri, text);
            }
            ("textDocument/didClose", Some(uri), _) => self.workspace.close(uri),
            ("textDocument/didSave" | "workspace/didChangeWatchedFiles", ..) => self.workspace.look_again(),
            _ => return,
        }
        self.publisher.start_over(&self.workspace);
    }

    /// Checks one more description. Returns whether there was any work left.
    fn publish_next(&mut self) -> bool {
        let Some(changes) = self.publisher.step(&mut self.workspace) else { return false };
        for params in changes {
            send(self.connection, Notification::new("textDocument/publishDiagnostics".to_owned(), params));
        }
        true
    }

    fn respond<'s>(&mut self, Request { id, method, params }: Request, scope: &'s Scope<'s, 'a>) {
        let (connection, services) = (self.connection, self.services);
        let reply = move |answer: Answer| match answer {
            Ok(result) => send(connection, Response::new_ok(id, result)),
            Err(Refusal(code, message)) => send(connection, Response::new_err(id, code as i32, message)),
        };
        if method != "textDocument/hover" {
            return reply(self.answer(&method, &params));
        }
        // A hover may wait for the solver, and typing mustn't.
        let place = self.place(&params, &params["position"]);
        let answer = move || reply(place.map(|place| hover::hover(&place, services)));
        let _ = thread::Builder::new().stack_size(PROOF_STACK_BYTES).spawn_scoped(scope, answer);
    }

    fn answer(&mut self, method: &str, params: &Value) -> Answer {
        let (services, position) = (self.services, &params["position"]);
        let start = json!({ "line": 0, "character": 0 });
        Ok(match method {
            "textDocument/completion" => complete::complete(&self.place(params, position)?, services.manual),
            "textDocument/definition" => navigate::definitions(&self.place(params, position)?),
            "textDocument/references" => {
                let with_definitions = params["context"]["includeDeclaration"] == true;
                navigate::references(&self.place(params, position)?, with_definitions)
            }
            "textDocument/rename" => {
                let name = params["newName"].as_str().ok_or_else(|| invalid("there is no `newName`"))?;
                rename::rename(&self.place(params, position)?, name)
                    .map_err(|reason| Refusal(ErrorCode::RequestFailed, reason))?
            }
            "textDocument/codeAction" => {
                let [first, last] = ["start", "end"].map(|end| self.place(params, &params["range"][end]));
                diagnostics::fixes(&first?, last?.offset)
            }
            "textDocument/documentSymbol" => navigate::symbols(&self.place(params, &start)?.file),
            "textDocument/formatting" => self.place(params, &start)?.file.formatting(),
            "workspace/symbol" => {
                navigate::search(&self.workspace.projects(), params["query"].as_str().unwrap_or(""))
            }
            _ => return Err(Refusal(ErrorCode::MethodNotFound, format!("`{method}` isn't supported"))),
        })
    }

    fn place(&mut self, params: &Value, position: &Value) -> Result<Place, Refusal> {
        let uri =
            params["textDocument"]["uri"].as_str().ok_or_else(|| invalid("there is no `textDocument`"))?;
        let (project, file) =
            self.workspace.find(uri).ok_or_else(|| invalid(&format!("can't read {uri}")))?;
        let offset = file.offset(position).ok_or_else(|| invalid("there is no position"))?;
        Ok(Place { project, file, offset })
    }
}

fn invalid(reason: &str) -> Refusal {
    Refusal(ErrorCode::InvalidParams, reason.to_owned())
}

/// If the editor has gone, the loop learns that when it next reads.
fn send(connection: &Connection, message: impl Into<Message>) {
    let _ = connection.sender.send(message.into());
}
