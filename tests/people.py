"""Real (not simulated) participants for tests, who use the JSON routes as a browser does."""

import hashlib
import secrets

from sqlalchemy import select

from categorylab.experiment_server.catalogue.versions import task_for
from categorylab.experiment_server.sessions import flow
from categorylab.experiment_server.sessions.simulation_key import proof, simulation_key
from categorylab.experiment_server.storage import tables


class Person:
    def __init__(self, app, study, link="", address="127.0.0.1"):
        self.client = app.test_client(use_cookies=False)
        self.client.environ_base["REMOTE_ADDR"] = address
        self.catalogue = app.extensions["catalogue"]
        self.study, self.link = study, link
        self.token = secrets.token_hex(16)
        self.reply = None

    def post(self, route, **message):
        return self.client.post(f"/s/{self.study}/{route}", json={"token": self.token, **message})

    def send(self, route, **message):
        response = self.post(route, **message)
        assert response.status_code == 200, response.text
        self.reply = response.json
        return self

    def arrive(self):
        return self.send("arrive", link=self.link)

    def start(self):
        return self.send("start", link=self.link)

    def start_simulated(self, key=None):
        key = key or simulation_key(self.catalogue.database)
        simulator = {"seed": 1, "model": "m", "proof": proof(key, self.token)}
        return self.send("start", simulator=simulator)

    def respond(self, answer=None, **more):
        answer = self.answer() if answer is None else answer
        return self.send("respond", **{"step": self.step, "answer": answer, "rt_ms": 500.0} | more)

    def until(self, screen, choose=None):
        while self.screen != screen:
            self.respond(self.answer(choose))
        return self

    def finish(self, choose=None):
        return self.until("done", choose)

    def answer(self, choose=None):
        """`choose(stimulus)` gives a canonical label or a rating; the default passes every rule."""
        cue = self.cue()
        if "stimulus" not in cue:
            return dict(cue.get("answer", {}))
        wish = (choose or sensibly)(cue["stimulus"])
        sure = {"confidence": max(cue["confidence"])} if "confidence" in cue else {}
        if "ratings" in cue:
            return {"response": str({"A": 100, "B": 0}.get(wish, wish))} | sure
        return {"response": cue["choices"].get(wish) or cue["choices"]["not-A"]} | sure

    def cue(self):
        session = self.session
        task = task_for(self.catalogue.by_id(session.version_id), session.condition, session.seed)
        return flow.position(task, session.state).screen.cue

    @property
    def screen(self):
        return self.reply["screen"]

    @property
    def step(self):
        return self.reply["step"]

    @property
    def session(self):
        token_hash = hashlib.sha256(self.token.encode()).hexdigest()
        (session,) = rows(self.catalogue.database, tables.sessions, token_hash=token_hash)
        return session

    @property
    def trials(self):
        return rows(self.catalogue.database, tables.trials, session_id=self.session.id)

    @property
    def events(self):
        return rows(self.catalogue.database, tables.events, session_id=self.session.id)


def sensibly(stimulus):
    if len(stimulus) == 1:
        return "A" if stimulus[0] < 0.6 else "B"
    return "A" if sum(stimulus) in (0, 3) else "B"


def rows(database, table, **where):
    query = select(table).filter_by(**where).order_by(*table.primary_key)
    with database.read() as connection:
        return connection.execute(query).all()
