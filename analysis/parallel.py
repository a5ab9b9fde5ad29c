"""Running independent jobs on this machine's cores or on a Dask cluster.

Each job carries its own seed and the jobs never depend on the number of workers, so neither do
the results.
"""

import os
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from importlib.util import find_spec
from multiprocessing.pool import ThreadPool
from typing import TypeVar

from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.garbage import collect_seldom

Job = TypeVar("Job")
Done = TypeVar("Done")
Progress = Callable[[int, int], object]

CONNECT_S = 10
A_STAGE = 1000  # what each of several stages counts for


@dataclass(frozen=True)
class Runner:
    """`workers` work at once, by default one a core. `dask` is a scheduler's address."""

    workers: int | None = None
    dask: str | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.workers is not None and self.dask:
            raise AnalysisError("A Dask cluster has its own workers: give `workers=` or `dask=`.")
        if self.workers is not None and self.workers < 1:
            raise AnalysisError(f"The number of workers must be 1 or more, not {self.workers}.")
        if self.dask and not find_spec("distributed"):
            raise AnalysisError(
                "Dask is not installed. Add it with: pip install 'categorylab[dask]'"
            )

    @property
    def cores(self) -> int:
        return self.workers or os.cpu_count() or 1

    def stage(self, place: int, stages: int) -> "Runner":
        """For one of several stages, which count toward one total."""
        if not (whole := self.progress):
            return self
        return replace(
            self, progress=lambda i, n: whole(A_STAGE * place + A_STAGE * i // n, A_STAGE * stages)
        )

    def map(
        self, work: Callable[[Job], Done], jobs: Sequence[Job], threads: bool = False
    ) -> list[Done]:
        """The results, in the order of the jobs. `threads` start faster than processes."""
        results: list[Done] = []
        with closing(self.results(work, jobs, threads)) as arriving:  # so that Ctrl-C ends workers
            for result in arriving:
                results.append(result)
                if self.progress:
                    self.progress(len(results), len(jobs))
        return results

    def results(
        self, work: Callable[[Job], Done], jobs: Sequence[Job], threads: bool = False
    ) -> Generator[Done]:
        """The same, as they arrive."""
        each = partial(_on_one_thread, work)
        if self.dask:
            return _on_cluster(each, jobs, self.dask)
        if threads:
            return _in_threads(work, jobs, self.cores)
        if min(self.cores, len(jobs)) <= 1:
            return (each(job) for job in jobs)
        return _in_processes(each, jobs, self.workers)


@dataclass
class Tally:
    """Progress through work whose length shows only as it goes on."""

    progress: Progress | None = None
    done: int = 0
    total: int = 0

    def expect(self, more: int) -> None:
        self.total = max(self.total, self.done + more)

    def over(self, items: Iterable[Done], n: int) -> Iterator[Done]:
        """The `n` items, counted as they pass."""
        self.expect(n)
        for item in items:
            yield item
            self.done += 1
            if self.progress:
                self.progress(self.done, self.total)


def blocks(total: int, size: int) -> list[range]:
    return [range(start, min(start + size, total)) for start in range(0, total, size)]


def _on_one_thread(work: Callable[[Job], Done], job: Job) -> Done:
    # The jobs fill the cores already, and BLAS rounds differently on more threads.
    with _blas(len(sys.modules)).limit(limits=1):
        return work(job)


def _in_threads(work: Callable[[Job], Done], jobs: Sequence[Job], n: int) -> Generator[Done]:
    with _blas(len(sys.modules)).limit(limits=1):
        if min(n, len(jobs)) <= 1:
            yield from map(work, jobs)
            return
        with ThreadPool(min(n, len(jobs))) as pool:
            yield from pool.imap(work, jobs)


@lru_cache(maxsize=1)
def _blas(n_modules: int) -> ThreadpoolController:
    """Finding them takes as long as a small fit, and only an import can bring another."""
    return ThreadpoolController()


def _in_processes(
    work: Callable[[Job], Done], jobs: Sequence[Job], n: int | None
) -> Generator[Done]:
    from joblib import Parallel, cpu_count, delayed

    processes = min(n or cpu_count(), len(jobs))
    pool = Parallel(processes, return_as="generator")
    yield from pool(delayed(_in_a_worker)(work, job) for job in jobs)


def _in_a_worker(work: Callable[[Job], Done], job: Job) -> Done:
    collect_seldom()
    return work(job)


def _on_cluster(work: Callable[[Job], Done], jobs: Sequence[Job], address: str) -> Generator[Done]:
    from distributed import Client
    from distributed.comm import get_address_host_port

    try:
        get_address_host_port(address)
    except ValueError:
        raise AnalysisError(
            f"Write a Dask address like tcp://HOST:8786, not {address!r}."
        ) from None
    try:
        client = Client(address, timeout=CONNECT_S, set_as_default=False)
    except OSError as error:
        raise AnalysisError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        # A lambda travels as code, so it also runs on a worker that lacks this package.
        installed = client.run(lambda: bool(find_spec("categorylab")))
        if lacking := [worker for worker, found in installed.items() if not found]:
            raise AnalysisError(f"Install categorylab on these Dask workers: {', '.join(lacking)}.")
        yield from (future.result() for future in client.map(work, jobs, pure=False))
