"""Files of odd shapes, and how the peers and the Python package query them."""

from typing import Any

import client
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import wide
from contest import Contest, Run, as_arrow


def _rows(count: int) -> pa.Table:
    random = np.random.default_rng(1)
    words = pa.array([f"word {i}" for i in range(1000)])
    a, t = random.integers(0, 1000, (2, count))
    return pa.table({"a": a, "b": random.random(count).round(2), "t": words.take(t)})


def _named(names: list[str]) -> pa.Table:
    columns = [pa.array([i, i + 1], pa.int32()) for i in range(wide.VARIANTS)]
    return pa.table([columns[i % len(columns)] for i in range(len(names))], names=names)


def _nulls(count: int) -> pa.Table:
    return pa.table(
        {"a": _rows(count)["a"], "b": pa.nulls(count, pa.float64()), "t": pa.nulls(count, pa.string())}
    )


def generate(path: str, shape: str) -> None:
    """Write the file of a shape."""
    table = {
        "tiny": lambda: _rows(10),
        "tiny_batches": lambda: _rows(240_000),
        "one_batch": lambda: _rows(10_000_000),
        "nulls": lambda: _nulls(5_000_000),
        "long_names": lambda: _named([f"{'n' * 10_000}{i}" for i in range(2000)]),
        "equal_names": lambda: _named(["same"] * 1_000_000 + ["last"]),
        "wide": lambda: _named([f"f{i}" for i in range(400_000)]),
    }.get(shape, lambda: _rows(5_000_000))()
    options = pa.ipc.IpcWriteOptions(compression="lz4" if shape == "feather" else None)
    new = pa.ipc.new_stream if shape == "stream" else pa.ipc.new_file
    with new(path, table.schema, options=options) as writer:
        writer.write_table(table, {"tiny_batches": 8, "one_batch": None}.get(shape, 65_536))


def _plain_peers(path: str, columns: list[str] | None) -> dict[str, Run]:
    if path.endswith("stream.arrow"):
        return {
            "pyarrow": lambda _: pa.ipc.open_stream(pa.OSFile(path)).read_all(),
            "Polars": lambda _: pl.read_ipc_stream(path),
        }
    places = {name: i for i, name in enumerate(pa.ipc.open_file(path).schema.names)}
    options = pa.ipc.IpcReadOptions(included_fields=[places[name] for name in columns or []])
    peers: dict[str, Run] = {
        "pyarrow": lambda _: pa.ipc.open_file(pa.OSFile(path), options=options).read_all()
    }
    if "same" not in places:  # Polars refuses equal names.
        peers["Polars"] = lambda _: pl.read_ipc(path, columns=columns)
    return peers


def _filtering_peers(path: str, below: int) -> dict[str, Run]:
    def frame() -> Any:
        return pl.read_ipc_stream(path).lazy() if path.endswith("stream.arrow") else pl.scan_ipc(path)

    def with_kernels(_: int) -> pa.Table:
        table = as_arrow(path)
        return table.filter(pc.less(table["a"], below))

    return {
        "pyarrow": with_kernels,
        "pyarrow, dataset": lambda _: ds.dataset(as_arrow(path)).to_table(filter=pc.field("a") < below),
        "Polars": lambda _: frame().filter(pl.col("a") < below).collect(),
    }


def read(command: str, path: str, columns: list[str] | None, below: int) -> Contest:
    """Read some columns or all; or, if below is not 0, the rows in which a is less."""
    read_table, where = client.package(command).read_table, f"a < {below}" if below else None
    return Contest(
        ours={"Python": lambda _: read_table(path, columns, where=where)},
        peers=_filtering_peers(path, below) if below else _plain_peers(path, columns),
        same=wide.same,
    )
