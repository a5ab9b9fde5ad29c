"""The mistakes that show only when the tables of a design are read together."""

from collections.abc import Iterator, Sequence

from categorylab.experiment_server import limits
from categorylab.experiment_server.study.mistakes import Mistake, Place, unknown
from categorylab.experiment_server.tasks.categories.settings import (
    OWN_CONTENT,
    CategoriesDesign,
    Item,
    Phase,
)
from categorylab.stimuli.kinds import KINDS


def mistakes(design: CategoriesDesign) -> Iterator[Mistake]:
    if (n_items := sum(item.n for _, item in design.listed())) > limits.ITEMS:
        yield Mistake(("design", "items"), f"there are {n_items}; the limit is {limits.ITEMS}")
        return
    for check in (_names, _stimuli, _phases):
        yield from check(design)


def _names(design: CategoriesDesign) -> Iterator[Mistake]:
    n_keys, n_choices = len(design.keys), len(design.categories)
    if 0 < n_keys < n_choices:
        fix = f"there are {n_choices} answers to choose from and {n_keys} keys; give a key for each"
        yield Mistake(("design", "keys"), fix)
    if not design.phases:
        yield Mistake(("design",), "add a phase, such as [design.phases.training]")
    for index, name in enumerate(design.phase_order):
        if name not in design.phases:
            yield Mistake(("design", "phase_order", index), unknown("phase", name, design.phases))
        elif name in design.phase_order[:index]:
            fix = f"`{name}` is here twice; to repeat it, write it again under another name"
            yield Mistake(("design", "phase_order", index), fix)
    known = [*design.items, *(item.name for _, item in design.listed())]
    for stage, phase in design.phases.items():
        # Finding a like name is slow, and past a few the cause is the same.
        n_unknown = 0
        for index, name in enumerate(phase.items):
            place = ("design", "phases", stage, "items", index)
            if not (items := design.named(name)):
                yield Mistake(place, unknown("item or set of items", name, known))
                if (n_unknown := n_unknown + 1) == 5:
                    break
            elif name not in design.items and len(items) > 1:
                yield Mistake(place, f"several sets have an item `{name}`; name one of the sets")
    first: dict[str, Item] = {}
    in_a_set = set()
    for at, item in design.listed():
        if _look(first.setdefault(item.name, item)) != _look(item):
            fix = f"another stimulus is called `{item.name}`; rename one"
            yield Mistake((*at, "name"), fix)
        elif (at[2], item.name) in in_a_set:
            yield Mistake((*at, "name"), f"`{item.name}` is in this set twice; use `repeats`")
        in_a_set.add((at[2], item.name))
        if beyond := [category for category in item.chances if category not in design.categories]:
            fix = (
                f"`labels` makes the categories {', '.join(design.categories)}, and no {beyond[0]}"
            )
            yield Mistake((*at, "p" if item.p else "category"), f"{fix}; change one of the two")


def _look(item: Item) -> object:
    return item.x, item.image, item.text, item.mean, item.sd, item.correlation, item.n


def _stimuli(design: CategoriesDesign) -> Iterator[Mistake]:
    kind, place = design.stimuli.kind, ("design", "stimuli", "features")
    levels = KINDS[kind].features if kind in KINDS else {}
    if kind in OWN_CONTENT and (design.stimuli.features or design.stimuli.introduce):
        yield Mistake(place[:2], f"nothing is drawn for the kind `{kind}`; keep only `kind`")
    for index, feature in enumerate(design.features):
        if feature not in levels:
            yield Mistake((*place, index), unknown(f"feature of {kind} called", feature, levels))
        elif feature in design.features[:index]:
            yield Mistake((*place, index), f"`{feature}` is here twice; choose another")
    n = len(design.features) or max((len(item.centre) for _, item in design.listed()), default=0)
    for at, item in design.listed():
        for key in OWN_CONTENT:
            if kind == key and not getattr(item, key):
                yield Mistake(at, f"the stimuli are of the kind `{kind}`, so add its `{key}`")
            elif kind != key and getattr(item, key):
                yield Mistake((*at, key), f'remove this, or set design.stimuli.kind = "{key}"')
        at = (*at, "mean" if item.mean else "x")
        if kind in OWN_CONTENT and item.mean:
            yield Mistake(at, f"only {', '.join(KINDS)} can be drawn at random; give `x`")
        elif len(item.centre) != n or (kind in KINDS and not n):
            each = f"each of {', '.join(design.features)}" if design.features else "every feature"
            yield Mistake(at, f"give {n or 'its'} numbers from 0 to 1, one for {each}")
        for feature, x in zip(design.features, item.centre, strict=False):
            if (steps := levels.get(feature)) and (item.mean or x * (steps - 1) % 1):
                allowed = ", ".join(f"{step / (steps - 1):g}" for step in range(steps))
                yield Mistake(at, f"`{feature}` can only be {allowed}; or use another feature")


def _phases(design: CategoriesDesign) -> Iterator[Mistake]:
    total = 0
    for name, phase in design.running.items():
        place, items = ("design", "phases", name), design.items_of(phase)
        if not all(map(design.named, phase.items)):
            continue  # its trials cannot be counted yet
        block = design.block_trials(phase)
        total += block * phase.blocks
        if total > limits.TRIALS_A_SESSION:
            fix = f"this makes {total} trials, and the limit is {limits.TRIALS_A_SESSION}; lower it"
            yield Mistake((*place, "blocks"), fix)
            return
        for key, fix in (*_showing(phase, items, block), *_answering(phase, items, block)):
            yield Mistake((*place, key), fix)
        yield from _stopping(phase, items, block, (*place, "stop"))
    if (bonus := design.bonus) and not (bonus.per_correct or bonus.per_criterion):
        yield Mistake(("design", "bonus"), "add `per_correct` or `per_criterion`")
    elif bonus and bonus.per_criterion:
        paid = [phase for phase in design.running.values() if phase.bonus]
        if not any(phase.stop.criterion(1) for phase in paid):
            fix = "no phase has a criterion; add `stop` to one, or remove this"
            yield Mistake(("design", "bonus", "per_criterion"), fix)


