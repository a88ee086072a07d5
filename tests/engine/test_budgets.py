"""Work that finds nothing new earns no more steps, and is not repeated."""

from tests.engine.marked import check, write
from typedtensor.engine.run import Run


def spent(program, folder, monkeypatch):
    """The most steps that an entry point took and was allowed, and the errors."""
    ends, finish = [], Run.finish
    monkeypatch.setattr(Run, "finish", lambda run: (ends.append((run.steps, run.limit)), finish(run)))
    _, errors = check(folder, write(folder, program))
    return max(steps for steps, _ in ends), max(limit for _, limit in ends), errors


def test_a_size_that_is_inferred_afresh_earns_once(tmp_path, monkeypatch):
    function = "def f(x):\n    n = len(x)\n    x[0] = []\n    return zeros(n) + 1\n"
    limits = [spent(function + "f(np.load('a'))\n" * count, tmp_path, monkeypatch)[1] for count in (1, 50)]
    assert limits[1] - limits[0] < 300


def test_a_costly_call_that_gives_no_shape_is_followed_once_for_like_arguments(tmp_path, monkeypatch):
    function = "def f(x):\n    print(x + ones(3))\n" + "    y = 0\n" * 1_000 + "    return np.load('a')\n"
    steps, _, errors = spent(function + "f(ones(3))\n" * 20 + "f(ones(4))\n", tmp_path, monkeypatch)
    assert steps < 3_000
    assert [error.message for error in errors] == ["Cannot broadcast (4,) + (3,): sizes 4 and 3 differ on axis -1"]


def test_layers_that_only_some_paths_make_earn_once_for_each_call(tmp_path, monkeypatch):
    program = """
        from torch import nn
        def block(kinds):
            return [nn.Linear(2, 2) if kind else nn.Conv1d(2, 2, 1) for kind in kinds]
        def stage(plan):
            return [block(kinds) if kinds else block(plan) for kinds in plan]
        def build(plans):
            stages = [stage(plan) if plan else stage(plans) for plan in plans]
    """
    rewarded, finish = [], Run.finish
    monkeypatch.setattr(Run, "finish", lambda run: (rewarded.append(len(run._rewarded)), finish(run)))
    check(tmp_path, write(tmp_path, program))
    assert 0 < max(rewarded) <= 6  # Each layer, and the arrays of its weights.
