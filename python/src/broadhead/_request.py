"""Checks the arguments of a call and turns them into a request to the command."""

import base64
import operator
import os
import sys
from collections.abc import Iterable
from typing import Any, TypeAlias

Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Paths: TypeAlias = Path | Iterable[Path]
Columns: TypeAlias = str | Iterable[str] | Iterable[int]
Select: TypeAlias = str | Iterable[str]
Request: TypeAlias = dict[str, Any]


def inputs(path: Paths) -> Request:
    paths = [path] if isinstance(path, (str, bytes, os.PathLike)) else list(path)
    if not paths:
        raise ValueError("the list of files is empty")
    return {"paths": [_encode(each) for each in paths]}


def working_directory() -> Request:
    """Ties the relative paths of a request to the present directory."""
    try:
        return {"folder": _encode(os.getcwd())}
    except FileNotFoundError:  # it was deleted, and only absolute paths can work
        return {}


def _encode(path: Path) -> str:
    name = os.fsencode(path)  # it need not be text, so it travels as bytes
    if name == b"/dev/stdin" or name.startswith((b"/dev/fd/", b"/proc/self/fd/")):
        # To the command, such a name would mean a descriptor of its own.
        if sys.platform != "linux":
            raise ValueError(f"{path!r} cannot be read on this system; use a named pipe or a file")
        name = b"/proc/%d/fd/%s" % (os.getpid(), os.path.basename(name).replace(b"stdin", b"0"))
    return base64.b64encode(name).decode()


def query(
    columns: Columns | None = None,
    select: Select | None = None,
    where: str | None = None,
    match: str | None = None,
    skip_missing: bool = False,
    limit: int | None = None,
    offset: int = 0,
    threads: int | None = None,
) -> Request:
    if select is not None and not isinstance(select, str):
        select = "\n, ".join(select) or None  # the line break ends a trailing comment
        if columns is None:
            columns = []
    return {
        **_columns(columns),
        "select": _sql("select", select),
        "where": _sql("where", where),
        "match": _text("match", match),
        "skipMissing": bool(skip_missing),
        "limit": _count("limit", limit),
        "offset": _count("offset", offset),
        "threads": _count("threads", threads),
    }


def _columns(columns: Columns | None) -> Request:
    if columns is None:
        return {}
    if isinstance(columns, bytes):
        raise TypeError("columns must be text, not bytes")
    items: list[Any] = [columns] if isinstance(columns, str) else list(columns)
    kinds = set(map(type, items))
    if all(issubclass(kind, str) for kind in kinds):
        return {"columns": items}
    if all(kind is not bool and hasattr(kind, "__index__") for kind in kinds):
        return {"positions": [_count("a column's position", item) for item in items]}
    found = " and ".join(sorted(kind.__name__ for kind in kinds))
    raise TypeError(f"columns must be all names or all positions, not {found}")


def _text(name: str, value: object) -> str | None:
    if value is not None and not isinstance(value, str):
        raise TypeError(f"{name} must be a str, not {type(value).__name__}")
    return value


def _sql(name: str, value: object) -> str | None:
    text = _text(name, value)
    if text is not None and not text.strip():
        raise ValueError(f"{name} is empty")  # it must not quietly mean "everything"
    return text


def _count(name: str, value: int | None) -> int | None:
    if value is None:
        return None
    value = operator.index(value)
    if not 0 <= value < 2**63:
        raise ValueError(f"{name} must be from 0 to 2**63 - 1, not {value}")
    return value
