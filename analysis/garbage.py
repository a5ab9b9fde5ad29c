"""For processes of our own: a command's, and its workers'."""

import atexit
import gc
from functools import cache


@cache
def collect_seldom() -> None:
    """Importing, simulating and drawing make many objects and few cycles."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
