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
