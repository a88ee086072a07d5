"""What `typedtensor shapes` finds."""

HEADER = "import numpy as np\nfrom numpy.typing import NDArray\n"


def labels(found):
    return [(label["line"], label["text"]) for file in found["files"] for label in file["labels"]]


def suggestions(found):
    return [(place["path"], place["line"], place["text"], place["expressions"]) for place in found["suggestions"]]


def test_the_listing(project):
    project.write(
        "listed.py",
        """
        import numpy as np
        from typing import Literal, TypeVar

        N = TypeVar("N", bound=int)

        def f(x: np.ndarray[tuple[N, Literal[3]]], path):
            n, _ = x.shape
            kept = x[(x > 0).all(1)]
            low, high = np.split(x.T, [1])
            x @ x
            return kept.T, np.loadtxt(path)
        """,
    )
    run = project.run("shapes", "listed.py")
    assert run.status == 1
    assert [line.rstrip() for line in run.output.splitlines()] == [
        "listed.py  9 of 14 known (64%)",
        "    1  import numpy as np",
        "    2  from typing import Literal, TypeVar",
        "    3",
        '    4  N = TypeVar("N", bound=int)',
        "    5",
        "    6  def f(x: np.ndarray[tuple[N, Literal[3]]], path):  # x: (N, 3)",
        "    7      n, _ = x.shape                                 # n = N",
        "    8      kept = x[(x > 0).all(1)]                       # kept: (?, 3)",
        "    9      low, high = np.split(x.T, [1])                 # low: (1, N)  high: (2, N)",
        "   10      x @ x                                          # x @ x: (...)",
        "    >      error: Cannot multiply (N, 3) @ (N, 3): inner sizes 3 and N differ  [shape]",
        "    >      note: Transposing the right operand would give (N, N)",
        "   11      return kept.T, np.loadtxt(path)                # kept.T: (3, ?)  np.loadtxt(path): (...)",
        "",
        "Annotate these first (array expressions that depend on each):",
        "    3  listed.py:8   result of x[(x > 0).all(1)]",
        "    1  listed.py:11  data read by numpy.loadtxt",
        "",
        "The full shape is known for 9 of 14 array expressions (64%) in 1 file",
        "1 shape error",
    ]


def test_what_counts_as_an_array_and_as_known(project):
    project.write(
        "counted.py",
        """
        import numpy as np
        from typing import TypeVarTuple
        from typedtensor import Array, Shape, L

        Batch = TypeVarTuple("Batch")

        def f(x: Array[Shape[*Batch, L[3]], np.float64], maybe: np.ndarray | None, n: int):
            print(x, maybe, np.zeros(n), np.sqrt(2.0), n, [1, 2])
        """,
    )
    (file,) = project.report("counted.py")["files"]
    found = [(expression["shape"], expression["known"]) for expression in file["expressions"]]
    assert found == [("(*Batch, 3)", True), ("(...)", False), ("(n,)", True)]
    assert (file["known"], file["total"], file["share"]) == (2, 3, 2 / 3)


def test_the_places_where_shapes_are_lost_are_ranked_over_all_files(project):
    project.write("reading.py", HEADER + "DATA = np.loadtxt('data.txt')\n")
    project.write("second.py", "from reading import DATA\nprint(-DATA)\n")
    project.write(
        "traced.py",
        """
        import numpy as np
        from numpy.typing import NDArray

        class Model:
            def shift(self, x: NDArray[np.float64], times: int, axis: int):
                y = x * times
                z = np.cumsum(y, axis=axis)
                y = np.ones(3)
                return z, y

        def added(plain):
            return np.ones(3) + plain
        """,
    )
    assert suggestions(project.report()) == [
        ("traced.py", 5, "parameter x of Model.shift", 5),
        ("reading.py", 3, "data read by numpy.loadtxt", 3),
        ("traced.py", 11, "parameter plain of added", 1),
    ]
    assert suggestions(project.report("second.py")) == [("reading.py", 3, "data read by numpy.loadtxt", 2)]


def test_shapes_that_calls_give(project):
    project.write("net.py", "def flip(x):\n    return x.T\n")
    project.write("train.py", "import numpy as np, net\nnet.flip(np.ones((2, 3)))\nnet.flip(np.ones((4, 3)))\n")
    found = project.report()
    flipped = found["files"][0]["expressions"][-1]
    assert (flipped["shape"], flipped["seen"], flipped["known"]) == ("(...)", ["(3, 2)", "(3, 4)"], False)
    assert labels(found)[:2] == [(1, "x: (...) seen (2, 3) (4, 3)"), (2, "x.T: (...) seen (3, 2) (3, 4)")]


def test_a_note_in_another_file_stands_below_its_error(project):
    project.write("net.py", "def pick(x):\n    return x[5]\n")
    project.write("train.py", "import numpy as np, net\nnet.pick(np.ones(2))\n")
    assert "[shape-index]\n    >  net.py:2: note: in pick, at x[5]\n" in project.run("shapes", "train.py").output
    messages = project.report("train.py")["files"][0]["messages"]
    assert [(said["path"], said["severity"]) for said in messages[:2]] == [("train.py", "error"), ("net.py", "note")]


def test_every_way_of_saving_a_file_gives_the_same_report(project):
    source = (
        "# coding: {}\nimport numpy as np\nif np:\n\tgröße = np.ones((2, 3)); print('é', größe.T)\n\f\n\tgröße[5]\n"
    )
    forms = {
        "plain": source.format("utf-8").encode(),
        "crlf": source.format("utf-8").replace("\n", "\r\n").encode(),
        "bom": source.format("utf-8").encode("utf-8-sig"),
        "latin": source.format("latin-1").encode("latin-1"),
        "unterminated": source.format("utf-8").rstrip().encode(),
    }
    for name, content in forms.items():
        project.write(f"my code/{name}.py", content)
    files = project.report("my code")["files"]
    assert len(files) == len(forms)
    for file in files:
        spans = [(found["line"], found["column"], found["end_column"]) for found in file["expressions"]]
        assert spans == [(4, 9, 24), (4, 37, 42), (4, 37, 44), (6, 1, 6), (6, 1, 9)], file["path"]
        assert file["labels"][0] == {"line": 4, "text": "größe: (2, 3)"}
        assert [(message["line"], message["code"]) for message in file["messages"]] == [(6, "shape-index")]
