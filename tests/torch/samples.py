"""PyTorch's own test samples as source text, with mistakes made in them, and what the engine says of each."""

import ast
import math
import re
import warnings
from typing import NamedTuple

from tests.engine.marked import check
from typedtensor.engine.results import place_of
from typedtensor.shapes.dims import VariadicDim
from typedtensor.values.kinds import Array

MOST_ELEMENTS = 20_000
_TENSOR = re.compile(r"(?<=torch\.zeros\()\([\d, ]*\)|(?<=torch\.ones\()\([\d, ]*\)")
_INTEGER = re.compile(r"(?<![\w.'+-])-?\d+(?![\w.'])")


class Call(NamedTuple):
    """An expression and the shape that it has, or `None` if it raises."""

    code: str
    shape: tuple[int, ...] | None


class Unwritable(Exception):
    """A sample holds something that has no short source."""


def source_of(value, maker="zeros"):
    """An expression for a value. Of a tensor, only the shape and the kind of element are kept."""
    import torch

    if isinstance(value, torch.Tensor):
        if value.layout != torch.strided or value.numel() > MOST_ELEMENTS:
            raise Unwritable
        return f"torch.{maker}({tuple(value.shape)}{'' if value.dtype == torch.float32 else f', dtype={value.dtype}'})"
    if isinstance(value, (list, tuple)):
        items = ", ".join(source_of(item, maker) for item in value)
        return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
    if isinstance(value, slice):
        return f"slice{source_of((value.start, value.stop, value.step))}"
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    if value is None or value is ... or type(value) in (bool, int, float, complex, str):
        return "..." if value is ... else repr(value)
    if isinstance(value, (torch.dtype, torch.memory_format, torch.layout)):
        return str(value)
    raise Unwritable


def arguments_of(args, kwargs, maker="zeros"):
    """What stands between the brackets of a call."""
    named = (f"{name}={source_of(value, maker)}" for name, value in kwargs.items())
    return ", ".join([*(source_of(value, maker) for value in args), *named])


def mutate(code, random):
    """The code with one slip: a size or an axis changed, or an axis of a tensor added or dropped."""
    tensors, integers = list(_TENSOR.finditer(code)), list(_INTEGER.finditer(code))
    if tensors and (not integers or random.random() < 0.4):
        found = random.choice(tensors)
        sizes = list(map(int, re.findall(r"\d+", found[0])))
        if sizes and random.random() < 0.5:
            sizes.pop(random.randrange(len(sizes)))
        else:
            sizes.insert(random.randint(0, len(sizes)), random.choice((1, 2, 3)))
        replacement = tuple(sizes)
    elif integers:
        found = random.choice(integers)
        replacement = random.choice((int(found[0]) + 1, int(found[0]) + 2, abs(int(found[0]) - 1), 1))
    else:
        return code
    return f"{code[: found.start()]}{replacement}{code[found.end() :]}"


def run(code):
    """A `Call` for the tensor that the code gives, or for each of the first few if it gives several."""
    import torch

    try:
        with warnings.catch_warnings(action="ignore"):
            result = eval(code, {"torch": torch})
    except (torch.linalg.LinAlgError, NotImplementedError):
        return []  # These are about the numbers, not the shapes.
    except (RuntimeError, IndexError, ValueError, TypeError, AssertionError):
        return [Call(code, None)]
    if isinstance(result, (tuple, list)):
        parts = [(place, part) for place, part in enumerate(result[:4]) if isinstance(part, torch.Tensor)]
        return [Call(f"{code}[{place}]", tuple(part.shape)) for place, part in parts]
    return [Call(code, tuple(result.shape))] if isinstance(result, torch.Tensor) else []


def spellings(operation, sample, maker):
    """A sample of one of `op_db`'s operations, as a call of its function and of its methods."""
    import torch

    name, args = operation.name, (sample.input, *sample.args)
    codes = [f"torch.{name}({arguments_of(args, sample.kwargs, maker)})"] if not name.startswith("__") else []
    for method in (name, f"{name}_"):
        if isinstance(sample.input, torch.Tensor) and hasattr(torch.Tensor, method):
            codes.append(
                f"{source_of(sample.input, maker)}.{method}({arguments_of(sample.args, sample.kwargs, maker)})"
            )
    return codes


def calls_of(operation, random, count, slips=2):
    """So many samples of an operation, each as it is and with slips."""
    import torch

    supported = operation.supported_dtypes("cpu")
    dtype = next((dtype for dtype in (torch.float32, torch.int64, torch.complex64) if dtype in supported), None)
    with warnings.catch_warnings(action="ignore"):
        samples = list(operation.sample_inputs("cpu", dtype)) if dtype else []
    calls = []
    for sample in random.sample(samples, min(count, len(samples))):
        for maker in ("zeros", "ones"):
            try:
                codes = spellings(operation, sample, maker)
            except Unwritable:
                break
            valid = [code for code in codes if _is_valid(code)]
            if valid:
                code = random.choice(valid)
                calls += [call for each in (code, *(mutate(code, random) for _ in range(slips))) for call in run(each)]
                break
    return list(dict.fromkeys(calls))


def _is_valid(code):
    try:
        return any(call.shape is not None for call in run(code))
    except AttributeError:  # There is a method of this name, but no function.
        return False


def hide(call, random):
    """The call with some sizes as the parameters `n0` to `n9` or as `lost()`, and some shapes as `lost()`."""

    def hide_size(found):
        size = int(found[0])
        return random.choice((found[0], found[0], f"n{size}" if size < 10 else found[0], "int(lost())"))

    def hide_shape(found):
        return "lost()" if random.random() < 0.15 else re.sub(r"\d+", hide_size, found[0])

    return Call(_TENSOR.sub(hide_shape, call.code), call.shape)


def verdicts(folder, calls):
    """For each call "exact", "vague", "wrong" or "false" if it runs, and otherwise "caught" or "missed"."""
    parameters = ", ".join(f"n{size}: int" for size in range(10))
    functions = (f"def case{i}(lost, {parameters}):\n    return {call.code}\n" for i, call in enumerate(calls))
    path, text = folder / "calls.py", "import torch\n" + "".join(functions)
    path.write_text(text, encoding="utf-8")
    results, errors = check(folder, [path])
    failing = {error.place.line for error in errors}
    outcomes = []
    for call, function in zip(calls, ast.parse(text).body[1:], strict=True):
        node = function.body[0].value
        if call.shape is None or node.lineno in failing:
            outcomes.append("false" if call.shape is not None else "caught" if node.lineno in failing else "missed")
        else:
            observation = results[path].observations.get(place_of(str(path), node))
            outcomes.append(_verdict(observation and observation.values[0], tuple(call.shape)))
    return outcomes


def _verdict(value, truth):
    if not isinstance(value, Array):
        return "vague"
    runs = [place for place, size in enumerate(value.shape) if isinstance(size, VariadicDim)]
    head, tail = (value.shape[: runs[0]], value.shape[runs[-1] + 1 :]) if runs else (value.shape, ())
    if len(truth) < len(head) + len(tail) or (not runs and len(truth) != len(head)):
        return "wrong"
    for size, true in (*zip(head, truth, strict=False), *zip(tail[::-1], truth[::-1], strict=False)):
        spelled = re.sub(r"\bn(\d)\b", r"\1", str(size))
        if re.fullmatch(r"([-+*/(), \d]|min|max)+", spelled) and "// 0" not in spelled and eval(spelled) != true:
            return "wrong"
    return "exact" if value.shape == truth else "vague"
