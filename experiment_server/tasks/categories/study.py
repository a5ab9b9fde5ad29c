"""A `categories` study: its settings, with the files that they name and the checks on them."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from categorylab.experiment_server.study.folder import StudyFolder
from categorylab.experiment_server.study.mistakes import Mistake, Place, closest, likeliest, unknown
from categorylab.experiment_server.study.settings import Condition, Study
from categorylab.experiment_server.tasks.categories import checking
from categorylab.experiment_server.tasks.categories.settings import (
    OWN_CONTENT,
    CategoriesDesign,
    CategoriesExclusions,
    Counterbalance,
)
from categorylab.experiment_server.tasks.categories.spreadsheet import read_items

LABELS_MAY_MEAN_SOMETHING = (
    "say whether the labels mean something: if they do, as Finch does, add "
    "`counterbalance = { labels = false }` under [design]; to draw them for each person, "
    "write `true`"
)


class CategoriesStudy(Study):
    design: CategoriesDesign
    exclusions: CategoriesExclusions = CategoriesExclusions()

    @classmethod
    def complete(cls, written: dict[str, Any], folder: StudyFolder) -> Iterator[Mistake]:
        common = _table(written, "design")
        designs: dict[Place, dict[str, Any]] = {("design",): common}
        if isinstance(conditions := written.get("conditions"), list):
            for index, condition in enumerate(conditions):
                designs["conditions", index, "design"] = _table(condition, "design")
        order_is_written = "phase_order" in common
        for place, design in designs.items():
            for name, source in (sets := _table(design, "items")).items():
                if isinstance(source, str):
                    try:
                        sets[name] = read_items(folder, source, (*place, "items", name))
                    except ValueError as error:
                        yield Mistake((*place, "items", name), str(error))
            if isinstance(varies := design.get("counterbalance"), bool):
                design["counterbalance"] = dict.fromkeys(Counterbalance.model_fields, varies)
            is_own = _table(design, "stimuli").get("kind") in tuple(OWN_CONTENT)
            said = _table(common, "counterbalance") | _table(design, "counterbalance")
            if is_own and "labels" not in said:  # Either guess could spoil a study.
                yield Mistake((*place, "stimuli", "kind"), LABELS_MAY_MEAN_SOMETHING)
            for name, phase in _table(design, "phases").items():
                is_whole = isinstance(phase, dict) and "kind" in phase
                if name not in (known := _table(common, "phases")) and not is_whole:
                    yield Mistake((*place, "phases", name), unknown("phase", name, known))
            # A version's fingerprint ignores the order of keys, so the order is written out.
            phases = _table(common, "phases") | _table(design, "phases")
            order = [name for name, phase in phases.items() if phase is not False]
            if not order_is_written and order != common.get("phase_order"):
                design.setdefault("phase_order", order)

    def pictures(self) -> Iterator[tuple[Place, str]]:
        for place, item in self.design.listed():
            if item.image:
                yield (*place, "image"), item.image

    def passages(self) -> dict[Place, str]:
        return super().passages() | {
            ("design", "phases", name, "instructions"): phase.instructions
            for name, phase in self.design.phases.items()
            if phase.instructions
        }

    def mistakes(self, condition: Condition) -> Iterator[Mistake]:
        yield from checking.mistakes(self.design)
        for name, phase in self.design.phases.items():
            if phase.deadline_ms and phase.deadline_ms <= (least := self.early_input.trial_ms):
                fix = f"no answer counts in the first {least} ms (early_input.trial_ms); allow more"
                yield Mistake(("design", "phases", name, "deadline_ms"), fix)
        # Misspelt, such a set would leave the condition without its manipulation.
        shown = {name for phase in self.design.phases.values() for name in phase.items}
        for name in _table(condition.design, "items").keys() & self.design.items.keys() - shown:
            if not any(item.name in shown for item in self.design.items[name]):
                fix = f"no phase shows this set; {closest(name, sorted(shown))}"
                yield Mistake(("design", "items", name), fix)
        everywhere = {name for one in self.conditions for name in _table(one.design, "phases")}
        for index, name in enumerate(self.exclusions.accuracy_phases):
            if name not in self.design.phases and name not in everywhere:
                fix = unknown("phase", name, self.design.phases)
                yield Mistake(("exclusions", "accuracy_phases", index), fix)

    @classmethod
    def may_follow(cls, place: Place, faulty: Place) -> bool:
        if faulty[0] != "design" or len(faulty) == 1:
            return False
        part = _meant(str(faulty[1]))
        match place:
            case ("text", *_):
                return part in ("labels", "bonus")
            case ("design", "keys" | "stimuli", *_):
                return part in (place[1], "labels")
            case ("design", "items", _, int(), "name"):
                return part == "items"  # it is compared with the others
            case ("design", "items", _, int(), *_):
                return faulty[:4] == place[:4] or part in ("labels", "stimuli")
            case ("design", "phases", _, "items", int()):
                return part == "items" and len(faulty) <= 4  # an item is gone, and so is its name
            case ("design", "phases", _, *_):
                return faulty[:3] == place[:3] or part == "items"
        return part in ("phases", "bonus")

    def doubts(self) -> list[str]:
        designs = [self.under(condition).design for condition in self.conditions]
        doubts, allowed = super().doubts(), self.exclusions.catch_failures
        if any(0 < sum(p.catch_trials for p in d.running.values()) <= allowed for d in designs):
            doubts.append(
                f"exclusions.catch_failures: it allows {allowed}, so the rule can exclude nobody."
            )
        return [*doubts, *checking.doubts(designs)]


@lru_cache
def _meant(key: str) -> str | None:
    return likeliest(key, CategoriesDesign.model_fields)


def _table(table: Any, key: str) -> dict[str, Any]:
    """Anything else than a table is left for validation to name."""
    inner = table.get(key) if isinstance(table, dict) else None
    return inner if isinstance(inner, dict) else {}
