"""The one stopwatch that both sides are timed with."""

import time
from collections.abc import Callable
from typing import Any


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    """The result of `work`, and its best time in up to five runs, or as many as start in 2 s.

    A run's time is the lesser of wall and CPU time, so that threads help and a busy machine does
    little harm.
    """
    times: list[float] = []
    while len(times) < 5 and sum(times) < 2:
        wall, cpu = time.perf_counter(), time.process_time()
        result = work()
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        times.append(min(wall, cpu) or wall)
    return result, min(times)
