"""Data sets, and the loader that batches what they return."""

from typing import Any

from torch import _layers

from typedtensor.libraries.intrinsics import ANY_INT, ANYTHING, forget, keep_arguments, new_size, repeated, surely


class Dataset:
    def __add__(self, other: Any) -> Any:
        return ConcatDataset([self, other])


class IterableDataset(Dataset): ...


class TensorDataset(Dataset):
    def __init__(self, *tensors: Any) -> None:
        _layers.equally_long(tensors)
        self.tensors = tensors

    def __getitem__(self, index: Any) -> Any:
        return tuple([tensor[index] for tensor in self.tensors])

    def __len__(self) -> int:
        return len(self.tensors[0])


class Subset(Dataset):
    def __init__(self, dataset: Any, indices: Any) -> None:
        keep_arguments()

    def __getitem__(self, idx: Any) -> Any:
        return self.dataset[ANY_INT] if isinstance(idx, int) else ANYTHING

    def __len__(self) -> int:
        return len(self.indices)


class ConcatDataset(Dataset):
    cumulative_sizes = ANYTHING

    def __init__(self, datasets: Any) -> None:
        self.datasets = list(datasets)

    def __getitem__(self, idx: Any) -> Any:
        return self.datasets[ANY_INT][ANY_INT]

    def __len__(self) -> int:
        return sum([len(dataset) for dataset in self.datasets])


def random_split(dataset: Any, lengths: Any, generator: Any = None) -> Any:
    # Lengths that add up to 1 are fractions.
    counts = [length if isinstance(length, int) and sum(lengths) != 1 else ANY_INT for length in lengths]
    return [Subset(dataset, list(repeated(ANY_INT, count))) for count in counts]


def default_collate(batch: Any) -> Any:
    return _batched(batch[ANY_INT], len(batch))


def _batched(sample: Any, size: Any) -> Any:
    if _layers.is_stacked(sample):
        return _layers.stacked(sample, size)
    if surely(type(sample) is dict):
        return {key: _batched(value, size) for key, value in sample.items()}
    if surely(type(sample) is tuple) or surely(type(sample) is list):
        return [_batched(part, size) for part in sample]
    if surely(hasattr(sample, "_fields")):
        return type(sample)(*[_batched(part, size) for part in sample])
    forget(sample)
    return ANYTHING


class DataLoader:
    sampler = batch_sampler = num_workers = pin_memory = ANYTHING

    def __init__(
        self,
        dataset: Any,
        batch_size: Any = 1,
        shuffle: Any = None,
        sampler: Any = None,
        batch_sampler: Any = None,
        num_workers: Any = 0,
        collate_fn: Any = None,
        pin_memory: Any = False,
        drop_last: Any = False,
        *_: Any,
        **__: Any,
    ) -> None:
        self.dataset, self.batch_size, self.drop_last = (
            dataset,
            batch_size if batch_sampler is None else None,
            drop_last,
        )
        self.collate_fn = default_collate if collate_fn is None else collate_fn
        self._is_batched = batch_size is not None or batch_sampler is not None
        self._is_in_order = sampler is None and batch_sampler is None and not isinstance(dataset, IterableDataset)
        forget(sampler, batch_sampler)

    def __len__(self) -> Any:
        if not self._is_in_order or self.batch_size is None:
            return ANY_INT
        return (len(self.dataset) + (0 if self.drop_last else self.batch_size - 1)) // self.batch_size

    def __iter__(self) -> Any:
        if not self._is_batched:
            return ANYTHING
        total = len(self.dataset) if self._is_in_order else ANY_INT
        size = _layers.batch_size(total, self.batch_size, self.drop_last, new_size("batch"))
        if isinstance(self.dataset, IterableDataset):
            samples = list(repeated(list(self.dataset)[ANY_INT], size))  # type: ignore[call-overload]
        else:
            samples = [self.dataset[index] for index in repeated(ANY_INT, size)]
        return iter(repeated(self.collate_fn(samples), ANY_INT))
