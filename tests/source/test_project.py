"""Which file an import finds."""

import os
import random
import sys
from importlib.machinery import PathFinder

import pytest

from typedtensor.source.environment import InterpreterError, environment_of


@pytest.mark.parametrize(
    ("files", "importer", "name", "expected"),
    [
        ("app/a/net.py app/b/net.py", "app/b/train.py", "net", "app/b/net.py"),
        ("app/a/net.py", "app/b/train.py", "net", None),
        ("app/src/pkg/__init__.py app/src/pkg/net.py", "app/tests/unit/test_a.py", "pkg.net", "app/src/pkg/net.py"),
        ("app/pkg/__init__.py app/tests/__init__.py", "app/tests/test_a.py", "pkg", "app/pkg/__init__.py"),
        ("app/models/deep/net.py", "app/scripts/train.py", "models.deep.net", "app/models/deep/net.py"),
        ("app/space/a.py site-packages/space/b.py", "app/main.py", "space.b", "site-packages/space/b.py"),
        ("app/lib/a.py site-packages/lib/__init__.py", "app/main.py", "lib", "site-packages/lib/__init__.py"),
        ("app/lib.py site-packages/lib/__init__.py", "app/main.py", "lib", "app/lib.py"),
        ("app/lib.py site-packages/lib.py", "app/scripts/main.py", "lib", "site-packages/lib.py"),
        ("app/random.py", "app/main.py", "random", "app/random.py"),
        ("app/random.py", "app/scripts/main.py", "random", None),
        ("app/random/a.py", "app/main.py", "random", None),
        ("app/sys.py", "app/main.py", "sys", None),
        ("app/pkg/__init__.py app/pkg/lib.py", "app/pkg/a.py", "lib", None),
        ("app/net.py app/net.pyi", "app/main.py", "net", "app/net.py"),
        ("app/net.pyi app/net.abi3.so", "app/main.py", "net", "app/net.pyi"),
        ("app/net.abi3.so site-packages/net.py", "app/main.py", "net", None),
        ("app/__init__.py app/net.py", "app/train.py", "net", "app/net.py"),
        ("outside.py", "app/main.py", "outside", None),
    ],
)
def test_absolute_imports(tree, files, importer, name, expected):
    tree.write(f"{files} {importer}")
    assert tree.find(name, importer) == expected


def test_python_agrees_on_random_layouts(tree):
    draw = random.Random(0)
    for number in range(60):
        name = f"m{number}"
        forms = (f"{name}.py", f"{name}/__init__.py", f"{name}/sub.py", f"{name}/sub/__init__.py", f"{name}/sub/a.py")
        tree.write({f"{top}/{form}": "" for top in ("app", "site-packages") for form in forms if draw.random() < 0.3})
    project = tree.project()
    for number in range(60):
        folders = [str(tree.folder / top) for top in ("app", "site-packages")]
        for parts in ([f"m{number}"], [f"m{number}", "sub"]):
            spec = PathFinder.find_spec(parts[-1], folders)
            folders = (
                list(getattr(spec.submodule_search_locations, "_path", spec.submodule_search_locations) or [])
                if spec
                else []
            )
            found = project.find(".".join(parts), project.file(tree.folder / "app/main.py"))
            assert (found and (found.path, list(found.folders))) == (spec and (spec.origin or folders[0], folders))


def test_relative_imports_and_names(tree):
    tree.write("app/pkg/__init__.py app/pkg/a.py app/pkg/plain/b.py app/pkg/plain/c.py")
    assert tree.find("a", "app/pkg/plain/b.py", 2) == tree.find("a", "app/pkg/__init__.py", 1) == "app/pkg/a.py"
    assert tree.find("", "app/pkg/plain/b.py", 2) == "app/pkg/__init__.py"
    project = tree.project()
    file = project.file(tree.folder / "app/pkg/plain/b.py")
    plain = project.find("", file, 1)
    assert (file.name, plain.name, plain.is_package, plain.tree.body) == ("pkg.plain.b", "pkg.plain", True, [])
    assert project.submodule(plain, "b") is file is project.find("pkg.plain.b", file)


def test_a_script_in_a_package_finds_its_neighbours(tree):
    tree.write({"app/pkg/__init__.py": "", "app/pkg/net.py": "", "app/pkg/run.py": "if __name__ == '__main__': pass"})
    assert tree.find("net", "app/pkg/run.py") == "app/pkg/net.py"


