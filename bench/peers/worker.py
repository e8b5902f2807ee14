"""Runs the peers for the Go harness: one JSON request a line in, one JSON reply a line out."""

import gc
import importlib
import importlib.metadata
import json
import os
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from contest import Contest, Run, as_arrow

SHORTEST_SAMPLE = 20e-6
PEERS = ["pyarrow", "polars", "duckdb", "datafusion", "arro3-compute", "vortex-data", "pylance"]


def resolve(function: str) -> Any:
    module, name = function.rsplit(".", 1)
    return getattr(importlib.import_module(module), name)


def enough(samples: int, spent: float, budget: float) -> bool:
    slow, very_slow = samples >= 3 and spent >= 0.3, samples > 0 and spent > 2 * samples
    return spent >= budget and (samples >= 9 or slow or very_slow)


def median(run: Run, reset: Callable[[], None] | None, budget: float) -> float:
    """Sample an entrant in the same way as the Go side."""
    samples: list[float] = []
    runs = per_sample = 1
    begin = time.perf_counter()
    while not enough(len(samples), time.perf_counter() - begin, budget):
        if reset:
            reset()
        start = time.perf_counter()
        for i in range(runs, runs + per_sample):
            run(i)
        took = time.perf_counter() - start
        runs += per_sample
        samples.append(took / per_sample)
        if took < SHORTEST_SAMPLE and not reset:
            per_sample *= 2
    return sorted(samples)[len(samples) // 2]


class Judge:
    """Compares every result of a cell with the first."""

    def __init__(self, same: Callable[[Any, Any], bool]) -> None:
        self._same = same
        self._first: tuple[str, object] | None = None

    def check(self, name: str, result: object) -> None:
        if result is None:
            return
        if self._first is None:
            self._first = (name, result)
        elif not self._same(self._first[1], result):
            raise ValueError(f"{name} disagrees with {self._first[0]}")


def stored(answer: dict[str, str]) -> object:
    if answer["kind"] == "file":
        return answer["path"]
    table = as_arrow(answer["path"])
    Path(answer["path"]).unlink()  # before its pages are written back during a timing
    return table.column(0) if answer["kind"] == "column" else table


def contest(request: dict[str, Any]) -> list[dict[str, object]]:
    function = request.get("function")
    cell: Contest = resolve(function)(**request.get("args", {})) if function else Contest()
    try:
        judge = Judge(cell.same)
        for answer in request.get("answers", []):
            judge.check(answer["name"], stored(answer))
        timings: list[dict[str, object]] = []
        for role, entrants in (("ours", cell.ours), ("peer", cell.peers), ("reference", cell.references)):
            for name, run in entrants.items():
                if cell.reset:
                    cell.reset()
                judge.check(name, run(0))
                seconds = median(run, cell.reset, request["budget"])
                timings.append({"name": name, "role": role, "seconds": seconds})
        return timings
    finally:
        if cell.close:
            cell.close()


def serve(request: dict[str, Any]) -> object:
    if request["verb"] == "contest":
        return contest(request)
    if request["verb"] == "versions":
        return [f"{name} {importlib.metadata.version(name)}" for name in PEERS]
    resolve(request["function"])(request["path"], **request.get("args", {}))
    return None


def main() -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what a library prints must not pass for a reply
    gc.disable()  # collections happen between cells, and so are charged to no peer
    for line in sys.stdin:
        try:
            reply = {"value": serve(json.loads(line))}
        except Exception:
            reply = {"error": traceback.format_exc()}
        gc.collect()
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
