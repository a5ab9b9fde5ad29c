"""Starting up, a participant's first page, and the commands around studies."""

import gzip
import re
import tempfile
import urllib.request
from contextlib import chdir
from itertools import count

from benchmarks.results import Result, best_of
from categorylab.experiment_server.simulation.client import Client
from tests.processes import Server, categorylab
from tests.studies import built_in


def _command(what: str, line: str, repeats: int = 3, at_most: float | None = None) -> Result:
    return Result(what, best_of(lambda: categorylab(*line.split()), repeats), "s", at_most)


def _ready_s(url: str) -> float:
    server = Server(url)
    try:
        return best_of(server.start, 1)
    finally:
        server.kill()


def _first_page_kb(server: Server) -> float:
    """The page, everything that it loads, and the consent form, as they travel to a browser."""
    waiting, sizes = ["/s/lines-sampling"], {}
    while waiting:
        path = waiting.pop()
        request = urllib.request.Request(server.url + path, headers={"Accept-Encoding": "gzip"})
        with urllib.request.urlopen(request) as response:
            sizes[path] = len(content := response.read())
        content = gzip.decompress(content) if response.headers["Content-Encoding"] else content
        named = re.findall(r'"(?:/static|\.)/([\w.]+)"', content.decode())
        waiting += {f"/static/{name}" for name in named} - set(sizes)
    consent = Client(server.url, "lines-sampling").post("arrive", {"token": "0" * 32})
    return (sum(sizes.values()) + len(str(consent))) / 1000


def run() -> list[Result]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        urls = (f"sqlite:///{folder}/{number}.sqlite" for number in count())
        used = next(urls)
        first = min(_ready_s(url) for url in (used, next(urls), next(urls)))
        results = [
            _command("`--help`", "--help", 5, at_most=0.3),
            Result("Server ready, new database", first, "s", at_most=2),
            Result("Server ready, restart", min(_ready_s(used) for _ in range(3)), "s", at_most=2),
            _command("`check`, nine studies", "check"),
            _command("`design`", "design -o found"),
            _command("`theory`", "theory -o theory", 1),
        ]
        for study, n in (("lines-sampling", 50), ("plankton-deterministic", 30)):
            for size in (n, 10 * n):
                line = f"simulate {study} -n {size} --seed 1 --replace"
                results.append(_command(f"`simulate {study}`, {size} people", line, 1))
        built_in("six-types", design__phases__learning__stop={})
        line = "simulate six-types -n 300 --seed 1"
        results.append(_command("`simulate`, 300 people of 400 trials", line, at_most=5))
        with Server(used) as server:
            results.append(Result("A participant's first page", _first_page_kb(server), "KB", 100))
            for size in (50, 500):
                line = f"simulate lines-sampling -n {size} --url {server.url}"
                results.append(_command(f"`simulate lines-sampling --url`, {size} people", line, 1))
        return results
