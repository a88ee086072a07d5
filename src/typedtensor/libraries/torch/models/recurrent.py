"""Recurrent layers and cells, and packed sequences."""

from typing import Any

import torch
from torch import _layers

from typedtensor.libraries.intrinsics import ANY_INT, ANYTHING, keep_arguments, surely
from typedtensor.libraries.torch.models.module import Module, Weighted


class PackedSequence:
    """It keeps the sizes that the batch has when it is padded, with time first."""

    data = batch_sizes = sorted_indices = unsorted_indices = ANYTHING
    _padded = ANYTHING

    def __init__(
        self, data: Any, batch_sizes: Any = None, sorted_indices: Any = None, unsorted_indices: Any = None
    ) -> None:
        keep_arguments()

    def __iter__(self) -> Any:
        return iter((self.data, self.batch_sizes, self.sorted_indices, self.unsorted_indices))

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index]

    to = cpu = cuda = float = double = half = Module.to


def _packed(padded: Any) -> Any:
    packed = PackedSequence(_layers.weight(True, ANY_INT, padded.shape[2:]), ANYTHING, ANYTHING, ANYTHING)
    packed._padded = padded
    return packed


def pack_padded_sequence(input: Any, lengths: Any, batch_first: Any = False, enforce_sorted: Any = True) -> Any:
    # Sequences beyond those that are given a length are left out.
    return _packed(_layers.weight(True, ANY_INT, len(lengths), input.shape[2:]))


def pack_sequence(sequences: Any, enforce_sorted: Any = True) -> Any:
    return _packed(pad_sequence(sequences))


def pad_packed_sequence(
    sequence: Any, batch_first: Any = False, padding_value: Any = 0.0, total_length: Any = None
) -> Any:
    padded = sequence._padded
    length, batch = ANY_INT if total_length is None else total_length, padded.shape[1]
    output = _layers.weight(True, (batch, length) if batch_first else (length, batch), padded.shape[2:])
    return output, torch.empty(batch, dtype=torch.int64)


def pad_sequence(sequences: Any, batch_first: Any = False, *_: Any, **__: Any) -> Any:
    return _layers.pad_sequences(list(sequences), batch_first)


class RNNBase(Weighted):
    _gates = 1
    all_weights = _all_weights = _flat_weights = ANYTHING
    flatten_parameters = Module.parameters

    def __init__(
        self,
        input_size: Any,
        hidden_size: Any,
        num_layers: Any = 1,
        bias: Any = True,
        batch_first: Any = False,
        dropout: Any = 0.0,
        bidirectional: Any = False,
        proj_size: Any = 0,
        *_: Any,
        **__: Any,
    ) -> None:
        keep_arguments()

    def __getattr__(self, name: str) -> Any:
        """The weights, such as `weight_hh_l0`."""
        rows, width = self._gates * self.hidden_size, self.proj_size or self.hidden_size
        if name.startswith(("bias_ih_l", "bias_hh_l")) and self.bias:
            return _layers.weight(True, rows)
        if name.startswith("weight_ih_l"):
            later = 2 * width if self.bidirectional else width
            return _layers.weight(True, rows, self.input_size if name.startswith("weight_ih_l0") else later)
        return _layers.weight(True, rows, width) if name.startswith("weight_hh_l") else ANYTHING

    def _run(self, input: Any, hidden: Any, cell: Any) -> Any:
        sizes = self.input_size, self.hidden_size, self.proj_size, self.num_layers, self.bidirectional
        if surely(isinstance(input, PackedSequence)):
            output, hidden, cell = _layers.recur(input._padded, hidden, cell, False, *sizes)
            return _packed(output), hidden, cell
        output, hidden, cell = _layers.recur(input, hidden, cell, self.batch_first, *sizes)
        return output, hidden, cell

    def forward(self, input: Any, hx: Any = None) -> Any:
        return self._run(input, hx, None)[:2]


class RNN(RNNBase):
    def __init__(
        self,
        input_size: Any,
        hidden_size: Any,
        num_layers: Any = 1,
        nonlinearity: Any = "tanh",
        *args: Any,
        **kwargs: Any,
    ) -> None:
        super().__init__(input_size, hidden_size, num_layers, *args, **kwargs)
        self.nonlinearity = nonlinearity


class GRU(RNNBase):
    _gates = 3


class LSTM(RNNBase):
    _gates = 4

    def forward(self, input: Any, hx: Any = None) -> Any:
        output, hidden, cell = self._run(input, None if hx is None else hx[0], None if hx is None else hx[1])
        return output, (hidden, cell)


class RNNCellBase(Weighted):
    _gates = 1

    def __init__(self, input_size: Any, hidden_size: Any, bias: Any = True, *_: Any, **__: Any) -> None:
        keep_arguments()
        self.weight_ih, self.bias_ih = _layers.weights(bias, self._gates * hidden_size, input_size)
        self.weight_hh, self.bias_hh = _layers.weights(bias, self._gates * hidden_size, hidden_size)

    def forward(self, input: Any, hx: Any = None) -> Any:
        return _layers.step(input, hx, None, self.input_size, self.hidden_size)


class RNNCell(RNNCellBase): ...


class GRUCell(RNNCellBase):
    _gates = 3


class LSTMCell(RNNCellBase):
    _gates = 4

    def forward(self, input: Any, hx: Any = None) -> Any:
        state = _layers.step(
            input, None if hx is None else hx[0], None if hx is None else hx[1], self.input_size, self.hidden_size
        )
        return state, state
