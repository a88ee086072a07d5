// One `typedtensor server` process, and the client that talks to it.

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");
const { findProblem, processOptions } = require("./interpreter");

/**
 * @typedef {object} Plan
 * @property {string} python
 * @property {vscode.WorkspaceFolder | undefined} folder Undefined in a window without one.
 * @property {boolean} takesEveryFile Whether files outside the folder also go to this server.
 */

/**
 * Resolves to the client, or to undefined once the user has been told why there is none.
 * @param {Plan} plan
 * @param {vscode.LogOutputChannel} log
 */
async function startServer({ python, folder, takesEveryFile }, log) {
  const cwd = folder?.uri.fsPath;
  const problem = await findProblem(python, cwd);
  if (problem) {
    log.error(problem);
    void offerRemedies(problem, folder); // Not awaited: a notification may stay open for ever.
    return undefined;
  }
  log.info(`Starting ${python} -m typedtensor server in ${cwd ?? "a window without a folder"}`);
  const pattern = takesEveryFile ? undefined : { baseUri: folder.uri.toString(), pattern: "**/*" };
  const client = new LanguageClient(
    "typedtensor",
    { command: python, args: ["-m", "typedtensor", "server"], options: processOptions(cwd) },
    {
      documentSelector: [{ scheme: "file", language: "python", pattern }],
      workspaceFolder: folder,
      outputChannel: log,
    },
  );
  // A client whose start fails tells the user and tries again by itself, so it is kept, to be stopped later.
  await client.start().catch((error) => log.error(error));
  return client;
}

async function offerRemedies(problem, folder) {
  const [retry, turnOff] = ["Try Again", "Turn Off for This Folder"];
  const choice = await vscode.window.showWarningMessage(problem, retry, ...(folder ? [turnOff] : []));
  if (choice === retry) {
    await vscode.commands.executeCommand("typedtensor.restart");
  } else if (choice === turnOff) {
    const settings = vscode.workspace.getConfiguration("typedtensor", folder);
    await settings.update("enable", false, vscode.ConfigurationTarget.WorkspaceFolder);
  }
}

module.exports = { startServer };
