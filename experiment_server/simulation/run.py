"""Sending simulated participants through a study, directly or over HTTP."""

import os
import random
import secrets
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from pathlib import Path
from typing import Any

from sqlalchemy import delete

from categorylab.experiment_server.catalogue.files import find_study_file, read_study, study_files
from categorylab.experiment_server.catalogue.versions import Catalogue
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.sessions.admission import Admission, Origin
from categorylab.experiment_server.sessions.messages import Reply, Response, Start
from categorylab.experiment_server.sessions.running import Sessions
from categorylab.experiment_server.sessions.simulation_key import VARIABLE, find_key, proof
from categorylab.experiment_server.simulation.bot import Bot
from categorylab.experiment_server.simulation.client import PATIENCE_S, Client
from categorylab.experiment_server.simulation.offline import take_offline
from categorylab.experiment_server.simulation.population import Population
from categorylab.experiment_server.storage.database import open_database
from categorylab.experiment_server.storage.tables import sessions
from categorylab.experiment_server.study.settings import Study
from categorylab.experiment_server.tasks import task_type

FIRST_CONTACT_S = 10
EXCLUDED = "finished but excluded by a rule"


def simulate(
    study: str,
    n: int,
    population: Population | None = None,
    *,
    seed: int = 0,
    url: str | None = None,
    database: str | None = None,
    studies_folder: Path | None = Path("studies"),
    at_once: int = 8,
    keep_quotas: bool = False,
    replace: bool = False,
    progress: Callable[[int, int], object] | None = None,
) -> Counter[str]:
    """Run `n` simulated participants, and count them by how they left.

    With `url` they use that server and its database. `replace` first deletes the study's
    earlier simulated participants from `database`.
    """
    population = population or Population()
    seeds = [random.Random(f"{seed}:{number}").getrandbits(48) for number in range(n)]
    if url is None or study in study_files(studies_folder):
        _rehearse(read_study(find_study_file(study, studies_folder)), population)
    if replace:
        with closing(open_database(database, create=True)) as opened, opened.write() as connection:
            connection.execute(delete(sessions).filter_by(study=study, kind="simulated"))
    if url is None:
        views = _directly(study, population, seeds, keep_quotas, database, studies_folder)
    else:
        views = _over_http(study, population, seeds, keep_quotas, url, at_once)
    outcomes = Counter[str]()
    for view in views:
        if view["screen"] == "done":
            outcomes["finished" if view["cue"]["passed"] else EXCLUDED] += 1
        else:
            outcomes["turned away" if view["step"] is None else "dropped out"] += 1
        if progress:
            progress(outcomes.total(), n)
    return outcomes


def _rehearse(study: Study, population: Population) -> None:
    """A model that does not suit the study must fail before anything is stored."""
    population.require_conditions([condition.name for condition in study.conditions])
    careful = Population(population.model, population.settings)
    for condition in study.conditions:
        take_offline(task_type(study.task)(study, condition, 0), Bot(careful, study.task, 0))


def _start(bot: Bot, keep_quotas: bool, key: str) -> Start:
    token = secrets.token_hex(16)
    simulator = bot.introduction(keep_quotas).model_copy(update={"proof": proof(key, token)})
    return Start(token=token, simulator=simulator)


def _directly(
    study: str,
    population: Population,
    seeds: list[int],
    keep_quotas: bool,
    database: str | None,
    studies_folder: Path | None,
) -> Iterator[Mapping[str, Any]]:
    with closing(open_database(database, create=True)) as opened:
        running = Sessions(Catalogue(opened, studies_folder))
        admission = Admission(running)
        for seed in seeds:
            bot = Bot(population, running.catalogue.study(study).task, seed)
            start = _start(bot, keep_quotas, admission.simulation_key)

            def player(reply: Reply, bot: Bot = bot, token: str = start.token) -> Response | None:
                answer = bot.answer(reply.view())
                if answer is None or reply.step is None:
                    return None
                return Response(token=token, step=reply.step, answer=answer)

            reply = admission.start(study, start, Origin())
            yield (reply if reply.step is None else running.play(study, start, player)).view()


def _over_http(
    study: str, population: Population, seeds: list[int], keep_quotas: bool, url: str, at_once: int
) -> Iterator[Mapping[str, Any]]:
    def take_part(bot: Bot, start: Start, view: Mapping[str, Any] | None) -> Mapping[str, Any]:
        with closing(Client(url, study)) as client:
            view = view or client.post("start", start.model_dump())["view"]
            while (answer := bot.answer(view)) is not None:
                response = {"token": start.token, "step": view["step"], "answer": answer}
                view = client.post("respond", response)["view"]
            return view

    pool = ThreadPoolExecutor(at_once)
    try:
        with closing(Client(url, study, FIRST_CONTACT_S)) as door:
            about = door.post("task", {})
            task, key = about["task"], os.environ.get(VARIABLE) or find_key(about["key"])
            if not key:
                raise UserError(
                    f"{url} runs on another machine or as another user, so it needs its key. Copy "
                    f"that from the dashboard's Recruit tab into the variable {VARIABLE}."
                )
            door.patience = PATIENCE_S
            visits = []
            for seed in seeds:
                bot = Bot(population, task, seed)
                start = _start(bot, keep_quotas, key)
                # Starting in turn makes assignment repeatable; a test of quotas wants the race.
                view = None if keep_quotas else door.post("start", start.model_dump())["view"]
                visits.append(pool.submit(take_part, bot, start, view))
        yield from (visit.result() for visit in as_completed(visits))
    finally:
        pool.shutdown(cancel_futures=True)
