"""How the canonical design looks to one participant: counterbalancing, and drawing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from markupsafe import Markup

from categorylab.experiment_server.tasks.base import Task
from categorylab.experiment_server.tasks.categories.settings import CategoriesDesign
from categorylab.experiment_server.tasks.categories.specimens import Specimen
from categorylab.experiment_server.tasks.categories.study import CategoriesStudy
from categorylab.stimuli.kinds import KINDS


@dataclass(frozen=True)
class Appearance:
    study: CategoriesStudy
    labels: Mapping[str, str]  # each category's name
    buttons: Sequence[str]  # the categories, from the first button to the last
    features: Sequence[str]  # what draws x1, x2, …
    is_reversed: Sequence[bool]  # for each, whether x is drawn as 1 - x

    @classmethod
    def as_written(cls, study: CategoriesStudy) -> Self:
        design = study.design
        labels = dict(zip(design.categories, design.labels, strict=False))
        return cls(
            study, labels, design.categories, design.features, [False] * len(design.features)
        )

    @classmethod
    def drawn_for(cls, task: Task, study: CategoriesStudy) -> Self:
        design, varies = study.design, study.design.counterbalance
        names = task.shuffled(design.labels, "labels") if varies.labels else design.labels
        labels = dict(zip(design.categories, names, strict=False))
        buttons = design.categories
        if varies.keys:
            buttons = task.shuffled(buttons, "keys")
        elif len(names) > 1:
            # Each label then stays on the key that is written beneath it.
            buttons = sorted(buttons, key=lambda category: design.labels.index(labels[category]))
        features = _exchanged(task, design) if varies.features else design.features
        chance = task.random("ends").random
        return cls(
            study, labels, buttons, features, [varies.ends and chance() < 0.5 for _ in features]
        )

    def draw(self, x: Sequence[float]) -> Markup:
        values = {
            feature: 1 - value if is_reversed else value
            for feature, value, is_reversed in zip(self.features, x, self.is_reversed, strict=True)
        }
        kind = KINDS[self.study.design.stimuli.kind]
        return Markup(kind.draw(**values, label=self.study.text["picture"]))

    def picture(self, specimen: Specimen) -> Markup:
        """It says nothing of the item's name, file or category."""
        item, study = specimen.item, self.study
        if item.image:
            element = Markup('<img data-image="{}" alt="{}" draggable="false">')
            return element.format(study.images[item.image], study.text["picture"])
        if item.text:
            return Markup('<p class="words">{}</p>').format(Markup("<br>").join(item.text))
        return self.draw(specimen.x)


def _exchanged(task: Task, design: CategoriesDesign) -> list[str]:
    """Features change places only with those that can draw their values."""
    groups: dict[int | None, list[int]] = {}
    for d, feature in enumerate(design.features):
        levels = 2 if design.is_binary[d] else KINDS[design.stimuli.kind].features[feature]
        groups.setdefault(levels, []).append(d)
    features = list(design.features)
    for levels, places in groups.items():
        for d, other in zip(places, task.shuffled(places, f"features {levels}"), strict=True):
            features[d] = design.features[other]
    return features
