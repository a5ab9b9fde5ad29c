"""Who may start, who resumes and who is turned away. Only `start` ever makes a participant."""

import hmac
import secrets
import time
from functools import cached_property

from sqlalchemy import Connection, Row, insert, select, update

from categorylab.experiment_server.catalogue.versions import Version, lock_study, task_for
from categorylab.experiment_server.errors import Refusal, UserError
from categorylab.experiment_server.recruiting import recruiters
from categorylab.experiment_server.recruiting.recruiters import BadLink, Visitor
from categorylab.experiment_server.sessions import assignment, flow
from categorylab.experiment_server.sessions.exclusions import took_part_earlier
from categorylab.experiment_server.sessions.messages import (
    Arrival,
    Departure,
    Reply,
    Start,
    in_condition,
)
from categorylab.experiment_server.sessions.running import BY_TOKEN, Sessions
from categorylab.experiment_server.storage.database import insert_if_new
from categorylab.experiment_server.storage.keys import secret_key
from categorylab.experiment_server.storage.tables import (
    events,
    identities,
    sessions,
    studies,
    turnaways,
)
from categorylab.experiment_server.study.settings import Endings, Study
from categorylab.experiment_server.tasks.base import Screen

# No letters or digits that look alike: people type these codes.
_CODE_LETTERS = "ACDEFHJKMNPRTWXY34679"


