"""What a benchmark reports, and how it times."""

import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
USUAL_PEOPLE = 60


@dataclass(frozen=True)
class Result:
    """One row of the table. `value` is None where a peer or a file is not on this machine."""

    what: str
    value: float | None
    unit: str
    at_most: float | None = None
    at_least: float | None = None
    note: str = ""

    @property
    def target(self) -> str:
        if self.at_most is not None and self.at_least is not None:
            return f"{self.at_least:g} to {self.at_most:g}"
        if self.at_most is not None:
            return f"≤ {self.at_most:g}"
        return "" if self.at_least is None else f"≥ {self.at_least:g}"

    @property
    def verdict(self) -> str:
        if self.value is None:
            return "not run"
        low = self.at_least is not None and self.value < self.at_least
        high = self.at_most is not None and self.value > self.at_most
        return self.target and ("MISSED" if low or high or self.value != self.value else "met")


def best_of(work: Callable[[], object], repeats: int = 3) -> float:
    """The shortest of several wall-clock times, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def at_two_sizes(measure: Callable[[int], Iterable[tuple]]) -> Iterator[Result]:
    """`measure(people)`, in an empty folder, gives names and seconds, and perhaps the peak MB."""
    found = []
    for people in (USUAL_PEOPLE, 10 * USUAL_PEOPLE):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            found.append(list(measure(people)))
    for (what, small, *_), (_, large, *memory) in zip(*found, strict=True):
        note = "; ".join([f"{small:.2g} s for {USUAL_PEOPLE}", *(f"{mb:.0f} MB" for mb in memory)])
        yield Result(f"{what}, {10 * USUAL_PEOPLE} people", large, "s", note=note)
