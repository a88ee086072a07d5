"""Data frames and series, written as Python for the engine to follow. This is never imported.

A frame is *flat* if its columns are known to have one level and distinct names, so that a name picks exactly one.
A method that is not here may change its receiver, of which nothing is then known.
"""

from typing import Any

import numpy as np
from pandas import _keys

from typedtensor.libraries.intrinsics import (
    ANY_INT,
    ANYTHING,
    Unlisted,
    forget,
    is_of_model_class,
    loaded,
    new_size,
    surely,
)


class _Labelled(Unlisted):
    _rows: Any
    shape: Any

    def __len__(self) -> Any:
        return self._rows

    def __array__(self) -> Any:
        return self.to_numpy()

    def to_numpy(self, dtype: Any = None, *args: Any, **kwargs: Any) -> Any:
        return loaded(np.empty(self.shape, ANYTHING if dtype is None else dtype), "pandas")

    @property
    def values(self) -> Any:
        return self.to_numpy()

    @property
    def loc(self) -> Any:
        return _ByLabel(self)

    @property
    def at(self) -> Any:
        return _Indexer(self)

    def _with_rows(self, rows: Any) -> Any:
        return ANYTHING

    def _read(self, *args: Any, **kwargs: Any) -> Any:
        return ANYTHING

    def _unless_in_place(self, options: Any, rows: Any) -> Any:
        if surely(not options.get("inplace", False)):
            return self._with_rows(rows)
        forget(self)
        return ANYTHING

    def _same_rows(self, *args: Any, **kwargs: Any) -> Any:
        return self._unless_in_place(kwargs, self._rows)

    def _some_rows(self, *args: Any, **kwargs: Any) -> Any:
        result = self._unless_in_place(kwargs, new_size("rows"))
        return result if surely("axis" not in kwargs) else ANYTHING

    copy = astype = fillna = ffill = bfill = abs = round = sort_values = _same_rows
    head = tail = dropna = drop_duplicates = sample = _some_rows
    describe = info = corr = mean = std = sum = min = max = median = nunique = value_counts = groupby = _read
    isnull = to_csv = unique = tolist = hist = __iter__ = __contains__ = _read


class Series(_Labelled):
    def __init__(self, data: Any = None, index: Any = None, *args: Any, **kwargs: Any) -> None:
        is_known = is_of_model_class(self) and surely(index is None) and surely(isinstance(data, (list, np.ndarray)))
        self._rows = len(data) if is_known and surely(getattr(data, "ndim", 1) == 1) else ANY_INT
        self._is_mask = False
        forget(data)

    @property
    def shape(self) -> Any:
        return (self._rows,)

    def _with_rows(self, rows: Any) -> Any:
        return _series(rows) if is_of_model_class(self) else ANYTHING

    def __getitem__(self, key: Any) -> Any:
        return self._with_rows(new_size("rows")) if _is_mask(key) else ANYTHING

    def _test(self, *args: Any, **kwargs: Any) -> Any:
        return _series(self._rows, is_mask=True)

    def _combine(self, other: Any) -> Any:
        """Two series are aligned by their labels, which may give more rows than either has."""
        return _series(ANY_INT, is_mask=True) if _is_mask(self) and _is_mask(other) else ANYTHING

    def _compute(self, other: Any) -> Any:
        return _series(self._rows) if surely(isinstance(other, (int, float))) else ANYTHING

    def __invert__(self) -> Any:
        return _series(self._rows, self._is_mask)

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = isin = isna = isnull = notna = notnull = between = _test
    __and__ = __or__ = _combine
    __add__ = __sub__ = __mul__ = __truediv__ = __pow__ = __radd__ = __rsub__ = __rmul__ = _compute


