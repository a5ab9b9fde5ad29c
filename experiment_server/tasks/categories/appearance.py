"""How the canonical design looks to one participant: counterbalancing, and drawing."""

from collections.abc import Sequence

from markupsafe import Markup

from categorylab.experiment_server.tasks.base import Task
from categorylab.experiment_server.tasks.categories.settings import CategoriesDesign, Counterbalance
from categorylab.experiment_server.tasks.categories.specimens import Specimen
from categorylab.experiment_server.tasks.categories.study import CategoriesStudy
from categorylab.stimuli.kinds import KINDS


class Appearance:
    def __init__(self, task: Task, study: CategoriesStudy, varies: Counterbalance) -> None:
        self.study, design = study, study.design
        names = task.shuffled(design.labels, "labels") if varies.labels else design.labels
        self.labels = dict(zip(design.categories, names, strict=False))
        # The categories, from the first button to the last.
        self.buttons = list(design.categories)
        if varies.keys:
            self.buttons = task.shuffled(self.buttons, "keys")
        elif len(names) > 1:
            # Each label then stays on the key that is written beneath it.
            self.buttons.sort(key=lambda category: design.labels.index(self.labels[category]))
        # What draws x1, x2, …, and for each whether x is drawn as 1 - x.
        self.features = _exchanged(task, design) if varies.features else design.features
        chance = task.random("ends").random
        self.is_reversed = [varies.ends and chance() < 0.5 for _ in self.features]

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
