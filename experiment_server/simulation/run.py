"""Sending simulated participants through a study, directly or over HTTP."""

import os
import secrets
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import delete

from categorylab.analysis.models.batch import slices
from categorylab.analysis.parallel import Runner
from categorylab.experiment_server.catalogue.files import study_files
from categorylab.experiment_server.catalogue.versions import Catalogue
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.sessions.admission import Admission, Origin
from categorylab.experiment_server.sessions.messages import Response, Start
from categorylab.experiment_server.sessions.recording import Recording
from categorylab.experiment_server.sessions.running import Sessions
from categorylab.experiment_server.sessions.simulation_key import VARIABLE, find_key, proof
from categorylab.experiment_server.simulation.client import PATIENCE_S, Client
from categorylab.experiment_server.simulation.person import Person, seconds_taken
from categorylab.experiment_server.simulation.population import Population
from categorylab.experiment_server.simulation.sessions import load, rehearse, seed_for
from categorylab.experiment_server.storage.database import database_url, open_database
from categorylab.experiment_server.storage.tables import sessions

FIRST_CONTACT_S = 10
PEOPLE_A_WAVE, PEOPLE_A_JOB, WORTH_PROCESSES = 1000, 25, 80
EXCLUDED = "finished but excluded by a rule"

View = Mapping[str, Any]  # see `Reply.view`


def simulate(
    study: str,
    n: int,
    population: Population | None = None,
    *,
    seed: int = 0,
    url: str | None = None,
    database: str | None = None,
    studies_folder: str | Path | None = "studies",
    at_once: int = 8,
    keep_quotas: bool = False,
    replace: bool = False,
    progress: Callable[[int, int], object] | None = None,
) -> Counter[str]:
    """Run `n` simulated participants, and count them by how they left.

    With `url` they use that server and its database. `replace` first deletes the study's
    earlier simulated participants from `database`.
    """
    population, folder = (
        population or Population(),
        Path(studies_folder) if studies_folder else None,
    )
    seeds = [seed_for(seed, number) for number in range(n)]
    if url is None or study in study_files(folder):
        # A model that does not suit the study must fail before anything is stored.
        definition = load(study, folder)
        population = population.by_condition(definition.conditions)
        for condition in definition.conditions:
            rehearse(definition, condition, population)
    elif any(name.count(":") > 1 for name in population.settings):
        raise UserError(f"A setting for a factor's level needs the file of {study} here.")
    if replace:
        with closing(open_database(database, create=True)) as opened, opened.write() as connection:
            connection.execute(delete(sessions).filter_by(study=study, kind="simulated"))
    if url is None:
        # A worker that is kept from an earlier call may stand in another folder.
        whole = database_url(database).render_as_string(hide_password=False)
        views = _directly(study, population, seeds, keep_quotas, whole, folder)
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


def _start(person: Person, keep_quotas: bool, key: str) -> Start:
    token = secrets.token_hex(16)
    return Start(token=token, simulator=person.introduction(keep_quotas, proof(key, token)))


def _directly(
    study: str,
    population: Population,
    seeds: list[int],
    keep_quotas: bool,
    database: str,
    folder: Path | None,
) -> Iterator[View]:
    """Everyone starts in turn, which makes assignment repeatable, and all cores then answer."""
    with closing(open_database(database, create=True)) as opened:
        admission = Admission(Sessions(Catalogue(opened, folder)))
        task, key = admission.catalogue.study(study).task, admission.simulation_key
        # Under quotas, how one session ends decides whether the next may start.
        for wave in slices(len(seeds), 1 if keep_quotas else PEOPLE_A_WAVE):
            admitted = []
            for seed in seeds[wave]:
                start = _start(Person(population, task, seed), keep_quotas, key)
                if (reply := admission.start(study, start, Origin())).step is None:
                    yield reply.view()
                else:
                    admitted.append(start)
            jobs = [admitted[some] for some in slices(len(admitted), PEOPLE_A_JOB)]
            runner = Runner(None if len(admitted) > WORTH_PROCESSES else 1)
            for views in runner.results(partial(_take_part, study, population, database), jobs):
                yield from views


def _take_part(
    study: str, population: Population, database: str, starts: list[Start]
) -> list[View]:
    views: list[View] = []
    with closing(open_database(database)) as opened:
        running = Sessions(Catalogue(opened))
        for start in starts:
            with running.in_one_go(study, start) as recording:
                task = recording.task
                _answer(recording, Person(population, task.study.task, task.seed), start.token)
            views.append(running.current(running.find(study, start)).view())
    return views


def _answer(recording: Recording, person: Person, token: str) -> None:
    """Their clock runs as fast as they and the study's timing make it."""
    person.assign(recording.task.condition.name, recording.task)
    now = time.time()
    while recording.step != person.leaves_at and recording.position.screen.name != "done":
        cue = recording.position.screen.cue
        act = person.act(cue)
        now += seconds_taken(cue, act)
        response = Response(token=token, step=recording.step, answer=act.answer, rt_ms=act.rt_ms)
        if (trial := recording.take(response, now)) and trial.phase == "learn":
            person.learn(trial.category)


def _over_http(
    study: str, population: Population, seeds: list[int], keep_quotas: bool, url: str, at_once: int
) -> Iterator[View]:
    def take_part(person: Person, start: Start, view: View | None) -> View:
        with closing(Client(url, study)) as client:
            view = view or client.post("start", start.model_dump())["view"]
            person.assign(view["condition"])
            while view["step"] not in (None, person.leaves_at) and view["screen"] != "done":
                act = person.act(view["cue"])
                response = {"step": view["step"], "answer": act.answer, "rt_ms": act.rt_ms}
                view = client.post("respond", {"token": start.token, **response})["view"]
                person.learn(view["feedback"])
            return view

    pool = ThreadPoolExecutor(at_once)
    try:
        with closing(Client(url, study, FIRST_CONTACT_S)) as door:
            about = door.post("task", {})
            if not (key := os.environ.get(VARIABLE) or find_key(about["key"])):
                raise UserError(
                    f"{url} runs on another machine or as another user, so it needs its key. Copy "
                    f"that from the dashboard's Recruit tab into the variable {VARIABLE}."
                )
            door.patience = PATIENCE_S
            visits = []
            for seed in seeds:
                person = Person(population, about["task"], seed)
                start = _start(person, keep_quotas, key)
                # Starting in turn makes assignment repeatable; a test of quotas wants the race.
                view = None if keep_quotas else door.post("start", start.model_dump())["view"]
                visits.append(pool.submit(take_part, person, start, view))
        yield from (visit.result() for visit in as_completed(visits))
    finally:
        pool.shutdown(cancel_futures=True)
