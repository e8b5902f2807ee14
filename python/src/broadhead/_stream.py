"""Decodes the Arrow stream that the command sends. Importing this imports pyarrow."""

import contextlib
from collections.abc import Iterator

import pyarrow as pa

from broadhead._command import Command
from broadhead._request import Request


class Stream:
    """One run of a query. Its schema is known as soon as it exists."""

    def __init__(self, request: Request) -> None:
        self._command = Command({"action": "read", **request})
        try:
            self._reader = pa.ipc.open_stream(pa.PythonFile(_Input(self._command), "r"))
        except BaseException:
            self.close()
            raise

    @property
    def schema(self) -> pa.Schema:
        return self._reader.schema

    @property
    def closed(self) -> bool:
        return self._command.closed

    def close(self) -> None:
        self._command.close()

    def read_all(self) -> pa.Table:
        with contextlib.closing(self):
            table = self._reader.read_all()
            self._command.finish()
            return table

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        with contextlib.closing(self):
            yield from self._reader
            self._command.finish()


class _Input:
    """As much of a file as pyarrow needs. It never ends early: it raises instead."""

    closed = False

    def __init__(self, command: Command) -> None:
        self._command = command

    def read(self, size: int) -> pa.Buffer:
        buffer = pa.allocate_buffer(size)
        self._command.read_into(memoryview(buffer).cast("B"))
        return buffer


def export(schema: pa.Schema, batches: Iterator[pa.RecordBatch], requested_schema: object) -> object:
    """Returns batches as a capsule of the Arrow C stream interface."""
    return pa.RecordBatchReader.from_batches(schema, batches).__arrow_c_stream__(requested_schema)
