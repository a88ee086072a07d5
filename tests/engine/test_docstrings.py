"""Shapes that docstrings state: what they add to the shapes that are shown, and the errors that rest on them."""

import subprocess
import sys

from tests.engine.marked import marks, observation_at, write
from typedtensor.engine.checker import Engine
from typedtensor.engine.diagnostics import Diagnoser
from typedtensor.engine.expression_shapes import ShapeTable
from typedtensor.engine.results import CODES
from typedtensor.shapes.dims import show
from typedtensor.source.project import Project

PROGRAM = '''
def centre(x, w=None):
    """Centre.

    Parameters
    ----------
    x : array-like of shape (n, d)
    w : ndarray of shape (d,), optional

    Returns
    -------
    ndarray of shape (n, d)
    """
    x.T  # (d, n)
    x - x.mean(axis=1)  # shape-doc
    ones(2) + ones(3)  # shape
    if w is None:
        return x
    return x @ w  # shape-doc

def load(path, count):
    """Load.

    Args:
        count (int): How many.

    Returns:
        np.ndarray: Points of shape (count, 3).
    """
    return np.load(path)

def loose(x):
    """Claims one axis.

    Parameters
    ----------
    x : array, shape (3,)

    Returns
    -------
    y : array, shape (3,)
    """
    return 2 * x  # real

def sometimes_two(x, both):
    """The second result is given on request.

    Returns
    -------
    a : array, shape (3,)
    b : array, shape (4,)
    """
    return (x, x) if both else x

def use(path, flag):
    load(path, 5)  # (5, 3)
    loose(path)  # (3,)
    loose(ones((2, 3)))  # (2, 3)
    sometimes_two(path, flag) + ones(7)

class Filter:
    """A filter.

    Parameters
    ----------
    size : int
    start : array, shape (size,)

    Attributes
    ----------
    gain : numpy.array(size, 2)
    """
    def __init__(self, size, start):
        np.eye(size) @ start  # (size,)
        self.start, self.gain = start, None

    def step(self, noise):
        """Step.

        Parameters
        ----------
        noise : np.array(size, size) or scalar
        """
        self.gain.T  # (2, size)
        if np.isscalar(noise):
            noise = noise * np.eye(len(self.start))
        noise @ self.gain  # (?, 2)
        ones((3, 3)) @ self.gain.T  # shape-doc
'''


def checked(folder, **options):
    (path,) = write(folder, PROGRAM)
    project = Project([str(folder)])
    result = Engine(project, observes=True).check(project.file(path), **options)
    assert not result.faults
    return path, result, {error.place[:2]: error.code for error in Diagnoser(project, CODES).diagnose(result.failures)}


def test_errors_that_rest_on_docstrings_have_their_own_code(tmp_path):
    path, result, errors = checked(tmp_path, reads_docstrings=True)
    assert errors == marks([path], r"# (shape.*)")
    _, plain, plain_errors = checked(tmp_path)
    assert plain_errors == marks([path], r"# (shape)$")
    assert result.observations == plain.observations


def test_docstrings_fill_in_shapes_and_real_ones_win(tmp_path):
    path, result, _ = checked(tmp_path, shows_docstrings=True)
    for (_, line), shape in marks([path], r"  # (\(.*\))$").items():
        assert [show(value.shape) for value in observation_at(result, line).values] == [shape], line
    ((_, line),) = marks([path], r"# (real)")
    array = next(array for array in ShapeTable([result]).arrays(str(path)) if array.place.line == line)
    assert (show(array.shape), list(map(show, array.seen))) == ("(...)", ["(2, 3)"])


def test_a_scalar_test_is_believed_and_a_size_is_no_array(tmp_path):
    source = '''
        def f(q, x):
            """Args:
                x: Anything."""
            n = np.size(x)
            if np.isscalar(q):
                q = np.eye(2) * q
    '''
    (path,) = write(tmp_path, source)
    project = Project([str(tmp_path)])
    result = Engine(project, observes=True).check(project.file(path), shows_docstrings=True)
    assert [show(array.shape) for array in ShapeTable([result]).arrays(str(path)) if array.is_target] == ["(2, 2)"]


def test_the_command_reads_docstrings_only_when_asked(tmp_path):
    (path,) = write(tmp_path, PROGRAM)
    command = [sys.executable, "-X", "importtime", "-m", "typedtensor", "check", path]
    plain, asked = (
        subprocess.run([*command, *flags], capture_output=True, text=True)
        for flags in ([], ["--enable-error-code=shape-doc"])
    )
    assert (plain.stdout.count("[shape-doc]"), "docstring_parser" in plain.stderr) == (0, False)
    assert (asked.stdout.count("[shape-doc]"), "docstring_parser" in asked.stderr) == (3, True)
