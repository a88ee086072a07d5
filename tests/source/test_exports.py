"""Which names a star import may bind. A module that cannot bind one need not be loaded to look it up."""

import pytest

from typedtensor.source.exports import Exports
from typedtensor.source.project import Project

FILES = {
    "__init__.py": "# Without any warranty.\nfrom .listed import *\nfrom .plain import *\nsize = len('a')\n",
    "listed.py": "class Net: ...\nhidden = 1\n__all__ = [\n    'Net',\n]\n",
    "plain.py": "from . import *\nimport math\ndef make(): return max(1, 2)\n",
    "grown.py": "__all__ = ['first']\nfirst = second = 1\n__all__ += ['second']\n",
    "foreign.py": "from numpy import *\n",
}


@pytest.mark.parametrize(
    ("file", "bound", "unbound"),
    [
        ("__init__.py", "Net make math size grown", "any len max hidden"),
        ("listed.py", "Net", "hidden"),
        ("grown.py", "first second", "third"),
        ("foreign.py", "zeros", ""),
    ],
)
def test_names(tmp_path, file, bound, unbound):
    (tmp_path / "models").mkdir()
    for name, text in FILES.items():
        (tmp_path / "models" / name).write_text(text)
    project = Project([str(tmp_path)])
    exports, source = Exports(project), project.file(tmp_path / "models" / file)
    assert [name for name in f"{bound} {unbound}".split() if exports.may_have(source, name)] == bound.split()
