// Keeps one server running for each workspace folder, on that folder's current interpreter.
// VS Code does not activate this in an untrusted workspace: see `capabilities` in package.json.

const vscode = require("vscode");
const { VENV_PYTHON, chooseInterpreter } = require("./interpreter");
const { startServer } = require("./server");

/** Clients by their plan as JSON. A plan whose Python cannot run the server has undefined, so it is reported once. */
const clients = new Map();
let lastUpdate = Promise.resolve();
let log;

function activate(context) {
  log = vscode.window.createOutputChannel("typedtensor", { log: true });
  const venvs = vscode.workspace.createFileSystemWatcher(`**/{.venv,${VENV_PYTHON}}`, false, true, false);
  let environments;

  /** The Python extension's API for environments, if it is installed. It can be installed at any time. */
  async function pythonEnvironments() {
    if (!environments) {
      try {
        environments = (await vscode.extensions.getExtension("ms-python.python")?.activate())?.environments;
      } catch (error) {
        log.warn(`The Python extension did not start: ${error}`);
      }
      environments?.onDidChangeActiveEnvironmentPath(update, undefined, context.subscriptions);
    }
    return environments;
  }

  function update() {
    return enqueue(async () => runOnly(await planServers(await pythonEnvironments())));
  }

  context.subscriptions.push(
    log,
    venvs,
    venvs.onDidCreate(update),
    venvs.onDidDelete(update),
    vscode.extensions.onDidChange(update),
    vscode.workspace.onDidChangeWorkspaceFolders(update),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("typedtensor") && update()),
    vscode.commands.registerCommand("typedtensor.restart", () => stopAll().then(update)),
  );
  void update();
}

/** Updates run one at a time, or two quick changes could each start a server for the same folder. */
function enqueue(step) {
  lastUpdate = lastUpdate.then(step).catch((error) => log.error(error));
  return lastUpdate;
}

/** A folder inside another belongs to the outer one's server, or its files would get every hint twice. */
async function planServers(environments) {
  const enabled = (folder) => vscode.workspace.getConfiguration("typedtensor", folder).get("enable");
  const open = vscode.workspace.workspaceFolders ?? [];
  const local = open.filter((folder) => folder.uri.scheme === "file" && enabled(folder));
  const contains = (outer, inner) => outer !== inner && inner.uri.path.startsWith(outer.uri.path.replace(/\/?$/, "/"));
  const outermost = local.filter((inner) => !local.some((outer) => contains(outer, inner)));
  return Promise.all(
    (open.length ? outermost : [undefined].filter(enabled)).map(async (folder) => ({
      python: await interpreterOf(folder, environments),
      folder,
      takesEveryFile: open.length <= 1,
    })),
  );
}

async function interpreterOf(folder, environments) {
  const selected = await environments?.resolveEnvironment(environments.getActiveEnvironmentPath(folder?.uri));
  return chooseInterpreter({
    selected: selected?.executable.uri?.fsPath,
    setting: vscode.workspace.getConfiguration("typedtensor", folder).get("interpreter"),
    folder: folder?.uri.fsPath,
  });
}

/** Stop the servers that are not among these plans, and start those that are new. */
async function runOnly(plans) {
  const wanted = new Map(plans.map((plan) => [JSON.stringify({ ...plan, folder: plan.folder?.uri.path }), plan]));
  for (const [key, client] of clients) {
    if (!wanted.has(key)) {
      clients.delete(key);
      await client?.dispose().catch((error) => log.warn(`The server did not stop in good order: ${error}`));
    }
  }
  for (const [key, plan] of wanted) {
    if (!clients.has(key)) clients.set(key, await startServer(plan, log));
  }
}

function stopAll() {
  return enqueue(() => runOnly([]));
}

module.exports = { activate, deactivate: stopAll };