class Admission:
    def __init__(self, running: Sessions) -> None:
        self.running = running
        self.catalogue = running.catalogue
        self.database = running.database

    @cached_property
    def preview_secret(self) -> str:
        return secret_key(self.database, "preview")

    def visitor(self, name: str, link: str) -> tuple[Study, Visitor]:
        study = self.catalogue.last_good(name)
        if study is None:
            raise Refusal(404, "unknown-study", "There is no study at this address.")
        try:
            return study, recruiters.read_link(link, study.recruiting)
        except BadLink as error:
            raise Refusal(400, "bad-link", study.text["bad_link"]) from error

    def arrive(self, name: str, arrival: Arrival) -> Reply:
        """Resume the visitor's session, or show the consent form, or say why not."""
        study, visitor = self.visitor(name, arrival.link)
        takes_newcomers = self._has_usable_file(name)
        kind = "real" if visitor.preview is None else "preview"
        obstacle = None if takes_newcomers else "paused"
        with self.database.read() as connection:
            session = _own_session(connection, name, visitor, arrival)
            if session is None and takes_newcomers and kind == "real":
                state = connection.scalar(select(studies.c.state).filter_by(name=name)) or "open"
                filling = assignment.cells(connection, name, study, kind, time.time())
                obstacle = _obstacle(connection, name, study, visitor, state, filling)
        if session is not None:
            return self._resume(session, arrival)
        if obstacle:
            return self._turn_away(name, study, visitor, arrival, obstacle)
        if kind == "preview":
            self.previewed_condition(name, study, visitor)
        return Reply(study, Screen("consent", "consent.html"), kind)

    def start(self, name: str, start: Start) -> Reply:
        """Consent is given: assign a condition and make the session, in one atomic step."""
        study, visitor = self.visitor(name, start.link)
        if not self._has_usable_file(name):
            if start.simulator:
                raise Refusal(
                    409, "broken-study", "Mend the study's file; see `categorylab check`."
                )
            return self.arrive(name, start)
        version = self.catalogue.current(name)
        if start.simulator:
            visitor = Visitor()
        if visitor.preview is not None:
            self.previewed_condition(name, study, visitor)
        with self.database.write() as connection:
            state = lock_study(connection, name)
            known = _own_session(connection, name, visitor, start)
            obstacle = None if known else self._admit(connection, version, state, visitor, start)
            session = _own_session(connection, name, visitor, start)
        if session is None:
            return self._turn_away(name, study, visitor, start, str(obstacle))
        return self._resume(session, start) if known else self.running.current(session)

    def leave(self, name: str, departure: Departure) -> Reply:
        """The visitor does not consent, or has no suitable device. They may come back."""
        study, visitor = self.visitor(name, departure.link)
        return self._turn_away(name, study, visitor, departure, departure.reason)

    def _has_usable_file(self, name: str) -> bool:
        try:
            self.catalogue.study(name)
        except UserError:
            return False
        return True

    def _admit(
        self, connection: Connection, version: Version, state: str, visitor: Visitor, start: Start
    ) -> str | None:
        """Make the session, or return the obstacle."""
        name, study, simulator = version.name, version.study, start.simulator
        kind = "simulated" if simulator else "real" if visitor.preview is None else "preview"
        seed = simulator.seed if simulator else secrets.randbits(48)
        now = time.time()
        if kind == "preview":
            condition = self.previewed_condition(name, study, visitor)
        else:
            filling = assignment.cells(connection, name, study, kind, now)
            if not simulator or simulator.keep_quotas:
                state = "open" if simulator else state
                if obstacle := _obstacle(connection, name, study, visitor, state, filling):
                    return obstacle
            condition = assignment.least_filled(filling, seed)

        position = flow.first_position(task_for(version, condition, seed))
        new = {
            "token_hash": start.token_hash,
            "study": name,
            "version_id": version.id,
            "kind": kind,
            "recruiter": visitor.recruiter,
            "condition": condition,
            "seed": seed,
            "status": "active",
            "step": 0,
            "screen": position.screen.name,
            "state": position.state,
            "n_trials": 0,
            "started_at": now,
            "last_seen_at": now,
            "passed": False,
            "simulator": simulator
            and {
                "model": simulator.model,
                "parameters": in_condition(simulator.parameters, condition),
            },
            "code": "".join(secrets.choice(_CODE_LETTERS) for _ in range(8)),
        }
        session_id = connection.scalar(insert(sessions).returning(sessions.c.id), new)
        if visitor.recruiter_id is not None:
            identity = {
                "session_id": session_id,
                "study": name,
                "recruiter": visitor.recruiter,
                "recruiter_id": visitor.recruiter_id,
                "lower_id": visitor.recruiter_id.lower(),
                "link_values": visitor.link_values,
            }
            connection.execute(insert(identities), identity)
        return None

    def _resume(self, session: Row, arrival: Arrival) -> Reply:
        """Another browser may take over a task under way, but never gets a finisher's code."""
        same_browser = session.token_hash == arrival.token_hash
        if session.status == "active":
            now = time.time()
            gap = round(now - session.last_seen_at, 1)
            detail = {"gap_s": gap, "new_browser": not same_browser}
            event = {"session_id": session.id, "step": session.step, "kind": "resumed", "at": now}
            unfinished = update(sessions).filter_by(id=session.id, status="active")
            with self.database.write() as connection:
                if connection.execute(unfinished.values(token_hash=arrival.token_hash)).rowcount:
                    connection.execute(insert(events), event | {"detail": detail})
        elif session.status == "finished" and not same_browser:
            study = self.catalogue.by_id(session.version_id).study
            passage = study.text["already_done"]
            return Reply(study, Screen("already_done", "ending.html", {"passage": passage}))
        return self.running.current(session)

    def _turn_away(
        self, name: str, study: Study, visitor: Visitor, arrival: Arrival, reason: str
    ) -> Reply:
        ending = recruiters.Ending()
        simulated = isinstance(arrival, Start) and arrival.simulator is not None
        if visitor.preview is None and not simulated:
            if reason in Endings.model_fields:
                ending = recruiters.ending(study.recruiting, visitor, reason)
            row = {"study": name, "token_hash": arrival.token_hash, "reason": reason}
            with self.database.write() as connection:
                counted = insert_if_new(connection, turnaways)
                connection.execute(counted, row | {"at": time.time()})
        context = {"passage": study.text[reason], "ending": ending}
        return Reply(
            study, Screen(reason, "ending.html", context), "simulated" if simulated else "real"
        )

    def previewed_condition(self, name: str, study: Study, visitor: Visitor) -> str:
        for condition in study.conditions:
            key = recruiters.preview_key(self.preview_secret, name, condition.name)
            if hmac.compare_digest(key.encode(), str(visitor.preview).encode()):
                return condition.name
        raise Refusal(404, "unknown-preview", "This preview link matches no condition.")


def _own_session(connection: Connection, name: str, visitor: Visitor, who: Arrival) -> Row | None:
    """The session of this recruiter ID or, where the link has none, of this browser."""
    held = connection.execute(BY_TOKEN, {"token_hash": who.token_hash}).first()
    own = held if held is not None and held.study == name else None
    if visitor.recruiter_id is not None:
        identity = select(identities.c.session_id).filter_by(
            study=name, recruiter=visitor.recruiter, lower_id=visitor.recruiter_id.lower()
        )
        own = connection.execute(select(sessions).where(sessions.c.id.in_(identity))).first()
    if held is not None and (own is None or own.id != held.id):
        raise Refusal(409, "token-in-use", "This token belongs to another session.")
    return own


def _obstacle(
    connection: Connection,
    name: str,
    study: Study,
    visitor: Visitor,
    state: str,
    filling: list[assignment.Cell],
) -> str | None:
    if took_part_earlier(connection, name, study, visitor):
        return "screened_out"
    availability = assignment.availability(state, filling)
    return None if availability == "open" else availability
