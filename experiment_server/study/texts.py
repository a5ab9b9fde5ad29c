"""Participant-facing text: its defaults and its `{placeholders}`."""

import re
import tomllib
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from typing import Any

COMMON_TEXTS = Path(__file__).with_name("texts.toml")

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
# A placeholder, or what was probably meant as one: {label a}, {{label_a}}, {label_a
_BRACED = re.compile(r"\{+ *\w[\w .-]*\}+|\{\w++(?![^{]*\})")
# What a visitor reads before they have a condition, or without ever getting one.
BEFORE_ASSIGNMENT = frozenset(
    [
        "title",
        "consent",
        "consent_changed",
        "agree",
        "decline",
        "no_consent",
        "screened_out",
        "unsuitable_device",
        "already_done",
        "already_started",
        "full",
        "paused",
        "closed",
        "preview_only",
        "bad_link",
        "reconsider",
        "cannot_enlarge",
        "reconnecting",
        "loading",
        "error",
        "needs_javascript",
    ]
)
# Files and stored versions from 0.1.0 end some texts so, where an ending now says what is true.
_OLD_NEXT_STEP = re.compile(
    r" (You can close this page|If you accepted (it|this study) on a recruiting site, please "
    r"return it there)\.\s*$"
)
_RIGHT_TO_LEFT = frozenset(["ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi"])


@cache
def default_texts(file: Path) -> dict[str, str]:
    return tomllib.loads(file.read_text(encoding="utf-8"))


def placeholders(text: str) -> set[str]:
    return set(_PLACEHOLDER.findall(text))


def unfilled(text: str, known: Collection[str]) -> str | None:
    """The fix, if the text has a placeholder that is not known."""
    if unknown := set(_BRACED.findall(text)) - {f"{{{name}}}" for name in known}:
        usable = ", ".join(f"{{{name}}}" for name in sorted(known)) or "none"
        return f"{min(unknown)} is not a placeholder here; you can use: {usable}"
    return None


def what_happened(ending: str) -> str:
    return _OLD_NEXT_STEP.sub("", ending)


def direction(language: str) -> str:
    """For HTML's `dir`."""
    return "rtl" if language.split("-")[0] in _RIGHT_TO_LEFT and "-Latn" not in language else "auto"


def fill(text: str, values: Mapping[str, Any]) -> str:
    return _PLACEHOLDER.sub(lambda match: str(values.get(match[1], match[0])), text)
