"""Kernels in a process: imports, references, threads, fork, pickling and shutdown."""

import gc
import inspect
import multiprocessing
import operator
import pickle
import subprocess
import sys
import textwrap
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import typedtensor as tt
from tests.compiler.comparing import assert_same, needs_llvmlite, outcome, when_compiled

SHIFT = np.ones(2)


@tt.unroll
def solved(matrix, vector, scale=2.0):
    """A docstring."""
    return np.linalg.solve(matrix, vector) * scale + SHIFT, {"det": float(np.linalg.det(matrix))}


def run_script(path, source):
    script = path / "script.py"
    script.write_text(textwrap.dedent(source))
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")


@needs_llvmlite
def test_llvmlite_is_imported_only_by_a_repeated_operation_which_then_has_no_python_frame(tmp_path):
    source = """
        import sys
        import typedtensor as tt
        from typedtensor.linalg import inv

        def work(m):
            return inv(m + m).T.sum()

        m = tt.eye(3)
        tt.unroll(work)
        assert work(m) == 1.5 and "llvmlite" not in sys.modules
        assert all(work(m) == 1.5 for _ in range(100)) and "llvmlite" in sys.modules
        frames = []
        sys.setprofile(lambda frame, event, _: event == "call" and frames.append(frame.f_code.co_name))
        work(m)
        sys.setprofile(None)
        assert frames == ["work"], frames
    """
    run_script(tmp_path, source)


@pytest.mark.parametrize(
    "cause", ["sys.modules['llvmlite'] = None", "os.uname = lambda: os.uname_result(['Linux', '', '', '', 'aarch64'])"]
)
def test_everything_works_without_llvmlite_or_on_arm(cause, tmp_path):
    source = f"""
        import inspect, os, sys
        {cause}
        import numpy as np
        import typedtensor as tt

        assert inspect.isfunction(tt.linalg.inv)
        half = tt.unroll(lambda m: tt.linalg.inv(m + m))
        assert all(half(tt.eye(2)).equals(tt.eye(2) / 2) for _ in range(100))
        assert half.batched(tt.stack([tt.eye(2)] * 3)).shape == (3, 2, 2)
        assert [tt.jacobian(lambda x: x**3 if x > 0 else -x)(x) for x in (2.0, 1.0, -1.0)] == [12, 3, -1]
        assert tt.scan(lambda total, x: (total + x, total), 0.0, np.arange(4.0))[1].tolist() == [0, 0, 1, 3]
    """
    run_script(tmp_path, source)


@needs_llvmlite
@pytest.mark.parametrize(
    "breakage",
    [
        "sys.modules['llvmlite.binding'] = None",
        "import llvmlite; llvmlite.__version__ = '0.44.0'",
        "import llvmlite.binding as b; b.JITLibraryBuilder.link = Mock(side_effect=RuntimeError('Permission denied'))",
    ],
    ids=["broken", "too old", "no executable memory"],
)
def test_an_llvmlite_that_does_not_work_costs_one_warning(breakage, tmp_path):
    source = f"""
        import sys, warnings
        from unittest.mock import Mock
        {breakage}
        import typedtensor as tt

        with warnings.catch_warnings(record=True, action="always") as caught:
            half = tt.unroll(lambda m: m / 2)
            assert all(tt.linalg.inv(tt.eye(2) * 2).equals(half(tt.eye(2))) for _ in range(100))
        assert ["llvmlite does not load" in str(warning.message) for warning in caught] == [True]
    """
    run_script(tmp_path, source)


def test_a_function_of_the_main_module_works_in_spawned_processes(tmp_path):
    source = """
        import multiprocessing, pickle
        import typedtensor as tt

        @tt.unroll
        def double(v):
            return v * 2

        if __name__ == "__main__":
            assert pickle.loads(pickle.dumps(double)) is double
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                assert pool.apply(double, [double(tt.ones((2,)))]).tolist() == [4, 4]
    """
    run_script(tmp_path, source)


def test_the_function_keeps_its_face_and_pickles():
    assert (solved.__name__, solved.__doc__) == ("solved", "A docstring.")
    assert str(inspect.signature(solved)) == "(matrix, vector, scale=2.0)"
    assert pickle.loads(pickle.dumps(solved)) is solved
    assert pickle.loads(pickle.dumps(solved.batched)) == solved.batched
    assert pickle.loads(pickle.dumps(tt.unroll(operator.neg)))(np.ones(1)).tolist() == [-1]