def test_a_script_below_a_package_shadows_what_is_installed(tree):
    tree.write("app/pkg/__init__.py app/pkg/examples/datasets.py site-packages/datasets.py")
    tree.write({"app/pkg/examples/run.py": "if __name__ == '__main__': pass"})
    assert tree.find("datasets", "app/pkg/examples/run.py") == "app/pkg/examples/datasets.py"


def test_a_library_that_is_not_installed_is_not_mistaken_for_a_folder(tree):
    tree.write("app/examples/torch/train.py app/torch.py")
    project = tree.project()
    project.assume_installed(["torch"])
    assert tree.find("torch", "app/examples/torch/train.py", project=project) is None
    assert tree.find("torch", "app/main.py", project=project) == "app/torch.py"


@pytest.mark.parametrize(
    "edit",
    [
        "sys.path.append(str(Path(__file__).parent.parent / 'vendor' / 'code'))",
        "sys.path.insert(0, str(Path(__file__).resolve().parents[1].joinpath('vendor/code')))",
        "sys.path.append(os.path.join(os.path.dirname(os.path.abspath(__file__)), os.pardir, 'vendor', 'code'))",
        "import os.path as osp\nHERE = osp.dirname(__file__)\nsys.path.insert(1, osp.join(HERE, '../vendor/code'))",
        "from os.path import dirname\nsys.path += [dirname(dirname(__file__)) + '/vendor/code']",
        "TOP: Path = pathlib.Path(__file__).parent / '..'\nif TOP:\n    sys.path.extend([f'{TOP}/vendor/code'])",
        "sys.path = [os.path.split(__file__)[0] + '/../vendor/code'] + sys.path",
        "from sys import path\npath.append('../vendor/code')",
        "sys.path[:0] = [(Path.cwd().parent / 'vendor/code').as_posix()]",
    ],
)
def test_edits_of_the_search_path(tree, edit):
    tree.write({"app/vendor/code/net.py": "", "app/scripts/run.py": f"import os, sys\n{edit}\n"})
    assert tree.find("net", "app/scripts/run.py") == "app/vendor/code/net.py"


@pytest.mark.parametrize(("call", "expected"), [("insert(0, ", "app/other/net.py"), ("append(", "app/net.py")])
def test_only_an_inserted_folder_comes_first(tree, call, expected):
    tree.write({"app/other/net.py": "", "app/net.py": "", "app/run.py": f"import sys\nsys.path.{call}'other')"})
    assert tree.find("net", "app/run.py") == expected


@pytest.mark.parametrize(
    ("hook", "text"),
    [
        ("__editable___pkg_1_0_finder.py", "MAPPING: dict[str, str] = {{'pkg': {folder!r}}}"),
        ("_editable_impl_pkg.py", "F.install()\nF.map_module('pkg', {init!r})"),
    ],
)
def test_an_editable_install_with_an_import_hook(tree, hook, text):
    init = tree.folder / "elsewhere/code/__init__.py"
    tree.write({init: "", f"site-packages/{hook}": text.format(folder=str(init.parent), init=str(init))})
    assert tree.find("pkg", "app/main.py") == "elsewhere/code/__init__.py"


def test_an_installed_package_is_the_users_once_it_is_asked_for(tree):
    tree.write("site-packages/a/__init__.py site-packages/a/part/__init__.py site-packages/b.py app/main.py")
    project = tree.project("site-packages/a/part")
    paths = ("site-packages/a/__init__.py", "site-packages/b.py", "app/main.py")
    assert [project.file(tree.folder / path).is_installed for path in paths] == [False, True, False]


def test_unsaved_text_and_forgetting(tree):
    tree.write({"app/net.py": "saved", "app/net.pyi": "stub"})
    project, net = tree.project(), str(tree.folder / "app/net.py")
    assert (project.file(net).text, project.file(net).stub.text) == ("saved", "stub")
    assert tree.find("new", "app/net.py", project=project) is None
    project.set_text(net, "\ufeffun\r\nsaved")
    project.set_text(str(tree.folder / "app/new.py"), "")
    assert (project.file(net).text, tree.find("new", "app/net.py", project=project)) == ("un\nsaved", "app/new.py")
    project.forget(net)
    assert project.file(net).text == "saved"


def test_another_interpreter_is_asked_for_its_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    folders = environment_of(sys.executable).folders
    assert folders[0] == str(tmp_path) and os.path.dirname(os.__file__) not in folders
    with pytest.raises(InterpreterError, match="cannot run"):
        environment_of(str(tmp_path / "python"))
