"""An engine that is dropped leaves nothing behind."""

import gc
import weakref

from typedtensor.engine.checker import Engine
from typedtensor.source.project import Project


def test_the_rows_memory_of_a_callback_does_not_keep_the_engine(tmp_path):
    path = tmp_path / "program.py"
    path.write_text("import numpy as np\nnp.apply_along_axis(lambda row: row[:2], 1, np.ones((4, 3))) + np.ones(3)\n")
    project = Project()
    engine = Engine(project)
    assert len(engine.check(project.file(path)).failures) == 1
    left = weakref.ref(engine)
    del engine
    gc.collect()
    assert left() is None


def test_the_search_for_changed_settings_keeps_no_syntax_tree(tmp_path):
    source = "import numpy as np\nSIZE = 0\ndef use():\n    return np.zeros(SIZE) + np.ones(4)"
    (tmp_path / "library.py").write_text(source)
    (tmp_path / "main.py").write_text("import library\nlibrary.SIZE = 4")
    project = Project()
    assert Engine(project).check(project.file(tmp_path / "library.py")).failures == []
    assert project.file(tmp_path / "main.py").parsed_size == 0
