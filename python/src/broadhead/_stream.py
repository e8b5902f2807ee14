"""Decodes the Arrow stream that the command sends. Importing this imports pyarrow."""

import contextlib
from collections.abc import Callable, Iterator
from types import SimpleNamespace

import pyarrow as pa

from broadhead._command import Command
from broadhead._request import Request


def read_all(request: Request) -> pa.Table:
    """Runs a query for its whole result."""
    received: list[pa.Buffer] = []
    with contextlib.closing(Command(request | {"action": "read"})) as command:

        def receive(size: int) -> pa.Buffer:
            received.append(_receive(command, size))
            return received[-1]

        # Bodies may still be filling in the background, so this pass only finds
        # where the messages end. The second one reads the same pieces.
        for _ in pa.ipc.MessageReader.open_stream(_file(receive)):
            pass
        command.finish()
    pieces = iter(received)
    return pa.ipc.open_stream(_file(lambda _: next(pieces))).read_all()


class Stream:
    """One run of a query, batch by batch. Its schema is known as soon as it exists."""

    def __init__(self, request: Request) -> None:
        command = self._command = Command(request | {"action": "read", "stream": True})
        try:
            self._reader = pa.ipc.open_stream(_file(lambda size: _receive(command, size)))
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

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        with contextlib.closing(self):
            yield from self._reader
            self._command.finish()


def _receive(command: Command, size: int) -> pa.Buffer:
    buffer = pa.allocate_buffer(size)
    command.read_into(memoryview(buffer).cast("B"))
    return buffer


def _file(read: Callable[[int], pa.Buffer]) -> pa.PythonFile:
    """Makes as much of a file as pyarrow needs. It never ends early: read raises instead."""
    return pa.PythonFile(SimpleNamespace(read=read, closed=False), "r")


def export(schema: pa.Schema, batches: Iterator[pa.RecordBatch], requested_schema: object) -> object:
    """Returns batches as a capsule of the Arrow C stream interface."""
    return pa.RecordBatchReader.from_batches(schema, batches).__arrow_c_stream__(requested_schema)
