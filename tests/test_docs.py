"""The examples in the README and the manual run, and are told exactly what their comments quote."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from scripts import list_functions
from tests.checker.running import differences, run_check, run_mypy

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def program_of(page):
    """A page's Python blocks as one program, each line where it is on the page."""
    lines, is_python = [], False
    for line in page.read_text(encoding="utf-8").splitlines():
        is_fence = line.startswith("```")
        is_python = line == "```python" if is_fence else is_python
        lines.append(line if is_python and not is_fence else "")
    return "\n".join(lines) + "\n"


TORCH_PAGE = ROOT / "docs" / "pytorch.md"  # Its examples are run in tests/torch.
COMMAND_PAGE = ROOT / "docs" / "command.md"  # Its examples are several files, which tests/command checks.
WITH_EXAMPLES = [page for page in PAGES if program_of(page).strip() and page not in (TORCH_PAGE, COMMAND_PAGE)]


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs")
    paths = {page: folder / f"{page.stem.lower().replace('-', '_')}_page.py" for page in WITH_EXAMPLES}
    for page, path in paths.items():
        path.write_text(program_of(page), encoding="utf-8")
    return paths


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples_run(page, programs):
    run = subprocess.run([sys.executable, programs[page]], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


def test_examples_draw_the_quoted_messages(programs):
    messages = run_mypy(*programs.values())
    assert [difference for path in programs.values() for difference in differences(path, messages)] == []


def test_the_readme_shows_the_examples_and_their_messages():
    model, softmax = ROOT / "examples" / "first_model", ROOT / "examples" / "first_bug" / "broken.py"
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert re.search(r"(?s)```py\n(.*?)```", readme)[1] in (model / "broken.py").read_text(encoding="utf-8")
    quoted = re.findall(r"(?m)^broken\.py:(\d+): (error|note): (.*)$", readme)
    messages = [*run_check("broken.py", cwd=model), *run_mypy(softmax)]
    assert quoted == [(str(message.line), message.severity, message.text) for message in messages]
    assert len(quoted) == 6


def test_torch_examples_draw_the_quoted_messages(tmp_path):
    path = tmp_path / "pytorch_page.py"
    path.write_text(program_of(TORCH_PAGE), encoding="utf-8")
    assert differences(path, run_check(path)) == []


def test_the_torch_page_shows_the_first_model_and_its_messages():
    folder, page = ROOT / "examples" / "first_model", TORCH_PAGE.read_text(encoding="utf-8")
    quoted = re.findall(r"(?m)^broken\.py:(\d+): (error|note): (.*)$", page)
    assert quoted == [(str(found.line), found.severity, found.text) for found in run_check("broken.py", cwd=folder)]
    assert quoted
    assert run_check("repaired.py", cwd=folder) == []


@pytest.mark.parametrize("page", list_functions.PAGES, ids=lambda page: page.name)
def test_lists_of_functions_are_current(page):
    assert page.read_text(encoding="utf-8") == list_functions.render(page), "run python scripts/list_functions.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)$", linked.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
