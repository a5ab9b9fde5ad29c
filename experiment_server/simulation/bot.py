"""One simulated participant, who sees each screen's cue and answers as a model would."""

import random
from collections.abc import Mapping, Sequence
from typing import Any

from categorylab.analysis.models.learners import Learner
from categorylab.experiment_server.sessions.messages import Simulator, in_condition
from categorylab.experiment_server.simulation.population import Population, leaned

LATEST_DROPOUT_STEP = 20


class Bot:
    def __init__(self, population: Population, task: str, seed: int) -> None:
        self.population = population
        self.model = population.model_for(task)
        self.seed = seed
        self._chance = random.Random(f"{seed}:bot")
        self.settings = population.draw(self._chance)
        self.careless = self._chance.random() < population.careless
        leaves = self._chance.random() < population.dropout
        self.leaves_at = self._chance.randrange(LATEST_DROPOUT_STEP) if leaves else None
        self._leaning = random.Random(f"{seed}:leaning").gauss(0, population.leaning or 0)
        self.beliefs: list[float] = []  # P(A) at each response so far
        self._learner: Learner | None = None
        self._unlearned: list[tuple[Sequence[float], str]] = []
        self._stimulus: Sequence[float] = ()

    def introduction(self, keep_quotas: bool = False) -> Simulator:
        name = self.model if isinstance(self.model, str) else self.model.name
        model = "guessing" if self.careless else name
        settings = {} if self.careless else self.settings
        return Simulator(seed=self.seed, model=model, parameters=settings, keep_quotas=keep_quotas)

    def answer(self, view: Mapping[str, Any]) -> dict[str, str] | None:
        """The answer to a screen, or None on leaving. See `Reply.view`."""
        if view["step"] in (None, self.leaves_at) or view["screen"] == "done":
            return None
        cue = view["cue"]
        if view["feedback"]:
            self._unlearned.append((self._stimulus, view["feedback"]))
        self._unlearned += cue.get("examples", ())
        if "stimulus" not in cue:
            return dict(cue.get("answer", {}))
        self._stimulus = cue["stimulus"]
        p_a = self._p_a(view["condition"], cue)
        if "ratings" in cue:
            own = in_condition(self.settings, view["condition"])
            noise = own.get("noise", self.population.rating_noise)
            felt = self._chance.gauss(self._believe(p_a), noise)
            return {"response": min(cue["ratings"], key=lambda v: abs(cue["ratings"][v] - felt))}
        other = next(label for label in cue["choices"] if label != "A")
        chosen = "A" if self.chooses_a(p_a, bool(cue.get("feedback"))) else other
        return {"response": cue["choices"][chosen]}

    def chooses_a(self, p_a: float, feedback: bool) -> bool:
        """One choice, where the model gives `p_a`."""
        chance = self.population.chance_of_choosing_a(self._believe(p_a), feedback)
        return self._chance.random() < chance

    def _believe(self, p_a: float) -> float:
        self.beliefs.append(0.5 if self.careless else leaned(p_a, self._leaning))
        return self.beliefs[-1]

    def _p_a(self, condition: str, cue: Mapping[str, Any]) -> float:
        if self.careless:
            return 0.5
        if self._learner is None:
            taught = {category for _, category in self._unlearned}
            one_category = "not-A" in cue["choices"] if "choices" in cue else taught == {"A"}
            parameters = in_condition(self.settings, condition)
            self._learner = Learner(self.model, parameters, len(self._stimulus), one_category)
        for stimulus, category in self._unlearned:
            self._learner.observe(stimulus, category)
        self._unlearned.clear()
        return self._learner.p_a(self._stimulus)
