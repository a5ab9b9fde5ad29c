"""Who may start, who resumes and who is turned away. Only `start` ever makes a participant."""

import hmac
import secrets
import time
from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

from sqlalchemy import Connection, Row, func, insert, select

from categorylab.experiment_server.catalogue.versions import STATE, Version, lock_study, task_for
from categorylab.experiment_server.errors import Refusal, UserError
from categorylab.experiment_server.recruiting import links
from categorylab.experiment_server.recruiting.drafts import with_drafted_codes
from categorylab.experiment_server.recruiting.recruiters import RECRUITERS, Visitor
from categorylab.experiment_server.sessions import (
    assignment,
    endings,
    flow,
    previews,
    returning,
    turnaways,
    withdrawal,
)
from categorylab.experiment_server.sessions.exclusions import took_part_earlier
from categorylab.experiment_server.sessions.messages import (
    Arrival,
    Departure,
    Reply,
    Start,
    in_condition,
)
from categorylab.experiment_server.sessions.running import Sessions
from categorylab.experiment_server.sessions.simulation_key import proof, simulation_key
from categorylab.experiment_server.storage.keys import secret_key
from categorylab.experiment_server.storage.tables import identities, sessions
from categorylab.experiment_server.study.settings import Recruiting, Study, digest
from categorylab.experiment_server.tasks.base import Screen

# No letters or digits that look alike: people type these codes.
_CODE_LETTERS = "ACDEFHJKMNPRTWXY34679"
_NEW_SESSION = insert(sessions).returning(sessions)


class Origin(NamedTuple):
    """Where a request comes from."""

    address: str = ""
    is_public: bool = False  # the server can be reached from other machines


class Visit(NamedTuple):
    name: str
    study: Study
    recruiting: Recruiting
    visitor: Visitor
    link: str
    is_public: bool
    group: int  # of the address


