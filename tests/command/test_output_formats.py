"""The forms in which `check` writes its errors for other programs."""

import json

import pytest

from typedtensor.command import formats
from typedtensor.command.messages import FAULT, REFUSED_CALL, UNREADABLE, Message
from typedtensor.command.settings import OUTPUT_FORMATS
from typedtensor.engine.results import CODES

NAME = "my models/a,b%.py"
SOURCE = """
    import numpy as np
    def f(x):
        return (x
            @ np.ones(4))
    y = "é😀", f(np.ones(3))
"""
ERROR = "Cannot multiply (3,) @ (4,): inner sizes 3 and 4 differ"


@pytest.fixture
def broken(project, monkeypatch):
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)
    project.write(NAME, SOURCE)
    return project


@pytest.fixture
def notebook(project):
    code = {"cell_type": "code", "source": "import numpy as np\nnp.ones(3) @ np.ones(4)"}
    project.write("n.ipynb", json.dumps({"nbformat": 4, "cells": [{"cell_type": "markdown", "source": ""}, code]}))
    return project


def written(project, form):
    return project.run("check", "--output-format", form).output


def test_json(broken):
    (error,) = json.loads(written(broken, "json"))
    place = {"path": error["path"], "cell": None, "line": 5, "column": 11, "end_line": 5, "end_column": 24}
    inner = place | {"line": 3, "column": 13, "end_line": 4, "end_column": 21, "message": "in f, at x..."}
    assert error == place | {"message": ERROR, "code": "shape", "notes": [inner]}
    assert error["path"].replace("\\", "/") == NAME


def test_github(broken, monkeypatch):
    command, totals = written(broken, "github").replace("\\", "/").splitlines()
    assert command == (
        "::error title=typedtensor (shape),file=my models/a%2Cb%25.py,line=5,endLine=5,col=11,endColumn=24::"
        f"my models/a,b%25.py:5: {ERROR}%0Amy models/a,b%25.py:3: note: in f, at x..."
    )
    assert totals.startswith("Found 1 error")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(broken.folder))
    monkeypatch.chdir("my models")
    assert ",file=my models/a%2Cb%25.py," in written(broken, "github")


def test_text_cannot_start_a_workflow_command():
    (command,) = formats.as_github([Message("a\n::b.py", 1, "x\r\n::stop-commands::y\x1b", "shape")])
    assert command == (
        "::error title=typedtensor (shape),file=a%0A%3A%3Ab.py,line=1::a%0A::b.py:1: x%0D%0A::stop-commands::y\\x1b\n"
    )


def test_sarif(broken):
    log = json.loads(written(broken, "sarif"))
    (run,) = log["runs"]
    (result,) = run["results"]
    assert (log["version"], run["columnKind"]) == ("2.1.0", "unicodeCodePoints")
    assert run["originalUriBaseIds"]["SRCROOT"]["uri"] == broken.folder.as_uri() + "/"
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"] == "shape"
    assert result["message"] == {"text": ERROR}
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20models/a%2Cb%25.py", "uriBaseId": "SRCROOT"},
        "region": {"startLine": 5, "startColumn": 11, "endLine": 5, "endColumn": 24},
    }
    (related,) = result["relatedLocations"]
    assert (related["message"]["text"], related["physicalLocation"]["region"]["startLine"]) == ("in f, at x...", 3)


def test_sarif_has_every_code_and_keeps_text_as_text():
    errors = [Message("a.py", 1, "f[i](0) + {0}", code) for code in (*CODES, FAULT, REFUSED_CALL, UNREADABLE)]
    (run,) = json.loads("".join(formats.as_sarif(errors)))["runs"]
    assert len(run["tool"]["driver"]["rules"]) == len(errors)
    assert run["results"][0]["message"]["text"] == r"f\[i\](0) + {{0}}"


def test_a_notebook(notebook):
    (error,) = json.loads(written(notebook, "json"))
    assert [error[key] for key in ("cell", "line", "column", "end_line", "end_column")] == [2, 2, 1, 2, 24]
    assert f",file=n.ipynb::n.ipynb:cell_2:2: {ERROR}\n" in written(notebook, "github")
    (result,) = json.loads(written(notebook, "sarif"))["runs"][0]["results"]
    assert result["message"]["text"] == f"Cell 2, line 2: {ERROR}"
    assert result["locations"][0]["physicalLocation"]["region"] == {"startLine": 1}


@pytest.mark.parametrize("form", OUTPUT_FORMATS)
def test_exit_statuses(project, form):
    for status, source in enumerate(["", SOURCE, "def (:"]):
        project.write("a.py", source)
        assert project.run("check", "--output-format", form).status == status


def test_the_setting(broken):
    broken.write("pyproject.toml", '[tool.typedtensor]\noutput-format = "json"\n')
    assert len(json.loads(broken.run("check").output)) == 1
    assert written(broken, "text").endswith("(checked 1 source file)\n")
    assert broken.run("shapes", "--summary").output.endswith("1 shape error\n")
    assert "must be one of text, json, github, sarif" in broken.run("check", "--output-format=xml").complaint
