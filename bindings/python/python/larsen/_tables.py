"""Arrays, frames and sparse matrices, in the forms that `src/from_python.rs` borrows."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._options import Data, Floats

Table = tuple[int, list[str] | None, object]
#: By column, its levels and whether their order is declared.
Levels = Mapping[str, tuple[Sequence[object], bool]]
#: From here on, floats no longer tell whole numbers apart, as ids and levels need.
LARGEST_EXACT = 2.0**53


def is_a(value: object, module: str, name: str) -> bool:
    """A module that nobody has imported cannot have made it."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name, ()))


def is_frame(data: Data) -> bool:
    return is_a(data, "pandas", "DataFrame") or is_a(data, "polars", "DataFrame")


def as_table(data: Data, levels: Levels | None = None) -> Table:
    """`levels` has those of a whole table, for the categories of a pandas frame that is a part of it."""
    if not isinstance(data, np.ndarray):
        if is_a(data, "pandas", "DataFrame"):
            return pandas_table(data, levels or {})
        if is_a(data, "polars", "DataFrame"):
            return data.height, data.columns, [polars_column(series) for series in data.get_columns()]
        if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(data):
            return sparse_table(data, None)
        if hasattr(data, "__dask_graph__"):
            raise TypeError("X is a Dask collection; reduce it with larsen.moments, or compute it")
    matrix = floats(data, "X")
    check_two_dimensions(matrix.shape)
    return len(matrix), None, matrix


def check_two_dimensions(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise ValueError(
            f"X must have a row for each observation and a column for each variable, but has shape {shape}"
        )


def floats(values: Any, name: str) -> Floats:
    """Contiguous in either order, and not a copy if it already is."""
    if isinstance(values, np.ma.MaskedArray):
        values = np.where(np.ma.getmaskarray(values), np.nan, floats(values.data, name))
    array = np.asarray(values)
    if array.dtype.kind not in "biufO":
        raise TypeError(f"`{name}` must hold real numbers, and not {array.dtype}")
    if array.dtype == np.float64 and array.flags.forc and array.flags.aligned:
        return array
    try:
        return array.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise TypeError(f"`{name}` must hold real numbers ({error})") from None


def sparse_table(matrix: Any, names: list[str] | None) -> Table:
    check_two_dimensions(matrix.shape)
    # SciPy's conversions trust the indices.
    if matrix.format in ("csr", "csc", "bsr"):
        matrix.check_format()
    elif matrix.format == "coo":
        matrix = type(matrix)((matrix.data, (matrix.row, matrix.col)), matrix.shape)
    columns = matrix.tocsc()
    if not columns.has_canonical_format:
        columns = columns.copy()
        columns.sum_duplicates()
    index = np.int32 if columns.indptr.dtype == columns.indices.dtype == np.int32 else np.int64
    offsets, rows = (np.require(own, index, ("C", "A")) for own in (columns.indptr, columns.indices))
    return columns.shape[0], names, (offsets, rows, floats(columns.data, "X"))


def pandas_table(frame: Any, levels: Levels) -> Table:
    pandas, dtypes = sys.modules["pandas"], frame.dtypes.tolist()
    names = [str(name) for name in frame.columns.tolist()]
    if dtypes and all(isinstance(dtype, pandas.SparseDtype) and dtype.fill_value == 0 for dtype in dtypes):
        return sparse_table(frame.sparse.to_coo(), names)
    # Taking them one at a time would cost more than a wide fit.
    plain = [
        j
        for j, dtype in enumerate(dtypes)
        if isinstance(dtype, np.dtype) and dtype.kind in "fiu" and names[j] not in levels
    ]
    block = floats((frame if len(plain) == len(names) else frame.iloc[:, plain]).to_numpy(np.float64), "X")
    is_exact = np.array([dtypes[j].kind == "f" or dtypes[j].itemsize < 8 for j in plain], bool)
    if not is_exact.all():
        is_exact |= np.maximum(block.max(0, initial=0), -block.min(0, initial=0)) < LARGEST_EXACT
    if len(plain) == len(names) and is_exact.all():
        return len(frame), names, block
    ready = {j: column for j, column, keeps in zip(plain, np.asfortranarray(block).T, is_exact, strict=True) if keeps}
    columns = [
        ready[j] if j in ready else pandas_column(frame.iloc[:, j], levels.get(name)) for j, name in enumerate(names)
    ]
    return len(frame), names, columns


def pandas_column(series: Any, levels: tuple[Sequence[object], bool] | None) -> object:
    pandas = sys.modules["pandas"]
    if levels is not None:
        return category(levels[0], pandas.Index(levels[0]).get_indexer(series), levels[1])
    kind = pandas.api.types.infer_dtype(series)
    if kind == "categorical":
        return category(series.cat.categories, series.cat.codes, True)
    if kind in ("string", "empty"):
        codes, found = pandas.factorize(series)
        return category(found, codes, False)
    if kind not in ("boolean", "integer", "floating", "mixed-integer-float", "decimal"):
        return len(series), kind
    numbers = floats(series.to_numpy(np.float64, na_value=np.nan), "X")
    if kind == "integer":
        return numbers, last_bits(series.fillna(0).to_numpy())
    return (numbers,) if kind == "boolean" else numbers


def polars_column(series: Any) -> object:
    polars, dtype = sys.modules["polars"], series.dtype
    if dtype in (polars.String, polars.Categorical, polars.Enum):
        is_declared, text = dtype == polars.Enum, series.cast(polars.String)
        levels = dtype.categories if is_declared else text.drop_nulls().unique()
        codes = text.cast(polars.Enum(levels)).to_physical().cast(polars.Int32).fill_null(-1)
        return category(levels, codes, is_declared)
    if not (dtype.is_numeric() or dtype in (polars.Boolean, polars.Null)):
        return len(series), str(dtype.base_type())
    numbers = floats((series if dtype == polars.Float64 else series.cast(polars.Float64)).to_numpy(), "X")
    if dtype in (polars.Int64, polars.UInt64):
        return numbers, last_bits(series.fill_null(0).to_numpy())
    return (numbers,) if dtype == polars.Boolean else numbers


def last_bits(wholes: Any) -> object:
    return (wholes % 2**64 if wholes.dtype == object else wholes).astype(np.uint64)


def category(levels: Any, codes: Any, is_declared: bool) -> object:
    return [label(level) for level in levels], np.ascontiguousarray(codes, np.int32), is_declared


def label(level: object) -> str:
    """pandas turns whole numbers into floats when a column has a gap, and they are still the same levels."""
    return str(int(level) if isinstance(level, float | np.floating) and float(level).is_integer() else level)
