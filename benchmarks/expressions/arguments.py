"""Source text for the arguments of NumPy's functions, chosen by the name of the parameter alone."""

import random
import string

from cases import Parameter, draw_dims, draw_sizes

# In a choice, $a is an array parameter, $i an integer one, $m a mask, $x any operand, $k a count, $d an axis and
# $n a size. A choice that makes no sense for a function raises in NumPy, and the call is drawn again.
CHOICES = {
    "A X a1 a2 ar ar1 ar2 arr array ary b base data element filt fp keys object other sample self seq_of_zeros src "
    "test_elements u v val vals values x x1 x2 xi xp y z weights aweights fweights w cov pvals colors": "$x",
    "a m": "$x | $x | $x | $x | $k",
    "p": "$x | $x | 0.5 | [0.5, 0.5] | None",
    "a_min a_max min max fill_value loc scale lam mu sigma mean df dfden dfnum nonc kappa alpha beta left "
    "to_begin to_end prepend append default": "$x | 0.5 | 1.0",
    "low start start_or_stop": "0 | 1 | 1 | 0.5 | $a | [1, 2]",
    "high stop right ngood nbad": "5 | 8 | 9.0 | $a + 5 | $i + 5 | $n",
    "step": "1 | 2 | 0.5 | -1",
    "N M n num count minlength nsample deg length": "$k | $k | $n",
    "k offset decimals ddof ind kth edge_order ndmin": "0 | 1 | 1 | 2 | -1 | $k",
    "axis source destination": "$d | $d | $d | $d | None | ($d, $d) | (0,)",
    "axis1 axis2 axisa axisb axisc": "$d",
    "axes": "(1, 0) | (0, 1) | (-2, -1) | [2, 0, 1] | (0,) | 1 | 2 | 0 | ([0], [1]) | ((0, 1), (1, 0)) | None",
    "shape size new_shape dimensions dims reps s window_shape": "$k | ($n,) | ($n, $k) | [$k, $k] | (-1, $k) "
    "| $a.shape | ($k, $n, $k) | (*$a.shape, 2) | $a.shape[::-1] | $a.shape[1:] | (2, -1)",
    "indices obj repeats shift sorter": "$k | 1 | $i | [0, 1] | [[0], [1]] | slice(0, 2) | np.arange($k)",
    "indices_or_sections": "1 | 2 | 3 | [1] | [1, 3] | $n",
    "multi_index": "($i, $i) | $i | ([0, 1], [1, 0])",
    "condition mask where": "$m | $a > 0.5 | [True, False, True]",
    "arrays tup choices choicelist": "[$x, $x] | ($a, $a, $x) | [$a] | $a | [$a] * 2 | [[$a, $a], [$a, $a]] "
    "| [$a for _ in range(3)]",
    "condlist": "[$m, $a > 0.5] | [$m]",
    "funclist": "[0.0, 1.0] | [np.sin, np.cos]",
    "func": "np.sum | np.mean",
    "func1d": "np.sum | np.sort | np.cumsum | lambda row: row[:1] | lambda row: row.max()",
    "function": "lambda i, j: i + j | lambda i: i * 2 | np.add",
    "mask_func": "np.triu | np.tril",
    "iter": "range($k) | [1.0, 2.0] | (i * i for i in range(4))",
    "q": "0.5 | [0.25, 0.75] | (0.1, 0.5, 0.9) | $a / 2",
    "bins": "$k | [0.0, 1.0, 2.0] | (2, 3) | np.linspace(0, 2, $n)",
    "pad_width": "1 | (1, 2) | ((1, 0), (0, 2)) | [(0, $k)] | {0: 1}",
    "mode": "'full' | 'same' | 'valid' | 'edge' | 'wrap' | 'clip' | 'reduced' | 'complete' | 'r' | 'raw' | 2.0",
    "dtype": "float | int | np.float32 | np.uint8 | complex | bool | 'int32' | $a.dtype",
    "ord": "1 | 2 | np.inf | 'fro' | None",
    "order": "'C' | 'F'",
    "indexing": "'xy' | 'ij'",
    "out": "$a | np.empty(($n, $k))",
    "d dx initial": "1.0",
    "keepdims full_matrices compute_uv rowvar sparse endpoint retstep density increasing include_initial replace "
    "return_counts return_index return_inverse returned full copy hermitian upper invert": "True | False",
}
_BY_PARAMETER = {name: choices for names, choices in CHOICES.items() for name in names.split()}
_PLACEHOLDERS = {
    "x": "$a | $a | $a | $a | $a | $a | $a | $a | $a | $a | $a | $a | $a.T | 2.0 | [1.0, 2.0, 3.0] | (1, 2) "
    "| [[1.0, 0.0], [0.0, 1.0]] | [$a, $a]",
    "k": "1 | 2 | 2 | 3 | 3 | 4",
    "d": "0 | 0 | 1 | -1 | -1 | -2 | 2",
    "n": "$k | $k | len($a) | $a.shape[-1]",
}
_DTYPES = ("float64",) * 5 + ("int64", "int64", "bool", "complex128", "float32", "uint8")


def has_choices(parameter: str) -> bool:
    return parameter in _BY_PARAMETER


class Arguments(dict):
    """Draws the arguments of one call, and collects the array parameters that they mention."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.sizes = draw_sizes(rng)
        self.dtype = rng.choice(_DTYPES)
        self.parameters: dict[str, Parameter] = {}

    def draw_for(self, parameter: str) -> str:
        return self.draw(_BY_PARAMETER[parameter])

    def draw(self, choices: str) -> str:
        return string.Template(self.rng.choice(choices.split(" | "))).substitute(self)

    def __missing__(self, placeholder: str) -> str:
        if placeholder in _PLACEHOLDERS:
            return self.draw(_PLACEHOLDERS[placeholder])
        earlier = [dims for _, dims in self.parameters.values()]
        dims = self.rng.choice(earlier) if earlier and self.rng.random() < 0.4 else draw_dims(self.rng, self.sizes)
        name = f"{placeholder}{len(earlier)}"
        self.parameters[name] = Parameter({"a": self.dtype, "i": "int64", "m": "bool"}[placeholder], dims)
        return name
