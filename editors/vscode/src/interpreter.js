// Which Python runs a folder's server, and whether it can.

const { execFile } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");

const VENV_PYTHON = process.platform === "win32" ? ".venv/Scripts/python.exe" : ".venv/bin/python";
const IMPORT_SECONDS = 60;

/**
 * The first of: the Python extension's selection, the setting, the folder's .venv, and `python` on PATH.
 * @param {{selected?: string, setting?: string, folder?: string}} sources
 */
function chooseInterpreter({ selected, setting, folder }) {
  if (selected) return selected;
  if (setting) return expandSetting(setting, folder ?? os.homedir());
  const inVenv = folder && path.join(folder, VENV_PYTHON);
  return inVenv && fs.existsSync(inVenv) ? inVenv : "python";
}

/** VS Code expands nothing in an extension's settings. A bare command is left to be found on PATH. */
function expandSetting(setting, folder) {
  const expanded = setting.replace(/^~(?=[/\\])/, () => os.homedir()).replace("${workspaceFolder}", () => folder);
  return path.basename(expanded) === expanded ? expanded : path.resolve(folder, expanded);
}

/** How Python is started in a folder. Without PYTHONSAFEPATH it would import, and so run, a `typing.py` there. */
function processOptions(folder) {
  return { cwd: folder, env: { ...process.env, PYTHONSAFEPATH: "1" } };
}

/** Resolves to a message that says why this Python cannot run the server, or to undefined if it can. */
function findProblem(python, folder) {
  const options = { ...processOptions(folder), timeout: IMPORT_SECONDS * 1000 };
  return new Promise((resolve) => {
    execFile(python, ["-c", "import typedtensor.server, pygls.lsp.server"], options, (error, _, stderr) =>
      resolve(error ? describeFailure(python, error, stderr) : undefined),
    );
  });
}

function describeFailure(python, error, stderr) {
  const lastLine = stderr.trim().split(/\r?\n/).at(-1);
  const missing = /^ModuleNotFoundError: No module named '([\w.]+)'/.exec(lastLine)?.[1];
  if (missing) {
    const what = missing === "typedtensor" ? "typedtensor" : `typedtensor's "server" extra`;
    return (
      `${what} is not installed for ${python}. In that environment, run: ` +
      `pip install "path/to/typedtensor[server]", with the path of a clone. The package on PyPI is unrelated.`
    );
  }
  const cause = error.killed ? `no answer in ${IMPORT_SECONDS} seconds` : lastLine || error.code;
  return (
    `typedtensor cannot run ${python}: ${cause === "ENOENT" ? "not found" : cause}. ` +
    `Select an interpreter in the Python extension or, without that extension, set "typedtensor.interpreter".`
  );
}

module.exports = { VENV_PYTHON, chooseInterpreter, findProblem, processOptions };