def _showing(phase: Phase, items: Sequence[Item], block: int) -> Iterator[tuple[str, str]]:
    needs_categories = phase.kind != "test" or phase.order == "by-category"
    if needs_categories and (bare := [item.name for item in items if not item.chances]):
        yield "items", f"`{bare[0]}` has no category to teach or sort by; give it `category` or `p`"
    weighted = [item.frequency is not None for item in items]
    if phase.order == "by-frequency":
        if any(weighted) and not all(weighted):
            yield "items", f"`{items[weighted.index(False)].name}` has no `frequency`; give it one"
        if not phase.block_trials:
            yield "order", "say how many trials make a block, as in block_trials = 50"
    elif phase.block_trials:
        yield "block_trials", 'a block is every item; remove this, or set order = "by-frequency"'
    if phase.together:
        if phase.kind != "study":
            yield "together", 'only examples are shown together; set kind = "study"'
        if phase.blocks > 1 or phase.catch_trials or phase.break_every:
            yield (
                "together",
                "this is one screen; remove `blocks`, `catch_trials` and `break_every`",
            )
        if block > limits.SHOWN_TOGETHER:
            yield "together", f"at most {limits.SHOWN_TOGETHER} fit; show them one at a time"


def _answering(phase: Phase, items: Sequence[Item], block: int) -> Iterator[tuple[str, str]]:
    if phase.response == "old-new" and phase.kind != "test":
        yield "response", 'old or new is asked in a test; set kind = "test"'
    if phase.response == "rating" and phase.feedback_given == "right-or-wrong":
        yield "feedback", 'a rating is neither right nor wrong; use "full" or "none"'
    if phase.catch_trials >= block * phase.blocks:
        yield "catch_trials", f"give fewer than the phase's {block * phase.blocks} trials"


def _stopping(phase: Phase, items: Sequence[Item], block: int, place: Place) -> Iterator[Mistake]:
    if (criterion := phase.stop.criterion(block)) is None:
        return
    if phase.kind == "study" or phase.response != "choice":
        fix = "this phase has no choices to count; remove it (in a condition, set stop = false)"
        yield Mistake(place, fix)
    elif bare := [item.name for item in items if not item.chances]:
        yield Mistake(place, f"this cannot be met, as `{bare[0]}` has no category; give it one")
    elif criterion.window > block * phase.blocks:
        fix = f"this takes {criterion.window} trials, and the phase has {block * phase.blocks}"
        yield Mistake(place, f"{fix}; raise the phase's `blocks`")
    elif criterion.window * phase.fixed_ms > 60_000 * (phase.stop.minutes or float("inf")):
        fix = f"the criterion's {criterion.window} trials take longer than this; raise it"
        yield Mistake((*place, "minutes"), fix)
    elif criterion.max_errors >= (criterion.block or criterion.window):
        yield Mistake((*place, "accuracy"), "this needs no right answer; raise it")
    else:
        yield from _indistinguishable(phase, items, place)


def _indistinguishable(phase: Phase, items: Sequence[Item], place: Place) -> Iterator[Mistake]:
    if not (phase.stop.run or phase.stop.accuracy == 1):
        return
    seen: dict[object, Item] = {}
    for item in items:
        other = seen.setdefault(item.image or tuple(item.text or item.x) or item.name, item)
        if item.category and other.category and item.category != other.category:
            yield Mistake(
                place,
                f"this allows no error, but `{other.name}` and `{item.name}` look the same and "
                "differ in category; make them one item with `p`, or lower the accuracy",
            )
            return


def doubts(designs: Sequence[CategoriesDesign]) -> Iterator[str]:
    """What the conditions' designs allow, but was probably not meant."""
    used, weighted, again = set[str](), set[str](), dict[str, None]()
    for bonus in filter(None, (design.bonus for design in designs)):
        if (most := max(bonus.per_correct, bonus.per_criterion)) > bonus.cap:
            yield (
                f"design.bonus: {bonus.currency}{most:.2f} is promised at once, which is past the "
                "cap. Amounts are in the main unit, so write 0.02 for two cents."
            )
            break
    for design in designs:
        for stage, phase in design.running.items():
            names = {item.name for item in design.items_of(phase)}
            used |= names
            weighted |= names if phase.order == "by-frequency" else set()
            if phase.repeats_stimulus and phase.feedback_delay_ms:
                again[stage] = None
    items = {item.name: item for design in designs for _, item in design.listed()}
    if unused := [name for name in items if name not in used]:
        yield f"design.items: no phase shows {', '.join(unused[:5])}."
    if idle := [name for name, item in items.items() if item.frequency and name not in weighted]:
        yield (
            f"design.items: the `frequency` of {idle[0]} has no effect, as no phase with it has "
            'order = "by-frequency".'
        )
    for stage in again:
        yield (
            f"design.phases.{stage}: the stimulus comes back with the delayed feedback. If it "
            "should not, set stimulus_with_feedback = false for every condition."
        )
