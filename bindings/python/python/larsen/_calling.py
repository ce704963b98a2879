"""Calling the library, and holding its results."""

import os
import sys
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ._native import Handle, answer
from ._options import Progress
from ._tables import Table, floats

File = str | os.PathLike[str]
NAMES_COLUMN = ("y", "response", "weights", "counts", "fold_column", "group_column", "label")
NO_KEYWORDS: Mapping[str, object] = {}


def ask(
    verb: str,
    handles: Sequence[Handle] = (),
    keywords: Mapping[str, object] = NO_KEYWORDS,
    table: Table | None = None,
    progress: Progress = False,
) -> Any:
    plain = {name: plain_value(value, name) for name, value in keywords.items()}
    if callable(progress):
        return answer(verb, handles, table, plain, lambda done, total, _: progress(done, total))
    if not progress:
        return answer(verb, handles, table, plain, None)
    try:
        return answer(verb, handles, table, plain, lambda _done, _total, line: show(line))
    finally:
        print(file=sys.stderr)


def show(line: str) -> None:
    print(f"\r{line:<40}", end="", file=sys.stderr, flush=True)


def plain_value(value: Any, name: str) -> object:
    # pandas labels its columns by number unless told otherwise.
    if name in NAMES_COLUMN and isinstance(value, int | np.integer) and not isinstance(value, bool):
        return str(value)
    if name in ("ignore", "categorical") and value is not None and not isinstance(value, Mapping):
        return [str(own) for own in listed(value)]
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping) or (name in ("penalty_factors", "term_groups", "signs") and has_named_index(value)):
        return {str(key): plain_value(own, "a value of " + name) for key, own in value.items()}
    array = floats(value, name) if np.ma.isMaskedArray(value) else np.asarray(value)
    if array.ndim == 0 and array.dtype.kind in "biuf":
        return array.item()
    if array.ndim == 0:
        raise TypeError(f"`{name}` cannot be of type {type(value).__name__}")
    if array.size != len(array):
        raise ValueError(f"`{name}` must have one dimension, and not the shape {array.shape}")
    array = array.ravel()
    if array.dtype.kind in "iu" and np.can_cast(array.dtype, np.int64):
        return array.astype(np.int64)
    if array.dtype.kind in "UT" or (array.dtype.kind == "O" and any(isinstance(own, str) for own in array)):
        if not all(isinstance(own, str) for own in array):
            raise ValueError(f"`{name}` must be all texts or all numbers, with no gap")
        return array.tolist()
    if name in ("fold_column", "group_column", "folds") and array.dtype.kind in "uM" and (array == array).all():
        return np.unique(array, return_inverse=True)[1].astype(np.int64)
    return floats(array, name)


def listed(names: Any) -> list[Any]:
    return [] if names is None else [names] if np.isscalar(names) else list(names)


def has_named_index(value: Any) -> bool:
    """Whether it is a pandas Series of values by name."""
    return hasattr(value, "iloc") and value.ndim == 1 and all(isinstance(key, str) for key in value.index)


class Result:
    """A view of something that stays in Rust."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    def __reduce__(self) -> tuple[type, tuple[Handle]]:
        return type(self), (self._handle,)

    def _ask(self, verb: str, keywords: Mapping[str, object] = NO_KEYWORDS, table: Table | None = None) -> Any:
        return ask(verb, [self._handle], keywords, table)

    @cached_property
    def _fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = self._ask("describe")
        return read_only(fields)

    @cached_property
    def names(self) -> list[str]:
        """The terms: the columns, with an indicator for each level of a category but its first."""
        names: list[str] = self._ask("terms")
        return names


def read_only(fields: dict[str, Any]) -> dict[str, Any]:
    """They are copies, so changing one would not change the predictions."""
    for value in fields.values():
        if isinstance(value, np.ndarray):
            value.flags.writeable = False
    return fields


class Field:
    """An attribute that the library's description of a result holds."""

    def __init__(self, key: str = "") -> None:
        self.key = key

    def __set_name__(self, owner: type, name: str) -> None:
        self.key = self.key or name

    def __get__(self, result: Result | None, owner: type) -> Any:
        return self if result is None else result._fields[self.key]

    def __set__(self, result: Result, value: object) -> None:
        raise AttributeError("a result cannot be changed")


def field(key: str = "") -> Any:
    return Field(key)
