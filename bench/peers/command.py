"""Workloads and peers for the command: text output, and the names of a wide file."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
from contest import Contest, Run

BATCH_ROWS = 65_536


def _words(random: np.random.Generator, count: int) -> Any:
    letters = np.array(list("abcdefghijklmnopqrstuvwxyz"))
    vocabulary = ["".join(random.choice(letters, random.integers(3, 24))) for _ in range(20_000)]
    return pa.array(vocabulary).take(random.integers(0, len(vocabulary), count))


def _integers(random: np.random.Generator, rows: int) -> dict[str, Any]:
    def column(i: int) -> Any:
        bound = 10 ** (2 * i + 1)
        return pa.array(random.integers(-bound, bound, rows), mask=random.random(rows) < 0.1 * (i % 2))

    return {f"i{i}": column(i) for i in range(8)}


def _floats(random: np.random.Generator, rows: int) -> dict[str, Any]:
    return {f"x{i}": random.normal(0, 100, rows).round(2 if i % 2 else 20) for i in range(8)}


def _strings(random: np.random.Generator, rows: int) -> dict[str, Any]:
    return {f"s{i}": _words(random, rows) for i in range(8)}


def _mixed(random: np.random.Generator, rows: int) -> dict[str, Any]:
    return {
        "id": np.arange(rows),
        "count": pa.array(random.integers(0, 1000, rows, dtype=np.int32), mask=random.random(rows) < 0.1),
        "price": random.lognormal(3, 1, rows).round(2),
        "score": random.random(rows),
        "name": _words(random, rows),
        "paid": random.random(rows) < 0.5,
        "time": pa.array(random.integers(10**15, 2 * 10**15, rows), pa.timestamp("us")),
    }


def _wide(random: np.random.Generator, rows: int) -> dict[str, Any]:
    return {f"g{i}": random.integers(0, 22_284, rows, dtype=np.int16) for i in range(2_000)}


def _order(random: np.random.Generator, rows: int) -> dict[str, Any]:
    offsets = np.concatenate([[0], np.cumsum(random.integers(0, 9, rows))]).astype(np.int32)
    count = int(offsets[-1])
    item = pa.StructArray.from_arrays([random.integers(0, 1000, count), _words(random, count)], ["x", "y"])
    fields = [random.integers(0, 1000, rows) for _ in range(8)] + [pa.ListArray.from_arrays(offsets, item)]
    return {"s": pa.StructArray.from_arrays(fields, [*"abcdefgh", "items"])}


SHAPES: dict[str, Callable[[np.random.Generator, int], dict[str, Any]]] = {
    "mixed": _mixed,
    "integers": _integers,
    "floats": _floats,
    "strings": _strings,
    "wide": _wide,
    "order": _order,
}


def generate(path: str, shape: str, rows: int) -> None:
    table = pa.table(SHAPES[shape](np.random.default_rng(1), rows))
    with pa.ipc.new_file(path, table.schema) as writer:
        writer.write_table(table, BATCH_ROWS)


def text(path: str, extension: str, out: str) -> Contest:
    """Convert a file to CSV or JSON Lines. In CSV, a struct is a cell of JSON."""
    schema = pa.ipc.open_file(path).schema
    is_csv = extension == "csv"
    encode = is_csv and pa.types.is_struct(schema.field(0).type)
    connection = duckdb.connect()

    def frame() -> pl.LazyFrame:
        scan = pl.scan_ipc(path)
        return scan.select(pl.all().struct.json_encode()) if encode else scan

    def polars_eager(_: int) -> str:
        data = frame().collect()
        data.write_csv(out) if is_csv else data.write_ndjson(out)
        return out

    def polars_streaming(_: int) -> str:
        frame().sink_csv(out) if is_csv else frame().sink_ndjson(out)
        return out

    def duck(_: int) -> str:
        connection.register("data", pa.ipc.open_file(pa.memory_map(path)).read_all())
        columns = "to_json(s) AS s" if encode else "*"
        connection.execute(
            f"COPY (SELECT {columns} FROM data) TO ? (FORMAT {'csv' if is_csv else 'json'})", [out]
        )
        return out

    def parsed(written: str) -> Any:
        if is_csv:
            options = pyarrow.csv.ConvertOptions(column_types={} if encode else schema)
            return pyarrow.csv.read_csv(written, convert_options=options)
        return pyarrow.json.read_json(
            written, parse_options=pyarrow.json.ParseOptions(explicit_schema=schema)
        )

    peers: dict[str, Run] = {"Polars": polars_eager, "Polars, streaming": polars_streaming, "DuckDB": duck}
    return Contest(
        peers=peers,
        same=lambda want, got: bool(parsed(want).equals(parsed(got))),
        reset=lambda: Path(out).unlink(missing_ok=True),
        close=connection.close,
    )


def names(path: str) -> Contest:
    """List the columns. The peers stop at a list in memory."""

    def listed(result: str | list[str]) -> list[str]:
        return result if isinstance(result, list) else Path(result).read_text().splitlines()

    return Contest(
        peers={
            "pyarrow": lambda _: pa.ipc.open_file(pa.memory_map(path)).schema.names,
            "Polars": lambda _: list(pl.read_ipc_schema(path)),
        },
        same=lambda want, got: listed(want) == listed(got),
    )