@pytest.mark.filterwarnings("ignore::typedtensor.UnrollWarning")
def test_no_references_or_memory_leak_whether_calls_succeed_or_fail():
    good, singular, vector, tensor = np.eye(2), np.ones((2, 2)), np.ones(2), tt.ones((2, 2))

    whole, pair, large = tt.tensor([1, 0]), np.array([0, 1]), np.ones((40, 40)).T
    picked = tt.unroll(lambda m, rows, k: (m[rows], tt.tensor(m)) if m[k, 0] else (m[rows], tt.tensor(m * 2)))

    def work():
        for _ in range(300):
            solved(good, vector), solved(good.T, vector, scale=1.0), (tensor + tensor).shape, tensor.T * 2
            whole + 1, whole @ whole, outcome(operator.add, whole, tensor.flatten())
            picked(good, whole._array, 1), picked(large, whole._array, 0), picked.batched_over("k")(good, pair, pair)
            tt.scan(lambda state, row: (state @ good + row, 1), vector, good), tt.jacobian(lambda v: v @ v)(vector)
            outcome(solved, singular, vector), outcome(tt.linalg.inv, tensor), outcome(operator.truediv, tensor, 0)
        gc.collect()
        held = [
            good,
            singular,
            vector,
            tensor,
            whole._array,
            SHIFT,
            pair,
            large,
            pair.dtype,
            good.dtype,
            tt.Tensor,
            solved,
        ]
        return [sys.getrefcount(value) for value in held], sys.getallocatedblocks()

    work()
    (references, blocks), (later_references, later_blocks) = work(), work()
    assert later_references == references
    assert later_blocks - blocks < 300  # one for each round


@needs_llvmlite
def test_the_code_of_a_dead_function_is_unloaded():
    from typedtensor.compiler.native import jit

    def use_once():
        unrolled = tt.unroll(lambda v: v + 1)
        unrolled(SHIFT), unrolled(np.ones(5)), unrolled(np.ones(6))
        return weakref.ref(unrolled)

    loaded = []
    for _ in range(3):
        gc.collect()
        reference = use_once()
        loaded.append(len(jit._loaded))
    gc.collect()
    assert reference() is None
    assert loaded[1] == loaded[2]


def test_threads_trace_compile_and_run_together_while_numpy_stays_itself():
    unrolled = tt.unroll(lambda m: np.array([m @ m, np.zeros(m.shape)]))

    def work(seed):
        rng = np.random.default_rng(seed)
        for size in rng.integers(7, 10, 150):
            matrix = rng.normal(size=(size, size))
            assert_same(unrolled(matrix), np.array([matrix @ matrix, np.zeros(matrix.shape)]))
            assert_same(np.asarray(tt.tensor(matrix).T - tt.tensor(matrix)), matrix.T - matrix, tolerance=0)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(work, range(4)))
    finally:
        sys.setswitchinterval(interval)
    assert len(unrolled.compiled) <= 3


def test_a_child_forked_during_the_first_call_can_compile(tmp_path):
    source = """
        import os, signal, threading, time, warnings
        import numpy as np
        import typedtensor as tt

        warnings.simplefilter("ignore")
        double, children = tt.unroll(lambda x: x * 2), []
        (thread := threading.Thread(target=double, args=(np.ones(3),))).start()
        while thread.is_alive() and len(children) < 3:
            time.sleep(0.005)
            if not (child := os.fork()):
                signal.alarm(60)
                os._exit(int(double(np.ones(2))[0] != 2))
            children.append(child)
        assert not any(os.waitpid(child, 0)[1] for child in children)
    """
    run_script(tmp_path, source)


def compile_and_check():
    assert tt.unroll(lambda v: v * 3)(SHIFT).tolist() == [3, 3]
    assert when_compiled(tt.sum, tt.ones((2, 1, 3))) == 6


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_forked_while_another_thread_compiles_can_compile():
    compile_and_check()
    done = threading.Event()

    def keep_compiling():
        while not done.is_set():
            compile_and_check()

    thread = threading.Thread(target=keep_compiling)
    thread.start()
    try:
        for _ in range(3):
            child = multiprocessing.get_context("fork").Process(target=compile_and_check, daemon=True)
            child.start()
            child.join(60)
            assert child.exitcode == 0
    finally:
        done.set()
        thread.join()
