const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { test } = require("node:test");
const { VENV_PYTHON, chooseInterpreter, findProblem } = require("../src/interpreter");

/** A folder with an empty .venv, whose name a shell or a replacement pattern would misread. */
function projectWithVenv(context) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "my $& project "));
  context.after(() => fs.rmSync(folder, { recursive: true }));
  execFileSync(process.env.PYTHON ?? "python3", ["-m", "venv", "--without-pip", path.join(folder, ".venv")]);
  return { folder, python: path.join(folder, VENV_PYTHON) };
}

function write(file, text = "") {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text);
}

test("the selection comes first, then the setting, the .venv and PATH", (context) => {
  const { folder, python } = projectWithVenv(context);
  assert.equal(chooseInterpreter({ selected: "/selected", setting: "python3.13", folder }), "/selected");
  assert.equal(chooseInterpreter({ setting: "python3.13", folder }), "python3.13");
  assert.equal(chooseInterpreter({ setting: "", folder }), python);
  assert.equal(chooseInterpreter({ folder: path.join(folder, "src") }), "python");
  assert.equal(chooseInterpreter({}), "python");
});

test("a path in the setting may start at the folder or at home", () => {
  const folder = path.resolve("/my $& project");
  for (const setting of ["env/python", "./env/python", "${workspaceFolder}/env/python"]) {
    assert.equal(chooseInterpreter({ setting, folder }), path.join(folder, "env", "python"));
  }
  assert.equal(chooseInterpreter({ setting: "~/env/python", folder }), path.join(os.homedir(), "env", "python"));
});

test("each missing part is named, and the folder's own modules are not run", async (context) => {
  const { folder, python } = projectWithVenv(context);
  const printPackages = "import sysconfig; print(sysconfig.get_path('purelib'))";
  const packages = execFileSync(python, ["-c", printPackages], { encoding: "utf8" }).trim();
  write(path.join(folder, "typedtensor.py"), "raise SystemExit('this file was run')");

  assert.match(await findProblem(path.join(folder, "absent"), folder), /absent: not found\. Select an interpreter/);
  assert.match(await findProblem(python, folder), /^typedtensor is not installed .*pip install ".*\[server\]"/);
  write(path.join(packages, "typedtensor", "server.py"));
  assert.match(await findProblem(python, folder), /^typedtensor's "server" extra is not installed/);
  write(path.join(packages, "pygls", "lsp", "server.py"), "raise OSError('damaged')");
  assert.match(await findProblem(python, folder), /: OSError: damaged\./);
  write(path.join(packages, "pygls", "lsp", "server.py"));
  assert.equal(await findProblem(python, folder), undefined);
});
