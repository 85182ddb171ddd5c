// Starts `isel lsp` for .isel files.

const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const server = { command: workspace.getConfiguration("isel").get("path"), args: ["lsp"] };
  client = new LanguageClient("isel", "isel", server, {
    documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "isel" })),
    synchronize: { fileEvents: workspace.createFileSystemWatcher("**/*.isel") },
  });
  return client.start();
};

exports.deactivate = () => client?.stop();
