"""`jacobian`, `scan` and `.batched`: the shapes that the engine gives their results, which the runtime bears out."""

import re
import textwrap

import numpy as np
import pytest

from tests.engine.test_contracts import HEADER, check_program

DEFINITIONS = """
        class State(NamedTuple):
            position: Vec[L[3]]
            mass: float
        @dataclass
        class Pose:
            rotation: Mat[L[2], L[2]]
            shift: Vec[L[2]]
        @tt.unroll
        def drift(state: State, dt: float) -> State:
            return State(state.position * dt, state.mass)
        @tt.unroll
        def move(pose: Pose, point: Vec[L[2]]):
            return Pose(pose.rotation.T, pose.rotation @ point), {"first": point[0]}
        def spread(v: Vec[L[3]], scale: float):
            return np.outer(v[:2], v) * scale, v.sum()
        def total(state, x):
            return state + x, {"sum": state.sum(), "both": (state, None)}
"""
PROGRAMS = {
    "batched": """
        drift.batched(State(np.ones((5, 3)), np.ones(5)), 0.1).position  # (5, 3)
        drift.batched(State(np.ones(3), 1.0), np.ones(4)).mass  # (4,)
        move.batched(Pose(np.ones((6, 2, 2)), np.ones((6, 2))), np.ones(2))[0].rotation  # (6, 2, 2)
        move.batched(Pose(np.ones((2, 2)), np.ones(2)), np.ones((7, 2)))[1]["first"]  # (7,)
        drift.batched(State(np.ones((5, 3)), np.ones(5)), np.ones(4))  # error: sizes 5 and 4 differ
    """,
    "jacobian": """
        tt.jacobian(spread)(np.ones(3), 2.0)[0]  # (2, 3, 3)
        tt.jacobian(spread)(np.ones(3), 2.0)[1]  # (3,)
        tt.jacobian(spread, argnums=(1, 0))(np.ones(3), 2.0)[0][0]  # (2, 3)
        tt.jacobian(tt.jacobian(spread))(np.ones(3), 2.0)[1]  # (3, 3)
        tt.jacobian(spread).batched(np.ones((4, 3)), 2.0)[0]  # (4, 2, 3, 3)
        tt.jacobian(lambda v: v * v)(tt.ones((2,)))  # (2, 2)
        tt.jacobian(spread)(np.ones(3), 2.0)[0] @ np.ones(2)  # error: 3 and 2
    """,
    "scan": """
        tt.scan(total, np.zeros(3), np.ones((5, 3)))[0]  # (3,)
        tt.scan(total, np.zeros(3), np.ones((5, 3)))[1]["sum"]  # (5,)
        tt.scan(total, np.zeros(3), np.ones(5), reverse=True)[1]["both"][0]  # (5, 3)
        tt.scan(lambda s, _: (drift(s, 0.5), s), State(np.ones(3), 1.0), length=4)[1].position  # (4, 3)
        tt.scan(lambda s, x: (s, x[0] * x[1]), 0.0, (np.ones((6, 2)), np.ones(6)))[1]  # (6, 2)
        tt.scan(total, np.zeros(3), np.ones((5, 2, 3)))  # error: turns a state of shape (3,) into (2, 3)
        tt.scan(total, np.zeros(3), np.ones((5, 3)), 4)  # error: Cannot scan over axis 0: sizes 4 and 5 differ
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_engine_knows_the_shapes(name, tmp_path):
    check_program(tmp_path / "program.py", DEFINITIONS + PROGRAMS[name])


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_runtime_gives_them(name):
    names = {"__name__": __name__}
    exec(HEADER + textwrap.dedent(DEFINITIONS), names)
    for code, remark in re.findall(r" +(.*)  # (.*)", PROGRAMS[name]):
        if remark.startswith("error"):
            with pytest.raises(ValueError):
                eval(code, names)
        else:
            assert str(np.shape(eval(code, names))) == remark, code


def test_a_record_has_an_extra_axis_only_where_batches_are_used(tmp_path):
    made = "        State(np.ones((5, 3)), np.ones(5))  # error: it has 2 axes, not 1\n"
    check_program(tmp_path / "program.py", DEFINITIONS + made)
