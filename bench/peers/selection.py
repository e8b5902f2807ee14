"""Workloads and peers of the filter and take tables."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import arro3.compute
import arro3.core
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import vortex
from contest import Contest, Run

ROTATION = 16
"""How many masks or index lists a cell goes through, so that no branch predictor learns them."""

Maker = Callable[[np.random.Generator, int], Any]
"""Makes a random array with a given number of rows."""


def _nulls(rng: np.random.Generator, rows: int, share: float) -> Any:
    return rng.random(rows) < share if share else None


def _numbers(dtype: str, nulls: float = 0) -> Maker:
    def make(rng: np.random.Generator, rows: int) -> Any:
        values = rng.integers(0, 1000, rows, np.int16).astype(dtype)
        return pa.array(values, mask=_nulls(rng, rows, nulls))

    return make


def _booleans(rng: np.random.Generator, rows: int) -> Any:
    return pa.array(rng.random(rows) < 0.5, mask=_nulls(rng, rows, 0.1))


def _offsets(rng: np.random.Generator, rows: int, mean: int, dtype: str = "int32") -> Any:
    offsets = np.zeros(rows + 1, dtype)
    np.cumsum(rng.integers(0, 2 * mean + 1, rows, np.int16), out=offsets[1:])
    return offsets


def _strings(mean: int) -> Maker:
    def make(rng: np.random.Generator, rows: int) -> Any:
        offsets = _offsets(rng, rows, mean)
        text = rng.integers(ord("a"), ord("z") + 1, offsets[-1], np.uint8)
        return pa.StringArray.from_buffers(rows, pa.py_buffer(offsets), pa.py_buffer(text))

    return make


def _cast(values: Maker, to: Any) -> Maker:
    return lambda rng, rows: values(rng, rows).cast(to)


def _lists(values: Maker, mean: int, nulls: float = 0, large: bool = False) -> Maker:
    def make(rng: np.random.Generator, rows: int) -> Any:
        offsets = _offsets(rng, rows, mean, "int64" if large else "int32")
        mask = pa.array(_nulls(rng, rows, nulls)) if nulls else None
        kind = pa.LargeListArray if large else pa.ListArray
        return kind.from_arrays(offsets, values(rng, int(offsets[-1])), mask=mask)

    return make


def _fixed_lists(values: Maker, size: int) -> Maker:
    return lambda rng, rows: pa.FixedSizeListArray.from_arrays(values(rng, rows * size), size)


def _maps(values: Maker, mean: int) -> Maker:
    def make(rng: np.random.Generator, rows: int) -> Any:
        offsets = _offsets(rng, rows, mean)
        entries = int(offsets[-1])
        return pa.MapArray.from_arrays(offsets, _strings(8)(rng, entries), values(rng, entries))

    return make


def _structs(**fields: Maker) -> Maker:
    return lambda rng, rows: pa.StructArray.from_arrays(
        [make(rng, rows) for make in fields.values()], list(fields)
    )


def _orders(items: int) -> Maker:
    item = _structs(x=_numbers("int64"), y=_strings(8))
    return _structs(**dict.fromkeys("abcdefgh", _numbers("int64")), items=_lists(item, items))


def _deep_lists(depth: int) -> Maker:
    """The inner lists hold one value on average, so that depth does not make the runs longer."""
    values = _numbers("int32")
    for _ in range(depth - 1):
        values = _lists(values, 1)
    return _lists(values, 4)


def _shapes() -> dict[str, Callable[[int], Maker]]:
    """Return each shape as a function of its one size."""
    int32, int64, float32 = _numbers("int32", 0.1), _numbers("int64"), _numbers("float32")
    return {
        "list-int32": lambda mean: _lists(int32, mean, 0.1),
        "large-list": lambda mean: _lists(int64, mean, large=True),
        "list-utf8": lambda mean: _lists(_strings(8), mean),
        "list-list": lambda mean: _lists(_lists(_numbers("int32"), mean), mean),
        "fixed-list": lambda size: _fixed_lists(float32, size),
        "map": lambda mean: _maps(int64, mean),
        "order": _orders,
        "events": lambda mean: _lists(
            _structs(
                flag=_booleans,
                price=_cast(_numbers("int64", 0.3), pa.decimal128(38, 2)),
                tags=_lists(_strings(20), 2, 0.2),
            ),
            mean,
            0.05,
        ),
        "tracks": lambda mean: _structs(
            name=_strings(30), points=_lists(_fixed_lists(_numbers("int16", 0.02), 3), mean, large=True)
        ),
        "depth": _deep_lists,
        "fields": lambda count: _lists(_structs(**{f"f{i}": int64 for i in range(count)}), 4),
        "bool": lambda _: _booleans,
        "int": lambda bits: _numbers(f"int{bits}"),
        "nullable-int": lambda bits: _numbers(f"int{bits}", 0.1),
        "decimal": lambda _: _cast(int64, pa.decimal128(38, 2)),
        "utf8": _strings,
        "utf8-view": lambda mean: _cast(_strings(mean), pa.string_view()),
    }


def _write(path: str, columns: list[Any]) -> None:
    batch = pa.record_batch(columns, names=[str(i) for i in range(len(columns))])
    with pa.ipc.new_file(path, batch.schema) as writer:
        writer.write(batch)


def _read(path: str) -> list[Any]:
    """Read into memory, as the Go side does: a mapped file would have smaller pages."""
    with pa.OSFile(path) as source:
        return list(pa.ipc.open_file(source).get_batch(0).columns)


def values(path: str, shape: str, size: int, rows: int) -> None:
    """Write one column of a shape."""
    _write(path, [_shapes()[shape](size)(np.random.default_rng(1), rows)])


def selectors(path: str, kind: str, rows: int) -> None:
    """Write a column for each mask or index list of the rotation."""
    rng = np.random.default_rng(2)

    def make() -> Any:
        if kind == "random":
            return rng.integers(0, rows, rows, np.uint32)
        if kind == "sorted":
            return np.sort(rng.integers(0, rows, rows, np.uint32))
        if kind == "runs":  # 64 rows kept, then 96 dropped, on average
            lengths = rng.geometric(np.resize([1 / 64, 1 / 96], rows))
            return np.repeat(np.resize([True, False], rows), lengths)[:rows]
        return rng.random(rows) < int(kind.removesuffix("%")) / 100

    _write(path, [pa.array(make()) for _ in range(ROTATION)])


@lru_cache(maxsize=1)
def _layouts(path: str) -> tuple[Any, Any, Any]:
    """Return a column as pyarrow, Polars and arrow-rs hold it."""
    (column,) = _read(path)
    return column, pl.Series(column), arro3.core.Array.from_arrow(column)


def _rotating(call: Callable[[Any, Any], object], column: Any, selectors: list[Any]) -> Run:
    return lambda i: call(column, selectors[i % ROTATION])


def _polars_take(column: Any, indices: Any) -> Any:
    """Series.gather goes through the query engine, which costs more than a small take."""
    return column._from_pyseries(column._s.gather_with_series(indices._s))


def _has_kernel(run: Run) -> bool:
    try:
        run(0)
    except pa.ArrowNotImplementedError:
        return False
    return True


def select(values: str, selectors: str, with_vortex: bool) -> Contest:
    """Filter or take, as the selectors' type says."""
    column, series, array = _layouts(values)
    chosen = _read(selectors)
    is_filter = pa.types.is_boolean(chosen[0].type)
    kernel = pc.get_function("array_filter" if is_filter else "array_take").call
    peers = {
        "pyarrow": _rotating(lambda a, b: kernel([a, b]), column, chosen),
        "Polars": _rotating(
            pl.Series.filter if is_filter else _polars_take, series, [pl.Series(c) for c in chosen]
        ),
        "arrow-rs": _rotating(
            arro3.compute.filter if is_filter else arro3.compute.take,
            array,
            [arro3.core.Array.from_arrow(c) for c in chosen],
        ),
    }
    if pa.types.is_string(column.type):
        del peers["Polars"]  # It would move views, and competes in that row.
    if not _has_kernel(peers["pyarrow"]):
        del peers["pyarrow"]
    references = {}
    if with_vortex and not pa.types.is_map(column.type):
        references["Vortex"] = _rotating(
            lambda a, mask: a.filter(mask).to_arrow_array(),
            vortex.array(column),
            [vortex.array(c) for c in chosen],
        )
    return Contest(peers=peers, references=references)
