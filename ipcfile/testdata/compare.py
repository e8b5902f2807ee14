"""Check that pyarrow and Polars read copies of Arrow files as equal to the originals.

Standard input is a JSON list of {"Original": path, "Copies": [path, ...], "Rewrite": path}.
Each difference is printed on a line. Unless Rewrite is empty, pyarrow writes what it read of the
original there, as a stream.
"""

import json
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.feather


def read(data: bytes) -> pa.Table:
    """Read a file, a stream or Feather v1."""
    if data.startswith(b"FEA1"):
        return pyarrow.feather.read_table(pa.BufferReader(data))
    opener = pa.ipc.open_file if data.startswith(b"ARROW1") else pa.ipc.open_stream
    return opener(data).read_all()


def as_stream(table: pa.Table) -> bytes:
    """Return the table as pyarrow writes it."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def same(got: pa.Table, want: pa.Table) -> bool:
    """Compare tables. NaN equals itself, and dictionaries count for their values only."""
    if not got.schema.equals(want.schema, check_metadata=True) or got.num_rows != want.num_rows:
        return False
    return all(
        x.equals(y) or repr(x.to_pylist()) == repr(y.to_pylist())
        for x, y in zip(got.columns, want.columns, strict=True)
    )


def read_with_polars(data: bytes) -> pl.DataFrame | str:
    """Return the frame, or why Polars refuses it."""
    try:
        return (pl.read_ipc if data.startswith(b"ARROW1") else pl.read_ipc_stream)(data)
    except (Exception, pl.exceptions.PanicException) as error:
        return repr(error)


def differences(want: pa.Table, copies: list[str]) -> Iterator[str]:
    """Yield what is wrong with each copy."""
    # Polars supports the types if it reads them from pyarrow.
    frame = read_with_polars(as_stream(want))
    for copy in copies:
        data = Path(copy).read_bytes()
        got = read(data)
        got.validate()
        if not same(got, want):
            yield f"{copy}: pyarrow reads {got.schema} differently"
        if isinstance(frame, pl.DataFrame):
            other = read_with_polars(data)
            if isinstance(other, str):
                yield f"{copy}: Polars refuses {got.schema}: {other}"
            elif not other.equals(frame):
                yield f"{copy}: Polars reads {got.schema} differently"


def main() -> None:
    """Go through the cases."""
    warnings.simplefilter("ignore")
    for case in json.load(sys.stdin):
        try:
            want = read(Path(case["Original"]).read_bytes())
            if case["Rewrite"]:
                Path(case["Rewrite"]).write_bytes(as_stream(want))
            for difference in differences(want, case["Copies"]):
                print(difference)
        except (pa.ArrowException, OSError) as error:
            print(f"{case['Original']}: {error!r}")


if __name__ == "__main__":
    main()
