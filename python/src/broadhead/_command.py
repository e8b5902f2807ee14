"""Runs the command for one request, and reads its answer.

The protocol is described in internal/client, which holds its other end.
"""

import contextlib
import json
import mmap
import os
import signal
import struct
import subprocess
import sys
import weakref
from typing import IO, Any, cast

from broadhead._errors import BroadheadError, error_for, warn
from broadhead._request import Request

_HEADER = struct.Struct("<cI")
_INLINE, _SLOT, _VALUE, _WARNING, _ERROR, _DONE = b"i", b"s", b"v", b"w", b"e", b"z"

# Data comes through a ring of shared memory, which is several times as fast as a
# pipe while it stays in the processor's cache (see the Python table of bench/).
_SLOTS = 4
_SLOT_SIZE = 1 << 19
_CAN_SHARE_MEMORY = sys.platform != "win32"

_SECONDS_TO_CLEAN_UP = 2


def executable() -> str:
    name = "broadhead.exe" if sys.platform == "win32" else "broadhead"
    return os.environ.get("BROADHEAD_COMMAND") or os.path.join(os.path.dirname(__file__), "bin", name)


def ask(request: Request) -> Any:
    """Runs a request whose answer is one value."""
    with contextlib.closing(Command(request)) as command:
        return command.finish()


class Command:
    """A running command. It is stopped when it is closed or dropped."""

    def __init__(self, request: Request) -> None:
        self._owner = os.getpid()
        self._resources = contextlib.ExitStack()
        self._release = weakref.finalize(self, _release, self._resources, self._owner)
        self._value: Any = None
        self._done = False
        self._slots_read = 0
        self._unread = memoryview(b"")  # of the last frame of data
        self._holds_slot = False
        try:
            self._start(request)
        except BaseException:
            self.close()
            raise

    def _start(self, request: Request) -> None:
        # Only a crash writes here. Unlike a pipe, a file cannot fill up and block.
        self._stderr = self._resources.enter_context(_scratch_file())
        with _scratch_file() as ring:
            shared = []
            if _CAN_SHARE_MEMORY:
                ring.truncate(_SLOTS * _SLOT_SIZE)
                self._ring = memoryview(mmap.mmap(ring.fileno(), 0, access=mmap.ACCESS_READ))
                shared = [ring.fileno()]
                request = {**request, "ring": {"fd": ring.fileno(), "slots": _SLOTS, "slotSize": _SLOT_SIZE}}
            line = json.dumps(request, ensure_ascii=False).encode() + b"\n"
            try:
                self._process = subprocess.Popen(
                    [executable(), "client"],
                    bufsize=0,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=self._stderr,
                    pass_fds=shared,
                    start_new_session=True,  # Ctrl-C at a prompt must not end an idle reader
                )
            except OSError as error:
                raise BroadheadError(f"cannot run the broadhead command: {error}") from error
        self._resources.callback(_stop, self._process)
        self._stdin = cast("IO[bytes]", self._process.stdin)
        self._stdout = cast("IO[bytes]", self._process.stdout)
        self._send(line)

    @property
    def closed(self) -> bool:
        return not self._release.alive or self._owner != os.getpid()

    def close(self) -> None:
        self._release()
        self._unread = self._ring = memoryview(b"")  # the last views unmap the ring

    def read_into(self, target: memoryview) -> None:
        """Fills target with the next bytes of data."""
        if self.closed:
            raise BroadheadError("the reader is closed, or was started by another process")
        while len(target) > len(self._unread):
            size = len(self._unread)
            target[:size] = self._unread
            target = target[size:]
            self._next_frame()
        target[:] = self._unread[: len(target)]
        self._unread = self._unread[len(target) :]

    def finish(self) -> Any:
        """Waits for the command to succeed, and returns the value that it sent, if any."""
        while not self._done:
            self._next_frame()
        self._process.wait()
        return self._value

    def _next_frame(self) -> None:
        if self._done:
            raise BroadheadError("the broadhead command ended in the middle of its result")
        self._unread = memoryview(b"")
        if self._holds_slot:
            self._holds_slot = False
            self._send(b"\0")
        kind, size = _HEADER.unpack(self._receive(_HEADER.size))
        if kind == _SLOT:
            start = self._slots_read % _SLOTS * _SLOT_SIZE
            self._unread = self._ring[start : start + size]
            self._slots_read += 1
            self._holds_slot = True
        elif kind == _INLINE:
            self._unread = memoryview(self._receive(size))
        elif kind == _VALUE:
            self._value = json.loads(self._receive(size))
        elif kind == _WARNING:
            warn(json.loads(self._receive(size)))
        elif kind == _ERROR:
            raise error_for(**json.loads(self._receive(size)))
        elif kind == _DONE:
            self._done = True
        else:
            raise BroadheadError(f"{executable()!r} is not the command that belongs to this package")

    def _send(self, data: bytes) -> None:
        rest = memoryview(data)
        with contextlib.suppress(OSError):  # the command has died, and the next read says how
            while rest:
                rest = rest[self._stdin.write(rest) :]

    def _receive(self, size: int) -> bytes:
        pieces = []
        while size:
            pieces.append(self._stdout.read(min(size, _SLOT_SIZE)))
            if not pieces[-1]:
                raise self._crash()
            size -= len(pieces[-1])
        return b"".join(pieces)

    def _crash(self) -> BroadheadError:
        status = self._process.wait()
        how = f"was stopped ({signal.strsignal(-status)})" if status < 0 else f"exited with status {status}"
        self._stderr.seek(0)
        said = self._stderr.read(4096).decode(errors="replace").strip()
        return BroadheadError(f"the broadhead command {how} before it had finished" + (said and f": {said}"))


def _scratch_file() -> IO[bytes]:
    if hasattr(os, "memfd_create"):
        with contextlib.suppress(OSError):  # some sandboxes forbid it
            return open(os.memfd_create("broadhead"), "r+b", buffering=0)
    import tempfile  # slow to import

    return tempfile.TemporaryFile(buffering=0)


def _release(resources: contextlib.ExitStack, owner: int) -> None:
    # A forked copy must leave the command to the process that started it.
    if os.getpid() == owner:
        resources.close()


def _stop(process: "subprocess.Popen[bytes]") -> None:
    with process:  # closes the pipes and collects the exit status
        process.terminate()
        try:
            process.wait(_SECONDS_TO_CLEAN_UP)
        except subprocess.TimeoutExpired:
            process.kill()
