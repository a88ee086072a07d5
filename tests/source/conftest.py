import pytest

from typedtensor.source.environment import Environment
from typedtensor.source.project import Project


class Tree:
    """A project in `app`, and an environment whose only folder is `site-packages`."""

    def __init__(self, folder):
        self.folder = folder
        self.write({"app/pyproject.toml": ""})

    def write(self, files):
        for name, text in (files if isinstance(files, dict) else dict.fromkeys(files.split(), "")).items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")

    def project(self, *targets):
        site = str(self.folder / "site-packages")
        return Project([str(self.folder / target) for target in targets], Environment((site,)))

    def find(self, name, importer, level=0, project=None):
        project = project or self.project()
        found = project.find(name, project.file(self.folder / importer), level)
        return found and self.folder.joinpath(found.path).relative_to(self.folder).as_posix()


@pytest.fixture
def tree(tmp_path):
    return Tree(tmp_path / "my files")
