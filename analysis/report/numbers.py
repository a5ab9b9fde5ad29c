"""Numbers as APA style writes them."""

import math
from collections.abc import Sequence

SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
UNDEFINED = "–"  # such as the SD of one participant


def number(value: float, decimals: int = 2) -> str:
    if math.isnan(value):
        return UNDEFINED
    return f"{value:z,.{decimals}f}".replace("-", "−")


def bounded(value: float, decimals: int = 3) -> str:
    """A number that cannot pass 1 has no leading zero."""
    return number(value, decimals).replace("0.", ".", 1)


def short(value: float) -> str:
    """Whole where it is whole, and otherwise to one decimal: counts, medians, Welch's df."""
    return number(value, 1).removesuffix(".0")


def significant(value: float) -> str:
    """Three significant digits, and no exponent below a million."""
    return f"{float(f'{value:.3g}'):,g}".replace("-", "−")


def span(low: float, high: float) -> str:
    return f"{significant(low)} to {significant(high)}"


def percent(value: float, decimals: int = 2) -> str:
    return UNDEFINED if math.isnan(value) else f"{number(100 * value, decimals)}%"


def probability(p: float) -> str:
    return "< .001" if p < 0.001 else "> .999" if p > 0.999 else bounded(p)


def p_relation(p: float) -> str:
    """What follows the letter p."""
    text = probability(p)
    return text if text[0] in "<>" else f"= {text}"


def corrected_df(df1: int, df2: int, epsilon: float) -> str:
    """The degrees of freedom that a Greenhouse–Geisser p belongs to."""
    return ", ".join(f"{df * epsilon:.2f}".removesuffix(".00") for df in (df1, df2))


def interval(low: float, high: float, decimals: int = 2) -> str:
    return f"[{number(low, decimals)}, {number(high, decimals)}]"


def bayes_factor(log10_bf: float) -> str:
    """Three significant digits, from the logarithm so that nothing overflows."""
    exponent = math.floor(log10_bf)
    mantissa = round(10 ** (log10_bf - exponent), 2)
    if mantissa == 10:
        mantissa, exponent = 1, exponent + 1
    if -3 <= exponent <= 3:
        return number(mantissa * 10**exponent, max(0, 2 - exponent))
    return f"{mantissa:.2f} × 10{str(exponent).translate(SUPERSCRIPT)}"


def sampled_bayes_factor(factor: float) -> str:
    """Draws give two digits, and say little of a tail that they do not reach."""
    return "> 100" if factor > 100 else f"{float(f'{factor:.2g}'):g}"


def listed(items: Sequence[str], word: str = "and") -> str:
    if len(items) <= 2:
        return f" {word} ".join(items)
    return f"{', '.join(items[:-1])}, {word} {items[-1]}"