class Admission:
    def __init__(
        self, running: Sessions, is_refuted: Callable[[str, Visitor], bool] = lambda *_: False
    ) -> None:
        self._is_refuted = is_refuted
        self.running = running
        self.catalogue = running.catalogue
        self.database = running.database
        self._swept_at = 0.0
        self._sweep()

    @cached_property
    def preview_secret(self) -> str:
        return secret_key(self.database, "preview")

    @cached_property
    def simulation_key(self) -> str:
        return simulation_key(self.database)

    @cached_property
    def _address_secret(self) -> str:
        return secret_key(self.database, "address")

    def visit(self, name: str, link: str, origin: Origin) -> Visit:
        """Read a link, or refuse it and leave a note of it for the researcher."""
        study = self.catalogue.last_good(name)
        if study is None:
            raise Refusal(404, "unknown-study", "There is no study at this address.")
        recruiting = with_drafted_codes(self.database, name, study.recruiting)
        former_names = self.catalogue.id_parameters(name) if link else ()
        try:
            visitor = links.read_link(link, recruiting, former_names)
        except links.BadLink as error:
            shape = links.without_values(link)
            turnaways.record(self.database, name, digest(shape), "bad_link", shape)
            message = f"{study.text['bad_link']}\n{study.text['contact']}"
            raise Refusal(400, "bad-link", message) from error
        group = assignment.address_group(self._address_secret, origin.address)
        visit = Visit(name, study, recruiting, visitor, link, origin.is_public, group)
        if visitor.preview is not None:
            self._previewed_condition(visit)
        return visit

    def arrive(self, name: str, arrival: Arrival, origin: Origin) -> Reply:
        """Resume the visitor's session, or show the consent form, or say why not."""
        return self._arrive(self.visit(name, arrival.link, origin), arrival)

    def _arrive(self, visit: Visit, arrival: Arrival) -> Reply:
        name, token_hash = visit.name, arrival.token_hash
        if arrival.reconsiders:
            turnaways.take_back(self.database, name, token_hash)
        with self.database.read() as connection:
            session = returning.own_session(connection, name, visit.visitor, token_hash)
            obstacle = session is None and (
                turnaways.own_choice(connection, name, token_hash)
                or self._closed_door(visit)
                or _places(connection, visit, visit.visitor.kind)[1]
            )
        if session is not None:
            return self._resume(visit, session, arrival)
        return self._turn_away(visit, arrival, obstacle) if obstacle else _consent(visit)

    def start(self, name: str, start: Start, origin: Origin) -> Reply:
        """Consent is given: assign a condition and make the session, in one atomic step."""
        visit = self.visit(name, "" if start.simulator else start.link, origin)
        self._sweep()
        if start.simulator:
            self._require_key(start)
        elif self._closed_door(visit):
            return self._arrive(visit, start)
        try:
            version = self.catalogue.current(name)
        except UserError as error:
            raise Refusal(409, "broken-study", "Mend the study's file first.") from error
        # The file may have changed again, and all that follows must be of one version.
        visit = visit._replace(study=version.study)
        agreed = start.consent in (None, _fingerprint(version.study))
        with self.database.write() as connection:
            _lock_person(connection, visit.visitor)
            lock_study(connection, name)
            known = returning.own_session(connection, name, visit.visitor, start.token_hash)
            made = None if known or not agreed else self._admit(connection, version, visit, start)
        if known:
            return self._resume(visit, known, start)
        if isinstance(made, str):
            return self._turn_away(visit, start, made)
        return self.running.current(made) if made else _consent(visit, changed=True)

    def leave(self, name: str, departure: Departure, origin: Origin) -> Reply:
        """The visitor does not consent, or has no suitable device. They may come back."""
        visit = self.visit(name, departure.link, origin)
        with self.database.read() as connection:
            session = returning.own_session(connection, name, visit.visitor, departure.token_hash)
        # An old tab must not send someone back unpaid who has since started in another.
        if session is not None:
            return self._resume(visit, session, departure)
        return self._turn_away(visit, departure, departure.reason)

    def withdraw(self, name: str, arrival: Arrival, origin: Origin) -> Reply:
        visit, token_hash = self.visit(name, arrival.link, origin), arrival.token_hash
        began_here = select(sessions).filter_by(study=name, first_token_hash=token_hash)
        with self.database.write() as connection:
            session = returning.own_session(connection, name, visit.visitor, token_hash)
            if (session := session or connection.execute(began_here).first()) is None:
                raise Refusal(404, "unknown-session", "No session of this study has this token.")
            if not (obstacle := returning.obstacle(session, visit.visitor, token_hash)):
                for_good = token_hash == session.first_token_hash
                withdrawal.withdraw(connection, session.id, for_good=for_good)
            session = connection.execute(select(sessions).filter_by(id=session.id)).one()
        return _refused(visit, obstacle) if obstacle else self.running.current(session)

    def _sweep(self) -> None:
        if abs((now := time.time()) - self._swept_at) > 60:
            self._swept_at = now
            previews.sweep(self.catalogue, now)

    def _require_key(self, start: Start) -> None:
        given = start.simulator.proof if start.simulator else ""
        if not hmac.compare_digest(
            given.encode(), proof(self.simulation_key, start.token).encode()
        ):
            raise Refusal(403, "wrong-key", "Simulated sessions need the researcher's key.")

    def _closed_door(self, visit: Visit) -> str | None:
        """What keeps this newcomer out, however many places there are."""
        try:
            self.catalogue.study(visit.name)
        except UserError:
            return "paused"
        if visit.visitor.preview is not None:
            return None
        if visit.is_public and self.catalogue.is_built_in(visit.name):
            return "preview_only"
        if self._is_refuted(visit.name, visit.visitor):
            return "no_submission"
        set_up = visit.recruiting.set_up()
        return "bad_link" if set_up and visit.visitor.recruiter not in set_up else None

    def _admit(
        self, connection: Connection, version: Version, visit: Visit, start: Start
    ) -> Row | str:
        """Make the session, or return the obstacle."""
        name, visitor, simulator = visit.name, visit.visitor, start.simulator
        kind = "simulated" if simulator else visitor.kind
        seed = simulator.seed if simulator else secrets.randbits(48)
        now = time.time()
        if simulator and not simulator.keep_quotas:
            filling, obstacle = assignment.cells(connection, name, visit.study, kind, now), None
        else:
            filling, obstacle = _places(connection, visit, kind)
        if obstacle:
            return obstacle
        if visitor.preview is not None:
            condition = self._previewed_condition(visit)
        else:
            condition = assignment.least_filled(filling, seed)

        position = flow.first_position(task_for(version, condition, seed))
        new = {
            "token_hash": start.token_hash,
            "first_token_hash": start.token_hash,
            "address_group": visit.group,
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
        session = connection.execute(_NEW_SESSION, new).one()
        if visitor.recruiter_id is not None:
            identity = {
                "session_id": session.id,
                "study": name,
                "recruiter": visitor.recruiter,
                "recruiter_id": visitor.recruiter_id,
                "lower_id": visitor.recruiter_id.lower(),
                "link_values": visitor.link_values,
            }
            connection.execute(insert(identities), identity)
        return session

    def _resume(self, visit: Visit, session: Row, arrival: Arrival) -> Reply:
        if obstacle := returning.obstacle(session, visit.visitor, arrival.token_hash):
            return _refused(visit, obstacle)
        with self.database.write() as connection:
            resumed = returning.resume(connection, session, visit.visitor, arrival.token_hash)
        if not resumed:
            return self._arrive(visit, arrival)
        return self.running.current(session)

    def _turn_away(self, visit: Visit, arrival: Arrival, reason: str) -> Reply:
        if isinstance(arrival, Start) and arrival.simulator:
            return _refused(visit._replace(recruiting=Recruiting()), reason, "simulated")
        if visit.visitor.kind == "real":
            link = links.without_values(visit.link) if reason == "bad_link" else None
            turnaways.record(self.database, visit.name, arrival.token_hash, reason, link)
        return _refused(visit, reason)

    def _previewed_condition(self, visit: Visit) -> str:
        for condition in visit.study.conditions:
            key = links.preview_key(self.preview_secret, visit.name, condition.name)
            if hmac.compare_digest(key.encode(), str(visit.visitor.preview).encode()):
                return condition.name
        raise Refusal(404, "unknown-preview", "This preview link matches no condition.")


def _fingerprint(study: Study) -> str:
    return digest(study.text["consent"])


def _consent(visit: Visit, changed: bool = False) -> Reply:
    context = {"fingerprint": _fingerprint(visit.study), "changed": changed}
    return Reply(visit.study, Screen("consent", "consent.html", context), visit.visitor.kind)


def _refused(visit: Visit, reason: str, kind: str = "real") -> Reply:
    return Reply(visit.study, endings.turned_away(visit.recruiting, visit.visitor, reason), kind)


def _lock_person(connection: Connection, visitor: Visitor) -> None:
    """So that nobody starts two related studies at once. SQLite has only one writer anyway."""
    if visitor.recruiter_id and connection.dialect.name == "postgresql":
        person = func.hashtext(visitor.recruiter_id.lower())
        connection.execute(select(func.pg_advisory_xact_lock(person)))


def _places(
    connection: Connection, visit: Visit, kind: str
) -> tuple[list[assignment.Cell], str | None]:
    """How full each condition is, and why this newcomer gets no place."""
    name, study, visitor = visit.name, visit.study, visit.visitor
    if visitor.preview is not None:
        return [], None
    if took_part_earlier(connection, name, study, visitor):
        return [], "screened_out"
    state = connection.scalar(STATE, {"name": name}) or "open"
    if kind != "simulated" and state != "open":
        return [], state
    filling = assignment.cells(connection, name, study, kind, time.time())
    if kind == "preview":
        return filling, None
    idle = partial(assignment.idle_sessions, connection, name, study, kind)
    sent = RECRUITERS[visitor.recruiter].counts_places
    return filling, assignment.obstacle(filling, idle, visit.group, sent)
