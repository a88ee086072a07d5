"""What holds of any run of the engine: unknowns have reasons, budgets give no errors, and order does not matter."""

import itertools

import pytest

from tests.engine.marked import check, marks, observation_at, programs_in, verify, write
from typedtensor.engine import checker, entry_points
from typedtensor.engine.run import Budget
from typedtensor.source.project import Project


def reasons_at_mark(folder, program):
    paths = write(folder, program)
    results, errors = check(folder, paths)
    assert errors == []
    ((_, line),) = marks(paths, r"# (why)")
    return [(reason.kind, reason.name) for reason in observation_at(results[paths[0]], line).reasons]


@pytest.mark.parametrize(
    ("program", "reason"),
    [
        ("def f(x):\n    y = x.T + 1\n    return y @ ones(3)  # why", ("parameter", "x of f")),
        ("data = np.load('file.npy')\ndata[0] * 2  # why", ("load", "numpy.load")),
        ("x = np.random.rand(5)\nnp.unique(x) + 1  # why", ("expression", "np.unique(x)")),
        ("np.no_such_function(zeros(2)) + 1  # why", ("no-rule", "numpy.no_such_function")),
        ("class A:\n    def f(self):\n        return self.w + ones(2)  # why", ("attribute", "A.w")),
        ("def f(x): ...\nf(zeros(2)) + ones(2)  # why", ("return", "f")),
    ],
)
def test_an_unknown_carries_its_reason(program, reason, tmp_path):
    assert reasons_at_mark(tmp_path, program) == [reason]


def test_a_call_tree_too_large_to_follow_is_unknown_and_the_rest_is_checked(tmp_path):
    levels = [f"def f{k}(log, x):\n    f{k + 1}(log, x)\n    return f{k + 1}(log, x)\n" for k in range(40)]
    program = "".join(levels) + "def f40(log, x):\n    log.append(x)\n    return x\n"
    program += "log = []\nf0(log, zeros(2))  # why\nnp.stack(log)[2**39]\nzeros(2) + ones(3)\n"
    (path,) = write(tmp_path, program)
    results, errors = check(tmp_path, [path])
    ((_, line),) = marks([path], r"# (why)")
    assert [reason[:2] for reason in observation_at(results[path], line).reasons] == [("budget", "f0")]
    assert [error.place.line for error in errors] == [line + 2]


def test_equal_calls_without_effects_are_worked_out_once(tmp_path):
    levels = [f"def f{k}(x):\n    return f{k + 1}(x) + f{k + 1}(x)\n" for k in range(40)]
    program = "".join(levels) + "def f40(x):\n    return x.T\nf0(zeros((2, 3))) @ ones(3)\n"
    _, errors = check(tmp_path, write(tmp_path, program))
    assert [error.message for error in errors] == ["Cannot multiply (3, 2) @ (3,): inner sizes 2 and 3 differ"]


@pytest.mark.parametrize("steps", [0, 6])
@pytest.mark.parametrize("topic", ["mutation", "rebinding", "iterators", "guards", "calls"])
def test_a_spent_budget_gives_no_error_and_no_wrong_shape(topic, steps, tmp_path, monkeypatch):
    for name, budget in list(vars(entry_points).items()):
        if isinstance(budget, Budget):
            small = budget._replace(start=steps, least=steps, reward=0, most=steps)
            monkeypatch.setattr(entry_points, name, small)
            monkeypatch.setattr(checker, name, small, raising=False)
    correct = [text for text in programs_in(topic).values() if "# error" not in text]
    for number, program in enumerate(correct):
        (folder := tmp_path.resolve() / str(number)).mkdir()
        verify(folder, program.replace("  # (", "  # was ("))


def test_the_result_of_a_file_does_not_depend_on_the_order_of_checks(tmp_path):
    program = """
        import shared, user
        shared.SIZES.append(3)
        shared.Layer.width = 5
        shared.make() + ones(4)
        user.apply(zeros(7))
        # file shared.py
        SIZES = [2]
        class Layer:
            width = 2
        def make():
            return zeros(SIZES)
        def flatten(x):
            x.shape = (-1,)
        # file user.py
        import shared
        table = shared.make()
        shared.flatten(zeros((2, 2)))
        def apply(x):
            return x + zeros(shared.Layer.width) + table
    """
    paths = write(tmp_path, program)
    first, *others = (check(tmp_path, order) for order in itertools.permutations(paths))
    assert first[1]
    assert all(other == first for other in others)


def test_the_transpose_of_an_unknown_array_is_taken_for_an_array(tmp_path):
    (path,) = write(tmp_path, "data = np.load('file.npy')\ndata.T  # here")
    ((_, line),) = marks([path], r"# (here)")
    (value,) = observation_at(check(tmp_path, [path])[0][path], line).values
    assert value.hint == "array"


def test_a_file_that_is_reached_through_another_is_not_released(tmp_path):
    (tmp_path / "a.py").write_text("import b\nclass A:\n    def f(self): return 1\ndef g(x): return b.make(x)\n")
    (tmp_path / "b.py").write_text("from a import A\ndef make(x) -> A: return x.load()\ndef h(x): make(x).f()\n")
    project = Project()
    engine = checker.Engine(project)
    for name in ("a.py", "b.py"):
        assert engine.check(project.file(tmp_path / name)).faults == []
        engine.release(project.file(tmp_path / name))
