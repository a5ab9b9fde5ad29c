"""Numbers as APA style writes them, and sentences and cells that hold them.

A template names a row's columns, each with one of `FORMATS` and perhaps its decimals, as in
`{t:number}` or `{mean:bounded.2}`. Python's own formats work too.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from string import Formatter
from typing import Any

from markupsafe import Markup, escape

SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
UNDEFINED = "–"  # such as the SD of one participant


def number(value: float, decimals: int = 2) -> str:
    return UNDEFINED if math.isnan(value) else f"{value:z,.{decimals}f}".replace("-", "−")


def bounded(value: float, decimals: int = 3) -> str:
    """A number that cannot pass 1 has no leading zero."""
    return number(value, decimals).replace("0.", ".", 1)


def short(value: float) -> str:
    """Whole where it is whole, and otherwise to one decimal: counts, medians, Welch's df."""
    return number(value, 1).removesuffix(".0")


def significant(value: float) -> str:
    """Three significant digits, and no exponent below a million."""
    return f"{float(f'{value:.3g}'):,g}".replace("-", "−")


def probability(p: float) -> str:
    return "< .001" if p < 0.001 else "> .999" if p > 0.999 else bounded(p)


def p_relation(p: float) -> str:
    """What follows the letter p."""
    return related(probability(p))


def related(text: str) -> str:
    return text if text[0] in "<>" else f"= {text}"


def bayes_factor(log10_bf: float) -> str:
    """Three significant digits, from the logarithm so that nothing overflows."""
    exponent = math.floor(log10_bf)
    mantissa = round(10 ** (log10_bf - exponent), 2)
    if mantissa == 10:
        mantissa, exponent = 1, exponent + 1
    if -3 <= exponent <= 3:
        return number(mantissa * 10**exponent, max(0, 2 - exponent))
    return f"{mantissa:.2f} × {power_of_ten(exponent)}"


def power_of_ten(exponent: int) -> str:
    return f"10{str(exponent).translate(SUPERSCRIPT)}"


def sampled_bayes_factor(factor: float) -> str:
    """Draws give two digits, and say little of a tail that they do not reach."""
    return "> 100" if factor > 100 else f"{float(f'{factor:.2g}'):g}"


def listed(items: Sequence[str], word: str = "and") -> str:
    if len(items) <= 2:
        return f" {word} ".join(items)
    return f"{', '.join(items[:-1])}, {word} {items[-1]}"


FORMATS: dict[str, Callable[..., str]] = {
    **{one.__name__: one for one in (number, bounded, short, significant, probability)},
    "p": p_relation,
    "bf": bayes_factor,
    "sampled": sampled_bayes_factor,
    "ms": lambda value: f"{number(value, 0)} ms",
    "points": lambda value: number(100 * value, 1),
    "percent": lambda value, decimals=2: f"{number(100 * value, decimals)}%",
}


def filled(template: str, row: Any = None, safe: Callable[[str], str] = str, **more: Any) -> str:
    """`row` is one of `itertuples`. The format `amount` is the one for the row's `measure`."""
    values, parts = (row._asdict() if row else {}) | more, []
    for text, name, spec, _ in Formatter().parse(template):
        if spec == "amount":
            spec = "ms" if values["measure"] == "response time" else "bounded.2"
        parts += [text, safe(_written(values[name], spec or "")) if name else ""]
    return "".join(parts)


def _written(value: Any, spec: str) -> str:
    kind, *decimals = spec.split(".")
    if isinstance(value, float) and math.isnan(value):
        return UNDEFINED
    if kind in FORMATS:
        return FORMATS[kind](value, *map(int, decimals))
    return value if isinstance(value, str) else format(value, spec)


def say(template: str, row: Any = None, **more: Any) -> Markup:
    """As `filled`, for HTML: the values are escaped, so only they may come from the data."""
    return Markup(filled(template, row, escape, **more))


def paragraph(sentences: Iterable[str]) -> Markup:
    return Markup(" ").join(sentences)