class DataFrame(_Labelled):
    def __init__(self, data: Any = None, index: Any = None, columns: Any = None, *args: Any, **kwargs: Any) -> None:
        self._rows, self._width, self._is_flat = ANY_INT, ANY_INT, False
        if is_of_model_class(self):
            self._measure(data, columns)
        if not surely(index is None):
            self._rows = ANY_INT

    def _measure(self, data: Any, columns: Any) -> None:
        if surely(isinstance(data, np.ndarray)) and surely(data.ndim == 2):
            self._rows, self._width = data.shape
            self._is_flat = surely(columns is None)
        elif surely(isinstance(data, dict)) and surely(columns is None) and surely(_keys.are_names(list(data))):
            self._width, self._is_flat = len(data), True
            for column in data.values():
                # Every list or vector must have as many items as the frame has rows.
                if surely(isinstance(column, (list, np.ndarray))) and surely(getattr(column, "ndim", 1) == 1):
                    self._rows = len(column)
        if surely(_keys.are_names(columns)):
            self._width, self._is_flat = len(columns), True

    @property
    def shape(self) -> Any:
        return (self._rows, self._width)

    @property
    def columns(self) -> Any:
        return ANYTHING

    @columns.setter
    def columns(self, names: Any) -> None:
        self._is_flat = _keys.are_names(names)

    @property
    def iloc(self) -> Any:
        return _ByPosition(self)

    def _with_rows(self, rows: Any) -> Any:
        return _frame(rows, self._width, self._is_flat) if is_of_model_class(self) else ANYTHING

    def _pick(self, rows: Any, key: Any) -> Any:
        if surely(self._is_flat) and surely(isinstance(key, str)):
            return _series(rows)
        if surely(self._is_flat) and surely(isinstance(key, list)) and surely(_keys.are_names(key)):
            return _frame(rows, len(key), True)
        return ANYTHING

    def __getitem__(self, key: Any) -> Any:
        if _is_mask(key) or surely(isinstance(key, slice)):
            return self._with_rows(new_size("rows"))
        return self._pick(self._rows, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        """This may add a column, and gives an empty frame its rows."""
        self._rows, self._width = ANY_INT, ANY_INT
        self._is_flat = surely(self._is_flat) and surely(isinstance(key, str))

    def query(self, expr: Any, **kwargs: Any) -> Any:
        return self._some_rows(**kwargs)

    def drop(self, labels: Any = None, *, axis: Any = 0, columns: Any = None, **kwargs: Any) -> Any:
        if not surely(len(kwargs) == 0):
            self._unless_in_place(kwargs, ANY_INT)
            return ANYTHING
        names = columns if surely(labels is None) else labels if surely(axis in (1, "columns")) else ANYTHING
        names = [names] if surely(isinstance(names, str)) else names
        if surely(self._is_flat) and surely(isinstance(names, list)) and surely(_keys.are_names(names)):
            return _frame(self._rows, self._width - len(names), True)
        return ANYTHING

    def _compare(self, other: Any) -> Any:
        return ANYTHING

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _compare


class _Indexer(Unlisted):
    def __init__(self, owner: Any) -> None:
        self._owner = owner

    def __getitem__(self, key: Any) -> Any:
        return ANYTHING

    def __setitem__(self, key: Any, value: Any) -> None:
        """A new label adds a row or a column."""
        forget(self._owner)


class _ByLabel(_Indexer):
    def __getitem__(self, key: Any) -> Any:
        owner = self._owner
        if _is_mask(key):
            return owner._with_rows(new_size("rows"))
        if surely(isinstance(owner, DataFrame)) and surely(isinstance(key, tuple)) and surely(len(key) == 2):
            if _is_mask(key[0]):
                return owner._pick(new_size("rows"), key[1])
            if surely(isinstance(key[0], slice)) and surely(key[0].start is key[0].stop is key[0].step is None):
                return owner._pick(owner._rows, key[1])
        return ANYTHING


class _ByPosition(_Indexer):
    def __getitem__(self, key: Any) -> Any:
        if surely(isinstance(key, (int, slice, list, np.ndarray))):
            key = (key, slice(None))
        if not (surely(isinstance(key, tuple)) and surely(len(key) == 2) and is_of_model_class(self._owner)):
            return ANYTHING
        shape = np.empty((self._owner._rows,))[key[0]].shape + np.empty((self._owner._width,))[key[1]].shape
        if surely(len(shape) == 2):
            return _frame(shape[0], shape[1], surely(self._owner._is_flat) and surely(isinstance(key[1], slice)))
        return _series(shape[0]) if surely(len(shape) == 1) else ANYTHING


def _is_mask(key: Any) -> bool:
    return surely(key._is_mask) if surely(isinstance(key, Series)) else surely(_keys.is_mask(key))


def _series(rows: Any, is_mask: Any = False) -> Any:
    series = Series()
    series._rows, series._is_mask = rows, is_mask
    return series


def _frame(rows: Any, width: Any, is_flat: Any) -> Any:
    frame = DataFrame()
    frame._rows, frame._width, frame._is_flat = rows, width, is_flat
    return frame


def read_csv(filepath_or_buffer: Any, *, header: Any = 0, names: Any = None, **options: Any) -> Any:
    """Names that repeat in the file are made distinct. Several header lines give the columns several levels."""
    forget(options.get("converters"))
    if not surely(options.get("chunksize") is None) or not surely(not options.get("iterator", False)):
        return ANYTHING
    has_one_level = surely(header is None) or surely(isinstance(header, (int, str)))
    is_flat = has_one_level and (surely(names is None) or _keys.are_names(names))
    return _frame(new_size("rows"), new_size("columns"), is_flat)


read_table = read_csv
